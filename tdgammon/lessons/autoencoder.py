"""A network needs no teacher if its target is its own input. Squeezed through a
few hidden units, it must invent a code. With linear units the code spans the
principal components, the directions in which the data varies most. If instead
the units compete, and only the winner learns, each finds a cluster.
"""

from typing import Any

import numpy as np

from tdgammon.lessons.blackboard import Blackboard, Figures, vector
from tdgammon.supervised import Model


def bottleneck(blackboard: Blackboard, axes: Any, rate: float, hidden: int, seed: int) -> Figures:
    blackboard.heading(f"Eight patterns through {hidden} hidden units")
    patterns, network = np.eye(8), Model([8, hidden, 8], "sigmoid", seed)
    network.fit(patterns, patterns, rate=rate, epochs=3000, loss="cross_entropy")
    codes = np.array([network.trace(pattern, pattern)[0].outputs for pattern in patterns])
    answers = network.predict(patterns).argmax(axis=1)
    for pattern, code, answer in zip(patterns.astype(int), codes, answers, strict=True):
        blackboard.say(f"{''.join(map(str, pattern))} -> {' '.join(f'{x:.2f}' for x in code)} -> unit {answer + 1}")
    axes.figure.colorbar(axes.imshow(codes, aspect="auto", vmin=0, vmax=1, extent=(0.5, hidden + 0.5, 8.5, 0.5)))
    axes.set(title="The code that it invented", xlabel="Hidden unit", ylabel="Pattern")
    axes.locator_params(integer=True)
    return {"patterns_recovered": int((answers == np.arange(8)).sum()), "codes": codes.tolist()}


def components(blackboard: Blackboard, axes: Any, rate: float, seed: int) -> Figures:
    blackboard.heading("Five dimensions through two linear units")
    random = np.random.default_rng(seed)
    data = random.normal(size=(400, 5)) * [1.5, 1, 0.3, 0.2, 0.1] @ np.linalg.qr(random.normal(size=(5, 5)))[0]
    data -= data.mean(axis=0)
    network = Model([5, 2, 5], "linear", seed)
    network.fit(data, data, rate=rate / 3, epochs=1000, batch=None)
    principal, learned = np.linalg.svd(data, full_matrices=False)[2][:2], np.linalg.qr(network.weights[1][:2].T)[0]
    angle = float(np.degrees(np.arccos(min(np.linalg.svd(principal @ learned)[1].min(), 1))))
    blackboard.say(f"Its plane lies {angle:.2f} degrees from that of the first two principal components.")
    axes.scatter((data @ principal.T @ principal).ravel(), network.predict(data).ravel(), 4)
    axes.set(title="A linear code is PCA", xlabel="Rebuilt from two components", ylabel="Rebuilt by the network")
    return {"subspace_angle_degrees": angle}


def clusters(blackboard: Blackboard, axes: Any, rate: float, seed: int) -> Figures:
    blackboard.heading("Three winner-take-all units")
    random = np.random.default_rng(seed)
    # Points of unit length, so that the largest weighted sum marks the nearest unit.
    angles = np.radians([30, 150, 270]) + random.normal(0, 0.2, (100, 3))
    groups = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    layer = Model([2, 3], "linear", scale=0)
    centres = layer.weights[0][:2].T
    turn = random.uniform(0, 2 * np.pi) + np.radians([0, 120, 240])
    centres[:] = 0.3 * np.column_stack([np.cos(turn), np.sin(turn)])
    paths = [centres.copy()]
    for step, x in enumerate(random.permutation(groups.reshape(-1, 2))):
        winner = (layer.predict(x)[0] / np.linalg.norm(centres, axis=1)).argmax()
        centres[winner] += min(rate / (1 + step / 30), 1) * (x - centres[winner])
        paths.append(centres.copy())
    gaps = np.linalg.norm(groups.mean(axis=0)[:, None] - centres, axis=2)
    for mean, nearest in zip(groups.mean(axis=0), gaps.argmin(axis=1), strict=True):
        blackboard.say(f"The cluster at {vector(mean, 2)} has a unit at {vector(centres[nearest], 2)}.")
    axes.scatter(*groups.reshape(-1, 2).T, 6, "lightgrey")
    axes.plot(*np.transpose(paths, (2, 0, 1)), linewidth=0.8)
    axes.scatter(*centres.T, 90, "black", marker="*", zorder=3)
    axes.set(title="Each unit's path to a cluster", xlabel="x₁", ylabel="x₂", aspect="equal")
    return {"largest_centre_error": float(gaps.min(axis=1).max())}


def run(blackboard: Blackboard, rate: float = 0.3, hidden: int = 3, seed: int = 0) -> Figures:
    with blackboard.picture(3) as (left, middle, right):
        figures = bottleneck(blackboard, left, rate, hidden, seed)
        return figures | components(blackboard, middle, rate, seed) | clusters(blackboard, right, rate, seed)
