"""Random play in our environments and in OpenSpiel, with an observation and a mask at each step.

Each generator plays on without end, and yields how many games it has played since it last did.
"""

import random
import time
from collections.abc import Iterator

import gymnasium
import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from tdgammon.engine.stepping import DOUBLE, ROLL


def any_legal(mask: np.ndarray) -> int:
    """Never a double, which would cut the game short."""
    legal = mask.nonzero()[0]
    action = legal[int(random.random() * len(legal))]
    return ROLL if action == DOUBLE else action


def open_spiel_games(games: int = 100) -> Iterator[int]:
    game = pyspiel.load_game("backgammon")
    observation = make_observation(game)
    while True:
        for _ in range(games):
            state = game.new_initial_state()
            while not state.is_terminal():
                if state.is_chance_node():
                    state.apply_action(random.choices(*zip(*state.chance_outcomes(), strict=True))[0])
                    continue
                observation.set_from(state, state.current_player())
                # Its list of legal actions is quicker to choose from than the mask, so it gets to use that.
                legal, mask = state.legal_actions(), np.zeros(game.num_distinct_actions(), np.int8)
                mask[legal] = 1
                state.apply_action(legal[int(random.random() * len(legal))])
        yield games


def single_games(env: gymnasium.Env, games: int = 300) -> Iterator[int]:
    while True:
        for _ in range(games):
            (_, info), ended = env.reset(), False
            while not ended:
                _, _, ended, _, info = env.step(any_legal(info["action_mask"]))
        yield games


def vector_games(env: gymnasium.vector.VectorEnv, doubles: bool = False, steps: int = 2**21) -> Iterator[int]:
    """Each game of a match counts."""
    rng, (_, info) = np.random.default_rng(0), env.reset(seed=0)
    width = info["action_mask"].shape[1]
    while True:
        games = 0
        for _ in range(steps // env.num_envs):
            legal = np.flatnonzero(info["action_mask"].view(np.bool_))
            counts = np.bincount(legal // width)
            actions = legal[counts.cumsum() - 1 - (rng.random(env.num_envs) * counts).astype(int)] % width
            if "points" in info and not doubles:
                np.minimum(actions, ROLL, out=actions)
            _, _, ended, _, info = env.step(actions)
            games += np.count_nonzero(info.get("points", ended))
        yield games


def _next_rate(games: Iterator[int]) -> float:
    started = time.process_time()
    return next(games) / (time.process_time() - started)


def beside_open_spiel(ours: Iterator[int]) -> tuple[float, float]:
    """Our games a second of processor time and OpenSpiel's, in the round with the median ratio.

    A shared machine's speed drifts, so the two take turns. The first rounds let a vector's games fall out of step.
    """
    theirs = open_spiel_games()
    rounds = [(_next_rate(ours), _next_rate(theirs)) for _ in range(9)][2:]
    return sorted(rounds, key=lambda rates: rates[0] / rates[1])[len(rounds) // 2]
