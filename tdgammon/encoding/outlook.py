"""How well each of the mover's 21 rolls can be played, by a score that simply adds up over the points.

Such a score needs no list of plays. Each stack of checkers is visited once, from the rearmost, and for every roll at
once we keep the cheapest way to spend each part of it so far. Two hops that end on one point are priced as a pair
only if they start from one stack or the roll is no double, so the answer is an estimate.
"""

from typing import NamedTuple

import numpy as np

from tdgammon.encoding.rolls import DICE, ROLL_LANES
from tdgammon.game.board import BAR, HOME, OFF, Board, mine, open_points, theirs
from tdgammon.jit import helper, inline
from tdgammon.vectors import Vector, from_bits, highest_bit, lane, load, pick, smaller, where

_DICE = DICE.astype(np.int8)
# Costs are bytes. Twice this still fits one, and a play all but never costs or gains half as much.
_ILLEGAL = 63


class Prices(NamedTuple):
    """A lane per point: the cost of a blot there, the worth of holding it and of a hit, and each checker's cost."""

    blot: Vector
    point: Vector
    hit: Vector
    checker: Vector


@inline
def _if_legal(legal: Vector, cost: Vector) -> Vector:
    return where(legal, cost, _ILLEGAL)


@inline
def _or_else(cost: Vector, fallback: Vector) -> Vector:
    return where(cost < _ILLEGAL // 2, cost, fallback)


@inline
def _at(by_point: Vector, points: Vector) -> Vector:
    return pick(by_point, where(points < OFF, OFF, points))


@inline
def _leaving(prices: Prices, point: int, stack: int, checkers: int) -> int:
    """The cost of taking some checkers from a stack."""
    blot, held = lane(prices.blot, point), -lane(prices.point, point)
    left = stack - checkers
    return (
        (held if left > 1 else blot if left == 1 else 0)
        - (held if stack > 1 else blot)
        - checkers * lane(prices.checker, point)
    )


@helper
def best_costs(board: Board, prices: Prices) -> Vector:
    """A lane per roll: the change in the total price after its cheapest play."""
    high, low = load(_DICE, (0, 0), ROLL_LANES), load(_DICE, (1, 0), ROLL_LANES)
    stacks, nothing = mine(board > 0), high * 0
    bearing_off = stacks <= HOME
    occupied, held = from_bits(stacks, high), from_bits(mine(board > 1), high)
    hit = where(from_bits(theirs(board == 1), high), prices.hit, 0)
    # What it costs for one checker to arrive on each point, and for two.
    two_arrive = where(held, 0, 0 - prices.point - where(occupied, prices.blot, hit))
    one_arrives = where(occupied, two_arrive, prices.blot - hit) + prices.checker
    two_arrive += 2 * prices.checker
    one_arrives = _if_legal(from_bits(open_points(board) | bearing_off, high), one_arrives)
    one_leaves = where(from_bits(mine(board == 2), high), prices.blot + prices.point, where(held, 0, 0 - prices.blot))
    one_leaves = _if_legal(occupied, one_leaves - prices.checker)

    # The least cost so far of the larger die, the smaller and both; or for a double, of one to four hops.
    by_high = by_low = by_both = by_two = by_three = by_four = nothing + _ILLEGAL
    behind, on_bar = 0, lane(board, BAR)
    while stacks:
        point = highest_bit(stacks)
        stacks ^= 1 << point
        stack = lane(board, point)
        leave_one, leave_two = _leaving(prices, point, stack, 1), _leaving(prices, point, stack, 2)
        first, other = point - high, point - low
        second = first - low
        at_first, at_other, at_second = _at(one_arrives, first), _at(one_arrives, other), _at(one_arrives, second)
        at_third, at_fourth = _at(one_arrives, second - high), _at(one_arrives, second - 2 * high)
        pair_at_first, pair_at_second = _at(two_arrive, first), _at(two_arrive, second)
        partner = _at(one_leaves, first + low)
        first_open, other_open = at_first != _ILLEGAL, at_other != _ILLEGAL
        goes_on = (at_second != _ILLEGAL) & (second >= OFF)
        alone = nothing == int(point == BAR and stack > 1)
        second_open = first_open & goes_on
        third_open = second_open & (at_third != _ILLEGAL) & (second >= high)

        # Hops from this stack.
        with_high = _if_legal(first_open, leave_one + at_first)
        with_low = _if_legal(other_open, leave_one + at_other)
        onward = _if_legal((first_open | other_open) & goes_on & alone, leave_one + at_second)
        joined = first_open & (partner != _ILLEGAL) & (first > OFF) & alone
        with_both = smaller(onward, _if_legal(joined, leave_one + partner + pair_at_first))
        two_move, two_go_on = first_open & (nothing + stack > 1), second_open & (nothing + stack > 1)
        with_both = smaller(with_both, _if_legal(two_move & other_open, leave_two + at_first + at_other))
        with_two = smaller(onward, _if_legal(two_move, leave_two + pair_at_first))
        with_three = _if_legal(third_open & alone, leave_one + at_third)
        with_three = smaller(with_three, _if_legal(two_go_on, leave_two + at_first + at_second))
        with_four = _if_legal(third_open & (at_fourth != _ILLEGAL) & alone, leave_one + at_fourth)
        with_four = smaller(with_four, _if_legal(two_go_on, leave_two + pair_at_second))
        three_move, four_move = first_open & (nothing + stack > 2), first_open & (nothing + stack > 3)
        spare = _at(prices.checker, first)
        three_arrive, four_arrive = pair_at_first + spare, pair_at_first + 2 * spare
        with_three = smaller(with_three, _if_legal(three_move, _leaving(prices, point, stack, 3) + three_arrive))
        with_four = smaller(with_four, _if_legal(four_move, _leaving(prices, point, stack, 4) + four_arrive))

        # Hops that must come first: every entry from the bar and, for a die too large, one for each checker behind.
        entries = nothing + (on_bar if point < BAR else 0)
        due, due_low = where(first < OFF, behind, entries), where(other < OFF, behind, entries)
        fresh, fresh_low = _if_legal(due == 0, nothing), _if_legal(due_low == 0, nothing)
        after_one, after_two = _if_legal(due <= 1, by_high), _if_legal(due <= 2, by_two)
        mixed = smaller(_if_legal(due_low <= 1, by_high) + with_low, _if_legal(due <= 1, by_low) + with_high)
        by_both = smaller(by_both, smaller(fresh + with_both, mixed))
        by_four = smaller(smaller(by_four, fresh + with_four), smaller(after_one + with_three, after_two + with_two))
        by_four = smaller(by_four, _if_legal(due <= 3, by_three) + with_high)
        by_three = smaller(smaller(by_three, fresh + with_three), smaller(after_one + with_two, after_two + with_high))
        by_two = smaller(by_two, smaller(fresh + with_two, after_one + with_high))
        by_high, by_low = smaller(by_high, fresh + with_high), smaller(by_low, fresh_low + with_low)
        behind += stack

    one_die = _or_else(by_high, _or_else(by_low, nothing))
    return where(
        high == low, _or_else(by_four, _or_else(by_three, _or_else(by_two, one_die))), _or_else(by_both, one_die)
    )
