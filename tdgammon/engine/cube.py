"""The cube: how it acts on values, and what chances are worth by Rick Janowski's model (Take-Points in Money Games).

*Values* are one vector: the chances, and then the equity in each state of the cube, for a side on roll that has not
doubled this turn. The model blends two simple games: one where the cube is dead, and one where the chances drift
smoothly, so that every double comes exactly at the opponent's take point.
"""

import numpy as np

from tdgammon.engine.chances import (
    CHANCE_LANES,
    LOSE,
    LOSE_BACKGAMMON,
    LOSE_GAMMON,
    MONEY,
    WIN,
    WIN_BACKGAMMON,
    WIN_GAMMON,
    Chances,
)
from tdgammon.engine.prices import HELD, STATE_LEVELS, STATES, TAKEN, VALUE_LANES, Prices
from tdgammon.game.board import CHECKERS, OFF, THEIRS, Board, both_home, in_contact, pips
from tdgammon.jit import helper, inline
from tdgammon.vectors import Array, Vector, lane, lane_numbers, larger, load, pick, smaller, swap, total, where

type Values = Vector

# What `price_chances` notes of each state: the two games' equities, and how far the take and cash points are.
DEAD, LIVE, TO_TAKE_POINT, TO_CASH_POINT = range(4)
NOTES = 4

_SIGNS = np.repeat([1, -1], (CHANCE_LANES, STATES)).astype(np.float32)
_AFTER_TAKE = np.minimum([*range(CHANCE_LANES), *TAKEN + np.arange(STATES) // 2 * 2], VALUE_LANES - 1, dtype=np.int32)
# Between plays that the cube or the score makes equal, this share of the cubeless money equity decides.
_TIE_BREAK = 1e-4
PREFERENCES = np.append(_TIE_BREAK * MONEY, np.arange(STATES) == 0).astype(np.float32)


@inline
def read_values(table: Array, row: int) -> Values:
    return load(table, (row, 0), VALUE_LANES)


@inline
def _taken(values: Values, prices: Prices) -> Values:
    """In each state's lane, the equity once the other side holds the cube at the next level."""
    above = pick(values, load(_AFTER_TAKE, 0, values))
    return above * load(prices.stretch, 0, values) + load(prices.shift, 0, values)


@inline
def for_last_mover(values: Values, prices: Prices) -> Values:
    """Let the side on roll, whose values and prices these are, double where it should. Then take the other's view."""
    taken = _taken(values, prices)
    answered = where(load(prices.beavers, 0, values) > 0, smaller(taken, _taken(taken, prices)), taken)
    acted = larger(values, smaller(answered, load(prices.cash, 0, values)))
    return swap(acted, 1) * load(_SIGNS, 0, values)


@inline
def preference(values: Values) -> float:
    """The score by which a mover picks among plays."""
    return total(values * load(PREFERENCES, 0, values))


@inline
def best_of(first: Values, second: Values) -> Values:
    """The values of a choice of two plays. Each state takes its own best, and the chances follow the cube as it is."""
    preferred = second if preference(second) > preference(first) else first
    return where(lane_numbers(first) < CHANCE_LANES, preferred, larger(first, second))


@inline
def _efficiency(board: Board) -> float:
    """How much of the smooth game to blend in. The figures for a race are GNU Backgammon's defaults."""
    if in_contact(board):
        return 0.7
    if not both_home(board):
        return min(max(0.55 + 0.00125 * pips(board), 0.6), 0.7)
    # With only a few rolls to go, there is little time left to use the cube.
    return 0.6 * min((2 * CHECKERS - lane(board, OFF) - lane(board, THEIRS + OFF)) / 16, 1)


@inline
def _mean_result(results: Array, side: int, gammons: float, backgammons: float) -> float:
    single, gammon, backgammon = results[side], results[2 + side], results[4 + side]
    return single + gammons * (gammon - single) + backgammons * (backgammon - gammon)


@inline
def _along(x: float, x0: float, y0: float, x1: float, y1: float) -> float:
    """The height at x of the line through two points."""
    return y0 + (y1 - y0) * (x - x0) / max(x1 - x0, 1e-9)


@helper
def price_chances(chances: Chances, board: Board, prices: Prices, values: Array, notes: Array) -> None:
    """Write the model's equities into `values`, and a row of `notes` for each state."""
    win = min(max((lane(chances, WIN) + 1 - lane(chances, LOSE)) / 2, 0), 1)
    my_share, their_share = 1 / max(win, 1e-6), 1 / max(1 - win, 1e-6)
    my_gammons, gammons = min(lane(chances, WIN_GAMMON) * my_share, 1), min(lane(chances, LOSE_GAMMON) * their_share, 1)
    my_backgammons = min(lane(chances, WIN_BACKGAMMON) * my_share, my_gammons)
    backgammons = min(lane(chances, LOSE_BACKGAMMON) * their_share, gammons)
    efficiency, take, cash = _efficiency(board), 0.0, 1.0
    for level in range(prices.levels - 1, -1, -1):
        results = prices.results[level]
        won, lost = (
            _mean_result(results, WIN, my_gammons, my_backgammons),
            _mean_result(results, LOSE, gammons, backgammons),
        )
        dead, jacoby = lost + win * (won - lost), level == 0 and prices.jacoby != 0
        if jacoby:
            won, lost = 1.0, -1.0
        for state in range(2 * level, 2 * level + 2 * (level < STATE_LEVELS)):
            low, at_low = (take, results[LOSE]) if prices.access[state, 1] else (0.0, lost)
            high, at_high = (cash, results[WIN]) if prices.access[state, 0] else (1.0, won)
            if win < low:
                live = _along(win, 0.0, lost, low, at_low)
            elif win > high:
                live = _along(win, high, at_high, 1.0, won)
            else:
                live = _along(win, low, at_low, high, at_high)
            # Under the Jacoby rule the cube is nearly always turned, so gammons count wherever a double is taken.
            held = dead + efficiency * (live - dead) if not jacoby or prices.access[state, 0] else live
            held = min(max(held, -1), 1) if jacoby else held
            # A double that risks nothing will come at the next chance, so waiting costs next to nothing.
            if prices.access[state, 0] and prices.free[level, 0] and level < STATE_LEVELS - 1:
                held = max(held, min(values[TAKEN + 2 * level], results[WIN]))
            if prices.access[state, 1] and prices.free[level, 1] and level < STATE_LEVELS - 1:
                held = min(held, max(values[TAKEN - 1 + 2 * level], results[LOSE]))
            values[HELD + state], notes[state, DEAD], notes[state, LIVE] = held, dead, live
            notes[state, TO_TAKE_POINT], notes[state, TO_CASH_POINT] = win - low, high - win
        if level:
            # My take point and cash point at the level below follow from these, since the taker can redouble.
            low, at_low = (take, results[LOSE]) if prices.live[level, 1] and take else (0.0, lost)
            high, at_high = (cash, results[WIN]) if prices.live[level, 0] and cash < 1 else (1.0, won)
            cash = min(_along(prices.results[level - 1, WIN], at_low, low, won, 1.0), 1.0)
            take = max(_along(prices.results[level - 1, LOSE], lost, 0.0, at_high, high), 0.0)
