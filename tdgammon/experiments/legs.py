"""Training many saved runs to their ends, side by side.

On a cluster a run goes in legs. A worker gets its `resume.npz`, trains for a while and sends back the folder's files.
So the machines share no disk, and one that is lost costs only its leg.
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tdgammon.errors import DivergenceError
from tdgammon.files import replacing
from tdgammon.interrupts import Stop, deferred_interrupt
from tdgammon.parallel import stop_if_abandoned
from tdgammon.training.run import TRAINERS, TrainingInterrupted, one_blas_thread, resume
from tdgammon.training.run_folder import RESUME, Progress, read_progress
from tdgammon.training.settings import Settings
from tdgammon.workers import Workers

DIVERGED = "diverged.txt"
SAVES_A_LEG = 10

# Told of a run's folder, and how much of it is done.
Reporter = Callable[[Path, float], None]


class _Leg(NamedTuple):
    saved: bytes
    saves: float  # Its length, in the trainer's times between saves.
    options: dict[str, int | bool]


def share_done(run: Path) -> float:
    """It is 1 only once there is nothing left to do."""
    if (run / DIVERGED).exists():
        return 1
    settings, progress = read_progress(run)
    is_scored = bool(progress.log) and progress.log[-1]["games"] == progress.games
    return min(settings.progress(progress.games, progress.seconds), 1 if is_scored else 0.999)


def _train(run: Path, options: dict[str, int | bool], watch: Callable[[Settings, Progress], None]) -> None:
    """A run that diverges is a result, and no reason to stop the others."""
    try:
        resume(run, watch=watch, **options)  # type: ignore[arg-type]
    except DivergenceError as error:
        (run / DIVERGED).write_text(str(error).partition(". ")[0] + "\n", "utf-8")


def _train_here(options: dict[str, int | bool], stop: Stop, report: Reporter, run: Path) -> None:
    def watch(settings: Settings, progress: Progress) -> None:
        stop.check()
        stop_if_abandoned()
        report(run, settings.progress(progress.games, progress.seconds))

    try:
        if not stop.is_set():
            _train(run, options, watch)
    except TrainingInterrupted:
        stop.set()


def _train_elsewhere(leg: _Leg) -> dict[str, bytes]:
    started = time.monotonic()

    def watch(settings: Settings, _: Progress) -> None:
        if time.monotonic() - started > leg.saves * TRAINERS[settings.preset].seconds_between_saves:
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory(prefix="tdgammon-") as name:
        (run := Path(name)).joinpath(RESUME).write_bytes(leg.saved)
        with suppress(TrainingInterrupted):
            _train(run, leg.options, watch)
        return {path.relative_to(run).as_posix(): path.read_bytes() for path in run.rglob("[!.]*") if path.is_file()}


def _bring_home(run: Path, files: dict[str, bytes]) -> None:
    for name in sorted(files, key=RESUME.__eq__):  # That one goes last, since it says that the rest are there.
        (run / name).parent.mkdir(exist_ok=True)
        with replacing(run / name) as file:
            file.write(files[name])


def train_all(runs: list[Path], workers: Workers, tensorboard: bool, report: Reporter) -> None:
    """Ctrl-C saves the runs on this machine, and gives up the legs in hand elsewhere."""
    with deferred_interrupt() as stop, one_blas_thread():
        while runs and not stop.is_set():
            cores = workers.cores_each(len(runs))
            options = {"threads": cores, "evaluations": True, "tensorboard": tensorboard}
            if workers.is_local:
                results = workers.map(partial(_train_here, options, stop, report), runs, cores)
            else:
                legs = (_Leg((run / RESUME).read_bytes(), SAVES_A_LEG, options) for run in runs)
                results = map(_bring_home, runs, workers.map(_train_elsewhere, legs, cores, stop), strict=True)
            left = []
            for _, run in zip(results, runs, strict=True):
                report(run, share := share_done(run))
                left += [run] * (share < 1)
            runs = left
    stop.check()
