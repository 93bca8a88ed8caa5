"""What Ray costs: `python -m benchmarks.cluster`, on Linux.

Each job runs on two threads, and on a loopback cluster of two one-core machines. The processor time that the commanding
machine spends on a job cannot be shared out, so the job's whole time over that is how many cores it can keep busy.
"""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.timing import played_match, seconds
from tdgammon import analyze, evaluate, league, sweep, train
from tdgammon.cluster import connect
from tdgammon.formats.mat_writer import format_match
from tdgammon.text import table
from tests.loopback_cluster import loopback_cluster

AGENTS = ["classic", "expert", "pubeval", "random"]
EXPERT: dict[str, Any] = {"start": "expert", "cube_share": 0, "evaluations": False}
# Each takes a scale, which is small for warming up, and where to run.
JOBS: dict[str, Callable[..., object]] = {
    "evaluate classic, 200,000 games": lambda scale, **where: evaluate("classic", games=int(200_000 * scale), **where),
    "evaluate expert@1 --cube, 400 games": lambda scale, **where: evaluate(
        "expert@1", games=int(400 * scale), cube=True, **where
    ),
    "league of four, 10,000 games a pair": lambda scale, **where: league(AGENTS, games=int(10_000 * scale), **where),
    "sweep, 4 runs of 50,000 games": lambda scale, **where: sweep(games=int(50_000 * scale), seeds=4, **where),
    "analyze, 8 matches to 5": lambda scale, **where: analyze("." if scale == 1 else "0.mat", **where),
    "train --preset expert, 512 games": lambda scale, **where: train(
        "expert", games=int(512 * scale), **EXPERT, **where
    ),
}


def _processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _timed(job: Callable[..., object], processes: list[int], **where: object) -> tuple[float, float]:
    """Seconds on the clock, and of these processes' own time."""
    job(0.02, **where)
    before = sum(map(_processor_seconds, processes))
    return seconds(lambda: job(1, **where)), sum(map(_processor_seconds, processes)) - before


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback_cluster([1, 1]) as cluster:
        for number in range(8):
            Path(f"{number}.mat").write_text(format_match(played_match(5, number)))
        evaluate("classic", games=2)
        started = time.perf_counter()
        evaluate("classic", games=2, ray=cluster.address)
        print(f"Joining the cluster and starting a worker: {time.perf_counter() - started:.1f} s", flush=True)
        with connect(cluster.address) as workers:
            processes = [os.getpid(), workers._relay.pid]
        for name, job in JOBS.items():
            here, work = _timed(job, processes[:1], threads=2)
            there, commanding = _timed(job, processes, ray=cluster.address)
            rows.append(
                (
                    name,
                    f"{here:.1f}",
                    f"{there:.1f}",
                    f"{there / here - 1:+.0%}",
                    f"{work:.1f}",
                    f"{commanding:.2f}",
                    f"{work / commanding:.0f}",
                )
            )
    print(table(("Job", "Threads, s", "Ray, s", "Overhead", "Work, core-s", "Commanding, core-s", "Cores"), rows))


if __name__ == "__main__":
    main()
