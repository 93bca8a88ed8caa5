"""`serve`, against the real GNU Backgammon and against a careless controller."""

import socket
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from conftest import COMMAND

from tdgammon import Position, Situation, load_agent
from tdgammon.coach.analysis import analyze_match
from tdgammon.formats.matches import read_match
from tdgammon.protocols.gnubg import Server
from tdgammon.protocols.ubgi import Engine

OPENING = "board:Ann:Bob:7:1:3:0:-2:0:0:0:0:5:0:3:0:0:0:-5:5:0:0:0:-3:0:-5:0:0:0:0:2:0"
OPENING += ":1:3:1:3:1:1:1:1:0:1:-1:0:25:0:0:0:0:0:0:0:1"


@contextmanager
def serving(agent):
    with Server(agent, 0, Situation(jacoby=True, beavers=True)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.address
        finally:
            server.shutdown()


def play_gnubg(ask_gnubg, folder, agent, seat, seed, start, noise=0.0):
    """gnubg, at 0 plies and perhaps with noise, against the server. Returns the match as gnubg recorded it."""
    with serving(agent) as address:
        ask_gnubg(
            *("set rng mersenne", f"set seed {seed}", "set display off", "set confirm new off", "set confirm save off"),
            *(f"set player {1 - seat} gnubg", f"set player {seat} external {address}"),
            *(f"set player {1 - seat} {kind} evaluation plies 0" for kind in ("chequerplay", "cubedecision")),
            f"set player {1 - seat} cubedecision evaluation noise {noise}",
            *start,
            "save match played.sgf",
        )
    return read_match(folder / "played.sgf")


def our_actions(matches, seat, judge):
    """Counts what the server did, once a review has found no fault in it."""
    kinds = Counter()
    for match in matches:
        report = analyze_match(match, judge, threads=1)
        ours = [each.verdict for each in report.mistakes if each.verdict.player == seat]
        assert [(each.scene.id, each.chosen, each.best, each.loss) for each in ours] == []
        kinds.update(action.kind for game in match.games for _, action in game.steps if action.player == seat)
    return kinds


@pytest.mark.parametrize("seat", [0, 1])
def test_gnubg_plays_whole_matches_against_us_and_we_make_no_error(ask_gnubg, tmp_path, expert, seat):
    matches = [play_gnubg(ask_gnubg, tmp_path, expert, seat, seed, ["new match 5"]) for seed in range(1, 6)]
    assert all(match.is_over and not match.notes for match in matches)
    assert any(game.first.situation.crawford for match in matches for game in match.games)
    assert {"double", "take", "drop"} <= set(our_actions(matches, seat, expert))


@pytest.mark.parametrize("seat", [0, 1])
def test_gnubg_plays_for_money_against_us_through_beavers(ask_gnubg, tmp_path, expert, seat):
    # When its external player takes a beaver, gnubg waits to be told to play on.
    games = ["set automatic game off", "new session", "play", "play", *["new game", "play", "play"] * 7]
    # gnubg never doubles so wildly by itself, so for one turn a person takes its seat.
    wild = [f"set player {1 - seat} human", "new game", f"set turn {1 - seat}", "set board sGfwATDgc/ABMA", "double"]
    start = [*games, *wild, f"set player {1 - seat} gnubg", "play", "play", "play"]
    session = play_gnubg(ask_gnubg, tmp_path, expert, seat, 1, start, noise=0.25)
    answered = [a.kind for game in session.games for s, a in game.steps if s.redoubles and a.player == seat]
    assert len(session.games) == 9 and all(game.is_over for game in session.games)
    assert "beaver" in our_actions([session], seat, expert) and answered


def test_the_gnubg_server_carries_on_past_bad_lines():
    with subprocess.Popen(
        [*COMMAND, "serve", "--protocol", "gnubg", "--port", "0", "--agent", "expert"],
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            host, port = server.stdout.readline().split()[-1].split(":")
            assert host == "127.0.0.1"
            socket.create_connection((host, port)).close()
            with socket.create_connection((host, port), timeout=200) as link, link.makefile("rwb") as stream:
                bad = [b"resign", b"\xff\xfe", b"x" * 100_000, OPENING.replace(":5:0:3:", ":5:0:9:").encode()]
                stream.write(b"\n\0".join([*bad, OPENING.encode(), b""]))
                stream.flush()
                assert all(stream.readline().startswith(b"Error: ") for _ in bad)
                assert sorted(stream.readline().split()) == [b"6/5", b"8/5"]
            taken = subprocess.run(
                [*COMMAND, "serve", "--protocol", "gnubg", "--port", port], capture_output=True, encoding="utf-8"
            )
            assert taken.returncode and f"cannot listen on port {port}" in taken.stderr
        finally:
            server.kill()


def test_ubgi_through_a_pipe(command):
    lines = (
        "ubgi",
        "isready",
        "x" * 100_000,
        "newgame",
        "position gnubgid 4HPwATDgc/ABMA",
        "dice 6 5",
        "go",
        "quit",
        "go",
    )
    answers = command("serve", "--protocol", "ubgi", "--agent", "expert", input="\r\n".join(lines)).splitlines()
    assert answers[0].startswith("id name") and "proto 0.2" in answers and "key engine.ply int 1..4 1" in answers[-5]
    assert answers[-4:-2] == ["ubgiok", "readyok"] and answers[-2].startswith("error bad_command")
    assert answers[-1] == "bestmove 24/18 18/13"


def test_ubgi_commands_and_their_errors():
    engine, closed_out = Engine(load_agent("expert")), Position.from_counts({25: 1}, dict.fromkeys(range(1, 7), 2))
    conversation = [
        ("go", "error bad_state"),
        ("dance", "error bad_command"),
        ("set engine.ply", "error bad_command"),
        ("set engine.ply 9", "error bad_value"),
        ("set engine.colour red", "error unsupported"),
        ("set game.variant backgammon", ""),
        ("set engine.ply 2", ""),
        ("get engine.ply", "value engine.ply 2"),
        (f"position gnubgid {closed_out.id}", ""),
        ("go chequer", "error bad_state missing dice"),
        ("dice 7 1", "error bad_value"),
        ("dice 3 1", ""),
        ("go", "bestmove pass"),
        ("position gnubgid nonsense", "error bad_value"),
        ("go", "error bad_state missing position"),
        ("position xgid -b----E-C---eE---c-e----B-:0:0:1:00:0:0:0:5:10", ""),
        ("go cube", "bestcube nodouble"),
        ("position xgid XGID=-b----E-C---eE---c-e----B-:0:0:1:00:0:4:0:5:10", ""),
        ("go cube", "bestcube double"),
    ]
    for line, expected in conversation:
        answer = " ".join(engine.answer(line))
        assert answer.startswith(expected) and bool(answer) == bool(expected), line
    assert engine.agent.plies == 1
