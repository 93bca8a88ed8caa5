"""The exercises' checks. Each is named after the function that a student writes, and says what is wrong with it."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tdgammon.errors import SettingError
from tdgammon.lessons.exercises import backgammon, classifying, networks, units, unsupervised  # noqa: F401
from tdgammon.lessons.exercises.marking import CHECKS, Answer, Crashed, Unanswered, Wrong


@dataclass(frozen=True)
class Mark:
    """True if the answer is right. As the last value of a cell, it shows its message."""

    is_right: bool
    message: str

    def __bool__(self) -> bool:
        return self.is_right

    def __repr__(self) -> str:
        return self.message


def check(answer: Callable[..., Any]) -> Mark:
    """Try a student's function."""
    if (name := getattr(answer, "__name__", None)) not in CHECKS:
        raise SettingError(
            "check takes an exercise's function, under its own name and uncalled: check(perceptron_step)"
        )
    try:
        return Mark(True, f"✓ Right. {CHECKS[name](Answer(answer))}")
    except Unanswered:
        return Mark(False, "Not answered yet: write your answer in place of the dots.")
    except Wrong as fault:
        return Mark(False, f"✗ Not yet. {fault}")
    except Crashed as crash:
        error = crash.args[0]
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == name and frame.line]
        place = f"\nThe line is: {own[-1].line}" if own else ""
        return Mark(False, f"✗ Not yet. Your function stopped with {type(error).__name__}: {error}{place}")
