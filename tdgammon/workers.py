"""Where tasks run: on this machine's threads, or on a Ray cluster. Either is an ordered `map` of a job over tasks.

A result must follow from the job and its task alone. Then it does not matter where a task runs, or how often.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from tdgammon.errors import SettingError
from tdgammon.interrupts import Stop
from tdgammon.parallel import in_order, thread_count


class Workers(Protocol):
    is_local: bool  # Whether tasks see this process's objects and files.

    def cores_each(self, tasks: int) -> int:
        """The share of the cores that each of so many tasks can have."""

    def map[Task, Result](
        self, job: Callable[[Task], Result], tasks: Iterable[Task], cores: int = 1, stop: Stop | None = None
    ) -> Iterator[Result]:
        """The results in order. Each task has `cores` to itself. `stop` ends the wait for those that cannot see it."""


class Threads:
    is_local = True

    def __init__(self, threads: int | None = None) -> None:
        self.count = thread_count(threads)

    def cores_each(self, tasks: int) -> int:
        return max(self.count // max(tasks, 1), 1)

    def map[Task, Result](
        self, job: Callable[[Task], Result], tasks: Iterable[Task], cores: int = 1, stop: Stop | None = None
    ) -> Iterator[Result]:
        return in_order(job, tasks, max(self.count // cores, 1))


def open_workers(threads: int | None, ray: str | None) -> AbstractContextManager[Workers]:
    """The cluster at the address `ray`, or else threads."""
    if ray is None:
        return nullcontext(Threads(threads))
    if threads is not None:
        raise SettingError("with --ray the cluster's cores do the work, so leave out --threads")
    from tdgammon.cluster import connect

    return connect(ray)
