# %% [markdown]
# # ALVINN: steering from a picture
#
# Pomerleau's ALVINN (1989) steered a van with a tiny network, trained by backpropagation. Ours has the shape of its
# later versions: a camera picture of 30×32 pixels, a few hidden units, and 30 outputs from hard left to hard right.
#
# Why 30 outputs for one number? At a fork, a single output would have to average left and right, and drive into the
# ditch between. A row of outputs can show both, and a weak or ragged answer tells us that the network is unsure. So the
# target is a bump centred on the right direction, and the answer is the centre of the outputs' highest bump.

# %%
import numpy as np
from numpy.typing import NDArray

from tdgammon.lessons.blackboard import draw_key, picture, show
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import table

# %% tags=["parameters"]
rate = 0.01
hidden = 5
seed = 0

# %% [markdown]
# ## Learning to drive
#
# We draw our own roads: bright, bending and noisy. The right direction aims at the middle of the road some way ahead.
# The test is on roads that the network has never seen.

# %%
ROWS, COLUMNS, OUTPUTS = 30, 32, 30
DIRECTIONS = np.arange(OUTPUTS)
random = np.random.default_rng(seed)


def roads(count: int) -> tuple[NDArray, NDArray]:
    """A row of pixels for each road, and the direction in which to steer."""
    offset, bend = random.uniform(-5, 5, (count, 1, 1)), random.uniform(-14, 14, (count, 1, 1))
    distance = np.linspace(1, 0, ROWS)[:, None]
    middle = (COLUMNS - 1) / 2 + offset + bend * distance**2
    half_width = random.uniform(6, 9, (count, 1, 1)) * (1 - 0.75 * distance)
    pictures = np.clip(half_width - abs(np.arange(COLUMNS) - middle), 0, 1) - 0.5
    pictures += random.normal(0, 0.25, pictures.shape)
    return pictures.reshape(count, -1), middle[:, ROWS // 4, 0] * (OUTPUTS - 1) / (COLUMNS - 1)


def bumps(steering: NDArray) -> NDArray:
    return np.exp(-((DIRECTIONS - steering[:, None]) ** 2) / 10)


def steer(outputs: NDArray) -> NDArray:
    """The centre of mass around the strongest output."""
    near = outputs * (abs(DIRECTIONS - outputs.argmax(axis=1)[:, None]) <= 4)
    return near @ DIRECTIONS / near.sum(axis=1)


# %%
(pictures, steering), (unseen, wanted) = roads(4000), roads(500)
network, errors = Model([ROWS * COLUMNS, hidden, OUTPUTS], "sigmoid", seed, scale=0.1), {}
for epochs in range(4, 21, 4):
    network.fit(pictures, bumps(steering), rate=rate, epochs=4, loss="cross_entropy")
    errors[epochs] = float(abs(steer(network.predict(unseen)) - wanted).mean())
straight = float(abs(DIRECTIONS.mean() - wanted).mean())

print(f"It learns from {len(pictures):,} roads, and is tested on {len(unseen)} others.")
print(table(("Epochs", "Mean steering error"), [(epochs, f"{error:.2f}") for epochs, error in errors.items()]))
print(f"The error is in output units. Always steering straight errs by {straight:.2f}.")
show(network)

# %%
with picture(3, 2, (3.2, 2.6)) as (above, below):
    chosen = wanted.argsort()[[20, 250, 480]]
    for side, index, road, answer in zip(("left", "straight on", "right"), chosen, above, below, strict=True):
        road.imshow(unseen[index].reshape(ROWS, COLUMNS), cmap="gray")
        road.set(title=f"Unseen: steer {side}", xticks=[], yticks=[])
        answer.bar(DIRECTIONS, network.predict(unseen[index])[0], label="output")
        answer.plot(DIRECTIONS, bumps(wanted)[index], "C1", label="target")
        answer.set(xlabel="Output unit, left to right", ylabel="Activity", ylim=(0, 1.05))
    draw_key(answer)

# %% [markdown]
# ## What the hidden units look for
#
# A hidden unit has a weight for each pixel, so its weights form a picture too. Below each one are its weights to the
# outputs: the directions that it votes for and against. Nobody told the units where in the picture to look.

# %%
with picture(min(hidden, 5), 2, (2.2, 2.1)) as panels:
    for unit, (retina, votes) in enumerate(panels.reshape(2, -1).T):
        weights, onward = network.weights[0][:-1, unit].reshape(ROWS, COLUMNS), network.weights[1][unit]
        retina.imshow(weights, cmap="RdBu", vmin=-abs(weights).max(), vmax=abs(weights).max())
        retina.set(title=f"Hidden unit {unit + 1}", xticks=[], yticks=[])
        votes.bar(DIRECTIONS, onward, color=np.where(onward > 0, "C0", "C3"))
        votes.set_xticks([2, OUTPUTS - 3], ["left", "right"])
    retina.figure.suptitle("Blue excites, red inhibits")

# %% tags=["figures"]
figures = {"steering_error": errors[max(errors)], "straight_ahead_error": straight}

# %% [markdown] tags=["exercise"]
# **1. How big is it?** `sizes` lists the layers, starting with the inputs, as in `[960, 5, 30]`. Return how many
# numbers the network has to learn.


# %% tags=["exercise"]
def count_weights(sizes: list[int]) -> int:
    # Answer
    return sum((sizes[layer] + 1) * sizes[layer + 1] for layer in range(len(sizes) - 1))


check(count_weights)

# %% [markdown] tags=["exercise"]
# **2. Roads for free.** A good driver never shows the network how to get out of trouble, so Pomerleau made more
# examples by transforming the real ones. The simplest way is a mirror. `pixels` holds the 30 rows of 32 one after
# another, and `direction` runs from 0 to 29. Return both as a mirror would show them.


# %% tags=["exercise"]
def mirrored(pixels: NDArray, direction: float) -> tuple[NDArray, float]:
    # Answer
    return pixels.reshape(30, 32)[:, ::-1].ravel(), 29 - direction


check(mirrored)
