"""The one encoder. Each set of inputs begins with the whole of the one before it."""

from tdgammon.encoding.features import FEATURE_INPUTS, encode_features
from tdgammon.encoding.raw import RAW_INPUTS, encode_raw
from tdgammon.encoding.tactics import TACTICS_INPUTS, encode_tactics
from tdgammon.game.board import Board
from tdgammon.jit import helper
from tdgammon.vectors import Array

INPUTS = {"raw": RAW_INPUTS, "features": FEATURE_INPUTS, "tactics": TACTICS_INPUTS}


@helper
def encode(board: Board, size: int, inputs: Array) -> None:
    """Write the `size` inputs of a network."""
    encode_raw(board, inputs)
    if size > RAW_INPUTS:
        encode_features(board, inputs)
    if size > FEATURE_INPUTS:
        encode_tactics(board, inputs)
