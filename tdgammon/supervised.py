"""Supervised learning on your own arrays, with the network core that plays backgammon."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdgammon.errors import DataError, DivergenceError, SettingError, check_choice, check_real, check_whole
from tdgammon.network.archive import read_archive, write_archive
from tdgammon.network.descent import Method, first_not_finite, mean_gradient, predict_all, update
from tdgammon.network.model import Network
from tdgammon.network.passes import LOSSES, Tape
from tdgammon.parallel import PerThread
from tdgammon.vectors import Array

RULES = ("hebb", "perceptron", "delta", "backprop")
MAX_EPOCHS = 10**7
RATE_GROWTH, RATE_CUT = 1.05, 0.5
_TAPE_SAMPLES = 4
# Ctrl-C is seen only between kernel calls, so each does about this many multiplications.
_WORK_PER_CALL = 10**9


@dataclass
class History:
    """What `fit` did. `outcome` is "converged", "cycle" (it never will) or "limit" (the epochs ran out)."""

    outcome: str = "limit"
    losses: list[float] = field(default_factory=list)  # The mean over each epoch.
    steps: int = 0
    rate: float = 0.0

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"

    def __str__(self) -> str:
        epochs = f"{len(self.losses):,} epoch{'s' * (len(self.losses) != 1)}"
        return {
            "converged": f"converged after {epochs}",
            "cycle": f"stopped after {epochs}: the weights repeat, so the rule can never converge",
            "limit": f"stopped at the limit of {epochs}, without converging",
        }[self.outcome]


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
        self._velocity, self._shuffled_rows = self.network.new_gradient(), np.arange(0)

    @property
    def _tape(self) -> Tape:
        return self._local.once("tape", lambda: self.network.new_tape(_TAPE_SAMPLES))

    @classmethod
    def from_weights(cls, matrices: Sequence[ArrayLike], units: str | Sequence[str]) -> "Model":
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
            if self.network.units[-1] != "sigmoid":
                raise SettingError("cross-entropy needs sigmoid outputs")
            if not 0 <= data[1].min() <= data[1].max() <= 1:
                raise DataError("cross-entropy needs targets from 0 to 1")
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
        return np.array([self._differentiate(inputs, target[None], "squared")[1] for target in targets])

    def trace(self, sample: ArrayLike, target: ArrayLike, loss: str = "squared") -> list[LayerTrace]:
        """What each layer computes for one sample, going forward and coming back."""
        self.gradient(np.reshape(sample, (1, -1)), np.reshape(target, (1, -1)), loss)
        tape = self._tape
        return [
            LayerTrace(*(array[level, 0, :size].copy() for array in (tape.sums, tape.outputs, tape.deltas)))
            for level, size in enumerate(self.network.sizes[1:], 1)
        ]

    def _check_rule(self, rule: str, targets: Array) -> None:
        units = self.network.units
        if check_choice("rule", rule, RULES) != "backprop" and len(units) > 1:
            raise SettingError(f"the {rule} rule trains one layer: use backprop for hidden layers")
        if rule == "perceptron" and units[0] != "threshold":
            raise SettingError(f"the perceptron rule needs threshold units, not {units[0]}")
        if rule == "perceptron" and not np.isin(targets, (0, 1)).all():
            raise DataError("the perceptron rule needs targets of 0 and 1")
        if rule in ("delta", "backprop") and "threshold" in units:
            raise SettingError(f"the {rule} rule needs units with a slope, and a threshold has none")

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
        loss: str = "squared",
        tolerance: float = 0,
        shuffle: bool | None = None,
        watch: Callable[[Array], object] | None = None,
    ) -> History:
        """Train until an epoch's mean loss is within `tolerance`, or the rule cycles, or the epochs run out.

        A step follows the mean gradient of `batch` samples: 1 is online, and None is all of them.
        `adaptive` raises the rate a little after an epoch that helps, and undoes one that harms and halves it.
        `fixed_step` makes every step `rate` long. Samples are shuffled by default, except for Hebb and the perceptron.
        `watch` is called after each step with the rows that it used. Momentum carries over from the call before.
        """
        data = self._examples(inputs, targets, loss)
        self._check_rule(rule, data[1])
        rows, weights = np.arange(len(data[0])), self.network.layers.weights
        size = len(rows) if batch is None else min(check_whole("batch", batch, 1, 2**62), len(rows))
        history = History(rate=check_real("rate", rate, 1e-12, 1e6))
        momentum = check_real("momentum", momentum, 0, 0.999999)
        tolerance = check_real("tolerance", tolerance, 0, np.inf)
        shuffle = rule in ("delta", "backprop") if shuffle is None else shuffle
        stretch = size if watch else size * max(1, _WORK_PER_CALL // (size * len(weights)))
        if shuffle:
            rows = self._shuffled_rows = self._shuffled_rows if len(self._shuffled_rows) == len(rows) else rows
        space = self.network.new_gradient(), self._velocity
        best, seen = self._differentiate(*data, loss)[0] if adaptive else np.inf, {hash(weights.tobytes())}

        for _ in range(check_whole("epochs", epochs, 1, MAX_EPOCHS)):
            before, total = weights.copy(), 0.0
            method = Method(rule == "hebb", LOSSES.index(loss), history.rate, momentum, bool(fixed_step), size)
            if shuffle:
                self.random.shuffle(rows)
            for start in range(0, len(rows), stretch):
                total += update(self.network.layers, self._tape, *data, rows[start : start + stretch], method, *space)
                if watch:
                    watch(rows[start : start + stretch])
            history.steps += -(-len(rows) // size)
            if adaptive and (now := self._differentiate(*data, loss)[0]) <= best:
                best, history.rate = now, history.rate * RATE_GROWTH
            elif adaptive:
                weights[:], self._velocity[:], history.rate = before, 0, history.rate * RATE_CUT
            elif not (np.isfinite(total) and np.isfinite(weights).all()):
                weights[:], self._velocity[:] = before, 0
                raise DivergenceError(
                    f"learning diverged in epoch {len(history.losses) + 1}: try a rate below {rate:g}"
                )
            history.losses.append(best if adaptive else total / len(rows))
            if history.losses[-1] <= tolerance:
                history.outcome = "converged"
                break
            if rule == "perceptron" and not (shuffle or adaptive or momentum):
                if hash(weights.tobytes()) in seen:
                    history.outcome = "cycle"
                    break
                seen.add(hash(weights.tobytes()))
        if not momentum:  # Such steps are not all recorded, and an older one must not be taken for the last.
            self._velocity[:] = 0
        return history

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(Path(path), "network", {}, {"network": self.network})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        with read_archive(Path(path), "network") as (_, networks, _):
            return cls.from_weights(networks["network"].matrices(), networks["network"].units)
