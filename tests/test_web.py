"""The app's server: its games, its guards, and what a kill leaves."""

import random
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest
from conftest import FIXTURES, posix
from serving import BLUNDERS, OPENING_31, Server, until

from tdgammon import Position
from tdgammon.coach.library import Library
from tdgammon.formats.ids import Scene, read_scene
from tdgammon.formats.matches import parse_match
from tdgammon.web import boards
from tdgammon.web.games import Change, Games, NewGame
from tdgammon.web.runs import Runs


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    shutil.copytree(FIXTURES / "run", folder / "runs" / "mine")
    yield (server := Server(folder))
    server.kill()


def any_change(game, rng):
    kind = "next" if game["over"] else rng.choice(game["options"])
    change = {"version": game["version"], "kind": kind}
    if kind != "play":
        return change
    position, _, dice = read_scene(game["xgid"])
    return change | {"play": str(rng.choice(position.legal_plays(dice)))}


def open_games(folder, judge):
    return Games(
        folder / "games.sqlite", judge, Runs(folder, folder, judge), Library(folder / "library.sqlite"), lambda: None
    )


def test_the_landings_on_offer_lead_to_just_the_legal_plays(expert):
    def finishes(xgid, hops):
        hand = boards.hand(boards.Hand(xgid, hops=hops))
        assert hand["taps"].keys() == hand["landings"].keys()
        ways = [way for targets in hand["landings"].values() for way in targets.values()]
        ways += [[(int(source), die)] for source, dice in hand["taps"].items() for die in dice]
        return (
            {hand["play"]}
            if hand["play"]
            else set().union(*(finishes(xgid, [*hops, *way]) for way in set(map(tuple, ways))))
        )

    rng, position = random.Random(3), Position.start()
    while not position.is_over:
        dice = rng.randint(1, 6), rng.randint(1, 6)
        if len(plays := position.legal_plays(dice)) < (8 if dice[0] == dice[1] else 14):
            assert finishes(Scene(position, dice=dice).xgid, []) == set(map(str, plays))
        position = expert.choose(position, dice).result


@pytest.mark.parametrize(
    "rules",
    [
        {"length": 3},
        {"jacoby": True, "beavers": True},
        {"cube": False},
        {"xgid": "XGID=-b----E-C---eE---c-e----B-:1:1:1:D:3:1:0:7:10"},
        {"xgid": "XGID=-ABA------------------abb-:0:0:1:21:4:2:1:5:10"},
    ],
    ids=str,
)
def test_a_saved_game_is_the_game_as_it_stood(tmp_path, expert, rules):
    games, rng = open_games(tmp_path, expert), random.Random(5)
    number = games.create(NewGame("club", seed=4, **rules))["id"]
    game = games.change(Change(1, "begin"), number)
    for _ in range(45):
        if game["review"]:
            assert parse_match(games.library.file(game["review"])[1]).scores == game["scores"]
            break
        change, chance = any_change(game, rng), rng.random()
        if chance < 0.1 and game["may_undo"]:
            change["kind"] = "undo"
        elif chance < 0.2 and not game["over"] and "drop" not in game["options"]:
            change |= {"kind": "resign", "points": rng.randint(1, len(game["resignations"]))}
        game = games.change(Change(**change), number)
        assert open_games(tmp_path, expert).open(boards.Facing(), number) | {"scenes": game["scenes"]} == game


def test_a_stored_game_keeps_opening(tmp_path, expert):
    shutil.copytree(FIXTURES / "app-data", tmp_path, dirs_exist_ok=True)
    games = open_games(tmp_path, expert)
    game = games.open(boards.Facing(), 1)
    assert (game["name"], game["rules"], game["moves"][0]["choice"]) == ("Pubeval", "money play", "8/5 6/5")
    assert games.change(Change(game["version"], "undo"), 1)["xgid"] == OPENING_31


def test_of_two_tabs_only_one_moves(server):
    address, game = server.new_game(xgid=OPENING_31)
    plays = ["8/5 6/5", "24/20", "13/9", "24/23 13/10"]
    with ThreadPoolExecutor(len(plays)) as pool:
        changes = [{"version": game["version"], "kind": "play", "play": play} for play in plays]
        statuses = list(pool.map(lambda change: server.send("POST", f"/api{address}", change)[0], changes))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert [line["choice"] for line in server(address)["moves"] if not line["seat"]] == [plays[statuses.index(200)]]


@posix
def test_a_kill_loses_at_most_the_move_in_hand_and_no_review(tmp_path):
    server, rng = Server(tmp_path), random.Random(1)
    try:
        address, game = server.new_game()
        for moves in 3, 6:
            server("/matches", BLUNDERS.replace("Bob", f"Bo{moves}").encode())
            for _ in range(moves):
                game = server(address, any_change(game, rng))
            (killer := threading.Timer(0.05, server.process.kill)).start()
            with suppress(OSError, HTTPException):
                while True:
                    game = server(address, any_change(game, rng))
            killer.join()
            server.kill()
            server.start()
            resumed = server(address)
            assert resumed["version"] == game["version"] + 1 or resumed | {"scenes": game["scenes"]} == game
            game = resumed
        until(lambda: not server("/matches")["waiting"])
        assert [each["status"] for each in server("/matches")["matches"]] == ["done", "done"]
    finally:
        server.kill()


def test_only_its_own_page_is_answered(server):
    here = f"localhost:{server.port}"
    refused = [{"Host": "example.com"}, {"Host": f"localhost.example.com:{server.port}"}, {"Origin": "null"}]
    refused += [{"Origin": "http://example.com"}, {"Origin": "http://127.0.0.1:1"}, {"Sec_Fetch_Site": "same-site"}]
    for headers in refused:
        assert [server.send(*asked, **headers)[0] for asked in (("GET", "/"), ("POST", "/api/games", {}))] == [403, 403]
    assert server.send("POST", "/api/games", {}, Host=here, Origin=f"http://{here}")[0] == 200
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert [server.send("GET", path, **link)[0] for path in ("/study", "/api/matches/export")] == [200, 403]


def test_the_page_can_name_a_run_but_no_module_or_file(server):
    run = server.folder / "runs" / "mine"
    assert server.new_game(run="mine")[1]["name"] == "mine" and server("/runs/mine")["games"] == 5000
    for name in "os:getcwd", str(run), str(run / "latest.npz"), "../runs/mine", "gnubg":
        assert "must be one of" in server.error("/games", {"opponent": name})
        assert "no training run" in server.error("/games", {"run": name}, 404)
    assert server.send("GET", "/static/../app.py")[0] == 404


def test_bad_input_gets_its_cause_and_changes_nothing(server):
    address, game = server.new_game(xgid=OPENING_31)
    change = {"version": game["version"]}
    for path, body, cause in [
        (address, change | {"kind": "play", "play": "13/12 13/10"}, "point 12 is blocked"),
        (address, change | {"kind": "double"}, "must be played first"),
        (address, change | {"kind": "next"}, "not over yet"),
        (address, change | {"kind": "undo"}, "nothing to take back"),
        (address, change | {"kind": "resign", "points": 4}, "from 1 to 3"),
        (address, change | {"kind": "award", "points": 3}, "award"),
        (address, b"{", "truncated"),
        ("/games", {"length": 65}, "from 0 to 64"),
        ("/games", {"seed": -1}, "seed"),
        ("/boards/hand", {"xgid": OPENING_31, "hops": [[13, 1]]}, "from 13 with a 1"),
        ("/boards/read", {"text": "hello"}, "holds no Position ID"),
        ("/looks", {"xgid": OPENING_31.replace(":31:", ":00:"), "choice": "take"}, "the choices are"),
        ("/runs", {"games": 0}, "games"),
        ("/matches?name=notes.txt", b"Dear Ann", "notes.txt: not a match file"),
        (f"/matches/{10**30}", None, "too large"),
    ]:
        assert cause in server.error(path, body), path
    assert "big.mat is larger than the limit of 16 MB" in server.error("/matches?name=big.mat", bytes(2**24 + 1), 413)
    assert server(address) | {"scenes": game["scenes"]} == game


def test_a_deleted_match_leaves_no_copy_among_the_games(server):
    address, game = server.new_game(xgid=OPENING_31)
    review = server(address, {"version": game["version"], "kind": "finish"})["review"]
    server(f"/matches/{review}", method="DELETE")
    assert "there is no game" in server.error(address, status=404)


def test_a_stopped_run_is_saved_and_carries_on(server):
    address = f"/runs/{server('/runs', {'games': 10**7, 'hidden': 8})['name']}"
    seen = until(lambda: server(address)["games"])
    assert "still training" in server.error("/runs", {})
    server(f"{address}/stop", {})
    stopped = server(address)
    assert not stopped["running"] and not stopped["problem"] and stopped["games"] >= seen
    server(f"{address}/resume", {})
    until(lambda: server(address)["games"] > stopped["games"])
    server(f"{address}/stop", {})


def test_a_port_in_use_gets_one_message(server, command):
    assert f"port {server.port} is in use" in command.error("web", "--port", server.port, "--no-browser")


def test_a_mirrored_board_has_each_checker_across_from_its_place():
    def places(mirrored):
        picture = boards.view(boards.View(OPENING_31, mirrored=mirrored))["svg"]
        width = float(re.search(r'viewBox="0 0 (\d+)', picture)[1])
        found = re.findall(r'checker (\w+)" data-point="(\d+)".*?data-x="([\d.]+)" data-y="([\d.]+)"', picture)
        return [(side, int(point), abs(mirrored * width - float(x)), float(y)) for side, point, x, y in found]

    assert places(True) == places(False) and len(set(places(False))) == 30
    light = {point: (x, y) for side, point, x, y in places(False) if side == "light"}
    assert light[13][0] < light[8][0] < light[6][0] < light[24][0] and light[13][1] < light[6][1]
