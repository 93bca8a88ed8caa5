import json as json_module
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from tdgammon.cli.common import Json, Judge, Ray, Threads, print_past, progress_bar
from tdgammon.errors import SettingError
from tdgammon.text import printable

if TYPE_CHECKING:
    from tdgammon.coach.analysis import Report


def _print_list(documents: Iterator[dict[str, Any]]) -> None:
    """One JSON list, written as it comes, so that many files take no more memory than one."""
    print("[", end="")
    try:
        for place, document in enumerate(documents):
            text = json_module.dumps(document, indent=2, allow_nan=False)
            print("," * bool(place) + "\n" + textwrap.indent(text, "  "), end="")
    finally:
        print("\n]", end="")


def analyze(
    paths: Annotated[
        list[Path], Argument(help="Matches as .mat, .sgf, .xg, .xgp or .bgf files, or folders of them.", readable=False)
    ],
    agent: Judge = "expert@best",
    worst: Annotated[
        int | None, Option(help="How many of the worst decisions to show.  [default: 10, or 0 for a folder]", min=0)
    ] = None,
    player: Annotated[str | None, Option(help="Show this player's errors only, and add totals and a trend.")] = None,
    html: Annotated[Path | None, Option(help="Also write the annotated match to this .html file.")] = None,
    jacoby: Annotated[
        bool | None, Option("--jacoby/--no-jacoby", help="Judge money play with or without the Jacoby rule.")
    ] = None,
    beavers: Annotated[
        bool | None, Option("--beavers/--no-beavers", help="Judge money play with or without beavers.")
    ] = None,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    moves: Annotated[bool, Option("--moves", help="With --json, give every move and its candidates.")] = False,
) -> None:
    """Rate the players of saved matches, and explain their errors."""
    from tdgammon.coach.documents import totals_document
    from tdgammon.coach.progress import Progress
    from tdgammon.coach.summary import headline
    from tdgammon.commands.analyze import WORST, check_page, file_document, reviews, worst_of
    from tdgammon.formats.matches import match_files
    from tdgammon.terminal.reviews import report_text, totals_text
    from tdgammon.workers import open_workers

    files, progress, failures = list(match_files(paths)), Progress(), list[Path]()
    if html:
        check_page(html, len(files))
    if moves and not json:
        raise SettingError("--moves is for --json. For every move on a page, use --html FILE")
    is_folder = files != paths
    worst = worst if worst is not None else 0 if is_folder and not json else WORST

    def reports() -> Iterator[tuple[Path, Report]]:
        for file, report in results:
            bar.update()
            if isinstance(report, Exception):
                failures.append(file)
                print_past(bar, printable(f"Error: {report}"), sys.stderr)
                continue
            progress.add(report)
            yield file, report

    with open_workers(threads, ray) as workers, progress_bar(len(files), "files") as bar:
        results = reviews(files, agent, html, threads, workers, jacoby=jacoby, beavers=beavers)
        if json:
            print('{"matches": ' * bool(player), end="")
            _print_list(file_document(file, report, worst, player, moves) for file, report in reports())
        for file, report in reports() if not json else ():
            title = printable(f"{file}: {headline(report.match)}")
            print_past(bar, f"{title}\n\n{report_text(report, worst_of(report, worst, player))}\n", sys.stdout)
    if json:
        totals = None
        try:
            totals = player and totals_document(progress.totals(player))
        finally:
            print(f', "totals": {json_module.dumps(totals, indent=2)}}}' * bool(player))
    elif name := player or progress.regular():
        print(totals_text(progress.totals(name)))
    elif is_folder and progress.matches > 1:
        print("For one player's totals and trend, add --player NAME.")
    raise Exit(bool(failures))
