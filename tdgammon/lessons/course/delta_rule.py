# %% [markdown]
# # The delta rule
#
# Real classes overlap, and then the perceptron never stops making updates. Widrow and Hoff's **Adaline** (1960) takes
# the error before the threshold. Its targets t are ±1, and it updates on every example, right or wrong:
#
#     w += rate × (t - sum) × x        where sum = w·x + b
#
# That is a step down the slope of the squared error, `(t - sum)² / 2`. So the rule has somewhere to go even when no
# line separates the classes: to the weights with the least squared error.

# %%
import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import draw_decision, draw_model, picture, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import table

# %% tags=["parameters"]
rate = 0.02
seed = 0

# %% [markdown]
# ## The first updates, on two overlapping clouds

# %%
SAMPLES, EPOCHS = 200, 60
labels = np.arange(SAMPLES) % 2
signs = 2 * labels - 1
inputs = np.random.default_rng(seed).normal(size=(SAMPLES, 2)) + np.outer(signs, [0.9, 0.6])

unit = Model([2, 1], "linear", scale=0)
for x, target in zip(inputs[:4], signs[:4], strict=True):
    total = unit.predict(x).item()
    unit.fit(x, target, "delta", rate=rate, epochs=1)
    print(f"x = {vector(x, 2):15} t = {target:2}  sum = {total:6.3f}   (w, b) = {vector(unit.weights[0])}")

# %% [markdown]
# ## Adaline against the perceptron
#
# Both start from zeros, and see the examples in the same order at the same rate. Then both start again at a twentieth
# of that rate. Each example jolts Adaline's weights in proportion to the rate, so a lower rate calms it. The perceptron
# gains nothing: a lower rate shrinks all its weights alike, which leaves its line exactly where it was.

# %%
rates, mistakes = [rate, rate / 20], []
for each_rate in rates:
    adaline, perceptron = Model([2, 1], "linear", seed, scale=0), Model([2, 1], "threshold", seed, scale=0)
    path, counts = [np.zeros(3)], []
    for _ in range(EPOCHS):
        adaline.fit(inputs, signs, "delta", rate=each_rate, epochs=1)
        perceptron.fit(inputs, signs, "perceptron", rate=each_rate, epochs=1, shuffle=True)
        path.append(adaline.weights[0].ravel().copy())
        answers = adaline.predict(inputs).ravel() >= 0, perceptron.predict(inputs).ravel()
        counts.append([(each != labels).sum() for each in answers])
    mistakes.append(np.array(counts))

late = np.array(mistakes)[:, EPOCHS // 2 :]
print(f"Mistakes out of {SAMPLES}, after each of the last {EPOCHS // 2} of {EPOCHS} epochs:")
rows = [(f"{r:g}", *(f"{c.min()} to {c.max()}" for c in both.T)) for r, both in zip(rates, late, strict=True)]
print(table(("Rate", "Adaline", "Perceptron"), rows))

# %%
with picture(2, size=(4.4, 3.2)) as panels:
    panels[1].sharey(panels[0])
    for axes, each_rate, curves in zip(panels, rates, mistakes, strict=True):
        axes.plot(range(1, EPOCHS + 1), curves, label=["Adaline", "perceptron"])
        axes.set(title=f"Both at rate {each_rate:g}", xlabel="Epoch", ylabel=f"Mistakes out of {SAMPLES}")
        axes.legend(loc="upper right")

# %% [markdown]
# ## The error surface
#
# For a linear unit the mean squared error is a bowl with one lowest point. Linear algebra finds that point directly, so
# we can see how near the rule comes.

# %%
least_squares = np.linalg.lstsq(np.column_stack([inputs, np.ones(SAMPLES)]), signs)[0]
print(f"Adaline at rate {rates[1]:g}: (w, b) = {vector(path[-1])}")
print(f"Least squares: (w, b) = {vector(least_squares)}")

# %%
with picture(3, size=(3.7, 3.5)) as (diagram, plane, surface):
    draw_model(diagram, f"Adaline at rate {rates[1]:g}", adaline)
    draw_decision(plane, "Where its sum is 0 or more", lambda x: adaline.predict(x) >= 0, inputs, labels)
    w1, w2 = np.meshgrid(np.linspace(-0.2, 0.9, 60), np.linspace(-0.2, 0.9, 60))
    sums = w1[..., None] * inputs[:, 0] + w2[..., None] * inputs[:, 1] + least_squares[2]
    surface.clabel(surface.contour(w1, w2, ((sums - signs) ** 2).mean(axis=2) / 2, 10, colors="grey"), fontsize=7)
    surface.plot(*np.array(path)[:, :2].T, ".-", label="Adaline, by epoch")
    surface.plot(*least_squares[:2], "r*", markersize=11, label="least squares")
    surface.set(title="The error surface", xlabel="w₁", ylabel="w₂")
    surface.legend(loc="lower right", framealpha=1)

# %% [markdown]
# ## The generalised delta rule
#
# A **sigmoid** is a smooth threshold: `y = 1 / (1 + exp(-sum))`. Its targets are 0 and 1. Going down the squared error
# now brings in the sigmoid's slope, which is `y(1 - y)`:
#
#     w += rate × (t - y) × y(1 - y) × x

# %%
sigmoid = Model([2, 1], "sigmoid", seed, scale=0)
sigmoid.fit(inputs, labels, "delta", rate=rate, epochs=EPOCHS)
sigmoid_mistakes = int((sigmoid.predict(inputs).ravel().round() != labels).sum())
print(f"At rate {rate:g}, a sigmoid unit ends with {sigmoid_mistakes} mistakes.")

sums = np.linspace(-6, 6, 121)
y = 1 / (1 + np.exp(-sums))
slopes = y * (1 - y)
print(f"The slope peaks at {slopes.max():g}, where the sum is {sums[slopes.argmax()]:g}: an unsure unit learns most.")

# %%
with picture(2, size=(4.2, 3)) as (diagram, curve):
    draw_model(diagram, "The sigmoid unit", sigmoid)
    curve.plot(sums, np.column_stack([y, slopes]), label=["y", "y(1 - y)"])
    curve.set(title="The sigmoid and its slope", xlabel="Weighted sum", ylabel="Value")
    curve.legend()

# %% tags=["figures"]
figures = {
    "rates": rates,
    "adaline_weights": path[-1].tolist(),
    "least_squares_weights": least_squares.tolist(),
    "adaline_late_mistakes": late[1, :, 0].tolist(),
    "perceptron_late_mistakes": late[1, :, 1].tolist(),
    "late_mistakes_at_the_higher_rate": {"adaline": late[0, :, 0].tolist(), "perceptron": late[0, :, 1].tolist()},
    "sigmoid_mistakes": sigmoid_mistakes,
    "peak_slope": float(slopes.max()),
}

# %% [markdown] tags=["exercise"]
# **1. Adaline's rule.** Return the weights after one example. `x` already ends in the constant 1. The target is ±1.


# %% tags=["exercise"]
def delta_step(weights: NDArray, x: NDArray, target: int, rate: float) -> NDArray:
    # Answer
    return weights + rate * (target - weights @ x) * x


check(delta_step)

# %% [markdown] tags=["exercise"]
# **2. The generalised rule.** The same for a sigmoid unit, whose target is 0 or 1.


# %% tags=["exercise"]
def sigmoid_step(weights: NDArray, x: NDArray, target: int, rate: float) -> NDArray:
    # Answer
    y = 1 / (1 + np.exp(-weights @ x))
    return weights + rate * (target - y) * y * (1 - y) * x


check(sigmoid_step)

# %% [markdown] tags=["exercise"]
# **3. The perfect rate.** For one example there is a rate at which a single step of Adaline's rule makes the sum equal
# the target. It depends only on `x`. Work out how a step changes the sum, and return that rate.


# %% tags=["exercise"]
def perfect_rate(x: NDArray) -> float:
    # Answer
    return 1 / (x @ x)


check(perfect_rate)
