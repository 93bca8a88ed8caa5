"""The cube by plain recursion, a situation at a time. Values are points, or twice the chance of the match less one."""

from dataclasses import replace
from functools import cache

from reference import ROLLS, chance

from tdgammon import Owner, Position
from tdgammon.engine.prices import result_values


def result(situation, points):
    """What it is worth to win so many points for each unit of the cube."""
    kind = abs(points) if situation.gammons_count else 1
    value = result_values(situation, situation.cube)[2 * kind - 1 - (points > 0)]
    return 2 * value - 1 if situation.length else value


def as_equity(value, situation):
    win, loss = result(situation, 1), result(situation, -1)
    return (2 * value - win - loss) / (win - loss)


def as_value(equity, situation):
    win, loss = result(situation, 1), result(situation, -1)
    return (equity * (win - loss) + win + loss) / 2


def taken(situation, times=2):
    return replace(situation, cube=times * situation.cube, owner=Owner.THEM)


def on_roll(held, position, situation):
    """The value with the right cube action, given `held(position, situation)`, the value without a double."""
    if position.is_over:
        return result(situation, position.points)
    if not situation.may_double:
        return held(position, situation)
    answers = [result(situation, 1), held(position, taken(situation))]
    if situation.beavers and 4 * situation.cube <= situation.cube_limit:
        answers.append(held(position, taken(situation, 4)))
    return max(held(position, situation), min(answers))


def one_roll_deeper(held, position, situation, plays=Position.legal_plays):
    other = situation.turned()
    return sum(
        chance(dice) * max(-on_roll(held, play.result, other) for play in plays(position, dice)) for dice in ROLLS
    )


@cache
def exact(position, situation):
    """The value without a double, by trying everything to the end."""
    return one_roll_deeper(exact, position, situation)
