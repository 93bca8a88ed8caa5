"""The review of a match, as records, text, JSON and a page."""

import json
import re

import pytest
from bs4 import BeautifulSoup
from conftest import CASES
from samples import TEXT, played_match, plays

from tdgammon import Owner, Position, Situation
from tdgammon.agents import as_judge
from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.documents import report_document
from tdgammon.coach.page import page_text
from tdgammon.coach.reasons import reason, shots
from tdgammon.coach.verdicts import judge_action
from tdgammon.formats.ids import Scene
from tdgammon.formats.mat_writer import format_match
from tdgammon.formats.matches import parse_match, read_match
from tdgammon.formats.sgf import format_sgf
from tdgammon.game.state import Action
from tdgammon.terminal.reviews import mistake_text


def reviewed(name, **rules):
    return analyze_match(read_match(CASES / name, **rules), "expert")


def test_analysis_finds_the_blunders_and_their_owners():
    report = analyze_match(parse_match(TEXT), "expert@1")
    found = {(game, move, v.player, v.topic, v.chosen, v.best) for game, move, v in report.mistakes}
    assert {(1, 3, 0, "wrong passes", "drop", "take"), (1, 2, 1, "wrong doubles", "double", "no double")} < found
    assert [verdict.player for *_, verdict in report.mistakes if verdict.topic == "resignations"] == [1]
    # Bob hit with 66 and Zoé failed to enter.
    assert report.players[0].luck + 0.03 < report.players[1].luck


def test_pr_is_500_times_the_mean_loss_and_its_parts_add_up():
    report = analyze_match(played_match(2, 3), "expert")
    for seat, player in enumerate(report.players):
        own = [v for move in report.moves for v in move.verdicts if v.player == seat]
        losses = [v.loss for v in own if v.counts]
        assert player.pr == pytest.approx(500 * sum(losses) / len(losses))
        assert player.pr == pytest.approx(sum(map(player.pr_from, player.topics)))
        assert not any(v.counts for v in own if len(v.candidates) == 1) and len(losses) < len(own)
    assert report.players[0].pr > 2 and report.players[1].level == "world champion"


@pytest.mark.parametrize(
    ("mine", "theirs", "counts"),
    [({6: 2}, {1: 1}, False), ({6: 1, 2: 1}, {1: 1}, False), ({5: 1, 2: 1}, {1: 1}, True), ({1: 1}, {6: 5}, False)],
    ids=["hopeless", "far from a double", "close", "changes nothing"],
)
def test_which_turns_without_a_double_are_decisions(mine, theirs, counts):
    state = Scene(Position.from_counts(mine, theirs), Situation()).state
    assert judge_action(as_judge("expert"), state, Action("roll", 0)).counts == counts


@pytest.mark.parametrize("length", [0, 5])
def test_with_the_luck_taken_out_the_errors_explain_the_result(length):
    match = played_match(4, length, ("pubeval", "expert"), games=8, cube=bool(length))
    report = analyze_match(match, "expert@1")
    weak, strong = report.players
    assert weak.pr > 7 and strong.pr < 2
    assert report.result == (match.scores[0] >= length if length else match.scores[0] - match.scores[1])
    expected = bool(length) / 2 - weak.cost + strong.cost
    assert report.result_without_luck == pytest.approx(expected, abs=0.08 if length else 1)
    assert not length or report.moves[-1].standing == pytest.approx(report.result, abs=1e-3)


def test_a_wrong_beaver_is_charged():
    (verdict,) = [each.verdict for each in reviewed("wrong-beaver.mat").mistakes if each.verdict.topic == "beavers"]
    assert (verdict.player, verdict.chosen) == (0, "beaver") and verdict.loss > 0.5


def test_waiting_after_the_crawford_game_is_no_error():
    assert reviewed("waits-after-crawford.mat").players[0].cube_loss < 0.01


def test_what_is_odd_is_not_rated():
    report = reviewed("wrong-last-play.mat")
    assert [str(move.step.action.play) for move in report.moves if move.game == 1] == ["8/5 6/5", "8/4 6/4", "13/7 8/7"]
    unknown_board = analyze_match(parse_match(TEXT.replace("24/18 13/11", "nonsense")), "expert")
    assert {move.game for move in unknown_board.moves} == {1}


def test_resigning_counts_only_when_it_is_needless():
    lost = Scene(Position.from_counts({6: 14}, {1: 2}), Situation(2, Owner.THEM)).state
    single, gammon = (judge_action(as_judge("expert"), lost, Action("resign", 0, points=n)) for n in (1, 2))
    assert (single.counts, gammon.counts, gammon.loss, gammon.cost) == (False, True, pytest.approx(1), pytest.approx(2))


def test_every_format_gives_the_same_review():
    match = played_match(5, 1)
    reports = [analyze_match(parse_match(write(match)), "expert") for write in (format_match, format_sgf)]
    first, second = (report_document(report, report.mistakes, with_moves=True) for report in reports)
    assert first == second and len(first["moves"]) == len(plays(match.games[0]))


def test_shots_are_those_of_the_textbook():
    blots = {distance: Position.from_counts({24: 1, 1: 14}, {1 + distance: 1}) for distance in (1, 6, 8, 12)}
    assert {distance: shots(position) for distance, position in blots.items()} == {1: 11, 6: 17, 8: 6, 12: 3}
    assert shots(Position.start().parse_play("24/23 24/21", (3, 1)).result) == 0


@pytest.mark.parametrize(
    ("position", "dice", "text", "words"),
    [
        (Position.start(), (3, 1), "8/5 8/7", r"^leaves \d+ more shots, does not make the 5-point, wins \d+% fewer"),
        (Position.from_counts({13: 2, 6: 13}, {15: 1, 6: 14}), (3, 2), "6/3 6/4", "^misses a hit"),
        (
            Position.from_counts({6: 2, 2: 2, 1: 1}, {2: 5}),
            (2, 1),
            "6/4 6/5",
            "^bears off [12] fewer checkers?, and wins",
        ),
    ],
)
def test_a_reason_names_what_differs(position, dice, text, words):
    action = Action("play", 0, play=position.parse_play(text, dice))
    assert re.search(words, reason(judge_action(as_judge("expert"), Scene(position, dice=dice).state, action)))


def test_an_error_is_shown_from_the_side_that_made_it():
    report = analyze_match(parse_match(TEXT), "expert")
    for mistake in report.mistakes:
        player, state = mistake.verdict.player, mistake.verdict.state
        pips = state.position.pips[player != state.turn]
        assert f"X  {report.match.names[player]}: {pips} pips" in mistake_text(report, mistake)
    assert {(m.verdict.player, m.verdict.state.turn) for m in report.mistakes} >= {(0, 1), (1, 1)}


def test_the_page_holds_every_error_and_names_stay_text():
    name = "<script>x()</script>"
    report = analyze_match(parse_match(TEXT.replace("Bob", name).replace("13/9 24/23", "13/9 24/23 ; <b>")), "expert")
    page = BeautifulSoup(page_text(report), "html.parser")
    assert name in page.h1.text and not page.select("script, b, [src], [href]")
    assert len(page.select("details")) == len(report.mistakes) > 2
    assert all(len(board.select("circle")) >= 25 for board in page.select("details svg"))


def test_the_command_carries_on_past_a_bad_file(command):
    (command.folder / "good [b].mat").write_text(TEXT.replace("Bob", "[red]Bob\x1b[0m").replace("8/5", "8/4"))
    (command.folder / "bad.mat").write_text("hello")
    result = command.run("analyze", "bad.mat", "gone.mat", "good [b].mat", "--agent", "expert")
    assert result.returncode == 1 and "bad.mat: not a match file" in result.stderr and "gone.mat" in result.stderr
    assert "[red]Bob" in result.stdout and "\x1b" not in result.stdout and "Note: game 1, line 7" in result.stdout
    (report,) = command.json("analyze", "good [b].mat", "--agent", "expert", "--html", "m.html")
    assert (report["games"], report["players"][0]["name"], report["players"][0]["score"]) == (2, "Zoé Ann", 2)
    assert report["players"][0]["pr"] > 0 and "Zoé Ann" in (command.folder / "m.html").read_text("utf-8")
    drop = next(each for each in report["worst"] if each["played"] == "drop")
    assert command.json("hint", drop["id"], "--agent", "expert")["cube"]["take"] is True
    assert "ends in .html" in command.error("analyze", "bad.mat", "--html", "good [b].mat")


def test_the_report_states_the_rules_and_an_option_overrides_them(command):
    arguments = "analyze", CASES / "raccoon.mat", "--agent", "expert"
    assert "with the Jacoby rule (as GNU Backgammon assumes)" in command(*arguments)
    assert "without the Jacoby rule (as asked)" in command(*arguments, "--no-jacoby")


def test_a_folder_gives_totals_and_a_trend_in_order_of_date(command):
    for name, month, agent, other in ("a", 9, "expert", "Bob"), ("b", 3, "random", "Cy"):
        match = played_match(1, 1, (agent, "expert"))
        match.names, match.tags = ("Ann", other), {"EventDate": f"2026.0{month}.01"}
        (command.folder / f"{name}.sgf").write_text(format_sgf(match))
    document = command.json("analyze", ".", "--agent", "expert", "--player", "ann")
    (early, late), own = document["totals"]["trend"], [match["players"][0] for match in document["matches"]]
    assert (early["first_date"], early["pr"], late["pr"]) == ("2026-03-01", own[1]["pr"], own[0]["pr"])
    weighted = sum(each["pr"] * each["decisions"] for each in own) / sum(each["decisions"] for each in own)
    assert document["totals"]["pr"] == pytest.approx(weighted)
    assert "Ann in 2 files" in command("analyze", ".", "--agent", "expert")
    result = command.run("analyze", ".", "--agent", "expert", "--player", "Di", "--json")
    assert result.returncode and "They have Ann" in result.stderr and json.loads(result.stdout)["totals"] is None
