"""The luck of a game's rolls: the value after each, less the mean over the rolls that could have come."""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.prices import HELD, VALUE_LANES, price_table, worth
from tdgammon.engine.ranking import Cuts
from tdgammon.engine.search import Boards, Search, mean_over_rolls
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import ROLLS
from tdgammon.game.match import Game
from tdgammon.game.state import State
from tdgammon.vectors import Array

_ROLL_NUMBERS = {(high, low): number for number, (high, low) in enumerate(ROLLS.tolist())}
_OPENING_ROLLS = ROLLS[:, 0] != ROLLS[:, 1]


class Roll(NamedTuple):
    """`state` has the dice on the table. `luck` is the mover's, as an equity, and `values` are from before the roll."""

    state: State
    luck: float
    values: Array

    @property
    def worth(self) -> float:
        """The luck in points, or in a match as a change in the chance of winning it."""
        return self.luck * worth(self.state.situation)[0]


def rolls_of(game: Game, search: Search, plies: int = 1) -> list[Roll]:
    """One for each play of the game. Luck averages to zero, whatever the faults of the search that measures it."""
    rolls = [(state, state.dice) for state, action in game.steps if action.play and state.dice]
    if not rolls:
        return []
    # The last row is the opening, had the other player won the roll.
    opening = rolls[0][0]
    boards = b"".join([*(state.position.board for state, _ in rolls), opening.position.board])
    rows = {situation: 2 * row for row, situation in enumerate(dict.fromkeys(state.situation for state, _ in rolls))}
    sides = np.array([*(rows[state.situation] for state, _ in rolls), 1])
    batch = Boards(np.frombuffer(bytearray(boards), np.int8).reshape(-1, SLOTS), sides, price_table(list(rows)))
    last = Cuts().last_replies if plies > 1 else None
    by_roll = search.by_roll(batch, plies, last).reshape(len(sides), len(ROLLS), VALUE_LANES)
    means = mean_over_rolls(by_roll)
    expected = means[:, HELD].tolist()
    if game.steps[0].action.kind == "roll" and game.steps[1].action.play:
        expected[0] = float((by_roll[0, _OPENING_ROLLS, HELD] - by_roll[-1, _OPENING_ROLLS, HELD]).mean() / 2)
    return [
        Roll(state, float(by_roll[row, _ROLL_NUMBERS[max(dice), min(dice)], HELD]) - expected[row], means[row])
        for row, (state, dice) in enumerate(rolls)
    ]
