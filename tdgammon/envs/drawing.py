"""The board as a picture, for videos and notebooks. Player 0 is light, and bears off at the lower right."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tdgammon.game.board import BAR, OFF
from tdgammon.game.position import Position
from tdgammon.game.situation import CUBELESS, Owner, Situation
from tdgammon.vectors import Array

CELL, EDGE, STACK = 32, 24, 5
# Multiples of 16, which video encoders want.
WIDTH, HEIGHT = 14 * CELL + 2 * EDGE, 12 * CELL + 2 * EDGE
BAR_COLUMN, TRAY_COLUMN = 6, 13
FRAME, FELT, POINT_COLOURS = "#4a3222", "#2f6b4f", ("#d9c08f", "#a2452f")
CHECKER_COLOURS = "#f7f3e8", "#1d1d21"


@cache
def _font() -> Any:
    return ImageFont.load_default(14)


def _spot(point: int) -> tuple[int, bool]:
    """The column of one of player 0's points, and whether it is in the top half."""
    across = point - 13 if point > 12 else 12 - point
    return across + (across >= BAR_COLUMN), point > 12


def _place(column: float, top: bool, depth: float) -> tuple[float, float]:
    """The middle of a column, `depth` cells in from the top or bottom edge."""
    return EDGE + (column + 0.5) * CELL, EDGE + depth * CELL if top else HEIGHT - EDGE - depth * CELL


@cache
def _empty_board() -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), FRAME)
    pen = ImageDraw.Draw(image)
    for first in 0, BAR_COLUMN + 1:
        pen.rectangle((EDGE + first * CELL, EDGE, EDGE + (first + 6) * CELL, HEIGHT - EDGE), FELT)
    for point in range(1, BAR):
        column, top = _spot(point)
        corners = _place(column - 0.5, top, 0), _place(column + 0.5, top, 0), _place(column, top, STACK)
        pen.polygon(corners, POINT_COLOURS[point % 2])
        pen.text(_place(column, top, -0.38), str(point), CHECKER_COLOURS[0], _font(), "mm")
    return image


def draw_picture(
    position: Position, dice: Sequence[int], player: int, situation: Situation = CUBELESS, doubled: bool = False
) -> Array:
    """An RGB array, from player 0's side. `player` is the one to play the dice, or to answer a double."""
    image = _empty_board().copy()
    pen = ImageDraw.Draw(image)

    def piece(side: int, centre: tuple[float, float], radius: int, label: object) -> None:
        box = centre[0] - 14, centre[1] - 14, centre[0] + 14, centre[1] + 14
        pen.rounded_rectangle(box, radius, CHECKER_COLOURS[side], "#8a8a8a")
        pen.text(centre, str(label), CHECKER_COLOURS[1 - side], _font(), "mm")

    for side, counts in enumerate((position.mine, position.theirs)):
        for point, count in enumerate(counts):
            ends = {OFF: (TRAY_COLUMN + 0.3, side == 1), BAR: (BAR_COLUMN, side == 0)}
            column, top = ends.get(point) or _spot(BAR - point if side else point)
            shown = min(count, 1 if point == OFF else STACK)
            for height in range(1, shown + 1):
                piece(side, _place(column, top, height - 0.5), 14, count if height == shown < count else "")
    for index, die in enumerate(dice):
        piece(player, _place((1 if player else 8) + index, True, 6), 4, die)
    if situation.owner is not Owner.NOBODY:
        # An offered cube lies on the board, on the side of the player who must answer.
        depth = 4.5 if situation.owner is not Owner.CENTRE else 6
        spot = _place(TRAY_COLUMN + 0.3, situation.owner is Owner.THEM, depth)
        piece(0, _place(2.5 if player else 9.5, True, 6) if doubled else spot, 2, situation.cube << doubled)
    for top, score in [(False, situation.my_score), (True, situation.their_score)] * (situation.length > 0):
        label = f"{score}/{situation.length}{'*' * situation.crawford}"
        pen.text(_place(TRAY_COLUMN + 0.3, top, 2), label, CHECKER_COLOURS[0], _font(), "mm")
    return np.array(image)
