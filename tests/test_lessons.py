"""Every lesson runs as a student's notebook, from top to bottom. What it computes there is held to the syllabus."""

import re
import sys
import tempfile

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

from tdgammon.errors import DivergenceError, MissingExtraError
from tdgammon.lessons import LESSONS, run_lesson, write_notebook
from tdgammon.lessons.script import Script

REPORT = """import json
display({"application/json": json.loads(json.dumps(figures, allow_nan=False))}, raw=True)"""


@pytest.fixture
def lesson(tmp_path):
    return lambda name, **options: run_lesson(name, tmp_path, quiet=True, **options)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Run a lesson's notebook in Jupyter's own kernel, and return its figures."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    def run(name, boards=0, **options):
        folder, script = tmp_path / "student", Script(name)
        book = nbformat.read(write_notebook(name, folder, **options), 4)
        nbformat.validate(book)
        (gather,) = (cell.text for cell in script.cells if cell.tag == "figures")
        book.cells.append(nbformat.v4.new_code_cell(f"{gather}\n{REPORT}"))
        # Sockets in files, since tests that run side by side could pick the same port. Windows has only ports.
        with tempfile.TemporaryDirectory() as sockets:
            in_files = {"transport": "ipc", "ip": f"{sockets}/kernel"}
            config = Config({"KernelManager": {} if sys.platform == "win32" else in_files})
            NotebookClient(book, config=config, timeout=600, resources={"metadata": {"path": folder}}).execute()

        *outputs, figures = (output for cell in book.cells for output in cell.get("outputs", []))
        shown, code = [output.get("data", {}) for output in outputs], "\n".join(cell.source for cell in book.cells)
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []
        assert sum("image/svg+xml" in each for each in shown) == boards
        assert sum("image/png" in each for each in shown) + boards == len(
            re.findall(r"^(with picture|show)\(", code, re.M)
        )
        assert sum(each.get("text/plain", "").startswith("Not answered") for each in shown) == len(script.exercises)
        assert len(list(folder.iterdir())) == 1
        return figures.data["application/json"]

    return run


def test_every_lesson_has_its_test():
    assert all(f"test_{name.replace('-', '_')}" in globals() for name in LESSONS)


def test_mcculloch_pitts(notebook):
    gates = notebook("mcculloch-pitts")["gates"]
    assert gates["and"] == {"weights": [1, 1], "threshold": 2, "outputs": [0, 0, 0, 1]}
    assert gates["or"] == {"weights": [2, 2], "threshold": 2, "outputs": [0, 1, 1, 1]}
    assert (gates["not"]["outputs"], gates["and-not"]["outputs"]) == ([1, 1, 0, 0], [0, 0, 1, 0])


def test_hebb(notebook):
    figures = notebook("hebb")
    assert figures["bipolar"] == {"weights": [2, 2], "bias": -2, "right": 4}
    assert figures["binary"] == {"weights": [1, 1], "bias": 1, "right": 1}


def test_perceptron(notebook):
    figures = notebook("perceptron")
    assert (figures["weights"], figures["bias"], figures["updates"]) == ([-2, -3], 1, 3)
    assert figures["given_weights_outputs"] == [0, 0, 0, 1] and figures["path_with_signed_targets"] == figures["path"]
    tasks = figures["tasks"]
    for name in "and", "or", "nand", "nor", "two-of-three", "t-or-h":
        assert tasks[name]["outcome"] == "converged" and tasks[name]["right"] == tasks[name]["examples"]
    assert tasks["xor"]["outcome"] == "cycle"


def test_delta_rule(notebook):
    figures = notebook("delta-rule")
    assert figures["adaline_weights"] == pytest.approx(figures["least_squares_weights"], abs=0.01)
    assert np.ptp(figures["adaline_late_mistakes"]) <= 1 and np.ptp(figures["perceptron_late_mistakes"]) > 10
    # At one rate for both: a higher one shakes Adaline, and makes no difference to the perceptron.
    higher = figures["late_mistakes_at_the_higher_rate"]
    assert np.ptp(higher["adaline"]) > 1 and higher["perceptron"] == figures["perceptron_late_mistakes"]
    assert figures["peak_slope"] == pytest.approx(0.25) and figures["sigmoid_mistakes"] < 35


def test_backprop(notebook):
    figures = notebook("backprop")
    assert figures["gradient_error"] < 1e-4
    verdicts = {name: (result["right"] == 4, result["verdict"].split()[0]) for name, result in figures["units"].items()}
    assert verdicts == {"linear": (False, "impossible"), "sigmoid": (True, "solved"), "tanh": (True, "solved")}


def test_backprop_says_when_it_is_stuck(lesson):
    units = lesson("backprop", hidden=2, rate=1, seed=3)["units"]
    stuck = {name: result for name, result in units.items() if name != "linear" and result["right"] < 4}
    assert stuck and all("local minimum" in each["verdict"] and each["seed_that_solves_it"] for each in stuck.values())


def test_regions(notebook):
    figures = notebook("regions")
    assert figures["diamond_agreement"] == 1 and figures["gaussian_outputs"] == pytest.approx([0, 1, 1, 0], abs=0.1)


def test_descent(notebook):
    methods = notebook("descent")["methods"]
    steps = {name: method["steps"] for name, method in methods.items()}
    assert all(method["outcome"] == "arrived" for method in methods.values())
    assert steps["whitened inputs"] < steps["momentum"] < steps["adaptive rate"] < steps["batch"] < steps["online"]
    assert methods["online"]["samples_seen"] < methods["batch"]["samples_seen"]


def test_descent_reports_the_steps_and_rates_that_it_used(lesson):
    methods = lesson("descent", rate=1)["methods"]
    assert (methods["batch"]["outcome"], methods["adaptive rate"]["outcome"]) == ("diverged", "arrived")
    # The sums start at 1.59 across the valley and grow by 1.25 a step, until their squares overflow a float32.
    assert methods["batch"]["steps"] == pytest.approx(np.log(np.sqrt(3.4e38) / 1.59) / np.log(1.25), abs=5)
    assert [methods[name]["rate"] for name in ("batch", "online", "fixed step")] == [1, 0.25, 0.0625]


def test_alvinn(notebook):
    figures = notebook("alvinn")
    assert figures["steering_error"] < 0.5 and figures["straight_ahead_error"] > 4


def test_autoencoder(notebook):
    figures = notebook("autoencoder")
    assert figures["patterns_recovered"] == 8
    assert figures["subspace_angle_degrees"] < 1 and figures["largest_centre_error"] < 0.06


def test_classifiers(notebook):
    figures = notebook("classifiers")
    assert (figures["patrons_right"], round(figures["patrons_gain_bits"], 3)) == (10, 0.541)
    assert figures["circle_accuracy_flat"] < 0.8 and figures["circle_accuracy_mapped"] == 1
    table, network = figures["models"]["table lookup"], figures["models"]["network"]
    assert table["training"] > 0.99 and table["cross_validation"] < 0.8 < network["cross_validation"]
    assert np.sum(figures["confusion"]) == 300 and figures["decision_list"][-1].startswith("otherwise")
    assert figures["last_development_loss_by_decay"]["0.03"] < 0.8 * figures["last_development_loss_by_decay"]["0"]


def test_td_lambda(notebook):
    figures = notebook("td-lambda", boards=1, games=1200, lambda_=0.75)
    assert figures["lambda"] == 0.75 and figures["update_gap"] < 1e-3 and figures["win_rate"] > 0.8
    five_turns_back = [figures["credit"][lambda_][5] for lambda_ in ("0", "0.7", "0.75", "1")]
    assert five_turns_back == sorted(five_turns_back)
    first, *_, last = figures["against_pubeval"]
    assert last["points_per_game"] > first["points_per_game"] + 0.5
    # The story that the lesson tells: the games are short while nobody hits, and grow once they do.
    turns, hits = figures["turns_by_tenth"], figures["hits_by_tenth"]
    assert (
        min(turns) < 0.6 * figures["random_game_turns"] and 1.15 * min(turns) < turns[-1] < figures["random_game_turns"]
    )
    assert np.corrcoef(turns, hits)[0, 1] > 0.9 and figures["blots_by_tenth"][-1] < figures["blots_by_tenth"][0]
    race = figures["hidden_units"]["my lead in the race"]
    assert abs(race["correlation"]) > abs(race["before"])


def test_neurogammon(notebook):
    figures = notebook("neurogammon", boards=1, games=20_000)
    scores = {name: result["points_per_game"] for name, result in figures["results"].items()}
    assert scores["self-play, features"] > scores["self-play, raw"] > -0.2 and scores["supervised"] > -0.5
    assert all(0 < result["ci95"] < 0.03 for result in figures["results"].values())


def test_svm(notebook):
    figures = notebook("svm")
    margin = figures["margin"]
    # Ends on opposite sides, each half the segment's length from the line, make the line its perpendicular bisector.
    assert sorted(figures["hull_ends_from_boundary"]) == pytest.approx([-margin, margin], abs=1e-4)
    assert figures["hull_gap"] == pytest.approx(2 * margin, abs=1e-4) and figures["perceptron_margin"] < margin
    assert figures["shift_without_another_point"] < 1e-3 and figures["shift_without_a_support_vector"] > 0.05
    widths = [each["margin"] for each in figures["soft_margins"].values()]
    assert widths[0] > widths[1] > widths[2] and figures["mapped_accuracy"] == 1 and figures["kernel_gap"] < 0.01


def test_hopfield(notebook):
    figures = notebook("hopfield")
    assert all(len(each) > 10 and (np.diff(each) < 0).all() for each in figures["energies"])
    recalled = figures["recalled_by_load"]
    assert (
        figures["wrong_pixels"] == [0, 0, 0]
        and recalled["0.1"] == 1 > 0.7 > recalled["0.18"]
        and recalled["0.22"] < 0.1
    )
    assert figures["machine_distribution"] == pytest.approx([0.25, 0, 0, 0.25, 0, 0.25, 0.25, 0], abs=0.01)
    assert figures["divergence"] < 0.05 and figures["divergence_without_hidden_units"] == pytest.approx(1, abs=1e-3)


def test_kohonen(notebook):
    figures = notebook("kohonen", games=50)
    weights = np.array(figures["square_weights"])
    assert all(np.linalg.norm(np.diff(weights, axis=axis), axis=2).max() < 0.15 for axis in (0, 1))
    assert np.ptp(weights, axis=(0, 1)).min() > 0.75
    assert figures["disorder_on_positions"] < 0.4 and figures["disorder_without_neighbours"] > 0.8


def test_the_command(command):
    assert command.json("lesson") == list(LESSONS) and len(LESSONS) == 15
    output = command("lesson", "Perceptron", "--gate", "XOR", "--out", "my pictures")
    assert "can never converge" in output and (command.folder / "my pictures" / "perceptron.png").exists()
    assert "**" not in output and output.endswith("--task xor --rate 1.0\n")
    assert command.json("lesson", "hebb", "--rate", 0.5)["bipolar"]["weights"] == [1, 1]
    assert "must be one of mcculloch-pitts" in command.error("lesson", "transformers")
    assert "not --lambda" in command.error("lesson", "hebb", "--lambda", 0.5)
    assert "lambda must be a number from 0 to 1" in command.error("lesson", "td-lambda", "--lambda", 2)


def test_a_student_gets_no_answers_and_loses_no_work(command):
    written = command.json("lesson", "all", "--notebook")
    assert [each["lesson"] for each in written] == list(LESSONS)
    assert not any("# Answer" in (command.folder / each["notebook"]).read_text(encoding="utf-8") for each in written)
    command("lesson", "hebb", "--answers", "--task", "OR")
    student, teacher = (command.folder / "lessons" / name for name in ("hebb.ipynb", "hebb-answers.ipynb"))
    assert "weights += rate" in teacher.read_text(encoding="utf-8")
    assert "weights += rate" not in student.read_text(encoding="utf-8")
    assert r"task = \"or\"" in teacher.read_text(encoding="utf-8")
    student.write_text("my work")
    assert "already exists" in command.error("lesson", "hebb", "--notebook") and student.read_text("utf-8") == "my work"


@pytest.mark.parametrize(("name", "rate"), [("delta-rule", 100), ("autoencoder", 2)])
def test_a_wild_rate_is_named_as_it_was_typed(lesson, name, rate):
    with pytest.raises(DivergenceError, match=f"try a rate below {rate}$"):
        lesson(name, rate=rate)


def test_a_missing_extra_is_explained(lesson, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.svm", None)
    for name in "classifiers", "svm":
        with pytest.raises(MissingExtraError, match="pip install scikit-learn"):
            lesson(name)
