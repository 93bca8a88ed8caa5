"""The expert trainer: a deep network and its filter, learning from their own self-play in batches.

In each round some threads play games with the weights frozen, while another learns from the rounds before.
Neither waits on the other within a round, so the weights do not depend on how the threads happen to be scheduled.
"""

from collections.abc import Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.evaluator import Brain, Evaluator, new_evaluator, refresh
from tdgammon.game.dice import new_stream
from tdgammon.network.model import Network
from tdgammon.training.objective import Objective
from tdgammon.training.replay import FRESH_GROUPS, Learner, Recipe
from tdgammon.training.selfplay import FILTER_SIBLINGS, VALUE_SIBLINGS, Method, new_groups, play_games
from tdgammon.training.settings import Settings
from tdgammon.training.td_lambda import MOST_TURNS
from tdgammon.vectors import Array

OUTPUTS = 6
FILTER_HIDDEN = 256
GAMES_PER_TASK = 4
TASKS_PER_ROUND = 32
# Until then a target takes the one roll that came. That is noisy but ten times as quick, which suits a beginner.
SAMPLED_GAMES = 50_000
SAMPLED_LAMBDA = 0.4

_VALUE = Recipe(Objective(chances=0.15, level=3.0, gap=10.0, bend=0.01), batch=4096, reuse=5, window=1_000_000)
_FILTER = Recipe(Objective(chances=0.0, level=0.02, gap=1.0, bend=0.1), batch=2048, reuse=3, window=200_000, haste=3)
RECIPES = {"value": _VALUE, "filter": _FILTER}
# Noisy targets are used once, while fresh, and only cross-entropy leads to their mean.
SAMPLED_RECIPES = {
    "value": Recipe(Objective(chances=1.0, level=0.0, gap=0.0, bend=1.0), batch=2048, reuse=1, window=FRESH_GROUPS),
    "filter": _FILTER._replace(reuse=1, window=FRESH_GROUPS),
}
# A network that starts out trained changes slowly, so its targets keep for longer.
MATURE_RECIPES = {name: recipe._replace(fresh_share=1 / 6) for name, recipe in RECIPES.items()}
SIBLINGS = {"value": VALUE_SIBLINGS, "filter": FILTER_SIBLINGS}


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

    def __init__(self, settings: Settings) -> None:
        self.settings, self.brain = settings, _new_brain(settings)
        self.sampled_games, self.recipes = (0, MATURE_RECIPES) if settings.start else (SAMPLED_GAMES, RECIPES)
        # Learning is about a third of the work.
        self.shards = max(1, settings.threads // 3)
        self.learners = {
            name: Learner(network, RECIPES[name].window, SIBLINGS[name], self.shards)
            for name, network in self.brain.networks().items()
        }
        self.evaluators: SimpleQueue[Evaluator] = SimpleQueue()
        room = GAMES_PER_TASK * MOST_TURNS
        self.lessons = [[new_groups(room, siblings) for siblings in SIBLINGS.values()] for _ in range(TASKS_PER_ROUND)]

    def state(self) -> dict[str, Array]:
        return {f"{name}/{key}": array for name, each in self.learners.items() for key, array in each.state().items()}

    def load(self, stored: Mapping[str, Array]) -> None:
        for name, learner in self.learners.items():
            learner.load({key.removeprefix(f"{name}/"): stored[key] for key in stored if key.startswith(f"{name}/")})

    def prepare(self) -> None:
        """Allocate and compile."""
        for _ in range(min(self.settings.threads, TASKS_PER_ROUND)):
            self.evaluators.put(new_evaluator(self.brain))
        self._play(0, (0, 0), self._frozen_weights())
        for learner in self.learners.values():
            learner.prepare()

    def _frozen_weights(self) -> list[Array]:
        return [learner.network.layers.weights.copy() for learner in self.learners.values()]

    def _play(self, task: int, games: tuple[int, int], weights: list[Array]) -> tuple[int, int]:
        settings, evaluator = self.settings, self.evaluators.get()
        try:
            refresh(evaluator, *weights)
            method = (
                Method(False, SAMPLED_LAMBDA)
                if games[0] < self.sampled_games
                else Method(True, float(settings.lambda_))
            )
            predictions = np.empty((MOST_TURNS + 1, CHANCE_LANES), np.float32)
            values, filters = self.lessons[task]
            return play_games(evaluator, new_stream(), settings.seed, games, method, values, filters, predictions)
        finally:
            self.evaluators.put(evaluator)

    def _learn(self, first: int, progress: float) -> None:
        random = np.random.default_rng([self.settings.seed, first])
        recipes = SAMPLED_RECIPES if first <= self.sampled_games else self.recipes
        with np.errstate(all="ignore"), ThreadPoolExecutor(self.shards) as pool:
            for name, learner in self.learners.items():
                learner.study(random, recipes[name], self.settings.alpha * (1 - progress), pool)

    def play_round(self, first: int, last: int, progress: float, pool: Executor) -> None:
        """Play the games numbered `first` to `last` - 1, and learn from those before them."""
        weights = self._frozen_weights()
        learning = pool.submit(self._learn, first, progress)
        playing = [
            pool.submit(self._play, task, (start, min(start + GAMES_PER_TASK, last)), weights)
            for task, start in enumerate(range(first, last, GAMES_PER_TASK))
        ]
        learning.result()
        for lessons, task in zip(self.lessons, playing, strict=False):
            for learner, groups, count in zip(self.learners.values(), lessons, task.result(), strict=True):
                learner.remember(groups, count)
