# %% [markdown]
# # Testing fairly
#
# A classifier can score well on the examples that it was shown just by memorising them. What counts is how it does on
# new ones. So we split the data three ways: learn on a **training set**, choose between models on a **development
# set**, and report on a **test set** that is used only once.
#
# Our question comes from backgammon. Once the two sides have passed each other, the game is a race. A side's **pips**
# are the distance that its checkers have left to go. Who will win? The dice still matter, so nobody can always be
# right.

# %%
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgammon import Position, load_agent
from tdgammon.errors import needs_extra
from tdgammon.lessons.blackboard import draw_decision, draw_line, draw_model, draw_points, picture
from tdgammon.lessons.exercises import check
from tdgammon.plots import draw_losses
from tdgammon.supervised import Model
from tdgammon.text import table

with needs_extra("this lesson", "scikit-learn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, clone
    from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix
    from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    from tdgammon.estimators import NetworkClassifier

# %% tags=["parameters"]
rate = 0.01
hidden = 4
seed = 0

# %% [markdown]
# ## The data
#
# We let a simple program, pubeval, play itself, and note each close race and its result. The inputs are scaled by the
# mean and spread of the training set alone, so that nothing leaks from the other two.

# %%
FEATURES = ("my pips", "their pips", "my lead", "my checkers", "their checkers")
random = np.random.default_rng(seed)


def races() -> Iterator[list[int]]:
    """From each game: the features of the first position without contact, and whether the side on roll won."""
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


data = np.array(list(islice(races(), 1500)))
raw, y = data[:, :-1], data[:, -1]
train, dev, test = np.split(np.arange(len(data)), [900, 1200])
x = (raw - raw[train].mean(axis=0)) / raw[train].std(axis=0)
print(table((*FEATURES, "I won"), data[:4], left=0))
print(f"{len(train)} races to train on, {len(dev)} to develop with, and {len(test)} to test.")

# %% [markdown]
# ## Seven models
#
# - A **table** remembers each example, and guesses the commoner class for anything new.
# - **Nearest neighbours** copy the most similar example, or take a vote of several.
# - A **decision tree** asks a few questions, each about one input.
# - A **support vector machine** (SVM) leaves the widest gap between the classes. It has a lesson of its own.
# - The **network** has an output for each class. A **softmax** turns their sums into chances that add up to 1: each is
#   exp(sum), divided by the total of those.
#
# One development set is a noisy judge. **Cross-validation** cuts the training set in five, and tests on each part a
# model that learned from the other four.


# %%
class Table(ClassifierMixin, BaseEstimator):
    def fit(self, x: NDArray, y: NDArray) -> Table:
        self.seen_, self.usual_ = dict(zip(map(tuple, x), y, strict=True)), round(y.mean())
        return self

    def predict(self, x: NDArray) -> NDArray:
        return np.array([self.seen_.get(tuple(row), self.usual_) for row in x])


def scores(model: Any, rows: NDArray = train) -> list[float]:
    """Learn from these rows. Returns the accuracy on them, and on the development set."""
    model.fit(x[rows], y[rows])
    return [float(model.score(x[part], y[part])) for part in (rows, dev)]


models = {
    "table lookup": Table(),
    "1 neighbour": KNeighborsClassifier(1),
    "25 neighbours": KNeighborsClassifier(25),
    "decision tree": DecisionTreeClassifier(max_depth=3, random_state=seed),
    "linear SVM": SVC(kernel="linear"),
    "Gaussian SVM": SVC(),
    "network": NetworkClassifier(hidden, "tanh", learning_rate_init=rate, max_iter=5000, random_state=seed),
}
results = {name: [*scores(m), float(cross_val_score(m, x[train], y[train]).mean())] for name, m in models.items()}
rows = [(name, *(f"{score:.1%}" for score in row)) for name, row in results.items()]
print(table(("Model", "Training", "Development", "Cross-validation"), rows))

# %% [markdown]
# ## The test, taken once
#
# A **confusion matrix** counts each pair of truth and prediction, so it shows which way the mistakes go.

# %%
best = max(results, key=lambda name: results[name][1])
confusion = confusion_matrix(y[test], models[best].predict(x[test]))
accuracy = confusion.trace() / len(test)
doubt = 1.96 * np.sqrt(accuracy * (1 - accuracy) / len(test))
print(f"The development set picks: {best}.")
print(f"On the test set it scores {accuracy:.1%} ± {100 * doubt:.1f} (95% interval).")
print(table(("", "Predicted loss", "Predicted win"), [("Lost", *confusion[0]), ("Won", *confusion[1])]))

# %%
with picture(2, size=(5.2, 3.8)) as (diagram, grid):
    draw_model(diagram, "The network", models["network"].model_, ["I lose", "I win"])
    ConfusionMatrixDisplay(confusion, display_labels=["lost", "won"]).plot(ax=grid, cmap="Blues", colorbar=False)
    grid.set(title=f"The test set: {best}", xlabel="Predicted", ylabel="Truth")

# %% [markdown]
# ## Overfitting
#
# A model **overfits** when it learns the luck in its examples. Its training score then rises while its score on new
# data falls. The cures are more examples, a simpler model, stopping early, and **weight decay**, which pulls every
# weight a little toward zero at each step.
#
# The lower pictures follow the **loss** that the network goes down: the cross-entropy, or minus the logarithm of the
# chance that it gave to the right class. It punishes being sure and wrong.

# %%
sizes, depths = [8, 20, 50, 100, 250, 800], range(1, 16)
by_size = []
for size in sizes:  # One small sample can be lucky, so each point is the mean of ten.
    samples = StratifiedShuffleSplit(10, train_size=size, random_state=seed).split(x[train], y[train])
    by_size.append(np.mean([scores(clone(models["network"]), train[sample]) for sample, _ in samples], axis=0))
by_depth = [scores(DecisionTreeClassifier(max_depth=depth, random_state=seed)) for depth in depths]

# A large network, on few examples, for a long time.
one_hot, few, histories = np.eye(2)[y], train[:100], {}
for decay in 0, 0.03:
    histories[decay] = history = Model([5, 50, 2], ["relu", "softmax"], seed).fit(
        x[few],
        one_hot[few],
        rate=rate,
        epochs=300,
        batch=None,
        adam=True,
        weight_decay=decay,
        loss="cross_entropy",
        validation=(x[dev], one_hot[dev]),
    )
    lowest, last = min(history.validation_losses), history.validation_losses[-1]
    print(f"Weight decay {decay:g}: the development loss is {lowest:.2f} at its lowest, and ends at {last:.2f}.")

# %%
with picture(2, 2, (4.6, 3.2)) as ((left, right), below):
    left.semilogx(sizes, by_size, "o-", label=["training", "development"])
    left.set(title="The network's learning curve", xlabel="Training examples", ylabel="Accuracy")
    left.set_xticks(sizes, sizes)
    left.minorticks_off()
    right.plot(depths, by_depth, "o-", label=["training", "development"])
    right.set(title="A deep tree overfits", xlabel="Depth of the tree", ylabel="Accuracy")
    left.legend()
    right.legend()
    for axes, (decay, history) in zip(below, histories.items(), strict=True):
        draw_losses(axes, history.losses, history.validation_losses, "development")
        axes.set_title(f"50 units, {len(few)} examples, weight decay {decay:g}")
    below[1].sharey(below[0])

# %% [markdown]
# ## Inside a tree
#
# A tree can be read out as a **decision list**: the first rule that fits gives the answer. This one has depth 2.


# %%
def decision_list(tree: Any, node: int, limits: dict[str, float]) -> Iterator[str]:
    """A rule per leaf. They are read in order, so a rule need not repeat the tests that earlier ones failed."""
    if tree.children_left[node] < 0:
        conditions = [f"{feature} <= {limit:.1f}" for feature, limit in limits.items()]
        outcome = f"I win {tree.value[node, 0, 1]:.0%} of the time"
        yield f"if {' and '.join(conditions)}: {outcome}" if conditions else f"otherwise: {outcome}"
        return
    question = {FEATURES[tree.feature[node]]: tree.threshold[node]}
    yield from decision_list(tree, tree.children_left[node], limits | question)
    yield from decision_list(tree, tree.children_right[node], limits)


small_tree = DecisionTreeClassifier(max_depth=2, random_state=seed).fit(raw[train], y[train])
rules = list(decision_list(small_tree.tree_, 0, {}))
print("\n".join(rules))

# %% [markdown]
# A tree can pick its questions by **entropy**, the bits of doubt about the class: minus the sum of `p × log₂ p` over
# the classes. The best question leaves the least, on average. Russell and Norvig's example has twelve visits to a
# restaurant. Did people wait for a table? We split on how full it was.

# %%
PATRONS = {"none": (0, 2), "some": (4, 0), "full": (2, 4)}


def entropy(counts: Any) -> float:
    shares = np.array([count for count in counts if count]) / sum(counts)
    return float((shares * np.log2(1 / shares)).sum())


groups = np.array(list(PATRONS.values()))
print(table(("Patrons", "Yes", "No", "Entropy"), [(name, *g, f"{entropy(g):.3f}") for name, g in PATRONS.items()]))
gain = entropy(groups.sum(axis=0)) - sum(entropy(group) * group.sum() / groups.sum() for group in groups)
patrons_right = int(groups.max(axis=1).sum())
print(f"The split gets {patrons_right} of {groups.sum()} right, and gains {gain:.3f} bits.")

# %% [markdown]
# ## How an SVM bends a line
#
# No line separates the inside of a circle from the outside. But map each point to `(x₁², x₂², √2·x₁x₂)`, and a plane
# does. For a circle the third number is not even needed, so we can draw the mapped points flat.

# %%
points = random.uniform(-1.5, 1.5, (300, 2))
points = points[abs(np.hypot(*points.T) - 1) > 0.08]
inside = np.hypot(*points.T) < 1


def lift(points: NDArray) -> NDArray:
    return np.column_stack([points**2, np.sqrt(2) * points.prod(axis=1)])


flat, squares, lifted = (SVC(kernel="linear", C=100) for _ in range(3))
flat_score = flat.fit(points, inside).score(points, inside)
lifted_score = lifted.fit(lift(points), inside).score(lift(points), inside)
print(f"A line sorts {flat_score:.0%} of the points. After the map, a plane sorts {lifted_score:.0%}.")

# %%
with picture(2) as (after, before):
    draw_points(after, "After the map, a line will do", points**2, inside, 0.1)
    squares.fit(points**2, inside)
    draw_line(after, np.append(squares.coef_, squares.intercept_))
    after.set(xlabel="x₁²", ylabel="x₂²", aspect="equal")
    before.set_aspect("equal")
    draw_decision(before, "The plane, mapped back", lambda p: lifted.predict(lift(p)), points, inside, 0.1)

# %% tags=["figures"]
columns = "training", "development", "cross_validation"
figures = {
    "models": {name: dict(zip(columns, row, strict=True)) for name, row in results.items()},
    "best": best,
    "test_accuracy": float(accuracy),
    "confusion": confusion.tolist(),
    "decision_list": rules,
    "tree_by_depth": by_depth,
    "last_development_loss_by_decay": {f"{d:g}": history.validation_losses[-1] for d, history in histories.items()},
    "patrons_right": patrons_right,
    "patrons_gain_bits": float(gain),
    "circle_accuracy_flat": flat_score,
    "circle_accuracy_mapped": lifted_score,
}

# %% [markdown] tags=["exercise"]
# **1. Softmax.** Turn the outputs' weighted sums into chances. Make it work for sums in the thousands too: adding one
# number to all the sums changes nothing.


# %% tags=["exercise"]
def softmax(sums: NDArray) -> NDArray:
    # Answer
    powers = np.exp(sums - sums.max())
    return powers / powers.sum()


check(softmax)

# %% [markdown] tags=["exercise"]
# **2. Precision and recall.** `confusion` is laid out as above. Return the share of predicted wins that were won, and
# then the share of wins that were predicted.


# %% tags=["exercise"]
def precision_and_recall(confusion: NDArray) -> tuple[float, float]:
    # Answer
    return confusion[1, 1] / confusion[:, 1].sum(), confusion[1, 1] / confusion[1].sum()


check(precision_and_recall)

# %% [markdown] tags=["exercise"]
# **3. Nearest neighbours.** Return the label, 0 or 1, that most of the `k` rows of `examples` nearest to `point` have.
# `k` is odd.


# %% tags=["exercise"]
def neighbours_vote(examples: NDArray, labels: NDArray, point: NDArray, k: int) -> int:
    # Answer
    nearest = np.linalg.norm(examples - point, axis=1).argsort()[:k]
    return int(labels[nearest].mean() > 0.5)


check(neighbours_vote)
