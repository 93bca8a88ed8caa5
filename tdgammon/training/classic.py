"""The classic trainer: Tesauro's sigmoid network, learning by TD(λ) after every game, on all cores.

Each thread learns alone for a short round from its own dice. The shared weights then move by the threads' mean
change, with momentum. Momentum speeds up what every round agrees on, so the threads can use a lower, less noisy rate.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.engine.evaluator import Brain, new_evaluator
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import new_stream
from tdgammon.game.position import Position
from tdgammon.network.archive import restore
from tdgammon.network.model import Network
from tdgammon.training.settings import Settings
from tdgammon.training.td_lambda import MOST_TURNS, Rule, learn_from_game, train_games
from tdgammon.vectors import Array, aligned_zeros

OUTPUTS = 4
GAMES_PER_ROUND = 250
LEAST_GAMES_PER_THREAD = 25
POSITIONS_AT_ONCE = 4
MOMENTUM = 0.65
OUTPUT_RATE = 0.3  # As a share of the hidden layers' rate.
# A game's shrinkage of the first layer, for each unit of the rate. It keeps noise from driving units into saturation.
WEIGHT_DECAY = 6e-5


def trainer_update(network: Network, positions: Sequence[Position], points: int, lambda_: float, rate: float) -> Array:
    """What one game would add to the flat weights if they were held meanwhile, with one rate for all layers."""
    history = np.array([np.frombuffer(position.board, np.int8) for position in positions])
    rule, change = Rule(float(lambda_), float(rate), float(rate)), network.new_gradient()
    learn_from_game(network.layers, network.new_tape(POSITIONS_AT_ONCE), history, len(history), points, rule, change)
    return change


def new_network(settings: Settings) -> Network:
    """Hidden units start different from each other and mostly off. The outputs start near even chances."""
    sizes = (INPUTS[settings.inputs], *settings.hidden, OUTPUTS)
    network = Network(sizes, ["sigmoid"] * (len(sizes) - 1)).randomize(np.random.default_rng(settings.seed), 2.5)
    *hidden, top = network.matrices()
    for matrix in hidden:
        matrix[-1] = -1.5
    top *= 0.5
    top[-1] = np.array([0, 0, -1.5, -1.5]) - top[:-1].sum(axis=0) / (1 + np.exp(1.5))
    return network


class _Learner:
    """One thread's copy of the network, with its working space."""

    def __init__(self, shared: Network) -> None:
        self.shared, self.network = shared, shared.copy()
        self.evaluator = new_evaluator(Brain(self.network))
        self.space = self.network.new_tape(POSITIONS_AT_ONCE), aligned_zeros((MOST_TURNS, SLOTS), np.int8), new_stream()

    def learn(self, seed: int, games: tuple[int, int], rule: Rule) -> Array:
        """Start from the shared weights, and return the change that the numbered games make."""
        layers = self.network.layers
        layers.weights[:] = self.shared.layers.weights
        train_games(layers, self.evaluator, *self.space, seed, games, rule)
        return layers.weights - self.shared.layers.weights


class ClassicTrainer:
    seconds_between_saves = 3

    def __init__(self, settings: Settings) -> None:
        self.settings, self.brain = settings, Brain(new_network(settings))
        self.games_per_round = max(GAMES_PER_ROUND, LEAST_GAMES_PER_THREAD * settings.threads)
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
        self.learners = [_Learner(self.brain.network) for _ in range(self.settings.threads)]
        self.learners[0].learn(0, (0, 0), Rule(0.0, 0.0, 0.0))

    def play_round(self, first: int, last: int, progress: float, pool: Executor) -> None:
        """Learn from the games numbered `first` to `last` - 1."""
        settings, count = self.settings, min(len(self.learners), last - first)
        # Taking the mean shrinks each thread's change, so the threads take larger steps, up to what stays stable.
        thread_rate = float(settings.alpha * (1 - progress) * min(count, 4))
        rule = Rule(float(settings.lambda_), thread_rate, thread_rate * OUTPUT_RATE)
        edges = [first + (last - first) * k // count for k in range(count + 1)]
        jobs = [
            pool.submit(self.learners[k].learn, settings.seed, (edges[k], edges[k + 1]), rule) for k in range(count)
        ]
        change = sum(job.result() for job in jobs) / count
        self.velocity[:] = MOMENTUM * self.velocity + change
        self.brain.network.layers.weights[:] += change + MOMENTUM * self.velocity
        self.first_layer *= 1 - WEIGHT_DECAY * thread_rate * (last - first) / count
