"""Weights that were trained elsewhere, as a checkpoint."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tdgammon.checkpoint import LARGEST_WEIGHT, Checkpoint, is_sound, save_checkpoint
from tdgammon.encoding.inputs import INPUTS
from tdgammon.engine.scorer import Brain
from tdgammon.errors import DataError, SettingError, check_choice
from tdgammon.network.model import Network
from tdgammon.vectors import Array

HIDDEN_UNITS = ("sigmoid", "tanh", "relu", "squared_relu", "linear")
# A sigmoid with this bias and no weights is zero.
_NEVER = -30

# Each layer's weights [inputs, outputs] and biases [outputs].
Layers = Sequence[tuple[Any, Any]]


def _numbers(value: Any) -> Array:
    """`tolist` reads the arrays of PyTorch and JAX too, on any device."""
    try:
        return np.array(value.tolist() if hasattr(value, "tolist") else value, np.float64)
    except TypeError, ValueError:
        raise DataError(f"weights are arrays of numbers, not {value!r:.40}") from None


def _from_state_dict(state: Mapping[str, Any]) -> Layers:
    """PyTorch's linear layers have a row for each output, and may have no biases."""
    if odd := [name for name in state if not str(name).endswith(("weight", "bias"))]:
        raise DataError(f"{odd[0]} is not the weight or the bias of a linear layer")
    names = [name.removesuffix("weight") for name in state if name.endswith("weight")]
    return [(_numbers(state[f"{name}weight"]).T, state.get(f"{name}bias")) for name in names]


def _matrices(layers: Layers) -> list[Array]:
    """As a `Network` has them, with the biases as the last row."""
    matrices: list[Array] = []
    for number, layer in enumerate(layers, 1):
        if not isinstance(layer, tuple | list) or len(layer) != 2:
            raise DataError(f"layer {number} is not a pair of weights and biases")
        weights = _numbers(layer[0])
        biases = np.zeros(weights.shape[1:]) if layer[1] is None else _numbers(layer[1])
        if weights.ndim != 2 or biases.shape != weights.shape[1:]:
            raise DataError(
                f"layer {number} has weights {weights.shape} and biases {biases.shape}, "
                "where (inputs, outputs) and (outputs,) belong"
            )
        if matrices and len(weights) != matrices[-1].shape[1]:
            raise DataError(f"layer {number} has {len(weights)} inputs, but gets {matrices[-1].shape[1]}")
        matrices.append(np.vstack([weights, biases]))
    if not matrices:
        raise DataError("there are no layers")
    return matrices


def _in_our_order(top: Array) -> Array:
    """The last layer for our outputs. The chance of losing is the sigmoid of minus the sum for winning."""
    never = np.append(np.zeros(len(top) - 1), _NEVER)
    match top.T.tolist():
        case [win]:
            return np.column_stack([win, np.negative(win), never, never])
        case [win, gammon, backgammon, lose_gammon, lose_backgammon]:
            return np.column_stack([win, np.negative(win), gammon, lose_gammon, backgammon, lose_backgammon])
    if top.shape[1] not in (4, 6):
        raise DataError(f"a network has 4 or 6 outputs, or 1 for the win alone, or gnubg's 5, not {top.shape[1]}")
    return top


def brain_from(layers: Layers | Mapping[str, Any], units: str | Sequence[str]) -> Brain:
    *hidden, top = _matrices(_from_state_dict(layers) if isinstance(layers, Mapping) else layers)
    matrices, kinds = [*hidden, _in_our_order(top)], [units] * len(hidden) if isinstance(units, str) else list(units)
    if (inputs := len(matrices[0]) - 1) not in INPUTS.values():
        sizes = ", ".join(f"{size} ({name})" for name, size in INPUTS.items())
        raise DataError(f"a network takes the inputs of encode_positions, which number {sizes}, not {inputs}")
    if len(kinds) != len(hidden):
        raise SettingError(f"units names the kind of each hidden layer, and there are {len(hidden)}, not {len(kinds)}")
    kinds = [check_choice("a hidden layer's units", kind, HIDDEN_UNITS) for kind in kinds]
    network = Network([inputs, *(matrix.shape[1] for matrix in matrices)], [*kinds, "sigmoid"])
    for ours, theirs in zip(network.matrices(), matrices, strict=True):
        ours[:] = np.clip(theirs, -2 * LARGEST_WEIGHT, 2 * LARGEST_WEIGHT)
    if not is_sound(brain := Brain(network)):
        raise DataError(f"some weights are not numbers, or pass ±{LARGEST_WEIGHT}, or could make an output overflow")
    return brain


def checkpoint_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() != ".npz":
        raise SettingError(f"a checkpoint's name ends in .npz, unlike {path}")
    return Path(path)


def save_weights(
    layers: Layers | Mapping[str, Any], path: str | os.PathLike[str], units: str | Sequence[str] = "sigmoid"
) -> None:
    """Write a checkpoint from a PyTorch `state_dict`, or from each layer's (weights [inputs, outputs], biases).

    `units` is the hidden layers' kind, or each one's. The outputs are sigmoids, for the side on roll.
    """
    save_checkpoint(checkpoint_path(path), Checkpoint(brain_from(layers, units), 0, {}))
