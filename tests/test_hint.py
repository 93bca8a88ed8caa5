"""Finding a position in what was pasted, and the command that judges it."""

import pytest
from conftest import CASES

from tdgammon import Owner, Position, Situation
from tdgammon.commands.positions import changed, read_position
from tdgammon.errors import PositionError, SettingError
from tdgammon.formats.ids import Scene, find_question, read_scene
from tdgammon.game.state import Phase

OPENING = Scene(Position.start(), Situation(), (3, 1))
ID, XGID = "4HPwATDgc/ABMA:cIkFAAAAAAAE", "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10"
QUICK = "--agent", "expert"


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "pasted-from-xg.txt").read_text("utf-8"),
        (CASES / "pasted-from-gnubg.txt").read_text("utf-8"),
        f"My recommendation: try {ID}, characteristic of it.",
        f"Recommendation needed\r\n`{XGID}`.\r\nScore 42",
        f"https://example.org/?id={ID.replace('/', '%2F').replace(':', '%3A')}&x=1",
        f"“{ID}” and again {ID}",
    ],
)
def test_an_id_is_found_in_whatever_was_pasted(text):
    assert read_scene(text) == OPENING
    assert read_position([text, "5", "2"]).scene == OPENING._replace(dice=(5, 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ID[:-2], "not a Match ID"),
        (f"{ID} or sGfwATDgc/ABMA", "several"),
        (XGID[:-8], "holds no"),
        ("my recommendation", "holds no"),
        (ID + " " * 30_000, "limit"),
    ],
    ids=range(5),
)
def test_a_doubtful_paste_is_refused(text, cause):
    with pytest.raises(PositionError, match=cause):
        read_scene(text)


@pytest.mark.parametrize(
    "situation",
    [
        Situation(2, Owner.THEM, 9, 4, 2),
        Situation(length=5, my_score=4, crawford=True),
        Situation(beavers=True, cube_limit=8),
    ],
)
def test_the_xgid_that_we_print_holds_every_field(situation):
    scene = Scene(Position.from_id("sGfwATDgc/ABMA"), situation, (5, 2))
    assert read_scene(scene.xgid) == scene and OPENING.xgid == XGID


def test_gnubgs_ids_of_a_double_a_beaver_and_a_resignation(ask_gnubg):
    def state_after(*commands):
        setup = "set player 0 human", "new session", "set gnubgid sGfwATDgc/ABMA:cAkAAAAAAAAE"
        return find_question(
            "Position ID" + ask_gnubg(*setup, *commands, "show board").rpartition("Position ID")[2]
        ).state

    doubled, beavered, resigned = state_after("double"), state_after("double", "beaver"), state_after("resign 2")
    assert (doubled.phase, doubled.actor, doubled.situation.cube) == (Phase.DOUBLED, 1, 1)
    assert (beavered.phase, beavered.actor, beavered.situation.cube) == (Phase.DOUBLED, 0, 2)
    assert (resigned.phase, resigned.actor, resigned.resignation[0].points) == (Phase.RESIGNED, 1, 2)


def test_options_change_the_score_the_cube_and_the_rules():
    assert changed(Situation(jacoby=True), 7, "6-2", None, None, crawford=True) == Situation(
        1, Owner.CENTRE, 7, 6, 2, True
    )
    assert changed(Situation(length=7, my_score=3), 0, None, 4, "them", beavers=True) == Situation(
        4, Owner.THEM, beavers=True
    )
    for arguments, rules in (
        ((None, "2-1", None, None), {}),
        ((None, None, 2, None), {}),
        ((5, None, None, None), {"jacoby": True}),
    ):
        with pytest.raises(SettingError):
            changed(Situation(), *arguments, **rules)


def test_hint_reads_standard_input_and_answers_what_is_on_the_table(command):
    output = command("hint", "-", *QUICK, input=(CASES / "pasted-from-gnubg.txt").read_text("utf-8"))
    assert "8/5 6/5" in output and XGID in output
    assert "X doubles to 2. O should take." in command("hint", XGID.replace(":31:", ":D:"), *QUICK)
    trailing = command.json("hint", "4HPwATDgc/ABMA", "--match", 5, "--score", "0-4", *QUICK)
    assert trailing["cube"]["double"] and trailing["xgid"].endswith(":0:4:0:5:10")


def test_hint(command):
    plays = command.json("hint", "4HPwATDgc/ABMA", "3", "1")["plays"]
    assert len(plays) == 16 and plays[0]["play"] == "8/5 6/5" and 0.14 < plays[0]["equity"] < 0.19
    assert "8/5 6/5" in command("hint", "-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10")
    assert command.json("hint", "-Ah-------------------aaa-:0:0:1:31:0:0:0:0:10")["plays"][0]["play"] == "1/off"
    assert "No double, take" in command("hint", "4HPwATDgc/ABMA", "--rollout", 8)
    assert command.json("hint", "4HPwATDgc/ABMA", "31", "--rollout", 12)["plays"][1]["loss_ci95"] > 0
    assert "impossible position" in command.error("hint", "//////////////", "31")
    assert "dice" in command.error("hint", "4HPwATDgc/ABMA", "71")
    assert "no probabilities" in command.error("hint", "4HPwATDgc/ABMA", "--agent", "pubeval")
