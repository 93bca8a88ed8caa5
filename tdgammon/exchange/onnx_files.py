"""A value network as an ONNX file, and back."""

from pathlib import Path
from typing import Any

import numpy as np

from tdgammon.encoding.raw import BAR_INPUT, PER_POINT, PER_SIDE
from tdgammon.engine.chances import MONEY
from tdgammon.engine.scorer import Brain
from tdgammon.errors import CheckpointError, DataError, SettingError, check_choice, needs_extra
from tdgammon.exchange.weights import HIDDEN_UNITS, brain_from
from tdgammon.files import replacing
from tdgammon.game.board import HOME_SIZE
from tdgammon.network.archive import MAX_UNPACKED_BYTES
from tdgammon.vectors import Array

with needs_extra("ONNX", "onnx"):
    import onnx
    from onnx import TensorProto, helper, numpy_helper

# Old enough for any runtime.
_OPSET, _IR_VERSION = 13, 7
_CHANCES = ("win", "lose", "win_gammon", "lose_gammon", "win_backgammon", "lose_backgammon")
_OPERATORS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "squared_relu": "Relu", "linear": "Identity"}
_UNITS = {"Sigmoid": "sigmoid", "Tanh": "tanh", "Relu": "relu"}


def caveats(brain: Brain) -> list[str]:
    """Where tdgammon does not go by the value network's outputs."""
    notes = {
        "Once both sides have all their checkers home, tdgammon uses its bear-off table and not this network, which is "
        "hardly trained there. The output in_table marks those positions.": brain.endgames,
        "It also solves the last few rolls of any race when it looks ahead, and sets to zero the chances of gammons "
        "that can no longer happen.": brain.endgames,
        "The filter network, which only saves time, is left out.": brain.filter,
        "The learned cube is left out, so the equity is cubeless.": brain.cube,
    }
    return [note for note, applies in notes.items() if applies] or ["No table overrules this network."]


def _not_home(inputs: int) -> Array:
    """Ones for the inputs that show a checker outside its home board."""
    marks = np.zeros(inputs, np.float32)
    marks[: 2 * PER_SIDE].reshape(2, PER_SIDE)[:, HOME_SIZE * PER_POINT :] = marks[BAR_INPUT : BAR_INPUT + 2] = 1
    return marks


def write_onnx(brain: Brain, path: Path) -> None:
    """From `inputs` [n, size] to `chances` [n, 4 or 6] and `equity` [n], and `in_table` [n] if there is a table."""
    network, nodes, last = brain.network, [], "inputs"
    constants: dict[str, Array] = {"stakes": MONEY[: network.sizes[-1]]}

    def add(operator: str, inputs: list[str], output: str) -> str:
        nodes.append(helper.make_node(operator, inputs, [output], output))
        return output

    for level, (matrix, unit) in enumerate(zip(network.matrices(), network.units, strict=True)):
        constants |= {f"weights_{level}": matrix[:-1], f"biases_{level}": matrix[-1]}
        sums = add("Gemm", [last, f"weights_{level}", f"biases_{level}"], f"sums_{level}")
        name = "chances" if level == len(network.units) - 1 else f"units_{level}"
        last = add(_OPERATORS[check_choice("a layer's units", unit, HIDDEN_UNITS)], [sums], name)
        if unit == "squared_relu":
            last = add("Mul", [last, last], f"squares_{level}")
    add("MatMul", ["chances", "stakes"], "equity")
    describe = helper.make_tensor_value_info
    outputs = [
        describe("chances", TensorProto.FLOAT, ["n", network.sizes[-1]]),
        describe("equity", TensorProto.FLOAT, ["n"]),
    ]
    if brain.endgames:
        constants |= {"not_home": _not_home(network.sizes[0]), "little": np.array(0.25, np.float32)}
        add("Less", [add("MatMul", ["inputs", "not_home"], "outside"), "little"], "in_table")
        outputs.append(describe("in_table", TensorProto.BOOL, ["n"]))
    inputs = [describe("inputs", TensorProto.FLOAT, ["n", network.sizes[0]])]
    tensors = [numpy_helper.from_array(np.array(array), name) for name, array in constants.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "tdgammon", inputs, outputs, tensors),
        producer_name="tdgammon",
        doc_string=" ".join(["A backgammon position's chances, for the side on roll.", *caveats(brain)]),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, {"inputs": brain.encoding, "chances": ",".join(_CHANCES[: network.sizes[-1]])})
    with replacing(path) as file:
        file.write(model.SerializeToString())


class _Chain:
    """Layers as they are met, going from a graph's input to its output."""

    def __init__(self) -> None:
        self.layers: list[tuple[Array, Array]] = []
        self.units: list[str] = []

    def take(self, node: Any, constants: list[Array]) -> None:
        operator, unit = node.op_type, self.units[-1] if self.units else None
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        is_square = (operator == "Mul" and not constants) or (
            operator == "Pow" and constants and np.all(constants[0] == 2)
        )
        if operator in ("Gemm", "MatMul") and constants and constants[0].ndim == 2 and not options.get("transA"):
            weights = (constants[0].T if options.get("transB") else constants[0]) * options.get("alpha", 1)
            biases = sum(each.ravel() * options.get("beta", 1) for each in constants[1:])
            self.layers.append((weights, np.zeros(weights.shape[1]) + biases))
            self.units.append("linear")
        elif operator == "Add" and unit == "linear" and constants:
            self.layers[-1][1][:] += constants[0].ravel()
        elif operator in _UNITS and unit == "linear":
            self.units[-1] = _UNITS[operator]
        elif is_square and unit == "relu":
            self.units[-1] = "squared_relu"
        elif operator not in ("Identity", "Dropout", "Flatten", "Squeeze", "Reshape"):
            raise ValueError(f"it has a {operator} where only dense layers and sigmoid, tanh or ReLU units can be")


def _read_chain(graph: Any) -> _Chain:
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    constants |= {
        node.output[0]: numpy_helper.to_array(node.attribute[0].t)
        for node in graph.node
        if node.op_type == "Constant" and node.attribute[0].name == "value"
    }
    makers = {name: node for node in graph.node for name in node.output}
    name, path, chain = graph.output[0].name, [], _Chain()
    while node := makers.get(name):
        if len(sources := set(filter(None, node.input)) - constants.keys()) != 1:
            raise ValueError(f"its {node.op_type} joins branches, and a checkpoint is one chain of layers")
        path.append(node)
        name = sources.pop()
    for node in reversed(path):
        chain.take(node, [constants[name] for name in node.input if name in constants])
    if chain.units[-1:] != ["sigmoid"]:
        raise ValueError("its first output must be chances, so its last layer must end in a sigmoid")
    return chain


def read_onnx(path: Path) -> Brain:
    """A chain of dense layers, as PyTorch and other tools write one."""
    if not path.is_file():
        raise CheckpointError(f"there is no ONNX file at {path}")
    try:
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
        onnx.checker.check_model(str(path))
        with np.errstate(all="ignore"):  # Weights that are not numbers get a message of their own.
            chain = _read_chain(onnx.load(path).graph)
            return brain_from(chain.layers, chain.units[:-1])
    except (ValueError, IndexError, DataError, SettingError, onnx.checker.ValidationError) as error:
        raise CheckpointError(f"{path} cannot become a checkpoint: {str(error).splitlines()[0]}") from None
