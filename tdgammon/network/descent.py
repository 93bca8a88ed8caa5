"""Supervised learning in kernels: predictions, and one stretch of updates by the Hebb rule or by gradient descent."""

from typing import NamedTuple

import numpy as np

from tdgammon.jit import helper, inline, kernel
from tdgammon.network.passes import CROSS_ENTROPY, Layers, Tape, add_gradient, backward, forward
from tdgammon.network.units import SOFTMAX
from tdgammon.vectors import LANES, Array, load, store

# Adam's running means keep these shares of themselves at each step.
GRADIENT_MEMORY, SQUARE_MEMORY = 0.9, 0.999
# Anything smaller is dropped before it fades into the denormal numbers, on which some processors crawl.
_NEGLIGIBLE = 1e-15


class Method(NamedTuple):
    """The perceptron, delta and backprop rules are all descent. They differ in the network that they are given."""

    hebb: bool
    loss: int
    rate: float
    momentum: float
    fixed_step: bool
    batch: int
    weight_decay: float = 0.0
    adam: bool = False


class Memory(NamedTuple):
    """What one step leaves for the next. The first two are shaped like the weights."""

    velocity: Array  # The last step or, for Adam, the mean gradient.
    squares: Array  # Adam's mean squared gradient.
    steps: Array  # One number: how many steps Adam has taken.

    def clear(self) -> None:
        for array in self:
            array.fill(0)


@inline
def _copy(source: Array, into: Array, size: int) -> None:
    for column in range(0, size - LANES + 1, LANES):
        store(into, column, load(source, column, LANES))
    for column in range(size - size % LANES, size):
        into[column] = source[column]


@kernel
def first_not_finite(rows: Array) -> int:
    """The first row with an infinity or a NaN, or -1."""
    for row in range(len(rows)):
        finite = True
        for column in range(rows.shape[1]):
            finite &= abs(rows[row, column]) < np.float32(np.inf)
        if not finite:
            return row
    return -1


@inline
def _has_softmax(network: Layers) -> bool:
    return network.shape[len(network.shape) - 1].unit == SOFTMAX


@helper
def _forward(network: Layers, tape: Tape, samples: int) -> None:
    forward(network, tape, samples)
    top = len(network.shape)
    size = network.shape[top - 1].outputs
    for sample in range(samples if _has_softmax(network) else 0):
        outputs = tape.outputs[top, sample]
        largest, total = outputs[0], np.float32(0)
        for unit in range(size):
            largest = max(largest, outputs[unit])
        for unit in range(size):
            outputs[unit] = np.exp(max(outputs[unit] - largest, np.float32(-40)))
            total += outputs[unit]
        for unit in range(size):
            outputs[unit] /= total


@kernel
def predict_all(network: Layers, tape: Tape, inputs: Array, outputs: Array) -> None:
    room = tape.counts.shape[1]
    for start in range(0, len(inputs), room):
        samples = min(room, len(inputs) - start)
        for sample in range(samples):
            _copy(inputs[start + sample], tape.outputs[0, sample], inputs.shape[1])
        _forward(network, tape, samples)
        for sample in range(samples):
            _copy(tape.outputs[len(network.shape), sample], outputs[start + sample], outputs.shape[1])


@inline
def _sigmoid_cross_entropy(sums: Array, wanted: Array) -> float:
    loss = 0.0
    for unit in range(len(wanted)):
        loss += max(sums[unit], 0) - sums[unit] * wanted[unit] + np.log1p(np.exp(-abs(sums[unit])))
    return loss


@inline
def _softmax_cross_entropy(sums: Array, outputs: Array, wanted: Array) -> float:
    # The strongest output cannot have been rounded to zero, so the others' logarithms are taken from it.
    best, loss = 0, 0.0
    for unit in range(len(wanted)):
        best = unit if sums[unit] > sums[best] else best
    surprise = -np.log(outputs[best])
    for unit in range(len(wanted)):
        loss += wanted[unit] * (sums[best] - sums[unit] + surprise)
    return loss


@inline
def _pass_back_softmax(outputs: Array, errors: Array, size: int) -> None:
    """Turn derivatives by the outputs into derivatives by the sums, each of which moves every output."""
    mean = np.float32(0)
    for unit in range(size):
        mean += outputs[unit] * errors[unit]
    for unit in range(size):
        errors[unit] = outputs[unit] * (errors[unit] - mean)


@helper
def _both_passes(network: Layers, tape: Tape, inputs: Array, targets: Array, rows: Array, method: Method) -> float:
    """Returns the summed loss of these rows, which must fit the tape."""
    top, loss = len(network.shape), 0.0
    for sample in range(len(rows)):
        _copy(inputs[rows[sample]], tape.outputs[0, sample], inputs.shape[1])
    _forward(network, tape, len(rows))
    for sample in range(len(rows)):
        wanted, outputs, errors = targets[rows[sample]], tape.outputs[top, sample], tape.deltas[top, sample]
        for unit in range(len(wanted)):
            error = outputs[unit] - wanted[unit]
            # Hebb's rule ignores what the unit did, and strengthens whatever was active along with the target.
            errors[unit] = -wanted[unit] if method.hebb else error
            loss += 0.0 if method.loss == CROSS_ENTROPY else error * error / 2
        if method.loss == CROSS_ENTROPY and _has_softmax(network):
            loss += _softmax_cross_entropy(tape.sums[top, sample], outputs, wanted)
        elif method.loss == CROSS_ENTROPY:
            loss += _sigmoid_cross_entropy(tape.sums[top, sample], wanted)
        elif _has_softmax(network) and not method.hebb:
            _pass_back_softmax(outputs, errors, len(wanted))
    backward(network, tape, len(rows), CROSS_ENTROPY if method.hebb else method.loss)
    return loss


@kernel
def mean_gradient(
    network: Layers, tape: Tape, inputs: Array, targets: Array, rows: Array, method: Method, gradient: Array
) -> float:
    """Set `gradient` to the mean over these rows, and return their summed loss."""
    room, loss = tape.counts.shape[1], 0.0
    for index in range(len(gradient)):
        gradient[index] = 0
    for start in range(0, len(rows), room):
        part = rows[start : start + room]
        loss += _both_passes(network, tape, inputs, targets, part, method)
        add_gradient(network, tape, len(part), 1 / len(rows), gradient)
    return loss


@inline
def _add_decay(network: Layers, decay: float, gradient: Array) -> None:
    """Add the gradient of `decay` / 2 times the squared weights. Biases go free."""
    for level in range(len(network.shape)):
        layer = network.shape[level]
        for at in range(layer.start, layer.start + layer.inputs * layer.stride, LANES):
            store(gradient, at, load(gradient, at, LANES) + load(network.weights, at, LANES) * decay)


@inline
def _momentum_step(weights: Array, gradient: Array, velocity: Array, method: Method) -> None:
    squared_length = 0.0
    for index in range(len(weights) if method.fixed_step else 0):
        squared_length += gradient[index] * gradient[index]
    step = np.float32(method.rate / np.sqrt(squared_length) if squared_length else method.rate)
    for index in range(len(weights)):
        velocity[index] = np.float32(method.momentum) * velocity[index] - step * gradient[index]
        weights[index] += velocity[index]


@inline
def _unless_negligible(value: float) -> float:
    return np.float32(0) if abs(value) < np.float32(_NEGLIGIBLE) else value  # type: ignore[return-value]


@inline
def _adam_step(weights: Array, gradient: Array, memory: Memory, rate: float) -> None:
    means, squares = memory.velocity, memory.squares
    memory.steps[0] += 1
    # Both means start from zero, and this makes up for it.
    step = np.float32(rate * np.sqrt(1 - SQUARE_MEMORY ** memory.steps[0]) / (1 - GRADIENT_MEMORY ** memory.steps[0]))
    for index in range(len(weights)):
        slope = _unless_negligible(gradient[index])
        mean = means[index] + np.float32(1 - GRADIENT_MEMORY) * (slope - means[index])
        square = squares[index] + np.float32(1 - SQUARE_MEMORY) * (slope * slope - squares[index])
        means[index], squares[index] = _unless_negligible(mean), max(square, np.float32(_NEGLIGIBLE**2))
        weights[index] = _unless_negligible(weights[index] - step * mean / (np.sqrt(square) + np.float32(1e-8)))


@kernel
def update(
    network: Layers,
    tape: Tape,
    inputs: Array,
    targets: Array,
    rows: Array,
    method: Method,
    gradient: Array,
    memory: Memory,
) -> float:
    """Take one step for each batch of `rows`. Returns the summed loss, each row's as it was before its own step."""
    loss, weights = 0.0, network.weights
    is_plain = not (method.momentum or method.fixed_step or method.weight_decay or method.adam)
    for start in range(0, len(rows), method.batch):
        batch = rows[start : start + method.batch]
        if is_plain and len(batch) <= tape.counts.shape[1]:
            loss += _both_passes(network, tape, inputs, targets, batch, method)
            add_gradient(network, tape, len(batch), -method.rate / len(batch), weights)
            continue
        loss += mean_gradient(network, tape, inputs, targets, batch, method, gradient)
        if method.weight_decay:
            _add_decay(network, method.weight_decay, gradient)
        if method.adam:
            _adam_step(weights, gradient, memory, method.rate)
        else:
            _momentum_step(weights, gradient, memory.velocity, method)
    return loss
