"""The IDs that players paste: GNU Backgammon's `PositionID:MatchID`, and eXtreme Gammon's XGID."""

import base64
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from tdgammon.errors import PositionError, SettingError
from tdgammon.formats.boards import from_letters, to_letters
from tdgammon.formats.transcript import UNLIMITED_CUBE
from tdgammon.game.position import Dice, Position, check_dice
from tdgammon.game.situation import CUBELESS, MAX_CUBE, MONEY_GAME, Owner, Situation
from tdgammon.game.state import Action, Phase, State, on_roll

MAX_PASTED = 20_000

# The Match ID's fields in order, from the lowest bit, with their widths.
_FIELDS = {"cube": 4, "owner": 2, "on_roll": 1, "crawford": 1, "state": 3, "deciding": 1, "doubled": 1, "resigned": 2}
_FIELDS |= {"die": 3, "other_die": 3, "length": 15, "score0": 15, "score1": 15, "no_jacoby": 1}
_CENTRED = 3
_PLAYING = 1
_OFFERS = "DBR"  # An XGID's dice when the cube has been turned once, twice or three times.

_FLAGS = re.IGNORECASE | re.ASCII
_XGID = re.compile(
    r"(?<![-A-Za-z])([-A-Oa-o]{26}):(\d\d?):(-1|0|1):(-?1):([1-6]{2}|00|[DBR]):"
    r"(\d{1,5}):(\d{1,5}):([0-3]):(\d{1,5})(?::(\d{1,5}))?(?!\w|:\S)",
    re.ASCII,
)
_POSITION_ID = re.compile(r"(?<![\w+/])([a-z0-9+/]{14})(?![\w+/])", _FLAGS)
_LABEL = re.compile(r"(?:gnubg|position) ?id[ :=]+$", _FLAGS)
# A Match ID follows a colon or its label, and is then checked, or else follows a space if it looks like one.
_MATCH_ID = re.compile(
    r" ?: ?([\w+/]+)|.{0,200}?\b(?i:match ?id)[ :=]+([\w+/]+)| (?=\S*A)([A-Za-z0-9+/]{12})(?![\w+/])", re.ASCII
)
_TYPED_DICE = re.compile(r"[\"']? (\(?\d\D{0,2}\d?\)?)")


class Scene(NamedTuple):
    """A moment of a game, from the side on roll. `dice` is None before the roll."""

    position: Position
    situation: Situation = CUBELESS
    dice: Dice | None = None

    @property
    def id(self) -> str:
        """`PositionID:MatchID`, with the side on roll as gnubg's player 1. Without a cube, the Position ID alone."""
        return self._id(doubled=False)

    def _id(self, doubled: bool) -> str:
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
            **{"on_roll": 1, "state": _PLAYING, "doubled": doubled, "deciding": not doubled},
        }
        packed = 0
        for name, width in reversed(_FIELDS.items()):
            packed = packed << width | values.get(name, 0)
        return f"{self.position.id}:{base64.b64encode(packed.to_bytes(9, 'little')).decode()}"

    @property
    def xgid(self) -> str:
        """With the side on roll as X. A game without a cube has one whose limit is 1."""
        situation, dice = self.situation, "".join(map(str, sorted(self.dice or (0, 0), reverse=True)))
        limit = 1 if situation.owner is Owner.NOBODY else min(situation.cube_limit, UNLIMITED_CUBE)
        cube = situation.cube.bit_length() - 1, {Owner.ME: 1, Owner.THEM: -1}.get(situation.owner, 0)
        scores = (min(max(score, 0), 99_999) for score in (situation.my_score, situation.their_score))
        rules = int(situation.crawford) if situation.length else situation.jacoby + 2 * situation.beavers
        fields = to_letters(self.position), *cube, 1, dice, *scores, rules, situation.length, limit.bit_length() - 1
        return "XGID=" + ":".join(map(str, fields))

    @property
    def state(self) -> State:
        """This moment with player 0 on roll."""
        state = on_roll(0, self.position, self.situation)
        return state._replace(phase=Phase.PLAY, dice=self.dice) if self.dice else state


def scene_of(state: State) -> Scene:
    return Scene(state.position, state.situation, state.dice)


class Question(NamedTuple):
    """A scene, and whatever awaits an answer in it."""

    scene: Scene
    doubles: int = 0  # 1 after a double by the side on roll, 2 after a beaver, 3 after a raccoon.
    resignation: Action | None = None  # Player 0 is on roll.

    @property
    def state(self) -> State:
        state = self.scene.state
        for kind in ("double", "beaver", "raccoon")[: self.doubles]:
            state = state.after(Action(kind, state.actor))  # type: ignore[arg-type]
        return state.after(self.resignation) if self.resignation else state


def id_of(state: State) -> str:
    """GNU Backgammon's ID, with any first double on the table."""
    return scene_of(state)._id(doubled=state.phase is Phase.DOUBLED and not state.redoubles)


def xgid_of(state: State) -> str:
    """With any double, beaver or raccoon on the table. `find_question` gives it back, with player 0 on roll."""
    if state.resignation:
        return xgid_of(state.resignation[1])
    if state.phase is not Phase.DOUBLED:
        return scene_of(state).xgid
    # The ID holds the cube as it stood before the first of these turns. It has no letter for a fourth.
    situation, redoubles = state.situation, min(state.redoubles, len(_OFFERS) - 1)
    if redoubles:
        cube = situation.cube >> redoubles
        situation = replace(situation, cube=cube, owner=Owner.ME if cube > 1 else Owner.CENTRE)
    fields = Scene(state.position, situation).xgid.split(":")
    return ":".join([*fields[:4], _OFFERS[redoubles], *fields[5:]])


def read_dice(text: str) -> Dice:
    """A roll as players type it: `31`, `3-1`, `3 1` or `3,1`."""
    if not (found := re.fullmatch(r"\(?([1-6])\s*[-,/:]?\s*([1-6])\)?", text.strip())):
        raise PositionError(f"dice are two numbers from 1 to 6, such as 31, not {text!r:.40}")
    return int(found[1]), int(found[2])


def _from_match_id(position: Position, text: str) -> Question:
    if not re.fullmatch("[A-Za-z0-9+/]{12}", text):
        raise PositionError(f"{text!r:.40} is not a Match ID, which is 12 characters such as cIkFAAAAAAAE")
    packed, field = int.from_bytes(base64.b64decode(text), "little"), {}
    for name, width in _FIELDS.items():
        packed, field[name] = divmod(packed, 1 << width)
    if field["state"] > _PLAYING:
        raise PositionError(f"the game is over, by the Match ID {text}")
    me, length = field["on_roll"], field["length"]
    owner = {me: Owner.ME, 1 - me: Owner.THEM, _CENTRED: Owner.CENTRE}.get(field["owner"])
    if owner is None:
        raise PositionError(f"the Match ID {text} gives the cube to nobody")
    cube, doubles = 1 << field["cube"], field["doubled"]
    # After a beaver the cube stands doubled, and the doubler must decide again.
    beavered = bool(doubles and field["deciding"] == me and owner is Owner.THEM and not length and cube > 1)
    if beavered or (doubles and owner is Owner.THEM and not length and cube > 2):
        doubles += 1 if beavered else 2
        cube >>= doubles - 1
        owner = Owner.ME if cube > 1 else Owner.CENTRE
    rules = bool(field["crawford"]), not field["no_jacoby"], doubles > 1
    situation = Situation(cube, owner, length, field[f"score{me}"], field[f"score{1 - me}"], *rules)
    dice = field["die"], field["other_die"]
    resignation = Action("resign", int(field["deciding"] == me), points=field["resigned"])
    scene = Scene(position, situation, check_dice(dice) if any(dice) and not doubles else None)
    return Question(scene, doubles, resignation if field["resigned"] else None)


def _from_xgid(board: str, *fields: str) -> Question:
    cube, owner, turn, x_score, o_score, rules, length = (int(field) for field in fields[:3] + fields[4:-1])
    holder = {0: Owner.CENTRE, 1: Owner.ME, -1: Owner.THEM}[owner]
    crawford = jacoby = bool(rules & 1)  # Each counts only in its own kind of game.
    doubles, limit = _OFFERS.find(fields[3]) + 1, 1 << min(max(int(fields[-1] or 99), cube), 99)
    position, beavers = from_letters(board), bool(rules & 2) or doubles > 1
    limit = limit if limit < UNLIMITED_CUBE else MAX_CUBE
    situation = Situation(
        min(1 << cube, 2 * MAX_CUBE), holder, length, x_score, o_score, crawford, jacoby, beavers, limit
    )
    dice = read_dice(fields[3]) if fields[3][0] in "123456" else None
    scene = Scene(position, situation, dice) if turn == 1 else Scene(position.turned(), situation.turned(), dice)
    return Question(scene, doubles)


def _is_exact(word: str) -> bool:
    """Any long word has the look of a Position ID, but hardly one is a possible position with its padding right."""
    with suppress(PositionError):
        return Position.from_id(word).id == word
    return False


def _gnubg_ids(plain: str) -> list[tuple[Question, int]]:
    found = []
    for word in _POSITION_ID.finditer(plain):
        is_labelled = _LABEL.search(plain[max(word.start() - 20, 0) : word.start()])
        opens_the_text = not word.start() and not word[1][1:].islower()
        if not (is_labelled or opens_the_text or _is_exact(word[1])):
            continue
        position, rest = Position.from_id(word[1]), _MATCH_ID.match(plain, word.end())
        question = _from_match_id(position, next(filter(None, rest.groups()))) if rest else Question(Scene(position))
        found.append((question, (rest or word).end()))
    return found


def find_question(text: str) -> Question:
    """The ID in whatever was pasted, perhaps followed by dice that replace its own.

    A Position ID alone is a game without a cube.
    """
    if len(text) > MAX_PASTED:
        raise PositionError(f"the text is longer than the limit of {MAX_PASTED:,} characters")
    plain = " ".join(unquote(text).split())
    try:
        found = [(_from_xgid(*each.groups("")), each.end()) for each in _XGID.finditer(plain)] or _gnubg_ids(plain)
    except SettingError as error:
        raise PositionError(f"impossible score or cube in the ID: {error}") from None
    if not found:
        raise PositionError(f"{text!r:.80} holds no Position ID (such as 4HPwATDgc/ABMA), PositionID:MatchID or XGID")
    if len({question for question, _ in found}) > 1:
        raise PositionError("the text holds several different IDs: give one at a time")
    question, end = found[-1]
    typed = _TYPED_DICE.fullmatch(plain, end)
    return Question(question.scene._replace(dice=read_dice(typed[1]))) if typed else question


def read_scene(text: str) -> Scene:
    """The scene of `find_question`."""
    return find_question(text).scene


def read_question(text: str) -> Scene:
    """A scene whose game is not over. With no dice and no Match ID, it is about a centred cube for money."""
    return asked_of(read_scene(text))


def asked_of(scene: Scene) -> Scene:
    scene.position.check_unfinished()
    return scene._replace(situation=MONEY_GAME) if scene.situation is CUBELESS and not scene.dice else scene
