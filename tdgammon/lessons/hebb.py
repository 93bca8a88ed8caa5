"""Hebb (1949): a connection grows when the cells at both its ends fire together.
As a rule, w += rate × input × target. With 0/1 coding a weight can only grow,
so the unit learns nothing from examples that should not fire. With ±1 coding,
disagreement shrinks a weight, and those examples teach too.
"""

import numpy as np

from tdgammon.errors import check_choice
from tdgammon.lessons.blackboard import BITS, GATES, Blackboard, Figures, draw_decision, vector
from tdgammon.supervised import Model
from tdgammon.vectors import Array


def learn(blackboard: Blackboard, inputs: Array, targets: Array, rate: float) -> Model:
    unit = Model([2, 1], "threshold", scale=0)

    def show(rows: Array) -> None:
        x, target, weights = inputs[rows[0]], targets[rows[0]], unit.weights[0]
        blackboard.say(f"x = {vector(x):9} target {target:2}   w = {vector(weights[:2]):9} b = {weights[2, 0]:g}")

    unit.fit(inputs, targets, "hebb", rate=rate, epochs=1, watch=show)
    return unit


def run(blackboard: Blackboard, task: str = "and", rate: float = 1.0) -> Figures:
    truth, figures = np.array(GATES[check_choice("the gate", task, GATES)]), {}
    with blackboard.picture(2) as panels:
        for axes, name, inputs, targets in (
            (panels[0], "0/1", BITS, truth),
            (panels[1], "±1", 2 * BITS - 1, 2 * truth - 1),
        ):
            blackboard.heading(f"{task.upper()} with {name} coding")
            unit = learn(blackboard, inputs, targets, rate)
            right = int((unit.predict(inputs).ravel() == truth).sum())
            blackboard.say(f"It gets {right} of 4 right.")
            draw_decision(axes, f"{name} coding: {right} of 4 right", unit.predict, inputs, truth)
            weights = unit.weights[0].ravel().tolist()
            figures["binary" if name == "0/1" else "bipolar"] = {
                "weights": weights[:2],
                "bias": weights[2],
                "right": right,
            }
    return figures
