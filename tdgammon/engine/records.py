"""`GAME` records as Python sees them: making them, and reading their positions, dice and situations."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdgammon.engine.observing import CUBE_OBSERVATION_SIZE, OBSERVATION_SIZE, observe_games
from tdgammon.engine.stepping import (
    ACTIONS,
    CENTRE,
    CUBE_ACTIONS,
    DOUBLED,
    GAME,
    WORST_LOSS,
    start_games,
    whole_roll,
)
from tdgammon.game.board import SLOTS, START, turned, write_board
from tdgammon.game.position import Dice, Position, trusted_position
from tdgammon.game.situation import MAX_CUBE, Owner, Situation
from tdgammon.jit import kernel
from tdgammon.vectors import Array, highest_bit, load

FIRST = np.zeros(1, np.int64)
NO_DICE = (0, 0)
_OWNERS = {Owner.CENTRE: CENTRE, Owner.ME: 0, Owner.THEM: 1, Owner.NOBODY: CENTRE}


def new_games(count: int, rules: Situation) -> Array:
    """Unstarted records with a situation's rules: the cube and its limit, the match length, the Jacoby rule."""
    games = np.zeros(1, GAME)
    games["has_cube"], games["length"], games["jacoby"] = rules.owner is not Owner.NOBODY, rules.length, rules.jacoby
    games["opening"], games["most_reward"] = START, 1 if rules.length else WORST_LOSS * MAX_CUBE
    games["cube_limit"] = rules.cube_limit
    return games.repeat(count)


def start(games: Array, rows: Array, situation: Situation, board: bytes = b"", dice: Dice = NO_DICE) -> None:
    """Begin from player 0's situation: with the opening roll or, given a board, with that player on roll there."""
    scores = (situation.my_score, situation.their_score) if situation.length else (0, 0)
    start_games(games, rows, board, dice, (situation.cube, _OWNERS[situation.owner], *scores, int(situation.crawford)))


def sizes(with_cube: bool) -> tuple[int, int]:
    """How many values an observation has, and how many actions there are."""
    return (CUBE_OBSERVATION_SIZE, CUBE_ACTIONS) if with_cube else (OBSERVATION_SIZE, ACTIONS)


def observe(games: Array, rows: Array, with_cube: bool) -> tuple[Array, Array]:
    """New arrays of observations, and of int8 masks."""
    values, actions = sizes(with_cube)
    observations, masks = np.empty((len(rows), values), np.float32), np.zeros((len(rows), actions), np.int8)
    observe_games(games, rows, observations, masks)
    return observations, masks


@kernel
def _describe(games: Array, rows: Array, boards: Array, dice: Array, terms: Array) -> None:
    for index in range(len(rows)):
        game, into = games[rows[index]], terms[index]
        board, doubled = load(game.board, 0, SLOTS), game.phase == DOUBLED
        mover = 1 - game.player if doubled else game.player
        write_board(boards, index, turned(board) if doubled else board)
        dice[index, 0], dice[index, 1] = whole_roll(game)
        into[0] = game.has_cube * (1 + highest_bit(np.int64(game.cube_limit)))
        into[1], into[2], into[3] = game.jacoby, game.length, game.crawford
        into[4], into[5] = highest_bit(np.int64(game.cube)), 0 if game.owner == CENTRE else 1 + (game.owner != mover)
        into[6], into[7] = game.scores[mover], game.scores[1 - mover]


@lru_cache(maxsize=4096)
def situation_of(code: int) -> Situation:
    """A match that is over keeps its winner one point short, since no situation has a higher score."""
    levels, jacoby, length, crawford, level, holder, *scores = np.int64(code).tobytes()
    owner = (Owner.CENTRE, Owner.ME, Owner.THEM)[holder] if levels else Owner.NOBODY
    mine, theirs = (min(score, max(length - 1, 0)) for score in scores)
    limit = 1 << levels - 1 if levels else MAX_CUBE
    return Situation(1 << level, owner, length, mine, theirs, bool(crawford), bool(jacoby), cube_limit=limit)


class Turns(NamedTuple):
    """Some games as the side on roll sees them, even where the other is to answer a double."""

    boards: Array
    dice: Array
    codes: Array  # For `situation_of`.

    def position(self, index: int) -> Position:
        return trusted_position(self.boards[index].tobytes())

    def situation(self, index: int) -> Situation:
        return situation_of(self.codes.item(index))


def turns_of(games: Array, rows: Array) -> Turns:
    count = len(rows)
    boards, dice, terms = np.empty((count, SLOTS), np.int8), np.empty((count, 2), np.int64), np.empty((count, 8), "i1")
    _describe(games, rows, boards, dice, terms)
    return Turns(boards, dice, terms.view(np.int64).ravel())


def own_situation(games: Array, index: int) -> Situation:
    """The situation of the side to act, without any double that awaits its answer."""
    situation = turns_of(games, FIRST + index).situation(0)
    return situation.turned() if games["phase"][index] == DOUBLED else situation


def unplayed_dice(games: Array, index: int) -> tuple[int, ...]:
    """Up to four, for a double."""
    game = games[index]
    high, low = int(game["high"]), int(game["low"])
    return (high, low) if low else (high,) * int(game["hops_left"])
