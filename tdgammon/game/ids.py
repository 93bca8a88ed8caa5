"""The IDs that players paste: GNU Backgammon's `PositionID:MatchID`, and eXtreme Gammon's XGID."""

import base64
import re
from typing import NamedTuple

from tdgammon.errors import PositionError, SettingError
from tdgammon.game.board import BAR
from tdgammon.game.position import Dice, Position, check_dice
from tdgammon.game.situation import CUBELESS, MAX_CUBE, MONEY_GAME, Owner, Situation

# The Match ID's fields in order, from the lowest bit, with their widths.
_FIELDS = {"cube": 4, "owner": 2, "on_roll": 1, "crawford": 1, "state": 3, "deciding": 1, "doubled": 1, "resigned": 2}
_FIELDS |= {"die": 3, "other_die": 3, "length": 15, "score0": 15, "score1": 15, "no_jacoby": 1}
_CENTRED = 3
_PLAYING = 1
# An XGID's largest cube of 2 to this power means that there is no limit.
_UNLIMITED = 10

_GNUBG_ID = re.compile(
    r"(?:(?:gnubg ?id|(?:gnu backgammon )?position id)[ :=]+)?([\w+/]{14})(?:(?: ?: ?| match id ?: ?| )([\w+/]{12}))?",
    re.IGNORECASE | re.ASCII,
)
_XGID = re.compile(
    r"(?i:xgid ?[=:] ?)?([-A-Oa-o]{26}):(\d\d?):(-1|0|1):(-?1):([1-6]{2}|00|[DBR]):"
    r"(\d{1,5}):(\d{1,5}):([0-3]):(\d{1,5})(?::(\d{1,5}))?",
    re.ASCII,
)


class Scene(NamedTuple):
    """A moment of a game, from the side on roll. `dice` is None before the roll."""

    position: Position
    situation: Situation = CUBELESS
    dice: Dice | None = None

    @property
    def id(self) -> str:
        """`PositionID:MatchID`, with the side on roll as gnubg's player 1. Without a cube, the Position ID alone."""
        situation = self.situation
        if situation.owner is Owner.NOBODY:
            return self.position.id
        values = {
            "cube": situation.cube.bit_length() - 1,
            "owner": {Owner.ME: 1, Owner.THEM: 0}.get(situation.owner, _CENTRED),
            "crawford": situation.crawford,
            "length": situation.length,
            "score0": situation.their_score % 2 ** _FIELDS["score0"],
            "score1": situation.my_score % 2 ** _FIELDS["score1"],
            "no_jacoby": not situation.jacoby,
            **dict(zip(("die", "other_die"), sorted(self.dice or (0, 0), reverse=True), strict=True)),
            **dict.fromkeys(("on_roll", "state", "deciding"), 1),
        }
        packed = 0
        for name, width in reversed(_FIELDS.items()):
            packed = packed << width | values.get(name, 0)
        return f"{self.position.id}:{base64.b64encode(packed.to_bytes(9, 'little')).decode()}"


def read_dice(text: str) -> Dice:
    """A roll as players type it: `31`, `3-1`, `3 1` or `3,1`."""
    if not (found := re.fullmatch(r"\(?([1-6])\s*[-,/:]?\s*([1-6])\)?", text.strip())):
        raise PositionError(f"dice are two numbers from 1 to 6, such as 31, not {text!r:.40}")
    return int(found[1]), int(found[2])


def _from_match_id(position: Position, text: str) -> Scene:
    packed, field = int.from_bytes(base64.b64decode(text), "little"), {}
    for name, width in _FIELDS.items():
        packed, field[name] = divmod(packed, 1 << width)
    if field["state"] > _PLAYING:
        raise PositionError(f"the game is over, by the Match ID {text}")
    me, length = field["on_roll"], field["length"]
    owner = {me: Owner.ME, 1 - me: Owner.THEM, _CENTRED: Owner.CENTRE}.get(field["owner"])
    if owner is None:
        raise PositionError(f"the Match ID {text} gives the cube to nobody")
    rules = bool(length and field["crawford"]), not (length or field["no_jacoby"])
    situation = Situation(1 << field["cube"], owner, length, field[f"score{me}"], field[f"score{1 - me}"], *rules)
    dice = field["die"], field["other_die"]
    return Scene(position, situation, check_dice(dice) if any(dice) else None)


def _from_xgid(board: str, *fields: str) -> Scene:
    cube, owner, turn, x_score, o_score, rules, length, limit = (int(field) for field in fields[:3] + fields[4:])
    if board[0].isupper() or board[BAR].islower():
        raise PositionError("impossible position: the XGID has a checker on the other side's bar")
    x = {point: ord(letter) - ord("A") + 1 for point, letter in enumerate(board) if letter.isupper()}
    o = {BAR - point: ord(letter) - ord("a") + 1 for point, letter in enumerate(board) if letter.islower()}
    holder = {0: Owner.CENTRE, 1: Owner.ME, -1: Owner.THEM}[owner]
    crawford = jacoby = bool(rules & 1)  # Each counts only in its own kind of game.
    largest = MAX_CUBE if limit >= _UNLIMITED else min(1 << max(limit, cube), MAX_CUBE)
    position = Position.from_counts(x, o)
    situation = Situation(
        min(1 << cube, 2 * MAX_CUBE), holder, length, x_score, o_score, crawford, jacoby, bool(rules & 2), largest
    )
    dice = read_dice(fields[3]) if fields[3][0] in "123456" else None
    return Scene(position, situation, dice) if turn == 1 else Scene(position.turned(), situation.turned(), dice)


def read_scene(text: str) -> Scene:
    """Read a Position ID, `PositionID:MatchID` or an XGID. A Position ID alone is a game without a cube."""
    plain = " ".join(text[:500].split()).strip("\"'")
    try:
        if found := _XGID.fullmatch(plain):
            return _from_xgid(*found.groups(str(_UNLIMITED)))
        if (found := _GNUBG_ID.fullmatch(plain)) and "_" not in plain:
            position = Position.from_id(found[1])
            return _from_match_id(position, found[2]) if found[2] else Scene(position)
    except SettingError as error:
        raise PositionError(f"impossible score or cube in {plain}: {error}") from None
    raise PositionError(f"{text!r:.80} is not a Position ID (such as 4HPwATDgc/ABMA), a PositionID:MatchID or an XGID")


def read_question(text: str) -> Scene:
    """An ID, perhaps followed by dice that replace its own. With no dice at all, the question is about the cube."""
    typed = re.fullmatch(r"(.*?\S)\s+(\(?\d\D{0,2}\d?\)?)\s*", text[:500], re.DOTALL)
    scene = read_scene(typed[1])._replace(dice=read_dice(typed[2])) if typed else read_scene(text)
    scene.position.check_unfinished()
    return scene._replace(situation=MONEY_GAME) if scene.situation is CUBELESS and not scene.dice else scene
