"""Checks for the lessons on single units: mcculloch-pitts, hebb, perceptron and delta-rule."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from tdgammon.lessons.blackboard import BITS, GATES, vector
from tdgammon.lessons.exercises.marking import (
    CORE,
    Answer,
    Case,
    Wrong,
    drawn,
    exercise,
    numbers,
    one_unit,
    sigmoid,
    tidy,
)
from tdgammon.supervised import Model
from tdgammon.vectors import Array

_BACKWARDS = "The step goes the wrong way: the error is the target minus the output."
_NO_RATE = "The rate is missing."


def _fires(row: Array, inputs: Array) -> Array:
    """From weights and then a threshold."""
    return one_unit([*row[:-1], -row[-1]], "threshold").predict(inputs).ravel()


def _after_step(rule: str, kind: str, weights: Array, x: Array, target: int, rate: float) -> Array:
    unit = one_unit(weights, kind)
    unit.fit(x[:-1], target, rule, rate=rate, epochs=1)
    return unit.weights[0].ravel()


def _steps(targets: Sequence[int]) -> list[Case]:
    # With the odd bias no sum is near zero, where rounding could tip a threshold.
    return drawn(lambda r: (tidy(r, 3) + np.array([0, 0, 0.005]), np.append(tidy(r, 2), 1), r.choice(targets), 0.5), 20)


def _is_separable(inputs: Array, targets: Array) -> bool:
    return Model([inputs.shape[1], 1], "threshold", scale=0).fit(inputs, targets, "perceptron", epochs=2000).converged


@exercise
def threshold_unit(answer: Answer) -> str:
    cases = drawn(lambda r: (r.integers(2, size=3), r.integers(-1, 3, 3), int(r.integers(3))), 20)
    slips = {
        "The unit also fires when the sum just equals the threshold.": lambda x, w, t: float(w @ x > t),
        "That is the sum. Compare it with the threshold.": lambda x, w, t: w @ x,
    }
    return answer.compare(cases, lambda x, w, t: _fires(np.append(w, t), x).item(), CORE, slips)


@exercise
def alarm(answer: Answer) -> str:
    row = numbers(answer(), (4,))
    for door, window, home in product((0, 1), repeat=3):
        x, should = np.array([door, window, home]), bool((door or window) and not home)
        if _fires(row, x).item() != should:
            raise Wrong(
                f"With door {door}, window {window} and owner {home} it should {'ring' if should else 'be silent'}, "
                f"but the sum is {row[:3] @ x:g} against a threshold of {row[3]:g}."
            )
    return "It does as it should in all eight cases."


@exercise
def xor_circuit(answer: Answer) -> str:
    first, second, last = numbers(answer(), (3, 3))
    middle = np.column_stack([_fires(first, BITS), _fires(second, BITS)])
    for x, votes, output, target in zip(BITS, middle, _fires(last, middle), GATES["xor"], strict=True):
        if output != target:
            raise Wrong(
                f"On {vector(x)} the first two give {vector(votes)} and the third {output:g}, but XOR is {target}."
            )
    return "That is XOR. The first two units are a hidden layer."


def _hebb(inputs: Array, targets: Array, rate: float) -> Model:
    unit = Model([inputs.shape[1], 1], "threshold", scale=0)
    unit.fit(inputs, targets, "hebb", rate=rate, epochs=1)
    return unit


@exercise
def hebb_rule(answer: Answer) -> str:
    cases = drawn(lambda r: (r.choice([-1, 1], (3, 2)), r.choice([-1, 1], 3), 0.5))
    slips = {
        _NO_RATE: lambda x, t, rate: np.append(t @ x, t.sum()),
        "The bias learns too: its input is always 1.": lambda x, t, rate: rate * np.append(t @ x, 0),
        "Only the last example counts: add up the changes.": lambda x, t, rate: rate * t[-1] * np.append(x[-1], 1),
    }
    return answer.compare(cases, lambda *case: _hebb(*case).weights[0].ravel(), CORE, slips)


@exercise
def hard_for_hebb(answer: Answer) -> str:
    inputs = np.array(list(product((-1, 1), repeat=4)))
    targets = np.array([numbers(answer(x), ()) for x in inputs])
    if not np.isin(targets, (-1, 1)).all():
        raise Wrong("Each target must be 1 or -1.")
    if not _is_separable(inputs, targets):
        raise Wrong("No single unit can get those targets right, so it is not the rule's fault.")
    unit = _hebb(inputs, targets, 1)
    right, found = int((unit.predict(inputs).ravel() == (targets > 0)).sum()), vector(unit.weights[0])
    if right == len(inputs):
        raise Wrong(f"Hebb's rule gets all of those right, with (w, b) = {found}.")
    return f"Hebb's rule ends at (w, b) = {found}, and gets {right} of 16. The next lesson's rule gets them all."


@exercise
def perceptron_step(answer: Answer) -> str:
    on_the_line = [(np.zeros(3), np.array([2.0, -1, 1]), target, 0.5) for target in (0, 1)]
    slips = {
        "A sum of exactly 0 fires.": lambda w, x, t, rate: w + rate * (t - int(w @ x > 0)) * x,
        _BACKWARDS: lambda w, x, t, rate: w - rate * (t - int(w @ x >= 0)) * x,
        _NO_RATE: lambda w, x, t, rate: w + (t - int(w @ x >= 0)) * x,
        "The error uses the output, 0 or 1, and not the sum.": lambda w, x, t, rate: w + rate * (t - w @ x) * x,
        "That is the change. Add it to the weights.": lambda w, x, t, rate: rate * (t - int(w @ x >= 0)) * x,
        "That is Hebb's rule. A right answer should change nothing.": lambda w, x, t, rate: w + rate * t * x,
    }
    return answer.compare(_steps([0, 1]) + on_the_line, partial(_after_step, "perceptron", "threshold"), CORE, slips)


@exercise
def boundary(answer: Answer) -> str:
    for weights, x1 in drawn(lambda r: (r.choice([-3.0, -2, 1, 2, 4], 3), float(r.integers(-3, 4)))):
        x2 = numbers(answer(weights, x1), ()).item()
        if abs(total := one_unit(weights, "linear").predict([x1, x2]).item()) > 1e-3:
            raise Wrong(
                f"For (w, b) = {vector(weights)} and x₁ = {x1:g} you return {x2:.4g}. The sum there is {total:.4g}, "
                "but on the boundary w₁x₁ + w₂x₂ + b = 0. Solve that for x₂."
            )
    return "The unit's sum is zero at each of your points."


@exercise
def third_input(answer: Answer) -> str:
    extra = np.array([numbers(answer(*bits), ()) for bits in BITS.tolist()])
    # The two diagonals of the square cross, unless the new input lifts one above the other.
    if np.isclose(extra[0] + extra[3], extra[1] + extra[2]):
        raise Wrong(
            f"On 00, 01, 10 and 11 it is {vector(extra)}: just a weighted sum of the two bits and a constant. "
            "The unit can make such a sum itself, so it gains nothing."
        )
    return "A plane now separates XOR. Hidden units are a way to learn such inputs."


@exercise
def delta_step(answer: Answer) -> str:
    slips = {
        _BACKWARDS: lambda w, x, t, rate: w - rate * (t - w @ x) * x,
        _NO_RATE: lambda w, x, t, rate: w + (t - w @ x) * x,
        "Take the error before the threshold: use the sum.": lambda w, x, t, rate: w + rate * (t - np.sign(w @ x)) * x,
        "Each weight's change is in proportion to its own input.": lambda w, x, t, rate: w + rate * (t - w @ x),
        "That is the change. Add it to the weights.": lambda w, x, t, rate: rate * (t - w @ x) * x,
    }
    return answer.compare(_steps([-1, 1]), partial(_after_step, "delta", "linear"), CORE, slips)


@exercise
def sigmoid_step(answer: Answer) -> str:
    def step(w: Array, x: Array, t: int, rate: float, slope: float) -> Array:
        return w + rate * (t - sigmoid(w @ x)) * slope * x

    slips = {
        "The sigmoid's slope, y(1 - y), is missing.": lambda w, x, t, rate: step(w, x, t, rate, 1),
        "The slope is y(1 - y) of the output, not of the sum.": lambda w, x, t, r: step(
            w, x, t, r, w @ x * (1 - w @ x)
        ),
        _BACKWARDS: lambda w, x, t, rate: step(w, x, t, -rate, sigmoid(w @ x) * sigmoid(-w @ x)),
    }
    return answer.compare(_steps([0, 1]), partial(_after_step, "delta", "sigmoid"), CORE, slips)


@exercise
def perfect_rate(answer: Answer) -> str:
    for weights, x, target, _ in _steps([-1, 1]):
        if not 1e-9 < (rate := numbers(answer(x), ()).item()) < 1e6:
            raise Wrong(f"For x = {vector(x)} you return {rate:g}, but the rate must be a modest positive number.")
        if abs((total := _after_step("delta", "linear", weights, x, target, rate) @ x) - target) > 1e-3:
            raise Wrong(
                f"For x = {vector(x)} your rate of {rate:.4g} takes the sum from {weights @ x:.4g} to {total:.4g}, "
                f"not to {target}. A step adds rate × error × x to w, so what does it add to w·x?"
            )
    return "One step lands on the target. At twice that rate it would overshoot by as much as it had missed."
