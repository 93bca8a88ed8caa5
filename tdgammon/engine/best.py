"""The strongest level: two plies, and then short rollouts for as long as the choice is in doubt.

The search has already summed a game's first two surprises over all the dice, so the rollouts sample only the next few.
Later ones carry more noise for what they tell, and count for less.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tdgammon.engine.chances import CHANCE_LANES
from tdgammon.engine.playout import BLOCK, EQUITY, Start, play_out
from tdgammon.engine.prices import BEAVERED, HELD, TAKEN
from tdgammon.engine.ranking import Cuts, Ranking, doubt
from tdgammon.engine.search import Search
from tdgammon.game.situation import Situation
from tdgammon.vectors import Array

PLIES = 2
_WEIGHTS = [0, 0, *0.8 ** np.arange(1, 5)]
_CLOSE_PLAYS = 0.02
_CLOSE_CUBE = 0.03
_MOST_BLOCKS = 6
# More games are played while a wrong choice is expected to cost more than this.
_REGRET = 2e-4
_SEED = 0


def _expected_regret(gap: float, samples: Array) -> float:
    """What choosing the leader is expected to lose, if its true lead is normal about `gap` as the samples suggest."""
    error = samples.std() / math.sqrt(len(samples)) + 1e-9
    z = abs(gap) / error
    return error * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2)


def _sample(
    search: Search,
    starts: list[Start],
    situation: Situation,
    in_doubt: Callable[[Array, Array], Array],
) -> tuple[Array, Array]:
    """Each start's mean surprise, and its games. `in_doubt` picks, from the rows still played, those that need more."""
    rows, games = np.arange(len(starts)), np.zeros(len(starts), np.int64)
    samples = np.zeros((len(starts), _MOST_BLOCKS * BLOCK, EQUITY + 1))
    for block in range(_MOST_BLOCKS):
        part = slice(block * BLOCK, end := (block + 1) * BLOCK)
        left = [starts[row] for row in rows]
        samples[rows, part] = play_out(search, left, situation, (_SEED, block), _WEIGHTS, replies=Cuts().last_replies)
        games[rows] = end
        if len(rows := in_doubt(rows, samples[rows, :end, EQUITY])) < 2:
            break
    # A start that dropped out early is compared with a finalist on the dice that they shared.
    finalist = samples[games.argmax(), : games.max()]
    gaps = [(each[:count] - finalist[:count]).mean(axis=0) for each, count in zip(samples, games, strict=True)]
    return finalist.mean(axis=0) + gaps, games


def settle_plays(search: Search, ranking: Ranking, situation: Situation, played: Sequence[bytes] = ()) -> Array:
    """Correct a ranking's figures by rolling out the best plays, and `played`. Returns the games of each row."""
    order, scores, games = ranking.order(), ranking.scores, np.zeros(len(ranking.scores), np.int64)
    boards = [board.tobytes() for board in ranking.results.boards]
    deepest = order[ranking.depths[order] == PLIES]
    close = np.array([row for row in deepest if scores[row] > scores[order[0]] - _CLOSE_PLAYS or boards[row] in played])
    if len(close) < 2 or ranking.settled[close].all():
        return games

    def in_doubt(rows: Array, samples: Array) -> Array:
        means = scores[close[rows]] - samples.mean(axis=1)
        leader = means.argmax()
        regrets = [
            _expected_regret(means[leader] - mean, each - samples[leader])
            for mean, each in zip(means, samples, strict=True)
        ]
        return rows[(np.array(regrets) > _REGRET) | (np.arange(len(rows)) == leader)]

    surprises, games[close] = _sample(search, [Start(boards[row]) for row in close], situation.turned(), in_doubt)
    # The other plays move with the search's favourite, so that they stay as far behind it as the search found.
    changes = np.where(ranking.settled[:, None], 0, surprises[0])
    changes[close] = surprises
    ranking.values[:, :CHANCE_LANES] += changes[:, np.arange(CHANCE_LANES) ^ 1]
    ranking.values[:, HELD] -= changes[:, EQUITY]
    scores -= changes[:, EQUITY]
    return games


def settle_cube(search: Search, board: bytes, situation: Situation, values: list[float], always: bool) -> list[float]:
    """A live cube's values, corrected by rolling out both actions if the decision is close, or `always`."""
    if doubt(values) > _CLOSE_CUBE and not always:
        return values

    def corrected(held: float, taken: float) -> list[float]:
        result = values.copy()
        result[HELD] += held
        result[TAKEN] += taken
        result[BEAVERED] += 2 * taken
        return result

    def in_doubt(rows: Array, samples: Array) -> Array:
        now = corrected(*samples.mean(axis=1))
        doubling = _expected_regret(min(now[TAKEN], 1) - now[HELD], samples[1] * (now[TAKEN] < 1) - samples[0])
        return rows if max(doubling, _expected_regret(now[TAKEN] - 1, samples[1])) > _REGRET else rows[:0]

    (held, taken), _ = _sample(search, [Start(board, False), Start(board, True)], situation, in_doubt)
    return [
        *(values[:CHANCE_LANES] + held[:CHANCE_LANES]).tolist(),
        *corrected(float(held[EQUITY]), float(taken[EQUITY]))[HELD:],
    ]
