"""A user's value function as an agent, with all that the search gives a network."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tdgammon.agents.functions import BatchedFunction
from tdgammon.agents.network import NetworkAgent, root_of
from tdgammon.encoding.positions import boards_of, check_inputs, encode_boards
from tdgammon.engine import best
from tdgammon.engine.afterstates import best_rows
from tdgammon.engine.chances import MONEY
from tdgammon.engine.choice import NO_CUT
from tdgammon.engine.equities import chances_from
from tdgammon.engine.prices import RESULTS
from tdgammon.engine.ranking import MAX_PLIES, Cuts, best_hops
from tdgammon.engine.scorer import NO_BRAIN
from tdgammon.engine.search import Search
from tdgammon.errors import AgentError, check_whole
from tdgammon.game.board import CHECKERS, OFF, START, THEIRS
from tdgammon.game.position import Play, Position, check_dice, check_position, trusted_play, trusted_position
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.vectors import Array

_SHAPES = "equities [n], or chances [n, 4] or [n, 6]"
# Linear outputs overshoot a little. Past this, they are not chances at all.
_OVERSHOOT = 0.5
_LARGEST_EQUITY = 1e30


class _Values:
    """The function, from boards to checked answers."""

    def __init__(self, function: BatchedFunction, inputs: str) -> None:
        self.function, self.inputs = function, inputs

    def _answers(self, boards: Array) -> Array:
        answers = self.function(boards, lambda part: (encode_boards(part, self.inputs),), (1, 4, RESULTS), _SHAPES)
        answers = answers.astype(np.float32, copy=False)
        least, most = (-_LARGEST_EQUITY, _LARGEST_EQUITY) if answers.shape[1] == 1 else (-_OVERSHOOT, 1 + _OVERSHOOT)
        if not least <= answers.min() <= answers.max() <= most:
            row = int(((answers >= least) & (answers <= most)).all(axis=1).argmin())
            fault = "a NaN" if np.isnan(answers[row]).any() else "a value that is not finite"
            if np.isfinite(answers[row]).all():
                fault = "an equity that is too large" if answers.shape[1] == 1 else "chances far outside 0 to 1"
            raise AgentError(
                f"{self.function.agent} returned {fault} for position "
                f"{trusted_position(boards[row].tobytes()).id}: {answers[row]}"
            )
        return answers

    def equities(self, boards: Array) -> Array:
        answers = self._answers(boards)
        return answers.ravel() if answers.shape[1] == 1 else answers @ MONEY[: answers.shape[1]]

    def chances(self, boards: Array) -> Array:
        answers = self._answers(boards)
        if answers.shape[1] == 1:
            return chances_from(boards, answers.ravel())
        chances = np.zeros((len(boards), RESULTS), np.float32)
        chances[:, : answers.shape[1]] = answers
        return chances


class ValueAgent(NetworkAgent):
    """`values` maps a batch of `inputs`, as `encode_positions` gives them, to values for the side on roll.

    It returns equities [n], or chances [n, 4] or [n, 6]: win, lose, win a gammon, lose one, win a backgammon, lose one.
    It gets numpy arrays, or tensors on its own device if it is a `torch.nn.Module`, and never a finished game. Nothing
    is remembered between calls, so it may go on learning.

    `plies` is 0 to 3, or "best". With `endgames`, the bear-off table and the exact endings overrule the function.
    Unless it is `thread_safe`, calls never overlap.
    """

    def __init__(
        self,
        values: Callable[[Any], Any],
        inputs: str = "raw",
        plies: int | str = 0,
        *,
        name: str = "ValueAgent",
        endgames: bool = False,
        batch_size: int = 4096,
        thread_safe: bool = False,
    ) -> None:
        rolls_out = plies == "best"
        brain = replace(NO_BRAIN, endgames=bool(endgames))
        cuts = Cuts(clear_cube=np.inf)  # A researcher may check the equities against a search of their own.
        super().__init__(name, brain, best.PLIES if rolls_out else plies, cuts, rolls_out)  # type: ignore[arg-type]
        self._values = _Values(BatchedFunction(name, values, batch_size, thread_safe), check_inputs(inputs))
        self.thread_safe = bool(thread_safe)

    @cached_property
    def search(self) -> Search:
        return Search(self.brain, self._values.chances)

    def with_plies(self, plies: int, rolls_out: bool = False) -> Self:
        """The same function at another level."""
        other = copy.copy(self)
        other.plies, other.rolls_out = check_whole("the plies of lookahead", plies, 0, MAX_PLIES), rolls_out
        other.search = self.search
        return other

    @property
    def without_rollouts(self) -> Self:  # type: ignore[override]
        return self.with_plies(self.plies)

    def player(self) -> None:
        return None

    def is_greedy(self, situation: Situation) -> bool:
        """Whether a play needs no search: it is the one whose result the function likes best."""
        return not (self.plies or self.brain.endgames) and situation == CUBELESS

    def best_results(self, boards: Array, starts: Array, finished: Array) -> Array:
        """The best row in each run of results. Those in the rows `finished` end their games, and always win."""
        kept, boards[finished] = boards[finished], START
        scores = -self._values.equities(boards)
        scores[finished], boards[finished] = np.inf, kept
        return best_rows(scores, starts)

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        if self.plies:
            return super().choose(position, dice, situation)
        if not self.is_greedy(situation):
            hops = best_hops(self.search, root_of(position, situation), check_dice(dice), NO_CUT)
            return trusted_play(position, hops)
        if len(plays := check_position(position).legal_plays(dice)) == 1:
            return plays[0]
        boards = boards_of([play.result for play in plays])
        finished = np.flatnonzero(boards[:, THEIRS + OFF] == CHECKERS)
        return plays[self.best_results(boards, np.array([0, len(plays)]), finished).item()]
