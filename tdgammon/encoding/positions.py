"""Positions as arrays of network inputs, for Python callers."""

from collections.abc import Iterable

import numpy as np

from tdgammon.encoding.inputs import INPUTS, encode
from tdgammon.errors import check_choice
from tdgammon.game.board import SLOTS
from tdgammon.game.position import Position, check_position
from tdgammon.jit import kernel
from tdgammon.vectors import Array, load


@kernel
def _encode_all(boards: bytes, inputs: Array) -> None:
    for row in range(len(inputs)):
        encode(load(boards, row * SLOTS, SLOTS), inputs.shape[1], inputs[row])


def encode_positions(positions: Iterable[Position], inputs: str = "raw") -> Array:
    """A float32 row for each position: the 198 `raw` inputs, 251 with `features`, or 355 with `tactics` too."""
    boards = b"".join([check_position(position).board for position in positions])
    encodings = np.empty((len(boards) // SLOTS, INPUTS[check_choice("inputs", inputs, INPUTS)]), np.float32)
    _encode_all(boards, encodings)
    return encodings
