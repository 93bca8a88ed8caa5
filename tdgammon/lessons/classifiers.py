"""Who will win this race? A classifier can score well on the examples that it was
shown just by memorising them. So we split the data: learn on a training set,
choose between models on a development set, and report on a test set used once.
The network competes with a table, nearest neighbours, a decision tree and SVMs.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tdgammon.agents import load_agent
from tdgammon.errors import SettingError
from tdgammon.game.position import Position
from tdgammon.lessons.blackboard import Blackboard, Figures, draw_decision
from tdgammon.supervised import Model
from tdgammon.vectors import Array

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.metrics import confusion_matrix
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier
except ImportError:
    raise SettingError(
        "this lesson needs scikit-learn, the 'classifiers' extra: run `pip install scikit-learn`"
    ) from None

FEATURES = ("my pips", "their pips", "my lead", "my checkers", "their checkers")
RACES = 1500
# Whether people waited for a table, by how full the restaurant was: (yes, no). From Russell and Norvig.
PATRONS = {"none": (0, 2), "some": (4, 0), "full": (2, 4)}


def races(random: np.random.Generator) -> Iterator[list[int]]:
    """From each of pubeval's games: the features of the first position without contact, and whether its mover won."""
    player = load_agent("pubeval")
    while True:
        position, race, turns = Position.start(), None, 0
        for dice in random.integers(1, 7, (400, 2)).tolist():
            if position.is_over:
                break
            if race is None and not position.in_contact:
                race, turns = position, 0
            position, turns = player.choose(position, dice).result, turns + 1
        if race and position.is_over and abs(race.pips[0] - race.pips[1]) < 40:
            yield [*race.pips, race.pips[1] - race.pips[0], sum(race.mine[1:]), sum(race.theirs[1:]), turns % 2]


class Table(ClassifierMixin, BaseEstimator):
    """Remembers each example, and guesses the commoner class for anything new."""

    def fit(self, x: Array, y: Array) -> "Table":
        self.seen_, self.usual_ = dict(zip(map(tuple, x), y, strict=True)), round(y.mean())
        return self

    def predict(self, x: Array) -> Array:
        return np.array([self.seen_.get(tuple(row), self.usual_) for row in x])


class Net(ClassifierMixin, BaseEstimator):
    def __init__(self, hidden: int, rate: float, seed: int) -> None:
        self.hidden, self.rate, self.seed = hidden, rate, seed

    def fit(self, x: Array, y: Array) -> "Net":
        self.model_ = Model([x.shape[1], self.hidden, 1], ["tanh", "sigmoid"], self.seed)
        self.model_.fit(x, y, rate=self.rate, epochs=40, batch=8, loss="cross_entropy")
        return self

    def predict(self, x: Array) -> Array:
        return self.model_.predict(x).ravel().round().astype(int)


def decision_list(tree: Any, node: int = 0, limits: dict[str, float] | None = None) -> Iterator[str]:
    """A rule per leaf. They are read in order, so a rule need not repeat the tests that earlier ones failed."""
    limits = limits or {}
    if tree.children_left[node] < 0:
        conditions = [f"{feature} <= {limit:.1f}" for feature, limit in limits.items()]
        outcome = f"I win {tree.value[node, 0, 1]:.0%} of the time"
        yield f"if {' and '.join(conditions)}: {outcome}" if conditions else f"otherwise: {outcome}"
        return
    yield from decision_list(
        tree, tree.children_left[node], limits | {FEATURES[tree.feature[node]]: tree.threshold[node]}
    )
    yield from decision_list(tree, tree.children_right[node], limits)


def entropy(counts: Any) -> float:
    shares = np.array([count for count in counts if count]) / sum(counts)
    return float(-(shares * np.log2(shares)).sum())


def splitting(blackboard: Blackboard) -> Figures:
    blackboard.heading("How a tree picks a question: 12 restaurant visits, split on patrons")
    groups = np.array(list(PATRONS.values()))
    blackboard.table(
        ("Patrons", "Yes", "No", "Entropy"), [(name, *g, f"{entropy(g) + 0:.3f}") for name, g in PATRONS.items()]
    )
    gain = entropy(groups.sum(axis=0)) - sum(entropy(group) * group.sum() / groups.sum() for group in groups)
    right = int(groups.max(axis=1).sum())
    blackboard.say(f"The split gets {right} of {groups.sum()} right, and gains {gain:.3f} bits.")
    return {"patrons_right": right, "patrons_gain_bits": float(gain)}


def circle(blackboard: Blackboard, random: np.random.Generator) -> Figures:
    blackboard.heading("How an SVM bends a line: the map (x₁², x₂², √2·x₁x₂)")
    points = random.uniform(-1.5, 1.5, (300, 2))
    points = points[abs(np.hypot(*points.T) - 1) > 0.08]
    inside = np.hypot(*points.T) < 1

    def lift(x: Array) -> Array:
        return np.column_stack([x**2, np.sqrt(2) * x.prod(axis=1)])

    flat, lifted = SVC(kernel="linear").fit(points, inside), SVC(kernel="linear", C=1000).fit(lift(points), inside)
    scores = flat.score(points, inside), lifted.score(lift(points), inside)
    blackboard.say(
        f"A line sorts {scores[0]:.0%} of points in and around a circle. After the map, a plane sorts {scores[1]:.0%}."
    )
    with blackboard.picture(2) as (before, after):
        draw_decision(
            before, "The plane's boundary, mapped back", lambda x: lifted.predict(lift(x)), points, inside, 0.1
        )
        after.scatter(*(points**2).T, 12, np.where(inside, "C0", "C3"))
        after.set(title="After the map, a line will do", xlabel="x₁²", ylabel="x₂²")
    return {"circle_accuracy_flat": scores[0], "circle_accuracy_mapped": scores[1]}


def run(blackboard: Blackboard, rate: float = 0.05, hidden: int = 4, seed: int = 0) -> Figures:
    random = np.random.default_rng(seed)
    data = np.array([row for _, row in zip(range(RACES), races(random), strict=False)])
    raw, y = data[:, :-1], data[:, -1]
    train, dev, test = np.split(np.arange(RACES), [900, 1200])
    x = (raw - raw[train].mean(axis=0)) / (raw[train].std(axis=0) + 1e-9)
    models = {
        "table lookup": Table(),
        "1 neighbour": KNeighborsClassifier(1),
        "25 neighbours": KNeighborsClassifier(25),
        "decision tree": DecisionTreeClassifier(max_depth=3, random_state=seed),
        "linear SVM": SVC(kernel="linear"),
        "Gaussian SVM": SVC(),
        "network": Net(hidden, rate, seed),
    }

    def scores(model: Any, rows: Array = train) -> list[float]:
        model.fit(x[rows], y[rows])
        return [float(model.score(x[part], y[part])) for part in (rows, dev)]

    sizes, depths = [20, 50, 100, 200, 450, 900], range(1, 16)
    by_size = [scores(models["network"], train[:size]) for size in sizes]
    by_depth = [scores(DecisionTreeClassifier(max_depth=depth, random_state=seed)) for depth in depths]
    results = {name: [*scores(m), cross_val_score(m, x[train], y[train]).mean()] for name, m in models.items()}
    blackboard.heading(f"Races from pubeval's games: {len(train)} to train, {len(dev)} to develop, {len(test)} to test")
    rows = [(name, *(f"{score:.1%}" for score in row)) for name, row in results.items()]
    blackboard.table(("Model", "Training", "Development", "5-fold cross-validation"), rows)

    best = max(results, key=lambda name: results[name][1])
    confusion = confusion_matrix(y[test], models[best].predict(x[test]))
    accuracy = float(confusion.trace() / len(test))
    blackboard.heading(f"The development set picks: {best}. On the test set it scores {accuracy:.1%}")
    blackboard.table(("", "Predicted loss", "Predicted win"), [("Lost", *confusion[0]), ("Won", *confusion[1])])
    blackboard.heading("A tree of depth 2, as a decision list")
    rules = list(decision_list(DecisionTreeClassifier(max_depth=2, random_state=seed).fit(raw[train], y[train]).tree_))
    blackboard.say("\n".join(rules))

    with blackboard.picture(2, size=(4.4, 3.4)) as (left, right):
        left.semilogx(sizes, by_size, "o-", label=["training", "development"])
        left.set(title="The network's learning curve", xlabel="Training examples", ylabel="Accuracy")
        right.plot(depths, by_depth, "o-", label=["training", "development"])
        right.set(title="A deep tree overfits", xlabel="Depth of the tree", ylabel="Accuracy")
        left.legend()
        right.legend()
    names = ("training", "development", "cross_validation")
    figures = {"models": {name: dict(zip(names, map(float, row), strict=True)) for name, row in results.items()}}
    tested = {"best": best, "test_accuracy": accuracy, "confusion": confusion.tolist(), "decision_list": rules}
    return figures | tested | {"tree_by_depth": by_depth} | splitting(blackboard) | circle(blackboard, random)
