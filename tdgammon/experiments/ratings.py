"""Ratings from the results of all pairs of agents, in points a game and in Elo.

A rating is a smooth function of the pairings' means, which are independent. So its interval is theirs, each times the
rating's slope in that mean, added in squares. It allows for the dice, and assumes nothing about who beats whom.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdgammon.evaluation import Evaluation
from tdgammon.plots import picture
from tdgammon.text import plus_minus
from tdgammon.vectors import Array

ELO_PER_LOGIT = 400 / np.log(10)
# With fewer wins than this against all those above, the distance to them is too skewed for an interval.
LEAST_UPSETS = 10
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Rating:
    """`points` is the mean result against the whole field, itself included. A `ci95` is None where it is withheld."""

    agent: str
    points: float
    points_ci95: float | None
    elo: float
    elo_ci95: float | None


def _interval(slopes: Array, intervals: Sequence[float | None]) -> float | None:
    widths = np.array(intervals, np.float64)[counts := abs(slopes) > 1e-9]
    return None if np.isnan(widths).any() else float(np.linalg.norm(slopes[counts] * widths))


def _bradley_terry(sides: Array, wins: Array) -> tuple[Array, Array]:
    """The strengths, as logits about zero, that make the shares of wins likeliest, and their slopes in the shares."""
    strengths = np.zeros(sides.shape[1])
    for _ in range(_NEWTON_STEPS):
        expected = 1 / (1 + np.exp(-sides @ strengths))
        # Adding one throughout pins the mean, which the results leave free.
        slopes = np.linalg.solve(sides.T * (expected * (1 - expected)) @ sides + 1, sides.T)
        strengths += np.clip(slopes @ (wins - expected), -1, 1)
    return strengths - strengths.mean(), slopes


def _groups(sides: Array, wins: Array, games: Array, strengths: Array) -> Array:
    """Number the agents' groups from the top. A new one begins where those below have hardly ever won."""
    order, groups = np.argsort(-strengths), np.zeros(len(strengths), int)
    for split in range(1, len(order)):
        below = sides[:, order[split:]].sum(axis=1)
        upsets = games * np.select([below > 0, below < 0], [wins, 1 - wins])
        groups[order[split:]] += upsets.sum() < LEAST_UPSETS
    return groups


def rate(names: Sequence[str], pairings: Sequence[Evaluation], anchor: str | None = None) -> list[Rating]:
    """From the best down. `anchor` stands at zero, or else the mean does."""
    sides = np.array([[(each.agent == name) - (each.opponent == name) for name in names] for each in pairings], float)
    points, wins, games = np.array([(each.points_per_game, each.win_rate, each.games) for each in pairings]).T
    # A clean sweep would be infinitely many Elo points, so it counts as half a game short of one.
    wins = np.clip(wins, 0.5 / games, 1 - 0.5 / games)
    strengths, elo_slopes = _bradley_terry(sides, wins)
    groups = _groups(sides, wins, games, strengths)
    zero = np.array([1 / len(names) if anchor is None else name == anchor for name in names])
    ratings = []
    for place, (name, contrast) in enumerate(zip(names, np.eye(len(names)) - zero, strict=True)):
        slopes = sides @ contrast / len(names)
        elo_ci95 = _interval(ELO_PER_LOGIT * contrast @ elo_slopes, [each.win_rate_ci95 for each in pairings])
        ratings.append(
            Rating(
                agent=name,
                points=float(slopes @ points),
                points_ci95=_interval(slopes, [each.points_per_game_ci95 for each in pairings]),
                elo=float(ELO_PER_LOGIT * contrast @ strengths),
                elo_ci95=elo_ci95 if (groups[zero > 0] == groups[place]).all() else None,
            )
        )
    return sorted(ratings, key=lambda each: -(each.elo if pairings[0].match_length else each.points))


def plot_ratings(path: Path, ratings: Sequence[Rating], by_elo: bool, anchor: str | None) -> None:
    names = [each.agent for each in ratings]
    with picture(path, size=(6 + min(max(map(len, names)), 150) / 12, 1.2 + 0.4 * len(names))) as axes:
        for place, each in enumerate(ratings):
            value, ci95 = (each.elo, each.elo_ci95) if by_elo else (each.points, each.points_ci95)
            note = plus_minus(value, ci95 or None, 0 if by_elo else 3) + ", no interval" * (ci95 is None)
            axes.errorbar(value, place, xerr=ci95, fmt="o", markersize=4, capsize=3, color="C0")
            axes.annotate(note, (value, place), (0, 6), textcoords="offset points", ha="center", fontsize="small")
        axes.axvline(0, color="grey", linestyle="--", linewidth=1)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        unit = "Elo" if by_elo else "Points a game"
        axes.set_xlabel(f"{unit} above {'the anchor' if anchor else 'the mean'}, with 95% intervals")
        axes.set(ylim=(len(names) - 0.6, -0.7), xmargin=0.15)
        axes.autoscale(axis="x")
        axes.grid(alpha=0.3)
