"""A training run from start to end: rounds of self-play, saves, the learning curve, and carrying on after a stop."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from tdgammon.agents import NetworkAgent, as_network
from tdgammon.checkpoint import LATEST, is_sound
from tdgammon.cluster import ClusterError, connect
from tdgammon.errors import DivergenceError, SettingError
from tdgammon.evaluation import Evaluation, evaluate
from tdgammon.files import unless_held
from tdgammon.game.dice import MAX_SEED
from tdgammon.interrupts import Stop, deferred_interrupt
from tdgammon.plots import plot_learning_curve
from tdgammon.training.classic import ClassicRecipe, ClassicTrainer
from tdgammon.training.dashboard import Chart, charting, no_chart, writer_class
from tdgammon.training.expert import ExpertRecipe, ExpertTrainer
from tdgammon.training.recipes import changed_recipe
from tdgammon.training.run_folder import CHARTS, CURVE, SCORES, Progress, RunFolder
from tdgammon.training.settings import INCIDENTAL, Settings

TRAINERS: dict[str, Any] = {"classic": ClassicTrainer, "textbook": ClassicTrainer, "expert": ExpertTrainer}
RECIPES: dict[str, Any] = {"classic": ClassicRecipe, "textbook": ClassicRecipe, "expert": ExpertRecipe}
# What the classic adds to the textbook's rule. Each is an option of both.
ADDITIONS = tuple(name for name in ClassicRecipe._fields if name != "version")
CURVE_GAMES = 4000
FINAL_GAMES = 20_000
# Drawing is too slow to wait for after Ctrl-C, so a long run draws its curve as it goes.
_SECONDS_BETWEEN_CURVES = 20

Trainer = ClassicTrainer | ExpertTrainer
Watcher = Callable[[Settings, Progress], object]

# Runs may share a process, and matplotlib is not safe for threads.
_drawing = threading.Lock()


@dataclass(frozen=True)
class TrainingResult:
    """`training_seconds` counts self-play and updates only. The figures against pubeval are the last log row's.

    Without evaluations, they are None.
    """

    games: int
    checkpoint: str
    folder: str
    training_seconds: float
    cpu_seconds: float
    evaluation_games: int
    points_per_game: float | None
    points_per_game_ci95: float | None
    win_rate: float | None
    win_rate_ci95: float | None
    td_error: float | None


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which is saved in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


# Looking through the loaded libraries is slow, and unsafe while another thread imports one.
_libraries = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """Our threads fill the cores already, and BLAS rounds differently with more of its own."""
    return _libraries().limit(limits=1)


def _next_milestone(games: int) -> int:
    """1, 2, 3, 5 and 7 times each power of ten, from 1,000."""
    return next(step * 10**power for power in count(3) for step in (1, 2, 3, 5, 7) if step * 10**power > games)


class _Run:
    def __init__(self, folder: RunFolder, trainer: Trainer, progress: Progress) -> None:
        self.folder, self.trainer, self.progress, self.settings = folder, trainer, progress, trainer.settings
        self.drawn_at = time.monotonic()
        self.chart: Chart = no_chart

    def save(self) -> None:
        self.folder.save(self.settings, self.trainer.recipe, self.progress, self.trainer.brain, self.trainer.state())
        self.saved_at = time.monotonic()

    def draw(self) -> None:
        if scored := [row for row in self.progress.log if row["evaluation_games"]]:
            with _drawing, unless_held(self.folder.path / CURVE):
                plot_learning_curve(self.folder.path / CURVE, scored)
        self.drawn_at = time.monotonic()

    def fraction(self) -> float:
        return self.settings.progress(self.progress.games, self.progress.seconds)

    def score(self, games: int, stop: Stop) -> Evaluation:
        agent, seed = NetworkAgent("", self.trainer.brain), MAX_SEED - self.progress.games
        return evaluate(
            agent, "pubeval", games, seed=seed, threads=self.settings.threads, on_progress=lambda _: stop.check()
        )

    def measure(self, stop: Stop) -> None:
        """Add a row to the log and a checkpoint, if they are due here and are not there."""
        progress, games = self.progress, FINAL_GAMES if self.fraction() == 1 else CURVE_GAMES
        due = progress.games in (0, _next_milestone(progress.games - 1)) or self.fraction() == 1
        if not due or (progress.log and progress.log[-1]["games"] == progress.games):
            return
        row = {"games": progress.games, "training_seconds": round(progress.seconds, 3), "evaluation_games": 0}
        if self.settings.evaluations:
            result = asdict(self.score(min(games, max(progress.games, CURVE_GAMES // 4)), stop))
            row |= {"evaluation_games": result["games"]} | {name: round(result[name], 5) for name in SCORES}
            self.chart(progress.games, {f"pubeval/{name}": row[name] for name in ("points_per_game", "win_rate")})
        if progress.td_turns:
            row["td_error"] = round(math.sqrt(progress.td_squares / progress.td_turns), 5)
        progress.log.append(row)
        progress.td_squares = progress.td_turns = 0
        self.folder.keep(self.settings, progress.games, self.trainer.brain)
        if time.monotonic() - self.drawn_at > _SECONDS_BETWEEN_CURVES:
            self.draw()

    def play_round(self, pool: ThreadPoolExecutor, stop: Stop) -> None:
        progress, milestone = self.progress, _next_milestone(self.progress.games)
        last = min(progress.games + self.trainer.games_per_round, milestone, self.settings.games or milestone)
        started, cpu_started = time.perf_counter(), time.process_time()
        with np.errstate(all="ignore"):
            squares, turns = self.trainer.play_round(progress.games, last, self.fraction(), pool, stop).tolist()
        if not is_sound(self.trainer.brain):
            raise DivergenceError(
                f"learning diverged after {last:,} games. The last good checkpoint is {self.folder.path / LATEST}. "
                f"Start again with an alpha below {self.settings.alpha:g}"
            )
        seconds, td_error = time.perf_counter() - started, math.sqrt(squares / max(turns, 1))
        self.chart(last, {"training/td_error": td_error, "training/games_a_second": (last - progress.games) / seconds})
        progress.games = last
        progress.td_squares += squares
        progress.td_turns += turns
        progress.seconds += seconds
        progress.cpu_seconds += time.process_time() - cpu_started

    @contextmanager
    def saved_if_the_cluster_fails(self) -> Iterator[None]:
        try:
            yield
        except ClusterError as error:
            self.save()
            raise ClusterError(f"{error}. The run is saved: carry on with --resume {self.folder.path}") from error

    def play_rounds(self, watch: Watcher | None) -> None:
        """Train to the end or to Ctrl-C, and save either way."""
        with deferred_interrupt() as stop, ThreadPoolExecutor(self.settings.threads) as pool, one_blas_thread():
            with suppress(KeyboardInterrupt), self.saved_if_the_cluster_fails():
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
            if self.settings.evaluations:
                self.score(2, Stop())
            with charting(path / CHARTS) if self.settings.tensorboard else nullcontext(no_chart) as self.chart:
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
            **{name: last.get(name) for name in (*SCORES, "td_error")},
        )


def _with_additions(recipe: Any, changes: dict[str, Any]) -> Any:
    additions = {name: changes[name] for name in ADDITIONS if changes.get(name) is not None}
    if additions and not isinstance(recipe, ClassicRecipe):
        raise SettingError(f"{min(additions)} is a setting of the classic and textbook presets only")
    return changed_recipe(recipe, additions) if additions else recipe


def new_trainer(preset: str, changes: dict[str, Any]) -> Trainer:
    settings = Settings.of(preset, **{name: value for name, value in changes.items() if name not in ADDITIONS})
    recipe = _with_additions(RECIPES[preset].of(settings), changes)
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


@contextmanager
def _equipped(trainer: Trainer, ray: str | None) -> Iterator[None]:
    """Find what the run needs from outside, before anything is written."""
    if trainer.settings.tensorboard:
        writer_class()
    if ray is None:
        yield
        return
    if not isinstance(trainer, ExpertTrainer):
        raise SettingError("--ray is for the expert preset. To train many smaller networks at once, use sweep")
    with connect(ray) as trainer.cluster:
        yield


def create_run(out: Path, preset: str, changes: dict[str, Any]) -> None:
    """Save a run that has yet to play a game, for `resume` to train anywhere."""
    trainer = new_trainer(preset, changes)
    with RunFolder.create(out, preset) as folder:
        _Run(folder, trainer, Progress()).save()


def train(
    preset: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
    **changes: Any,
) -> TrainingResult:
    """Train in a new run folder. `changes` are fields of `Settings`, or `ADDITIONS`. `watch` sees every round."""
    if resume is not None:
        if out is not None and Path(out).resolve() != Path(resume).resolve():
            raise SettingError("a resumed run stays in its own folder, so leave out --out")
        return _resume(resume, ray=ray, watch=watch, preset=preset, **changes)
    trainer = new_trainer(preset := preset or "classic", changes)
    with _equipped(trainer, ray), RunFolder.create(None if out is None else Path(out), preset) as folder:
        return _Run(folder, trainer, Progress()).finish(watch)


def _check_unchanged(settings: Settings, recipe: Any, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name in ADDITIONS:
            plan, is_same = recipe, _with_additions(recipe, {name: value}) == recipe
        elif name in vars(settings):
            plan, is_same = settings, value is None or replace(settings, **{name: value}) == settings
        else:
            raise SettingError(f"there is no setting called {name}")
        if not is_same:
            kept = getattr(plan, name)
            raise SettingError(f"a resumed run keeps its settings: its {name.rstrip('_')} is {kept}, not {value}")


def resume(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    minutes: float | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
    **given: Any,
) -> TrainingResult:
    """Carry on with a run. `games` or `minutes` sets a new total. Of the rest, only the `INCIDENTAL` may change."""
    with RunFolder.open(Path(path)) as folder:
        saved, recipe = folder.read_plan(RECIPES)
        incidental = {name: value for name in INCIDENTAL if (value := given.pop(name, None)) is not None}
        _check_unchanged(saved, recipe, given)
        settings = replace(saved, **incidental)
        if games is not None or minutes is not None:
            settings = replace(settings, games=games, minutes=minutes)
        trainer = TRAINERS[settings.preset](settings, recipe)
        progress = folder.load(trainer.brain, trainer.load)
        if games is not None and games < progress.games:
            raise SettingError(f"games is the run's total, and it has already played {progress.games:,}")
        # The last round always overruns, so a finished run's own limit is below its time too.
        if minutes is not None and minutes != saved.minutes and minutes <= (spent := progress.seconds / 60):
            raise SettingError(f"minutes is the run's total, and it has already trained for {spent:.4g}")
        with _equipped(trainer, ray):
            return _Run(folder, trainer, progress).finish(watch)


_resume = resume  # Inside `train`, an option hides the name.
