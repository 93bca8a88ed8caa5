"""A network's weights and shape, checked once here so that the kernels need not."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tdgammon.errors import SettingError, check_whole
from tdgammon.network.passes import Layers, Tape
from tdgammon.network.rows import LAYER
from tdgammon.network.units import UNITS
from tdgammon.vectors import LANES, Array, aligned_zeros, padded

MAX_LAYERS = 8
MAX_UNITS = 4096
MAX_WEIGHTS = 8_000_000


def _stride(width: int) -> int:
    # Rows a power of two apart would all compete for the same few cache sets.
    return width + 2 * LANES if width > 128 and width % 128 == 0 else width


class Network:
    """A feed-forward network with zero weights. `sizes` starts with the inputs; `units` names each layer's kind."""

    def __init__(self, sizes: Sequence[int], units: Sequence[str]) -> None:
        check_whole("the number of layers", len(sizes) - 1, 1, MAX_LAYERS)
        self.sizes = tuple(check_whole("a layer's size", size, 1, MAX_UNITS) for size in sizes)
        self.units = tuple(units)
        check_whole("the number of weights", sum((a + 1) * b for a, b in pairwise(self.sizes)), 1, MAX_WEIGHTS)
        if len(self.units) != len(sizes) - 1 or not all(unit in UNITS for unit in self.units):
            raise SettingError(f"each of the {len(sizes) - 1} layers needs one of {', '.join(UNITS)}, not {units!r}")
        if "softmax" in self.units[:-1] or (self.units[-1] == "softmax" and self.sizes[-1] < 2):
            raise SettingError("softmax is for the output layer, with a unit for each of two or more classes")
        records, start = [], 0
        for (inputs, outputs), unit in zip(pairwise(self.sizes), self.units, strict=True):
            width = padded(outputs)
            records.append((inputs, outputs, width, _stride(width), start, UNITS.index(unit)))
            start += (inputs + 1) * _stride(width)
        self.layers = Layers(aligned_zeros(start), np.array(records, LAYER))

    def __repr__(self) -> str:
        return f"Network({self.sizes}, {self.units})"

    def _repr_png_(self) -> bytes:
        from tdgammon.diagrams import network_png

        return network_png(self.matrices(), self.units)

    def matrices(self, flat: Array | None = None) -> list[Array]:
        """Writable views of the weights, or of an array like them: per layer, a row per input and then the biases."""
        flat = self.layers.weights if flat is None else flat
        return [
            flat[start : start + (inputs + 1) * stride].reshape(-1, stride)[:, :outputs]
            for inputs, outputs, _, stride, start, _ in self.layers.shape.tolist()
        ]

    def randomize(self, random: np.random.Generator, gain: float = 1.0) -> Network:
        """Draw each weight with deviation `gain` / √inputs, and zero the biases."""
        for matrix in self.matrices():
            matrix[:-1] = random.normal(0, gain / np.sqrt(len(matrix) - 1), matrix[:-1].shape)
            matrix[-1] = 0
        return self

    def largest_value(self, largest_input: float) -> float:
        """A bound on the size of every sum and every output, for any inputs up to this size."""
        sizes, largest = np.full(self.sizes[0], largest_input, np.float32), np.float32(0)
        with np.errstate(over="ignore", invalid="ignore"):
            for matrix, unit in zip(map(abs, self.matrices()), self.units, strict=True):
                sums = np.einsum("i,ij", sizes, matrix[:-1]) + matrix[-1]
                sizes = sums**2 if unit == "squared_relu" else sums if unit in ("linear", "relu") else sums * 0 + 1
                largest = np.max([largest, sums.max(), sizes.max()])
        return float(largest)

    def copy(self) -> Network:
        twin = Network(self.sizes, self.units)
        twin.layers.weights[:] = self.layers.weights
        return twin

    def grow_from(self, smaller: Network) -> None:
        """Take on the function of a network with no more units in any layer. New units keep their incoming weights."""
        if smaller.sizes[-1] != self.sizes[-1] or any(a > b for a, b in zip(smaller.sizes, self.sizes, strict=True)):
            raise SettingError(f"a network of shape {smaller.sizes} cannot grow into one of shape {self.sizes}")
        for matrix, old in zip(self.matrices(), smaller.matrices(), strict=True):
            kept = matrix[:, : old.shape[1]]
            kept[:] = 0
            kept[: len(old) - 1], kept[-1] = old[:-1], old[-1]

    def new_gradient(self) -> Array:
        """Zeros in the shape of the flat weights."""
        return aligned_zeros(len(self.layers.weights))

    def new_tape(self, samples: int, min_width: int = 0) -> Tape:
        """Room for the passes over `samples` samples at once."""
        # An odd number of vectors a row spreads the samples over the cache, and leaves room for the bias.
        shape = (len(self.sizes), samples, padded(max(*self.sizes, min_width)) + LANES | LANES)
        floats = aligned_zeros((4, *shape))
        return Tape(
            floats[0], floats[1], floats[2], aligned_zeros(shape, np.int32), floats[3], np.zeros(shape[:2], np.int64)
        )
