"""Opponents for people. Each sees the expert's top few plays at a glance, but through noise.

So an error is always a play that was worth considering, and never costs more than the level's bound.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from tdgammon.agents.base import Agent, CubeDecision
from tdgammon.agents.network import NetworkAgent
from tdgammon.errors import check_whole
from tdgammon.game.dice import MAX_SEED
from tdgammon.game.position import Play, Position, check_dice
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation


class Level(NamedTuple):
    pr: int
    plays: int  # How many it considers.
    noise: float  # The spread of its misjudgement of an equity.
    worst_error: float


LEVELS = {
    "beginner": Level(25, 8, 0.21, 0.4),
    "casual": Level(15, 6, 0.128, 0.28),
    "club": Level(8, 5, 0.074, 0.2),
    "master": Level(4, 4, 0.043, 0.12),
}
# The cube is misjudged by no more than this, whatever the level.
WORST_CUBE_ERROR = 0.15
_RACE_NOISE = 0.25
_NOTHING_AT_STAKE = 0.002


@dataclass(frozen=True)
class _Decision(CubeDecision):
    beaver: bool = False


class Opponent(Agent):
    """Given the seed, its choice depends on the position alone. So taking a move back does not change its mind."""

    def __init__(self, name: str, level: Level, expert: NetworkAgent) -> None:
        super().__init__(name)
        self.level, self._expert, self._unseeded = level, expert, secrets.randbits(63)

    def seed(self, seed: int, stream: int = 0) -> None:
        self._local.seed = check_whole("seed", seed, 0, MAX_SEED), check_whole("stream", stream, 0, MAX_SEED)

    def _random(self, position: Position, dice: Sequence[int] = ()) -> Random:
        return Random(f"{getattr(self._local, 'seed', self._unseeded)} {position.id} {sorted(dice)}")

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        ranked = self._expert.rank(position, dice, situation)[: self.level.plays]
        random = self._random(position, check_dice(dice))
        plausible = [each for each in ranked if ranked[0].equity - each.equity <= self.level.worst_error]
        # In a decided game all plays look alike, and noise would pick one that no person would.
        noise = self.level.noise * (ranked[0].equity - ranked[-1].equity > _NOTHING_AT_STAKE)
        noise *= 1 if position.in_contact else _RACE_NOISE
        return max(plausible, key=lambda each: each.equity + random.gauss(0, noise)).play

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeDecision:
        right, bound = self._expert.cube_decision(position, situation), min(self.level.worst_error, WORST_CUBE_ERROR)
        error = min(max(self._random(position).gauss(0, self.level.noise), -bound), bound)
        # People miss doubles more often than they give early ones.
        eagerness = error if error < 0 else error / 2
        double = right.doubled - right.no_double + eagerness > 0 if right.doubled != right.no_double else right.double
        taken = right.double_take + error
        return _Decision(situation.cube_is_live and double, taken < 1, taken < 0)
