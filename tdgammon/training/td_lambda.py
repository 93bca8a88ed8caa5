"""TD(λ) by self-play: play a game with the network, then move each prediction toward what followed it.

The textbook keeps an eligibility trace per weight and output, and updates after every move. With the weights held
during a game, the sum of those updates equals one step of descent toward each position's λ-return. Working out the
returns backwards from the result needs one backward pass a position and no traces. docs/method.md has the algebra.
"""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, Chances, certain_win, equity, flipped, money_stakes
from tdgammon.engine.choice import best_row
from tdgammon.engine.scorer import Scorer, encode_for, refresh
from tdgammon.game.board import START, points_won, read_board, turned, write_board
from tdgammon.game.dice import restart, roll
from tdgammon.jit import helper, inline, kernel
from tdgammon.network.passes import SQUARED, Layers, Tape, add_layer_gradient, backward, forward
from tdgammon.vectors import Array, lane_numbers, load, store, where

# An untrained network can wander for thousands of turns. It learns from the last ones.
MOST_TURNS = 256


class Rule(NamedTuple):
    lambda_: float
    hidden_rate: float
    output_rate: float


@inline
def lambda_return(following: Chances, next_prediction: Chances, next_return: Chances, lambda_: float) -> Chances:
    """A position's target: the value one turn on, plus λ of the next position's own error.

    `following` is for the side on roll here. The other two are the next position's, so they are the opponent's.
    """
    return following + lambda_ * flipped(next_return - next_prediction)


@inline
def own_outputs(network: Layers, chances: Chances) -> Chances:
    """With zero in the lanes that the network has no output for."""
    return where(lane_numbers(chances) < network.shape[len(network.shape) - 1].outputs, chances, 0)


@helper
def play_itself(scorer: Scorer, stream: Array, history: Array) -> tuple[int, int]:
    """Play one game against itself. `history` gets the last boards faced, in a ring. Returns (turns, points won)."""
    board, turns = read_board(START, 0), 0
    while True:
        write_board(history, turns % len(history), board)
        row = best_row(scorer, board, roll(stream, turns == 0), money_stakes(), (1, np.inf))
        result = read_board(scorer.plays.boards, row)
        turns += 1
        if points_won(result):
            return turns, points_won(result)
        board = turned(result)


@kernel
def learn_from_game(
    network: Layers, scorer: Scorer, tape: Tape, history: Array, turns: int, points: int, rule: Rule, into: Array
) -> float:
    """Add one game's TD(λ) update to `into`, working back from the result a tapeful of positions at a time.

    The trainer passes the weights themselves. Each small step then sees the last one's effect, as in the textbook's
    move-by-move rule. Holding them for a whole game of similar positions would overshoot at a useful rate.
    Returns the sum of the squared TD errors, as equities.
    """
    top, at_once, oldest = len(network.shape), tape.counts.shape[1], max(turns - len(history), 0)
    # The side on roll in the last position won. After the end there is nothing left to predict.
    next_prediction = next_return = flipped(certain_win(points))
    squares, stakes = 0.0, own_outputs(network, money_stakes())
    for latest in range(turns - 1, oldest - 1, -at_once):
        count = min(at_once, latest + 1 - oldest)
        for back in range(count):
            encode_for(scorer.deep, read_board(history, (latest - back) % len(history)), tape.outputs[0, back])
        forward(network, tape, count)
        for back in range(count):
            prediction = load(tape.outputs, (top, back, 0), CHANCE_LANES)
            target = lambda_return(flipped(next_prediction), next_prediction, next_return, rule.lambda_)
            store(tape.deltas, (top, back, 0), prediction - target)
            squares += equity(flipped(next_prediction) - prediction, stakes) ** 2
            next_prediction, next_return = prediction, target
        backward(network, tape, count, SQUARED)
        for level in range(top):
            rate = rule.output_rate if level == top - 1 else rule.hidden_rate
            add_layer_gradient(network.shape[level], tape, level, count, -rate, into)
    return squares


@kernel
def train_games(
    network: Layers,
    scorer: Scorer,
    tape: Tape,
    history: Array,
    stream: Array,
    seed: int,
    games: tuple[int, int],
    rule: Rule,
) -> tuple[float, int]:
    """Play and learn from games `games[0]` to `games[1]` - 1. Returns the squared TD errors' sum, and their number."""
    squares, learned = 0.0, 0
    for game in range(games[0], games[1]):
        restart(stream, seed, game)
        refresh(scorer, network.weights, network.weights)
        turns, points = play_itself(scorer, stream, history)
        squares += learn_from_game(network, scorer, tape, history, turns, points, rule, network.weights)
        learned += min(turns, len(history))
    return squares, learned
