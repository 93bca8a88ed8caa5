"""The expert trainer: a deep network, its filter and then its cube, learning from their own self-play in batches.

In each round actors play games with the weights frozen, while the learners study the replay of the rounds before.
Neither waits on the other within a round, so the weights depend on neither the number of threads nor their timing.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.learned_cube import new_cube
from tdgammon.engine.prices import price_table
from tdgammon.engine.scorer import Brain, take_on
from tdgammon.engine.search import Boards, Search
from tdgammon.errors import check_real, check_whole
from tdgammon.game.board import SLOTS
from tdgammon.game.situation import CUBELESS
from tdgammon.interrupts import Stop
from tdgammon.network.archive import restore
from tdgammon.network.model import Network
from tdgammon.parallel import MAX_THREADS, using_threads
from tdgammon.training.actor import SIBLINGS, Lessons, Teaching, play_games
from tdgammon.training.learner import FRESH_GROUPS, Learner, Recipe
from tdgammon.training.lessons import check_boards
from tdgammon.training.objective import Objective
from tdgammon.training.openings import STARTS, any_situation
from tdgammon.training.recipes import check_version
from tdgammon.training.replay import Replay
from tdgammon.training.settings import Settings
from tdgammon.vectors import HALF, Array, padded
from tdgammon.workers import Workers

OUTPUTS = 6
FILTER_HIDDEN = 256
GAMES_PER_TASK = 32
TASKS_PER_ROUND = 4
SAMPLED_GAMES = 50_000
SHARDS = 8
SURPRISES_KEPT = 1024


class StartShares(NamedTuple):
    """The share of games from each of `openings.STARTS`, and from boards that the network misjudged."""

    scattered: float = 0.0
    backgame: float = 0.05
    containment: float = 0.0
    prime: float = 0.025
    surprise: float = 0.0
    far_prime: float = 0.0

    def check(self) -> None:
        check_real("the share of unusual starts", sum(self), 0, 1)


VARIED_STARTS = StartShares(scattered=0.1, backgame=0.07, containment=0.03, prime=0.03, surprise=0.15, far_prime=0.03)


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
    starts: StartShares = StartShares()
    cube: Recipe = Recipe(Objective(0.0, level=1.0, gap=10.0, bend=0.1), 1024, 8, 400_000, fresh_share=1 / 2, haste=2)
    cube_lambda: float = 0.8
    cube_starts: StartShares = VARIED_STARTS

    @classmethod
    def of(cls, settings: Settings) -> ExpertRecipe:
        first = cls.of_first_release(settings)
        recipe = first._replace(shards=SHARDS, sampled=first.sampled._replace(lambda_=settings.lambda_))
        if not settings.start:
            return recipe
        # A trained network is ready for strange positions, and would only learn by heart those that it saw often.
        value = recipe.averaged.value._replace(reuse=2)
        return recipe._replace(starts=VARIED_STARTS, averaged=recipe.averaged._replace(value=value))

    @classmethod
    def of_first_release(cls, settings: Settings) -> ExpertRecipe:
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


class _Games(NamedTuple):
    """An actor's task."""

    starts: Boards
    teaching: Teaching
    seed: list[int]
    threads: int


def _act(search: Search, check: Callable[[], None], games: _Games) -> Lessons:
    with using_threads(games.threads), np.errstate(all="ignore"):
        return play_games(search, games.starts, games.teaching, np.random.default_rng(games.seed), check)


def _act_elsewhere(brain: Brain, games: _Games) -> Lessons:
    return _act(Search(brain), lambda: None, games)


class ExpertTrainer:
    cluster: Workers | None = None  # Where the actors play, if not on this machine.
    seconds_between_saves = 90
    games_per_round = GAMES_PER_TASK * TASKS_PER_ROUND

    def __init__(self, settings: Settings, recipe: ExpertRecipe) -> None:
        self.settings, self.recipe, self._brain = settings, recipe, _new_brain(settings)
        self.cube = new_cube(self._brain.network, np.random.default_rng([settings.seed, 1]))
        self.learners = {
            name: Learner(network, Replay(getattr(recipe.averaged, name).window, SIBLINGS[name]), recipe.shards)
            for name, network in self._brain.networks().items()
        }
        self._searches: dict[bool, Search] = {}
        self._extras: dict[str, Array] = {}
        # The cube reads the value network's hidden units, so it holds only until that network learns more.
        self.cube_holds, self.surprises = np.zeros((), np.bool_), np.zeros((SURPRISES_KEPT, SLOTS), np.int8)
        if settings.cube_share:
            replay = Replay(recipe.cube.window, SIBLINGS["cube"], padded(self.cube.sizes[0]) * np.dtype(HALF).itemsize)
            self.learners["cube"] = Learner(self.cube, replay, recipe.shards)
            self._extras = {"cube/network": self.cube.layers.weights, "cube/holds": self.cube_holds}
        if recipe.starts.surprise or settings.cube_share:
            self._extras["surprises"] = self.surprises

    @property
    def brain(self) -> Brain:
        return replace(self._brain, cube=self.cube) if self.cube_holds else self._brain

    def state(self) -> dict[str, Array]:
        return self._extras | {
            f"{name}/{key}": array
            for name, learner in self.learners.items()
            for key, array in (learner.state() | learner.replay.state()).items()
        }

    def load(self, stored: Mapping[str, Array]) -> None:
        for name, array in self._extras.items():
            restore(array, stored[name])
        check_boards(self.surprises)
        for name, learner in self.learners.items():
            for key, array in learner.state().items():
                restore(array, stored[f"{name}/{key}"])
            learner.replay.load({key: stored[f"{name}/{key}"] for key in learner.replay.state()})

    def prepare(self) -> None:
        """Compile."""
        _act(self._frozen_search(False), Stop().check, self._task(range(1), Teaching(False, 0.0), 1))
        for learner in self.learners.values():
            learner.prepare()

    def _frozen_search(self, with_cube: bool) -> Search:
        """A search with the weights as they now are. It serves every round, so threads keep their working space."""
        if with_cube not in self._searches:
            self._searches[with_cube] = Search(replace(self._brain, cube=self.cube.copy() if with_cube else None))
        search = self._searches[with_cube]
        take_on(search.weights, self._brain)
        if search.brain.cube:
            search.brain.cube.layers.weights[:] = self.cube.layers.weights
        return search

    def _starts(self, games: range, with_cube: bool) -> Boards:
        random = Random(f"{self.settings.seed} {games.start}")
        shares = self.recipe.cube_starts if with_cube else self.recipe.starts
        surprises = self.surprises[self.surprises.any(axis=1)]
        kinds = random.choices([*shares._fields, "usual"], [*shares, 1 - sum(shares)], k=len(games))
        boards = [
            random.choice(surprises) if kind == "surprise" and len(surprises)
            else np.frombuffer(STARTS.get(kind, STARTS["usual"])(random).board, np.int8)
            for kind in kinds
        ]  # fmt: skip
        situations = [any_situation(random) if with_cube else CUBELESS for _ in games]
        return Boards(np.array(boards), 2 * np.arange(len(games)), price_table(situations))

    def _task(self, games: range, teaching: Teaching, threads: int) -> _Games:
        return _Games(self._starts(games, teaching.cube), teaching, [self.settings.seed, games.start, 1], threads)

    def _actors(self, games: range, teaching: Teaching, pool: Executor, stop: Stop) -> Callable[[], Iterator[Lessons]]:
        """Freeze the weights for these games. The function that is returned plays them."""
        cluster, own_threads = self.cluster, max(self.settings.threads // TASKS_PER_ROUND, 1)
        threads = cluster.cores_each(TASKS_PER_ROUND) if cluster else own_threads
        parts = (games[at : at + GAMES_PER_TASK] for at in range(0, len(games), GAMES_PER_TASK))
        tasks = (self._task(part, teaching, threads) for part in parts)
        if not cluster:
            return partial(pool.map, partial(_act, self._frozen_search(teaching.cube), stop.check), tasks)
        network, quick = (each.copy() for each in self._brain.networks().values())
        brain = replace(self._brain, network=network, filter=quick, cube=self.cube.copy() if teaching.cube else None)
        return partial(cluster.map, partial(_act_elsewhere, brain), tasks, threads, stop)

    def _learn(self, first: int, recipes: dict[str, Recipe], rate: float, stop: Stop) -> None:
        random = np.random.default_rng([self.settings.seed, first])
        # Learning is about a third of the work. A run that diverges is caught after the round.
        threads = self.settings.threads if self.cluster else max(1, self.settings.threads // 3)
        with (
            np.errstate(all="ignore"),
            ThreadPoolExecutor(threads, initializer=np.seterr, initargs=("ignore",)) as pool,
        ):
            for name, recipe in recipes.items():
                self.learners[name].study(random, recipe, rate, pool, stop)

    def _plan(self, first: int, progress: float) -> tuple[Teaching, dict[str, Recipe], float]:
        """How this round's games are played, how each network learns, and how much of its stage is left."""
        recipe, share = self.recipe, self.settings.cube_share
        if progress >= 1 - share:
            return Teaching(True, recipe.cube_lambda, cube=True), {"cube": recipe.cube}, (1 - progress) / share
        all_rolls = first >= recipe.sampled_games
        # The learners are a round behind the actors.
        stage = recipe.averaged if first > recipe.sampled_games else recipe.sampled
        teaching = Teaching(all_rolls, (recipe.averaged if all_rolls else recipe.sampled).lambda_)
        return teaching, {"value": stage.value, "filter": stage.filter}, 1 - progress / (1 - share)

    def play_round(self, first: int, last: int, progress: float, pool: Executor, stop: Stop) -> Array:
        """Play the games numbered `first` to `last` - 1, and learn from those before. A stopped round is undone.

        Returns the sum of the squared TD errors, and their number.
        """
        teaching, recipes, left = self._plan(first, progress)
        play = self._actors(range(first, last), teaching, pool, stop)
        before = [
            (array, array.copy())
            for learner in map(self.learners.__getitem__, recipes)
            for array in (learner.network.layers.weights, *learner.state().values(), *learner.replay.counts().values())
        ]
        learning = pool.submit(self._learn, first, recipes, self.settings.alpha * left, stop)
        try:
            played = list(play())
            learning.result()
            stop.check()
        except BaseException:
            wait([learning])
            for array, saved in before:
                array[...] = saved
            raise
        self.cube_holds[...] = teaching.cube
        for name in self.learners.keys() - recipes.keys():
            self.learners[name].replay.keep(0)
        for groups, surprises, _ in played:
            self.surprises[:] = np.concatenate([surprises, self.surprises])[:SURPRISES_KEPT]
            for name, lessons in groups.items():
                self.learners[name].replay.add(lessons)
        return np.sum([each.td_errors for each in played], axis=0)
