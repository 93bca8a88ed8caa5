"""Where the cache lives, and writing files so that a crash leaves the old content or the new."""

import logging
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import platformdirs


def cache_folder() -> Path:
    """The folder for compiled kernels and computed tables. Deleting it is always safe."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "tdgammon") if chosen else platformdirs.user_cache_path("tdgammon", appauthor=False)


def data_folder() -> Path:
    """The folder for a user's games and library, unless they name another."""
    return platformdirs.user_data_path("tdgammon", appauthor=False)


def _move_over(temporary: Path, path: Path, patience: float) -> None:
    """Windows refuses while any program has `path` open. Most let go in a moment."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(0.01)
    temporary.replace(path)


@contextmanager
def replacing(path: Path, durable: bool = True, patience: float = 5) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` once it is completely written.

    What is `durable` survives a power cut too. A reader of the old file is waited for, up to `patience` seconds.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}.tdgammon-tmp")
    try:
        with temporary.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _move_over(temporary, path, patience)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


@cache
def _say_held(path: Path) -> None:
    logging.getLogger("tdgammon").warning(f"Another program has {path} open, so it is not being kept up to date.")


@contextmanager
def unless_held(path: Path) -> Iterator[None]:
    """For writing a file that only shows what is kept elsewhere. A spreadsheet that holds it open stops no work."""
    try:
        yield
    except PermissionError:
        _say_held(path)
