"""A student's own data: the estimators, and the example that reads a CSV file."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tdgammon.errors import DataError, SettingError
from tdgammon.estimators import NetworkClassifier, NetworkRegressor

IRIS = (ROOT / "examples" / "iris.csv").read_text("utf-8")
LINES = IRIS.splitlines()


@pytest.fixture
def classify(tmp_path, capsys):
    pytest.importorskip("clevercsv")
    example = runpy.run_path(ROOT / "examples" / "classify_csv.py")

    def classify(content, target=None, ignore=(), decimal=None):
        (tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        example["classify"](tmp_path / "data.csv", target, ignore, decimal, None)
        return capsys.readouterr().out

    return classify


def test_a_file_reads_the_same_however_it_was_saved(classify):
    clean = classify(IRIS)
    assert "150 examples. Predicting species from: sepal length, sepal width, petal length, petal width\n" in clean
    for content in (
        IRIS.replace("\n", "\r\n").encode("utf-8-sig"),
        IRIS.replace("\n", "\r").replace(",", "\t").encode("utf-16"),
        "sep=;\n" + IRIS.replace(",", ";").replace(".", ","),
        "Irises,,,,\n,,,,\n" + IRIS + ",,,,\n\n",
        "Irises, 1936\n\n" + IRIS.replace(",", " , ").replace("setosa", "Setosa", 9),
        IRIS.replace("\n", ",\n"),
        "".join(f"{number or 'Id'},{line}\n" for number, line in enumerate(LINES)),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(LINES)),
    ):
        assert classify(content) == clean
    assert classify(IRIS.replace(",", ";").replace("5.1", "5,100").replace(".", ","), decimal=",") == clean


def test_words_gaps_and_chosen_columns(classify):
    rows = [f"{'yes' if n % 2 else 'no'},{'Köln' if n % 2 else 'Bonn'},{n % 7 or 'N/A'},x{n}" for n in range(60)]
    output = classify("\n".join(["sold,city,price,note", *rows]).encode("cp1252"), "sold", ["note"])
    assert "from: city=bonn, city=köln, price\nRight: 100.0%" in output
    on_a_mac = "\n".join(["sold,city,price,note", *rows]).replace("ö", "o\N{COMBINING DIAERESIS}", 5)
    assert classify(on_a_mac, "sold", ["note"]) == output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table"),
        (IRIS.replace("5.9", "5.O", 1), "line 63: '5.o' in 'sepal length' is not a number"),
        (IRIS.replace("5.9", '"5,900"', 1), "line 63: '5,900' .* --decimal"),
        (IRIS.replace("5.9", "5,9", 1), "line 63 has a cell"),
        ("\n".join(LINES[1:]), "line 1 must give each column a name"),
        (IRIS + "1,2,3,4,\n", "line 152 has no 'species'"),
        (IRIS.replace("setosa", "setsoa", 1), "'setsoa' has 1"),
    ],
    ids=range(7),
)
def test_an_unclear_file_is_refused_with_the_cause(classify, content, cause):
    with pytest.raises(ValueError, match=cause):
        classify(content)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [NetworkClassifier, NetworkRegressor])
def test_scikit_learns_own_checks(estimator):
    assert sum(each["status"] == "passed" for each in check_estimator(estimator())) > 40


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_it_is_as_accurate_as_scikit_learns_network(name):
    data, folds = getattr(datasets, f"load_{name}")(return_X_y=True), StratifiedKFold(3, shuffle=True, random_state=0)
    ours, theirs = (
        cross_val_score(make_pipeline(StandardScaler(), kind(random_state=0)), *data, cv=folds).mean()
        for kind in (NetworkClassifier, MLPClassifier)
    )
    assert ours > max(theirs - 0.015, 0.93)


def test_the_regressor_takes_targets_of_any_size():
    x = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    prices = 300_000 + 50_000 * np.sin(x[:, 0]) * x[:, 1]
    for solver, rate in ("adam", 0.01), ("sgd", 0.05):
        model = NetworkRegressor((20, 20), solver=solver, learning_rate_init=rate, random_state=0)
        assert model.fit(x[:300], prices[:300]).score(x[300:], prices[300:]) > 0.95


def test_early_stopping_and_mistaken_settings():
    x, y = datasets.load_wine(return_X_y=True)
    x = StandardScaler().fit_transform(x)
    model = NetworkClassifier(early_stopping=True, random_state=0).fit(x, y)
    assert len(model.validation_curve_) == len(model.loss_curve_) == model.n_iter_ < model.max_iter
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        NetworkClassifier(max_iter=2).fit(x, y)
    for setting in {"activation": "step"}, {"batch_size": 0}, {"learning_rate_init": -1}, {"solver": "lbfgs"}:
        with pytest.raises(SettingError, match=next(iter(setting))):
            NetworkClassifier(**setting).fit(x, y)
    with pytest.raises(DataError, match="use NetworkClassifier"):
        NetworkRegressor().fit(x, np.array(["red", "white", "pink"])[y])


def test_the_example_goes_from_a_file_to_a_confusion_matrix(tmp_path):
    pytest.importorskip("clevercsv")
    command = [sys.executable, ROOT / "examples" / "classify_csv.py", ROOT / "examples" / "iris.csv"]
    output = subprocess.check_output([*command, "--plot", tmp_path / "matrix.png"], encoding="utf-8")
    matrix = np.array([line.split()[1:] for line in output.splitlines()[-3:]], int)
    assert matrix.sum(axis=1).tolist() == [50, 50, 50] and matrix.trace() >= 140 and (tmp_path / "matrix.png").exists()
