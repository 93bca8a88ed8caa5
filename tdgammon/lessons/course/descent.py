# %% [markdown]
# # Ways down a narrow valley
#
# When two inputs are alike, the error surface is a narrow valley. A rate small enough for its steep walls crawls along
# its floor, and a larger one climbs the walls and **diverges**. Here one linear unit goes down one valley in six ways.
#
# - **Batch**: one step for the mean gradient of all the examples.
# - **Online**: a step for each example. Single examples can be much steeper than their mean, so it takes a quarter of
#   the rate.
# - **Momentum**: each step adds 0.7 of the step before. Swings across the valley cancel, and moves along it add up.
# - **Adaptive rate**: the rate grows by 5% after a step that helps. A step that harms is undone, and the rate is
#   halved.
# - **Fixed step**: only the gradient's direction is used. Its rate is the length of every step, and cannot be much more
#   than the width of the goal, so it takes a sixteenth.
# - **Whitened inputs**: the inputs are first made uncorrelated and equal in spread, which makes the valley a round
#   bowl.

# %%
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgammon.errors import DivergenceError
from tdgammon.lessons.blackboard import draw_key, draw_model, picture
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import table

# %% tags=["parameters"]
rate = 0.8
seed = 0

# %% [markdown]
# ## The valley
#
# The inputs spread by 1.5 along one diagonal and by only 0.2 along the other. The targets come from a linear unit,
# whose weights are the bottom of the valley.

# %%
SAMPLES, MOST_STEPS, GOAL = 40, 2000, 0.002
START, BOTTOM = np.array([-2.0, 1.0]), np.array([1.0, -0.5])

noise = np.random.default_rng(seed).normal(size=(SAMPLES, 2))
white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(SAMPLES)
stretch = np.diag([1.5, 0.2]) @ np.array([[1, 1], [1, -1]]) / np.sqrt(2)
inputs = white @ stretch
targets = inputs @ BOTTOM

# %%
with picture(3, size=(3.4, 3)) as (diagram, *planes):
    draw_model(diagram, "The unit to be found", Model.from_weights([np.append(BOTTOM, 0)[:, None]], "linear"))
    for axes, title, points in zip(planes, ("The inputs", "The same, whitened"), (inputs, white), strict=True):
        axes.scatter(*points.T, 12)
        axes.set(title=title, xlabel="x₁", ylabel="x₂", xlim=(-3.5, 3.5), ylim=(-3.5, 3.5), aspect="equal")

# %% [markdown]
# ## The race to the bottom


# %%
def descend(inputs: NDArray, start: NDArray, method: dict[str, Any]) -> tuple[NDArray, str]:
    """The weights after each step until the error is within the goal, and how that ended."""
    unit = Model([2, 1], "linear", seed, scale=0)
    unit.weights[0][:2, 0] = start
    path, errors = [start], [np.inf]

    def record(_: NDArray) -> None:
        if errors[-1] > GOAL:
            path.append(unit.weights[0][:2, 0].copy())
            errors.append(unit.loss(inputs, targets))

    epochs = MOST_STEPS if method["batch"] is None else MOST_STEPS // SAMPLES
    try:
        unit.fit(inputs, targets, "delta", epochs=epochs, tolerance=GOAL / 10, watch=record, **method)
    except DivergenceError:
        return np.array(path), "arrived" if errors[-1] <= GOAL else "diverged"
    return np.array(path), "arrived" if errors[-1] <= GOAL else "diverged" if errors[-1] > 1e6 else "gave up"


methods: dict[str, dict[str, Any]] = {
    "batch": {"rate": rate, "batch": None},
    "online": {"rate": rate / 4, "batch": 1},
    "momentum": {"rate": rate, "batch": None, "momentum": 0.7},
    "adaptive rate": {"rate": rate, "batch": None, "adaptive": True},
    "fixed step": {"rate": rate / 16, "batch": None, "fixed_step": True},
    "whitened inputs": {"rate": rate, "batch": None},
}
paths, results = {}, {}
for name, method in methods.items():
    # The whitened unit starts as the same function, and its path is turned back into the plain unit's weights.
    change = stretch if name == "whitened inputs" else np.eye(2)
    path, outcome = descend(inputs @ np.linalg.inv(change), change @ START, method)
    paths[name], steps = np.nan_to_num(path).clip(-1e4, 1e4) @ np.linalg.inv(change).T, len(path) - 1
    seen = steps * (method["batch"] or SAMPLES)
    results[name] = {"rate": method["rate"], "steps": steps, "samples_seen": seen, "outcome": outcome}

print(f"Steps until the error is below {GOAL}, or overflows, or {MOST_STEPS:,} have been taken:")
print(table(("Method", "Rate", "Steps", "Samples seen", "Outcome"), [(n, *r.values()) for n, r in results.items()]))

# %%
w1, w2 = np.meshgrid(np.linspace(-2.6, 2, 80), np.linspace(-1.4, 3, 80))
error = ((w1[..., None] * inputs[:, 0] + w2[..., None] * inputs[:, 1] - targets) ** 2).mean(axis=2) / 2
with picture(3, 2, (3.3, 3.3)) as panels:
    for axes, (name, result) in zip(panels.flat, results.items(), strict=True):
        axes.contour(w1, w2, error, np.geomspace(GOAL, 10, 9), colors="lightgrey")
        # A path that diverges is drawn until it is far outside the picture.
        near = np.logical_and.accumulate(abs(paths[name]).max(axis=1) < 8).sum()
        axes.plot(*paths[name][: near + 1].T, ".-", linewidth=0.7, markersize=3, label="steps")
        axes.plot(*START, "ko", label="start")
        axes.plot(*BOTTOM, "r*", markersize=9, label="bottom")
        title = f"{name}, rate {result['rate']:g}\n{result['outcome']} at step {result['steps']:,}"
        axes.set(title=title, xlabel="w₁", ylabel="w₂", xlim=(-2.6, 2), ylim=(-1.4, 3))
    draw_key(axes)

# %% [markdown]
# Compare the samples seen as well as the steps: an online step costs a fortieth of a batch step. The whitened path is
# drawn in the plain unit's weights. Now try a rate of 1.

# %% tags=["figures"]
figures = {"methods": results}

# %% [markdown] tags=["exercise"]
# **1. Momentum.** `velocity` is the last step. The new step is `momentum` times that, plus the plain step down this
# `gradient`. Return the new weights and the new velocity.


# %% tags=["exercise"]
def momentum_step(
    weights: NDArray, velocity: NDArray, gradient: NDArray, rate: float, momentum: float
) -> tuple[NDArray, NDArray]:
    # Answer
    velocity = momentum * velocity - rate * gradient
    return weights + velocity, velocity


check(momentum_step)

# %% [markdown] tags=["exercise"]
# **2. The speed limit.** Along an eigenvector of `inputs.T @ inputs / len(inputs)` whose eigenvalue is c, a batch step
# multiplies the distance to the bottom by 1 - rate × c. Return the rate above which batch descent diverges.
# `np.linalg.eigvalsh` gives the eigenvalues.


# %% tags=["exercise"]
def speed_limit(inputs: NDArray) -> float:
    # Answer
    return 2 / np.linalg.eigvalsh(inputs.T @ inputs / len(inputs)).max()


check(speed_limit)

# %% [markdown] tags=["exercise"]
# **3. Whitening.** Return the inputs, a row for each example, shifted and transformed so that each column has mean 0
# and variance 1, and no two are correlated. `np.linalg.eigh` of the covariance gives the directions and their
# variances.


# %% tags=["exercise"]
def whiten(inputs: NDArray) -> NDArray:
    # Answer
    centred = inputs - inputs.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(inputs))
    return centred @ directions / np.sqrt(variances)


check(whiten)
