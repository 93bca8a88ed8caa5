"""A network as a player and a judge, with lookahead, the cube and the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tdgammon.agents.base import CubeDecision
from tdgammon.agents.compiled import CompiledAgent
from tdgammon.engine import best
from tdgammon.engine.choice import NO_CUT, REPLY_CUT
from tdgammon.engine.endings import HORIZON
from tdgammon.engine.players import NETWORK, Player
from tdgammon.engine.playout import DOUBLING_SLACK
from tdgammon.engine.prices import BEAVERED, HELD, TAKEN
from tdgammon.engine.ranking import (
    EXHAUSTIVE,
    HORIZONS,
    MAX_PLIES,
    Cuts,
    Ranking,
    best_hops,
    one_board,
    rank_plays,
    value_cube,
)
from tdgammon.engine.scorer import Brain
from tdgammon.engine.search import Boards, Search
from tdgammon.errors import SettingError, check_real, check_whole
from tdgammon.game.moves import MAX_PLAYS
from tdgammon.game.position import Play, Position, check_dice, check_position, trusted_play
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation
from tdgammon.vectors import Array


def _within(chance: float, most: float) -> float:
    return 0.0 if chance < 0 else most if chance > most else chance


class Probabilities(NamedTuple):
    """How a game ends if it is played out. A gammon counts as a win too, and a backgammon as a gammon."""

    win: float
    gammon: float
    backgammon: float
    lose_gammon: float
    lose_backgammon: float

    @classmethod
    def from_chances(cls, chances: Sequence[float]) -> Probabilities:
        """From a network's outputs, which are separate estimates and need not quite agree."""
        win = _within((chances[0] + 1 - chances[1]) / 2, 1.0)
        gammon, lose_gammon = _within(chances[2], win), _within(chances[3], 1 - win)
        return cls(win, gammon, _within(chances[4], gammon), lose_gammon, _within(chances[5], lose_gammon))


class RankedPlay(NamedTuple):
    """A play, with its equity and probabilities for the side that makes it."""

    play: Play
    equity: float
    probabilities: Probabilities
    plies: int
    games: int = 0  # Of short rollouts.
    exact: bool = False


@dataclass(frozen=True)
class CubeAnalysis(CubeDecision):
    """A cube decision with the doubler's equities. A pass is always worth 1. A beaver is a take too."""

    no_double: float
    double_take: float
    probabilities: Probabilities
    beaver: bool = False
    double_beaver: float | None = None  # None where the rules allow no beaver.
    exact: bool = False
    plies: int = 0

    @classmethod
    def from_values(
        cls, values: Sequence[float], situation: Situation, exact: bool = False, plies: int = 0
    ) -> CubeAnalysis:
        held, taken, beavered = values[HELD], values[TAKEN], values[BEAVERED] if situation.may_beaver else None
        if situation.cube_is_live and 0 < situation.length <= situation.their_score + situation.cube:
            held = min(held, taken)  # A loss ends the match already, so any lead of waiting is only noise.
        beaver = beavered is not None and beavered < taken < 1
        double = situation.cube_is_live and min(values[BEAVERED] if beaver else taken, 1) > held - DOUBLING_SLACK
        return cls(double, taken < 1, held, taken, Probabilities.from_chances(values), beaver, beavered, exact, plies)

    @property
    def doubled(self) -> float:
        """The equity after a double and the right answer."""
        return min(self.double_take, 1) if self.double_beaver is None or not self.beaver else self.double_beaver

    @property
    def equity(self) -> float:
        """The equity after the right action."""
        return self.doubled if self.double else self.no_double

    def __str__(self) -> str:
        action = (
            "Double" if self.double else "Too good to double" if self.no_double > 1 and not self.take else "No double"
        )
        return f"{action}, {'beaver' if self.beaver else 'take' if self.take else 'pass'}"


def _checked_board(position: Position, situation: Situation) -> bytes:
    if not isinstance(situation, Situation):
        raise SettingError(f"the cube and the score are given as a tdgammon.Situation, not {situation!r:.60}")
    return check_position(position).check_unfinished()


def root_of(position: Position, situation: Situation) -> Boards:
    """An unfinished position as the search takes it."""
    return one_board(_checked_board(position, situation), situation)


class NetworkAgent(CompiledAgent):
    """Equities are per unit of the cube. In a match they are scaled so that a single game is worth ±1.

    With `rolls_out`, short rollouts settle the choices that lookahead leaves close.
    """

    def __init__(
        self, name: str, brain: Brain, plies: int = 0, cuts: Cuts | None = None, rolls_out: bool = False
    ) -> None:
        super().__init__(name, NETWORK, brain)
        self.brain, self.plies = brain, check_whole("the plies of lookahead", plies, 0, MAX_PLIES)
        self.cuts, self.rolls_out = cuts or Cuts(), rolls_out
        self._every_play = self.cuts._replace(to_network=NO_CUT)

    @cached_property
    def search(self) -> Search:
        return Search(self.brain, replies=NO_CUT if self.cuts == EXHAUSTIVE else REPLY_CUT)

    @cached_property
    def without_rollouts(self) -> NetworkAgent:
        """The same agent, stopping at its lookahead."""
        plain = NetworkAgent(self.name, self.brain, self.plies, self.cuts)
        plain.search = self.search
        return plain

    def with_plies(self, plies: int, rolls_out: bool = False) -> NetworkAgent:
        """The same network at another level."""
        return NetworkAgent(self.name, self.brain, plies, self.cuts, rolls_out)

    def player(self) -> Player | None:
        return None if self.plies else self._player()

    def cuts_for(self, situation: Situation) -> Cuts:
        # The filter network would drop plays that only the score makes right.
        return self._every_play if situation.length else self.cuts

    def _rank(
        self,
        position: Position,
        dice: Sequence[int],
        situation: Situation,
        cuts: Cuts,
        finalists: int,
        played: Sequence[bytes],
        horizon: int,
        tolerance: float = 0.0,
    ) -> tuple[Ranking, Array, Array]:
        """The ranking, its rows from the best down, and each row's games of rollouts."""
        root = root_of(position, situation)
        ranking = rank_plays(self.search, root, check_dice(dice), self.plies, cuts, finalists, played, horizon)
        rolls_out = self.rolls_out and not (played and tolerance and ranking.worst_loss(played) < tolerance)
        games = best.settle_plays(self.search, ranking, situation, played) if rolls_out else 0 * ranking.depths
        return ranking, ranking.order(), games

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        if self.plies:
            cuts, horizon = self.cuts_for(situation), HORIZONS[self.plies]
            ranking, order, _ = self._rank(position, dice, situation, cuts, 0, (), horizon)
            return trusted_play(position, ranking.hops.item(order[0]))
        if situation is CUBELESS or situation == CUBELESS:
            return super().choose(position, dice)
        root = root_of(position, situation)
        return trusted_play(
            position, best_hops(self.search, root, check_dice(dice), self.cuts_for(situation).to_network)
        )

    def rank(
        self,
        position: Position,
        dice: Sequence[int],
        situation: Situation = CUBELESS,
        *,
        finalists: int = 2,
        including: Play | Sequence[Play] | None = None,
        tolerance: float = 0.0,
    ) -> list[RankedPlay]:
        """Every legal play, best first. Those that fell behind early keep the figures of a shallower search.

        At least `finalists` plays get the full depth, and those in `including` are judged as deeply as the best.
        If lookahead finds that they all lose less than `tolerance`, nothing is rolled out.
        """
        named = [] if including is None else list(including) if isinstance(including, Sequence) else [including]
        if not all(isinstance(play, Play) and play.position == position for play in named):
            raise SettingError(f"including takes plays of this position, not {including!r:.60}")
        played, finalists = [play.result.board for play in named], check_whole("finalists", finalists, 0, 2**62)
        check_real("tolerance", tolerance, 0, 100)
        ranking, rows, games = self._rank(
            position, dice, situation, self._every_play, min(finalists, MAX_PLAYS), played, HORIZON, tolerance
        )
        columns = (
            each[rows].tolist() for each in (ranking.hops, ranking.values, ranking.depths, games, ranking.settled)
        )
        return [
            RankedPlay(trusted_play(position, hops), values[HELD], Probabilities.from_chances(values), *depth)
            for hops, values, *depth in zip(*columns, strict=True)
        ]

    def cube_decision(
        self, position: Position, situation: Situation = MONEY_GAME, *, confirm: bool = False
    ) -> CubeAnalysis:
        """A clear decision stops a ply short of 2 or 3, and is not rolled out, unless you `confirm` it.

        At 0 plies, `confirm` takes a close decision to 1 ply.
        """
        board = _checked_board(position, situation)
        values, plies, exact = value_cube(self.search, board, situation, self.plies, self.cuts, confirm)
        if self.rolls_out and situation.cube_is_live and not exact:
            values = best.settle_cube(self.search, position.board, situation, values, confirm)
        return CubeAnalysis.from_values(values, situation, exact, plies)
