# %% [markdown]
# # Backpropagation
#
# No single unit can compute XOR, but a layer of **hidden units** between the inputs and the output can. The difficulty
# is that nobody gives a hidden unit a target. Backpropagation (Rumelhart, Hinton and Williams, 1986) works out its
# share of the blame by the chain rule.
#
# A unit's **delta** is the slope of the error, `(y - t)² / 2`, with respect to its weighted sum. For sigmoid units,
# where y is the network's output and h a hidden unit's:
#
#     output unit:   delta = (y - t) × y(1 - y)
#     hidden unit:   delta = (sum of w × delta of the units it feeds) × h(1 - h)
#     every weight:  w -= rate × (delta of its unit) × (its input)

# %%
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import BITS, GATES, draw_decision, draw_model, picture, show, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import History, Model

# %% tags=["parameters"]
task = "xor"  # Or one of: and, or, nand, nor.
rate = 0.5
hidden = 3
seed = 0

# %% [markdown]
# ## One update in full
#
# The weights start at random. If they all started alike, the hidden units would get the same deltas and stay alike. In
# the diagram, each unit holds its bias b.

# %%
targets = GATES[task]
network = Model([2, hidden, 1], "sigmoid", seed)
show(network)

x, t = BITS[2], targets[2]
middle, top = network.trace(x, t)
print(f"Example   x = {vector(x)}, target t = {t}")
print(f"Forward   hidden sums {vector(middle.sums)}")
print(f"          hidden outputs h = {vector(middle.outputs)}")
print(f"          output sum {top.sums.item():.3f}, so y = {top.outputs.item():.3f}")
print(f"Backward  output delta = (y - t) y (1 - y) = {top.deltas.item():.4f}")
print(f"          hidden deltas = w × output delta × h (1 - h) = {vector(middle.deltas, 4)}")

before = [matrix.copy() for matrix in network.weights]
network.fit(x, t, rate=rate, epochs=1)
for layer, (old, new) in enumerate(zip(before, network.weights, strict=True)):
    for unit in range(old.shape[1]):
        name = "Output  " if layer else f"Hidden {unit + 1}"
        print(f"{name}  (w, b) = {vector(old[:, unit])} -> {vector(new[:, unit])}")

# %% [markdown]
# ## Is the gradient right?
#
# There is a slow way to find each slope: nudge one weight up and down, and see how the error changes. Always check a
# new piece of backpropagation against it.

# %%
NUDGE, gradient_error = 0.02, 0.0
for matrix, gradient in zip(network.weights, network.gradient(BITS, targets), strict=True):
    for index in np.ndindex(matrix.shape):
        weight, errors = matrix[index], []
        for change in NUDGE, -NUDGE:
            matrix[index] = weight + change
            errors.append(network.loss(BITS, targets))
        matrix[index] = weight
        gradient_error = max(gradient_error, abs((errors[0] - errors[1]) / (2 * NUDGE) - float(gradient[index])))
print(f"Nudging each weight gives the same slopes as backprop, to within {gradient_error:.1e}.")

# %% [markdown]
# ## Three kinds of hidden unit
#
# The output is a sigmoid each time. A **tanh** unit is a sigmoid stretched to run from -1 to 1. Linear hidden units add
# nothing, since a weighted sum of weighted sums is still a weighted sum. With curved ones the error surface is no
# longer a bowl, and descent can come to rest in a **local minimum**, or on a plateau so flat that it looks like one.
# The cure is another random start, or more hidden units.

# %%
EPOCHS, GOAL = 10_000, 0.001


def learn(kind: str, start: int) -> tuple[Model, History]:
    model = Model([2, hidden, 1], [kind, "sigmoid"], start)
    return model, model.fit(BITS, targets, rate=rate, epochs=EPOCHS, tolerance=GOAL)


def diagnose(kind: str, history: History, right: int) -> str:
    if history.converged:
        return "solved"
    if task == "xor" and (kind == "linear" or hidden == 1):
        return "impossible with one line"
    if right == 4 or np.mean(history.losses[-500:]) < 0.95 * np.mean(history.losses[-2500:-2000]):
        return "still learning"
    return "stuck in a local minimum or on a plateau"


runs = {kind: learn(kind, seed) for kind in ("linear", "sigmoid", "tanh")}
results: dict[str, dict[str, Any]] = {}
print(f"{task.upper()} wants {vector(targets)}. Hidden units: {hidden}.")
for kind, (model, history) in runs.items():
    outputs = model.predict(BITS).ravel()
    right = int((outputs.round() == targets).sum())
    verdict, epochs = diagnose(kind, history, right), len(history.losses)
    results[kind] = {"outputs": outputs.tolist(), "right": right, "epochs": epochs, "verdict": verdict}
    print(f"{kind:8} {vector(outputs, 2)} after {epochs:,} epochs:\n{'':8} {verdict}")
    if verdict.startswith("stuck"):
        better = next((other for other in range(seed + 1, seed + 6) if learn(kind, other)[1].converged), None)
        results[kind]["seed_that_solves_it"] = better
        advice = f"From seed {better} it is solved." if better else "The next five seeds fail too: change the rate."
        print(" " * 8, advice)

# %%
with picture(3, 2, (4.3, 3.4)) as panels:
    for (kind, (model, _)), (above, below) in zip(runs.items(), panels.T, strict=True):
        draw_model(above, f"{kind.capitalize()} hidden units", model)
        title = f"{results[kind]['right']} of 4 right\n{results[kind]['verdict']}"
        draw_decision(below, title, model.predict, BITS, targets)

# %%
with picture(size=(6, 3.3)) as axes:
    for kind in runs:
        losses = runs[kind][1].losses
        axes.loglog(range(1, len(losses) + 1), losses, label=kind)
    axes.set(title="Learning curves", xlabel="Epoch", ylabel="Half the squared error")
    axes.legend()

# %% tags=["figures"]
figures = {"task": task, "gradient_error": gradient_error, "units": results}

# %% [markdown] tags=["exercise"]
# **1. The forward pass.** All the units are sigmoids. `first` holds the hidden layer's weights and `second` the output
# layer's. Each has a column per unit, a row per input, and the biases as its last row. So a layer's sums are
# `np.append(x, 1) @ first`. Return the outputs.


# %% tags=["exercise"]
def forward(x: NDArray, first: NDArray, second: NDArray) -> NDArray:
    # Answer
    h = 1 / (1 + np.exp(-np.append(x, 1) @ first))
    return 1 / (1 + np.exp(-np.append(h, 1) @ second))


check(forward)

# %% [markdown] tags=["exercise"]
# **2. The backward pass.** `target` has a number for each output. Return the gradient of the error for `first` and for
# `second`: two matrices of the same shapes, holding delta × input for each weight. `np.outer` helps. The biases' row
# passes no blame back.


# %% tags=["exercise"]
def backprop(x: NDArray, target: NDArray, first: NDArray, second: NDArray) -> tuple[NDArray, NDArray]:
    # Answer
    h = 1 / (1 + np.exp(-np.append(x, 1) @ first))
    y = 1 / (1 + np.exp(-np.append(h, 1) @ second))
    output_deltas = (y - target) * y * (1 - y)
    hidden_deltas = second[:-1] @ output_deltas * h * (1 - h)
    return np.outer(np.append(x, 1), hidden_deltas), np.outer(np.append(h, 1), output_deltas)


check(backprop)

# %% [markdown] tags=["exercise"]
# **3. Two linear layers are one.** If no unit has a sigmoid, one layer can do the work of `first` and `second`
# together. Return its matrix, with the biases as the last row.


# %% tags=["exercise"]
def one_layer(first: NDArray, second: NDArray) -> NDArray:
    # Answer
    merged = first @ second[:-1]
    merged[-1] += second[-1]
    return merged


check(one_layer)
