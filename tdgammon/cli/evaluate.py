from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdgammon.cli.common import Jacoby, Json, Seed, Threads, print_json, progress_bar


def evaluate(
    agents: Annotated[list[str], Argument(help="Such as classic, expert@1, gnubg, a run folder or a checkpoint.")],
    vs: Annotated[str, Option(help="The opponent.")] = "pubeval",
    games: Annotated[int, Option(help="Games for each agent, or matches with --match. Played in pairs.")] = 10_000,
    seed: Seed = 0,
    threads: Threads = None,
    cube: Annotated[bool, Option("--cube", help="Money games with the doubling cube.")] = False,
    jacoby: Jacoby = False,
    match: Annotated[int | None, Option(help="Play matches to this many points.", min=1)] = None,
    subtract_luck: Annotated[
        bool, Option("--subtract-luck", help="Take the dice out of the score. Far fewer games are then needed.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Also draw the results, in a .png, .svg or .pdf file.")] = None,
    json: Json = False,
) -> None:
    """Score agents against a baseline or each other."""
    from tdgammon import evaluation, plots
    from tdgammon.agents import load_agent
    from tdgammon.terminal.tables import evaluations_table

    if plot:
        plots.check_picture_path(plot)
    # All are loaded first, so that a mistyped name stops the run before any time is spent.
    players, results = [load_agent(name) for name in agents], []
    with load_agent(vs) as opponent, progress_bar(games * len(players), "matches" if match else "games") as bar:
        for player in players:
            with player:
                result = evaluation.evaluate(
                    player,
                    opponent,
                    games,
                    seed=seed,
                    threads=threads,
                    cube=cube,
                    jacoby=jacoby,
                    match_length=match or 0,
                    subtract_luck=subtract_luck,
                    on_progress=bar.update,
                )
            results.append(result)
    if json:
        print_json([asdict(result) for result in results])
    else:
        print(evaluations_table(results))
    if plot:
        points, errors = [r.points_per_game for r in results], [r.points_per_game_ci95 or 0 for r in results]
        plots.plot_scores(plot, agents, points, errors, f"Points a {'match' if match else 'game'} against {vs}")
