"""A player's decisions summed up as a Performance Rating, over one match or many."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import get_args

from tdgammon.coach.verdicts import Topic, Verdict

PR_SCALE = 500
TOPICS: tuple[Topic, ...] = get_args(Topic)
# The highest PR of each level, on eXtreme Gammon's scale.
LEVELS = {
    "world champion": 2.5,
    "world class": 5,
    "expert": 7.5,
    "advanced": 12.5,
    "intermediate": 17.5,
    "casual player": 22.5,
    "beginner": 30,
    "novice": float("inf"),
}


@dataclass
class Tally:
    """The decisions of one topic."""

    decisions: int = 0
    errors: int = 0
    loss: float = 0.0


def _pr(loss: float, decisions: int) -> float:
    return PR_SCALE * loss / decisions if decisions else 0.0


@dataclass
class PlayerReport:
    """`luck` and `cost`, which is what the errors gave away, are in points, or in a match in chances of winning it."""

    name: str
    topics: dict[Topic, Tally] = field(default_factory=lambda: {topic: Tally() for topic in TOPICS})
    blunders: int = 0
    luck: float = 0.0
    cost: float = 0.0

    def count(self, verdict: Verdict) -> None:
        if verdict.counts:
            tally = self.topics[verdict.topic]
            tally.decisions += 1
            tally.errors += verdict.is_mistake
            tally.loss += verdict.loss
            self.blunders += verdict.is_blunder
            self.cost += verdict.cost

    @property
    def figures(self) -> list[float]:
        """What adds up over matches and money games alike. The library stores them, so a new one must come last."""
        return [self.blunders, *(figure for tally in self.topics.values() for figure in astuple(tally))]

    @classmethod
    def from_figures(cls, name: str, figures: Sequence[float]) -> PlayerReport:
        tallies = map(Tally, map(int, figures[1::3]), map(int, figures[2::3]), figures[3::3], strict=True)
        return cls(name, dict(zip(TOPICS, tallies, strict=True)), int(figures[0]))

    @property
    def decisions(self) -> int:
        return sum(tally.decisions for tally in self.topics.values())

    @property
    def loss(self) -> float:
        return sum(tally.loss for tally in self.topics.values())

    @property
    def pr(self) -> float:
        """500 times the mean equity lost a decision."""
        return _pr(self.loss, self.decisions)

    def pr_from(self, topic: Topic) -> float:
        """One topic's part of the PR. The parts add up to it."""
        return _pr(self.topics[topic].loss, self.decisions)

    @property
    def level(self) -> str:
        return next(level for level, most in LEVELS.items() if self.pr <= most) if self.decisions else "unrated"

    @property
    def checker_decisions(self) -> int:
        return self.topics["plays"].decisions

    @property
    def checker_loss(self) -> float:
        return self.topics["plays"].loss

    @property
    def cube_decisions(self) -> int:
        return self.decisions - self.checker_decisions - self.topics["resignations"].decisions

    @property
    def cube_loss(self) -> float:
        return sum(tally.loss for topic, tally in self.topics.items() if topic not in ("plays", "resignations"))

    @property
    def error_rate(self) -> float:
        """Thousandths of a point lost a decision, which is twice the PR."""
        return 2 * self.pr

    @property
    def checker_error_rate(self) -> float:
        return 2 * _pr(self.checker_loss, self.checker_decisions)

    @property
    def cube_error_rate(self) -> float:
        return 2 * _pr(self.cube_loss, self.cube_decisions)
