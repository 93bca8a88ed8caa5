"""The board as an SVG picture, for pages and notebooks. The side that sees it is light, and bears off bottom right."""

from collections.abc import Iterator
from itertools import pairwise

from tdgammon.game.board import BAR, OFF
from tdgammon.game.notation import merged
from tdgammon.game.position import Dice, Play, Position
from tdgammon.game.situation import CUBELESS, Owner, Situation

WIDTH, HEIGHT = 600, 460

_COLUMN, _RADIUS, _EDGE, _STACK = 40, 17, 24, 5
_BAR_COLUMN, _TRAY_COLUMN = 7, 14
_LIGHT, _DARK, _FRAME, _FELT, _POINTS, _ARROW = (
    "#f6f1e4",
    "#2b2f36",
    "#5b4636",
    "#d9c7a3",
    ("#a5613f", "#6f8a72"),
    "#1565c0",
)


def _centre(point: int, height: int = 0, is_mine: bool = True) -> tuple[float, float]:
    """Of a checker this high in its stack. Points are in the viewer's numbering, and each side has its bar and tray."""
    if point in (BAR, OFF):
        column, on_top = (_BAR_COLUMN, is_mine) if point == BAR else (_TRAY_COLUMN, not is_mine)
    else:
        on_top = point > 12
        column = point - 12 if on_top else 13 - point
        column += column >= _BAR_COLUMN
    depth = _EDGE + _RADIUS + 2 * _RADIUS * min(height, _STACK - 1)
    return _COLUMN * column + _COLUMN / 2 - 4, depth if on_top else HEIGHT - depth


def _text(x: float, y: float, words: object, colour: str, size: int = 16) -> str:
    return f'<text x="{x:g}" y="{y + size / 3:.0f}" fill="{colour}" font-size="{size}">{words}</text>'


def _tile(x: float, y: float, number: int, fill: str, ink: str) -> str:
    square = f'<rect x="{x - 15:g}" y="{y - 15:g}" width="30" height="30" rx="5" fill="{fill}" stroke="{_DARK}"/>'
    return square + _text(x, y, number, ink, 18 if number < 100 else 12)


def _empty_board() -> Iterator[str]:
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="{_FRAME}"/>'
    for leftmost in 12, 6:
        x, size = _centre(leftmost)[0] - _COLUMN / 2, f'width="{6 * _COLUMN}" height="{HEIGHT - 2 * _EDGE}"'
        yield f'<rect x="{x:g}" y="{_EDGE}" {size} fill="{_FELT}"/>'
    for point in range(1, BAR):
        x, (base, inward) = _centre(point)[0], (_EDGE, 1) if point > 12 else (HEIGHT - _EDGE, -1)
        yield f'<path d="M{x - 19:g} {base}h38l-19 {inward * 165}z" fill="{_POINTS[point % 2]}"/>'
        yield _text(x, base - inward * _EDGE / 2, point, _LIGHT, 13)


def _checkers(counts: tuple[int, ...], is_mine: bool) -> Iterator[str]:
    fill, ink = (_LIGHT, _DARK) if is_mine else (_DARK, _LIGHT)
    yield f'<g fill="{fill}" stroke="{"#555" if is_mine else "#bbb"}">'
    labels = []
    for own_point, count in enumerate(counts):
        point = own_point if is_mine or own_point in (BAR, OFF) else BAR - own_point
        shown = min(count, 1 if point == OFF else _STACK)
        for height in range(shown):
            x, y = _centre(point, height, is_mine)
            yield f'<circle cx="{x:g}" cy="{y:g}" r="{_RADIUS - 1}"/>'
        if count > shown or (count and point == OFF):
            labels.append(_text(*_centre(point, shown - 1, is_mine), count, ink))
    yield "</g>" + "".join(labels)


def _arrows(position: Position, play: Play) -> Iterator[str]:
    counts = list(position.mine)
    for source, target in (leg for route in merged(play.hops) for leg in pairwise(route)):
        counts[source] -= 1
        x, y = _centre(source, counts[source])
        to_x, to_y = _centre(target, counts[target] if target else 0)
        counts[target] += 1
        start, end = complex(x, y), complex(to_x, to_y)
        way = (end - start) / abs(end - start)
        outline = [start + 3j * way, *(end + each * way for each in (-16 + 3j, -16 + 9j, 0, -16 - 9j, -16 - 3j))]
        corners = " ".join(f"{each.real:.0f},{each.imag:.0f}" for each in [*outline, start - 3j * way])
        yield f'<polygon points="{corners}" fill="{_ARROW}" stroke="#fff" opacity=".9"/>'


def draw_svg(
    position: Position, situation: Situation = CUBELESS, dice: Dice | None = None, play: Play | None = None
) -> str:
    """With arrows for a play of this position. The picture holds only numbers, so it is safe inside any page."""
    parts = [*_empty_board(), *_checkers(position.mine, True), *_checkers(position.theirs, False)]
    if situation.owner is not Owner.NOBODY and not situation.crawford:
        y = {Owner.ME: HEIGHT - _EDGE - _RADIUS, Owner.THEM: _EDGE + _RADIUS}.get(situation.owner, HEIGHT / 2)
        parts.append(_tile(18, y, situation.cube, "#fff", _DARK))
    for point, die in zip((4, 3), sorted(dice or (), reverse=True), strict=False):
        parts.append(_tile(_centre(point)[0], HEIGHT / 2, die, _LIGHT, _DARK))
    parts += _arrows(position, play) if play else ()
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="Position {position.id}" font-family="sans-serif" text-anchor="middle">{"".join(parts)}</svg>'
    )
