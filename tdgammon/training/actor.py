"""The expert's actor: it plays a batch of games in step, and turns them into lessons.

It needs only a brain, the starts and a seed, and it returns plain arrays, so it can run anywhere.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, MONEY
from tdgammon.engine.choice import SELF_PLAY_CUT
from tdgammon.engine.learned_cube import MAGNIFIED
from tdgammon.engine.leaves import EXACT, TABLE, Leaves
from tdgammon.engine.prices import HELD, STATES
from tdgammon.engine.search import Boards, Search, for_last_movers
from tdgammon.game.board import SLOTS, START
from tdgammon.training.lessons import Groups
from tdgammon.training.td_lambda import MOST_TURNS
from tdgammon.vectors import HALF, Array, padded

SIBLINGS = {"value": 2, "filter": 4, "cube": 2}
# Rejected plays that are valued too, so that no kind of position is left unseen and overrated.
_WILD_PLAYS = 2
_WILD_RIVAL_SHARE = 1 / 16
# A rival is otherwise a play that lost by no more than this.
_NARROW_LOSS = 0.2
_BOARDS_BETWEEN_CHECKS = 512
_NUDGE = 1 / 32
# The states of one turn teach much the same, so each is kept with a chance that follows how much its level matters.
_STATE_SHARES = np.array([0.7, 0.7, 0.35, 0.35, 0.1, 0.1, 0.05, 0.05])


class Teaching(NamedTuple):
    """A target is a λ-return. With `all_rolls` its first step is the mean over the 21 rolls, free of the dice."""

    all_rolls: bool
    lambda_: float
    cube: bool = False  # Whether the lessons are for the learned cube, rather than the value network and its filter.


class Lessons(NamedTuple):
    """Groups for each network by name, and from each game the board that one more ply judged most differently."""

    groups: dict[str, Groups]
    surprises: Array
    td_errors: Array  # The sum of their squares, as cubeless equities, and their number.


class _Turns(NamedTuple):
    """A row for each turn played. Its siblings are the best few results, best first, and then any one other."""

    games: Array
    sides: Array
    boards: Array
    values: Array
    sizes: Array
    rivals: Array  # Which sibling is learned beside the first, or 0 for none.
    last: Array  # Whether the game stopped at this result.


def _siblings(leaves: Leaves, turns: int, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """For each turn: the rows of its siblings, how many there are, and which is the rival."""
    starts, counts = leaves.starts[:turns, None], np.diff(leaves.starts[: turns + 1])
    places, most = np.arange(max(counts.max(), SIBLINGS["filter"])), SIBLINGS["filter"]
    scores = np.where(places < counts[:, None], leaves.scores.take(starts + places, mode="clip"), -np.inf)
    order, sizes = np.argsort(-scores, kind="stable"), np.minimum(counts, most)
    other, wild, first, second = random.random((4, turns))
    order[:, most - 1] = order[np.arange(turns), most - 1 + (other * (counts - sizes + 1)).astype(int)]
    narrow = np.minimum((scores > scores.max(axis=1, keepdims=True) - _NARROW_LOSS).sum(axis=1), most - 1) - 1
    rivals = np.where(wild < _WILD_RIVAL_SHARE, sizes - 1, np.ceil(np.minimum(first, second) * narrow).astype(int))
    return starts + np.where(places[:most] < sizes[:, None], order[:, :most], order[:, :1]), sizes, rivals


def _play(
    search: Search, batch: Boards, random: np.random.Generator, last_kind: int, check: Callable[[], None]
) -> list[_Turns]:
    """The turns of each step. A game stops at a leaf of `last_kind` or surer, which needs no learning."""
    steps, games = list[_Turns](), np.arange(len(batch.sides))
    while len(games):
        check()
        dice = random.integers(1, 7, (len(games), 1, 2))
        if not steps:  # No opening roll is a double.
            usual = (batch.boards == START).all(axis=1)
            dice[usual, 0, 1] = (dice[usual, 0, 0] + random.integers(5, size=usual.sum())) % 6 + 1
        extras = random.random((len(games), _WILD_PLAYS))
        ((leaves, turns),) = search.weigh(batch, dice, SELF_PLAY_CUT, extras=extras)
        rows, sizes, rivals = _siblings(leaves, turns, random)
        last = (leaves.kinds[rows[:, 0]] <= last_kind) | (len(steps) == MOST_TURNS)
        rivals[leaves.kinds[rows[np.arange(turns), rivals]] <= last_kind] = 0
        steps.append(
            step := _Turns(games, batch.sides ^ 1, leaves.boards[rows], leaves.values[rows], sizes, rivals, last)
        )
        games, batch = games[~last], Boards(step.boards[~last, 0], step.sides[~last], batch.prices)
    return steps


def _returns(steps: list[_Turns], turns: _Turns, pairs: Boards, ahead: Array | None, lambda_: float) -> Array:
    """The targets [turn, sibling], working back from the end. `ahead` has their values at one ply, if any."""
    targets = np.repeat(turns.values[:, :1], 2, axis=1)
    played = pairs.subset(slice(None, None, 2))._replace(sides=turns.sides)
    predictions = for_last_movers(turns.values[:, 0], played)
    judged = turns.values[:, 0] if ahead is None else ahead[:, 0]
    acted = for_last_movers(judged, played)
    edges = np.cumsum([0, *(len(step.games) for step in steps)]).tolist()
    for (start, middle), end in zip(reversed(list(pairwise(edges[:-1]))), reversed(edges), strict=False):
        going, following = start + np.flatnonzero(~turns.last[start:middle]), slice(middle, end)
        # The cube must act without sight of the dice to come, so a return counts by the slope at the judged values.
        nudged = judged[following] + _NUDGE * (targets[following, 0] - judged[following])
        returned = acted[following] + (for_last_movers(nudged, played.subset(following)) - acted[following]) / _NUDGE
        error = returned - predictions[following]
        # Siblings share the correction from the rest of the game, so the gap between them holds no luck.
        targets[going] = (predictions[following, None] if ahead is None else ahead[going]) + lambda_ * error[:, None]
    return targets


def _td_errors(steps: list[_Turns]) -> Array:
    equities = [(step.values[:, 0, :CHANCE_LANES] * MONEY).sum(axis=1) for step in steps]
    # Each step's values are for the other side from the last step's.
    errors = [now[~step.last] + following for step, (now, following) in zip(steps, pairwise(equities), strict=False)]
    return np.array([sum(np.square(each).sum() for each in errors), sum(map(len, errors))], np.float64)


def _filter_groups(turns: _Turns) -> Groups:
    wanted = (turns.sizes > 1) & ~turns.last
    chances = turns.values[wanted, :, :CHANCE_LANES].reshape(-1, CHANCE_LANES)
    targets = np.zeros_like(chances)
    targets[:, 0] = (chances * MONEY).sum(axis=1)
    return Groups(turns.boards[wanted].reshape(-1, SLOTS), targets, turns.sizes[wanted].astype(np.int8))


def _cube_groups(search: Search, pairs: Boards, targets: Array, sizes: Array, random: np.random.Generator) -> Groups:
    """Groups for some distinct states of each turn. A target is what the formula misses, in the state's units."""
    assert search.brain.cube
    inputs = np.zeros((len(pairs.sides), STATES, padded(search.brain.cube.sizes[0])), HALF)
    formula, prices = search.glance(pairs, lessons=inputs)[0], pairs.prices[pairs.sides]
    missed = MAGNIFIED * (targets.reshape(formula.shape) - formula)[:, HELD:] / prices["unit"]
    kept = random.random((len(sizes), STATES)) < _STATE_SHARES[prices["distinct"][::2]]
    turn, place = np.argwhere(kept & (np.arange(STATES) < prices["count"][::2, None])).T
    rows, place = np.add.outer(2 * turn, [0, 1]).ravel(), place.repeat(2)
    wanted = np.zeros((len(rows), CHANCE_LANES), np.float32)
    wanted[:, 0] = missed[rows, prices["distinct"][rows, place]]
    return Groups(inputs[rows, place].view(np.int8), wanted, sizes[turn])


def play_games(
    search: Search,
    starts: Boards,
    teaching: Teaching,
    random: np.random.Generator,
    check: Callable[[], None] = lambda: None,
) -> Lessons:
    """Play a game from each start. `check` is called now and then, and may raise to stop the work."""
    steps = _play(search, starts, random, EXACT if teaching.cube else TABLE, check)
    turns = _Turns(*map(np.concatenate, zip(*steps, strict=True)))
    rivals, going = turns.rivals * teaching.all_rolls, ~turns.last
    boards = turns.boards[np.arange(len(rivals))[:, None], rivals[:, None] * [0, 1]]
    pairs, ahead = Boards(boards.reshape(-1, SLOTS), turns.sides.repeat(2), starts.prices), None
    surprises = np.zeros((0, SLOTS), np.int8)
    if teaching.all_rolls:
        ahead = np.repeat(turns.values[:, :1], 2, axis=1)
        rows = np.flatnonzero(np.column_stack([going, going & (rivals > 0)]))
        for part in np.array_split(rows, 1 + len(rows) // _BOARDS_BETWEEN_CHECKS):
            check()
            ahead.reshape(len(pairs.sides), -1)[part] = search.look_ahead(pairs.subset(part), 1)
        order = np.argsort(-abs(ahead[:, 0, HELD] - turns.values[:, 0, HELD]), kind="stable")
        order = order[going[order]]
        surprises = boards[order[np.unique(turns.games[order], return_index=True)[1]], 0]
    targets = _returns(steps, turns, pairs, ahead, teaching.lambda_)[going]
    pairs, sizes = pairs.subset(going.repeat(2)), (1 + (rivals[going] > 0)).astype(np.int8)
    if teaching.cube:
        return Lessons({"cube": _cube_groups(search, pairs, targets, sizes, random)}, surprises, _td_errors(steps))
    values = Groups(pairs.boards, targets[..., :CHANCE_LANES].reshape(-1, CHANCE_LANES), sizes)
    return Lessons({"value": values, "filter": _filter_groups(turns)}, surprises, _td_errors(steps))
