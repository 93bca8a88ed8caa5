"""Each command is a function with the same options."""

import csv
import inspect
import io
import json
import shutil
import sys
from dataclasses import asdict, fields

import pytest
from conftest import FIXTURES

import tdgammon
from tdgammon import Owner, Position, analyze, evaluate, hint
from tdgammon.cli import app
from tdgammon.errors import MatchFileError, SettingError
from tdgammon.formats.matches import read_match
from tdgammon.training.run import ADDITIONS
from tdgammon.training.settings import Settings

# `tdgammon.web` is the web app's package.
COMMANDS = [each.callback for each in app.registered_commands if each.callback.__name__ != "web"]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.__name__)
def test_every_option_is_an_argument_with_the_same_default(command):
    function = getattr(tdgammon, command.__name__)
    arguments = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    if function is tdgammon.train:
        arguments |= dict.fromkeys([*ADDITIONS, *(field.name for field in fields(Settings))])
    if function is tdgammon.evaluate:
        arguments |= {"agents": arguments["agent"], "vs": evaluate("random", games=2).opponent}
    options = {name: each.default for name, each in inspect.signature(command).parameters.items() if name != "json"}
    assert {name: arguments[name] or None for name in options} == {name: each or None for name, each in options.items()}


def test_evaluate_returns_what_the_command_prints_and_both_write_every_game(command):
    printed = command.json(
        "evaluate", "classic", "random", "--vs", "expert", "--match", 3, "--games", 5, "--results", "a.csv"
    )
    files = {"results": command.folder / "b.csv", "plot": str(command.folder / "scores.svg")}
    results = evaluate(["classic", "random"], vs="expert", match=3, games=5, **files)
    assert list(map(asdict, results)) == printed and (command.folder / "scores.svg").exists()
    assert results[0] == evaluate("classic", "expert", 5, match_length=3)
    text = (command.folder / "a.csv").read_text("utf-8")
    rows = list(csv.DictReader(text.splitlines()))
    assert text == files["results"].read_text("utf-8") and [row["pair"] for row in rows] == list("001122") * 2
    assert sum(int(row["points"]) for row in rows[:6]) / 6 == pytest.approx(results[0].points_per_game)
    with pytest.raises(SettingError, match="only one"):
        evaluate("classic", "random", vs="expert")


def test_hint_takes_pythons_own_values(command):
    typed = "4HPwATDgc/ABMA", 3, 1, "--agent", "expert", "--top", 2, "--play", "24/20"
    typed += "--match", 5, "--score", "2-1", "--cube", 2, "--owner", "me"
    play = Position.start().parse_play("24/20", (3, 1))
    answer = hint(
        Position.start(), (3, 1), agent="expert", top=2, play=play, match=5, score=(2, 1), cube=2, owner=Owner.ME
    )
    assert answer == command.json("hint", *typed) and f"{answer}\n" == command("hint", *typed)
    assert hint("4HPwATDgc/ABMA", "31", agent="expert")["plays"][0]["play"] == "8/5 6/5"


def test_analyze_returns_what_the_command_prints_and_warns_of_a_bad_file(command):
    shutil.copy(FIXTURES / "unfinished.mat", good := command.folder / "a.mat")
    (bad := command.folder / "b.mat").write_text("junk")
    with pytest.warns(UserWarning, match=r"b\.mat"):
        found = analyze(command.folder, agent="classic", player="you", moves=True)
    printed = command.json("analyze", good, "--agent", "classic", "--player", "you", "--moves")
    assert json.loads(json.dumps(found)) == printed and found["totals"]["matches"] == 1
    with pytest.raises(MatchFileError):
        analyze(bad, agent="classic")


def test_the_commands_that_talk_take_plain_strings(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    tdgammon.play(vs="random", seed=1, match=3, save=str(tmp_path / "match.mat"))
    assert read_match(tmp_path / "match.mat").length == 3
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ubgi\nquit\n")))
    tdgammon.serve("ubgi", agent="random")
    assert "ubgiok" in capsys.readouterr().out
