"""No single unit can compute XOR, but a hidden layer can. Backpropagation tells
each hidden unit its share of the error: its delta is the sum of the deltas that
it feeds, weighted, times its own slope. Each weight then moves by -rate × delta
× input. Linear hidden units do not help: two linear layers are still one.
"""

import numpy as np

from tdgammon.errors import check_choice
from tdgammon.lessons.blackboard import BITS, GATES, Blackboard, Figures, draw_decision, vector
from tdgammon.supervised import Model


def one_update(blackboard: Blackboard, network: Model, target: int, rate: float) -> None:
    x = BITS[2]
    blackboard.heading(f"One update in full: x = {vector(x)}, target {target}")
    before = [matrix.copy() for matrix in network.weights]
    hidden, output = network.trace(x, target)
    y = output.outputs.item()
    blackboard.say(
        f"Forward   hidden sums {vector(hidden.sums)}\n          hidden outputs h = {vector(hidden.outputs)}"
    )
    blackboard.say(f"          output sum {output.sums.item():.3f}, so y = {y:.3f}")
    blackboard.say(f"Backward  output delta = (y - {target}) y (1 - y) = {output.deltas.item():.4f}")
    blackboard.say(f"          hidden deltas = output delta × w × h (1 - h) = {vector(hidden.deltas, 4)}")
    network.fit(x, target, rate=rate, epochs=1)
    for layer, (old, new) in enumerate(zip(before, network.weights, strict=True)):
        for unit in range(old.shape[1]):
            name = "Output  " if layer else f"Hidden {unit + 1}"
            blackboard.say(f"{name}  (w, b) = {vector(old[:, unit])} -> {vector(new[:, unit])}")


def gradient_error(network: Model, targets: list[int], nudge: float = 0.02) -> float:
    """The largest gap between backprop's gradient and the slope found by nudging each weight."""
    worst = 0.0
    for matrix, gradient in zip(network.weights, network.gradient(BITS, targets), strict=True):
        for index in np.ndindex(matrix.shape):
            weight, losses = matrix[index], []
            for change in nudge, -nudge, 0:
                matrix[index] = weight + change
                losses.append(network.loss(BITS, targets))
            worst = max(worst, abs((losses[0] - losses[1]) / (2 * nudge) - float(gradient[index])))
    return worst


def run(blackboard: Blackboard, task: str = "xor", rate: float = 0.5, hidden: int = 3, seed: int = 0) -> Figures:
    targets = GATES[check_choice("the gate", task, GATES)]
    network = Model([2, hidden, 1], "sigmoid", seed)
    one_update(blackboard, network, targets[2], rate)
    error = gradient_error(network, targets)
    blackboard.heading("Is the gradient right?")
    blackboard.say(f"Nudging each weight gives the same slopes as backprop, to within {error:.1e}.")

    blackboard.heading(f"Learning {task.upper()} with {hidden} hidden units")
    results = {}
    with blackboard.picture(2, 2, (4, 3.3)) as panels:
        curve = panels[1, 1]
        for axes, units in zip(panels.flat, ("linear", "sigmoid", "tanh"), strict=False):
            network = Model([2, hidden, 1], [units, "sigmoid"], seed)
            history = network.fit(BITS, targets, rate=rate, epochs=10_000, tolerance=0.001)
            outputs = network.predict(BITS).ravel()
            right = int((outputs.round() == targets).sum())
            blackboard.say(f"{units:8} outputs {vector(outputs, 2)}: {history}")
            results[units] = {"outputs": outputs.tolist(), "right": right, "epochs": len(history.losses)}
            draw_decision(axes, f"{units} hidden units: {right} of 4", network.predict, BITS, targets)
            curve.loglog(range(1, len(history.losses) + 1), history.losses, label=units)
        curve.set(title="Learning curves", xlabel="Epoch", ylabel="Half the squared error")
        curve.legend()
    return {"task": task, "gradient_error": error, "units": results}
