# %% [markdown]
# # Hebb's rule
#
# Hebb (1949) proposed that a connection grows when the cells at both its ends fire together. To teach a unit that way,
# show it an input x, force its output to the target t, and change each weight:
#
#     w += rate × t × x
#
# The bias b is the weight of an extra input that is always 1. The rule never looks at what the unit itself would
# answer.

# %%
import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import BITS, GATES, draw_decision, draw_model, picture, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model

# %% tags=["parameters"]
task = "and"  # Or one of: or, nand, nor, xor.
rate = 1.0

# %% [markdown]
# ## Coding with 0 and 1
#
# We start from zeros and show each example once. Where the target is 0 the change is 0, so the unit learns nothing from
# the examples on which it should stay silent. Its weights can only grow.

# %%
truth = np.array(GATES[task])


def learn(inputs: NDArray, targets: NDArray) -> tuple[Model, int]:
    unit = Model([2, 1], "threshold", scale=0)
    for x, target in zip(inputs, targets, strict=True):
        unit.fit(x, target, "hebb", rate=rate, epochs=1)
        *w, b = unit.weights[0].ravel()
        print(f"x = {vector(x):9} target {target:2}   w = {vector(w):9} b = {b:g}")
    right = int((unit.predict(inputs).ravel() == truth).sum())
    print(f"On {task.upper()} it gets {right} of 4 right.")
    return unit, right


binary, binary_right = learn(BITS, truth)

# %% [markdown]
# ## Coding with -1 and 1
#
# Write "off" as -1. Now a weight grows when its input agrees with the target and shrinks when they disagree, so every
# example teaches. Each weight ends as a count of agreements minus disagreements: a correlation.

# %%
bipolar, bipolar_right = learn(2 * BITS - 1, 2 * truth - 1)

# %%
with picture(2, 2, (3.8, 2.8)) as panels:
    draw_model(panels[0, 0], "0/1 coding", binary)
    draw_decision(panels[1, 0], f"{binary_right} of 4 right", binary.predict, BITS, truth)
    draw_model(panels[0, 1], "±1 coding", bipolar)
    draw_decision(panels[1, 1], f"{bipolar_right} of 4 right", bipolar.predict, 2 * BITS - 1, truth, margin=1)

# %% [markdown]
# Try the task `xor`. Neither input is correlated with its target, so with ±1 coding every weight ends at zero.

# %% tags=["figures"]
figures = {
    name: {"weights": unit.weights[0][:2, 0].tolist(), "bias": unit.weights[0][2].item(), "right": right}
    for name, unit, right in [("binary", binary, binary_right), ("bipolar", bipolar, bipolar_right)]
}

# %% [markdown] tags=["exercise"]
# **1. The rule.** `inputs` has a row for each example, and `targets` a number. Start from zeros, and return the weights
# after one pass, with the bias last. `np.append(x, 1)` adds the constant input.


# %% tags=["exercise"]
def hebb_rule(inputs: NDArray, targets: NDArray, rate: float) -> NDArray:
    # Answer
    weights = np.zeros(inputs.shape[1] + 1)
    for x, target in zip(inputs, targets, strict=True):
        weights += rate * target * np.append(x, 1)
    return weights


check(hebb_rule)

# %% [markdown] tags=["exercise"]
# **2. Where it fails.** Even with ±1 coding, Hebb's rule can miss a boundary that exists. `x` holds four inputs, each 1
# or -1. Return a target for it, 1 or -1, so that one unit could get all 16 patterns right but the rule does not. Hint:
# what happens to the bias when nearly all the targets are alike?


# %% tags=["exercise"]
def hard_for_hebb(x: NDArray) -> int:
    # Answer
    return 1 if x.sum() == 4 else -1  # AND. The weights reach 2 each, too little against a bias of -14.


check(hard_for_hebb)
