"""A batch of games and their opponent: all that the single, vector and PettingZoo environments have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from tdgammon.agents import Agent
from tdgammon.engine import stepping
from tdgammon.engine.stepping import ACTIONS, ENDED, FACES, ILLEGAL_ACTIONS, OBSERVATION_SIZE, TO_ACT, TO_REPLY
from tdgammon.envs.drawing import draw_picture
from tdgammon.errors import ActionError, SettingError, check_choice, check_whole
from tdgammon.formats.diagram import draw_board
from tdgammon.game.board import CHECKERS
from tdgammon.game.position import Dice, Position, check_dice, trusted_position
from tdgammon.vectors import Array

MAX_GAMES = 2**18
METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}
_REWARDS = {"points": stepping.WORST_LOSS, "win": 1}


class GameOverError(ActionError, ResetNeeded):
    """A step with no game in progress."""


def observation_space() -> spaces.Box:
    return spaces.Box(0, CHECKERS / 2, (OBSERVATION_SIZE,), np.float32)


def read_seed(seed: object) -> int | None:
    """Gymnasium takes only a plain int, of any size."""
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise SettingError(f"a seed is a whole number from 0 up, not {seed!r}")
    return None if seed is None else int(seed)


def read_options(options: Mapping[str, Any] | None) -> tuple[bytes, int, int]:
    """The board and dice that `reset` was asked for, as `start_games` takes them."""
    options = options or {}
    for name in options:
        check_choice("a reset option", name, ["position", "dice"])
    position, dice = options.get("position"), options.get("dice")
    if position is None:
        return (b"", 0, 0) if dice is None else (Position.start().board, *check_dice(dice))
    board = (position if isinstance(position, Position) else Position.from_id(position)).check_unfinished()
    return (board, 0, 0) if dice is None else (board, *check_dice(dice))


class Games:
    def __init__(
        self, count: int, opponent: Agent | None, reward: str, illegal_action: str, render_mode: str | None
    ) -> None:
        check_choice("reward", reward, _REWARDS)
        check_choice("illegal_action", illegal_action, ILLEGAL_ACTIONS)
        check_choice("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.records = np.zeros(check_whole("num_envs", count, 1, MAX_GAMES), stepping.GAME)
        self.opponent = opponent
        self.records["has_opponent"] = opponent is not None
        self.records["on_illegal"], self.records["most_reward"] = (
            ILLEGAL_ACTIONS.index(illegal_action),
            _REWARDS[reward],
        )
        self.render_mode, self.seeded = render_mode, False

    def seed(self, index: int, random: np.random.Generator) -> None:
        self.records["stream"][index], self.records["choices"][index] = random.integers(2**63, size=2)
        self.seeded = True

    def blanks(self) -> tuple[Array, Array]:
        """New arrays for the observations and the masks."""
        count = len(self.records)
        return np.empty((count, OBSERVATION_SIZE), np.float32), np.zeros((count, ACTIONS), np.int8)

    def observe(self) -> tuple[Array, Array]:
        observations, masks = self.blanks()
        stepping.observe_games(self.records, observations, masks)
        return observations, masks

    def start(self, where: tuple[bytes, int, int]) -> tuple[Array, Array]:
        stepping.start_games(self.records, *where)
        self.reply(*self.blanks())
        return self.observe()

    def reply(self, observations: Array, masks: Array) -> None:
        """Let the opponent play wherever it is its turn, and observe those games. Their masks must be zeros."""
        if self.opponent is None:
            return
        if player := self.opponent.player():
            stepping.reply_games(self.records, player, observations, masks)
            return
        for index in np.flatnonzero(self.records["status"] == TO_REPLY).tolist():
            play = self.opponent.choose(self.position(index), self.roll(index))
            stepping.finish_turn(self.records, index, play.result.board)
            stepping.observe_games(*(array[index : index + 1] for array in (self.records, observations, masks)))

    def position(self, index: int) -> Position:
        if not self.records["status"][index]:
            raise GameOverError("there is no game yet: call reset()")
        return trusted_position(self.records["board"][index].tobytes())

    def dice(self, index: int) -> tuple[int, ...]:
        """The unplayed dice: up to four for a double."""
        high, low, hops_left = (int(self.records[name][index]) for name in ("high", "low", "hops_left"))
        return (high, low) if low else (high,) * hops_left

    def roll(self, index: int) -> Dice:
        """The dice of a turn that has not been begun."""
        dice = self.dice(index)
        if not dice:
            raise self.refusal(index, 0)
        if len(dice) != (4 if dice[0] == dice[-1] else 2):
            raise ActionError("whole plays are offered only at the start of a turn, and this one is partly played")
        return dice[0], dice[1]

    def refusal(self, index: int, action: object) -> ActionError:
        """Why this game cannot take this action."""
        game = f" in game {index}" if len(self.records) > 1 else ""
        if not isinstance(action, int) or not 0 <= action < ACTIONS:
            return ActionError(f"an action is a whole number from 0 to {ACTIONS - 1}, not {action!r}{game}")
        if (status := self.records["status"][index]) != TO_ACT:
            reason = {ENDED: "the game has ended", TO_REPLY: "the opponent failed"}.get(status, "there is no game yet")
            return GameOverError(f"{reason}: call reset()")
        hop = f"a {action % FACES + 1} from {action // FACES}" if action else "the pass"
        where = f"position {self.position(index).id} with dice {self.dice(index)}"
        return ActionError(f"action {action}, {hop}, is illegal{game}: {where}")

    def render(self, index: int) -> Any:
        """Always from the side of player 0, so that the board does not turn round between frames."""
        if self.render_mode is None:
            return None
        player, dice = int(self.records["player"][index]), self.dice(index)
        position = self.position(index).turned() if player else self.position(index)
        if self.render_mode == "rgb_array":
            return draw_picture(position, dice, player)
        names = ("you", self.opponent.name) if self.opponent else ("player 0", "player 1")
        turn = f"{'XO'[player]} to play {' '.join(map(str, dice))}" if dice else "The game is over"
        text = f"{draw_board(position, names=names)}\n {turn}\n"
        return text if self.render_mode == "ansi" else print(text)

    def close(self) -> None:
        if self.opponent:
            self.opponent.close()
