"""The board as kernels see it: one vector of 64 checker counts, always from the side on roll.

Slots 0 to 25 count the mover's checkers and slots 32 to 57 the opponent's, each in that player's own
numbering: 0 is off, 1 to 24 are the points and 25 is the bar. In a mask, bit p stands for point p.
"""

import numpy as np

from tdgammon.jit import inline
from tdgammon.vectors import (
    Array,
    Vector,
    bits,
    highest_bit,
    lane,
    lane_numbers,
    load,
    reverse_bits,
    store,
    swap,
    total,
    where,
    widened,
)

type Board = Vector

CHECKERS = 15
OFF = 0
BAR = 25
THEIRS = 32
SLOTS = 64
HOME_SIZE = 6

POINTS = (1 << BAR) - 2
IN_PLAY = POINTS | 1 << BAR
HOME = (1 << HOME_SIZE + 1) - 2
# The opponent's home board and the bar: a loser with a checker still there is backgammoned.
FAR_SIDE = IN_PLAY & -(1 << BAR - HOME_SIZE)

START = np.zeros((1, SLOTS), np.int8)
START.reshape(2, THEIRS)[:, [24, 13, 8, 6]] = 2, 5, 3, 5


@inline
def read_board(boards: Array, row: int) -> Board:
    return load(boards, (row, 0), SLOTS)


@inline
def write_board(boards: Array, row: int, board: Board) -> None:
    store(boards, (row, 0), board)


@inline
def turned(board: Board) -> Board:
    """The same position from the other side."""
    return swap(board, THEIRS)


@inline
def mirrored(mask: int) -> int:
    """A mask in the other player's numbering: point p becomes 25 - p."""
    return reverse_bits(mask) >> SLOTS - 1 - BAR & (IN_PLAY | 1)


@inline
def mine(condition: Vector) -> int:
    """The mask of the mover's points and bar where a comparison such as `board > 1` holds."""
    return bits(condition) & IN_PLAY


@inline
def theirs(condition: Vector) -> int:
    """The same for the opponent, in the mover's numbering, so that their bar is bit 0."""
    return mirrored(bits(condition) >> THEIRS & IN_PLAY)


@inline
def open_points(board: Board) -> int:
    """The points where the mover may land."""
    return POINTS & ~theirs(board > 1)


@inline
def in_contact(board: Board) -> bool:
    """Whether some checker has yet to pass an opposing one."""
    return theirs(board > 0) & (1 << highest_bit(mine(board > 0) | 1)) - 1 != 0


@inline
def both_home(board: Board) -> bool:
    return mine(board > 0) | mine(turned(board) > 0) <= HOME


@inline
def pips(board: Board) -> int:
    """The mover's pip count."""
    counts = widened(board)
    slots = lane_numbers(counts)
    return total(where(slots <= BAR, counts * slots, 0))


@inline
def points_won(board: Board) -> int:
    """1, 2 or 3 if the side whose view this is has borne off every checker, or else 0."""
    if lane(board, OFF) < CHECKERS:
        return 0
    if lane(board, THEIRS + OFF) > 0:
        return 1
    return 3 if mine(turned(board) > 0) & FAR_SIDE else 2
