"""The vector environments in the form that Stable-Baselines3 takes."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from tdgammon.errors import SettingError, needs_extra
from tdgammon.vectors import Array

with needs_extra("this environment", "sb3-contrib"):
    from stable_baselines3.common.vec_env import VecEnv

_LISTED = {"position": "positions", "situation": "situations", "node": "nodes"}


class BackgammonVecEnv(VecEnv):
    """A game's info is empty until it ends, and then has what a `Monitor` would add."""

    def __init__(self, env_id: str, n_envs: int = 1, **options: Any) -> None:
        self.batch: Any = gymnasium.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        super().__init__(n_envs, self.batch.single_observation_space, self.batch.single_action_space)
        self._began, self._lengths = time.monotonic(), np.zeros(n_envs, np.int64)
        self._actions: Any = None
        self._masks = np.zeros((n_envs, self.action_space.n), np.int8)  # type: ignore[attr-defined]

    def reset(self) -> Array:
        names = {name for options in self._options for name in options}
        options = {name: [each.get(name) for each in self._options] for name in names}
        observations, info = self.batch.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self._masks, self._lengths[:] = info["action_mask"], 0
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, ended, truncated, info = self.batch.step(self._actions)
        self._masks, self._lengths, over = info["action_mask"], self._lengths + 1, ended | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(over).tolist():
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row] and not ended[row]),
                "illegal_action": bool(info["final_info"]["illegal_action"][row]),
                "episode": {
                    "r": float(rewards[row]),
                    "l": int(self._lengths[row]),
                    "t": time.monotonic() - self._began,
                },
            }
            self._lengths[row] = 0
        return observations, rewards.astype(np.float32), over, infos

    def action_masks(self) -> Array:
        return self._masks.astype(np.bool_)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        found = getattr(self.batch, _LISTED.get(attr_name, attr_name))
        return [found[row] if attr_name in _LISTED else found for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise SettingError(f"{attr_name} cannot be set, since the games of a batch are not separate environments")

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **options: Any) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise SettingError(f"the games of a batch have action_masks and render, but no {method_name}")
        results = self.action_masks() if method_name == "action_masks" else self.batch.render()
        return [results[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.batch.render()

    def close(self) -> None:
        self.batch.close()


def make_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **options: Any) -> BackgammonVecEnv:
    """In place of Stable-Baselines3's function of this name. `options` are the environment's arguments."""
    env = BackgammonVecEnv(env_id, n_envs, **options)
    env.seed(seed)
    return env
