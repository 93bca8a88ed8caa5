"""Reviews as plain text."""

import textwrap

from tdgammon.coach.analysis import Mistake, Report
from tdgammon.coach.progress import Totals
from tdgammon.coach.reasons import reason
from tdgammon.coach.summary import error_sentence, legend, rating_rows, report_rows, rules_sentence
from tdgammon.coach.verdicts import Verdict
from tdgammon.formats.diagram import draw_board
from tdgammon.game.situation import Owner
from tdgammon.terminal.tables import candidates_table
from tdgammon.text import printable, table, wants_colour

WIDTH = 79
_MOST_NOTES = 20


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_long_words=False, break_on_hyphens=False)


def _hint_command(verdict: Verdict) -> str:
    """A Match ID has no room for beavers or a limit, and a Position ID none for dice."""
    scene = verdict.scene
    if scene.situation.owner is Owner.NOBODY:
        return f"tdgammon hint {scene.id} {''.join(map(str, scene.dice or ()))}".rstrip()
    return f"tdgammon hint {scene.id}{' --beavers' * scene.situation.beavers}"


def mistake_text(report: Report, mistake: Mistake) -> str:
    verdict = mistake.verdict
    name, other = (printable(report.players[seat].name) for seat in (verdict.player, 1 - verdict.player))
    board = draw_board(*verdict.state.seen_by(verdict.player), (name, other), colour=wants_colour())
    return "\n\n".join(
        [
            f"{name}, game {mistake.game}, move {mistake.move}: {error_sentence(verdict)}\n"
            + paragraph(f"It {reason(verdict)}."),
            board,
            candidates_table([verdict.candidates[0], verdict.made], ("Best", "Played")),
            f"  {_hint_command(verdict)}",
        ]
    )


def notes_text(report: Report) -> str:
    notes = [printable(f"Note: {note}.") for note in report.match.notes]
    more = [f"And {len(notes) - _MOST_NOTES} more notes, which --json lists."] * (len(notes) > _MOST_NOTES)
    return "\n".join(filter(None, [paragraph(rules_sentence(report.match)), *notes[:_MOST_NOTES], *more]))


def report_text(report: Report, worst: list[Mistake], seats: tuple[int, ...] = (0, 1)) -> str:
    if not report.moves:
        return f"{notes_text(report)}\nThere is no move to rate. For a position, use tdgammon hint.".lstrip()
    ratings = table(("Player", *(report.players[seat].name for seat in seats)), report_rows(report, seats))
    parts = [notes_text(report), f"{ratings}\n{paragraph(legend(report))}"]
    return "\n\n".join(filter(None, parts + [mistake_text(report, each) for each in worst]))


def totals_text(totals: Totals) -> str:
    title = f"{printable(totals.report.name)} in {totals.matches} file{'s' * (totals.matches > 1)}"
    title += f": {totals.won} matches won, {totals.lost} lost" * bool(totals.won + totals.lost)
    parts = [title, table(("Total", totals.report.name), rating_rows([totals.report]))]
    if len(totals.trend) > 1:
        rows = [
            (
                " to ".join(dict.fromkeys([first or "undated", last or "undated"])),
                files,
                each.decisions,
                f"{each.pr:.1f}",
            )
            for first, last, files, each in totals.trend
        ]
        parts.append(table(("Trend", "Files", "Decisions", "PR"), rows))
    return "\n\n".join(parts)
