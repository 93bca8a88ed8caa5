"""Calling a user's batched function, in numpy, PyTorch or JAX, without importing any of them."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from tdgammon.agents.custom import explained
from tdgammon.errors import AgentError, check_whole
from tdgammon.vectors import Array

MAX_BATCH = 2**20
# No answer has so many outputs that a batch this small could be mistaken for them.
_LEAST_BATCH = 8
_one_at_a_time = threading.RLock()


def as_numbers(answer: Any) -> Array:
    """An array from any library and device. A PyTorch tensor leaves its gradient behind."""
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu()
        answer = (answer.float() if answer.is_floating_point() else answer).numpy()
    array = np.asarray(answer)
    if array.dtype.kind in "OUSc":
        raise TypeError("not real numbers")
    return array if array.dtype.kind in "iub" else array.astype(np.float32, copy=False)


def is_module(function: object) -> bool:
    return "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module)


@contextmanager
def _on_arrays(module: Any) -> Iterator[Callable[..., Any]]:
    """A PyTorch module as a function of arrays: on its own device, without gradients, and not in training mode."""
    torch = sys.modules["torch"]
    weights = next((each for each in module.parameters() if each.is_floating_point()), None)

    def tensor(array: Array) -> Any:
        given = torch.from_numpy(array)
        if weights is None:
            return given
        return given.to(weights.device, weights.dtype if given.is_floating_point() else None)

    learning = [part for part in module.modules() if part.training]
    try:
        for part in learning:
            part.training = False
        with torch.no_grad():
            yield lambda *arrays: module(*map(tensor, arrays))
    finally:
        for part in learning:
            part.training = True


class BatchedFunction:
    """The function sees at most `batch_size` rows at once.

    Fewer are repeated up to a power of two, because JAX and `torch.compile` compile again for each new shape.
    """

    def __init__(self, agent: str, function: Callable[..., Any], batch_size: int, thread_safe: bool) -> None:
        if not callable(function):
            raise AgentError(f"{agent} needs a function of a batch of inputs, not {function!r:.60}")
        self.agent, self.function, self.thread_safe = agent, function, bool(thread_safe)
        self.batch_size = check_whole("batch_size", batch_size, _LEAST_BATCH, MAX_BATCH)

    def _answer(self, function: Callable[..., Any], arguments: tuple[Array, ...]) -> Array:
        try:
            answer = function(*arguments)
        except Exception as error:
            given = f"a numpy array of {arguments[0].dtype} {list(arguments[0].shape)}"
            raise AgentError(f"{self.agent} failed on {given}: {explained(error)}") from error
        try:
            return as_numbers(answer)
        except (TypeError, ValueError, RuntimeError) as error:
            raise AgentError(
                f"{self.agent} must return one array of numbers, not {type(answer).__name__} {answer!r:.60}"
            ) from error

    def __call__(
        self, rows: Array, prepare: Callable[[Array], tuple[Array, ...]], widths: tuple[int, ...], wanted: str
    ) -> Array:
        """The answers for some rows, of which `prepare` makes the arguments. Each is a number, or `widths` of them."""
        answers: list[Array] = []
        with (
            nullcontext() if self.thread_safe else _one_at_a_time,
            _on_arrays(self.function) if is_module(self.function) else nullcontext(self.function) as function,
        ):
            for first in range(0, len(rows), self.batch_size):
                count = len(part := rows[first : first + self.batch_size])
                size = min(max(1 << (count - 1).bit_length(), _LEAST_BATCH), self.batch_size)
                part = part if size == count else part.take(np.arange(size), 0, mode="wrap")
                answer = self._answer(function, prepare(part))
                if answer.shape not in [(size,), *((size, width) for width in widths)]:
                    raise AgentError(f"{self.agent} returned shape {list(answer.shape)} for {size} rows, not {wanted}")
                # A copy, since the function may write its next answer over this one.
                answers.append(answer[:count].reshape(count, -1).copy())
        if len({answer.shape[1] for answer in answers}) > 1:
            raise AgentError(f"{self.agent} returned rows of different lengths from one batch to the next")
        return answers[0] if len(answers) == 1 else np.concatenate(answers)
