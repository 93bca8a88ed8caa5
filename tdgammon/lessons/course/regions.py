# %% [markdown]
# # What hidden units carve out
#
# A threshold unit cuts the plane in two. Let several feed a unit that fires only when all of them do, and the network
# fires on the part that their halves share: a **convex region**. One more layer could join such regions with an OR, and
# so come as near as you like to any shape.

# %%
import numpy as np

from tdgammon.lessons.blackboard import BITS, GATES, draw_decision, draw_line, draw_model, picture, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model

# %% tags=["parameters"]
rate = 0.2
seed = 0

# %% [markdown]
# ## Four sides and an AND
#
# Each hidden unit guards one side of the diamond `|x₁| + |x₂| <= 1`. The output has weights of 1 and a bias of -3.5, so
# three votes are not enough.

# %%
# A column for each unit. The last row holds the biases.
SIDES = np.array([[-1, -1, 1, 1], [-1, 1, -1, 1], [1, 1, 1, 1]])
ALL_FOUR = np.array([[1], [1], [1], [1], [-3.5]])
sides, diamond = Model.from_weights([SIDES], "threshold"), Model.from_weights([SIDES, ALL_FOUR], "threshold")

for point in (0, 0), (0.4, -0.5), (0.8, 0.8), (-1.5, 0):
    votes = sides.predict(point)
    total, verdict = np.append(votes, 1) @ ALL_FOUR[:, 0], "inside" if diamond.predict(point).item() else "outside"
    print(f"x = {vector(point):12} sides {vector(votes)}   output's sum {total:4}: {verdict}")

points = np.random.default_rng(seed).uniform(-1.5, 1.5, (300, 2))
inside = abs(points).sum(axis=1) <= 1
agreement = float((diamond.predict(points).ravel() == inside).mean())
print(f"It agrees with |x₁| + |x₂| <= 1 on {agreement:.0%} of {len(points)} random points.")

# %%
with picture(2, size=(4.6, 4)) as (diagram, plane):
    draw_model(diagram, "Four threshold units and an AND", diamond)
    draw_decision(plane, "Each hidden unit is one line", diamond.predict, points, inside, margin=0.1)
    for side in SIDES.T:
        draw_line(plane, side, color="grey", linewidth=1)

# %% [markdown]
# ## A unit of another shape
#
# A **Gaussian** unit answers exp(-sum²). It fires where its sum is near zero, which is a stripe and not a half of the
# plane. So a single one can solve XOR. We teach it by the delta rule. From some starts that ends in a local minimum,
# and then we try the next seed.

# %%
for start in range(seed, seed + 20):
    gaussian = Model([2, 1], "gaussian", start)
    history = gaussian.fit(BITS, GATES["xor"], "delta", rate=rate, epochs=2000, tolerance=0.001)
    outputs, verdict = gaussian.predict(BITS).ravel(), "solved" if history.converged else "not solved"
    print(f"Seed {start}: (w, b) = {vector(gaussian.weights[0], 2)} gives {vector(outputs, 2)}: {verdict}")
    if history.converged:
        break

# %%
with picture(2, size=(4, 3.5)) as (diagram, plane):
    draw_model(diagram, "One Gaussian unit", gaussian)
    draw_decision(plane, f"XOR: {verdict}", gaussian.predict, BITS, GATES["xor"])

# %% tags=["figures"]
figures = {"diamond_agreement": agreement, "gaussian_outputs": outputs.tolist()}

# %% [markdown] tags=["exercise"]
# **1. A triangle.** Its corners are (0, 0), (2, 0) and (0, 1). Return a row `[w₁, w₂, b]` for each of three threshold
# units, so that all three fire inside it and nowhere else.


# %% tags=["exercise"]
def triangle() -> list[list[float]]:
    # Answer
    return [[1, 0, 0], [0, 1, 0], [-1, -2, 2]]


check(triangle)

# %% [markdown] tags=["exercise"]
# **2. A stripe by hand.** Return `[w₁, w₂, b]` for a Gaussian unit that gives more than 0.9 where XOR is 1, and less
# than 0.1 where it is 0. Start from the line on which the sum should be zero.


# %% tags=["exercise"]
def stripe() -> list[float]:
    # Answer
    return [2, 2, -2]


check(stripe)
