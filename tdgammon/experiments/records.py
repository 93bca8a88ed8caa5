"""What an experiment leaves on disk: its folder, and tables as CSV."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tdgammon.cluster import ClusterError
from tdgammon.errors import SettingError
from tdgammon.evaluation import GAME_RESULT
from tdgammon.files import replacing
from tdgammon.training.run_folder import numbered_folder
from tdgammon.vectors import Array

FilePath = str | os.PathLike[str]
# Takes the two agents' names, the number of the first pair of games, and their `GAME_RESULT`s.
GameWriter = Callable[[str, str, int, Array], None]

_PAIRS_AT_ONCE = 10_000


class ExperimentInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a sweep or a league, which is saved in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


@contextmanager
def experiment_folder(kind: str, out: FilePath | None) -> Iterator[Path]:
    """Hold a new folder, or one that has this kind of experiment in it already."""
    path = numbered_folder(kind) if out is None else Path(out)
    path.mkdir(parents=True, exist_ok=True)
    if not (mark := path / f".{kind}").exists() and any(path.glob("[!.]*")):
        raise SettingError(f"{path} is not empty, and holds no {kind}: choose another folder")
    mark.touch()
    try:
        lock = FileLock(path / ".lock", blocking=False).acquire()
    except Timeout:
        raise SettingError(f"another process is using {path}") from None
    try:
        with lock:
            yield path
    except KeyboardInterrupt:
        raise ExperimentInterrupted(path) from None
    except ClusterError as error:
        raise ClusterError(f"{error}. The {kind} is saved: repeat the command with --out {path}") from error


def _cell(value: object) -> object:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines: Iterable[Iterable[object]] = [columns, *(map(_cell, map(row.get, columns)) for row in rows)]
    csv.writer(text := io.StringIO()).writerows(lines)
    with replacing(path) as file:
        file.write(text.getvalue().encode())


def check_results_path(path: FilePath | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".csv":
        raise SettingError(f"--results takes the name of the file to write, which ends in .csv, not {path}")


@contextmanager
def writing_games(path: FilePath | None) -> Iterator[GameWriter]:
    """A row for each game, written as it comes, so that a contest that is cut short leaves those that were played."""
    if path is None:
        yield lambda *_: None
        return
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["agent", "opponent", "pair", "seat", *(GAME_RESULT.names or ())])

        def write(agent: str, opponent: str, first: int, results: Array) -> None:
            names = _cell(agent), _cell(opponent)
            for at in range(0, len(results), _PAIRS_AT_ONCE):
                pairs = enumerate(results[at : at + _PAIRS_AT_ONCE].tolist(), first + at)
                writer.writerows((*names, pair, seat, *game) for pair, both in pairs for seat, game in enumerate(both))
            file.flush()

        yield write
