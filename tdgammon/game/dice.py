"""Dice for kernels. A stream is a SplitMix64 state in a one-element array, so a seed fixes every roll."""

import numpy as np

from tdgammon.jit import inline, kernel
from tdgammon.vectors import Array

MAX_SEED = 2**63 - 1

# The 21 distinct rolls, larger die first, and the chance of each.
ROLLS = np.array([(high, low) for high in range(1, 7) for low in range(1, high + 1)])
ROLL_CHANCES = np.where(ROLLS[:, 0] == ROLLS[:, 1], 1 / 36, 2 / 36).astype(np.float32)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def new_stream(seed: int = 0, number: int = 0) -> Array:
    stream = np.zeros(1, np.uint64)
    restart(stream, seed, number)
    return stream


@inline
def scrambled(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def restart(stream: Array, seed: int, number: int) -> None:
    """Switch to the start of the seed's stream with this number. Each game takes its own."""
    stream[0] = scrambled(scrambled(np.uint64(seed) + _GOLDEN) + np.uint64(number) * _GOLDEN)


@inline
def below(stream: Array, limit: int) -> int:
    """A uniform whole number from 0 to `limit` - 1."""
    stream[0] += _GOLDEN
    return np.int64(scrambled(stream[0]) >> np.uint64(32)) * limit >> 32  # type: ignore[return-value]


@kernel
def roll(stream: Array, opening: bool) -> tuple[int, int]:
    """Two dice. The opening roll is one die from each player, thrown again on a tie."""
    while True:
        die, other_die = divmod(below(stream, 36), 6)
        if die != other_die or not opening:
            return die + 1, other_die + 1
