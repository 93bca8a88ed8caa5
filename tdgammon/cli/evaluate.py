from dataclasses import asdict
from pathlib import Path
from typing import Annotated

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
)


def evaluate(
    agents: Annotated[list[str], Argument(help="Such as classic, expert@1, gnubg, a run folder or a checkpoint.")],
    vs: Annotated[str, Option(help="The opponent.")] = "pubeval",
    games: Annotated[int, Option(help="Games for each agent, or matches with --match. Played in pairs.")] = 10_000,
    seed: Seed = 0,
    threads: Threads = None,
    cube: Cube = False,
    jacoby: Jacoby = False,
    match: Match = None,
    subtract_luck: SubtractLuck = False,
    plot: Annotated[Path | None, Option(help="Also draw the results, in a .png, .svg or .pdf file.")] = None,
    results: Results = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Score agents against a baseline or each other."""
    options = options_of(locals())
    from tdgammon.commands.evaluate import evaluations, plot_evaluations
    from tdgammon.plots import check_picture_path
    from tdgammon.terminal.tables import evaluations_table

    if plot := options.pop("plot"):
        check_picture_path(plot)
    found = []
    try:
        for result in evaluations(match_length=options.pop("match") or 0, **options, progress=progress_bar):
            found.append(result)
    finally:
        # Agents that have finished are reported, whatever stops a later one.
        if found and json:
            print_json(list(map(asdict, found)))
        elif found:
            print(evaluations_table(found))
    if plot:
        plot_evaluations(plot, found)
