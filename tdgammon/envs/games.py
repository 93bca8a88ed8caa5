"""A batch of games and their opponent: all that the single, vector and PettingZoo environments have in common."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from tdgammon.agents import Agent
from tdgammon.agents.lockstep import take_turns
from tdgammon.engine import records
from tdgammon.engine.stepping import (
    ACTIONS,
    DOUBLED,
    ENDED,
    FACES,
    ILLEGAL_ACTIONS,
    MAY_DOUBLE,
    OPENING,
    PLAYING,
    ROLLING,
    TO_ACT,
    TO_REPLY,
)
from tdgammon.envs.drawing import draw_picture
from tdgammon.envs.options import Start
from tdgammon.errors import ActionError, SettingError, check_choice, check_whole
from tdgammon.formats.diagram import draw_board
from tdgammon.game.board import CHECKERS
from tdgammon.game.position import Dice, Position, trusted_position
from tdgammon.game.situation import Owner, Situation
from tdgammon.vectors import Array

MAX_GAMES = 2**18
MATCH_LENGTH = 7
METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}
_CUBE_ACTIONS = "the roll", "the double", "the take", "the drop"
_WAITING = {
    MAY_DOUBLE: "to roll or double",
    DOUBLED: "to take or drop",
    ROLLING: "to roll",
    OPENING: "to roll for the opening",
}


class GameOverError(ActionError, ResetNeeded):
    """A step with no game in progress."""


def match_rules(match_length: int, jacoby: bool) -> Situation:
    rules = Situation(length=match_length, jacoby=jacoby)
    if jacoby and rules.length:
        raise SettingError("the Jacoby rule is for money games: give match_length=0")
    return rules


def position_in(games: Array, index: int) -> Position:
    if not games["status"][index]:
        raise GameOverError("there is no game yet: call reset()")
    return trusted_position(games["board"][index].tobytes())


def roll_in(games: Array, index: int) -> Dice:
    """The dice of a turn that has not been begun."""
    dice, game = records.unplayed_dice(games, index), f" in game {index}" * (len(games) > 1)
    if games["status"][index] != TO_ACT:
        raise refusal(games, index, 0)
    if not dice:
        raise ActionError(f"there is no roll to play: the player is {_WAITING[games['phase'][index]]}")
    if len(dice) != (4 if dice[0] == dice[-1] else 2):
        raise ActionError(f"whole plays are offered only at the start of a turn, and this one is partly played{game}")
    return dice[0], dice[1]


def task_in(games: Array, index: int, names: tuple[str, str]) -> str:
    """What a game is waiting for, in words."""
    game, dice = games[index], " ".join(map(str, records.unplayed_dice(games, index)))
    if game["status"] == ENDED:
        return f"The {'match' if game['length'] else 'game'} is over"
    return f"{names[game['player']]} {f'to play {dice}' if dice else _WAITING[game['phase']]}"


def refusal(games: Array, index: int, action: object) -> ActionError:
    """Why this game cannot take this action."""
    game, count = f" in game {index}" * (len(games) > 1), records.sizes(games["has_cube"][index])[1]
    if not isinstance(action, int) or not 0 <= action < count:
        return ActionError(f"an action is a whole number from 0 to {count - 1}, not {action!r}{game}")
    if (status := games["status"][index]) != TO_ACT:
        reason = {ENDED: "the game has ended", TO_REPLY: "the opponent failed"}.get(status, "there is no game yet")
        return GameOverError(f"{reason}{game * bool(status)}: call reset()")
    hop = f"a {action % FACES + 1} from {action // FACES}" if action else "the pass"
    name, phase = hop if action < ACTIONS else _CUBE_ACTIONS[action - ACTIONS], games["phase"][index]
    task = f"with dice {records.unplayed_dice(games, index)}" if phase == PLAYING else _WAITING[phase]
    return ActionError(f"action {action}, {name}, is illegal{game}: position {position_in(games, index).id} {task}")


class Games:
    """`rules` is the situation that each episode begins in."""

    def __init__(
        self,
        count: int,
        opponent: Agent | None,
        rules: Situation,
        reward: str,
        illegal_action: str,
        render_mode: str | None,
    ) -> None:
        check_choice("reward", reward, ["points", "win"])
        check_choice("illegal_action", illegal_action, ILLEGAL_ACTIONS)
        check_choice("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.records = records.new_games(check_whole("num_envs", count, 1, MAX_GAMES), rules)
        self.records["has_opponent"] = opponent is not None
        self.records["on_illegal"] = ILLEGAL_ACTIONS.index(illegal_action)
        if reward == "win":
            self.records["most_reward"] = 1
        self.opponent, self.rules, self.has_cube = opponent, rules, rules.owner is not Owner.NOBODY
        self.observation_size, self.actions = records.sizes(self.has_cube)
        self.every_row, self.render_mode, self.seeded = np.arange(len(self.records)), render_mode, False

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0, CHECKERS / 2, (self.observation_size,), np.float32)

    def seed(self, rows: Array, random: np.random.Generator) -> None:
        streams, choices = random.integers(2**63, size=(len(rows), 2)).T
        self.records["stream"][rows, 0], self.records["choices"][rows, 0] = streams, choices
        self.records["seed"][rows], self.seeded = choices, True

    def observe(self) -> tuple[Array, Array]:
        return records.observe(self.records, self.every_row, self.has_cube)

    def start(self, rows: Array, where: Start) -> None:
        """The opponent may then be due to reply."""
        records.start(self.records, rows, *where)

    def reply(self) -> None:
        """Let the opponent act wherever it is its turn."""
        if self.opponent:
            take_turns(self.opponent, self.records, TO_REPLY, not self.has_cube)

    def situation(self, index: int) -> Situation:
        position_in(self.records, index)
        return records.own_situation(self.records, index)

    def render(self, index: int) -> Any:
        """Always from the side of player 0, so that the board does not turn round between frames."""
        if self.render_mode is None:
            return None
        game, dice = self.records[index], records.unplayed_dice(self.records, index)
        player, position, situation = int(game["player"]), position_in(self.records, index), self.situation(index)
        position, situation = (position.turned(), situation.turned()) if player else (position, situation)
        if self.render_mode == "rgb_array":
            return draw_picture(position, dice, player, situation, game["phase"] == DOUBLED)
        names = ("you", self.opponent.name) if self.opponent else ("player 0", "player 1")
        text = f"{draw_board(position, situation, names=names)}\n {task_in(self.records, index, ('X', 'O'))}\n"
        return text if self.render_mode == "ansi" else print(text)

    def close(self) -> None:
        if self.opponent:
            self.opponent.close()
