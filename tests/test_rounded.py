"""The layers that play in bytes, against plain floating point."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tdgammon.jit import kernel
from tdgammon.network.model import Network
from tdgammon.network.rounded import is_rounded, new_entries, new_rounded, round_weights, sum_rounded_rows


@kernel
def second_layer(rounded, network, tape, space):
    layer = network.shape[1]
    biases = network.weights[layer.start + layer.inputs * layer.stride :]
    sum_rounded_rows(rounded, 1, layer, biases, tape.outputs[1, 0], space, tape.sums[2, 0])
    return is_rounded(rounded, 1)


def sums_both_ways(weights, inputs):
    network = Network((1, len(weights) - 1, weights.shape[1]), ("linear", "linear"))
    network.matrices()[1][:] = weights
    round_weights(network, rounded := new_rounded(network))
    tape = network.new_tape(1)
    tape.outputs[1, 0] = 0.5  # What sigmoid units leave in the padding.
    tape.outputs[1, 0, : len(inputs)] = inputs
    assert second_layer(rounded, network.layers, tape, new_entries(network))
    return tape.sums[2, 0, : weights.shape[1]], inputs @ weights[:-1] + weights[-1]


@pytest.mark.parametrize(("rows", "columns"), [(128, 128), (131, 250), (768, 384)])
def test_rounded_sums_are_within_the_rounding(rows, columns):
    random = np.random.default_rng(rows)
    uneven = random.lognormal(size=(rows + 1, 1)) * random.lognormal(size=columns)
    weights = random.normal(size=(rows + 1, columns)) * uneven
    for share in 0, 0.01, 0.4, 1:
        inputs = random.normal(size=rows) * (random.random(rows) < share) * 10.0 ** random.integers(-6, 6)
        ours, exact = sums_both_ways(weights, inputs)
        typical = np.sqrt(inputs**2 @ uneven[:-1] ** 2)
        assert (abs(ours - exact) <= 0.05 * typical + 1e-6 * abs(exact)).all()


def test_a_few_large_inputs_lose_next_to_nothing():
    random = np.random.default_rng(0)
    ours, exact = sums_both_ways(random.normal(size=(129, 128)), np.repeat([1.0, 0.0, -1.5, 0.0], [4, 60, 4, 60]))
    assert ours == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_overflow(sign):
    ours, exact = sums_both_ways(np.full((4097, 128), sign), np.ones(4096))
    assert ours == pytest.approx(exact, rel=1e-3)


def test_rounded_sums_on_a_processor_with_no_special_instructions():
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    script = "import test_rounded; test_rounded.test_rounded_sums_are_within_the_rounding(131, 250)"
    subprocess.run([sys.executable, "-c", script], cwd=os.path.dirname(__file__), env=os.environ | plain, check=True)
