"""Scoring the results of plays, incrementally: the first layer is summed once a turn, then adjusted for each play.

A *quick* network has raw inputs and one hidden layer, and scores a play in a few dozen nanoseconds. The classic
network is its own quick network. A *deep* network of any shape may have a quick one as its filter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdgammon.encoding.inputs import INPUTS, encode
from tdgammon.encoding.raw import RAW_INPUTS, list_changes
from tdgammon.engine.bearoff import NO_TABLE, bearoff_chances, bearoff_table
from tdgammon.engine.chances import CHANCE_LANES, Chances, certain_win, equity, flipped, money_stakes, still_possible
from tdgammon.game.board import CHECKERS, OFF, Board, both_home, points_won, read_board, turned
from tdgammon.game.moves import MAX_PLAYS, Plays, new_plays
from tdgammon.jit import helper, inline, kernel
from tdgammon.network.model import Network
from tdgammon.network.passes import Layers, Tape, activate_layer, forward_layers
from tdgammon.network.rows import MEDIUM, WIDE, add_rows, list_active, plus_rows
from tdgammon.network.units import activate
from tdgammon.vectors import HALF, LANES, Array, Vector, aligned_zeros, lane_numbers, length, load, store, total, where

# Added to the score of a play that ends the game, which no estimate should outrank.
FINISH_BONUS = 100
PLAYS_AT_ONCE = 32
CACHE_ENTRIES = 1 << 12

# The rows of `Evaluator.base`.
BASE_INPUTS, DEEP_SUMS, QUICK_SUMS = range(3)


@dataclass(frozen=True)
class Brain:
    """What a network player knows: a value network, perhaps a filter for it, and perhaps the bear-off table."""

    network: Network
    filter: Network | None = None
    endgames: bool = False

    def networks(self) -> dict[str, Network]:
        return {"value": self.network} | ({"filter": self.filter} if self.filter else {})

    @property
    def encoding(self) -> str:
        return next(name for name, size in INPUTS.items() if size == self.network.sizes[0])

    @property
    def quick(self) -> Network | None:
        is_quick = len(self.network.sizes) == 3 and self.network.sizes[0] == RAW_INPUTS
        return self.filter or (self.network if is_quick else None)


class Evaluator(NamedTuple):
    """One thread's copy of a brain, in half precision to halve the memory traffic, and its working space."""

    deep: Layers
    quick: Layers  # Without layers when there is no quick network.
    readout: Array  # The quick network's last layer with a row per output, so that each is one dot product.
    bearoff: Array
    tape: Tape
    base: Array
    plays: Plays
    scores: Array
    chances: Array
    shortlist: Array
    cache_keys: Array  # The last entry numbers the current decision, and entries from earlier ones never match.
    cache_chances: Array


def new_evaluator(brain: Brain) -> Evaluator:
    quick = brain.quick or brain.network
    deep_layers, quick_layers = (
        Layers(aligned_zeros(len(network.layers.weights), HALF), network.layers.shape)
        for network in (brain.network, quick)
    )
    tape = brain.network.new_tape(PLAYS_AT_ONCE, min_width=max(quick.sizes))
    evaluator = Evaluator(
        deep=deep_layers,
        quick=quick_layers if brain.quick else quick_layers._replace(shape=quick.layers.shape[:0]),
        readout=aligned_zeros(CHANCE_LANES * (tape.sums.shape[2] + LANES)),
        bearoff=bearoff_table() if brain.endgames else NO_TABLE,
        tape=tape,
        base=aligned_zeros((3, tape.sums.shape[2])),
        plays=new_plays(),
        scores=aligned_zeros(MAX_PLAYS),
        chances=aligned_zeros((MAX_PLAYS, CHANCE_LANES)),
        shortlist=np.zeros(MAX_PLAYS, np.int64),
        cache_keys=np.zeros(CACHE_ENTRIES + 1, np.uint64),
        cache_chances=aligned_zeros((CACHE_ENTRIES, CHANCE_LANES)),
    )
    refresh(evaluator, brain.network.layers.weights, quick.layers.weights)
    return evaluator


@kernel
def refresh(evaluator: Evaluator, deep_weights: Array, quick_weights: Array) -> None:
    """Take on new weights."""
    for at in range(0, len(deep_weights), LANES):
        store(evaluator.deep.weights, at, load(deep_weights, at, LANES))
    if len(evaluator.quick.shape) == 0:
        return
    for at in range(0, len(quick_weights), LANES):
        store(evaluator.quick.weights, at, load(quick_weights, at, LANES))
    hidden, top = evaluator.quick.shape[0], evaluator.quick.shape[1]
    for output in range(top.outputs):
        for unit in range(top.inputs):
            evaluator.readout[LANES + output * hidden.width + unit] = quick_weights[
                top.start + unit * top.stride + output
            ]
        evaluator.readout[output] = quick_weights[top.start + top.inputs * top.stride + output]


@inline
def quick_is_final(evaluator: Evaluator) -> bool:
    """Whether the quick network is the value network itself. A filter has one output, the equity."""
    return len(evaluator.quick.shape) > 0 and evaluator.quick.shape[1].outputs > 1


@helper
def _sum_first_layer(network: Layers, tape: Tape, sums: Array) -> None:
    forward_layers(network, tape, 1, 0, 1, None)
    for column in range(0, network.shape[0].width, LANES):
        store(sums, column, load(tape.sums, (1, 0, column), LANES))


@helper
def focus(evaluator: Evaluator, board: Board, deep: bool) -> None:
    """Prepare to score the results of plays from this board: quickly and, if `deep`, with the deep network too."""
    tape, base = evaluator.tape, evaluator.base
    size = evaluator.deep.shape[0].inputs if deep else RAW_INPUTS
    encode(turned(board), size, tape.outputs[0, 0])
    if len(evaluator.quick.shape):
        _sum_first_layer(evaluator.quick, tape, base[QUICK_SUMS])
    if deep:
        _sum_first_layer(evaluator.deep, tape, base[DEEP_SUMS])
        for column in range(0, size, LANES):
            store(base, (BASE_INPUTS, column), load(tape.outputs, (0, 0, column), LANES))


@inline
def _read_out(evaluator: Evaluator, board: Board, first: int, last: int, column: int, base: Vector) -> int:
    """Add to each play's output sums the share of the hidden units that `base` spans. Returns the next column."""
    plays, tape, readout, answers = evaluator.plays, evaluator.tape, evaluator.readout, evaluator.chances
    hidden, outputs, weights = evaluator.quick.shape[0], evaluator.quick.shape[1].outputs, evaluator.quick.weights
    unit, stride, width = hidden.unit, hidden.stride, hidden.width
    units, amounts, counts, activity = tape.units[0], tape.amounts[0], tape.counts[0], tape.sums[1]
    # Short loops let the processor work on several plays at once, where one long loop would wait on each.
    for start in range(first, last, PLAYS_AT_ONCE):
        size = min(PLAYS_AT_ONCE, last - start)
        for k in range(size):
            result = read_board(plays.boards, start + k)
            counts[k] = list_changes(board, plays.hops[np.uint64(start + k)], result, units[k], amounts[k])
        for k in range(size):
            store(activity, (k, 0), plus_rows(base, weights, column, stride, units[k], amounts[k], counts[k]))
        for k in range(size):
            store(activity, (k, 0), activate(unit, load(activity, (k, 0), base)))
        for output in range(outputs):
            outgoing = load(readout, LANES + output * width + column, base)
            for k in range(size):
                answers[np.uint64(start + k), output] += total(load(activity, (k, 0), base) * outgoing)
    return column + length(base)


@helper
def score_quickly(evaluator: Evaluator, board: Board, first: int, last: int, stakes: Vector) -> None:
    """After `focus`, set `scores` to the quick network's equity for the mover after each of the plays in these rows."""
    answers, base, width = evaluator.chances, evaluator.base[QUICK_SUMS], evaluator.quick.shape[0].width
    for row in range(first, last):
        store(answers, (row, 0), load(evaluator.readout, 0, CHANCE_LANES))
    column = 0
    while column + WIDE <= width:
        column = _read_out(evaluator, board, first, last, column, load(base, column, WIDE))
    while column + MEDIUM <= width:
        column = _read_out(evaluator, board, first, last, column, load(base, column, MEDIUM))
    while column < width:
        column = _read_out(evaluator, board, first, last, column, load(base, column, LANES))
    top = evaluator.quick.shape[1]
    # The outputs are for the opponent, who is then on roll.
    values = flipped(stakes) if top.outputs > 1 else 0 - money_stakes()
    values = where(lane_numbers(values) < top.outputs, values, 0)
    for row in range(first, last):
        score = equity(activate(top.unit, load(answers, (row, 0), CHANCE_LANES)), values)
        evaluator.scores[row] = FINISH_BONUS if evaluator.plays.boards[row, OFF] == CHECKERS else score


@inline
def _network_chances(evaluator: Evaluator, board: Board) -> Chances:
    network, tape, base = evaluator.deep, evaluator.tape, evaluator.base
    first, depth = network.shape[0], len(network.shape)
    changes, units, amounts = tape.outputs[0, 0], tape.units[0, 0], tape.amounts[0, 0]
    encode(board, first.inputs, changes)
    for column in range(0, first.inputs, LANES):
        store(changes, column, load(changes, column, LANES) - load(base, (BASE_INPUTS, column), LANES))
    count = list_active(changes, first.inputs, units, amounts)
    add_rows(network.weights, first, units, amounts, count, base[DEEP_SUMS], tape.sums[1, 0])
    activate_layer(first, tape.sums[1, 0], tape.outputs[1, 0])
    forward_layers(network, tape, 1, 1, depth, None)
    chances = load(tape.outputs, (depth, 0, 0), CHANCE_LANES)
    return where(lane_numbers(chances) < network.shape[depth - 1].outputs, chances, 0)


@inline
def forget(evaluator: Evaluator) -> None:
    """Empty the cache. Doing so for each decision keeps rounding from depending on what a thread did before."""
    evaluator.cache_keys[CACHE_ENTRIES] += np.uint64(1)


@inline
def _hash(boards: Array, row: int) -> np.uint64:
    key = np.uint64(0)
    for word in boards[row].view(np.uint64):
        key = (key ^ word) * np.uint64(0xBF58476D1CE4E5B9)
        key ^= key >> np.uint64(32)
    return key


@helper
def result_chances(evaluator: Evaluator, boards: Array, row: int) -> Chances:
    """After a deep `focus`, the mover's chances once a play has led to `boards[row]`, still seen by the mover."""
    result = read_board(boards, row)
    if points_won(result):
        return certain_win(points_won(result))
    endgames = len(evaluator.bearoff) > 0
    if endgames and both_home(result):
        return flipped(bearoff_chances(evaluator.bearoff, turned(result)))
    hashed = _hash(boards, row)
    entry, key = np.int64(hashed & np.uint64(CACHE_ENTRIES - 1)), hashed + evaluator.cache_keys[CACHE_ENTRIES]
    if evaluator.cache_keys[entry] != key:
        chances = flipped(_network_chances(evaluator, turned(result)))
        store(evaluator.cache_chances, (entry, 0), chances * still_possible(result) if endgames else chances)
        evaluator.cache_keys[entry] = key
    return load(evaluator.cache_chances, (entry, 0), CHANCE_LANES)
