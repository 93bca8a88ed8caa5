"""Move notation as players write it, and plain words for why a play is illegal."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tdgammon.errors import IllegalPlayError, UnreadablePlayError
from tdgammon.game.board import BAR, HOME_SIZE, OFF

NO_MOVE = "no move"
MAX_LENGTH = 200

# The places where one checker starts, touches down and ends.
Route = tuple[int, ...]

_PLACES = {"bar": BAR, "b": BAR, "off": OFF, "o": OFF} | {str(point): point for point in range(BAR + 1)}
# Nearly every word of a match file is one of these, so they are looked up and not parsed.
_PLAIN_HOPS = {f"{a}/{b}": (_PLACES[a], _PLACES[b]) for a in _PLACES for b in _PLACES if _PLACES[a] > _PLACES[b]}
_NO_MOVES = {"", NO_MOVE, "cannot move", "can't move", "pass"}
_LINK = re.compile(r"\s*[/\-\u2013]\s*")
_REPEAT = re.compile(r"\s*\(\s*([1-4])\s*\)")


class Hop(NamedTuple):
    """One checker moved by one die. 25 is the bar and 0 is off."""

    source: int
    target: int
    die: int
    hit: bool


def _name(place: int) -> str:
    return "bar" if place == BAR else "off" if place == OFF else str(place)


def merged(hops: Sequence[Hop]) -> list[Route]:
    """A route for each checker, which stops on the way only where it hits."""
    routes: list[list[int]] = []
    hits = {hop.target for hop in hops if hop.hit}
    for hop in sorted(hops, reverse=True):
        route = next((route for route in routes if route[-1] == hop.source), None)
        if route is None:
            routes.append([hop.source, hop.target])
        else:
            route[len(route) - (hop.source not in hits) :] = [hop.target]
    return list(map(tuple, routes))


def write_hops(hops: Sequence[Hop]) -> str:
    """Standard notation: one checker's hops are merged, and repeats are counted."""
    words, hits = [], {hop.target for hop in hops if hop.hit}
    for stops, count in Counter(merged(hops)).items():
        landings = [_name(place) + "*" * (place in hits) for place in stops[1:]]
        hits -= set(stops[1:])
        words.append("/".join([_name(stops[0]), *landings]) + (f"({count})" if count > 1 else ""))
    return " ".join(words) or NO_MOVE


def plain_hops(hops: Sequence[Hop]) -> str:
    """A word for each die and no marks, as engines write plays: `bar/22 22/21`."""
    return " ".join(f"{_name(hop.source)}/{_name(hop.target)}" for hop in hops)


def read_routes(text: str) -> tuple[Route, ...]:
    """The routes in any of `8/5 6/5`, `8-5,6-5`, `8 5 6 5`, `bar/22*`, `6/off`, `13/10(2)` and `24/18*/13`."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise UnreadablePlayError(f"a play is text of up to {MAX_LENGTH} characters, such as 8/5 6/5")
    if None not in (looked_up := tuple(map(_PLAIN_HOPS.get, text.replace("*", " ").split()))):
        return looked_up  # type: ignore[return-value]
    plain = " ".join(text.lower().replace("*", " ").replace(",", " ").split())
    if plain in _NO_MOVES:
        return ()
    words = iter(_REPEAT.sub(r"x\1 ", _LINK.sub("/", plain)).split())
    routes = []
    for word in words:
        places, _, repeats = (word if "/" in word else f"{word}/{next(words, '')}").partition("x")
        try:
            route = tuple([_PLACES[place] for place in places.split("/")])
            routes += [route] * ("", "1", "2", "3", "4").index(repeats or "1")
        except KeyError, ValueError:
            raise UnreadablePlayError(
                f"cannot read {text.strip()!r}: write from/to for each checker, such as 8/5 6/5, bar/22 or 6/off"
            ) from None
        if any(source <= target for source, target in pairwise(route)):
            raise IllegalPlayError(f"checkers move from high points to low ones, not {'/'.join(map(_name, route))}")
    return tuple(routes)


def explain_illegal(
    mine: Sequence[int], theirs: Sequence[int], routes: Sequence[Route], dice: tuple[int, int], legal: Sequence[Hop]
) -> str:
    """Why these routes are not a legal play. `legal` is the hops of any play that is."""
    roll = f"{max(dice)}-{min(dice)}"
    if not legal:
        return f"there is no legal move with {roll}"
    after = list(mine)
    for route in sorted(routes, reverse=True):
        if not after[route[0]]:
            start = "the bar" if route[0] == BAR else f"point {route[0]}"
            return f"there {'are too few checkers' if mine[route[0]] else 'is no checker'} of yours on {start}"
        if after[BAR] and route[0] != BAR:
            return "a checker on the bar must enter first, as in bar/22"
        for place in route[1:]:
            if place != OFF and theirs[BAR - place] > 1:
                return f"point {place} is blocked"
        after[route[0]] -= 1
        after[route[-1]] += 1
    if after[OFF] > mine[OFF] and any(after[HOME_SIZE + 1 :]):
        return "bearing off needs all your checkers in your home board"
    distances = [route[0] - route[-1] for route in routes]
    if len(legal) == 1 and distances == [min(dice)] != [legal[0].die]:
        return f"when only one die can be played it must be the larger, the {legal[0].die}"
    if not routes or (len(routes) < len(legal) and set(distances) <= set(dice)):
        return f"{roll} must be played as fully as possible: here that is {len(legal)} move{'s' * (len(legal) > 1)}"
    if after[OFF] > mine[OFF]:
        return f"that does not fit {roll}: a die bears off from its own point, or from a lower one if none is higher"
    if len(routes) == 1 and len(legal) > 1 and distances[0] == sum(hop.die for hop in legal):
        return f"the way from {_name(routes[0][0])} to {routes[0][-1]} is blocked"
    return f"moving {' and '.join(map(str, distances))} pips does not fit {roll}"
