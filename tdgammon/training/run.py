"""A training run from start to end: rounds of self-play, saves, the learning curve, and carrying on after a stop."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.checkpoint import LATEST, is_sound
from tdgammon.errors import DivergenceError, SettingError
from tdgammon.evaluation import evaluate
from tdgammon.game.dice import MAX_SEED
from tdgammon.parallel import thread_count
from tdgammon.plots import plot_learning_curve
from tdgammon.training.classic import ClassicTrainer
from tdgammon.training.expert import ExpertTrainer
from tdgammon.training.run_folder import CURVE, Progress, RunFolder
from tdgammon.training.settings import Settings

TRAINERS: dict[str, type[ClassicTrainer | ExpertTrainer]] = {"classic": ClassicTrainer, "expert": ExpertTrainer}
CURVE_GAMES = 4000
FINAL_GAMES = 20_000
_LOGGED = ("points_per_game", "points_per_game_ci95", "win_rate", "win_rate_ci95")

Watcher = Callable[[Settings, Progress], object]


@dataclass(frozen=True)
class TrainingResult:
    """`training_seconds` counts self-play and updates only. The figures against pubeval are the last log row's."""

    games: int
    checkpoint: str
    folder: str
    training_seconds: float
    cpu_seconds: float
    evaluation_games: int
    points_per_game: float
    points_per_game_ci95: float
    win_rate: float
    win_rate_ci95: float


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which is saved in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


def _next_milestone(games: int) -> int:
    """1, 2, 3, 5 and 7 times each power of ten, from 1,000."""
    return next(step * 10**power for power in count(3) for step in (1, 2, 3, 5, 7) if step * 10**power > games)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag, so that the round in hand can finish and be saved."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    previous = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)


class _Run:
    def __init__(
        self, folder: RunFolder, trainer: ClassicTrainer | ExpertTrainer, progress: Progress, threads: int
    ) -> None:
        self.folder, self.trainer, self.progress, self.threads = folder, trainer, progress, threads
        self.settings = trainer.settings

    def save(self) -> None:
        self.folder.save(self.settings, self.progress, self.trainer.brain, self.trainer.state())
        self.saved_at = time.monotonic()

    def fraction(self) -> float:
        return self.settings.progress(self.progress.games, self.progress.seconds)

    def measure(self) -> None:
        """Add a point to the learning curve, unless it is there."""
        progress, games = self.progress, FINAL_GAMES if self.fraction() == 1 else CURVE_GAMES
        if progress.log and progress.log[-1]["games"] == progress.games:
            return
        games = min(games, max(progress.games, CURVE_GAMES // 4))
        agent = NetworkAgent("", self.trainer.brain)
        result = asdict(evaluate(agent, "pubeval", games, seed=MAX_SEED - progress.games, threads=self.threads))
        row = {
            "games": progress.games,
            "training_seconds": round(progress.seconds, 3),
            "evaluation_games": result["games"],
        }
        progress.log.append(row | {name: round(result[name], 5) for name in _LOGGED})
        self.folder.keep(self.settings, progress.games, self.trainer.brain)

    def play_round(self, pool: ThreadPoolExecutor) -> None:
        progress, milestone = self.progress, _next_milestone(self.progress.games)
        last = min(progress.games + self.trainer.games_per_round, milestone, self.settings.games or milestone)
        started, cpu_started = time.perf_counter(), time.process_time()
        with np.errstate(all="ignore"):
            self.trainer.play_round(progress.games, last, self.fraction(), pool)
        if not is_sound(self.trainer.brain):
            raise DivergenceError(
                f"learning diverged after {last:,} games. The last good checkpoint is {self.folder.path / LATEST}. "
                f"Start again with an alpha below {self.settings.alpha:g}"
            )
        progress.games = last
        progress.seconds += time.perf_counter() - started
        progress.cpu_seconds += time.process_time() - cpu_started
        if last == milestone or self.fraction() == 1:
            self.measure()

    def finish(self, watch: Watcher | None) -> TrainingResult:
        progress, path = self.progress, self.folder.path
        self.save()
        try:
            self.trainer.prepare()
            if not progress.games:
                self.measure()
        except KeyboardInterrupt:
            raise TrainingInterrupted(path) from None
        # Our threads fill the cores already, and BLAS rounds differently with more of its own.
        with ThreadPoolExecutor(self.threads) as pool, threadpool_limits(1), _deferred_interrupt() as interrupted:
            while self.fraction() < 1 and not interrupted.is_set():
                self.play_round(pool)
                if time.monotonic() - self.saved_at > self.trainer.seconds_between_saves:
                    self.save()
                if watch:
                    watch(self.settings, progress)
            self.save()
        plot_learning_curve(path / CURVE, progress.log)
        if self.fraction() < 1:
            raise TrainingInterrupted(path)
        last = progress.log[-1]
        return TrainingResult(
            games=progress.games,
            checkpoint=str(path / LATEST),
            folder=str(path),
            training_seconds=progress.seconds,
            cpu_seconds=progress.cpu_seconds,
            evaluation_games=int(last["evaluation_games"]),
            **{name: last[name] for name in _LOGGED},
        )


def _new_trainer(preset: str, changes: dict[str, Any]) -> ClassicTrainer | ExpertTrainer:
    settings = Settings.of(preset, **changes)
    if settings.start is None:
        return TRAINERS[preset](settings)
    if changes.get("hidden") is not None or changes.get("inputs") is not None:
        raise SettingError("the starting network sets the hidden layers and the inputs, so leave those out")
    start = as_judge(settings.start).brain
    trainer = TRAINERS[preset](
        replace(settings, start=os.fspath(settings.start), hidden=start.network.sizes[1:-1], inputs=start.encoding)
    )
    if repr(start) != repr(trainer.brain):
        raise SettingError(f"{settings.start} is not the kind of network that the {preset} preset trains")
    for name, network in trainer.brain.networks().items():
        network.layers.weights[:] = start.networks()[name].layers.weights
    return trainer


def train(
    preset: str = "classic", *, out: str | os.PathLike[str] | None = None, watch: Watcher | None = None, **changes: Any
) -> TrainingResult:
    """Train in a new run folder. `changes` are fields of `Settings`; `watch` sees every round."""
    trainer = _new_trainer(preset, changes)
    folder = RunFolder.create(None if out is None else Path(out), preset)
    try:
        return _Run(folder, trainer, Progress(), trainer.settings.threads).finish(watch)
    finally:
        folder.release()


def resume(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    minutes: float | None = None,
    threads: int | None = None,
    watch: Watcher | None = None,
    **unchanged: Any,
) -> TrainingResult:
    """Carry on with a run. `games` or `minutes` sets a new total. `threads` changes the speed, never the weights."""
    folder = RunFolder.open(Path(path))
    try:
        settings = folder.read_settings()
        for name, value in unchanged.items():
            if value is not None and value != (kept := getattr(settings, name, None)):
                raise SettingError(f"a resumed run keeps its settings: its {name.rstrip('_')} is {kept}, not {value}")
        if games is not None or minutes is not None:
            settings = replace(settings, games=games, minutes=minutes)
        trainer = TRAINERS[settings.preset](settings)
        progress = folder.load(trainer.brain, trainer.load)
        if games is not None and games < progress.games:
            raise SettingError(f"games is the run's total, and it has already played {progress.games:,}")
        run = _Run(folder, trainer, progress, settings.threads if threads is None else thread_count(threads))
        if run.fraction() == 1:
            run.measure()
        return run.finish(watch)
    finally:
        folder.release()
