"""Writing `.mat` files, in GNU Backgammon's dialect."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tdgammon.formats.boards import to_letters, to_signed
from tdgammon.formats.mat_reader import RIGHT_COLUMN, SIDES
from tdgammon.formats.transcript import OUR_SITE
from tdgammon.game.match import Comment, Game, Match, Step
from tdgammon.game.situation import MAX_CUBE, Owner
from tdgammon.game.state import State


class Row(NamedTuple):
    """A numbered line, with a cell for each player, or else the lines that set up a position."""

    cells: list[str]
    set_up: str = ""


def _tag(name: str, value: object) -> str:
    return f'; [{name} "{("Off", "On")[value] if isinstance(value, bool) else value}"]'


def _set_up(state: State) -> str:
    position, situation = state.seen_by(0)
    cube = (situation.cube.bit_length() - 1) * {Owner.ME: -1, Owner.THEM: 1}.get(situation.owner, 0)
    return f"; Set Pos={to_letters(position)}/{cube}\n{_tag('OnRoll', SIDES[state.turn])}"


def _illegal_play(before: State, after: State) -> str:
    """Snowie's form, the only one in which a play can leave any board."""
    situation, board = before.situations[0], to_signed(after.seen_by(0)[0])
    fields = situation.length, 0, 1, 0, 1, *SIDES, 0, situation.my_score, situation.their_score, situation.cube, 0
    return f"Illegal play ({';'.join(map(str, [*fields, *board, 0, 0]))};)"


def _cell(step: Step, after: State) -> str | None:
    """None for a step that the format leaves unsaid."""
    state, action = step
    if state.dice and action.kind in ("play", "set up"):
        hops = [f"{hop.source}/{hop.target}{'*' * hop.hit}" for hop in action.play.hops] if action.play else []
        moved = not action.play and after.position != state.position.turned()
        return " ".join([f"{max(state.dice)}{min(state.dice)}:", *([_illegal_play(state, after)] if moved else hops)])
    if action.kind in ("beaver", "raccoon"):
        return f" Beavers => {4 * state.situation.cube}"
    if action.kind == "take" and state.redoubles:
        return None
    return {"double": f" Doubles => {2 * state.situation.cube}", "take": " Takes", "drop": " Drops"}.get(action.kind)


def _rows(game: Game) -> tuple[list[Row], list[int]]:
    """The rows, and for each step the number of the row that it is on."""
    rows: list[Row] = []
    numbers: list[int] = []
    count = 0

    def write(player: int, text: str) -> None:
        nonlocal count
        if not (player and rows and rows[-1].cells and not rows[-1].cells[1]):
            rows.append(Row(["", ""]))
            count += 1
        rows[-1].cells[player] = text

    for step, after in game.transitions():
        state, action = step
        if text := _cell(step, after):
            write(state.turn if state.dice else action.player, text)
        elif action.kind == "set up" and (not numbers or after.seen_by(0) != state.seen_by(0)):
            rows.append(Row([], _set_up(after)))
        numbers.append(count + (action.kind == "roll" and not action.player))
    if dice := game.state.dice:
        write(game.state.turn, f"{max(dice)}{min(dice)}:")
    return rows, numbers


def move_numbers(game: Game) -> list[int]:
    """For each step, the number of its line in a `.mat` file. Players refer to moves by it."""
    return _rows(game)[1]


def _remarks(comments: list[Comment]) -> Iterator[str]:
    for comment in comments:
        yield from (line if line[:1] in (";", "#") else f"; {line}" for line in comment.text.splitlines())


def _game_lines(game: Game, comments: list[Comment]) -> Iterator[str]:
    rows, number, (winner, points) = _rows(game)[0], 0, (game.state.winner, game.state.points)
    wins = f" Wins {points} point{'s' * (points != 1)}"
    shares_line = winner == 1 and rows and rows[-1].cells and not rows[-1].cells[1]
    if shares_line:
        rows[-1].cells[1] = wins
    for cells, set_up in rows:
        if cells:
            yield from _remarks([comment for comment in comments if comment.rows == number])
            number += 1
        yield set_up or f"{f'{number:3}) {cells[0]}':{RIGHT_COLUMN - 1}} {cells[1]}".rstrip()
    if winner is not None and not shares_line:
        yield " " * (RIGHT_COLUMN if winner else 5) + wins
    yield from _remarks([comment for comment in comments if comment.rows >= number])


def format_match(match: Match) -> str:
    """A roll that has not been played yet is kept, with a blank play."""
    left, right = (re.sub(r"[\s:,;#]+", " ", name).strip()[-31:] or "player" for name in match.names)
    tags: dict[str, object] = {"Site": OUR_SITE, "Jacoby": match.jacoby}
    tags |= {"Beaver": True} if match.beavers else {}
    tags |= {} if match.crawford_rule else {"Crawford": False}
    tags |= {} if match.cube and match.cube_limit == MAX_CUBE else {"CubeLimit": match.cube_limit if match.cube else 1}
    lines = [_tag(*each) for each in (tags | match.tags | tags).items()]
    lines += [*_remarks([each for each in match.comments if not each.game]), "", f" {match.length} point match"]
    for number, game in enumerate(match.games, 1):
        scores = f" {f'{left} : {game.scores[0]}':{RIGHT_COLUMN - 3}} {right} : {game.scores[1]}"
        lines += ["", f" Game {number}", scores]
        if number == 1 and max(game.scores) == match.length - 1 > 0:
            lines.append(_tag("CrawfordGame", game.first.situation.crawford))
        lines += _game_lines(game, [each for each in match.comments if each.game == number])
    return "\n".join(lines) + "\n\n"
