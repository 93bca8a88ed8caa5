"""A training run from start to end: rounds of self-play, saves, the learning curve, and carrying on after a stop."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tdgammon.agents import NetworkAgent, as_network
from tdgammon.checkpoint import LATEST, is_sound
from tdgammon.errors import DivergenceError, SettingError
from tdgammon.evaluation import Evaluation, evaluate
from tdgammon.game.dice import MAX_SEED
from tdgammon.interrupts import Stop, deferred_interrupt
from tdgammon.plots import plot_learning_curve
from tdgammon.training.classic import ClassicRecipe, ClassicTrainer
from tdgammon.training.expert import ExpertRecipe, ExpertTrainer
from tdgammon.training.run_folder import CURVE, SCORES, Progress, RunFolder
from tdgammon.training.settings import Settings

TRAINERS: dict[str, Any] = {"classic": ClassicTrainer, "expert": ExpertTrainer}
RECIPES: dict[str, Any] = {"classic": ClassicRecipe, "expert": ExpertRecipe}
CURVE_GAMES = 4000
FINAL_GAMES = 20_000
# Drawing is too slow to wait for after Ctrl-C, so a long run draws its curve as it goes.
_SECONDS_BETWEEN_CURVES = 20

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


class _Run:
    def __init__(self, folder: RunFolder, trainer: ClassicTrainer | ExpertTrainer, progress: Progress) -> None:
        self.folder, self.trainer, self.progress, self.settings = folder, trainer, progress, trainer.settings
        self.drawn_at = time.monotonic()

    def save(self) -> None:
        self.folder.save(self.settings, self.trainer.recipe, self.progress, self.trainer.brain, self.trainer.state())
        self.saved_at = time.monotonic()

    def draw(self) -> None:
        plot_learning_curve(self.folder.path / CURVE, self.progress.log)
        self.drawn_at = time.monotonic()

    def fraction(self) -> float:
        return self.settings.progress(self.progress.games, self.progress.seconds)

    def score(self, games: int, stop: Stop) -> Evaluation:
        agent, seed = NetworkAgent("", self.trainer.brain), MAX_SEED - self.progress.games
        return evaluate(
            agent, "pubeval", games, seed=seed, threads=self.settings.threads, on_progress=lambda _: stop.check()
        )

    def measure(self, stop: Stop) -> None:
        """Add a point to the learning curve, if one is due here and is not there."""
        progress, games = self.progress, FINAL_GAMES if self.fraction() == 1 else CURVE_GAMES
        due = progress.games in (0, _next_milestone(progress.games - 1)) or self.fraction() == 1
        if not due or (progress.log and progress.log[-1]["games"] == progress.games):
            return
        result = asdict(self.score(min(games, max(progress.games, CURVE_GAMES // 4)), stop))
        row = {
            "games": progress.games,
            "training_seconds": round(progress.seconds, 3),
            "evaluation_games": result["games"],
        }
        progress.log.append(row | {name: round(result[name], 5) for name in SCORES})
        self.folder.keep(self.settings, progress.games, self.trainer.brain)
        if time.monotonic() - self.drawn_at > _SECONDS_BETWEEN_CURVES:
            self.draw()

    def play_round(self, pool: ThreadPoolExecutor, stop: Stop) -> None:
        progress, milestone = self.progress, _next_milestone(self.progress.games)
        last = min(progress.games + self.trainer.games_per_round, milestone, self.settings.games or milestone)
        started, cpu_started = time.perf_counter(), time.process_time()
        with np.errstate(all="ignore"):
            self.trainer.play_round(progress.games, last, self.fraction(), pool, stop)
        if not is_sound(self.trainer.brain):
            raise DivergenceError(
                f"learning diverged after {last:,} games. The last good checkpoint is {self.folder.path / LATEST}. "
                f"Start again with an alpha below {self.settings.alpha:g}"
            )
        progress.games = last
        progress.seconds += time.perf_counter() - started
        progress.cpu_seconds += time.process_time() - cpu_started

    def play_rounds(self, watch: Watcher | None) -> None:
        """Train to the end or to Ctrl-C, and save either way."""
        # Our threads fill the cores already, and BLAS rounds differently with more of its own.
        with deferred_interrupt() as stop, ThreadPoolExecutor(self.settings.threads) as pool, threadpool_limits(1):
            with suppress(KeyboardInterrupt):
                self.measure(stop)
                while self.fraction() < 1:
                    self.play_round(pool, stop)
                    self.measure(stop)
                    if time.monotonic() - self.saved_at > self.trainer.seconds_between_saves:
                        self.save()
                    if watch:
                        watch(self.settings, self.progress)
            self.save()
        if stop.is_set() or self.fraction() < 1:
            raise KeyboardInterrupt

    def finish(self, watch: Watcher | None) -> TrainingResult:
        progress, path = self.progress, self.folder.path
        self.save()
        try:
            # All that is slow to compile is compiled before Ctrl-C has to wait for a save.
            self.trainer.prepare()
            self.score(2, Stop())
            self.play_rounds(watch)
            self.draw()
        except KeyboardInterrupt:
            raise TrainingInterrupted(path) from None
        last = progress.log[-1]
        return TrainingResult(
            games=progress.games,
            checkpoint=str(path / LATEST),
            folder=str(path),
            training_seconds=progress.seconds,
            cpu_seconds=progress.cpu_seconds,
            evaluation_games=int(last["evaluation_games"]),
            **{name: last[name] for name in SCORES},
        )


def _new_trainer(preset: str, changes: dict[str, Any]) -> ClassicTrainer | ExpertTrainer:
    settings = Settings.of(preset, **changes)
    recipe = RECIPES[preset].of(settings)
    if settings.start is None:
        return TRAINERS[preset](settings, recipe)
    if changes.get("inputs") is not None:
        raise SettingError("the starting network sets the inputs, so leave those out")
    start = as_network(settings.start).brain
    hidden = start.network.sizes[1:-1] if changes.get("hidden") is None else settings.hidden
    trainer = TRAINERS[preset](replace(settings, hidden=hidden, inputs=start.encoding), recipe)
    new, old = trainer.brain, start
    if (new.network.units, new.endgames, not new.filter) != (old.network.units, old.endgames, not old.filter):
        raise SettingError(f"{settings.start} is not the kind of network that the {preset} preset trains")
    for name, network in new.networks().items():
        network.grow_from(old.networks()[name])
    if isinstance(trainer, ExpertTrainer) and old.cube and old.cube.sizes == trainer.cube.sizes:
        trainer.cube.grow_from(old.cube)
    return trainer


def train(
    preset: str = "classic", *, out: str | os.PathLike[str] | None = None, watch: Watcher | None = None, **changes: Any
) -> TrainingResult:
    """Train in a new run folder. `changes` are fields of `Settings`; `watch` sees every round."""
    trainer = _new_trainer(preset, changes)
    folder = RunFolder.create(None if out is None else Path(out), preset)
    try:
        return _Run(folder, trainer, Progress()).finish(watch)
    finally:
        folder.release()


def _check_unchanged(settings: Settings, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name not in vars(settings):
            raise SettingError(f"there is no setting called {name}")
        if value is not None and replace(settings, **{name: value}) != settings:
            kept = getattr(settings, name)
            raise SettingError(f"a resumed run keeps its settings: its {name.rstrip('_')} is {kept}, not {value}")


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
        saved, recipe = folder.read_plan(RECIPES)
        _check_unchanged(saved, unchanged)
        settings = saved if threads is None else replace(saved, threads=threads)
        if games is not None or minutes is not None:
            settings = replace(settings, games=games, minutes=minutes)
        trainer = TRAINERS[settings.preset](settings, recipe)
        progress = folder.load(trainer.brain, trainer.load)
        if games is not None and games < progress.games:
            raise SettingError(f"games is the run's total, and it has already played {progress.games:,}")
        # The last round always overruns, so a finished run's own limit is below its time too.
        if minutes is not None and minutes != saved.minutes and minutes <= (spent := progress.seconds / 60):
            raise SettingError(f"minutes is the run's total, and it has already trained for {spent:.4g}")
        return _Run(folder, trainer, progress).finish(watch)
    finally:
        folder.release()
