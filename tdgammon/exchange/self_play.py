"""An agent's cubeless games against itself, as a data set with a row for each turn."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tdgammon.agents import Agent, NetworkAgent
from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.positions import encode_positions
from tdgammon.engine.prices import RESULTS, price_table
from tdgammon.engine.search import Boards
from tdgammon.errors import check_choice, check_whole
from tdgammon.files import replacing
from tdgammon.game.board import BAR, SLOTS, THEIRS
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.position import Position
from tdgammon.game.situation import CUBELESS
from tdgammon.parallel import in_order, stop_if_abandoned, thread_count
from tdgammon.vectors import Array

# The file is built in memory, which takes up to 16 kB a game, or 170 kB with inputs.
MAX_GAMES, MAX_GAMES_WITH_INPUTS = 1_000_000, 100_000
_GAMES_PER_TASK = 8


def _boards(positions: list[Position]) -> Array:
    return np.frombuffer(bytearray(b"".join(each.board for each in positions)), np.int8).reshape(-1, SLOTS)


def _counts(boards: Array) -> Array:
    return boards.reshape(-1, 2, THEIRS)[:, :, : BAR + 1].copy()


def _play(agent: Agent, seed: int, inputs: str | None, games: range) -> dict[str, Array]:
    faced, results, rows = [], [], []
    for game in games:
        agent.seed(seed, 2 * game + 1)
        stream, position, rolls = new_stream(seed, 2 * game), Position.start(), list[tuple[int, int]]()
        while not position.is_over:
            stop_if_abandoned()
            faced.append(position)
            rolls.append(roll(stream, not rolls))
            results.append(position := agent.choose(position, rolls[-1]).result)
        # The last position is the loser's.
        points = position.points
        rows += [(game, turn, points * (-1) ** (len(rolls) - turn), *dice) for turn, dice in enumerate(rolls)]
    columns, boards = np.array(rows, np.int32), _boards(faced)
    arrays: dict[str, Array] = {
        "game": columns[:, 0].copy(),
        "turn": columns[:, 1].copy(),
        "points": columns[:, 2].astype(np.int8),
        "dice": columns[:, 3:].astype(np.int8),
        "board": _counts(boards),
        "result": _counts(_boards(results)),
    }
    if isinstance(agent, NetworkAgent):
        batch = Boards(boards, np.zeros(len(boards), np.int64), price_table([CUBELESS]))
        arrays["chances"] = agent.search.glance(batch)[0][:, :RESULTS].copy()
    return arrays | ({"inputs": encode_positions(faced, inputs)} if inputs else {})


def check_size(games: int, inputs: str | None) -> int:
    if inputs is not None:
        check_choice("inputs", inputs, INPUTS)
    return check_whole(
        "games" + " with --inputs" * bool(inputs), games, 1, MAX_GAMES_WITH_INPUTS if inputs else MAX_GAMES
    )


def write_games(
    agent: Agent,
    path: Path,
    games: int,
    seed: int,
    inputs: str | None,
    threads: int | None,
    on_progress: Callable[[int], object],
) -> int:
    """Returns the number of rows. The seed fixes them, on any number of threads."""
    numbers, play = (
        range(check_size(games, inputs)),
        partial(_play, agent, check_whole("seed", seed, 0, MAX_SEED), inputs),
    )
    tasks = [numbers[at : at + _GAMES_PER_TASK] for at in numbers[::_GAMES_PER_TASK]]
    parts, threads = [], thread_count(threads)
    with replacing(path) as file:
        for part, task in zip(in_order(play, tasks, threads if agent.thread_safe else 1), tasks, strict=True):
            parts.append(part)
            on_progress(len(task))
        arrays = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    return len(arrays["game"])
