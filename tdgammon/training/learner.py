"""The learner: it teaches one network from random batches of a replay."""

from concurrent.futures import Executor
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tdgammon.errors import check_real, check_whole
from tdgammon.interrupts import Stop
from tdgammon.network.model import Network
from tdgammon.network.passes import Tape
from tdgammon.network.soap import Soap
from tdgammon.training.objective import Objective, add_group_gradients
from tdgammon.training.replay import Replay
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
    """Each batch is cut into `shards` parts, for any threads.

    The optimiser moves a copy, the student. Its steps jitter, so `network` follows it as a running average.
    """

    def __init__(self, network: Network, replay: Replay, shards: int) -> None:
        self.network, self.student, self.replay = network, network.copy(), replay
        self.optimisers = [Soap(matrix, WEIGHT_DECAY) for matrix in self.student.matrices()]
        tapes = [network.new_tape(TAPE_SAMPLES) for _ in range(shards)]
        self.shards = [(tape, tape.new_masks(), network.new_gradient()) for tape in tapes]

    def state(self) -> dict[str, Array]:
        """Live arrays: with the network's weights and the replay's counts, all that `study` writes."""
        state = {"student": self.student.layers.weights}
        for layer, optimiser in enumerate(self.optimisers):
            state |= {f"{name}.{layer}": array for name, array in optimiser.state.items()}
        return state

    def prepare(self) -> None:
        """Compile. A student that has yet to take a step starts from the network as it now is."""
        if not self._steps():
            self.student.layers.weights[:] = self.network.layers.weights
        self._differentiate(self.shards[0], np.zeros(0, np.int64), Objective(0.0, 0.0, 0.0, 0.0), Stop())

    def _steps(self) -> int:
        return int(self.optimisers[0].state["steps"])

    def study(self, random: np.random.Generator, recipe: Recipe, rate: float, pool: Executor, stop: Stop) -> None:
        """Take the optimiser steps that the newest groups have earned."""
        replay = self.replay
        replay.keep(min(max(int(replay.added * recipe.fresh_share), FRESH_GROUPS), recipe.window))
        while replay.unstudied >= recipe.batch / recipe.reuse:
            replay.unstudied -= recipe.batch / recipe.reuse
            shares = np.array_split(replay.draw(random, recipe.batch), len(self.shards))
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
        add_group_gradients(self.student.layers, tape, masks, self.replay.groups, chosen, objective, gradient)
        return self.student.matrices(gradient)
