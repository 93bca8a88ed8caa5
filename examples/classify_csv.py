"""From a CSV file to a confusion matrix: `python examples/classify_csv.py examples/iris.csv`. It needs scikit-learn."""

import argparse
import sys
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tdgammon import TDGammonError
from tdgammon.datasets import read_csv
from tdgammon.estimators import NetworkClassifier
from tdgammon.plots import picture
from tdgammon.text import printable, table

FOLDS = 5

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("--target", help="the column of classes, if it is not the last")
parser.add_argument("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns to leave out")
parser.add_argument("--decimal", choices=".,", help="the decimal mark, if the file leaves it unclear")
parser.add_argument("--plot", type=Path, help="also draw the matrix, in a .png, .svg or .pdf file")
options = parser.parse_args()
sys.stdout.reconfigure(errors="replace")

try:
    data = read_csv(options.file, options.target, options.ignore, options.decimal)
    labels = data.targets.astype(str)
    classes, counts = np.unique(labels, return_counts=True)
    print(printable(f"{len(labels)} examples. Predicting {data.target} from: {', '.join(data.columns)}"))
    if data.ignored:
        print(printable(f"Left out: {data.ignored}"))
    if missing := np.isnan(data.inputs).sum():
        print(f"Missing values, each filled with its column's mean: {missing}")
    if counts.min() < FOLDS:
        rare = str(classes[counts.argmin()])
        fault = f"each class needs {FOLDS} examples, but {rare!r} has {counts.min()}"
        sys.exit(f"Error: {fault}. Is it a typo, or the wrong --target?")

    # In a pipeline, the means and spreads are learned from each training set alone.
    model = make_pipeline(SimpleImputer(), StandardScaler(), NetworkClassifier(random_state=0))
    # Each example is predicted by a network that did not train on it.
    predicted = cross_val_predict(model, data.inputs, labels, cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0))
    matrix = confusion_matrix(labels, predicted)

    accuracy, baseline = matrix.trace() / len(labels), counts.max() / len(labels)
    print(f"Right: {accuracy:.1%}. Always guessing the commonest class: {baseline:.1%}.\n")
    print(table(("Truth \\ predicted", *classes), [(name, *row) for name, row in zip(classes, matrix, strict=True)]))
    if options.plot:
        with picture(options.plot, size=(3.5 + 0.4 * len(classes),) * 2) as axes:
            names = [name.replace("$", r"\$") for name in classes]  # A dollar sign would start a formula.
            ConfusionMatrixDisplay(matrix, display_labels=names).plot(
                ax=axes, cmap="Blues", colorbar=False, xticks_rotation="vertical"
            )
except (TDGammonError, OSError) as error:
    sys.exit(f"Error: {error}")
