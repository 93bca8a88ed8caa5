"""Checks for the lessons without a teacher: autoencoder, hopfield and kohonen."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tdgammon.lessons.exercises.marking import CORE, Answer, Case, drawn, exercise, sigmoid, tidy
from tdgammon.supervised import Model
from tdgammon.vectors import Array

_SLOWLY = "a slow, plain loop"


def _nearest(units: Array, x: Array) -> int:
    return min(range(len(units)), key=lambda unit: math.dist(units[unit], x))


@exercise
def rebuilt(answer: Answer) -> str:
    def right(data: Array) -> Array:
        network = Model([4, 2, 4], "linear")
        network.fit(data, data, rate=0.01, momentum=0.9, epochs=3000, batch=None)
        return network.predict(data)

    slips = {
        "Add the mean back at the end.": lambda data: right(data) - data.mean(axis=0),
        "Subtract the mean first, and add it back at the end.": (
            lambda data: data @ (axes := np.linalg.svd(data)[2][:2]).T @ axes
        ),
    }
    cases = drawn(lambda r: ((r.normal(size=(30, 4)) * [1.5, 1, 0.3, 0.2] + [0, 0, 1, -1]).round(1),), 2)
    return answer.compare(cases, right, "a trained linear autoencoder", slips, 0.01)


@exercise
def k_means_round(answer: Answer) -> str:
    def right(units: Array, data: Array, gather: Callable[..., Array] = np.mean) -> Array:
        return np.array([gather([x for x in data if _nearest(units, x) == unit], axis=0) for unit in range(len(units))])

    cases = drawn(lambda r: ((data := r.normal(size=(12, 2)))[:3] + 1e-3, data), 6)
    slips = {"Those are the sums. Divide by the number of rows that each unit won.": partial(right, gather=np.sum)}
    return answer.compare(cases, right, _SLOWLY, slips)


@exercise
def hopfield_weights(answer: Answer) -> str:
    def hebb(patterns: Array) -> Array:
        layer = Model([4, 4], "linear", scale=0)
        layer.fit(patterns, patterns, "hebb", rate=1 / 4, epochs=1)
        return layer.weights[0][:-1]

    def right(patterns: Array) -> Array:
        return hebb(patterns) * (1 - np.eye(4))

    slips = {
        "No unit feeds itself: the diagonal must be zero.": hebb,
        "Divide by the number of units.": lambda patterns: 4 * right(patterns),
        "Divide by the number of units, not of patterns.": lambda patterns: 4 / 3 * right(patterns),
        "Divide by the number of units, and make the diagonal zero.": lambda patterns: 4 * hebb(patterns),
    }
    return answer.compare(drawn(lambda r: (r.choice([-1.0, 1.0], (3, 4)),)), right, CORE, slips)


def _network_and_unit(random: np.random.Generator) -> Case:
    upper = np.triu(tidy(random, 4, 4), 1)
    return upper + upper.T, random.choice([-1.0, 1.0], 4), int(random.integers(4))


def _energy_with(weights: Array, state: Array, unit: int, value: float) -> float:
    state = np.where(np.arange(len(state)) == unit, value, state)
    return -state @ weights @ state / 2


@exercise
def energy_change(answer: Answer) -> str:
    def right(weights: Array, state: Array, unit: int) -> float:
        return _energy_with(weights, state, unit, -state[unit]) - _energy_with(weights, state, unit, state[unit])

    slips = {
        "That is half of it: a flip changes the state by 2.": lambda *case: right(*case) / 2,
        "The sign is wrong. A unit that agrees with its sum goes uphill by flipping.": lambda *case: -right(*case),
    }
    return answer.compare(drawn(_network_and_unit), right, "the formula for E", slips)


@exercise
def chance_on(answer: Answer) -> str:
    def right(weights: Array, state: Array, unit: int, temperature: float) -> float:
        on, off = (math.exp(-_energy_with(weights, state, unit, value) / temperature) for value in (1, -1))
        return on / (on + off)

    slips = {
        "The two states differ by 2, so the sum is doubled.": lambda w, s, unit, heat: sigmoid(w[unit] @ s / heat),
        "The temperature is missing.": lambda w, s, unit, heat: right(w, s, unit, 1),
        "That is the chance of -1.": lambda *case: 1 - right(*case),
    }
    cases = drawn(lambda r: (*_network_and_unit(r), r.choice([0.5, 2, 3])))
    return answer.compare(cases, right, "the Boltzmann distribution", slips)


@exercise
def ring_step(answer: Answer) -> str:
    def moved(apart: Callable[[int], float], weights: Array, x: Array, step: float, radius: float) -> Array:
        winner = _nearest(weights, x)
        pulls = (math.exp(-((apart(abs(unit - winner)) / radius) ** 2) / 2) for unit in range(len(weights)))
        return np.array([w + step * pull * (x - w) for w, pull in zip(weights, pulls, strict=True)])

    slips = {
        "That is a chain. On a ring, the shorter way may be round the back.": partial(moved, abs),
        "Only the winner moves. It should drag its neighbours.": partial(moved, lambda gap: 100 * gap),
    }
    cases = drawn(lambda r: (r.random((6, 2)).round(2), r.random(2).round(3), 0.5, 1.5))
    return answer.compare(cases, partial(moved, lambda gap: min(gap, 6 - gap)), _SLOWLY, slips)


@exercise
def quantisation_error(answer: Answer) -> str:
    def gaps(weights: Array, data: Array) -> Array:
        return np.array([math.dist(x, weights[_nearest(weights, x)]) for x in data])

    slips = {
        "That starts from each unit. Start from each row of the data.": lambda weights, data: gaps(
            data, weights
        ).mean(),
        "Those distances are squared.": lambda *case: (gaps(*case) ** 2).mean(),
        "That is the sum. Take the mean.": lambda *case: gaps(*case).sum(),
    }
    cases = drawn(lambda r: (tidy(r, 3, 2), tidy(r, 6, 2)))
    return answer.compare(cases, lambda *case: gaps(*case).mean(), _SLOWLY, slips)
