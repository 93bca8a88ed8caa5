"""The expert's further features: mostly what each side's next roll will bring, which a network finds hard to count."""

import numpy as np

from tdgammon.encoding.features import FEATURE_INPUTS, crossovers
from tdgammon.encoding.outlook import Prices, best_costs
from tdgammon.encoding.rolls import DICE, ROLL_LANES, mean, share, steps
from tdgammon.game.board import (
    BAR,
    CHECKERS,
    HOME,
    HOME_SIZE,
    OFF,
    POINTS,
    Board,
    mine,
    open_points,
    pips,
    theirs,
    turned,
)
from tdgammon.jit import helper, inline
from tdgammon.vectors import (
    Array,
    Vector,
    count_bits,
    from_bits,
    highest_bit,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    total,
    where,
    widened,
)

SIDE_TACTICS = (
    "bearing off",
    "an odd number to bear off",
    "an odd number on the highest point",
    "an odd number on the two highest",
    "gaps in the home board",
    "an odd number of hops to save the gammon",
    "nearness to saving it",
    "the root of the pips",
    "stacks of four or more",
    "stacks of five or more",
    "points in range",
    "checkers in range",
    "rolls that make a point from the 3 to the 7",
    "rolls that make an anchor",
    "rolls that hit or make such a point",
    "rolls that do any of these or escape",
    "rolls that escape",
    "rolls that hit without leaving a home blot",
    "rolls that hit or cover",
    "rolls that lengthen a prime",
    "rolls that move nothing",
    "rolls that must leave a blot",
    "rolls that must leave two",
    "blots left by the safest play",
    "the cost of the best-priced play",
    "rolls that must do harm",
    "rolls that do good",
    "rolls that do much good",
    *(f"rolls that hit on the {point} point" for point in range(1, BAR)),
)
PER_SIDE = len(SIDE_TACTICS)
TACTICS_INPUTS = FEATURE_INPUTS + 2 * PER_SIDE
# Their places, in the same order.
_BEARING_OFF, _ODD, _ODD_HIGHEST, _ODD_TWO_HIGHEST, _GAPS, _ODD_HOPS = range(0, 6)
_NEARLY_SAVED, _ROOT_PIPS, _FOURS, _FIVES, _POINTS_IN_RANGE, _CHECKERS_IN_RANGE = range(6, 12)
_MAKES_POINT, _MAKES_ANCHOR, _HITS_OR_MAKES, _ANY_USE, _ESCAPES, _HITS_SAFELY = range(12, 18)
_HITS_OR_COVERS, _LENGTHENS, _STUCK, _LEAVES_BLOT, _LEAVES_TWO, _BLOTS_LEFT = range(18, 24)
_COST, _HARM, _GOOD, _MUCH_GOOD = range(24, 28)
_SHOTS = SIDE_TACTICS.index("rolls that hit on the 1 point")

_GOOD_POINTS = 0b11111000
_ANCHORS = 0b11111 << 18
_NEAR_SIDE = (1 << 12) - 1

# Rough prices by point, in no unit. They only sort the rolls, and the network learns what that is worth.
_HOLDING, _HITTING, _STANDING = range(3)
_PRICES = np.zeros((3, ROLL_LANES), np.int8)
_PRICES[_HOLDING, 1:BAR] = 1, 2, 3, 4, 5, 5, 4, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1, 3, 3, 4, 4, 3, 2, 1
_PRICES[_HITTING, 1:BAR] = [2] * 3 + [3] * 5 + [4] * 7 + [5] * 9
_PRICES[_STANDING, 1:BAR] = [2, 2, 1] + [0] * 14 + [1] * 7


@inline
def _count_checkers(board: Board, in_range: int, out: Array) -> None:
    occupied, slots = mine(board > 0), lane_numbers(board)
    rearmost = highest_bit(occupied | 1)
    nearer = (1 << rearmost) - 1
    if occupied <= HOME:
        out[_BEARING_OFF] = 1
        out[_ODD] = CHECKERS - lane(board, OFF) & 1
        out[_ODD_HIGHEST] = lane(board, rearmost) & 1
        out[_ODD_TWO_HIGHEST] = lane(board, rearmost) + lane(board, highest_bit(occupied & nearer | 1)) & 1
    out[_GAPS] = count_bits(~occupied & nearer & HOME >> 1 & POINTS) / 3
    if lane(board, OFF) == 0:
        hops = crossovers(board) + 1
        out[_ODD_HOPS] = hops & 1 if hops < 10 else 0
        out[_NEARLY_SAVED] = 1 / (0.7 + 0.3 * hops)
    out[_ROOT_PIPS] = np.sqrt(np.float32(pips(board))) / 10
    out[_FOURS] = count_bits(mine(board > 3)) / 3
    out[_FIVES] = count_bits(mine(board > 4)) / 2
    out[_POINTS_IN_RANGE] = count_bits(mine(board > 1) & in_range) / 5
    out[_CHECKERS_IN_RANGE] = total(where(from_bits(in_range | 1 << BAR, slots), board, 0)) / CHECKERS


@inline
def _count_uses(board: Board, in_range: int, out: Array, shots: Array) -> None:
    """The rolls that do each useful thing, and that do any of several, since one roll cannot serve twice."""
    die = load(DICE, (0, 0), ROLL_LANES)
    double = die == load(DICE, (1, 0), ROLL_LANES)
    occupied, held, single = mine(board > 0), mine(board > 1) & POINTS, mine(board == 1) & POINTS
    landings, on_bar, blots = open_points(board), lane(board, BAR), theirs(board == 1) & POINTS
    by_high, by_low, onward = steps(occupied, on_bar, landings)
    hits = (by_high | by_low | onward) & blots
    while blots:
        shots[lowest_bit(blots) - 1] = 2 * share(hits & (blots & -blots) != 0)
        blots &= blots - 1

    high_builder, low_builder, onward_builder = steps(mine((board > 0) & (board != 2)), on_bar, landings)
    pair_moved = held >> die & landings
    if on_bar:
        entry = 1 << BAR >> die & landings
        pairs = where(double & (entry != 0), pair_moved & -int(on_bar < 3) | entry & -int(on_bar > 1), 0)
    else:
        by_double = pair_moved | pair_moved >> die & landings | high_builder & onward_builder
        pairs = where(double, by_double, high_builder & low_builder)
    made = (pairs | (high_builder | low_builder | onward_builder) & single) & (POINTS & ~held)

    rearmost = highest_bit(occupied)
    last_block = lowest_bit(POINTS & ~landings & -(1 << max(rearmost - 9, 12)) | 1 << rearmost)
    high_run, low_run, onward_run = steps(1 << rearmost, on_bar, landings)
    escapes = (high_run | low_run | onward_run) & (1 << last_block) - 1
    out[_MAKES_POINT] = share(made & _GOOD_POINTS != 0)
    out[_MAKES_ANCHOR] = share(made & _ANCHORS != 0)
    out[_HITS_OR_MAKES] = share(hits | made & _GOOD_POINTS != 0)
    out[_ANY_USE] = share(hits | made & (_GOOD_POINTS | _ANCHORS) | escapes != 0)
    out[_ESCAPES] = share(escapes != 0)
    out[_HITS_SAFELY] = share(hits & (pairs | ~HOME) != 0)
    out[_HITS_OR_COVERS] = share(hits | made & (single & HOME) != 0)
    out[_LENGTHENS] = share(made & ((held << 1 | held >> 1) & in_range & _NEAR_SIDE) != 0)
    out[_STUCK] = share(by_high | by_low == 0) if occupied > HOME else 0


@inline
def _rough_prices(board: Board, in_range: Vector) -> Prices:
    holding, hitting = load(_PRICES, (_HOLDING, 0), ROLL_LANES), load(_PRICES, (_HITTING, 0), ROLL_LANES)
    shooters, blocks, points = theirs(board > 0), theirs(board > 1) & POINTS, lane_numbers(holding)
    once = twice = 0
    for die in range(1, 7):
        twice |= once & shooters << die
        once |= shooters << die
    risk = where(from_bits(once << 6, points), 1, points * 0)
    risk = where(from_bits(twice, points), 3, where(from_bits(once, points), 2, risk))
    # A checker on the far side costs more for each block ahead of it after the first.
    walls = points * 0 - 1
    for distance in range(1, 8):
        walls = where(from_bits(blocks << distance, points), walls + 1, walls)
    trapped = where((points > 2 * HOME_SIZE) & (points < BAR) & (walls > 0), where(walls > 3, 3, walls), 0)
    standing = load(_PRICES, (_STANDING, 0), ROLL_LANES) + trapped
    return Prices(where(in_range, risk, 0), where(in_range, holding, 0), hitting, standing)


@inline
def _look_ahead(board: Board, in_range: int, out: Array) -> None:
    """How the best play of each roll turns out: first caring only for blots, then by rough prices for everything."""
    nothing, exposed = load(_PRICES, (0, 0), ROLL_LANES) * 0, from_bits(in_range, ROLL_LANES)
    change = best_costs(board, Prices(where(exposed, 1, nothing), nothing, nothing, nothing))
    blots = widened(change) + count_bits(mine(board == 1) & in_range)
    out[_LEAVES_BLOT], out[_LEAVES_TWO], out[_BLOTS_LEFT] = share(blots > 0), share(blots > 1), mean(blots) / 2
    cost = widened(best_costs(board, _rough_prices(board, exposed)))
    out[_COST], out[_HARM], out[_GOOD], out[_MUCH_GOOD] = (
        mean(cost) / 4,
        share(cost > 0),
        share(cost <= -3),
        share(cost <= -6),
    )


@helper
def _side_tactics(board: Board, out: Array) -> None:
    """`SIDE_TACTICS` for the side whose view this is."""
    passed = (2 << min(lowest_bit(theirs(board > 0)), BAR)) - 1
    in_range = POINTS & ~passed
    for index in range(PER_SIDE):
        out[index] = 0
    _count_checkers(board, in_range, out)
    if mine(board > 0) & ~passed:
        _count_uses(board, in_range, out, out[_SHOTS:])
        _look_ahead(board, in_range, out)


@inline
def encode_tactics(board: Board, inputs: Array) -> None:
    """Write the inputs from `FEATURE_INPUTS` up to `TACTICS_INPUTS`."""
    _side_tactics(board, inputs[FEATURE_INPUTS:])
    _side_tactics(turned(board), inputs[FEATURE_INPUTS + PER_SIDE :])
