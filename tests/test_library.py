"""The library of matches, its drills, and the documents that the app shows."""

import io
import json
import shutil
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from conftest import CASES, FIXTURES
from samples import DIALECTS
from serving import BLUNDERS, OPENING_31

from tdgammon.coach import library as library_module
from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.drills import Drills
from tdgammon.coach.library import Library
from tdgammon.coach.progress import Progress
from tdgammon.coach.rollouts import Rollout
from tdgammon.coach.store import NotFoundError, StoreError
from tdgammon.coach.study import look, rolled_looks
from tdgammon.errors import MatchFileError
from tdgammon.formats.ids import find_question, id_of, xgid_of
from tdgammon.formats.matches import match_text, parse_match, read_match
from tdgammon.game.match import match_from
from tdgammon.game.state import Action

NOW = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "library.sqlite")


@pytest.fixture
def drills(library, expert):
    library.add(BLUNDERS.encode(), "a.mat")
    library.review_waiting(expert, 1)
    library.set_my_names(["ZOÉ"])
    return Drills(library)


def test_a_match_is_kept_once_however_it_is_written(library):
    sgf = match_text(parse_match(DIALECTS["gnubg"]), "a.sgf")
    files = [DIALECTS["gnubg"].encode("cp1252"), DIALECTS["xg"].encode("utf-16"), sgf.encode()]
    assert [library.add(content, "a") for content in files] == [(1, True), (1, False), (1, False)]
    assert library.add(DIALECTS["gnubg"].replace("8/5 6/5", "8/4").encode(), "a") == (2, True)
    assert library.add(DIALECTS["gnubg"].replace("Bob", "Eve").encode(), "a") == (3, True)
    assert [each["id"] for each in library.listing(search="EVE")["matches"]] == [3]


def test_an_export_holds_the_files_as_they_came_and_deleting_leaves_nothing(drills, expert):
    library, archive = drills.library, io.BytesIO()
    library.add(other := DIALECTS["xg"].encode("utf-16"), "../../b.mat")
    library.export(archive)
    with zipfile.ZipFile(archive) as files:
        assert {name: files.read(name) for name in files.namelist()} == {
            "1-a.mat": BLUNDERS.encode(),
            "2-_.._b.mat": other,
        }
    with pytest.raises(MatchFileError, match="zip file: unpack it"):
        library.add(archive.getvalue(), "all.zip")
    drills.answer(expert, drills.status()["next"]["xgid"], None)
    library.delete(1)
    assert library.listing()["total"] == 1 and not drills.status()["next"]
    assert [library.value(f"SELECT count(*) FROM {name}") for name in ("reviews", "blunders", "cards")] == [0, 0, 0]
    with pytest.raises(NotFoundError):
        library.walkthrough(1)
    library.delete(None)
    assert library.add(other, "b.mat") == (3, True)


def test_progress_agrees_with_the_review_of_the_files(library, expert):
    texts, progress = [BLUNDERS, DIALECTS["gnubg"].replace("Zoé Ann", "Zoé    ").replace("Bob", "Eve")], Progress()
    for text in texts:
        library.add(text.encode(), "a.mat")
        progress.add(analyze_match(parse_match(text), expert, 1))
    assert library.progress()["totals"] is None
    library.review_waiting(expert, 1)
    found, wanted = library.progress(), progress.totals("Zoé").report
    assert found["mine"] == ["you", "zoé"]
    assert (found["totals"]["decisions"], found["totals"]["blunders"]) == (wanted.decisions, wanted.blunders)
    assert found["totals"]["pr"] == pytest.approx(wanted.pr) and wanted.pr > 10
    assert found["totals"]["topics"]["wrong_doubles"]["pr"] == pytest.approx(wanted.pr_from("wrong doubles"))
    assert found["totals"]["trend"][0]["first_date"] == "2024-03-09" and len(found["totals"]["trend"]) == 2
    # Without opening rolls, she has 22, 31, 66 and 43, and they have 42, 55, 66, 21 and 52.
    mine, theirs = found["dice"]
    assert (mine["rolls"], mine["doubles"]["value"], mine["pips"]["value"]) == (4, 0.5, (8 + 4 + 24 + 7) / 4)
    assert (theirs["faces"], theirs["pips"]["fair"]) == ([1, 3, 0, 1, 3, 2], pytest.approx(49 / 6))


def test_verdicts_can_be_read_as_they_come_and_a_match_on_show_goes_first(library, expert, monkeypatch):
    for text in DIALECTS["gnubg"], BLUNDERS:
        library.add(text.encode(), "a.mat")
    save, seen = library._save, []

    def watched(number, *rest):
        save(number, *rest)
        seen.append((number, json.loads(Library(library.path).walkthrough(number))["judged"]))
        library.hurry(2)

    monkeypatch.setattr(library_module, "_SECONDS_BETWEEN_SAVES", -1)
    monkeypatch.setattr(library_module, "_SAVES_APART", -1)
    monkeypatch.setattr(library, "_save", watched)
    before = json.loads(library.walkthrough(2))
    library.review_waiting(expert, 1)
    after = json.loads(library.walkthrough(2))
    assert seen[:2] == [(1, 1), (2, 1)] and seen[-1][0] == 1 and not library.waiting()
    assert (before["judged"], before["summary"], after["judged"]) == (0, None, before["total"])
    addresses = [{(line["step"], line["choice"]) for line in each["games"][0]["moves"]} for each in (before, after)]
    assert addresses[0] <= addresses[1] and (1, "24/20") in addresses[0]


def test_drills_come_back_sooner_when_failed_and_later_when_passed(drills, expert):
    status = drills.status(NOW)
    assert (status["due"], status["new"]) == (0, 3)
    xgid = drills.library.value("SELECT xgid FROM blunders WHERE played = '24/20'")
    assert not drills.answer(expert, xgid, "24/20", NOW)["passed"]
    assert drills.status(NOW)["next"]["xgid"] != xgid
    now, gaps = NOW + timedelta(hours=1), []
    assert (drills.status(now)["due"], drills.status(now)["next"]["xgid"]) == (1, xgid)
    for _ in range(4):
        result = drills.answer(expert, xgid, "6/5 8/5", now)
        gaps.append(result["due"] - now.timestamp())
        now = datetime.fromtimestamp(result["due"], UTC)
    assert result["passed"] and 86_400 <= gaps[0] < gaps[-1]
    drills.library.set_my_names(["Bob"])
    assert drills.status(now)["started"] == 0 and drills.status(now)["next"]["options"] == ["take", "drop"]


def test_a_drill_accepts_any_play_close_to_the_best(library, expert):
    library.add(b" 0 point match\n Game 1\n A : 0    B : 0\n 1) 43: 6/2 6/3\n", "a.mat")
    library.review_waiting(expert, 1)
    state = find_question(xgid := library.value("SELECT xgid FROM blunders")).state
    ranked = expert.rank(state.position, state.dice, state.situation)
    passed = [Drills(library).answer(expert, xgid, str(each.play))["passed"] for each in ranked]
    assert passed == [ranked[0].equity - each.equity < 0.02 for each in ranked] and 2 <= sum(passed) < len(passed)


def test_a_look_places_the_choice_and_a_rollout_gives_intervals(expert):
    state = find_question(OPENING_31).state
    seen = look(expert, state, "6/2")
    made = seen["candidates"][seen["made"]]
    assert (seen["candidates"][0]["choice"], made["choice"], made["grade"]) == ("8/5 6/5", "6/2", "blunder")
    assert "5-point" in made["reason"] and len(seen["candidates"]) == 6
    rolled = list(rolled_looks(Rollout(expert, 72, threads=1, truncate=2), state, "6/2"))
    assert [each["games"] for each in rolled] == [36, 72] and rolled[-1]["made"] == 4
    assert all(0 < each["ci95"] < 0.1 for each in rolled[-1]["candidates"])
    crawford = find_question("XGID=-b----E-C---eE---c-e----B-:0:0:1:00:4:0:1:5:10").state
    assert "Crawford" in look(expert, crawford)["headline"]


@pytest.mark.parametrize("case", ["raccoon.mat", "gnubg-money-session.mat", "starts-after-crawford.mat"])
def test_every_moment_has_an_id_that_gives_it_back(case):
    seen = Counter()
    for state, _ in (
        step for game in read_match(CASES / case).games for step in game.steps if step.action.kind != "roll"
    ):
        if not state.resignation:
            for text in [xgid_of(state)] + [id_of(state)] * (not state.redoubles):
                again = find_question(text).state
                assert (again.position, again.situation.cube, again.situation.owner) == (
                    state.position,
                    state.situation.cube,
                    state.situation.owner,
                )
                assert (again.actor, again.redoubles) == (state.actor ^ state.turn, state.redoubles)
                seen[again.phase] += 1
    assert seen


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_resignation_in_answer_to_a_beaver_keeps_its_points_in_a_file(size):
    match = match_from(find_question(OPENING_31.replace(":31:0:0:0:", ":D:0:0:2:")).state, ("A", "B"))
    for action in Action("beaver", 1), Action("resign", 0, points=size), Action("accept", 1):
        match.games[0].apply(action)
    again = parse_match(match_text(match, "a.mat"))
    assert (again.scores, again.notes) == ((0, 2 * size), [])


def test_a_stored_library_keeps_opening(tmp_path, expert):
    library = Library(shutil.copy(FIXTURES / "app-data" / "library.sqlite", tmp_path / "library.sqlite"))
    assert library.file(1) == ("club.mat", BLUNDERS.encode()) and library.add(BLUNDERS.encode(), "a") == (1, False)
    totals, (dice, _) = library.progress()["totals"], library.progress()["dice"]
    assert (totals["blunders"], totals["topics"]["wrong_doubles"]["errors"], dice["faces"]) == (
        3,
        1,
        [0, 2, 0, 0, 0, 0],
    )
    assert totals["pr"] == pytest.approx(library.entry(1)["players"][0]["pr"])
    assert json.loads(library.walkthrough(1))["games"][0]["moves"][0]["look"]["candidates"][0]["choice"] == "8/5 6/5"
    status = Drills(library).status(NOW)
    assert (status["due"], status["new"]) == (1, 2)
    assert Drills(library).answer(expert, status["next"]["xgid"], "8/5 6/5", NOW)["passed"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", "version 99, so it needs a newer"),
        ("PRAGMA application_id = 7", "another program"),
        (None, "not a database"),
    ],
)
def test_a_file_that_cannot_be_a_library_is_refused_and_left_alone(tmp_path, change, message):
    path = shutil.copy(FIXTURES / "app-data" / "library.sqlite", tmp_path / "library.sqlite")
    if change:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(change)
    else:
        path.write_text("notes " * 100)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Library(path)
    assert path.read_bytes() == before
