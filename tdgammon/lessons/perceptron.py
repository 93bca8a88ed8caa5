"""Rosenblatt's perceptron learns only from its mistakes: w += rate × (target -
output) × x. A constant 1 is added to x, so the bias is one more weight. If a
line can separate the two classes, the rule finds one. If none can, as for XOR,
the weights go round in a cycle for ever.
"""

from itertools import product

import numpy as np

from tdgammon.errors import check_choice
from tdgammon.lessons.blackboard import BITS, GATES, Blackboard, Figures, draw_decision, vector
from tdgammon.supervised import Model
from tdgammon.vectors import Array


def letters() -> tuple[Array, Array]:
    """T and H on a 3×3 grid, each also with any one pixel flipped."""
    t, h = np.array([1, 1, 1, 0, 1, 0, 0, 1, 0]), np.array([1, 0, 1, 1, 1, 1, 1, 0, 1])
    smudges = np.vstack([np.zeros(9, int), np.eye(9, dtype=int)])
    return np.vstack([t ^ smudges, h ^ smudges]), np.repeat([1, 0], len(smudges))


TRIPLES = np.array(list(product((0, 1), repeat=3)))
TASKS = {
    "example": (np.array([[2, 2], [1, -2], [-2, 2], [-1, 1]]), np.array([0, 1, 0, 1])),
    **{gate: (BITS, np.array(truth)) for gate, truth in GATES.items()},
    "two-of-three": (TRIPLES, (TRIPLES.sum(axis=1) >= 2).astype(int)),
    "t-or-h": letters(),
}


def learn(blackboard: Blackboard, task: str, rate: float, aloud: bool) -> tuple[Model, Figures]:
    inputs, targets = TASKS[task]
    unit = Model([inputs.shape[1], 1], "threshold", scale=0)
    path = [unit.weights[0].ravel().tolist()]

    def show(rows: Array) -> None:
        if (weights := unit.weights[0].ravel().tolist()) != path[-1]:
            path.append(weights)
            if aloud:
                mistake = f"x = {vector(inputs[rows[0]]):8} should give {targets[rows[0]]}"
                blackboard.say(f"{len(path) - 1:2}. {mistake}: w = {vector(weights[:-1])}, b = {weights[-1]:g}")

    history = unit.fit(inputs, targets, "perceptron", rate=rate, epochs=1000, watch=show)
    if aloud:
        blackboard.say(f"It {history}.")
    right = int((unit.predict(inputs).ravel() == targets).sum())
    outcome = {"outcome": history.outcome, "updates": len(path) - 1, "right": right, "examples": len(targets)}
    return unit, outcome | {"weights": path[-1][:-1], "bias": path[-1][-1]}


def run(blackboard: Blackboard, task: str = "example", rate: float = 1.0) -> Figures:
    check_choice("the task", task, TASKS)
    given = Model.from_weights([[[2], [2], [-3]]], "threshold").predict(BITS).ravel()
    blackboard.heading("A unit that needs no teaching")
    blackboard.say(f"w = (2, 2), b = -3 gives {vector(given)} on 00, 01, 10 and 11: it is AND already.")

    blackboard.heading(f"Learning '{task}' from zeros, firing when the sum is 0 or more")
    units, results = {}, {}
    for name in TASKS:
        units[name], results[name] = learn(blackboard, name, rate, aloud=name == task)
    blackboard.heading("Every task")
    rows = [(name, r["outcome"], r["updates"], f"{r['right']} of {r['examples']}") for name, r in results.items()]
    blackboard.table(("Task", "Outcome", "Updates", "Right"), rows)

    drawn = task if TASKS[task][0].shape[1] == 2 and task not in ("and", "xor") else "example"
    with blackboard.picture(3) as panels:
        for axes, name in zip(panels, (drawn, "and", "xor"), strict=True):
            title = f"{name}: {results[name]['right']} of 4 right"
            draw_decision(axes, title, units[name].predict, *TASKS[name])
    return {"task": task, **results[task], "given_weights_outputs": given.tolist(), "tasks": results}
