"""Training runs: those in the folders that the server was given, and the one that it is training."""

import csv
import time
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from tdgammon.agents import NetworkAgent, load_agent
from tdgammon.checkpoint import LATEST, load_checkpoint
from tdgammon.coach.documents import Document
from tdgammon.coach.store import NotFoundError
from tdgammon.coach.study import grade
from tdgammon.errors import SettingError
from tdgammon.formats.ids import Scene
from tdgammon.game.position import Dice, Play, Position
from tdgammon.web.jobs import Job

MOST_GAMES = 10**7
MOST_UNITS = 400
_OPENINGS = [(high, low) for high in range(2, 7) for low in range(1, high)]
_SECONDS_BETWEEN_NEWS = 0.1
_SECONDS_TO_SAVE = 5


class Plan(Struct):
    games: Annotated[int, Meta(ge=1, le=MOST_GAMES)] = 200_000
    hidden: Annotated[int, Meta(ge=1, le=MOST_UNITS)] = 40
    lambda_: Annotated[float, Meta(ge=0, le=1)] = 0.4


def _train(tell: Callable[[Document], None], folder: Path, plan: Plan | None, seed: int) -> None:
    """Without a plan, the run carries on."""
    from tdgammon.training import run  # It is slow to import, and only this process needs it.

    told = 0.0

    def watch(settings: Any, progress: Any) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_NEWS:
            told = time.monotonic()
            tell({"games": progress.games, "log": progress.log})

    if plan:
        run.train(
            "classic", out=folder, watch=watch, seed=seed, games=plan.games, hidden=plan.hidden, lambda_=plan.lambda_
        )
    else:
        run.resume(folder, watch=watch)


@lru_cache(256)
def _opening_plays(checkpoint: Path, stamp: int) -> list[Play]:
    agent = load_agent(checkpoint)
    return [agent.choose(Position.start(), dice) for dice in _OPENINGS]


@cache
def _losses(judge: NetworkAgent, dice: Dice) -> dict[Play, float]:
    ranked = judge.with_plies(0).rank(Position.start(), dice)
    return {each.play: ranked[0].equity - each.equity for each in ranked}


def _ages(folder: Path) -> dict[int, Path]:
    return {int(path.stem): path for path in sorted(folder.glob("checkpoints/*.npz")) if path.stem.isdecimal()}


def _log(folder: Path) -> list[Document]:
    try:
        with (folder / "log.csv").open(newline="") as file:
            scored = (row for row in csv.DictReader(file) if row.get("evaluation_games") != "0")
            return [{name: float(value) for name, value in row.items() if value != "nan"} for row in scored]
    except (OSError, TypeError, ValueError) as error:
        raise SettingError(f"the log of {folder.name} cannot be read: {error}") from None


class Runs:
    """The page knows a run only by a name that is listed here, and so can never point at a file."""

    def __init__(self, own: Path, others: Path, judge: NetworkAgent) -> None:
        self.own, self.others, self.judge = own.resolve(), others.resolve(), judge
        self._training: tuple[str, Job] | None = None

    def _folders(self) -> dict[str, Path]:
        found = {path.parent.name: path.parent for path in self.others.glob(f"*/{LATEST}")}
        found |= {path.parent.name: path.parent for path in self.own.glob(f"*/{LATEST}")}
        return dict(sorted(found.items(), key=lambda each: -(each[1] / LATEST).stat().st_mtime))

    def _folder(self, name: str) -> Path:
        if not (folder := self._folders().get(name)):
            raise NotFoundError(f"there is no training run called {name!r:.60}")
        return folder

    def checkpoint(self, name: str, age: int | None) -> Path:
        """A run after this many games, or else as it stands."""
        folder = self._folder(name)
        if not (path := folder / LATEST if age is None else _ages(folder).get(age)):
            raise NotFoundError(f"{name} was not saved after {age:,} games")
        return path

    def names(self) -> list[str]:
        """The latest first."""
        training = [self._training[0]] if self._training and self._training[1].running else []
        return list(dict.fromkeys([*training, *self._folders()]))

    def _launch(self, folder: Path, plan: Plan | None, seed: int = 0) -> Document:
        if self._training and self._training[1].running:
            raise SettingError(f"{self._training[0]} is still training: stop it first")
        self._training = folder.name, Job(_train, folder, plan, seed)
        return {"name": folder.name}

    def start(self, plan: Plan) -> Document:
        """Each new run has a new seed, so no two learn alike."""
        number = next(n for n in count(1) if not any((each / f"net-{n}").exists() for each in (self.own, self.others)))
        return self._launch(self.own / f"net-{number}", plan, number - 1)

    def resume(self, name: str) -> Document:
        return self._launch(self._folder(name), None)

    def stop(self, name: str) -> Document:
        if self._training and self._training[0] == name:
            self._training[1].stop(_SECONDS_TO_SAVE)
        return {}

    def document(self, name: str) -> Document:
        job = self._training[1] if self._training and self._training[0] == name else None
        running = bool(job and job.running)
        document = {"name": name, "running": running, "problem": job and job.problem}
        if job and not (job.news and running) and (running or name not in self._folders()):
            return document | {"games": 0, "settings": None, "log": [], "ages": []}
        folder = self._folder(name)
        latest = load_checkpoint(folder / LATEST)
        progress: Document = job.news if job and running else {"games": latest.games, "log": _log(folder)}
        ages = [age for age in _ages(folder) if age <= progress["games"]]
        return document | progress | {"settings": latest.settings, "ages": ages}

    def openings(self, name: str, age: int) -> list[Document]:
        """How the run plays each opening roll at this age, what that loses, and whether the play has just changed."""
        earlier = max((each for each in _ages(self._folder(name)) if each < age), default=age)
        paths = self.checkpoint(name, age), self.checkpoint(name, earlier)
        now, before = (_opening_plays(path, path.stat().st_mtime_ns) for path in paths)
        return [
            {"dice": dice, "xgid": Scene(play.position, dice=dice).xgid, "play": str(play), "changed": play != old}
            | {"loss": (loss := _losses(self.judge, dice)[play]), "grade": grade(loss)}
            for dice, play, old in zip(_OPENINGS, now, before, strict=True)
        ]
