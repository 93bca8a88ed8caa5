"""BGBlitz's `.bgf` files, from the document that gammonview makes of them. Its White is player 0."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from gvformat import convert_bgf, parse_ogid

from tdgammon.errors import MatchFileError
from tdgammon.formats.boards import from_signed
from tdgammon.formats.transcript import Entry, GameRecord, Result, Transcript
from tdgammon.game.position import Position, check_dice

_CUBE_ACTIONS = {21: "double", 22: "take", 23: "drop"}


def _board(ogid: str) -> Position:
    state = parse_ogid(ogid)
    board = from_signed(state.board)
    return board if state.mover_is_white else board.turned()


def _entries(plies: list[dict[str, Any]]) -> Iterator[Entry]:
    if plies and (board := _board(plies[0]["ogid_before"])) != Position.start():
        yield Entry("board", 1 - plies[0]["color"], board=board)
    for ply in plies:
        player = 1 - ply["color"]
        if ply["action_id"] in _CUBE_ACTIONS:
            yield Entry(_CUBE_ACTIONS[ply["action_id"]], player)  # type: ignore[arg-type]
        elif ply.get("d1") and ply.get("d2"):
            yield Entry("move", player, dice=check_dice((ply["d1"], ply["d2"])), board=_board(ply["ogid_after"]))


def _game(number: int, game: dict[str, Any]) -> GameRecord:
    record = GameRecord(number, crawford=game.get("is_crawford"), entries=list(_entries(game["plies"])))
    if game["plies"]:
        start = parse_ogid(game["plies"][0]["ogid_before"])
        record.scores = start.score_white, start.score_black
    if game.get("points_won") and game.get("winner") in (0, 1):
        record.result = Result(game["winner"], game["points_won"])
    return record


def from_document(document: dict[str, Any]) -> Transcript:
    played = datetime.fromtimestamp(document["timestamp"], UTC) if document.get("timestamp") else None
    return Transcript(
        (document["player_white"] or "White", document["player_black"] or "Black"),
        document["match_length"],
        [_game(number, game) for number, game in enumerate(document["games"], 1)],
        crawford_rule=document["crawford"],
        jacoby=document["jacoby"],
        beavers=document["beaver"],
        cube_limit=document["cube_limit"],
        tags={"EventDate": f"{played:%Y.%m.%d}"} if played else {},
    )


def read_bgf(content: bytes) -> Transcript:
    try:
        return from_document(convert_bgf(content))
    except Exception as error:  # The library lets through whatever a damaged file makes its decoder raise.
        raise MatchFileError(f"the file is not BGBlitz's, or is damaged ({error})") from None
