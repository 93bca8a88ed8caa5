"""A moment of a game with the dice out in the open, for expectimax and MCTS."""

from operator import index as as_index
from typing import Any, Self

import numpy as np

from tdgammon.encoding.positions import boards_of
from tdgammon.engine import records
from tdgammon.engine.records import FIRST
from tdgammon.engine.stepping import (
    ENDED,
    GAME,
    OPENING,
    RAISE,
    ROLLING,
    TO_ACT,
    apply_plays,
    apply_roll,
    try_action,
)
from tdgammon.envs.games import position_in, refusal, roll_in, task_in
from tdgammon.envs.options import check_situation, start_at
from tdgammon.errors import ActionError
from tdgammon.game.dice import ROLLS
from tdgammon.game.position import Dice, Play, Position, check_dice
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.vectors import Array

_ROLLS = tuple(((high, low), (1 + (high != low)) / 36) for high, low in ROLLS.tolist())
_OPENING_ROLLS = tuple(((die, other), 1 / 30) for die in range(1, 7) for other in range(1, 7) if die != other)
_OFFSETS = {name: field[1] for name, field in (GAME.fields or {}).items()}
_STATUS, _PHASE, _PLAYER, _HAS_CUBE = (_OFFSETS[name] for name in ("status", "phase", "player", "has_cube"))
# A record says where the game stands up to its `points`. From there on it has history, and an environment's settings.
_STANDING = _OFFSETS["points"]


class Node:
    """Immutable and hashable, so it needs no copying. Actions and observations are the environments'.

    It begins before the opening roll or, given a position or dice, with player 0 on roll there. The default situation
    is a game without the cube. One with a `length` goes on to the end of its match.
    """

    __slots__ = ("_record",)
    _record: bytes

    def __init__(
        self, position: Position | str | None = None, dice: Dice | None = None, situation: Situation = CUBELESS
    ) -> None:
        where = start_at(position, dice, check_situation(situation))
        game = records.new_games(1, where.situation)
        game["open_dice"], game["on_illegal"] = True, RAISE
        records.start(game, FIRST, *where)
        self._record = game.tobytes()

    @classmethod
    def of(cls, games: Array, index: int) -> Self:
        """One of an environment's `GAME` records."""
        position_in(games, index)
        game = np.frombuffer(record := bytearray(games[index].tobytes()), GAME)
        if game["status"][0] != ENDED:
            game["status"] = TO_ACT
        elif game["has_opponent"][0]:  # A node's reward is for the player who is not to act.
            game["reward"] *= -1
        game["open_dice"], game["on_illegal"], game["has_opponent"], game["stream"] = True, RAISE, False, 0
        return cls._from(record)

    @classmethod
    def _from(cls, record: bytearray) -> Self:
        node = object.__new__(cls)
        node._record = bytes(record)
        return node

    def _opened(self) -> tuple[bytearray, Array]:
        """A copy of the record, and the same memory as kernels take it."""
        return (record := bytearray(self._record)), np.frombuffer(record, GAME)

    @property
    def is_over(self) -> bool:
        return self._record[_STATUS] == ENDED

    @property
    def is_chance(self) -> bool:
        """Whether the dice are to be rolled."""
        return self._record[_PHASE] >= ROLLING

    @property
    def player(self) -> int:
        """0 or 1: whose view everything here is from. That is who acts or, at a roll, who will play it."""
        return self._record[_PLAYER]

    @property
    def rewards(self) -> tuple[int, int]:
        """Each player's: 0 until the end, and then the points won, or ±1 for a match."""
        reward = self._opened()[1]["reward"].item()
        return (reward, -reward) if self.player else (-reward, reward)

    @property
    def position(self) -> Position:
        return position_in(self._opened()[1], 0)

    @property
    def situation(self) -> Situation:
        return records.own_situation(self._opened()[1], 0)

    @property
    def dice(self) -> tuple[int, ...]:
        """The unplayed dice: up to four for a double."""
        return records.unplayed_dice(self._opened()[1], 0)

    def observe(self) -> tuple[Array, Array]:
        """The observation and the action mask. At a roll there are no dice to see, and the mask is empty."""
        observations, masks = records.observe(self._opened()[1], FIRST, bool(self._record[_HAS_CUBE]))
        return observations[0], masks[0]

    def rolls(self) -> tuple[tuple[Dice, float], ...]:
        """Each roll that may come now, with its probability. In the opening, the first die is player 0's."""
        return _OPENING_ROLLS if self._record[_PHASE] == OPENING else _ROLLS if self.is_chance else ()

    def legal_actions(self) -> list[int]:
        return [] if self.is_over else self.observe()[1].nonzero()[0].tolist()

    def legal_plays(self) -> list[Play]:
        """At the start of a turn, the whole plays of the roll."""
        return self.position.legal_plays(roll_in(self._opened()[1], 0))

    def after_roll(self, dice: Dice) -> Self:
        die, other_die = check_dice(dice)
        if not self.is_chance:
            raise ActionError("the game has ended" if self.is_over else "it is not time to roll")
        if die == other_die and self._record[_PHASE] == OPENING:
            raise ActionError("the opening roll cannot be a tie")
        record, game = self._opened()
        apply_roll(game, die, other_die)
        return self._from(record)

    def after(self, action: Any) -> Self:
        """The node after one action, or after a whole `Play`."""
        record, game = self._opened()
        if isinstance(action, Play):
            dice = roll_in(game, 0)
            if action.position != self.position or not action.is_legal(dice):
                raise ActionError(f"{action} is not a legal play of {dice} in position {self.position.id}")
            apply_plays(game, FIRST, boards_of([action.result]))
            return self._from(record)
        try:
            action = as_index(action)
        except TypeError:
            raise refusal(game, 0, action) from None
        if not 0 <= action < records.sizes(bool(self._record[_HAS_CUBE]))[1] or not try_action(game, action):
            raise refusal(game, 0, action)
        return self._from(record)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._record[:_STANDING] == other._record[:_STANDING]

    def __hash__(self) -> int:
        return hash(self._record[:_STANDING])

    def __repr__(self) -> str:
        return f"<Node {self.position.id}: {task_in(self._opened()[1], 0, ('player 0', 'player 1'))}>"
