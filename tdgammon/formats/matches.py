"""Match files of any format. The content tells which, so a file's name does not matter."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bs4.dammit import UnicodeDammit

from tdgammon.errors import MatchFileError, TDGammonError
from tdgammon.formats.mat_reader import LENGTH, read_mat
from tdgammon.formats.mat_writer import format_match
from tdgammon.formats.replay import replay
from tdgammon.formats.sgf import format_sgf, read_sgf
from tdgammon.formats.transcript import Transcript
from tdgammon.game.match import Match

MAX_BYTES = 16 * 2**20
SUFFIXES = (".mat", ".txt", ".sgf", ".xg", ".xgp", ".bgf")

FilePath = str | os.PathLike[str]

_HEADING_BYTES = 2**16
_SGF = re.compile(r"^\s*\(\s*;\s*[A-Z]+\s*\[", re.MULTILINE)


def as_text(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def _transcript(content: str | bytes) -> Transcript:
    # The library behind these two is slow to import.
    if isinstance(content, bytes) and content.startswith(b"RGMH"):
        from tdgammon.formats.xg import read_xg

        return read_xg(content)
    if isinstance(content, bytes) and content.startswith(b'{"'):
        from tdgammon.formats.bgf import read_bgf

        return read_bgf(content)
    text = unicodedata.normalize("NFC", content if isinstance(content, str) else as_text(content))
    return read_sgf(text) if _SGF.search(text[:1000]) else read_mat(text)


def parse_match(
    content: str | bytes, source: str = "the match", *, jacoby: bool | None = None, beavers: bool | None = None
) -> Match:
    """Replay a file's content, checking every move. What is odd in it is listed in the match's `notes`.

    `jacoby` and `beavers` overrule what a money session says or suggests.
    """
    if len(content) > MAX_BYTES:
        raise MatchFileError(f"{source} is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        match = replay(_transcript(content), jacoby, beavers)
    except TDGammonError as error:
        raise MatchFileError(f"{source}{',' if str(error).startswith('game ') else ':'} {error}") from None
    if not match.games:
        raise MatchFileError(f"{source} holds no game")
    return match


def read_match(path: FilePath, *, jacoby: bool | None = None, beavers: bool | None = None) -> Match:
    """Like `parse_match`, for a `.mat`, `.sgf`, `.xg`, `.xgp` or `.bgf` file."""
    path = Path(path)
    try:
        if not path.is_file():
            raise MatchFileError(f"there is no match file at {path}")
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, MAX_BYTES) + 1)
    except OSError as error:
        raise MatchFileError(f"{path}: {error.strerror}") from None
    return parse_match(content, str(path), jacoby=jacoby, beavers=beavers)


def match_text(match: Match, path: FilePath) -> str:
    """The match as `.sgf` if that is how the path ends, and otherwise as `.mat`."""
    return format_sgf(match) if Path(path).suffix.lower() == ".sgf" else format_match(match)


def _is_a_match(path: Path) -> bool:
    """By its name, except that many a `.txt` file is something else."""
    if path.suffix.lower() not in SUFFIXES or path.name.startswith(".") or not os.path.isfile(path):
        return False
    if path.suffix.lower() == ".txt":
        with suppress(OSError), path.open("rb") as file:
            return bool(LENGTH.search(as_text(file.read(_HEADING_BYTES))))
    return True


def match_files(paths: FilePath | Iterable[FilePath]) -> Iterator[Path]:
    """Each path, with a folder replaced by the match files in it and below it, in order of name."""
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not os.path.isdir(path):
            yield path
            continue
        if not (files := sorted(filter(_is_a_match, path.rglob("*")))):
            raise MatchFileError(f"the folder {path} holds no {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file")
        yield from files
