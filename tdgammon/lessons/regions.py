"""A threshold unit cuts the plane in two. Four of them, feeding a unit that fires
only when all four do, enclose a convex region. A Gaussian unit, exp(-sum²), is
different: it fires on a stripe. So a single one can solve XOR.
"""

import numpy as np

from tdgammon.lessons.blackboard import BITS, GATES, Blackboard, Figures, draw_decision, vector
from tdgammon.supervised import Model

# A column for each side of the diamond |x₁| + |x₂| <= 1. The last row holds the biases.
SIDES = [[-1, -1, 1, 1], [-1, 1, -1, 1], [1, 1, 1, 1]]
ALL_FOUR = [[1.0], [1.0], [1.0], [1.0], [-3.5]]


def run(blackboard: Blackboard, rate: float = 0.2, seed: int = 0) -> Figures:
    sides, diamond = Model.from_weights([SIDES], "threshold"), Model.from_weights([SIDES, ALL_FOUR], "threshold")
    blackboard.heading("Four sides and an AND, with weights 1 and bias -3.5")
    for point in (0, 0), (0.4, -0.5), (0.8, 0.8), (-1.5, 0):
        votes = sides.predict(point)
        verdict = "inside" if diamond.predict(point).item() else "outside"
        blackboard.say(
            f"x = {vector(point):12} sides {vector(votes)}   {votes.sum():g} - 3.5 = {votes.sum() - 3.5:4}: {verdict}"
        )
    points = np.random.default_rng(seed).uniform(-1.5, 1.5, (300, 2))
    inside = abs(points).sum(axis=1) <= 1
    agreement = float((diamond.predict(points).ravel() == inside).mean())
    blackboard.say(f"It agrees with |x₁| + |x₂| <= 1 on {agreement:.0%} of {len(points)} random points.")

    blackboard.heading("One Gaussian unit learns XOR by the delta rule")
    # From some starts the descent ends in a local minimum, so try others.
    for start in range(20):
        gaussian = Model([2, 1], "gaussian", seed + start)
        history = gaussian.fit(BITS, GATES["xor"], "delta", rate=rate, epochs=2000, tolerance=0.001)
        outputs = gaussian.predict(BITS).ravel()
        verdict = "solved" if history.converged else "stuck"
        blackboard.say(
            f"Start {start + 1}: (w, b) = {vector(gaussian.weights[0], 2)} gives {vector(outputs, 2)}: {verdict}"
        )
        if history.converged:
            break

    with blackboard.picture(2) as (left, right):
        draw_decision(left, "Four threshold units and an AND", diamond.predict, points, inside, margin=0.1)
        draw_decision(right, "One Gaussian unit on XOR", gaussian.predict, BITS, GATES["xor"])
    return {"diamond_agreement": agreement, "gaussian_outputs": outputs.tolist()}
