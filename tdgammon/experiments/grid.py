"""The grid of a sweep: each setting's values, as typed or as Python gives them, and all their combinations."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from tdgammon.errors import SettingError, check_choice

MAX_RUNS = 10_000

Grid = Mapping[str, Any] | Sequence[str] | str

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def _whole(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.split("[xX×-]", text)))


def _flag(text: str) -> bool:
    return _FLAGS[text.lower()]


# How each setting's text is read, and what it should look like.
_READERS: dict[str, tuple[Callable[[str], object], str]] = {
    **dict.fromkeys(("preset", "inputs"), (str.lower, "a name")),
    "start": (str, "a network"),
    "hidden": (_sizes, "sizes such as 40 or 256x128"),
    **dict.fromkeys(("games", "learners", "games_per_round"), (_whole, "whole numbers")),
    **dict.fromkeys(
        ("minutes", "lambda", "alpha", "cube_share", "momentum", "output_rate", "weight_decay"), (float, "numbers")
    ),
    **dict.fromkeys(("traces", "anneal", "tuned_init"), (_flag, "yes or no")),
}


def _typed(words: Iterable[str]) -> list[tuple[str, Any]]:
    """From words such as `lambda=0,0.4`. A space after a comma has made two words of one."""
    settings: list[tuple[str, Any]] = []
    for word in words:
        name, equals, values = word.partition("=")
        if equals:
            settings.append((name, []))
        elif not settings:
            raise SettingError(f"a sweep's settings look like lambda=0,0.4,0.7, not {word!r}")
        settings[-1][1].extend(filter(None, map(str.strip, (values if equals else name).split(","))))
    return settings


def _value(name: str, value: object) -> object:
    if not isinstance(value, str):
        return os.fspath(value) if isinstance(value, os.PathLike) else np.array(value, object).tolist()
    read, wanted = _READERS[name]
    try:
        return read(value)
    except ValueError, KeyError:
        raise SettingError(f"{name} takes {wanted}, not {value!r}") from None


def as_text(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, list | tuple):
        return "x".join(map(str, value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def read_grid(grid: Grid) -> dict[str, list[Any]]:
    """Each setting's distinct values, under its name on the command line."""
    given = grid.items() if isinstance(grid, Mapping) else _typed(grid.split() if isinstance(grid, str) else grid)
    settings: dict[str, list[Any]] = {}
    for typed, values in given:
        name = str(typed).strip().lower().replace("-", "_").strip("_")
        if name in ("seed", "seeds"):
            raise SettingError("every setting is run with each seed: say how many with --seeds")
        if check_choice("a sweep's setting", name, _READERS) in settings:
            raise SettingError(f"{name} is given twice")
        listed = values if np.iterable(values) and not isinstance(values, str) else [values]
        settings[name] = list({as_text(value): value for value in (_value(name, each) for each in listed)}.values())
        if not settings[name]:
            raise SettingError(f"{name} has no values")
    return settings


def cells(settings: Mapping[str, list[Any]], seeds: int) -> list[dict[str, Any]]:
    if (runs := seeds * math.prod(map(len, settings.values()))) > MAX_RUNS:
        raise SettingError(f"that makes {runs:,} runs, and a sweep has at most {MAX_RUNS:,}")
    return [dict(zip(settings, values, strict=True)) for values in product(*settings.values())]
