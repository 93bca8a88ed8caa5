"""Other engines as agents, for `evaluate` and `benchmarks.rolled`: `benchmarks.peers:sage`, and so on."""

import importlib
import re
import subprocess
import sys
import tarfile
from dataclasses import asdict
from functools import partial
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.rolled import OWNERS, board_of
from tdgammon import Owner, Play, Position, Situation
from tdgammon.files import cache_folder

FIRST_RELEASE = "8da4f22"


class Sage:
    """Open Sage on one thread. It counts plies from 1."""

    def __init__(self, level: str) -> None:
        from bgsage import BgBotAnalyzer

        self.analyzer, self.cubeless = (
            BgBotAnalyzer(eval_level=level, cubeful=cubeful, parallel_threads=1) for cubeful in (True, False)
        )

    @staticmethod
    def _rules(situation: Situation) -> dict[str, Any]:
        owner = {owner: name for name, owner in OWNERS.items()}[situation.owner]
        rules = {"cube_value": situation.cube, "cube_owner": owner, "jacoby": situation.jacoby}
        needs = [situation.length and situation.length - each for each in (situation.my_score, situation.their_score)]
        return rules | {
            "beaver": situation.beavers,
            "away1": needs[0],
            "away2": needs[1],
            "is_crawford": situation.crawford,
        }

    def choose(self, position: Position, dice: tuple[int, int], situation: Situation) -> Play:
        """Its best legal play."""
        plays = {tuple(board_of(play.result.turned())): play for play in position.legal_plays(dice)}
        if situation.owner is Owner.NOBODY:
            moves = self.cubeless.checker_play(board_of(position), *dice, jacoby=False).moves
        else:
            moves = self.analyzer.checker_play(board_of(position), *dice, **self._rules(situation)).moves
        return next(
            (plays[tuple(move.board)] for move in moves if tuple(move.board) in plays), next(iter(plays.values()))
        )

    def cube_decision(self, position: Position, situation: Situation) -> object:
        action = self.analyzer.cube_action(board_of(position), **self._rules(situation))
        return SimpleNamespace(double=action.should_double, take=action.should_take)


def _first_release() -> Any:
    """The package as it was first released, from this clone's history, under another name."""
    folder = cache_folder() / FIRST_RELEASE
    if not (package := folder / "tdgammon0").exists():
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=Path(__file__).parent.parent)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        for path in [*folder.glob("*/*.py"), *folder.glob("tdgammon/*/*.py")]:
            path.write_text(re.sub(r'(from |import |[("])tdgammon(?=[./])', r"\1tdgammon0", path.read_text()))
        (folder / "tdgammon").rename(package)
    sys.path.append(str(folder))
    return importlib.import_module("tdgammon0")


class FirstRelease:
    def __init__(self, name: str) -> None:
        self.package = _first_release()
        self.agent = self.package.load_agent(name)
        self.plies = self.agent.plies

    def _translated(self, position: Position, situation: Situation) -> tuple[Any, Any]:
        fields = {name: value for name, value in asdict(situation).items() if name not in ("beavers", "cube_limit")}
        fields["owner"] = self.package.Owner(situation.owner.value)
        return self.package.Position(position.board), self.package.Situation(**fields)

    def choose(self, position: Position, dice: tuple[int, int], situation: Situation) -> str:
        theirs, rules = self._translated(position, situation)
        return str(self.agent.choose(theirs, dice, rules))

    def cube_decision(self, position: Position, situation: Situation) -> object:
        return self.agent.cube_decision(*self._translated(position, situation))


sage, sage_truncated1 = partial(Sage, "1ply"), partial(Sage, "truncated1")
first_release, first_release_2 = partial(FirstRelease, "expert"), partial(FirstRelease, "expert@2")
