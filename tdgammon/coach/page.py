"""An annotated match as one HTML file, with no scripts and nothing to fetch."""

import os
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tdgammon.coach import summary
from tdgammon.coach.analysis import Report
from tdgammon.coach.reasons import reason
from tdgammon.coach.verdicts import Candidate, Verdict
from tdgammon.files import replacing
from tdgammon.formats.svg import draw_svg
from tdgammon.game.state import roll_text

_GRAPH_WIDTH, _GRAPH_HEIGHT = 1000, 200


def _board(verdict: Verdict, candidate: Candidate) -> str:
    state = verdict.state
    dice = state.dice if verdict.player == state.turn else None
    return draw_svg(*state.seen_by(verdict.player), dice, candidate.ranked and candidate.ranked.play)


def _graph(report: Report) -> str:
    """The corners of a line through player 0's chances of the match."""
    values = [move.standing for move in report.moves] + [report.result]
    step = _GRAPH_WIDTH / max(len(values) - 1, 1)
    return " ".join(f"{place * step:.0f},{(1 - value) * _GRAPH_HEIGHT:.0f}" for place, value in enumerate(values))


def page_text(report: Report) -> str:
    pages = Environment(
        loader=PackageLoader("tdgammon.coach", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    moves = {number: list(each) for number, each in groupby(report.moves, lambda move: move.game)}
    helpers = {"summary": summary, "reason": reason, "board": _board, "roll_text": roll_text}
    return pages.get_template("page.html").render(report=report, moves=moves, graph=_graph(report), **helpers)


def write_page(report: Report, path: str | os.PathLike[str]) -> None:
    with replacing(Path(os.path.realpath(path))) as file:
        file.write(page_text(report).encode())
