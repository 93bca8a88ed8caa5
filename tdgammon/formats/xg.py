"""eXtreme Gammon's `.xg` matches and `.xgp` positions, from the records that gammonview reads."""

import struct
import zlib
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from gvformat.xg import read_xg as read_records

from tdgammon.errors import MatchFileError, PositionError
from tdgammon.formats.boards import from_signed
from tdgammon.formats.transcript import Entry, GameRecord, Result, Transcript
from tdgammon.game.position import Position, check_dice
from tdgammon.game.situation import MAX_CUBE

MAX_UNPACKED_BYTES = 256 * 2**20

Record = dict[str, Any]

_MONEY = 99999
_EPOCH = date(1899, 12, 30)
_SIZES = struct.Struct("<8xI8xI")  # Of the header, and of the picture that follows it.
_RECORD_BYTES = 2560
_KIND_AT, _CUBE_KIND = 8, 2
_CUBE_EXTRAS = struct.Struct("<24xi8x26b")  # The answer to a beaver, and the board.
_TAKE, _BEAVER = 1, 2


def _cube_extras(content: bytes) -> Iterator[Record]:
    """For each cube record, the two fields that the library leaves out. A position file has its board nowhere else."""
    unpacker = zlib.decompressobj()
    records = unpacker.decompress(content[sum(_SIZES.unpack_from(content)) :], MAX_UNPACKED_BYTES)
    if not unpacker.eof:
        raise MatchFileError(f"the .xg file is cut short, or unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
    for start in range(0, len(records), _RECORD_BYTES):
        if records[start + _KIND_AT] == _CUBE_KIND:
            answer, *board = _CUBE_EXTRAS.unpack_from(records, start)
            yield {"raccoon": answer == _BEAVER, "pos_before": board}


def _player(record: Record) -> int:
    return int(record["actifp" if "dice" in record else "actif"] < 0)


def _start(record: Record, is_position: bool) -> Iterator[Entry]:
    board, cube = from_signed(record["pos_before"]), record["cube_a" if "dice" in record else "cube_b"]
    if is_position or cube or board != Position.start():
        yield Entry("board", _player(record), board=board)
        yield Entry("cube", int(cube < 0) if cube else None, value=min(1 << min(abs(cube), 16), MAX_CUBE))


def _cube_actions(record: Record) -> Iterator[Entry]:
    if record["doubled"] == 1:
        yield Entry("double", _player(record))
        answers = {0: ["drop"], _TAKE: ["take"], _BEAVER: ["beaver"] * (1 + record["raccoon"])}
        yield from (Entry(answer, None) for answer in answers.get(record["take"], []))  # type: ignore[arg-type]


def _move(record: Record, following: Record | None) -> Iterator[Entry]:
    """The next move's board shows what was played more surely than the record itself does."""
    if not all(record["dice"]):
        return
    player, dice = _player(record), check_dice(record["dice"])
    try:
        board = from_signed(following["pos_before"] if following else record["pos_after"])
    except PositionError:
        yield Entry("roll", player, dice=dice)
    else:
        yield Entry("move", player, dice=dice, board=board.turned() if player and not following else board)


def _game(number: int, records: list[tuple[str, Record]], is_position: bool) -> GameRecord:
    header = records[0][1]
    game = GameRecord(number, 0, (header["score1"], header["score2"]), header["is_crawford"])
    turns = [record for kind, record in records if kind in ("cube", "move") and any(record["pos_before"])]
    moves = [record for record in turns if "dice" in record]
    following = iter([*moves[1:], None])
    game.entries += _start(turns[0], is_position) if turns else ()
    for record in turns:
        game.entries += _move(record, next(following)) if "dice" in record else _cube_actions(record)
    for kind, footer in records:
        if kind == "footer_game" and footer["winner"] and footer["points"] > 0:
            game.result = Result(int(footer["winner"] < 0), footer["points"])
    return game


def read_xg(content: bytes) -> Transcript:
    try:
        extras = iter(list(_cube_extras(content)))
        (kind, header), *records = read_records(content)
    except MatchFileError:
        raise
    except ValueError, IndexError, struct.error, zlib.error:
        raise MatchFileError("the .xg file is damaged or cut short") from None
    games: list[list[tuple[str, Record]]] = []
    for name, record in records:
        games += [[]] * (name == "header_game")
        if games:
            games[-1].append((name, record | next(extras, {}) if name == "cube" else record))
    if kind != "header_match" or not games:
        raise MatchFileError("the .xg file holds no game")
    is_position = len(games) == 1 and len(games[0]) <= len(("header", "cube", "move"))
    played = _EPOCH + timedelta(header["date"]) if 0 < header["date"] < 10**5 else None
    return Transcript(
        (header["player1"] or "Player 1", header["player2"] or "Player 2"),
        0 if header["match_length"] == _MONEY else header["match_length"],
        [_game(number, game, is_position) for number, game in enumerate(games, 1)],
        crawford_rule=header["crawford"],
        jacoby=header["jacoby"],
        beavers=header["beaver"],
        cube_limit=1 << header["cube_limit_code"] if 0 < header["cube_limit_code"] < 16 else MAX_CUBE,
        tags={"EventDate": f"{played:%Y.%m.%d}"} if played else {},
    )
