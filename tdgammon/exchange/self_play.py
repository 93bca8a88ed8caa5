"""An agent's cubeless games against itself, as a data set with a row for each turn."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib import format as npy

from tdgammon.agents import Agent, NetworkAgent
from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.positions import BOARDS, boards_of, encode_boards
from tdgammon.engine.prices import RESULTS, price_table
from tdgammon.engine.search import Boards
from tdgammon.errors import check_choice, check_whole
from tdgammon.files import replacing
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.position import Position
from tdgammon.game.situation import CUBELESS
from tdgammon.parallel import in_order, stop_if_abandoned, thread_count
from tdgammon.vectors import Array

# Writing takes up to 16 kB of memory a game. Whoever loads the inputs needs up to 170 kB.
MAX_GAMES, MAX_GAMES_WITH_INPUTS = 1_000_000, 100_000
_GAMES_PER_TASK = 8


def _play(agent: Agent, seed: int, games: range) -> dict[str, Array]:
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
    columns, boards = np.array(rows, np.int32), boards_of(faced)
    arrays: dict[str, Array] = {
        "game": columns[:, 0].copy(),
        "turn": columns[:, 1].copy(),
        "points": columns[:, 2].astype(np.int8),
        "dice": columns[:, 3:].astype(np.int8),
        "board": boards,
        "result": boards_of(results),
    }
    if isinstance(agent, NetworkAgent):
        batch = Boards(boards, np.zeros(len(boards), np.int64), price_table([CUBELESS]))
        arrays["chances"] = agent.search.glance(batch)[0][:, :RESULTS].copy()
    return arrays


def check_size(games: int, inputs: str | None) -> int:
    if inputs is not None:
        check_choice("inputs", inputs, INPUTS)
    return check_whole(
        "games" + " with --inputs" * bool(inputs), games, 1, MAX_GAMES_WITH_INPUTS if inputs else MAX_GAMES
    )


def _counts(boards: Array) -> Array:
    return encode_boards(boards, BOARDS)


def _write_array(archive: ZipFile, name: str, rows: int, pieces: Iterator[Array]) -> None:
    """As `np.savez` would, without ever holding the whole."""
    first = next(pieces)
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(first) | {"shape": (rows, *first.shape[1:])})
        member.writelines(piece.tobytes() for piece in chain([first], pieces))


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
    numbers, threads = range(check_size(games, inputs)), thread_count(threads) if agent.thread_safe else 1
    tasks = [numbers[at : at + _GAMES_PER_TASK] for at in numbers[::_GAMES_PER_TASK]]
    parts, play = [], partial(_play, agent, check_whole("seed", seed, 0, MAX_SEED))
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for part, task in zip(in_order(play, tasks, threads), tasks, strict=True):
            parts.append(part)
            on_progress(len(task))
        rows = sum(len(part["game"]) for part in parts)
        for name in parts[0]:
            column = (part[name] for part in parts)
            _write_array(archive, name, rows, map(_counts, column) if name in ("board", "result") else column)
        if inputs:
            _write_array(archive, "inputs", rows, (encode_boards(part["board"], inputs) for part in parts))
    return rows
