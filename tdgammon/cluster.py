"""The cores of a Ray cluster as workers, reached through `relay.py`."""

import os
import pickle
import re
import socket
import subprocess
import sys
import time
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from tdgammon.errors import SettingError, TDGammonError, needs_extra
from tdgammon.interrupts import SHIELDED, Stop
from tdgammon.parallel import MAX_THREADS
from tdgammon.relay import SECONDS_TO_CONNECT
from tdgammon.shipping import pack, source_digest, unpack

# Short tasks go in batches of about this length, so that Ray's cost for each call stays small beside them.
_SECONDS_A_BATCH, _LARGEST_BATCH = 0.25, 32
_BATCHES_AHEAD = 4
_SECONDS_BETWEEN_COUNTS = 2

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):([0-9]{1,5})", re.ASCII)


class ClusterError(TDGammonError):
    """A cluster that cannot be reached, or that cannot do the work."""


def _knock(address: str) -> None:
    """Raise unless something listens there. Ray is slow to find that nothing does."""
    if not (found := _ADDRESS.fullmatch(address)) or not 0 < int(found[2]) < 2**16:
        raise SettingError(f"--ray takes a cluster's HOST:PORT, such as 10.0.0.5:6379, or auto, not {address!r}")
    try:
        socket.create_connection((found[1].strip("[]"), int(found[2])), SECONDS_TO_CONNECT).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ClusterError(f"cannot reach the Ray cluster at {address}: {reason}") from None


def _end(relay: subprocess.Popen[bytes]) -> None:
    """Ray then stops whatever the relay had begun."""
    relay.kill()
    # Not for long, since a command has only a moment after Ctrl-C.
    with suppress(subprocess.TimeoutExpired, OSError):
        relay.communicate(timeout=0.1)


class Cluster:
    """See `Workers`. It does one `map` at a time. A task whose worker or machine dies is done again on another."""

    is_local = False

    def __init__(self, address: str) -> None:
        if address != "auto":
            _knock(address)
        self._relay = subprocess.Popen(
            [sys.executable, "-m", "tdgammon.relay"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **SHIELDED,
        )
        self.close, self.address, self.calls = weakref.finalize(self, _end, self._relay), address, 0
        self.address = self._ask("join", address, failure="cannot be joined")
        self.count_cores()

    def _ask(self, *request: object, failure: str = "failed") -> Any:
        assert self._relay.stdin and self._relay.stdout
        try:
            pickle.dump(request, self._relay.stdin)
            self._relay.stdin.flush()
            answer, reason = pickle.load(self._relay.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            reason = "the connection was lost"
        if reason:
            self.close()
            raise ClusterError(f"the Ray cluster at {self.address} {failure}: {reason.rstrip('.')}")
        return answer

    def count_cores(self, needed: int = 1) -> None:
        """Machines may come and go during a job."""
        _knock(self.address)
        self._machines = [cores for cores in self._ask("machines") if cores >= needed]
        self._counted_at = time.monotonic()
        if not self._machines:
            raise ClusterError(f"the Ray cluster at {self.address} has no machine with the cores for a task")

    def cores_each(self, tasks: int) -> int:
        shares = range(min(max(self._machines), MAX_THREADS), 1, -1)
        return next((share for share in shares if self._places(share) >= tasks), 1)

    def _places(self, cores: int) -> int:
        return max(sum(machine // cores for machine in self._machines), 1)

    def _collect(self, cores: int, stop: Stop | None) -> tuple[list[Any], float]:
        answer = None
        while not answer:
            if stop:
                stop.check()
            if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
                self.count_cores(cores)
            answer = self._ask("collect")
        self.calls -= 1
        if isinstance(results := unpack(answer[0]), Exception):
            raise results
        return results, answer[1]

    def map[Task, Result](
        self, job: Callable[[Task], Result], tasks: Iterable[Task], cores: int = 1, stop: Stop | None = None
    ) -> Iterator[Result]:
        remaining, size = iter(tasks), 1
        self._ask("begin", (source_digest(), uuid.uuid4().hex), pack(job), cores)
        while True:
            while self.calls < _BATCHES_AHEAD * self._places(cores) and (batch := list(islice(remaining, size))):
                self.calls += 1
                self._ask("submit", pack(batch))
            if not self.calls:
                return
            results, seconds = self._collect(cores, stop)
            size = min(1 + int(_SECONDS_A_BATCH / (seconds + 1e-6)), 2 * size, _LARGEST_BATCH)
            yield from results


# A connection is kept for the program's next job, because its workers take seconds to start.
_idle: dict[tuple[int, str], Cluster] = {}


def _still_connected(cluster: Cluster | None) -> Cluster | None:
    with suppress(ClusterError):
        if cluster:
            cluster.count_cores()
        return cluster
    return None


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    with needs_extra("--ray", "ray"):
        import ray  # noqa: F401

    address = str(address).strip()
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    key = os.getpid(), address
    cluster = _still_connected(_idle.pop(key, None)) or Cluster(address)
    try:
        yield cluster
    except BaseException:
        cluster.close()
        raise
    if cluster.calls:
        cluster.close()
    else:
        _idle[key] = cluster
