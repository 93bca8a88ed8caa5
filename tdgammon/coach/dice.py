"""What a player rolled over many matches, beside what fair dice would give."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tdgammon.coach.analysis import Report
from tdgammon.coach.documents import Document
from tdgammon.engine.prices import worth
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.state import Phase

_PLACES = {(high, low): place for place, (high, low) in enumerate(ROLLS.tolist())}
_IS_DOUBLE = ROLLS[:, 0] == ROLLS[:, 1]
_PIPS = ROLLS.sum(axis=1) * (1 + _IS_DOUBLE)
_FACES = (ROLLS[:, :, None] == np.arange(1, 7)).sum(axis=1)
_Z95 = 1.96


@dataclass
class DiceTally:
    """`rolls` follows `ROLLS`, without opening rolls, which cannot be doubles. Luck is per unit of the cube."""

    rolls: list[int] = field(default_factory=lambda: [0] * len(ROLLS))
    judged: int = 0
    luck: float = 0.0
    luck_squared: float = 0.0


def dice_tallies(report: Report) -> tuple[DiceTally, DiceTally]:
    tallies = DiceTally(), DiceTally()
    for state, action in (step for game in report.match.games for step in game.steps):
        if action.dice and state.phase is not Phase.OPENING:
            tallies[action.player].rolls[_PLACES[max(action.dice), min(action.dice)]] += 1
    for move in report.moves:
        if move.luck is not None:
            tally, luck = tallies[move.verdict.player], move.luck / worth(move.step.state.situation)[0]
            tally.judged += 1
            tally.luck += luck
            tally.luck_squared += luck**2
    return tallies


def _beside_fair(values: Iterable[float], counts: Iterable[int]) -> Document:
    values, counts = np.array(values, float), np.array(counts)
    fair, rolls = float(values @ ROLL_CHANCES), max(int(counts.sum()), 1)
    spread = math.sqrt((values - fair) ** 2 @ ROLL_CHANCES / rolls)
    return {"value": float(values @ counts) / rolls, "fair": fair, "margin": _Z95 * spread}


def dice_document(tallies: Sequence[DiceTally]) -> Document:
    """Each figure is a mean a roll. Fair dice stay within `margin` of `fair`, 19 times in 20."""
    counts = np.array([each.rolls for each in tallies]).sum(axis=0)
    judged = max(sum(each.judged for each in tallies), 1)
    margin = _Z95 * math.sqrt(sum(each.luck_squared for each in tallies)) / judged
    return {
        "rolls": int(counts.sum()),
        "doubles": _beside_fair(_IS_DOUBLE, counts),
        "pips": _beside_fair(_PIPS, counts),
        "luck": {"value": sum(each.luck for each in tallies) / judged, "fair": 0, "margin": margin},
        "faces": (counts @ _FACES).tolist(),
    }
