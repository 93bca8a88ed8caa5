"""Jobs as bytes, and doing them on another machine.

A network travels as its weights, so workers need none of the user's files. Only what `pack` wrote is unpacked.
"""

import hashlib
import io
import os
import pickle
import socket
import time
from collections.abc import Callable
from functools import cache
from glob import glob
from pathlib import Path
from typing import Any

from tdgammon.agents import Agent, CompiledAgent, GnubgAgent, NetworkAgent, Opponent
from tdgammon.errors import AgentError, SettingError, TDGammonError
from tdgammon.network.model import Network
from tdgammon.parallel import using_threads
from tdgammon.vectors import Array

unpack = pickle.loads

# On a worker, by its key. It keeps its agents and their working space from task to task.
_current_job: dict[str, Callable[[Any], Any]] = {}


def _network(sizes: tuple[int, ...], units: tuple[str, ...], weights: Array) -> Network:
    network = Network(sizes, units)
    network.layers.weights[:] = weights
    return network


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Working space stays behind, and is laid out afresh for the processor that receives it."""
        if type(value) is Network:
            return _network, (value.sizes, value.units, value.layers.weights)
        if type(value) is NetworkAgent:
            return NetworkAgent, (value.name, value.brain, value.plies, value.cuts, value.rolls_out)
        return NotImplemented


def pack(value: object) -> bytes:
    _Packer(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


def for_shipping(given: object, agent: Agent) -> object:
    """What stands for `agent`, which was loaded from `given`. A user's own goes by name, for each worker to import."""
    if type(agent) in (NetworkAgent, CompiledAgent, Opponent, GnubgAgent):
        return agent
    if not isinstance(given, str):
        raise AgentError(f"{agent.name} cannot be sent to a cluster as an object: give it as package.module:name")
    return given


@cache
def source_digest() -> str:
    """A hash of the whole package's code, which must be the same on every machine."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in sorted(name.replace(os.sep, "/") for name in glob("**/*.py", root_dir=package, recursive=True)):
        digest.update((package / name).read_text("utf-8").encode())
    return digest.hexdigest()


def do_tasks(label: tuple[str, str], job: Array, cores: int, tasks: bytes) -> tuple[bytes, float]:
    """On a worker: some tasks' packed results or their error, and the seconds that each took.

    `label` has the sender's `source_digest`, and a key for the job.
    """
    digest, key = label
    try:
        if digest != source_digest():
            raise SettingError("its tdgammon differs from this one. Install the same on every machine")
        if key not in _current_job:
            _current_job.clear()
            _current_job[key] = unpack(job.data)
        started = time.perf_counter()
        with using_threads(cores):
            results = list(map(_current_job[key], unpack(tasks)))
        return pack(results), (time.perf_counter() - started) / len(results)
    except TDGammonError as error:
        return pack(type(error)(f"on the worker {socket.gethostname()}: {error}")), 0
