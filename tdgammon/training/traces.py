"""Tesauro's rule as he published it: a trace for each output and weight, and an update after every move.

    e ← λ e + ∇y(t)
    w ← w + α (y(t+1) - y(t)) · e

`td_lambda.py` reaches nearly the same weights without traces, several times as fast.
"""

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, Chances, certain_win, equity, flipped, money_stakes, only
from tdgammon.engine.choice import best_row
from tdgammon.engine.scorer import Scorer, encode_for, refresh
from tdgammon.game.board import START, Board, points_won, read_board, turned
from tdgammon.game.dice import restart, roll
from tdgammon.jit import helper, inline, kernel
from tdgammon.network.passes import SQUARED, Layers, Tape, add_layer_gradient, backward, forward
from tdgammon.training.td_lambda import Rule, own_outputs
from tdgammon.vectors import LANES, Array, lane, load, store, where, zeros

# A trace this faint changes no weight. Left to fade further, it would become a subnormal number, which is very slow.
_FAINT = 1e-20


@inline
def _step_and_fade(network: Layers, trace: Array, error: float, rule: Rule) -> None:
    """Move the weights along one output's trace, and shrink the trace for the next turn."""
    top = len(network.shape) - 1
    for level in range(top + 1):
        layer, step = network.shape[level], error * (rule.output_rate if level == top else rule.hidden_rate)
        for at in range(layer.start, layer.start + (layer.inputs + 1) * layer.stride, LANES):
            marks = load(trace, at, LANES)
            store(network.weights, at, load(network.weights, at, LANES) + marks * step)
            store(trace, at, where((marks < _FAINT) & (marks > -_FAINT), 0, marks * rule.lambda_))


@helper
def _learn_from_turn(
    network: Layers, scorer: Scorer, tape: Tape, traces: Array, side: int, board: Board, result: Board, rule: Rule
) -> Chances:
    """Learn from one play by player `side`, and return its TD errors. The traces' outputs are player 0's."""
    top = len(network.shape)
    encode_for(scorer.deep, board, tape.outputs[0, 0])
    encode_for(scorer.deep, turned(result), tape.outputs[0, 1])
    forward(network, tape, 2)
    points = points_won(result)
    following = certain_win(points) if points else flipped(load(tape.outputs, (top, 1, 0), CHANCE_LANES))
    errors = own_outputs(network, following - load(tape.outputs, (top, 0, 0), CHANCE_LANES))
    for output in range(len(traces)):
        store(tape.deltas, (top, 0, 0), only(output, 1))
        backward(network, tape, 1, SQUARED)
        for level in range(top):
            # Outputs come in pairs, mine and theirs, so player 1's are player 0's with each pair swapped.
            add_layer_gradient(network.shape[level], tape, level, 1, 1.0, traces[output ^ side])
    for output in range(len(traces)):
        _step_and_fade(network, traces[output ^ side], lane(errors, output), rule)
    return errors


@kernel
def train_with_traces(
    network: Layers,
    scorer: Scorer,
    tape: Tape,
    traces: Array,
    stream: Array,
    seed: int,
    games: tuple[int, int],
    rule: Rule,
) -> tuple[float, int]:
    """Like `train_games`. `traces` is working space: a row like the weights for each output."""
    squares, turns = 0.0, 0
    for game in range(games[0], games[1]):
        restart(stream, seed, game)
        for output in range(len(traces)):
            for at in range(0, len(network.weights), LANES):
                store(traces, (output, at), zeros(LANES))
        board, turn = read_board(START, 0), 0
        while not points_won(turned(board)):
            refresh(scorer, network.weights, network.weights)
            row = best_row(scorer, board, roll(stream, turn == 0), money_stakes(), (1, np.inf))
            result = read_board(scorer.plays.boards, row)
            errors = _learn_from_turn(network, scorer, tape, traces, turn % 2, board, result, rule)
            squares += equity(errors, money_stakes()) ** 2
            board, turn = turned(result), turn + 1
        turns += turn
    return squares, turns
