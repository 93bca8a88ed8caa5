"""One game or match as a Gymnasium environment."""

import copy
from operator import index as as_index
from typing import Any, Self

import gymnasium
import numpy as np

from tdgammon.agents import as_agent
from tdgammon.encoding.positions import boards_of, encode_positions
from tdgammon.engine.observing import step_game
from tdgammon.engine.records import FIRST, unplayed_dice
from tdgammon.engine.stepping import ENDED, FACES, PASS, TO_REPLY, apply_plays
from tdgammon.envs.games import MATCH_LENGTH, METADATA, Games, match_rules, position_in, refusal, roll_in
from tdgammon.envs.nodes import Node
from tdgammon.envs.options import read_seed, read_start
from tdgammon.errors import ActionError
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.vectors import Array

Step = tuple[Array, float, bool, bool, dict[str, Any]]

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_NO_ACTION = -1


class _Backgammon(gymnasium.Env[Array, Any]):
    metadata = METADATA

    def __init__(self, games: Games) -> None:
        self.games, self.render_mode = games, games.render_mode
        self.action_space, self.observation_space = gymnasium.spaces.Discrete(games.actions), games.observation_space()

    @property
    def np_random(self) -> np.random.Generator:
        """Setting this draws all dice to come from the new generator, so a copy need not know the original's."""
        return super().np_random

    @np_random.setter
    def np_random(self, random: np.random.Generator) -> None:
        self.games.seed(FIRST, random)
        self._np_random, self._np_random_seed = random, -1

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """`options` may give player 0 a `position` or its ID, `dice` and, with the cube, a `situation`."""
        where = read_start(options, self.games.rules)
        super().reset(seed=read_seed(seed))
        if seed is not None or not self.games.seeded:
            self.games.seed(FIRST, self.np_random)
        self.games.start(FIRST, where)
        observation, *_, info = self._step(_NO_ACTION)
        return observation, info

    def step(self, action: Any) -> Step:
        try:
            action = as_index(action)
        except TypeError:
            raise refusal(self.games.records, 0, action) from None
        if not 0 <= action < self.games.actions:
            raise refusal(self.games.records, 0, action)
        return self._step(action)

    def _step(self, action: int) -> Step:
        games = self.games
        observation, mask = np.empty(games.observation_size, _FLOAT32), np.zeros(games.actions, _INT8)
        status, reward, illegal, player, points = step_game(games.records, action, observation, mask)
        if status < 0:
            raise refusal(games.records, 0, action)
        if status == TO_REPLY:
            games.reply()
            status, reward, illegal, player, points = step_game(games.records, _NO_ACTION, observation, mask)
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": mask, "illegal_action": illegal, "player": player}
        if games.has_cube:
            info["points"] = points
        return observation, reward, status == ENDED, False, info

    def action_masks(self) -> Array:
        """True for each legal action, as sb3-contrib expects."""
        return self.games.observe()[1][0].view(np.bool_)

    @property
    def position(self) -> Position:
        """The board that the observation shows. In the middle of a turn it includes the hops made so far."""
        return position_in(self.games.records, 0)

    @property
    def situation(self) -> Situation:
        """The cube and the score from the same side, without any double that awaits its answer."""
        return self.games.situation(0)

    @property
    def dice(self) -> tuple[int, ...]:
        """The unplayed dice: up to four for a double."""
        return unplayed_dice(self.games.records, 0)

    @property
    def node(self) -> Node:
        """This moment, for a search. It knows nothing of the dice to come."""
        return Node.of(self.games.records, 0)

    def legal_plays(self) -> list[Play]:
        """At the start of a turn, the whole plays of the roll, in the order of `afterstates`."""
        return self.position.legal_plays(roll_in(self.games.records, 0))

    def afterstates(self, inputs: str = "raw") -> Array:
        """At the start of a turn, the inputs of each legal result, seen by the opponent, who is then on roll."""
        return encode_positions([play.result for play in self.legal_plays()], inputs)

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
        result, game = self._chosen(index).result, self.games.records
        game["illegal"] = game["points"] = 0
        apply_plays(game, FIRST, boards_of([result]))
        return self._step(_NO_ACTION)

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
        super().__init__(Games(1, as_agent(opponent), CUBELESS, reward, illegal_action, render_mode))


class BackgammonSelfPlayEnv(_Backgammon):
    """Like `BackgammonEnv`, but the caller moves both sides.

    An observation is from the side that acts next, `info["player"]`. A reward is for the side that has just acted.
    """

    def __init__(self, reward: str = "points", illegal_action: str = "lose", render_mode: str | None = None) -> None:
        super().__init__(Games(1, None, CUBELESS, reward, illegal_action, render_mode))


class BackgammonMatchEnv(_Backgammon):
    """A match with the cube against an agent, or with a `match_length` of 0, one money game with the cube.

    Actions: `BackgammonEnv`'s, then 156 to roll and 157 to double, 158 to take and 159 to drop.
    Observations: `BackgammonEnv`'s, then eight values for the decision, the cube and the score.
    Rewards: yours. 0 until the end, then ±1 for a match, or a money game's points. `info["points"]` has each game's.
    Ending: the match or the money game is won, or you take an illegal action and lose it, by 3 times the cube.
    Arguments: `BackgammonEnv`'s, `match_length`, and `jacoby` for a money game.
    """

    def __init__(
        self,
        opponent: object = "pubeval",
        match_length: int = MATCH_LENGTH,
        jacoby: bool = False,
        reward: str = "points",
        illegal_action: str = "lose",
        render_mode: str | None = None,
    ) -> None:
        rules = match_rules(match_length, jacoby)
        super().__init__(Games(1, as_agent(opponent), rules, reward, illegal_action, render_mode))


class BackgammonMatchSelfPlayEnv(_Backgammon):
    """Like `BackgammonMatchEnv`, but the caller acts for both sides, as in `BackgammonSelfPlayEnv`."""

    def __init__(
        self,
        match_length: int = MATCH_LENGTH,
        jacoby: bool = False,
        reward: str = "points",
        illegal_action: str = "lose",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(Games(1, None, match_rules(match_length, jacoby), reward, illegal_action, render_mode))
