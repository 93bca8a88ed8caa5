"""The errors that bad input raises. The command line prints each as one message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import cast


class TDGammonError(ValueError):
    """Something that the caller supplied is wrong, and the message says what."""


class PositionError(TDGammonError):
    """A position, an ID or a roll that cannot occur."""


class PlayError(TDGammonError):
    """A play that cannot be made."""


class UnreadablePlayError(PlayError):
    """Text that is not move notation."""


class IllegalPlayError(PlayError):
    """A play that the rules forbid."""


class AmbiguousPlayError(PlayError):
    """Notation that fits more than one legal play."""


class CheckpointError(TDGammonError):
    """A file that is missing, damaged or not one of ours."""


class MatchFileError(TDGammonError):
    """A match file that cannot be read. The message names the file, and the game and line if there is one."""


class AgentError(TDGammonError):
    """An agent that cannot be loaded, or that failed during a game."""


class SettingError(TDGammonError):
    """A setting outside its range."""


class DataError(TDGammonError):
    """Arrays that a network cannot learn from."""


class ActionError(TDGammonError):
    """An environment was stepped with an action that it cannot take."""


class DivergenceError(TDGammonError):
    """Learning blew up."""


class MissingExtraError(TDGammonError, ImportError):
    """A feature needs a package that tdgammon does not install unasked."""


@contextmanager
def needs_extra(feature: str, package: str) -> Iterator[None]:
    """Wraps the imports of an optional package, which is named as pip knows it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"{feature} needs {package}: run `pip install {package}`") from error


def check_whole(name: str, value: object, least: int, most: int) -> int:
    """Return `value` as an int if it is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise SettingError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def check_real(name: str, value: object, least: float, most: float) -> float:
    """Return `value` as a float if it is a number from `least` to `most`."""
    if not isinstance(value, Real) or not least <= cast(float, value) <= most:
        raise SettingError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def check_choice[Choice](name: str, value: Choice, choices: Iterable[Choice]) -> Choice:
    """Return `value` if it is one of the choices."""
    if value not in list(choices):
        raise SettingError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value
