"""What an agent does at any moment of a game. Contests, the table and the protocols all ask it here."""

from tdgammon.agents.base import Agent
from tdgammon.agents.network import CubeAnalysis, NetworkAgent
from tdgammon.agents.opponents import Opponent
from tdgammon.game.position import Position
from tdgammon.game.situation import MONEY_GAME, Situation
from tdgammon.game.state import Action, Kind, Phase, State


def _answer(agent: Agent, state: State) -> Kind:
    decision = agent.cube_decision(state.position, state.situation)
    if not state.redoubles:
        return "beaver" if decision.beaver and "beaver" in state.options else "take" if decision.take else "drop"
    if not isinstance(decision, CubeAnalysis):
        return "take"
    # The cube stays where the beaver put it, so each further turn only scales what the game is worth.
    equity = decision.no_double if state.actor == state.turn else -decision.no_double
    # Few games allow more than one raccoon, and gnubg stalls at one too many.
    may_raccoon = state.redoubles == 1 and "raccoon" in state.options
    return "drop" if 2 * equity < -1 else "raccoon" if equity > 0 and may_raccoon else "take"


def decide(agent: Agent, state: State) -> Action | None:
    """The actor's play, double or answer to one, or None where it is content to roll."""
    if state.phase is Phase.PLAY:
        assert state.dice
        return Action("play", state.turn, play=agent.choose(state.position, state.dice, state.situation))
    if state.phase is Phase.DOUBLED:
        return Action(_answer(agent, state), state.actor)
    live = state.phase is Phase.ROLL and state.situation.cube_is_live
    return (
        Action("double", state.turn) if live and agent.cube_decision(state.position, state.situation).double else None
    )


def warm_up(agent: Agent, situation: Situation = MONEY_GAME) -> None:
    """Have a network load or compile its kernels now, and not in the middle of a game."""
    if isinstance(agent, NetworkAgent | Opponent):
        agent.choose(Position.start(), (2, 1), situation)
