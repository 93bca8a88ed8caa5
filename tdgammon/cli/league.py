from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tdgammon.cli.common import (
    Cube,
    Jacoby,
    Json,
    Match,
    Ray,
    Results,
    Seed,
    SubtractLuck,
    Threads,
    options_of,
    print_json,
    progress_bar,
    saying_how_to_carry_on,
)
from tdgammon.text import percent, plus_minus, printable, table

if TYPE_CHECKING:
    from tdgammon.experiments.league import LeagueResult

_MOST_COLUMNS = 8


def _standings(result: LeagueResult) -> str:
    """Each agent's ratings and, in a small league, its result against each of the others by their places."""
    is_match, against = bool(result.pairings[0].match_length), dict[tuple[str, str], str]()
    for each in result.pairings:
        ours = percent(each.win_rate) if is_match else f"{each.points_per_game:+.2f}"
        theirs = percent(1 - each.win_rate) if is_match else f"{-each.points_per_game:+.2f}"
        against |= {(each.agent, each.opponent): ours, (each.opponent, each.agent): theirs}
    rivals = [each.agent for each in result.ratings] * (len(result.ratings) <= _MOST_COLUMNS)
    rows = [
        [
            *(place, each.agent),
            *[plus_minus(each.points, each.points_ci95 or None)] * (not is_match),
            plus_minus(each.elo, each.elo_ci95 or None, 0),
            *(against.get((each.agent, rival), "") for rival in rivals),
        ]
        for place, each in enumerate(result.ratings, 1)
    ]
    header = ["", "Agent", *["Points a game"] * (not is_match), "Elo", *(f"v {n + 1}" for n in range(len(rivals)))]
    return table(header, rows, left=2)


def league(
    agents: Annotated[list[str], Argument(help="Two or more, such as classic, expert@1, run folders or checkpoints.")],
    games: Annotated[int, Option(help="Games between each pair of agents, or matches with --match.")] = 10_000,
    anchor: Annotated[str | None, Option(help="The agent whose rating is zero.  [default: the mean is]")] = None,
    seed: Seed = 0,
    cube: Cube = False,
    jacoby: Jacoby = False,
    match: Match = None,
    subtract_luck: SubtractLuck = False,
    out: Annotated[
        Path | None, Option(help="The league's folder. Games that it has are kept.  [default: runs/league-N]")
    ] = None,
    results: Results = None,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Play all pairs of some agents, and rate them."""
    options = options_of(locals())
    from tdgammon.experiments import league
    from tdgammon.experiments.records import ExperimentInterrupted

    with saying_how_to_carry_on(ExperimentInterrupted, "repeat the command with --out"):
        result = league.league(**options, progress=progress_bar)
    if json:
        print_json(asdict(result))
        return
    kind = f"matches to {match}" if match else "games with the cube" if cube else "games"
    print(
        f"Ratings above {printable(anchor or 'the mean')}, from {result.pairings[0].games:,} {kind} between each pair, "
        f"{'luck subtracted, ' * subtract_luck}with 95% intervals\n{_standings(result)}"
    )
    print(f"Picture and tables: {Path(result.folder, league.RATINGS_PICTURE)}, ratings.csv, pairings.csv")
