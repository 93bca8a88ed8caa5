"""The leaves of a search: a batch of boards, and the steps that list them, value them and choose among them.

A *turn* is a board with a roll. `list_plays` fills the batch with the results of some turns' plays, `look_up` settles
those that need no network, `estimate` values the rest, and `choose` picks each turn's best.
"""

from dataclasses import dataclass

import numpy as np

from tdgammon.engine.bearoff import bearoff_chances, in_table
from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.choice import NO_CUT, Cut, shortlist_plays
from tdgammon.engine.cube import best_of, for_last_mover, preference, price_chances, read_values
from tdgammon.engine.endings import Endings, forget_endings, is_solvable, solve
from tdgammon.engine.learned_cube import LearnedCube, copy_inputs, correct
from tdgammon.engine.prices import HELD, STATES, VALUE_LANES
from tdgammon.engine.recall import Recall, board_key, clear, find, new_recall, remember
from tdgammon.engine.scorer import (
    BOARDS_AT_ONCE,
    FINISH_BONUS,
    Scorer,
    chances_on_tape,
    enter_board,
    focus,
    forget,
    pass_upward,
)
from tdgammon.game.board import SLOTS, points_won, read_board, turned, write_board
from tdgammon.game.moves import MAX_PLAYS
from tdgammon.jit import inline, kernel
from tdgammon.spaces import Space
from tdgammon.vectors import Array, aligned_zeros, load, store

ROWS = 4 * MAX_PLAYS
# What is known of a leaf: the result, its exact values, its chances from the table or from a user's function, nothing,
# or that an earlier leaf is the same.
FINISHED, EXACT, TABLE, GIVEN, UNKNOWN, REPEATED = range(6)


@dataclass(frozen=True)
class Leaves(Space):
    """Each leaf is seen by the side on roll, whose price list `sides` names."""

    boards: Array
    sides: Array
    hops: Array  # The play that led to it.
    kinds: Array
    values: Array
    for_mover: Array  # Its values for the side that has just moved.
    scores: Array  # That side's preference.
    originals: Array
    seen: Recall
    # For each turn: its first leaf, the one chosen, and the values of having the choice.
    starts: Array
    chosen: Array
    best: Array


def new_leaves() -> Leaves:
    sides, hops, originals, starts, chosen = np.zeros((5, ROWS + 1), np.int64)
    values, for_mover, best = aligned_zeros((3, ROWS, VALUE_LANES))
    boards, kinds, scores = aligned_zeros((ROWS, SLOTS), np.int8), np.zeros(ROWS, np.int8), aligned_zeros(ROWS)
    return Leaves(
        boards, sides, hops, kinds, values, for_mover, scores, originals, new_recall(ROWS), starts, chosen, best
    )


@kernel
def list_plays(
    scorer: Scorer,
    leaves: Leaves,
    boards: Array,
    sides: Array,
    prices: Array,
    dice: Array,
    first: int,
    cut: Cut,
    horizon: int,
    extras: Array,
) -> tuple[int, int]:
    """List turns from number `first` on while there is room, and return how many turns and leaves there are.

    `dice[n]` holds the rolls of board n, or a lone row serves all. If there are `extras`, turn t also gets the rejected
    plays that the fractions in `extras[t]` pick.
    """
    rolls, rows, turn, count = dice.shape[1], scorer.shortlist, first, 0
    while turn < len(boards) * rolls and count + MAX_PLAYS <= ROWS:
        number, roll = divmod(turn, rolls)
        board, side, both = read_board(boards, number), sides[number], dice[number % len(dice), roll]
        if roll == 0 or turn == first:
            focus(scorer, board)
        wanted = NO_CUT if horizon and is_solvable(scorer.bearoff, board, horizon) else cut
        stakes = load(prices[side].stakes, 0, CHANCE_LANES)
        passed, listed = shortlist_plays(scorer, board, (both[0], both[1]), stakes, wanted)
        for extra in range(min(extras.shape[1], listed - passed)):
            other = passed + int(extras[turn, extra] * (listed - passed))
            rows[passed], rows[other] = rows[other], rows[passed]
            passed += 1
        leaves.starts[turn - first] = count
        for index in range(passed):
            write_board(leaves.boards, count, turned(read_board(scorer.plays.boards, rows[index])))
            leaves.sides[count], leaves.hops[count] = side ^ 1, scorer.plays.hops[rows[index]]
            count += 1
        turn += 1
    leaves.starts[turn - first] = count
    return turn - first, count


@kernel
def look_up(endings: Endings, leaves: Leaves, count: int, prices: Array, horizon: int, merge: bool) -> None:
    """Decide for each leaf whether it is exact, in the table or for the network, and fill in what is known.

    With `merge`, a leaf that repeats an earlier one is not valued again.
    """
    clear(leaves.seen)
    forget_endings(endings, 1 / 4)
    for row in range(count):
        board, side = read_board(leaves.boards, row), leaves.sides[row]
        key = board_key(board) ^ prices[side].key
        number = find(leaves.seen, key)
        if number >= 0 and merge:
            leaves.kinds[row] = REPEATED
            leaves.originals[row] = leaves.chosen[number]
            continue
        # Until the choice is made, `chosen` is free to hold the row of each board seen.
        leaves.chosen[remember(leaves.seen, key)], kind = row, UNKNOWN
        points = points_won(turned(board))
        if points:
            kind = FINISHED
            store(leaves.values, (row, 0), read_values(prices[side].losses, points))
        elif is_solvable(endings.table, board, horizon):
            solved, values = solve(endings, board, prices, side)
            kind, horizon = (EXACT, horizon) if solved else (UNKNOWN, 0)  # The others would run out of room too.
            store(leaves.values, (row, 0), values)
        if kind == UNKNOWN and in_table(endings.table, board):
            kind = TABLE
            store(leaves.values, (row, 0), bearoff_chances(endings.table, board))
        leaves.kinds[row] = kind


@inline
def _ask_network(scorer: Scorer, leaves: Leaves, first: int, count: int) -> int:
    """Fill the tape with the next leaves that only the network can value, and return how many."""
    samples = 0
    while first < count and samples < BOARDS_AT_ONCE:
        if leaves.kinds[first] == UNKNOWN:
            enter_board(scorer, read_board(leaves.boards, first), samples)
            samples += 1
        first += 1
    pass_upward(scorer, samples)
    return samples


@kernel
def estimate(scorer: Scorer, cube: LearnedCube, leaves: Leaves, count: int, prices: Array, lessons: Array) -> None:
    """After `look_up`, give every leaf its values, and those for the side that has just moved.

    If `lessons` has room, `lessons[row, place]` gets the learned cube's inputs for each distinct state, and the
    equities stay the formula's.
    """
    forget(scorer)
    last_hidden, sample, samples = scorer.tape.outputs[len(scorer.deep.shape) - 1], 0, 0
    for row in range(count):
        board, listed, kind = read_board(leaves.boards, row), prices[leaves.sides[row]], leaves.kinds[row]
        values = leaves.values[row]
        if kind == REPEATED:
            leaves.kinds[row] = leaves.kinds[leaves.originals[row]]
            store(values, 0, read_values(leaves.values, leaves.originals[row]))
        elif kind > EXACT:
            if kind == UNKNOWN:
                sample += 1
                if sample >= samples:
                    sample, samples = 0, _ask_network(scorer, leaves, row, count)
                store(values, 0, chances_on_tape(scorer, board, sample))
            chances = load(values, 0, CHANCE_LANES)
            price_chances(chances, board, listed, values, cube.notes)
            if len(cube.network.shape) and listed.count:
                formula, hidden = load(values, HELD, STATES), last_hidden[sample]
                correct(cube, board, chances, scorer.bearoff, hidden[: len(hidden) * (kind != TABLE)], listed, values)
                if len(lessons):
                    store(values, HELD, formula)
                    for place in range(listed.count):
                        copy_inputs(cube, place, lessons[row, place])
        for_mover = for_last_mover(load(values, 0, VALUE_LANES), listed)
        store(leaves.for_mover, (row, 0), for_mover)
        leaves.scores[row] = preference(for_mover) + FINISH_BONUS * points_won(turned(board))


@kernel
def choose(leaves: Leaves, turns: int) -> None:
    """After `estimate`, fill in `chosen` and `best`."""
    for turn in range(turns):
        chosen = leaves.starts[turn]
        best = read_values(leaves.for_mover, chosen)
        for row in range(chosen + 1, leaves.starts[turn + 1]):
            chosen = row if leaves.scores[row] > leaves.scores[chosen] else chosen
            best = best_of(best, read_values(leaves.for_mover, row))
        leaves.chosen[turn] = chosen
        store(leaves.best, (turn, 0), best)


@kernel
def turn_round(values: Array, sides: Array, prices: Array) -> None:
    """Replace each row of values, for a side on roll that may yet double, with those for the other side."""
    for row in range(len(values)):
        store(values, (row, 0), for_last_mover(read_values(values, row), prices[sides[row]]))
