"""When two inputs are alike, the error surface is a narrow valley. A rate small
enough for its steep walls crawls along its floor. Here one linear unit goes
down the same valley in six ways. Whitening the inputs, so that they are
uncorrelated and of equal spread, makes the valley a round bowl.
"""

from typing import Any

import numpy as np

from tdgammon.errors import DivergenceError
from tdgammon.lessons.blackboard import Blackboard, Figures
from tdgammon.supervised import Model
from tdgammon.vectors import Array

SAMPLES, MOST_STEPS, GOAL = 40, 2000, 0.002
START, BOTTOM = np.array([-2.0, 1.0]), np.array([1.0, -0.5])


def descend(inputs: Array, targets: Array, start: Array, seed: int, **method: Any) -> tuple[Array, str]:
    """The weights after each step until the error is within the goal, and how that ended."""
    unit = Model([2, 1], "linear", seed, scale=0)
    unit.weights[0][:2, 0] = start
    path, errors = [start], [np.inf]

    def record(_: Array) -> None:
        if errors[-1] > GOAL and len(path) <= MOST_STEPS:
            path.append(unit.weights[0][:2, 0].copy())
            errors.append(unit.loss(inputs, targets))

    try:
        epochs = MOST_STEPS if method["batch"] is None else MOST_STEPS // SAMPLES
        unit.fit(inputs, targets, "delta", epochs=epochs, tolerance=GOAL / 10, watch=record, **method)
    except DivergenceError:
        return np.array(path[:10]), "diverged"
    return np.array(path), "arrived" if errors[-1] <= GOAL else "gave up"


def run(blackboard: Blackboard, rate: float = 0.8, seed: int = 0) -> Figures:
    # Inputs with exactly zero mean, and a spread of 1.5 along one diagonal and 0.2 along the other.
    noise = np.random.default_rng(seed).normal(size=(SAMPLES, 2))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(SAMPLES)
    stretch = np.diag([1.5, 0.2]) @ np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    inputs = white @ stretch
    targets = inputs @ BOTTOM

    methods: dict[str, dict[str, Any]] = {
        "batch": {"rate": rate, "batch": None},
        "online": {"rate": rate / 4, "batch": 1},
        "momentum": {"rate": rate, "batch": None, "momentum": 0.7},
        "adaptive rate": {"rate": rate, "batch": None, "adaptive": True},
        "fixed step": {"rate": rate / 16, "batch": None, "fixed_step": True},
    }
    walks = {name: descend(inputs, targets, START, seed, **method) for name, method in methods.items()}
    path, ending = descend(white, targets, stretch @ START, seed, rate=rate, batch=None)
    walks["whitened inputs"] = path @ np.linalg.inv(stretch).T, ending

    figures = {}
    for name, (path, ending) in walks.items():
        samples = (len(path) - 1) * (1 if name == "online" else SAMPLES)
        figures[name] = {"steps": len(path) - 1, "samples_seen": samples, "outcome": ending}
    blackboard.heading(f"Steps until the error is below {GOAL}")
    blackboard.table(
        ("Method", "Steps", "Samples seen", "Outcome"), [(name, *row.values()) for name, row in figures.items()]
    )

    w1, w2 = np.meshgrid(np.linspace(-2.6, 2, 80), np.linspace(-1.4, 3, 80))
    error = ((w1[..., None] * inputs[:, 0] + w2[..., None] * inputs[:, 1] - targets) ** 2).mean(axis=2) / 2
    with blackboard.picture(3, 2, (3.2, 3)) as panels:
        for axes, (name, (path, ending)) in zip(panels.flat, walks.items(), strict=True):
            axes.contour(w1, w2, error, np.geomspace(GOAL, 10, 9), colors="lightgrey")
            axes.plot(*path.T, ".-", linewidth=0.7, markersize=3)
            axes.plot(*BOTTOM, "r*")
            title = f"{name}: {len(path) - 1} steps" if ending == "arrived" else f"{name}: {ending}"
            axes.set(title=title, xlabel="w₁", ylabel="w₂", xlim=(-2.6, 2), ylim=(-1.4, 3))
    return {"methods": figures}
