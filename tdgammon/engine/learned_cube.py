"""The learned cube: a small network that corrects the formula's equity in each state of the cube.

It reads the value network's last hidden layer, which knows what the formula cannot: how much the next rolls may swing,
and how the score changes the play. Its inputs are those of the state, then those of the board, then that layer.
"""

from dataclasses import dataclass, replace

import numpy as np

from tdgammon.engine.bearoff import MOST_ROLLS, home_index
from tdgammon.engine.chances import CHANCE_LANES, Chances
from tdgammon.engine.cube import DEAD, LIVE, NOTES, TO_CASH_POINT, TO_TAKE_POINT
from tdgammon.engine.prices import HELD, STATE_LEVELS, STATES, TAKEN, TERMS, Prices
from tdgammon.game.board import BAR, CHECKERS, OFF, Board, in_contact, pips, turned
from tdgammon.jit import helper, inline
from tdgammon.network.model import Network
from tdgammon.network.passes import Layers, Tape, activate_layer, forward_sample
from tdgammon.network.rows import add_rows, list_active
from tdgammon.spaces import Space
from tdgammon.vectors import LANES, Array, aligned_zeros, lane, larger, load, store, total, zeros

_STATE_INPUTS = TERMS + 8
_SIDE_INPUTS = 5
_OWN_INPUTS = _STATE_INPUTS + CHANCE_LANES + 2 * _SIDE_INPUTS + 2
_HIDDEN = 96, 48
# The network's output is the correction times this, which brings it near the size of its inputs.
MAGNIFIED = 10


def cube_inputs(network: Network) -> int:
    """How many inputs the learned cube of this value network has."""
    return _OWN_INPUTS + network.sizes[-2]


def new_cube(network: Network, random: np.random.Generator) -> Network:
    """A cube for this value network that starts out as the formula."""
    cube = Network((cube_inputs(network), *_HIDDEN, 1), ("relu", "relu", "linear")).randomize(random)
    cube.matrices()[-1][:] = 0
    return cube


@dataclass(frozen=True)
class LearnedCube(Space):
    """One thread's working space. Without layers, the formula stands alone."""

    network: Layers
    tape: Tape  # Its inputs have a row for each distinct state. Only the first has those that they share.
    notes: Array


def new_learned_cube(cube: Network | None) -> LearnedCube:
    network = cube or Network((1, 1), ("linear",))
    layers = network.layers if cube else replace(network.layers, shape=network.layers.shape[:0])
    return LearnedCube(layers, network.new_tape(STATES), aligned_zeros((STATES, NOTES)))


@inline
def _describe_side(board: Board, table: Array, in_table: bool, inputs: Array) -> None:
    inputs[0], inputs[1] = np.sqrt(np.float32(pips(board))) / 10, 1 - lane(board, OFF) / CHECKERS
    inputs[2], inputs[3], inputs[4] = min(lane(board, BAR), 2) / 2, 0, 0
    if in_table:
        more = load(table, (home_index(board), 0), MOST_ROLLS)
        inputs[3], inputs[4] = total(more) / 4, 3 * total(more * (1 - more))  # The mean rolls, and their spread.


@inline
def _describe_board(board: Board, chances: Chances, table: Array, hidden: Array, size: int, inputs: Array) -> None:
    """With no `hidden` layer, the chances came from the bear-off table."""
    in_table = len(hidden) == 0
    store(inputs, _STATE_INPUTS, chances * 2)
    _describe_side(board, table, in_table, inputs[_STATE_INPUTS + CHANCE_LANES :])
    _describe_side(turned(board), table, in_table, inputs[_STATE_INPUTS + CHANCE_LANES + _SIDE_INPUTS :])
    inputs[_OWN_INPUTS - 2], inputs[_OWN_INPUTS - 1] = in_table, in_contact(board)
    for unit in range(0, size - _OWN_INPUTS, LANES):
        # Rectified units have long tails, which strange positions would follow far beyond anything learned.
        activity = zeros(LANES) if in_table else load(hidden, unit, LANES)
        store(inputs, _OWN_INPUTS + unit, activity / (larger(activity, 0 - activity) + 4))


@inline
def _describe_state(state: int, prices: Prices, values: Array, notes: Array, inputs: Array) -> None:
    middle, scale = prices.middle[state], 1 / prices.unit[state]
    for term in range(TERMS):
        inputs[term] = prices.terms[state, term] / 2
    held, own = (values[HELD + state] - middle) * scale, inputs[TERMS:]
    dead, live = (notes[state, DEAD] - middle) * scale, (notes[state, LIVE] - middle) * scale
    own[0], own[1], own[2] = min(max(held, -3), 3), min(max(2 * (live - dead), -3), 3), abs(live - dead) > 0
    # How near each side is to a double that is passed, and to one that is too good.
    mine, theirs = prices.access[state, 0], prices.access[state, 1]
    to_cash, to_take = 8 * notes[state, TO_CASH_POINT], 8 * notes[state, TO_TAKE_POINT]
    own[3], own[4] = mine * max(2 - abs(to_cash), 0), mine * min(max(-to_cash, 0), 2)
    own[5], own[6] = theirs * max(2 - abs(to_take), 0), theirs * min(max(-to_take, 0), 2)
    own[7] = min(max(4 * (abs(held) - 1), -1), 1)


@helper
def correct(
    cube: LearnedCube, board: Board, chances: Chances, table: Array, hidden: Array, prices: Prices, values: Array
) -> None:
    """After `price_chances`, add the learned corrections to the equities in `values`."""
    network, tape = cube.network, cube.tape
    first, depth = network.shape[0], len(network.shape)
    inputs, indices, amounts, shared = tape.outputs[0], tape.indices[0, 0], tape.amounts[0, 0], tape.deltas[0, 0]
    _describe_board(board, chances, table, hidden, first.inputs, inputs[0])
    inputs[0, first.inputs] = 1  # It multiplies the biases.
    for unit in range(_STATE_INPUTS):
        inputs[0, unit] = 0
    count = list_active(inputs[0], first.inputs + 1, indices, amounts)
    add_rows(network.weights, first, indices, amounts, count, tape.sums[0, 0], shared)
    for place in range(prices.count):
        _describe_state(prices.distinct[place], prices, values, cube.notes, inputs[place])
        count = list_active(inputs[place], _STATE_INPUTS, indices, amounts)
        add_rows(network.weights, first, indices, amounts, count, shared, tape.sums[1, place])
        activate_layer(first, tape.sums[1, place], tape.outputs[1, place])
    for level in range(1, depth):
        for place in range(prices.count):
            forward_sample(network, tape, level, place)
    for state in range(STATES - 1, -1, -1):
        level = state // 2
        held = values[HELD + state] + prices.unit[state] * tape.outputs[depth, prices.twins[state], 0] / MAGNIFIED
        # Waiting with a double that risks nothing is never better than having it taken.
        if level < STATE_LEVELS - 1 and prices.access[state, 0] and prices.free[level, 0]:
            held = min(held, values[TAKEN + 2 * level])
        if level < STATE_LEVELS - 1 and prices.access[state, 1] and prices.free[level, 1]:
            held = max(held, values[TAKEN - 1 + 2 * level])
        values[HELD + state] = min(max(held, -1), 1) if level == 0 and prices.jacoby else held


@inline
def copy_inputs(cube: LearnedCube, place: int, row: Array) -> None:
    """After `correct`, write out all the inputs of one distinct state."""
    inputs = cube.tape.outputs[0]
    for unit in range(_STATE_INPUTS):
        inputs[0, unit] = inputs[place, unit]
    for unit in range(0, len(row), LANES):
        store(row, unit, load(inputs, (0, unit), LANES))
