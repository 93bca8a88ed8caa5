"""A first run compiles on two cores: a second process makes, into the cache, the kernels that the first reaches last.

The compiler holds one lock for all threads. Each job imports what it needs, so that starting one loads no numba.
"""

import gc
import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from tdgammon.files import cache_folder
from tdgammon.sources import package_stamps

# So that a command whose kernels were there already sees its job through, and later ones start none.
_SECONDS_TO_FINISH = 2


def _training() -> None:
    from tdgammon.agents import as_network
    from tdgammon.evaluation import evaluate
    from tdgammon.game.position import Position
    from tdgammon.training.classic import trainer_update

    trainer_update(as_network("classic").brain.network, [Position.start()], 1, 0, 0)
    evaluate("classic", games=2, threads=1)
    import_module("matplotlib.font_manager")  # The first import on a machine reads all its fonts.


def _judging() -> None:
    from tdgammon.engine.learned_cube import new_learned_cube
    from tdgammon.engine.leaves import estimate, new_leaves
    from tdgammon.engine.prices import price_lists
    from tdgammon.engine.scorer import NO_BRAIN, new_scorer
    from tdgammon.engine.search import NO_LESSONS
    from tdgammon.game.situation import CUBELESS

    scorer = new_scorer(NO_BRAIN, searches=True)
    estimate(scorer, new_learned_cube(None), new_leaves(), 0, price_lists(CUBELESS), NO_LESSONS)


def _playing() -> None:
    """All that a game may ask for later, so that it never stalls."""
    from tdgammon.game.partial import PartialPlay
    from tdgammon.game.position import Position
    from tdgammon.game.situation import MONEY_GAME

    _judging()
    start = Position.from_id(Position.start().id)
    PartialPlay(start, (2, 1)).typed("13/11")
    start.parse_play("13/10", (2, 1))
    assert start.in_contact and Position.from_counts({}, {1: 1}).points

    from tdgammon.agents import as_judge

    as_judge("expert@2").rank(start, (2, 1), MONEY_GAME)


JOBS = {"training": _training, "judging": _judging, "playing": _playing}


def _mark(job: str) -> Path:
    """A file that says that the job is done. If it is wrong, that costs only time."""
    where = f"{package_stamps()}{sys.executable}{platform.node()}"
    return cache_folder() / f"{job}-{hashlib.sha256(where.encode()).hexdigest()[:24]}"


def _start(job: str) -> subprocess.Popen[bytes] | None:
    with suppress(OSError):
        (mark := _mark(job)).parent.mkdir(parents=True, exist_ok=True)
        if not mark.exists() and os.access(mark.parent, os.W_OK):
            command, quiet = [sys.executable, "-P", "-m", __name__, job, str(mark)], subprocess.DEVNULL
            return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    return None


@contextmanager
def compiling_ahead(job: str | None) -> Iterator[None]:
    """For a command. The second process ends with it."""
    if not (job and (process := _start(job))):
        yield
        return
    with process:
        try:
            yield
        except SystemExit as ending:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0 if ending.code else _SECONDS_TO_FINISH)
            raise
        finally:
            process.kill()


if __name__ == "__main__":
    gc.disable()
    JOBS[sys.argv[1]]()
    Path(sys.argv[2]).touch()
