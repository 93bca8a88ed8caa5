"""The course, from one neuron to TD-Gammon. Each lesson is a script in `course/`, given as a command or a notebook."""

import os
from pathlib import Path
from typing import Any

from tdgammon.errors import DivergenceError, SettingError, check_choice, check_real, check_whole
from tdgammon.files import replacing
from tdgammon.lessons.script import Script, plain

LESSONS = {
    "mcculloch-pitts": "Logic from threshold units with hand-set weights",
    "hebb": "Weights that grow when both ends fire",
    "perceptron": "Learning from mistakes, and the limit of one unit",
    "delta-rule": "Least squares, one sample at a time",
    "backprop": "A hidden layer solves XOR",
    "regions": "What hidden units carve out",
    "descent": "Ways down a narrow valley",
    "alvinn": "Steering a car from a picture of the road",
    "autoencoder": "Learning without a teacher: codes and clusters",
    "classifiers": "Testing fairly, beside trees, neighbours and SVMs",
    "td-lambda": "TD-Gammon: learning backgammon from the result alone",
    "neurogammon": "A teacher against self-play",
    "svm": "The widest margin, and a map that bends it",
    "hopfield": "Memories as valleys of an energy, and a Boltzmann machine",
    "kohonen": "A map that organises itself",
}
_GATES = "and", "or", "nand", "nor", "xor"
_TASKS = {
    "mcculloch-pitts": ("all", "and", "or", "not", "and-not"),
    "perceptron": ("example", *_GATES, "two-of-three", "t-or-h"),
}


def _flag(option: str) -> str:
    return f"--{option.rstrip('_')}"


def _open(name: str, options: dict[str, Any]) -> tuple[str, Script, dict[str, Any]]:
    """The lesson's proper name, its source, and all its settings, checked."""
    name = check_choice("the lesson", name.strip().lower().replace("_", "-"), LESSONS)
    script = Script(name)
    given = {option: value for option, value in options.items() if value is not None}
    if unknown := given.keys() - script.defaults.keys():
        raise SettingError(
            f"the {name} lesson takes {', '.join(map(_flag, script.defaults))}, not {_flag(min(unknown))}"
        )
    if "task" in given:
        given["task"] = check_choice("the task", given["task"].strip().lower(), _TASKS.get(name, _GATES))
    for option, low, high in ("rate", 1e-9, 1e6), ("lambda_", 0, 1):
        if option in given:
            given[option] = check_real(option.rstrip("_"), given[option], low, high)
    for option, least, most in ("seed", 0, 2**32 - 1), ("hidden", 1, 256), ("games", 10, 10**7):
        if option in given:
            given[option] = check_whole(option, given[option], least, most)
    return name, script, script.defaults | given


def run_lesson(
    name: str, out: str | os.PathLike[str] = "lessons", quiet: bool = False, **options: Any
) -> dict[str, Any]:
    """Give a lesson, save its pictures in `out`, and return its figures. An option of None keeps its default."""
    from tdgammon.lessons.blackboard import Blackboard

    name, script, settings = _open(name, options)
    Path(out).mkdir(parents=True, exist_ok=True)
    with Blackboard(name, Path(out), quiet).in_use() as blackboard:
        names: dict[str, Any] = {"__name__": "__main__", "print": blackboard.say}
        try:
            for cell in script.with_settings(settings):
                if cell.tag == "exercise":
                    continue
                if cell.is_prose:
                    blackboard.explain(plain(cell.text))
                else:
                    script.execute(cell, names)
        except DivergenceError:
            # The core would name the rate and the epoch of one call, which need not be the lesson's.
            raise DivergenceError(f"learning diverged: try a rate below {settings['rate']:g}") from None
    changes = " ".join(f"{_flag(option)} {value}" for option, value in settings.items())
    blackboard.explain(
        f"For the code and {len(script.exercises)} exercises: tdgammon lesson {name} --notebook\n"
        f"To experiment, change any of: {changes}"
    )
    return {"lesson": name, **names["figures"], "pictures": list(map(str, blackboard.pictures))}


def write_notebook(name: str, out: str | os.PathLike[str] = "lessons", answers: bool = False, **options: Any) -> Path:
    """Save a lesson as a notebook in `out`, with these settings. It never replaces a notebook that differs."""
    name, script, settings = _open(name, options)
    path, content = Path(out) / f"{name}{'-answers' * answers}.ipynb", script.notebook(settings, answers).encode()
    if path.exists() and path.read_bytes() != content:
        raise SettingError(f"{path} already exists, and may hold your work: move it, or give another --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
    return path
