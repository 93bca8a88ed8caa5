"""The filter that shortlists a roll's plays, and the quickest choice among them: no lookahead and no cube."""

import numpy as np

from tdgammon.engine.bearoff import bearoff_chances, in_table
from tdgammon.engine.chances import equity, flipped, money_stakes
from tdgammon.engine.scorer import (
    FINISH_BONUS,
    Scorer,
    chances_on_tape,
    enter_board,
    focus,
    forget,
    pass_upward,
    quick_is_final,
    score_quickly,
)
from tdgammon.game.board import Board, points_won, read_board, turned
from tdgammon.game.moves import MAX_PLAYS, find_plays
from tdgammon.jit import helper, inline
from tdgammon.network.passes import Layers
from tdgammon.vectors import Array, Vector, total

# A cut is (how many plays at most, how far behind the best at most).
Cut = tuple[int, float]
# For cubeless play at 0 plies. The best play all but always passes.
PLAYING_CUT = (32, 0.45)
# For the moves of training games and rollouts, and for the replies inside their searches.
SELF_PLAY_CUT = (8, 0.25)
REPLY_CUT = (4, 0.08)
NO_CUT = (MAX_PLAYS, np.inf)
# The filter's usual error in a gap, and how many such errors a second play would need to be the best, at most.
_USUAL_ERROR = 0.03
_MOST_ERRORS = 9


@inline
def keep_best(scores: Array, rows: Array, count: int, cut: Cut) -> int:
    """Move to the front of `rows`, best first, those among its first `count` that make the cut. Return how many."""
    most, margin = cut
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
def _widened(scorer: Scorer, cut: Cut, stakes: Vector) -> Cut:
    """A filter network knows only money equity, so more plays pass where the score changes what gammons are worth."""
    gaps = stakes - money_stakes()
    gap = 0.0 if quick_is_final(scorer) else min(np.sqrt(total(gaps * gaps)), 2.0)
    return cut[0] + int(gap * (cut[0] > 1)), cut[1] * (1 + gap)


@inline
def _is_filtered(scorer: Scorer, board: Board, cut: Cut) -> bool:
    return len(scorer.quick.shape) > 0 and not in_table(scorer.bearoff, board) and cut[1] < np.inf


@helper
def shortlist_plays(scorer: Scorer, board: Board, dice: tuple[int, int], stakes: Vector, cut: Cut) -> tuple[int, int]:
    """After `focus`, put the plays' rows in `shortlist`, those that pass first. Returns (how many pass, how many)."""
    rows = scorer.shortlist
    first, last = find_plays(scorer.plays, board, dice[0], dice[1])
    count = last - first
    for index in range(count):
        rows[index] = first + index
    if count > 1 and _is_filtered(scorer, board, cut):
        score_quickly(scorer, board, first, last, stakes)
        scores, (most, margin) = scorer.scores, _widened(scorer, cut, stakes)
        count = keep_best(scores, rows, count, (most, margin))
        # A play with more rivals ahead of it has more to overtake, so its margin is narrower.
        while (scores[rows[0]] - scores[rows[count - 1]]) ** 2 * (count - 1) > margin**2:
            count -= 1
    return count, last - first


@inline
def _result_equity(scorer: Scorer, result: Board, stakes: Vector) -> float:
    if points_won(result):
        return FINISH_BONUS * points_won(result)
    if in_table(scorer.bearoff, result):
        return equity(flipped(bearoff_chances(scorer.bearoff, turned(result))), stakes)
    enter_board(scorer, turned(result), 0)
    pass_upward(scorer, 1)
    return equity(flipped(chances_on_tape(scorer, turned(result), 0)), stakes)


@inline
def _best_shortlisted(scorer: Scorer, passed: int, stakes: Vector, filtered: bool) -> int:
    """Go down the filter's list. The plays valued so far show how wrong it is here, and so when to stop."""
    rows, best, top = scorer.shortlist, 0, -np.inf
    # One value says nothing of how the errors vary, so a lead that would end the loop after it needs none.
    if passed == 1 or (filtered and scorer.scores[rows[0]] - scorer.scores[rows[1]] > _MOST_ERRORS * _USUAL_ERROR):
        return rows[0]
    errors, squares = 0.0, _USUAL_ERROR**2
    forget(scorer)
    for seen in range(passed):
        row = rows[seen]
        if filtered and seen:
            behind, variance = top - scorer.scores[row] - errors / seen, (squares - errors**2 / seen) / seen
            if behind > 0 and behind**2 * seen > _MOST_ERRORS**2 * variance:
                break
        score = _result_equity(scorer, read_board(scorer.plays.boards, row), stakes)
        errors, squares = errors + (score - scorer.scores[row]), squares + (score - scorer.scores[row]) ** 2
        best, top = (seen, score) if score > top else (best, top)
    return rows[best]


@inline
def _best_quickly(scorer: Scorer, board: Board, dice: tuple[int, int], stakes: Vector) -> int:
    best, last = find_plays(scorer.plays, board, dice[0], dice[1])
    if last - best > 1:
        focus(scorer, board)
        score_quickly(scorer, board, best, last, stakes)
        top = scorer.scores[best]
        for row in range(best + 1, last):
            if scorer.scores[row] > top:
                best, top = row, scorer.scores[row]
    return best


@inline
def _best(scorer: Scorer, deep: Layers | None, board: Board, dice: tuple[int, int], stakes: Vector, cut: Cut) -> int:
    if deep is None or quick_is_final(scorer):
        return _best_quickly(scorer, board, dice, stakes)
    focus(scorer, board)
    passed = shortlist_plays(scorer, board, dice, stakes, cut)[0]
    return _best_shortlisted(scorer, passed, stakes, _is_filtered(scorer, board, cut))


@helper
def best_row(scorer: Scorer, board: Board, dice: tuple[int, int], stakes: Vector, cut: Cut) -> int:
    """The row in `scorer.plays` of the best play at 0 plies."""
    return _best(scorer, scorer.deep, board, dice, stakes, cut)
