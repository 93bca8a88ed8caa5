"""The move generator. A hop moves one checker by one die; a play is a whole turn's hops.

A play packs into one integer, a byte per hop with the first hop lowest. A hop is `source << 3 | die`.
"""

from dataclasses import dataclass

import numpy as np

from tdgammon.game.board import (
    BAR,
    HOME,
    OFF,
    POINTS,
    SLOTS,
    THEIRS,
    Board,
    mine,
    open_points,
    read_board,
    write_board,
)
from tdgammon.jit import helper, inline
from tdgammon.spaces import Space
from tdgammon.vectors import Array, aligned_zeros, bits, highest_bit, lane_numbers, where

HOP_BITS = 8
DIE_BITS = 3
HOP_MASK = (1 << HOP_BITS) - 1
DIE_MASK = (1 << DIE_BITS) - 1
# Fifteen checkers make at most C(19, 4) = 3,876 sets of up to four hops.
MAX_PLAYS = 4096


@dataclass(frozen=True)
class Plays(Space):
    """Room for one roll's plays: the packed hops of each, and its result, still seen by the mover."""

    hops: Array
    boards: Array


def new_plays() -> Plays:
    return Plays(np.zeros(MAX_PLAYS, np.int64), aligned_zeros((MAX_PLAYS, SLOTS), np.int8))


@inline
def hop_source(hops: int) -> int:
    """Where the first of these packed hops starts."""
    return (hops & HOP_MASK) >> DIE_BITS


@inline
def hop_target(hops: int) -> int:
    """Where the first of these packed hops lands."""
    return max(hop_source(hops) - (hops & DIE_MASK), OFF)


@inline
def sources(board: Board, die: int, landings: int) -> int:
    """The mask of places from which one die can be played, given `landings = open_points(board)`."""
    occupied = mine(board > 0)
    if occupied >> BAR:
        return 1 << BAR & landings << die
    movable = occupied & landings << die
    if 0 < occupied <= HOME:
        # Bear off from the die's own point or, when nothing stands that high, from the highest.
        movable |= occupied & 1 << min(die, highest_bit(occupied))
    return movable


@inline
def moved(board: Board, source: int, die: int) -> Board:
    """The board after one legal hop."""
    slots = lane_numbers(board)
    target = max(source - die, OFF)
    hits = (bits(board == 1) >> THEIRS & POINTS) >> BAR - target & 1
    board = board + where(slots == target, 1, slots * 0) - where(slots == source, 1, slots * 0)
    if hits:
        board = where(slots == THEIRS + BAR - target, 0, where(slots == THEIRS + BAR, board + 1, board))
    return board


@inline
def _record(plays: Plays, row: int, hops: int, board: Board) -> int:
    plays.hops[row] = hops
    write_board(plays.boards, row, board)
    return row + 1


@inline
def _is_listed(plays: Plays, count: int, board: Board) -> bool:
    listed = False
    for row in range(count):
        listed |= bits(read_board(plays.boards, row) != board) == 0
    return listed


@inline
def _double_plays(plays: Plays, board: Board, die: int, landings: int) -> tuple[int, int]:
    """Lengthen every play by one hop, up to four times. The longest plays are the legal ones."""
    first, last = 0, _record(plays, 0, 0, board)
    for depth in range(4):
        end = last
        for row in range(first, last):
            before, hops = read_board(plays.boards, row), plays.hops[row]
            # Sources never rise within a play, so each result is reached in one way only.
            ceiling = hop_source(hops >> HOP_BITS * (depth - 1)) if depth else BAR
            choices = sources(before, die, landings) & (2 << ceiling) - 1
            while choices:
                source = highest_bit(choices)
                choices ^= 1 << source
                hop = source << DIE_BITS | die
                end = _record(plays, end, hops | hop << HOP_BITS * depth, moved(before, source, die))
        if end == last:
            break
        first, last = last, end
    return first, last


@inline
def _both_dice(plays: Plays, count: int, board: Board, die: int, next_die: int, landings: int, tried: int) -> int:
    """Append the new plays of `die` then `next_die`. `tried` has the sources from which `next_die` was played first."""
    firsts = sources(board, die, landings)
    while firsts:
        first = highest_bit(firsts)
        firsts ^= 1 << first
        halfway = moved(board, first, die)
        seconds = sources(halfway, next_die, landings) & ~tried
        while seconds:
            second = highest_bit(seconds)
            seconds ^= 1 << second
            result = moved(halfway, second, next_die)
            # Sources fall, so within one order a result repeats only when a hop fills the point just left.
            if (tried or second == first + next_die) and _is_listed(plays, count, result):
                continue
            hops = first << DIE_BITS | die | (second << DIE_BITS | next_die) << HOP_BITS
            count = _record(plays, count, hops, result)
    return count


@helper
def find_plays(plays: Plays, board: Board, die: int, other_die: int) -> tuple[int, int]:
    """Fill `plays` with one play per distinct legal result, and return their rows as (first, one past the last).

    A blocked player has one play, with no hops.
    """
    landings = open_points(board)
    if die == other_die:
        return _double_plays(plays, board, die, landings)
    high, low = max(die, other_die), min(die, other_die)
    high_sources = sources(board, high, landings)
    count = _both_dice(plays, 0, board, high, low, landings, 0)
    count = _both_dice(plays, count, board, low, high, landings, high_sources)
    if count:
        return 0, count
    # Only one die can be played: the larger, if it can be.
    die = high if high_sources else low
    choices = sources(board, die, landings)
    while choices:
        source = highest_bit(choices)
        choices ^= 1 << source
        count = _record(plays, count, source << DIE_BITS | die, moved(board, source, die))
    return 0, count if count else _record(plays, 0, 0, board)
