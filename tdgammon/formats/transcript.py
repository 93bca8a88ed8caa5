"""What a match file says, before any backgammon is applied. Each format is read into this, and replayed alike."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tdgammon.game.match import Comment
from tdgammon.game.position import Dice, Position
from tdgammon.game.situation import MAX_CUBE

OUR_SITE = "tdgammon"
# XG writes a largest cube of this size to mean that there is no limit.
UNLIMITED_CUBE = 1024


class Entry(NamedTuple):
    """One thing that the file says happened. A `player` of None is whoever's turn it is.

    - A `move` has notation in `text`, or the `board` that it leaves. A `roll` is dice that were not played.
    - `board` sets up a position with the player on roll. Boards are always seen by player 0.
    - `cube` sets the cube to `value`, with the player as its owner, or nobody.
    - `odd` is something that could not be read, and `text` says what.
    """

    kind: Literal["move", "roll", "double", "take", "drop", "beaver", "board", "cube", "odd"]
    player: int | None
    line: int = 0
    dice: Dice | None = None
    text: str = ""
    board: Position | None = None
    value: int = 0
    either_way: bool = False  # The board may be player 1's view instead. Snowie's writers differ.


class Result(NamedTuple):
    """The winner and the points, as far as the file tells them."""

    winner: int | None
    points: int | None
    line: int = 0


@dataclass
class GameRecord:
    number: int
    line: int = 0
    scores: tuple[int, int] | None = None
    crawford: bool | None = None
    entries: list[Entry] = field(default_factory=list)
    result: Result | None = None

    def swapped(self) -> GameRecord:
        """The same game, for a file in which the players have changed columns."""

        def other(player: int | None) -> int | None:
            return None if player is None else 1 - player

        entries = [e._replace(player=other(e.player), board=e.board and e.board.turned()) for e in self.entries]
        result = self.result and self.result._replace(winner=other(self.result.winner))
        return replace(self, scores=self.scores and self.scores[::-1], entries=entries, result=result)


@dataclass
class Transcript:
    """`jacoby` and `beavers` are None where the file is silent. `habits` are then its writer's usual settings."""

    names: tuple[str, str]
    length: int
    games: list[GameRecord]
    crawford_rule: bool = True
    jacoby: bool | None = None
    beavers: bool | None = None
    cube_limit: int = MAX_CUBE
    habits: dict[str, bool] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)


# GNU Backgammon plays for money under these unless told otherwise.
GNUBG_HABITS = {"jacoby": True, "beavers": True}
