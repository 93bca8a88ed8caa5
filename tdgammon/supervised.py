"""Supervised learning on your own arrays, with the network core that plays backgammon."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdgammon.errors import DataError, DivergenceError, SettingError, check_choice, check_real, check_whole
from tdgammon.network.archive import read_archive, write_archive
from tdgammon.network.descent import Memory, Method, first_not_finite, mean_gradient, predict_all, update
from tdgammon.network.model import Network
from tdgammon.network.passes import LOSSES, SQUARED, Tape
from tdgammon.parallel import PerThread
from tdgammon.plots import draw_losses, new_figure, png
from tdgammon.vectors import Array

RULES = ("hebb", "perceptron", "delta", "backprop")
MAX_EPOCHS = 10**7
RATE_GROWTH, RATE_CUT = 1.05, 0.5
_TAPE_SAMPLES = 4
# The outputs that each bounded kind of unit can give.
_REACH = {"sigmoid": (0, 1), "gaussian": (0, 1), "softmax": (0, 1), "tanh": (-1, 1)}
# Ctrl-C is seen only between kernel calls, so each does about this many multiplications.
_WORK_PER_CALL = 10**9


@dataclass
class History:
    """What `fit` did. `outcome` is "converged", "cycle" (it never will), "stalled" (patience ran out) or "limit"."""

    outcome: str = "limit"
    losses: list[float] = field(default_factory=list)  # The mean over each epoch.
    steps: int = 0
    rate: float = 0.0
    validation_losses: list[float] = field(default_factory=list)  # At the end of each epoch.

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"

    def __str__(self) -> str:
        epochs = f"{len(self.losses):,} epoch{'s' * (len(self.losses) != 1)}"
        return {
            "converged": f"converged after {epochs}",
            "cycle": f"stopped after {epochs}: the weights repeat, so the rule can never converge",
            "stalled": f"stopped after {epochs}: the {'validation ' * bool(self.validation_losses)}loss fell no more",
            "limit": f"stopped at the limit of {epochs}, without converging",
        }[self.outcome]

    def _repr_png_(self) -> bytes:
        figure = new_figure()
        draw_losses(figure.subplots(), self.losses, self.validation_losses)
        return png(figure)


class _Patience:
    """Notices when a loss has stopped falling, and keeps the weights that gave the lowest."""

    def __init__(self, epochs: int, least_gain: float, weights: Array) -> None:
        self.epochs = check_whole("patience", epochs, 1, MAX_EPOCHS)
        self.least_gain = check_real("least_gain", least_gain, 0, np.inf)
        self.weights, self.best_weights, self.lowest, self.waited = weights, weights.copy(), np.inf, 0

    def runs_out(self, loss: float) -> bool:
        self.waited = 0 if loss < self.lowest - self.least_gain else self.waited + 1
        if loss < self.lowest:
            self.lowest, self.best_weights[:] = loss, self.weights
        return self.waited >= self.epochs


class LayerTrace(NamedTuple):
    """One layer during the two passes over one sample. A delta is the loss's derivative by a weighted sum."""

    sums: Array
    outputs: Array
    deltas: Array


def _table(name: str, values: ArrayLike, columns: int) -> Array:
    """A row per sample. A flat list is one sample or, where a sample is one number, a column."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"the {name} are ragged: every row needs {columns} numbers") from None
    if array.dtype.kind not in "biuf":
        raise DataError(f"the {name} must be real numbers, not {array.dtype}")
    if array.size == 0:
        raise DataError(f"the {name} are empty")
    rows = array.reshape(-1, 1) if columns == 1 and array.ndim < 2 else np.atleast_2d(array)
    if rows.shape[1:] != (columns,):
        raise DataError(f"the {name} need {columns} numbers a row, but have shape {array.shape}")
    if rows.dtype != np.float32 or not rows.flags.carray:
        with np.errstate(over="ignore"):
            rows = rows.astype(np.float32, order="C")
    if (row := first_not_finite(rows)) >= 0:
        raise DataError(f"row {row} of the {name} has a value that is not finite")
    return rows


def _check_reach(unit: str, targets: Array) -> None:
    """Class numbers on a bounded output are refused. Other targets beyond its reach may be meant, and get a warning."""
    if unit not in _REACH:
        return
    (least, most), low, high = _REACH[unit], targets.min(), targets.max()
    if least <= low and high <= most:
        return
    fault = f"a {unit} output lies between {least} and {most}"
    if high > most and (targets == targets.round()).all():
        raise DataError(
            f"{fault}, but the targets run from {low:g} to {high:g}. "
            "For classes, use NetworkClassifier or a softmax output for each. For amounts, use a linear output"
        )
    # Without the targets' own numbers, so that a loop of calls is warned only once.
    warnings.warn(f"{fault}, and some targets do not: scale them, or use a linear output", stacklevel=4)


class Model:
    """A network to train. `sizes` starts with the inputs. `units` is one kind for all layers, or one for each.

    Weights start with deviation `scale` / √inputs, so `scale=0` starts from zeros. `seed` also fixes shuffling.
    """

    def __init__(
        self, sizes: Sequence[int], units: str | Sequence[str] = "sigmoid", seed: int = 0, scale: float = 1
    ) -> None:
        self.random = np.random.default_rng(check_whole("seed", seed, 0, 2**63 - 1))
        self.network = Network(sizes, [units] * (len(sizes) - 1) if isinstance(units, str) else units)
        self.network.randomize(self.random, check_real("scale", scale, 0, 1e6))
        self._local = PerThread()
        # `fit` carries on from these, so that many short calls equal one long one.
        self._memory = Memory(self.network.new_gradient(), self.network.new_gradient(), np.zeros(1))
        self._shuffled_rows = np.arange(0)

    def __repr__(self) -> str:
        return f"Model({self.network.sizes}, {self.network.units})"

    def _repr_png_(self) -> bytes:
        return self.network._repr_png_()

    @property
    def _tape(self) -> Tape:
        return self._local.once("tape", lambda: self.network.new_tape(_TAPE_SAMPLES))

    @classmethod
    def from_weights(cls, matrices: Sequence[ArrayLike], units: str | Sequence[str]) -> Model:
        """From a matrix per layer, laid out as in `weights`."""
        shapes = [np.array(matrix, dtype=object).shape for matrix in matrices]
        if not shapes or any(len(shape) != 2 for shape in shapes):
            raise DataError("each layer's weights are a table: a row per input, then the biases")
        model = cls([shapes[0][0] - 1, *(columns for _, columns in shapes)], units)
        for into, matrix in zip(model.weights, matrices, strict=True):
            if len(rows := _table("weights", matrix, into.shape[1])) != len(into):
                raise DataError(
                    f"a layer with {len(into) - 1} inputs needs {len(into)} rows of weights, not {len(rows)}"
                )
            into[...] = rows
        return model

    @property
    def weights(self) -> list[Array]:
        """A writable matrix per layer, with a column per unit: a row per input, then the biases."""
        return self.network.matrices()

    def predict(self, inputs: ArrayLike) -> Array:
        """A row of outputs for each row of inputs."""
        rows = _table("inputs", inputs, self.network.sizes[0])
        outputs = np.empty((len(rows), self.network.sizes[-1]), np.float32)
        predict_all(self.network.layers, self._tape, rows, outputs)
        if (row := first_not_finite(outputs)) >= 0:
            raise DataError(f"the outputs overflow for row {row} of the inputs")
        return outputs

    def _examples(self, inputs: ArrayLike, targets: ArrayLike, loss: str) -> tuple[Array, Array]:
        sizes = self.network.sizes
        data = _table("inputs", inputs, sizes[0]), _table("targets", targets, sizes[-1])
        if len(data[0]) != len(data[1]):
            raise DataError(f"there are {len(data[0])} rows of inputs but {len(data[1])} of targets")
        if check_choice("loss", loss, LOSSES) == "cross_entropy":
            if self.network.units[-1] not in ("sigmoid", "softmax"):
                raise SettingError("cross-entropy needs sigmoid or softmax outputs")
            if not 0 <= data[1].min() <= data[1].max() <= 1:
                raise DataError("cross-entropy needs targets from 0 to 1")
            if self.network.units[-1] == "softmax" and abs(data[1].sum(axis=1) - 1).max() > 1e-3:
                raise DataError("a softmax needs each row of targets to add up to 1")
        return data

    def _differentiate(self, inputs: Array, targets: Array, loss: str) -> tuple[float, Array]:
        gradient, method = self.network.new_gradient(), Method(False, LOSSES.index(loss), 0.0, 0.0, False, 1)
        total = mean_gradient(
            self.network.layers, self._tape, inputs, targets, np.arange(len(inputs)), method, gradient
        )
        return total / len(inputs), gradient

    def loss(self, inputs: ArrayLike, targets: ArrayLike, loss: str = "squared") -> float:
        """The mean over the samples of half the summed squared error, or of the cross-entropy."""
        return self._differentiate(*self._examples(inputs, targets, loss), loss)[0]

    def gradient(self, inputs: ArrayLike, targets: ArrayLike, loss: str = "squared") -> list[Array]:
        """The derivative of `loss`, laid out as in `weights`."""
        return self.network.matrices(self._differentiate(*self._examples(inputs, targets, loss), loss)[1])

    def output_gradients(self, sample: ArrayLike) -> Array:
        """For one sample, a row per output: its derivative by each entry of the flat `network.layers.weights`."""
        inputs, outputs = _table("inputs", np.reshape(sample, (1, -1)), self.network.sizes[0]), self.predict(sample)
        # An error of exactly 1 on one output, and none on the rest, makes the loss's gradient that output's own.
        targets = outputs - np.eye(outputs.shape[1], dtype=np.float32)
        layers, tape, row, method = (
            self.network.layers,
            self._tape,
            np.arange(1),
            Method(False, SQUARED, 0.0, 0.0, False, 1),
        )
        gradients = np.empty((len(targets), len(layers.weights)), np.float32)
        for target, gradient in zip(targets, gradients, strict=True):
            mean_gradient(layers, tape, inputs, target[None], row, method, gradient)
        return gradients

    def trace(self, sample: ArrayLike, target: ArrayLike, loss: str = "squared") -> list[LayerTrace]:
        """What each layer computes for one sample, going forward and coming back."""
        self.gradient(np.reshape(sample, (1, -1)), np.reshape(target, (1, -1)), loss)
        tape = self._tape
        return [
            LayerTrace(*(array[level, 0, :size].copy() for array in (tape.sums, tape.outputs, tape.deltas)))
            for level, size in enumerate(self.network.sizes[1:], 1)
        ]

    def _targets_for(self, rule: str, targets: Array) -> Array:
        """The targets as the kernel needs them, once the rule is known to suit them and the network."""
        units = self.network.units
        if check_choice("rule", rule, RULES) != "backprop" and len(units) > 1:
            raise SettingError(f"the {rule} rule trains one layer: use backprop for hidden layers")
        if rule == "perceptron" and units[0] != "threshold":
            raise SettingError(f"the perceptron rule needs threshold units, not {units[0]}")
        if rule == "perceptron":
            if not (np.isin(targets, (0, 1)).all() or np.isin(targets, (-1, 1)).all()):
                raise DataError("the perceptron rule needs targets of 0 and 1, or of -1 and 1")
            return np.maximum(targets, 0)
        if rule != "hebb":
            if "threshold" in units:
                raise SettingError(f"the {rule} rule needs units with a slope, and a threshold has none")
            _check_reach(units[-1], targets)
        return targets

    def _penalty(self, weight_decay: float) -> float:
        return weight_decay / 2 * sum(float(np.square(each[:-1]).sum()) for each in self.weights) if weight_decay else 0

    def fit(
        self,
        inputs: ArrayLike,
        targets: ArrayLike,
        rule: str = "backprop",
        *,
        rate: float = 0.1,
        epochs: int = 100,
        batch: int | None = 1,
        momentum: float = 0,
        adaptive: bool = False,
        fixed_step: bool = False,
        adam: bool = False,
        weight_decay: float = 0,
        loss: str = "squared",
        tolerance: float = 0,
        validation: tuple[ArrayLike, ArrayLike] | None = None,
        patience: int | None = None,
        least_gain: float = 0,
        shuffle: bool | None = None,
        watch: Callable[[Array], object] | None = None,
    ) -> History:
        """Train until an epoch's mean loss is within `tolerance`, or the rule cycles, or the epochs run out.

        A step follows the mean gradient of `batch` samples: 1 is online, and None is all of them.
        `adaptive` raises the rate a little after an epoch that helps, and undoes one that harms and halves it.
        `fixed_step` makes every step `rate` long. Samples are shuffled by default, except for Hebb and the perceptron.
        `watch` is called after each step with the rows that it used. Momentum carries over from the call before.
        `adam` scales each weight's step by its recent gradients. `weight_decay` adds that much of each weight, biases
        apart, to its gradient. The loss on the `validation` inputs and targets is noted after each epoch.
        `patience` stops after so many epochs in which that loss, or else the training loss, fell by no more than
        `least_gain`. With both `validation` and `patience`, the best epoch's weights are kept.
        """
        inputs, targets = self._examples(inputs, targets, loss)
        data = inputs, self._targets_for(rule, targets)
        held = None
        if validation is not None:
            if len(validation) != 2:
                raise DataError("validation is a pair: the inputs and the targets")
            inputs, targets = self._examples(*validation, loss)
            held = inputs, self._targets_for(rule, targets)
        if adam and (momentum or fixed_step):
            raise SettingError("adam sets its own steps, so it takes neither momentum nor fixed_step")
        rows, weights = np.arange(len(data[0])), self.network.layers.weights
        size = len(rows) if batch is None else min(check_whole("batch", batch, 1, 2**62), len(rows))
        history = History(rate=check_real("rate", rate, 1e-12, 1e6))
        momentum = check_real("momentum", momentum, 0, 0.999999)
        tolerance = check_real("tolerance", tolerance, 0, np.inf)
        decay = check_real("weight_decay", weight_decay, 0, 1e6)
        waiting = None if patience is None else _Patience(patience, least_gain, weights)
        shuffle = rule in ("delta", "backprop") if shuffle is None else shuffle
        stretch = size if watch else size * max(1, _WORK_PER_CALL // (size * len(weights)))
        if shuffle:
            rows = self._shuffled_rows = self._shuffled_rows if len(self._shuffled_rows) == len(rows) else rows
        if bool(adam) != bool(self._memory.steps[0]):  # Adam and momentum cannot use each other's memory.
            self._memory.clear()
        space = self.network.new_gradient(), self._memory
        best = self._differentiate(*data, loss)[0] + self._penalty(decay) if adaptive else np.inf
        seen = {hash(weights.tobytes())} if rule == "perceptron" else set()

        for _ in range(check_whole("epochs", epochs, 1, MAX_EPOCHS)):
            before, total = weights.copy(), 0.0
            method = Method(
                rule == "hebb", LOSSES.index(loss), history.rate, momentum, bool(fixed_step), size, decay, bool(adam)
            )
            if shuffle:
                self.random.shuffle(rows)
            for start in range(0, len(rows), stretch):
                total += update(self.network.layers, self._tape, *data, rows[start : start + stretch], method, *space)
                if watch:
                    watch(rows[start : start + stretch])
            history.steps += -(-len(rows) // size)
            if adaptive and (now := self._differentiate(*data, loss)[0] + self._penalty(decay)) <= best:
                best, history.rate = now, history.rate * RATE_GROWTH
            elif adaptive:
                weights[:], history.rate = before, history.rate * RATE_CUT
                self._memory.clear()
            elif not (np.isfinite(total) and np.isfinite(weights).all()):
                weights[:] = before
                self._memory.clear()
                raise DivergenceError(
                    f"learning diverged in epoch {len(history.losses) + 1}: try a rate below {rate:g}"
                )
            history.losses.append(best - self._penalty(decay) if adaptive else total / len(rows))
            if held:
                history.validation_losses.append(self._differentiate(*held, loss)[0])
            if waiting and waiting.runs_out((history.validation_losses or history.losses)[-1]):
                history.outcome = "stalled"
                break
            if history.losses[-1] <= tolerance:
                history.outcome = "converged"
                break
            if rule == "perceptron" and not (shuffle or adaptive or momentum):
                if hash(weights.tobytes()) in seen:
                    history.outcome = "cycle"
                    break
                seen.add(hash(weights.tobytes()))
        if waiting and held:
            weights[:] = waiting.best_weights
        if not (momentum or adam):  # Such steps are not all recorded, and an older one must not be taken for the last.
            self._memory.velocity[:] = 0
        return history

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(Path(path), "network", {}, {"network": self.network})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        with read_archive(Path(path), "network") as (_, networks, _):
            return cls.from_weights(networks["network"].matrices(), networks["network"].units)
