# %% [markdown]
# # Threshold units
#
# McCulloch and Pitts (1943) modelled a neuron as a switch. Each input is 0 or 1 and has a **weight**. The unit adds up
# its weighted inputs, and **fires** if the sum reaches its **threshold**:
#
#     y = 1 if w₁x₁ + w₂x₂ + ... >= threshold, else 0
#
# An inhibitory input is a **veto**: while it is on, the unit cannot fire. Nothing is learned yet. We set the weights.

# %%
import numpy as np
from numpy.typing import NDArray

from tdgammon.diagrams import draw_unit
from tdgammon.lessons.blackboard import BITS, draw_decision, picture
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model

# %% tags=["parameters"]
task = "all"  # Or one of: and, or, not, and-not.

# %% [markdown]
# ## Logic gates
#
# Later lessons write a unit with a **bias** b, and let it fire when the sum plus b is 0 or more. That is the same unit:
# a threshold is a negative bias. A veto is a negative weight that all the others together cannot outvote.

# %%
VETO = None
# The two weights, and the threshold.
UNITS: dict[str, tuple[list[int | None], int]] = {
    "and": ([1, 1], 2),
    "or": ([2, 2], 2),
    "not": ([VETO, 0], 0),
    "and-not": ([1, VETO], 1),
}


def build(weights: list[int | None], threshold: int) -> Model:
    veto = threshold - 1 - sum(max(weight or 0, 0) for weight in weights)
    column = [*(veto if weight is VETO else weight for weight in weights), -threshold]
    return Model.from_weights([np.transpose([column])], "threshold")


gates = {}
for gate in UNITS if task == "all" else [task]:
    weights, threshold = UNITS[gate]
    outputs = build(weights, threshold).predict(BITS).ravel().astype(int).tolist()
    gates[gate] = {"weights": weights, "threshold": threshold, "outputs": outputs}
    written = ", ".join("veto" if weight is VETO else str(weight) for weight in weights)
    print(f"{gate.upper()}: weights ({written}), threshold {threshold}")
    for inputs, output in zip(BITS, outputs, strict=True):
        terms = [(x, weight) for x, weight in zip(inputs, weights, strict=True) if weight is not VETO]
        vetoed = any(x and weight is VETO for x, weight in zip(inputs, weights, strict=True))
        working = " + ".join(f"{x}×{w}" for x, w in terms) + f" = {sum(x * w for x, w in terms)}"
        reason = "vetoed" if vetoed else f"{working} {'>=' if output else '< '} {threshold}"
        print(f"  x = ({inputs[0]}, {inputs[1]})   {reason:20} output {output}")

# %% [markdown]
# ## A unit draws a line
#
# Take the two inputs as a point in a plane. The points whose sum equals the threshold form a straight line, and the
# unit fires on that line and on one side of it. That is all that one unit can ever do. In the diagrams a blue line is a
# positive weight, a red one is negative, and Σ is the sum.

# %%
with picture(len(gates), 2, (3, 2.5)) as panels:
    for gate, (above, below) in zip(gates, panels.reshape(2, -1).T, strict=True):
        weights, threshold = UNITS[gate]
        draw_unit(above, weights, None, "threshold", f"sum ≥ {threshold}")
        above.set_title({"not": "NOT x₁", "and-not": "x₁ AND NOT x₂"}.get(gate, gate.upper()))
        unit = build(weights, threshold)
        draw_decision(below, "", unit.predict, BITS, unit.predict(BITS))

# %% tags=["figures"]
figures = {"gates": gates}

# %% [markdown] tags=["exercise"]
# **1. The unit.** Return 1 if a unit with these weights and this threshold fires on `x`, and 0 if not. `weights @ x` is
# the weighted sum.


# %% tags=["exercise"]
def threshold_unit(x: NDArray, weights: NDArray, threshold: int) -> int:
    # Answer
    return int(weights @ x >= threshold)


check(threshold_unit)

# %% [markdown] tags=["exercise"]
# **2. An alarm.** It has three inputs: a door is open, a window is open, and the owner is at home. It rings if either
# is open, unless the owner is at home. Return its three weights and then its threshold, as four numbers.


# %% tags=["exercise"]
def alarm() -> list[float]:
    # Answer
    return [1, 1, -2, 1]


check(alarm)

# %% [markdown] tags=["exercise"]
# **3. XOR from three units.** No line puts (0, 1) and (1, 0) on one side and the other two corners on the other. So let
# two units look at the inputs, and a third at their outputs. Return a row `[w₁, w₂, threshold]` for each of the three.


# %% tags=["exercise"]
def xor_circuit() -> list[list[float]]:
    # Answer
    return [[1, 1, 1], [1, 1, 2], [1, -1, 1]]  # OR, AND, and then the first but not the second.


check(xor_circuit)
