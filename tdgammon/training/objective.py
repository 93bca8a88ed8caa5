"""What the expert's networks minimise. Only the gaps in equity between rival plays decide a game, so those come first.

For each board of a group, with `level` the group's mean error in equity and `gap` the board's own error less that:

    chances * cross-entropy + level * huber(level error) + gap * huber(gap error)

`huber` is a square for small errors and grows linearly for large ones, so that freak positions do not take over.
"""

from typing import NamedTuple

import numpy as np

from tdgammon.encoding.inputs import encode
from tdgammon.engine.chances import CHANCE_LANES, equity, money_stakes
from tdgammon.game.board import SLOTS, read_board
from tdgammon.jit import inline, kernel
from tdgammon.network.passes import CROSS_ENTROPY, Layers, Tape, add_gradient, backward, forward
from tdgammon.network.units import slope
from tdgammon.training.lessons import Groups
from tdgammon.vectors import HALF, LANES, Array, load, store


class Objective(NamedTuple):
    """The weights of the three terms, and the gap error at which `huber` bends. The level's bends at twice that."""

    chances: float
    level: float
    gap: float
    bend: float


@inline
def _huber_slope(error: float, bend: float) -> float:
    return error / np.sqrt(1 + (error / bend) ** 2)


@inline
def _set_deltas(network: Layers, tape: Tape, first: int, last: int, objective: Objective) -> None:
    """Turn one group's targets, which wait in the top level's deltas, into the objective's derivatives."""
    top, stakes = len(network.shape), money_stakes()
    level = 0.0
    for sample in range(first, last):
        error = load(tape.outputs, (top, sample, 0), stakes) - load(tape.deltas, (top, sample, 0), stakes)
        level += equity(error, stakes) / (last - first)
    pull = objective.level * _huber_slope(level, 2 * objective.bend)
    mean_push = 0.0
    for sample in range(first, last):
        error = load(tape.outputs, (top, sample, 0), stakes) - load(tape.deltas, (top, sample, 0), stakes)
        mean_push += _huber_slope(equity(error, stakes) - level, objective.bend) / (last - first)
    for sample in range(first, last):
        output = load(tape.outputs, (top, sample, 0), stakes)
        error = output - load(tape.deltas, (top, sample, 0), stakes)
        push = objective.gap * (_huber_slope(equity(error, stakes) - level, objective.bend) - mean_push)
        slopes = slope(network.shape[top - 1].unit, load(tape.sums, (top, sample, 0), stakes), output)
        store(tape.deltas, (top, sample, 0), objective.chances * error + stakes * slopes * (pull + push))


@inline
def _write_inputs(boards: Array, row: int, size: int, inputs: Array) -> None:
    if boards.shape[1] == SLOTS:
        encode(read_board(boards, row), size, inputs)
    else:
        for unit in range(0, size, LANES):
            store(inputs, unit, load(boards[row].view(HALF), unit, LANES))


@kernel
def add_group_gradients(
    network: Layers, tape: Tape, masks: Array, groups: Groups, chosen: Array, objective: Objective, gradient: Array
) -> None:
    """Add the objective's gradient, as a mean over the chosen groups, to an array like the weights."""
    top, siblings = len(network.shape), len(groups.boards) // len(groups.sizes)
    end = 0
    while end < len(chosen):
        start, samples = end, 0
        while end < len(chosen) and samples + groups.sizes[chosen[end]] <= tape.counts.shape[1]:
            for row in range(chosen[end] * siblings, chosen[end] * siblings + groups.sizes[chosen[end]]):
                _write_inputs(groups.boards, row, network.shape[0].inputs, tape.outputs[0, samples])
                store(tape.deltas, (top, samples, 0), load(groups.targets, (row, 0), CHANCE_LANES))
                samples += 1
            end += 1
        forward(network, tape, samples, masks)
        first = 0
        for group in chosen[start:end]:
            _set_deltas(network, tape, first, first + groups.sizes[group], objective)
            first += groups.sizes[group]
        backward(network, tape, samples, CROSS_ENTROPY, masks)  # Which takes the top deltas as they stand.
        add_gradient(network, tape, samples, 1 / len(chosen), gradient, masks)
