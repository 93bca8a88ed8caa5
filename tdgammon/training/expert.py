"""The expert trainer: a deep network and its filter, learning from their own self-play in batches.

In each round some threads play games with the weights frozen, while another learns from the rounds before.
Neither waits on the other within a round, so the weights depend on neither the number of threads nor their timing.
"""

from collections.abc import Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.evaluator import Brain, Evaluator, new_evaluator, refresh
from tdgammon.errors import check_whole
from tdgammon.game.dice import new_stream
from tdgammon.interrupts import Stop
from tdgammon.network.model import Network
from tdgammon.parallel import MAX_THREADS
from tdgammon.training.objective import Objective
from tdgammon.training.recipes import check_version
from tdgammon.training.replay import FRESH_GROUPS, Learner, Recipe
from tdgammon.training.selfplay import FILTER_SIBLINGS, VALUE_SIBLINGS, Method, new_groups, play_games
from tdgammon.training.settings import Settings
from tdgammon.training.td_lambda import MOST_TURNS
from tdgammon.vectors import Array

OUTPUTS = 6
FILTER_HIDDEN = 256
GAMES_PER_TASK = 4
TASKS_PER_ROUND = 32
SAMPLED_GAMES = 50_000
SHARDS = 8
SIBLINGS = {"value": VALUE_SIBLINGS, "filter": FILTER_SIBLINGS}


class Stage(NamedTuple):
    """How each network learns during one stage of a run."""

    lambda_: float
    value: Recipe
    filter: Recipe


class ExpertRecipe(NamedTuple):
    version: int
    shards: int  # The parts of a batch. Their number fixes the order of its sum, and so the weights.
    # Until then a target takes the one roll that came. That is noisy but ten times as quick, which suits a beginner.
    sampled_games: int
    sampled: Stage
    averaged: Stage

    @classmethod
    def of(cls, settings: Settings) -> "ExpertRecipe":
        first = cls.of_first_release(settings)
        return first._replace(shards=SHARDS, sampled=first.sampled._replace(lambda_=settings.lambda_))

    @classmethod
    def of_first_release(cls, settings: Settings) -> "ExpertRecipe":
        """For a run that saved no recipe."""
        # A network that starts out trained changes slowly, so its targets keep for longer.
        fresh_share = 1 / 6 if settings.start else 1 / 32
        value = Recipe(Objective(chances=0.15, level=3.0, gap=10.0, bend=0.01), 4096, 5, 1_000_000, fresh_share)
        quick = Recipe(Objective(chances=0.0, level=0.02, gap=1.0, bend=0.1), 2048, 3, 200_000, fresh_share, haste=3)
        # Noisy targets are used once, while fresh, and only cross-entropy leads to their mean.
        noisy = Recipe(Objective(chances=1.0, level=0.0, gap=0.0, bend=1.0), 2048, reuse=1, window=FRESH_GROUPS)
        return cls(
            version=1,
            shards=max(1, settings.threads // 3),
            sampled_games=0 if settings.start else SAMPLED_GAMES,
            sampled=Stage(0.4, noisy, quick._replace(reuse=1, window=FRESH_GROUPS)),
            averaged=Stage(settings.lambda_, value, quick),
        )

    def check(self) -> None:
        check_version(self.version, 1)
        check_whole("shards", self.shards, 1, MAX_THREADS)


def _new_brain(settings: Settings) -> Brain:
    random = np.random.default_rng(settings.seed)
    units = ["squared_relu" if layer < 2 else "relu" for layer in range(len(settings.hidden))]
    network = Network((INPUTS[settings.inputs], *settings.hidden, OUTPUTS), [*units, "sigmoid"]).randomize(random, 0.5)
    # Start near even chances, with gammons uncommon and backgammons rare.
    top = network.matrices()[-1]
    top *= 0.1
    top[-1] = 0, 0, -2, -2, -4, -4
    quick = Network((RAW_INPUTS, FILTER_HIDDEN, 1), ("squared_relu", "linear")).randomize(random, 0.8)
    return Brain(network, quick, endgames=True)


class ExpertTrainer:
    seconds_between_saves = 90
    games_per_round = GAMES_PER_TASK * TASKS_PER_ROUND

    def __init__(self, settings: Settings, recipe: ExpertRecipe) -> None:
        self.settings, self.recipe, self.brain = settings, recipe, _new_brain(settings)
        self.learners = {
            name: Learner(network, getattr(recipe.averaged, name).window, SIBLINGS[name], recipe.shards)
            for name, network in self.brain.networks().items()
        }
        self.evaluators: SimpleQueue[Evaluator] = SimpleQueue()
        room = GAMES_PER_TASK * MOST_TURNS
        self.lessons = [[new_groups(room, siblings) for siblings in SIBLINGS.values()] for _ in range(TASKS_PER_ROUND)]

    def state(self) -> dict[str, Array]:
        return {f"{name}/{key}": array for name, each in self.learners.items() for key, array in each.state().items()}

    def load(self, stored: Mapping[str, Array]) -> None:
        for name, learner in self.learners.items():
            learner.load({key: stored[f"{name}/{key}"] for key in learner.state()})

    def prepare(self) -> None:
        """Allocate and compile."""
        for _ in range(min(self.settings.threads, TASKS_PER_ROUND)):
            self.evaluators.put(new_evaluator(self.brain))
        self._play(0, (0, 0), self._frozen_weights(), Stop())
        for learner in self.learners.values():
            learner.prepare()

    def _frozen_weights(self) -> list[Array]:
        return [learner.network.layers.weights.copy() for learner in self.learners.values()]

    def _play(self, task: int, games: tuple[int, int], weights: list[Array], stop: Stop) -> tuple[int, int]:
        stop.check()
        settings, evaluator = self.settings, self.evaluators.get()
        try:
            refresh(evaluator, *weights)
            all_rolls = games[0] >= self.recipe.sampled_games
            method = Method(all_rolls, (self.recipe.averaged if all_rolls else self.recipe.sampled).lambda_)
            predictions = np.empty((MOST_TURNS + 1, CHANCE_LANES), np.float32)
            values, filters = self.lessons[task]
            return play_games(evaluator, new_stream(), settings.seed, games, method, values, filters, predictions)
        finally:
            self.evaluators.put(evaluator)

    def _learn(self, first: int, progress: float, stop: Stop) -> None:
        random, rate = np.random.default_rng([self.settings.seed, first]), self.settings.alpha * (1 - progress)
        stage = self.recipe.sampled if first <= self.recipe.sampled_games else self.recipe.averaged
        # Learning is about a third of the work. A run that diverges is caught after the round.
        threads = max(1, self.settings.threads // 3)
        with (
            np.errstate(all="ignore"),
            ThreadPoolExecutor(threads, initializer=np.seterr, initargs=("ignore",)) as pool,
        ):
            for name, learner in self.learners.items():
                learner.study(random, getattr(stage, name), rate, pool, stop)

    def play_round(self, first: int, last: int, progress: float, pool: Executor, stop: Stop) -> None:
        """Play the games numbered `first` to `last` - 1, and learn from those before. A stopped round is undone."""
        weights = self._frozen_weights()
        before = [
            (array, array.copy())
            for each in self.learners.values()
            for array in (each.network.layers.weights, *each.changed_by_study().values())
        ]
        learning = pool.submit(self._learn, first, progress, stop)
        playing = [
            pool.submit(self._play, task, (start, min(start + GAMES_PER_TASK, last)), weights, stop)
            for task, start in enumerate(range(first, last, GAMES_PER_TASK))
        ]
        wait([learning])
        wait(playing)
        if stop.is_set():
            for array, saved in before:
                array[...] = saved
            raise KeyboardInterrupt
        learning.result()
        for lessons, task in zip(self.lessons, playing, strict=False):
            for learner, groups, count in zip(self.learners.values(), lessons, task.result(), strict=True):
                learner.remember(groups, count)
