"""A person's matches, each kept once, with their reviews and what those add up to."""

import hashlib
import re
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import date
from typing import IO

import numpy as np
from msgspec import json
from numpy.typing import ArrayLike

from tdgammon.agents import NetworkAgent
from tdgammon.coach.analysis import Report, review_moves, sum_up
from tdgammon.coach.dice import dice_document, dice_figures
from tdgammon.coach.documents import Document, totals_document
from tdgammon.coach.progress import date_of, name_key, regular_of, totals_of
from tdgammon.coach.store import NotFoundError, Store
from tdgammon.coach.walkthrough import Walkthrough
from tdgammon.errors import MatchFileError, TDGammonError
from tdgammon.formats.matches import parse_match
from tdgammon.game.match import Match
from tdgammon.vectors import Array

YOUR_NAME = "You"
PAGE = 50
PERIODS = 30
_LISTED_NAMES = 40
# Matches with fewer moves than this can be alike by chance, so their players' names tell them apart.
_FEW_MOVES = 20
_SECONDS_BETWEEN_SAVES = 0.4
# A long match takes long to save, so saves are also this many times as far apart as they are long.
_SAVES_APART = 20


def _digest(match: Match) -> str:
    """The same for one match in any format, with its players in either column."""
    moves = [
        f"{sorted(state.dice or ())}{action.play.result.id}" if action.play else action.kind
        for game in match.games
        for state, action in game.steps
        if action.play or action.kind in ("double", "drop")
    ]
    if len(moves) < _FEW_MOVES:
        moves += [*sorted(map(name_key, match.names)), match.games[-1].state.position.id]
    return hashlib.sha256(repr((match.length, moves)).encode()).hexdigest()


def _blunders(walkthrough: Walkthrough) -> Iterator[tuple[str, str, int, int, str, float]]:
    for number, game in enumerate(walkthrough.document["games"], 1):
        for line in game["moves"]:
            if (look := line.get("look")) and look["topic"] != "resignations":
                made, player = look["candidates"][look["made"]], name_key(walkthrough.match.names[line["seat"]])
                if made["grade"] == "blunder":
                    yield player, line["xgid"], number, line["step"], line["choice"], made["loss"]


def _packed(figures: ArrayLike) -> bytes:
    """Thousands of these are summed for one view, which as text would be too slow."""
    return np.array(figures, "<f8").tobytes()


def _unpacked(packs: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(packs), "<f8").reshape(len(packs), -1)


def safe_name(file: str) -> str:
    """A file's name that any system can save, and that leads to no other folder."""
    return re.sub(r"[^\w .()-]+", "_", file)[-120:].lstrip(". ") or "match"


class Library(Store):
    """Files are kept as they came, so an export loses nothing. All else is worked out from them, but for the drills."""

    VERSION = 1
    SCHEMA = """
        CREATE TABLE matches (
            id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT UNIQUE, file TEXT, date TEXT, length INTEGER,
            games INTEGER, status TEXT DEFAULT 'waiting', problem TEXT, wanted REAL DEFAULT 0);
        CREATE INDEX matches_by_date ON matches (date);
        CREATE INDEX matches_by_status ON matches (status, wanted DESC);
        CREATE TABLE files (match INTEGER PRIMARY KEY REFERENCES matches ON DELETE CASCADE, content BLOB);
        CREATE TABLE reviews (match INTEGER PRIMARY KEY REFERENCES matches ON DELETE CASCADE, document BLOB);
        CREATE TABLE players (
            match INTEGER REFERENCES matches ON DELETE CASCADE, seat INTEGER, key TEXT, name TEXT, score INTEGER,
            won INTEGER, pr REAL, report BLOB, dice BLOB, PRIMARY KEY (match, seat));
        CREATE INDEX players_by_key ON players (key, name);
        CREATE TABLE blunders (
            match INTEGER REFERENCES matches ON DELETE CASCADE, key TEXT, xgid TEXT, game INTEGER, step INTEGER,
            played TEXT, loss REAL);
        CREATE INDEX blunders_by_match ON blunders (match, loss);
        CREATE INDEX blunders_by_xgid ON blunders (xgid, key);
        CREATE TABLE cards (xgid TEXT PRIMARY KEY, due REAL, card TEXT);
        CREATE TABLE my_names (key TEXT PRIMARY KEY)
    """

    def add(self, content: bytes, file: str) -> tuple[int, bool]:
        """A match's number, and whether it is new. Its review is left for `review_waiting`."""
        if content.startswith(b"PK\3\4"):
            raise MatchFileError(f"{file} is a zip file: unpack it, and add the matches inside")
        match = parse_match(content, file)
        digest, day = _digest(match), date_of(match) or date.today().isoformat()
        with self.writing():
            if known := self.value("SELECT id FROM matches WHERE digest = ?", digest):
                return known, False
            self.query(
                "INSERT INTO matches (digest, file, date, length, games) VALUES (?, ?, ?, ?, ?)",
                *(digest, file, day, match.length, len(match.games)),
            )
            number = self.value("SELECT last_insert_rowid()")
            self.query("INSERT INTO files VALUES (?, ?)", number, zlib.compress(content))
            for seat, (name, score) in enumerate(zip(match.names, match.scores, strict=True)):
                self.query(
                    "INSERT INTO players (match, seat, key, name, score, won) VALUES (?, ?, ?, ?, ?, ?)",
                    *(number, seat, name_key(name), name, score, score >= match.length if match.is_over else None),
                )
        return number, True

    def entry(self, number: int) -> Document:
        if not (rows := self.query("SELECT * FROM matches WHERE id = ?", number)):
            raise NotFoundError(f"there is no match {number} in the library")
        players = self.query("SELECT name, key, score, won, pr FROM players WHERE match = ? ORDER BY seat", number)
        entry = {name: rows[0][name] for name in ("id", "file", "date", "length", "games", "status", "problem")}
        return entry | {"players": list(map(dict, players))}

    def listing(self, page: int = 0, search: str = "") -> Document:
        """A page of the matches, newest first, in which a name holds `search`."""
        found = "FROM matches WHERE id IN (SELECT match FROM players WHERE instr(key, ?))"
        numbers = self.query(f"SELECT id {found} ORDER BY date DESC, id DESC", name_key(search))
        shown = [self.entry(number) for (number,) in numbers[page * PAGE : (page + 1) * PAGE]]
        queue = {"waiting": self.waiting(), "in_hand": self._next_waiting()}
        return {"matches": shown, "total": len(numbers), "page_size": PAGE} | queue

    def file(self, number: int) -> tuple[str, bytes]:
        """A match's file as it was added: its name and its content."""
        name = self.entry(number)["file"]
        return name, zlib.decompress(self.value("SELECT content FROM files WHERE match = ?", number))

    def _match(self, number: int) -> Match:
        name, content = self.file(number)
        return parse_match(content, name)

    def walkthrough(self, number: int) -> bytes:
        """As JSON, with the verdicts that are ready."""
        stored = self.value("SELECT document FROM reviews WHERE match = ?", number)
        return zlib.decompress(stored) if stored else json.encode(Walkthrough(self._match(number)).document)

    def export(self, archive: IO[bytes]) -> None:
        """Write every match's file into a zip archive."""
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
            for (number,) in self.query("SELECT id FROM matches"):
                name, content = self.file(number)
                files.writestr(f"{number}-{safe_name(name)}", content)

    def delete(self, number: int | None) -> None:
        """One match, or with None all of them, with the drills that came from no other."""
        with self.writing():
            self.query("DELETE FROM matches WHERE id = ?1 OR ?1 IS NULL", number)
            self.query("DELETE FROM cards WHERE NOT EXISTS (SELECT 1 FROM blunders WHERE xgid = cards.xgid)")

    def waiting(self) -> int:
        """How many matches have yet to be reviewed."""
        return self.value("SELECT count(*) FROM matches WHERE status = 'waiting'")

    def hurry(self, number: int) -> None:
        """Put a match that somebody is looking at before the others that wait."""
        self.query("UPDATE matches SET wanted = ? WHERE id = ? AND status = 'waiting'", time.time(), number)

    def _next_waiting(self) -> int | None:
        return self.value("SELECT id FROM matches WHERE status = 'waiting' ORDER BY wanted DESC, id LIMIT 1")

    def review_waiting(self, judge: NetworkAgent, threads: int | None = None) -> None:
        """Review matches until none waits. Readers see the verdicts as they come."""
        while number := self._next_waiting():
            try:
                self._review(number, judge, threads)
            except TDGammonError as error:
                self.query("UPDATE matches SET status = 'failed', problem = ? WHERE id = ?", str(error), number)

    def _review(self, number: int, judge: NetworkAgent, threads: int | None) -> None:
        walkthrough, moves, due = Walkthrough(self._match(number)), [], time.monotonic() + _SECONDS_BETWEEN_SAVES
        for move in review_moves(walkthrough.match, judge, threads):
            walkthrough.add(move)
            moves.append(move)
            if (now := time.monotonic()) > due:
                if self._next_waiting() != number:
                    return
                self._save(number, walkthrough, None)
                due = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, _SAVES_APART * (time.monotonic() - now))
        walkthrough.finish(report := sum_up(walkthrough.match, judge.name, moves))
        self._save(number, walkthrough, report)

    def _save(self, number: int, walkthrough: Walkthrough, report: Report | None) -> None:
        document = zlib.compress(json.encode(walkthrough.document))
        with self.writing():
            if self.value("SELECT status FROM matches WHERE id = ?", number) != "waiting":
                return
            self.query("INSERT OR REPLACE INTO reviews VALUES (?, ?)", number, document)
            if not report:
                return
            self.query("UPDATE matches SET status = 'done' WHERE id = ?", number)
            for seat, (player, dice) in enumerate(zip(report.players, dice_figures(report), strict=True)):
                self.query(
                    "UPDATE players SET pr = ?, report = ?, dice = ? WHERE match = ? AND seat = ?",
                    *(player.pr if player.decisions else None, _packed(player.figures), _packed(dice), number, seat),
                )
            for blunder in _blunders(walkthrough):
                self.query("INSERT INTO blunders VALUES (?, ?, ?, ?, ?, ?, ?)", number, *blunder)

    def _commonest(self) -> list[Document]:
        counts = "SELECT key, min(name) AS name, count(*) AS matches FROM players GROUP BY key"
        chosen_first = "ORDER BY key IN my_names DESC, matches DESC, key"
        return list(map(dict, self.query(f"{counts} {chosen_first} LIMIT ?", _LISTED_NAMES)))

    def my_names(self) -> list[str]:
        """The keys of the person's names. Until they say, the name in most of the files that they added is a guess."""
        if chosen := [key for (key,) in self.query("SELECT key FROM my_names")]:
            return chosen
        played_here = "SELECT match FROM players WHERE key = ?1"
        counts = f"SELECT key, count(*) FROM players WHERE match NOT IN ({played_here}) GROUP BY key ORDER BY 2 DESC"
        commonest = self.query(counts, yours := name_key(YOUR_NAME))
        regular = regular_of(commonest[:2], sum(count for _, count in commonest) // 2)
        return [yours, regular] if regular else [yours]

    def set_my_names(self, names: Sequence[str]) -> None:
        """`YOUR_NAME`, under which a person plays here, is always among them."""
        with self.writing():
            self.query("DELETE FROM my_names")
            for name in YOUR_NAME, *names:
                self.query("INSERT OR IGNORE INTO my_names VALUES (?)", name_key(name))

    def progress(self) -> Document:
        """The person's totals and trend, and the dice of both sides. Those are None until a match is reviewed."""
        mine = self.my_names()
        rows = self.query(
            "SELECT date, me.won, me.report, me.dice, other.dice FROM matches "
            "JOIN players me ON me.match = id JOIN players other ON other.match = id AND other.seat != me.seat "
            "WHERE me.pr IS NOT NULL AND me.key IN (SELECT value FROM json_each(?)) ORDER BY date, id",
            json.encode(mine).decode(),
        )
        document = {"names": self._commonest(), "mine": mine, "waiting": self.waiting(), "totals": None, "dice": None}
        if not rows:
            return document
        dates, results, reports, *sides = zip(*rows, strict=True)
        dice = [dice_document(_unpacked(side).sum(axis=0)) for side in sides]
        totals = totals_of(YOUR_NAME, dates, results, _unpacked(reports), PERIODS)
        return document | {"totals": totals_document(totals), "dice": dice}
