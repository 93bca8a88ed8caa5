"""Whole games and matches: turns, the cube, the score and the record of what happened. Players are 0 and 1."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tdgammon.errors import IllegalPlayError, SettingError, check_whole
from tdgammon.game.position import Dice, Play, Position
from tdgammon.game.situation import MAX_MATCH_LENGTH, Owner, Situation


class Action(NamedTuple):
    """One thing that a player did. The position and situation are those of the side on roll, just before."""

    kind: Literal["play", "double", "take", "drop"]
    player: int
    position: Position
    situation: Situation
    dice: Dice | None = None
    play: Play | None = None


class Game:
    """One game. `situations` holds the cube and score as each player sees them."""

    def __init__(self, situation: Situation) -> None:
        """`situation` is player 0's."""
        self.situations = situation, situation.turned()
        self.scores = situation.my_score, situation.their_score
        self.position = Position.start()
        self.actions: list[Action] = []
        self.turn = 0  # Until the first play, whoever makes it may set this.
        self.rolled: Dice | None = None  # A roll that is on the table but not yet played.
        self.winner: int | None = None
        self.points = 0

    @property
    def situation(self) -> Situation:
        return self.situations[self.turn]

    @property
    def doubled(self) -> bool:
        """Whether a double awaits its answer."""
        return bool(self.actions) and self.actions[-1].kind == "double" and self.winner is None

    @property
    def may_double(self) -> bool:
        return bool(self.actions) and self.rolled is None and not self.doubled and self.situation.may_double

    def check_turn(self, player: int, answering: bool = False) -> None:
        if self.winner is not None:
            raise IllegalPlayError("the game is already over")
        if self.doubled != answering:
            raise IllegalPlayError("the double needs an answer first" if self.doubled else "nobody has doubled")
        if not self.actions:
            self.turn = player
        if (player == self.turn) == answering:
            raise IllegalPlayError("it is the other player's turn")

    def play(self, player: int, dice: Dice, play: Play) -> None:
        """Make a play, which must be a legal one for `position` and the dice."""
        self.check_turn(player)
        self.actions.append(Action("play", player, self.position, self.situation, dice, play))
        self.position, self.turn, self.rolled = play.result, 1 - player, None
        if self.position.is_over:
            self.resign(self.turn, -self.position.points)

    def double(self, player: int) -> None:
        self.check_turn(player)
        if not self.may_double:
            raise IllegalPlayError(
                "this is the Crawford game" if self.situation.crawford else "the cube is not available"
            )
        self.actions.append(Action("double", player, self.position, self.situation))

    def answer(self, player: int, take: bool, beaver: bool = False) -> None:
        """Take or drop. A beaver takes and doubles again, keeping the cube."""
        self.check_turn(player, answering=True)
        self.actions.append(Action("take" if take else "drop", player, self.position, self.situation))
        if take:
            owner = Owner.THEM if player else Owner.ME
            first = replace(self.situations[0], cube=(4 if beaver else 2) * self.situation.cube, owner=owner)
            self.situations = first, first.turned()
        else:
            self.resign(player, 1)

    def resign(self, player: int, kind: int) -> None:
        """End the game with a single loss (1), a gammon (2) or a backgammon (3)."""
        self.winner = 1 - player
        self.points = self.situation.cube * (kind if self.situation.gammons_count else 1)

    def take_back(self, index: int) -> None:
        """Return to the moment before `actions[index]`. A play's dice stay on the table."""
        action = self.actions[index]
        del self.actions[index:]
        self.position, self.rolled = action.position, action.dice
        self.turn = action.player ^ (action.kind in ("take", "drop"))
        first = action.situation.turned() if self.turn else action.situation
        self.situations, self.winner, self.points = (first, first.turned()), None, 0


@dataclass
class Match:
    """A match to `length` points, or a money session if that is 0. Without `cube`, games are cubeless."""

    names: tuple[str, str]
    length: int = 0
    cube: bool = True
    jacoby: bool = False
    crawford_rule: bool = True
    games: list[Game] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.length = check_whole("the match length", self.length, 0, MAX_MATCH_LENGTH)
        if self.jacoby and (self.length or not self.cube):
            raise SettingError("the Jacoby rule is for money games with the cube")

    @property
    def scores(self) -> tuple[int, int]:
        if not self.games:
            return 0, 0
        last = self.games[-1]
        return last.scores[0] + last.points * (last.winner == 0), last.scores[1] + last.points * (last.winner == 1)

    @property
    def is_over(self) -> bool:
        return 0 < self.length <= max(self.scores)

    def new_game(self, scores: tuple[int, int] | None = None) -> Game:
        """Start the next game, at the running score unless another is given."""
        scores = scores or self.scores
        # The game after a player first comes within one point of the match is played without the cube.
        arrived = max(scores) == self.length - 1 and all(max(game.scores) < self.length - 1 for game in self.games)
        owner = Owner.CENTRE if self.cube else Owner.NOBODY
        crawford = self.crawford_rule and arrived and self.length > 1 and scores[0] != scores[1]
        self.games.append(Game(Situation(1, owner, self.length, *scores, crawford, self.jacoby)))
        return self.games[-1]
