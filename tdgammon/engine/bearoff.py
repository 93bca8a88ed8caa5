"""The one-sided bear-off table: how many rolls each of the 54,264 home boards needs, played to be quickest.

A row holds the chance of needing more than n rolls: to bear off every checker, and then to bear off the first.
"""

import logging
from functools import cache
from itertools import combinations, pairwise
from math import comb

import numpy as np

from tdgammon.cache import cached_array
from tdgammon.engine.chances import LOSE, LOSE_GAMMON, WIN, WIN_GAMMON, Chances, only
from tdgammon.game.board import CHECKERS, HOME_SIZE, OFF, SLOTS, Board, both_home, read_board, turned
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.moves import Plays, find_plays, new_plays
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, lane, load, total

HOME_BOARDS = comb(CHECKERS + HOME_SIZE, HOME_SIZE)
MOST_ROLLS = 32
MOST_ROLLS_TO_FIRST = 8
FIRST_OFF = MOST_ROLLS + 2
ROW = FIRST_OFF + MOST_ROLLS_TO_FIRST + 2
NO_TABLE = np.zeros((0, ROW), np.float32)

_RANKS = np.array([[comb(count + k, k + 1) for count in range(CHECKERS + 1)] for k in range(HOME_SIZE)])
# Once the game is decided every play ties. This much for a roll saved keeps the play sensible.
_TIE_BREAK = 1e-6


@inline
def home_index(board: Board) -> int:
    """The mover's row in the table. Every hop lowers it, so rows can be computed in order."""
    index = checkers = 0
    for k in range(HOME_SIZE):
        checkers += lane(board, HOME_SIZE - k)
        index += _RANKS[k, checkers]
    return index


@kernel
def _fill(table: Array, boards: Array, means: Array, plays: Plays, rows: tuple[int, int]) -> None:
    """`means[row]` gets the mean rolls to bear off all, and the first. Each is minimised by its own choice of play."""
    for row in range(rows[0], rows[1]):
        board = read_board(boards, row)
        for goal in range(2 if lane(board, OFF) == 0 else 1):
            start, length = (FIRST_OFF, MOST_ROLLS_TO_FIRST) if goal else (0, MOST_ROLLS)
            table[row, start] = means[row, goal] = 1
            for index in range(len(ROLLS)):
                first, last = find_plays(plays, board, ROLLS[index, 0], ROLLS[index, 1])
                best = home_index(read_board(plays.boards, first))
                for play in range(first + 1, last):
                    result = home_index(read_board(plays.boards, play))
                    if means[result, goal] < means[best, goal]:
                        best = result
                means[row, goal] += ROLL_CHANCES[index] * means[best, goal]
                for column in range(start + 1, start + length):
                    table[row, column] += ROLL_CHANCES[index] * table[best, column - 1]


def compute_table() -> Array:
    # Stars and bars: in this order, the combinations are the boards in the order of `home_index`.
    bars = np.array(list(combinations(range(CHECKERS + HOME_SIZE - 1, -1, -1), HOME_SIZE)))[::-1, ::-1]
    boards = np.zeros((HOME_BOARDS, SLOTS), np.int8)
    boards[:, HOME_SIZE::-1] = np.diff(bars, prepend=-1, append=CHECKERS + HOME_SIZE) - 1
    table = np.zeros((HOME_BOARDS, ROW), np.float32)
    means, plays = np.zeros((HOME_BOARDS, 2)), new_plays()
    for rows in pairwise(np.linspace(1, HOME_BOARDS, 5, dtype=int).tolist()):
        _fill(table, boards, means, plays, rows)
        logging.getLogger("tdgammon").info("  the table of bear-offs: %d%%", 100 * rows[1] // HOME_BOARDS)
    return table


@cache
def bearoff_table() -> Array:
    return cached_array(compute_table)


@inline
def in_table(table: Array, board: Board) -> bool:
    return len(table) > 0 and both_home(board)


@helper
def bearoff_chances(table: Array, board: Board) -> Chances:
    """The chances of the side on roll, when both sides are home."""
    me, them = table[home_index(board)], table[home_index(turned(board))]
    # Lane n is the chance of finishing with roll n + 1, when the other side has rolled n or n + 1 times.
    my_more, their_more = load(me, 0, MOST_ROLLS), load(them, 0, MOST_ROLLS)
    win = total((my_more - load(me, 1, MOST_ROLLS)) * their_more)
    win = min(max(win, 1e-4), 1 - 1e-4) + _TIE_BREAK * total(their_more - my_more)
    my_finish = load(me, 0, MOST_ROLLS_TO_FIRST) - load(me, 1, MOST_ROLLS_TO_FIRST)
    their_finish = load(them, 0, MOST_ROLLS_TO_FIRST) - load(them, 1, MOST_ROLLS_TO_FIRST)
    gammon = total(my_finish * load(them, FIRST_OFF, MOST_ROLLS_TO_FIRST))
    gammoned = total(their_finish * load(me, FIRST_OFF + 1, MOST_ROLLS_TO_FIRST))
    return only(WIN, win) + only(LOSE, 1 - win) + only(WIN_GAMMON, gammon) + only(LOSE_GAMMON, gammoned)
