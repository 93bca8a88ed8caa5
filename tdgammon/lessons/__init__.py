"""Twelve lessons, from one neuron to TD-Gammon. Each is one file whose docstring is the explanation."""

import inspect
import os
from importlib import import_module
from pathlib import Path
from typing import Any

from tdgammon.errors import SettingError, check_choice, check_real, check_whole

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
    "td-lambda": "Learning backgammon from the result alone",
    "neurogammon": "A teacher against self-play",
}


def run_lesson(
    name: str, out: str | os.PathLike[str] = "lessons", quiet: bool = False, **options: Any
) -> dict[str, Any]:
    """Give a lesson, save its pictures in `out`, and return its figures. An option of None keeps its default."""
    from tdgammon.lessons.blackboard import Blackboard

    name = check_choice("the lesson", name.strip().lower().replace("_", "-"), LESSONS)
    module = import_module(f"tdgammon.lessons.{name.replace('-', '_')}")
    parameters = list(inspect.signature(module.run).parameters.values())[1:]
    defaults = {parameter.name: parameter.default for parameter in parameters}
    given = {option: value for option, value in options.items() if value is not None}
    if unknown := given.keys() - defaults.keys():
        raise SettingError(f"the {name} lesson takes --{', --'.join(defaults)}, not --{unknown.pop()}")
    if "task" in given:
        given["task"] = given["task"].lower()
    if "rate" in given:
        given["rate"] = check_real("rate", given["rate"], 1e-9, 1e6)
    for option, least, most in ("seed", 0, 2**32 - 1), ("hidden", 1, 256), ("games", 10, 10**7):
        if option in given:
            given[option] = check_whole(option, given[option], least, most)

    Path(out).mkdir(parents=True, exist_ok=True)
    blackboard = Blackboard(name, Path(out), quiet)
    blackboard.say(inspect.getdoc(module))
    figures = module.run(blackboard, **given)
    blackboard.say("\n" + "\n".join(f"Picture: {path}" for path in blackboard.pictures))
    blackboard.say(
        "To experiment, change any of: "
        + " ".join(f"--{option} {value}" for option, value in (defaults | given).items())
    )
    return {"lesson": name, **figures, "pictures": list(map(str, blackboard.pictures))}
