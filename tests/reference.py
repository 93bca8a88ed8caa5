"""Slow, obvious versions of the rules and the encoding, and random positions to try them on."""

import random

import numpy as np

from tdgammon import Position
from tdgammon.errors import PositionError

ROLLS = [(high, low) for high in range(1, 7) for low in range(1, high + 1)]


def chance(dice):
    return (1 if dice[0] == dice[1] else 2) / 36


def hop(state, source, die):
    """The (mine, theirs) counts after one hop, or None if it is not allowed."""
    mine, theirs = map(list, state)
    target = source - die
    if not mine[source] or (mine[25] and source != 25):
        return None
    if target < 1:
        if any(mine[7:]) or (target < 0 and any(mine[source + 1 :])):
            return None
        target = 0
    elif theirs[25 - target] > 1:
        return None
    elif theirs[25 - target] == 1:
        theirs[25 - target] = 0
        theirs[25] += 1
    mine[source] -= 1
    mine[target] += 1
    return tuple(mine), tuple(theirs)


def sequences(position, dice):
    """Every legal order of (source, die) hops, with its result."""

    def extend(state, unplayed, hops):
        yield hops, state
        for source in range(1, 26) if unplayed else ():
            if after := hop(state, source, unplayed[0]):
                yield from extend(after, unplayed[1:], (*hops, (source, unplayed[0])))

    orders = [dice * 2] if dice[0] == dice[1] else [dice, dice[::-1]]
    found = dict(each for order in orders for each in extend((position.mine, position.theirs), order, ()))
    # Playing the most pips covers both rules: use as many dice as possible, and else the larger one.
    most = max(sum(die for _, die in hops) for hops in found)
    return {hops: state for hops, state in found.items() if sum(die for _, die in hops) == most}


def state_after(play):
    return play.result.theirs, play.result.mine


def raw_inputs(position):
    sides = position.mine, position.theirs
    points = [x for side in sides for n in side[1:25] for x in (n >= 1, n >= 2, n >= 3, max(n - 3, 0) / 2)]
    return np.array([*points, *(side[25] / 2 for side in sides), *(side[0] / 15 for side in sides), 1, 0])


def random_position(rng):
    """A board that may be spread out, crowded, on the bar or bearing off, often with contact."""
    while True:
        sides = [{}, {}]
        for side, other in sides, sides[::-1]:
            places = rng.choice(
                [range(1, 26), range(1, 26), range(1, 7), range(1, 9), range(13, 26), [*range(1, 7), 23, 24]]
            )
            free = [place for place in places if place == 25 or 25 - place not in other] or [25]
            free = rng.sample(free, rng.randint(1, len(free)))
            for _ in range(rng.choice([15, 15, rng.randint(1, 15)])):
                place = rng.choice(free)
                side[place] = side.get(place, 0) + 1
        try:
            return Position.from_counts(*sides)
        except PositionError:
            continue


def random_decisions(count, seed):
    rng = random.Random(seed)
    return [(random_position(rng), (rng.randint(1, 6), rng.randint(1, 6))) for _ in range(count)]


def game_decisions(agent, count, seed):
    """Positions and dice from an agent's games against itself."""
    rng, position, decisions = random.Random(seed), Position.start(), []
    while len(decisions) < count:
        decisions.append((position, (rng.randint(1, 6), rng.randint(1, 6))))
        position = agent.choose(*decisions[-1]).result
        position = Position.start() if position.is_over else position
    return decisions


def gnubg_board(position):
    return [list(position.theirs[1:]), list(position.mine[1:])]


def forward(matrices, units, inputs):
    """A network's outputs in double precision."""
    functions = {
        "linear": lambda x: x,
        "threshold": lambda x: (x >= 0) * 1.0,
        "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
        "tanh": np.tanh,
        "relu": lambda x: np.maximum(x, 0),
        "squared_relu": lambda x: np.maximum(x, 0) ** 2,
        "gaussian": lambda x: np.exp(-x * x),
    }
    values = np.asarray(inputs, float)
    for matrix, unit in zip(matrices, units, strict=True):
        values = functions[unit](values @ np.asarray(matrix[:-1], float) + matrix[-1])
    return values
