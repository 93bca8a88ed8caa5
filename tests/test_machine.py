"""The commands on an unkind machine: a full disk, closed streams, little memory, and Ctrl-C."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from conftest import COMMAND, linux, posix
from platformdirs.macos import MacOS
from platformdirs.windows import Windows

from tdgammon import evaluate, files, load_agent, resume, train
from tdgammon.checkpoint import load_checkpoint
from tdgammon.text import quoted


@linux
def test_a_full_disk_loses_nothing(command):
    train(games=100, out=command.folder / "run")
    before = (command.folder / "run" / "resume.npz").read_bytes()

    def fill():
        import resource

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


@posix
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


@linux
def test_a_memory_cap_is_one_message():
    """The cap leaves the command room to start, but not to load the compiler."""
    script = (
        "import resource; from tdgammon.cli import main;"
        "cap = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize() + 100 * 2**20;"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); main()"
    )
    arguments = "evaluate", "classic"
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8")
    assert result.returncode == 1 and result.stderr.startswith("Error: out of memory")


def test_a_missing_argument_is_one_message(command):
    assert "Missing argument" in command.error("hint")


@posix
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


@posix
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
            assert process.wait(60) == 130 and not re.search(b"Traceback|Warning", process.stderr.read())
        finally:
            process.kill()


@pytest.mark.parametrize("system", [Windows, MacOS])
def test_deleting_the_cache_never_takes_the_users_games(monkeypatch, system):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", r"C:\Local")
    monkeypatch.setattr("platformdirs.PlatformDirs", system)
    assert not files.data_folder().is_relative_to(files.cache_folder())


@pytest.fixture
def held(monkeypatch):
    """For each file's name, how many times it will refuse to be replaced, as an open one does on Windows."""

    def replace(self, target, original=Path.replace):
        refusals[target.name] -= 1
        if refusals[target.name] >= 0:
            raise PermissionError(13, "Access is denied")
        return original(self, target)

    refusals = Counter()
    monkeypatch.setattr(Path, "replace", replace)
    return refusals


def test_a_run_waits_for_a_brief_reader_and_goes_on_past_a_spreadsheet(tmp_path, held, caplog):
    held.update({"resume.npz": 3, "latest.npz": 3, "log.csv": 10**9})
    train(games=100, out=tmp_path, evaluations=False)
    assert load_checkpoint(tmp_path).games == 100 and caplog.text.count("log.csv open") == 1
    held.clear()
    resume(tmp_path)
    assert "\n100," in (tmp_path / "log.csv").read_text("utf-8") and not list(tmp_path.glob(".*tmp"))


def test_a_run_goes_on_while_its_files_are_really_open(tmp_path):
    train(games=100, out=tmp_path, evaluations=False)
    with (tmp_path / "log.csv").open("rb"), (tmp_path / "latest.npz").open("rb") as checkpoint:
        threading.Timer(0.3, checkpoint.close).start()
        resume(tmp_path, games=200)
    assert load_checkpoint(tmp_path).games == 200


@pytest.mark.parametrize("name", ["plain.mat", "my match.mat", "Zoé's & Bo's (2).mat", os.path.join("runs", "a-1")])
def test_a_printed_path_is_one_word_to_the_shell(name):
    line = f'{quoted(sys.executable)} -c "import sys; print(sys.argv[1:])" {quoted(name)}'
    assert subprocess.check_output(line, shell=True, encoding="utf-8").strip() == str([name])
