"""Every choice that the games of a vector environment have, as one flat batch."""

from functools import cached_property
from typing import Any

import numpy as np

from tdgammon.agents.functions import as_numbers
from tdgammon.engine.afterstates import best_rows
from tdgammon.errors import ActionError
from tdgammon.vectors import Array


class Afterstates:
    """Game i has the rows from `starts[i]` up to `starts[i + 1]`, and always at least one.

    `inputs` shows each play's result to the opponent, who is then on roll. `points` is what the play wins at once,
    without the cube: 0, or 1 to 3 if it ends the game. A cube decision has two rows, for rolling and doubling or for
    taking and dropping, and a game that has just ended has one. Those show the board as it stands to the side on roll.
    """

    def __init__(self, inputs: Array, points: Array, starts: Array) -> None:
        self.inputs, self.points, self.starts = inputs, points, starts.copy()
        self._starts = starts  # The kernel's own, which the caller cannot have changed.

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def games(self) -> Array:
        """Each row's game."""
        return np.arange(len(self._starts) - 1).repeat(np.diff(self._starts))

    def best(self, scores: Any) -> Array:
        """Each game's row with the highest score, given a score for every row in any library's array."""
        numbers, count = as_numbers(scores), int(self._starts[-1])
        if numbers.shape not in ((count,), (count, 1)):
            raise ActionError(f"these afterstates need {count} scores, not an array of shape {numbers.shape}")
        if np.isnan(numbers.min()):
            raise ActionError(f"the score of afterstate {np.isnan(numbers).argmax()} is a NaN")
        return best_rows(np.array(numbers, np.float32).ravel(), self._starts)
