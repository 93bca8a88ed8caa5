"""Judging one decision as deeply as asked: the ranked plays of a roll, or the equities of a cube action."""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, WIN_GAMMON, Chances, equity, flipped
from tdgammon.engine.cube import I_MAY_DOUBLE, cube_efficiency, cube_equities, equity_on_roll, held_equity, stakes_of
from tdgammon.engine.evaluator import FINISH_BONUS, Evaluator, focus, forget, result_chances
from tdgammon.engine.search import (
    REPLY_FILTER,
    Filter,
    keep_best,
    one_ply,
    reply_filter,
    two_ply,
    weigh_plays,
)
from tdgammon.game.board import SLOTS, Board, both_home, points_won, read_board, turned, write_board
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.moves import MAX_PLAYS, Plays, new_plays
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, aligned_zeros, bits, lane, load, store, zeros

MAX_PLIES = 2
# Between plays that the cube makes equal, this share of the cubeless equity decides.
_TIE_BREAK = 1e-4
_CLOSE_CUBE = 0.04
_FEW_GAMMONS = 0.02


class Filters(NamedTuple):
    """Each is (how many plays at most, how far behind the best at most)."""

    to_network: Filter = (32, 0.8)
    to_one_ply: Filter = (8, 0.12)
    to_two_ply: Filter = (4, 0.04)
    replies: Filter = REPLY_FILTER


EXHAUSTIVE = Filters(*[(MAX_PLAYS, np.inf)] * 4)


class Ranking(NamedTuple):
    """The plays of one roll. `order` lists their rows, the most deeply judged first and then the best."""

    plays: Plays
    chances: Array
    equities: Array
    scores: Array
    depths: Array
    order: Array


def new_ranking() -> Ranking:
    return Ranking(
        plays=new_plays(),
        chances=aligned_zeros((MAX_PLAYS, CHANCE_LANES)),
        equities=aligned_zeros(MAX_PLAYS),
        scores=aligned_zeros(MAX_PLAYS),
        depths=np.zeros(MAX_PLAYS, np.int64),
        order=np.zeros(MAX_PLAYS, np.int64),
    )


@helper
def _deepened(evaluator: Evaluator, result: Board, known: Chances, prices: Array, plies: int, width: Filter) -> Chances:
    """The mover's chances after a play, from `known` at 0 plies. `prices` holds the mover's list and the opponent's."""
    if plies == 0 or points_won(result):
        return known
    if plies == 1:
        return flipped(one_ply(evaluator, turned(result), stakes_of(prices[1]), width))
    return flipped(two_ply(evaluator, turned(result), stakes_of(prices[1]), width))


@inline
def result_equity(chances: Chances, result: Board, prices: Array, their_prices: Array, level: int, mine: bool) -> float:
    """The mover's equity after a play, when the opponent is about to think about the cube.

    `mine` says whether the mover has access to the cube, as far as the price lists allow.
    """
    if points_won(result):
        return held_equity(chances, prices, level, False, False, 0.0)
    return -equity_on_roll(flipped(chances), their_prices, level, True, mine, cube_efficiency(turned(result)))


@helper
def _judge(evaluator: Evaluator, ranking: Ranking, row: int, prices: Array, plies: int, width: Filter) -> None:
    result = read_board(ranking.plays.boards, row)
    chances = _deepened(evaluator, result, load(ranking.chances, (row, 0), CHANCE_LANES), prices, plies, width)
    store(ranking.chances, (row, 0), chances)
    ranking.equities[row], ranking.depths[row] = result_equity(chances, result, prices[0], prices[1], 0, True), plies
    tie_break = _TIE_BREAK * equity(chances, stakes_of(prices[0])) + FINISH_BONUS * points_won(result)
    ranking.scores[row] = ranking.equities[row] + tie_break


@kernel
def rank_plays(
    evaluator: Evaluator,
    ranking: Ranking,
    position: bytes,
    dice: tuple[int, int],
    prices: Array,
    plies: int,
    filters: Filters,
    finalists: int,
    played: bytes,
) -> int:
    """Fill `ranking` and return how many plays it holds.

    The search stops early once a single play is left, unless it must bring `finalists` plays to the full depth.
    If `played` is a play's result (opponent on roll), that play is judged as deeply as the best.
    """
    board, order = load(position, 0, SLOTS), ranking.order
    forget(evaluator)
    focus(evaluator, board, True)
    listed = weigh_plays(evaluator, board, dice, stakes_of(prices[0]), filters.to_network)
    wanted = -1
    for row in range(listed):
        found = evaluator.shortlist[row]
        result = read_board(evaluator.plays.boards, found)
        if len(played) and bits(turned(result) != load(played, 0, SLOTS)) == 0:
            wanted = row
        order[row], ranking.plays.hops[row] = row, evaluator.plays.hops[found]
        write_board(ranking.plays.boards, row, result)
        store(ranking.chances, (row, 0), load(evaluator.chances, (found, 0), CHANCE_LANES))

    count = listed
    for depth in range(plies + 1):
        if depth:
            passed = keep_best(ranking.scores, order, count, filters.to_one_ply if depth == 1 else filters.to_two_ply)
            keep_best(ranking.scores, order, count, (count, np.inf))
            count = max(passed, min(finalists, count))
            for place in range(count, listed):
                if order[place] == wanted:
                    order[place], order[count] = order[count], wanted
                    count += 1
                    break
            if count == 1 and not finalists:
                break
        for place in range(count):
            _judge(evaluator, ranking, order[place], prices, depth, filters.replies)
        keep_best(ranking.scores, order, count, (count, np.inf))
    return listed


@inline
def _is_clear(held: float, taken: float, chances: Chances) -> bool:
    """Whether a cube decision is far from going another way, or has next to nothing at stake."""
    margin = min(taken, 1) - held
    if taken > 1 + _CLOSE_CUBE:  # A pass, so only gammons could be a reason to play on.
        return abs(margin) > _CLOSE_CUBE or lane(chances, WIN_GAMMON) < _FEW_GAMMONS
    return margin < -_CLOSE_CUBE or min(margin, 1 - taken) > _CLOSE_CUBE


@kernel
def judge_cube(
    evaluator: Evaluator, position: bytes, prices: Array, plies: int, width: Filter, chances: Array, by_roll: Array
) -> tuple[float, float]:
    """The equities of the side on roll without a double and after a take. Also writes its `chances`.

    With lookahead, `by_roll` gets its equity without a double after each of the 21 rolls.
    """
    board = load(position, 0, SLOTS)
    forget(evaluator)
    # The smooth model cannot see how much one roll may swing. That matters in a bear-off, and in any close decision.
    if plies == 0 and not both_home(board):
        focus(evaluator, turned(board), True)
        write_board(evaluator.plays.boards, 0, turned(board))
        mean = flipped(result_chances(evaluator, evaluator.plays.boards, 0))
        held, taken = cube_equities(mean, prices[0], board)
        if not prices[0, 0, I_MAY_DOUBLE] or _is_clear(held, taken, mean):
            store(chances, 0, mean)
            return held, taken
        width = 1, 0.0  # The filter's own choice of play shows the swing well enough.
    mean, held, taken = zeros(CHANCE_LANES), 0.0, 0.0
    for index in range(len(ROLLS)):
        if index == 0 or plies > 1:
            focus(evaluator, board, True)
        dice = ROLLS[index, 0], ROLLS[index, 1]
        weigh_plays(evaluator, board, dice, stakes_of(prices[0]), reply_filter(evaluator, width))
        best = evaluator.shortlist[0]
        result, known = read_board(evaluator.plays.boards, best), load(evaluator.chances, (best, 0), mean)
        after = _deepened(evaluator, result, known, prices, max(plies - 1, 0), width)
        mean += after * ROLL_CHANCES[index]
        by_roll[index] = result_equity(after, result, prices[0], prices[1], 0, True)
        held += ROLL_CHANCES[index] * by_roll[index]
        taken += ROLL_CHANCES[index] * result_equity(after, result, prices[0], prices[1], 1, False)
    store(chances, 0, mean)
    return held, taken
