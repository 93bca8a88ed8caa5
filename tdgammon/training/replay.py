"""Learning from the most recent groups of sibling boards, in random batches."""

from collections.abc import Mapping
from concurrent.futures import Executor
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tdgammon.errors import check_real, check_whole
from tdgammon.interrupts import Stop
from tdgammon.network.archive import restore
from tdgammon.network.model import Network
from tdgammon.network.passes import Tape
from tdgammon.network.soap import Soap
from tdgammon.training.objective import Objective, add_group_gradients
from tdgammon.training.selfplay import Groups, check_groups, new_groups
from tdgammon.vectors import Array

TAPE_SAMPLES = 256
WEIGHT_DECAY = 0.05
FRESH_GROUPS = 25_000
# The network that plays is the student's average over about this share of its steps so far, and at most this many.
AVERAGED_SHARE = 1 / 40
AVERAGED_STEPS = 200


class Recipe(NamedTuple):
    objective: Objective
    batch: int  # Groups an optimiser step.
    reuse: float  # How many times a group is learned from, on average.
    window: int  # How many of the latest groups may be drawn, at most.
    # Targets go stale as the network improves, so only this newest share is studied, or `FRESH_GROUPS` if more.
    fresh_share: float = 1 / 32
    haste: float = 1.0  # It multiplies the run's learning rate.

    def check(self) -> None:
        check_whole("batch", self.batch, 1, 10**6)
        check_real("reuse", self.reuse, 1e-3, 1e3)
        check_whole("window", self.window, FRESH_GROUPS, 10**7)


class Learner:
    """Teaches `network` from a ring of recent groups. Each batch is cut into `shards` parts, for any threads.

    The optimiser moves a copy, the student. Its steps jitter, so `network` follows it as a running average.
    """

    def __init__(self, network: Network, capacity: int, siblings: int, shards: int) -> None:
        self.network, self.student, self.capacity = network, network.copy(), capacity
        self.groups = new_groups(capacity, siblings)
        # Groups ever added, the first that is still worth learning from, and those not yet paid for with steps.
        self.added, self.oldest, self.unstudied = np.zeros((), np.int64), np.zeros((), np.int64), np.zeros(())
        self.optimisers = [Soap(matrix, WEIGHT_DECAY) for matrix in self.student.matrices()]
        tapes = [network.new_tape(TAPE_SAMPLES) for _ in range(shards)]
        self.shards = [(tape, tape.new_masks(), network.new_gradient()) for tape in tapes]

    def changed_by_study(self) -> dict[str, Array]:
        """Live arrays: with the network's weights, all that `study` writes."""
        state = {"oldest": self.oldest, "unstudied": self.unstudied, "student": self.student.layers.weights}
        for layer, optimiser in enumerate(self.optimisers):
            state |= {f"{name}.{layer}": array for name, array in optimiser.state.items()}
        return state

    def state(self) -> dict[str, Array]:
        """Arrays that, with the network's weights, hold everything needed to carry on."""
        # The groups that can still be drawn make a shorter ring, which is much quicker to save.
        numbers = np.arange(max(int(self.oldest), int(self.added) - self.capacity), int(self.added))
        places = np.roll(numbers, int(self.added)) % self.capacity
        ring = {
            name: array.reshape(self.capacity, -1)[places].reshape(-1, *array.shape[1:])
            for name, array in self.groups._asdict().items()
        }
        return self.changed_by_study() | ring | {"added": self.added}

    def load(self, stored: Mapping[str, Array]) -> None:
        """Take on a saved `state`. The saved ring may be of another length."""
        for name, array in (self.changed_by_study() | {"added": self.added}).items():
            restore(array, stored[name])
        added, length, siblings = int(self.added), stored["sizes"].size, len(self.groups.boards) // self.capacity
        saved = new_groups(length, siblings)
        for name, array in saved._asdict().items():
            restore(array, stored[name])
        if not (0 <= self.oldest <= added and 0 <= self.unstudied <= added):
            raise ValueError("its counts of remembered turns disagree")
        check_groups(saved)
        numbers = np.arange(max(added - min(length, self.capacity), 0), added)
        self.oldest[...] = max(int(self.oldest), added - len(numbers))
        self._place(numbers, saved, numbers % max(length, 1))

    def prepare(self) -> None:
        """Compile. A student that has yet to take a step starts from the network as it now is."""
        if not self._steps():
            self.student.layers.weights[:] = self.network.layers.weights
        self._differentiate(self.shards[0], np.zeros(0, np.int64), Objective(0.0, 0.0, 0.0, 0.0), Stop())

    def _steps(self) -> int:
        return int(self.optimisers[0].state["steps"])

    def _place(self, numbers: Array, groups: Groups, sources: Array | slice) -> None:
        for ring, new in zip(self.groups, groups, strict=True):
            places = ring.reshape(self.capacity, -1)
            places[numbers % self.capacity] = new.reshape(-1, places.shape[1])[sources]

    def remember(self, groups: Groups, count: int) -> None:
        self._place(self.added + np.arange(count), groups, slice(count))
        self.added += count
        self.unstudied += count

    def study(self, random: np.random.Generator, recipe: Recipe, rate: float, pool: Executor, stop: Stop) -> None:
        """Take the optimiser steps that the newest groups have earned."""
        added = int(self.added)
        window = min(max(int(added * recipe.fresh_share), FRESH_GROUPS), recipe.window, self.capacity)
        self.oldest[...] = max(int(self.oldest), added - window)
        while self.unstudied >= recipe.batch / recipe.reuse:
            self.unstudied -= recipe.batch / recipe.reuse
            shares = np.array_split(random.integers(self.oldest, added, recipe.batch) % self.capacity, len(self.shards))
            parts = pool.map(self._differentiate, self.shards, shares, repeat(recipe.objective), repeat(stop))
            gradients = [sum(layer[1:], layer[0]) for layer in zip(*parts, strict=True)]
            list(pool.map(Soap.step, self.optimisers, gradients, repeat(rate * recipe.haste)))
            span = min(max(self._steps() * AVERAGED_SHARE, 1), AVERAGED_STEPS)
            average = self.network.layers.weights
            average += (self.student.layers.weights - average) * np.float32(1 / span)

    def _differentiate(
        self, shard: tuple[Tape, Array, Array], chosen: Array, objective: Objective, stop: Stop
    ) -> list[Array]:
        stop.check()
        tape, masks, gradient = shard
        gradient[:] = 0
        add_group_gradients(self.student.layers, tape, masks, self.groups, chosen, objective, gradient)
        return self.student.matrices(gradient)
