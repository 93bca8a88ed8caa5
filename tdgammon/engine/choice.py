"""The filter that shortlists a roll's plays, and the quickest choice among them: no lookahead and no cube."""

import numpy as np

from tdgammon.engine.bearoff import bearoff_chances, in_table
from tdgammon.engine.chances import equity, flipped, money_stakes
from tdgammon.engine.evaluator import (
    FINISH_BONUS,
    Evaluator,
    focus,
    forget,
    network_chances,
    quick_is_final,
    score_quickly,
)
from tdgammon.game.board import Board, points_won, read_board, turned
from tdgammon.game.moves import MAX_PLAYS, find_plays
from tdgammon.jit import helper, inline
from tdgammon.vectors import Array, Vector, total

# A filter is (how many plays at most, how far behind the best at most).
Filter = tuple[int, float]
# For cubeless play at 0 plies. The best play all but always passes.
PLAYING_FILTER = (32, 0.45)
# For the moves of training games and rollouts, and for the replies inside their searches.
SELF_PLAY_FILTER = (8, 0.25)
REPLY_FILTER = (4, 0.08)
NO_FILTER = (MAX_PLAYS, np.inf)


@inline
def keep_best(scores: Array, rows: Array, count: int, width: Filter) -> int:
    """Move to the front of `rows`, best first, those among its first `count` that pass the filter. Return how many."""
    most, margin = width
    best = scores[rows[0]]
    for index in range(1, count):
        best = max(best, scores[rows[index]])
    close = 0
    for index in range(count):
        row = rows[index]
        rows[index] = rows[close]
        rows[close] = row
        close += scores[row] >= best - margin
    for place in range(min(most, close - 1)):
        leader = place
        for index in range(place + 1, close):
            leader = index if scores[rows[index]] > scores[rows[leader]] else leader
        rows[place], rows[leader] = rows[leader], rows[place]
    return max(1, min(most, close))  # Scores that are not numbers pass no comparison.


@inline
def _widened(evaluator: Evaluator, width: Filter, stakes: Vector) -> Filter:
    """A filter network knows only money equity, so more plays pass where the score changes what gammons are worth."""
    gaps = stakes - money_stakes()
    gap = 0.0 if quick_is_final(evaluator) else min(np.sqrt(total(gaps * gaps)), 2.0)
    return width[0] + int(gap * (width[0] > 1)), width[1] * (1 + gap)


@helper
def shortlist_plays(
    evaluator: Evaluator, board: Board, dice: tuple[int, int], stakes: Vector, width: Filter
) -> tuple[int, int]:
    """After `focus`, put the plays' rows in `shortlist`, those that pass first. Returns (how many pass, how many)."""
    rows = evaluator.shortlist
    first, last = find_plays(evaluator.plays, board, dice[0], dice[1])
    count = last - first
    for index in range(count):
        rows[index] = first + index
    if count > 1 and len(evaluator.quick.shape) and not in_table(evaluator.bearoff, board) and width[1] < np.inf:
        score_quickly(evaluator, board, first, last, stakes)
        scores, (most, margin) = evaluator.scores, _widened(evaluator, width, stakes)
        count = keep_best(scores, rows, count, (most, margin))
        # A play with more rivals ahead of it has more to overtake, so its margin is narrower.
        while (scores[rows[0]] - scores[rows[count - 1]]) ** 2 * (count - 1) > margin**2:
            count -= 1
    return count, last - first


@inline
def _result_equity(evaluator: Evaluator, result: Board, stakes: Vector) -> float:
    if points_won(result):
        return FINISH_BONUS * points_won(result)
    if in_table(evaluator.bearoff, result):
        return equity(flipped(bearoff_chances(evaluator.bearoff, turned(result))), stakes)
    return equity(flipped(network_chances(evaluator, turned(result))), stakes)


@helper
def best_row(evaluator: Evaluator, board: Board, dice: tuple[int, int], stakes: Vector, width: Filter) -> int:
    """The row in `evaluator.plays` of the best play at 0 plies."""
    if not quick_is_final(evaluator):
        focus(evaluator, board)
        passed, rows = shortlist_plays(evaluator, board, dice, stakes, width)[0], evaluator.shortlist
        if passed > 1:
            forget(evaluator)
            for row in rows[:passed]:
                evaluator.scores[row] = _result_equity(evaluator, read_board(evaluator.plays.boards, row), stakes)
            keep_best(evaluator.scores, rows, passed, (1, 0.0))
        return rows[0]
    best, last = find_plays(evaluator.plays, board, dice[0], dice[1])
    if last - best > 1:
        focus(evaluator, board)
        score_quickly(evaluator, board, best, last, stakes)
        top = evaluator.scores[best]
        for row in range(best + 1, last):
            if evaluator.scores[row] > top:
                best, top = row, evaluator.scores[row]
    return best
