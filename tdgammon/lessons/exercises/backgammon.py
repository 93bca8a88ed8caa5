"""Checks for the lessons on backgammon: td-lambda and neurogammon."""

import math
import statistics
from functools import partial

import numpy as np

from tdgammon.encoding.positions import encode_positions
from tdgammon.encoding.raw import PER_POINT, PER_SIDE, RAW_INPUTS
from tdgammon.game.position import Position
from tdgammon.lessons.exercises.marking import Answer, drawn, exercise
from tdgammon.supervised import Model
from tdgammon.training.classic import trainer_update
from tdgammon.vectors import Array

_ENCODER = "the network's own encoding"


def _random_game(random: np.random.Generator) -> list[Position]:
    """The positions in which a side was on roll."""
    positions = [Position.start()]
    while not positions[-1].is_over:
        plays = positions[-1].legal_plays(random.integers(1, 7, 2).tolist())
        positions.append(plays[random.integers(len(plays))].result)
    return positions[:-1]


@exercise
def point_inputs(answer: Answer) -> str:
    def right(checkers: int) -> Array:
        return encode_positions([Position.from_counts({1: checkers}, {1: 15})])[0, :PER_POINT]

    slips = {
        "The first three stay on: each means at least so many.": lambda n: [n == 1, n == 2, n == 3, right(n)[3]],
        "The fourth is never negative.": lambda n: [*right(n)[:3], (n - 3) / 2],
        "The fourth is half of the checkers beyond three.": lambda n: [*right(n)[:3], answer(n)[3]],
    }
    return answer.compare([(checkers,) for checkers in range(16)], right, _ENCODER, slips)


def _returns(predictions: Array, result: float, lambda_: float) -> Array:
    """By the definition: the value n turns on has the share (1 - λ) λⁿ⁻¹, and the result has what is left."""
    returns = []
    for turn in range(len(predictions)):
        later = predictions[turn + 1 :]
        returns.append((1 - lambda_) * lambda_ ** np.arange(len(later)) @ later + lambda_ ** len(later) * result)
    return np.array(returns)


@exercise
def td_update(answer: Answer) -> str:
    random, cases, updates = np.random.default_rng(0), [], {}
    for seed, lambda_ in enumerate((0.7, 0.0, 0.4, 1.0)):
        # The trainer learns four outputs at once. With a single hidden unit, and two of the outputs silenced, what is
        # left is one side's two chances. Tying those to add up to 1 makes them a single output, counted twice.
        positions, model = _random_game(random)[-6:], Model([RAW_INPUTS, 1, 4], "sigmoid", seed)
        model.weights[1][:] = [[3, -3, 0, 0], [-1, 1, -30, -30]]
        inputs, sides = encode_positions(positions), (np.arange(len(positions)) + seed) % 2
        predictions = model.predict(inputs)[np.arange(len(positions)), sides].astype(float)
        flat = [model.output_gradients(x)[side] for x, side in zip(inputs, sides, strict=True)]
        gradients = np.array([model.network.matrices(each)[0].ravel() for each in flat], float)
        cases.append((predictions, gradients, float(sides[-1] == 0), 0.5, lambda_))
        change = trainer_update(model.network, positions, 1, lambda_, 0.5)
        updates[lambda_] = model.network.matrices(change)[0].ravel() / 2

    def toward(targets: Array, predictions: Array, gradients: Array, rate: float) -> Array:
        return rate * (targets - predictions) @ gradients

    def faded_late(y: Array, g: Array, z: float, rate: float, fade: float) -> Array:
        return fade * updates[fade]

    slips = {
        "The sign is wrong: the error is the next prediction minus this one.": lambda *case: -updates[case[-1]],
        "The rate is missing.": lambda *case: updates[case[-1]] / case[-2],
        "That is TD(0). The trace keeps λ of itself.": lambda y, g, z, rate, _: toward(_returns(y, z, 0), y, g, rate),
        "That is TD(1). The trace fades by λ a turn.": lambda y, g, z, rate, _: toward(_returns(y, z, 1), y, g, rate),
        "The last step, from the final prediction to the result, is missing.": (
            lambda y, g, z, rate, fade: toward(_returns(y, y[-1], fade), y, g, rate)
        ),
        "Fade the old trace first, and then add the new gradient in full.": faded_late,
        "Add this turn's gradient to the trace before you use the trace.": (
            lambda y, g, z, rate, fade: toward(_returns(y, z, fade)[1:], y[1:], g[:-1], rate)
        ),
    }
    return answer.compare(cases, lambda *case: updates[case[-1]], "the trainer", slips)


@exercise
def lambda_returns(answer: Answer) -> str:
    slips = {
        "They are in reverse order.": lambda *case: _returns(*case)[::-1],
        "λ and 1 - λ are swapped.": lambda y, z, fade: _returns(y, z, 1 - fade),
        "Blend the next turn's prediction, not this turn's.": lambda y, z, fade: _returns(np.roll(y, 1), z, fade),
    }
    cases = drawn(lambda r: (r.random(5).round(1), float(r.integers(2)), r.choice([0, 0.3, 0.7, 1])))
    return answer.compare(cases, _returns, "the definition", slips)


@exercise
def blots(answer: Answer) -> str:
    def right(position: Position) -> float:
        points = encode_positions([position])[0, :PER_SIDE].reshape(-1, PER_POINT)
        return float((points[:, 0] - points[:, 1]).sum())

    slips = {
        "A checker on the bar or borne off is not a blot.": lambda position: position.mine.count(1),
        "A checker on the bar is not a blot.": lambda position: position.mine[1:].count(1),
        "The 24-point is missing.": lambda position: position.mine[1:24].count(1),
        "Those are the opponent's.": lambda position: right(position.turned()),
    }
    return answer.compare([(each,) for each in _random_game(np.random.default_rng(0))], right, _ENCODER, slips)


@exercise
def interval(answer: Answer) -> str:
    def half_width(errors: float, power: float, points: Array) -> float:
        return errors * statistics.stdev(points.tolist()) / math.pow(len(points), power)

    slips = {
        "That is one standard error.": partial(half_width, 1, 0.5),
        "That is the spread of single games. Their mean is surer, by the root of their number.": partial(
            half_width, 1.96, 0
        ),
        "Divide by the square root of the number of games.": partial(half_width, 1.96, 1),
    }
    cases = drawn(lambda r: (r.choice([-2, -1, -1, 1, 1, 2], r.integers(200, 900)),), 6)
    praise = answer.compare(cases, partial(half_width, 1.96, 0.5), "Python's statistics module", slips, 0.005)
    return f"{praise} Halving it takes four times the games."
