import csv
from dataclasses import asdict
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from tdgammon import evaluate, league, load_agent, train
from tdgammon.errors import SettingError
from tdgammon.experiments import league as leagues
from tdgammon.experiments.ratings import rate
from tdgammon.intervals import Mean

NAMES = list("abcd")


def pairing(agent, opponent, points, wins, games=1000, ci95=(0.1, 0.03)):
    figures = {"points_per_game": points, "points_per_game_ci95": ci95[0], "win_rate": wins, "win_rate_ci95": ci95[1]}
    return SimpleNamespace(agent=agent, opponent=opponent, games=games, match_length=0, **figures)


def by_name(ratings, figure):
    return np.array([getattr(each, figure) for each in sorted(ratings, key=lambda each: each.agent)], float)


def test_results_that_fit_the_model_give_back_its_ratings():
    elo, points = dict(zip(NAMES, (0, 400, -250, 30), strict=True)), dict(zip(NAMES, (0, 1, -0.5, 0.1), strict=True))
    results = [
        pairing(a, b, points[a] - points[b], 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400)))
        for a, b in combinations(NAMES, 2)
    ]
    ratings = rate(NAMES, results, anchor="a")
    assert [each.agent for each in ratings] == list("bdac")
    assert by_name(ratings, "elo") == pytest.approx(list(elo.values()), abs=1e-6)
    assert by_name(ratings, "points") == pytest.approx(list(points.values()))
    assert by_name(rate(NAMES, results), "elo") == pytest.approx(np.array(list(elo.values())) - 45)


def coverage(chances, pairs, anchor, leagues):
    """How often each kind of interval covers the rating of endless games. A pair's two games share their luck."""
    random, sides = np.random.default_rng(0), list(combinations(NAMES, 2))

    def played(agent, opponent, chance):
        luck = random.random((pairs, 1))
        won = np.hstack([luck, np.where(random.random((pairs, 1)) < 0.3, 1 - luck, random.random((pairs, 1)))]) < chance
        points, wins = Mean((-3, 3)), Mean((0, 1))
        points.add(((2 * won - 1) * random.choice([1, 1, 1, 2], won.shape)).mean(axis=1))
        wins.add(won.mean(axis=1))
        return pairing(agent, opponent, points.value, wins.value, 2 * pairs, (points.ci95, wins.ci95))

    truth = rate(
        NAMES, [pairing(*s, 1.25 * (2 * c - 1), c, 10**9) for s, c in zip(sides, chances, strict=True)], anchor
    )
    found = [rate(NAMES, [played(*s, c) for s, c in zip(sides, chances, strict=True)], anchor) for _ in range(leagues)]
    shares = {}
    for figure in "points", "elo":
        misses = np.array([abs(by_name(each, figure) - by_name(truth, figure)) for each in found])
        widths = np.array([by_name(each, f"{figure}_ci95") for each in found])
        shares[figure] = (misses < widths)[widths > 0].mean()
    return shares


@pytest.mark.parametrize(
    ("chances", "anchor"), [((0.6, 0.7, 0.95, 0.6, 0.9, 0.85), None), ((0.8, 0.2, 0.5, 0.8, 0.6, 0.4), "b")]
)
def test_intervals_cover_the_truth_even_where_strength_runs_in_a_circle(chances, anchor):
    assert all(0.925 < share < 0.975 for share in coverage(chances, 150, anchor, 300).values())


def test_an_interval_that_cannot_be_trusted_is_withheld():
    results = [pairing(a, b, *((2, 1) if b == "d" else (0, 0.5))) for a, b in combinations(NAMES, 2)]
    results[0].points_per_game_ci95 = None
    assert np.isnan(by_name(rate(NAMES, results), "elo_ci95")).all()
    assert np.isnan(by_name(rate(NAMES, results, "a"), "elo_ci95")).tolist() == [False, False, False, True]
    assert np.isnan(by_name(rate(NAMES, results), "points_ci95")).tolist() == [True, True, False, False]


class Runner:
    def choose(self, position, dice):
        return position.legal_plays(dice)[0]


def test_each_pairing_is_an_evaluation_and_every_game_is_written_down(tmp_path):
    agents = {"=runner": Runner(), "classic": load_agent("classic"), "pubeval": "pubeval"}
    result = league(agents, games=30, cube=True, out=tmp_path / "league", results=tmp_path / "games.csv")
    games = list(csv.DictReader((tmp_path / "games.csv").read_text("utf-8").splitlines()))
    assert len({each.seed for each in result.pairings}) == 3 and len(games) == 90
    for place, each in enumerate(result.pairings):
        alone = evaluate(agents[each.agent], agents[each.opponent], 30, cube=True, seed=each.seed)
        assert asdict(alone) | {"agent": each.agent} == asdict(each)
        assert np.mean([int(row["points"]) for row in games[30 * place :][:30]]) == pytest.approx(each.points_per_game)
    assert [games[3][name] for name in ("agent", "opponent", "pair", "seat")] == ["'=runner", "classic", "1", "1"]
    assert result.ratings[-1].agent == "=runner" and (tmp_path / "league" / "ratings.png").exists()


def test_a_league_plays_only_the_games_that_it_lacks(tmp_path, monkeypatch):
    def counted(contest, pairs, play=leagues.play_contest):
        played.append(len(pairs))
        return play(contest, pairs)

    def more(agents, games, out="kept"):
        played.clear()
        return league(agents, games=games, out=tmp_path / out).ratings, 2 * sum(played)

    played, run = [], str(tmp_path / "run")
    monkeypatch.setattr(leagues, "play_contest", counted)
    monkeypatch.setattr(leagues, "plot_ratings", lambda *_: None)
    train(games=10, hidden=8, evaluations=False, out=run)
    assert more(["pubeval", "random"], 100)[1] == 100
    (file,) = (tmp_path / "kept" / "games").iterdir()
    file.write_bytes(file.read_bytes()[:-30] + bytes(100))  # As a power cut might leave it.
    ratings, count = more([run, "random", "pubeval"], 600)
    assert 1700 < count <= 1704 and ratings == more([run, "random", "pubeval"], 600, "fresh")[0]
    train(resume=run, games=20)
    assert more(["pubeval", "random", run], 200)[1] == 400


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        (["classic"], {}, "number of agents"),
        (["random", "classic", "random"], {}, "twice"),
        (["random", "classic"], {"anchor": "expert"}, "anchor"),
        (["random", "classic"], {"games": 0}, "games"),
        (["random", "classic"], {"threads": 0}, "threads"),
        (["random", "classic"], {"results": "latest.npz"}, r"\.csv"),
    ],
)
def test_a_bad_league_leaves_nothing_behind(tmp_path, agents, options, cause):
    with pytest.raises(SettingError, match=cause):
        league(agents, out=tmp_path / "league", **options)
    assert not any(tmp_path.iterdir())
