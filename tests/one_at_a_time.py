"""An agent in a wrapper that hides its kind, so that contests play it a turn at a time through `Game`."""

from tdgammon import Agent
from tdgammon.agents import as_agent


class OneAtATime(Agent):
    def __init__(self, agent):
        self.inner = as_agent(agent)
        super().__init__(self.inner.name)

    def choose(self, position, dice, situation):
        return self.inner.choose(position, dice, situation)

    def cube_decision(self, position, situation):
        return self.inner.cube_decision(position, situation)

    def seed(self, seed, stream=0):
        self.inner.seed(seed, stream)
