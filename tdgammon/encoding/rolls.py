"""All 21 rolls at once, in a vector with a lane for each."""

import numpy as np

from tdgammon.game.board import BAR, POINTS
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.jit import inline
from tdgammon.vectors import Vector, load, total, where

ROLL_LANES = 32
# Each roll's larger die, its smaller die, and in how many of the 36 ways it comes. The spare lanes are zero.
DICE = np.zeros((3, ROLL_LANES), np.int32)
DICE[:, : len(ROLLS)] = *ROLLS.T, np.rint(36 * ROLL_CHANCES)


@inline
def mean(values: Vector) -> float:
    """The mean over the rolls of a whole number for each."""
    return total(values * load(DICE, (2, 0), ROLL_LANES)) * np.float32(1 / 36)


@inline
def share(happens: Vector) -> float:
    """The chance of the rolls whose lanes are true."""
    return total(where(happens, load(DICE, (2, 0), ROLL_LANES), 0)) * np.float32(1 / 36)


@inline
def steps(starts: int, on_bar: int, landings: int) -> tuple[Vector, Vector, Vector]:
    """For each roll, as masks: where the larger die lands, where the smaller does, and where a checker goes on to."""
    high, low = load(DICE, (0, 0), ROLL_LANES), load(DICE, (1, 0), ROLL_LANES)
    nowhere, double = high * 0, high == low
    if on_bar == 0:
        by_high, by_low = starts >> high & landings, starts >> low & landings
        second = (by_high >> low | by_low >> high) & landings
        third = where(double, second >> high & landings, 0)
        return by_high, by_low, second | third | third >> high & landings
    high_entry, low_entry = 1 << BAR >> high & landings, 1 << BAR >> low & landings
    starts &= POINTS
    by_high, by_low, onward = high_entry, low_entry, nowhere
    if on_bar == 1:
        by_high |= where(low_entry != 0, starts >> high & landings, 0)
        by_low |= where(high_entry != 0, starts >> low & landings, 0)
        onward = (high_entry >> low | low_entry >> high) & landings
    reached = where(double & (high_entry != 0), high_entry | starts, 0)
    for _ in range(4 - on_bar):
        reached = reached >> high & landings
        onward |= reached
    return by_high, by_low, onward
