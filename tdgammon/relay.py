"""The one module that calls Ray. It runs as a process of its own, and answers requests on its standard input.

Ray ends a program without a word when the cluster goes, and writes to its output. Here that harms nobody.
It only ever joins a cluster that is running. Starting one would start Ray's usage reports and its cloud probes.
"""

import os
import pickle
import sys
from collections import deque
from typing import Any

import numpy as np

RETRIES = 5
SECONDS_TO_CONNECT = 10
_SECONDS_TO_WAIT = 0.2
_SETTINGS = {
    # Otherwise Ray swaps a loopback address for the one that routes to a public DNS server. Despite its name, this
    # changes nothing else for a program that joins a cluster.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Left alone, it tries to connect for many minutes.
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": str(SECONDS_TO_CONNECT),
    "RAY_gcs_server_request_timeout_seconds": str(SECONDS_TO_CONNECT),
}


def _work(*arguments: Any) -> Any:
    from tdgammon.shipping import do_tasks

    return do_tasks(*arguments)


class _Relay:
    def join(self, address: str) -> str:
        """Returns the head's address."""
        import ray

        try:
            ray.init(address, log_to_driver=False)
        except ConnectionError:
            raise ConnectionError(
                "check that it is running, that this machine is one of its own, and the token"
            ) from None
        self.ray, self.calls = ray, deque[Any]()
        return str(ray.get_runtime_context().gcs_address)

    def machines(self) -> list[int]:
        """The cores of each."""
        return [int(node["Resources"].get("CPU", 0)) for node in self.ray.nodes() if node["Alive"]]

    def begin(self, label: object, job: bytes, cores: int) -> None:
        # As an array, the job is copied once to each machine, and its workers share the memory.
        self.common = label, self.ray.put(np.frombuffer(job, np.uint8)), cores
        self.work = self.ray.remote(num_cpus=cores, max_retries=RETRIES)(_work)

    def submit(self, tasks: bytes) -> None:
        self.calls.append(self.work.remote(*self.common, tasks))

    def collect(self) -> Any:
        """The answer to the oldest call, or None if it does not come soon."""
        if self.ray.wait([self.calls[0]], timeout=_SECONDS_TO_WAIT)[0]:
            return self.ray.get(self.calls.popleft())
        return None


def main() -> None:
    """Each request is a method's name and its arguments. Each answer is a result, and what went wrong if anything."""
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    relay, answers = _Relay(), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        try:
            answer: tuple[Any, str | None] = getattr(relay, method)(*arguments), None
        except Exception as error:
            cause = getattr(error, "cause", None) or error  # A worker's error comes wrapped in its traceback.
            answer = None, " ".join(str(cause).split()) or repr(cause)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
