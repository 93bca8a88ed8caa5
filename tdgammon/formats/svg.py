"""The board as an SVG picture, for the app, reports and notebooks. The side that sees it is light, at the bottom.

Its colours are plain attributes, so it stands alone. Its classes and `data-` attributes let a page restyle and move it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tdgammon.game.board import BAR, OFF
from tdgammon.game.notation import merged
from tdgammon.game.position import Dice, Play, Position
from tdgammon.game.situation import CUBELESS, Owner, Situation

_COLUMN, _RADIUS, _STACK, _SLAB = 50, 23.5, 5, 11
_MARGIN, _EDGE, _BAR_WIDTH, _GAP, _TRAY_WIDTH = 12, 26, 48, 10, 52
_HALF = 6 * _COLUMN
WIDTH, HEIGHT = _MARGIN + 2 * _HALF + _BAR_WIDTH + 2 * _GAP + _TRAY_WIDTH, 592

_FRAME, _WELL, _FELT, _POINTS, _NUMBERS = "#43352c", "#6b5444", "#dcc7a3", ("#b27a52", "#7d9685"), "#cdbba3"


class _Colours(NamedTuple):
    name: str
    fill: str
    edge: str
    ring: str
    ink: str


_LIGHT = _Colours("light", "#fdfaf3", "#5f5445", "#e2d9c6", "#26292f")
_DARK = _Colours("dark", "#2b303a", "#0d0f13", "#565e6d", "#fdfaf3")
# A colour and dashes for each kind of arrow, and how far to one side it runs so that the kinds do not hide each other.
_ARROWS = {"plain": ("#1565c0", "none", 0), "best": ("#15803d", "none", 5), "worse": ("#d1242f", "11 7", -6)}
_CORNERS, _SIDES = [(-1, -1), (1, 1), (1, -1), (-1, 1)], [(-1, 0), (1, 0)]
_PIPS = {die: (_CORNERS + _SIDES)[: die - die % 2] + [(0, 0)] * (die % 2) for die in range(1, 7)}


class Checkers(NamedTuple):
    """Each side's counts, as a `Position` has them. They need not be a possible position, so a draft can be drawn."""

    mine: Sequence[int]
    theirs: Sequence[int]


class Picture(NamedTuple):
    """All that a board can show. The checkers and the situation are the viewer's."""

    checkers: Position | Checkers
    situation: Situation = CUBELESS
    their_turn: bool = False  # The dice, the arrows and an offered cube are then the dark side's.
    dice: Sequence[int] = ()
    played: Sequence[int] = ()  # Those of the dice that are used up.
    arrows: Sequence[tuple[str, Play]] = ()  # Each is `plain`, `best` or `worse`.
    offered: int = 0  # A cube that awaits an answer.
    their_numbers: bool = False
    mirrored: bool = False  # Home is on the left.
    zones: bool = False  # Adds an unseen target for each point, the bar and the tray.

    def _x(self, x: float) -> float:
        return WIDTH - x if self.mirrored else x

    def _column(self, point: int) -> float:
        if point == OFF:
            return self._x(WIDTH - _GAP - _TRAY_WIDTH / 2)
        if point == BAR:
            return self._x(_MARGIN + _HALF + _BAR_WIDTH / 2)
        column = point - 13 if point > 12 else 12 - point
        return self._x(_MARGIN + _COLUMN * (column + 0.5) + _BAR_WIDTH * (column >= 6))

    def _centre(self, own_point: int, is_mine: bool, height: int, count: int) -> complex:
        """Of a checker this high in a stack of `count`. A tall stack closes up, and the bar fills from the middle."""
        point = _seen(own_point, is_mine)
        room = _STACK - (point == BAR)
        step = 2 * _RADIUS * min(1, (room - 1) / max(count - 1, 1))
        if point == OFF:
            on_top, depth = not is_mine, _EDGE + 3 + _SLAB * (height + 0.5)
        elif point == BAR:
            on_top, depth = is_mine, HEIGHT / 2 - 2.5 * _RADIUS - step * height
        else:
            on_top, depth = point > 12, _EDGE + _RADIUS + step * height
        return complex(self._column(point), round(depth if on_top else HEIGHT - depth))

    def _empty_board(self) -> Iterator[str]:
        inner = HEIGHT - 2 * _EDGE
        yield f'<rect class="frame" width="{WIDTH}" height="{HEIGHT}" rx="10" fill="{_FRAME}"/>'
        for place, width in (OFF, _TRAY_WIDTH), (BAR, _BAR_WIDTH - 12):
            yield _box("well", complex(self._column(place), HEIGHT / 2), width, inner, f'rx="5" fill="{_WELL}"')
        for left, right in (12, 7), (6, 1):
            middle = complex((self._column(left) + self._column(right)) / 2, HEIGHT / 2)
            yield _box("felt", middle, _HALF, inner, f'fill="{_FELT}"')
        for point in range(1, BAR):
            x, (base, inward) = self._column(point), (_EDGE, 1) if point > 12 else (HEIGHT - _EDGE, -1)
            shape = f"M{x - 24:g} {base}h48l-24 {inward * 222}z"
            yield f'<path class="{("even", "odd")[point % 2]}" d="{shape}" fill="{_POINTS[point % 2]}"/>'
            number = BAR - point if self.their_numbers else point
            yield _text(complex(x, base - inward * _EDGE / 2), number, _NUMBERS, 14, "number")

    def _side(self, counts: Sequence[int], is_mine: bool) -> Iterator[str]:
        colours = _LIGHT if is_mine else _DARK
        for own_point, count in enumerate(counts):
            for height in range(count):
                at, point = self._centre(own_point, is_mine, height, count), _seen(own_point, is_mine)
                yield f'<g class="checker {colours.name}" data-point="{point}" data-height="{height}" {_place(at)}>'
                yield _checker(at, colours, point == OFF)
                if height + 1 == count > _STACK - (point == BAR) and point != OFF:
                    yield _text(at, count, colours.ink, 20, "count")
                yield "</g>"
        if off := counts[OFF]:
            yield _text(self._centre(OFF, is_mine, off + 1, off), off, _LIGHT.fill, 16, "number")

    def _middle(self, is_mine: bool) -> complex:
        """Of the half in which a side throws its dice."""
        return complex(self._column(4 if is_mine else 10) + _COLUMN / 2 * (-1 if self.mirrored else 1), HEIGHT / 2)

    def _cube(self) -> Iterator[str]:
        situation = self.situation
        if self.offered:
            at, size, value = self._middle(not self.their_turn), 58, self.offered
        elif situation.owner is Owner.NOBODY or situation.crawford or situation.cube_limit == 1:
            return
        else:
            shift = {Owner.ME: 50, Owner.THEM: -50}.get(situation.owner, 0)
            at, size, value = complex(self._column(OFF), HEIGHT / 2 + shift), 42, situation.cube
        yield '<g class="cube">' + _box("", at, size, size, f'rx="7" fill="#f4c95d" stroke="{_DARK.edge}"')
        yield _text(at, value, _LIGHT.ink, round(size / max(1.7, 0.8 * len(str(value)))), "value") + "</g>"

    def _dice(self) -> Iterator[str]:
        colours, played = _DARK if self.their_turn else _LIGHT, list(self.played)
        for place, die in enumerate(self.dice):
            at, used = self._middle(not self.their_turn) + 58 * (place - (len(self.dice) - 1) / 2), die in played
            if used:
                played.remove(die)
            yield f'<g class="die" data-die="{die}" opacity="{0.35 if used else 1}" fill="{colours.ink}">'
            yield _box("", at, 48, 48, f'rx="9" fill="{colours.fill}" stroke="{colours.edge}"')
            yield "".join(_circle(at + 12.5 * complex(*pip), 4.5) for pip in _PIPS[die]) + "</g>"

    def _arrows(self, kind: str, play: Play) -> Iterator[str]:
        colour, dashes, aside = _ARROWS[kind]
        before, is_mine = play.position.mine, not self.their_turn
        counts = list(before)
        for source, target in (leg for route in merged(play.hops) for leg in pairwise(route)):
            counts[source] -= 1
            start, end = (
                self._centre(point, is_mine, counts[point], max(before[point], counts[point] + 1))
                for point in (source, target)
            )
            counts[target] += 1
            shift = aside * 1j * (end - start) / abs(end - start)
            start, end, bend = start + shift, end + shift, (start + end) / 2 + shift
            if (start.imag < HEIGHT / 2) == (end.imag < HEIGHT / 2):
                # Along one side of the board it arches over the checkers between.
                bend += 0.35j * abs(end.real - start.real) * (1 if start.imag < HEIGHT / 2 else -1)
            way = (end - bend) / abs(end - bend)
            shaft = f'd="M{_pair(start)}Q{_pair(bend)} {_pair(end - 18 * way)}"'
            head = " ".join(_pair(end + each * way) for each in (-20 + 11j, 2, -20 - 11j))
            yield f'<g class="arrow {kind}" fill="none" stroke="#fff"><path {shaft} stroke-width="10" opacity=".85"/>'
            yield f'<polygon points="{head}" fill="{colour}" stroke-width="1.5"/>'
            yield f'<path {shaft} stroke="{colour}" stroke-width="7" stroke-dasharray="{dashes}"/></g>'

    def _zones(self) -> Iterator[str]:
        """Each holds the place where the viewer's next checker would land."""
        for point in range(BAR, OFF - 1, -1):
            count, tall = self.checkers.mine[point], point in (BAR, OFF)
            middle = complex(self._column(point), HEIGHT * (0.5 if tall else 0.25 if point > 12 else 0.75))
            data = f'data-point="{point}" {_place(self._centre(point, True, count + (point == OFF), count + 1))}'
            yield _box("zone", middle, _COLUMN, HEIGHT if tall else HEIGHT / 2, f'fill="transparent" {data}')

    def svg(self) -> str:
        """It holds only numbers and an ID, so it is safe inside any page."""
        mine, theirs = self.checkers.mine, self.checkers.theirs
        label = f"Position {self.checkers.id}" if isinstance(self.checkers, Position) else "A position"
        parts = [_backdrop(self.their_numbers, self.mirrored), *(self._zones() if self.zones else ())]
        parts += [*self._side(theirs, False), *self._side(mine, True)]
        parts += (part for kind, play in self.arrows for part in self._arrows(kind, play))
        parts += [*self._cube(), *self._dice()]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'role="{"group" if self.zones else "img"}" aria-label="{label}" font-family="system-ui, sans-serif" '
            f'font-weight="600" text-anchor="middle">{"".join(parts)}</svg>'
        )


@cache
def _backdrop(their_numbers: bool, mirrored: bool) -> str:
    return "".join(Picture(Checkers((), ()), their_numbers=their_numbers, mirrored=mirrored)._empty_board())


def _seen(own_point: int, is_mine: bool) -> int:
    """A side's point in the viewer's numbering. Each side has its own end of the bar and the tray."""
    return own_point if is_mine or own_point in (BAR, OFF) else BAR - own_point


def _pair(at: complex) -> str:
    return f"{at.real:.0f},{at.imag:.0f}"


def _place(at: complex) -> str:
    return f'data-x="{at.real:g}" data-y="{at.imag:g}"'


def _text(at: complex, number: int, colour: str, size: int, name: str) -> str:
    place = f'x="{at.real:g}" y="{at.imag + size * 0.36:.0f}"'
    return f'<text class="{name}" {place} fill="{colour}" font-size="{size}">{number}</text>'


def _box(name: str, at: complex, width: float, height: float, more: str) -> str:
    corner = f'x="{at.real - width / 2:g}" y="{at.imag - height / 2:g}"'
    return f'<rect class="{name}" {corner} width="{width:g}" height="{height:g}" {more}/>'


def _circle(at: complex, radius: float, more: str = "") -> str:
    return f'<circle cx="{at.real:g}" cy="{at.imag:g}" r="{radius:g}" {more}/>'


def _checker(at: complex, colours: _Colours, is_off: bool) -> str:
    if is_off:
        return _box("", at, _TRAY_WIDTH - 8, _SLAB - 2, f'rx="3" fill="{colours.fill}" stroke="{colours.edge}"')
    body = _circle(at, _RADIUS - 0.75, f'fill="{colours.fill}" stroke="{colours.edge}" stroke-width="1.5"')
    return body + _circle(at, 16, f'fill="none" stroke="{colours.ring}" stroke-width="1.5"')


def draw_svg(
    position: Position, situation: Situation = CUBELESS, dice: Dice | None = None, play: Play | None = None
) -> str:
    """With arrows for a play of this position."""
    arrows = [("plain", play)] if play else []
    return Picture(position, situation, dice=sorted(dice or (), reverse=True), arrows=arrows).svg()
