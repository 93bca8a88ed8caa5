"""Many games as one Gymnasium vector environment, stepped together in a kernel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tdgammon.agents import as_agent
from tdgammon.engine.stepping import ACTIONS, ENDED, first_refused, step_games
from tdgammon.envs.games import METADATA, Games, observation_space, read_options, read_seed
from tdgammon.errors import ActionError, SettingError
from tdgammon.game.position import Position
from tdgammon.vectors import Array


class _BackgammonVector(VectorEnv[Array, Array, Array]):
    """Game i plays exactly as a single environment seeded with `seed + i`. The step after a game ends restarts it."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, games: Games) -> None:
        self.games, self.num_envs, self.render_mode = games, len(games.records), games.render_mode
        self.single_action_space, self.single_observation_space = Discrete(ACTIONS), observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        where = read_options(options)
        if np.iterable(seed):
            seeds = list(map(read_seed, seed))
        else:
            super().reset(seed=(first := read_seed(seed)))
            seeds = [None if first is None else first + index for index in range(self.num_envs)]
        if len(seeds) != self.num_envs:
            raise SettingError(f"the seed is an int, or a list with one for each of the {self.num_envs} games")
        unseeded = None if self.games.seeded else self.np_random
        for index, random in enumerate([unseeded if each is None else seeding.np_random(each)[0] for each in seeds]):
            if random:
                self.games.seed(index, random)
        observations, masks = self.games.start(where)
        return observations, self._info(masks)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        games, records = self.games, self.games.records
        try:
            batch = np.asarray(actions)
        except ValueError:
            raise ActionError(f"actions are {self.num_envs} whole numbers, not a ragged list") from None
        if batch.shape != records.shape or batch.dtype.kind not in "iu":
            raise ActionError(
                f"actions are whole numbers of shape {records.shape}, not {batch.dtype} of shape {batch.shape}"
            )
        checked = batch.astype(np.int64)
        if (index := first_refused(records, checked)) >= 0:
            raise games.refusal(index, int(batch[index]))
        observations, masks = games.blanks()
        if step_games(records, checked, observations, masks):
            games.reply(observations, masks)
        rewards, ended = records["reward"].astype(np.float64), records["status"] == ENDED
        return observations, rewards, ended, np.zeros(self.num_envs, np.bool_), self._info(masks)

    def _info(self, masks: Array) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        records = self.games.records
        info = {
            "action_mask": masks,
            "illegal_action": records["illegal"] != 0,
            "player": records["player"].astype(int),
        }
        # Gymnasium marks which games have each entry. Here all do.
        return info | {f"_{name}": records["status"] != 0 for name in info}

    def action_masks(self) -> Array:
        return self.games.observe()[1].view(np.bool_)

    @property
    def positions(self) -> list[Position]:
        return [self.games.position(index) for index in range(self.num_envs)]

    def render(self) -> Any:
        return tuple(self.games.render(index) for index in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self.games.close()


class BackgammonVectorEnv(_BackgammonVector):
    """A batch of `BackgammonEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        opponent: object = "pubeval",
        reward: str = "points",
        illegal_action: str = "lose",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(Games(num_envs, as_agent(opponent), reward, illegal_action, render_mode))


class BackgammonSelfPlayVectorEnv(_BackgammonVector):
    """A batch of `BackgammonSelfPlayEnv`."""

    def __init__(
        self, num_envs: int = 1, reward: str = "points", illegal_action: str = "lose", render_mode: str | None = None
    ) -> None:
        super().__init__(Games(num_envs, None, reward, illegal_action, render_mode))
