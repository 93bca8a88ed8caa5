"""What actors hand to learners. A lesson is a *group* of siblings, rival plays' results, each with a target."""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.game.board import CHECKERS, SLOTS, THEIRS
from tdgammon.vectors import Array, aligned_zeros


class Groups(NamedTuple):
    """A group has rows for a fixed number of siblings, and uses `sizes` of them. The first is the play that was made.

    A row of `boards` is a board, seen by the side next on roll. A longer row is the bytes of ready-made inputs.
    """

    boards: Array
    targets: Array
    sizes: Array


def new_groups(count: int, siblings: int, row_bytes: int = SLOTS) -> Groups:
    rows = count * siblings
    boards, targets = aligned_zeros((rows, row_bytes), np.int8), aligned_zeros((rows, CHANCE_LANES))
    return Groups(boards, targets, np.zeros(count, np.int8))


def check_boards(boards: Array) -> None:
    """Refuse boards from a file that a kernel could not safely read."""
    if (boards.view(np.uint8).reshape(-1, THEIRS).sum(axis=1, dtype=np.uint16) > CHECKERS).any():
        raise ValueError("a remembered board has too many checkers")


def check_groups(groups: Groups) -> None:
    boards, _, sizes = groups
    if sizes.size and not 1 <= sizes.min() <= sizes.max() <= len(boards) // len(sizes):
        raise ValueError("a remembered turn has the wrong number of boards")
    if boards.shape[1] == SLOTS:
        check_boards(boards)
