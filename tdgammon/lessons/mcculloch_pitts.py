"""McCulloch and Pitts (1943) modelled a neuron as a switch. It adds its weighted
inputs and fires if the sum reaches a threshold. An inhibitory input is a veto:
while it is on, the unit cannot fire. Nothing is learned: we set the weights.
"""

from tdgammon.errors import check_choice
from tdgammon.lessons.blackboard import BITS, Blackboard, Figures, draw_decision
from tdgammon.supervised import Model

VETO = None
# The two weights, and the threshold.
UNITS: dict[str, tuple[tuple[int | None, int | None], int]] = {
    "and": ((1, 1), 2),
    "or": ((2, 2), 2),
    "not": ((VETO, 0), 0),
    "and-not": ((1, VETO), 1),
}


def build(weights: tuple[int | None, ...], threshold: int) -> Model:
    # A veto is a negative weight that all the others together cannot outvote. A threshold is a negative bias.
    veto = -1 - sum(weight or 0 for weight in weights)
    return Model.from_weights([[*([veto if w is VETO else w] for w in weights), [-threshold]]], "threshold")


def run(blackboard: Blackboard, task: str = "all") -> Figures:
    gates = list(UNITS) if check_choice("the gate", task, ["all", *UNITS]) == "all" else [task]
    figures = {}
    with blackboard.picture(len(gates), size=(3, 3.3)) as panels:
        for gate, axes in zip(gates, panels if len(gates) > 1 else [panels], strict=True):
            weights, threshold = UNITS[gate]
            unit = build(weights, threshold)
            outputs = unit.predict(BITS).ravel().astype(int).tolist()
            written = ", ".join("veto" if weight is VETO else str(weight) for weight in weights)
            blackboard.heading(f"{gate.upper()}: weights ({written}), threshold {threshold}")
            for inputs, output in zip(BITS, outputs, strict=True):
                terms = [(x, weight) for x, weight in zip(inputs, weights, strict=True) if weight is not VETO]
                vetoed = any(x and weight is VETO for x, weight in zip(inputs, weights, strict=True))
                working = " + ".join(f"{x}×{w}" for x, w in terms) + f" = {sum(x * w for x, w in terms)}"
                reason = "vetoed" if vetoed else f"{working} {'>=' if output else '< '} {threshold}"
                blackboard.say(f"x = ({inputs[0]}, {inputs[1]})   {reason:20} output {output}")
            draw_decision(axes, gate.upper() + " x₁" * (gate == "not"), unit.predict, BITS, outputs)
            figures[gate] = {"weights": list(weights), "threshold": threshold, "outputs": outputs}
    return {"gates": figures}
