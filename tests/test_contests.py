"""A contest gives the same games and figures however it is cut up, and wherever the parts are played."""

import pickle
from dataclasses import asdict

import numpy as np
import pytest
from one_at_a_time import OneAtATime

from tdgammon import Position, evaluate
from tdgammon.errors import SettingError
from tdgammon.evaluation import Contest, play_contest, score_contest

STARTS = [Position.from_counts({6: 5, 13: 4}, {5: 5, 9: 5}), Position.from_id("sGfwATDgc/ABMA")]
RULES = [{}, {"cube": True, "jacoby": True}, {"match_length": 3}, {"starts": STARTS}]


def through_pickles(work, tasks):
    for task in tasks:
        sent = pickle.dumps((work, task))
        assert len(sent) < 100_000  # A network's weights, and none of its working space.
        work_there, task_there = pickle.loads(sent)
        yield pickle.loads(pickle.dumps(work_there(task_there)))


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_any_cut_gives_the_same_games(rules):
    contest = Contest("classic", "random", seed=5, **rules)
    parts = [play_contest(contest, pairs) for pairs in (range(1), range(1, 1), range(1, 9), range(9, 12))]
    whole = evaluate("classic", "random", 24, seed=5, keep_results=True, **rules)
    assert np.array_equal(np.concatenate(parts), whole.results) and whole.results.shape == (12, 2)
    assert whole.results["points"].mean() == pytest.approx(whole.points_per_game) and "results" not in asdict(whole)
    assert score_contest(contest, parts) == whole
    assert evaluate("classic", "random", 24, seed=5, ordered_map=through_pickles, pairs_per_task=5, **rules) == whole


@pytest.mark.parametrize(
    ("agent", "opponent", "games", "rules"),
    [
        ("classic", "pubeval", 100, {"cube": True, "jacoby": True}),
        ("classic", "classic", 30, {"match_length": 5}),
        ("random", "random", 20, {"match_length": 3, "starts": STARTS}),
        ("expert", "classic", 40, {"cube": True}),
        ("expert", "random", 40, {"starts": STARTS}),
    ],
)
@pytest.mark.bounds
def test_games_in_lockstep_are_those_played_a_turn_at_a_time(agent, opponent, games, rules):
    fast, slow = (evaluate(each, opponent, games, keep_results=True, **rules) for each in (agent, OneAtATime(agent)))
    assert np.array_equal(fast.results, slow.results)


def test_the_cut_does_not_change_the_rounding():
    contest = Contest("random", "random")
    results = play_contest(contest, range(9000))
    results["luck"] = np.random.default_rng(0).normal(size=results.shape)
    assert score_contest(contest, np.array_split(results, 77)) == score_contest(contest, [results])


@pytest.mark.parametrize("pairs", [range(-1, 3), range(0, 6, 2), range(10**9), [0, 1]])
def test_pairs_are_a_plain_range(pairs):
    with pytest.raises(SettingError, match="pairs must be a range"):
        play_contest(Contest("random"), pairs)
