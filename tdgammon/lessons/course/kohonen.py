# %% [markdown]
# # Kohonen's self-organising map
#
# In winner-take-all learning, only the unit whose weights lie nearest to the input moves toward it. Kohonen (1982) set
# the units out on a grid, and let the winner drag its neighbours on the grid along:
#
#     w += step × pull × (x - w)        pull = exp(-d² / (2 × radius²))
#
# Here d is a unit's distance from the winner on the grid. Neighbouring units end with similar weights, so the grid
# becomes a map of the data. The radius starts at half the grid's width, to put the map in order, and shrinks to half a
# unit, to fit the detail. The step starts at the rate and shrinks to a fiftieth of it.

# %%
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tdgammon import Position, load_agent
from tdgammon.envs.drawing import draw_picture
from tdgammon.errors import check_real, check_whole
from tdgammon.lessons.blackboard import picture
from tdgammon.lessons.exercises import check

# %% tags=["parameters"]
rate = 0.5  # At most 1, which takes the winner all the way to the input.
games = 200  # The positions come from this many games.
seed = 0

# %% [markdown]
# ## Unfolding over a square
#
# The inputs are random points of a square. Each unit has two weights, so we can draw it as a point of that square,
# joined to its neighbours on the grid. The units start in a tangle.

# %%
SIDE, STEPS = 10, 6000
GRID = np.array(list(product(range(SIDE), repeat=2)))
GRID_DISTANCES = np.linalg.norm(GRID[:, None] - GRID, axis=2)
random = np.random.default_rng(seed)
check_real("a map's rate", rate, 0, 1)
check_whole("a map's games", games, 10, 10_000)


def organise(data: NDArray, neighbours: bool = True) -> dict[int, NDArray]:
    """The units' weights after a few chosen numbers of steps."""
    weights = data.mean(axis=0) + 0.5 * data.std(axis=0) * random.uniform(-1, 1, (len(GRID), data.shape[1]))
    stages = {0: weights.copy()}
    for time, x in enumerate(random.choice(data, STEPS), 1):
        step, radius = rate * 0.02 ** (time / STEPS), SIDE / 2 * (1 / SIDE) ** (time / STEPS)
        distances = GRID_DISTANCES[np.linalg.norm(x - weights, axis=1).argmin()]
        pull = np.exp(-(distances**2) / (2 * radius**2)) if neighbours else distances == 0
        weights += step * pull[:, None] * (x - weights)
        if time in (20, 1000, 2500, STEPS):
            stages[time] = weights.copy()
    return stages


def disorder(weights: NDArray) -> float:
    """How far apart neighbours' weights are, as a share of how far apart any two units' are."""
    gaps = np.linalg.norm(weights[:, None] - weights, axis=2)
    return float(gaps[GRID_DISTANCES == 1].mean() / gaps[GRID_DISTANCES > 0].mean())


square = random.random((5000, 2))
stages, loners = organise(square), organise(square, neighbours=False)[STEPS]
print("The gap between neighbours' weights, as a share of that between any two units':")
print(
    f"{disorder(stages[0]):.2f} at the start, {disorder(stages[STEPS]):.2f} at the end,",
    f"and {disorder(loners):.2f} if only winners learn.",
)

nets = {f"After {time:,} steps": weights for time, weights in stages.items()} | {"If only winners learn": loners}

# %%
with picture(3, 2, (3, 3)) as panels:
    for axes, (title, weights) in zip(panels.flat, nets.items(), strict=True):
        w1, w2 = weights.T.reshape(2, SIDE, SIDE)
        axes.plot(w1, w2, "C0.-", w1.T, w2.T, "C0-", linewidth=0.6, markersize=4)
        axes.set(title=title, xlabel="w₁", ylabel="w₂", xlim=(0, 1), ylim=(0, 1), aspect="equal")

# %% [markdown]
# ## A map of backgammon
#
# Now each input is a position from pubeval's games: 52 numbers, which count each side's checkers in each place. The map
# flattens those 52 dimensions into two. We colour each unit by facts about the positions that it wins. It was told none
# of them, yet they change smoothly across it. On the boards, the side on roll is light.

# %%
player, positions = load_agent("pubeval"), []
for _ in range(games):
    position = Position.start()
    while not position.is_over:
        positions.append(position)
        position = player.choose(position, random.integers(1, 7, 2).tolist()).result
positions = [positions[index] for index in random.permutation(len(positions))[:20_000]]
counts = np.array([each.mine + each.theirs for each in positions], float)

atlas = organise(counts)[STEPS]
gaps = np.array([np.linalg.norm(counts - unit, axis=1) for unit in atlas])
winners = gaps.argmin(axis=0)
print(f"Over {len(positions):,} positions, neighbours' weights end at {disorder(atlas):.2f} of the usual gap.")

pips = np.array([each.pips for each in positions])
facts = {
    "Pips that both have left to go": (pips.sum(axis=1), "viridis"),
    "The mover's lead, in pips": (pips[:, 1] - pips[:, 0], "RdBu"),
    "The share that are pure races": (np.array([not each.in_contact for each in positions]), "viridis"),
}
corners = {"A": 0, "B": SIDE - 1, "C": SIDE * (SIDE - 1), "D": SIDE * SIDE - 1}

# %%
with picture(3, size=(3.7, 3.2)) as panels:
    for axes, (title, (values, colours)) in zip(panels, facts.items(), strict=True):
        means = [values[winners == unit].mean() if unit in winners else np.nan for unit in range(len(GRID))]
        reach = np.nanmax(np.abs(means))
        image = axes.imshow(np.reshape(means, (SIDE, SIDE)), colours, vmin=-reach * (colours == "RdBu"), vmax=reach)
        axes.figure.colorbar(image, shrink=0.85)
        axes.set(title=title, xticks=[], yticks=[], facecolor="lightgrey")
        for letter, unit in corners.items():
            axes.text(*GRID[unit][::-1], letter, ha="center", va="center", bbox={"color": "white", "pad": 1})

# %%
with picture(4, size=(3, 2.8)) as panels:
    for axes, (letter, unit) in zip(panels, corners.items(), strict=True):
        axes.imshow(draw_picture(positions[gaps[unit].argmin()], (), 0))
        axes.set_title(f"The position nearest to {letter}")
        axes.axis("off")

# %% tags=["figures"]
figures = {
    "disorder_at_start": disorder(stages[0]),
    "disorder_on_square": disorder(stages[STEPS]),
    "disorder_without_neighbours": disorder(loners),
    "disorder_on_positions": disorder(atlas),
    "square_weights": stages[STEPS].reshape(SIDE, SIDE, 2).tolist(),
}

# %% [markdown] tags=["exercise"]
# **1. A ring.** A map need not be a grid. Let the rows of `weights` be units round a ring, so that the last is next to
# the first. Return the weights after one step toward `x`. (Run over the towns of a country, such a ring finds a short
# tour.)


# %% tags=["exercise"]
def ring_step(weights: NDArray, x: NDArray, step: float, radius: float) -> NDArray:
    # Answer
    winner = np.linalg.norm(x - weights, axis=1).argmin()
    apart = abs(np.arange(len(weights)) - winner)
    distances = np.minimum(apart, len(weights) - apart)
    pull = np.exp(-(distances**2) / (2 * radius**2))
    return weights + step * pull[:, None] * (x - weights)


check(ring_step)

# %% [markdown] tags=["exercise"]
# **2. How well does it fit?** Order is only half of a good map. Return the mean distance from each row of `data` to the
# weights of the unit that wins it. This is called the quantisation error.


# %% tags=["exercise"]
def quantisation_error(weights: NDArray, data: NDArray) -> float:
    # Answer
    return np.linalg.norm(data[:, None] - weights, axis=2).min(axis=1).mean()


check(quantisation_error)
