"""A person's own blunders, asked again on a spaced schedule. A position is one drill, however often it went wrong."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from fsrs import Card, Rating, Scheduler

from tdgammon.agents import NetworkAgent
from tdgammon.coach.documents import Document
from tdgammon.coach.library import Library
from tdgammon.coach.store import NotFoundError
from tdgammon.coach.study import look
from tdgammon.formats.ids import find_question

# A position is not a word: asking it again within minutes of a right answer would test only short-term memory.
_SCHEDULER = Scheduler(learning_steps=[timedelta(minutes=10)], relearning_steps=[timedelta(minutes=10)])
_RATINGS = {"best": Rating.Good, "close": Rating.Good}
_MINE = "key IN (SELECT value FROM json_each(?1))"
_STARTED = f"FROM cards WHERE EXISTS (SELECT 1 FROM blunders WHERE xgid = cards.xgid AND {_MINE})"


def _cube_choices(xgid: str) -> list[str]:
    return [{"roll": "no double"}.get(kind, kind) for kind in find_question(xgid).state.options if kind != "play"]


@dataclass
class Drills:
    library: Library

    def _mine(self) -> str:
        return json.dumps(self.library.my_names())

    def status(self, now: datetime | None = None) -> Document:
        """How many are `due`, `new` and `started`, when the first of those falls due, and the `next` one to ask.

        Those that are due come first. New ones follow from the latest match back, each match's worst first.
        """
        library, mine, moment = self.library, self._mine(), (now or datetime.now(UTC)).timestamp()
        cards = library.query(f"SELECT xgid, due {_STARTED} ORDER BY due", mine)
        due = [xgid for xgid, when in cards if when <= moment]
        total = library.value(f"SELECT count(DISTINCT xgid) FROM blunders WHERE {_MINE}", mine)
        blunders = f"SELECT xgid, match, game, step, played, loss FROM blunders WHERE {_MINE}"
        if due:
            found = library.query(f"{blunders} AND xgid = ?2", mine, due[0])
        else:
            unasked = "xgid NOT IN (SELECT xgid FROM cards) ORDER BY match DESC, loss DESC LIMIT 1"
            found = library.query(f"{blunders} AND {unasked}", mine)
        counts = {"due": len(due), "new": total - len(cards), "started": len(cards)}
        drill = dict(found[0]) | {"options": _cube_choices(found[0]["xgid"])} if found else None
        return counts | {"first_due": cards[0]["due"] if cards else None, "next": drill}

    def answer(self, judge: NetworkAgent, xgid: str, choice: str | None, now: datetime | None = None) -> Document:
        """Judge an answer, or None for giving up, and schedule the drill. Any choice close to the best passes."""
        library, now = self.library, now or datetime.now(UTC)
        if not library.value("SELECT 1 FROM blunders WHERE xgid = ?", xgid):
            raise NotFoundError("that position is no longer among the drills")
        seen = look(judge, find_question(xgid).state, choice)
        rating = (
            Rating.Again if choice is None else _RATINGS.get(seen["candidates"][seen["made"]]["grade"], Rating.Again)
        )
        with library.writing():
            stored = library.value("SELECT card FROM cards WHERE xgid = ?", xgid)
            card, _ = _SCHEDULER.review_card(Card.from_json(stored) if stored else Card(), rating, now)
            library.query("INSERT OR REPLACE INTO cards VALUES (?, ?, ?)", xgid, card.due.timestamp(), card.to_json())
        return {"look": seen, "passed": rating is not Rating.Again, "due": card.due.timestamp()}
