"""One game as a Gymnasium environment."""

import copy
from operator import index as as_index
from typing import Any, Self

import gymnasium
import numpy as np

from tdgammon.agents import Agent, as_agent
from tdgammon.encoding.positions import encode_positions
from tdgammon.engine.stepping import ACTIONS, ENDED, FACES, OBSERVATION_SIZE, PASS, TO_REPLY, finish_turn, step_game
from tdgammon.envs.games import METADATA, Games, observation_space, read_options, read_seed
from tdgammon.errors import ActionError
from tdgammon.game.position import Play, Position
from tdgammon.vectors import Array

Step = tuple[Array, float, bool, bool, dict[str, Any]]

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


class _Backgammon(gymnasium.Env[Array, Any]):
    metadata = METADATA

    def __init__(self, opponent: Agent | None, reward: str, illegal_action: str, render_mode: str | None) -> None:
        self.games = Games(1, opponent, reward, illegal_action, render_mode)
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = observation_space()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start a game. `options` may give a `position` (an ID or a `Position`) and `dice` for player 0 to play."""
        where = read_options(options)
        super().reset(seed=read_seed(seed))
        if seed is not None or not self.games.seeded:
            self.games.seed(0, self.np_random)
        observation, *_, info = self._outcome(*self.games.start(where))
        return observation, info

    def step(self, action: Any) -> Step:
        games = self.games
        try:
            action = as_index(action)
        except TypeError:
            raise games.refusal(0, action) from None
        if not 0 <= action < ACTIONS:
            raise games.refusal(0, action)
        observation, mask = np.empty(OBSERVATION_SIZE, _FLOAT32), np.zeros(ACTIONS, _INT8)
        status, reward, illegal, player = step_game(games.records, action, observation, mask)
        if status < 0:
            raise games.refusal(0, action)
        if status == TO_REPLY:
            observations, masks = observation[None], mask[None]
            games.reply(observations, masks)
            return self._outcome(observations, masks)
        if self.render_mode == "human":
            self.render()
        return (
            observation,
            reward,
            status == ENDED,
            False,
            {"action_mask": mask, "illegal_action": illegal, "player": player},
        )

    def _outcome(self, observations: Array, masks: Array) -> Step:
        if self.render_mode == "human":
            self.render()
        game = self.games.records[0]
        info = {"action_mask": masks[0], "illegal_action": bool(game["illegal"]), "player": int(game["player"])}
        return observations[0], float(game["reward"]), int(game["status"]) == ENDED, False, info

    def action_masks(self) -> Array:
        """True for each legal action, as sb3-contrib expects."""
        return self.games.observe()[1][0].view(np.bool_)

    @property
    def position(self) -> Position:
        """The board that the observation shows. In the middle of a turn it includes the hops made so far."""
        return self.games.position(0)

    @property
    def dice(self) -> tuple[int, ...]:
        """The unplayed dice: up to four for a double."""
        return self.games.dice(0)

    def legal_plays(self) -> list[Play]:
        """At the start of a turn, the whole plays of the roll, in the order of `afterstates`."""
        return self.position.legal_plays(self.games.roll(0))

    def afterstates(self) -> Array:
        """At the start of a turn, the 198 inputs of each legal result, seen by the opponent, who is then on roll."""
        return encode_positions([play.result for play in self.legal_plays()])

    def _chosen(self, index: int) -> Play:
        plays = self.legal_plays()
        if not isinstance(index, int | np.integer) or not 0 <= index < len(plays):
            raise ActionError(f"this roll's afterstates are numbered 0 to {len(plays) - 1}, not {index!r}")
        return plays[index]

    def afterstate_actions(self, index: int) -> list[int]:
        """The actions that reach an afterstate, to pass through `step` so that wrappers see them."""
        return [FACES * hop.source + hop.die - 1 for hop in self._chosen(index).hops] or [PASS]

    def step_afterstate(self, index: int) -> Step:
        """Play a whole turn at once, and return what `step` would after its last hop."""
        finish_turn(self.games.records, 0, self._chosen(index).result.board)
        self.games.records["illegal"] = False
        self.games.reply(*self.games.blanks())
        return self._outcome(*self.games.observe())

    def render(self) -> Any:
        return self.games.render(0)

    def close(self) -> None:
        self.games.close()

    def __copy__(self) -> Self:
        # A shallow copy would share the game.
        return copy.deepcopy(self)


class BackgammonEnv(_Backgammon):
    """Cubeless backgammon against an agent.

    Actions: `6 * source + die - 1` moves one checker by one die, from point 1 to 24 or the bar, 25. Action 0 passes.
    Observations: Tesauro's 198 inputs, then how many 1s to 6s remain to be played. Always from your side.
    Rewards: yours. 0 until the end, then the points won or lost: 1, 2 or 3.
    Ending: a side bears off its last checker, or you take an illegal action and lose 3 points.
    Arguments: `opponent` is any agent. `reward="win"` pays ±1. `illegal_action` is "lose", "raise" or "random".
    """

    def __init__(
        self,
        opponent: object = "pubeval",
        reward: str = "points",
        illegal_action: str = "lose",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(as_agent(opponent), reward, illegal_action, render_mode)


class BackgammonSelfPlayEnv(_Backgammon):
    """Like `BackgammonEnv`, but the caller moves both sides.

    An observation is from the side that acts next, `info["player"]`. A reward is for the side that has just acted.
    """

    def __init__(self, reward: str = "points", illegal_action: str = "lose", render_mode: str | None = None) -> None:
        super().__init__(None, reward, illegal_action, render_mode)
