"""Chances for a value function that gives only equities, so that the cube and the score can still be judged.

A side that wins with chance p is taken to win a gammon with chance p² / 2 while there is contact and the other side has
no checker off. That is close to the opening's rate, and to that of a usual double. In a race, gammons are only what an
equity beyond ±1 leaves unexplained. Either way the chances are worth exactly the equity that they came from.
"""

import numpy as np

from tdgammon.engine.chances import LOSE, LOSE_BACKGAMMON, LOSE_GAMMON, WIN, WIN_BACKGAMMON, WIN_GAMMON
from tdgammon.engine.prices import RESULTS
from tdgammon.game.board import OFF, THEIRS, in_contact, read_board
from tdgammon.jit import kernel
from tdgammon.vectors import Array

_GAMMONS = 0.5


@kernel
def _fill(boards: Array, equities: Array, chances: Array) -> None:
    for row in range(len(boards)):
        rate, equity, into = _GAMMONS * in_contact(read_board(boards, row)), equities[row], chances[row]
        mine, theirs = rate * (boards[row, THEIRS + OFF] == 0), rate * (boards[row, OFF] == 0)
        # The root of: equity = 2p - 1 + mine p² - theirs (1 - p)².
        rise, slope = min(max(equity, -1 - theirs), 1 + mine) + 1 + theirs, 1 + theirs
        win = min(rise / (slope + np.sqrt(slope * slope + (mine - theirs) * rise)), 1)
        into[WIN], into[LOSE] = win, 1 - win
        into[WIN_GAMMON] = max(mine * win**2, min(equity - 1, 1))
        into[LOSE_GAMMON] = max(theirs * (1 - win) ** 2, min(-equity - 1, 1))
        # These may pass 1, so that a function with no bounds still ranks plays in its own order.
        into[WIN_BACKGAMMON], into[LOSE_BACKGAMMON] = max(equity - 2, 0), max(-equity - 2, 0)


def chances_from(boards: Array, equities: Array) -> Array:
    """Six chances for each board, from its float32 cubeless equity."""
    _fill(boards, equities, chances := np.empty((len(boards), RESULTS), np.float32))
    return chances
