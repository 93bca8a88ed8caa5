"""Judging one decision: its candidates, what the choice gave up, and whether it counts toward a rating."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tdgammon.agents.network import CubeAnalysis, NetworkAgent, Probabilities, RankedPlay
from tdgammon.engine.prices import result_values, worth
from tdgammon.formats.ids import Scene, scene_of
from tdgammon.game.position import Play
from tdgammon.game.state import LOSSES, Action, Phase, State

DEFAULT_JUDGE = "expert@best"
BLUNDER = 0.08
ERROR = 0.02  # A choice that loses less is close enough to the best.
SMALLEST_MISTAKE = 0.0005
SHOWN_PLAYS = 5
# What makes a decision, as eXtreme Gammon counts them for its PR.
AT_STAKE = 0.001
CLOSE_CUBE = 0.2
_HOPELESS = -0.9
# A lost game is judged a hair short of lost, which is no reason to play it out.
_NEEDLESS = 0.005

Topic = Literal["plays", "missed doubles", "wrong doubles", "wrong takes", "wrong passes", "beavers", "resignations"]
_CUBE_TOPICS: dict[str, Topic] = {"no double": "missed doubles", "double": "wrong doubles"}
_CUBE_TOPICS |= {"take": "wrong takes", "drop": "wrong passes"}


class Candidate(NamedTuple):
    """One thing that the player could do. The figures are that player's, per unit of the cube."""

    choice: str
    equity: float
    probabilities: Probabilities
    ranked: RankedPlay | None = None  # For a checker play: the play itself, and how deeply it was judged.


class Verdict(NamedTuple):
    """One decision, with its candidates from the best down. `scene` is seen from the side on roll."""

    player: int
    topic: Topic  # What kind of error it is, or would have been.
    state: State
    candidates: tuple[Candidate, ...]
    made: Candidate
    counts: bool = True  # False where there was nothing to get wrong.

    @property
    def scene(self) -> Scene:
        return scene_of(self.state)

    @property
    def is_cube(self) -> bool:
        return self.topic not in ("plays", "resignations")

    @property
    def chosen(self) -> str:
        return self.made.choice

    @property
    def best(self) -> str:
        return self.candidates[0].choice

    def loss_of(self, candidate: Candidate) -> float:
        return max(self.candidates[0].equity - candidate.equity, 0.0)

    @property
    def loss(self) -> float:
        """In points per unit of the cube. In a match, a single game is worth ±1."""
        return self.loss_of(self.made)

    @property
    def cost(self) -> float:
        """The loss in points, or in a match as a chance of winning it."""
        return self.loss * worth(self.state.situations[self.player])[0]

    @property
    def is_mistake(self) -> bool:
        return self.counts and self.loss >= SMALLEST_MISTAKE

    @property
    def is_blunder(self) -> bool:
        return self.counts and self.loss >= BLUNDER


def _turned(chances: Probabilities) -> Probabilities:
    return Probabilities(1 - chances.win, chances.lose_gammon, chances.lose_backgammon, *chances[1:3])


def _by_equity(equities: dict[str, float], chances: Probabilities) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(choice, equities[choice], chances) for choice in sorted(equities, key=lambda c: -equities[c])
    )


def _named(candidates: Sequence[Candidate], choice: str) -> Candidate:
    return next(each for each in candidates if each.choice == choice)


def play_candidates(ranked: Sequence[RankedPlay]) -> tuple[Candidate, ...]:
    return tuple(Candidate(str(each.play), each.equity, each.probabilities, each) for each in ranked)


def judge_play(judge: NetworkAgent, state: State, play: Play) -> Verdict:
    """A judge that rolls out does so only to confirm an error."""
    assert state.dice
    ranked = judge.rank(
        state.position, state.dice, state.situation, finalists=0, including=play, tolerance=SMALLEST_MISTAKE
    )
    place = next(place for place, each in enumerate(ranked) if each.play == play)
    candidates = play_candidates([*ranked[:SHOWN_PLAYS], *[ranked[place]] * (place >= SHOWN_PLAYS)])
    # Figures from different depths differ a little even where the plays do not, so like is compared with like.
    levels = [[each.equity for each in ranked if each.plies == plies] for plies in {each.plies for each in ranked}]
    counts = len(levels) > 1 and ranked[0].equity - ranked[-1].equity >= AT_STAKE
    counts = counts or any(max(level) - min(level) >= AT_STAKE for level in levels)
    return Verdict(state.turn, "plays", state, candidates, candidates[min(place, SHOWN_PLAYS)], counts)


def cube_candidates(decision: CubeAnalysis, state: State) -> tuple[Candidate, ...]:
    """The actor's choices before a roll, or in answer to a double, from the analysis for the side on roll."""
    chances = decision.probabilities if state.actor == state.turn else _turned(decision.probabilities)
    if state.phase is not Phase.DOUBLED:
        return _by_equity({"no double": decision.no_double, "double": decision.doubled}, chances)
    if state.redoubles:
        # The cube stays where the beaver put it, so each further turn only scales what the game is worth.
        taken = 2 * (decision.no_double if state.actor == state.turn else -decision.no_double)
        equities = {"take": taken, "drop": -1.0, "raccoon": 2 * taken}
    else:
        equities = {"take": -decision.double_take, "drop": -1.0, "beaver": -(decision.double_beaver or 0.0)}
    return _by_equity({choice: equities[choice] for choice in state.options}, chances)


def best_plays(judge: NetworkAgent, state: State, including: Sequence[Play] = ()) -> tuple[Candidate, ...]:
    """The best few plays, and any others that are named, all judged in full."""
    assert state.dice
    question = state.position, state.dice, state.situation
    best = [each.play for each in judge.without_rollouts.rank(*question, finalists=SHOWN_PLAYS)[:SHOWN_PLAYS]]
    ranked = judge.rank(*question, including=[*best, *including])
    return play_candidates([each for at, each in enumerate(ranked) if at < SHOWN_PLAYS or each.play in including])


def _cube_verdict(decision: CubeAnalysis, state: State, choice: str) -> Verdict:
    candidates = cube_candidates(decision, state)
    # Few games allow raccoons and no file says which, so nobody is faulted for leaving one out.
    candidates = tuple(each for each in candidates if each.choice != "raccoon" or choice == "raccoon")
    made, equities = _named(candidates, choice), [each.equity for each in candidates]
    is_beaver = state.redoubles or "beaver" in (choice, candidates[0].choice)
    counts = equities[0] - equities[1] >= AT_STAKE or equities[0] - made.equity >= AT_STAKE
    if made is candidates[0] and choice == "no double":
        counts = counts and equities[0] - equities[1] <= CLOSE_CUBE and equities[0] >= _HOPELESS
    elif made is candidates[0] and choice == "take" and state.redoubles:
        counts = False
    return Verdict(state.actor, "beavers" if is_beaver else _CUBE_TOPICS[choice], state, candidates, made, counts)


def judge_cube(judge: NetworkAgent, state: State, action: Action) -> Verdict:
    """The verdict on a double or an answer to one. A roll stands for not doubling."""
    choice = "no double" if action.kind == "roll" else action.kind
    decision = judge.without_rollouts.cube_decision(state.position, state.situation)
    verdict = _cube_verdict(decision, state, choice)
    if verdict.is_mistake and (judge.rolls_out or decision.plies < max(judge.plies, 1)):
        return _cube_verdict(judge.cube_decision(state.position, state.situation, confirm=True), state, choice)
    return verdict


def _playing_on(judge: NetworkAgent, state: State, player: int) -> Candidate:
    if state.dice:
        (best,) = play_candidates(judge.rank(state.position, state.dice, state.situation, finalists=1)[:1])
    else:
        decision = judge.cube_decision(state.position, state.situation, confirm=True)
        best = Candidate("", decision.equity * (state.phase is not Phase.OPENING), decision.probabilities)
        best = cube_candidates(decision, state)[0] if state.phase is Phase.DOUBLED else best
    if player == state.actor:
        return Candidate("play on", best.equity, best.probabilities)
    return Candidate("play on", -best.equity, _turned(best.probabilities))


def _resigning(state: State, player: int, loss: int) -> float:
    """The equity of giving up a single game, a gammon or a backgammon."""
    situation = state.situations[player]
    unit, middle = worth(situation)
    lost = result_values(situation, situation.cube)[1::2]
    return (lost[loss - 1 if situation.gammons_count else 0] - middle) / unit


def judge_resignation(judge: NetworkAgent, state: State, action: Action) -> Verdict:
    """It counts only if it was needless."""
    onward = _playing_on(judge.without_rollouts, state, action.player)
    equity = _resigning(state, action.player, action.points)
    made = Candidate(f"resign a {LOSSES[action.points]}", equity, onward.probabilities)
    needless = onward.equity - equity >= _NEEDLESS
    candidates = (onward, made) if onward.equity > equity else (made, onward)
    return Verdict(action.player, "resignations", state, candidates, made, needless)


def least_resignation(judge: NetworkAgent, state: State, player: int) -> int:
    """The smallest offer by this player that is worth as much to the other as playing on."""
    onward = _playing_on(judge.without_rollouts, state, player).equity
    enough = (loss for loss in LOSSES if _resigning(state, player, loss) <= onward + 2 * _NEEDLESS)
    return next(enough, len(LOSSES))


def judge_action(judge: NetworkAgent, state: State, action: Action) -> Verdict | None:
    """The verdict on any action, or None if it was no choice of the kind that is judged."""
    if action.doubtful:
        return None
    if action.play:
        return judge_play(judge, state, action.play)
    if action.kind == "resign":
        return judge_resignation(judge, state, action)
    may_cube = state.phase is Phase.DOUBLED or action.kind == "double" or state.situation.cube_is_live
    if state.phase in (Phase.ROLL, Phase.DOUBLED) and action.kind in state.options and may_cube:
        return judge_cube(judge, state, action)
    return None
