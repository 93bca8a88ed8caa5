"""The expert's self-play: games whose positions, with their targets, become lessons for the two networks.

A lesson is a *group* of sibling boards, the results of rival plays from one roll, each seen by the side next on roll.
The first sibling is the one that was played.
"""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES, equity, flipped, money_stakes, only
from tdgammon.engine.evaluator import Evaluator, focus, forget, result_chances
from tdgammon.engine.search import REPLY_FILTER, SELF_PLAY_FILTER, one_ply, weigh_plays
from tdgammon.game.board import (
    CHECKERS,
    SLOTS,
    THEIRS,
    Board,
    both_home,
    in_contact,
    points_won,
    read_board,
    turned,
    write_board,
)
from tdgammon.game.dice import below, restart, roll
from tdgammon.jit import helper, inline, kernel
from tdgammon.training.openings import training_start
from tdgammon.training.td_lambda import MOST_TURNS, lambda_return
from tdgammon.vectors import Array, aligned_zeros, load, store

VALUE_SIBLINGS = 2
FILTER_SIBLINGS = 4
# One time in this many, the rival is any legal play, so that no kind of position is left unseen and overrated.
WILD_RIVAL_EVERY = 16


class Method(NamedTuple):
    """A target is a λ-return. With `all_rolls` its first step is the mean over the 21 rolls, free of the dice."""

    all_rolls: bool
    lambda_: float


class Groups(NamedTuple):
    """Rows of sibling boards and their targets. A group has room for a fixed number, and uses `sizes` of them."""

    boards: Array
    targets: Array
    sizes: Array


def new_groups(count: int, siblings: int) -> Groups:
    rows = count * siblings
    return Groups(aligned_zeros((rows, SLOTS), np.int8), aligned_zeros((rows, CHANCE_LANES)), np.zeros(count, np.int8))


def check_groups(groups: Groups) -> None:
    """Refuse groups from a file that a kernel could not safely read."""
    sides = groups.boards.view(np.uint8).reshape(-1, THEIRS)
    if groups.sizes.size and not 1 <= groups.sizes.min() <= groups.sizes.max() <= len(groups.boards) // len(
        groups.sizes
    ):
        raise ValueError("a remembered turn has the wrong number of boards")
    if (sides.sum(axis=1, dtype=np.uint16) > CHECKERS).any():
        raise ValueError("a remembered board has too many checkers")


@inline
def _needs_no_network(board: Board) -> bool:
    return points_won(board) > 0 or both_home(board)


@inline
def _listed(evaluator: Evaluator) -> int:
    count = 1
    while evaluator.shortlist[count] >= 0:
        count += 1
    return count


@helper
def _teach_filter(evaluator: Evaluator, stream: Array, passed: int, groups: Groups, group: int) -> None:
    """Record the deep network's equities for the best few plays and for one at random. Shuffles the shortlist."""
    listed, rows = _listed(evaluator), evaluator.shortlist
    size = min(listed, FILTER_SIBLINGS)
    for sibling in range(size):
        if sibling == size - 1 or sibling >= passed:
            other = sibling + below(stream, listed - sibling)
            rows[sibling], rows[other] = rows[other], rows[sibling]
        row = rows[sibling]
        value = equity(result_chances(evaluator, evaluator.plays.boards, row), money_stakes())
        write_board(groups.boards, group * FILTER_SIBLINGS + sibling, turned(read_board(evaluator.plays.boards, row)))
        store(groups.targets, (group * FILTER_SIBLINGS + sibling, 0), only(0, -value))
    groups.sizes[group] = size


@inline
def _rival_row(evaluator: Evaluator, stream: Array, passed: int) -> int:
    """A play that lost to the best one, usually narrowly, or -1."""
    listed = _listed(evaluator)
    if listed > 1 and below(stream, WILD_RIVAL_EVERY) == 0:
        return evaluator.shortlist[1 + below(stream, listed - 1)]
    if passed == 1:
        return -1
    return evaluator.shortlist[1 + min(below(stream, passed - 1), below(stream, passed - 1))]


@helper
def _set_targets(evaluator: Evaluator, method: Method, values: Groups, first: int, predictions: Array) -> None:
    """For one game's groups, from `first` on. `predictions` has the network's view of each, and then of the end."""
    turns = len(predictions) - 1
    next_prediction = next_return = load(predictions, (turns, 0), CHANCE_LANES)
    for turn in range(turns - 1, -1, -1):
        played = (first + turn) * VALUE_SIBLINGS
        # Siblings share the correction from the rest of the game, so the gap between them holds no luck.
        for row in range(played, played + values.sizes[first + turn]):
            following = flipped(next_prediction)
            if method.all_rolls:
                following = one_ply(evaluator, read_board(values.boards, row), money_stakes(), REPLY_FILTER)
            store(values.targets, (row, 0), lambda_return(following, next_prediction, next_return, method.lambda_))
        next_prediction = load(predictions, (turn, 0), CHANCE_LANES)
        next_return = load(values.targets, (played, 0), CHANCE_LANES)


@kernel
def play_games(
    evaluator: Evaluator,
    stream: Array,
    seed: int,
    games: tuple[int, int],
    method: Method,
    values: Groups,
    filters: Groups,
    predictions: Array,
) -> tuple[int, int]:
    """Play the numbered games, fill `values` and `filters`, and return how many groups each got."""
    count = filter_count = 0
    results = evaluator.plays.boards
    for game in range(games[0], games[1]):
        restart(stream, seed, game)
        forget(evaluator)
        board, first = training_start(stream), count
        while True:
            focus(evaluator, board, True)
            passed = weigh_plays(evaluator, board, roll(stream, count == first), money_stakes(), SELF_PLAY_FILTER)
            best = evaluator.shortlist[0]
            store(predictions, (count - first, 0), flipped(load(evaluator.chances, (best, 0), CHANCE_LANES)))
            if _needs_no_network(read_board(results, best)) or count - first == MOST_TURNS:
                break
            board, values.sizes[count] = turned(read_board(results, best)), 1
            write_board(values.boards, count * VALUE_SIBLINGS, board)
            rival = _rival_row(evaluator, stream, passed) if method.all_rolls else -1
            # Little is at stake between two plays of a race, so most go without a rival.
            if rival >= 0 and (in_contact(board) or below(stream, 3) == 0):
                write_board(values.boards, count * VALUE_SIBLINGS + 1, turned(read_board(results, rival)))
                values.sizes[count] = 2
            if evaluator.shortlist[1] >= 0:
                _teach_filter(evaluator, stream, passed, filters, filter_count)
                filter_count += 1
            count += 1
        _set_targets(evaluator, method, values, first, predictions[: count - first + 1])
    return count, filter_count
