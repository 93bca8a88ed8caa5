"""Stopwatches and inputs that the measurements share."""

import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tdgammon import Position, load_agent
from tdgammon.agents.gnubg import find_gnubg
from tdgammon.evaluation import play_game
from tdgammon.game.dice import new_stream
from tdgammon.game.match import Match
from tdgammon.game.position import Dice

Decision = tuple[Position, Dice]


class Row(NamedTuple):
    """Rates in units a second: ours, and each peer's."""

    job: str
    ours: float
    peers: dict[str, float]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rate(work: Callable[[], object], units: float, repeats: int = 3) -> float:
    """The best of a few runs, so that the first can warm the caches."""
    return units / min(seconds(work) for _ in range(repeats))


def calls_a_second(function: Callable[..., object], arguments: Sequence[tuple[Any, ...]], repeats: int = 3) -> float:
    def call_all() -> None:
        for each in arguments:
            function(*each)

    return rate(call_all, len(arguments), repeats)


def decisions(count: int, seed: int = 1) -> list[Decision]:
    """Turns from the expert's games against itself, forced ones included."""
    expert, rng, position, found = load_agent("expert"), random.Random(seed), Position.start(), list[Decision]()
    while len(found) < count:
        found.append((position, (rng.randint(1, 6), rng.randint(1, 6))))
        position = expert.choose(*found[-1]).result
        position = Position.start() if position.is_over else position
    return found


def played_match(length: int, seed: int, names: tuple[str, str] = ("classic", "expert")) -> Match:
    match, agents = Match(names, length), (load_agent(names[0]), load_agent(names[1]))
    for stream, agent in enumerate(agents):
        agent.seed(seed, stream)
    while not match.is_over:
        play_game(match.new_game(), agents, new_stream(seed, len(match.games)))
    return match


def run_gnubg(*commands: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        script = "\n".join(["set threads 1", *commands, ""])
        return subprocess.check_output([find_gnubg(), "-t", "-q", "-r"], input=script, text=True, env={"HOME": home})


def gnubg_seconds(setup: Sequence[str], command: str) -> float:
    """The time that one command adds to a gnubg session."""
    return seconds(lambda: run_gnubg(*setup, command)) - seconds(lambda: run_gnubg(*setup))
