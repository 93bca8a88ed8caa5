"""A network as a player and a judge, with lookahead, the cube and the score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tdgammon.agents.base import CubeDecision
from tdgammon.agents.compiled import CompiledAgent
from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.cube import price_lists
from tdgammon.engine.evaluator import Brain, Evaluator
from tdgammon.engine.players import NETWORK, Player
from tdgammon.engine.ranking import EXHAUSTIVE, MAX_PLIES, Filters, Ranking, judge_cube, new_ranking, rank_plays
from tdgammon.errors import check_whole
from tdgammon.game.dice import ROLLS
from tdgammon.game.position import Dice, Play, Position, check_dice
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation
from tdgammon.jit import bound
from tdgammon.vectors import Array

_ROLLS = [(high, low) for high, low in ROLLS.tolist()]


class Probabilities(NamedTuple):
    """How a game ends if it is played out. A gammon counts as a win too, and a backgammon as a gammon."""

    win: float
    gammon: float
    backgammon: float
    lose_gammon: float
    lose_backgammon: float

    @classmethod
    def from_chances(cls, chances: Sequence[float]) -> "Probabilities":
        """From a network's outputs, which are separate estimates and need not quite agree."""
        win = min(max((chances[0] + 1 - chances[1]) / 2, 0), 1)
        gammon, lose_gammon = min(max(chances[2], 0), win), min(max(chances[3], 0), 1 - win)
        return cls(win, gammon, min(max(chances[4], 0), gammon), lose_gammon, min(max(chances[5], 0), lose_gammon))


class RankedPlay(NamedTuple):
    """A play, with its equity and probabilities for the side that makes it."""

    play: Play
    equity: float
    probabilities: Probabilities
    plies: int


@dataclass(frozen=True)
class CubeAnalysis(CubeDecision):
    """A cube decision with the doubler's equities. A pass is always worth 1."""

    no_double: float
    double_take: float
    probabilities: Probabilities

    @classmethod
    def from_equities(cls, held: float, taken: float, chances: Sequence[float], live: bool) -> "CubeAnalysis":
        # When nothing can be lost by it, cashing is as good as playing on, and quicker.
        double = live and min(taken, 1) > held - 1e-5
        return cls(double, taken < 1, held, taken, Probabilities.from_chances(chances))

    @property
    def equity(self) -> float:
        """The equity after the right action."""
        return min(self.double_take, 1) if self.double else self.no_double

    def __str__(self) -> str:
        action = (
            "Double" if self.double else "Too good to double" if self.no_double > 1 and not self.take else "No double"
        )
        return f"{action}, {'take' if self.take else 'pass'}"


class NetworkAgent(CompiledAgent):
    """Equities are per unit of the cube. In a match they are scaled so that a single game is worth ±1."""

    def __init__(self, name: str, brain: Brain, plies: int = 0, filters: Filters | None = None) -> None:
        super().__init__(name, NETWORK, brain)
        self.brain, self.plies = brain, check_whole("the plies of lookahead", plies, 0, MAX_PLIES)
        self.filters = filters or Filters()
        self._every_play = self.filters._replace(to_network=EXHAUSTIVE.to_network)

    def player(self) -> Player | None:
        return None if self.plies else self._player()

    def evaluator(self) -> Evaluator:
        """This thread's."""
        return self._player().evaluator

    def _run(self, kernel: Callable[..., Any], *arguments: object) -> Any:
        """Call a kernel with this thread's evaluator."""
        return self._local.once(kernel.__name__, lambda: bound(kernel, self.evaluator(), *arguments))(*arguments)

    def _rank(
        self,
        position: Position,
        dice: Sequence[int],
        situation: Situation,
        filters: Filters,
        finalists: int,
        played: bytes,
    ) -> tuple[Ranking, int]:
        ranking = self._local.once("ranking", new_ranking)
        question = position.check_unfinished(), check_dice(dice), price_lists(situation)
        return ranking, self._run(rank_plays, ranking, *question, self.plies, filters, finalists, played)

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        if not self.plies and (situation is CUBELESS or situation == CUBELESS):
            return super().choose(position, dice)
        # The filter network would drop plays that only the score makes right.
        filters = self._every_play if situation.length or situation.jacoby else self.filters
        ranking, _ = self._rank(position, dice, situation, filters, 0, b"")
        return Play(position, int(ranking.plays.hops[ranking.order[0]]))

    def rank(
        self,
        position: Position,
        dice: Sequence[int],
        situation: Situation = CUBELESS,
        *,
        finalists: int = 2,
        including: Play | None = None,
    ) -> list[RankedPlay]:
        """Every legal play, best first. Those that fell behind early keep the figures of a shallower search.

        At least `finalists` plays get the full depth, and the play `including` is judged as deeply as the best.
        """
        played = including.result.board if including else b""
        ranking, count = self._rank(position, dice, situation, self._every_play, finalists, played)
        rows = np.lexsort((-ranking.scores[:count], -ranking.depths[:count]))
        columns = (
            array[rows].tolist() for array in (ranking.plays.hops, ranking.equities, ranking.chances, ranking.depths)
        )
        return [
            RankedPlay(Play(position, hops), equity, Probabilities.from_chances(chances), plies)
            for hops, equity, chances, plies in zip(*columns, strict=True)
        ]

    def _look(self, position: Position, situation: Situation, plies: int) -> tuple[CubeAnalysis, Array]:
        chances, by_roll = np.empty(CHANCE_LANES, np.float32), np.empty(len(ROLLS), np.float32)
        question = position.check_unfinished(), price_lists(situation), plies, self.filters.replies
        held, taken = self._run(judge_cube, *question, chances, by_roll)
        return CubeAnalysis.from_equities(held, taken, chances.tolist(), situation.cube_is_live), by_roll

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeAnalysis:
        return self._look(position, situation, self.plies)[0]

    def roll_equities(
        self, position: Position, situation: Situation = CUBELESS
    ) -> tuple[CubeAnalysis, dict[Dice, float]]:
        """The 1-ply cube decision, and the equity after the best play of each roll, larger die first."""
        decision, by_roll = self._look(position, situation, 1)
        return decision, dict(zip(_ROLLS, by_roll.tolist(), strict=True))
