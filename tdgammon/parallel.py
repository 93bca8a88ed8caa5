"""Spreading work over threads. Kernels release the GIL, so ordinary threads use every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from tdgammon.errors import check_whole

MAX_THREADS = 256


class PerThread(threading.local):
    """Working space that each thread builds for itself, and that a copy or a pickle leaves behind."""

    def once[Result](self, name: str, build: Callable[[], Result]) -> Result:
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
    return min(os.process_cpu_count() or 1, MAX_THREADS)


class _Role(threading.local):
    threads: int | None = None  # How many `spread` may use from this thread, if not one for each core.
    abandoned: threading.Event | None = None  # Set once nobody is waiting for this worker's result.


_role = _Role()


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Limit `spread` inside this block. None leaves it as it is."""
    before, _role.threads = _role.threads, _role.threads if threads is None else thread_count(threads)
    try:
        yield
    finally:
        _role.threads = before


def _become_worker(abandoned: threading.Event | None = None) -> None:
    _role.threads, _role.abandoned = 1, abandoned


def stop_if_abandoned() -> None:
    """Long work calls this now and then, since Ctrl-C reaches only the main thread."""
    if _role.abandoned and _role.abandoned.is_set():
        raise CancelledError


def in_order[Task, Result](work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """Like `map` on several threads, each task on one. Few tasks wait at a time, so memory stays flat."""
    if threads == 1:
        for task in tasks:
            with using_threads(1):
                result = work(task)
            yield result
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_become_worker, initargs=(abandoned,))
    waiting: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(work, task))
            if len(waiting) > 12 * threads:  # Enough that one slow task leaves no thread idle.
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


@cache
def _standing_pool(process: int) -> ThreadPoolExecutor:
    """Threads that outlive a call, and so keep their working space. A forked child needs its own."""
    return ThreadPoolExecutor(thread_count(None), initializer=_become_worker)


def spread[Task](work: Callable[[Task], object], tasks: Sequence[Task]) -> None:
    """Do the short tasks of one decision on all cores, or on this thread alone if it is one worker of many."""
    remaining = deque(tasks)

    def take_tasks() -> None:
        try:
            while True:
                stop_if_abandoned()
                try:
                    task = remaining.popleft()
                except IndexError:
                    return
                work(task)
        finally:
            remaining.clear()

    count = min(thread_count(_role.threads), len(tasks)) if len(tasks) > 1 else 1
    helpers = [_standing_pool(os.getpid()).submit(take_tasks) for _ in range(count - 1)]
    take_tasks()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
