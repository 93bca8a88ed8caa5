"""A close look at one moment: its choices from the best down, with reasons, as plain data. A rollout gives the same."""

from collections.abc import Iterator, Sequence

from tdgammon.agents.network import CubeAnalysis, NetworkAgent, RankedPlay
from tdgammon.coach.documents import Document, candidate_document
from tdgammon.coach.reasons import reason
from tdgammon.coach.rollouts import Rollout
from tdgammon.coach.verdicts import (
    BLUNDER,
    ERROR,
    SMALLEST_MISTAKE,
    Candidate,
    Verdict,
    best_plays,
    cube_candidates,
    play_candidates,
)
from tdgammon.errors import IllegalPlayError
from tdgammon.game.position import Play
from tdgammon.game.state import Phase, State, why_no_double

ROLLED_PLAYS = 4
_DIGITS = 4
_GRADES = {"blunder": BLUNDER, "error": ERROR, "close": SMALLEST_MISTAKE, "best": 0}


def grade(loss: float) -> str:
    return next(name for name, least in _GRADES.items() if loss >= least)


def _choice(verdict: Verdict, candidate: Candidate, explain: bool) -> Document:
    document = {
        name: round(value, _DIGITS) if isinstance(value, float) else value
        for name, value in candidate_document(verdict, candidate).items()
        if name != "hops"
    }
    loss = verdict.loss_of(candidate) * verdict.counts
    why = reason(verdict, candidate) if explain and loss >= SMALLEST_MISTAKE else None
    return document | {"grade": grade(loss), "reason": why}


def look_document(verdict: Verdict, chosen: bool = True, all_reasons: bool = True) -> Document:
    """`made` is the place of the choice made among the candidates, or None if nothing was `chosen`."""
    # A ranking puts the plays that were judged deepest first, which in a column of figures looks like disorder.
    best, *others = verdict.candidates
    candidates = [best, *sorted(others, key=lambda each: -each.equity)]
    return {
        "topic": verdict.topic,
        "made": candidates.index(verdict.made) if chosen else None,
        "candidates": [_choice(verdict, each, all_reasons or each is verdict.made) for each in candidates],
    }


def _named_plays(state: State, choice: str | None) -> list[Play]:
    return [state.position.parse_play(choice, state.dice)] if state.dice and choice is not None else []


def _play_look(state: State, candidates: tuple[Candidate, ...], named: Sequence[Play]) -> Document:
    made = next((each for each in candidates if each.ranked and each.ranked.play in named), candidates[0])
    return look_document(Verdict(state.turn, "plays", state, candidates, made), bool(named))


def _cube_look(state: State, decision: CubeAnalysis, choice: str | None) -> Document:
    candidates, is_live = cube_candidates(decision, state), state.situation.cube_is_live
    if state.phase is Phase.ROLL and not is_live:
        candidates = tuple(each for each in candidates if each.choice == "no double")
    made = next((each for each in candidates if choice in (None, each.choice)), None)
    if made is None:
        raise IllegalPlayError(f"the choices are {' and '.join(each.choice for each in candidates)}, not {choice!r}")
    document = look_document(Verdict(state.actor, "wrong doubles", state, candidates, made), choice is not None)
    if state.phase is Phase.DOUBLED:
        return document
    if not is_live:
        return document | {"headline": f"There is no double to make: {why_no_double(state.situation)}"}
    return document | {"headline": str(decision), "double_take": decision.double_take}


def look(judge: NetworkAgent, state: State, choice: str | None = None) -> Document:
    """`choice` is a play in notation, or a cube action such as `no double`. It is judged as deeply as the best."""
    if state.dice:
        named = _named_plays(state, choice)
        return _play_look(state, best_plays(judge, state, named), named)
    return _cube_look(state, judge.cube_decision(state.position, state.situation, confirm=True), choice)


def rolled_looks(rollout: Rollout, state: State, choice: str | None = None) -> Iterator[Document]:
    """A look, again and again as `games` come in. Each candidate has its 95% interval."""
    if not state.dice:
        for decision, (held, taken), games in rollout.cube_so_far(state.position, state.situation):
            document = _cube_look(state, decision, choice)
            for each in document["candidates"]:
                is_pass = each["choice"] == "drop" or (each["choice"] == "double" and not decision.take)
                each["ci95"] = held if each["choice"] == "no double" else None if is_pass or state.redoubles else taken
            yield document | {"games": games}
        return
    named = _named_plays(state, choice)
    best = [each.ranked.play for each in best_plays(rollout.agent.without_rollouts, state) if each.ranked]
    for rolled in rollout.plays_so_far(list(dict.fromkeys(best[:ROLLED_PLAYS] + named)), state.situation):
        ranked = [RankedPlay(each.play, each.equity, each.probabilities, rollout.plies) for each in rolled]
        document = _play_look(state, play_candidates(ranked), named)
        for each, result in zip(document["candidates"], rolled, strict=True):
            each["ci95"] = result.equity_ci95
        yield document | {"games": rolled[0].games}
