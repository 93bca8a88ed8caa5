"""Loading agents and checkpoints, evaluating them, and GNU Backgammon as one."""

import io
import json
import os
import random
import re
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from tdgammon import Owner, Position, Situation, evaluate, load_agent
from tdgammon.agents import gnubg as gnubg_module
from tdgammon.checkpoint import load_checkpoint
from tdgammon.errors import AgentError, CheckpointError
from tdgammon.game.ids import Scene
from tdgammon.intervals import Mean

CHECKPOINT = FIXTURES / "run" / "latest.npz"
START = Position.start()


@pytest.mark.parametrize(("agent", "opponent"), [("classic", "pubeval"), ("random", "random"), ("expert", "random")])
def test_the_kernel_and_the_python_game_loops_agree_on_any_number_of_threads(agent, opponent, monkeypatch):
    fast = evaluate(agent, opponent, 600, seed=3, threads=3)
    assert fast == evaluate(agent, opponent, 600, seed=3, threads=1) != evaluate(agent, opponent, 600, seed=4)
    slow = load_agent(agent)
    monkeypatch.setattr(slow, "player", lambda: None)
    assert evaluate(slow, opponent, 600, seed=3, threads=2) == fast


@pytest.mark.parametrize("rules", [{}, {"cube": True}, {"match_length": 3}])
def test_swapping_seats_cancels_all_luck_between_equals(rules):
    result = evaluate("classic", "classic", 100, **rules)
    assert (result.points_per_game, result.points_per_game_ci95, result.win_rate) == (0, 0, 0.5)
    assert result.gammon_rate == result.gammon_loss_rate


def test_intervals_cover_the_truth_19_times_in_20():
    results = [evaluate("random", "random", 100, seed=seed, threads=1) for seed in range(300)]
    assert 0.91 < np.mean([abs(r.points_per_game) < r.points_per_game_ci95 for r in results]) < 0.99
    assert 0.91 < np.mean([abs(r.win_rate - 0.5) < r.win_rate_ci95 for r in results]) < 0.99
    mean = Mean()
    mean.add(range(10))
    assert mean.ci95 == pytest.approx(2.262 * np.std(range(10), ddof=1) / 10**0.5, rel=1e-3)


def test_the_shipped_networks_are_as_strong_as_they_should_be():
    assert evaluate("classic", games=20_000).points_per_game > 0.31
    assert evaluate("expert", games=10_000).points_per_game > 0.58
    # Matches, because in money play a few games with a huge cube would decide the mean.
    assert evaluate("expert", "classic", 400, match_length=5).win_rate > 0.57


def test_one_agent_serves_many_threads():
    agent = load_agent("expert@1")
    decisions = reference.game_decisions(agent, 200, seed=1)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda d: agent.choose(*d), decisions)) == [agent.choose(*d) for d in decisions]


def test_the_command_prints_a_table_json_and_a_plot(command):
    rows = command.json("evaluate", "classic", CHECKPOINT.parent, "--games", 199, "--plot", "scores $x.png")
    assert [(row["opponent"], row["games"]) for row in rows] == [("pubeval", 200)] * 2
    assert rows[0]["points_per_game"] == evaluate("classic", games=200).points_per_game
    assert (command.folder / "scores $x.png").stat().st_size > 1000
    assert "Matches won" in command("evaluate", "classic", "--match", 3, "--games", 2)


def test_a_users_own_agent(command):
    (command.folder / "mine.py").write_text(
        "class First:\n    def choose(self, position, dice): return position.legal_plays(dice)[0]\n"
        "class Cheat:\n    def choose(self, position, dice): return position.legal_plays((6, 6))[0]\n"
        "class Crash:\n    def choose(self, position, dice): return 1 / 0\n"
    )
    assert command.json("evaluate", "mine:First", "--games", 100)[0]["points_per_game"] < 0
    message = command.error("evaluate", "mine:Cheat")
    assert "mine:Cheat chose 24/18(2)" in message and "in position" in message
    assert "ZeroDivisionError" in command.error("evaluate", "mine:Crash")
    assert "cannot load" in command.error("evaluate", "mine:Missing")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nobody", "unknown agent"),
        ("gone.npz", "no checkpoint file"),
        ("expert@3", "0 to 2"),
        ("pubeval@1", "look ahead"),
    ],
)
def test_bad_agents(command, spec, cause):
    assert cause in command.error("evaluate", spec)


def rewritten(path, **changes):
    arrays = dict(np.load(CHECKPOINT))
    metadata = json.loads(str(arrays["metadata"])) | changes.pop("metadata", {})
    np.savez_compressed(path, **arrays | {"metadata": np.array(json.dumps(metadata))} | changes)
    return path


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metadata": {"format": "other"}}, "other kind"),
        ({"metadata": {"version": 99}}, "newer"),
        ({"metadata": {"encoding": "features"}}, "does not play"),
        ({"value.0": np.zeros((3, 3), np.float32)}, "belongs"),
        ({"value.1": np.full((9, 4), np.nan, np.float32)}, "not finite"),
        ({"value.1": np.array([object()])}, "allow_pickle"),
        ({"padding": np.zeros(70 * 2**20, np.uint8)}, "limit of 64 MB"),
    ],
)
def test_foreign_checkpoints(tmp_path, changes, cause):
    with pytest.raises(CheckpointError, match=cause):
        load_agent(rewritten(tmp_path / "bad.npz", **changes))


def test_an_array_that_lies_about_its_size(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile(tmp_path / "bad.npz", "w") as archive:
        archive.writestr("metadata.npy", header.getvalue())
    with pytest.raises(CheckpointError):
        load_checkpoint(tmp_path / "bad.npz")


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3), lambda each: st.lists(each, max_size=3)
)


@given(st.sampled_from(["version", "networks", "encoding", "endgames", "games", "settings", "sizes", "units"]), JSON)
def test_any_metadata_loads_or_is_a_checkpoint_error(tmp_path_factory, key, value):
    shape = {"value": {"sizes": [198, 8, 4], "units": ["sigmoid"] * 2} | {key: value}}
    path = rewritten(tmp_path_factory.getbasetemp() / "fuzz.npz", metadata={"networks": shape, key: value})
    with suppress(CheckpointError):
        assert load_checkpoint(path).brain.network.sizes == (198, 8, 4)


@given(st.integers(0, CHECKPOINT.stat().st_size - 1), st.booleans())
def test_a_cut_or_damaged_file_never_loads_other_weights(tmp_path_factory, at, cut):
    content, path = CHECKPOINT.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(content[:at] if cut else content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
    with suppress(CheckpointError):
        loaded = load_checkpoint(path).brain.network.layers.weights
        assert not cut and np.array_equal(loaded, load_checkpoint(CHECKPOINT).brain.network.layers.weights)


def test_gnubg_plays_games_and_matches(gnubg):
    with load_agent("gnubg") as agent:
        assert str(agent.choose(START, (3, 1))) == "8/5 6/5"
        result = evaluate(agent, "random", 20, threads=2)
        assert result.win_rate > 0.9 and result == evaluate(agent, "random", 20, threads=1)
        assert evaluate(agent, "pubeval", 10, match_length=5).win_rate > 0.5


def test_gnubg_is_told_of_the_score_and_the_cube(ask_gnubg, expert):
    rng, scenes = random.Random(1), []
    for position, _ in reference.game_decisions(expert, 1000, seed=1)[::5]:
        cube, owner = rng.choice([(1, Owner.CENTRE), (2, Owner.ME)])
        scenes.append(Scene(position, Situation(cube, owner, rng.choice([0, 7]), rng.randrange(5), rng.randrange(7))))
    questions = (f"set gnubgid {scene.id}\nhint" for scene in scenes)
    output = ask_gnubg("new game", "set evaluation cubedecision evaluation plies 0", *questions)
    with load_agent("gnubg") as agent:
        for scene, action in zip(scenes, re.findall("Proper cube action: (.*)", output), strict=True):
            decision = agent.cube_decision(scene.position, scene.situation)
            assert decision.take == ("pass" not in action), scene
            assert decision.double == action.startswith(("Double", "Redouble")) or "Optional" in action, scene


def test_a_missing_or_dying_gnubg_is_one_message(gnubg, monkeypatch):
    with load_agent("gnubg") as agent, pytest.raises(AgentError, match="stopped answering"):
        agent.connection().process.kill()
        agent.choose(START, (3, 1))
    monkeypatch.setattr(gnubg_module.shutil, "which", lambda *_, **__: None)
    with pytest.raises(AgentError, match="apt install gnubg"):
        load_agent("gnubg")


@pytest.mark.parametrize("ending", ["agent.close()", "pass", "os.kill(os.getpid(), 9)"])
def test_gnubg_never_outlives_us(gnubg, tmp_path, ending):
    script = "import os, tdgammon; agent = tdgammon.load_agent('gnubg'); "
    script += f"print(agent.connection().process.pid, flush=True); {ending}"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    status, deadline = Path(f"/proc/{int(result.stdout)}/status"), time.monotonic() + 30
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(tmp_path.iterdir())
    assert not status.exists() or "zombie" in status.read_text()
