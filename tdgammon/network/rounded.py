"""Large layers with each weight rounded to a byte, for playing. Fetching the weights is most of an evaluation's time.

A weight is its byte times a scale for its row and one for its column. The inputs become 16-bit integers, so that two
rows are multiplied and added in one instruction. A word holds two columns: one signed in its upper byte, and one
raised by 128 in its lower. Each row has a second, of what rounding left over, which only the largest inputs need.
"""

from dataclasses import dataclass

import numpy as np

from tdgammon.jit import helper, inline
from tdgammon.network.model import Network
from tdgammon.network.rows import GROUP, WIDE, Layer, lanes_first
from tdgammon.spaces import Space
from tdgammon.vectors import (
    LANES,
    WEAVING_ORDER,
    Array,
    Vector,
    aligned_zeros,
    bits,
    count_bits,
    lane_numbers,
    larger,
    load,
    narrowed,
    padded,
    pair_products,
    pick,
    store,
    to_floats,
    to_integers,
    total,
    woven,
    zeros,
)

_ROWS, _COLUMNS = range(2)
_LARGEST_BYTE, _RAISED_BY = 127, 128
# The inputs are scaled to a vector of this length. No sum of 4,096 products can then overflow.
_LENGTH = 32_000
# An input below this moves the outputs less than the rounding of the weights does, and is skipped.
_FAINT = 16
# About a sixth of the active inputs pass this, and they would bring nine tenths of the squared error.
_LOUD = _LENGTH // 16
_WORDS = WIDE // 2
# Smaller layers lie in the nearest cache anyway. The same layers are rounded on every processor.
_LEAST_SIZE = 128


@dataclass(frozen=True)
class Rounded(Space):
    """A row of each array for each layer. Those that are not rounded leave theirs zero."""

    words: Array
    scales: Array


def _rounded_layers(network: Network) -> dict[int, tuple[int, int]]:
    """The inputs and width of each large layer. The first is left out: its sums are adjusted from board to board."""
    shapes = enumerate(network.layers.shape[["inputs", "width"]].tolist())
    return {level: shape for level, shape in shapes if level and shape[0] >= _LEAST_SIZE and not shape[1] % _LEAST_SIZE}


def new_rounded(network: Network) -> Rounded:
    """Room for `round_weights`. Until that is called, no layer counts as rounded."""
    depth, words = len(network.units), max((a * b for a, b in _rounded_layers(network).values()), default=0)
    return Rounded(aligned_zeros((depth, words), np.int16), aligned_zeros((depth, 2, padded(max(network.sizes)))))


def new_entries(network: Network) -> Array:
    """One thread's working space."""
    return aligned_zeros((2, 2 * padded(max(network.sizes)) + LANES), np.int32)


@inline
def is_rounded(rounded: Rounded, level: int) -> bool:
    return rounded.scales[level, _COLUMNS, 0] != 0


def round_weights(network: Network, into: Rounded) -> None:
    for level, shape in _rounded_layers(network).items():
        weights = np.zeros(shape, np.float32)
        weights[:, : network.sizes[level + 1]] = network.matrices()[level][:-1]
        # Evening out the rows and then the columns leaves a third of the error that either alone would.
        squares, tiny = weights * weights, np.float32(1e-24)
        columns = np.sqrt((squares / (squares.mean(axis=1, keepdims=True) + tiny)).mean(axis=0) + tiny)
        rows = abs(weights / columns).max(axis=1) / _LARGEST_BYTE + tiny
        exact = weights / columns / rows[:, None]
        left_over = np.minimum((exact - np.rint(exact)) * 256, _LARGEST_BYTE)
        whole = np.rint([exact, left_over]).astype(np.int16).reshape(-1, 2, _WORDS)
        words = (whole[:, 1] * 256 + whole[:, 0] + _RAISED_BY).reshape(-1, len(WEAVING_ORDER))
        into.words[level, : words.size] = words[:, np.argsort(WEAVING_ORDER)].ravel()
        into.scales[level, _ROWS, : len(rows)], into.scales[level, _COLUMNS, : len(columns)] = rows, columns


@inline
def _append(entries: Array, count: int, amounts: Vector, rows: Vector, wanted: int) -> int:
    """An entry is an amount times 2¹⁶ plus a row. Append those whose bits are set, and return the new count."""
    store(entries, count, amounts << 16 | rows)
    lower, upper = load(entries, count, GROUP), load(entries, count + GROUP, GROUP)
    store(entries, count, pick(lower, lanes_first(wanted & 255)))
    store(entries, count + count_bits(wanted & 255), pick(upper, lanes_first(wanted >> GROUP)))
    return count + count_bits(wanted)


@inline
def _list_whole_inputs(inputs: Array, size: int, scales: Array, entries: Array, scaled: Array) -> tuple[int, float]:
    """Fill `entries`, and end them with zeros. Returns how many there are, and what an amount of 1 is worth."""
    squares = zeros(LANES)
    for unit in range(0, size, LANES):
        group = load(inputs, unit, LANES) * load(scales, unit, LANES)
        store(scaled, unit, group)
        squares += group * group
    step, count = max(np.sqrt(total(squares)), np.float32(1e-30)) * np.float32(1 / _LENGTH), 0
    for unit in range(0, size, LANES):
        whole = to_integers(load(scaled, unit, LANES) * (1 / step) + 0.5)
        count = _append(entries, count, whole, lane_numbers(whole) + unit, bits(larger(whole, 0 - whole) > _FAINT))
    store(entries, count, to_integers(zeros(LANES)))
    for index in range(0, count, LANES):
        listed = load(entries, index, LANES)
        whole = listed >> 16
        loud = bits(larger(whole, 0 - whole) > _LOUD)
        count = _append(entries, count, whole + 128 >> 8, (listed & 0xFFFF) + size, loud)
    store(entries, count, to_integers(zeros(LANES)))
    return count, step  # type: ignore[return-value]


@inline
def _plus_pair(
    both: Vector, upper: Vector, words: Array, starts: Array, factors: Array, pair: int
) -> tuple[Vector, Vector]:
    """Add two rows to the sums of the whole words, and to those of their upper bytes."""
    first, second, both_factors = starts[np.uint64(2 * pair)], starts[np.uint64(2 * pair + 1)], factors[np.uint64(pair)]
    rows = woven(load(words, first, _WORDS), load(words, second, _WORDS))
    return both + pair_products(rows, both_factors), upper + pair_products(rows >> 8, both_factors)


@inline
def _set_sums(whole: Vector, step: float, scales: Array, biases: Array, column: int, sums: Array) -> None:
    store(sums, column, to_floats(whole) * step * load(scales, column, whole) + load(biases, column, whole))


@helper
def sum_rounded_rows(
    rounded: Rounded, level: int, layer: Layer, biases: Array, inputs: Array, space: Array, sums: Array
) -> None:
    """Set one sample's weighted sums. `space` is from `new_entries`."""
    indices, factors = space[0], space[1]
    words, scales = rounded.words[level], rounded.scales[level]
    count, step = _list_whole_inputs(inputs, layer.inputs, scales[_ROWS], indices, factors.view(np.float32))
    added = to_integers(zeros(LANES))
    for index in range(0, count, LANES):
        entries = load(indices, index, LANES)
        store(indices, index, (entries & 0xFFFF) * (layer.width >> 1))
        store(factors.view(np.int16), index, narrowed(entries >> 16))
        added += entries >> 16
    raised = total(added) * _RAISED_BY
    for column in range(0, layer.width, WIDE):
        both = upper = to_integers(zeros(_WORDS))
        block = words[column >> 1 :]
        for pair in range(0, count + 1 >> 1, 2):
            both, upper = _plus_pair(both, upper, block, indices, factors, pair)
            both, upper = _plus_pair(both, upper, block, indices, factors, pair + 1)
        # `both` may have wrapped round, but what is left without the upper bytes fits.
        _set_sums(both - (upper << 8) - raised, step, scales[_COLUMNS], biases, column, sums)
        _set_sums(upper, step, scales[_COLUMNS], biases, column + _WORDS, sums)
