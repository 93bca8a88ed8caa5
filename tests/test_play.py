import os
import re

import pexpect
import pytest
from conftest import COMMAND, posix
from samples import plays

from tdgammon import load_agent
from tdgammon.formats.ids import read_question
from tdgammon.formats.matches import read_match
from tdgammon.game.match import match_from
from tdgammon.table import Table
from tdgammon.terminal.session import Session
from tdgammon.text import quoted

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


@posix
def test_a_whole_match_through_a_terminal(tmp_path):
    child = spawn(tmp_path, "--match", "2", "--seed", "1", "--save", "my match.mat")
    child.delaybeforesend = None
    while (prompt := child.expect([r"Your move, .-.: ", r"or double\? ", r"Take or pass\? ", r"wins? the match"])) < 3:
        if prompt == 0:
            child.sendline("moves")
            child.expect(r"moves\r\n(.+?)\r\n")
            play = child.match[1]
            child.expect("Your move")
        child.sendline(play if prompt == 0 else ["", "take"][prompt - 1])
    child.expect(pexpect.EOF)
    assert "Decisions" in child.before and "tdgammon analyze 'my match.mat'" in child.before
    assert child.wait() == 0 and read_match(tmp_path / "my match.mat").is_over


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_and_ctrl_c(tmp_path, no_color):
    child = spawn(tmp_path, "--vs", "random", NO_COLOR=no_color)
    child.expect("Your move")
    assert ("\x1b[1;36m" in child.before) == (not no_color)
    child.sendintr()
    child.expect(pexpect.EOF)
    assert "Traceback" not in child.before and "tdgammon play --resume" in child.before and child.wait() == 0


def test_a_pipe_gets_plain_text_and_its_end_leaves_cleanly(command):
    output = command(*MANUAL, **typed("33", "31", "help", "", "8/3", "13/12 8/5", "moves", "8-5 6-5", "42"))
    for expected in (
        "A tie",
        "167 pips",
        "bar/22",
        "does not fit",
        "point 12 is blocked",
        "pubeval rolls 4-2",
        "Decisions",
    ):
        assert expected in output
    assert "\x1b" not in output


def test_the_tutor_offers_a_blunder_back_and_undo_keeps_the_dice(command):
    lines = "31", "6/2", "yes", "6/2", "no", "42", "undo", "8/5 6/5", "42", "quit"
    output = command(*MANUAL, "--tutor", "--save", "m.mat", **typed(*lines))
    assert output.count("is a blunder") == 2 and "Taking back 6/2" in output
    assert str(read_match(command.folder / "m.mat").games[0].steps[1].action.play) == "8/5 6/5"


def test_a_match_carries_on_with_the_roll_that_was_on_the_table(command):
    command(*MANUAL, "--match", 3, "--save", "m.mat", **typed("31", "8/5 6/5", "42", "double", "21", "quit"))
    saved = (command.folder / "m.mat").read_text("utf-8")
    assert "already exists" in command.error("play", "--save", "m.mat")
    assert (command.folder / "m.mat").read_text("utf-8") == saved
    output = command("play", "--resume", "m.mat", "--seed", 1, **typed("resign", "yes"))
    assert "Your move, 2-1" in output and "Score: you 0, pubeval 2" in output and "Crawford game" in output
    assert read_match(command.folder / "m.mat").scores == (0, 2)


@pytest.fixture
def prompt(capsys, monkeypatch):
    """Type at a session that begins from an ID, with dice by hand and a quick judge."""

    def run(pasted, *lines, **options):
        def answer(question):
            print(question)
            return next(answers, "quit")

        answers, match = iter(lines), match_from(read_question(pasted).state, ("You", "expert"))
        monkeypatch.setattr("builtins.input", answer)
        Session(Table(match, (None, load_agent("expert")), None, "expert"), **options).run()
        return capsys.readouterr().out, match

    return run


def test_resigning_asks_first_and_too_little_is_declined(prompt):
    lost = "XGID=---------G---H----------b-:0:0:1:31:0:0:0:0:10"
    output, match = prompt(lost, "resign", "resign gammon", "no", "resign gammon", "yes")
    assert "declines" in output and "The game goes on" in output and match.scores == (0, 2)


def test_half_a_play_asks_for_the_rest(prompt):
    output, match = prompt("4HPwATDgc/ABMA 31", "6/5", "6/5", "undo", "8/5", "board", "6/5")
    assert "Now play the 3" in output and "go on with 24/21, 13/10, 8/5" in output and "Now play the 1" in output
    assert [str(play) for _, play in plays(match.games[0])] == ["8/5 6/5"]
    assert "Now play 2 more 4s" in prompt("4HPwATDgc/ABMA 44", "24/20(2)")[0]


def test_rules_and_why_answer_a_beginner_and_hint_agrees_with_the_tutor(prompt):
    output, _ = prompt("4HPwATDgc/ABMA 31", "rules", "why", "6/2", "why", "hint", "yes", tutor=True)
    loss = re.search(r"6/2 is a blunder. It loses (\S+)", output)[1]
    assert "bear them off" in output and "double the stakes" not in output and "Best is 8/5 6/5. Next comes" in output
    assert re.search(rf"Beside 8/5 6/5, 6/2 loses {loss}\. It .*5-point.*^6/2 +\S+ +{loss} ", output, re.S | re.M)


def test_a_money_session_with_a_beaver(prompt):
    behind = "XGID=-b----E-C---eE---c-e----B-:0:0:1:00:0:0:2:0:10".replace(
        "-b----E-C---eE---c-e----B-", "---------G---H----------b-"
    )
    output, match = prompt(behind, "double", "hint", "pass", "31", games=3)
    assert "expert beavers to 4. Take, pass or raccoon?" in output and "Game 2 of 3" in output
    assert (match.scores, len(match.games)) == ((0, 2), 2)


def test_a_game_without_save_is_kept_all_the_same(command, data_folder):
    output = command(*MANUAL, "--position", "XGID=-b----E-C---eE---c-e----B-:1:1:1:52:3:1:0:5:10", **typed("quit"))
    (saved,) = data_folder.rglob("*.mat")
    assert f"Next: tdgammon play --resume {quoted(saved)}" in output
    output = command("play", "--resume", saved)
    assert "Your move, 5-2" in output and "score 3 of 5, owns the 2-cube" in output


@posix
@pytest.mark.parametrize("name", ["m.mat", "m.sgf"])
def test_resuming_keeps_the_tutor_the_comments_the_permissions_and_a_link(command, name):
    command(*MANUAL, "--tutor", "--games", 3, "--save", name, **typed("31"))
    target, link = command.folder / name, command.folder / f"link-{name}"
    text = target.read_text("utf-8")
    target.write_text(
        text + "; Ask Bo about this\n" if name == "m.mat" else text.replace("DI[", "C[Ask Bo about this]DI[")
    )
    target.chmod(0o600)
    link.symlink_to(target)
    output = command("play", "--resume", link, "--manual-dice", **typed("6/2", "yes", "8/5 6/5"))
    assert "is a blunder" in output and "Game 1 of 3" in output and "Ask Bo about this" in target.read_text("utf-8")
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600 and plays(read_match(target).games[0])


def test_another_programs_file_is_never_rewritten_or_trusted(command):
    text = "3 point match\n Game 1\n Ann : 0     os:abort : 0\n  1) 31: 8/5 6/5       42: 8/4 6/4\n"
    (command.folder / "theirs.mat").write_text(text)
    assert "--vs" in command.error("play", "--resume", "theirs.mat")
    assert "--save" in command.error("play", "--resume", "theirs.mat", "--vs", "classic")
    command("play", "--resume", "theirs.mat", "--vs", "classic", "--save", "ours.mat", **typed("roll"))
    assert (command.folder / "theirs.mat").read_text("utf-8") == text
    assert len(plays(read_match(command.folder / "ours.mat").games[0])) >= 2


@pytest.mark.parametrize(
    "args",
    [
        ("--match", 65),
        ("--match", 0),
        ("--jacoby",),
        ("--beavers",),
        ("--match", 3, "--games", 2),
        ("--position", "x"),
        ("--seed", -1),
        ("--save", "no/such.mat"),
    ],
)
def test_bad_options(command, args):
    assert "Error" in command.error("play", *args)
