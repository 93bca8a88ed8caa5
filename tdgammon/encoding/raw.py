"""Tesauro's 198 inputs, seen from the side on roll.

| Inputs   | Meaning                                                                                    |
|----------|--------------------------------------------------------------------------------------------|
| 0-95     | The mover's points 1 to 24, four each: n >= 1, n >= 2, n >= 3, and (n - 3) / 2 above that  |
| 96-191   | The opponent's, in the opponent's own numbering                                            |
| 192, 193 | Checkers on the bar / 2: the mover's, the opponent's                                       |
| 194, 195 | Checkers off / 15                                                                          |
| 196, 197 | Whose turn it is: always 1, 0, since the board is turned to face the mover                 |
"""

import numpy as np

from tdgammon.game.board import BAR, CHECKERS, OFF, SLOTS, THEIRS, Board
from tdgammon.jit import inline
from tdgammon.vectors import (
    LANES,
    Array,
    bits,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    pick,
    store,
    to_floats,
    where,
    widened,
)

RAW_INPUTS = 198
PER_POINT = 4
PER_SIDE = 24 * PER_POINT
BAR_INPUT, OFF_INPUT, TURN_INPUT = 192, 194, 196

_POINT_CODES = np.array([(n >= 1, n >= 2, n >= 3, max(n - 3, 0) / 2) for n in range(CHECKERS + 1)], np.float32)


def _checker_tables() -> tuple[Array, Array]:
    """For each slot's checkers in turn, the one input that it raises once the board is turned, and by how much."""
    indices, amounts = np.zeros((SLOTS, LANES), np.int32), np.zeros((SLOTS, LANES), np.float32)
    unit_in_point = np.minimum(np.arange(LANES), PER_POINT - 1)
    for first_slot, side in (0, 1), (THEIRS, 0):
        points = slice(first_slot + 1, first_slot + BAR)
        indices[points] = side * PER_SIDE + PER_POINT * np.arange(24)[:, None] + unit_in_point
        amounts[points, :CHECKERS] = np.diff(_POINT_CODES.sum(axis=1))
        indices[first_slot + BAR], amounts[first_slot + BAR] = BAR_INPUT + side, 1 / 2
        indices[first_slot + OFF], amounts[first_slot + OFF] = OFF_INPUT + side, 1 / CHECKERS
    return indices, amounts


_CHECKER_INDICES, _CHECKER_AMOUNTS = _checker_tables()


@inline
def _encode_points(board: Board, first: int, inputs: Array) -> None:
    """Sixteen of the two sides' 48 points at once, a lane for each input."""
    points, unit = (lane_numbers(board) >> 2) + first, lane_numbers(board) & 3
    beyond = pick(board, where(points < 24, points + 1, points + (THEIRS + 1 - 24))) - unit
    halves = where(beyond > 0, where(unit == 3, beyond, 2), 0)
    store(inputs, PER_POINT * first, to_floats(widened(halves)) * np.float32(1 / 2))


@inline
def encode_raw(board: Board, inputs: Array) -> None:
    """Write the first 198 inputs."""
    # Not a loop: only constants turn the picking of lanes into a single shuffle.
    _encode_points(board, 0, inputs)
    _encode_points(board, 16, inputs)
    _encode_points(board, 32, inputs)
    for side in range(2):
        inputs[BAR_INPUT + side] = lane(board, side * THEIRS + BAR) * np.float32(1 / 2)
        inputs[OFF_INPUT + side] = lane(board, side * THEIRS + OFF) * np.float32(1 / CHECKERS)
        inputs[TURN_INPUT + side] = 1 - side


@inline
def checker_input(slot: int, below: int) -> tuple[int, float]:
    """The one input of the turned board that a checker raises, with so many below it, and by how much."""
    at = np.uint8(slot), np.uint8(below)
    return np.uint32(_CHECKER_INDICES[at]), _CHECKER_AMOUNTS[at]  # type: ignore[return-value]


@inline
def list_checkers(board: Board, indices: Array, amounts: Array) -> int:
    """List `checker_input` for every checker, and the input for the turn. Returns the list's length."""
    slots, count = bits(board > 0), 0
    while slots:
        slot = lowest_bit(slots)
        slots &= slots - 1
        store(indices, count, load(_CHECKER_INDICES, (slot, 0), LANES))
        store(amounts, count, load(_CHECKER_AMOUNTS, (slot, 0), LANES))
        count += lane(board, slot)
    indices[count], amounts[count] = TURN_INPUT, 1
    return count + 1
