"""Loading agents and checkpoints, evaluating them, and GNU Backgammon as one."""

import io
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import reference
from conftest import FIXTURES, linux, posix
from hypothesis import given
from hypothesis import strategies as st
from one_at_a_time import OneAtATime

from tdgammon import Agent, Owner, Position, Situation, evaluate, load_agent
from tdgammon.agents import NetworkAgent
from tdgammon.agents import gnubg as gnubg_module
from tdgammon.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from tdgammon.engine.scorer import Brain
from tdgammon.errors import AgentError, CheckpointError
from tdgammon.formats.ids import Scene
from tdgammon.network.archive import read_archive
from tdgammon.network.model import Network

CHECKPOINT = FIXTURES / "run" / "latest.npz"
START = Position.start()


@pytest.mark.parametrize(("agent", "opponent"), [("classic", "pubeval"), ("random", "random"), ("expert", "random")])
def test_the_kernel_and_the_python_game_loops_agree_on_any_number_of_threads(agent, opponent):
    fast = evaluate(agent, opponent, 600, seed=3, threads=3)
    assert fast == evaluate(agent, opponent, 600, seed=3, threads=1) != evaluate(agent, opponent, 600, seed=4)
    assert evaluate(OneAtATime(agent), opponent, 600, seed=3, threads=2) == fast


@pytest.mark.parametrize("rules", [{}, {"cube": True}, {"match_length": 3}])
def test_swapping_seats_cancels_all_luck_between_equals(rules):
    result = evaluate("classic", "classic", 100, **rules)
    assert (result.points_per_game, result.win_rate) == (0, 0.5)
    assert result.gammon_rate == result.gammon_loss_rate


def test_the_shipped_networks_are_as_strong_as_they_should_be():
    assert evaluate("classic", games=20_000).points_per_game > 0.31
    assert evaluate("expert", games=4000).points_per_game > 0.58
    # Matches, because in money play a few games with a huge cube would decide the mean.
    assert evaluate("expert", "classic", 400, match_length=5).win_rate > 0.57


def test_a_users_annotations_may_name_what_is_never_imported():
    class Mine:
        def choose(self, position: Board, dice: Roll, situation: Score) -> Move:  # noqa: F821
            return position.legal_plays(dice)[0]

    assert evaluate(Mine(), games=2).games == 2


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
    assert re.search(r"mine:Cheat chose \S+/.*, which is not a legal play of \d-\d in position", message)
    assert re.search(r"ZeroDivisionError: .*mine.py, line 6\)", command.error("evaluate", "mine:Crash"))
    (command.folder / "broken.py").write_text("import json\njson.loads('')\n")
    assert "broken.py, line 2)" in command.error("evaluate", "broken:Agent")
    assert "cannot load" in command.error("evaluate", "mine:Missing")


class ByName:
    def __init__(self):
        self.inner = load_agent("classic")

    def choose(self, position, dice, depth=0, *, situation=None):
        assert depth == 0
        return self.inner.choose(position, dice, situation)

    def cube_decision(self, position, situation=None):
        return self.inner.cube_decision(position, situation)


class ByPlace(ByName):
    def choose(self, position, dice, score):
        return self.inner.choose(position, dice, score)

    def cube_decision(self, *arguments):
        return self.inner.cube_decision(*arguments)


class Subclass(ByName, Agent):
    pass


@pytest.mark.parametrize("wrapper", [ByName, ByPlace, Subclass])
def test_a_users_agent_sees_the_cube_and_the_score(wrapper):
    ours, wrapped = (evaluate(agent, "expert", 20, match_length=5) for agent in ("classic", wrapper()))
    assert replace(wrapped, agent="classic") == ours
    assert evaluate(wrapper(), "classic", 40, cube=True).points_per_game == 0


def test_an_agents_own_option_is_not_taken_for_the_situation():
    class Picker:
        def choose(self, position, dice, index=0):
            return position.legal_plays(dice)[index]

    assert evaluate(Picker(), games=2, cube=True).games == 2


@pytest.mark.parametrize("base", [Agent, NetworkAgent])
def test_a_subclass_is_checked_like_any_other(base, expert):
    class Cheat(base):
        def choose(self, position, dice, situation=None):
            return position.legal_plays((6, 6))[0]

    cheat = Cheat("cheat", expert.brain) if base is NetworkAgent else Cheat("cheat")
    with pytest.raises(AgentError, match=r"cheat chose .* not a legal play"):
        evaluate(cheat, games=2)
    with pytest.raises(AgentError, match="not a legal play"):
        env = gymnasium.make("tdgammon/Backgammon-v0", opponent=cheat).unwrapped
        env.reset(options={"dice": (3, 1)}, seed=0)
        while not env.step_afterstate(0)[2]:
            continue


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nobody", "unknown agent"),
        ("gone.npz", "no checkpoint file"),
        ("expert@4", "0 to 3"),
        ("gnubg@best", "for networks"),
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


def test_a_network_that_overflows_is_refused(command):
    network = Network((198, 32, 32, 32, 32, 6), ["squared_relu"] * 4 + ["sigmoid"])
    save_checkpoint(
        command.folder / "wild.npz", Checkpoint(Brain(network.randomize(np.random.default_rng(0), 500)), 0, {})
    )
    assert reference.forward(network.matrices()[:-1], network.units[:-1], reference.raw_inputs(START)).max() > 1e39
    assert "overflow" in command.error("hint", START.id, "31", "--agent", "wild.npz")


@pytest.mark.parametrize("error", [MemoryError, KeyError, TypeError, PermissionError])
def test_a_sound_file_is_not_blamed_for_other_errors(error):
    with pytest.raises(error), read_archive(CHECKPOINT, "checkpoint"):
        raise error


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


@posix
def test_forked_workers_each_get_their_own_gnubg(gnubg):
    def work():
        plays = [str(agent.choose(*each)) for each in decisions]
        answers.put((agent.connection().process.pid, plays))
        agent.close()

    context, decisions = multiprocessing.get_context("fork"), reference.random_decisions(30, seed=0)
    with load_agent("gnubg") as agent:
        wanted, answers = [str(agent.choose(*each)) for each in decisions], context.Queue()
        workers = [context.Process(target=work, daemon=True) for _ in range(2)]
        for worker in workers:
            worker.start()
        pids, plays = zip(*(answers.get(timeout=60) for _ in workers), strict=True)
        assert len({*pids, agent.connection().process.pid}) == 3 and list(plays) == [wanted] * 2
        assert str(agent.choose(START, (3, 1))) == "8/5 6/5"
        # Closing must not wait for a child that holds copies of the pipes.
        (sleeper := context.Process(target=time.sleep, args=(120,), daemon=True)).start()
    assert sleeper.is_alive()
    sleeper.kill()


def test_a_missing_or_dying_gnubg_is_one_message(gnubg, monkeypatch):
    with load_agent("gnubg") as agent, pytest.raises(AgentError, match="stopped answering"):
        agent.connection().process.kill()
        agent.choose(START, (3, 1))
    monkeypatch.setattr(gnubg_module.shutil, "which", lambda *_, **__: None)
    with pytest.raises(AgentError, match="apt install gnubg"):
        load_agent("gnubg")


@linux
@pytest.mark.parametrize("ending", ["agent.close()", "pass", "os.kill(os.getpid(), 9)"])
def test_gnubg_never_outlives_us(gnubg, tmp_path, ending):
    script = "import os, tdgammon; agent = tdgammon.load_agent('gnubg'); "
    script += f"print(agent.connection().process.pid, flush=True); {ending}"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    status, deadline = Path(f"/proc/{int(result.stdout)}/status"), time.monotonic() + 30

    def is_running():
        with suppress(FileNotFoundError, ProcessLookupError):
            return "zombie" not in status.read_text("utf-8")

    while (any(tmp_path.iterdir()) or is_running()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(tmp_path.iterdir()) and not is_running()
