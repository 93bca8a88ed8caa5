"""The passes' arithmetic for large layers and large batches, where `rows.py` would spend its time waiting for memory.

The work is cut into tiles that fit the processor's fastest cache, and every sample uses a tile before the next is
fetched. A bit mask says which rows of a tile are active. `inputs`, `sums` and `deltas` have a row per sample.
"""

from tdgammon.jit import helper, inline
from tdgammon.network.rows import WIDE, Layer
from tdgammon.vectors import LANES, Array, Vector, bits, load, lowest_bit, store, total, where, zeros

TILE_ROWS = 64


@inline
def suits_tiles(layer: Layer) -> bool:
    return layer.width % WIDE == 0


@inline
def _first_bits(count: int) -> int:
    return -1 if count == 64 else (1 << count) - 1


@inline
def _active(values: Array, first: int, count: int) -> int:
    """The mask of the non-zero values among `count` from `first` on."""
    idle = 0
    for offset in range(0, count, LANES):
        idle |= bits(load(values, first + offset, LANES) == 0) << offset
    return ~idle & _first_bits(count)


@inline
def _plus_masked_rows(sums: Vector, matrix: Array, start: int, stride: int, mask: int, amounts: Array) -> Vector:
    while mask:
        row = lowest_bit(mask)
        mask &= mask - 1
        sums += load(matrix, start + row * stride, sums) * amounts[row & TILE_ROWS - 1]
    return sums


@helper
def sum_tiles(weights: Array, layer: Layer, inputs: Array, samples: int, masks: Array, sums: Array) -> None:
    """Set each sample's weighted sums."""
    size, stride = layer.inputs, layer.stride
    for first in range(0, size, TILE_ROWS):
        for sample in range(samples):
            masks[sample] = _active(inputs[sample], first, min(TILE_ROWS, size - first))
        for column in range(0, layer.width, WIDE):
            start, biases = layer.start + first * stride + column, layer.start + size * stride + column
            for sample in range(samples):
                part = _plus_masked_rows(zeros(WIDE), weights, start, stride, masks[sample], inputs[sample, first:])
                before = load(sums, (sample, column), WIDE) if first else load(weights, biases, WIDE)
                store(sums, (sample, column), before + part)


@helper
def blame_tiles(
    weights: Array, layer: Layer, inputs: Array, samples: int, sparse: bool, deltas: Array, blame: Array
) -> None:
    """Add to each input's `blame` the dot product of its weights with the deltas. If `sparse`, skip zero inputs."""
    size, stride = layer.inputs, layer.stride
    for first in range(0, size, TILE_ROWS):
        count = min(TILE_ROWS, size - first)
        for column in range(0, layer.width, WIDE):
            start = layer.start + first * stride + column
            for sample in range(samples):
                mask = _active(inputs[sample], first, count) if sparse else _first_bits(count)
                errors, blamed = load(deltas, (sample, column), WIDE), blame[sample, first:]
                while mask:
                    row = lowest_bit(mask) & TILE_ROWS - 1
                    mask &= mask - 1
                    blamed[row] += total(load(weights, start + row * stride, WIDE) * errors)


@helper
def add_tile_gradients(
    layer: Layer, inputs: Array, samples: int, masks: Array, deltas: Array, scale: float, into: Array
) -> None:
    """Add the scaled gradient to an array like the weights. Here a tile's rows are samples: a mask per input."""
    size, stride, flat_deltas = layer.inputs, layer.stride, deltas.reshape(-1)
    for first in range(0, samples, TILE_ROWS):
        count = min(TILE_ROWS, samples - first)
        masks[: size + 1] = 0
        for sample in range(count):
            inputs[first + sample, size] = 1  # It multiplies the biases.
            for unit in range(0, size + 1, LANES):
                known = load(masks, unit, LANES)
                store(masks, unit, where(load(inputs, (first + sample, unit), LANES) == 0, known, known | 1 << sample))
        for column in range(0, layer.width, WIDE):
            start = first * deltas.shape[1] + column
            for unit in range(size + 1):
                if masks[unit]:
                    amounts, at = inputs[first:, unit], layer.start + unit * stride + column
                    part = _plus_masked_rows(zeros(WIDE), flat_deltas, start, deltas.shape[1], masks[unit], amounts)
                    store(into, at, load(into, at, WIDE) + part * scale)
