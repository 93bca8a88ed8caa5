"""The results of every legal play in many `GAME` records, as one flat batch of boards, and the choice among them."""

import numpy as np

from tdgammon.engine.stepping import (
    DOUBLED,
    ENDED,
    PLAYING,
    TO_ACT,
    apply,
    end_turn,
    plain_cube_action,
    start_afresh,
    whole_roll,
)
from tdgammon.game.board import SLOTS, points_won, read_board, turned, write_board
from tdgammon.game.moves import MAX_PLAYS, Plays, find_plays, new_plays
from tdgammon.jit import kernel
from tdgammon.parallel import PerThread
from tdgammon.vectors import Array, load

# Room for this many results a turn is nearly always enough.
_USUAL_PLAYS = 40
_space = PerThread()


@kernel
def _list(games: Array, rows: Array, first: int, plays: Plays, boards: Array, points: Array, starts: Array) -> int:
    """Go on from `rows[first]` while there is room, and return how far that got."""
    count = starts[first]
    for index in range(first, len(rows)):
        if count + MAX_PLAYS > len(boards):
            return index
        game = games[rows[index]]
        board = load(game.board, 0, SLOTS)
        if game.status == ENDED or game.phase != PLAYING:
            for _ in range(1 if game.status == ENDED else 2):
                write_board(boards, count, turned(board) if game.phase == DOUBLED else board)
                points[count] = 0
                count += 1
        else:
            die, other_die = whole_roll(game)
            start, end = find_plays(plays, board, die, other_die)
            for row in range(start, end):
                result = read_board(plays.boards, row)
                write_board(boards, count, turned(result))
                points[count] = points_won(result)
                count += 1
        starts[index + 1] = count
    return len(rows)


def list_afterstates(games: Array, rows: Array) -> tuple[Array, Array, Array]:
    """(boards, points, starts): `rows[i]` has boards `starts[i]` up to `starts[i + 1]`, each seen by the side on roll.

    `points` is what a play wins at once, without the cube. A cube decision has its board twice, and a game that has
    ended has its board once. No turn may be partly played.
    """
    plays, room = _space.once("plays", new_plays), _USUAL_PLAYS * len(rows) + MAX_PLAYS
    boards, points, starts = (
        np.empty((room, SLOTS), np.int8),
        np.empty(room, np.int8),
        np.zeros(len(rows) + 1, np.int64),
    )
    done = 0
    while (done := _list(games, rows, done, plays, boards, points, starts)) < len(rows):
        boards, points = (np.concatenate([each, np.empty_like(each)]) for each in (boards, points))
    return boards[: starts[-1]], points[: starts[-1]], starts


@kernel
def _find_best(scores: Array, starts: Array, best: Array) -> None:
    for index in range(len(best)):
        top, best[index] = scores[starts[index]], starts[index]
        for row in range(starts[index] + 1, starts[index + 1]):
            if scores[row] > top:
                top, best[index] = scores[row], row


def best_rows(scores: Array, starts: Array) -> Array:
    """For each run of rows, the first with its highest float32 score."""
    _find_best(scores, starts, best := np.empty(len(starts) - 1, np.int64))
    return best


@kernel
def first_unready(games: Array, restarts: bool) -> int:
    """The first game that is not at the start of the caller's turn, or -1. With `restarts`, an ended one will do."""
    for index in range(len(games)):
        game = games[index]
        if game.status != TO_ACT:
            if not (restarts and game.status == ENDED):
                return index
        elif game.phase == PLAYING and not game.low and game.hops_left < 4:
            return index
    return -1


@kernel
def step_to_afterstates(games: Array, boards: Array, starts: Array, chosen: Array) -> int:
    """The caller's step in every game, to a row from `list_afterstates`. Ended games start afresh.

    Returns -1, or else changes nothing and returns the index of the first game whose row is not one of its own.
    """
    for index in range(len(games)):
        if not starts[index] <= chosen[index] < starts[index + 1]:
            return index
    for index in range(len(games)):
        game = games[index]
        game.points = game.illegal = 0
        if game.status == ENDED:
            start_afresh(game)
        elif game.phase == PLAYING:
            end_turn(game, turned(read_board(boards, chosen[index])))
        else:
            apply(game, plain_cube_action(game) + chosen[index] - starts[index])
    return -1
