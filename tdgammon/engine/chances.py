"""Chances: a vector of probabilities for the side whose view it is. A network's outputs are its first lanes.

They are cumulative, so a gammon counts as a win too. Stakes are a like vector of what each lane is worth.
"""

import numpy as np

from tdgammon.game.board import FAR_SIDE, OFF, Board, in_contact, mine, turned
from tdgammon.jit import inline
from tdgammon.vectors import Vector, lane, lane_numbers, load, swap, total, where, zeros

type Chances = Vector

CHANCE_LANES = 8
WIN, LOSE, WIN_GAMMON, LOSE_GAMMON, WIN_BACKGAMMON, LOSE_BACKGAMMON = range(6)

MONEY = np.array([1, -1, 1, -1, 1, -1, 0, 0], np.float32)
_WON = np.array([[lane_ % 2 == 0 and lane_ < 2 * points for lane_ in range(CHANCE_LANES)] for points in range(4)], "f4")


@inline
def money_stakes() -> Vector:
    return load(MONEY, 0, CHANCE_LANES)


@inline
def flipped(chances: Chances) -> Chances:
    """The same chances for the other side."""
    return swap(chances, 1)


@inline
def equity(chances: Chances, stakes: Vector) -> float:
    return total(chances * stakes)


@inline
def certain_win(points: int) -> Chances:
    """The chances of a side that has won 1, 2 or 3 points."""
    return load(_WON, (points, 0), CHANCE_LANES)


@inline
def only(index: int, chance: float) -> Chances:
    """Chances that are zero but for one lane."""
    nothing = zeros(CHANCE_LANES)
    return where(lane_numbers(nothing) == index, chance, nothing)


@inline
def _worst_loss(board: Board) -> int:
    if lane(board, OFF) > 0:
        return 1
    return 3 if in_contact(board) or mine(board > 0) & FAR_SIDE else 2


@inline
def still_possible(board: Board) -> Vector:
    """1 in the lane of each result that the game can still have, and 0 in the rest."""
    return certain_win(_worst_loss(turned(board))) + flipped(certain_win(_worst_loss(board)))
