"""The cube and the score, as the side on roll sees them."""

from dataclasses import dataclass, replace
from enum import Enum

from tdgammon.errors import SettingError, check_whole

MAX_MATCH_LENGTH = 64
MAX_CUBE = 4096
_MAX_MONEY_SCORE = 2**62


class Owner(Enum):
    """Who may turn the cube. `NOBODY` is a game without one."""

    CENTRE = "centre"
    ME = "me"
    THEM = "them"
    NOBODY = "nobody"

    __hash__ = object.__hash__  # Every decision looks up its situation, and Enum's own hash is written in Python.


def _check_cube(name: str, value: object, most: int) -> int:
    cube = check_whole(name, value, 1, most)
    if cube & cube - 1:
        raise SettingError(f"{name} is a power of two, not {cube}")
    return cube


@dataclass(frozen=True)
class Situation:
    """By default, money play with a centred cube, no Jacoby rule and no beavers. A `length` above 0 is a match."""

    cube: int = 1
    owner: Owner = Owner.CENTRE
    length: int = 0
    my_score: int = 0
    their_score: int = 0
    crawford: bool = False
    jacoby: bool = False
    beavers: bool = False
    cube_limit: int = MAX_CUBE

    def __post_init__(self) -> None:
        if not isinstance(self.owner, Owner):
            raise SettingError(f"the cube's owner is one of tdgammon.Owner, not {self.owner!r}")
        length = check_whole("the match length", self.length, 0, MAX_MATCH_LENGTH)
        limit = _check_cube("the cube's limit", self.cube_limit, MAX_CUBE)
        plain = {"length": length, "cube_limit": limit, "cube": _check_cube("the cube", self.cube, limit)}
        score, most = (f"a score in a match to {length}", length - 1) if length else ("a score", _MAX_MONEY_SCORE)
        for name in "my_score", "their_score":
            plain[name] = check_whole(score, getattr(self, name), 0 if length else -most, most)
        # Only a player's arrival at one point from the match begins the Crawford game.
        plain["crawford"] = bool(self.crawford) and max(plain["my_score"], plain["their_score"]) == length - 1 >= 0
        plain["jacoby"], plain["beavers"] = bool(self.jacoby) and not length, bool(self.beavers) and not length
        vars(self).update(plain)

    def turned(self) -> Situation:
        """The same situation for the other side."""
        owner = {Owner.ME: Owner.THEM, Owner.THEM: Owner.ME}.get(self.owner, self.owner)
        return replace(self, owner=owner, my_score=self.their_score, their_score=self.my_score)

    def doubled(self) -> Situation:
        """The situation once the other side has taken the cube, or has beavered it after taking."""
        return replace(self, cube=2 * self.cube, owner=Owner.THEM)

    @property
    def may_double(self) -> bool:
        """Whether the rules let the side on roll double."""
        return self.owner in (Owner.CENTRE, Owner.ME) and not self.crawford and self.cube < self.cube_limit

    @property
    def cube_is_live(self) -> bool:
        """Whether the side on roll may double, and has something to gain by it."""
        return self.may_double and (not self.length or self.my_score + self.cube < self.length)

    @property
    def may_beaver(self) -> bool:
        """Whether a double by the side on roll could be beavered."""
        return self.beavers and 4 * self.cube <= self.cube_limit

    @property
    def rules(self) -> str:
        if self.length:
            return f"match to {self.length}"
        extras = " and ".join(["the Jacoby rule"] * self.jacoby + ["beavers"] * self.beavers)
        return "cubeless" if self.owner is Owner.NOBODY else "money play" + f" with {extras}" * bool(extras)

    @property
    def gammons_count(self) -> bool:
        return not (self.jacoby and self.owner is Owner.CENTRE)


MONEY_GAME = Situation()
CUBELESS = Situation(owner=Owner.NOBODY)
