"""Plain text for the terminal. Nothing here is markup, so a user's text stays text."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def printable(text: str) -> str:
    """Text from a user's file, without characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def quoted(path: str | os.PathLike[str]) -> str:
    """A path as one word of a command, for this system's shell."""
    word = os.fspath(path)
    if os.name == "nt":
        return word if re.fullmatch(r"[\w.:\\/~-]+", word) else f'"{word}"'
    return shlex.quote(word)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Aligned columns: the first `left` to the left and the rest to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligners = [str.ljust] * left + [str.rjust] * len(widths)
    return "\n".join(
        "  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=False)).rstrip()
        for row in cells
    )


def plus_minus(value: float, ci95: float | None, digits: int = 3) -> str:
    return f"{value:+.{digits}f}" + ("" if ci95 is None else f" ± {ci95:.{digits}f}")


def percent(rate: float, ci95: float | None = None) -> str:
    return f"{rate:.1%}" + ("" if ci95 is None else f" ± {100 * ci95:.1f}")
