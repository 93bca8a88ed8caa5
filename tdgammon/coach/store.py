"""An SQLite file with a format version, which any number of threads and processes may share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from tdgammon.errors import TDGammonError
from tdgammon.parallel import PerThread

_APPLICATION = int.from_bytes(b"TDGM")
_SECONDS_TO_WAIT = 30


class StoreError(TDGammonError):
    """A data file that is damaged, not ours, or from a newer tdgammon."""


class NotFoundError(TDGammonError):
    """Nothing is kept under that number or name."""


class Store:
    """A kill at any moment leaves the file as its last whole transaction left it."""

    VERSION: ClassVar[int]
    SCHEMA: ClassVar[str]

    def __init__(self, path: Path) -> None:
        self.path, self._local = path, PerThread()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self.writing():
                self._create_or_check()
            self.query("PRAGMA journal_mode = WAL")
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{path} cannot be opened: {error}") from None

    def _create_or_check(self) -> None:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {self.VERSION}"
            for statement in f"{self.SCHEMA}; {marks}".split(";"):
                self.query(statement)
        elif self.value("PRAGMA application_id") != _APPLICATION:
            raise StoreError(f"{self.path} is another program's file")
        elif (version := self.value("PRAGMA user_version")) > self.VERSION:
            raise StoreError(f"{self.path} has format version {version}, so it needs a newer tdgammon")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT, isolation_level=None)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")
        connection.row_factory = sqlite3.Row
        return connection

    def query(self, statement: str, *values: object) -> list[Any]:
        return self._local.once("connection", self._connect).execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first cell of the answer, or None if it has no rows."""
        rows = self.query(statement, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes are made, or none."""
        with self._local.once("connection", self._connect):
            self.query("BEGIN IMMEDIATE")
            yield
