"""The settings of a training run. They drive the command line and are saved with the run."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgammon.encoding.inputs import INPUTS
from tdgammon.errors import SettingError, check_choice, check_real, check_whole
from tdgammon.game.dice import MAX_SEED
from tdgammon.network.model import MAX_LAYERS, MAX_UNITS
from tdgammon.parallel import thread_count
from tdgammon.training.recipes import check_flag

MAX_GAMES = 10**10
MAX_MINUTES = 10**6
MAX_ALPHA = 1e6

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {"games": 200_000, "hidden": (40,), "inputs": "raw", "lambda_": 0.4, "alpha": 0.17, "cube_share": 0},
    "textbook": {"games": 200_000, "hidden": (40,), "inputs": "raw", "lambda_": 0.7, "alpha": 0.1, "cube_share": 0},
    "expert": {
        "games": 1_000_000,
        "hidden": (768, 384, 128),
        "inputs": "tactics",
        "lambda_": 0.7,
        "alpha": 3e-3,
        "cube_share": 0.1,
    },
}
# These change nothing that is learned, so a resumed run may change them.
INCIDENTAL = ("threads", "evaluations", "tensorboard")


@dataclass(frozen=True)
class Settings:
    """Build one with `Settings.of`, which fills in the preset's values."""

    preset: str
    games: int | None  # The run ends at whichever of these two limits comes first.
    minutes: float | None
    hidden: tuple[int, ...]
    inputs: str
    lambda_: float  # How far back credit spreads: 0 is one turn, 1 is the whole game.
    alpha: float  # The learning rate at the start.
    seed: int
    threads: int  # It changes the speed, never the weights.
    start: str | None = None  # A network to start from in place of random weights. It sets `inputs`.
    cube_share: float = 0.0  # This last part of an expert's run teaches the cube.
    evaluations: bool = True  # Whether each row of the log has a score against pubeval.
    tensorboard: bool = False

    @classmethod
    def of(cls, preset: str = "classic", **changes: Any) -> Settings:
        """A preset with some values changed. None keeps the preset's, and `minutes` alone lifts its limit on games."""
        given = {name: value for name, value in changes.items() if value is not None}
        defaults = PRESETS[check_choice("preset", preset, PRESETS)] | {
            "minutes": None,
            "seed": 0,
            "start": None,
            "threads": thread_count(None),
            "evaluations": True,
            "tensorboard": False,
        }
        if unknown := given.keys() - defaults.keys():
            raise SettingError(f"there is no setting called {unknown.pop()}")
        values: dict[str, Any] = defaults | ({"games": None} if "minutes" in given else {}) | given
        return cls(preset, **values)

    def __post_init__(self) -> None:
        """Check each value, and make it a plain one, as JSON and the kernels need."""
        hidden = tuple(self.hidden) if np.iterable(self.hidden) else (self.hidden,)
        check_whole("the number of hidden layers", len(hidden), 1, MAX_LAYERS - 1)
        plain: dict[str, Any] = {
            "preset": check_choice("preset", self.preset, PRESETS),
            "hidden": tuple(check_whole("a hidden layer's size", size, 1, MAX_UNITS) for size in hidden),
            "inputs": check_choice("inputs", self.inputs, INPUTS),
            "lambda_": check_real("lambda", self.lambda_, 0, 1),
            "alpha": check_real("alpha", self.alpha, 1e-9, MAX_ALPHA),
            "seed": check_whole("seed", self.seed, 0, MAX_SEED),
            "threads": thread_count(self.threads),
            "evaluations": check_flag("evaluations", self.evaluations),
            "tensorboard": check_flag("tensorboard", self.tensorboard),
        }
        plain["cube_share"] = check_real("the cube's share", self.cube_share, 0, 1)
        if self.cube_share and self.preset != "expert":
            raise SettingError("only the expert preset learns the cube")
        if self.start is not None:
            if not isinstance(self.start, str | os.PathLike):
                raise SettingError(f"start is a network's name or path, not {self.start!r}")
            plain["start"] = os.fspath(self.start)
        if self.games is not None or self.minutes is None:
            plain["games"] = check_whole("games", self.games, 1, MAX_GAMES)
        if self.minutes is not None:
            plain["minutes"] = check_real("minutes", self.minutes, 1e-4, MAX_MINUTES)
        vars(self).update(plain)

    def progress(self, games: int, seconds: float) -> float:
        """How much of the run is done, from 0 to 1."""
        return min(max(games / self.games if self.games else 0, seconds / 60 / self.minutes if self.minutes else 0), 1)
