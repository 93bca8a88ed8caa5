"""Rollouts of plays and cube decisions on all cores: whole games, played with the cube."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from tdgammon.agents import as_judge
from tdgammon.agents.network import CubeAnalysis, Probabilities, root_of
from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.endings import HORIZON, TOLERANCE
from tdgammon.engine.playout import BLOCK, EQUITY, Start, play_out
from tdgammon.engine.prices import BEAVERED, HELD, TAKEN, VALUE_LANES
from tdgammon.engine.ranking import MAX_PLIES, one_board
from tdgammon.errors import SettingError, check_whole
from tdgammon.game.dice import MAX_SEED
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation
from tdgammon.intervals import LEAST_SAMPLES, Mean
from tdgammon.parallel import in_order, thread_count
from tdgammon.vectors import Array

MAX_GAMES = 1_000_000
MAX_TURNS = 1000
# Looking again and again makes a false alarm likelier, so a clear gap is this many times its interval.
_CLEAR = 1.5
_LEAST_GAMES_TO_STOP = 4 * BLOCK


class RolledPlay(NamedTuple):
    """The intervals are half-widths. `loss_ci95` is for the gap to the best play, over the same dice."""

    play: Play
    equity: float
    probabilities: Probabilities
    equity_ci95: float | None
    loss_ci95: float | None
    games: int


class _Tally:
    """The games so far from some starts, which all had the same dice."""

    def __init__(self, exact: list[bool], games: int) -> None:
        self.exact, self.games, self.sums = exact, 0, np.zeros((len(exact), EQUITY + 1))
        self.equities = np.zeros((len(exact), games))

    def add(self, outcomes: Array) -> None:
        new = slice(self.games, self.games + outcomes.shape[1])
        self.equities[:, new] = outcomes[..., EQUITY]
        self.sums, self.games = self.sums + outcomes.sum(axis=1), new.stop

    def means(self) -> Array:
        return self.sums / self.games

    def ci95(self, start: int, less: int | None = None) -> float | None:
        """For one start's equity, or for its gap to another's."""
        if start == less:
            return 0.0
        if self.exact[start] and (less is None or self.exact[less]):
            return TOLERANCE
        samples = self.equities[start, : self.games] - (0 if less is None else self.equities[less, : self.games])
        # The games of a block share out the rolls, so their errors partly cancel. Blocks are independent, but with
        # few of them the games must do, which errs on the wide side.
        blocks, mean = self.games // BLOCK, Mean()
        mean.add(samples[: blocks * BLOCK].reshape(blocks, BLOCK).mean(axis=1) if blocks >= LEAST_SAMPLES else samples)
        return mean.ci95

    def is_clear(self, gap: float, start: int, less: int | None = None) -> bool:
        ci95 = self.ci95(start, less) if self.games >= _LEAST_GAMES_TO_STOP else None
        return ci95 is not None and abs(gap) >= _CLEAR * ci95


class Rollout:
    """`games` games from each position, played by the agent's network. The seed fixes the result, on any threads.

    `plies` is the lookahead within the games, and `truncate` the turns after which the network's value stands for the
    rest. With `until_clear`, play stops as soon as more games would hardly change the answer.
    """

    def __init__(
        self,
        agent: object,
        games: int,
        seed: int = 0,
        threads: int | None = None,
        on_progress: Callable[[int], object] | None = None,
        subtract_luck: bool = True,
        *,
        plies: int = 0,
        truncate: int | None = None,
        until_clear: bool = False,
    ) -> None:
        self.agent, self.games = as_judge(agent), check_whole("a rollout's games", games, 2, MAX_GAMES)
        self.seed, self.threads = check_whole("seed", seed, 0, MAX_SEED), thread_count(threads)
        self.plies = check_whole("a rollout's plies", plies, 0, MAX_PLIES)
        self.truncate = None if truncate is None else check_whole("the turns to truncate at", truncate, 1, MAX_TURNS)
        self.on_progress, self.subtract_luck, self.until_clear = on_progress, bool(subtract_luck), until_clear

    def _tallies(self, starts: list[Start], situation: Situation) -> Iterator[_Tally]:
        """The tally as it grows. Summing it up takes longer as it does, so that is asked for less and less often."""
        search = self.agent.search
        exact = [bool(search.glance(one_board(start.board, situation), HORIZON)[1][0]) for start in starts]
        tally, blocks, due = _Tally(exact, self.games), range(-(-self.games // BLOCK)), 0

        def play(task: tuple[int, Start]) -> Array:
            games = min(BLOCK, self.games - task[0] * BLOCK)
            weights = [1] * ((self.truncate or MAX_TURNS) + 1)
            dice = self.seed, task[0]
            return play_out(search, [task[1]], situation, dice, weights, self.plies, self.subtract_luck, games)[0]

        outcomes = []
        for outcome in in_order(play, product(blocks, starts), self.threads):
            outcomes.append(outcome)
            if self.on_progress:
                self.on_progress(len(outcome))
            if len(outcomes) == len(starts):
                tally.add(np.array(outcomes))
                outcomes.clear()
                if tally.games >= min(due, self.games):
                    yield tally
                    due = tally.games + tally.games // 100

    def plays_so_far(self, plays: Sequence[Play], situation: Situation = CUBELESS) -> Iterator[list[RolledPlay]]:
        """Like `plays`, again and again as games come in."""
        if not (plays := list(plays)) or not all(isinstance(play, Play) for play in plays):
            raise SettingError("a rollout needs one or more plays, from legal_plays or parse_play")
        root_of(plays[0].position, situation)
        for tally in self._tallies([Start(play.result.board) for play in plays], situation.turned()):
            means = tally.means()
            order = np.argsort(means[:, EQUITY], kind="stable").tolist()
            yield [
                RolledPlay(
                    plays[row],
                    -float(means[row, EQUITY]),
                    Probabilities.from_chances(means[row, np.arange(CHANCE_LANES) ^ 1].tolist()),
                    tally.ci95(row),
                    tally.ci95(row, order[0]),
                    tally.games,
                )
                for row in order
            ]
            gaps = means[:, EQUITY] - means[order[0], EQUITY]
            if (
                self.until_clear
                and len(plays) > 1
                and all(tally.is_clear(gaps[row], row, order[0]) for row in order[1:])
            ):
                return

    def cube_so_far(
        self, position: Position, situation: Situation = MONEY_GAME
    ) -> Iterator[tuple[CubeAnalysis, list[float | None], int]]:
        """Like `cube`, again and again as games come in, with their number."""
        root_of(position, situation)
        starts = [Start(position.board, False), Start(position.board, True)][: 1 + situation.cube_is_live]
        for tally in self._tallies(starts, situation):
            means, values = tally.means(), np.zeros(VALUE_LANES)
            held, taken = means[0, EQUITY], means[-1, EQUITY]
            values[:CHANCE_LANES], values[[HELD, TAKEN, BEAVERED]] = means[0, :CHANCE_LANES], (held, taken, 2 * taken)
            decision = CubeAnalysis.from_values(values.tolist(), situation, all(tally.exact), self.plies)
            yield decision, [tally.ci95(0), tally.ci95(len(starts) - 1)], tally.games
            if self.until_clear and len(starts) > 1:
                doubling = tally.is_clear(taken - held, 1, 0) if taken < 1 else tally.is_clear(1 - held, 0)
                if doubling and tally.is_clear(taken - 1, 1):
                    return

    def plays(self, plays: Sequence[Play], situation: Situation = CUBELESS) -> list[RolledPlay]:
        """The plays, best first."""
        return deque(self.plays_so_far(plays, situation), maxlen=1)[0]

    def cube(self, position: Position, situation: Situation = MONEY_GAME) -> tuple[CubeAnalysis, list[float | None]]:
        """The cube decision, and the intervals of its equities without a double and after a take."""
        return deque(self.cube_so_far(position, situation), maxlen=1)[0][:2]
