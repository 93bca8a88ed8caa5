from contextlib import suppress

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from tdgammon import Owner, Position, Situation
from tdgammon.errors import AmbiguousPlayError, IllegalPlayError, PlayError, PositionError, UnreadablePlayError
from tdgammon.formats.diagram import draw_board
from tdgammon.formats.ids import Scene, read_question, read_scene

START = Position.start()
ON_THE_BAR = Position.from_counts({25: 1, 13: 5, 6: 9}, {3: 1, 6: 2, 15: 1})
BEARING_OFF = Position.from_counts({6: 2, 3: 2}, {1: 2})


@pytest.mark.parametrize(
    ("position", "dice", "meaning", "spellings"),
    [
        (START, (3, 1), "8/5 6/5", ["6/5 8/5", "8-5 6-5", "8/5,6/5", "8 5 6 5", "  8 / 5 ,\t6/5\r\n"]),
        (START, (6, 6), "24/18(2) 13/7(2)", ["13/7 (2) 24/18 24/18", "24 18(2) 13 7(2)"]),
        (START, (6, 5), "24/13", ["24/18/13", "18/13 24/18"]),
        (ON_THE_BAR, (3, 1), "bar/22* 6/5", ["Bar/22 6/5", "B/22* 6/5", "6/5 25/22"]),
        (ON_THE_BAR, (3, 3), "bar/22* 13/10*(2) 6/3", ["bar/22 13/10(2)* 6/3"]),
        (ON_THE_BAR, (5, 5), "bar/10* 13/8", ["Bar/10 13/8"]),
        (BEARING_OFF, (6, 3), "6/off 3/off", ["6/OFF 3/o", "6/0 3/0"]),
    ],
)
def test_plays_as_people_type_them(position, dice, meaning, spellings):
    assert {str(position.parse_play(text, dice)) for text in [meaning, *spellings]} == {meaning}


def test_a_merged_hop_hits_on_the_way_only_if_it_must():
    def hits(theirs):
        return Position.from_counts({13: 1}, theirs).parse_play("13/9", (3, 1)).result.mine[25]

    assert (hits({15: 1}), hits({15: 1, 13: 2})) == (0, 1)
    with pytest.raises(AmbiguousPlayError, match=r"13/10\*/9 or 13/12\*/9"):
        hits({15: 1, 13: 1})


def test_every_play_parses_back():
    for position, dice in reference.random_decisions(1500, seed=4):
        for play in position.legal_plays(dice)[:25]:
            assert position.parse_play(str(play), dice) == play


@pytest.mark.parametrize(
    ("position", "dice", "text", "cause"),
    [
        (START, (3, 1), "7/4 6/5", "no checker of yours on point 7"),
        (START, (3, 1), "13/12 8/5", "point 12 is blocked"),
        (START, (3, 1), "8/5", "as fully as possible"),
        (START, (3, 1), "8/4 6/5", "does not fit 3-1"),
        (START, (3, 1), "5/8 5/6", "high points to low"),
        (START, (6, 1), "6/off 6/5", "home board"),
        (ON_THE_BAR, (3, 1), "13/10 6/5", "must enter first"),
        (BEARING_OFF, (5, 4), "3/off 3/off", "bears off from its own point"),
        (Position.from_counts({24: 1, 1: 14}, {12: 2}), (6, 5), "24/19", "the larger"),
    ],
)
def test_an_illegal_play_is_explained(position, dice, text, cause):
    with pytest.raises(IllegalPlayError, match=cause):
        position.parse_play(text, dice)


@pytest.mark.parametrize("text", ["hello", "8/5 6", "8/26", "8/5(9)", "8//5", "8/5 " * 100, None])
def test_nonsense_is_unreadable(text):
    with pytest.raises(UnreadablePlayError):
        START.parse_play(text, (3, 1))


@given(st.lists(st.sampled_from([*"0123456789/-*(), x", "bar", "off", "24", "13", "(2)"])).map("".join) | st.text())
def test_any_text_is_a_legal_play_or_a_play_error(text):
    for position, dice in (START, (6, 5)), (ON_THE_BAR, (3, 3)), (BEARING_OFF, (6, 1)):
        with suppress(PlayError):
            assert position.parse_play(text, dice) in position.legal_plays(dice)


XGIDS = {
    "-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10": "4HPwATDgc/ABMA:cIkFAAAAAAAE",
    "a--aB-BBA--acDa-Ab-db---BA:0:0:1:64:2:0:0:13:10": "sGfkAkSYLXgEWA:cAmzAQAAEAAE",
    "a--aB-BBA--acDa-Ab-db---BA:0:0:-1:64:2:0:0:13:10": "mC14BFiwZ+QCRA:MAGzAQAAEAAE",
    "-CDB------------------cdc-:1:-1:1:52:3:1:0:5:10": "9w4AALg3AAAAAA:QYmqABAAGAAE",
}


@pytest.mark.parametrize(("xgid", "gnubg_id"), XGIDS.items())
def test_an_xgid_is_the_same_scene_as_its_gnubg_id(xgid, gnubg_id):
    scene = read_scene(gnubg_id)
    for text in xgid, f"XGID={xgid}", f" GNUBGID {gnubg_id}\n", gnubg_id.replace(":", " "), scene.id:
        assert read_scene(text) == scene
    assert scene.id == gnubg_id or ":-1:64" in xgid


def test_a_match_id_holds_the_cube_and_the_score():
    scene = read_scene("4HPwATDgc/ABMA:QYkqASAAIAAA")
    assert scene == Scene(START, Situation(2, Owner.THEM, 9, 4, 2), (5, 2))


@pytest.mark.parametrize("dice", ["31", "3-1", "3 1", "3,1"])
def test_dice_after_an_id(dice):
    assert read_question(f"{START.id} {dice}").dice == (3, 1)


@given(
    st.sampled_from([*XGIDS, *XGIDS.values()]),
    st.integers(0, 50),
    st.text("AZaz09+/:-_ é", max_size=3),
    st.integers(0, 3),
)
def test_a_damaged_id_is_a_scene_or_a_position_error(text, at, inserted, removed):
    with suppress(PositionError):
        scene = read_question(text[:at] + inserted + text[at + removed :])
        assert sum(scene.position.mine) == sum(scene.position.theirs) == 15
        assert read_scene(scene.id).position == scene.position


def test_the_board_shows_every_checker_and_the_last_move():
    play = START.parse_play("8/5 6/5", (3, 1))
    lines = draw_board(play.result, last_play=play).splitlines()
    body = "".join(lines[1:-1])
    assert (body.count("X"), body.count("O"), body.count("[O]"), body.count("[ ]")) == (15, 15, 2, 2)
    assert "163 pips" in lines[0] and "167 pips" in lines[-1]
    assert max(map(len, lines)) <= 45
