import pytest
from samples import played_match, story

from tdgammon import Position, Situation, load_agent
from tdgammon.agents.opponents import LEVELS, WORST_CUBE_ERROR
from tdgammon.coach.analysis import analyze_match


@pytest.mark.parametrize("name", LEVELS)
def test_an_opponent_plays_near_its_pr_and_never_absurdly(name, expert):
    level, report = (
        LEVELS[name],
        analyze_match(played_match(1, 0, (name, name), games=16, beavers=True), expert, threads=1),
    )
    # The judge here is the network that they misjudge, which has a PR of about 1 itself.
    assert sum(player.pr for player in report.players) / 2 + 1 == pytest.approx(level.pr, rel=0.3)
    for _, _, verdict in report.mistakes:
        assert verdict.loss <= (WORST_CUBE_ERROR if verdict.is_cube else level.worst_error) + 1e-6
    assert sum(action.kind == "double" for game in report.match.games for _, action in game.steps) > 8


def test_even_a_beginner_beavers_a_wild_double():
    behind = Position.from_counts({13: 8, 8: 7}, {6: 5})
    assert load_agent("beginner").cube_decision(behind, Situation(beavers=True)).beaver


def test_the_seed_fixes_an_opponents_errors():
    first, again = (story(played_match(1, 1, ("beginner", "club"))) for _ in range(2))
    assert first == again
