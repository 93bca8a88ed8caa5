"""A student's own data: the CSV reader, the estimators, and the example that joins them."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tdgammon.datasets import read_csv
from tdgammon.errors import DataError, SettingError
from tdgammon.estimators import NetworkClassifier, NetworkRegressor

CLEAN = "area,city,price,sold\n120.5,Köln,1450,yes\n80.25,Bonn,,no\n-3,Köln,310,no\n64,Bonn,99,yes\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_csv(tmp_path / "data.csv", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1450", "1.450"),
        "Houses,,,\n,,,\n" + CLEAN + ",,,\n\n",
        "Houses, sold or not\n\n" + CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n").replace("sold,", "sold"),
        CLEAN.replace("1450", '"$1,450"').replace(",,", ",N/A,").replace("-3", "\N{MINUS SIGN}3"),
        CLEAN.replace(",,", ",-,").replace("99,yes", "99,YES").replace("3,Köln", "3,Ko\N{COMBINING DIAERESIS}ln"),
        "".join(f"{number or 'Id'},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    data = read(content)
    expected = [[120.5, 0, 1, 1450], [80.25, 1, 0, np.nan], [-3, 0, 1, 310], [64, 1, 0, 99]]
    np.testing.assert_array_equal(data.inputs, expected)
    assert data.targets.tolist() == ["yes", "no", "no", "yes"]
    assert (data.columns, data.target) == (["area", "city=Bonn", "city=Köln", "price"], "sold")


def test_headers_targets_and_marks(read):
    bare = read(CLEAN.split("\n", 1)[1])
    assert len(bare.targets) == 4 and bare.target == "4"
    assert read("0,1,2,class\n5,6,7,+\n8,9,9,-\n").targets.tolist() == ["+", "-"]
    assert read("0,1,2,1\n5,6,7,1\n8,9,9,0\n").targets.tolist() == [1, 1, 0]
    chosen = read(CLEAN, target=" AREA", ignore="city")
    assert (chosen.targets[0], chosen.columns, chosen.ignored) == (120.5, ["price", "sold=no", "sold=yes"], ["city"])
    assert [read("a;b\n1.234;1\n5.678;2\n", decimal=mark).inputs[0, 0] for mark in ".,"] == [1.234, 1234]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table"),
        (b"PK\x03\x04\x14\0\0\0", "save it as CSV"),
        (CLEAN.replace("310", "31O"), "line 4: the column 'price' holds numbers, but '31O'"),
        (CLEAN.replace("310", "1e99"), "line 4"),
        (CLEAN.replace("80.25", "80,25"), "line 3 has 5 cells"),
        (CLEAN.replace("area,", ""), "line 1 has 3 cells"),
        (CLEAN + "Total,,1859,\n", "line 6"),
        ("a;b\n1.234;1\n5.678;2\n", "line 2: the mark in 1.234"),
        ("name,x,y\nAnn,1,0\nBob,2,1\n", r"ignore them: \['name'\]"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


@given(st.text('ab01.,;"-\t \n', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        data = read_csv(path)
    except DataError as error:
        assert str(error).startswith(str(path))
    else:
        assert data.inputs.shape == (len(data.targets), len(data.columns))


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
    command = [sys.executable, ROOT / "examples" / "classify_csv.py", ROOT / "examples" / "iris.csv"]
    output = subprocess.check_output([*command, "--plot", tmp_path / "matrix.png"], text=True)
    matrix = np.array([line.split()[1:] for line in output.splitlines()[-3:]], int)
    assert matrix.sum(axis=1).tolist() == [50, 50, 50] and matrix.trace() >= 140 and (tmp_path / "matrix.png").exists()
