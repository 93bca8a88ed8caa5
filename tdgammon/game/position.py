"""Positions and plays as immutable Python values. Everything that reaches a kernel is checked here."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from tdgammon.errors import AmbiguousPlayError, IllegalPlayError, PositionError, check_whole
from tdgammon.game.board import BAR, CHECKERS, OFF, SLOTS, START, THEIRS, in_contact, points_won, turned
from tdgammon.game.moves import DIE_BITS, DIE_MASK, HOP_BITS, HOP_MASK, Plays, find_plays, hop_source, moved, new_plays
from tdgammon.game.notation import Hop, explain_illegal, read_routes, write_hops
from tdgammon.game.packing import FAULTS, ID_LENGTH, UNREADABLE, complete, read_id, write_id
from tdgammon.jit import kernel, maker, unchecked
from tdgammon.objects import (
    AnyObject,
    Object,
    contents_of,
    new_bytes,
    new_instance,
    new_int,
    new_list,
    new_text,
    put,
    scratch_bytes,
    shared,
    utf8_of,
)
from tdgammon.vectors import Array, load, store

Dice = tuple[int, int]

_ROLLS = {(die, other): (die, other) for die in range(1, 7) for other in range(1, 7)}


def check_dice(dice: Sequence[int]) -> Dice:
    """The dice as two plain ints from 1 to 6."""
    try:
        return _ROLLS[tuple(dice)]  # type: ignore[index]
    except KeyError, TypeError:
        raise PositionError(f"dice are two numbers from 1 to 6, such as (3, 1), not {dice!r}") from None


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.plays = new_plays()
        self.hops, self.boards = self.plays.hops, self.plays.boards
        self.board = np.zeros(SLOTS, np.int8)
        self.address = int(self.plays)


class _Makers:
    """Compiled or loaded when first used."""

    @cached_property
    def plays(self) -> Callable[..., list[Play]]:
        return unchecked(_list_plays, _scratch.plays, *[AnyObject()] * 3, 1, 1)

    @cached_property
    def position(self) -> Callable[..., Position | int]:
        return unchecked(_position_from, AnyObject(), AnyObject())

    @cached_property
    def id(self) -> Callable[[bytes], str]:
        return unchecked(_id_of, AnyObject())


_scratch, _make = _Scratch(), _Makers()


@maker
def _list_plays(plays: Plays, kind: Object, position: Object, board: Object, die: int, other_die: int) -> Object:
    """A game that is over has none."""
    counts = load(contents_of(board), 0, SLOTS)
    first, last = (
        (0, 0) if points_won(counts) or points_won(turned(counts)) else find_plays(plays, counts, die, other_die)
    )
    listed = new_list(last - first)
    for row in range(first, last):
        put(listed, row - first, new_instance(kind, (new_int(plays.hops[row]), shared(position))))
    return listed


@maker
def _position_from(kind: Object, text: Object) -> Object:
    """Or else the index of the ID's fault."""
    counts = scratch_bytes(SLOTS)
    fault = read_id(utf8_of(text), counts)
    return new_int(fault) if fault else new_instance(kind, (new_bytes(counts),))


@maker
def _id_of(board: Object) -> Object:
    text = scratch_bytes(16)
    write_id(contents_of(board), text)
    return new_text(text[:ID_LENGTH])


@kernel
def _find_plays(plays: Plays, board: bytes, die: int, other_die: int) -> tuple[int, int]:
    return find_plays(plays, load(board, 0, SLOTS), die, other_die)


@kernel
def _write_result(before: bytes, hops: int, after: Array) -> None:
    board = load(before, 0, SLOTS)
    while hops:
        board = moved(board, hop_source(hops), hops & DIE_MASK)
        hops >>= HOP_BITS
    store(after, 0, turned(board))


@kernel
def _points_won(board: bytes) -> int:
    return points_won(load(board, 0, SLOTS))


@kernel
def _in_contact(board: bytes) -> bool:
    return in_contact(load(board, 0, SLOTS))


class Position:
    """Where the checkers stand, seen from the side on roll. Immutable and hashable.

    Build one with `start`, `from_id` or `from_counts`. The constructor takes an ID, or the 64 bytes of a `board`.
    """

    __slots__ = ("_board",)  # `_position_from` fills it too.
    _board: bytes

    def __init__(self, board: str | bytes) -> None:
        if not isinstance(board, bytes) or len(board) != SLOTS:
            self._board = self.from_id(board.decode("latin-1") if isinstance(board, bytes) else board)._board
            return
        sides = (dict(enumerate(board[first + 1 : first + BAR + 1], 1)) for first in (0, THEIRS))
        self._board = self.from_counts(*sides)._board
        if self._board != board:
            raise PositionError(f"impossible position: a side's checkers do not add up to {CHECKERS}")

    @classmethod
    def start(cls) -> Position:
        return trusted_position(START.tobytes())

    @classmethod
    def from_counts(cls, mine: Mapping[int, int], theirs: Mapping[int, int]) -> Position:
        """From {point: checkers} for each side, in that side's own numbering. 25 is the bar; the rest are off."""
        for point, count in (*mine.items(), *theirs.items()):
            if point not in range(1, BAR + 1) or count not in range(CHECKERS + 1):
                raise PositionError(f"points run from 1 to 25 and hold 0 to 15 checkers, not {count!r} on {point!r}")
        counts = np.zeros(SLOTS, np.int8)
        for first_slot, side in (0, mine), (THEIRS, theirs):
            counts[[first_slot + int(point) for point in side]] = list(side.values())
        if fault := complete(counts):
            raise PositionError(f"impossible position: {FAULTS[fault]}")
        return trusted_position(counts.tobytes())

    @staticmethod
    def from_id(text: str) -> Position:
        """From a GNU Backgammon Position ID."""
        try:
            found = _make.position(Position, text.strip())
        except AttributeError, TypeError, UnicodeError:
            found = UNREADABLE
        if found.__class__ is Position:
            return found  # type: ignore[return-value]
        if found == UNREADABLE:
            raise PositionError(f"{text!r:.60} is not a Position ID, which is 14 characters such as 4HPwATDgc/ABMA")
        raise PositionError(f"impossible position {text.strip()}: {FAULTS[found]}")  # type: ignore[index]

    @property
    def board(self) -> bytes:
        """The 64 slots that `tdgammon.game.board` describes."""
        return self._board

    @property
    def id(self) -> str:
        """The GNU Backgammon Position ID."""
        return _make.id(self._board)

    @property
    def mine(self) -> tuple[int, ...]:
        """The mover's checkers by point: index 0 is off and 25 is the bar."""
        return tuple(self._board[: BAR + 1])

    @property
    def theirs(self) -> tuple[int, ...]:
        """The opponent's checkers, in the opponent's own numbering."""
        return tuple(self._board[THEIRS : THEIRS + BAR + 1])

    @property
    def pips(self) -> tuple[int, int]:
        """The pip counts: the mover's, then the opponent's."""
        mine, theirs = (sum(point * count for point, count in enumerate(side)) for side in (self.mine, self.theirs))
        return mine, theirs

    @property
    def in_contact(self) -> bool:
        """Whether a hit is still possible. If not, the game is a race."""
        return _in_contact(self._board)

    @property
    def is_over(self) -> bool:
        return self._board[THEIRS + OFF] == CHECKERS or self._board[OFF] == CHECKERS

    @property
    def points(self) -> int:
        """What the side on roll has won, without the cube: 0 during play, and -1, -2 or -3 after losing."""
        return _points_won(self._board) - _points_won(self.turned()._board) if self.is_over else 0

    def turned(self) -> Position:
        """The same checkers with the other side on roll."""
        return trusted_position(self._board[THEIRS:] + self._board[:THEIRS])

    def check_unfinished(self) -> bytes:
        """The board for a kernel that needs a game in progress."""
        if self._board[OFF] == CHECKERS or self._board[THEIRS + OFF] == CHECKERS:
            raise PositionError(f"the game is over in position {self.id}")
        return self._board

    def _find(self, dice: Sequence[int]) -> slice:
        die, other_die = check_dice(dice)
        first, last = _find_plays(_scratch.plays, self.check_unfinished(), die, other_die)
        return slice(first, last)

    def legal_plays(self, dice: Sequence[int]) -> list[Play]:
        """One play per distinct result. A blocked player has one, with no hops."""
        try:  # Here a call to a check would be a tenth of the time.
            die, other_die = _ROLLS[dice]  # type: ignore[index]
        except KeyError, TypeError:
            die, other_die = check_dice(dice)
        plays = _make.plays(_scratch.address, Play, self, self._board, die, other_die)
        if not plays:
            self.check_unfinished()
        return plays

    def parse_play(self, text: str, dice: Sequence[int]) -> Play:
        """The legal play that this notation describes, such as `8/5 6/5` or `bar/22* 13/10(2)`."""
        rows, routes = self._find(dice), read_routes(text)
        wanted = list(self._board[: BAR + 1])
        for route in routes:
            wanted[route[0]] -= 1
            wanted[route[-1]] += 1
        fitting = []
        if min(wanted) >= 0:
            side, boards = bytes(wanted), _scratch.boards[rows].tobytes()
            at = boards.find(side)
            while at >= 0:
                fitting += [at] * (at % SLOTS == 0)
                at = boards.find(side, at + 1)
        # Blots where the text lands are hit. Others are hit only if every route must.
        for route in routes:
            for point in route[1:]:
                if point != OFF and self._board[THEIRS + BAR - point] == 1:
                    fitting = [at for at in fitting if not boards[at + THEIRS + BAR - point]]
        if len(fitting) > 1:
            blots = [slot for slot in range(THEIRS + 1, THEIRS + BAR) if self._board[slot] == 1]
            hits = {at: {slot for slot in blots if not boards[at + slot]} for at in fitting}
            fitting = [at for at in fitting if not any(hits[other] < hits[at] for other in fitting)]
        plays = [trusted_play(self, _scratch.hops.item(rows.start + at // SLOTS)) for at in fitting]
        if len(plays) > 1:
            raise AmbiguousPlayError(f"{text.strip()} could be {' or '.join(map(str, plays))}")
        if not plays:
            legal = self.legal_plays(dice)[0].hops
            raise IllegalPlayError(explain_illegal(self.mine, self.theirs, routes, check_dice(dice), legal))
        return plays[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self._board == other._board

    def __hash__(self) -> int:
        return hash(self._board)

    def __repr__(self) -> str:
        return f"Position.from_id({self.id!r})"

    def _repr_svg_(self) -> str:
        return _notebook_picture(self)


class Play:
    """One legal way to play a roll. Plays from one position are equal when their results are.

    They come from `Position.legal_plays` and `parse_play`. The constructor takes a kernel's packed hops.
    """

    __slots__ = ("_packed", "_position")  # `_list_plays` fills them too.

    def __init__(self, position: Position, packed: int) -> None:
        self._position, self._packed = check_position(position), check_whole("a play's packed hops", packed, 0, 2**63)
        # A play of one hop may have left either die unused, so every roll is tried.
        if not any(packed in _scratch.hops[position._find(dice)].tolist() for dice in _ROLLS):
            raise IllegalPlayError(f"no roll has the play {packed} in position {position.id}: use legal_plays")

    @property
    def position(self) -> Position:
        """The position before the play."""
        return self._position

    @property
    def result(self) -> Position:
        """The position after the play, with the opponent on roll."""
        board = _scratch.board
        _write_result(self._position._board, self._packed, board)
        return trusted_position(board.tobytes())

    @property
    def hops(self) -> tuple[Hop, ...]:
        """A hop for each die used, in an order in which they can be played."""
        hops: list[Hop] = []
        packed, board = self._packed, self._position._board
        while packed:
            source, die = (packed & HOP_MASK) >> DIE_BITS, packed & DIE_MASK
            target = max(source - die, OFF)
            hit = target != OFF and board[THEIRS + BAR - target] == 1 and all(hop.target != target for hop in hops)
            hops.append(Hop(source, target, die, hit))
            packed >>= HOP_BITS
        return tuple(hops)

    def is_legal(self, dice: Sequence[int]) -> bool:
        """Whether these dice can be played this way."""
        position = self._position
        return self._packed in _scratch.hops[position._find(dice)].tolist() or self in position.legal_plays(dice)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Play) or self._position != other._position:
            return False
        return self._packed == other._packed or self.result == other.result

    def __hash__(self) -> int:
        return hash(self.result)

    def __str__(self) -> str:
        return write_hops(self.hops)

    def __repr__(self) -> str:
        return f"<Play {self} from {self._position.id}>"

    def _repr_svg_(self) -> str:
        return _notebook_picture(self._position, self)


def _notebook_picture(position: Position, play: Play | None = None) -> str:
    # The drawing imports this module, so it can only be fetched when a notebook asks.
    from tdgammon.formats.svg import draw_svg

    return draw_svg(position, play=play).replace("<svg ", '<svg width="420" ', 1)


def check_position(position: object) -> Position:
    """Return `position` if it is one."""
    if not isinstance(position, Position):
        raise PositionError(f"{position!r:.60} is not a Position: build one with Position.from_id")
    return position


_blank = object.__new__


def trusted_position(board: bytes) -> Position:
    """A position from the 64 bytes that one of our kernels wrote, unchecked."""
    position = _blank(Position)
    position._board = board
    return position


def trusted_play(position: Position, packed: int) -> Play:
    """A play from the packed hops that one of our kernels found for this position, unchecked."""
    play = _blank(Play)
    play._position = position
    play._packed = packed
    return play
