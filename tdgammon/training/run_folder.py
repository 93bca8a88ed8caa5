"""A run's folder. `resume.npz` holds the whole truth in one atomic file; the other files are written from it."""

import csv
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from tdgammon.checkpoint import LATEST, Checkpoint, save_checkpoint
from tdgammon.engine.evaluator import Brain
from tdgammon.errors import SettingError
from tdgammon.files import replacing
from tdgammon.network.archive import read_archive, restore, write_archive
from tdgammon.training.settings import Settings
from tdgammon.vectors import Array

RESUME = "resume.npz"
CURVE = "curve.png"
MAX_RESUME_BYTES = 2 * 2**30


@dataclass
class Progress:
    """How far a run has come. `log` has a row for each point of the learning curve."""

    games: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    log: list[dict[str, float]] = field(default_factory=list)


class RunFolder:
    """Holds the folder's lock from construction until `release`."""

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

    @classmethod
    def create(cls, path: Path | None, preset: str) -> "RunFolder":
        """Claim an empty folder, by default the first free one of runs/PRESET-1, runs/PRESET-2 and so on."""
        if path is None:
            Path("runs").mkdir(exist_ok=True)
            for number in count(1):
                try:
                    (path := Path("runs", f"{preset}-{number}")).mkdir()
                    break
                except FileExistsError:
                    continue
        assert path is not None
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
    def open(cls, path: Path) -> "RunFolder":
        if not (path / RESUME).is_file():
            raise SettingError(f"{path} is not a run folder: it has no {RESUME}")
        return cls(path)

    def read_settings(self) -> Settings:
        with read_archive(self.path / RESUME, "run", MAX_RESUME_BYTES) as (metadata, _, _):
            return Settings(**metadata["settings"] | {"hidden": tuple(metadata["settings"]["hidden"])})

    def load(self, brain: Brain, load_state: Callable[[Mapping[str, Array]], None]) -> Progress:
        """Overwrite the weights with those saved, and hand the trainer its arrays."""
        with read_archive(self.path / RESUME, "run", MAX_RESUME_BYTES) as (metadata, networks, arrays):
            for name, network in brain.networks().items():
                restore(network.layers.weights, networks[name].layers.weights)
            load_state(arrays)
            saved = Progress(**metadata["progress"])
            return Progress(
                int(saved.games), float(saved.seconds), float(saved.cpu_seconds), list(map(dict, saved.log))
            )

    def save(self, settings: Settings, progress: Progress, brain: Brain, state: dict[str, Array]) -> None:
        metadata = {"settings": asdict(settings), "progress": asdict(progress)}
        write_archive(self.path / RESUME, "run", metadata, brain.networks(), state)
        save_checkpoint(self.path / LATEST, Checkpoint(brain, progress.games, asdict(settings)))
        table = io.StringIO()
        csv.writer(table).writerows([*map(dict.keys, progress.log[:1]), *map(dict.values, progress.log)])
        for name, text in (
            ("settings.json", json.dumps(asdict(settings), indent=2) + "\n"),
            ("log.csv", table.getvalue()),
        ):
            with replacing(self.path / name) as file:
                file.write(text.encode())

    def keep(self, settings: Settings, games: int, brain: Brain) -> None:
        """Add a checkpoint to those along the way."""
        (self.path / "checkpoints").mkdir(exist_ok=True)
        save_checkpoint(self.path / "checkpoints" / f"{games:010}.npz", Checkpoint(brain, games, asdict(settings)))
