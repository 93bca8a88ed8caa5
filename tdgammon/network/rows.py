"""The matrix arithmetic under every network: a layer has a row of weights per input, and most inputs are zero.

So each operation takes a list of the active inputs, `indices` and their `amounts`, and touches only those rows.
"""

from typing import Any

import numpy as np

from tdgammon.jit import helper, inline
from tdgammon.vectors import (
    LANES,
    REGISTER_LANES,
    Array,
    Vector,
    bits,
    count_bits,
    lane_numbers,
    load,
    pick,
    store,
    total,
    widened,
    zeros,
)

# Where a layer lies in the flat array of weights. Row `inputs` holds the biases; `width` is `outputs`, padded.
LAYER = np.dtype([(name, np.int64) for name in ("inputs", "outputs", "width", "stride", "start", "unit")])
type Layer = Any

# Columns taken at once: as many as stay in registers.
WIDE = 8 * REGISTER_LANES
MEDIUM = 3 * LANES

# The same for several samples at once. It divides `MEDIUM`.
DENSE_SAMPLES, DENSE = 4, 3 * REGISTER_LANES

GROUP = 8
_SET_BITS = np.array([sorted(range(GROUP), key=lambda bit: not mask >> bit & 1) for mask in range(256)], np.int8)


@inline
def lanes_first(active: int) -> Vector:
    """The order that brings to the front, among `GROUP` lanes, those whose bits are set."""
    return widened(load(_SET_BITS, (active, 0), GROUP))


@inline
def list_active(values: Array, size: int, indices: Array, amounts: Array) -> int:
    """List the non-zero values among the first `size`, and return how many. The arrays need padding to spare."""
    count = 0
    while count + LANES <= size and not bits(load(values, count, LANES) == 0):
        store(indices, count, lane_numbers(load(indices, count, LANES)) + count)
        store(amounts, count, load(values, count, LANES))
        count += LANES
    for start in range(count, size, GROUP):
        group = load(values, start, GROUP)
        active = ~bits(group == 0) & (1 << min(size - start, GROUP)) - 1
        order = lanes_first(active)
        store(indices, count, order + start)
        store(amounts, count, pick(group, order))
        count += count_bits(active)
    return count


@inline
def plus_rows(
    sums: Vector, weights: Array, start: int, stride: int, indices: Array, amounts: Array, count: int
) -> Vector:
    """`sums` plus each listed row times its amount, in the columns from `start`."""
    for index in range(count):
        sums += load(weights, start + indices[index] * stride, sums) * amounts[index]
    return sums


@helper
def add_rows(
    weights: Array, layer: Layer, indices: Array, amounts: Array, count: int, base: Array, sums: Array
) -> None:
    """Set `sums` to `base` plus each listed row times its amount."""
    column, width, start, stride = 0, layer.width, layer.start, layer.stride
    while column + WIDE <= width:
        store(
            sums, column, plus_rows(load(base, column, WIDE), weights, start + column, stride, indices, amounts, count)
        )
        column += WIDE
    while column + MEDIUM <= width:
        medium = load(base, column, MEDIUM)
        store(sums, column, plus_rows(medium, weights, start + column, stride, indices, amounts, count))
        column += MEDIUM
    while column < width:
        # Four running sums, since each addition to a single one would wait for the last.
        a, b, c, d = load(base, column, LANES), zeros(LANES), zeros(LANES), zeros(LANES)
        at, whole = start + column, count & -4
        for index in range(0, whole, 4):
            a += load(weights, at + indices[index] * stride, LANES) * amounts[index]
            b += load(weights, at + indices[index + 1] * stride, LANES) * amounts[index + 1]
            c += load(weights, at + indices[index + 2] * stride, LANES) * amounts[index + 2]
            d += load(weights, at + indices[index + 3] * stride, LANES) * amounts[index + 3]
        for index in range(whole, count):
            a += load(weights, at + indices[index] * stride, LANES) * amounts[index]
        store(sums, column, a + b + (c + d))
        column += LANES


@inline
def dot_row(weights: Array, start: int, width: int, values: Array) -> float:
    """The dot product of `values` with the row of weights at `start`."""
    column, even, odd = 0, zeros(LANES), zeros(LANES)
    while column + 2 * LANES <= width:
        even += load(weights, start + column, LANES) * load(values, column, LANES)
        odd += load(weights, start + column + LANES, LANES) * load(values, column + LANES, LANES)
        column += 2 * LANES
    if column < width:
        even += load(weights, start + column, LANES) * load(values, column, LANES)
    return total(even + odd)


@inline
def add_to_rows(
    values: Vector, weights: Array, start: int, stride: int, indices: Array, amounts: Array, count: int
) -> None:
    """Add `values` times each amount to each listed row, in the columns from `start`."""
    for index in range(count):
        at = start + indices[index] * stride
        store(weights, at, load(weights, at, values) + values * amounts[index])


@inline
def sum_dense_rows(
    like: Vector, weights: Array, layer: Layer, column: int, amounts: Array, sample: int, sums: Array
) -> None:
    """`add_rows` from zero, over the columns that `like` spans, for four samples whose inputs are all active.

    Their lists are alike, so each row is loaded once for all four.
    """
    start, stride = layer.start + column, layer.stride
    first, second, third, fourth = amounts[sample], amounts[sample + 1], amounts[sample + 2], amounts[sample + 3]
    a = b = c = d = zeros(like)
    for unit in range(np.uint64(layer.inputs + 1)):
        row = load(weights, start + np.int64(unit) * stride, like)
        a, b, c, d = a + row * first[unit], b + row * second[unit], c + row * third[unit], d + row * fourth[unit]
    store(sums, (sample, column), a)
    store(sums, (sample + 1, column), b)
    store(sums, (sample + 2, column), c)
    store(sums, (sample + 3, column), d)


@inline
def add_to_dense_rows(
    scale: Vector, weights: Array, layer: Layer, column: int, amounts: Array, sample: int, values: Array
) -> None:
    """`add_to_rows` of `values` times `scale`, for four such samples."""
    start, stride = layer.start + column, layer.stride
    first, second, third, fourth = amounts[sample], amounts[sample + 1], amounts[sample + 2], amounts[sample + 3]
    a, b = load(values, (sample, column), scale), load(values, (sample + 1, column), scale)
    c, d = load(values, (sample + 2, column), scale), load(values, (sample + 3, column), scale)
    for unit in range(np.uint64(layer.inputs + 1)):
        at = start + np.int64(unit) * stride
        change = a * first[unit] + b * second[unit] + c * third[unit] + d * fourth[unit]
        store(weights, at, load(weights, at, scale) + change * scale)
