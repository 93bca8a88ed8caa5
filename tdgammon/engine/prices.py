"""Price lists: all that the kernels need to know of the cube, the score and the rules.

A search values each position for several *states* of the cube at once. Level 0 is the cube as it stands, and each
level above doubles it. All prices are scaled so that a single game at level 0 is worth +1 or -1.
"""

import hashlib
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, LOSE, LOSE_BACKGAMMON, WIN
from tdgammon.engine.match_equity import match_equity
from tdgammon.game.situation import Owner, Situation
from tdgammon.vectors import Array

RESULTS = 6
# State 2k is level k with the cube on the mover's side, and 2k + 1 on the other side. States 0 and 1 are the same.
STATES = 8
STATE_LEVELS = STATES // 2
# Values are a vector of chances and then an equity for each state. These are the lanes of a cube decision.
VALUE_LANES = CHANCE_LANES + STATES
HELD, TAKEN, BEAVERED = CHANCE_LANES, CHANCE_LANES + 3, CHANCE_LANES + 5
# Take points depend on those of the levels above, though hardly on any this far up.
LEVELS = 8
NEVER = -1e9
TERMS = 12

PRICES = np.dtype(
    [
        ("results", np.float32, (LEVELS, CHANCE_LANES)),  # What each of the six results is worth at each level.
        ("stakes", np.float32, CHANCE_LANES),  # What each lane of the chances is worth with a dead cube.
        ("losses", np.float32, (4, VALUE_LANES)),  # The values once 1, 2 or 3 points are lost.
        ("cash", np.float32, VALUE_LANES),  # What a pass gives, or NEVER where the mover has no double to make.
        # A take is the next level's lane times `stretch` plus `shift`. Only the top level, with no next, needs them.
        ("stretch", np.float32, VALUE_LANES),
        ("shift", np.float32, VALUE_LANES),
        ("beavers", np.float32, VALUE_LANES),
        # In each state: half the gap between a single win and a single loss, and the middle of the two.
        ("unit", np.float32, STATES),
        ("middle", np.float32, STATES),
        ("terms", np.float32, (STATES, TERMS)),  # Each state in its own units, as the learned cube reads it.
        ("distinct", np.int8, STATES),  # The first `count` are states whose terms differ.
        ("twins", np.int8, STATES),  # For each state, the place in `distinct` of the one with its terms.
        ("access", np.int8, (STATES, 2)),  # Whether the mover, and the other side, may usefully double in each state.
        ("live", np.int8, (LEVELS, 2)),  # The same at each level, for whichever side has the cube.
        ("free", np.int8, (LEVELS, 2)),  # Whether that double would risk nothing, as after the Crawford game.
        ("count", np.int32),
        ("levels", np.int32),  # How many levels can be told apart.
        ("jacoby", np.int32),  # Whether gammons wait for a double.
        ("key", np.uint64),  # Equal for equal lists.
    ],
    align=True,
)
type Prices = Any


def result_values(situation: Situation, cube: int) -> list[float]:
    """In the order of a vector of chances: the points that each result wins, or the chance of the match after it."""
    points = [sign * kind * cube for kind in (1, 2, 3) for sign in (1, -1)]
    if not situation.length:
        return list(points)
    i_need, they_need = situation.length - situation.my_score, situation.length - situation.their_score
    return [match_equity(i_need - max(p, 0), they_need + min(p, 0), min(i_need, they_need) == 1) for p in points]


def worth(situation: Situation) -> tuple[float, float]:
    """(unit, middle): an equity times the first, plus the second, is in points or is the chance of the match."""
    win, loss = result_values(situation, situation.cube)[:2]
    return (win - loss) / 2, (win + loss) / 2


def _fill_levels(prices: Prices, situation: Situation) -> None:
    unit, middle = worth(situation)
    in_play = situation.owner is not Owner.NOBODY and not situation.crawford
    for level in range(LEVELS):
        cube = min(situation.cube << level, situation.cube_limit) if in_play else situation.cube
        prices["results"][level, :RESULTS] = (np.array(result_values(situation, cube)) - middle) / unit
        centred = replace(situation, cube=cube, owner=Owner.CENTRE)
        prices["live"][level] = in_play and centred.cube_is_live, in_play and centred.turned().cube_is_live
    results = prices["results"]
    prices["free"][:-1] = prices["live"][:-1] & (results[1:, [LOSE, WIN]] == results[:-1, [LOSE, WIN]])
    prices["levels"] = np.clip(prices["live"].any(axis=1).sum() + 1, STATE_LEVELS, LEVELS)
    prices["stakes"][:RESULTS] = results[0, :RESULTS] - [0, 0, *results[0, : LOSE_BACKGAMMON - 1]]
    prices["jacoby"] = not situation.gammons_count


def _fill_states(prices: Prices, situation: Situation) -> None:
    results, level = prices["results"][:, :RESULTS], np.arange(STATES) // 2
    units, middles = (results[:, WIN] - results[:, LOSE]) / 2, (results[:, WIN] + results[:, LOSE]) / 2
    prices["unit"], prices["middle"] = units[level], middles[level]
    prices["access"] = prices["live"][level] & np.tile(np.eye(2, dtype=bool), (STATE_LEVELS, 1))
    prices["access"][:2] = situation.cube_is_live, situation.turned().cube_is_live
    jacoby = (level == 0) * prices["jacoby"]

    for points in 1, 2, 3:
        prices["losses"][points, LOSE : 2 * points : 2] = 1
        prices["losses"][points, HELD:] = np.where(jacoby, -1, results[level, 2 * points - 1])
    prices["cash"], prices["stretch"] = NEVER, 1
    prices["cash"][HELD:] = np.where(prices["access"][:, 0], results[level, WIN], NEVER)
    prices["stretch"][-2:] = stretch = units[STATE_LEVELS] / units[STATE_LEVELS - 1]
    prices["shift"][-2:] = middles[STATE_LEVELS] - stretch * middles[STATE_LEVELS - 1]
    prices["beavers"][HELD:] = situation.beavers & (4 * situation.cube << level <= situation.cube_limit)

    # Gammons at this level, and then single games and gammons at the next, if the cube can get there.
    here, above = ((results[at] - middles[level, None]) / units[level, None] for at in (level, level + 1))
    above = np.where(prices["access"].any(axis=1, keepdims=True), above, here)
    onward = prices["live"][level + 1][:, ::-1] & prices["access"]
    access = prices["access"] + onward * np.float32(0.5)
    beavers = prices["beavers"][HELD:] * jacoby
    prices["terms"] = np.column_stack([here[:, 2:], above[:, :4], access, jacoby, beavers]).clip(-6, 6).round(4)
    seen: dict[tuple[float, ...], int] = {}
    for state, terms in reversed(list(enumerate(map(tuple, prices["terms"].tolist())))):
        prices["twins"][state] = seen.setdefault(terms, len(seen))
        prices["distinct"][seen[terms]] = state
    prices["count"] = 0 if situation.owner is Owner.NOBODY and not situation.length else len(seen)


@lru_cache(maxsize=4096)
def price_lists(situation: Situation) -> Array:
    """The price list of the side on roll, then the opponent's. So in a table of such pairs, `side ^ 1` is the other."""
    lists = np.zeros(2, PRICES)
    for prices, view in zip(lists, (situation, situation.turned()), strict=True):
        _fill_levels(prices, view)
        _fill_states(prices, view)
        prices["key"] = int.from_bytes(hashlib.sha256(prices.tobytes()).digest()[:8])
    return lists


def price_table(situations: list[Situation]) -> Array:
    """The lists of several situations: the mover of situation n is side 2n."""
    return np.frombuffer(bytearray().join([price_lists(each).tobytes() for each in situations]), PRICES)
