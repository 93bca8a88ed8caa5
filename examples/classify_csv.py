"""From a CSV file to a confusion matrix: `python examples/classify_csv.py examples/iris.csv`.

The file has a row of names and then a row for each example. This needs scikit-learn, pandas and CleverCSV.
"""

import argparse
import io
import sys
import unicodedata
from pathlib import Path

import clevercsv
import pandas as pd
from bs4.dammit import UnicodeDammit
from sklearn.impute import SimpleImputer
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tdgammon.estimators import NetworkClassifier
from tdgammon.plots import picture
from tdgammon.text import printable, table

FOLDS, MOST_WORDS, MOST_BYTES = 5, 50, 64 << 20
MISSING = ["?", "na", "n/a", "nan"]


def read_table(path: Path) -> pd.DataFrame:
    """The cells in lower case, by line and name. Titles, which fill few columns, and blank lines are left out."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is over the limit of {MOST_BYTES >> 20} MB")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    text = io.StringIO(unicodedata.normalize("NFC", text), newline=None).read()
    rows = clevercsv.reader(io.StringIO(text), clevercsv.Sniffer().sniff(text[:20_000], ",;\t|") or "excel")
    cells = pd.DataFrame(dict(enumerate(" ".join(cell.lower().split()) or None for cell in row)) for row in rows)
    cells.index += 1
    filled = cells.notna().sum(axis=1)
    cells = cells[(filled > filled.max() / 2).cummax() & (filled > 0)].dropna(axis=1, how="all")
    if min(cells.shape) < 2:
        raise ValueError("it holds no table: that takes a row of names, and rows of examples with the same columns")
    # pandas saves its row numbers in a first column with no name.
    names, cells = cells.iloc[0].fillna({0: "row"}), cells[1:].mask(cells[1:].isin(MISSING))
    if len(unnamed := cells.loc[:, names.isna()].dropna(how="all")):
        raise ValueError(f"line {unnamed.index[0]} has a cell in a column that line {names.name} gives no name")
    if names.duplicated().any() or pd.to_numeric(names, errors="coerce").notna().any():
        raise ValueError(f"line {names.name} must give each column a name of its own, which is not a number")
    return cells.set_axis(names, axis=1)


def as_inputs(column: pd.Series, decimal: str | None) -> pd.DataFrame:
    """Numbers as they are, or an input of 0 or 1 for each word."""
    if decimal:
        plain = column.str.replace(".,".replace(decimal, ""), "").str.replace(",", ".")
    else:  # A comma before three digits could be either mark.
        plain = column.str.replace(r",(?!\d{3}$)", ".", regex=True)
    numbers = pd.to_numeric(plain, errors="coerce")
    words = column[numbers.isna()].dropna()
    if words.empty:
        return numbers.to_frame()
    if numbers.count() > len(words) or words.str.fullmatch(r"\W*\d[\d\W]*").mean() > 0.5:
        advice = "Mend it, or give --decimal or --ignore"
        raise ValueError(f"line {words.index[0]}: {words.iloc[0]!r:.40} in {column.name!r} is not a number. {advice}")
    if words.nunique() > MOST_WORDS:
        raise ValueError(f"{column.name!r} holds over {MOST_WORDS} different words, so --ignore it")
    return pd.get_dummies(column, column.name, "=", dtype=float)


def classify(file: Path, target: str | None, ignore: list[str], decimal: str | None, plot: Path | None) -> None:
    cells = read_table(file)
    target = target or cells.columns[-1]
    if unknown := {target, *ignore} - {*cells.columns}:
        raise ValueError(f"it has no column {unknown.pop()!r}, only {list(cells.columns)!r:.400}")
    labels, others = cells[target], cells.drop(columns=[target, *ignore])
    inputs = pd.concat([as_inputs(others[name], decimal) for name in others], axis=1)
    # In a file that is sorted by class, a column that numbers the rows gives the answer away.
    inputs = inputs.loc[:, ~(inputs.diff()[1:] == 1).all()]
    print(printable(f"{len(labels)} examples. Predicting {target} from: {', '.join(inputs.columns)}"))
    counts = labels.value_counts().sort_index()
    if labels.hasnans:
        raise ValueError(f"line {labels.isna().idxmax()} has no {target!r}")
    if counts.min() < FOLDS:
        fault = f"each class needs {FOLDS} examples, but {counts.idxmin()!r} has {counts.min()}"
        raise ValueError(f"{fault}. Is it a typo, or the wrong --target?")

    # In a pipeline, the means that fill the gaps and the spreads are learned from each training set alone.
    model = make_pipeline(SimpleImputer(), StandardScaler(), NetworkClassifier(random_state=0))
    # Each example is predicted by a network that did not train on it.
    predicted = cross_val_predict(model, inputs, labels, cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0))
    matrix, classes = confusion_matrix(labels, predicted, labels=counts.index), list(counts.index)

    accuracy, baseline = matrix.trace() / len(labels), counts.max() / len(labels)
    print(f"Right: {accuracy:.1%}. Always guessing the commonest class: {baseline:.1%}.\n")
    print(table(("Truth \\ predicted", *classes), [(name, *row) for name, row in zip(classes, matrix, strict=True)]))
    if plot:
        with picture(plot, size=(3.5 + 0.4 * len(classes),) * 2) as axes:
            names = [name.replace("$", r"\$") for name in classes]  # A dollar sign would start a formula.
            display = ConfusionMatrixDisplay(matrix, display_labels=names)
            display.plot(ax=axes, cmap="Blues", colorbar=False, xticks_rotation="vertical")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--target", type=str.lower, help="the column of classes, if it is not the last")
    parser.add_argument("--ignore", type=str.lower, nargs="+", default=[], metavar="COLUMN", help="columns to omit")
    parser.add_argument("--decimal", choices=".,", help="the decimal mark, if numbers such as 1,450 occur")
    parser.add_argument("--plot", type=Path, help="also draw the matrix, in a .png, .svg or .pdf file")
    options = parser.parse_args()
    sys.stdout.reconfigure(errors="replace")
    try:
        classify(**vars(options))
    except (ValueError, OSError, clevercsv.Error) as error:
        sys.exit(f"Error: {options.file}: {getattr(error, 'strerror', None) or error}")
