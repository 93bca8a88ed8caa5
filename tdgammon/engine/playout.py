"""Playing many games out in step, with the cube, and with the luck of each roll subtracted.

A game's estimate is a sum of surprises: at each turn, the board's value at one ply less what the turn before expected
of the roll that came. That sum is the result less the luck. Luck averages to zero whatever the network's faults, so
subtracting it adds no bias, and it removes most of the noise.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.choice import SELF_PLAY_CUT, Cut
from tdgammon.engine.endings import HORIZON
from tdgammon.engine.prices import BEAVERED, HELD, TAKEN, VALUE_LANES, price_table, worth
from tdgammon.engine.ranking import QUICK_HORIZON, Cuts, rank_plays
from tdgammon.engine.search import ALL_ROLLS, Boards, Search, mean_over_rolls
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import ROLL_CHANCES, ROLLS
from tdgammon.game.situation import Owner, Situation
from tdgammon.vectors import Array

# The games of one block get each of the 36 rolls once, at every turn.
BLOCK = 36
# When nothing can be lost by it, cashing is as good as playing on, and quicker.
DOUBLING_SLACK = 1e-5
# An outcome is the chances and then the equity, for the side on roll at the start, in the start's units.
EQUITY = CHANCE_LANES
_THROWS = np.repeat(np.arange(len(ROLLS)), np.rint(BLOCK * ROLL_CHANCES).astype(int))
_OTHER_VIEW = np.arange(CHANCE_LANES) ^ 1


class Start(NamedTuple):
    """Where games begin: the board, and what its side on roll has done with the cube, or None if that is to come."""

    board: bytes
    doubled: bool | None = None


class _Cubes(NamedTuple):
    """Every situation that doubles can lead to. Even sides are those of the player on roll at the start."""

    prices: Array
    doubled: Array  # For each side, the side that it becomes by a double.
    # For each side, its equity times `stretch` plus `shift` is the first player's, in the start's units.
    stretch: Array
    shift: Array


@lru_cache(maxsize=64)
def _cubes(start: Situation) -> _Cubes:
    situations, doubled, stretch, shift = [start], [], [], []
    first_unit, first_middle = worth(start)
    for situation in situations:
        unit, middle = worth(situation)
        for side, view in enumerate((situation, situation.turned())):
            # Doubling a cube that is already the other side's is what a beaver comes to.
            after = view.doubled() if view.cube < view.cube_limit and view.owner is not Owner.NOBODY else view
            after = after.turned() if side else after
            situations += [after] * (after not in situations)
            doubled.append(2 * situations.index(after) + side)
            stretch.append((-unit if side else unit) / first_unit)
            shift.append((middle - first_middle) / first_unit)
    return _Cubes(price_table(situations), np.array(doubled), np.array(stretch), np.array(shift))


def _outcomes(cubes: _Cubes, sides: Array, values: Array, lanes: Array) -> Array:
    """The first player's view of some values, with the equity taken from the given lane of each."""
    equities = values[np.arange(len(values)), lanes] * cubes.stretch[sides] + cubes.shift[sides]
    return np.column_stack([np.where(sides[:, None] & 1, values[:, _OTHER_VIEW], values[:, :CHANCE_LANES]), equities])


def _cube_actions(values: Array, prices: Array) -> tuple[Array, Array]:
    """The lane that each board's cube action leads to, and whether it is a double that is passed."""
    beavered = (prices["beavers"][:, HELD] > 0) & (values[:, BEAVERED] < values[:, TAKEN])
    answered, cash = np.where(beavered, values[:, BEAVERED], values[:, TAKEN]), prices["cash"][:, HELD]
    doubles = np.minimum(answered, cash) > values[:, HELD] - DOUBLING_SLACK
    return np.where(doubles, np.where(beavered, BEAVERED, TAKEN), HELD), doubles & (answered >= cash)


def _by_roll(search: Search, batch: Boards, turn: int, replies: Cut | None) -> Array:
    """The values after each roll. In the first turns many games stand alike, and are searched once."""
    rows = spread_out = np.arange(len(batch.sides))
    if turn < 2:
        keys = np.column_stack([batch.boards, batch.sides.astype(np.int8)]).view(f"V{SLOTS + 1}").ravel()
        _, rows, spread_out = np.unique(keys, return_index=True, return_inverse=True)
    return search.by_roll(batch.subset(rows), 1, replies).reshape(-1, len(ROLLS), VALUE_LANES)[spread_out]


def _move(search: Search, batch: Boards, rolls: Array, plies: int, horizon: int) -> tuple[Boards, Array, Array]:
    """The boards after each game's play, their values at a glance, and whether those are beyond doubt."""
    if not plies:
        replies = search.reply(batch, ALL_ROLLS[0, rolls, None], SELF_PLAY_CUT, horizon)
        return replies.results, replies.values, replies.settled
    results = Boards(np.empty_like(batch.boards), batch.sides ^ 1, batch.prices)
    for game, (die, other_die) in enumerate(ROLLS[rolls].tolist()):
        ranking = rank_plays(search, batch.subset(slice(game, game + 1)), (die, other_die), plies, Cuts())
        results.boards[game] = ranking.results.boards[ranking.order()[0]]
    return results, *search.glance(results, horizon)


def play_out(
    search: Search,
    starts: list[Start],
    situation: Situation,
    dice: tuple[int, int],
    weights: Sequence[float],
    plies: int = 0,
    subtract_luck: bool = True,
    games: int = BLOCK,
    replies: Cut | None = None,
) -> Array:
    """Outcomes [start, game] for the first games of one block, whose `dice` are (seed, number). All starts share them.

    Games stop when the `weights` of each turn's surprise run out. All ones give a rollout.
    """
    cubes, random = _cubes(situation), np.random.default_rng(dice)
    boards = np.frombuffer(b"".join([start.board * games for start in starts]), np.int8).reshape(-1, SLOTS).copy()
    batch = Boards(
        boards, np.repeat([cubes.doubled[0] if start.doubled else 0 for start in starts], games), cubes.prices
    )
    playing, acted = np.arange(len(boards)), np.repeat([start.doubled is not None for start in starts], games)
    totals, expected = np.zeros((2, len(boards), EQUITY + 1))
    values, settled = search.glance(batch, HORIZON)
    for turn, weight in enumerate(weights):
        rolls = random.permutation(_THROWS)[playing % games]
        open_ = np.flatnonzero(~settled)
        if subtract_luck:
            by_roll = _by_roll(search, batch.subset(open_), turn, replies)
            values[open_] = mean_over_rolls(by_roll)
        judged = values.copy()
        if plies > subtract_luck:
            judged[open_] = search.look_ahead(batch.subset(open_), plies)
        lanes, passed = _cube_actions(judged, cubes.prices[batch.sides])
        if not turn:
            lanes[acted], passed[acted] = HELD, False
        values[passed, lanes[passed]] = 1
        now = _outcomes(cubes, batch.sides, values, lanes)
        totals[playing] += weight * (now - expected[playing])
        if subtract_luck:
            now[open_] = _outcomes(
                cubes, batch.sides[open_], by_roll[np.arange(len(open_)), rolls[open_]], lanes[open_]
            )
        expected[playing] = now
        sides = np.where(lanes > HELD, cubes.doubled[batch.sides], batch.sides)
        sides = np.where(lanes == BEAVERED, cubes.doubled[sides], sides)
        going = ~(settled | passed)
        if turn == len(weights) - 1 or not going.any():
            break
        playing = playing[going]
        # With the luck left in, its noise would drown what solving the larger endings adds.
        batch, horizon = Boards(batch.boards, sides, cubes.prices).subset(going), QUICK_HORIZON * subtract_luck
        batch, values, settled = _move(search, batch, rolls[going], plies, horizon)
    return totals.reshape(len(starts), games, -1)
