"""The one search: a board's values are the mean, over the 21 rolls, of those after the best play and cube action.

It works on batches of boards, so the same steps serve a hint, a rollout and a round of training, and a user's function
can stand in for the network. Plies are counted as GNU Backgammon counts them: 0 values each result directly.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.choice import NO_CUT, REPLY_CUT, Cut
from tdgammon.engine.endings import new_endings
from tdgammon.engine.learned_cube import new_learned_cube
from tdgammon.engine.leaves import (
    EXACT,
    GIVEN,
    ROWS,
    UNKNOWN,
    Leaves,
    choose,
    estimate,
    list_plays,
    look_up,
    new_leaves,
    turn_round,
)
from tdgammon.engine.prices import RESULTS, VALUE_LANES, price_lists
from tdgammon.engine.scorer import NO_BRAIN, Brain, new_scorer
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.situation import CUBELESS
from tdgammon.jit import bound
from tdgammon.parallel import PerThread, spread
from tdgammon.vectors import HALF, Array

# From int8 boards [n, 64], each seen by the side on roll, to that side's six chances [n, 6].
ValueFunction = Callable[[Array], Array]

ALL_ROLLS = np.ascontiguousarray(ROLLS[None], np.int64)
NO_EXTRAS = np.zeros((0, 0))
NO_LESSONS = np.zeros((0, 0, 0), HALF)
# A task is a share of a batch, within these numbers of turns. Threads never change the cut, so nor the rounding.
_TASKS, _LEAST_TURNS, _MOST_TURNS = 8, 3 * len(ROLLS), len(ROLLS) ** 2


class Boards(NamedTuple):
    """A batch of boards, each seen by the side on roll. `sides` gives the row of that side's list in `prices`."""

    boards: Array
    sides: Array
    prices: Array

    def subset(self, rows: Array | slice) -> Boards:
        return Boards(self.boards[rows], self.sides[rows], self.prices)


class Replies(NamedTuple):
    """For each turn: the board after its best play, and whether that board's values are beyond doubt."""

    results: Boards
    settled: Array
    values: Array  # That board's, for the side then on roll.
    best: Array  # The values of the turn, for the side that moves.


def for_last_movers(values: Array, boards: Boards) -> Array:
    """These boards' values, as the side that has just moved sees them once the other has had its chance to double."""
    turn_round(turned := values.copy(), boards.sides, boards.prices)
    return turned


def mean_over_rolls(values: Array) -> Array:
    return np.einsum("nrv,r->nv", values.reshape(-1, len(ROLLS), VALUE_LANES), ROLL_CHANCES)


class _Steps:
    """One thread's leaves, and the kernels bound to its working space."""

    def __init__(self, search: Search) -> None:
        scorer, cube = new_scorer(search.brain, sharing=search.weights), new_learned_cube(search.brain.cube)
        self.leaves = leaves = new_leaves()
        self.first_board, self.first_values = leaves.boards[0].data.cast("B"), leaves.values[0]
        prices = price_lists(CUBELESS)
        turns = leaves.boards, leaves.sides, prices, ALL_ROLLS, 0
        self.list_plays = bound(list_plays, scorer, leaves, *turns, REPLY_CUT, 0, NO_EXTRAS)
        self.look_up = bound(look_up, new_endings(scorer.bearoff), leaves, 0, prices, 0, True)
        self.estimate = bound(estimate, scorer, cube, leaves, 0, prices, NO_LESSONS)
        self.choose = bound(choose, leaves, 0)


class Search:
    """Values by a brain, or by a function with a brain's filter and endings if one is given. Threads may share it.

    `horizon` is how many rolls from the end a race is solved. Small bear-offs always are.
    """

    def __init__(self, brain: Brain = NO_BRAIN, function: ValueFunction | None = None, replies: Cut = REPLY_CUT):
        self.brain, self.function, self.weights = brain, function, new_scorer(brain, searches=True)
        # A network that is its own filter has nothing to add about the runners-up.
        self.is_own_filter = brain.quick is brain.network and replies != NO_CUT
        self.replies = (1, 0.0) if self.is_own_filter else replies
        self._local = PerThread()

    def _steps(self) -> _Steps:
        try:  # A glance would notice the extra call to `once`.
            return self._local.steps  # type: ignore[attr-defined, no-any-return]
        except AttributeError:
            return self._local.once("steps", lambda: _Steps(self))

    def _value_leaves(self, steps: _Steps, count: int, prices: Array, horizon: int, lessons: Array) -> None:
        leaves = steps.leaves
        steps.look_up(count, prices, horizon, not len(lessons))
        if self.function and len(rows := np.flatnonzero(leaves.kinds[:count] == UNKNOWN)):
            leaves.values[rows, :RESULTS] = self.function(leaves.boards[rows])
            leaves.values[rows, RESULTS:CHANCE_LANES], leaves.kinds[rows] = 0, GIVEN
        steps.estimate(count, prices, lessons)

    def weigh(
        self, batch: Boards, dice: Array, cut: Cut, horizon: int = 0, extras: Array = NO_EXTRAS
    ) -> Iterator[tuple[Leaves, int]]:
        """Value the plays of each turn, as `list_plays` takes them. Yields this thread's leaves, and their turns."""
        steps, first = self._steps(), 0
        while first < len(batch.boards) * dice.shape[1]:
            turns, count = steps.list_plays(*batch, dice, first, cut, horizon, extras)
            self._value_leaves(steps, count, batch.prices, horizon, NO_LESSONS)
            steps.choose(turns)
            yield steps.leaves, turns
            first += turns

    def glance(self, batch: Boards, horizon: int = 0, lessons: Array = NO_LESSONS) -> tuple[Array, Array]:
        """The boards' values without lookahead, and whether each is beyond doubt. `lessons` is as in `estimate`."""
        steps, count = self._steps(), len(batch.boards)
        if count > ROWS:
            parts = slice(ROWS), slice(ROWS, None)
            halves = [self.glance(batch.subset(part), horizon, lessons[part]) for part in parts]
            return np.concatenate([values for values, _ in halves]), np.concatenate([sure for _, sure in halves])
        steps.leaves.boards[:count], steps.leaves.sides[:count] = batch.boards, batch.sides
        self._value_leaves(steps, count, batch.prices, horizon, lessons)
        return steps.leaves.values[:count].copy(), steps.leaves.kinds[:count] <= EXACT

    def glance_at(self, board: bytes, prices: Array, horizon: int) -> tuple[list[float], bool]:
        """`glance` at one board, whose price list is the first. Arrays would take half the time."""
        steps = self._steps()
        steps.first_board[:], steps.leaves.sides[0] = board, 0
        self._value_leaves(steps, 1, prices, horizon, NO_LESSONS)
        return steps.first_values.tolist(), steps.leaves.kinds.item(0) <= EXACT

    def _weigh_all(
        self, batch: Boards, dice: Array, cut: Cut | None, horizon: int, keep: Callable[[Leaves, int, slice], None]
    ) -> None:
        """`weigh` on all cores. `keep` gets each lot of leaves, how many turns they hold, and which turns those are."""
        rolls, count = dice.shape[1], len(batch.boards)
        # A user's function gets whole batches, on the caller's thread.
        size = count or 1 if self.function else min(max(count * rolls // _TASKS, _LEAST_TURNS), _MOST_TURNS) // rolls

        def work(start: int) -> None:
            part, at = slice(start, start + size), start * rolls
            own_dice = dice[part] if len(dice) > 1 else dice
            for leaves, turns in self.weigh(batch.subset(part), own_dice, cut or self.replies, horizon):
                keep(leaves, turns, slice(at, at := at + turns))

        spread(work, range(0, count, size))

    def reply(self, batch: Boards, dice: Array = ALL_ROLLS, cut: Cut | None = None, horizon: int = 0) -> Replies:
        """The best play of each board with each of its rolls, at 0 plies."""
        count = len(batch.boards) * dice.shape[1]
        results, settled = np.empty((count, SLOTS), np.int8), np.empty(count, np.bool_)
        values, best = np.empty((2, count, VALUE_LANES), np.float32)

        def keep(leaves: Leaves, turns: int, into: slice) -> None:
            chosen = leaves.chosen[:turns]
            leaves.boards.take(chosen, 0, results[into], "clip")
            leaves.values.take(chosen, 0, values[into], "clip")
            settled[into], best[into] = leaves.kinds[chosen] <= EXACT, leaves.best[:turns]

        self._weigh_all(batch, dice, cut, horizon, keep)
        return Replies(Boards(results, (batch.sides ^ 1).repeat(dice.shape[1]), batch.prices), settled, values, best)

    def by_roll(self, batch: Boards, plies: int = 1, last: Cut | None = None) -> Array:
        """A row of values for each board and roll, with `plies` - 1 more plies after the play that seems best.

        `last` is the cut of the last ply.
        """
        if plies == 1:
            best = np.empty((len(batch.boards) * len(ROLLS), VALUE_LANES), np.float32)

            def keep(leaves: Leaves, turns: int, into: slice) -> None:
                best[into] = leaves.best[:turns]

            self._weigh_all(batch, ALL_ROLLS, None if self.is_own_filter else last, 0, keep)
            return best
        # These replies are few beside the ones that follow them, so a wider look costs little.
        results, settled, values, best = self.reply(batch, ALL_ROLLS, (3 * self.replies[0], 3 * self.replies[1]))
        open_ = np.flatnonzero(~settled)
        onward = results.subset(open_)
        deeper = self.look_ahead(onward, plies - 1, last)
        # A state that would rather have another play keeps that play's advantage.
        best[open_] += for_last_movers(deeper, onward) - for_last_movers(values[open_], onward)
        return best

    def look_ahead(self, batch: Boards, plies: int, last: Cut | None = None) -> Array:
        """The values of unfinished boards at one ply or more."""
        return mean_over_rolls(self.by_roll(batch, plies, last))
