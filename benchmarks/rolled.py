"""Any agent's PR on Open Sage's rolled-out decisions: `python -m benchmarks.rolled FOLDER AGENT... [--sets money]`.

The folder holds money.json.gz, match.json.gz, backgames.json.gz and pasko.json.gz, by Mark Higgins and that project's
contributors. PR is 500 times the mean equity lost a decision.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import batched, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdgammon import Agent, Owner, Position, Situation, load_agent
from tdgammon.game.board import BAR
from tdgammon.parallel import in_order, thread_count
from tdgammon.text import table

SETS = ("money", "match", "backgames", "pasko")
MATCH_LENGTH = 5
RECORDS_A_TURN = 10
OWNERS = {"centered": Owner.CENTRE, "player": Owner.ME, "opponent": Owner.THEM}

Record = dict[str, Any]


class Scored(NamedTuple):
    """A cube record may hold two decisions, the double and the take."""

    record: Record
    loss: float
    decisions: int
    seconds: float


def read_set(folder: Path, name: str) -> list[Record]:
    return json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))["decisions"]


def position_of(board: list[int]) -> Position:
    mine = {point: board[point] for point in range(1, BAR + 1) if board[point] > 0}
    theirs = {BAR - point: -board[point] for point in range(1, BAR) if board[point] < 0}
    return Position.from_counts(mine, theirs | {BAR: board[0]})


def board_of(position: Position) -> list[int]:
    mine, theirs = position.mine, position.theirs
    return [theirs[BAR], *(mine[point] - theirs[BAR - point] for point in range(1, BAR)), mine[BAR]]


def situation_of(record: Record) -> Situation:
    cube = record["cube_value"], OWNERS[record["cube_owner"]]
    if "away1" not in record:
        return Situation(*cube, jacoby=True, beavers=True)
    scores = MATCH_LENGTH - record["away1"], MATCH_LENGTH - record["away2"]
    return Situation(*cube, MATCH_LENGTH, *scores, record["is_crawford"])


def score(agent: Agent, record: Record) -> Scored:
    position, situation, started = position_of(record["board"]), situation_of(record), time.perf_counter()
    if record["kind"] == "checker":
        play = agent.choose(position, record["dice"], situation)
        seconds, board = time.perf_counter() - started, board_of(play.result.turned())
        chosen = next(move for move in record["moves"] if move["board"] == board)
        return Scored(record, max(record["moves"][0]["equity"] - chosen["equity"], 0), 1, seconds)
    decision = agent.cube_decision(position, situation)
    seconds = time.perf_counter() - started
    held, taken, passed = (record[f"equity_{action}"] for action in ("nd", "dt", "dp"))
    doubled = min(taken, passed)
    loss = record["has_double"] * (max(held, doubled) - (doubled if decision.double else held))
    loss += record["has_take"] * ((taken if decision.take else passed) - doubled)
    return Scored(record, loss, record["has_double"] + record["has_take"], seconds)


def pr(scored: list[Scored]) -> str:
    """With its 95% interval, taking the records for independent."""
    losses, count = 500 * np.array([each.loss for each in scored]), sum(each.decisions for each in scored)
    return f"{losses.sum() / count:.3f} ± {1.96 * losses.std() * len(scored) ** 0.5 / count:.3f}"


def _rows(scored: list[Scored]) -> Iterator[tuple[object, ...]]:
    parts: dict[str, list[Scored]] = {"all": scored, "plays": [], "cube": []}
    for each in scored:
        record = each.record
        kind = record.get("game_plan", "backgame") if position_of(record["board"]).in_contact else "no contact"
        for name in "plays" if record["kind"] == "checker" else "cube", kind:
            parts.setdefault(name, []).append(each)
    for name, part in parts.items():
        if part:
            milliseconds = 1000 * np.mean([each.seconds for each in part])
            yield name, sum(each.decisions for each in part), pr(part), f"{milliseconds:.3f}"


def _score_in_turns(agents: list[Agent], records: list[Record], threads: int) -> list[list[Scored]]:
    """On one thread the agents take turns, so that a slow spell of the machine falls on them alike."""
    for agent, kind in product(agents, ("checker", "cube")):  # Compiling is no part of the times.
        score(agent, next((each for each in records if each["kind"] == kind), records[0]))
    results: list[list[Scored]] = [[] for _ in agents]
    for batch in batched(records, RECORDS_A_TURN if threads == 1 else len(records), strict=False):
        for agent, scored in zip(agents, results, strict=True):
            scored += in_order(partial(score, agent), batch, threads if agent.thread_safe else 1)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--every", type=int, default=1, help="Score only every nth record.")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with ExitStack() as stack:
        agents = [stack.enter_context(load_agent(name)) for name in options.agents]
        for set_name in options.sets:
            records = read_set(options.folder, set_name)[:: options.every]
            results = _score_in_turns(agents, records, thread_count(options.threads))
            for name, scored in zip(options.agents, results, strict=True):
                print(table((f"{name}, {set_name}", "Decisions", "PR", "ms each"), _rows(scored)), "\n", flush=True)


if __name__ == "__main__":
    main()
