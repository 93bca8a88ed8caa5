# %% [markdown]
# # Learning without a teacher
#
# A network needs no labels if its target is its own input. That would be mere copying, but an **autoencoder** has to
# pass everything through a **bottleneck** of a few hidden units. It must invent a short code for its data.

# %%
import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import draw_key, draw_model, picture, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model

# %% tags=["parameters"]
rate = 0.3
hidden = 3
seed = 0

# %% [markdown]
# ## Eight patterns through a bottleneck
#
# Each pattern has one of eight inputs on. Three bits are enough to number eight things, and with three hidden units the
# network finds something much like that. It is free to use the values between 0 and 1 as well.

# %%
patterns, coder = np.eye(8), Model([8, hidden, 8], "sigmoid", seed)
coder.fit(patterns, patterns, rate=rate, epochs=3000, loss="cross_entropy")
codes = np.array([coder.trace(pattern, pattern)[0].outputs for pattern in patterns])
answers = coder.predict(patterns).argmax(axis=1)
for pattern, code, answer in zip(patterns.astype(int), codes, answers, strict=True):
    print(f"{''.join(map(str, pattern))} -> {' '.join(f'{x:.2f}' for x in code)} -> output {answer + 1}")

# %%
with picture(2, size=(4.4, 3.6)) as (diagram, grid):
    draw_model(diagram, "The autoencoder", coder)
    image = grid.imshow(codes, "Blues", aspect="auto", vmin=0, vmax=1, extent=(0.5, hidden + 0.5, 8.5, 0.5))
    grid.figure.colorbar(image, label="Activity")
    grid.set(title="The code that it invented", xlabel="Hidden unit", ylabel="Pattern")
    grid.locator_params(integer=True)

# %% [markdown]
# ## Linear units find the principal components
#
# The **principal components** of some data are the directions in which it varies most. Projecting on the first two
# gives the flat picture that loses least. Our data has five dimensions and three groups, and any two of its inputs show
# only part of that. A linear autoencoder with two hidden units finds the same plane as the components, though it is
# free to choose other axes within it. It is never told the groups: the colours are only for us.

# %%
random = np.random.default_rng(seed)
group = np.arange(300) % 3
centres = np.array([[1.2, 0, 0, 0, 0], [-0.7, 0.7, 0, 0, 0], [-0.5, -0.7, 0, 0, 0]])[group]
data = (centres + random.normal(0, 0.2, (300, 5))) @ np.linalg.qr(random.normal(size=(5, 5)))[0]
data -= data.mean(axis=0)

_, spreads, directions = np.linalg.svd(data, full_matrices=False)
components, kept = directions[:2], float((spreads[:2] ** 2).sum() / (spreads**2).sum())
print(f"The first two principal components hold {kept:.0%} of the variance.")

linear = Model([5, 2, 5], "linear", seed)
linear.fit(data, data, rate=rate, epochs=1000, batch=None)
plane = np.linalg.qr(linear.weights[1][:2].T)[0]
angle = float(np.degrees(np.arccos(min(np.linalg.svd(components @ plane)[1].min(), 1))))
print(f"The network's plane lies {angle:.2f} degrees from theirs.")

views = [
    ("Two of the five inputs", "Input", data[:, :2]),
    ("Projected on two components", "Principal component", data @ components.T),
    ("The network's code", "Hidden unit", data @ linear.weights[0][:-1] + linear.weights[0][-1]),
]

# %%
with picture(2, 2, (4.2, 3.3)) as panels:
    draw_model(panels[0, 0], "Five dimensions through two", linear)
    for axes, (title, axis, points) in zip(panels.flat[1:], views, strict=True):
        axes.scatter(*points.T, 8, np.array(["C0", "C1", "C2"])[group])
        axes.set(title=title, xlabel=f"{axis} 1", ylabel=f"{axis} 2")
        axes.set_aspect("equal", "datalim")

# %% [markdown]
# ## Winner takes all
#
# Another way to do without a teacher is to let units compete. Only the one whose weights lie nearest to the input
# learns, and it moves toward that input:
#
#     w += step × (x - w)
#
# So each unit drifts to the middle of a **cluster**. The step starts at the rate, or at 1 if that is less, and shrinks
# so that the units can come to rest.

# %%
clusters = np.array([[0.9, 0.5], [-0.9, 0.5], [0, -1]]) + random.normal(0, 0.15, (100, 3, 2))
turn = random.uniform(0, 2 * np.pi) + np.radians([0, 120, 240])
units = 0.3 * np.column_stack([np.cos(turn), np.sin(turn)])
trail = [units.copy()]
for time, x in enumerate(random.permutation(clusters.reshape(-1, 2))):
    winner = np.linalg.norm(x - units, axis=1).argmin()
    units[winner] += min(rate, 1) / (1 + time / 30) * (x - units[winner])
    trail.append(units.copy())

gaps = np.linalg.norm(clusters.mean(axis=0)[:, None] - units, axis=2)
for mean, nearest in zip(clusters.mean(axis=0), gaps.argmin(axis=1), strict=True):
    print(f"The unit nearest to the cluster at {vector(mean, 2)} is at {vector(units[nearest], 2)}.")

# %%
with picture(size=(4.6, 4.4)) as axes:
    axes.scatter(*clusters.reshape(-1, 2).T, 6, "lightgrey", label="data")
    axes.plot(*np.transpose(trail, (2, 0, 1)), linewidth=0.8)
    axes.scatter(*trail[0].T, 25, "black", zorder=3, label="start")
    axes.scatter(*units.T, 110, "black", marker="*", zorder=3, label="end")
    axes.set(title="Each unit's path to a cluster", xlabel="x₁", ylabel="x₂", aspect="equal")
    draw_key(axes)

# %% tags=["figures"]
figures = {
    "patterns_recovered": int((answers == np.arange(8)).sum()),
    "codes": codes.tolist(),
    "variance_kept": kept,
    "subspace_angle_degrees": angle,
    "largest_centre_error": float(gaps.min(axis=1).max()),
}

# %% [markdown] tags=["exercise"]
# **1. The best that two units can do.** Return `data` as it would be rebuilt from its first two principal components.
# This data does not have a mean of zero. Your answer is compared with a linear autoencoder's outputs.


# %% tags=["exercise"]
def rebuilt(data: NDArray) -> NDArray:
    # Answer
    mean = data.mean(axis=0)
    components = np.linalg.svd(data - mean, full_matrices=False)[2][:2]
    return (data - mean) @ components.T @ components + mean


check(rebuilt)

# %% [markdown] tags=["exercise"]
# **2. All at once.** The batch form of winner-take-all is called k-means. Give each row of `data` to its nearest unit,
# then move each unit to the mean of its rows. Return the units after one such round. Every unit wins some rows.


# %% tags=["exercise"]
def k_means_round(units: NDArray, data: NDArray) -> NDArray:
    # Answer
    winners = np.linalg.norm(data[:, None] - units, axis=2).argmin(axis=1)
    return np.array([data[winners == unit].mean(axis=0) for unit in range(len(units))])


check(k_means_round)
