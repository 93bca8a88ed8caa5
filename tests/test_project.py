"""The project as a whole: its docs' examples, its layers, its dependencies and its stored formats."""

import ast
import doctest
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import pairwise, takewhile

import pytest
from conftest import COMMAND, FIXTURES, ROOT

from tdgammon import evaluate, resume
from tdgammon.checkpoint import load_checkpoint
from tdgammon.coach.analysis import analyze_files
from tdgammon.game.matfile import read_match
from tdgammon.lessons import LESSONS
from tdgammon.supervised import Model

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A module may import from its own part and from those before it.
LAYERS = [
    "errors",
    "sources",
    "files",
    "cache",
    "interrupts",
    "text",
    "intervals",
    "parallel",
    "plots",
    "diagrams",
    "progress",
    "spaces",
    "jit",
    "objects",
    "vectors",
    "game",
    "formats",
    "network",
    "supervised",
    "estimators",
    "encoding",
    "engine",
    "checkpoint",
    "checkpoints",
    "agents",
    "envs",
    "luck",
    "evaluation",
    "shipping",
    "relay",
    "cluster",
    "workers",
    "training",
    "experiments",
    "exchange",
    "coach",
    "table",
    "protocols",
    "terminal",
    "web",
    "lessons",
    "commands",
    "warming",
    "cli",
    "__main__",
    "__init__",
]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    if "import aec" in page.read_text("utf-8"):
        pytest.importorskip("pettingzoo")
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(
        page.read_text("utf-8").replace("```", ""), {}, page.name, str(page), 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


def expected_output(words):
    """A pattern for what a command must print, given its arguments."""
    name, *arguments = words
    given, options = list(takewhile(lambda word: not word.startswith("--"), arguments)), dict(pairwise(arguments))
    games = f"{int(options['--games']):,}" if "--games" in options else r"[\d,]+"
    opponent, equity = re.escape(options.get("--vs", "")), r"[+-]\d\.\d{3}"
    match name:
        case "train":
            return rf"^Trained on {games} games.*^Against pubeval: {equity} ± 0\.0"
        case "evaluate":
            rows = "".join(rf".*^{re.escape(agent)} +[-+\d.]+" for agent in given)
            return rf"^Against {opponent or 'pubeval'}, {games} (games|matches){rows}"
        case "play":
            return rf"against {opponent}.*BAR"
        case "hint" if len(given) > 1:
            best = {"31": "8/5 6/5"}.get(given[1], r"\S+/\d") if given[0] == "4HPwATDgc/ABMA" else ""
            interval = " ± " * ("--rollout" in options)
            return rf"to play {given[1][0]}-{given[1][1]}.*^Play [^\n]*\n{best}[^\n]*{equity}{interval}"
        case "hint":
            return rf"BAR.*{equity}"
        case "analyze":
            return rf"^{re.escape(given[0].rstrip('.'))}.*^PR +\d+\.\d.*^  plays .*\d\.\d \([1-9]"
        case "sweep":
            return rf"^Settings .*^{given[0].partition('=')[0]}=[^\n]*{equity} ± \d.*^Curves: "
        case "league":
            return "".join(rf"(?=.*^\d +{re.escape(agent)} +{equity})" for agent in given)
        case "export":
            return rf"^Wrote {re.escape(given[1])}: (a \d+-|[\d,]+ turns from {games} games)"
        case "lesson" if "--notebook" in arguments or "--answers" in arguments:
            return r"^Notebook: \S+\.ipynb"
        case "lesson":
            return rf"^Picture: \S*{given[0]}" if given else ".*".join(f"^{lesson} " for lesson in LESSONS)
    pytest.fail(f"say here what `tdgammon {name}` must print")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\n$ tdgammon" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_command_examples(page, command):
    shutil.copy(FIXTURES / "unfinished.mat", command.folder / "club.mat")
    for line in re.findall(r"^\$ tdgammon (.*)", page.read_text("utf-8"), re.MULTILINE):
        if "gnubg" not in line or shutil.which("gnubg", path=f"{os.environ['PATH']}:/usr/games"):
            words = shlex.split(line, comments=True)
            output = command(*words)
            assert not re.search(r"\b(nan|inf|None)\b", output), output
            if "--json" in words:
                assert json.loads(output)
            else:
                assert re.search(expected_output(words), output, re.MULTILINE | re.DOTALL), (line, output)
            for option, file in pairwise(words):
                assert option not in ("--out", "--plot", "--save", "--html") or (command.folder / file).exists()


def test_links_in_the_docs_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_td_example_learns():
    output = subprocess.run(
        [sys.executable, ROOT / "examples" / "td_afterstates.py"], capture_output=True, encoding="utf-8"
    ).stdout
    assert float(re.search(r"([\d.]+)% ", output)[1]) > 75


def test_imports_point_one_way():
    package = ROOT / "tdgammon"
    for path in [*package.glob("*.py"), *package.glob("*/*.py"), *package.glob("lessons/*/*.py")]:
        if path == package / "game" / "matfile.py":  # It only keeps released names, and nothing of ours imports it.
            continue
        own = LAYERS.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tdgammon."):
                if (path.name, node.module) == ("position.py", "tdgammon.formats.svg") and node.col_offset:
                    continue  # Only once a notebook asks for a picture.
                assert LAYERS.index(node.module.split(".")[1]) <= own, (path, node.module)
                assert node.module != "tdgammon.game.matfile", path


def test_help_needs_no_numba():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, encoding="utf-8"
    )
    assert "train" in result.stdout and "numba" not in result.stderr


def test_the_version_is_the_changelogs_newest(command):
    newest = re.search("^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1]
    assert command("--version") == f"tdgammon {newest}\n"


def test_stored_checkpoints_networks_and_runs_keep_opening(tmp_path):
    checkpoint = load_checkpoint(FIXTURES / "run" / "latest.npz")
    assert (checkpoint.games, checkpoint.brain.network.sizes, checkpoint.settings["seed"]) == (5000, (198, 8, 4), 7)
    assert evaluate(FIXTURES / "run", "random", 200).win_rate > 0.9
    assert Model.load(FIXTURES / "xor.npz").predict([[0, 1], [1, 1]]).round().tolist() == [[1], [0]]
    shutil.copytree(FIXTURES / "run", tmp_path / "run")
    assert resume(tmp_path / "run").games == 8000


def test_one_path_as_text_is_enough():
    path = str(FIXTURES / "unfinished.mat")
    (report,) = analyze_files(path, "classic")
    assert report.games == len(read_match(path).games) == 1


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    optional = extras["pettingzoo"] + extras["classifiers"] + extras["sb3"][:1]
    optional += extras["onnx"] + extras["ray"] + extras["tensorboard"]
    declared = {re.split("[<>=]", each)[0] for each in project["dependencies"] + optional}
    imported = {
        name
        for path in [*(ROOT / "tdgammon").glob("*.py"), *(ROOT / "tdgammon").glob("*/*.py")]
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in [getattr(node, "module", node.names[0].name).partition(".")[0]]
    }
    homes = importlib.metadata.packages_distributions() | {
        "stable_baselines3": ["stable-baselines3"],
        "colorama": ["colorama"],
        "ray": ["ray"],
        "pettingzoo": ["pettingzoo"],
    }
    assert {homes[name][0].lower() for name in imported - sys.stdlib_module_names - {"tdgammon"}} == declared
