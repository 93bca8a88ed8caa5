"""Reading Jellyfish `.mat` files, as GNU Backgammon, eXtreme Gammon, Snowie and the online sites write them.

The format has no standard and its columns drift. So a line is split on its words, and only a lone cell is placed by
its column. Where the file has lost its spacing, the rules say whose turn it is.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tdgammon.errors import MatchFileError, PositionError
from tdgammon.formats.boards import from_letters, from_signed
from tdgammon.formats.transcript import GNUBG_HABITS, Entry, GameRecord, Result, Transcript
from tdgammon.game.board import BAR
from tdgammon.game.match import Comment
from tdgammon.game.situation import MAX_CUBE

MAX_LINE = 500
RIGHT_COLUMN = 33
SIDES = ("left", "right")

_TAG = re.compile(r';\s*\[\s*(\w[\w ]*?)\s+"(.*)"\s*\]')
_SET_POSITION = re.compile(r";\s*set pos\s*=\s*([-A-O]{26})/(-?\d\d?)", re.IGNORECASE)
LENGTH = re.compile(r"(\d{1,4})[\s-]*points?\s+match", re.IGNORECASE)
_GAME = re.compile(r"game\s*(\d{1,6})", re.IGNORECASE)
_NAMES = re.compile(r"(.*?) ?: ?(\d{1,6}) (.*?) ?: ?(\d{1,6})(?:[^\d:][^:]*)?")
_ROW_NUMBER = re.compile(r"\s*\d+\s*\)")
_WORDS = {"double": "double", "redouble": "double", "take": "take", "accept": "take", "drop": "drop", "pass": "drop"}
_WORDS |= {"reject": "drop", "beaver": "beaver", "raccoon": "beaver", "win": "wins"}
_WORDS |= {"loss": "loses", "lose": "loses", "resign": "loses"}
# Straight after a roll, "pass" means that there was no move.
_CELL = re.compile(rf"(?<![\w/;-])(?:(\d\d)\s*:|(?!(?<=: )pass\b)({'|'.join(_WORDS)})(?:e?s)?(?![\w;]))")
_DICE = {f"{die}{other}": (die, other) for die in range(1, 7) for other in range(1, 7)}
_SNOWIE_BOARD = re.compile(r"illegal play\s*\((?:[^;]*;){12}((?:-?\d\d?;){26})")
_RULE_TAGS = ("variation", "crawford", "jacoby", "beaver", "cubelimit")


class _Cell(NamedTuple):
    line: int
    word: str  # One of the values of `_WORDS`, or a roll's two digits, or "odd".
    rest: str
    offset: int
    column: int | None  # Known when a line has two cells.


@dataclass
class _Page:
    """One game's lines."""

    record: GameRecord
    margin: int
    names: tuple[str, str] | None = None
    rows: int = 0
    cells: list[_Cell | Entry] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)


def _switch(value: str | None) -> bool | None:
    return None if value is None else value.lower() in ("on", "yes", "true", "1")


class _Scanner:
    def __init__(self) -> None:
        self.length: int | None = None
        self.tags: dict[str, str] = {}
        self.comments: list[Comment] = []
        self.pages: list[_Page] = []
        self.line = 0

    def scan(self, text: str) -> None:
        for self.line, line in enumerate(text.replace("\xa0", " ").splitlines(), 1):
            bare = line.strip()
            if not bare:
                continue
            if bare[0] in ";#":
                self._remark(bare)
            elif len(bare) > MAX_LINE:
                self._odd(f"the line is longer than {MAX_LINE} characters, so it is left out")
            elif self.pages and self.pages[-1].names and _ROW_NUMBER.match(bare):
                self._row(line)
            elif found := _GAME.fullmatch(bare):
                margin = len(line := line.expandtabs()) - len(line.lstrip())
                self.pages.append(_Page(GameRecord(int(found[1]), self.line), margin))
            elif not self.pages:
                self._heading(bare)
            elif LENGTH.fullmatch(bare):
                self._odd("another match begins here, and is left out: give each match its own file")
                break
            elif self.pages[-1].names or not self._names(bare):
                self._row(line)

    def _odd(self, text: str) -> None:
        if self.pages:
            self.pages[-1].cells.append(Entry("odd", None, self.line, text=text))

    def _comment(self, text: str) -> None:
        self.comments.append(Comment(len(self.pages), self.pages[-1].rows if self.pages else 0, text))

    def _heading(self, bare: str) -> None:
        if found := LENGTH.search(bare):
            self.length = int(found[1])
        if not LENGTH.fullmatch(bare):
            self._comment(bare)

    def _remark(self, bare: str) -> None:
        tag = _TAG.fullmatch(bare[:MAX_LINE])
        if tag and not self.pages:
            self.tags[tag[1]] = tag[2]
        elif tag and tag[1] in ("OnRoll", "CrawfordGame"):
            self.pages[-1].tags[tag[1]] = tag[2]
        elif self.pages and (found := _SET_POSITION.match(bare)):
            self._set_position(found[1], int(found[2]))
        else:
            self._comment(bare)

    def _set_position(self, letters: str, cube: int) -> None:
        try:
            board = Entry("board", None, self.line, board=from_letters(letters))
        except PositionError as error:
            raise MatchFileError(f"game {self.pages[-1].record.number}, line {self.line}: {error}") from None
        owner = int(cube > 0) if cube else None
        self.pages[-1].cells += [board, Entry("cube", owner, self.line, value=min(1 << abs(cube), MAX_CUBE))]

    def _names(self, bare: str) -> bool:
        page, found = self.pages[-1], _NAMES.fullmatch(" ".join(bare.split()))
        if found and not _ROW_NUMBER.match(bare):
            page.names, page.record.scores = (found[1], found[3]), (int(found[2]), int(found[4]))
            return True
        if _ROW_NUMBER.match(bare):
            page.names = SIDES
            self._odd("the line of players and scores, such as 'Ann : 0    Bob : 0', is missing")
        return False

    def _row(self, line: str) -> None:
        page, line = self.pages[-1], line.expandtabs()
        if ("#" in line or ";" in line) and (remark := re.search(r"\s[;#](?![^(]*;\))", line)):
            line, comment = line[: remark.start()], line[remark.start() :].strip()
        else:
            comment = ""
        number, text = _ROW_NUMBER.match(line), line.lower()
        starts = list(_CELL.finditer(text))
        unread = line[number.end() if number else 0 : starts[0].start() if starts else None].strip()
        if unread and not number:
            self._comment(line.strip())
            self._odd(f"{line.strip()!r:.60} cannot be read, and is left out")
            return
        if unread:
            self._odd(f"{unread!r:.60} cannot be read, and is left out")
        page.rows += bool(number)
        columns = (0, 1) if len(starts) == 2 else (1,) if unread and len(starts) == 1 else (None,) * len(starts)
        ends = [start.start() for start in starts[1:]]
        for start, end, column in zip(starts, [*ends, None], columns, strict=False):
            word, rest = start[1] or _WORDS[start[2]], text[start.end() : end].strip()
            page.cells.append(_Cell(self.line, word, rest, start.start() - page.margin, column))
        if comment:
            self._comment(comment)


def _player(cell: _Cell, squeezed: bool) -> int | None:
    if cell.column is not None:
        return cell.column
    return 1 if cell.offset > RIGHT_COLUMN // 2 else None if squeezed else 0


def _entry(cell: _Cell, player: int | None) -> Entry:
    if not cell.word.isdigit():
        return Entry(cell.word, player, cell.line)  # type: ignore[arg-type]
    dice = _DICE.get(cell.word)
    if dice and cell.rest.startswith("?"):
        return Entry("roll", player, cell.line, dice)
    if cell.rest.startswith("illegal") and (found := _SNOWIE_BOARD.match(cell.rest)):
        with suppress(PositionError):
            board = from_signed([int(count) for count in found[1].split(";")[: BAR + 1]])
            return Entry("move", player, cell.line, dice, "illegal play", board, either_way=True)
    return Entry("move", player, cell.line, dice, cell.rest)


def _result(endings: list[_Cell], last: Entry | None, squeezed: bool) -> Result:
    points = re.search(r"\d{1,6}", endings[-1].rest)
    cell = next((cell for cell in endings if cell.column is not None), endings[0])
    player = _player(cell, squeezed or cell.offset <= 0)
    winner = None if player is None else player ^ (cell.word == "loses")
    if winner is None and last and last.kind in ("move", "roll") and not last.text and last.player is not None:
        winner = 1 - last.player  # Whoever left a roll unplayed is the likelier to have given up.
    return Result(winner, int(points[0]) if points else None, endings[-1].line)


def _record(page: _Page, squeezed: bool, swapped: bool) -> GameRecord:
    record, endings = page.record, []
    for cell in page.cells:
        if isinstance(cell, Entry):
            on_roll = page.tags.get("OnRoll") if cell.kind == "board" else None
            record.entries.append(cell._replace(player=SIDES.index(on_roll)) if on_roll in SIDES else cell)
        elif cell.word in ("wins", "loses"):
            endings.append(cell)
        else:
            player = _player(cell, squeezed)
            if player is None and page.rows > 1 and cell is page.cells[0]:
                player = 1  # A first line with one cell is the right player's, unless the game went no further.
            record.entries.append(_entry(cell, player))
    if endings:
        record.result = _result(endings, record.entries[-1] if record.entries else None, squeezed)
    record.crawford = _switch(page.tags.get("CrawfordGame"))
    return record.swapped() if swapped else record


def read_mat(text: str) -> Transcript:
    scanner = _Scanner()
    scanner.scan(text)
    pages = [page for page in scanner.pages if page.names]
    if scanner.length is None or not pages:
        raise MatchFileError("not a match file. A .mat file has a line such as '7 point match', and then 'Game 1'")
    rules = {name.lower(): value for name, value in scanner.tags.items()}
    if (variation := rules.get("variation", "backgammon")).lower() != "backgammon":
        raise MatchFileError(f"only backgammon can be read, not {variation}")
    cells = [cell for page in pages for cell in page.cells if isinstance(cell, _Cell)]
    offsets = [cell.offset for cell in cells if cell.column == 1]
    squeezed = bool(offsets) and (min(offsets) < RIGHT_COLUMN - 10 or len(set(offsets)) > 2 + len(offsets) // 2)
    names = next((page.names for page in pages if page.names and page.record.scores), SIDES)
    games = [_record(page, squeezed, page.names == names[::-1] != names) for page in pages]
    # GNU Backgammon names no players in tags, and writes the bar as 25 and off as 0.
    is_gnubg = "player 1" not in rules and not any("bar" in cell.rest or "off" in cell.rest for cell in cells)
    limit = rules.get("cubelimit", "")
    return Transcript(
        (names[0] or SIDES[0], names[1] or SIDES[1]),
        scanner.length,
        games,
        crawford_rule=_switch(rules.get("crawford")) is not False,
        jacoby=_switch(rules.get("jacoby")),
        beavers=_switch(rules.get("beaver")),
        cube_limit=int(limit) if re.fullmatch("[0-9]{1,6}", limit) else MAX_CUBE,
        habits=GNUBG_HABITS if is_gnubg and "jacoby" not in rules else {},
        tags={name: value for name, value in scanner.tags.items() if name.lower() not in _RULE_TAGS},
        comments=scanner.comments,
    )
