"""Equity lost a decision on fixed positions, with GNU Backgammon's 2-ply as the judge.

    python -m benchmarks.errors [AGENT...]

The positions come from gnubg's own games, so no network here has trained on them. Judging them takes some minutes
the first time, and the verdicts are kept in the cache folder. Each agent's search also answers for its filters.
"""

import json
import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.timing import decisions, run_gnubg
from tdgammon import Position, load_agent
from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.agents.gnubg import Connection, fibs_board
from tdgammon.engine.ranking import EXHAUSTIVE
from tdgammon.files import cache_folder
from tdgammon.formats.ids import Scene
from tdgammon.game.dice import new_stream
from tdgammon.game.position import Dice
from tdgammon.game.situation import MONEY_GAME
from tdgammon.intervals import Mean
from tdgammon.text import plus_minus, table
from tdgammon.training import openings

SETS = {
    "ordinary": (openings.USUAL, 6000),
    "backgames": (openings.BACKGAME, 1500),
    "long primes": (openings.PRIME, 1500),
}
CUBE_DECISIONS = 10_000
SEED = 20270102


def _is_backgame(position: Position) -> bool:
    """A side holds two points in the other's home board, and is far behind in the race."""
    return any(
        sum(n > 1 for n in p.mine[19:25]) > 1 and p.pips[0] > p.pips[1] + 50 for p in (position, position.turned())
    )


def _is_long_prime(position: Position) -> bool:
    """A side holds five points in a row with an opposing checker behind them."""
    sides = position, position.turned()
    return any(min(p.mine[at : at + 5]) > 1 and any(p.theirs[26 - at :]) for p in sides for at in range(1, 21))


def _turns(kind: int, share: float, seed: int = SEED) -> Iterator[tuple[Position, Dice]]:
    """A share of the turns of gnubg's games, from the usual start or from one that leads to the kind wanted."""
    fits = {openings.BACKGAME: _is_backgame, openings.PRIME: _is_long_prime}.get(kind, bool)
    gnubg, rng, stream, board = load_agent("gnubg"), random.Random(seed + kind), new_stream(seed), np.zeros(64, np.int8)
    while True:
        openings.write_start(stream, kind, board)
        position = Position(board.tobytes())
        while not position.is_over:
            dice = rng.randint(1, 6), rng.randint(1, 6)
            if rng.random() < share and fits(position):
                yield position, dice
            position = gnubg.choose(position, dice).result


def _judge_plays(kind: int, count: int) -> Iterator[Any]:
    """The loss of each play. Those that 0-ply puts far behind keep that gap, and the rest are searched."""
    gnubg = Connection(0, cubeful=False)

    def equity(result: Position, plies: int) -> float:
        question = f"evaluation fibsboard {fibs_board(result)} plies {plies} cubeless{' prune' * bool(plies)}"
        return -result.points if result.is_over else -float(gnubg.ask(question).split()[5])

    unforced = (turn for turn in _turns(kind, 1 / 4) if len(turn[0].legal_plays(turn[1])) > 1)
    for _, (position, dice) in zip(range(count), unforced, strict=False):
        quick = {play.result: equity(play.result, 0) for play in position.legal_plays(dice)}
        close = [
            each for each in sorted(quick, key=quick.__getitem__)[-10:] if quick[each] > max(quick.values()) - 0.16
        ]
        deep = {result: equity(result, 2) for result in close} if len(close) > 1 else {}
        gaps = {each.id: max(values.values()) - values[each] for values in (quick, deep) for each in values}
        yield position.id, dice, gaps


def _judge_cubes() -> Iterator[Any]:
    """Money positions with a centred cube: gnubg's equities without a double and after a take."""
    turns = _turns(openings.USUAL, 1 / 8, SEED + 100)
    positions = [position for _, (position, _) in zip(range(CUBE_DECISIONS), turns, strict=False)]
    output = run_gnubg("new game", *(f"set gnubgid {Scene(position, MONEY_GAME).id}\nhint" for position in positions))
    for position, answer in zip(positions, output.split("Cubeful equities:")[1:], strict=True):
        lines = answer.splitlines()[1:4]
        held, taken = (
            next(float(line[23:].split()[0]) for line in lines if name in line) for name in ("No double", "take")
        )
        yield position.id, held, taken


def _verdicts() -> dict[str, Any]:
    path = cache_folder() / f"verdicts-{SEED}.json"
    if not path.exists():
        judged = {name: list(_judge_plays(*recipe)) for name, recipe in SETS.items()}
        path.write_text(json.dumps(judged | {"cube": list(_judge_cubes())}))
    return json.loads(path.read_text())


def _thousandths(losses: list[float]) -> str:
    mean = Mean()
    mean.add(1000 * np.array(losses))
    return plus_minus(mean.value, mean.ci95, 2)[1:]


def _errors(name: str, verdicts: dict[str, Any]) -> Iterator[str]:
    with load_agent(name) as agent:
        for kind in SETS:
            yield _thousandths(
                [gaps[agent.choose(Position.from_id(id_), dice).result.id] for id_, dice, gaps in verdicts[kind]]
            )
        losses = []
        for id_, held, taken in verdicts["cube"]:
            decision, doubled = agent.cube_decision(Position.from_id(id_)), min(taken, 1)
            # The answer matters only where a double is right or nearly so.
            answer = ((taken if decision.take else 1) - doubled) * (doubled > held - 0.16)
            losses.append(max(held, doubled) - (doubled if decision.double else held) + answer)
        yield _thousandths(losses)


def _filter_cost(name: str) -> str:
    """What the filtered search's play loses in the eyes of the same search without filters."""
    if name.startswith(("gnubg", "pubeval", "random")):
        return ""
    agent = as_judge(name)
    exhaustive, losses = NetworkAgent(name, agent.brain, agent.plies, EXHAUSTIVE), []
    for position, dice in decisions([20_000, 4000, 300][agent.plies], SEED):
        ranked, chosen = exhaustive.rank(position, dice), agent.choose(position, dice)
        losses += [ranked[0].equity - each.equity for each in ranked if each.play == chosen and len(ranked) > 1]
    return _thousandths(losses)


if __name__ == "__main__":
    names, judged = sys.argv[1:] or ["pubeval", "classic", "gnubg", "expert", "expert@1", "expert@2"], _verdicts()
    print(
        table(
            ("Agent", *SETS, "cube", "filters"), [(name, *_errors(name, judged), _filter_cost(name)) for name in names]
        )
    )
