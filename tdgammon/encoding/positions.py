"""Positions as arrays of network inputs, for Python callers."""

from collections.abc import Iterable

import numpy as np

from tdgammon.encoding.inputs import INPUTS, encode
from tdgammon.encoding.raw import encode_raw
from tdgammon.errors import check_choice
from tdgammon.game.board import BAR, SLOTS, THEIRS, read_board
from tdgammon.game.position import Position, check_position
from tdgammon.jit import kernel
from tdgammon.vectors import Array

BOARDS = "boards"


def check_inputs(inputs: str) -> str:
    return check_choice("inputs", inputs, [*INPUTS, BOARDS])


@kernel
def _encode_all(boards: Array, inputs: Array) -> None:
    for row in range(len(inputs)):
        encode(read_board(boards, row), inputs.shape[1], inputs[row])


@kernel
def _encode_all_raw(boards: Array, inputs: Array) -> None:
    """Quicker than the general kernel, to run and to compile."""
    for row in range(len(inputs)):
        encode_raw(read_board(boards, row), inputs[row])


def encode_boards(boards: Array, inputs: str) -> Array:
    """`encode_positions` for the int8 boards [n, 64] that our kernels wrote. The array is always a new one."""
    if inputs == BOARDS:
        return boards.reshape(-1, 2, THEIRS)[:, :, : BAR + 1].copy()
    encodings = np.empty((len(boards), INPUTS[inputs]), np.float32)
    (_encode_all_raw if inputs == "raw" else _encode_all)(boards, encodings)
    return encodings


def boards_of(positions: Iterable[Position]) -> Array:
    boards = bytearray().join([check_position(position).board for position in positions])
    return np.frombuffer(boards, np.int8).reshape(-1, SLOTS)


def encode_positions(positions: Iterable[Position], inputs: str = "raw") -> Array:
    """A float32 row for each position: the 198 `raw` inputs, 251 with `features`, or 355 with `tactics` too.

    `boards` gives int8 [n, 2, 26] instead: each position's `mine` and `theirs`.
    """
    return encode_boards(boards_of(positions), check_inputs(inputs))
