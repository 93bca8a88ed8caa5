# %% [markdown]
# # Hopfield networks and Boltzmann machines
#
# In Hopfield's network (1982) every unit feeds every other, and there are no layers. Each unit's state s is 1 or -1.
# One at a time, in any order, each takes the sign of its weighted sum. The weights are symmetric, and no unit feeds
# itself. So no such change can raise the network's **energy**:
#
#     E = -(sum over all i and j of wᵢⱼ × sᵢ × sⱼ) / 2
#
# The state rolls downhill until it rests in a valley. Hebb's rule digs a valley at each pattern that we want to store:
#
#     wᵢⱼ = (sum over the patterns of sᵢ × sⱼ) / (the number of units)

# %%
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tdgammon.diagrams import draw_loops
from tdgammon.errors import check_whole
from tdgammon.lessons.blackboard import picture
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import table

# %% tags=["parameters"]
rate = 0.2  # This and the hidden units are the Boltzmann machine's.
hidden = 2
seed = 0

# %% [markdown]
# ## Mending a damaged memory
#
# We store three pictures of 10×10 pixels, a unit for each pixel. Then we flip a fifth of each picture's pixels and let
# the network run. It finds a memory by its content, with no address.

# %%
check_whole("a Boltzmann machine's hidden units", hidden, 1, 8)  # Each one doubles the states to sum over.
random = np.random.default_rng(seed)
ART = """
##########  ##......##  ...####...
##########  ###....###  .########.
....##....  .###..###.  .##....##.
....##....  ..######..  ##......##
....##....  ...####...  ##......##
....##....  ...####...  ##......##
....##....  ..######..  ##......##
....##....  .###..###.  .##....##.
....##....  ###....###  .########.
....##....  ##......##  ...####...
"""
letters = np.array([[1 if pixel == "#" else -1 for pixel in "".join(ART.split()[start::3])] for start in range(3)])


def store(patterns: NDArray) -> NDArray:
    """Hebb's rule, with each pattern as its own target."""
    size = patterns.shape[1]
    layer = Model([size, size], "linear", scale=0)
    layer.fit(patterns, patterns, "hebb", rate=1, epochs=1)
    return layer.weights[0][:-1] * (1 - np.eye(size)) / size


def recall(weights: NDArray, state: NDArray) -> list[NDArray]:
    """The state at the start and after each change, until no unit wants to change."""
    states = [state]
    while len(unhappy := np.flatnonzero(state * (weights @ state) < -1e-9)):
        state = state.copy()
        state[random.choice(unhappy)] *= -1
        states.append(state)
    return states


memory, recalls, energies = store(letters), [], []
for name, letter in zip("TXO", letters, strict=True):
    damaged = letter * np.where(random.permutation(100) < 20, -1, 1)
    recalls.append(recall(memory, damaged))
    energies.append([float(-state @ memory @ state / 2) for state in recalls[-1]])
    print(
        f"{name}: {len(recalls[-1]) - 1} changes take the energy from {energies[-1][0]:.1f} to {energies[-1][-1]:.1f},",
        f"and leave {(recalls[-1][-1] != letter).sum()} pixels wrong.",
    )

# %%
with picture(["abcjjkk", "defjjkk", "ghijjkk"], size=(1.65, 1.3)) as (*stages, curve, matrix):
    for row, (name, states) in enumerate(zip("TXO", recalls, strict=True)):
        for column, (title, step) in enumerate({"Damaged": 0, "Half way": len(states) // 2, "At rest": -1}.items()):
            stages[3 * row + column].imshow(states[step].reshape(10, 10), cmap="Greys")
            stages[3 * row + column].set(title=title * (row == 0), xticks=[], yticks=[])
        curve.plot(energies[row], ".-", label=name)
    curve.set(title="The energy only falls", xlabel="Changes", ylabel="Energy")
    curve.locator_params(axis="x", integer=True)
    curve.legend()
    matrix.imshow(memory, cmap="RdBu", vmin=-memory.max(), vmax=memory.max())
    matrix.set(title="Weights: blue +, red -", xlabel="Unit j", ylabel="Unit i")

# %% [markdown]
# ## How much can it hold?
#
# Each pattern adds noise to the others' valleys. We store random patterns, start the network exactly at one, and see
# whether it stays near. For a very large network, theory puts a sudden collapse at about 0.14 patterns a unit (Amit,
# Gutfreund and Sompolinsky, 1985). A small network fails more gradually, and a little later.

# %%
UNITS, TRIALS = 600, 20
kept = {}
for load in 0.06, 0.1, 0.12, 0.14, 0.16, 0.18, 0.22:
    patterns = random.choice([-1.0, 1.0], (round(load * UNITS), UNITS))
    weights, trials = store(patterns), patterns[:TRIALS].copy()
    for _ in range(30):  # The trials run side by side, a unit at a time.
        for unit in random.permutation(UNITS):
            trials[:, unit] = np.where(trials @ weights[unit] >= 0, 1, -1)
    kept[load] = float(((trials != patterns[:TRIALS]).mean(axis=1) < 0.05).mean())
print(f"With {UNITS} units, the share of {TRIALS} patterns that stay 95% right:")
print(table(("Patterns a unit", *map(str, kept)), [("Recalled", *(f"{share:.0%}" for share in kept.values()))]))

# %%
with picture(size=(5.5, 3.2)) as axes:
    axes.plot(list(kept), [100 * share for share in kept.values()], "o-", label=f"{UNITS} units")
    axes.axvline(0.138, color="grey", linestyle="--", label="the limit in theory")
    axes.set(title="Recall fails when the memory is full", xlabel="Patterns a unit", ylabel="Recalled, %")
    axes.legend()

# %% [markdown]
# ## The Boltzmann machine
#
# Add chance. At **temperature** T a unit turns on with probability `1 / (1 + exp(-2 × sum / T))`, so it sometimes goes
# uphill. In the long run the network then visits each state in proportion to `exp(-E / T)`. It no longer holds memories
# but a whole distribution. Ackley, Hinton and Sejnowski (1985) added hidden units, and found how to teach it one:
#
#     wᵢⱼ += rate × (mean of sᵢsⱼ with the visible units held to the data
#                    - mean of sᵢsⱼ when all run free)
#
# Our data is the four rows of XOR's truth table. No two of its three bits are correlated, so without hidden units there
# is nothing to learn. The machine is small enough for us to sum over all its states, so those means are exact. The
# **divergence** is the gap between the two distributions, in bits: 0 when they are equal.

# %%
VISIBLE, STEPS = np.array(list(product((-1, 1), repeat=3))), 2000
wanted = (VISIBLE.prod(axis=1) < 0) / 4


def all_states(hidden: int) -> NDArray:
    """The visible units, the hidden ones, and last a unit that is always 1, whose weights are the biases."""
    return np.array([[*state, 1] for state in product((-1.0, 1.0), repeat=3 + hidden)])


def chances(weights: NDArray, states: NDArray, temperature: float = 1) -> NDArray:
    """Of each state: a row for each visible pattern, and a column for each hidden one."""
    energy = -((states @ weights) * states).sum(axis=1) / 2
    odds = np.exp((energy.min() - energy) / temperature) + 1e-300
    return (odds / odds.sum()).reshape(len(VISIBLE), -1)


def teach(hidden: int) -> tuple[NDArray, list[float]]:
    states, divergences = all_states(hidden), []
    weights = np.triu(random.normal(0, 0.3, (4 + hidden, 4 + hidden)), 1)
    weights += weights.T
    for _ in range(STEPS):
        free = chances(weights, states)
        held = free / free.sum(axis=1, keepdims=True) * wanted[:, None]
        weights += rate * (states.T * (held - free).ravel()) @ states * (1 - np.eye(len(weights)))
        shown = chances(weights, states).sum(axis=1)
        divergences.append(float(np.mean(np.log2(wanted[wanted > 0] / shown[wanted > 0]))))
    return weights, divergences


machine, with_hidden = teach(hidden)
without = teach(0)[1]
print(f"After {STEPS:,} steps at T = 1, the divergence is {with_hidden[-1]:.3f} bits.")
print(f"Without hidden units it is {without[-1]:.3f}.")

learned = {temperature: chances(machine, all_states(hidden), temperature).sum(axis=1) for temperature in (1, 5)}

# %%
with picture(3, size=(3.9, 3.6)) as (diagram, curve, bars):
    draw_loops(diagram, machine[:-1, :-1], ["v₁", "v₂", "v₃", *"h" * hidden], machine[-1, :-1])
    diagram.set_title("The machine")
    curve.semilogx(range(1, STEPS + 1), np.transpose([with_hidden, without]), label=[f"{hidden} hidden", "none hidden"])
    curve.set(title="The gap to the data", xlabel="Step", ylabel="Divergence, in bits", ylim=(0, None))
    curve.legend()
    for place, (name, shares) in enumerate({"data": wanted, "T = 1": learned[1], "T = 5": learned[5]}.items()):
        bars.bar(np.arange(8) + 0.28 * (place - 1), shares, 0.28, color=("grey", "C0", "C3")[place], label=name)
    bars.set_xticks(range(8), [f"{pattern:03b}" for pattern in range(8)])
    bars.set(title="Heat blurs what it learned", xlabel="Visible units", ylabel="Probability", ylim=(0, 0.32))
    bars.legend(ncols=3, loc="upper center", columnspacing=0.8, handlelength=1)

# %% tags=["figures"]
figures = {
    "energies": energies,
    "wrong_pixels": [int((states[-1] != letter).sum()) for states, letter in zip(recalls, letters, strict=True)],
    "recalled_by_load": {str(load): share for load, share in kept.items()},
    "divergence": with_hidden[-1],
    "divergence_without_hidden_units": without[-1],
    "data_distribution": wanted.tolist(),
    "machine_distribution": learned[1].tolist(),
}

# %% [markdown] tags=["exercise"]
# **1. Storing.** `patterns` has a row of ±1 for each memory. Return the matrix of weights, in plain numpy.


# %% tags=["exercise"]
def hopfield_weights(patterns: NDArray) -> NDArray:
    # Answer
    weights = patterns.T @ patterns / patterns.shape[1]
    np.fill_diagonal(weights, 0)
    return weights


check(hopfield_weights)

# %% [markdown] tags=["exercise"]
# **2. Why the energy never rises.** Return the change in energy if this one unit flips, from its state and its weighted
# sum alone. What is the sign of your answer for a unit that wants to flip?


# %% tags=["exercise"]
def energy_change(weights: NDArray, state: NDArray, unit: int) -> float:
    # Answer
    return 2 * state[unit] * (weights[unit] @ state)


check(energy_change)

# %% [markdown] tags=["exercise"]
# **3. A unit with a temperature.** Return the probability that this unit of a Boltzmann machine is 1 after its turn. It
# is compared with the odds, exp(-E / T), of the two whole states.


# %% tags=["exercise"]
def chance_on(weights: NDArray, state: NDArray, unit: int, temperature: float) -> float:
    # Answer
    return 1 / (1 + np.exp(-2 * (weights[unit] @ state) / temperature))


check(chance_on)
