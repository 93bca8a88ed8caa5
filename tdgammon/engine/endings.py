"""Exact endings: short races solved outright, for every state of the cube at once.

Without contact each side moves alone, so its boards form a graph that any opponent can share. An ending is a pair of
nodes, and its values are the mean over the rolls of those after the best play. Nodes and pairs are worked out when
first needed and then kept, so any score costs only the pairs that its games can reach.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from tdgammon.encoding.features import crossovers
from tdgammon.engine.bearoff import FIRST_OFF, MOST_ROLLS, MOST_ROLLS_TO_FIRST, home_index
from tdgammon.engine.cube import Values, best_of, for_last_mover, read_values
from tdgammon.engine.prices import VALUE_LANES
from tdgammon.engine.recall import Recall, board_key, clear, find, new_recall, remember
from tdgammon.game.board import (
    BAR,
    CHECKERS,
    FAR_SIDE,
    HOME,
    HOME_SIZE,
    OFF,
    POINTS,
    SLOTS,
    THEIRS,
    Board,
    both_home,
    in_contact,
    mine,
    pips,
    read_board,
    turned,
    write_board,
)
from tdgammon.game.dice import ROLL_CHANCES, ROLLS, scrambled
from tdgammon.game.moves import Plays, find_plays, new_plays
from tdgammon.jit import helper, inline
from tdgammon.spaces import Space
from tdgammon.vectors import (
    Array,
    aligned_zeros,
    bits,
    count_bits,
    highest_bit,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    store,
    to_floats,
    total,
    where,
    widened,
    zeros,
)

# A race is solved if one side is sure to be off in this many rolls.
HORIZON = 4
# Plays that are all but surely worse are left out, which moves no equity by more than this.
TOLERANCE = 0.002
# So is a bear-off where neither side has more boards ahead of it than six checkers at home, or deep in a search three.
_MOST_BOARDS, _MOST_BOARDS_INSIDE = comb(6 + HOME_SIZE, HOME_SIZE), comb(3 + HOME_SIZE, HOME_SIZE)
_BOARDS = np.array([[comb(checkers + top, top) for top in range(HOME_SIZE + 1)] for checkers in range(CHECKERS + 1)])

_PLAYS_KEPT = 8
# A play to save the gammon that costs this many dice more than the cheapest is all but never the best.
_WASTEFUL = 1.5
_MOST_NODES, _MOST_PAIRS = 1 << 16, 1 << 20
_SPARE_NODES = 2 * len(ROLLS) * _PLAYS_KEPT
_NEGLIGIBLE = 1e-4
_CLEARLY_SLOWER = 0.06  # In rolls.
# A spare slot, set on the boards of a side that has only the gammon to play for.
_BEATEN = BAR + 1

NODE = np.dtype(
    [
        ("board", np.int8, SLOTS),
        ("plays", np.uint16, (len(ROLLS), _PLAYS_KEPT)),
        ("counts", np.uint8, len(ROLLS)),  # Zeros until the plays are listed.
        # The most rolls and the fewest in which it can be off; and the points that it would lose now.
        *[(name, np.uint8) for name in ("most_rolls", "least_rolls", "loss")],
        ("hopeless_rolls", np.uint8),  # With no more rolls than this, it cannot lose less.
    ],
    align=True,
)


def _dice_needed() -> Array:
    """For a checker in each slot, the mean dice that take it off, take it home, and take it out of the far side."""
    dice, slots = np.zeros(SLOTS + BAR), np.arange(SLOTS)
    for distance in range(1, BAR + 1):
        dice[distance] = 1 + dice[distance - np.arange(1, 7)].mean()
    return np.array([dice[slots - goal] * (slots <= BAR) for goal in (OFF, HOME_SIZE, BAR - HOME_SIZE - 1)], np.float32)


def _reach() -> Array:
    """The pips that n rolls pass with only a negligible chance."""
    one, several, reach = np.bincount(ROLLS.sum(axis=1) * (1 + (ROLLS[:, 0] == ROLLS[:, 1])), ROLL_CHANCES), [1.0], []
    for _ in range(HORIZON + 2):
        reach.append(np.flatnonzero(1 - np.cumsum(several) < _NEGLIGIBLE)[0])
        several = np.convolve(several, one)  # type: ignore[assignment]
    return np.array(reach)


_DICE_NEEDED, _REACH = _dice_needed(), _reach()


@dataclass(frozen=True)
class Endings(Space):
    """One thread's nodes and solved pairs. What they hold never changes an answer, only how soon it comes."""

    table: Array
    nodes: Array
    known_nodes: Recall
    values: Array
    known_pairs: Recall
    plays: Plays
    costs: Array
    stack: Array


def new_endings(table: Array) -> Endings:
    nodes, pairs = (_MOST_NODES, _MOST_PAIRS) if len(table) else (1, 1)
    plays, stack = new_plays(), np.zeros((2 * MOST_ROLLS * len(ROLLS) * _PLAYS_KEPT, 3), np.int64)
    values, costs = aligned_zeros((pairs, VALUE_LANES)), aligned_zeros(len(plays.hops))
    return Endings(table, np.zeros(nodes, NODE), new_recall(nodes), values, new_recall(pairs), plays, costs, stack)


@inline
def _is_home(board: Board) -> bool:
    return mine(board > 0) <= HOME


@inline
def _most_rolls(table: Array, board: Board) -> int:
    if _is_home(board):
        return highest_bit(bits(load(table, (home_index(board), 0), MOST_ROLLS) > 0)) + 1
    # The worst roll, 2-1, moves three pips or bears off two checkers. Some must be spent to get home.
    return (pips(board) + (CHECKERS - lane(board, OFF)) // 2 + 2) // 3


@inline
def _boards_ahead(board: Board) -> int:
    return _BOARDS[CHECKERS - lane(board, OFF), highest_bit(mine(board > 0) | 1)]


@helper
def is_solvable(table: Array, board: Board, horizon: int) -> bool:
    """Whether this is a small bear-off, or a race that ends within `horizon` rolls. Deep in a search, that is 0."""
    if len(table) == 0 or in_contact(board):
        return False
    most = _MOST_BOARDS if horizon else _MOST_BOARDS_INSIDE
    if both_home(board) and max(_boards_ahead(board), _boards_ahead(turned(board))) <= most:
        return True
    return horizon > 0 and min(_most_rolls(table, board), _most_rolls(table, turned(board))) <= horizon


@inline
def _plain(board: Board) -> Board:
    """One side's checkers alone. If it has only the gammon to play for, its home board is cut down to what matters."""
    slots = lane_numbers(board)
    board = where(slots < THEIRS, board, 0)
    if lane(board, _BEATEN) and lane(board, OFF):
        return where((slots == OFF) | (slots == _BEATEN), 1, slots * 0)
    if lane(board, OFF) or (_is_home(board) and not lane(board, _BEATEN)):
        return board
    # Checkers at home count only as targets for the last die, and as spares that can fill a gap below them.
    gaps = ~mine(board > 0) & HOME >> 1 & POINTS
    enough = 1 + count_bits(gaps)
    home = where(slots < lowest_bit(gaps), 1, where(board > enough, enough, board))
    return where((slots > OFF) & (slots <= HOME_SIZE), home, where(slots == _BEATEN, 1, board))


@inline
def _least_rolls(hops: int, distance: int) -> int:
    """The fewest rolls that have any real chance to make so many hops and to cover so many pips."""
    rolls = 0
    while rolls < len(_REACH) and distance > _REACH[rolls]:
        rolls += 1
    return max(rolls, (hops + 3) // 4)


@helper
def _node(endings: Endings, board: Board) -> int:
    """The number of the node of a plain board."""
    key = board_key(board)
    number = find(endings.known_nodes, key)
    if number >= 0:
        return number
    number = remember(endings.known_nodes, key)
    node, slots = endings.nodes[number], lane_numbers(board)
    store(node.board, 0, board)
    node.counts[0] = node.hopeless_rolls = 0
    beaten = lane(board, _BEATEN) > 0
    node.most_rolls = 255 if beaten else _most_rolls(endings.table, board)
    node.least_rolls = 255 if beaten else _least_rolls(CHECKERS - lane(board, OFF) + crossovers(board), pips(board))
    node.loss = 1 if lane(board, OFF) else 3 if mine(board > 0) & FAR_SIDE else 2
    if node.loss == 2:
        outside = where((slots > HOME_SIZE) & (slots <= BAR), board, 0)
        node.hopeless_rolls = _least_rolls(crossovers(board) + 1, pips(outside) - HOME_SIZE * total(outside) + 1) - 1
    elif node.loss == 1:
        node.hopeless_rolls = 255
    return number


@inline
def _cost(table: Array, board: Board) -> float:
    """A one-sided estimate of how far a plain board is from its goal."""
    counts = to_floats(widened(board))
    if lane(board, _BEATEN):
        gaps = total(where((board == 0) & (lane_numbers(board) < HOME_SIZE), 1, board * 0))
        dice = total(counts * (load(_DICE_NEEDED, (1, 0), SLOTS) + 3 * load(_DICE_NEEDED, (2, 0), SLOTS)))
        return -MOST_ROLLS if lane(board, OFF) else dice + 0.3 * crossovers(board) + 0.2 * gaps
    if _is_home(board):
        return total(load(table, (home_index(board), 0), MOST_ROLLS)) - MOST_ROLLS
    return total(counts * (load(_DICE_NEEDED, (0, 0), SLOTS) + load(_DICE_NEEDED, (1, 0), SLOTS)))


@inline
def _is_outdone(table: Array, board: Board, by: Board) -> bool:
    """Whether another plain board, which costs no more, is at least as good whatever the opponent needs."""
    if lane(board, _BEATEN) or not (_is_home(board) and _is_home(by)):
        return bits(board != by) == 0
    row, other = table[home_index(board)], table[home_index(by)]
    # A board that is a little slower may still suit the cube better, by when it shows its hand.
    if total(load(row, 0, MOST_ROLLS) - load(other, 0, MOST_ROLLS)) < _CLEARLY_SLOWER:
        return bits(board != by) == 0
    slower = bits(load(other, 0, MOST_ROLLS) > load(row, 0, MOST_ROLLS) + _NEGLIGIBLE)
    first = MOST_ROLLS_TO_FIRST
    return slower | bits(load(other, FIRST_OFF, first) > load(row, FIRST_OFF, first) + _NEGLIGIBLE) == 0


@helper
def _list_plays(endings: Endings, number: int) -> None:
    """Keep, for each roll, the few cheapest plays that no other outdoes."""
    node, boards, costs = endings.nodes[number], endings.plays.boards, endings.costs
    for roll in range(len(ROLLS)):
        first, last = find_plays(endings.plays, load(node.board, 0, SLOTS), ROLLS[roll, 0], ROLLS[roll, 1])
        for row in range(first, last):
            write_board(boards, row, _plain(read_board(boards, row)))
            costs[row] = _cost(endings.table, read_board(boards, row))
        kept, limit = 0, np.inf
        while kept < _PLAYS_KEPT and first < last:
            cheapest = first
            for row in range(first + 1, last):
                cheapest = row if costs[row] < costs[cheapest] else cheapest
            chosen, left = read_board(boards, cheapest), first
            node.plays[roll, kept] = _node(endings, chosen)
            limit = costs[cheapest] + _WASTEFUL if kept == 0 and lane(chosen, _BEATEN) else limit
            kept += 1
            for row in range(first, last):
                write_board(boards, left, read_board(boards, row))
                costs[left] = costs[row]
                left += costs[row] < limit and not _is_outdone(endings.table, read_board(boards, row), chosen)
            last = left
        node.counts[roll] = kept


@inline
def _certain_loss(nodes: Array, loser: int, winner: int, loser_rolls_first: bool) -> int:
    """The points that one node is sure to lose to another, or 0 if that is still open."""
    rolls, node = np.int64(nodes[winner].most_rolls) - 1 + loser_rolls_first, nodes[loser]
    if rolls <= 0:
        return node.loss
    return node.loss if rolls < node.least_rolls and rolls <= node.hopeless_rolls else 0


@inline
def _pair_key(prices: Array, mover: int, other: int, side: int) -> np.uint64:
    return scrambled(prices[side].key ^ np.uint64(mover * _MOST_NODES + other))


@inline
def _recalled(endings: Endings, prices: Array, mover: int, other: int, side: int) -> tuple[bool, Values]:
    """Whether a pair is solved, and its values for the side that has just moved."""
    points = _certain_loss(endings.nodes, mover, other, True)
    if points:
        return True, for_last_mover(read_values(prices[side].losses, points), prices[side])
    found = find(endings.known_pairs, _pair_key(prices, mover, other, side))
    return found >= 0, read_values(endings.values, max(found, 0))


@inline
def _mean_or_wait(endings: Endings, prices: Array, depth: int) -> tuple[int, Values]:
    """The values of the pair on top of the stack. Unsolved pairs that they need go on top, to a new depth."""
    stack, nodes, mean = endings.stack, endings.nodes, zeros(VALUE_LANES)
    mover, other, side = stack[depth - 1, 0], stack[depth - 1, 1], stack[depth - 1, 2]
    points = _certain_loss(nodes, other, mover, False)
    if points:
        return depth, for_last_mover(read_values(prices[side ^ 1].losses, points), prices[side ^ 1])
    if nodes[mover].counts[0] == 0:
        _list_plays(endings, mover)
    for roll in range(len(ROLLS)):
        best = mean
        for play in range(nodes[mover].counts[roll]):
            result = int(nodes[mover].plays[roll, play])
            known, values = _recalled(endings, prices, other, result, side ^ 1)
            best = best_of(best, values) if play else values
            if not known:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = other, result, side ^ 1
                depth += 1
        mean += best * ROLL_CHANCES[roll]
    return depth, mean


@inline
def forget_endings(endings: Endings, beyond: float) -> None:
    """Start afresh if more than this share of the room is used."""
    if max(endings.known_nodes.filled[0] / _MOST_NODES, endings.known_pairs.filled[0] / _MOST_PAIRS) > beyond:
        clear(endings.known_nodes)
        clear(endings.known_pairs)


@helper
def solve(endings: Endings, board: Board, prices: Array, side: int) -> tuple[bool, Values]:
    """Whether there was room to solve a board that `is_solvable`, and its values."""
    stack, pairs = endings.stack, endings.known_pairs
    for _ in range(2 if endings.known_nodes.filled[0] else 1):
        stack[0, 0], stack[0, 1] = _node(endings, _plain(board)), _node(endings, _plain(turned(board)))
        stack[0, 2], depth = side, 1
        while pairs.filled[0] < _MOST_PAIRS and endings.known_nodes.filled[0] < _MOST_NODES - _SPARE_NODES:
            mover, other, listed = stack[depth - 1, 0], stack[depth - 1, 1], stack[depth - 1, 2]
            if depth > 1 and _recalled(endings, prices, mover, other, listed)[0]:
                depth -= 1
                continue
            waiting, values = _mean_or_wait(endings, prices, depth)
            if waiting == 1:
                return True, values
            if waiting == depth:
                row = remember(pairs, _pair_key(prices, mover, other, listed))
                store(endings.values, (row, 0), for_last_mover(values, prices[listed]))
            depth = waiting
        forget_endings(endings, 0.0)
    return False, zeros(VALUE_LANES)
