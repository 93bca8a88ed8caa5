"""Judging one decision as deeply as asked: the ranked plays of a roll, or the equities of a cube action."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import WIN_GAMMON
from tdgammon.engine.choice import NO_CUT, Cut
from tdgammon.engine.cube import PREFERENCES
from tdgammon.engine.endings import HORIZON
from tdgammon.engine.leaves import EXACT, Leaves
from tdgammon.engine.prices import HELD, TAKEN, price_lists
from tdgammon.engine.search import Boards, Search, for_last_movers
from tdgammon.game.board import SLOTS
from tdgammon.game.situation import Situation
from tdgammon.vectors import Array

MAX_PLIES = 3
# By plies: a bare choice solves a race only if it ends in so many rolls, which is about as quick as the search.
QUICK_HORIZON = 2
HORIZONS = QUICK_HORIZON, 3, HORIZON, HORIZON
_CLOSE_CUBE = 0.04
_FEW_GAMMONS = 0.02
_FIRST_SIDE = np.zeros(1, np.int64)
_DICE = {(die, other): np.array([[[die, other]]], np.int64) for die in range(1, 7) for other in range(1, 7)}


class Cuts(NamedTuple):
    """A cut is (how many plays at most, how far behind the best at most). The first four lead to 0 to 3 plies."""

    to_network: Cut = (32, 0.8)
    to_one_ply: Cut = (8, 0.12)
    to_two_ply: Cut = (5, 0.05)
    to_three_ply: Cut = (4, 0.02)
    to_one_ply_only: Cut = (5, 0.04)  # Where it is the last, it is most of the work.
    # The last replies of a search are most of its work, and their errors largely cancel.
    last_replies: Cut = (3, 0.05)
    last_cube_replies: Cut = (2, 0.03)
    clear_cube: float = 0.08  # A cube decision this far from going another way stops a ply short of 2 or 3.


EXHAUSTIVE = Cuts._make([*[NO_CUT] * (len(Cuts._fields) - 1), np.inf])


class Ranking(NamedTuple):
    """The plays of one roll, a row for each. `values` and `scores` are for the side that makes them."""

    hops: Array
    results: Boards
    values: Array
    scores: Array
    settled: Array
    depths: Array

    def order(self) -> Array:
        """The rows from the most deeply judged down, and among those from the best."""
        return np.lexsort((-self.scores, -self.depths))

    def worst_loss(self, played: Sequence[bytes]) -> float:
        """The most equity that any play with one of these results gives up."""
        equities = self.values[:, HELD].tolist()
        named = [equities[row] for row, board in enumerate(self.results.boards) if board.tobytes() in played]
        return float(equities[self.order()[0]] - min(named, default=-np.inf))


def one_board(board: bytes, situation: Situation) -> Boards:
    return Boards(np.frombuffer(bytearray(board), np.int8).reshape(1, SLOTS), _FIRST_SIDE, price_lists(situation))


def _weigh(search: Search, root: Boards, dice: tuple[int, int], cut: Cut, horizon: int) -> Leaves:
    return next(search.weigh(root, _DICE[dice], cut, horizon))[0]


def best_hops(search: Search, root: Boards, dice: tuple[int, int], cut: Cut) -> int:
    """The best play at 0 plies."""
    leaves = _weigh(search, root, dice, cut, QUICK_HORIZON)
    return leaves.hops.item(leaves.chosen.item(0))


def rank_plays(
    search: Search,
    root: Boards,
    dice: tuple[int, int],
    plies: int,
    cuts: Cuts,
    finalists: int = 0,
    played: Sequence[bytes] = (),
    horizon: int = HORIZON,
) -> Ranking:
    """The search stops early once a single play is left, unless it must bring `finalists` plays to the full depth.

    The plays whose results are `played` are judged as deeply as the best.
    """
    leaves = _weigh(search, root, dice, cuts.to_network, horizon)
    count = leaves.starts.item(1)
    hops, boards, sides, values, scores = (
        array[:count].copy() for array in (leaves.hops, leaves.boards, leaves.sides, leaves.for_mover, leaves.scores)
    )
    results, settled = Boards(boards, sides, root.prices), leaves.kinds[:count] <= EXACT
    depths, rows = np.zeros(count, np.int64), np.arange(count)
    wanted = [row for row in range(count) if boards[row].tobytes() in played] if played else []
    stages = [cuts.to_one_ply_only] if plies == 1 else [cuts.to_one_ply, cuts.to_two_ply, cuts.to_three_ply][:plies]
    for depth, (most, margin) in enumerate(stages, 1):
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        passed = min(most, np.count_nonzero(scores[rows] >= scores[rows[0]] - margin))
        rows = rows[: max(passed, finalists, 1)]
        rows = np.union1d(rows, wanted) if played else rows
        if len(rows) == 1 and not finalists:
            break
        depths[rows], open_ = depth, rows[~settled[rows]]
        onward = results.subset(open_)
        values[open_] = for_last_movers(search.look_ahead(onward, depth, cuts.last_replies), onward)
        scores[open_] = (values[open_] * PREFERENCES).sum(axis=1)
    depths[settled & (scores > scores[rows].min())] = depths.max()
    if settled.all():
        depths[:] = plies
    return Ranking(hops, results, values, scores, settled, depths)


def doubt(values: list[float]) -> float:
    """How far a cube decision is from going another way. One with next to nothing at stake is in no doubt."""
    held, taken = values[HELD], values[TAKEN]
    margin = min(taken, 1) - held
    if taken > 1:  # A pass, so only gammons could be a reason to play on.
        return min(taken - 1, abs(margin) if values[WIN_GAMMON] > _FEW_GAMMONS and held != 1 else np.inf)
    return -margin if margin < 0 else min(margin, 1 - taken)


def value_cube(
    search: Search, board: bytes, situation: Situation, plies: int, cuts: Cuts, confirm: bool
) -> tuple[list[float], int, bool]:
    """The values of the side on roll, their plies, and whether they are exact."""
    prices, live = price_lists(situation), situation.cube_is_live
    values, settled = search.glance_at(board, prices, HORIZONS[plies] if live else HORIZON)
    close = live and not settled and doubt(values) < _CLOSE_CUBE
    if close and HORIZONS[plies] < HORIZON:
        values, settled = search.glance_at(board, prices, HORIZON)
    if settled or not (plies or (close and confirm)):
        return values, plies, settled
    # Without lookahead, a close decision is confirmed by one more roll, for which the filter's own choice will do.
    root, last = one_board(board, situation), cuts.last_cube_replies if plies else (1, 0.0)
    if plies > 1 and live and not (close or confirm) and cuts.clear_cube < np.inf:
        values = search.look_ahead(root, plies - 1, last)[0].tolist()
        if doubt(values) > cuts.clear_cube:
            return values, plies - 1, False
    return search.look_ahead(root, plies or 1, last)[0].tolist(), plies or 1, False
