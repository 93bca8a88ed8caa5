"""What every agent offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tdgammon.engine.players import Player
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation
from tdgammon.parallel import PerThread


@dataclass(frozen=True)
class CubeDecision:
    """Whether the side on roll should double, and whether the other side should take if it does."""

    double: bool
    take: bool
    beaver = (
        False  # Not a field, so that subclasses can add theirs. Whether to redouble at once, where that is allowed.
    )


class Agent(ABC):
    """A player. Use it in a `with` block, or call `close`, to free what it holds at once."""

    thread_safe = True
    plies = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self._local = PerThread()

    @abstractmethod
    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        """A legal play. Agents that understand the cube and the score heed `situation`."""

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeDecision:
        """The cube action before the roll. An agent that knows no better never doubles and always takes."""
        return CubeDecision(double=False, take=True)

    def player(self) -> Player | None:
        """This thread's kernel player that makes the same cubeless choices, if there is one."""
        return None

    def seed(self, seed: int, stream: int = 0) -> None:
        """Fix this thread's random choices, if the agent makes any."""
        return

    def close(self) -> None:
        self._local = PerThread()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"
