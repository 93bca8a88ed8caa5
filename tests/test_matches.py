"""Reading and writing `.mat` files, and analysing them."""

import re
from contextlib import suppress

import pytest
from conftest import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from tdgammon import load_agent
from tdgammon.coach.analysis import analyze_match
from tdgammon.errors import MatchFileError
from tdgammon.evaluation import play_game
from tdgammon.game.dice import new_stream
from tdgammon.game.ids import Scene, read_scene
from tdgammon.game.match import Match
from tdgammon.game.matfile import format_match, parse_match, read_match

# One invented match in each writer's habits: a drop, then a taken double and a resignation.
DIALECTS = {
    "gnubg": """
 5 point match

 Game 1
 Zoé Ann : 0                    Bob : 0
  1)                             41: 13/9 24/23
  2) 31: 8/5 6/5                  Doubles => 2
  3)  Drops                       Wins 1 point

 Game 2
 Zoé Ann : 0                    Bob : 1
  1) 62: 24/18 13/11             66: 13/7* 13/7 8/2 8/2
  2) 66:                          Doubles => 2
  3)  Takes                      21: 13/11 11/10
  4) 43: 25/21 24/21             52:
      Wins 2 points
""",
    "xg": """; [Player 1 "Bob"]
5 point match

 Game 1
 Zoé Ann : 0                           Bob : 0
  1)                                   41: 24/23 13/9
  2) 31: 8/5 6/5                        Doubles => 2
  3)  Drops                             Wins 1 point

 Game 2
 Zoé Ann : 0                           Bob : 1
  1) 62: 24/18 13/11                   66: 13/7*(2) 8/2(2)
  2) 66: Cannot Move                    Doubles => 2
  3)  Takes                            21: 13/10
  4) 43: Bar/21 24/21                  52: ????
      Wins 2 point
""",
    "xg mobile": """5 point match

Game 1
Zoé Ann : 0                     Bob : 0
1)                              14: 24/23 13/9
2) 13: 6/5 8/5                  Doubles => 2
3) Drops                        Wins 1 point

Game 2
Zoé Ann : 0                     Bob : 1
1) 26: 13/11 24/18              66: 13/7 13/7 8/2 8/2
2) 66:                          Doubles => 2
3) Takes                        12: 13/11 11/10
4) 34: 25/21 24/21
5) Wins 2 points
""",
    "galaxy": """; [Site "BackgammonGalaxy"]
5 point match

 Game 1
 Zoé Ann : 0                     Bob : 0
  1)                             41: 13/9 24/23
  2) 31: 8/5 6/5                  Doubles => 2
  3)  Drops                       Wins 1 point

 Game 2
 Zoé Ann : 0                     Bob : 1
  1) 62: 24/18 13/11             66: 13/7 13/7 8/2 8/2
  2) 66:                          Doubles => 2
  3)  Takes                      21: 13/11 11/10
  4) 43: 25/21 24/21              Losses 2 point

      Wins 2 point
""",
    "studio": """5 point match

 Game 1
 Zoé Ann : 0                            Bob : 0
  1)                                    41: 24/23 13/9
  2) 31: 8/5 6/5                         Doubles => 2
  3)  Drops                              Wins 1 point

 Game 2
 Zoé Ann : 0                            Bob : 1
  1) 62: 24/18 13/11                    66: 13/7*(2) 8/2(2)
  2) 66: Cannot Move                     Doubles => 2
  3)  Takes                             21: 13/10
  4) 43: bar/21 24/21                   52: ????
  5)  Wins 2 point
  6)
""",
}
TEXT = DIALECTS["gnubg"]


def story(match):
    moves = [
        [(a.kind, a.player, a.position, a.situation, a.play, sorted(a.dice or ())) for a in g.actions]
        for g in match.games
    ]
    return match.length, match.scores, moves


def played_match(seed, length=5, agents=("classic", "expert")):
    match, players = Match(("Ann", "Bob"), length), tuple(map(load_agent, agents))
    while not match.is_over and len(match.games) < (length * 2 or 3):
        play_game(match.new_game(), players, new_stream(seed, len(match.games)))
    return match


@pytest.mark.parametrize("writer", DIALECTS)
def test_each_writers_dialect(writer):
    match = parse_match(DIALECTS[writer])
    assert (match.names, match.scores, [len(game.actions) for game in match.games]) == (
        ("Zoé Ann", "Bob"),
        (2, 1),
        [4, 7],
    )
    assert story(match) == story(parse_match(TEXT))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TEXT.replace("\n", end), "utf-8") for end in ("\r\n", "\r", "\n\n", "  \n")),
        *((TEXT, encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        ("Club night: the final\n" + TEXT.rstrip(), "utf-8"),
        (TEXT.replace("é", "e\u0301").replace(" ", "\xa0"), "utf-8"),
        (TEXT.upper().replace("ZOÉ ANN", "Zoé Ann").replace("BOB", "Bob"), "utf-8"),
        (TEXT.replace("        ", "\t"), "utf-8"),
        *((re.sub(" +", " ", text), "utf-8") for text in (TEXT, DIALECTS["galaxy"])),
        (TEXT.replace("\n", "\n" + " " * 20), "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "m.txt").write_bytes(text.encode(encoding))
    match = read_match(tmp_path / "m.txt")
    assert match.names == ("Zoé Ann", "Bob") and story(match) == story(parse_match(TEXT))


def test_a_resignation_by_the_left_player():
    assert parse_match(TEXT.replace("      Wins 2", " " * 34 + "Wins 2")).scores == (0, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("8/5 6/5", "8/4 6/5"), "m.mat, game 1, line 7: moving 4 and 1 pips"),
        (TEXT.replace("13/11 11/10", "13/eleven"), "game 2, line 14: cannot read '13/eleven'"),
        (TEXT.replace("21: 13/11 11/10", "21:"), "game 2, line 14: 21 can be played"),
        (TEXT.replace("41:", "71:"), "game 1, line 6: dice"),
        (TEXT.replace("Takes", "Ponders"), "game 2, line 14: cannot read"),
        (re.sub(" +", " ", DIALECTS["xg mobile"]), "who resigned"),
        (TEXT.replace("5 point", "99 point"), "0 to 64"),
        ("hello", "not a .mat file"),
    ],
)
def test_faults_name_their_place(text, message):
    with pytest.raises(MatchFileError, match=message):
        parse_match(text, "m.mat")


@given(
    st.sampled_from(list(DIALECTS.values())),
    st.integers(0, 700),
    st.integers(0, 40),
    st.text("0123456789:/() \n?;é", max_size=5)
    | st.sampled_from(["Takes", "Beavers", "Doubles", "Wins 9", "\nGame 3\n"]),
)
def test_a_damaged_file_is_a_match_or_a_match_file_error(text, at, removed, inserted):
    with suppress(MatchFileError):
        match = parse_match(text[:at] + inserted + text[at + removed :])
        assert all(a.play.is_legal(a.dice) for game in match.games for a in game.actions if a.play)


@pytest.mark.parametrize("length", [0, 1, 3, 7])
def test_what_we_write_we_read(length):
    for seed in range(8):
        match = played_match(seed, length)
        assert story(parse_match(format_match(match))) == story(match)


def test_a_stored_unfinished_match_opens_whole():
    match = read_match(FIXTURES / "unfinished.mat")
    assert (match.length, match.names, match.is_over) == (3, ("You", "classic"), False)
    assert format_match(match) == (FIXTURES / "unfinished.mat").read_text() and match.games[-1].rolled


@pytest.mark.parametrize("seed", range(3))
def test_gnubg_imports_our_match_and_exports_it_back(ask_gnubg, tmp_path, seed):
    match = played_match(seed)
    (tmp_path / "ours.mat").write_text(format_match(match))
    output = ask_gnubg("import mat ours.mat", "export match mat theirs.mat")
    assert "llegal" not in output and "nrecognised" not in output
    assert story(read_match(tmp_path / "theirs.mat")) == story(match)


def test_gnubg_reads_our_ids_and_we_read_its(ask_gnubg):
    actions = [action for game in played_match(1, 7).games for action in game.actions if action.play][::7]
    scenes = [Scene(each.position, each.situation, tuple(sorted(each.dice, reverse=True))) for each in actions]
    output = ask_gnubg(*(f"set gnubgid {scene.id}\nshow board" for scene in scenes))
    shown = dict.fromkeys(":".join(found) for found in re.findall(r"Position ID: (\S+)\s+Match ID   : (\S+)", output))
    assert set(scenes) <= set(map(read_scene, shown))


def test_analysis_finds_the_blunders_and_their_owners():
    report = analyze_match(parse_match(TEXT), "expert@1")
    worst = report.mistakes[0]
    assert (worst.game, worst.move, worst.verdict.player, worst.verdict.chosen, worst.verdict.best) == (
        1,
        3,
        0,
        "drop",
        "take",
    )
    assert any(
        (m.verdict.player, m.verdict.chosen, m.verdict.best) == (1, "double", "no double") for m in report.mistakes
    )
    # Bob hit with 66 and Zoé failed to enter.
    assert report.players[0].luck < report.players[1].luck > 0.3


def test_a_weak_player_errs_more_and_luck_explains_the_rest():
    match, players = Match(("a", "b"), cube=False), (load_agent("pubeval"), load_agent("expert"))
    for number in range(30):
        play_game(match.new_game(), players, new_stream(2, number))
    weak, strong = analyze_match(match, "expert@1").players
    assert weak.error_rate > 15 and strong.error_rate < 2.5
    explained = weak.luck - strong.luck - weak.checker_loss + strong.checker_loss
    assert explained == pytest.approx(match.scores[0] - match.scores[1], abs=3)


def test_the_command_carries_on_past_a_bad_file(command):
    (command.folder / "good [b].mat").write_text(TEXT.replace("Bob", "[red]Bob\x1b[0m"))
    (command.folder / "bad.mat").write_text(TEXT.replace("8/5", "8/4"))
    result = command.run("analyze", "bad.mat", "gone.mat", "good [b].mat", "--agent", "expert")
    assert result.returncode == 1 and "bad.mat, game 1, line 7" in result.stderr and "gone.mat" in result.stderr
    assert "[red]Bob" in result.stdout and "\x1b" not in result.stdout
    (report,) = command.json("analyze", "good [b].mat")
    assert (report["games"], report["players"][0]["name"], report["players"][0]["score"]) == (2, "Zoé Ann", 2)
    assert command.json("hint", report["worst"][0]["id"])["cube"]["take"] is True


def test_hint(command):
    plays = command.json("hint", "4HPwATDgc/ABMA", "3", "1")["plays"]
    assert len(plays) == 16 and plays[0]["play"] == "8/5 6/5" and 0.14 < plays[0]["equity"] < 0.19
    assert "8/5 6/5" in command("hint", "-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10")
    assert command.json("hint", "-Ah-------------------aaa-:0:0:1:31:0:0:0:0:10")["plays"][0]["play"] == "1/off"
    assert "No double, take" in command("hint", "4HPwATDgc/ABMA", "--rollout", 8)
    assert command.json("hint", "4HPwATDgc/ABMA", "31", "--rollout", 12)["plays"][1]["loss_ci95"] > 0
    assert "impossible position" in command.error("hint", "//////////////", "31")
    assert "dice" in command.error("hint", "4HPwATDgc/ABMA", "71")
    assert "no probabilities" in command.error("hint", "4HPwATDgc/ABMA", "--agent", "pubeval")
