"""Each exercise's check passes the teacher's answer, and tells a plausibly wrong one what its fault is."""

import re

import pytest

from tdgammon.errors import SettingError
from tdgammon.lessons import LESSONS
from tdgammon.lessons.exercises import check
from tdgammon.lessons.exercises.marking import CHECKS
from tdgammon.lessons.script import Script

SCRIPTS = [Script(name) for name in LESSONS]
EXERCISES = {
    re.search(r"check\((\w+)\)", cell.text)[1]: (script, cell) for script in SCRIPTS for cell in script.exercises
}
# A part of the right answer, what a student might write there, and what the check must then say.
SLIPS = {
    "threshold_unit": [(">=", ">", "just equals")],
    "alarm": [("-2", "-1", "door 1, window 1 and owner 1 it should be silent")],
    "xor_circuit": [("[1, -1, 1]", "[1, 1, 1]", "On (1, 1)")],
    "hebb_rule": [("(x, 1)", "(x, 0)", "bias learns too"), ("+=", "=", "last example")],
    "hard_for_hebb": [("x.sum() == 4", "x[0] > 0", "gets all"), ("x.sum() == 4", "x.prod() > 0", "No single unit")],
    "perceptron_step": [
        (">= 0", "> 0", "exactly 0 fires"),
        ("target - output", "output - target", "wrong way"),
        ("target - output", "target - weights @ x", "not the sum"),
    ],
    "boundary": [("+ b", "- b", "Solve that for x₂")],
    "third_input": [("x1 * x2", "x1 + x2", "just a weighted sum")],
    "delta_step": [("weights @ x", "np.sign(weights @ x)", "before the threshold"), ("rate * ", "", "rate is missing")],
    "sigmoid_step": [(" * y * (1 - y)", "", "slope, y(1 - y), is missing")],
    "perfect_rate": [("(x @ x)", "np.linalg.norm(x)", "what does it add")],
    "forward": [("exp(-", "exp(", "mind the minus")],
    "backprop": [
        (" * h * (1 - h)", "", "hidden deltas lack"),
        (" * y * (1 - y)", "", "output deltas lack"),
        ("y - target", "target - y", "sign is wrong"),
        ("second[:-1]", "second[1:]", "look at the hidden deltas"),
        ("np.append(x, 1), hidden", "x, hidden", "shape (3, 4)"),
    ],
    "one_layer": [("+= second[-1]", "+= 0", "biases are missing")],
    "triangle": [("[-1, -2, 2]", "[1, 2, -2]", "unit 3 does not fire"), ("-2, 2]", "-1, 2]", "is outside")],
    "stripe": [("[2, 2, -2]", "[1, 1, -1]", "farther from zero")],
    "momentum_step": [("- rate", "+ rate", "uphill")],
    "speed_limit": [("2 /", "1 /", "still converges"), (".max()", ".min()", "already diverges")],
    "whiten": [("centred @ directions / np.sqrt(variances)", "centred / centred.std(axis=0)", "correlation")],
    "count_weights": [(" + 1) *", ") *", "bias too")],
    "mirrored": [(".reshape(30, 32)[:, ::-1]", "[::-1]", "upside down"), ("29 -", "30 -", "hard right is 29")],
    "rebuilt": [(" + mean", "", "Add the mean back"), ("data.mean(axis=0)", "0", "Subtract the mean")],
    "k_means_round": [(".mean(", ".sum(", "sums")],
    "softmax": [(" - sums.max()", "", "overflows")],
    "precision_and_recall": [("    return", "    confusion = confusion.T\n    return", "swapped")],
    "neighbours_vote": [("[:k]", "[-k:]", "farthest")],
    "point_inputs": [(">=", "==", "at least so many"), (" / 2", "", "half")],
    "td_update": [
        ("lambda_ * trace + gradient", "gradient", "TD(0)"),
        ("lambda_ * trace + gradient", "lambda_ * (trace + gradient)", "Fade the old trace first"),
        ("following - now", "now - following", "sign is wrong"),
        (", result]", ", predictions[-1]]", "last step"),
    ],
    "lambda_returns": [
        ("returns[::-1]", "returns", "reverse order"),
        ("[:0:-1]", "[-2::-1]", "next turn's prediction"),
    ],
    "blots": [("[1:25]", "[1:]", "on the bar")],
    "interval": [("1.96 * ", "", "one standard error")],
    "widest": [("1 - w @ positive", "0", "look at the bias")],
    "bill": [("np.maximum(0, ", "(", "no refund")],
    "quadratic_map": [("np.sqrt(2)", "2", "√2")],
    "hopfield_weights": [("np.fill_diagonal(weights, 0)", "", "diagonal"), ("shape[1]", "shape[0]", "not of patterns")],
    "energy_change": [("2 * ", "", "half")],
    "chance_on": [("-2 * ", "-", "doubled")],
    "ring_step": [("np.minimum(apart, len(weights) - apart)", "apart", "chain")],
    "quantisation_error": [("min(axis=1)", "min(axis=0)", "each row of the data")],
}


def mark(name, right="", instead=""):
    """With no more of the lesson than its first code cell, which is what students are promised."""
    (script, cell), names = EXERCISES[name], {}
    script.execute(next(each for each in script.cells if not each.is_prose), names)
    heading, answer = cell.text.split("# Answer")
    assert right in answer
    script.execute(cell._replace(text=f"{heading}# Answer{answer.replace(right, instead)}"), names)
    return check(names[name])


def test_each_lesson_has_two_or_three_and_all_are_tested():
    assert {len(script.exercises) for script in SCRIPTS} == {2, 3}
    assert EXERCISES.keys() == CHECKS.keys() == SLIPS.keys()


@pytest.mark.parametrize("name", EXERCISES)
def test_exercise(name):
    assert mark(name)
    for right, instead, advice in SLIPS[name]:
        wrong = mark(name, right, instead)
        assert not wrong and advice in wrong.message, wrong


@pytest.mark.parametrize(
    ("instead", "advice"),
    [
        ("", "`return` missing"),
        ("return wieghts #", "NameError"),
        ("return 'w' #", "not 'w'"),
        ("return weights[:2] #", "a row of 3 numbers, but returns a row of 2"),
        ("return weights / 0 #", "divided by zero"),
    ],
)
def test_an_answer_that_is_broken_is_told_how(instead, advice):
    assert advice in mark("delta_step", "return ", instead).message


def test_answers_in_another_style_pass():
    def perceptron_step(w, x, t, rate):
        if (sum(w * x) >= 0) != t:
            w += rate * x if t else -rate * x
        return list(w)

    def quadratic_map(a, b):
        return [a * b, b * a, a * a, b * b, a, a, b, b, 1]

    assert check(perceptron_step) and check(quadratic_map)
    with pytest.raises(SettingError, match="uncalled"):
        check(quadratic_map(1, 2))
