"""A sweep's results across seeds, and their picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgammon.plots import picture

MOST_CURVES = 10
MOST_ROWS = 40


@dataclass(frozen=True)
class Point:
    """The mean over the seeds against pubeval, and half the width of its 95% interval, which one seed cannot give."""

    games: int
    points_per_game: float
    points_per_game_ci95: float | None


@dataclass(frozen=True)
class Cell:
    """One combination of settings. `scores` and `runs` go seed by seed, and a run that diverged has no score."""

    label: str
    settings: dict[str, Any]
    points_per_game: float | None
    points_per_game_ci95: float | None
    scores: list[float | None]
    runs: list[str]
    curve: list[Point]


def best_first(cells: Sequence[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: np.inf if cell.points_per_game is None else -cell.points_per_game)


def _draw_curves(axes: Any, cells: Sequence[Cell]) -> None:
    for place, cell in enumerate(cells):
        # An untrained network loses so heavily that it would flatten the rest.
        curve = [each for each in cell.curve if each.games]
        games, means = [each.games for each in curve], np.array([each.points_per_game for each in curve])
        widths = np.array([each.points_per_game_ci95 or 0 for each in curve])
        axes.plot(games, means, marker="o", markersize=3, color=f"C{place}")
        axes.fill_between(games, means - widths, means + widths, color=f"C{place}", alpha=0.15, linewidth=0)
        axes.vlines(games[-1:], (means - widths)[-1:], (means + widths)[-1:], color=f"C{place}", linewidth=1)
    if means_ := [each.points_per_game for cell in cells for each in cell.curve if each.games]:
        # A few seeds that disagree can give an interval wider than any score could be.
        axes.set_ylim(max(axes.get_ylim()[0], min(means_) - 0.3), min(axes.get_ylim()[1], max(means_) + 0.3))
        axes.set_xscale("log")
        if (ends := axes.get_xlim())[1] < 150 * ends[0]:
            ticks = sorted(
                {each.games for cell in cells for each in cell.curve if str(each.games).strip("0") in ("1", "2", "5")}
            )
            axes.set_xticks(ticks or [cells[0].curve[-1].games])
    axes.axhline(0, color="grey", linestyle="--", linewidth=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.set(xlabel="Games of self-play", ylabel="Points a game against pubeval")


def _draw_ends(axes: Any, cells: Sequence[Cell]) -> None:
    for place, cell in enumerate(cells):
        colour, scores = f"C{place}" if place < MOST_CURVES else "dimgrey", [s for s in cell.scores if s is not None]
        axes.plot(scores, [place + 0.22] * len(scores), "|", color=colour, alpha=0.7)
        if scores:
            axes.errorbar(cell.points_per_game, place, xerr=cell.points_per_game_ci95, fmt="o", capsize=3, color=colour)
    labels = [cell.label + f" ({cell.scores.count(None)} diverged)" * (None in cell.scores) for cell in cells]
    axes.set_yticks(range(len(cells)), labels, parse_math=False)
    axes.set(xlabel="Points a game against pubeval", ylim=(len(cells) - 0.4, -0.6))
    axes.set_title("At the end, with a tick for each seed", fontsize="medium")


def plot_cells(path: Path, cells: Sequence[Cell]) -> None:
    """The curves, and beside them the final scores, whose colours are the key."""
    shown, seeds = best_first(cells)[:MOST_ROWS], len(cells[0].scores)
    width = 5 + min(max(len(cell.label) for cell in shown), 100) / 25
    with picture(path, columns=2, size=(width, max(4.2, 1.2 + 0.25 * len(shown)))) as (left, right):
        _draw_curves(left, shown[:MOST_CURVES])
        _draw_ends(right, shown)
        title = f"Means of {seeds} seeds, with 95% intervals" if seeds > 1 else "One seed, so no intervals"
        left.set_title(title + f", best {MOST_CURVES} of {len(cells)}" * (len(cells) > MOST_CURVES), fontsize="medium")
        for axes in left, right:
            axes.grid(alpha=0.3)
