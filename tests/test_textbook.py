"""Tesauro's plain rule against a slow, obvious version; the classic's additions to it; and what a run logs."""

import csv
import json
import sys

import numpy as np
import pytest
import reference
from conftest import weights
from test_training import edit_run

from tdgammon import Position, resume, train
from tdgammon.checkpoint import load_checkpoint
from tdgammon.errors import MissingExtraError, SettingError
from tdgammon.game.dice import new_stream, roll
from tdgammon.vectors import HALF

STAKES, OTHER_SIDE = np.array([1, -1, 1, -1]), [1, 0, 3, 2]
CLASSIC = {"traces": False, "anneal": True, "tuned_init": True, "output_rate": 0.3, "weight_decay": 6e-5}
CLASSIC |= {"learners": 2, "momentum": 0.65, "lambda_": 0.4, "alpha": 0.17}


def matrices(run, games):
    network = load_checkpoint(run / "checkpoints" / f"{games:010}.npz").brain.network
    return [matrix.astype(float) for matrix in network.matrices()]


def log(run):
    return list(csv.DictReader((run / "log.csv").read_text("utf-8").splitlines()))


def predict(first, second, position):
    """The outputs for the side on roll, and each one's gradients in the two layers."""
    x = np.append(reference.raw_inputs(position), 1)
    h = np.append(1 / (1 + np.exp(-x @ first)), 1)
    y = 1 / (1 + np.exp(-h @ second))
    slopes = np.diag(y * (1 - y))
    by_first = [np.outer(x, (second @ slope * h * (1 - h))[:-1]) for slope in slopes]
    return y, np.array(by_first), np.array([np.outer(h, slope) for slope in slopes])


def play_and_learn(first, second, seed, game, alpha, lambda_):
    """One game, which changes the weights after every move. Returns its TD errors."""
    stream, position, errors, trace_1, trace_2 = new_stream(seed, game), Position.start(), [], 0, 0
    while not position.is_over:
        results = [play.result for play in position.legal_plays(roll(stream, not errors))]
        held = first.astype(np.float16 if HALF is np.uint16 else np.float32).astype(float)  # As play holds them.
        inputs = [reference.raw_inputs(result) for result in results]
        theirs = reference.forward([held, second], ["sigmoid"] * 2, inputs) @ STAKES
        best = next((result for result in results if result.is_over), results[theirs.argmin()])
        assert best.is_over or np.diff(np.sort(theirs)[:2]).min(initial=1) > 2e-5, "rounding could decide this play"

        y, gradient_1, gradient_2 = predict(first, second, position)
        following = [1, 0, best.points < -1, 0] if best.is_over else predict(first, second, best)[0][OTHER_SIDE]
        trace_1, trace_2 = lambda_ * trace_1 + gradient_1, lambda_ * trace_2 + gradient_2
        first += alpha * np.tensordot(following - y, trace_1, 1)
        second += alpha * np.tensordot(following - y, trace_2, 1)
        errors.append((following - y) @ STAKES)
        position, trace_1, trace_2 = best, trace_1[OTHER_SIDE], trace_2[OTHER_SIDE]
    return errors


@pytest.mark.parametrize(("changes", "alpha", "lambda_"), [({}, 0.1, 0.7), ({"alpha": 0.5, "lambda_": 0}, 0.5, 0)])
def test_the_preset_is_the_textbook_rule_and_nothing_else(tmp_path, changes, alpha, lambda_):
    """A round for each game would show any decay, momentum or falling rate."""
    result = train("textbook", games=3, hidden=7, seed=9, games_per_round=1, evaluations=False, out=tmp_path, **changes)
    first, second = matrices(tmp_path, 0)
    assert 0.49 < abs(first).max() <= 0.5 and abs(first.mean()) < 0.03
    errors = [error for game in range(3) for error in play_and_learn(first, second, 9, game, alpha, lambda_)]
    for ours, slow, before in zip(matrices(tmp_path, 3), (first, second), matrices(tmp_path, 0), strict=True):
        assert abs(slow - before).max() > 3e-3
        np.testing.assert_allclose(ours, slow, atol=2e-5)
    assert result.td_error == pytest.approx(np.sqrt(np.mean(np.square(errors))), abs=2e-5)


def test_both_rules_log_the_same_td_error(tmp_path):
    """With next to no learning, they play the same games."""
    settings = {"games": 30, "alpha": 1e-9, "start": "classic", "evaluations": False}
    errors = [train(traces=traces, out=tmp_path / str(traces), **settings).td_error for traces in (True, False)]
    assert errors[0] == pytest.approx(errors[1], abs=2e-5) and errors[0] > 0.1


def test_the_expert_logs_the_td_error_of_its_games(tmp_path):
    """For a trained network, it is the luck of a roll."""
    settings = {"games": 64, "alpha": 1e-9, "evaluations": False}
    expert = train("expert", start="expert", cube_share=0, out=tmp_path / "expert", **settings)
    classic = train(start="classic", out=tmp_path / "classic", **settings)
    assert expert.td_error == pytest.approx(classic.td_error, rel=0.25)


def test_the_options_are_all_that_parts_the_textbook_from_the_classic_and_each_counts(tmp_path):
    def trained(name, preset, **changes):
        train(preset, games=40, games_per_round=10, hidden=8, evaluations=False, out=tmp_path / name, **changes)
        return weights(tmp_path / name)

    classic = trained("classic", "classic")
    assert trained("all", "textbook", **CLASSIC) == classic
    for name in CLASSIC:
        assert trained(name, "textbook", **CLASSIC | {name: None}) != classic


def test_a_run_without_evaluations_learns_and_resumes_alike(command):
    train("textbook", games=1200, hidden=8, momentum=0.5, out=command.folder / "unbroken")
    arguments = "--preset", "textbook", "--games", 1000, "--hidden", 8, "--momentum", 0.5, "--no-evaluations"
    assert "pubeval" not in command("train", *arguments, "--out", "run")
    run = command.folder / "run"
    assert not (run / "curve.png").exists()
    with pytest.raises(SettingError, match=r"its momentum is 0\.5"):
        resume(run, momentum=0)
    assert train(resume=run, games=1200, momentum=0.5, evaluations=True).points_per_game < 0
    assert weights(run) == weights(command.folder / "unbroken")
    assert [row["evaluation_games"] for row in log(run)] == ["0", "0", "1200"]
    assert [row["td_error"] for row in log(run)] == [row["td_error"] for row in log(command.folder / "unbroken")]


def test_a_run_saved_before_the_options_existed_carries_on_as_it_was(tmp_path):
    def make_older(run):
        later = {"settings": ("evaluations", "tensorboard"), "progress": ("td_squares", "td_turns")}
        for part, names in (later | {"recipe": ("traces", "anneal", "tuned_init")}).items():
            run[part] = {name: value for name, value in run[part].items() if name not in names}
        del run["progress"]["log"][-1]["td_error"]

    for name in "new", "old":
        train(games=250, hidden=8, out=tmp_path / name)
    edit_run(tmp_path / "old", make_older)
    assert resume(tmp_path / "old", games=500).win_rate == resume(tmp_path / "new", games=500).win_rate > 0
    assert weights(tmp_path / "old") == weights(tmp_path / "new")
    assert json.loads((tmp_path / "old" / "recipe.json").read_text("utf-8"))["anneal"] is True


def test_tensorboard_reads_what_the_log_has(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.util.tensor_util import make_ndarray

    train(games=500, hidden=8, tensorboard=True, out=tmp_path)
    resume(tmp_path, games=750)
    events = EventAccumulator(str(tmp_path / "tensorboard"), purge_orphaned_data=False).Reload()

    def series(tag):
        return {event.step: make_ndarray(event.tensor_proto).item() for event in events.Tensors(tag)}

    rows = {int(row["games"]): row for row in log(tmp_path)}
    assert series("pubeval/points_per_game") == pytest.approx({n: float(rows[n]["points_per_game"]) for n in rows})
    assert sorted(series("training/td_error")) == [250, 500, 750]
    assert series("training/td_error")[750] == pytest.approx(float(rows[750]["td_error"]), abs=1e-5)


def test_without_tensorboard_nothing_is_begun(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard.summary", None)
    with pytest.raises(MissingExtraError, match="pip install tensorboard"):
        train(tensorboard=True, out=tmp_path / "run")
    assert not any(tmp_path.iterdir())
