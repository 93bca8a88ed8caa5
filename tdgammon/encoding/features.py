"""Hand-made features: what a player counts before a move, for each side, written after the raw inputs.

They are estimates for a network to weigh, so they skip fine points of the rules such as playing both dice.
"""

import numpy as np

from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.encoding.rolls import mean, share, steps
from tdgammon.game.board import (
    BAR,
    HOME,
    HOME_SIZE,
    OFF,
    POINTS,
    THEIRS,
    Board,
    in_contact,
    mine,
    open_points,
    pips,
    theirs,
    turned,
)
from tdgammon.jit import helper, inline
from tdgammon.vectors import (
    Array,
    count_bits,
    floats_as_bits,
    highest_bit,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    to_floats,
    total,
    where,
)

SIDE_FEATURES = (
    "pips",
    "rolls that hit",
    "pips that the hits cost",
    "rolls that hit twice",
    "rolls that point on a blot",
    "rolls that make a point from the 2 to the 8",
    "rolls that cover a home blot",
    "rolls that cannot be played in full",
    "rolls that must break a point",
    "the rearmost checker",
    "rolls that let it escape",
    "rolls that escape from the worst place",
    "the chance that a hit checker stays out",
    "the same, when one is on the bar",
    "the longest prime",
    "the best anchor",
    "the deepest anchor",
    "blots in range",
    "home blots in range",
    "pips to break contact",
    "pips to get home",
    "crossovers to get home",
    "spare pips outside home",
    "dead checkers",
    "the gammon is saved",
)
SHARED_FEATURES = ("contact", "the race lead over the root of all pips", "the same, squashed, once contact is over")
# Their places, in the same order.
_PIPS, _HITS, _HIT_COST, _DOUBLE_HITS, _POINTS_ON_BLOT, _MAKES_POINT = range(0, 6)
_COVERS, _CUT_SHORT, _BREAKS_POINT, _REARMOST, _ESCAPE, _WORST_ESCAPE = range(6, 12)
_STAYS_OUT, _STAYS_OUT_NOW, _PRIME, _BEST_ANCHOR, _DEEPEST_ANCHOR, _BLOTS, _HOME_BLOTS = range(12, 19)
_PIPS_TO_PASS, _PIPS_TO_HOME, _CROSSOVERS_LEFT, _SPARE_PIPS, _DEAD, _GAMMON_SAVED = range(19, 25)
PER_SIDE = len(SIDE_FEATURES)
FEATURE_INPUTS = RAW_INPUTS + 2 * PER_SIDE + len(SHARED_FEATURES)

_INNER_POINTS = 0b111111100
_ANCHOR_POINTS = POINTS & -(1 << 18)
_REACH = 12
_CROSSOVERS = np.array([max(slot - 1, 0) // HOME_SIZE * (slot <= BAR) for slot in range(2 * THEIRS)], np.int8)


def _escape_table() -> Array:
    """By the blocked points among the 12 ahead (the nearest is the top bit), the rolls that pass the direct blocks."""
    blocks = np.arange(1 << _REACH)
    blocked = [blocks >> _REACH - step & 1 for step in range(_REACH + 1)]
    last_block = np.max([step * blocked[step] for step in range(1, 8)], axis=0)
    escapes = np.zeros(len(blocks), np.int8)
    for die in range(1, 7):
        for other in range(1, 7):
            escapes += (blocked[die + other] | blocked[die] & blocked[other] == 0) & (die + other > last_block)
    return escapes


_ESCAPES = _escape_table()


@inline
def _escapes(blocks: int, point: int) -> int:
    return _ESCAPES[np.uint64(blocks << _REACH >> point & (1 << _REACH) - 1)]


@inline
def _roll_features(board: Board, out: Array) -> None:
    """What the mover's 21 rolls can do."""
    landings, on_bar, blots = open_points(board), lane(board, BAR), theirs(board == 1) & POINTS
    by_high, by_low, onward = steps(mine(board > 0), on_bar, landings)
    hits = (by_high | by_low | onward) & blots
    # A float's exponent finds the highest point hit, which is the number of pips that the victim loses.
    cost = where(hits != 0, (floats_as_bits(to_floats(hits)) >> 23) - 127, 0)
    out[_HITS] = share(hits != 0)
    out[_HIT_COST] = mean(cost) * np.float32(1 / 12)
    out[_DOUBLE_HITS] = share((hits & hits - 1 != 0) & ((by_high | by_low) & blots != 0))
    out[_CUT_SHORT] = share((by_high == 0) | (by_low == 0)) if mine(board > 0) > HOME else 0
    # Builders are the checkers that can move without giving up a point.
    high_builder, low_builder, onward_builder = steps(mine((board > 0) & (board != 2)), on_bar, landings)
    pairs = high_builder & low_builder & (0 if on_bar else POINTS)
    out[_POINTS_ON_BLOT] = share(pairs & blots != 0)
    out[_MAKES_POINT] = share(pairs & (_INNER_POINTS & ~mine(board > 1)) != 0)
    out[_COVERS] = share((high_builder | low_builder | onward_builder) & (mine(board == 1) & HOME) != 0)
    out[_BREAKS_POINT] = share((by_high != 0) & (high_builder == 0) | (by_low != 0) & (low_builder == 0))


@inline
def crossovers(board: Board) -> int:
    """How many times the mover's checkers must still pass into a new quarter of the board, to get home."""
    return total(board * load(_CROSSOVERS, 0, board))


@inline
def _pips_beyond(board: Board, point: int, limit: int) -> int:
    """The pips that bring to `point` all the mover's checkers from above it up to `limit`."""
    slots = lane_numbers(board)
    counted = where((slots > point) & (slots <= limit), board, 0)
    return pips(counted) - point * total(counted)


@helper
def _side_features(board: Board, out: Array) -> None:
    """`SIDE_FEATURES` for the side whose view this is, scaled to about 0 to 1."""
    occupied, made, blocks = mine(board > 0), mine(board > 1) & POINTS, theirs(board > 1) & POINTS
    rearmost = highest_bit(occupied | 1)
    their_rearmost = min(lowest_bit(theirs(board > 0)), BAR)
    contact = rearmost > their_rearmost
    for index in range(PER_SIDE):
        out[index] = 0
    out[_PIPS] = pips(board) / 100
    out[_REARMOST] = rearmost / 24
    out[_PIPS_TO_HOME] = _pips_beyond(board, HOME_SIZE, BAR) / 100
    out[_CROSSOVERS_LEFT] = crossovers(board) / 15
    out[_DEAD] = (lane(board, 1) + lane(board, 2) * 0.6 + max(lane(board, 3) - 2, 0) * 0.4) / 5
    out[_GAMMON_SAVED] = lane(board, OFF) > 0
    if not contact:
        return
    _roll_features(board, out)
    out[_ESCAPE] = 1 - _escapes(blocks, rearmost) / 36
    fewest = 36
    for point in range(15, BAR + 1):
        fewest = min(fewest, _escapes(blocks, point))
    out[_WORST_ESCAPE] = 1 - fewest / 36
    out[_STAYS_OUT] = count_bits(made & HOME) ** 2 / 36
    out[_STAYS_OUT_NOW] = out[_STAYS_OUT] if their_rearmost == 0 else 0
    in_range = -(2 << their_rearmost)
    prime, length = made & in_range, 0
    for _ in range(HOME_SIZE):
        length += prime != 0
        prime &= prime >> 1
    out[_PRIME] = length**2 / 36
    anchors = made & _ANCHOR_POINTS
    if anchors:
        out[_BEST_ANCHOR] = (BAR - lowest_bit(anchors)) / 7
        out[_DEEPEST_ANCHOR] = (BAR - highest_bit(anchors)) / 7 if anchors & anchors - 1 else 0
    exposed = mine(board == 1) & POINTS & in_range
    out[_BLOTS] = count_bits(exposed) / 4
    out[_HOME_BLOTS] = count_bits(exposed & HOME) / 2
    out[_PIPS_TO_PASS] = _pips_beyond(board, their_rearmost, BAR) / 100
    out[_SPARE_PIPS] = min(_pips_beyond(board, HOME_SIZE - 1, 17), 60) / 60


@inline
def encode_features(board: Board, inputs: Array) -> None:
    """Write the inputs from `RAW_INPUTS` up to `FEATURE_INPUTS`."""
    _side_features(board, inputs[RAW_INPUTS:])
    _side_features(turned(board), inputs[RAW_INPUTS + PER_SIDE :])
    my_pips, their_pips, contact = pips(board), pips(turned(board)), in_contact(board)
    lead = (their_pips - my_pips + 4) / np.sqrt(np.float32(my_pips + their_pips + 1))
    inputs[FEATURE_INPUTS - 3] = contact
    inputs[FEATURE_INPUTS - 2] = lead / 4
    inputs[FEATURE_INPUTS - 1] = 0 if contact else lead / np.sqrt(1 + lead * lead)
