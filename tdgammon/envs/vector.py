"""Many games or matches as one Gymnasium vector environment, stepped together in a kernel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tdgammon.agents import Agent, as_agent
from tdgammon.encoding.positions import check_inputs, encode_boards
from tdgammon.engine import records
from tdgammon.engine.afterstates import first_unready, list_afterstates, step_to_afterstates
from tdgammon.engine.observing import report_games
from tdgammon.engine.stepping import ENDED, step_games
from tdgammon.envs.afterstates import Afterstates
from tdgammon.envs.games import (
    MATCH_LENGTH,
    METADATA,
    GameOverError,
    Games,
    match_rules,
    position_in,
    refusal,
    roll_in,
)
from tdgammon.envs.nodes import Node
from tdgammon.envs.options import Start, read_seed, read_starts
from tdgammon.errors import ActionError, SettingError, check_choice, check_whole
from tdgammon.game.position import Position
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.vectors import Array

Step = tuple[Array, Array, Array, Array, dict[str, Any]]

_MARKS = {name: f"_{name}" for name in ("action_mask", "illegal_action", "player", "points", "final_obs", "final_info")}


def _with_marks(info: dict[str, Any], marks: Array) -> dict[str, Any]:
    """Gymnasium marks which games have each entry."""
    for name in tuple(info):
        info[_MARKS[name]] = marks.copy()
    return info


class _BackgammonVector(VectorEnv[Array, Array, Array]):
    """Game i plays exactly as a single environment seeded with `seed + i`.

    `autoreset_mode` and `max_episode_steps` mean what they do to Gymnasium's own vectors.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        opponent: Agent | None,
        rules: Situation,
        reward: str = "points",
        illegal_action: str = "lose",
        render_mode: str | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        self.games = games = Games(num_envs, opponent, rules, reward, illegal_action, render_mode)
        self.num_envs, self.render_mode = len(games.records), render_mode
        mode, modes = getattr(autoreset_mode, "value", autoreset_mode), [each.value for each in AutoresetMode]
        self.autoreset_mode = AutoresetMode(check_choice("autoreset_mode", mode, modes))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        # To `gymnasium.make`, -1 means no limit.
        unlimited = max_episode_steps in (None, -1)
        self.max_episode_steps = None if unlimited else check_whole("max_episode_steps", max_episode_steps, 1, 2**62)
        self.single_action_space, self.single_observation_space = Discrete(games.actions), games.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._restarts = self.autoreset_mode is AutoresetMode.NEXT_STEP
        self._restarts_at_once = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._everyone, self._steps = np.ones(self.num_envs, np.bool_), np.zeros(self.num_envs, np.int64)
        self._offered: tuple[Array, Array] | None = None  # The boards and starts of this turn's afterstates.

    @property
    def np_random(self) -> np.random.Generator:
        """Setting this draws all dice to come from the new generator, so a copy need not know the original's."""
        return super().np_random

    @np_random.setter
    def np_random(self, random: np.random.Generator) -> None:
        self.games.seed(self.games.every_row, random)
        self._np_random, self._np_random_seed = random, -1

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` are a single environment's, or lists of them. With `reset_mask`, only the marked games restart."""
        games, starts = self.games, read_starts(options, self.games.rules, self.num_envs)
        restarted = np.concatenate([games.every_row[:0], *(rows for rows, _ in starts)])
        if len(restarted) < self.num_envs and not games.records["status"][0]:
            raise GameOverError("there are no games to keep yet: call reset() without reset_mask first")
        self._seed(seed, restarted)
        for rows, where in starts:
            games.start(rows, where)
        self._steps[restarted], self._offered = 0, None
        games.reply()
        observations, _, _, info = self._report()
        return observations, self._finished(info)

    def _seed(self, seed: Any, rows: Array) -> None:
        if np.iterable(seed):
            seeds = list(map(read_seed, seed))
            if len(seeds) != self.num_envs:
                raise SettingError(f"the seed is an int, or a list with one for each of the {self.num_envs} games")
        else:
            super().reset(seed=(first := read_seed(seed)))
            seeds = [] if first is None else list(range(first, first + self.num_envs))
        if not self.games.seeded:
            self.games.seed(self.games.every_row, self.np_random)
        for place, row in enumerate(rows.tolist() if seeds else []):
            if seeds[row] is not None:
                self.games.seed(rows[place : place + 1], seeding.np_random(seeds[row])[0])

    def _whole_numbers(self, what: str, given: Any) -> Array:
        try:
            batch = np.asarray(given)
        except ValueError:
            raise ActionError(f"{what} are {self.num_envs} whole numbers, not a ragged list") from None
        if batch.shape != (self.num_envs,) or batch.dtype.kind not in "iu":
            raise ActionError(
                f"{what} are whole numbers of shape {(self.num_envs,)}, not {batch.dtype} of shape {batch.shape}"
            )
        return batch

    def step(self, actions: Any) -> Step:
        games, batch = self.games, self._whole_numbers("actions", actions)
        if (index := step_games(games.records, batch.astype(np.int64), games.actions, self._restarts)) >= 0:
            raise refusal(games.records, index, int(batch[index]))
        return self._outcome()

    def afterstates(self, inputs: str = "raw") -> Afterstates:
        """At the start of a turn in every game, all their legal results, as `encode_positions` would give them."""
        games = self.games
        check_inputs(inputs)
        if (index := first_unready(games.records, self._restarts)) >= 0:
            roll_in(games.records, index)
        boards, points, starts = list_afterstates(games.records, games.every_row)
        self._offered = boards, starts
        return Afterstates(encode_boards(boards, inputs), points, starts)

    def step_afterstates(self, rows: Any) -> Step:
        """Make a whole turn in every game, to its row of the latest `afterstates`. It counts as one step."""
        if self._offered is None:
            raise ActionError("there are no afterstates to step to: call afterstates() at each turn")
        (boards, starts), chosen = self._offered, self._whole_numbers("rows", rows).astype(np.int64)
        if (index := step_to_afterstates(self.games.records, boards, starts, chosen)) >= 0:
            raise ActionError(
                f"game {index} has the rows {starts[index]} to {starts[index + 1] - 1} of the afterstates, "
                f"not {chosen[index]}"
            )
        return self._outcome()

    def _report(self) -> tuple[Array, Array, Array, dict[str, Any]]:
        count, (observations, masks) = self.num_envs, self.games.observe()
        rewards, ended, illegal = np.empty(count), np.empty(count, np.bool_), np.empty(count, np.bool_)
        players, points = np.empty(count, np.int64), np.empty(count, np.int64)
        report_games(self.games.records, rewards, ended, illegal, players, points)
        info = {"action_mask": masks, "illegal_action": illegal, "player": players}
        if self.games.has_cube:
            info["points"] = points
        return observations, rewards, ended, info

    def _outcome(self) -> Step:
        self._offered = None
        self.games.reply()
        observations, rewards, ended, info = self._report()
        truncated = np.zeros(self.num_envs, np.bool_)
        if self.max_episode_steps:
            self._steps += 1
            truncated = self._steps >= self.max_episode_steps
            self.games.records["status"][truncated] = ENDED
            # The step that only restarts a game does not count.
            self._steps[ended | truncated] = -self._restarts
        if self._restarts_at_once and (over := ended | truncated).any():
            finals = self._restart(over, observations, info)
            return observations, rewards, ended, truncated, self._finished(info) | finals
        return observations, rewards, ended, truncated, self._finished(info)

    def _restart(self, over: Array, observations: Array, info: dict[str, Any]) -> dict[str, Any]:
        """Put new games in the place of those that are over, and return the entries that keep the old ones' ends."""
        games, rows = self.games, np.flatnonzero(over)
        last, last_info = np.full(self.num_envs, None), {name: np.zeros_like(each) for name, each in info.items()}
        for row in rows.tolist():
            last[row] = observations[row].copy()
        for name, each in info.items():
            last_info[name][rows], each[rows] = each[rows], 0
        games.start(rows, Start(games.rules))
        games.reply()
        observations[rows], info["action_mask"][rows] = records.observe(games.records, rows, games.has_cube)
        info["player"][rows] = games.records["player"][rows]
        return _with_marks({"final_obs": last, "final_info": _with_marks(last_info, over)}, over)

    def _finished(self, info: dict[str, Any]) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return _with_marks(info, self._everyone)

    def action_masks(self) -> Array:
        return self.games.observe()[1].view(np.bool_)

    @property
    def positions(self) -> list[Position]:
        return [position_in(self.games.records, index) for index in range(self.num_envs)]

    @property
    def situations(self) -> list[Situation]:
        return [self.games.situation(index) for index in range(self.num_envs)]

    @property
    def nodes(self) -> list[Node]:
        return [Node.of(self.games.records, index) for index in range(self.num_envs)]

    def render(self) -> Any:
        return tuple(self.games.render(index) for index in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self.games.close()


class BackgammonVectorEnv(_BackgammonVector):
    """A batch of `BackgammonEnv`."""

    def __init__(self, num_envs: int = 1, opponent: object = "pubeval", *arguments: Any, **options: Any) -> None:
        super().__init__(num_envs, as_agent(opponent), CUBELESS, *arguments, **options)


class BackgammonSelfPlayVectorEnv(_BackgammonVector):
    """A batch of `BackgammonSelfPlayEnv`."""

    def __init__(self, num_envs: int = 1, *arguments: Any, **options: Any) -> None:
        super().__init__(num_envs, None, CUBELESS, *arguments, **options)


class BackgammonMatchVectorEnv(_BackgammonVector):
    """A batch of `BackgammonMatchEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        opponent: object = "pubeval",
        match_length: int = MATCH_LENGTH,
        jacoby: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(num_envs, as_agent(opponent), match_rules(match_length, jacoby), **options)


class BackgammonMatchSelfPlayVectorEnv(_BackgammonVector):
    """A batch of `BackgammonMatchSelfPlayEnv`."""

    def __init__(
        self, num_envs: int = 1, match_length: int = MATCH_LENGTH, jacoby: bool = False, **options: Any
    ) -> None:
        super().__init__(num_envs, None, match_rules(match_length, jacoby), **options)
