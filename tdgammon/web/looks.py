"""Verdicts on a position: quick ones at once, and deeper ones and rollouts as jobs."""

import secrets
from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.coach.documents import Document
from tdgammon.coach.rollouts import MAX_GAMES, Rollout
from tdgammon.coach.store import NotFoundError
from tdgammon.coach.study import look, rolled_looks
from tdgammon.engine.ranking import MAX_PLIES
from tdgammon.web.boards import read_state
from tdgammon.web.jobs import Job

MOST_JOBS = 4


class Asked(Struct):
    xgid: str
    choice: str | None = None
    quick: bool = False  # Stop at the lookahead, to have something to show meanwhile.


class AskedDeeply(Asked):
    method: Literal["deeper", "rollout"] = "deeper"
    games: Annotated[int, Meta(ge=2, le=MAX_GAMES)] = 1296


def _look_deeply(tell: Callable[[Document], None], judge_name: str, asked: AskedDeeply) -> None:
    judge, state = as_judge(judge_name), read_state(asked.xgid)
    if asked.method == "deeper":
        tell(look(judge.with_plies(MAX_PLIES), state, asked.choice))
        return
    for document in rolled_looks(Rollout(judge, asked.games), state, asked.choice):
        tell(document)


class Looks:
    def __init__(self, judge: NetworkAgent) -> None:
        self.judge, self._jobs = judge, dict[str, Job]()

    def look(self, asked: Asked) -> Document:
        return look(self.judge.without_rollouts if asked.quick else self.judge, read_state(asked.xgid), asked.choice)

    def start(self, asked: AskedDeeply) -> Document:
        """A closed tab leaves its job behind, so the oldest makes way."""
        read_state(asked.xgid)
        if len(self._jobs) >= MOST_JOBS:
            self._jobs.pop(next(iter(self._jobs))).stop()
        self._jobs[name := secrets.token_hex(8)] = Job(_look_deeply, self.judge.name, asked)
        return self.news(name)

    def news(self, name: str) -> Document:
        if not (job := self._jobs.get(name)):
            raise NotFoundError("that analysis has been stopped: ask for it again")
        return {"name": name, "running": job.running, "problem": job.problem, "look": job.news}

    def cancel(self, name: str) -> Document:
        if job := self._jobs.pop(name, None):
            job.stop()
        return {}
