"""The board on one line, as FIBS first wrote it and as GNU Backgammon's sockets speak it."""

from dataclasses import replace
from typing import NamedTuple

from tdgammon.errors import PositionError
from tdgammon.formats.boards import from_signed, to_signed
from tdgammon.game.board import BAR
from tdgammon.game.position import Dice, Position, check_dice
from tdgammon.game.situation import MONEY_GAME, Owner, Situation

_NUMBERS = 50
# Where each fact lies among the numbers, which follow the word `board` and two names.
_LENGTH, _SCORES, _POINTS, _TURN, _DICE = 0, slice(1, 3), slice(3, 29), 29, slice(30, 32)
_CUBE, _MAY_DOUBLE, _DOUBLED, _NOT_CRAWFORD = 34, slice(35, 37), 37, slice(48, 50)


class BoardLine(NamedTuple):
    """Seen from the side on roll, which is the doubler while a double awaits its answer."""

    position: Position
    situation: Situation
    dice: Dice | None
    doubled: bool


def fibs_board(
    position: Position, dice: Dice = (0, 0), situation: Situation = MONEY_GAME, doubled: bool = False
) -> str:
    """The one-line board that gnubg's socket reads."""
    points, owner = to_signed(position), situation.owner
    scores = (situation.my_score, situation.their_score) if situation.length else (0, 0)
    # gnubg 1.07 takes the second score for that of the player who must answer.
    scores = scores if doubled else (scores[1], scores[0])
    cube = situation.cube, owner is not Owner.THEM, owner is not Owner.ME, doubled
    after_crawford = not situation.crawford and max(scores) == situation.length - 1
    fields = situation.length, *scores, *points, 1, *dice, *dice, *cube, 1, -1, 0, BAR, *[0] * 6, after_crawford, 0
    return "board:me:you:" + ":".join(map("%d".__mod__, fields))


def read_board_line(line: str, rules: Situation = MONEY_GAME) -> BoardLine:
    """A question that gnubg puts to an external player. It sends no money rules, so `rules` gives them."""
    kind, *fields = line.strip().split(":")
    try:
        numbers = [int(field) for field in fields[2:][-_NUMBERS:]]
    except ValueError:
        numbers = []
    if kind != "board" or len(numbers) != _NUMBERS or abs(numbers[_TURN]) != 1:
        raise PositionError(f"expected board:, two names and {_NUMBERS} numbers, not {line!r:.40}")
    # All is first read as player 1 sees it. That player is named second, unless a double awaits its answer.
    doubled, length = bool(numbers[_DOUBLED]), numbers[_LENGTH]
    scores = numbers[_SCORES][:: 1 if doubled else -1] if length else [0, 0]
    mine, theirs = numbers[_MAY_DOUBLE]
    owner = Owner.CENTRE if bool(mine) == bool(theirs) else Owner.ME if mine else Owner.THEM
    situation = replace(
        rules,
        cube=numbers[_CUBE],
        owner=owner if rules.owner is not Owner.NOBODY else rules.owner,
        length=length,
        my_score=scores[0],
        their_score=scores[1],
        crawford=not any(numbers[_NOT_CRAWFORD]),
    )
    position, dice = from_signed(numbers[_POINTS]), check_dice(numbers[_DICE]) if any(numbers[_DICE]) else None
    position.check_unfinished()
    if numbers[_TURN] < 0:
        position, situation = position.turned(), situation.turned()
    return BoardLine(position, situation, dice, doubled)
