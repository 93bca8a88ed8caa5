"""The app's speed, through its real server and Chromium: python -m benchmarks.web [MATCHES]

It times a warm start, moves with and without a batch under review, and each view of a large library.
"""

import http.client
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import played_match
from tdgammon import load_agent
from tdgammon.agents import as_judge
from tdgammon.coach.library import Library
from tdgammon.formats.ids import read_scene
from tdgammon.formats.mat_writer import format_match
from tdgammon.text import table

MOVES = 300
DISTINCT_MATCHES = 10
REPEATS = 5

# Follows a link as a click would, and gives the milliseconds until the view has been painted.
_OPEN = """async ([href, selector]) => {
    const link = Object.assign(document.body.appendChild(document.createElement("a")), {href});
    document.querySelector("main").replaceChildren();
    const started = performance.now();
    link.click();
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    await new Promise((done) => setTimeout(done));
    return performance.now() - started;
}"""


class Server:
    def __init__(self, port: int) -> None:
        self.address, self._connection = f"http://127.0.0.1:{port}", http.client.HTTPConnection("127.0.0.1", port)

    def ask(self, path: str, body: dict[str, Any] | bytes | None = None) -> Any:
        content = json.dumps(body) if isinstance(body, dict) else body
        self._connection.request("GET" if body is None else "POST", f"/api{path}", content)
        response = self._connection.getresponse()
        answer = json.load(response)
        assert response.status == 200, answer
        return answer

    def wait_until_prepared(self) -> None:
        while self.ask("/status")["preparing"]:
            time.sleep(0.1)


@contextmanager
def serving(data: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "tdgammon", "web", "--port", "0", "--no-browser", "--data", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(int(re.search(r":(\d+)/", process.stdout.readline())[1]))  # type: ignore[index, union-attr]
        finally:
            process.terminate()


def row(name: str, milliseconds: list[float]) -> list[object]:
    ordered = sorted(milliseconds)
    figures = statistics.median(ordered), ordered[int(0.95 * len(ordered))], ordered[-1]
    return [name, len(ordered), *(f"{each:.0f}" for each in figures)]


def start_rows(page: Page, data: Path) -> list[list[object]]:
    """From the command to the first page, and to a saved game whose checkers can be moved."""
    with serving(data) as server:
        server.wait_until_prepared()
        game = server.ask("/games", {"opponent": "expert", "xgid": "4HPwATDgc/ABMA 31"})["id"]
        server.ask(f"/games/{game}", {"version": 1, "kind": "begin"})
    rows = []
    for name, path, selector in ("the first page", "/", ".checker"), ("a game", f"/play/{game}", ".movable"):
        times = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            with serving(data) as server:
                page.goto(server.address + path)
                page.wait_for_selector(selector)
                times.append(1000 * (time.perf_counter() - started))
        rows.append(row(f"A warm start, to {name}", times))
    return rows


def move_rows(server: Server, when: str) -> list[list[object]]:
    """A move is answered once the expert has replied and the game is saved. A hop is one checker moved."""
    player, moves, hops, seed = load_agent("classic"), list[float](), list[float](), 0

    def timed(times: list[float], path: str, body: dict[str, Any]) -> Any:
        time.sleep(0.02)  # A person is never as quick as a loop, and an idle thread has to be woken.
        started = time.perf_counter()
        answer = server.ask(path, body)
        times.append(1000 * (time.perf_counter() - started))
        return answer

    while len(moves) < MOVES:
        seed += 1
        address = f"/games/{server.ask('/games', {'opponent': 'expert', 'length': 7, 'seed': seed})['id']}"
        game = server.ask(address, {"version": 1, "kind": "begin"})
        while len(moves) < MOVES and not game["review"]:
            change = {"version": game["version"], "kind": "next" if game["over"] else game["options"][0]}
            if change["kind"] != "play":
                game = server.ask(address, change)
                continue
            position, _, dice = read_scene(game["xgid"])
            play = player.choose(position, dice or ())
            timed(hops, "/boards/hand", {"xgid": game["xgid"], "hops": [(play.hops[0].source, play.hops[0].die)]})
            game = timed(moves, address, change | {"play": str(play)})
    return [row(f"A move answered, {when}", moves), row(f"A checker moved, {when}", hops)]


def match_file(seed: int) -> bytes:
    match = played_match(7, seed, ("club", "classic"))
    match.names = "Me", f"Rival {seed}"
    return format_match(match).encode()


def fill_library(library: Library, matches: int) -> None:
    """Reviewing thousands would take too long, so a few are reviewed, and then copied under new dates and positions."""
    for seed in range(DISTINCT_MATCHES):
        library.add(match_file(seed), f"{seed}.mat")
    library.review_waiting(as_judge("expert"))
    copies = {
        "files": "content",
        "reviews": "document",
        "players": "seat, key, name, score, won, pr, report, dice",
        "blunders": "key, xgid || ' #' || ?1, game, step, played, loss",
    }
    with library.writing():
        for number in range(DISTINCT_MATCHES + 1, matches + 1):
            day, source = str(date(2015, 1, 1) + timedelta(number // 2)), 1 + number % DISTINCT_MATCHES
            kept = "?1, ?1, file, ?3, length, games, status, problem, wanted"
            library.query(f"INSERT INTO matches SELECT {kept} FROM matches WHERE id = ?2", number, source, day)
            for name, columns in copies.items():
                library.query(f"INSERT INTO {name} SELECT ?1, {columns} FROM {name} WHERE match = ?2", number, source)


def view_rows(page: Page, server: Server, matches: int) -> list[list[object]]:
    views = {
        "the list": ("/review", ".matches li"),
        "its last page": (f"/review?page={(matches - 1) // 50}", ".matches li"),
        "a search": ("/review?search=rival+3", ".matches li"),
        "a review": (f"/review/{matches // 2}", ".checker"),
        "progress": ("/improve", ".chart svg"),
        "a drill": ("/improve/drills", ".checker"),
    }
    page.goto(server.address)
    page.wait_for_selector(".checker")
    return [
        row(f"{matches:,} matches: {name}", [page.evaluate(_OPEN, view) for _ in range(2 * REPEATS)])
        for name, view in views.items()
    ]


def main(matches: int = 5000) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        rows = start_rows(page, Path(folder, "start"))
        batch = [match_file(seed) for seed in range(20)]
        with serving(Path(folder, "moves")) as server:
            server.wait_until_prepared()
            rows += move_rows(server, "no batch")
            for content in batch:
                server.ask("/matches", content)
            rows += move_rows(server, "during a batch")
            assert server.ask("/matches")["waiting"], "the batch ended too soon"
        fill_library(Library(Path(folder, "large", "library.sqlite")), matches)
        with serving(Path(folder, "large")) as server:
            server.wait_until_prepared()
            rows += view_rows(page, server, matches)
    print(table(("Milliseconds", "Times", "Median", "95%", "Worst"), rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
