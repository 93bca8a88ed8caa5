"""The forward and backward passes, for any number of layers and a batch of samples.

Each takes `masks`: None, or working space with which large layers go by tiles. Use the same for all three passes.
"""

from dataclasses import dataclass

import numpy as np

from tdgammon.jit import helper, inline, kernel
from tdgammon.network.rows import (
    DENSE,
    DENSE_SAMPLES,
    MEDIUM,
    WIDE,
    Layer,
    add_rows,
    add_to_dense_rows,
    add_to_rows,
    dot_row,
    list_active,
    sum_dense_rows,
)
from tdgammon.network.tiles import add_tile_gradients, blame_tiles, suits_tiles, sum_tiles
from tdgammon.network.units import activate, is_flat_at_zero, slope
from tdgammon.spaces import Space
from tdgammon.vectors import LANES, Array, lane_numbers, load, store, where, zeros

LOSSES = ("squared", "cross_entropy")
SQUARED, CROSS_ENTROPY = range(len(LOSSES))


@dataclass(frozen=True)
class Layers(Space):
    """A network as kernels take it: one flat array of weights, and a `LAYER` record per layer."""

    weights: Array
    shape: Array


@dataclass(frozen=True)
class Tape(Space):
    """What the passes remember, indexed by [level, sample, unit]. Level 0 is the input; layer k feeds level k + 1."""

    outputs: Array
    sums: Array
    deltas: Array
    # Each level's non-zero outputs, with the constant 1 that multiplies the next layer's biases.
    indices: Array
    amounts: Array
    counts: Array

    def new_masks(self) -> Array:
        return np.zeros(max(self.sums.shape), np.int64)


@inline
def activate_layer(layer: Layer, sums: Array, outputs: Array) -> None:
    unit = layer.unit
    for column in range(0, layer.width, LANES):
        store(outputs, column, activate(unit, load(sums, column, LANES)))


@inline
def _dense_samples(layer: Layer, tape: Tape, level: int, samples: int) -> int:
    """How many of the first samples have every input active, in whole fours."""
    dense = 0
    while dense < samples and tape.counts[level, dense] > layer.inputs:
        dense += 1
    return dense & -DENSE_SAMPLES


@inline
def _list_inputs(layer: Layer, tape: Tape, level: int, sample: int) -> int:
    indices, amounts = tape.indices[level, sample], tape.amounts[level, sample]
    count = list_active(tape.outputs[level, sample], layer.inputs, indices, amounts)
    indices[count], amounts[count], tape.counts[level, sample] = layer.inputs, 1, count + 1
    return count + 1


@inline
def _sum_rows(weights: Array, layer: Layer, tape: Tape, level: int, samples: int) -> None:
    counts, nothing = tape.counts[level], tape.sums[0, 0]  # The input level has no sums, so these stay zero.
    indices, amounts, sums = tape.indices[level], tape.amounts[level], tape.sums[level + 1]
    for sample in range(samples):
        _list_inputs(layer, tape, level, sample)
    dense = _dense_samples(layer, tape, level, samples)
    for sample in range(0, dense, DENSE_SAMPLES):
        for column in range(0, layer.width - layer.width % MEDIUM, DENSE):
            sum_dense_rows(zeros(DENSE), weights, layer, column, amounts, sample, sums)
        for column in range(layer.width - layer.width % MEDIUM, layer.width, LANES):
            sum_dense_rows(zeros(LANES), weights, layer, column, amounts, sample, sums)
    for sample in range(dense, samples):
        add_rows(weights, layer, indices[sample], amounts[sample], counts[sample], nothing, sums[sample])


@helper
def forward_sample(network: Layers, tape: Tape, level: int, sample: int) -> None:
    """One layer of `forward`, for one sample."""
    layer, at, sums = network.shape[level], (level, sample), tape.sums[level + 1, sample]
    count = _list_inputs(layer, tape, level, sample)
    add_rows(network.weights, layer, tape.indices[at], tape.amounts[at], count, tape.sums[0, 0], sums)
    activate_layer(layer, sums, tape.outputs[level + 1, sample])


@kernel
def forward(network: Layers, tape: Tape, samples: int, masks: Array | None = None) -> None:
    """From the inputs in `tape.outputs[0]`, fill every later level. The network's answers are in the last."""
    for level in range(len(network.shape)):
        layer, sums = network.shape[level], tape.sums[level + 1]
        if masks is not None and suits_tiles(layer):
            sum_tiles(network.weights, layer, tape.outputs[level], samples, masks, sums)
        else:
            _sum_rows(network.weights, layer, tape, level, samples)
        for sample in range(samples):
            activate_layer(layer, sums[sample], tape.outputs[level + 1, sample])


@inline
def _multiply_by_slopes(layer: Layer, tape: Tape, level: int, sample: int) -> None:
    for column in range(0, layer.width, LANES):
        at = (level, sample, column)
        net = load(tape.sums, at, LANES)
        slopes = slope(layer.unit, net, load(tape.outputs, at, LANES))
        store(tape.deltas, at, load(tape.deltas, at, LANES) * slopes)


@inline
def _pass_back(network: Layers, tape: Tape, level: int, samples: int, masks: Array | None) -> None:
    """Blame each unit of a hidden level for the errors of the units that it feeds."""
    below, layer = network.shape[level - 1], network.shape[level]
    deltas, above, sparse = tape.deltas[level], tape.deltas[level + 1], is_flat_at_zero(below.unit)
    for sample in range(samples):
        for column in range(0, below.width, LANES):
            store(deltas, (sample, column), zeros(LANES))
    if masks is not None and suits_tiles(layer):
        blame_tiles(network.weights, layer, tape.outputs[level], samples, sparse, above, deltas)
    else:
        start, stride, width = layer.start, layer.stride, layer.width
        for sample in range(samples):
            indices, blame, errors = tape.indices[level, sample], deltas[sample], above[sample]
            for index in range(tape.counts[level, sample] - 1 if sparse else layer.inputs):
                unit = indices[index] if sparse else index
                blame[unit] = dot_row(network.weights, start + unit * stride, width, errors)
    for sample in range(samples):
        _multiply_by_slopes(below, tape, level, sample)


@kernel
def backward(network: Layers, tape: Tape, samples: int, loss: int, masks: Array | None = None) -> None:
    """After `forward`, and with output minus target in `tape.deltas[-1]`, fill every level's deltas.

    A delta is the derivative of the loss with respect to a unit's weighted sum.
    """
    depth = len(network.shape)
    top = network.shape[depth - 1]
    for sample in range(samples):
        last = (depth, sample, top.width - LANES)
        errors = load(tape.deltas, last, LANES)
        store(
            tape.deltas, last, where(lane_numbers(errors) < top.outputs - last[2], errors, 0)
        )  # Padding learns nothing.
        # Cross-entropy's derivative cancels the slope of a sigmoid output.
        if loss == SQUARED:
            _multiply_by_slopes(top, tape, depth, sample)
    for level in range(depth - 1, 0, -1):
        _pass_back(network, tape, level, samples, masks)


@kernel
def add_layer_gradient(layer: Layer, tape: Tape, level: int, samples: int, scale: float, into: Array) -> None:
    """After `backward`, add one layer's gradient, summed over the samples and scaled, to an array like the weights."""
    dense, deltas = _dense_samples(layer, tape, level, samples), tape.deltas[level + 1]
    for sample in range(0, dense, DENSE_SAMPLES):
        for column in range(0, layer.width - layer.width % MEDIUM, DENSE):
            add_to_dense_rows(zeros(DENSE) + scale, into, layer, column, tape.amounts[level], sample, deltas)
        for column in range(layer.width - layer.width % MEDIUM, layer.width, LANES):
            add_to_dense_rows(zeros(LANES) + scale, into, layer, column, tape.amounts[level], sample, deltas)
    column, stride = 0, layer.stride
    while column < layer.width:
        left, start = layer.width - column, layer.start + column
        for sample in range(dense, samples):
            indices, amounts, count = (
                tape.indices[level, sample],
                tape.amounts[level, sample],
                tape.counts[level, sample],
            )
            at = (level + 1, sample, column)
            if left >= WIDE:
                add_to_rows(load(tape.deltas, at, WIDE) * scale, into, start, stride, indices, amounts, count)
            elif left >= MEDIUM:
                add_to_rows(load(tape.deltas, at, MEDIUM) * scale, into, start, stride, indices, amounts, count)
            else:
                add_to_rows(load(tape.deltas, at, LANES) * scale, into, start, stride, indices, amounts, count)
        column += WIDE if left >= WIDE else MEDIUM if left >= MEDIUM else LANES


@kernel
def add_gradient(
    network: Layers, tape: Tape, samples: int, scale: float, into: Array, masks: Array | None = None
) -> None:
    """`add_layer_gradient` for every layer. Into the weights, scaled by minus the rate, it is a step of descent."""
    for level in range(len(network.shape)):
        layer = network.shape[level]
        if masks is not None and suits_tiles(layer):
            add_tile_gradients(layer, tape.outputs[level], samples, masks, tape.deltas[level + 1], scale, into)
        else:
            add_layer_gradient(layer, tape, level, samples, scale, into)
