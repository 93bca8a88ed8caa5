"""Spreading work over threads. Kernels release the GIL, so ordinary threads use every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tdgammon.errors import check_whole

MAX_THREADS = 256

Task = TypeVar("Task")
Result = TypeVar("Result")


class PerThread(threading.local):
    """Working space that each thread builds for itself, and that a copy or a pickle leaves behind."""

    def once(self, name: str, build: Callable[[], Result]) -> Result:
        """What `build` gave when this thread first asked for `name`."""
        built: dict[str, Result] = self.__dict__
        if name not in built:
            built[name] = build()
        return built[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return PerThread, ()


def thread_count(threads: int | None) -> int:
    """The number asked for, checked, or else that of the cores that this process may use."""
    if threads is not None:
        return check_whole("threads", threads, 1, MAX_THREADS)
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, MAX_THREADS)


def in_order(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """Like `map` on several threads. Few tasks wait at a time, so memory stays flat and Ctrl-C acts soon."""
    if threads == 1:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(work, task))
            if len(waiting) > 4 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
