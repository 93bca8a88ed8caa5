"""A run's folder. `resume.npz` holds the whole truth in one atomic file; the other files are written from it."""

import csv
import io
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from tdgammon.checkpoint import LATEST, Checkpoint, save_checkpoint
from tdgammon.engine.scorer import Brain
from tdgammon.errors import SettingError, check_real, check_whole
from tdgammon.files import replacing, unless_held
from tdgammon.network.archive import of_kind, read_archive, record, restore, write_archive
from tdgammon.training.recipes import recipe_from_json, recipe_to_json
from tdgammon.training.settings import MAX_GAMES, Settings
from tdgammon.vectors import Array

RESUME = "resume.npz"
CURVE = "curve.png"
CHARTS = "tensorboard"
MAX_RESUME_BYTES = 2 * 2**30
SCORES = ("points_per_game", "points_per_game_ci95", "win_rate", "win_rate_ci95")
# A row may lack the scores, and the TD error.
LOG_COLUMNS = ("games", "training_seconds", "evaluation_games", *SCORES, "td_error")
# These came after the first release, and their defaults mean what it did.
_LATER_FIELDS = ("cube_share", "evaluations", "tensorboard", "td_squares", "td_turns")


@dataclass
class Progress:
    """How far a run has come. `log` has a row for each point of the learning curve."""

    games: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    log: list[dict[str, Any]] = field(default_factory=list)
    # Since the last row: the sum of the squared TD errors, and their number.
    td_squares: float = 0.0
    td_turns: float = 0.0

    def checked(self) -> Progress:
        """This, if it is fit to carry on from after being read from a file."""
        check_whole("games", self.games, 0, MAX_GAMES)
        for seconds in self.seconds, self.cpu_seconds:
            check_real("the time spent", seconds, 0, 1e12)
        for total in self.td_squares, self.td_turns:
            check_real("the sum of the TD errors", total, 0, 1e18)
        for row in of_kind(list, self.log):
            needed = LOG_COLUMNS[:-1] if of_kind(dict, row).get("evaluation_games") else LOG_COLUMNS[:3]
            for name in *needed, *row:
                check_real(name, row[name], -1e12, 1e12)
        return self


def _read_record[Record: (Progress, Settings)](kind: type[Record], saved: Any) -> Record:
    defaults = {each.name: each.default for each in fields(kind) if each.name in _LATER_FIELDS}
    return record(kind, defaults | of_kind(dict, saved))


def read_progress(path: Path) -> tuple[Settings, Progress]:
    """How a run stands. It may be in use."""
    with read_archive(path / RESUME, "run", MAX_RESUME_BYTES) as (metadata, _, _):
        return _read_record(Settings, metadata["settings"]), _read_record(Progress, metadata["progress"]).checked()


def numbered_folder(name: str) -> Path:
    """Make the first free one of runs/NAME-1, runs/NAME-2 and so on."""
    Path("runs").mkdir(exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (path := Path("runs", f"{name}-{number}")).mkdir()
            break
    return path


class RunFolder:
    """Holds the folder's lock from construction until `release`, or the end of a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / ".lock", blocking=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise SettingError(f"another process is training in {path}") from None
        for leftover in path.rglob(".*.tdgammon-tmp"):
            leftover.unlink()

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @classmethod
    def create(cls, path: Path | None, preset: str) -> RunFolder:
        """Claim an empty folder, by default a numbered one."""
        path = path or numbered_folder(preset)
        path.mkdir(parents=True, exist_ok=True)
        if not any(path.glob("[!.]*")):
            folder = cls(path)
            # Another process may have run here between the look and the lock.
            if not (path / RESUME).exists():
                return folder
            folder.release()
        hint = (
            "continue that run with --resume, or choose another folder"
            if (path / RESUME).exists()
            else "choose another"
        )
        raise SettingError(f"{path} is not empty: {hint}")

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        if not (path / RESUME).is_file():
            raise SettingError(f"{path} is not a run folder: it has no {RESUME}")
        return cls(path)

    def read_plan(self, recipes: Mapping[str, Any]) -> tuple[Settings, Any]:
        """The run's settings and its recipe. `recipes` has each preset's kind of recipe."""
        with read_archive(self.path / RESUME, "run", MAX_RESUME_BYTES) as (metadata, _, _):
            settings = _read_record(Settings, metadata["settings"])
            kind = recipes[settings.preset]
            if "recipe" not in metadata:
                return settings, kind.of_first_release(settings)
            return settings, recipe_from_json(kind, metadata["recipe"])

    def load(self, brain: Brain, load_state: Callable[[Mapping[str, Array]], None]) -> Progress:
        """Overwrite the weights with those saved, and hand the trainer its arrays."""
        with read_archive(self.path / RESUME, "run", MAX_RESUME_BYTES) as (metadata, networks, arrays):
            for name, network in brain.networks().items():
                restore(network.layers.weights, networks[name].layers.weights)
            load_state(arrays)
            return _read_record(Progress, metadata["progress"]).checked()

    def save(
        self, settings: Settings, recipe: object, progress: Progress, brain: Brain, state: dict[str, Array]
    ) -> None:
        metadata = {"settings": asdict(settings), "recipe": recipe_to_json(recipe), "progress": asdict(progress)}
        write_archive(self.path / RESUME, "run", metadata, brain.networks(), state)
        save_checkpoint(self.path / LATEST, Checkpoint(brain, progress.games, asdict(settings)))
        table = io.StringIO()
        rows = ([row.get(name, "nan") for name in LOG_COLUMNS] for row in progress.log)  # Every cell reads as a float.
        csv.writer(table).writerows([LOG_COLUMNS, *rows])
        for name, text in (
            ("settings.json", json.dumps(asdict(settings), indent=2) + "\n"),
            ("recipe.json", json.dumps(metadata["recipe"], indent=2) + "\n"),
            ("log.csv", table.getvalue()),
        ):
            with unless_held(self.path / name), replacing(self.path / name, patience=0.2) as file:
                file.write(text.encode())

    def keep(self, settings: Settings, games: int, brain: Brain) -> None:
        """Add a checkpoint to those along the way."""
        (self.path / "checkpoints").mkdir(exist_ok=True)
        save_checkpoint(self.path / "checkpoints" / f"{games:010}.npz", Checkpoint(brain, games, asdict(settings)))
