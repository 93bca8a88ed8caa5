"""Boards as 26 signed counts, as most programs keep them, and in an XGID's letters.

Points 1 to 24 are in one side's numbering, and that side counts as positive. Its bar is last, and the other's first.
"""

from collections.abc import Sequence

from tdgammon.errors import PositionError
from tdgammon.game.board import BAR
from tdgammon.game.position import Position


def from_signed(counts: Sequence[int]) -> Position:
    """With the positive side on roll. Programs differ on the sign of a bar, so it is ignored."""
    points = list(enumerate(counts[1:BAR], 1))
    mine = {point: count for point, count in points if count > 0} | {BAR: abs(counts[BAR])}
    theirs = {BAR - point: -count for point, count in points if count < 0} | {BAR: abs(counts[0])}
    return Position.from_counts(mine, theirs)


def to_signed(position: Position) -> list[int]:
    mine, theirs = position.mine, position.theirs
    return [-theirs[BAR], *(mine[point] - theirs[BAR - point] for point in range(1, BAR)), mine[BAR]]


def from_letters(letters: str) -> Position:
    """With the side in capitals on roll."""
    if letters[0].isupper() or letters[BAR].islower():
        raise PositionError("impossible position: a checker is on the other side's bar")
    counts = [0 if letter == "-" else ord(letter.upper()) - ord("A") + 1 for letter in letters]
    return from_signed([count if letter.isupper() else -count for letter, count in zip(letters, counts, strict=True)])


def to_letters(position: Position) -> str:
    return "".join(chr(ord("Aa"[n < 0]) + abs(n) - 1) if n else "-" for n in to_signed(position))
