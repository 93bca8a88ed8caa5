"""What the page asks about a board: its picture, what may move on it, and the position that a person sets up."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from tdgammon.coach.documents import Document
from tdgammon.errors import PlayError, PositionError, TDGammonError
from tdgammon.formats.ids import Question, Scene, asked_of, find_question, id_of, xgid_of
from tdgammon.formats.svg import Checkers, Picture
from tdgammon.game.board import BAR, CHECKERS
from tdgammon.game.partial import PartialPlay
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, MAX_CUBE, MONEY_GAME, Owner, Situation
from tdgammon.game.state import Phase, State

Seat = Literal[0, 1]
Die = Literal[1, 2, 3, 4, 5, 6]
Arrows = Annotated[list[tuple[Literal["plain", "best", "worse"], str]], Meta(max_length=3)]
Counts = Annotated[list[Annotated[int, Meta(ge=0, le=CHECKERS)]], Meta(min_length=BAR + 1, max_length=BAR + 1)]


class Facing(Struct):
    mirrored: bool = False  # Home is on the left.


class View(Struct):
    """An XGID has player 0 on roll, and `viewer` is the player at the bottom."""

    xgid: str
    viewer: Seat = 0
    mirrored: bool = False
    arrows: Arrows = []


class Hand(Struct):
    """A play in the making: a source and a die for each hop so far, and then perhaps some typed notation."""

    xgid: str
    mirrored: bool = False
    hops: list[tuple[int, int]] = []
    typed: str | None = None
    swapped: bool = False  # The smaller die comes first.
    arrows: Arrows = []  # They show until a checker moves.


class Draft(Struct):
    """A position being set up, from the side on roll. It may be impossible for now."""

    mine: Counts
    theirs: Counts
    dice: tuple[Die, Die] | None
    doubles: Literal[0, 1, 2, 3]
    cube: int
    owner: Owner
    length: int
    my_score: int
    their_score: int
    crawford: bool
    jacoby: bool
    beavers: bool
    mirrored: bool = False


class Pasted(Struct):
    text: str


def _question(text: str) -> Question:
    """An XGID has a game without a cube as one whose limit is 1."""
    question = find_question(text)
    scene = question.scene
    if scene.situation.cube_limit == 1:
        scene = scene._replace(situation=replace(scene.situation, owner=Owner.NOBODY, cube_limit=MAX_CUBE))
    return Question(scene, question.doubles)


def read_state(xgid: str) -> State:
    """An unfinished game's moment, without any resignation on the table."""
    question = _question(xgid)
    question.scene.position.check_unfinished()
    return question.state


def picture_of(state: State, viewer: int, mirrored: bool) -> Picture:
    offered = 2 * state.situation.cube * (state.phase is Phase.DOUBLED)
    their_turn = (1 - state.actor if offered else state.turn) != viewer
    dice = sorted(state.dice or (), reverse=True)
    return Picture(*state.seen_by(viewer), their_turn, dice, offered=offered, mirrored=mirrored)


def frame(picture: Picture) -> Document:
    """A picture, with the pips of the viewer and then of the other side."""
    sides = picture.checkers.mine, picture.checkers.theirs
    return {"svg": picture.svg(), "pips": [sum(point * count for point, count in enumerate(side)) for side in sides]}


def _arrows(state: State, arrows: Arrows) -> list[tuple[str, Play]]:
    return [(kind, state.position.parse_play(text, state.dice or ())) for kind, text in arrows]


def view(asked: View) -> Document:
    """The points are numbered for the side that moves, as its notation is."""
    state = find_question(asked.xgid).state
    picture = picture_of(state, asked.viewer, asked.mirrored)
    return frame(picture._replace(arrows=_arrows(state, asked.arrows), their_numbers=picture.their_turn))


def start(facing: Facing) -> Document:
    """The starting position. It needs no kernel, and so is there at once on a first run."""
    position = Position.start()
    return frame(Picture(Checkers(position.mine, position.theirs), MONEY_GAME, mirrored=facing.mirrored))


def _with_typed(partial: PartialPlay, text: str) -> PartialPlay:
    """The text may go on from the hops so far, or give the whole play."""
    try:
        return partial.typed(text)
    except PlayError:
        play = partial.position.parse_play(text, partial.dice)
        return PartialPlay(partial.position, partial.dice, play.hops)


def _landings(partial: PartialPlay) -> Document:
    """For each checker that can move, the further hops that take it to each place."""
    return {
        str(source): {
            str(target): [(hop.source, hop.die) for hop in way.hops[len(partial.hops) :]]
            for target, way in partial.landings(source).items()
        }
        for source in dict.fromkeys(hop.source for hop in partial.next_hops)
    }


def hand(asked: Hand) -> Document:
    """`taps` has the die that each checker moves by at one tap, and then any other that it could."""
    state = read_state(asked.xgid)
    if not state.dice:
        raise PlayError(state.phase.value)
    partial = PartialPlay(state.position, state.dice)
    for source, die in asked.hops:
        partial = partial.hopped(source, die)
    partial = partial if asked.typed is None else _with_typed(partial, asked.typed)
    dice = sorted(state.dice * (2 if state.dice[0] == state.dice[1] else 1), reverse=not asked.swapped)
    taps: dict[str, list[int]] = {}
    for hop in sorted(partial.next_hops, key=lambda hop: dice.index(hop.die)):
        taps.setdefault(str(hop.source), []).append(hop.die)
    arrows = [] if partial.hops else _arrows(state, asked.arrows)
    played = dice if partial.play else [hop.die for hop in partial.hops]
    picture = Picture(partial.board, state.situation, False, dice, played, arrows, mirrored=asked.mirrored, zones=True)
    return frame(picture) | {
        "hops": [(hop.source, hop.die) for hop in partial.hops],
        "landings": _landings(partial),
        "taps": taps,
        "may_swap": len(dice) == 2,
        "play": partial.play and str(partial.play),
    }


def read(pasted: Pasted) -> Draft:
    """The position of an ID anywhere in pasted text."""
    question = _question(pasted.text)
    position, situation, dice = asked_of(question.scene)
    rules = {name: getattr(situation, name) for name in vars(MONEY_GAME) if name != "cube_limit"}
    return Draft(list(position.mine), list(position.theirs), dice, question.doubles, **rules)  # type: ignore[arg-type]


def set_up(draft: Draft) -> Document:
    """The draft's picture, and either its IDs or the `problem` that it still has."""
    picture = Picture(Checkers(draft.mine, draft.theirs), CUBELESS, dice=draft.dice or (), mirrored=draft.mirrored)
    try:
        situation = Situation(
            **{name: value for name, value in structs.asdict(draft).items() if name in vars(CUBELESS)}
        )
        picture = picture._replace(situation=situation)
        position = Position.from_counts(*(dict(enumerate(side[1:], 1)) for side in (draft.mine, draft.theirs)))
        if position.is_over:
            raise PositionError("each side needs a checker on the board")
        state = Question(Scene(position, situation, draft.dice), draft.doubles).state
    except TDGammonError as error:
        return frame(picture._replace(zones=True)) | {"problem": str(error), "xgid": None, "id": None}
    picture = picture_of(state, 0, draft.mirrored)._replace(zones=True)
    return frame(picture) | {"problem": None, "xgid": xgid_of(state), "id": id_of(state)}
