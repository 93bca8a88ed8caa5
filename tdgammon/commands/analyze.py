"""`analyze`: the reviews of some match files, here or on a cluster."""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tdgammon.agents import as_judge
from tdgammon.coach.analysis import Mistake, Report, analyze_files, analyze_match
from tdgammon.coach.documents import report_document, totals_document
from tdgammon.coach.progress import Progress, name_key
from tdgammon.coach.verdicts import DEFAULT_JUDGE
from tdgammon.errors import MatchFileError, SettingError, check_whole
from tdgammon.formats.matches import FilePath, match_files, read_match
from tdgammon.game.match import Match
from tdgammon.progress import Bars, no_bar
from tdgammon.shipping import for_shipping
from tdgammon.workers import Workers, open_workers

WORST = 10
_HTML = (".html", ".htm")

Review = Report | MatchFileError


def worst_of(report: Report, count: int, player: str | None) -> list[Mistake]:
    seats = [seat for seat, name in enumerate(report.match.names) if not player or name_key(name) == name_key(player)]
    return [each for each in report.mistakes if each.verdict.player in seats][:count]


def file_document(file: Path, report: Report, worst: int, player: str | None, moves: bool) -> dict[str, Any]:
    return {"file": str(file)} | report_document(report, worst_of(report, worst, player), moves)


def check_page(html: Path, files: int) -> None:
    if files != 1:
        raise SettingError(f"--html writes one match, and there are {files}")
    if html.suffix.lower() not in _HTML:
        raise SettingError(f"--html takes the name of the page to write, which ends in .html, not {html}")
    if not html.parent.is_dir():
        raise SettingError(f"there is no folder {html.parent} to write the page in")


def _read(file: Path, **rules: bool | None) -> Match | MatchFileError:
    try:
        return read_match(file, **rules)
    except MatchFileError as error:
        return error


def _review(judge: object, threads: int, match: Match | MatchFileError) -> Review:
    return analyze_match(match, judge, threads) if isinstance(match, Match) else match


def _results(
    files: list[Path], agent: object, threads: int | None, workers: Workers, **rules: bool | None
) -> Iterator[Review]:
    if workers.is_local:
        return analyze_files(files, agent, threads, **rules)
    # The files are read here, since the workers may not see them.
    cores = workers.cores_each(len(files))
    job = partial(_review, for_shipping(agent, as_judge(agent)), cores)
    return workers.map(job, (_read(file, **rules) for file in files), cores)


def reviews(
    files: list[Path], agent: object, html: Path | None, threads: int | None, workers: Workers, **rules: bool | None
) -> Iterator[tuple[Path, Review]]:
    """Each file with its report, or with the error that it raised, so that a bad file loses no other."""
    results = _results(files, agent, threads, workers, **rules)

    def with_pages() -> Iterator[tuple[Path, Review]]:
        for file, report in zip(files, results, strict=True):
            yield file, report
            if html and isinstance(report, Report):
                from tdgammon.coach.page import write_page

                write_page(report, html)

    return with_pages()


def analyze(
    paths: FilePath | Iterable[FilePath],
    *,
    agent: object = DEFAULT_JUDGE,
    worst: int | None = None,
    player: str | None = None,
    html: FilePath | None = None,
    jacoby: bool | None = None,
    beavers: bool | None = None,
    threads: int | None = None,
    ray: str | None = None,
    moves: bool = False,
    progress: Bars = no_bar,
) -> Any:
    """A list with each match's review, or with `player`, a dict of those `matches` and the player's `totals`.

    A file that cannot be read gets a warning. If none can be, the first one's error is raised.
    """
    files, page, totals = list(match_files(paths)), None if html is None else Path(html), Progress()
    count = WORST if worst is None else check_whole("worst", worst, 0, 10**9)
    if page:
        check_page(page, len(files))
    documents, failures = [], []
    with open_workers(threads, ray) as workers, progress(total=len(files), unit="files") as bar:
        for file, report in reviews(files, agent, page, threads, workers, jacoby=jacoby, beavers=beavers):
            bar.update()
            if isinstance(report, Report):
                totals.add(report)
                documents.append(file_document(file, report, count, player, moves))
            else:
                failures.append(report)
    if failures and not documents:
        raise failures[0]
    for failure in failures:
        warnings.warn(str(failure), stacklevel=2)
    return {"matches": documents, "totals": totals_document(totals.totals(player))} if player else documents
