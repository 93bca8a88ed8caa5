"""The seeds and options that `reset` takes, read and checked before anything changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tdgammon.engine.records import NO_DICE
from tdgammon.errors import SettingError, check_choice
from tdgammon.game.position import Dice, Position, check_dice
from tdgammon.game.situation import Owner, Situation
from tdgammon.vectors import Array


class Start(NamedTuple):
    """As `records.start` takes them."""

    situation: Situation
    board: bytes = b""
    dice: Dice = NO_DICE


def read_seed(seed: object) -> int | None:
    """Gymnasium takes only a plain int, of any size."""
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise SettingError(f"a seed is a whole number from 0 up, not {seed!r}")
    return None if seed is None else int(seed)


def _known(options: Mapping[str, Any] | None, rules: Situation, *more: str) -> dict[str, Any]:
    names = ["position", "dice", *["situation"] * (rules.owner is not Owner.NOBODY), *more]
    return {check_choice("a reset option", name, names): value for name, value in (options or {}).items()}


def check_situation(situation: object, rules: Situation | None = None) -> Situation:
    """Only the cube and the score may differ from the `rules`, if any are given."""
    if not isinstance(situation, Situation):
        raise SettingError(f"the cube and the score are given as a tdgammon.Situation, not {situation!r:.60}")
    if situation.beavers or situation.cube_limit != Situation().cube_limit:
        raise SettingError("the environments have no beavers, and no lower limit to the cube")
    if situation.owner is Owner.NOBODY and (rules or situation.length):
        raise SettingError("a match, or any game in a match environment, has a cube: its owner cannot be NOBODY")
    if rules and situation.rules != rules.rules:
        raise SettingError(f"this environment's rules are: {rules.rules}. The situation's are: {situation.rules}")
    return situation


def start_at(position: Any, dice: Any, situation: Situation) -> Start:
    if position is None:
        return Start(situation) if dice is None else Start(situation, Position.start().board, check_dice(dice))
    board = (position if isinstance(position, Position) else Position.from_id(position)).check_unfinished()
    return Start(situation, board, NO_DICE if dice is None else check_dice(dice))


def _start(rules: Situation, position: Any = None, dice: Any = None, situation: Any = None) -> Start:
    return start_at(position, dice, rules if situation is None else check_situation(situation, rules))


def read_start(options: Mapping[str, Any] | None, rules: Situation) -> Start:
    return _start(rules, **_known(options, rules)) if options else Start(rules)


def _is_one_for_each(name: str, value: Any) -> bool:
    if not isinstance(value, list | tuple | np.ndarray) or not np.iterable(value):
        return False
    return name != "dice" or all(each is None or np.iterable(each) for each in value)


def read_starts(options: Mapping[str, Any] | None, rules: Situation, count: int) -> list[tuple[Array, Start]]:
    """For a vector: the rows to restart, with their starts. An option is one value, or a list with one a game."""
    given, rows = _known(options, rules, "reset_mask"), np.arange(count)
    if (wanted := given.pop("reset_mask", None)) is not None:
        if (mask := np.asarray(wanted)).shape != (count,) or mask.dtype != np.bool_:
            raise SettingError(f"reset_mask is {count} bools, not {mask.dtype} of shape {mask.shape}")
        rows = rows[mask]
    lists = {name: value for name, value in given.items() if _is_one_for_each(name, value)}
    for name, values in lists.items():
        if len(values) != count:
            raise SettingError(f"the option {name} lists {len(values)} values for {count} games")
    if not lists:
        return [(rows, _start(rules, **given))]
    return [
        (rows[place : place + 1], _start(rules, **given | {name: values[row] for name, values in lists.items()}))
        for place, row in enumerate(rows.tolist())
    ]
