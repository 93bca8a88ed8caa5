"""Choosing plays, and lookahead: the mean over the 21 rolls of the value after the best play.

Plies are counted as GNU Backgammon counts them: 0 scores each result directly.
"""

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, Chances, equity, flipped, flipped_stakes, money_stakes
from tdgammon.engine.evaluator import FINISH_BONUS, Evaluator, focus, quick_is_final, result_chances, score_quickly
from tdgammon.game.board import Board, both_home, points_won, read_board, turned
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.moves import find_plays
from tdgammon.jit import helper, inline
from tdgammon.vectors import Array, Vector, load, store, total, zeros

# A filter is (how many plays at most, how far behind the best at most).
Filter = tuple[int, float]
# For cubeless play at 0 plies. The best play all but always passes.
PLAYING_FILTER = (32, 0.45)
# For the moves of training games and rollouts, and for the replies inside their searches.
SELF_PLAY_FILTER = (8, 0.25)
REPLY_FILTER = (4, 0.08)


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
    return width[0] + int(2 * gap), width[1] + gap / 10


@helper
def _filter_plays(evaluator: Evaluator, board: Board, dice: tuple[int, int], stakes: Vector, width: Filter) -> int:
    """After `focus`, list the plays in `shortlist`, those that pass the filter first. Returns how many passed."""
    rows = evaluator.shortlist
    first, last = find_plays(evaluator.plays, board, dice[0], dice[1])
    count = last - first
    for index in range(count):
        rows[index] = first + index
    rows[count] = -1
    in_table = len(evaluator.bearoff) > 0 and both_home(board)
    if count > 1 and len(evaluator.quick.shape) and not in_table and width[1] < np.inf:
        score_quickly(evaluator, board, first, last, stakes)
        scores, (most, margin) = evaluator.scores, _widened(evaluator, width, stakes)
        count = keep_best(scores, rows, count, (most, margin))
        # A play with more rivals ahead of it has more to overtake, so its margin is narrower.
        while (scores[rows[0]] - scores[rows[count - 1]]) ** 2 * (count - 1) > margin**2:
            count -= 1
    return count


@helper
def _weigh_shortlist(evaluator: Evaluator, count: int, stakes: Vector) -> int:
    boards, rows, scores = evaluator.plays.boards, evaluator.shortlist, evaluator.scores
    for index in range(count):
        row = rows[index]
        chances = result_chances(evaluator, boards, row)
        store(evaluator.chances, (row, 0), chances)
        scores[row] = equity(chances, stakes) + FINISH_BONUS * points_won(read_board(boards, row))
    return keep_best(scores, rows, count, (count, np.inf))


@inline
def weigh_plays(evaluator: Evaluator, board: Board, dice: tuple[int, int], stakes: Vector, width: Filter) -> int:
    """After a deep `focus`, give the plays that pass the quick network's filter their `chances` and `scores`.

    Their rows come first in `shortlist`, best first, and the rejected ones next. Returns how many passed.
    """
    return _weigh_shortlist(evaluator, _filter_plays(evaluator, board, dice, stakes, width), stakes)


@inline
def reply_filter(evaluator: Evaluator, width: Filter) -> Filter:
    """A network that is its own filter has nothing to add about the runners-up."""
    return (1, 0.0) if quick_is_final(evaluator) else width


@helper
def one_ply(evaluator: Evaluator, board: Board, stakes: Vector, width: Filter) -> Chances:
    """The chances of the side on roll: the mean over its rolls of those after its best play."""
    focus(evaluator, board, True)
    mean = zeros(CHANCE_LANES)
    for index in range(len(ROLLS)):
        weigh_plays(evaluator, board, (ROLLS[index, 0], ROLLS[index, 1]), stakes, reply_filter(evaluator, width))
        mean += load(evaluator.chances, (evaluator.shortlist[0], 0), CHANCE_LANES) * ROLL_CHANCES[index]
    return mean


@helper
def two_ply(evaluator: Evaluator, board: Board, stakes: Vector, width: Filter) -> Chances:
    """Like `one_ply`, with each best play's result judged by `one_ply` for the opponent."""
    mean = zeros(CHANCE_LANES)
    # These replies are few beside the ones that follow them, so a wider look costs little.
    wider = reply_filter(evaluator, (4 * width[0], 4 * width[1]))
    for index in range(len(ROLLS)):
        focus(evaluator, board, True)
        weigh_plays(evaluator, board, (ROLLS[index, 0], ROLLS[index, 1]), stakes, wider)
        best = evaluator.shortlist[0]
        result, chances = read_board(evaluator.plays.boards, best), load(evaluator.chances, (best, 0), CHANCE_LANES)
        if not points_won(result):
            chances = flipped(one_ply(evaluator, turned(result), flipped_stakes(stakes), width))
        mean += chances * ROLL_CHANCES[index]
    return mean


@helper
def best_row(evaluator: Evaluator, board: Board, dice: tuple[int, int], stakes: Vector, width: Filter) -> int:
    """The row in `evaluator.plays` of the best play at 0 plies."""
    if not quick_is_final(evaluator):
        focus(evaluator, board, False)
        passed = _filter_plays(evaluator, board, dice, stakes, width)
        if passed > 1:
            # Plays differ less from one another than from the board before them, so fewer inputs change.
            focus(evaluator, read_board(evaluator.plays.boards, evaluator.shortlist[0]), True)
            _weigh_shortlist(evaluator, passed, stakes)
        return evaluator.shortlist[0]
    best, last = find_plays(evaluator.plays, board, dice[0], dice[1])
    if last - best > 1:
        focus(evaluator, board, False)
        score_quickly(evaluator, board, best, last, stakes)
        top = evaluator.scores[best]
        for row in range(best + 1, last):
            if evaluator.scores[row] > top:
                best, top = row, evaluator.scores[row]
    return best
