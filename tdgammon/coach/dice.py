"""What a player rolled over many matches, beside what fair dice would give."""

import math

import numpy as np

from tdgammon.coach.analysis import Report
from tdgammon.coach.documents import Document
from tdgammon.engine.prices import worth
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.state import Phase
from tdgammon.vectors import Array

_PLACES = {(high, low): place for place, (high, low) in enumerate(ROLLS.tolist())}
_IS_DOUBLE = ROLLS[:, 0] == ROLLS[:, 1]
_PIPS = ROLLS.sum(axis=1) * (1 + _IS_DOUBLE)
_FACES = (ROLLS[:, :, None] == np.arange(1, 7)).sum(axis=1)
_Z95 = 1.96


# A player's dice are a row of figures that add up over matches, and that the library stores. First come the counts of
# each of `ROLLS`, without opening rolls, which cannot be doubles. Luck is per unit of the cube.
_JUDGED, _LUCK, _LUCK_SQUARED, _FIGURES = range(len(ROLLS), len(ROLLS) + 4)


def dice_figures(report: Report) -> Array:
    """A row for each player."""
    figures = np.zeros((2, _FIGURES))
    for state, action in (step for game in report.match.games for step in game.steps):
        if action.dice and state.phase is not Phase.OPENING:
            figures[action.player, _PLACES[max(action.dice), min(action.dice)]] += 1
    for move in report.moves:
        if move.luck is not None:
            luck = move.luck / worth(move.step.state.situation)[0]
            figures[move.verdict.player, _JUDGED:] += 1, luck, luck**2
    return figures


def _beside_fair(values: Array, counts: Array) -> Document:
    fair, rolls = float(values @ ROLL_CHANCES), max(int(counts.sum()), 1)
    spread = math.sqrt((values - fair) ** 2 @ ROLL_CHANCES / rolls)
    return {"value": float(values @ counts) / rolls, "fair": fair, "margin": _Z95 * spread}


def dice_document(figures: Array) -> Document:
    """Each result is a mean a roll. Fair dice stay within `margin` of `fair`, 19 times in 20."""
    counts, judged = figures[:_JUDGED].astype(int), max(int(figures[_JUDGED]), 1)
    margin = _Z95 * math.sqrt(figures[_LUCK_SQUARED]) / judged
    return {
        "rolls": int(counts.sum()),
        "doubles": _beside_fair(_IS_DOUBLE, counts),
        "pips": _beside_fair(_PIPS, counts),
        "luck": {"value": float(figures[_LUCK]) / judged, "fair": 0, "margin": margin},
        "faces": (counts @ _FACES).tolist(),
    }
