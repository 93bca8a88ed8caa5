"""A brain's networks at work. The first layer's sums are adjusted from board to board, never worked out anew.

A *quick* network has raw inputs and one hidden layer, and scores a play in a few dozen nanoseconds. The classic
network is its own quick network. A *deep* network of any shape may have a quick one as its filter.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdgammon.encoding.inputs import INPUTS, encode
from tdgammon.encoding.raw import RAW_INPUTS, checker_input, encode_raw, list_checkers
from tdgammon.engine.bearoff import NO_TABLE, bearoff_table
from tdgammon.engine.chances import CHANCE_LANES, Chances, equity, flipped, money_stakes, still_possible
from tdgammon.game.board import BAR, CHECKERS, OFF, SLOTS, THEIRS, Board, read_board
from tdgammon.game.moves import HOP_BITS, MAX_PLAYS, Plays, hop_source, hop_target, new_plays
from tdgammon.jit import helper, inline, kernel
from tdgammon.network.model import Network
from tdgammon.network.passes import Layers, Tape, activate_layer, forward_sample
from tdgammon.network.rounded import Rounded, is_rounded, new_entries, new_rounded, round_weights, sum_rounded_rows
from tdgammon.network.rows import MEDIUM, WIDE, add_rows, dot_row, list_active
from tdgammon.network.units import SIGMOID, activate, rough_sigmoid
from tdgammon.spaces import Space
from tdgammon.vectors import (
    HALF,
    LANES,
    REGISTER_LANES,
    Array,
    Vector,
    aligned_zeros,
    bits,
    lane_numbers,
    length,
    load,
    lowest_bit,
    store,
    totals,
    where,
    zeros,
)

# Added to the score of a play that ends the game, which no estimate should outrank.
FINISH_BONUS = 100
PLAYS_AT_ONCE = 16
BOARDS_AT_ONCE = 64

# The rows of `Scorer.base`.
LAST_INPUTS, DEEP_SUMS, QUICK_SUMS = range(3)


@dataclass(frozen=True)
class Brain:
    """What a network player knows: a value network, and perhaps a filter for it, the endings and a learned cube."""

    network: Network
    filter: Network | None = None
    endgames: bool = False
    cube: Network | None = None

    def networks(self) -> dict[str, Network]:
        named = {"value": self.network, "filter": self.filter, "cube": self.cube}
        return {name: network for name, network in named.items() if network}

    @property
    def encoding(self) -> str:
        return next(name for name, size in INPUTS.items() if size == self.network.sizes[0])

    @property
    def quick(self) -> Network | None:
        is_quick = len(self.network.sizes) == 3 and self.network.sizes[0] == RAW_INPUTS
        return self.filter or (self.network if is_quick else None)


NO_BRAIN = Brain(Network((RAW_INPUTS, 1), ("linear",)))


@dataclass(frozen=True)
class Scorer(Space):
    """One thread's working space, with a brain's weights in half precision to halve the memory traffic."""

    deep: Any  # Layers, or None for a player with only a classic network, whose kernels then compile much sooner.
    rounded: Rounded  # Its large layers again, in bytes.
    quick: Layers  # Without layers when there is no quick network.
    readout: Array  # The quick network's last layer with a row per output, so that each is one dot product.
    bearoff: Array
    tape: Tape
    base: Array
    entries: Array
    plays: Plays
    scores: Array
    answers: Array  # The quick network's outputs, play after play.
    shortlist: Array
    counts: Array  # A board's, to move checkers on.


def new_scorer(brain: Brain, sharing: Scorer | None = None, searches: bool = False) -> Scorer:
    """One with `deep` has a copy of the weights, and one without reads the brain's own. One that `searches` has it."""
    quick = brain.quick or brain.network
    tape = brain.network.new_tape(BOARDS_AT_ONCE, min_width=max(quick.sizes))
    space = {
        "tape": tape,
        "base": aligned_zeros((3, tape.sums.shape[2])),
        "counts": aligned_zeros(SLOTS, np.int8),
        "entries": new_entries(brain.network),
        "plays": new_plays(),
        "scores": aligned_zeros(MAX_PLAYS),
        "answers": aligned_zeros(MAX_PLAYS * CHANCE_LANES),
        "shortlist": np.zeros(MAX_PLAYS, np.int64),
    }
    if sharing:
        return replace(sharing, **space)  # type: ignore[arg-type]
    is_classic = brain.quick is brain.network and quick.units[0] == "sigmoid" and quick.sizes[-1] == 4
    is_deep = searches or not (is_classic or brain is NO_BRAIN)
    deep_layers, quick_layers = (
        replace(layers, weights=aligned_zeros(len(layers.weights), HALF)) if is_deep else layers
        for layers in (brain.network.layers, quick.layers)
    )
    scorer = Scorer(
        deep=deep_layers if is_deep else None,
        rounded=new_rounded(brain.network),
        quick=quick_layers if brain.quick else replace(quick_layers, shape=quick.layers.shape[:0]),
        readout=aligned_zeros(CHANCE_LANES * (tape.sums.shape[2] + LANES)),
        bearoff=bearoff_table() if brain.endgames else NO_TABLE,
        **space,  # type: ignore[arg-type]
    )
    take_on(scorer, brain)
    return scorer


def take_on(scorer: Scorer, brain: Brain) -> None:
    """Give a scorer, and those that share its weights, the present weights of the brain that it was made for."""
    refresh(scorer, brain.network.layers.weights, (brain.quick or brain.network).layers.weights)
    if brain.filter:  # Others may learn inside a kernel, which cannot round them again.
        round_weights(brain.network, scorer.rounded)


@inline
def _copy_weights(weights: Array, deep: Layers | None, into: Layers) -> None:
    if deep is not None:
        for at in range(0, len(weights), LANES):
            store(into.weights, at, load(weights, at, LANES))


@kernel
def refresh(scorer: Scorer, deep_weights: Array, quick_weights: Array) -> None:
    """Take on new weights, except in the layers that are rounded."""
    _copy_weights(deep_weights, scorer.deep, scorer.deep)
    if len(scorer.quick.shape) == 0:
        return
    _copy_weights(quick_weights, scorer.deep, scorer.quick)
    hidden, top = scorer.quick.shape[0], scorer.quick.shape[1]
    for output in range(top.outputs):
        for unit in range(top.inputs):
            scorer.readout[LANES + output * hidden.width + unit] = quick_weights[top.start + unit * top.stride + output]
        scorer.readout[output] = quick_weights[top.start + top.inputs * top.stride + output]


@inline
def quick_is_final(scorer: Scorer) -> bool:
    """Whether the quick network is the value network itself. A filter has one output, the equity."""
    return len(scorer.quick.shape) > 0 and scorer.quick.shape[1].outputs > 1


@inline
def encode_for(deep: Layers | None, board: Board, inputs: Array) -> None:
    """Write the inputs of the value network of the scorer whose `deep` this is."""
    if deep is None:
        encode_raw(board, inputs)
    else:
        encode(board, deep.shape[0].inputs, inputs)


@helper
def focus(scorer: Scorer, board: Board) -> None:
    """Prepare the quick network to score the results of plays from this board."""
    if len(scorer.quick.shape) == 0:
        return
    tape, first = scorer.tape, scorer.quick.shape[0]
    indices, amounts = tape.indices[0, 0], tape.amounts[0, 0]
    count = list_checkers(board, indices, amounts)
    indices[count], amounts[count] = RAW_INPUTS, 1  # The biases.
    add_rows(scorer.quick.weights, first, indices, amounts, count + 1, tape.sums[0, 0], scorer.base[QUICK_SUMS])


@inline
def _plus_transfer(sums: Vector, weights: Array, stride: int, counts: Array, source: int, target: int) -> Vector:
    """The sums once a checker has gone from one slot of `counts` to another. That changes two inputs."""
    start, end, step = np.uint8(source), np.uint8(target), np.uint32(stride)  # Unsigned indices need no wrapping.
    (leaves, less), (arrives, more) = checker_input(source, counts[start] - 1), checker_input(target, counts[end])
    counts[start] -= 1
    counts[end] += 1
    return sums - load(weights, leaves * step, sums) * less + load(weights, arrives * step, sums) * more


@inline
def _sum_columns(scorer: Scorer, board: Board, first: int, last: int, column: int, base: Vector) -> int:
    """Write each play's hidden sums, in the columns that `base` spans. Returns the next column."""
    plays, counts, into = scorer.plays, scorer.counts, scorer.tape.sums[1]
    weights, stride = scorer.quick.weights[column:], scorer.quick.shape[0].stride
    for row in range(first, last):
        sums, hops, hit = base, plays.hops[np.uint64(row)], bits(read_board(plays.boards, row) < board) >> THEIRS
        store(counts, 0, board)
        while hops:
            sums = _plus_transfer(sums, weights, stride, counts, hop_source(hops), hop_target(hops))
            hops >>= HOP_BITS
        while hit:
            sums = _plus_transfer(sums, weights, stride, counts, THEIRS + lowest_bit(hit), THEIRS + BAR)
            hit &= hit - 1
        store(into, (row - first, column), sums)
    return column + length(base)


@inline
def _read_out_classic(scorer: Scorer, first: int, last: int) -> None:
    """`_read_out` for sigmoid units and four outputs. Each unit serves all four while it is in a register."""
    sums, readout, answers = scorer.tape.sums[1], scorer.readout[LANES:], scorer.answers
    units, width = scorer.quick.shape[0].outputs, scorer.quick.shape[0].width
    for row in range(first, last):
        a = b = c = d = zeros(REGISTER_LANES)
        for unit in range(0, units, REGISTER_LANES):
            hidden = rough_sigmoid(load(sums, (row - first, unit), a))
            a, b = a + hidden * load(readout, unit, a), b + hidden * load(readout, width + unit, a)
            c, d = c + hidden * load(readout, 2 * width + unit, a), d + hidden * load(readout, 3 * width + unit, a)
        store(answers, row * CHANCE_LANES, load(scorer.readout, 0, CHANCE_LANES) + totals(a, b, c, d))


@inline
def _read_out(scorer: Scorer, deep: Layers | None, first: int, last: int) -> None:
    """From the plays' hidden sums, put their output sums in `answers`."""
    hidden, outputs = scorer.quick.shape[0], scorer.quick.shape[1].outputs
    if deep is None or (hidden.unit == SIGMOID and outputs == 4):
        _read_out_classic(scorer, first, last)
        return
    for row in range(first, last):
        sums = scorer.tape.sums[1, row - first]
        activate_layer(hidden, sums, sums)
        store(scorer.answers, row * CHANCE_LANES, load(scorer.readout, 0, CHANCE_LANES))
        for output in range(outputs):
            scorer.answers[row * CHANCE_LANES + output] += dot_row(
                scorer.readout, LANES + output * hidden.width, hidden.width, sums
            )


@helper
def score_quickly(scorer: Scorer, board: Board, first: int, last: int, stakes: Vector) -> None:
    """After `focus`, set `scores` to the quick network's equity for the mover after each of the plays in these rows."""
    answers, base, width = scorer.answers, scorer.base[QUICK_SUMS], scorer.quick.shape[0].width
    # Short loops let the processor work on several plays at once, where one long loop would wait on each.
    for start in range(first, last, PLAYS_AT_ONCE):
        column, end = 0, min(start + PLAYS_AT_ONCE, last)
        while column + WIDE <= width:
            column = _sum_columns(scorer, board, start, end, column, load(base, column, WIDE))
        while column + MEDIUM <= width:
            column = _sum_columns(scorer, board, start, end, column, load(base, column, MEDIUM))
        while column < width:
            column = _sum_columns(scorer, board, start, end, column, load(base, column, LANES))
        _read_out(scorer, scorer.deep, start, end)
    top = scorer.quick.shape[1]
    # The outputs are for the opponent, who is then on roll.
    values = flipped(stakes) if top.outputs > 1 else 0 - money_stakes()
    values = where(lane_numbers(values) < top.outputs, values, 0)
    for at in range(first * CHANCE_LANES, last * CHANCE_LANES, LANES):  # Two plays at a time.
        store(answers, at, activate(top.unit, load(answers, at, LANES)))
    for row in range(first, last):
        score = equity(load(answers, row * CHANCE_LANES, CHANCE_LANES), values)
        scorer.scores[row] = FINISH_BONUS if scorer.plays.boards[row, OFF] == CHECKERS else score


@inline
def forget(scorer: Scorer) -> None:
    """Start the deep network's sums afresh, so that rounding does not depend on what a thread did before."""
    first, base = scorer.deep.shape[0], scorer.base
    for column in range(0, first.inputs, LANES):
        store(base, (LAST_INPUTS, column), zeros(LANES))
    biases = first.start + first.inputs * first.stride
    for column in range(0, first.width, LANES):
        store(base, (DEEP_SUMS, column), load(scorer.deep.weights, biases + column, LANES))


@helper
def enter_board(scorer: Scorer, board: Board, sample: int) -> None:
    """After `forget`, put the outputs of the deep network's first layer on the tape.

    Its sums are adjusted from those of the board before, so like boards are quickest in a row.
    """
    network, tape, base = scorer.deep, scorer.tape, scorer.base
    first = network.shape[0]
    changes, indices, amounts = tape.outputs[0, 0], tape.indices[0, 0], tape.amounts[0, 0]
    encode(board, first.inputs, changes)
    for column in range(0, first.inputs, LANES):
        inputs = load(changes, column, LANES)
        store(changes, column, inputs - load(base, (LAST_INPUTS, column), LANES))
        store(base, (LAST_INPUTS, column), inputs)
    count = list_active(changes, first.inputs, indices, amounts)
    add_rows(network.weights, first, indices, amounts, count, base[DEEP_SUMS], base[DEEP_SUMS])
    activate_layer(first, base[DEEP_SUMS], tape.outputs[1, sample])


@helper
def pass_upward(scorer: Scorer, samples: int) -> None:
    """After `enter_board`, fill in the later layers. Each takes all the samples while its weights are in the cache."""
    network, tape = scorer.deep, scorer.tape
    for level in range(1, len(network.shape)):
        layer, sums = network.shape[level], tape.sums[level + 1, 0]
        biases = network.weights[layer.start + layer.inputs * layer.stride :]
        for sample in range(samples):
            if is_rounded(scorer.rounded, level):
                inputs = tape.outputs[level, sample]
                sum_rounded_rows(scorer.rounded, level, layer, biases, inputs, scorer.entries, sums)
                activate_layer(layer, sums, tape.outputs[level + 1, sample])
            else:
                forward_sample(network, tape, level, sample)


@inline
def chances_on_tape(scorer: Scorer, board: Board, sample: int) -> Chances:
    """After `pass_upward`, the chances of the side on roll."""
    depth = len(scorer.deep.shape)
    chances = load(scorer.tape.outputs, (depth, sample, 0), CHANCE_LANES)
    chances = where(lane_numbers(chances) < scorer.deep.shape[depth - 1].outputs, chances, 0)
    return chances * still_possible(board) if len(scorer.bearoff) else chances
