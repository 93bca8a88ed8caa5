"""A sweep: a training run for each combination of some settings and each seed, and their curves with intervals."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from tdgammon.errors import SettingError, check_whole
from tdgammon.experiments.curves import Cell, Point, plot_cells
from tdgammon.experiments.grid import MAX_RUNS, Grid, as_text, cells, read_grid
from tdgammon.experiments.legs import DIVERGED, share_done, train_all
from tdgammon.experiments.records import FilePath, experiment_folder, write_table
from tdgammon.game.dice import MAX_SEED
from tdgammon.intervals import normal_ci95
from tdgammon.progress import Bars, no_bar
from tdgammon.training.dashboard import writer_class
from tdgammon.training.run import create_run, new_trainer
from tdgammon.training.run_folder import RESUME, read_progress
from tdgammon.training.settings import Settings
from tdgammon.workers import open_workers

CURVES, RUNS = "curves.png", "runs.csv"

Log = list[dict[str, Any]]


@dataclass(frozen=True)
class SweepResult:
    """`cells` are in the grid's order."""

    folder: str
    seeds: list[int]
    cells: list[Cell]


def _words(cell: Mapping[str, Any]) -> list[str]:
    return [f"{name}={as_text(value)}" for name, value in cell.items()]


def _run_folder(folder: Path, cell: Mapping[str, Any], seed: int) -> Path:
    return folder / (quote(",".join(sorted(_words(cell))), safe="=,") or "defaults") / f"seed-{seed}"


def _plan(cell: Mapping[str, Any], common: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The preset and the changes to it, as `train` takes them."""
    changes = {"lambda_" if name == "lambda" else name: value for name, value in {**common, **cell}.items()}
    return changes.pop("preset", "classic"), changes


def _check_unchanged(run: Path, wanted: Settings) -> None:
    """The grid's settings are in the folder's name. These are the others."""
    saved = read_progress(run)[0]
    for name in "preset", "games", "minutes":
        if (kept := getattr(saved, name)) != getattr(wanted, name):
            raise SettingError(
                f"{run} was begun with {name} {kept or 'unlimited'}, not {getattr(wanted, name) or 'unlimited'}. "
                "Repeat the sweep's options, or choose another --out"
            )


def _point(rows: Sequence[Mapping[str, float]]) -> Point:
    scores = [row["points_per_game"] for row in rows]
    return Point(round(np.mean([row["games"] for row in rows])), float(np.mean(scores)), normal_ci95(scores))


def _summary(label: str, cell: dict[str, Any], runs: list[Path], logs: Mapping[Path, Log]) -> Cell:
    """A run that diverged is counted, and left out of the means."""
    sound = [logs[run] for run in runs if not (run / DIVERGED).exists()]
    scores = [None if (run / DIVERGED).exists() else logs[run][-1]["points_per_game"] for run in runs]
    # Runs that are limited by time end at different games, so their last rows make a point of their own.
    earlier = [{row["games"]: row for row in log[:-1] if row["evaluation_games"]} for log in sound]
    shared = sorted(set.intersection(*map(set, earlier))) if sound else []
    curve = [_point([rows[games] for rows in earlier]) for games in shared]
    curve += [_point([log[-1] for log in sound])] if sound else []
    mean, ci95 = (curve[-1].points_per_game, curve[-1].points_per_game_ci95) if curve else (None, None)
    return Cell(label, cell, mean, ci95, scores, list(map(str, runs)), curve)


def _report(
    folder: Path, grid: Mapping[str, list[Any]], combinations: list[dict[str, Any]], seeds: range
) -> list[Cell]:
    summaries, rows = [], []
    for cell in combinations:
        runs = [_run_folder(folder, cell, seed) for seed in seeds]
        logs = {run: read_progress(run)[1].log for run in runs}
        varied = {name: value for name, value in cell.items() if len(grid[name]) > 1}
        summaries.append(_summary(" ".join(_words(varied or cell)) or "defaults", cell, runs, logs))
        named = {name: as_text(value) for name, value in cell.items()}
        named = {"total_games" if name == "games" else name: text for name, text in named.items()}
        for seed, run in zip(seeds, runs, strict=True):
            rows += [named | {"seed": seed, "diverged": int((run / DIVERGED).exists())} | row for row in logs[run]]
    write_table(folder / RUNS, rows)
    plot_cells(folder / CURVES, summaries)
    return summaries


def sweep(
    grid: Grid = (),
    *,
    seeds: int = 5,
    seed: int = 0,
    preset: str | None = None,
    games: int | None = None,
    minutes: float | None = None,
    tensorboard: bool = False,
    out: FilePath | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Bars = no_bar,
) -> SweepResult:
    """Train with each combination of `grid`'s values, such as {"lambda": [0, 0.7]}, and `seeds` seeds from `seed` on.

    Runs that the folder `out` has already are carried on with, or kept if they are finished.
    """
    settings, first = read_grid(grid), check_whole("seed", seed, 0, MAX_SEED - MAX_RUNS)
    numbers = range(first, first + check_whole("seeds", seeds, 1, MAX_RUNS))
    common = {"preset": preset, "games": games, "minutes": minutes}
    common = {name: value for name, value in common.items() if value is not None}
    if twice := common.keys() & settings.keys():
        raise SettingError(f"{min(twice)} is given twice")
    combinations = cells(settings, len(numbers))
    wanted = [new_trainer(*_plan(cell, common)).settings for cell in combinations]
    if tensorboard:
        writer_class()
    with open_workers(threads, ray) as workers, experiment_folder("sweep", out) as folder:
        # Seed by seed, so that a sweep that is cut short has something for every combination.
        runs = {
            _run_folder(folder, cell, number): (_plan(cell, common | {"seed": number}), each)
            for number in numbers
            for cell, each in zip(combinations, wanted, strict=True)
        }
        for run in (saved := dict.fromkeys(run for run in runs if (run / RESUME).exists())):
            _check_unchanged(run, runs[run][1])
        for run, (plan, _) in runs.items():
            if run not in saved:
                create_run(run, *plan)
        done, lock = {run: share_done(run) for run in runs}, threading.Lock()
        with progress(total=len(runs), initial=sum(done.values()), unit="runs") as bar:

            def report(run: Path, share: float) -> None:
                with lock:
                    bar.update(min(share - done[run], len(runs) - bar.n))
                    done[run] = share

            train_all([run for run in runs if done[run] < 1], workers, bool(tensorboard), report)
        return SweepResult(str(folder), list(numbers), _report(folder, settings, combinations, numbers))
