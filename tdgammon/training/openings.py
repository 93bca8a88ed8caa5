"""Where the expert's training games begin, and at what score.

Self-play from the usual start seldom reaches backgames, containment and far primes, though people steer for them.
So some games start from random boards that lead there.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from random import Random

from tdgammon.engine.match_equity import TABLE_LENGTH
from tdgammon.game.board import BAR, CHECKERS, HOME_SIZE
from tdgammon.game.position import Position
from tdgammon.game.situation import Owner, Situation

_START = {24: 2, 13: 5, 8: 3, 6: 5}


class _Layout:
    """A board being set up. Sides are 0 and 1, each in its own numbering."""

    def __init__(self, random: Random, start: dict[int, int] | None = None) -> None:
        self.random, self.sides = random, (Counter(start), Counter(start))

    def add(self, side: int, count: int, points: Iterable[int], stack: int = 1) -> None:
        """Put checkers on random free points among these, `stack` at a time, or on the bar if none is free."""
        free = [point for point in points if point == BAR or not self.sides[1 - side][BAR - point]] or [BAR]
        for left in range(count, 0, -stack):
            self.sides[side][self.random.choice(free)] += min(stack, left)

    def fill(self, side: int, points: Iterable[int], stack: int = 1, off: int = 0) -> None:
        self.add(side, CHECKERS - off - self.sides[side].total(), points, stack)

    def lift(self, side: int, count: int, highest: int = BAR) -> None:
        for point in self.random.sample([point for point in self.sides[side].elements() if point <= highest], count):
            self.sides[side][point] -= 1

    def position(self) -> Position:
        return Position.from_counts(*self.random.sample(self.sides, 2))


def _usual(_: Random) -> Position:
    return Position.start()


def _scattered(random: Random) -> Position:
    """The usual start with some of each side's checkers, or all of them, moved anywhere."""
    layout = _Layout(random, _START)
    for side in 0, 1:
        layout.lift(side, random.choice([2, 4, 6, 8, 10, CHECKERS]))
    for side in 0, 1:
        layout.fill(side, range(random.choice([1, 3, 3, 13]), BAR), random.choice([1, 2, 2]))
    return layout.position()


def _backgame(random: Random) -> Position:
    """Early: many checkers have been hit. Or late: two or three deep points face an opponent who is coming home."""
    if random.random() < 0.4:
        layout = _Layout(random, _START)
        for side, count in (0, random.randint(2, 8)), (1, random.randint(0, 1)):
            layout.lift(side, count, highest=13)
            layout.fill(side, range(20, BAR))
        return layout.position()
    layout = _Layout(random)
    layout.sides[0].update(dict.fromkeys(random.sample(range(20, BAR), random.choice([1, 2, 2, 2, 3])), 2))
    layout.add(1, 2, [6], 2)
    layout.add(0, 2, [6], 2)
    layout.add(1, 8, range(3, random.choice([8, 10, 14])), 2)
    layout.add(0, 4, range(3, 9), 2)
    layout.fill(1, range(4, random.choice([9, 14, 18])))
    layout.fill(0, range(3, random.choice([9, 14, 19, BAR])))
    return layout.position()


def _containment(random: Random) -> Position:
    """One side has been hit while bearing off, or soon may be. The other's checkers are anywhere."""
    layout, off = _Layout(random), random.randint(0, 12)
    hit = random.choice([0, 1, 1, 1, 2])
    layout.add(1, hit, [BAR, BAR, 24, 23, 22])
    layout.add(0, 0 if hit else random.randint(1, 4), [24, 24, 23], 2)
    layout.fill(1, range(1, random.randint(3, HOME_SIZE) + 1), random.choice([1, 2]), off)
    for point in random.sample(range(1, 9), random.randint(0, 5)):
        layout.add(0, 2 * (not layout.sides[1][BAR - point]), [point], 2)
    layout.fill(0, range(random.choice([1, 4, 7]), random.choice([13, 19, BAR])))
    return layout.position()


def _primed(random: Random, front: int, length: int, caught: int, most_room: int) -> Position:
    """The primed side's other checkers are on some of its lowest points, or off."""
    layout = _Layout(random)
    layout.sides[0].update(dict.fromkeys(range(front, front + length), 2))
    layout.add(1, caught, range(BAR + 1 - front, BAR + 1))
    room = min(random.randint(2, most_room), BAR - front - length)
    layout.fill(1, range(1, room + 1), off=random.randint(0, 8) * (room <= HOME_SIZE and random.random() < 0.3))
    layout.fill(0, range(front, BAR))
    return layout.position()


def _prime(random: Random) -> Position:
    """Four to six points in a row, anywhere, with one to three opposing checkers behind them."""
    length = random.choice([4, 5, 6, 6])
    return _primed(random, random.randint(2, BAR - 1 - length), length, random.choice([1, 1, 2, 3]), 12)


def _far_prime(random: Random) -> Position:
    """A full prime with a long way to roll, against a side that has nothing else left to move."""
    return _primed(random, random.randint(8, 17), 6, random.choice([1, 1, 1, 2]), 4)


STARTS: dict[str, Callable[[Random], Position]] = {
    "usual": _usual,
    "scattered": _scattered,
    "backgame": _backgame,
    "containment": _containment,
    "prime": _prime,
    "far_prime": _far_prime,
}


def any_situation(random: Random) -> Situation:
    """Money play under any rules, or a match score. Scores near the end of a match differ most, and come most often."""
    if random.random() < 0.35:
        jacoby = random.random() < 0.6
        return Situation(jacoby=jacoby, beavers=random.random() < 0.5 and jacoby)
    needs = [min(1 + int(random.expovariate(1 / random.choice([3, 3, 8]))), TABLE_LENGTH) for _ in range(2)]
    crawford = min(needs) == 1 and random.random() < 0.5
    # A search values the higher cubes too, but plays as the cube stands.
    cube = 1 if crawford else random.choice([1, 1, 1, 2, 2, 4] if min(needs) > 4 else [1, 1, 1, 2])
    owner = Owner.CENTRE if cube == 1 else random.choice([Owner.ME, Owner.THEM])
    length = max(needs)
    return Situation(cube, owner, length, length - needs[0], length - needs[1], crawford)
