"""Random play in our environments and in OpenSpiel, with an observation and a mask at each step."""

import random
import statistics
import time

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


def open_spiel_games(games: int) -> None:
    game = pyspiel.load_game("backgammon")
    observation = make_observation(game)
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


def single_games(env: gymnasium.Env, games: int) -> None:
    for _ in range(games):
        (_, info), ended = env.reset(), False
        while not ended:
            _, _, ended, _, info = env.step(any_legal(info["action_mask"]))


def vector_rate(env: gymnasium.vector.VectorEnv, doubles: bool = False, steps: int = 2**22) -> float:
    """Games a second of processor time, counting each game of a match, once the games are out of step."""
    rng, (_, info) = np.random.default_rng(0), env.reset(seed=0)
    width, rates = info["action_mask"].shape[1], []
    for _ in range(4):
        games, started = 0, time.process_time()
        for _ in range(steps // env.num_envs):
            legal = np.flatnonzero(info["action_mask"].view(np.bool_))
            counts = np.bincount(legal // width)
            actions = legal[counts.cumsum() - 1 - (rng.random(env.num_envs) * counts).astype(int)] % width
            if "points" in info and not doubles:
                np.minimum(actions, ROLL, out=actions)
            _, _, ended, _, info = env.step(actions)
            games += np.count_nonzero(info.get("points", ended))
        rates.append(games / (time.process_time() - started))
    return statistics.median(rates[1:])
