"""Contests with the luck subtracted."""

import pytest

from tdgammon import Position, evaluate, load_agent


@pytest.mark.parametrize(
    "rules", [{}, {"cube": True, "jacoby": True}, {"match_length": 3}], ids=["plain", "cube", "match"]
)
def test_subtracting_luck_narrows_the_interval_about_the_same_mean(rules):
    played = evaluate("expert", "pubeval", 300, seed=1, **rules)
    adjusted = evaluate("expert", "pubeval", 60, subtract_luck=True, **rules)
    plain = evaluate("expert", "pubeval", 60, **rules)
    assert adjusted.luck_subtracted and adjusted.gammon_rate == plain.gammon_rate
    assert adjusted.points_per_game_ci95 < 0.9 * plain.points_per_game_ci95
    slack = 1.5 * (played.points_per_game_ci95 + adjusted.points_per_game_ci95)
    assert adjusted.points_per_game == pytest.approx(played.points_per_game, abs=slack)


@pytest.mark.parametrize("rules", [{}, {"cube": True}], ids=["plain", "cube"])
def test_where_the_judge_is_perfect_only_skill_is_left(rules):
    """Every play is forced. Without the cube nobody can err, and with it pubeval never doubles and always takes."""
    starts = [Position.from_counts({1: 6}, {1: 4})]
    result = evaluate("expert", "pubeval", 40, subtract_luck=True, starts=starts, **rules)
    assert result.points_per_game > 0.01 if rules else result.points_per_game == pytest.approx(0, abs=1e-6)


def test_luck_is_measured_deeper_only_between_deep_agents():
    class SaysItLooksAhead:
        def __init__(self, plies):
            self.plies, self.choose = plies, load_agent("expert").choose

    def results(*plies):
        return evaluate(*map(SaysItLooksAhead, plies), 6, subtract_luck=True, keep_results=True).results

    shallow, mixed, deep = results(0, 0), results(0, 2), results(2, 2)
    assert (shallow == mixed).all() and (deep["points"] == shallow["points"]).all()
    assert (deep["luck"] != shallow["luck"]).all()
    # The same player sits on both sides, so luck explains nearly all of a result.
    assert abs(deep["points"] - deep["luck"]).mean() < 0.15


def test_the_command_says_that_luck_was_subtracted(command):
    assert "luck subtracted" in command("evaluate", "classic", "--games", 20, "--subtract-luck", "--match", 1)
