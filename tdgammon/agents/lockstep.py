"""Any agent's turns in a batch of `GAME` records, in the largest batches that the agent can take.

An agent makes the same choices here as when it is asked one position at a time, as far as a user's function does.
"""

from typing import TypeGuard

import numpy as np

from tdgammon.agents.base import Agent
from tdgammon.agents.compiled import CompiledAgent
from tdgammon.agents.network import NetworkAgent
from tdgammon.agents.opponents import Opponent
from tdgammon.agents.policies import PolicyAgent
from tdgammon.agents.values import ValueAgent
from tdgammon.encoding.positions import boards_of
from tdgammon.engine.afterstates import list_afterstates
from tdgammon.engine.prices import HELD, TAKEN, price_table
from tdgammon.engine.ranking import QUICK_HORIZON
from tdgammon.engine.records import Turns, situation_of, turns_of
from tdgammon.engine.replying import reply_games
from tdgammon.engine.search import Boards
from tdgammon.engine.stepping import DOUBLE, DOUBLED, DROP, ROLL, TAKE, apply_actions, apply_plays, list_waiting
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.parallel import stop_if_abandoned
from tdgammon.vectors import Array

# A network's rounding depends on the boards that it saw before. Plays this close are chosen again, on their own.
_TOO_CLOSE = 2e-4
# A double this far from right at a glance gets no second look.
_CLEARLY_NO_DOUBLE = 0.05
_FEWEST_TO_BATCH = 4


def _glances(agent: Agent) -> TypeGuard[NetworkAgent]:
    """Whether its choices are the search's at 0 plies."""
    return isinstance(agent, NetworkAgent) and not agent.plies and (type(agent) is NetworkAgent or not agent.player())


def _is_steady(agent: NetworkAgent) -> bool:
    """Whether other boards in its batch move a board's values by no more than rounding."""
    return bool(agent.search.function) or not (agent.brain.filter or agent.brain.endgames)


def is_quick_in_batches(agent: Agent) -> bool:
    return isinstance(agent, PolicyAgent) or _glances(agent) or type(agent) is CompiledAgent


def _as_boards(turns: Turns) -> tuple[Boards, list[Situation]]:
    codes, places = np.unique(turns.codes, return_inverse=True)
    situations = [situation_of(code) for code in codes.tolist()]
    return Boards(turns.boards, 2 * places, price_table(situations)), situations


def _seed(agent: Agent, games: Array, row: int) -> None:
    if isinstance(agent, Opponent):
        game = games[row]
        agent.seed(int(game["seed"]), int(game["number"]) + 1 + int(game["player"]))


def _weigh(agent: NetworkAgent, turns: Turns, results: Array) -> Array:
    """Fill in each turn's best result at 0 plies, and return the turns that are too close to call."""
    batch, situations = _as_boards(turns)
    first, close, cut = 0, [np.zeros(0, np.int64)], agent.cuts_for(situations[0]).to_network
    for leaves, count in agent.search.weigh(batch, turns.dice[:, None], cut, QUICK_HORIZON):
        chosen, starts = leaves.chosen[:count], leaves.starts[: count + 1]
        results[first : first + count] = leaves.boards[chosen]
        if not agent.search.function:
            bars = (leaves.scores[chosen] - _TOO_CLOSE).repeat(np.diff(starts))
            rivals = np.add.reduceat(leaves.scores[: starts[-1]] > bars, starts[:-1], dtype=np.int64)
            close.append(first + np.flatnonzero(rivals > 1))
        first += count
    return np.concatenate(close)


def _play(agent: Agent, games: Array, rows: Array, cubeless: bool) -> None:
    if isinstance(agent, PolicyAgent):
        apply_actions(games, rows, agent.actions(games, rows))
        return
    if isinstance(agent, ValueAgent) and cubeless and agent.is_greedy(CUBELESS):
        boards, points, starts = list_afterstates(games, rows)
        apply_plays(games, rows, boards[agent.best_results(boards, starts, np.flatnonzero(points > 0))])
        return
    turns, alone = turns_of(games, rows), np.arange(len(rows))
    results = np.empty_like(turns.boards)
    if _glances(agent) and len(rows) >= _FEWEST_TO_BATCH and _is_steady(agent):
        alone = _weigh(agent, turns, results)
    chosen = []
    for index, dice in zip(alone.tolist(), turns.dice[alone].tolist(), strict=True):
        stop_if_abandoned()
        _seed(agent, games, rows[index])
        chosen.append(agent.choose(turns.position(index), dice, turns.situation(index)).result)
    results[alone] = boards_of(chosen)
    apply_plays(games, rows, results)


def _may_want_to_double(agent: NetworkAgent, turns: Turns) -> Array:
    batch, situations = _as_boards(turns)
    values = agent.search.glance(batch, QUICK_HORIZON)[0]
    risks_nothing = np.array([0 < each.length <= each.their_score + each.cube for each in situations])
    return risks_nothing[batch.sides // 2] | (values[:, TAKEN] > np.minimum(values[:, HELD], 1) - _CLEARLY_NO_DOUBLE)


def _decide(agent: Agent, games: Array, rows: Array) -> None:
    answering = games["phase"][rows] == DOUBLED
    actions = np.where(answering, TAKE, ROLL)
    if isinstance(agent, PolicyAgent):
        actions = agent.actions(games, rows) if agent.cube else actions
    else:
        turns, asked = turns_of(games, rows), np.ones(len(rows), np.bool_)
        if _glances(agent) and len(rows) >= _FEWEST_TO_BATCH:
            asked = answering | _may_want_to_double(agent, turns)
        for index in np.flatnonzero(asked).tolist():
            stop_if_abandoned()
            _seed(agent, games, rows[index])
            decision = agent.cube_decision(turns.position(index), turns.situation(index))
            if answering[index]:
                actions[index] = TAKE if decision.take else DROP
            else:
                actions[index] = DOUBLE if decision.double else ROLL
    apply_actions(games, rows, actions)


def take_turns(agent: Agent, games: Array, status: int, cubeless: bool) -> None:
    """Let the agent act until no game has this status."""
    if (cubeless or not isinstance(agent, NetworkAgent)) and (player := agent.player()):
        reply_games(player, games, status)
        return
    playing, deciding = np.empty((2, len(games)), np.int64)
    while any(counts := list_waiting(games, status, playing, deciding)):
        # The cube comes first, so that the games which it lets roll join the others' batch.
        if counts[1]:
            _decide(agent, games, deciding[: counts[1]])
        else:
            _play(agent, games, playing[: counts[0]], cubeless)
