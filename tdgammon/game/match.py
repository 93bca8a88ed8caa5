"""Whole games and matches: every action so far, each checked, and the score."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tdgammon.errors import IllegalPlayError, SettingError, check_whole
from tdgammon.game.position import Position, check_position
from tdgammon.game.situation import MAX_CUBE, MAX_MATCH_LENGTH, MONEY_GAME, Owner, Situation
from tdgammon.game.state import Action, Phase, State, on_roll

_START = Position.start()


class Step(NamedTuple):
    """An action, and the moment just before it."""

    state: State
    action: Action


class Game:
    """One game, changed only by `apply` and `pop`. `situation` is player 0's, and `position` is the opener's."""

    def __init__(self, situation: Situation = MONEY_GAME, position: Position = _START) -> None:
        check_position(position).check_unfinished()
        self.first = self.state = on_roll(0, position, situation)._replace(phase=Phase.OPENING)
        self.scores = situation.my_score, situation.their_score
        self.steps: list[Step] = []

    @property
    def is_over(self) -> bool:
        return self.state.phase is Phase.OVER

    @property
    def final_scores(self) -> tuple[int, int]:
        winner, points = self.state.winner, self.state.points
        return self.scores[0] + points * (winner == 0), self.scores[1] + points * (winner == 1)

    def transitions(self) -> Iterator[tuple[Step, State]]:
        """Each step, with the moment that it led to."""
        return zip(self.steps, [*(step.state for step in self.steps[1:]), self.state], strict=False)

    def apply(self, action: Action) -> Step:
        """Take an action, or raise `IllegalPlayError` with the reason and change nothing."""
        step = Step(self.state, action)
        self.state = self.state.after(action)
        self.steps.append(step)
        return step

    def pop(self) -> Step:
        """Take back the last action."""
        if not self.steps:
            raise IllegalPlayError("there is nothing to take back")
        self.state = self.steps[-1].state
        return self.steps.pop()


class Note(NamedTuple):
    """Something odd in the file that a match was read from. `line` is 0 in a format without lines."""

    game: int
    line: int
    text: str

    def __str__(self) -> str:
        return f"game {self.game}{f', line {self.line}' * bool(self.line)}: {self.text}"


class Comment(NamedTuple):
    """A person's words in a match file. They follow a game's first `rows` rows of moves, or in game 0 lead the file."""

    game: int
    rows: int
    text: str


@dataclass
class Match:
    """A match to `length` points, or a money session if that is 0. Without `cube`, games are cubeless."""

    names: tuple[str, str]
    length: int = 0
    cube: bool = True
    jacoby: bool = False
    crawford_rule: bool = True
    games: list[Game] = field(default_factory=list)
    beavers: bool = False
    cube_limit: int = MAX_CUBE
    # The rest is what a file says beside the games. `rules_from` tells how its money rules were known.
    tags: dict[str, str] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    rules_from: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.length = check_whole("the match length", self.length, 0, MAX_MATCH_LENGTH)
        if (self.jacoby or self.beavers) and (self.length or not self.cube):
            raise SettingError(
                f"{'the Jacoby rule is' if self.jacoby else 'beavers are'} for money games with the cube"
            )

    @property
    def scores(self) -> tuple[int, int]:
        return self.games[-1].final_scores if self.games else (0, 0)

    @property
    def is_over(self) -> bool:
        return 0 < self.length <= max(self.scores)

    def situation(self, scores: tuple[int, int] = (0, 0), crawford: bool = False) -> Situation:
        """Player 0's at the start of a game under these rules."""
        owner = Owner.CENTRE if self.cube else Owner.NOBODY
        return Situation(1, owner, self.length, *scores, crawford, self.jacoby, self.beavers, self.cube_limit)

    def is_crawford(self, scores: tuple[int, int]) -> bool:
        """The game after a player first comes within one point of the match is played without the cube."""
        arrived = max(scores) == self.length - 1 and all(max(game.scores) < self.length - 1 for game in self.games)
        return self.crawford_rule and arrived and scores[0] != scores[1]

    def new_game(
        self, scores: tuple[int, int] | None = None, crawford: bool | None = None, position: Position = _START
    ) -> Game:
        """Start the next game. A record with gaps may give its `scores`, and whether it is the Crawford game."""
        if scores is None:
            if self.is_over or (self.games and not self.games[-1].is_over):
                raise IllegalPlayError("the match is over" if self.is_over else "the last game is not over yet")
            scores = self.scores
        situation = self.situation(scores, self.is_crawford(scores) if crawford is None else crawford)
        self.games.append(Game(situation, position))
        return self.games[-1]


def match_from(state: State, names: tuple[str, str]) -> Match:
    """A match that begins at the turn of `state`, with its score, cube and rules, and any roll or double."""
    rules = state.situations[0]
    match = Match(names, rules.length, rules.owner is not Owner.NOBODY, cube_limit=rules.cube_limit)
    match.jacoby, match.beavers = rules.jacoby and match.cube, rules.beavers and match.cube
    game = match.new_game((rules.my_score, rules.their_score), rules.crawford)
    game.apply(Action("set up", state.turn, position=state.position, situation=state.situation))
    if state.dice or state.phase is Phase.DOUBLED:
        game.apply(Action("roll" if state.dice else "double", state.turn, state.dice))
    return match
