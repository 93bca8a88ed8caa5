"""Reading and writing match files."""

import re
from contextlib import suppress

import pytest
from conftest import CASES, FIXTURES
from hypothesis import given
from hypothesis import strategies as st
from samples import DIALECTS, TEXT, played_match, plays, story

from tdgammon import Owner, Position, Situation
from tdgammon.errors import MatchFileError
from tdgammon.formats.ids import Scene, read_scene, scene_of
from tdgammon.formats.mat_writer import format_match, move_numbers
from tdgammon.formats.matches import MAX_BYTES, match_files, parse_match, read_match
from tdgammon.formats.sgf import format_sgf
from tdgammon.game.match import match_from
from tdgammon.game.state import Action, on_roll

WRITERS = pytest.mark.parametrize("write", [format_match, format_sgf])


@pytest.mark.parametrize("writer", DIALECTS)
def test_each_writers_dialect(writer):
    match = parse_match(DIALECTS[writer])
    assert (match.names, match.scores, match.notes) == (("Zoé Ann", "Bob"), (2, 1), [])
    assert [len(plays(game)) for game in match.games] == [2, 5]
    assert moves_of(match) == moves_of(parse_match(TEXT))


def moves_of(match):
    """Without the last roll, which some writers leave out before a resignation."""
    return [[step for step in game if step[0] not in ("resign", "accept")] for game in story(match)[2]]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TEXT.replace("\n", end), "utf-8") for end in ("\r\n", "\r", "\n\n", "  \n")),
        *((TEXT, encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        ("Club night: the final\n" + TEXT.rstrip(), "utf-8"),
        (TEXT.replace("é", "e\u0301").replace(" ", "\xa0"), "utf-8"),
        (TEXT.upper().replace("ZOÉ ANN", "Zoé Ann").replace("BOB", "Bob"), "utf-8"),
        (TEXT.replace("        ", "\t"), "utf-8"),
        (TEXT.replace("2) 66:     ", "2) 66: pass").replace("Bob : 1", "Bob : 1 (Crawford is next)"), "utf-8"),
        *((re.sub(" +", " ", text), "utf-8") for text in (TEXT, DIALECTS["galaxy"])),
        (TEXT.replace("\n", "\n" + " " * 20), "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "m.txt").write_bytes(text.encode(encoding))
    match = read_match(tmp_path / "m.txt")
    assert match.names == ("Zoé Ann", "Bob") and moves_of(match) == moves_of(parse_match(TEXT))
    assert (match.scores, match.notes) == ((2, 1), [])


def test_a_resignation_by_the_left_player():
    assert parse_match(TEXT.replace("      Wins 2", " " * 34 + "Wins 2")).scores == (0, 3)


@pytest.mark.parametrize("name", ["Ann™", "Łukasz", "Ünal", "田中", "Ann ©"])
def test_valid_utf8_is_read_as_such(name):
    assert parse_match(TEXT.replace("Zoé Ann", name).encode()).names[0] == name


@pytest.mark.parametrize(
    ("name", "scores", "games", "note"),
    [
        ("illegal-play.mat", (2, 0), 2, r"game 1, line 6: Ann's 6-1 \(13/7 8/6\) is not rated"),
        ("illegal-play-with-board.mat", (2, 0), 2, "game 1, line 6: Ann's 6-1"),
        ("wrong-last-play.mat", (2, 0), 2, "game 1, line 6: Bob's 2-2"),
        ("dance-left-out.mat", (0, 1), 1, "game 1, line 6: a turn of Ann's is missing"),
        ("name-in-first-cell.mat", (0, 1), 1, "game 1, line 5: 'Ann : 0'"),
        ("double-without-s.mat", (1, 0), 1, ""),
        ("starts-after-crawford.mat", (6, 7), 1, ""),
        ("match-to-41.mat", (1, 0), 1, ""),
        ("raccoon.mat", (8, 0), 1, ""),
        ("gnubg.sgf", (1, 0), 1, ""),
        ("wins-the-match-length.mat", (7, 5), 1, ""),
        ("wrong-beaver.mat", (0, 4), 1, ""),
        ("gnubg-money-session.mat", (45, 73), 40, ""),
    ],
)
def test_files_as_they_really_are(name, scores, games, note):
    match = read_match(CASES / name)
    assert (match.scores, len(match.games)) == (scores, games)
    assert re.match(note, str(match.notes[0])) if note else not match.notes
    for write in format_match, format_sgf:
        again = parse_match(write(match))
        assert (again.scores, plays(again.games[0])[-1][1]) == (scores, plays(match.games[0])[-1][1])


def test_play_goes_on_from_the_board_that_an_illegal_play_leaves():
    by_hand = Position.from_counts({24: 2, 13: 5, 8: 2, 6: 4, 4: 2}, {24: 2, 13: 4, 8: 1, 7: 1, 6: 5, 5: 2})
    for name in "illegal-play.mat", "illegal-play-with-board.mat":
        assert plays(read_match(CASES / name).games[0])[2][0].position == by_hand


def test_a_game_starts_from_the_position_that_is_set():
    first, _ = plays(read_match(CASES / "set-position.mat").games[0])[0]
    assert (first.turn, first.position.mine[13], first.position.mine[24], first.position.theirs[24]) == (0, 7, 0, 2)


@pytest.mark.parametrize(
    ("old", "new", "note", "rated"),
    [
        ("8/5 6/5", "8/4 6/5", "game 1, line 7: .* moving 4 and 1 pips", [1, 5]),
        ("13/11 11/10", "13/eleven", "game 2, line 14: .*cannot read '13/eleven'.* rest of the game", [2, 3]),
        ("24/18 13/11", "23/17 13/11", "game 2, line 12: .* no checker .* rest of the game", [2, 0]),
        ("21: 13/11 11/10", "21:", "game 2, line 15: Bob's 2-1 has no play", [2, 4]),
        ("41:", "71:", "game 1, line 6: .* dice cannot be read", [1, 5]),
        ("Takes", "Ponders", "game 2, line 14: 'Ponders' cannot be read", [2, 5]),
        ("Takes", "Beavers => 4", "game 2, line 14: the rules allow no beaver", [2, 5]),
        ("Wins 1 point", "Wins 9 points", "game 1, line 8: the file gives 9", [2, 5]),
        ("Bob : 1", "Bob : 71", "game 2, line 10: a score of 0-71 cannot happen", [2, 5]),
        ("\n Game 2", "What a game!\n Game 2", "game 1, line 9: 'What a game!' cannot be read", [2, 5]),
    ],
)
def test_one_bad_cell_costs_a_note_and_never_the_match(old, new, note, rated):
    match = parse_match(TEXT.replace(old, new))
    assert re.match(note, str(match.notes[0])), match.notes
    assert (match.scores, [len(plays(game)) for game in match.games]) == ((2, 1), rated)


def test_names_may_change_their_spelling_or_their_columns():
    assert story(parse_match(TEXT.replace("Bob : 1", "Bobby : 1"))) == story(parse_match(TEXT))
    third = " Game 3\n Bob : 1                        Zoé Ann : 2\n  1) 31: 8/5 6/5\n      Wins 1 point\n"
    match = parse_match(TEXT + third)
    assert (match.scores, plays(match.games[2])[0][0].turn, match.notes) == ((2, 2), 1, [])


@pytest.mark.parametrize(("wins", "score"), [("3 point and the match", 4), ("5 point and the match", 6), ("7", 6)])
def test_a_resignation_is_a_multiple_of_the_cube(wins, score):
    assert parse_match(TEXT.replace("Wins 2 points", f"Wins {wins}")).scores == (score, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (re.sub(" +", " ", DIALECTS["xg mobile"]), "m.mat, game 2, line 15: cannot tell who resigned"),
        (re.sub("(?m)^ +", "", TEXT.replace("             52:", "")), "cannot tell who resigned"),
        (TEXT.replace("5 point", "99 point"), "0 to 64"),
        ('; [Variation "Nackgammon"]' + TEXT, "only backgammon"),
        ("(;FF[4]GM[1];B[dd])", "only backgammon"),
        ("(;FF[4]GM[6];B[31", "cut short"),
        (b"RGMH" + bytes(50), "damaged|cut short"),
        (b'{"format": "BGF"}\n', "damaged"),
        ("hello", "not a match file"),
        pytest.param(" " * (MAX_BYTES + 1), "16 MB", id="huge"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(text, message):
    with pytest.raises(MatchFileError, match=message):
        parse_match(text, "m.mat")


def test_the_rules_of_money_play_come_from_tags_then_results_then_the_writer():
    def rules(text, **options):
        match = parse_match(text, **options)
        return match.jacoby, match.rules_from["jacoby"]

    text = " 0 point match\n Game 1\n Ann : 0        Bob : 0\n  1) 31: 8/5 6/5                 42: 8/4 6/4\n"
    assert rules(text) == (True, "as GNU Backgammon assumes")
    assert rules('; [Player 1 "Ann"]\n' + text) == (False, "as the file does not say")
    assert rules(text + "      Wins 2 points") == (False, "as its games show")
    assert rules('; [Jacoby "Off"]\n' + text) == (False, "as the file says")
    assert rules('; [Jacoby "Off"]\n' + text, jacoby=True) == (True, "as asked")
    last_checker = text.replace("  1) 31: 8/5 6/5 ", "; Set Pos=-A-----------o------------/0\n  1) 31: 1/0\n#")
    assert rules(f'; [Player 1 "Ann"]\n{last_checker}      Wins 1 point') == (True, "as its games show")


@given(
    st.sampled_from([*DIALECTS.values(), format_sgf(parse_match(TEXT)), (CASES / "raccoon.mat").read_text("utf-8")]),
    st.integers(0, 700),
    st.integers(0, 40),
    st.text("0123456789:/() \n?;é[]azW", max_size=5)
    | st.sampled_from(["Takes", "Beavers", "Doubles", "Drops", "Wins 9", "Wins 0", "\nGame 3\n", "CV[3]", "AE[]"]),
)
def test_a_damaged_file_is_a_possible_match_or_a_match_file_error(text, at, removed, inserted):
    with suppress(MatchFileError):
        match = parse_match(text[:at] + inserted + text[at + removed :])
        for game in match.games:
            assert game.state.points in [loss * game.state.situation.cube for loss in range(4)]
            assert all(play.is_legal(state.dice) for state, play in plays(game))
        assert parse_match(format_sgf(match)).scores == match.scores


@WRITERS
@pytest.mark.parametrize("rules", [{"length": 1}, {"length": 7}, {"length": 0, "cube": False}])
def test_what_we_write_we_read(write, rules):
    for seed in range(4):
        match = played_match(seed, **rules)
        assert story(parse_match(write(match))) == story(match)


@WRITERS
@pytest.mark.parametrize("situation", [Situation(4, Owner.THEM, 9, 8, 2), Situation(2, Owner.ME, jacoby=True)])
@pytest.mark.parametrize("player", [0, 1])
def test_a_match_from_a_position_is_kept_with_its_turn_cube_and_score(write, situation, player):
    state = on_roll(player, Position.from_id("sGfwATDgc/ABMA"), situation)
    assert parse_match(write(match_from(state, ("Ann", "Bob")))).games[0].state == state


def test_moves_are_numbered_as_the_lines_of_the_file():
    game = parse_match(TEXT).games[1]
    numbered = zip(move_numbers(game), game.steps, strict=True)
    assert [(n, a.player) for n, (_, a) in numbered if a.play or a.kind in ("double", "take")] == [
        *[(1, 0), (1, 1), (2, 0), (2, 1), (3, 0), (3, 1), (4, 0)]
    ]


def test_a_stored_unfinished_match_opens_whole():
    match = read_match(FIXTURES / "unfinished.mat")
    assert (match.length, match.names, match.is_over) == (3, ("You", "classic"), False)
    assert format_match(match) == (FIXTURES / "unfinished.mat").read_text("utf-8") and match.games[-1].state.dice


def test_a_folder_gives_its_matches_and_nothing_else(tmp_path):
    (tmp_path / "2026").mkdir()
    for name, text in {"b.MAT": TEXT, "2026/a.txt": TEXT, "notes.txt": "Buy dice", "._b.mat": "", "c.png": ""}.items():
        (tmp_path / name).write_text(text)
    assert list(match_files(tmp_path)) == [tmp_path / "2026" / "a.txt", tmp_path / "b.MAT"]


@pytest.mark.parametrize(("write", "command"), [(format_match, "import mat"), (format_sgf, "load match")])
def test_gnubg_reads_our_match_and_we_read_both_its_formats(ask_gnubg, tmp_path, write, command):
    match = played_match(1)
    (tmp_path / "ours").write_text(write(match))
    output = ask_gnubg(f"{command} ours", "export match mat theirs.mat", "save match theirs.sgf")
    assert "llegal" not in output and "nrecognised" not in output
    assert story(read_match(tmp_path / "theirs.mat")) == story(read_match(tmp_path / "theirs.sgf")) == story(match)


def test_gnubg_scores_a_cubeless_session_as_we_do_from_sgf(ask_gnubg, tmp_path):
    match = played_match(0, 0, ("random", "expert"), cube=False)
    (tmp_path / "ours.sgf").write_text(format_sgf(match))
    assert match.scores[1] > 3 and "Ann {}, Bob {}".format(*match.scores) in ask_gnubg(
        "load match ours.sgf", "show score"
    )


@pytest.mark.parametrize(("write", "command"), [(format_match, "import mat"), (format_sgf, "load match")])
@pytest.mark.parametrize("player", [0, 1])
def test_gnubg_finds_the_position_that_we_set(ask_gnubg, tmp_path, write, command, player):
    scene = Scene(Position.from_id("sGfwATDgc/ABMA"), Situation(2, Owner.ME, 7, 1, 3))
    match = match_from(on_roll(player, *scene[:2]), ("Ann", "Bob"))
    match.games[0].apply(Action("roll", player, (6, 5)))
    match.games[0].apply(Action("play", player, play=scene.position.parse_play("24/13", (6, 5))))
    (tmp_path / "ours").write_text(write(match))
    ask_gnubg(f"{command} ours", "save match theirs.sgf")
    assert scene_of(plays(read_match(tmp_path / "theirs.sgf").games[0])[0][0]) == scene._replace(dice=(6, 5))


def test_gnubg_reads_our_ids_and_we_read_its(ask_gnubg):
    states = [state for game in played_match(1, 7).games for state, _ in plays(game)][::7]
    scenes = [scene_of(each)._replace(dice=tuple(sorted(each.dice, reverse=True))) for each in states]
    for command in lambda scene: f"set gnubgid {scene.id}", lambda scene: f"set xgid {scene.xgid}":
        output = ask_gnubg(*(f"{command(scene)}\nshow board" for scene in scenes))
        shown = re.findall(r"Position ID: \S+\s+Match ID   : \S+", output)
        assert set(scenes) <= set(map(read_scene, shown))
