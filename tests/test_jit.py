"""What lies under the kernels: spaces, and vector operations that are written as shuffles."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest

from tdgammon.jit import bound, inline, kernel
from tdgammon.network.units import rough_sigmoid
from tdgammon.spaces import Space
from tdgammon.vectors import LANES, REGISTER_LANES, load, store, totals


@dataclass(frozen=True)
class Inner(Space):
    table: np.ndarray
    number: int


@dataclass(frozen=True)
class Outer(Space):
    inner: Inner | None
    column: np.ndarray


@inline
def product(inner, row):
    return 1 if inner is None else inner.table[row, 1, -1] * inner.number


@kernel
def add_up(outer, row):
    outer.column[row] += product(outer.inner, row)
    return outer.column[row] + len(outer.column)


def test_a_kernel_reads_a_space_as_python_does_and_a_copy_is_apart():
    outer = Outer(Inner(np.arange(24, dtype=np.int16).reshape(3, 2, 4), -2), np.zeros(3))
    assert bound(add_up, outer, 0)(2) == -43 and add_up(outer, 1) == -27 and outer.column.tolist() == [0, -30, -46]
    assert add_up(copy.deepcopy(outer), 2) == -89 and outer.column[2] == -46
    assert add_up(Outer(None, np.zeros(5)), 4) == 6


@kernel
def four_totals(rows, into):
    a, b = load(rows, (0, 0), REGISTER_LANES), load(rows, (1, 0), REGISTER_LANES)
    store(into, 0, totals(a, b, load(rows, (2, 0), a), load(rows, (3, 0), a)))


def test_totals():
    rows = np.random.default_rng(0).random((4, REGISTER_LANES), np.float32)
    four_totals(rows, into := np.ones(8, np.float32))
    assert into == pytest.approx([*rows.sum(axis=1), 0, 0, 0, 0])


@kernel
def squash(values):
    for at in range(0, len(values), LANES):
        store(values, at, rough_sigmoid(load(values, at, LANES)))


def test_the_rough_sigmoid_is_as_close_as_it_says():
    sums = np.append(np.linspace(-40, 40, 1598), [-1e30, 1e30])
    squash(values := sums.astype(np.float32))
    assert values == pytest.approx((1 + np.tanh(sums / 2)) / 2, abs=3.1e-4)
