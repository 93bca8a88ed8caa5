import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from tdgammon.cli.common import Json, Judge, Threads, print_json, print_past, progress_bar
from tdgammon.text import printable

if TYPE_CHECKING:
    from tdgammon.coach.analysis import Report

_RATES = ("error_rate", "checker_error_rate", "cube_error_rate")


def _report_json(file: Path, report: "Report", worst: int) -> dict[str, Any]:
    players = [
        asdict(player) | {"score": score} | {rate: getattr(player, rate) for rate in _RATES}
        for player, score in zip(report.players, report.scores, strict=True)
    ]
    mistakes = [
        {"game": game, "move": move, "player": report.players[verdict.player].name, "dice": verdict.scene.dice}
        | {"played": verdict.chosen, "best": verdict.best, "loss": verdict.loss, "id": verdict.scene.id}
        for game, move, verdict in report.mistakes[:worst]
    ]
    return {
        "file": str(file),
        "games": report.games,
        "match_length": report.length,
        "players": players,
        "worst": mistakes,
    }


def analyze(
    files: Annotated[list[Path], Argument(help="Matches in .mat format.", readable=False)],
    agent: Judge = "expert@best",
    worst: Annotated[int, Option(help="How many of the worst decisions to list.", min=0)] = 10,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Find the errors and the luck in saved matches."""
    from tdgammon.coach.analysis import analyze_files
    from tdgammon.terminal.tables import report_text

    documents, failed = [], False
    with progress_bar(len(files), "files") as bar:
        for file, report in zip(files, analyze_files(files, agent, threads), strict=True):
            bar.update()
            if isinstance(report, Exception):
                failed = True
                print_past(bar, printable(f"Error: {report}"), sys.stderr)
            elif json:
                documents.append(_report_json(file, report, worst))
            else:
                score = ", ".join(f"{player.name} {n}" for player, n in zip(report.players, report.scores, strict=True))
                kind = f"match to {report.length}" if report.length else "money play"
                title = printable(f"{file}: {kind}, {report.games} game{'s' * (report.games > 1)}. {score}")
                print_past(bar, f"{title}\n\n{report_text(report, worst)}\n", sys.stdout)
    if json:
        print_json(documents)
    raise Exit(failed)
