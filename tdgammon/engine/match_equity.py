"""The chance of winning a match from any score: Kazaross's table to 25 points, and a smooth continuation beyond."""

import math
from functools import cache
from importlib.resources import files
from statistics import NormalDist

import numpy as np

TABLE_LENGTH = 25

_NORMAL = NormalDist()


@cache
def _table() -> list[list[float]]:
    return np.loadtxt((files("tdgammon.engine") / "match_equities.txt").read_text("ascii").splitlines()).tolist()


def _lead(leader_needs: int, trailer_needs: int) -> float:
    """The lead, over the spread of the points still to be played, which grows as their root."""
    return (trailer_needs - leader_needs) / math.sqrt(trailer_needs + leader_needs)


def _beyond_the_table(leader_needs: int, trailer_needs: int) -> float:
    """The leader's chance, on the normal curve that meets the table's last column."""
    row = min(leader_needs, TABLE_LENGTH - 1)
    slope = _NORMAL.inv_cdf(_table()[row - 1][-1]) / _lead(row, TABLE_LENGTH)
    return _NORMAL.cdf(slope * _lead(leader_needs, trailer_needs))


def _trailer_after_crawford(needs: int) -> float:
    """Beyond the table, each two points more cost the same share as its last two did."""
    chances = _table()[TABLE_LENGTH]
    pairs = max(needs - TABLE_LENGTH + 1, 0) // 2
    return chances[needs - 2 * pairs - 1] * (chances[-1] / chances[-3]) ** pairs


def match_equity(i_need: int, they_need: int, after_crawford: bool) -> float:
    """My chance of winning the match, before a game."""
    least, most = sorted((i_need, they_need))
    if least <= 0:
        return float(i_need <= 0)
    if after_crawford and least == 1:
        trailer = _trailer_after_crawford(most)
        return trailer if they_need == 1 else 1 - trailer
    if most <= TABLE_LENGTH:
        return _table()[i_need - 1][they_need - 1]
    leader = _beyond_the_table(least, most)
    return leader if i_need == least else 1 - leader
