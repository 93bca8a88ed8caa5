"""The commands on an unkind machine: a full disk, closed streams, little memory, and Ctrl-C."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time

import pytest
from conftest import COMMAND

from tdgammon import evaluate, load_agent, train
from tdgammon.checkpoint import load_checkpoint


def test_a_full_disk_loses_nothing(command):
    train(games=100, out=command.folder / "run")
    before = (command.folder / "run" / "resume.npz").read_bytes()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "resume.npz: File too large" in command.error("train", "--resume", "run", "--games", 200, preexec_fn=fill)
    assert (command.folder / "run" / "resume.npz").read_bytes() == before
    assert command.json("train", "--resume", "run", "--games", 200)["games"] == 200
    with open("/dev/full", "w") as full:
        assert "No space" in command.error("lesson", capture_output=False, stdout=full, stderr=subprocess.PIPE)


@pytest.mark.parametrize("args", [("lesson",), ("hint", "4HPwATDgc/ABMA", "31", "--json"), ("play", "--vs", "random")])
def test_a_closed_pipe_is_silent(command, args):
    reader, writer = os.pipe()
    os.close(reader)
    assert command.run(*args, capture_output=False, stdout=writer, stderr=subprocess.PIPE).stderr == ""
    os.close(writer)


def test_a_terminal_that_knows_only_ascii(command):
    assert "w = (-2, -3)" in command("lesson", "perceptron", env=os.environ | {"PYTHONIOENCODING": "ascii"})


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]])
def test_closed_streams(command, closed):
    def close():
        for number in closed:
            os.close(number)

    output = command("evaluate", "random", "--games", 2, "--plot", "scores.svg", preexec_fn=close)
    assert ("Against pubeval" in output) == (1 not in closed) and (command.folder / "scores.svg").exists()
    if closed == [0]:
        assert "BAR" in command("play", "--vs", "random", preexec_fn=close)


def test_a_run_outlasts_the_reader_of_its_progress(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    script = "from tdgammon.cli import common, main; common._BAR_DELAY = 0; main()"
    subprocess.run(
        [sys.executable, "-c", script, "train", "--games", "600", "--out", tmp_path], stdout=writer, stderr=writer
    )
    os.close(writer)
    assert load_checkpoint(tmp_path).games == 600


def test_a_memory_cap_is_one_message():
    """The cap leaves the command room to start, but not to load the compiler."""
    script = (
        "import resource; from tdgammon.cli import main;"
        "cap = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize() + 100 * 2**20;"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); main()"
    )
    arguments = "evaluate", "classic"
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("Error: out of memory")


def test_a_missing_argument_is_one_message(command):
    assert "Missing argument" in command.error("hint")


def test_ctrl_c_stops_the_matches_in_hand(monkeypatch):
    agent, calls, seen = load_agent("pubeval"), [], threading.Event()

    def slow_choose(self, *question):
        calls.append(question)
        if len(calls) >= 10 and first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if first.locked():
            seen.wait()
        return choose(self, *question)

    def interrupt(*_):
        threading.Timer(0.01, seen.set).start()
        raise KeyboardInterrupt

    first, choose = threading.Lock(), type(agent).choose
    monkeypatch.setattr(type(agent), "choose", slow_choose)
    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            evaluate(agent, "master", 8, match_length=25, threads=2)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(calls) < 1000  # One task has about 6,000.


def test_ctrl_c_ends_a_command_that_is_held_up_outside_python(command):
    (command.folder / "stuck.py").write_text(
        "import hashlib\n"
        "class Agent:\n"
        "    def choose(self, position, dice):\n"
        "        print('begun', flush=True)\n"
        "        hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1, 6400)\n"
    )
    options = {"cwd": command.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "evaluate", "stuck:Agent"], **options) as process:
        try:
            assert process.stdout.readline() == b"begun\n"
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130 and b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
