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
from tdgammon.game.moves import HOP_BITS, hop_source, hop_target
from tdgammon.jit import inline
from tdgammon.vectors import Array, bits, lane, lane_numbers, lowest_bit, pick, store, to_floats, where, widened

RAW_INPUTS = 198
PER_POINT = 4
PER_SIDE = 24 * PER_POINT
BAR_INPUT, OFF_INPUT, TURN_INPUT = 192, 194, 196

_POINT_CODES = np.array([(n >= 1, n >= 2, n >= 3, max(n - 3, 0) / 2) for n in range(CHECKERS + 1)], np.float32)


def _checker_tables() -> tuple[Array, Array]:
    """For the nth checker in each slot, the one input that it raises once the board is turned, and by how much."""
    indices, amounts = np.zeros((SLOTS, CHECKERS + 1), np.int32), np.zeros((SLOTS, CHECKERS + 1), np.float32)
    unit_in_point = np.clip(np.arange(CHECKERS + 1) - 1, 0, PER_POINT - 1)
    for first_slot, side in (0, 1), (THEIRS, 0):
        points = slice(first_slot + 1, first_slot + BAR)
        indices[points] = side * PER_SIDE + PER_POINT * np.arange(24)[:, None] + unit_in_point
        amounts[points, 1:] = np.diff(_POINT_CODES.sum(axis=1))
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
def _list_transfer(board: Board, source: int, target: int, indices: Array, amounts: Array, count: int) -> Board:
    leaving, arriving = np.uint8(lane(board, source)), np.uint8(lane(board, target) + 1)
    source_slot, target_slot = np.uint8(source), np.uint8(target)
    indices[count], amounts[count] = _CHECKER_INDICES[source_slot, leaving], -_CHECKER_AMOUNTS[source_slot, leaving]
    indices[count + 1], amounts[count + 1] = (
        _CHECKER_INDICES[target_slot, arriving],
        _CHECKER_AMOUNTS[target_slot, arriving],
    )
    slots = lane_numbers(board)
    return where(slots == source, board - 1, where(slots == target, board + 1, board))


@inline
def list_changes(board: Board, hops: int, result: Board, indices: Array, amounts: Array) -> int:
    """List how the inputs of `turned(result)` differ from those of `turned(board)`, and return the list's length.

    One checker more or less changes one input, so a play changes only a few.
    """
    count = 0
    hit = bits(result < board) >> THEIRS
    while hops:
        board = _list_transfer(board, hop_source(hops), hop_target(hops), indices, amounts, count)
        hops >>= HOP_BITS
        count += 2
    while hit:
        board = _list_transfer(board, THEIRS + lowest_bit(hit), THEIRS + BAR, indices, amounts, count)
        hit &= hit - 1
        count += 2
    return count
