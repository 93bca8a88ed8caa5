# %% [markdown]
# # The perceptron
#
# Rosenblatt's perceptron (1958) is a threshold unit that learns from its mistakes. It answers y = 1 if `w·x + b` is 0
# or more, and 0 if not. Then it is told the target t:
#
#     w += rate × (t - y) × x
#
# A right answer changes nothing. If it should have fired, x is added to the weights, and if it should not have, x is
# taken away. A constant 1 is appended to x, so the bias b learns like any other weight.

# %%
import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import BITS, GATES, draw_decision, draw_key, draw_line, picture, show, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import History, Model
from tdgammon.text import table

# %% tags=["parameters"]
task = "example"  # Or one of: and, or, nand, nor, xor, two-of-three, t-or-h.
rate = 1.0

# %% [markdown]
# ## A unit that needs no teaching
#
# This one is AND already, so the rule would leave it alone.

# %%
given = Model.from_weights([[[2], [2], [-3]]], "threshold")
show(given)
print(f"(w, b) = {vector(given.weights[0])} gives {vector(given.predict(BITS))} on 00, 01, 10 and 11.")

# %% [markdown]
# ## Learning from zeros
#
# An **epoch** is one pass through the examples. The rule stops after an epoch with no mistake. Here is each update.
# From zeros, the rate only scales the weights, though with a rate such as 0.1 rounding can tip a sum that should be
# exactly 0.

# %%
TRIPLES = np.array(list(product((0, 1), repeat=3)))
# T and H on a 3×3 grid, each also with any one pixel flipped.
T, H = np.array([1, 1, 1, 0, 1, 0, 0, 1, 0]), np.array([1, 0, 1, 1, 1, 1, 1, 0, 1])
SMUDGES = np.vstack([np.zeros(9, int), np.eye(9, dtype=int)])
# The inputs and the targets.
TASKS = {
    "example": (np.array([[2, 2], [1, -2], [-2, 2], [-1, 1]]), np.array([0, 1, 0, 1])),
    **{gate: (BITS, np.array(truth)) for gate, truth in GATES.items()},
    "two-of-three": (TRIPLES, (TRIPLES.sum(axis=1) >= 2).astype(int)),
    "t-or-h": (np.vstack([T ^ SMUDGES, H ^ SMUDGES]), np.repeat([1, 0], len(SMUDGES))),
}


# %%
class Run(NamedTuple):
    unit: Model
    history: History
    path: list[list[float]]  # The weights at the start, and after each update.
    mistakes: list[int]  # The example that caused each update.
    right: int


def learn(inputs: NDArray, targets: NDArray) -> Run:
    unit = Model([inputs.shape[1], 1], "threshold", scale=0)
    path, mistakes = [unit.weights[0].ravel().tolist()], []

    def note(rows: NDArray) -> None:
        weights = unit.weights[0].ravel().tolist()
        if weights != path[-1]:
            path.append(weights)
            mistakes.append(rows[0])

    history = unit.fit(inputs, targets, "perceptron", rate=rate, epochs=1000, watch=note)
    right = int((unit.predict(inputs).ravel() == (targets > 0)).sum())
    return Run(unit, history, path, mistakes, right)


inputs, targets = TASKS[task]
run = learn(inputs, targets)
for number, row in enumerate(run.mistakes, 1):
    *w, b = np.round(run.path[number], 6) + 0
    print(f"{number:2}. x = {vector(inputs[row]):8} should give {targets[row]}: w = {vector(w, 6)}, b = {b:g}")
print(f"On '{task}' it {run.history}.")

# %% [markdown]
# ## The line moves
#
# Each update turns and shifts the line toward putting the mistaken point on its proper side. One update may not be
# enough, and it may spoil points that were right. With all weights zero there is no line yet: the unit fires
# everywhere.

# %%
drawn = task if inputs.shape[1] == 2 else "example"  # Only two inputs can be drawn.
points, labels = TASKS[drawn]
moves = learn(points, labels)
updates = len(moves.mistakes)

# %%
with picture(min(updates, 4), math.ceil(updates / 4), (3, 3.4 if updates <= 4 else 2.8)) as panels:
    for step, axes in enumerate(np.ravel(panels)):
        if step >= updates:
            axes.axis("off")
            continue
        before, after = moves.path[step], moves.path[step + 1]
        unit = Model.from_weights([np.transpose([after])], "threshold")
        draw_decision(axes, f"{step + 1}. (w, b) = {vector(after)}", unit.predict, points, labels, margin=1.3)
        draw_line(axes, before, color="grey", linestyle="--", label="line before")
        draw_line(axes, after, label="line after")
        axes.plot(*points[moves.mistakes[step]], "o", color="C1", fillstyle="none", markersize=17, label="mistake")
        draw_key(axes)
    axes.figure.suptitle(f"Learning '{drawn}'")

# %% [markdown]
# ## Targets of -1 and 1
#
# Many books give the targets as ±1 and write the rule as: on a mistake, `w += rate × t × x`. It is the same rule.

# %%
signed = learn(inputs, 2 * targets - 1)
print(f"With ±1 targets: {len(signed.mistakes)} updates, ending at (w, b) = {vector(signed.path[-1])}.")

# %% [markdown]
# ## What one unit can learn
#
# If some line separates the two classes, the rule finds one after a finite number of mistakes. That is the **perceptron
# convergence theorem**. If none does, as for XOR, the weights come back to where they were and go round for ever.

# %%
runs = {name: learn(*examples) for name, examples in TASKS.items()}
rows = [(name, r.history.outcome, len(r.mistakes), f"{r.right} of {len(TASKS[name][1])}") for name, r in runs.items()]
print(table(("Task", "Outcome", "Updates", "Right"), rows))

# %%
with picture(3, size=(3.2, 3.2)) as panels:
    for axes, name in zip(panels, ("and", "or", "xor"), strict=True):
        draw_decision(axes, f"{name.upper()}: {runs[name].right} of 4 right", runs[name].unit.predict, *TASKS[name])

# %% tags=["figures"]
results = {
    name: {"outcome": r.history.outcome, "updates": len(r.mistakes), "right": r.right}
    | {"examples": len(TASKS[name][1]), "weights": r.path[-1][:-1], "bias": r.path[-1][-1]}
    for name, r in runs.items()
}
figures = {"task": task, **results[task], "given_weights_outputs": given.predict(BITS).ravel().tolist()}
figures |= {"tasks": results, "path": run.path, "path_with_signed_targets": signed.path}

# %% [markdown] tags=["exercise"]
# **1. The rule.** Return the weights after one example. `x` already ends in the constant 1, so the last weight is the
# bias. The target is 0 or 1.


# %% tags=["exercise"]
def perceptron_step(weights: NDArray, x: NDArray, target: int, rate: float) -> NDArray:
    # Answer
    output = int(weights @ x >= 0)
    return weights + rate * (target - output) * x


check(perceptron_step)

# %% [markdown] tags=["exercise"]
# **2. The line.** `weights` is (w₁, w₂, b). Return the x₂ at which the boundary passes this x₁.


# %% tags=["exercise"]
def boundary(weights: NDArray, x1: float) -> float:
    # Answer
    w1, w2, b = weights
    return -(w1 * x1 + b) / w2


check(boundary)

# %% [markdown] tags=["exercise"]
# **3. A way round XOR.** Invent a third input, computed from the two bits, with which a perceptron can learn XOR. Using
# XOR itself would be cheating: do it with arithmetic.


# %% tags=["exercise"]
def third_input(x1: int, x2: int) -> float:
    # Answer
    return x1 * x2


check(third_input)
