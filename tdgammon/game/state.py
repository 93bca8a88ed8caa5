"""One moment of a game, what may be done in it, and the moment that follows. Players are 0 and 1."""

from enum import Enum
from typing import Literal, NamedTuple

from tdgammon.errors import IllegalPlayError, check_whole
from tdgammon.game.position import Dice, Play, Position, check_dice, check_position
from tdgammon.game.situation import MAX_CUBE, Owner, Situation

Kind = Literal[
    "roll", "play", "double", "take", "drop", "beaver", "raccoon", "resign", "accept", "reject", "set up", "award"
]
# What a loss of one, two or three times the cube is called.
LOSSES = {1: "single game", 2: "gammon", 3: "backgammon"}


class Phase(Enum):
    """Each value says what the game is waiting for."""

    OPENING = "the opening roll comes first"
    ROLL = "the dice are not rolled yet"
    PLAY = "the roll must be played first"
    DOUBLED = "the double needs an answer first"
    RESIGNED = "the resignation needs an answer first"
    OVER = "the game is already over"


class Action(NamedTuple):
    """One thing that a player does.

    Two kinds lie outside the rules, for games that begin elsewhere or were recorded badly. `set up` puts the player on
    roll in a position and situation, and `award` ends the game in the player's favour.
    """

    kind: Kind
    player: int
    dice: Dice | None = None  # Of a roll.
    play: Play | None = None
    points: int = 0  # Of a resignation, 1 to 3 times the cube. Of an award, in all.
    position: Position | None = None
    situation: Situation | None = None
    doubtful: bool = False  # Pieced together from a faulty record, and so not to be rated.


class State(NamedTuple):
    """`position` is seen by `turn`, the side on roll. `situations` are each player's, without any pending double."""

    phase: Phase
    turn: int
    position: Position
    situations: tuple[Situation, Situation]
    dice: Dice | None = None
    redoubles: int = 0  # The beavers and raccoons that have answered a pending double.
    resignation: tuple[Action, State] | None = None  # The offer, and where a refusal leads back to.
    winner: int | None = None
    points: int = 0

    @property
    def situation(self) -> Situation:
        return self.situations[self.turn]

    @property
    def actor(self) -> int:
        """The player who must act. The opening roll is either's."""
        if self.resignation:
            return 1 - self.resignation[0].player
        return self.turn ^ (self.phase is Phase.DOUBLED and self.redoubles % 2 == 0)

    @property
    def options(self) -> tuple[Kind, ...]:
        """What the actor may do. Either player may also resign, unless that is what awaits an answer."""
        phase = self.phase
        if phase is Phase.PLAY:
            return ("play",)
        if phase is Phase.ROLL:
            return ("roll", "double") if self.situation.may_double else ("roll",)
        if phase is Phase.DOUBLED and self.situation.may_beaver:
            return "take", "drop", "raccoon" if self.redoubles else "beaver"
        return _PLAIN_OPTIONS[phase]

    def seen_by(self, player: int) -> tuple[Position, Situation]:
        return self.position if player == self.turn else self.position.turned(), self.situations[player]

    def worth(self, loss: int) -> int:
        """The points for a single game (1), a gammon (2) or a backgammon (3)."""
        return self.situation.cube * (loss if self.situation.gammons_count else 1)

    def after(self, action: Action) -> State:
        """The next moment. Raises `IllegalPlayError` with the reason if the rules forbid the action."""
        self.check(action)
        kind, player = action.kind, action.player
        if kind == "roll":
            return State(Phase.PLAY, player, self.position, self.situations, self._checked_roll(action.dice))
        if kind == "play":
            return self._after_play(action.play)
        match kind:
            case "double":
                return self._replace(phase=Phase.DOUBLED)
            case "take":
                return on_roll(self.turn, self.position, self.situation.doubled())
            case "beaver" | "raccoon":
                taken = on_roll(self.turn, self.position, self.situation.doubled())
                return taken._replace(phase=Phase.DOUBLED, redoubles=self.redoubles + 1)
            case "drop":
                return self._won(1 - player, self.situation.cube)
            case "resign":
                check_whole("a resignation's multiple of the cube", action.points, 1, len(LOSSES))
                return self._replace(phase=Phase.RESIGNED, resignation=(action, self))
            case "set up":
                position = check_position(action.position)
                position.check_unfinished()
                return on_roll(player, position, action.situation or self.situations[player])
            case "award":
                return self._won(player, check_whole("the points won", action.points, 1, len(LOSSES) * MAX_CUBE))
        assert self.resignation
        offer, before = self.resignation
        return self._won(player, self.worth(offer.points)) if kind == "accept" else before

    def check(self, action: Action) -> None:
        """Raise `IllegalPlayError` unless this player may take this kind of action now."""
        kind, phase = action.kind, self.phase
        if action.player == self.turn and phase is _USUAL_PHASES.get(kind):
            return
        if action.player not in (0, 1):
            raise IllegalPlayError(f"the players are 0 and 1, not {action.player!r}")
        if kind in self.options:
            if action.player != self.actor and phase is not Phase.OPENING:
                raise IllegalPlayError("it is the other player's turn")
        elif kind not in ("resign", "set up", "award") or phase in (Phase.OVER, Phase.RESIGNED):
            raise IllegalPlayError(self._why_not(kind))

    def _why_not(self, kind: Kind) -> str:
        if kind == "double" and self.phase is Phase.ROLL:
            return why_no_double(self.situation)
        if kind in ("beaver", "raccoon") and self.phase is Phase.DOUBLED:
            return f"a {kind} is not allowed here"
        if kind in ("take", "drop", "beaver", "raccoon") and self.phase in (Phase.ROLL, Phase.PLAY):
            return "nobody has doubled"
        return self.phase.value

    def _checked_roll(self, dice: Dice | None) -> Dice:
        die, other_die = dice = check_dice(dice)  # type: ignore[arg-type]
        if die == other_die and self.phase is Phase.OPENING:
            raise IllegalPlayError("the opening roll cannot be a tie")
        return dice

    def _after_play(self, play: Play | None) -> State:
        assert self.dice
        if not (isinstance(play, Play) and play.position == self.position and play.is_legal(self.dice)):
            raise IllegalPlayError(f"{play} is not a legal play of {roll_text(self.dice)} in {self.position.id}")
        state = State(Phase.ROLL, 1 - self.turn, play.result, self.situations)
        return state._won(self.turn, self.worth(-state.position.points)) if state.position.is_over else state

    def _won(self, winner: int, points: int) -> State:
        return self._replace(phase=Phase.OVER, resignation=None, winner=winner, points=points)


# Nearly every action is one of these, and needs no more checking.
_USUAL_PHASES = {"roll": Phase.ROLL, "play": Phase.PLAY}
_PLAIN_OPTIONS: dict[Phase, tuple[Kind, ...]] = {
    Phase.OPENING: ("roll",),
    Phase.DOUBLED: ("take", "drop"),
    Phase.RESIGNED: ("accept", "reject"),
    Phase.OVER: (),
}


def on_roll(player: int, position: Position, situation: Situation) -> State:
    """The moment before a player rolls, from the position and situation as that player sees them."""
    other = situation.turned()
    return State(Phase.ROLL, player, position, (other, situation) if player else (situation, other))


def rolled(state: State, dice: Dice) -> Action:
    """The roll of these dice. In the opening, the first die is player 0's, and the higher one starts."""
    return Action("roll", int(dice[1] > dice[0]) if state.phase is Phase.OPENING else state.turn, dice)


def why_no_double(situation: Situation) -> str:
    """For a situation whose cube is not live."""
    if situation.crawford:
        return "this is the Crawford game"
    if situation.owner in (Owner.THEM, Owner.NOBODY):
        return "the other side holds the cube" if situation.owner is Owner.THEM else "this game has no cube"
    return "the cube is at its limit" if situation.cube == situation.cube_limit else "a win takes the match already"


def roll_text(dice: Dice) -> str:
    return f"{max(dice)}-{min(dice)}"
