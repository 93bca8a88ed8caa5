import os

import pexpect
import pytest
from conftest import COMMAND

from tdgammon import Position, load_agent
from tdgammon.game.match import Match
from tdgammon.game.matfile import read_match
from tdgammon.terminal.session import Session

MANUAL = ("play", "--vs", "pubeval", "--manual-dice")


def typed(*lines):
    return {"input": "\n".join(lines) + "\n"}


def spawn(folder, *args, **environment):
    environment = (
        {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | environment
    )
    arguments = [*COMMAND[1:], "play", *args]
    return pexpect.spawn(
        COMMAND[0], arguments, cwd=folder, env=environment, encoding="utf-8", timeout=200, dimensions=(24, 46)
    )


def test_a_whole_match_through_a_terminal(tmp_path):
    child = spawn(tmp_path, "--match", "3", "--seed", "1", "--save", "my match.mat")
    child.delaybeforesend = None
    while (prompt := child.expect([r"Your move, .-.: ", r"or double\? ", r"Take or pass\? ", r"wins? the match"])) < 3:
        if prompt == 0:
            child.sendline("hint")
            child.expect(r"Ply\r\n(.+?) +[-+]\d")
            play = child.match[1]
            child.expect("Your move")
        child.sendline(play if prompt == 0 else ["", "take"][prompt - 1])
    child.expect(pexpect.EOF)
    assert "Error rate" in child.before and "tdgammon analyze 'my match.mat'" in child.before
    assert child.wait() == 0 and read_match(tmp_path / "my match.mat").is_over


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_and_ctrl_c(tmp_path, no_color):
    child = spawn(tmp_path, "--vs", "random", NO_COLOR=no_color)
    child.expect("Your move")
    assert ("\x1b[1;36m" in child.before) == (not no_color)
    child.sendintr()
    child.expect(pexpect.EOF)
    assert "Traceback" not in child.before and child.wait() == 0


def test_a_pipe_gets_plain_text_and_its_end_leaves_cleanly(command):
    output = command(*MANUAL, **typed("33", "31", "help", "", "8/3", "13/12 8/5", "moves", "8-5 6-5", "42"))
    for expected in (
        "A tie",
        "167 pips",
        "bar/22",
        "does not fit",
        "point 12 is blocked",
        "pubeval rolls 4-2",
        "Error rate",
    ):
        assert expected in output
    assert "\x1b" not in output


def test_the_tutor_offers_a_blunder_back_and_undo_keeps_the_dice(command):
    lines = "31", "6/2", "yes", "6/2", "no", "42", "undo", "8/5 6/5", "42", "quit"
    output = command(*MANUAL, "--tutor", "--save", "m.mat", **typed(*lines))
    assert output.count("is a blunder") == 2 and "Taking back 6/2" in output
    assert str(read_match(command.folder / "m.mat").games[0].actions[0].play) == "8/5 6/5"


def test_a_match_carries_on_with_the_roll_that_was_on_the_table(command):
    command(*MANUAL, "--match", 3, "--save", "m.mat", **typed("31", "8/5 6/5", "42", "double", "21", "quit"))
    saved = (command.folder / "m.mat").read_text()
    assert "already exists" in command.error("play", "--save", "m.mat")
    assert (command.folder / "m.mat").read_text() == saved
    output = command("play", "--resume", "m.mat", "--seed", 1, **typed("resign"))
    assert "Your move, 2-1" in output and "Score: you 0, pubeval 2" in output and "Crawford game" in output
    assert read_match(command.folder / "m.mat").scores == (0, 2)


def test_too_small_a_resignation_is_declined(capsys, monkeypatch):
    match, answers = Match(("You", "pubeval"), cube=False), iter(["resign", "resign gammon"])
    game = match.new_game()
    game.position, game.rolled = Position.from_counts({13: 8, 8: 7}, {1: 2}), (3, 1)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    Session(match, load_agent("pubeval")).run()
    assert "declines" in capsys.readouterr().out and match.scores == (0, 2)


def test_another_programs_file_is_never_rewritten_or_trusted(command):
    text = "3 point match\n Game 1\n Ann : 0     os:abort : 0\n  1) 31: 8/5 6/5       42: 8/4 6/4\n"
    (command.folder / "theirs.mat").write_text(text)
    assert "--vs" in command.error("play", "--resume", "theirs.mat")
    assert "--save" in command.error("play", "--resume", "theirs.mat", "--vs", "classic")
    command("play", "--resume", "theirs.mat", "--vs", "classic", "--save", "ours.mat", **typed("roll"))
    assert (command.folder / "theirs.mat").read_text() == text
    assert len(read_match(command.folder / "ours.mat").games[0].actions) >= 2


@pytest.mark.parametrize(
    "args", [("--match", 65), ("--match", 0), ("--jacoby",), ("--seed", -1), ("--save", "no/such.mat")]
)
def test_bad_options(command, args):
    assert "Error" in command.error("play", *args)
