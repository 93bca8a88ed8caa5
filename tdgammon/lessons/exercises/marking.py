"""How an answer is tried: on several cases, against the right result and then against the usual slips."""

import copy
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tdgammon.supervised import Model
from tdgammon.vectors import Array

Function = Callable[..., Any]
Case = tuple[Any, ...]
CORE = "the network core"


class Wrong(Exception):
    """The message tells the student why."""


class Unanswered(Exception):
    """The dots are still there."""


class Crashed(Exception):
    """Holds what the student's code raised."""


def _text(values: Any) -> str:
    """A matrix gets lines of its own."""
    if isinstance(values, tuple):
        return (" and " if np.ndim(values[0]) < 2 else "\nand ").join(map(_text, values))
    if not isinstance(values, np.ndarray | float | np.number):
        return repr(values)
    short: Any = {"all": lambda number: f"{number + 0:.4g}"}
    text = np.array2string(np.asarray(values, float), 100, separator=", ", threshold=24, formatter=short)
    return "\n" + textwrap.indent(text, "    ") if np.ndim(values) > 1 else text


def _shape(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if len(shape) > 1 else f"a row of {shape[0]} numbers" if shape else "one number"


def numbers(result: Any, shape: tuple[int, ...] | None) -> Array:
    """A result as an array of this shape, or of any."""
    try:
        array = np.asarray(result, float)
    except TypeError, ValueError:
        raise Wrong(
            f"It should return {_shape(shape) if shape is not None else 'numbers'}, not {result!r:.60}."
        ) from None
    if shape is not None and array.shape != shape:
        raise Wrong(f"It should return {_shape(shape)}, but returns {_shape(array.shape)}.")
    if not np.isfinite(array).all():
        raise Wrong(f"It returns {_text(array)}. Something overflowed, or was divided by zero.")
    return array


def _like(result: Any, wanted: Any) -> tuple[Array, ...]:
    """A result in the parts that the wanted one has."""
    if not isinstance(wanted, tuple):
        return (numbers(result, np.shape(wanted)),)
    if not np.iterable(result) or len(result := list(result)) != len(wanted):
        raise Wrong(f"It should return {len(wanted)} things, with a comma between them.")
    return tuple(numbers(part, np.shape(like)) for part, like in zip(result, wanted, strict=True))


def _agree(parts: tuple[Array, ...], other: Any, tolerance: float) -> bool:
    pairs = zip(parts, other if isinstance(other, tuple) else (other,), strict=True)
    return all(abs(a - b).max() <= tolerance * np.abs(b).max() + 1e-6 for a, b in pairs)


class Answer:
    """A student's function. It gets copies of its arguments, so it may change them."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def __call__(self, *case: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                result = self.function(*copy.deepcopy(case))
        except Exception as error:
            raise Crashed(error) from None
        if result is ...:
            raise Unanswered
        if result is None:
            raise Wrong("It returns nothing. Is a `return` missing?")
        return result

    def compare(
        self, cases: Sequence[Case], right: Function, judge: str, slips: Mapping[str, Function], tolerance: float = 1e-3
    ) -> str:
        """`slips` maps advice to a function with the fault that calls for it."""
        wanted = [right(*case) for case in cases]
        given = [_like(self(*case), each) for case, each in zip(cases, wanted, strict=True)]
        faults = [index for index in range(len(cases)) if not _agree(given[index], wanted[index], tolerance)]
        if not faults:
            return f"It agrees with {judge} on {len(cases)} cases."

        def fits(slip: Function) -> bool:
            return all(_agree(parts, slip(*case), tolerance) for parts, case in zip(given, cases, strict=True))

        advice = next((f"{words}\n" for words, slip in slips.items() if fits(slip)), "")
        first, names = faults[0], inspect.signature(self.function).parameters
        arguments = "".join(f"\n  {name} = {_text(value)}" for name, value in zip(names, cases[first], strict=False))
        raise Wrong(
            f"{advice}It differs on {len(faults)} of {len(cases)} cases, such as:{arguments}\n"
            f"You return {_text(given[first])}\nbut {judge} gives {_text(wanted[first])}"
        )


CHECKS: dict[str, Callable[[Answer], str]] = {}


def exercise(judge: Callable[[Answer], str]) -> Callable[[Answer], str]:
    """Register a check. It returns a word of praise, or raises `Wrong`."""
    CHECKS[judge.__name__] = judge
    return judge


def drawn(case: Callable[[np.random.Generator], Case], count: int = 12) -> list[Case]:
    """Random cases, the same every time."""
    random = np.random.default_rng(0)
    return [case(random) for _ in range(count)]


def tidy(random: np.random.Generator, *shape: int) -> Array:
    """Numbers short enough to work with by hand."""
    return random.normal(size=shape).round(1)


def one_unit(weights: ArrayLike, kind: str) -> Model:
    """From its weights, with the bias last."""
    return Model.from_weights([np.reshape(weights, (-1, 1))], kind)


def sigmoid(sums: Any) -> Any:
    return 1 / (1 + np.exp(-sums))
