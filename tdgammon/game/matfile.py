"""Jellyfish `.mat` files, as GNU Backgammon, eXtreme Gammon and the online sites write them.

The format has no standard and its columns drift. So a line is split on its words, the rules say whose turn it is,
and a cell's column is used only when nothing else tells.
"""

import os
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from tdgammon.errors import IllegalPlayError, MatchFileError, TDGammonError, UnreadablePlayError
from tdgammon.game.ids import read_dice
from tdgammon.game.match import Action, Game, Match

MAX_BYTES = 4 * 2**20
MAX_LINE = 500
OUR_TAG = '; [Site "tdgammon"]'
RIGHT_COLUMN = 33

_TAG = re.compile(r';\s*\[\s*(\w+)\s+"(.*)"\s*\]')
_LENGTH = re.compile(r"(\d{1,4})\s*points?\s+match", re.IGNORECASE)
_GAME = re.compile(r"game\s*(\d{1,6})", re.IGNORECASE)
_NAMES = re.compile(r"(\S.*?)\s*:\s*(\d{1,6})\s+(\S.*?)\s*:\s*(\d{1,6})")
_CELL = re.compile(r"\b(?:\d\d\s*:|(?:double|take|accept|drop|passe|reject|beaver|win|losse|lose|resign)s\b)", re.I)
_SYNONYMS = {"accepts": "takes", "passes": "drops", "rejects": "drops", "loses": "losses", "resigns": "losses"}


class _Cell(NamedTuple):
    line: int
    word: str  # In lower case. For a roll, its two digits.
    rest: str
    offset: int
    column: int | None  # Known when a line has two cells.


@dataclass
class _Transcript:
    """One game's lines, before any backgammon is applied."""

    number: int
    line: int
    names: tuple[str, str] | None = None
    scores: tuple[int, int] = (0, 0)
    cells: list[_Cell] = field(default_factory=list)


def _cells(text: str, line: int) -> Iterator[_Cell]:
    starts = list(_CELL.finditer(text))
    before = text[: starts[0].start()] if starts else text
    if not re.fullmatch(r"\s*(\d+\s*\))?\s*", before) or len(starts) > 3:
        raise UnreadablePlayError(f"cannot read {before.strip() or text.strip()!r}")
    for column, (start, end) in enumerate(zip(starts, [*(each.start() for each in starts[1:]), None], strict=False)):
        word = start[0].rstrip(": ").lower()
        rest = text[start.end() : end].strip()
        yield _Cell(line, _SYNONYMS.get(word, word), rest, start.start(), column if len(starts) == 2 else None)


class _Reader:
    def __init__(self, source: str) -> None:
        self.source, self.game_number, self.line = source, 0, 0
        self.tags: dict[str, str] = {}
        self.length: int | None = None
        self.transcripts: list[_Transcript] = []

    def read(self, text: str) -> Match:
        try:
            lines = (line.expandtabs().replace("\xa0", " ") for line in text.splitlines())
            for self.line, line in enumerate(textwrap.dedent("\n".join(lines)).split("\n"), 1):
                self._scan(line)
            return self._replay()
        except TDGammonError as error:
            place = f", game {self.game_number}, line {self.line}" if self.game_number else ""
            raise MatchFileError(f"{self.source}{place}: {error}") from None

    def _scan(self, line: str) -> None:
        bare = line.strip()
        if not bare or bare[0] in ";#":
            if tag := _TAG.fullmatch(bare[:MAX_LINE]):
                self.tags[tag[1].lower()] = tag[2].lower()
        elif len(bare) > MAX_LINE:
            raise UnreadablePlayError(f"the line is longer than {MAX_LINE} characters")
        elif found := _GAME.fullmatch(bare):
            self.game_number = int(found[1])
            self.transcripts.append(_Transcript(self.game_number, self.line))
        elif not self.transcripts:
            if found := _LENGTH.search(bare):
                self.length = int(found[1])
        elif self.transcripts[-1].names is None:
            if not (found := _NAMES.fullmatch(" ".join(bare.split()))):
                raise UnreadablePlayError("expected the players and their scores, as in 'Ann : 0    Bob : 0'")
            self.transcripts[-1].names = found[1], found[3]
            self.transcripts[-1].scores = int(found[2]), int(found[4])
        else:
            self.transcripts[-1].cells += _cells(line, self.line)

    def _replay(self) -> Match:
        transcripts = [each for each in self.transcripts if each.names]
        self.game_number = 0
        if self.length is None or not transcripts:
            raise MatchFileError("not a .mat file, which has a line such as '7 point match' and then 'Game 1'")
        if self.tags.get("variation", "backgammon") != "backgammon":
            raise MatchFileError(f"only backgammon can be read, not {self.tags['variation']}")
        names, tags = transcripts[0].names or ("", ""), self.tags
        cube = tags.get("cubelimit") != "1"
        jacoby = cube and not self.length and tags.get("jacoby") == "on"
        match = Match(names, self.length, cube, jacoby, crawford_rule=tags.get("crawford") != "off")
        for transcript, following in zip(transcripts, [*transcripts[1:], None], strict=True):
            self.game_number, self.line = transcript.number, transcript.line
            if transcript.names != names:
                raise MatchFileError(f"the players are no longer {names[0]} and {names[1]}")
            self._replay_game(match.new_game(transcript.scores), transcript, following)
        return match

    def _replay_game(self, game: Game, transcript: _Transcript, following: _Transcript | None) -> None:
        moves = [cell for cell in transcript.cells if cell.word not in ("wins", "losses")]
        # A first line with one cell is the right player's, unless the game went no further.
        if moves and moves[0].column is None:
            game.turn = int(len(moves) > 1 or moves[0].offset > RIGHT_COLUMN // 2)
        for cell in moves:
            player = game.turn ^ game.doubled if cell.column is None else cell.column
            if game.rolled:
                break
            self.line = cell.line
            _apply(game, player, cell)
        if game.rolled and len(game.actions) + 1 < len(moves):
            raise IllegalPlayError(f"{game.rolled[0]}{game.rolled[1]} can be played, but no play is given")
        endings = [cell for cell in transcript.cells if cell.word in ("wins", "losses")]
        if endings:
            self.line = endings[-1].line
            if game.winner is None:
                game.resign(1 - _winner_by_resignation(game, transcript, following, endings), 1)
            if points := re.match(r"\d{1,6}", endings[-1].rest):
                game.points = int(points[0])


def _apply(game: Game, player: int, cell: _Cell) -> None:
    if cell.word == "doubles":
        game.double(player)
    elif not cell.word.isdigit():
        game.answer(player, take=cell.word != "drops", beaver=cell.word == "beavers")
    else:
        dice = read_dice(cell.word)
        game.check_turn(player)
        if "?" in cell.rest or (not cell.rest and game.position.legal_plays(dice)[0].hops):
            game.rolled = dice
        else:
            game.play(player, dice, game.position.parse_play(cell.rest, dice))


def _winner_by_resignation(
    game: Game, transcript: _Transcript, following: _Transcript | None, endings: list[_Cell]
) -> int:
    if following and following.scores != transcript.scores:
        return int(following.scores[1] > transcript.scores[1])
    for cell in endings:
        if cell.column is not None:
            return cell.column ^ (cell.word == "losses")
    squeezed = any(cell.offset < RIGHT_COLUMN - 8 for cell in transcript.cells if cell.column == 1)
    if squeezed or not endings[0].offset:
        if game.rolled:
            return 1 - game.turn
        raise MatchFileError("cannot tell who resigned, because the file has lost the spaces that make its two columns")
    return (endings[0].offset > RIGHT_COLUMN // 2) ^ (endings[0].word == "losses")


def parse_match(text: str, source: str = "the match") -> Match:
    """Replay a `.mat` text, checking every move."""
    return _Reader(source).read(unicodedata.normalize("NFC", text))


def read_match(path: str | os.PathLike[str]) -> Match:
    path = Path(path)
    if not path.is_file():
        raise MatchFileError(f"there is no match file at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise MatchFileError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    return parse_match(str(text or ""), str(path))


def _cell_text(action: Action) -> str:
    if action.dice and action.play:
        hops = (f"{hop.source}/{hop.target}{'*' * hop.hit}" for hop in action.play.hops)
        return " ".join([f"{max(action.dice)}{min(action.dice)}:", *hops])
    return {"double": f" Doubles => {2 * action.situation.cube}", "take": " Takes", "drop": " Drops"}[action.kind]


def _game_lines(game: Game) -> Iterator[str]:
    cells = [(action.player, _cell_text(action)) for action in game.actions]
    if game.rolled:
        cells.append((game.turn, f"{max(game.rolled)}{min(game.rolled)}:"))
    texts = [""] * bool(cells and cells[0][0]) + [text for _, text in cells]
    wins = f" Wins {game.points} point{'s' * (game.points != 1)}"
    shares_line = game.winner == 1 and len(texts) % 2
    for number, start in enumerate(range(0, len(texts), 2), 1):
        left, right = [*texts[start : start + 2], wins if shares_line else ""][:2]
        yield f"{f'{number:3}) {left}':{RIGHT_COLUMN - 1}} {right}".rstrip()
    if game.winner is not None and not shares_line:
        yield " " * (RIGHT_COLUMN if game.winner else 5) + wins


def format_match(match: Match) -> str:
    """The match in GNU Backgammon's dialect. A roll that has not been played yet is kept, with a blank play."""
    left, right = (re.sub(r"[\s:,;#]+", " ", name).strip()[-31:] or "player" for name in match.names)
    lines = [OUR_TAG, f'; [Jacoby "{"On" if match.jacoby else "Off"}"]']
    lines += ['; [Crawford "Off"]'] * (not match.crawford_rule) + ['; [CubeLimit "1"]'] * (not match.cube)
    lines += ["", f" {match.length} point match"]
    for number, game in enumerate(match.games, 1):
        scores = f" {f'{left} : {game.scores[0]}':{RIGHT_COLUMN - 3}} {right} : {game.scores[1]}"
        lines += ["", f" Game {number}", scores, *_game_lines(game)]
    return "\n".join(lines) + "\n\n"
