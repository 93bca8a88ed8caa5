"""A match as a list of moves to step through, with whatever verdicts are ready, as plain data.

A move's address is its game and its step in that game, which stay the same as verdicts come in.
"""

from collections.abc import Iterator

from tdgammon.coach.analysis import Move, Report
from tdgammon.coach.documents import Document
from tdgammon.coach.study import look_document
from tdgammon.coach.summary import legend, report_rows, rules_sentence
from tdgammon.formats.ids import xgid_of
from tdgammon.formats.mat_writer import move_numbers
from tdgammon.game.match import Game, Match, Step
from tdgammon.game.state import LOSSES

_UNLISTED = ("roll", "set up", "award", "accept", "reject")


def _line(step: Step, place: int, number: int) -> Document:
    state, action = step
    choice = {"roll": "no double", "resign": f"resign a {LOSSES.get(action.points)}"}.get(action.kind, action.kind)
    return {
        "step": place,
        "number": number,
        "seat": action.player,
        "turn": state.turn,
        "xgid": xgid_of(state),
        "dice": sorted(state.dice, reverse=True) if action.play and state.dice else None,
        "choice": str(action.play or choice),
    }


def game_lines(game: Game) -> Iterator[Document]:
    """A line for each play, cube action and resignation. `turn` is the seat that its XGID is seen from."""
    for place, (step, number) in enumerate(zip(game.steps, move_numbers(game), strict=True)):
        if step.action.kind not in _UNLISTED:
            yield _line(step, place, number)


def _game_document(game: Game) -> Document:
    state = game.state
    return {
        "scores": game.scores,
        "crawford": game.first.situation.crawford,
        "winner": state.winner,
        "points": state.points,
        "end": {"xgid": xgid_of(state), "turn": state.turn},
        "moves": list(game_lines(game)),
    }


class Walkthrough:
    """Give it each `Move` of the review as it comes, and then the report. `document` is whole at every stage."""

    def __init__(self, match: Match) -> None:
        self.match, games = match, [_game_document(game) for game in match.games]
        self.document: Document = {
            "names": match.names,
            "length": match.length,
            "scores": match.scores,
            "rules": rules_sentence(match),
            "notes": [str(note) for note in match.notes],
            "comments": [comment._asdict() for comment in match.comments],
            "games": games,
            "judged": 0,
            "total": sum(len(game["moves"]) for game in games),
            "summary": None,
        }

    def add(self, move: Move) -> None:
        lines, steps = self.document["games"][move.game - 1]["moves"], self.match.games[move.game - 1].steps
        at, line = next((at, line) for at, line in enumerate(lines) if steps[line["step"]] is move.step)
        line["look"] = look_document(move.verdict, all_reasons=False)
        line |= {"luck": move.luck and round(move.luck, 4), "standing": round(move.standing, 4)}
        if move.no_double and move.no_double.is_mistake:
            missed = _line(steps[line["step"] - 1], line["step"] - 1, line["number"])
            lines.insert(at, missed | {"look": look_document(move.no_double, all_reasons=False)})
        self.document["judged"] += 1

    def finish(self, report: Report) -> None:
        self.document["summary"] = {"rows": report_rows(report), "legend": legend(report), "judge": report.judge}
