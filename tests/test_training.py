import csv
import json
import os
import random
import shutil
import signal
import subprocess
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import COMMAND, FIXTURES, ROOT, posix, weights

from tdgammon import evaluate, load_agent, resume, train
from tdgammon.checkpoint import load_checkpoint
from tdgammon.errors import CheckpointError, DivergenceError, SettingError
from tdgammon.game.position import Position
from tdgammon.network.model import Network
from tdgammon.training import openings
from tdgammon.training.classic import trainer_update
from tdgammon.training.run_folder import RunFolder


@pytest.mark.parametrize("lambda_", [0.0, 0.7, 1.0])
def test_the_update_equals_the_textbook_rule_with_traces(lambda_):
    network = Network((198, 40, 4), ["sigmoid"] * 2).randomize(np.random.default_rng(0), 2)
    first, second = (matrix.astype(float) for matrix in network.matrices())
    positions = [position for position, _ in reference.game_decisions(load_agent("pubeval"), 30, seed=0)]

    def predict(turn):
        """Outputs and their gradients, ordered by a fixed player, so that no trace has to change sides."""
        x = np.append(reference.raw_inputs(positions[turn]), 1)
        h = np.append(1 / (1 + np.exp(-x @ first)), 1)
        y = 1 / (1 + np.exp(-h @ second))
        slopes = np.diag(y * (1 - y))
        by_first = [np.outer(x, (second @ slope * h * (1 - h))[:-1]).ravel() for slope in slopes]
        gradients = np.hstack([by_first, [np.outer(h, slope).ravel() for slope in slopes]])
        order = [1, 0, 3, 2] if turn % 2 else [0, 1, 2, 3]
        return y[order], gradients[order]

    traces = change = 0
    for turn in range(30):
        y, gradients = predict(turn)
        traces = lambda_ * traces + gradients
        following = predict(turn + 1)[0] if turn < 29 else np.array([0, 1, 0, 1])
        change += 0.1 * (following - y) @ traces
    ours = network.matrices(trainer_update(network, positions, 2, lambda_, 0.1))
    np.testing.assert_allclose(np.concatenate([matrix.ravel() for matrix in ours]), change, atol=2e-6)


def test_the_command_learns_and_leaves_a_run(command):
    result = command.json("train", "--games", 30_000, "--threads", 2)
    folder = command.folder / "runs" / "classic-1"
    assert (result["games"], result["checkpoint"]) == (30_000, str(Path("runs/classic-1/latest.npz")))
    assert result["points_per_game"] > 0 and result["training_seconds"] > 0
    rows = list(csv.DictReader((folder / "log.csv").open()))
    assert float(rows[0]["points_per_game"]) < -1 and rows[-1]["games"] == "30000"
    assert len(list((folder / "checkpoints").iterdir())) == len(rows)
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert rows[0]["td_error"] == "nan" and all(0.1 < float(row["td_error"]) < 0.3 for row in rows[1:])
    assert load_checkpoint(folder).brain.network.sizes == (198, 40, 4)
    assert f"tdgammon evaluate runs{os.sep}classic-2" in command("train", "--games", 10)
    assert f"tdgammon evaluate .{os.sep}expert" in command("train", "--games", 10, "--out", "expert")
    assert "not empty" in command.error("train", "--out", folder)
    assert command.json("train", "--resume", folder, "--games", 31_000)["games"] == 31_000
    assert "already played" in command.error("train", "--resume", folder, "--games", 100)
    assert "keeps its settings" in command.error("train", "--resume", folder, "--seed", 5)


def test_the_seed_alone_fixes_the_weights(tmp_path):
    for threads in 1, 2, 64:
        train(games=2000, threads=threads, out=tmp_path / str(threads))
    train(games=2000, threads=2, seed=1, out=tmp_path / "other")
    assert weights(tmp_path / "1") == weights(tmp_path / "2") == weights(tmp_path / "64") != weights(tmp_path / "other")


def test_numpy_numbers_are_numbers(tmp_path):
    plain = {"games": 300, "minutes": 8.0, "hidden": 8, "seed": 1, "alpha": 0.125, "lambda_": 0.5, "threads": 2}
    train(out=tmp_path / "plain", **plain)
    kinds = {int: np.uint16, float: np.float32}
    train(out=tmp_path / "numpy", **{name: kinds[type(value)](value) for name, value in plain.items()})
    assert (tmp_path / "numpy" / "settings.json").read_text("utf-8") == (
        tmp_path / "plain" / "settings.json"
    ).read_text("utf-8")
    assert resume(tmp_path / "numpy", games=np.int64(400), hidden=np.array([8]), threads=np.int8(1)).games == 400
    result = evaluate("random", games=np.uint8(2), seed=np.uint64(1), match_length=np.uint8(3), jacoby=np.False_)
    assert json.dumps(asdict(result)) == json.dumps(asdict(evaluate("random", games=2, seed=1, match_length=3)))


def test_too_few_minutes_leave_a_run_its_target(tmp_path):
    shutil.copytree(FIXTURES / "run", tmp_path, dirs_exist_ok=True)
    with pytest.raises(SettingError, match="already trained"):
        resume(tmp_path, minutes=1e-4)
    assert resume(tmp_path).games == 8000


def edit_run(folder, edit):
    arrays = dict(np.load(folder / "resume.npz"))
    edit(metadata := json.loads(str(arrays["metadata"])))
    np.savez(folder / "resume.npz", **arrays | {"metadata": np.array(json.dumps(metadata))})


def test_a_run_resumes_under_the_recipe_that_it_saved(tmp_path):
    train(games=500, hidden=8, out=tmp_path / "usual")
    shutil.copytree(tmp_path / "usual", tmp_path / "other")
    edit_run(tmp_path / "other", lambda run: run["recipe"].update(momentum=0.1))
    for name in "usual", "other":
        resume(tmp_path / name, games=1000)
    assert weights(tmp_path / "usual") != weights(tmp_path / "other")
    assert json.loads((tmp_path / "other" / "recipe.json").read_text("utf-8"))["momentum"] == 0.1


@pytest.mark.parametrize(
    ("part", "changes", "cause"),
    [
        ("recipe", {"version": 2}, "newer"),
        ("recipe", {"novelty": 1}, "newer"),
        ("recipe", {"learners": 0}, "learners"),
        ("recipe", {"anneal": 1}, "anneal"),
        ("settings", {"preset": ["classic"]}, "preset"),
        ("settings", {"start": 1}, "start"),
        ("settings", {"speed": 1}, "speed"),
        ("progress", {"seconds": None}, "time spent"),
        ("progress", {"log": [{}]}, "lacks 'games'"),
    ],
)
def test_a_run_that_cannot_be_followed_is_refused(tmp_path, part, changes, cause):
    shutil.copytree(FIXTURES / "run", tmp_path, dirs_exist_ok=True)
    edit_run(tmp_path, lambda run: run.setdefault(part, {}).update(changes))
    with pytest.raises(CheckpointError, match=cause):
        resume(tmp_path)


@pytest.mark.parametrize("options", [{"inputs": "features"}, {"inputs": "tactics"}, {"hidden": (24, 12)}])
def test_other_shapes_learn(tmp_path, options):
    assert (
        evaluate(train(games=6000, out=tmp_path, evaluations=False, **options).checkpoint, "random", 400).win_rate > 0.9
    )


@pytest.mark.parametrize("stop", [pytest.param(signal.SIGINT, marks=posix), signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, stop):
    unbroken = train(games=40_000, threads=2, out=tmp_path / "unbroken")
    broken = tmp_path / "broken é"
    process = subprocess.Popen(
        [*COMMAND, "train", "--games", "40000", "--threads", "2", "--out", broken], stderr=subprocess.PIPE
    )
    while not (broken / "checkpoints" / "0000005000.npz").exists() and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0 and load_checkpoint(broken).games < 40_000
    resume(broken, threads=1)
    assert weights(broken) == weights(tmp_path / "unbroken")
    assert [row.split(",")[3] for row in (broken / "log.csv").open()][-1] == str(unbroken.points_per_game)


@pytest.mark.parametrize("preset", ["classic", "expert"])
def test_a_run_can_start_from_a_trained_network(tmp_path, preset):
    result = train(preset, start=preset, games=256, alpha=1e-4, out=tmp_path / "run")
    assert result.points_per_game > 0.25 and weights(tmp_path / "run") != weights(
        ROOT / "tdgammon" / "checkpoints" / f"{preset}.npz"
    )
    with pytest.raises(SettingError, match="not the kind"):
        train(preset, start="classic" if preset == "expert" else "expert", out=tmp_path / "other")


def test_minutes_end_a_run(tmp_path):
    result = train(minutes=0.002, out=tmp_path)
    assert result.training_seconds >= 0.12 and result.games == load_checkpoint(tmp_path).games > 0


@pytest.mark.parametrize("preset", ["classic", "expert"])
def test_divergence_stops_the_run_and_keeps_a_good_checkpoint(tmp_path, preset):
    with pytest.raises(DivergenceError, match="diverged"):
        train(preset, alpha=1e6, hidden=16, games=5000, out=tmp_path)
    assert evaluate(tmp_path, "random", 2).games == 2


def test_two_processes_cannot_write_one_run(command):
    train(games=10, out=command.folder / "run")
    held = RunFolder.open(command.folder / "run")
    assert "another process" in command.error("train", "--resume", "run", "--games", 20)
    held.release()


@pytest.mark.parametrize(
    "options",
    [
        *({"games": 0}, {"minutes": -1}, {"lambda_": 1.5}, {"alpha": 0}, {"alpha": float("nan")}, {"seed": -1}),
        *(
            {"hidden": ()},
            {"hidden": 10**6},
            {"hidden": (4096, 4096)},
            {"inputs": "pixels"},
            {"threads": 0},
            {"speed": 1},
            {"momentum": 1},
            {"learners": 1.5},
            {"traces": "no"},
            {"evaluations": 0},
            {"preset": "expert", "momentum": 0},
            {"ray": "auto"},
        ),
    ],
)
def test_bad_settings_leave_nothing_behind(tmp_path, options):
    with pytest.raises(SettingError):
        train(out=tmp_path / "run", **options)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("kind", sorted(openings.STARTS.keys() - {"usual"}))
def test_unusual_starts_are_real_positions(kind):
    rng = random.Random(0)
    seen = {openings.STARTS[kind](rng) for _ in range(3000)}
    assert all(Position.from_id(position.id) == position and not position.is_over for position in seen)
    assert np.mean([position.in_contact for position in seen]) > 0.95
    assert len(seen) > 2000
