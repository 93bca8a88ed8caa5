"""Whole commands on all cores: seconds with an empty compile cache, seconds with a full one, and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import played_match
from tdgammon.formats.mat_writer import format_match
from tdgammon.lessons import LESSONS

START = "4HPwATDgc/ABMA"
COLD_AND_WARM = [
    "--help",
    "train",
    "evaluate classic",
    "play --seed 0",  # With these dice the expert moves first.
    f"hint {START} 31",
    "analyze 0.mat",
    "lesson perceptron",
]
WARM = [
    f"hint {START} 31 --rollout 360",
    "train --games 2000000",
    "train --preset expert --minutes 1",
    "evaluate classic --games 100000",
    "evaluate classic --games 1000000",
    "analyze --agent expert (50 files)",
    "analyze --agent expert (500 files)",
    *(f"lesson {name}" for name in LESSONS if name != "perceptron"),
]


def _run(line: str, folder: str, cache: str | None = None) -> tuple[float, float]:
    """Seconds and megabytes. `play` is timed to its first prompt, where it leaves, because its input is empty."""
    line, _, files = line.partition(" (")
    arguments = [*line.split(), *(f"{number}.mat" for number in range(int(files.split()[0]) if files else 0))]
    environment, quiet = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {}), subprocess.DEVNULL
    # A child's peak counts the memory of the process that forked it, so a small one does the forking.
    launcher = "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
    launcher += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "tdgammon", *arguments]
    streams, started = {"stdin": quiet, "stdout": subprocess.PIPE, "stderr": quiet}, time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, **streams) as process:
        printed = [(time.perf_counter() - started, text) for text in process.stdout]
    if process.returncode:
        sys.exit(f"tdgammon {line} failed")
    seconds, kilobytes = printed[-1]
    return next((at for at, text in printed if b"Your move" in text), seconds), int(kilobytes) / 1024


def commands() -> Iterator[str]:
    yield "| Command | Cold, s | Warm, s | Peak MB |\n|---|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as folder:
        for number in range(500):
            Path(folder, f"{number}.mat").write_text(format_match(played_match(5, number)))
        for line in COLD_AND_WARM:
            with tempfile.TemporaryDirectory() as cache:
                (cold, cold_memory), (warm, memory) = _run(line, folder, cache), _run(line, folder, cache)
            yield f"| `{line}` | {cold:.1f} | {warm:.1f} | {memory:.0f} ({cold_memory:.0f} cold) |"
        for line in WARM:
            warm, memory = _run(line, folder)
            yield f"| `{line}` | | {warm:.1f} | {memory:.0f} |"
