"""`--ray`, on a real cluster of two machines on loopback. Results must equal those on threads."""

import os
import shutil
import socket
import sys
from dataclasses import asdict

import numpy as np
import pytest
from conftest import FIXTURES, weights
from loopback_cluster import loopback_cluster

from tdgammon import analyze, evaluate, league, load_agent, resume, sweep, train
from tdgammon.checkpoint import load_checkpoint
from tdgammon.cluster import ClusterError
from tdgammon.errors import AgentError, MissingExtraError, SettingError
from tdgammon.experiments import legs
from tdgammon.shipping import do_tasks, pack, source_digest, unpack

pytest.importorskip("ray")

# It notes the machine of each worker that loads it, and kills the first worker to make 500 plays.
FRAGILE = """
import os, pathlib
HERE = pathlib.Path(__file__).parent

class Agent:
    def __init__(self):
        self.plays, self.is_worker = 0, "RAY_JOB_ID" in os.environ
        if self.is_worker:
            (HERE / f"machine-{os.getppid()}").touch()

    def choose(self, position, dice):
        self.plays += 1
        if self.is_worker and self.plays == 500 and not (HERE / "killed").exists():
            (HERE / "killed").touch()
            os.kill(os.getpid(), 9)
        return position.legal_plays(dice)[0]
"""
EXPERT = {"preset": "expert", "hidden": 16, "inputs": "raw", "cube_share": 0.3, "evaluations": False}


@pytest.fixture
def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def test_every_job_gives_the_results_of_threads_while_workers_and_machines_die(tmp_path, monkeypatch):
    """One test, since a cluster takes seconds to start. Workers cannot see the relative paths."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fragile.py").write_text(FRAGILE)
    shutil.copytree(FIXTURES / "run", "mine")
    for name in "a.mat", "b.mat", "c.mat":
        shutil.copy(FIXTURES / "unfinished.mat", name)

    with loopback_cluster([1, 1], tmp_path) as cluster:
        ray, agents = cluster.address, ["./mine", "pubeval", "fragile:Agent"]
        assert league(agents, games=200, ray=ray).pairings == league(agents, games=200).pairings
        assert (tmp_path / "killed").exists()

        assert analyze(".", agent="./mine@1", moves=True, ray=ray) == analyze(".", agent="./mine@1", moves=True)

        monkeypatch.setattr(legs, "SAVES_A_LEG", 0)  # So each leg is one round.
        there, here = (sweep("hidden=8", games=750, seeds=2, **where).cells[0] for where in ({"ray": ray}, {}))
        assert there.curve == here.curve and weights(tmp_path / there.runs[1]) == weights(tmp_path / here.runs[1])
        assert len(os.listdir(f"{there.runs[1]}/checkpoints")) == 2

        def lose_a_machine(games):
            if not lost:
                lost.append(cluster.kill_a_machine())

        lost, contest = [], {"agent": "fragile:Agent", "vs": load_agent("expert"), "games": 120, "cube": True}
        there = evaluate(**contest, ray=ray, results="there.csv", on_progress=lose_a_machine)
        assert asdict(there) == asdict(evaluate(**contest, results="here.csv"))
        assert (tmp_path / "there.csv").read_text("utf-8") == (tmp_path / "here.csv").read_text("utf-8")
        assert lost and len(list(tmp_path.glob("machine-*"))) == 2

        def lose_the_cluster(_, progress):
            if progress.games == 640:
                cluster.kill_a_machine()

        with pytest.raises(ClusterError, match="saved: carry on with --resume there"):
            train(**EXPERT, games=700, out="there", ray=ray, watch=lose_the_cluster)
    assert load_checkpoint(tmp_path / "there").games == 640
    resume("there")
    train(**EXPERT, games=700, out="here")
    assert weights(tmp_path / "there") == weights(tmp_path / "here")


def test_an_unreachable_cluster_is_one_message_and_changes_nothing(command, closed_port, monkeypatch):
    monkeypatch.chdir(command.folder)
    train(**EXPERT, games=1, out="run")
    (command.folder / "games.csv").write_text("mine")

    def files():
        return {path: path.read_bytes() for path in command.folder.rglob("[!.]*") if path.is_file()}

    before, message = files(), f"cannot reach the Ray cluster at {closed_port}: Connection refused"
    assert command.error("evaluate", "classic", "--results", "games.csv", "--ray", closed_port) == f"Error: {message}\n"
    for job in (
        lambda ray: league(["classic", "random"], ray=ray),
        lambda ray: sweep(ray=ray),
        lambda ray: analyze(FIXTURES / "unfinished.mat", ray=ray),
        lambda ray: train(**EXPERT, ray=ray),
        lambda ray: resume("run", games=2, ray=ray),
    ):
        with pytest.raises(ClusterError, match=message):
            job(closed_port)
        with monkeypatch.context() as patch, pytest.raises(MissingExtraError, match="pip install ray"):
            patch.setitem(sys.modules, "ray", None)
            job(closed_port)
    assert files() == before and not (command.folder / "runs").exists()


@pytest.mark.parametrize("address", ["local", "", "ray://127.0.0.1:10001", "127.0.0.1", "127.0.0.1:70000"])
def test_only_a_running_cluster_is_ever_asked_for(address):
    """Ray would start one of its own for some of these."""
    with pytest.raises(SettingError, match="HOST:PORT"):
        evaluate("classic", ray=address)


def test_a_users_own_object_does_not_travel(closed_port):
    class Mine:
        choose = load_agent("random").choose

    with pytest.raises(AgentError, match=r"package\.module:name"):
        evaluate(Mine(), ray=closed_port)


def test_a_worker_with_other_code_refuses_the_work():
    def answer(digest):
        return unpack(do_tasks((digest, "key"), np.frombuffer(pack(abs), np.uint8), 1, pack([-1, 2]))[0])

    assert answer(source_digest()) == [1, 2] and "tdgammon differs" in str(answer("other"))
