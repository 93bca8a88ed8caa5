"""Verdicts whose right answers are known, from enumeration or from GNU Backgammon's deeper search."""

import pytest

from tdgammon import load_agent
from tdgammon.errors import PositionError
from tdgammon.formats.ids import read_question

LEVELS = ["expert", "expert@2", "expert@best"]


@pytest.fixture(scope="module", params=LEVELS)
def judge(request):
    return load_agent(request.param)


@pytest.mark.parametrize(
    ("question", "play", "gammoned"),
    [
        ("FwAAgOt+EgAAAA:QQkFAAAAAAAE", "8/6 3/2", 0.450),
        ("HgAAwHb3EAAAAA:QQkFAAAAAAAE", "10/7", 0.139),
        ("FwAAYNydjAAAAA:QQkSAAAAAAAE", "13/5 10/6(2)", 0.187),
    ],
)
def test_saving_the_gammon(judge, question, play, gammoned):
    position, situation, dice = read_question(question)
    best = judge.rank(position, dice, situation)[0]
    assert (str(best.play), best.probabilities.lose_gammon) == (play, pytest.approx(gammoned, abs=1e-3))


@pytest.mark.parametrize(
    ("question", "verdict", "held", "taken"),
    [
        ("sAAAAA4AAAAAAA:UQkAAAAAAAAE", "No double, take", 0.358, 0.253),
        ("DAAAYAAAAAAAAA", "Double, pass", 0.502, 1.003),
        ("/wAAAP4BAAAAAA", "Double, take", 0.761, 0.917),
        ("/wMAAPgfAAAAAA:UQkAAAAAAAAE", "No double, take", 0.753, 0.727),
        ("IAAAiAAAAAAAAA:UQkAAAAAAAAE", "No double, take", 0.292, 0.111),
        ("AQAAiAAAAAAAAA", "Double, take", 0.056, 0.111),
    ],
)
def test_the_cube_in_a_bearoff(judge, question, verdict, held, taken):
    decision = judge.cube_decision(*read_question(question)[:2])
    assert str(decision) == verdict
    assert (decision.no_double, decision.double_take) == pytest.approx((held, taken), abs=1e-3)


@pytest.mark.parametrize("level", [*LEVELS[1:], "classic@2"])
def test_waiting_a_turn_after_the_crawford_game(level):
    agent = load_agent(level)
    no_free_drop = agent.cube_decision(*read_question("4HPkASjgc/ABMA:cAmgAEAAEAAE")[:2])
    free_drop = agent.cube_decision(*read_question("4HPkASjgc/ABMA:cAmgAEAACAAE")[:2])
    assert no_free_drop.double and no_free_drop.doubled - no_free_drop.no_double < 0.01
    assert free_drop.double and free_drop.doubled - free_drop.no_double == pytest.approx(0.074, abs=0.04)


def test_hint_sees_that_a_position_is_not_too_good(command):
    cube = command.json("hint", "2K4TAwL3HgABAA:cAkAAAAAAAAE")["cube"]
    assert cube["action"] == "Double, pass" and cube["no_double"] == pytest.approx(0.89, abs=0.06)


def test_an_ids_cube_limit_crawford_flag_and_state_are_heeded(command):
    assert "the cube is at its limit" in command("hint", "XGID=-CDB------------------cdd-:3:1:1:00:0:0:0:0:3")
    assert read_question("XGID=-CDB------------------cdd-:0:0:1:00:1:2:1:7:10").situation.cube_is_live
    assert read_question("XGID=-CDB------------------cdd-:0:0:1:00:1:6:1:7:10").situation.crawford
    assert read_question("XGID=-CDB------------------cdd-:0:0:1:00:0:0:3:0:10").situation.beavers
    with pytest.raises(PositionError, match="game is over"):
        read_question("4HPwAVDgc/ABMA:cASgAAAACAAE")


def test_best_rolls_out_only_a_close_choice_or_a_play_that_is_named():
    best, start = load_agent("expert@best"), read_question("4HPwATDgc/ABMA").position
    assert not any(each.games for each in best.rank(start, (3, 1)))
    assert sum(each.games > 0 for each in best.rank(start, (4, 3))) > 1
    awful = start.parse_play("6/2", (3, 1))
    rolled = [each for each in best.rank(start, (3, 1), including=awful) if each.games]
    assert [(str(each.play), each.games) for each in rolled] == [("8/5 6/5", 36), ("6/2", 36)]
    good, second = (each.play for each in best.without_rollouts.rank(start, (4, 3))[:2])
    assert not any(each.games for each in best.rank(start, (4, 3), including=good, tolerance=1e-6))
    assert any(each.games for each in best.rank(start, (4, 3), including=[good, second], tolerance=1e-6))
