import numpy as np
import pytest
import reference
from tdgammon.engine.rollout import price_chances

from tdgammon import Owner, Position, Situation, load_agent
from tdgammon.coach.rollouts import Rollout
from tdgammon.engine.cube import match_equity, price_lists
from tdgammon.errors import IllegalPlayError, SettingError
from tdgammon.game.match import Match
from tdgammon.game.situation import CUBELESS

START = Position.start()


def equities(win, situation, gammon=0.0, lose_gammon=0.0):
    """(no double, double and take) with contact, where the cube's efficiency is 0.7."""
    chances = np.array([win, 1 - win, gammon, lose_gammon, 0, 0, 0, 0], np.float32)
    return price_chances(START.board, chances, price_lists(situation))[:2]


@pytest.mark.parametrize(("win", "gammon", "lose_gammon"), [(0.5, 0, 0), (0.6, 0.2, 0.05), (0.35, 0.05, 0.25)])
def test_money_equities_follow_janowskis_formulas(win, gammon, lose_gammon):
    x, won, lost = 0.7, 1 + gammon / win, 1 + lose_gammon / (1 - win)
    owning = win * (won + lost + x / 2) - lost
    held, _ = equities(win, Situation(2, Owner.ME), gammon, lose_gammon)
    _, taken = equities(win, Situation(), gammon, lose_gammon)
    assert (held, taken) == pytest.approx((owning, 2 * (owning - x / 2)), abs=2e-3)
    assert equities(win, CUBELESS, gammon, lose_gammon)[0] == pytest.approx(
        2 * win - 1 + gammon - lose_gammon, abs=1e-6
    )


def test_match_take_points_follow_the_table():
    assert (match_equity(1, 2, False), match_equity(2, 1, True), match_equity(5, 5, False)) == (0.67736, 0.48803, 0.5)
    # At two away each, a take makes the game decide the match, so it needs the chance of the pass: 32.264%.
    assert equities(0.67736, Situation(length=5, my_score=3, their_score=3))[1] == pytest.approx(1, abs=1e-4)


def test_gammons_count_for_nothing_at_double_match_point_or_under_jacoby():
    last_game = Situation(length=3, my_score=2, their_score=2)
    assert equities(0.6, last_game, 0.4)[0] == pytest.approx(0.2, abs=1e-6)
    assert equities(0.99, Situation(jacoby=True), 0.9)[0] <= 1 < equities(0.99, Situation(), 0.9)[0]


def test_checker_play_heeds_the_score(expert):
    last_game, changed = Situation(length=1), 0
    for position, dice in reference.game_decisions(expert, 400, seed=10):
        chosen, ranked = expert.choose(position, dice, last_game), expert.rank(position, dice)
        wins = {each.play: each.probabilities.win for each in ranked}
        assert wins[chosen] > max(wins.values()) - 0.003
        changed += chosen != ranked[0].play
    assert changed > 10


@pytest.mark.parametrize("plies", [0, 1, 2])
@pytest.mark.parametrize(
    ("mine", "double", "take"), [({6: 1, 1: 1}, False, True), ({5: 1, 2: 1}, True, True), ({4: 1, 1: 1}, True, False)]
)
def test_last_roll_cubes(mine, double, take, plies):
    # These bear off with 15, 19 and 29 of the 36 rolls, and the opponent is sure to be off next.
    decision = load_agent(f"expert@{plies}").cube_decision(Position.from_counts(mine, {1: 1}))
    assert (decision.double, decision.take) == (double, take)


def test_who_may_and_should_double(expert):
    def doubles(**situation):
        return expert.cube_decision(START, Situation(**situation)).double

    assert not doubles()
    assert doubles(length=5, their_score=4)
    assert not doubles(length=5, their_score=4, crawford=True)
    assert not doubles(length=5, my_score=4)


def test_a_match_keeps_the_score_and_the_crawford_rule():
    match, crawford = Match(("a", "b"), 3), []
    for loser, points in (1, 2), (0, 1), (0, 1), (1, 1):
        game = match.new_game()
        game.play(0, (3, 1), START.parse_play("8/5 6/5", (3, 1)))
        crawford.append(not game.may_double)
        game.resign(loser, points)
    assert (crawford, match.scores, match.is_over) == ([False, True, False, False], (3, 2), True)


def test_the_cube_changes_hands_and_can_be_taken_back():
    game = Match(("a", "b")).new_game()
    game.play(0, (3, 1), START.parse_play("8/5 6/5", (3, 1)))
    game.double(1)
    game.answer(0, take=True)
    assert (game.situations[0].owner, game.situation.cube) == (Owner.ME, 2)
    with pytest.raises(IllegalPlayError, match="not available"):
        game.double(1)
    game.take_back(2)
    game.answer(0, take=False)
    assert (game.winner, game.points) == (1, 1)


@pytest.mark.parametrize("fields", [{"cube": 3}, {"length": 65}, {"length": 5, "my_score": 5}, {"owner": "me"}])
def test_impossible_situations(fields):
    with pytest.raises(SettingError):
        Situation(**fields)


def test_rollouts_are_repeatable_and_agree_with_the_search(expert):
    plays = [START.parse_play(text, (3, 1)) for text in ("24/20", "8/5 6/5")]
    rolled = Rollout(expert, 48, seed=1, threads=2).plays(plays)
    assert rolled == Rollout(expert, 48, seed=1, threads=1).plays(plays)
    searched = load_agent("expert@2").rank(START, (3, 1))[0]
    assert rolled[0].play == searched.play
    # Without the luck taken out, 48 games would give an interval of about ±0.39.
    assert abs(rolled[0].equity - searched.equity) < 2 * rolled[0].equity_ci95 < 0.16
    assert rolled[0].probabilities == pytest.approx(searched.probabilities, abs=0.03)


def test_subtracting_luck_adds_no_bias_even_with_a_poor_network():
    # One checker on the six point is off with 27 of the 36 rolls.
    decision, (spread, _) = Rollout(load_agent("classic"), 2000).cube(Position.from_counts({6: 1}, {1: 1}), CUBELESS)
    assert decision.no_double == pytest.approx(2 * 27 / 36 - 1, abs=2 * spread + 1e-4)
