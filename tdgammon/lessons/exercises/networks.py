"""Checks for the lessons on hidden layers and on descent: backprop, regions, descent and alvinn."""

from collections.abc import Callable
from itertools import pairwise, product

import numpy as np

from tdgammon.lessons.blackboard import BITS, GATES, vector
from tdgammon.lessons.exercises.marking import CORE, Answer, Wrong, drawn, exercise, numbers, one_unit, sigmoid, tidy
from tdgammon.supervised import Model
from tdgammon.vectors import Array


def _sums(inputs: Array, layer: Array) -> Array:
    return inputs @ layer[:-1] + layer[-1]


@exercise
def forward(answer: Answer) -> str:
    slips = {
        "The hidden units need their sigmoid.": lambda x, a, b: sigmoid(_sums(_sums(x, a), b)),
        "The outputs need their sigmoid.": lambda x, a, b: _sums(sigmoid(_sums(x, a)), b),
        "The biases are missing.": lambda x, a, b: sigmoid(sigmoid(x @ a[:-1]) @ b[:-1]),
        "The sigmoid is 1 / (1 + exp(-sum)): mind the minus.": lambda x, a, b: sigmoid(
            -_sums(sigmoid(-_sums(x, a)), b)
        ),
    }
    cases = drawn(lambda r: (tidy(r, 2), tidy(r, 3, 4), tidy(r, 5, 2)))
    return answer.compare(cases, lambda x, *layers: Model.from_weights(layers, "sigmoid").predict(x)[0], CORE, slips)


@exercise
def backprop(answer: Answer) -> str:
    def right(x: Array, target: Array, *layers: Array) -> tuple[Array, ...]:
        return tuple(Model.from_weights(layers, "sigmoid").gradient(x, target))

    def without(hidden_slope: bool, output_slope: bool) -> Callable[..., tuple[Array, Array]]:
        def slip(x: Array, target: Array, first: Array, second: Array) -> tuple[Array, Array]:
            h = sigmoid(_sums(x, first))
            lower, upper = right(x, target, first, second)
            if output_slope:
                lower, upper = Model.from_weights([first, second], "sigmoid").gradient(x, target, "cross_entropy")
            return (lower / (h * (1 - h)) if hidden_slope else lower), upper

        return slip

    cases = drawn(lambda r: (tidy(r, 2), r.permutation([0.0, 1]), tidy(r, 3, 4), tidy(r, 5, 2)))
    slips = {
        "The sign is wrong. The gradient points uphill, so use y - t.": lambda *case: tuple(-g for g in right(*case)),
        "The hidden deltas lack their own slope, h(1 - h).": without(True, False),
        "The output deltas lack their slope, y(1 - y).": without(False, True),
        "Each delta needs its own unit's slope: y(1 - y), and h(1 - h).": without(True, True),
        "The second gradient is right, so look at the hidden deltas.": lambda *case: (
            answer(*case)[0],
            right(*case)[1],
        ),
    }
    return answer.compare(cases, right, CORE, slips)


@exercise
def one_layer(answer: Answer) -> str:
    def right(*layers: Array) -> Array:
        *moved, biases = Model.from_weights(layers, "linear").predict(np.eye(3, 2))
        return np.vstack([moved - biases, biases])

    slips = {"The second layer's own biases are missing.": lambda first, second: first @ second[:-1]}
    return answer.compare(drawn(lambda r: (tidy(r, 3, 4), tidy(r, 5, 2))), right, CORE, slips)


@exercise
def triangle(answer: Answer) -> str:
    sides = Model.from_weights([numbers(answer(), (3, 3)).T], "threshold")
    # No point of this grid lies on an edge. Those nearest the middle come first, as they make the plainest examples.
    points = np.array(list(product(np.arange(-1, 3, 0.04) + 0.01, np.arange(-1, 2, 0.04) + 0.01)))
    points = points[np.linalg.norm(points - [0.6, 0.3], axis=1).argsort()]
    for point, votes in zip(points, sides.predict(points), strict=True):
        is_inside = point.min() > 0 and point[0] / 2 + point[1] < 1
        if is_inside and not votes.all():
            raise Wrong(f"{vector(point)} is inside, but unit {votes.argmin() + 1} does not fire there.")
        if votes.all() and not is_inside:
            raise Wrong(f"{vector(point)} is outside, but all three units fire there.")
    return f"They enclose the triangle, at each of {len(points):,} points tried."


@exercise
def stripe(answer: Answer) -> str:
    weights = numbers(answer(), (3,))
    for x, target, output in zip(BITS, GATES["xor"], one_unit(weights, "gaussian").predict(BITS).ravel(), strict=True):
        if abs(output - target) >= 0.1:
            raise Wrong(
                f"On {vector(x)} the sum is {np.append(x, 1) @ weights:g} and the output {output:.2f}. "
                f"The sum must be {'nearer to' if target else 'farther from'} zero there."
            )
    return "The stripe covers the two points that should fire, and misses the others."


@exercise
def momentum_step(answer: Answer) -> str:
    def two_steps(r: np.random.Generator) -> tuple[tuple[object, ...], tuple[Array, Array]]:
        unit, examples, rate, momentum = one_unit(tidy(r, 3), "linear"), (tidy(r, 4, 2), tidy(r, 4)), 0.2, 0.7
        weights = [unit.weights[0].flatten()]
        for _ in range(2):
            gradient = unit.gradient(*examples)[0].ravel()
            unit.fit(*examples, rate=rate, momentum=momentum, epochs=1, batch=None)
            weights.append(unit.weights[0].flatten())
        return (weights[1], weights[1] - weights[0], gradient, rate, momentum), (weights[2], weights[2] - weights[1])

    cases, results = zip(*drawn(two_steps), strict=True)
    after = {case[0].tobytes(): result for case, result in zip(cases, results, strict=True)}
    slips = {
        "That goes uphill. Subtract the gradient.": lambda w, v, g, r, m: (w + m * v + r * g, m * v + r * g),
        "The weights move by the new velocity, not the old.": lambda w, v, g, r, m: (w + v, m * v - r * g),
        "The velocity is the whole step, momentum included.": lambda w, v, g, r, m: (w + m * v - r * g, -r * g),
    }
    return answer.compare(cases, lambda weights, *_: after[weights.tobytes()], CORE, slips)


@exercise
def speed_limit(answer: Answer) -> str:
    def diverges(inputs: Array, rate: float) -> bool:
        unit, targets = one_unit([1, 0.3, 0], "linear"), np.zeros(len(inputs))
        before = unit.loss(inputs, targets)
        for _ in range(300):
            unit.weights[0][:-1] -= rate * unit.gradient(inputs, targets)[0][:-1]
            if unit.loss(inputs, targets) > 2 * before:
                return True
        return False

    for (inputs,) in drawn(lambda r: (tidy(r, 6, 2) @ [[2, 1], [1, 1]],), 4):
        if not 0 < (rate := numbers(answer(inputs), ()).item()) < 1e6:
            raise Wrong(f"You return {rate:g}, but the rate must be a modest positive number.")
        if diverges(inputs, 0.95 * rate):
            raise Wrong(f"Descent already diverges just below your {rate:.4g}. Which eigenvalue is the steepest wall?")
        if not diverges(inputs, 1.05 * rate):
            raise Wrong(f"Descent still converges just above your {rate:.4g}. The factor may be negative, down to -1.")
    return f"On {CORE}, descent converges 5% below your rate and diverges 5% above it."


@exercise
def whiten(answer: Answer) -> str:
    for (inputs,) in drawn(lambda r: (r.normal(size=(200, 3)) @ (np.eye(3) + r.random((3, 3))) + [1, 2, 3],), 4):
        white = numbers(answer(inputs), inputs.shape)
        if abs(white.mean(axis=0)).max() > 0.01:
            raise Wrong(f"The columns' means are {vector(white.mean(axis=0))}. Subtract the mean first.")
        if abs(white.var(axis=0) - 1).max() > 0.02:
            raise Wrong(
                f"The variances are {vector(white.var(axis=0))}. Divide each direction by the root of its variance."
            )
        if (worst := abs(np.corrcoef(white.T) - np.eye(3)).max()) > 0.01:
            raise Wrong(f"Two columns still have a correlation of {worst:.2f}. Turn the inputs before scaling them.")
        if np.linalg.lstsq(np.column_stack([white, np.ones(len(white))]), inputs)[1].max() > 1e-3:
            raise Wrong("The result is white, but the inputs cannot be recovered from it.")
    return "They are white, so a linear unit's error surface on them is a round bowl."


@exercise
def count_weights(answer: Answer) -> str:
    cases = [([2, 1],), ([2, 3, 1],), ([960, 5, 30],), ([198, 40, 4],), ([4, 8, 8, 2],)]
    slips = {"Each unit has a bias too.": lambda sizes: sum(a * b for a, b in pairwise(sizes))}
    return answer.compare(cases, lambda sizes: sum(each.size for each in Model(sizes).weights), CORE, slips, 0)


@exercise
def mirrored(answer: Answer) -> str:
    swapped = np.arange(960) ^ 31  # Column c of each row of 32 changes places with column 31 - c.
    slips = {
        "That also turns the road upside down. Reverse each row alone.": lambda p, d: (p[::-1], 29 - d),
        "That turns the road upside down. Reverse the columns.": lambda p, d: (p[::-1][swapped], 29 - d),
        "The picture is right, but the direction must be mirrored too.": lambda p, d: (p[swapped], d),
        "The picture is right. Hard left is 0 and hard right is 29.": lambda p, d: (p[swapped], answer(p, d)[1]),
    }
    cases = drawn(lambda r: (tidy(r, 960), float(r.integers(30))), 4)
    return answer.compare(cases, lambda pixels, direction: (pixels[swapped], 29 - direction), "a mirror", slips)
