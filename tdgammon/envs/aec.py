"""The game and the match as PettingZoo AEC environments."""

from typing import Any

import numpy as np
from gymnasium import spaces

from tdgammon.encoding.raw import BAR_INPUT, PER_SIDE, RAW_INPUTS
from tdgammon.engine.observing import ASKED_TO_DOUBLE, CUBE_LEVEL, CUBE_OBSERVATION_SIZE, MY_CUBE, MY_NEARNESS
from tdgammon.envs.games import MATCH_LENGTH, METADATA, GameOverError
from tdgammon.envs.nodes import Node
from tdgammon.envs.single import BackgammonMatchSelfPlayEnv, BackgammonSelfPlayEnv
from tdgammon.errors import needs_extra
from tdgammon.game.position import Position
from tdgammon.game.situation import Situation
from tdgammon.vectors import Array

with needs_extra("this environment", "pettingzoo"):
    from pettingzoo import AECEnv


def _other_view() -> Array:
    """For each value of an observation, where the other side's observation has it."""
    order = np.arange(CUBE_OBSERVATION_SIZE)
    order[:BAR_INPUT] = np.roll(order[:BAR_INPUT], PER_SIDE)
    for mine in *range(BAR_INPUT, RAW_INPUTS, 2), MY_CUBE, MY_NEARNESS:
        order[mine : mine + 2] = mine + 1, mine
    return order


_OTHER_VIEW = _other_view()


class _BackgammonAEC(AECEnv):
    """A self-play environment for two agents. An agent acts several times in a row, once for each die.

    Each agent observes the board from its own side, and is paid its own reward at the end.
    """

    def __init__(self, game: BackgammonSelfPlayEnv | BackgammonMatchSelfPlayEnv) -> None:
        super().__init__()
        self._game, self.render_mode, actions = game, game.render_mode, game.games.actions
        self.possible_agents = ["player_0", "player_1"]
        self.agents: list[str] = []
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=game.games.observation_space(), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def position(self) -> Position:
        """From the side of the agent to act."""
        return self._game.position

    @property
    def situation(self) -> Situation:
        return self._game.situation

    @property
    def node(self) -> Node:
        return self._game.node

    @property
    def np_random(self) -> np.random.Generator:
        return self._game.np_random

    @np_random.setter
    def np_random(self, random: np.random.Generator) -> None:
        self._game.np_random = random

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        # PettingZoo's own test passes a made-up option named "options".
        _, info = self._game.reset(seed=seed, options={k: v for k, v in (options or {}).items() if k != "options"})
        self.agents = self.possible_agents[:]
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_action": False} for agent in self.agents}
        self.agent_selection = self._to_act = self.possible_agents[info["player"]]

    def observe(self, agent: str) -> dict[str, Array]:
        observations, masks = self._game.games.observe()
        observation, mask = observations[0], masks[0]
        if agent != self._to_act:
            observation = observation[_OTHER_VIEW[: len(observation)]]
            observation[ASKED_TO_DOUBLE:CUBE_LEVEL] = 0
            mask[:] = 0
        return {"observation": observation, "action_mask": mask}

    def step(self, action: int | None) -> None:
        if not self.agents:
            raise GameOverError("there is no game in progress: call reset()")
        actor = self.agent_selection
        if self.terminations[actor]:
            self._was_dead_step(action)
            return
        _, reward, ended, _, info = self._game.step(action)
        self.infos[actor] = {"illegal_action": info["illegal_action"]}
        self.agent_selection = self._to_act = self.possible_agents[info["player"]]
        if ended:
            self.rewards = {agent: reward if agent == actor else -reward for agent in self.agents}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()


class BackgammonAECEnv(_BackgammonAEC):
    """`BackgammonSelfPlayEnv` for two agents."""

    metadata = METADATA | {"name": "tdgammon_v0", "is_parallelizable": False}

    def __init__(self, reward: str = "points", illegal_action: str = "lose", render_mode: str | None = None) -> None:
        super().__init__(BackgammonSelfPlayEnv(reward, illegal_action, render_mode))


class BackgammonMatchAECEnv(_BackgammonAEC):
    """`BackgammonMatchSelfPlayEnv` for two agents, with its arguments."""

    metadata = METADATA | {"name": "tdgammon_match_v0", "is_parallelizable": False}

    def __init__(self, match_length: int = MATCH_LENGTH, **options: Any) -> None:
        super().__init__(BackgammonMatchSelfPlayEnv(match_length, **options))


def env(*arguments: Any, match_length: int | None = None, **options: Any) -> _BackgammonAEC:
    """The cubeless game or, given a `match_length`, the one with the cube."""
    if match_length is None:
        return BackgammonAECEnv(*arguments, **options)
    return BackgammonMatchAECEnv(match_length, *arguments, **options)
