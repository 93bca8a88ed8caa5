"""Widrow and Hoff's Adaline takes the error before the threshold, and updates on
every sample: w += rate × (target - sum) × x, with targets of ±1. That walks
down the squared error, so it settles even where no line separates the classes.
With a sigmoid f and targets of 0 and 1, the update gains the factor f(1 - f).
"""

import numpy as np

from tdgammon.lessons.blackboard import Blackboard, Figures, draw_decision, vector
from tdgammon.supervised import Model

SAMPLES, EPOCHS = 200, 60


def run(blackboard: Blackboard, rate: float = 0.02, seed: int = 0) -> Figures:
    random = np.random.default_rng(seed)
    labels = np.arange(SAMPLES) % 2
    signs = 2 * labels - 1
    inputs = random.normal(size=(SAMPLES, 2)) + np.outer(signs, [0.9, 0.6])

    adaline, perceptron = Model([2, 1], "linear", seed, scale=0), Model([2, 1], "threshold", seed, scale=0)
    blackboard.heading("Adaline's first updates, on two overlapping clouds")
    for x, target in zip(inputs[:4], signs[:4], strict=True):
        net = adaline.predict(x).item()
        adaline.fit(x, target, "delta", rate=rate, epochs=1)
        blackboard.say(f"x = {vector(x, 2):15} error {target:2} - {net:6.3f}   (w, b) = {vector(adaline.weights[0])}")

    path, mistakes = [np.zeros(3)], []
    for epoch in range(EPOCHS):
        # A shrinking rate lets the noise of single samples die away.
        adaline.fit(inputs, signs, "delta", rate=rate / (1 + epoch) ** 1.3, epochs=1)
        perceptron.fit(inputs, labels, "perceptron", rate=rate, epochs=1, shuffle=True)
        path.append(adaline.weights[0].ravel().copy())
        answers = adaline.predict(inputs).ravel() >= 0, perceptron.predict(inputs).ravel()
        mistakes.append([int((each != labels).sum()) for each in answers])
    augmented = np.column_stack([inputs, np.ones(SAMPLES)])
    least_squares, late = np.linalg.lstsq(augmented, signs)[0], np.array(mistakes[EPOCHS // 2 :])
    blackboard.heading(f"After {EPOCHS} epochs")
    blackboard.say(f"Adaline:        (w, b) = {vector(path[-1])}\nLeast squares:  (w, b) = {vector(least_squares)}")
    for name, counts in zip(("Adaline", "The perceptron"), late.T, strict=True):
        blackboard.say(f"{name} made {counts.min()} to {counts.max()} mistakes in each of the last {len(late)} epochs.")

    blackboard.heading("The generalised delta rule")
    sigmoid = Model([2, 1], "sigmoid", seed, scale=0)
    sigmoid.fit(inputs, labels, "delta", rate=5 * rate, epochs=EPOCHS)
    sigmoid_mistakes = int((sigmoid.predict(inputs).ravel().round() != labels).sum())
    sums = np.linspace(-6, 6, 121)
    f = Model.from_weights([[[1], [0]]], "sigmoid").predict(sums).ravel()
    slopes = f * (1 - f)
    blackboard.say(
        f"f(1 - f) peaks at {slopes.max():g}, where the sum is {sums[slopes.argmax()]:g}: an unsure unit learns most."
    )
    blackboard.say(f"A sigmoid unit makes {sigmoid_mistakes} mistakes.")

    with blackboard.picture(2, 2, (4.4, 3.4)) as ((plane, surface), (curve, factor)):
        draw_decision(plane, "Adaline's boundary", lambda x: adaline.predict(x) >= 0, inputs, labels)
        w1, w2 = np.meshgrid(*np.linspace(-0.2, 0.9, 60)[None].repeat(2, axis=0))
        guesses = w1[..., None] * inputs[:, 0] + w2[..., None] * inputs[:, 1] + least_squares[2]
        surface.clabel(
            surface.contour(w1, w2, ((guesses - signs) ** 2).mean(axis=2) / 2, 10, colors="grey"), fontsize=7
        )
        surface.plot(*np.array(path)[:, :2].T, ".-", label="Adaline, by epoch")
        surface.plot(*least_squares[:2], "r*", markersize=11, label="least squares")
        surface.set(title="The error surface", xlabel="w₁", ylabel="w₂")
        curve.plot(range(1, EPOCHS + 1), mistakes, label=["Adaline", "perceptron"])
        curve.set(title="Only Adaline settles", xlabel="Epoch", ylabel=f"Mistakes out of {SAMPLES}")
        factor.plot(sums, np.column_stack([f, slopes]), label=["f", "f(1 - f)"])
        factor.set(title="The sigmoid and its slope", xlabel="Weighted sum", ylabel="Value")
        for axes in surface, curve, factor:
            axes.legend()
    return {
        "adaline_weights": path[-1].tolist(),
        "least_squares_weights": least_squares.tolist(),
        "adaline_late_mistakes": late[:, 0].tolist(),
        "perceptron_late_mistakes": late[:, 1].tolist(),
        "sigmoid_mistakes": sigmoid_mistakes,
        "peak_slope": float(slopes.max()),
    }
