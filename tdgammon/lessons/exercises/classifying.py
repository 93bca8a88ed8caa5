"""Checks for the lessons that need scikit-learn, which is also their judge: classifiers and svm."""

from itertools import pairwise

import numpy as np

from tdgammon.lessons.blackboard import vector
from tdgammon.lessons.exercises.marking import CORE, Answer, Wrong, drawn, exercise, numbers, tidy
from tdgammon.supervised import Model
from tdgammon.vectors import Array


@exercise
def softmax(answer: Answer) -> str:
    layer, large = Model.from_weights([np.eye(4, 3)], "softmax"), np.array([1000.0, 1001, 999])
    slips = {
        "Divide by the total, so that the chances add up to 1.": lambda sums: np.exp(sums - sums.max()),
        "Take exp of each sum first.": lambda sums: sums / sums.sum(),
    }
    praise = answer.compare(drawn(lambda r: (tidy(r, 3),)), lambda sums: layer.predict(sums)[0], CORE, slips)
    if not np.allclose(answer(large), layer.predict(large)[0], atol=1e-4):
        raise Wrong(f"It is right for small sums, but exp overflows on {vector(large)}. Subtract the largest first.")
    return praise


@exercise
def precision_and_recall(answer: Answer) -> str:
    from sklearn.metrics import precision_recall_fscore_support

    def right(confusion: Array) -> tuple[float, float]:
        pairs = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], confusion.ravel(), axis=1)
        return precision_recall_fscore_support(*pairs, average="binary")[:2]

    slips = {
        "They are swapped. A row is the truth, and a column the prediction.": lambda c: right(c.T),
        "Those are for the losses. The wins are row 1 and column 1.": lambda c: right(c[::-1, ::-1]),
    }
    return answer.compare(drawn(lambda r: (r.integers(1, 50, (2, 2)),), 6), right, "scikit-learn", slips)


@exercise
def neighbours_vote(answer: Answer) -> str:
    from sklearn.neighbors import KNeighborsClassifier

    def right(examples: Array, labels: Array, point: Array, k: int, power: int = 2) -> int:
        return KNeighborsClassifier(k, p=power).fit(examples, labels).predict([point])[0]

    slips = {
        "Only the very nearest is voting.": lambda x, y, p, k: right(x, y, p, 1),
        "Those are the farthest.": lambda x, y, p, k: y[np.linalg.norm(x - p, axis=1).argsort()[-k:]].mean().round(),
        "Measure the distance in a straight line.": lambda x, y, p, k: right(x, y, p, k, power=1),
    }
    cases = drawn(lambda r: (r.normal(size=(8, 2)), r.permutation(8) % 2, r.normal(size=2), int(r.choice([3, 5]))), 30)
    return answer.compare(cases, right, "scikit-learn", slips)


@exercise
def widest(answer: Answer) -> str:
    from sklearn.svm import SVC

    def right(positive: Array, negative: Array) -> Array:
        machine = SVC(kernel="linear", C=1e6).fit([positive, negative], [1, -1])
        return np.append(machine.coef_, machine.intercept_)

    def unscaled(positive: Array, negative: Array) -> Array:
        given, wanted = np.asarray(answer(positive, negative), float), right(positive, negative)
        return wanted * max(given @ wanted / (wanted @ wanted), 1e-9)

    slips = {
        "The sides are swapped: w points toward the positive example.": lambda p, n: right(n, p),
        "That is the right line. Now scale it, so that the sums are exactly ±1.": unscaled,
        "The weights are right, so look at the bias.": lambda p, n: np.append(right(p, n)[:2], answer(p, n)[2]),
    }
    return answer.compare(drawn(lambda r: (tidy(r, 2) + 2, tidy(r, 2) - 1), 6), right, "scikit-learn", slips)


@exercise
def bill(answer: Answer) -> str:
    from sklearn.metrics import hinge_loss

    def right(w: Array, b: float, points: Array, signs: Array, cost: float) -> float:
        return w @ w / 2 + cost * len(signs) * hinge_loss(signs, points @ w + b)

    slips = {
        "A point beyond the margin earns no refund: use max(0, ...).": (
            lambda w, b, x, t, cost: w @ w / 2 + cost * (1 - t * (x @ w + b)).sum()
        ),
        "Add the shortfalls up. Do not average them.": lambda w, b, x, t, cost: right(w, b, x, t, cost / len(t)),
        "The length of w costs |w|² / 2.": lambda w, *rest: right(w, *rest) - w @ w / 2,
    }
    cases = drawn(lambda r: (tidy(r, 2), tidy(r).item(), tidy(r, 4, 2), np.array([1, 1, -1, -1]), 3.0))
    return answer.compare(cases, right, "scikit-learn's hinge loss", slips)


@exercise
def quadratic_map(answer: Answer) -> str:
    for x, z in pairwise(
        np.array([[0.0, 0], [1, 0], [1, 0], [0, 2], [1, 2], [3, -1], [0.5, 1.5], [-2, 0.7], [1.1, 3]])
    ):
        first = numbers(answer(*x), None).ravel()
        product, kernel = first @ numbers(answer(*z), first.shape), (1 + x @ z) ** 2
        if not np.isclose(product, kernel, rtol=1e-3, atol=1e-6):
            raise Wrong(
                f"For x = {vector(x)} and z = {vector(z)} the kernel is {kernel:.4g}, but your maps' dot product is "
                f"{product:.4g}. There are six terms, and one with a factor of 2 needs √2 on each side."
            )
    return "Its dot products equal the kernel."
