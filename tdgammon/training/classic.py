"""The trainer of `classic` and `textbook`: Tesauro's sigmoid network, learning by TD(λ).

The textbook's recipe adds nothing to his rule. In the classic's, a few learners each learn alone for a short round
from their own dice. The shared weights then move by their mean change, with momentum. Momentum speeds up what every
round agrees on, so the learners can use a lower, less noisy rate. Their number is fixed, whatever the threads: more of
them would each see fewer games, and learn less in all.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.engine.scorer import Brain, new_scorer
from tdgammon.errors import SettingError, check_real, check_whole
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import new_stream
from tdgammon.game.position import Position, check_position
from tdgammon.interrupts import Stop
from tdgammon.network.archive import restore
from tdgammon.network.model import Network
from tdgammon.parallel import MAX_THREADS, spread, using_threads
from tdgammon.training.recipes import check_version
from tdgammon.training.settings import Settings
from tdgammon.training.td_lambda import MOST_TURNS, Rule, learn_from_game, train_games
from tdgammon.training.traces import train_with_traces
from tdgammon.vectors import Array, aligned_zeros

OUTPUTS = 4
POSITIONS_AT_ONCE = 4
# A kernel cannot be interrupted, so a call has fewer games where the network is large.
_GAMES_TIMES_WEIGHTS = 4 * 10**6


class ClassicRecipe(NamedTuple):
    version: int = 1
    learners: int = 2
    games_per_round: int = 250
    momentum: float = 0.65
    output_rate: float = 0.3  # As a share of the hidden layers' rate.
    # A game's shrinkage of the first layer, for each unit of the rate. It keeps noise from saturating the units.
    weight_decay: float = 6e-5
    traces: bool = False  # Learn after each move by traces, in place of after each game by returns.
    anneal: bool = True  # The rate falls linearly to zero.
    tuned_init: bool = True

    @classmethod
    def of(cls, settings: Settings) -> ClassicRecipe:
        if settings.preset == "classic":
            return cls()
        return cls(
            learners=1, momentum=0.0, output_rate=1.0, weight_decay=0.0, traces=True, anneal=False, tuned_init=False
        )

    @classmethod
    def of_first_release(cls, settings: Settings) -> ClassicRecipe:
        """For a run that saved no recipe."""
        return cls(learners=settings.threads, games_per_round=max(250, 25 * settings.threads))

    def check(self) -> None:
        check_version(self.version, 1)
        check_whole("learners", self.learners, 1, MAX_THREADS)
        check_whole("games_per_round", self.games_per_round, 1, 10**6)
        check_real("momentum", self.momentum, 0, 0.999)
        check_real("output_rate", self.output_rate, 0, 1000)
        check_real("weight_decay", self.weight_decay, 0, 0.01)


def trainer_update(network: Network, positions: Sequence[Position], points: int, lambda_: float, rate: float) -> Array:
    """What one game would add to the flat weights if they were held meanwhile, with one rate for all layers."""
    if network.sizes[0] not in INPUTS.values() or network.sizes[-1] not in (4, 6):
        raise SettingError(f"a network of shape {network.sizes} does not play backgammon")
    check_whole("the number of positions", len(positions), 1, 10**6)
    points = check_whole("points", points, 1, 3)
    history = np.array([np.frombuffer(check_position(position).board, np.int8) for position in positions])
    rule, change = Rule(float(lambda_), float(rate), float(rate)), network.new_gradient()
    scorer, tape = new_scorer(Brain(network)), network.new_tape(POSITIONS_AT_ONCE)
    learn_from_game(network.layers, scorer, tape, history, len(history), points, rule, change)
    return change


def new_network(settings: Settings, tuned: bool = True) -> Network:
    """Tuned, the hidden units start different from each other and mostly off, and the outputs near even chances."""
    sizes, random = (INPUTS[settings.inputs], *settings.hidden, OUTPUTS), np.random.default_rng(settings.seed)
    network = Network(sizes, ["sigmoid"] * (len(sizes) - 1))
    if not tuned:
        for matrix in network.matrices():
            matrix[:] = random.uniform(-0.5, 0.5, matrix.shape)
        return network
    *hidden, top = network.randomize(random, 2.5).matrices()
    for matrix in hidden:
        matrix[-1] = -1.5
    top *= 0.5
    top[-1] = np.array([0, 0, -1.5, -1.5]) - top[:-1].sum(axis=0) / (1 + np.exp(1.5))
    return network


class _Learner:
    """A learner's copy of the network, with its working space."""

    def __init__(self, shared: Network, traces: bool) -> None:
        self.shared, self.network = shared, shared.copy()
        self.scorer = new_scorer(Brain(self.network))
        self.kernel: Callable[..., tuple[float, int]]
        if traces:
            self.kernel, memory = train_with_traces, aligned_zeros((OUTPUTS, len(shared.layers.weights)))
        else:
            self.kernel, memory = train_games, aligned_zeros((MOST_TURNS, SLOTS), np.int8)
        self.space = self.network.new_tape(POSITIONS_AT_ONCE), memory, new_stream()

    def train(self, seed: int, games: tuple[int, int], rule: Rule) -> tuple[float, int]:
        return self.kernel(self.network.layers, self.scorer, *self.space, seed, games, rule)

    def learn(self, seed: int, games: tuple[int, int], rule: Rule, stop: Stop) -> tuple[Array, Array]:
        """Start from the shared weights, and return the change that the numbered games make, and their TD errors."""
        layers, errors = self.network.layers, np.zeros(2)
        layers.weights[:] = self.shared.layers.weights
        at_once = 1 + _GAMES_TIMES_WEIGHTS // len(layers.weights)
        for first in range(*games, at_once):
            stop.check()
            errors += self.train(seed, (first, min(first + at_once, games[1])), rule)
        return layers.weights - self.shared.layers.weights, errors


class ClassicTrainer:
    seconds_between_saves = 3

    def __init__(self, settings: Settings, recipe: ClassicRecipe) -> None:
        self.settings, self.recipe, self.brain = settings, recipe, Brain(new_network(settings, recipe.tuned_init))
        self.games_per_round = recipe.games_per_round
        self.velocity, self.first_layer = self.brain.network.new_gradient(), self.brain.network.matrices()[0][:-1]
        self.learners: list[_Learner] = []

    def state(self) -> dict[str, Array]:
        """Live arrays that, with the weights, hold everything needed to carry on."""
        return {"velocity": self.velocity}

    def load(self, stored: Mapping[str, Array]) -> None:
        for name, array in self.state().items():
            restore(array, stored[name])

    def prepare(self) -> None:
        """Allocate and compile."""
        self.learners = [_Learner(self.brain.network, self.recipe.traces) for _ in range(self.recipe.learners)]
        self.learners[0].train(0, (0, 0), Rule(0.0, 0.0, 0.0))

    def play_round(self, first: int, last: int, progress: float, pool: Executor, stop: Stop) -> Array:
        """Learn from the games numbered `first` to `last` - 1. A round that is stopped changes nothing.

        Returns the sum of the squared TD errors, and their number.
        """
        settings, recipe, count = self.settings, self.recipe, min(len(self.learners), last - first)
        # Taking the mean shrinks each learner's change, so they take larger steps, up to what stays stable.
        rate = settings.alpha * (1 - progress * recipe.anneal) * min(count, 4)
        rule = Rule(settings.lambda_, rate, rate * recipe.output_rate)
        edges = [first + (last - first) * k // count for k in range(count + 1)]
        learned: dict[int, tuple[Array, Array]] = {}

        def learn(k: int) -> None:
            learned[k] = self.learners[k].learn(settings.seed, (edges[k], edges[k + 1]), rule, stop)

        # Rounds are short, so this thread takes part. Waiting on `pool` would add the time that threads take to wake.
        with using_threads(settings.threads):
            spread(learn, range(count))
        changes, errors = zip(*(learned[k] for k in range(count)), strict=True)
        change = sum(changes) / count
        self.velocity[:] = recipe.momentum * self.velocity + change
        self.brain.network.layers.weights[:] += change + recipe.momentum * self.velocity
        self.first_layer *= 1 - recipe.weight_decay * rate * (last - first) / count
        return np.sum(errors, axis=0)
