"""A hash table for kernels, which numbers its keys in the order that they come."""

from dataclasses import dataclass

import numpy as np

from tdgammon.game.board import SLOTS, Board
from tdgammon.game.dice import scrambled
from tdgammon.jit import inline
from tdgammon.spaces import Space
from tdgammon.vectors import Array, load, total, widened

_MIXERS = np.random.default_rng(0).integers(2**31, size=(2, SLOTS), dtype=np.int32)


_NUMBER_BITS = 21
_NUMBER_MASK = np.uint64((1 << _NUMBER_BITS) - 1)


@dataclass(frozen=True)
class Recall(Space):
    places: Array  # A key's upper bits over one more than its number, or 0. One word, so one wait for memory.
    used: Array  # Each key's place, so that clearing takes no longer than filling did.
    filled: Array


def new_recall(room: int) -> Recall:
    """`room` is a power of two, up to a million."""
    return Recall(np.zeros(2 * room, np.uint64), np.zeros(room, np.int32), np.zeros(1, np.int64))


@inline
def board_key(board: Board) -> np.uint64:
    """64 bits that two different boards all but never share."""
    counts = widened(board)
    low, high = total(counts * load(_MIXERS, (0, 0), SLOTS)), total(counts * load(_MIXERS, (1, 0), SLOTS))
    return scrambled(np.uint64(np.uint32(high)) << np.uint64(32) | np.uint64(np.uint32(low)))


@inline
def _place(recall: Recall, key: np.uint64) -> int:
    mask = len(recall.places) - 1
    place = np.int64(key & _NUMBER_MASK) & mask
    while recall.places[place] and recall.places[place] ^ key > _NUMBER_MASK:
        place = place + 1 & mask
    return place  # type: ignore[return-value]


@inline
def find(recall: Recall, key: np.uint64) -> int:
    """The key's number, or -1."""
    return np.int64(recall.places[_place(recall, key)] & _NUMBER_MASK) - 1  # type: ignore[return-value]


@inline
def remember(recall: Recall, key: np.uint64) -> int:
    """Number a new key. The caller sees that there is room."""
    number, place = recall.filled[0], _place(recall, key)
    recall.places[place] = key & ~_NUMBER_MASK | np.uint64(number + 1)
    recall.used[number], recall.filled[0] = place, number + 1
    return number


@inline
def clear(recall: Recall) -> None:
    for number in range(recall.filled[0]):
        recall.places[recall.used[number]] = 0
    recall.filled[0] = 0
