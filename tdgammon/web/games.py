"""Games in play. Each change is saved before it is answered, and only on top of the version that the page saw."""

import secrets
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from tdgammon.agents import Agent, NetworkAgent, load_agent
from tdgammon.agents.opponents import LEVELS
from tdgammon.coach.documents import Document
from tdgammon.coach.library import YOUR_NAME, Library
from tdgammon.coach.store import NotFoundError, Store
from tdgammon.coach.story import OPPONENT, YOU, ending, offer_text, story
from tdgammon.coach.study import look_document
from tdgammon.coach.walkthrough import game_lines
from tdgammon.errors import IllegalPlayError, TDGammonError, check_choice
from tdgammon.formats.ids import xgid_of
from tdgammon.formats.mat_writer import format_match
from tdgammon.formats.matches import parse_match
from tdgammon.game.dice import MAX_SEED
from tdgammon.game.match import Match, Step, match_from
from tdgammon.game.partial import PartialPlay
from tdgammon.game.state import LOSSES, Action, Phase, State, on_roll
from tdgammon.table import SeededDice, Table
from tdgammon.web.boards import Facing, frame, picture_of, read_state
from tdgammon.web.runs import Runs

OPPONENTS = {name: f"Makes errors as people do, at a PR of about {level.pr}" for name, level in LEVELS.items()} | {
    "expert": "The full network, at a glance",
    "expert@2": "The full network, looking two plies ahead",
    "expert@best": "The strongest: lookahead, then short rollouts",
    "classic": "Tesauro's 40-unit network, self-taught",
    "pubeval": "Tesauro's linear baseline",
    "random": "Plays any legal move",
}

_Decision = Literal["roll", "play", "double", "take", "drop", "beaver", "raccoon", "resign"]
_MOST_TABLES = 8


class StaleError(TDGammonError):
    """The game has moved on since the page last saw it."""


class NewGame(Struct):
    opponent: str = "casual"
    run: str | None = None  # A training run, in place of `opponent`.
    age: int | None = None
    length: int = 0
    cube: bool = True
    jacoby: bool = False
    beavers: bool = False
    xgid: str | None = None  # A position to play on from, whose score and rules then hold.
    seed: int | None = None


class Change(Struct):
    version: int
    kind: _Decision | Literal["begin", "undo", "next", "finish"]
    play: str = ""
    points: int = 0
    tutor: bool = False
    mirrored: bool = False


@lru_cache(16)
def _agent(spec: str, stamp: int) -> Agent:
    return load_agent(spec)


def _opponent(spec: str) -> Agent:
    return _agent(spec, 0 if spec in OPPONENTS or not Path(spec).exists() else Path(spec).stat().st_mtime_ns)


def _seated(state: State) -> State:
    """With the person wherever the next decision is. A match cannot begin in the middle of a beaver."""
    if state.phase is not Phase.DOUBLED:
        return state
    if state.redoubles:
        raise IllegalPlayError("a game cannot begin with a beaver on the table")
    return on_roll(OPPONENT, state.position, state.situation)._replace(phase=Phase.DOUBLED)


def _scenes(step: Step, name: str, mirrored: bool) -> Iterator[Document]:
    """A picture for each thing that there is to see in a step: the dice, each hop, or the cube."""
    state, action = step
    words = story(step, name)
    if action.play and state.dice:
        picture, hops = picture_of(state, YOU, mirrored), action.play.hops
        for count in range(1, len(hops) + 1):
            board = PartialPlay(state.position, state.dice, hops[:count]).board
            moved = picture._replace(checkers=board.turned() if picture.their_turn else board)
            yield frame(moved) | {"kind": "hop", "words": words}
        if not hops:
            yield frame(picture) | {"kind": "pause", "words": words}
    elif action.kind != "accept":
        words = f"{name} declines: the game is worth more." if action.kind == "reject" else words
        kind = "roll" if action.kind == "roll" else "pause"
        yield frame(picture_of(state.after(action), YOU, mirrored)) | {"kind": kind, "words": words}


class Games(Store):
    """Each is kept as the text of a `.mat` file, with the seed of its dice. Play them from one thread.

    It has a file of its own, so that a move never waits for the library's writer.
    """

    VERSION = 1
    SCHEMA = """
        CREATE TABLE games (
            id INTEGER PRIMARY KEY AUTOINCREMENT, version INTEGER DEFAULT 0, opponent TEXT, name TEXT, seed INTEGER,
            length INTEGER, mine INTEGER, theirs INTEGER, played REAL, review INTEGER, record TEXT)
    """

    def __init__(
        self, path: Path, judge: NetworkAgent, runs: Runs, library: Library, on_finish: Callable[[], object]
    ) -> None:
        super().__init__(path)
        self.judge, self.runs, self.library, self.on_finish = judge, runs, library, on_finish
        self._matches: dict[tuple[int, int], Match] = {}  # By number and version, to save reading each again.

    def lobby(self) -> Document:
        games = "SELECT id, name, length, mine, theirs, played FROM games WHERE review IS NULL ORDER BY played DESC"
        return {"games": list(map(dict, self.query(games))), "opponents": OPPONENTS, "runs": self.runs.names()}

    def create(self, asked: NewGame) -> Document:
        """Nothing happens in it until the page asks it to `begin`, and so can show that."""
        if asked.run is None:
            spec = check_choice("the opponent", asked.opponent, OPPONENTS)
            name = spec.capitalize()
        else:
            spec = str(self.runs.checkpoint(asked.run, asked.age))
            name = asked.run if asked.age is None else f"{asked.run} at {asked.age} games"
        if asked.xgid:
            match = match_from(_seated(read_state(asked.xgid)), (YOUR_NAME, name))
        else:
            rules = asked.length, asked.cube or asked.length > 0, asked.jacoby
            match = Match((YOUR_NAME, name), *rules, beavers=asked.beavers)
        match.tags["EventDate"] = time.strftime("%Y.%m.%d")
        seed = secrets.randbelow(MAX_SEED) if asked.seed is None else asked.seed
        self._table(match, spec, seed)  # This checks the opponent and the seed, and lays out the first game.
        with self.writing():
            self.query("INSERT INTO games (opponent, name, seed) VALUES (?, ?, ?)", spec, name, seed)
            self._save(number := self.value("SELECT last_insert_rowid()"), 0, match, None)
        return {"id": number}

    def delete(self, number: int) -> Document:
        self.query("DELETE FROM games WHERE id = ?", number)
        return {}

    def delete_match(self, number: int | None = None) -> None:
        """One of the library's matches, or all, with the copies here of those that were played here."""
        self.library.delete(number)
        self.query("DELETE FROM games WHERE review = coalesce(?, review)", number)

    def _row(self, number: int) -> Document:
        if not (rows := self.query("SELECT * FROM games WHERE id = ?", number)):
            raise NotFoundError(f"there is no game {number}")
        return dict(rows[0])

    def _table(self, match: Match, spec: str, seed: int) -> Table:
        dice, opponent = SeededDice(seed), _opponent(spec)
        opponent.seed(seed)
        return Table(match, (None, opponent), dice, self.judge)

    def _take(self, row: Document) -> Match:
        """It is kept again only once it is saved, so a change that fails halfway leaves no trace."""
        return self._matches.pop((row["id"], row["version"]), None) or parse_match(row["record"])

    def _keep(self, number: int, version: int, match: Match) -> None:
        self._matches = dict([*self._matches.items(), ((number, version), match)][-_MOST_TABLES:])

    def _save(self, number: int, version: int, match: Match, review: int | None) -> None:
        columns = "version = version + 1, length = ?, mine = ?, theirs = ?, played = ?, review = ?, record = ?"
        values = match.length, *match.scores, time.time(), review, format_match(match)
        self.query(f"UPDATE games SET {columns} WHERE id = ? AND version = ?", *values, number, version)
        if not self.value("SELECT changes()"):
            raise StaleError("this game has moved on in another tab")
        self._keep(number, version + 1, match)

    def open(self, facing: Facing, number: int) -> Document:
        match = self._take(row := self._row(number))
        self._keep(number, row["version"], match)
        return _document(row, match, facing.mirrored)

    def change(self, change: Change, number: int) -> Document:
        """The game after the person's action and all that follows, with `scenes` to show on the way.

        If the tutor objects, nothing changes, and the answer is its `warning`.
        """
        row = self._row(number)
        if change.version != row["version"]:
            raise StaleError("this game has moved on in another tab")
        if row["review"]:
            raise IllegalPlayError("this match is over")
        table, steps = self._table(self._take(row), row["opponent"], row["seed"]), []
        if change.kind in get_args(_Decision):
            action = _action(table.state, change)
            if change.tutor and (verdict := table.blunder(action)):
                self._keep(number, change.version, table.match)
                return {"warning": look_document(verdict)}
            # The page has shown the person's own play already, and a resignation has nothing to show.
            steps = [step for step in table.act(action) if change.kind not in ("play", "resign")]
        elif change.kind == "next":
            table.next_game()
        elif change.kind == "undo" and not table.undo(YOU):
            raise IllegalPlayError("there is nothing to take back")
        steps += table.advance()
        if steps and steps[-1].action.kind == "reject":
            # The record has no way to keep an offer that was declined.
            table.game.pop()
            table.game.pop()
        review = self._shelve(table.match) if table.match.is_over or change.kind == "finish" else None
        self._save(number, change.version, table.match, review)
        scenes = [scene for step in steps for scene in _scenes(step, row["name"], change.mirrored)]
        row |= {"version": change.version + 1, "review": review}
        return _document(row, table.match, change.mirrored) | {"scenes": scenes}

    def _shelve(self, match: Match) -> int:
        """The library keeps a match once, so it is safe to do this again after a kill."""
        number, _ = self.library.add(format_match(match).encode(), f"{time.strftime('%Y-%m-%d')} {match.names[1]}.mat")
        self.library.hurry(number)
        self.on_finish()
        return number


def _action(state: State, change: Change) -> Action:
    action = Action(change.kind, YOU, points=change.points)  # type: ignore[arg-type]
    state.check(action)
    if change.kind == "resign" and state.phase is Phase.DOUBLED:
        raise IllegalPlayError("to give up after a double, pass it")
    if change.kind == "play":
        return action._replace(play=state.position.parse_play(change.play, state.dice or ()))
    return action


def _document(row: Document, match: Match, mirrored: bool) -> Document:
    game, name = match.games[-1], row["name"]
    state, table = game.state, Table(match, (None, None))
    played = next((step for step in reversed(game.steps) if step.action.play), None)
    last = played if played and played.action.player == OPPONENT else None
    picture, words = picture_of(state, YOU, mirrored), story(last, name) if last else ""
    if state.phase is Phase.ROLL and last:
        picture = picture._replace(their_turn=True, dice=sorted(last.state.dice or (), reverse=True))
    if game.is_over:
        picture, words = picture._replace(dice=()), ending(state, name)
    sizes = LOSSES if state.situation.gammons_count else [1]
    return frame(picture) | {
        "version": row["version"],
        "begun": row["version"] > 1,
        "review": row["review"],
        "name": name,
        "rules": state.situation.rules + ", Crawford game" * state.situation.crawford,
        "length": match.length,
        "scores": match.scores,
        "game": len(match.games),
        "over": game.is_over,
        "xgid": xgid_of(state),
        "options": state.options,
        "words": offer_text(state, name) if state.phase is Phase.DOUBLED else words,
        "landed": [hop.target for hop in last.action.play.hops] if last and last.action.play else [],
        "may_undo": bool(table.last_choice(YOU)),
        "resignations": [{"name": LOSSES[size], "points": state.worth(size)} for size in sizes],
        "moves": list(game_lines(game)),
    }
