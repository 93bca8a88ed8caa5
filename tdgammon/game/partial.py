"""A play made a hop at a time, as at a real board: where the checkers stand so far, and what may move next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from tdgammon.errors import IllegalPlayError
from tdgammon.game.board import BAR, OFF, SLOTS, open_points
from tdgammon.game.moves import sources
from tdgammon.game.notation import Hop, Route, read_routes
from tdgammon.game.position import Dice, Play, Position
from tdgammon.jit import kernel
from tdgammon.vectors import load


@kernel
def _sources(counts: bytes, die: int) -> int:
    board = load(counts, 0, SLOTS)
    return sources(board, die, open_points(board))


def shifted(position: Position, routes: Sequence[Route]) -> Position:
    """The checkers moved as told, whatever the dice, hitting any blots where they land. The same side is on roll."""
    mine, theirs = list(position.mine), list(position.theirs)
    for route in sorted(routes, reverse=True):
        for source, target in pairwise(route):
            if not mine[source] or (target != OFF and theirs[BAR - target] > 1):
                raise IllegalPlayError(f"point {target} is blocked" if mine[source] else f"point {source} is empty")
            mine[source] -= 1
            mine[target] += 1
            if target != OFF and theirs[BAR - target]:
                theirs[BAR - target], theirs[BAR] = 0, theirs[BAR] + 1
    return Position.from_counts(dict(enumerate(mine[1:], 1)), dict(enumerate(theirs[1:], 1)))


@dataclass(frozen=True)
class PartialPlay:
    """The hops so far, each of which leaves a legal whole play to finish."""

    position: Position
    dice: Dice
    hops: tuple[Hop, ...] = ()

    @cached_property
    def board(self) -> Position:
        """Where the checkers stand now, still seen by the mover."""
        return shifted(self.position, [hop[:2] for hop in self.hops])

    @property
    def dice_left(self) -> tuple[int, ...]:
        left = sorted(self.dice, reverse=True) * (2 if self.dice[0] == self.dice[1] else 1)
        for hop in self.hops:
            left.remove(hop.die)
        return tuple(left)

    @cached_property
    def play(self) -> Play | None:
        """The whole play, once no hop is left to make."""
        plays = self.position.legal_plays(self.dice)
        if len(self.hops) < len(plays[0].hops) and not self.board.is_over:
            return None
        return next((play for play in plays if play.result == self.board.turned()), None)

    def _hops_of(self, die: int) -> list[Hop]:
        theirs, mask = self.board.theirs, _sources(self.board.board, die)
        targets = {source: max(source - die, OFF) for source in range(BAR, OFF, -1) if mask >> source & 1}
        return [Hop(source, to, die, to != OFF and theirs[BAR - to] == 1) for source, to in targets.items()]

    def _onward(self, source: int | None = None) -> Iterator[PartialPlay]:
        for die in () if self.play or self.board.is_over else dict.fromkeys(self.dice_left):
            for hop in self._hops_of(die):
                if source in (None, hop.source):
                    onward = replace(self, hops=(*self.hops, hop))
                    # However a double's hops are ordered, the same number can be played.
                    if self.dice[0] == self.dice[1] or onward.play or any(onward._onward()):
                        yield onward

    @property
    def next_hops(self) -> list[Hop]:
        return [onward.hops[-1] for onward in self._onward()]

    def _journeys(self, source: int) -> Iterator[PartialPlay]:
        for onward in self._onward(source):
            yield onward
            if (target := onward.hops[-1].target) != OFF:
                yield from onward._journeys(target)

    def landings(self, source: int) -> dict[int, PartialPlay]:
        """Wherever a checker can go, by one die or several. It hits on the way only if every route must."""
        found: dict[int, PartialPlay] = {}
        for way in sorted(self._journeys(source), key=lambda way: (way.board.theirs[BAR], len(way.hops))):
            found.setdefault(way.hops[-1].target, way)
        return found

    def moved(self, source: int, target: int) -> PartialPlay:
        """With one checker moved to one of its `landings`."""
        if not (way := self.landings(source).get(target)):
            raise IllegalPlayError(f"no legal play goes on from {source} to {target}")
        return way

    def hopped(self, source: int, die: int) -> PartialPlay:
        """With one checker moved by this very die, which matters where either would bear it off."""
        if not (way := next((way for way in self._onward(source) if way.hops[-1].die == die), None)):
            raise IllegalPlayError(f"no legal play goes on from {source} with a {die}")
        return way

    def typed(self, text: str) -> PartialPlay:
        """With the moves that this notation describes."""
        partial = self
        for route in sorted(read_routes(text), reverse=True):
            for source, target in pairwise(route):
                partial = partial.moved(source, target)
        return partial
