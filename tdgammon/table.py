"""People against agents, with no input or output. A front end shows the table, and tells it what a person does."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from tdgammon.agents import Agent, NetworkAgent, as_judge
from tdgammon.agents.turns import decide
from tdgammon.coach.verdicts import (
    BLUNDER,
    DEFAULT_JUDGE,
    Candidate,
    Verdict,
    best_plays,
    cube_candidates,
    judge_action,
    judge_play,
    least_resignation,
    play_candidates,
)
from tdgammon.errors import IllegalPlayError, check_whole
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.match import Game, Match, Step
from tdgammon.game.position import Dice, Play
from tdgammon.game.state import Action, Phase, State, rolled

# Gives the next roll of a match's last game. An opening roll is player 0's die and then player 1's, and no tie.
DiceSource = Callable[[Match], Dice]


@dataclass(frozen=True)
class SeededDice:
    """Each turn has its own stream, so taking a move back does not change the dice to come."""

    seed: int = field(default_factory=lambda: secrets.randbelow(MAX_SEED))

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0, MAX_SEED)

    def __call__(self, match: Match) -> Dice:
        game = match.games[-1]
        turn = sum(action.kind == "roll" for _, action in game.steps)
        return roll(new_stream(self.seed, len(match.games) << 32 | turn), game.state.phase is Phase.OPENING)


class Need(Enum):
    """What a table is waiting for."""

    DECISION = "a person's play, cube action or answer: call act"
    DICE = "dice thrown by hand: call roll"
    NEXT_GAME = "the game is over: call next_game"


def _is_a_choice(step: Step) -> bool:
    state, action = step
    if action.play and state.dice:
        return len(state.position.legal_plays(state.dice)) > 1
    return action.kind not in ("roll", "set up", "award")


@dataclass
class Table:
    """A match that carries on from wherever it stands. In `agents`, None is a person. Without `dice`, they are typed.

    Call `advance`, see what the table `needs`, supply it, and call `advance` again.
    """

    match: Match
    agents: tuple[Agent | None, Agent | None]
    dice: DiceSource | None = field(default_factory=SeededDice)
    judged_by: object = DEFAULT_JUDGE

    def __post_init__(self) -> None:
        if not self.match.games:
            self.match.new_game()
        self._content_to_roll: State | None = None
        self._hints: tuple[State, tuple[Candidate, ...]] | None = None

    @cached_property
    def judge(self) -> NetworkAgent:
        return as_judge(self.judged_by)

    @property
    def game(self) -> Game:
        return self.match.games[-1]

    @property
    def state(self) -> State:
        return self.game.state

    @property
    def needs(self) -> Need:
        """Once `advance` has run its course."""
        if self.game.is_over:
            return Need.NEXT_GAME
        return Need.DICE if self._content_to_roll is self.state else Need.DECISION

    def advance(self) -> Iterator[Step]:
        """Roll, make forced plays and let the agents act, until the table needs something. Each step is yielded."""
        while not self.game.is_over:
            if self._content_to_roll is self.state:
                if self.dice is None:
                    return
                yield self.roll(self.dice(self.match))
            elif action := self._unasked():
                yield from self.act(action)
            else:
                return

    def _unasked(self) -> Action | None:
        """The next action, unless it is a person's to choose."""
        state = self.state
        agent, to_roll = self.agents[state.actor], Action("roll", state.turn)
        if state.phase is Phase.OPENING or (state.phase is Phase.ROLL and not state.situation.cube_is_live):
            return to_roll
        if agent and state.resignation:
            offer, before = state.resignation
            enough = offer.points >= least_resignation(self.judge, before, offer.player)
            return Action("accept" if enough else "reject", state.actor)
        if agent:
            return decide(agent, state) or to_roll
        if state.phase is Phase.PLAY and state.dice and len(plays := state.position.legal_plays(state.dice)) == 1:
            return Action("play", state.turn, play=plays[0])
        return None

    def act(self, action: Action) -> list[Step]:
        """Take a player's action. A roll only asks for the dice, which are the table's to give, and so is no step."""
        if action.kind in ("set up", "award"):
            raise IllegalPlayError(f"a player cannot {action.kind} a game")
        if action.kind != "roll":
            return [self.game.apply(action)]
        self.state.check(action)
        self._content_to_roll = self.state
        return []

    def roll(self, dice: Dice) -> Step:
        """Supply the dice that the table needs."""
        if self.needs is not Need.DICE:
            raise IllegalPlayError(f"the table needs {self.needs.value}")
        return self.game.apply(rolled(self.state, dice))

    def next_game(self) -> Game:
        return self.match.new_game()

    def least_resignation(self, player: int) -> int:
        """The smallest multiple of the cube that an agent would accept from this player."""
        return least_resignation(self.judge, self.state, player)

    def last_choice(self, player: int) -> Step | None:
        """The player's last decision in this game."""
        return next((s for s in reversed(self.game.steps) if s.action.player == player and _is_a_choice(s)), None)

    def undo(self, player: int) -> Step | None:
        """Take back the player's last decision, and all that followed. A play's dice stay on the table.

        It reaches into the game before only to take back the player's resignation of it.
        """
        games = self.match.games
        if not self.last_choice(player) and len(games) > 1:
            ending = [(action.kind, action.player) for _, action in games[-2].steps[-2:]]
            del games[len(games) - (ending == [("resign", player), ("accept", 1 - player)]) :]
        if choice := self.last_choice(player):
            while self.game.pop() is not choice:
                continue
            self._content_to_roll = None
        return choice

    def hint(self) -> tuple[Candidate, ...]:
        """The actor's best choices now, from the best down, all judged in full."""
        return self._candidates(self.state)

    def _candidates(self, state: State) -> tuple[Candidate, ...]:
        if state.phase not in (Phase.ROLL, Phase.PLAY, Phase.DOUBLED):
            raise IllegalPlayError(state.phase.value)
        if not self._hints or self._hints[0] != state:
            if state.dice:
                self._hints = state, best_plays(self.judge, state)
            else:
                decision = self.judge.cube_decision(state.position, state.situation, confirm=True)
                self._hints = state, cube_candidates(decision, state)
        return self._hints[1]

    def _with_play(self, state: State, play: Play) -> tuple[Candidate, ...]:
        """The hint's candidates, which from now on include this play."""
        candidates = self._candidates(state)
        if not any(each.ranked and each.ranked.play == play for each in candidates):
            verdict = judge_play(self.judge, state, play)
            assert verdict.made.ranked
            ranked = verdict.made.ranked._replace(equity=candidates[0].equity - verdict.loss)
            self._hints = state, (candidates := (*candidates, *play_candidates([ranked])))
        return candidates

    def verdict(self, step: Step) -> Verdict | None:
        """On a step that was or could be taken, in the very figures that `hint` gives."""
        state, action = step
        verdict = judge_action(self.judge.without_rollouts, state, action)
        if verdict is None or verdict.topic == "resignations":
            return verdict
        if action.play:
            candidates = self._with_play(state, action.play)
            made = next(each for each in candidates if each.ranked and each.ranked.play == action.play)
        else:
            allowed = {each.choice for each in verdict.candidates}
            candidates = tuple(each for each in self._candidates(state) if each.choice in allowed)
            made = next(each for each in candidates if each.choice == verdict.chosen)
        return verdict._replace(candidates=candidates, made=made)

    def blunder(self, action: Action) -> Verdict | None:
        """The tutor: the verdict on an action that a person is about to take, if it is a blunder."""
        self.state.check(action)
        glance = judge_action(self.judge.without_rollouts, self.state, action)
        verdict = self.verdict(Step(self.state, action)) if glance and glance.loss >= BLUNDER / 2 else None
        return verdict if verdict and verdict.is_blunder else None
