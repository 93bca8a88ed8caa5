"""The Python calls of the game and the agents, analysis and rollouts, beside their peers."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bgsage  # noqa: F401  Puts bgbot_cpp on the path.
from bgbot_cpp import NeuralNetwork, create_multipy_nn, possible_moves

from benchmarks.timing import Decision, Row, calls_a_second, decisions, gnubg_seconds, played_match, rate
from tdgammon import Position, evaluate, load_agent
from tdgammon.agents import as_judge
from tdgammon.agents.gnubg import Connection
from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.rollouts import Rollout
from tdgammon.formats.board_line import fibs_board
from tdgammon.formats.mat_writer import format_match
from tdgammon.formats.matches import read_match
from tdgammon.game.situation import CUBELESS


def _gnubg_nn_calls(function: str, cases: list[Any], repeats: int = 3) -> float:
    """`calls_a_second` in the Python that `GNUBG_NN_PYTHON` names, since gnubg-nn has no build past 3.13."""
    script = "import json, sys, timeit, gnubg_nn\nfrom functools import partial\ncases = json.load(sys.stdin)\n"
    loop, setup = "for each in cases: function(*each)", f"import gc; gc.enable(); function = {function}"
    script += f"print(min(timeit.repeat({loop!r}, {setup!r}, repeat={repeats}, number=1, globals=globals())))"
    command = [os.environ["GNUBG_NN_PYTHON"], "-c", script]
    return len(cases) / float(subprocess.check_output(command, input=json.dumps(cases), text=True))


def _for_gnubg_nn(turns: list[Decision]) -> list[tuple[list[list[int]], int, int]]:
    return [([list(position.theirs[1:]), list(position.mine[1:])], *dice) for position, dice in turns]


def _for_bgsage(turns: list[Decision]) -> list[tuple[list[int], int, int]]:
    return [
        ([p.theirs[25], *(p.mine[i] - p.theirs[25 - i] for i in range(1, 25)), p.mine[25]], *dice) for p, dice in turns
    ]


def positions() -> Iterator[Row]:
    turns = decisions(5000)
    spread = Position.from_counts(dict.fromkeys([24, 22, 20, 18, 17, 15, 13, 12, 10, 9, 7, 6, 5, 3, 2], 1), {25: 1})
    for label, cases in ("from games", turns), ("a roll with 2,000 plays", [(spread, (1, 1))] * 20):
        peers = {"gnubg-nn": _gnubg_nn_calls("gnubg_nn.moves", _for_gnubg_nn(cases))}
        peers["bgsage"] = calls_a_second(possible_moves, _for_bgsage(cases))
        yield Row(f"`legal_plays`, {label}", calls_a_second(Position.legal_plays, cases), peers)
        typed = [(position, str(position.legal_plays(dice)[-1]), dice) for position, dice in cases]
        yield Row(f"`parse_play`, {label}", calls_a_second(Position.parse_play, typed), {})
    ids, boards = [(position.id,) for position, _ in turns], [case[:1] for case in _for_gnubg_nn(turns)]
    peer = _gnubg_nn_calls("gnubg_nn.board_from_position_id", ids)
    yield Row("`from_id`", calls_a_second(Position.from_id, ids), {"gnubg-nn": peer})
    ours = calls_a_second(Position.id.fget, [turn[:1] for turn in turns])  # type: ignore[attr-defined]
    yield Row("`id`", ours, {"gnubg-nn": _gnubg_nn_calls("gnubg_nn.position_id", boards)})


def _bgsage_choices(turns: list[Decision], plies: int) -> float:
    """With an untrained 196-40-5 network, the classic's size. bgsage counts plies from 1."""
    with tempfile.TemporaryDirectory() as folder:
        NeuralNetwork(40).save_weights(f"{folder}/net")
        strategy = create_multipy_nn(f"{folder}/net", 40, n_plies=plies + 1)
    return calls_a_second(lambda *turn: strategy.best_move_index(possible_moves(*turn), turn[0]), _for_bgsage(turns), 1)


def agents() -> Iterator[Row]:
    for name in "classic", "expert":
        yield Row(f"`load_agent('{name}')`", calls_a_second(load_agent, [(name,)] * 10), {})
    turns = decisions(5000)
    peer = _gnubg_nn_calls("gnubg_nn.pub_best_move", _for_gnubg_nn(turns))
    yield Row("`pubeval.choose`", calls_a_second(load_agent("pubeval").choose, turns), {"gnubg-nn": peer})
    for plies, count in (0, 5000), (1, 1500), (2, 300):
        cases, gnubg = turns[:count], Connection(plies, cubeful=False)
        # gnubg keeps a cache, so it sees each question once. Writing the question is left out of its time.
        peers = {"gnubg": calls_a_second(gnubg.ask, [(fibs_board(*turn),) for turn in cases], 1)}
        peers["gnubg-nn"] = _gnubg_nn_calls(f"partial(gnubg_nn.best_move, n={plies})", _for_gnubg_nn(cases), 1)
        yield Row(f"`expert@{plies}.choose`", calls_a_second(load_agent(f"expert@{plies}").choose, cases, 2), peers)
        ours = calls_a_second(load_agent(f"classic@{plies}").choose, cases, 2)
        yield Row(f"`classic@{plies}.choose`", ours, {"bgsage, 40 units": _bgsage_choices(cases, plies)})
        gnubg = Connection(plies, cubeful=True)
        peer = calls_a_second(gnubg.ask, [(fibs_board(position),) for position, _ in cases], 1)
        ours = calls_a_second(load_agent(f"expert@{plies}").cube_decision, [turn[:1] for turn in cases], 2)
        yield Row(f"`expert@{plies}.cube_decision`", ours, {"gnubg": peer})
    for name, games in ("classic", 20_000), ("expert", 4000):
        yield Row(f"`evaluate('{name}')`: games", rate(partial(evaluate, name, games=games, threads=1), games, 2), {})


def coaching() -> Iterator[Row]:
    match = played_match(7, seed=1)
    moves = sum(step.action.kind != "roll" for game in match.games for step in game.steps)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "match.mat")).write_text(format_match(match))
        yield Row("`read_match`: moves", rate(partial(read_match, path), moves), {})
        for plies in 0, 2:
            setup = [f"set analysis {kind} evaluation plies {plies}" for kind in ("chequerplay", "cubedecision")]
            peer = moves / gnubg_seconds([*setup, f"import mat {path}"], "analyse match")
            ours = rate(partial(analyze_match, match, as_judge(f"expert@{plies}"), threads=1), moves, 2)
            yield Row(f"Analysis at {plies} plies: moves", ours, {"gnubg": peer})
    for subtract_luck, games in (True, 144), (False, 2592):
        setup = ["new game", "set gnubgid 4HPwATDgc/ABMA:cAkAAAAAAAAA", "set rollout cubeful off"]
        setup += ["set rollout chequerplay cubeful off", f"set rollout trials {games}"]
        peer = games / gnubg_seconds([*setup, f"set rollout varredn {'on' if subtract_luck else 'off'}"], "rollout")
        rollout = Rollout(as_judge("expert"), games, threads=1, subtract_luck=subtract_luck)
        ours = rate(partial(rollout.cube, Position.start(), CUBELESS), games, 2)
        yield Row(f"Rollout, luck {'subtracted' if subtract_luck else 'left in'}: games", ours, {"gnubg": peer})
