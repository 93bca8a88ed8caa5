from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdgammon.cli.common import (
    SHARE_BAR,
    Json,
    Preset,
    Ray,
    Threads,
    options_of,
    print_json,
    progress_bar,
    saying_how_to_carry_on,
)
from tdgammon.text import plus_minus, table


def sweep(
    grid: Annotated[
        list[str] | None, Argument(help="Options of train with their values, such as lambda=0,0.7 hidden=40,80x40.")
    ] = None,
    seeds: Annotated[int, Option(help="How many runs each combination gets.")] = 5,
    seed: Annotated[int, Option(help="The first run's seed.")] = 0,
    preset: Preset = None,
    games: Annotated[int | None, Option(help="Games of self-play in each run.")] = None,
    minutes: Annotated[float | None, Option(help="Minutes of training in each run, in place of --games.")] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also log each run for TensorBoard.")] = False,
    out: Annotated[
        Path | None, Option(help="The sweep's folder. Runs that it has are kept.  [default: runs/sweep-N]")
    ] = None,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Train with a grid of settings and several seeds, and compare."""
    options = options_of(locals(), grid=grid or ())
    from tdgammon.experiments import sweep
    from tdgammon.experiments.curves import best_first
    from tdgammon.experiments.records import ExperimentInterrupted

    with saying_how_to_carry_on(ExperimentInterrupted, "repeat the command with --out"):
        bars = partial(progress_bar, bar_format=SHARE_BAR.replace("{desc}", "{total} runs"))
        result = sweep.sweep(**options, progress=bars)
    if json:
        print_json(asdict(result))
        return
    rows = []
    for cell in best_first(result.cells):
        scores = [score for score in cell.scores if score is not None]
        mean = "" if cell.points_per_game is None else plus_minus(cell.points_per_game, cell.points_per_game_ci95)
        ends = [f"{end(scores):+.3f}" if scores else "" for end in (min, max)]
        rows.append([cell.label, mean, *ends, cell.scores.count(None)])
    columns = 5 if any(row[-1] for row in rows) else 4
    print(f"Against pubeval, with 95% intervals across {seeds} seeds" if seeds > 1 else "Against pubeval, one seed")
    print(table(("Settings", "Points a game", "Worst", "Best", "Diverged")[:columns], [row[:columns] for row in rows]))
    print(f"Curves: {Path(result.folder, sweep.CURVES)}\nEvery run's log: {Path(result.folder, sweep.RUNS)}")
