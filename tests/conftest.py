import json
import os
import re
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

from tdgammon import load_agent
from tdgammon.agents.gnubg import find_gnubg
from tdgammon.checkpoint import load_checkpoint
from tdgammon.errors import AgentError
from tdgammon.files import cache_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.register_profile("long", deadline=None, database=None, max_examples=30_000)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder().parent))  # Or on Windows it would move with the data.
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The workers fill the cores, and idle BLAS threads spin.
os.environ["PYTHONIOENCODING"] = "utf-8"  # For the commands' pipes, which on Windows would have a code page.

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
CASES = ROOT / "tests" / "cases"
COMMAND = [sys.executable, "-m", "tdgammon"]

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, forks, links or a pseudo-terminal")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or /dev/full")


# Between them these reach every family of kernels, the library and the command line, and they stay quick when checked.
BOUNDS = re.compile(
    r"test_(rules|rounded|encoding|search|endings|verdicts|network|envs|cube)\.py|"
    r"test_expert\.py::(?!test_the_expert_learns)|test_(library|jit)\.py|"
    r"textbook_rule|unusual_starts|seed_alone|game_loops_agree|missing_argument|keep_opening|foreign_check"
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if BOUNDS.search(item.nodeid):
            item.add_marker("bounds")


def weights(path):
    return b"".join(network.layers.weights.tobytes() for network in load_checkpoint(path).brain.networks().values())


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Games that a test plays stay out of the user's own data folder."""
    folder = tmp_path_factory.mktemp("data")
    for name in "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA":
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture(scope="session")
def expert():
    return load_agent("expert")


@pytest.fixture(scope="session")
def aec():
    pytest.importorskip("pettingzoo")
    return import_module("tdgammon.envs.aec")


@pytest.fixture(scope="session")
def gnubg_nn():
    """`ask(function, cases)` has a function of the module `nn`, given as source, called with each list of arguments."""
    if not (python := os.environ.get("GNUBG_NN_PYTHON")):
        pytest.skip("set GNUBG_NN_PYTHON to a Python, 3.13 at most, that has gnubg-nn")

    def ask(function, cases):
        script = f"import json, sys, zlib, gnubg_nn as nn; call = {function}\n"
        script += "json.dump([call(*each) for each in json.load(sys.stdin)], sys.stdout)"
        return json.loads(subprocess.check_output([python, "-c", script], input=json.dumps(cases).encode()))

    return ask


@pytest.fixture(scope="session")
def gnubg():
    try:
        return find_gnubg()
    except AgentError:
        pytest.skip("GNU Backgammon is not installed")


@pytest.fixture
def ask_gnubg(gnubg, tmp_path):
    """Run gnubg commands in a scratch folder, and return what it printed."""

    def ask(*commands):
        options = {
            "capture_output": True,
            "encoding": "utf-8",
            "env": {"HOME": str(tmp_path)},
            "cwd": tmp_path,
            "timeout": 120,
        }
        return subprocess.run([gnubg, "-t", "-q", "-r"], input="\n".join(commands) + "\n", **options).stdout

    return ask


class Command:
    """`tdgammon`, run as a user would in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *args, **options):
        options = {
            "input": "",
            "capture_output": True,
            "encoding": "utf-8",
            "cwd": self.folder,
            "timeout": 300,
        } | options
        result = subprocess.run([*COMMAND, *map(str, args)], **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def __call__(self, *args, **options):
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *args):
        return json.loads(self(*args, "--json"))

    def error(self, *args, **options):
        result = self.run(*args, **options)
        assert result.returncode != 0
        return result.stderr


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)
