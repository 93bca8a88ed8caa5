"""Examples from a CSV file, as a spreadsheet or a student saves one."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bs4.dammit import UnicodeDammit
from numpy.typing import NDArray

from tdgammon.errors import DataError, check_choice

MAX_BYTES = 64 * 2**20
MAX_CATEGORIES = 50
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_DASHES = {"-", "\N{EN DASH}", "\N{EM DASH}"}  # Missing among numbers, but among words the class opposite to "+".

# In order of preference: where a semicolon fits as well as a comma, the commas are decimal ones.
_SEPARATORS = ";\t|,"
_LINES_TO_TRY = 200
_LARGEST = float(np.finfo(np.float32).max)
_ROW_NUMBERS = re.compile(r"|#|no\.?|index|row|unnamed: 0|(.*[ _])?id", re.IGNORECASE)
_DECORATION = re.compile(r"^[$€£] ?| ?[$€£%]$")
_NUMBER = r"[+-]?(([1-9]\d{{0,2}}([{groups} ']\d{{3}})+|\d+)([{point}]\d*)?|[{point}]\d+)([eE][+-]?\d+)?"
_NUMBERS = {point: re.compile(_NUMBER.format(point=point, groups=groups)) for point, groups in (".,", ",.")}

# The line on which a row ends, and its cells.
Row = tuple[int, list[str]]


class Examples(NamedTuple):
    inputs: NDArray[np.float64]  # A missing value is NaN.
    targets: NDArray[np.float64] | NDArray[np.int64] | NDArray[np.str_]
    columns: list[str]  # The inputs' names. A column of text has become one input for each value, such as "sex=male".
    target: str
    ignored: list[str]


def _rows(text: str, separator: str) -> list[Row]:
    reader, rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), []
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            rows += [(reader.line_num, cells)] * any(cells)
    except csv.Error as error:
        raise DataError(f"line {reader.line_num}: {error}. Is a quotation mark left open?") from None
    return rows


def _usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    return (Counter(len(cells) for _, cells in rows if len(cells) > 1).most_common(1) or [(0, 0)])[0]


def _table(text: str) -> tuple[list[Row], str]:
    """The rows from the header on, all equally wide, and the separator."""
    top = "".join(text.splitlines(keepends=True)[:_LINES_TO_TRY])
    separator = max(_SEPARATORS, key=lambda each: _usual_width(_rows(top, each))[1])
    rows = _rows(text, separator)
    width, count = _usual_width(rows)
    if count < 2:
        raise DataError("it holds no table: that takes two rows, with commas, semicolons or tabs between the columns")
    # Titles and notes above the table fill few of its columns.
    fullest = max(sum(map(bool, cells)) for _, cells in rows if len(cells) == width)
    while width > 2 and not any(cells[width - 1] for _, cells in rows if len(cells) >= width):
        width -= 1  # Rows may end in separators.
    rows = list(dropwhile(lambda row: sum(map(bool, row[1])) <= fullest / 2 or len(row[1]) < width - 1, rows))
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise DataError(f"line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, where the others have {width}")
    used = [column for column in range(width) if any(cells[column] for _, cells in rows)]
    return [(line, [cells[column] for column in used]) for line, cells in rows], separator


def _number(cell: str, point: str) -> float | None:
    text = _DECORATION.sub("", cell.replace("\N{MINUS SIGN}", "-"))
    if not _NUMBERS[point].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{point}eE+-]", "", text).replace(",", ".")) / (100 if cell.endswith("%") else 1)


def _decimal_point(rows: Sequence[Row], separator: str) -> str:
    """The mark that makes more of the cells numbers."""
    votes, doubtful = Counter[str](), None
    for line, cell in ((line, cell) for line, cells in rows for cell in cells if "," in cell or "." in cell):
        with_point, with_comma = _number(cell, "."), _number(cell, ",")
        if (with_point is None) != (with_comma is None):
            votes["." if with_comma is None else ","] += 1
        elif with_point != with_comma and (separator == ";" or ("," in cell and separator != ",")):
            doubtful = doubtful or f"line {line}: the mark in {cell} may be a decimal point, or may group thousands"
        if votes.total() > _LINES_TO_TRY:
            break
    if doubtful and not votes:
        raise DataError(f"{doubtful}. Say which is the decimal mark: '.' or ','")
    return "," if votes[","] > votes["."] else "."


def _has_header(rows: Sequence[Row], point: str) -> bool:
    """Whether the first row is unlike the rest."""
    first, *others = (cells for _, cells in rows[:_LINES_TO_TRY])
    *names, last = filter(None, first)
    if len(names) > 1 and names == list(map(str, range(len(names)))) and all(last != cells[-1] for cells in others):
        return True  # pandas numbers the columns that have no names.
    verdicts = []
    for name, *cells in zip(first, *others, strict=True):
        if sum(_number(cell, point) is not None for cell in cells) > len(cells) / 2:
            verdicts.append(name.lower() not in MISSING | _DASHES and _number(name, point) is None)
        elif name.casefold() in map(str.casefold, cells):
            verdicts.append(False)
    return any(verdicts) or not verdicts


def _values(name: str, cells: Sequence[str], lines: Sequence[int], point: str) -> NDArray:
    """Numbers with NaN where one is missing, or else text with "", each word in its commonest capitals."""
    counts = Counter(cell for cell in cells if cell.lower() not in MISSING)
    numbers = {cell: number for cell in counts if (number := _number(cell, point)) is not None}
    if sum(counts[cell] for cell in numbers) <= sum(counts[cell] for cell in counts.keys() - _DASHES) / 2:
        spellings = {cell.casefold(): cell for cell, _ in reversed(counts.most_common())}
        return np.array([spellings.get(cell.casefold(), "") for cell in cells])
    for line, cell in zip(lines, cells, strict=True):
        if cell in counts and cell not in _DASHES and not abs(numbers.get(cell, np.inf)) < _LARGEST:
            raise DataError(f"line {line}: the column {name!r:.40} holds numbers, but {cell!r:.40} is not a usable one")
    return np.array([numbers.get(cell, np.nan) for cell in cells])


def _find(name: str, names: Sequence[str]) -> int:
    found = [index for index, each in enumerate(names) if each.casefold() == " ".join(str(name).split()).casefold()]
    if len(found) != 1:
        raise DataError(f"it has {len(found) or 'no'} columns called {name!r}. The columns are {list(names)!r:.400}")
    return found[0]


def _examples(text: str, target: str | None, ignore: Collection[str], decimal: str | None) -> Examples:
    rows, separator = _table(text)
    point = decimal or _decimal_point(rows, separator)
    names = rows.pop(0)[1] if _has_header(rows, point) else [str(column + 1) for column in range(len(rows[0][1]))]
    if not rows:
        raise DataError("it has a header, but no examples")
    lines, cells = [line for line, _ in rows], list(zip(*(cells for _, cells in rows), strict=True))
    wanted = len(names) - 1 if target is None else _find(target, names)
    # A file sorted by class would let a network read the answer from the row's number.
    ignored = {_find(name, names) for name in ignore} | {
        column
        for column, name in enumerate(names)
        if _ROW_NUMBERS.fullmatch(name) and len(set(cells[column])) == len(rows)
    }

    targets = _values(names[wanted], cells[wanted], lines, point)
    if (absent := targets == "" if targets.dtype.kind == "U" else np.isnan(targets)).any():
        raise DataError(f"line {lines[absent.argmax()]} has no {names[wanted]!r:.40}, which is the target")
    if targets.dtype.kind == "f" and (targets == targets.round()).all() and abs(targets).max() < 2**53:
        targets = targets.astype(np.int64)

    inputs, too_varied = [], []
    for column in sorted(set(range(len(names))) - ignored - {wanted}):
        values = _values(names[column], cells[column], lines, point)
        if values.dtype.kind == "f":
            inputs.append((names[column], values))
        elif len(words := sorted(set(values.tolist()) - {""}, key=str.casefold)) > min(MAX_CATEGORIES, len(rows) - 1):
            too_varied.append(names[column])
        else:
            inputs += [(f"{names[column]}={word}", values == word) for word in words]
    if too_varied:
        raise DataError(
            f"these columns hold too many different words to learn from, so ignore them: {too_varied!r:.400}"
        )
    if not inputs:
        raise DataError("it has no column to learn from, beside the target")
    table, left_out = (
        np.column_stack([values for _, values in inputs]),
        [names[each] for each in sorted(ignored - {wanted})],
    )
    return Examples(table.astype(float), targets, [name for name, _ in inputs], names[wanted], left_out)


def read_csv(
    path: str | os.PathLike[str], target: str | None = None, ignore: Collection[str] = (), decimal: str | None = None
) -> Examples:
    """`target` names the column to predict, by default the last. Without a header, the columns are "1", "2" and so on.

    Columns that only number the rows are left out, with those in `ignore`. `decimal` is "." or ",", if it is unclear.
    """
    check_choice("decimal", decimal, (None, ".", ","))
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise DataError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
        if "\0" in text:
            raise DataError("it is not text. In a spreadsheet, save it as CSV")
        text = unicodedata.normalize("NFC", text)
        return _examples(text, target, [ignore] if isinstance(ignore, str) else ignore, decimal)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
