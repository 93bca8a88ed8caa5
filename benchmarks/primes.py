"""Can a network roll a full prime home, and does it know? `python -m benchmarks.primes AGENT GAMES`.

It plays itself without the cube. One checker is caught behind the prime, and the rest of its side is home.
"""

import math
import sys
from random import Random

from tdgammon import Agent, Position
from tdgammon.agents import as_judge
from tdgammon.game.situation import CUBELESS

KNOWN = Position.from_id("f38AAEAAYNs2Bw")
BOARDS_A_PLACE = 5


def any_prime(front: int, random: Random) -> Position:
    """A prime on the six points from `front` up, with its three spare checkers on or behind it."""
    mine = dict.fromkeys(range(front, front + 6), 2)
    for point in random.choices(range(front, 25), k=3):
        mine[point] = mine.get(point, 0) + 1
    low = [point for point in range(1, 4) if 25 - point not in mine]
    home = random.choices(low, k=14)
    return Position.from_counts(mine, {25 - random.randrange(front): 1} | {point: home.count(point) for point in low})


def mover_wins(agent: Agent, position: Position, random: Random) -> bool:
    turns = 0
    while not position.is_over:
        position, turns = agent.choose(position, (random.randint(1, 6), random.randint(1, 6))).result, turns + 1
    return turns % 2 == 1


if __name__ == "__main__":
    judge, games, random = as_judge(sys.argv[1]), int(sys.argv[2]), Random(1)
    places = {
        f"Front on the {front} point": [any_prime(front, random) for _ in range(BOARDS_A_PLACE)]
        for front in (4, 8, 12, 15)
    }
    print("| Prime | Wins | Expects | Worst gap of a board |\n|---|--:|--:|--:|")
    for label, boards in ({f"`{KNOWN.id}`": [KNOWN]} | places).items():
        each = games // len(boards)
        won = [sum(mover_wins(judge, board, random) for _ in range(each)) / each for board in boards]
        expected = [judge.cube_decision(board, CUBELESS).probabilities.win for board in boards]
        mean, worst = sum(won) / len(won), max(abs(a - b) for a, b in zip(won, expected, strict=True))
        interval = 196 * math.sqrt(mean * (1 - mean) / games)
        print(f"| {label} | {mean:.1%} ± {interval:.1f} | {sum(expected) / len(boards):.1%} | {100 * worst:.1f} |")
