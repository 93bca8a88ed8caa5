"""Pomerleau's ALVINN (1989) steered a van with a tiny network: a 30×32 camera
image, a few hidden units, and 30 outputs from hard left to hard right. The
target is a bump centred on the right direction, and the answer is the centre of
the output's bump. We draw our own roads, and test on roads it has never seen.
"""

import numpy as np

from tdgammon.lessons.blackboard import Blackboard, Figures
from tdgammon.supervised import Model
from tdgammon.vectors import Array

ROWS, COLUMNS, OUTPUTS = 30, 32, 30
DIRECTIONS = np.arange(OUTPUTS)


def roads(random: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Noisy pictures of a bright road, and for each the output that aims at the road's middle some way ahead."""
    offset, bend = random.uniform(-5, 5, (count, 1, 1)), random.uniform(-14, 14, (count, 1, 1))
    distance = np.linspace(1, 0, ROWS)[:, None]
    middle = (COLUMNS - 1) / 2 + offset + bend * distance**2
    half_width = random.uniform(6, 9, (count, 1, 1)) * (1 - 0.75 * distance)
    pictures = np.clip(half_width - abs(np.arange(COLUMNS) - middle), 0, 1) - 0.5
    pictures += random.normal(0, 0.25, pictures.shape)
    return pictures.reshape(count, -1), middle[:, ROWS // 4, 0] * (OUTPUTS - 1) / (COLUMNS - 1)


def bumps(steering: Array) -> Array:
    return np.exp(-((DIRECTIONS - steering[:, None]) ** 2) / 10)


def steer(outputs: Array) -> Array:
    """The centre of mass around the strongest output."""
    near = outputs * (abs(DIRECTIONS - outputs.argmax(axis=1)[:, None]) <= 4)
    return near @ DIRECTIONS / near.sum(axis=1)


def run(blackboard: Blackboard, rate: float = 0.01, hidden: int = 5, seed: int = 0) -> Figures:
    random = np.random.default_rng(seed)
    (pictures, steering), (unseen, wanted) = roads(random, 4000), roads(random, 500)
    network = Model([ROWS * COLUMNS, hidden, OUTPUTS], "sigmoid", seed, scale=0.1)

    blackboard.heading(f"Learning from {len(pictures):,} roads")
    errors = []
    for epochs in range(4, 21, 4):
        network.fit(pictures, bumps(steering), rate=rate, epochs=4, loss="cross_entropy")
        errors.append((epochs, float(abs(steer(network.predict(unseen)) - wanted).mean())))
    blackboard.table(
        ("Epochs", "Steering error on unseen roads"), [(epochs, f"{error:.2f}") for epochs, error in errors]
    )
    straight = float(abs(DIRECTIONS.mean() - wanted).mean())
    blackboard.say(f"The error is in output units. Always steering straight errs by {straight:.2f}.")

    with blackboard.picture(3, 2, (3.2, 2.6)) as (above, below):
        for index, (road, answer) in enumerate(zip(above, below, strict=True)):
            road.imshow(unseen[index].reshape(ROWS, COLUMNS), cmap="gray")
            road.set(title=f"Unseen road {index + 1}", xlabel="Column", ylabel="Row")
            answer.bar(DIRECTIONS, network.predict(unseen[index])[0], label="output")
            answer.plot(DIRECTIONS, bumps(wanted)[index], "C1", label="target")
            answer.set(xlabel="Output unit, left to right", ylabel="Activity", ylim=(0, 1.3))
            answer.legend(ncols=2, loc="upper center")
    shown = min(hidden, 5)
    with blackboard.picture(shown, size=(2.3, 2.5)) as panels:
        for unit, axes in enumerate(np.ravel(panels)):
            weights = network.weights[0][:-1, unit].reshape(ROWS, COLUMNS)
            axes.imshow(weights, cmap="RdBu_r", vmin=-abs(weights).max(), vmax=abs(weights).max())
            axes.set(title=f"Hidden unit {unit + 1}", xlabel="Column", ylabel="Row")
        axes.figure.suptitle("Weights from the retina: red excites, blue inhibits")
    return {"steering_error": errors[-1][1], "straight_ahead_error": straight}
