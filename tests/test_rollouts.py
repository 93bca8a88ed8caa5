"""Rollouts, against positions whose exact answers are known."""

import signal
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import slow_cube
from conftest import COMMAND, posix

from tdgammon import Owner, Position, Situation, load_agent
from tdgammon.agents import NetworkAgent
from tdgammon.coach.rollouts import Rollout
from tdgammon.errors import SettingError
from tdgammon.game.situation import CUBELESS

START = Position.start()
PLAYS = [START.parse_play(text, (3, 1)) for text in ("24/20", "8/5 6/5")]


@pytest.fixture(scope="module")
def without_endings(expert):
    """It has to play every game to its end, where the expert would know the answer at once."""
    return NetworkAgent("", replace(expert.brain, endgames=False, cube=None))


def test_rollouts_are_repeatable_and_agree_with_the_search():
    rolled = Rollout("expert", 48, seed=1, threads=2).plays(PLAYS)
    assert rolled == Rollout("expert", 48, seed=1, threads=1).plays(PLAYS)
    searched = load_agent("expert@2").rank(START, (3, 1))[0]
    assert rolled[0].play == searched.play and (rolled[0].games, rolled[0].loss_ci95) == (48, 0)
    # Without the luck taken out, 48 games would give an interval of about ±0.39.
    assert abs(rolled[0].equity - searched.equity) < 2 * rolled[0].equity_ci95 < 0.08
    assert rolled[0].probabilities == pytest.approx(searched.probabilities, abs=0.03)


def test_subtracting_luck_adds_no_bias_even_with_a_poor_network():
    position = Position.from_counts({1: 6}, {1: 6})
    decision, (spread, _) = Rollout("classic", 2000).cube(position, CUBELESS)
    assert 0 < spread < 0.05 and decision.no_double == pytest.approx(
        slow_cube.exact(position, CUBELESS), abs=2 * spread
    )


@pytest.mark.parametrize(
    "situation", [Situation(2, Owner.ME), Situation(beavers=True), Situation(length=7, my_score=2)], ids=range(3)
)
@pytest.mark.parametrize("options", [{"plies": 2}, {"plies": 2, "subtract_luck": False, "games": 400}], ids=range(2))
def test_games_are_played_with_the_cube(without_endings, situation, options):
    # With two plies, a network sees these games to their end, so it doubles and takes perfectly.
    position = Position.from_counts({5: 1, 2: 1}, {6: 1})
    decision, spreads = Rollout(without_endings, **{"games": 144} | options).cube(position, situation)
    for ours, spread, state in zip(
        (decision.no_double, decision.double_take), spreads, (situation, slow_cube.taken(situation)), strict=True
    ):
        exact = slow_cube.as_equity(slow_cube.exact(position, state), situation)
        assert ours == pytest.approx(exact, abs=2 * (spread or 0) + 2e-3)


@pytest.mark.parametrize("games", [36, 360])
def test_intervals_cover_the_exact_answer_19_times_in_20(games):
    # Every play is forced, so the poor network's only part is to measure the luck.
    position, classic = Position.from_counts({1: 10}, {1: 10}), load_agent("classic")
    exact = slow_cube.exact(position, CUBELESS)
    rolled = [Rollout(classic, games, seed, threads=1).cube(position, CUBELESS) for seed in range(100)]
    covered = np.mean([abs(decision.no_double - exact) <= spreads[0] for decision, spreads in rolled])
    assert covered > 0.9 and (covered < 1 or games < 360)


def test_an_exact_position_needs_no_games(expert):
    decision, spreads = Rollout(expert, 4).cube(Position.from_counts({1: 8}, {1: 8}))
    assert decision.exact and spreads == [0.002, 0.002]
    assert (decision.no_double, decision.double_take) == pytest.approx((0.761, 0.917), abs=1e-3)


def test_truncated_after_one_turn_a_rollout_is_a_search_of_two_plies(expert):
    rolled, searched = Rollout(expert, 36, truncate=1).cube(START)[0], load_agent("expert@2").cube_decision(START)
    assert (rolled.no_double, rolled.double_take) == pytest.approx((searched.no_double, searched.double_take), abs=4e-3)


def test_a_rollout_can_stop_once_its_answer_is_clear(expert):
    rollout = Rollout(expert, 100_000, truncate=3, until_clear=True)
    assert rollout.plays(PLAYS)[0].games == 144
    assert [games for _, _, games in rollout.cube_so_far(START)][-1] == 144
    same = Rollout(expert, 216, truncate=3, until_clear=True).plays([PLAYS[0], START.parse_play("24/20", (1, 3))])
    assert same[0].games == 216


@pytest.mark.parametrize("options", [{"games": 1}, {"plies": 4}, {"truncate": 0}, {"seed": -1}, {"threads": 0}])
def test_bad_settings(options):
    with pytest.raises(SettingError):
        Rollout("expert", **{"games": 4} | options)


def test_the_command_rolls_out_the_plays_that_are_named(command):
    options = "--rollout", 36, "--truncate", 2, "--play", "6/2", "--play", "24/20"
    assert [each["play"] for each in command.json("hint", START.id, 31, *options)["plays"]] == ["24/20", "6/2"]
    assert "add --rollout" in command.error("hint", START.id, "--truncate", 5)
    assert "does not fit" in command.error("hint", START.id, 31, "--play", "24/18")


@posix
def test_ctrl_c_prints_the_result_so_far():
    arguments = ["hint", START.id, "--rollout", "1000000", "--truncate", "2", "--agent", "classic"]
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    # The progress bar appears once games have been played for a while.
    while process.poll() is None and b"games/s" not in process.stderr.read1():
        continue
    process.send_signal(signal.SIGINT)
    output = process.communicate()[0].decode()
    assert process.returncode == 130 and "games each so far" in output and "No double, take" in output
