"""A game against an agent in words, as told to the person who plays it."""

from tdgammon.game.match import Step
from tdgammon.game.state import LOSSES, Phase, State, roll_text

YOU, OPPONENT = 0, 1


def points_text(points: int) -> str:
    return f"{points} point{'s' * (points != 1)}"


def offer_text(state: State, name: str) -> str:
    """The opponent's double, beaver or raccoon that awaits an answer."""
    return f"{name} {('doubles', 'beavers', 'raccoons')[min(state.redoubles, 2)]} to {2 * state.situation.cube}."


def story(step: Step, name: str) -> str:
    """A step that the table took by itself, or nothing if the next step or prompt tells it."""
    state, action = step
    if action.dice and state.phase is Phase.OPENING:
        return f"You roll {action.dice[YOU]} and {name} rolls {action.dice[OPPONENT]}."
    if action.play and state.dice:
        if action.player == YOU:
            return f"You roll {roll_text(state.dice)}: {action.play}{' (forced)' * bool(action.play.hops)}"
        return f"{name} rolls {roll_text(state.dice)}: {action.play}"
    if action.kind in ("take", "drop"):
        offer = ("double", "beaver", "raccoon")[min(state.redoubles, 2)]
        return f"You {offer} to {2 * state.situation.cube}. {name} {'takes' if action.kind == 'take' else 'passes'}."
    return ""


def ending(state: State, name: str) -> str:
    is_gammon = state.position.points < -1 and state.situation.gammons_count
    how = f" with a {LOSSES[-state.position.points]}" if is_gammon else ""
    return f"{'You win' if state.winner == YOU else f'{name} wins'} {points_text(state.points)}{how}."
