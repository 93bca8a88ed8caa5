"""A network that always makes the play which a review at its own level ranks first."""

from collections.abc import Sequence

from tdgammon.agents.base import Agent
from tdgammon.agents.network import NetworkAgent
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, Situation


class _Thorough(NetworkAgent):
    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        return self.rank(position, dice, situation, finalists=0)[0].play


def thorough(agent: Agent) -> Agent:
    """The same agent, without the short cuts that a network takes to play millions of games."""
    if type(agent) is not NetworkAgent:
        return agent
    return _Thorough(agent.name, agent.brain, agent.plies, agent.cuts, agent.rolls_out)
