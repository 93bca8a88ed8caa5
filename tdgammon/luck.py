"""The luck of a game's rolls: the value after each, less the mean over the rolls that could have come."""

from typing import NamedTuple

import numpy as np

from tdgammon.engine.prices import HELD, VALUE_LANES, price_table
from tdgammon.engine.search import Boards, Search, mean_over_rolls
from tdgammon.game.board import SLOTS
from tdgammon.game.dice import ROLLS
from tdgammon.game.match import Action, Game
from tdgammon.vectors import Array

_ROLL_NUMBERS = {(high, low): number for number, (high, low) in enumerate(ROLLS.tolist())}
_OPENING_ROLLS = ROLLS[:, 0] != ROLLS[:, 1]


class Roll(NamedTuple):
    """`luck` is the mover's, as an equity. `values` are the mover's before the roll, at one ply."""

    action: Action
    luck: float
    values: Array


def rolls_of(game: Game, search: Search) -> list[Roll]:
    """One for each play of the game. Luck averages to zero, whatever the faults of the search that measures it."""
    plays = [(action, action.dice) for action in game.actions if action.dice]
    if not plays:
        return []
    # The last row is the opening, had the other player won the roll.
    opening = plays[0][0]
    boards = b"".join([*(action.position.board for action, _ in plays), opening.position.board])
    rows = {situation: 2 * row for row, situation in enumerate(dict.fromkeys(each.situation for each, _ in plays))}
    sides = np.array([*(rows[action.situation] for action, _ in plays), 1])
    batch = Boards(np.frombuffer(bytearray(boards), np.int8).reshape(-1, SLOTS), sides, price_table(list(rows)))
    by_roll = search.by_roll(batch).reshape(len(sides), len(ROLLS), VALUE_LANES)
    means = mean_over_rolls(by_roll)
    expected = means[:, HELD].tolist()
    expected[0] = float((by_roll[0, _OPENING_ROLLS, HELD] - by_roll[-1, _OPENING_ROLLS, HELD]).mean() / 2)
    return [
        Roll(action, float(by_roll[row, _ROLL_NUMBERS[max(dice), min(dice)], HELD]) - expected[row], means[row])
        for row, (action, dice) in enumerate(plays)
    ]
