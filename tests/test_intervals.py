"""Every interval covers the truth about 19 times in 20, or is withheld. Checked by simulation."""

import numpy as np
import pytest
from conftest import FIXTURES

from tdgammon import evaluate, load_agent
from tdgammon.agents.base import CubeDecision
from tdgammon.evaluation import Contest, play_contest, score_contest
from tdgammon.intervals import Mean


def interval(samples, bounds=None):
    mean = Mean(bounds)
    mean.add(samples)
    return mean


def test_even_samples_get_students_interval_however_they_arrive():
    mean = Mean()
    for part in [], 10**9, 10**9 + np.arange(1, 10):
        mean.add(part)
    assert (mean.value, mean.count) == (10**9 + 4.5, 10)
    assert mean.ci95 == pytest.approx(2.262 * np.std(range(10), ddof=1) / 10**0.5, rel=1e-3)


def test_few_samples_and_unbounded_ones_all_alike_get_none():
    assert interval(range(9)).ci95 is None and interval([0.1] * 50).ci95 is None
    result = evaluate("expert", "classic", 4, match_length=3)
    assert result.win_rate_ci95 is None and result.points_per_game_ci95 is None


SOURCES = {
    "normal": (lambda random, size: random.normal(size=size), 0, None),
    "heavy tails": (lambda random, size: random.standard_t(3, size), 0, None),
    "skewed": (lambda random, size: random.exponential(size=size), 1, None),
    "close pairs": (lambda random, size: random.choice([0, 0.5, 1], size, p=[0.03, 0.9, 0.07]), 0.52, (0, 1)),
    "rare losses": (lambda random, size: random.choice([0.5, 1], size, p=[0.02, 0.98]), 0.99, (0, 1)),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("count", [10, 30, 100, 1000])
def test_coverage(source, count):
    draw, truth, bounds = SOURCES[source]
    means = [interval(samples, bounds) for samples in draw(np.random.default_rng(0), (2000, count))]
    covered = np.mean([abs(mean.value - truth) <= mean.ci95 for mean in means])
    # A few distinct values cannot be covered exactly 95% of the time.
    assert 0.91 < covered <= (1 if bounds and count < 1000 else 0.985)


def test_coverage_of_whole_evaluations():
    results = [evaluate("random", "random", 40, seed=seed, threads=1) for seed in range(500)]
    assert 0.91 < np.mean([abs(r.points_per_game) < r.points_per_game_ci95 for r in results]) < 0.99
    assert 0.91 < np.mean([abs(r.win_rate - 0.5) < r.win_rate_ci95 for r in results]) < 0.99


@pytest.mark.parametrize(("opponent", "is_tame"), [("pubeval", True), ("expert", True), (FIXTURES / "run", False)])
def test_coverage_with_the_cube(opponent, is_tame):
    """Pairs are drawn again from real games, so their mean is the truth. A weak network redoubles without end."""
    contest = Contest("classic", opponent, cube=True)
    played, drawn = play_contest(contest, range(500)), np.random.default_rng(0).integers(500, size=(300, 200))
    truth = score_contest(contest, [played]).points_per_game
    for games in 20, 100, 400:
        results = [score_contest(contest, [played[pairs[: games // 2]]]) for pairs in drawn]
        shown = [r for r in results if r.points_per_game_ci95 is not None]
        assert sum(abs(r.points_per_game - truth) > r.points_per_game_ci95 for r in shown) < 0.1 * len(results)
    assert (len(shown) > 0.7 * len(results)) == is_tame


def test_a_money_contests_cube_stops_at_64():
    class AlwaysDoubles:
        choose = load_agent("pubeval").choose

        def cube_decision(self, position):
            return CubeDecision(double=True, take=True)

    by_turns = evaluate(AlwaysDoubles(), AlwaysDoubles(), 4, cube=True, keep_results=True).results
    assert (by_turns["points"] == 64 * by_turns["ending"].astype(int)).all()
    in_lockstep = play_contest(Contest("classic", FIXTURES / "run", cube=True), range(200))
    assert in_lockstep["takes"].max() == 6
