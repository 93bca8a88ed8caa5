import csv
import signal
import statistics
import threading

import numpy as np
import pytest
from conftest import posix, weights

from tdgammon import sweep, train
from tdgammon.errors import SettingError
from tdgammon.experiments.grid import read_grid
from tdgammon.experiments.records import ExperimentInterrupted
from tdgammon.intervals import normal_ci95
from tdgammon.training import run
from tdgammon.training.classic import ClassicTrainer


@pytest.fixture(autouse=True)
def quick_runs(monkeypatch):
    monkeypatch.setattr(run, "plot_learning_curve", lambda *_: None)
    monkeypatch.setattr(run, "CURVE_GAMES", 200)
    monkeypatch.setattr(run, "FINAL_GAMES", 200)


def test_a_sweep_is_its_runs_with_students_interval_across_the_seeds(tmp_path):
    grid = {"lambda": [0, 0.7], "hidden": 8, "alpha": [0.2, 1e6]}
    result = sweep(grid, games=1250, seeds=3, seed=4, threads=3, out=tmp_path / "sweep")
    assert [cell.label for cell in result.cells][1:3] == ["lambda=0 alpha=1000000", "lambda=0.7 alpha=0.2"]
    alone = [train(games=1250, lambda_=0.7, hidden=8, alpha=0.2, seed=n, out=tmp_path / str(n)) for n in (4, 5, 6)]
    cell, scores = result.cells[2], [each.points_per_game for each in alone]
    assert cell.scores == scores and weights(tmp_path / "6") == weights(tmp_path / cell.runs[2])
    assert cell.points_per_game == pytest.approx(statistics.mean(scores))
    assert cell.points_per_game_ci95 == pytest.approx(4.303 * statistics.stdev(scores) / 3**0.5, rel=1e-3)
    assert [point.games for point in cell.curve] == [0, 1000, 1250]
    assert (result.cells[3].scores, result.cells[3].points_per_game) == ([None] * 3, None)
    rows = list(csv.DictReader((tmp_path / "sweep" / "runs.csv").read_text("utf-8").splitlines()))
    ends = [row for row in rows if (row["lambda"], row["games"], row["diverged"]) == ("0.7", "1250", "0")]
    assert [float(row["points_per_game"]) for row in ends] == scores
    assert (tmp_path / "sweep" / "curves.png").read_bytes().startswith(b"\x89PNG")


@posix
@pytest.mark.parametrize("threads", [1, 2])
def test_a_stopped_sweep_carries_on_and_plays_no_game_twice(tmp_path, monkeypatch, threads):
    def counted(self, first, last, *rest, play=ClassicTrainer.play_round):
        errors = play(self, first, last, *rest)
        rounds.append((self.settings.seed, first))
        if rounds[-1] == (1, 250):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            threading.Event().wait(0.2)
        return errors

    monkeypatch.setattr("tdgammon.experiments.sweep.plot_cells", lambda *_: None)
    unbroken, rounds = sweep("hidden=8", games=2000, seeds=3, out=tmp_path / "unbroken"), []
    monkeypatch.setattr(ClassicTrainer, "play_round", counted)
    with pytest.raises(ExperimentInterrupted):
        sweep("hidden=8", games=2000, seeds=2, threads=threads, out=tmp_path / "broken")
    assert sweep("hidden=8", games=2000, seeds=3, out=tmp_path / "broken").cells[0].curve == unbroken.cells[0].curve
    assert sorted(rounds) == [(seed, first) for seed in range(3) for first in range(0, 2000, 250)]
    with pytest.raises(SettingError, match="begun with games 2000"):
        sweep("hidden=8", games=3000, out=tmp_path / "broken")


@pytest.mark.parametrize(
    "grid",
    [
        ["lambda=0,0.5", "hidden=20x10", "tuned-init=no", "games=1e3"],
        ["Lambda=0,", ".50,0.5", "HIDDEN=20X10,", "tuned_init=False", "games=1_000"],
        "lambda_=0 0.5 hidden=20-10 tuned-init=off games=1000",
        {"lambda": np.array([0, 0.5]), "hidden": [(20, 10)], "tuned_init": False, "games": "1000"},
    ],
)
def test_a_grid_is_read_as_people_type_it(grid):
    read = read_grid(grid)
    read["hidden"] = list(map(tuple, read["hidden"]))
    assert read == {"lambda": [0, 0.5], "hidden": [(20, 10)], "tuned_init": [False], "games": [1000]}


@pytest.mark.parametrize(
    ("grid", "options", "cause"),
    [
        ("0.5", {}, "look like lambda="),
        ("lamda=0", {}, "must be one of"),
        ("lambda=", {}, "no values"),
        ("lambda=0,high", {}, "takes numbers"),
        ("lambda=0,2", {}, "lambda must be"),
        ("lambda=0 lambda=1", {}, "twice"),
        ("games=10", {"games": 20}, "twice"),
        ("games=10.5", {}, "whole number"),
        ("seed=1,2", {}, "--seeds"),
        ("hidden=8,4096x4096", {}, "number of weights"),
        ("preset=classic,expert momentum=0", {}, "classic and textbook"),
        ("lambda=0,1", {"seeds": 10_000}, "at most 10,000"),
    ],
)
def test_a_bad_grid_leaves_nothing_behind(tmp_path, grid, options, cause):
    with pytest.raises(SettingError, match=cause):
        sweep(grid, out=tmp_path / "sweep", **options)
    assert not any(tmp_path.iterdir())


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(SettingError, match="holds no sweep"):
        sweep(games=10, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["runs.csv"]


@pytest.mark.parametrize("seeds", [2, 3, 4, 5, 12])
def test_intervals_across_seeds_cover_the_truth(seeds):
    samples = np.random.default_rng(seeds).normal(size=(3000, seeds))
    assert 0.935 < np.mean([abs(each.mean()) < normal_ci95(each) for each in samples]) < 0.965
