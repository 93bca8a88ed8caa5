"""The 80 bits of a Position ID, and the check that a board can occur.

The side not on roll comes first. For each side's points 1 to 24 and bar: a 1 bit per checker, and then a 0 bit.
"""

from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from tdgammon.game.board import BAR, CHECKERS, HOME, OFF, POINTS, SLOTS, THEIRS, mine, theirs, turned
from tdgammon.jit import inline, kernel
from tdgammon.vectors import Array, lane, load, lowest_bit, total, widened

ID_LENGTH = 14
# The most bits that a side has, and how many of the 80 are kept in the lower of two words.
_SIDE_BITS, _LOW_BITS = CHECKERS + BAR, 48
_DIGITS = np.frombuffer(f"{ascii_uppercase}{ascii_lowercase}{digits}+/".encode(), np.uint8)
_VALUES = np.array([_DIGITS.tobytes().find(code) for code in range(256)], np.int8)

FAULTS = (
    "",
    f"a side has more than {CHECKERS} checkers",
    "neither side has a checker",
    "both sides hold the same point",
    "both sides are on the bar against a closed board",
)
SOUND, TOO_MANY, EMPTY, SHARED, DEADLOCKED = range(len(FAULTS))
UNREADABLE = -1


@kernel
def complete(counts: Array) -> int:
    """Fill in each side's checkers off, which are zero so far. Returns the index of the board's fault."""
    board = load(counts, 0, SLOTS)
    for side in 0, THEIRS:
        on_board = total(widened(load(counts, side, THEIRS)))
        if on_board > CHECKERS:
            return TOO_MANY
        counts[side + OFF] = CHECKERS - on_board
    if mine(board > 0) | theirs(board > 0) == 0:
        return EMPTY
    if mine(board > 0) & theirs(board > 0) & POINTS:
        return SHARED
    closed = mine(board > 1) & mine(turned(board) > 1) & HOME == HOME
    return DEADLOCKED if closed and lane(board, BAR) and lane(board, THEIRS + BAR) else SOUND


@inline
def _swapped(three: int) -> int:
    """The lowest three bytes in reverse. Base 64 puts the first byte highest, and an ID the first bit lowest."""
    return (three & 255) << 16 | three & 0xFF00 | three >> 16 & 255


@inline
def _side_of(bits: int, counts: Array) -> int:
    """Write one side's counts from the lowest bits, and return how many of those it has."""
    ends, used = ~bits, 0
    for point in range(1, BAR + 1):
        counts[point], used = lowest_bit(ends) - used, lowest_bit(ends) + 1
        ends &= ends - 1
    return used


@inline
def read_id(text: Array, counts: Array) -> int:
    """Write the board of an ID's characters over `counts`, which must be zeros. Returns the index of its fault."""
    if len(text) != ID_LENGTH:
        return UNREADABLE
    low = high = 0
    # Four characters hold three bytes. The last two hold one, and four bits that mean nothing.
    for group in range(4):
        three = 0
        for index in range(4 * group, 4 * group + 4):
            three = three << 6 | (_VALUES[text[index]] if index < ID_LENGTH else 0)
        if three < 0:
            return UNREADABLE
        bits = _swapped(three) << 24 * (group & 1)
        low, high = (low | bits, high) if group < 2 else (low, high | bits & 0xFFFFFFFF)
    used = _side_of(low, counts[THEIRS:])
    if used > _SIDE_BITS:
        return TOO_MANY
    rest = low >> used | high << _LOW_BITS - used
    used = _side_of(rest, counts)
    return TOO_MANY if used > _SIDE_BITS or rest >> used else complete(counts)


@inline
def _bits_of(counts: Array) -> tuple[int, int]:
    """One side's bits, and how many it has."""
    ends = used = 0
    for point in range(1, BAR + 1):
        used += counts[point]
        ends |= 1 << used
        used += 1
    return ~ends & (1 << used) - 1, used


@inline
def write_id(counts: Array, text: Array) -> None:
    """`text` needs room for 16 characters, of which the first `ID_LENGTH` are the ID."""
    (first, used), second = _bits_of(counts[THEIRS:]), _bits_of(counts)[0]
    low, high = first | second << used, second >> _LOW_BITS - used
    for group in range(4):
        three = _swapped((low if group < 2 else high) >> 24 * (group & 1))
        for index in range(4):
            text[4 * group + index] = _DIGITS[three >> 18 - 6 * index & 63]
