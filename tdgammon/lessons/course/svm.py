# %% [markdown]
# # Support vector machines
#
# If one line separates two classes, many do, and the perceptron stops at the first that it finds. A support vector
# machine (SVM) takes the line with the widest **margin**: the one that stays farthest from the nearest points.
#
# Write the targets t as ±1, and demand that `t × (w·x + b)` is at least 1 for every example. The margin on each side of
# the line is then `1 / |w|`. So the SVM looks for the shortest w that meets the demands. Unlike a network with hidden
# units, that problem has no local minima.

# %%
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgammon.errors import needs_extra
from tdgammon.lessons.blackboard import draw_decision, draw_key, draw_line, draw_model, draw_points, picture, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import table

with needs_extra("this lesson", "scikit-learn"):
    from sklearn.svm import SVC

# %% tags=["parameters"]
seed = 0

# %% [markdown]
# ## The widest margin
#
# The points that touch the margin are the **support vectors**. They alone hold the line in place.

# %%
random = np.random.default_rng(seed)
signs = np.repeat([1, -1], 20)
# Two round clouds that cannot touch.
radii, angles = 1.3 * np.sqrt(random.random(40)), random.uniform(0, 2 * np.pi, 40)
points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + np.outer(signs, [1.3, 0.9]) + [0.5, 0]


def fit(points: NDArray, signs: NDArray, cost: float = 1e4) -> tuple[NDArray, NDArray]:
    """The weights with the bias last, and the rows of the support vectors."""
    machine = SVC(kernel="linear", C=cost, tol=1e-7).fit(points, signs)
    return np.append(machine.coef_, machine.intercept_), machine.support_


def draw_margin(axes: Any, weights: NDArray, supports: NDArray) -> None:
    draw_line(axes, weights, label="boundary")
    for side in -1, 1:
        shifted = weights + side * np.array([0, 0, 1])
        draw_line(axes, shifted, color="grey", linestyle="--", linewidth=1, label="margin" * (side > 0))
    axes.plot(*supports.T, "o", color="C1", fillstyle="none", markersize=10, label="support vectors")
    axes.set_aspect("equal")


weights, support = fit(points, signs)
margin = float(1 / np.linalg.norm(weights[:2]))
perceptron = Model([2, 1], "threshold", scale=0)
perceptron.fit(points, signs, "perceptron", rate=1, epochs=1000)
first_found = perceptron.weights[0].ravel()
narrow = float(abs(points @ first_found[:2] + first_found[2]).min() / np.linalg.norm(first_found[:2]))
print(f"The SVM's (w, b) = {vector(weights)} leaves a margin of {margin:.3f}.")
print(f"The perceptron's (w, b) = {vector(first_found)} leaves {narrow:.3f}.")

others = [row for row in range(len(points)) if row not in support]
shifts = [abs(fit(np.delete(points, row, 0), np.delete(signs, row))[0] - weights).max() for row in range(len(points))]
other_shift, support_shift = float(np.max(np.take(shifts, others))), float(np.max(np.take(shifts, support)))
print(f"Removing any of the other {len(others)} points moves a weight by at most {other_shift:.3f}.")
print(f"Removing one of the {len(support)} support vectors moves one by up to {support_shift:.3f}.")

# %% [markdown]
# ## The same line, by geometry
#
# Stretch a rubber band round each class: its **convex hull**. Find the shortest segment between the two hulls. The
# SVM's line crosses the middle of that segment at a right angle.


# %%
def hull(cloud: NDArray) -> list[tuple[NDArray, NDArray]]:
    """The edges: pairs of points with all the others on their left."""
    return [(a, b) for a, b in permutations(cloud, 2) if ((cloud - a) @ [a[1] - b[1], b[0] - a[0]] >= -1e-12).all()]


def nearest_on_edge(point: NDArray, a: NDArray, b: NDArray) -> NDArray:
    return a + np.clip((point - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1) * (b - a)


hulls = hull(points[signs > 0]), hull(points[signs < 0])
bridges = [
    (corner, nearest_on_edge(corner, *edge))
    for one, other in permutations(hulls)
    for corner, _ in one
    for edge in other
]
ends = np.array(min(bridges, key=lambda pair: float(np.linalg.norm(pair[0] - pair[1]))))
distances = (ends @ weights[:2] + weights[2]) * margin
length = float(np.linalg.norm(ends[0] - ends[1]))
print(f"The segment is {length:.3f} long. Its ends lie {vector(distances)} from the SVM's line.")

# %%
with picture(3, size=(3.8, 3.6)) as (diagram, left, right):
    draw_model(diagram, "An SVM is one threshold unit", Model.from_weights([weights[:, None]], "threshold"))
    draw_points(left, "The widest margin", points, signs)
    draw_margin(left, weights, points[support])
    draw_line(left, first_found, color="C2", linestyle=":", label="perceptron")
    draw_key(left)
    draw_points(right, "The hulls, and the segment between", points, signs)
    for colour, edges in zip(("C0", "C3"), hulls, strict=True):
        right.plot(*np.transpose(edges, (2, 1, 0)), colour, linewidth=1)
    draw_line(right, weights)
    right.plot(*ends.T, "C1", linewidth=3)
    right.set_aspect("equal")

# %% [markdown]
# ## A soft margin
#
# When the classes overlap, no line meets every demand. So we let points fall short, and charge for it:
#
#     minimise  |w|² / 2  +  C × (the sum of each max(0, 1 - t × (w·x + b)))
#
# A low cost C buys a wide margin, with many points inside it. All of those are support vectors.

# %%
mixed = random.normal(size=(40, 2)) + np.outer(signs, [0.9, 0.6])
soft = {}
with picture(3, size=(3.5, 3.5)) as panels:
    for axes, cost in zip(panels, (0.02, 0.2, 20), strict=True):
        line, held_by = fit(mixed, signs, cost)
        wrong = int((signs * (mixed @ line[:2] + line[2]) < 0).sum())
        soft[f"{cost:g}"] = {"margin": float(1 / np.linalg.norm(line[:2])), "supports": len(held_by), "mistakes": wrong}
        draw_points(axes, f"C = {cost:g}", mixed, signs)
        draw_margin(axes, line, mixed[held_by])
    draw_key(axes)
rows = [(name, f"{row['margin']:.2f}", row["supports"], row["mistakes"]) for name, row in soft.items()]
print(table(("C", "Margin", "Support vectors", "Mistakes"), rows))

# %% [markdown]
# ## The quadratic map, and the kernel trick
#
# Map each point to `(x₁², x₂², √2·x₁x₂)`. A plane among the mapped points is a curve among the real ones, here a tilted
# ellipse. Seen edge on, that plane is a line.
#
# The SVM uses its examples only through dot products, and the dot product of two mapped points is just (x·z)². So it
# can use that **kernel** and never make the map at all. With some other kernels, the map would have infinitely many
# dimensions.

# %%
cloud = random.uniform(-1.6, 1.6, (300, 2))
level = (cloud**2).sum(axis=1) - 1.2 * cloud.prod(axis=1)
cloud, inside = cloud[abs(level - 1) > 0.15], level[abs(level - 1) > 0.15] < 1

mapped = np.column_stack([cloud**2, np.sqrt(2) * cloud.prod(axis=1)])
plane = fit(mapped, inside)[0]
kernel = SVC(kernel="poly", degree=2, gamma=1, C=1e4, tol=1e-7).fit(cloud, inside)
sums = mapped @ plane[:3] + plane[3]
mapped_accuracy = float(((sums > 0) == inside).mean())
kernel_gap = float(abs(sums - kernel.decision_function(cloud)).max())
print(f"The plane (w, b) = {vector(plane, 2)} sorts {mapped_accuracy:.0%} of the points.")
print(f"With the kernel in place of the map, no point's sum differs by more than {kernel_gap:.3f}.")

# %%
with picture(2, size=(4.2, 3.8)) as (left, right):
    draw_decision(left, "Before the map: an ellipse", kernel.predict, cloud, inside, 0.1)
    blend = plane[:2] / plane[:2].sum()
    draw_points(right, "After it: a line", np.column_stack([mapped[:, :2] @ blend, mapped[:, 2]]), inside, 0.2)
    draw_line(right, [plane[:2].sum(), *plane[2:]])
    right.set(xlabel=f"{blend[0]:.2f} x₁² + {blend[1]:.2f} x₂²", ylabel="√2·x₁x₂")

# %% tags=["figures"]
figures = {
    "weights": weights.tolist(),
    "margin": margin,
    "perceptron_margin": narrow,
    "support_vectors": len(support),
    "shift_without_another_point": other_shift,
    "shift_without_a_support_vector": support_shift,
    "hull_gap": length,
    "hull_ends_from_boundary": distances.tolist(),
    "soft_margins": soft,
    "mapped_accuracy": mapped_accuracy,
    "kernel_gap": kernel_gap,
}

# %% [markdown] tags=["exercise"]
# **1. Two points.** With one example of each class, both are support vectors. Return the SVM's weights with the bias
# last, so that w·x + b is exactly 1 at `positive` and -1 at `negative`.


# %% tags=["exercise"]
def widest(positive: NDArray, negative: NDArray) -> NDArray:
    # Answer
    across = positive - negative
    w = 2 * across / (across @ across)
    return np.append(w, 1 - w @ positive)


check(widest)

# %% [markdown] tags=["exercise"]
# **2. The soft margin's bill.** Return the quantity that a soft margin minimises, for these weights and this cost C.


# %% tags=["exercise"]
def bill(w: NDArray, b: float, points: NDArray, signs: NDArray, cost: float) -> float:
    # Answer
    return w @ w / 2 + cost * np.maximum(0, 1 - signs * (points @ w + b)).sum()


check(bill)

# %% [markdown] tags=["exercise"]
# **3. Another kernel.** (1 + x·z)² also allows curves that are not centred on the origin. Multiply it out, and return
# the map of a point in the plane for which it is the dot product.


# %% tags=["exercise"]
def quadratic_map(x1: float, x2: float) -> list[float]:
    # Answer
    root = np.sqrt(2)
    return [1, root * x1, root * x2, x1**2, x2**2, root * x1 * x2]


check(quadratic_map)
