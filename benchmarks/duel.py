"""Contests from unusual starts, with the luck subtracted: `python -m benchmarks.duel AGENT OPPONENT GAMES START`.

START is scattered, backgame, containment, prime or far_prime. Each pair of games begins from a new board of that kind.
"""

import sys
from random import Random

from tdgammon import evaluate
from tdgammon.terminal.tables import evaluations_table
from tdgammon.training.openings import STARTS

SEED = 31_415

if __name__ == "__main__":
    agent, opponent, games, kind = sys.argv[1:]
    random = Random(SEED)
    starts = [STARTS[kind](random) for _ in range(int(games) // 2)]
    print(evaluations_table([evaluate(agent, opponent, int(games), seed=SEED, subtract_luck=True, starts=starts)]))
