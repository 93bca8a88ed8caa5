"""A position as a command is given it: pasted text, standard input or a file, and options that change it."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tdgammon.errors import PositionError, SettingError
from tdgammon.formats.ids import MAX_PASTED, Question, find_question, read_dice, scene_of
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Owner, Situation

_OWNERS = {owner.value: owner for owner in Owner} | {"center": Owner.CENTRE, "x": Owner.ME, "o": Owner.THEM}


def _from_file(path: str) -> Question:
    """A file of pasted text, a position file's position, or the last moment of a match that is not over."""
    from tdgammon.formats.matches import as_text, read_match
    from tdgammon.game.state import Phase

    if not path.lower().endswith((".xgp", ".xg", ".sgf", ".mat", ".bgf")):
        with open(path, "rb") as file:
            return find_question(as_text(file.read(4 * MAX_PASTED)))
    game = read_match(path).games[-1]
    if path.lower().endswith(".xgp"):
        while game.steps and game.steps[-1].action.kind not in ("set up", "roll"):
            game.pop()
    if game.is_over:
        raise PositionError(f"the last game in {path} is over: use tdgammon analyze to review it")
    return Question(scene_of(game.state), int(game.state.phase is Phase.DOUBLED and not game.state.redoubles))


def read_position(words: list[str]) -> Question:
    """The last words may be dice, which replace the position's own."""
    dice = None
    for count in (2, 1):
        with suppress(PositionError):
            if dice is None and len(words) > count:
                dice, words = read_dice(" ".join(words[-count:])), words[:-count]
    if words[0] == "-" or os.path.isfile(words[0]):
        if len(words) > 1:
            read_dice(" ".join(words[1:]))
        question = find_question(sys.stdin.read(MAX_PASTED + 1)) if words[0] == "-" else _from_file(words[0])
    else:
        question = find_question(" ".join(words))
    question.scene.position.check_unfinished()
    return Question(question.scene._replace(dice=dice)) if dice else question


def changed(
    situation: Situation,
    length: int | None,
    score: str | None,
    cube: int | None,
    owner: str | None,
    **rules: bool | None,
) -> Situation:
    """The situation with whichever of these were given. Each is from the side on roll."""
    changes: dict[str, Any] = {name: value for name, value in rules.items() if value is not None}
    if length is not None:
        changes |= {"length": length} | ({} if length == situation.length else {"my_score": 0, "their_score": 0})
    if score is not None:
        if not (found := re.fullmatch(r"\s*([0-9]{1,5})\s*[-:,/ \u2013]\s*([0-9]{1,5})\s*", score)):
            raise SettingError(f"the score is two numbers, that of the side on roll first, such as 2-4, not {score!r}")
        changes |= {"my_score": int(found[1]), "their_score": int(found[2])}
    if owner is not None:
        if owner.lower() not in _OWNERS:
            raise SettingError(f"the cube's owner is me, them, centre or nobody, not {owner!r}")
        changes["owner"] = _OWNERS[owner.lower()]
    if cube is not None:
        if cube > 1 and owner is None and situation.owner in (Owner.CENTRE, Owner.NOBODY):
            raise SettingError(f"say who holds the {cube}-cube: add --owner me, them or centre")
        changes = {"cube": cube} | ({"owner": Owner.CENTRE} if cube == 1 else {}) | changes
    if not changes:
        return situation
    result = replace(MONEY_GAME if situation == CUBELESS else situation, **changes)
    if score is not None and not result.length:
        raise SettingError("a score matters only in a match: add --match LENGTH")
    for name in (name for name, value in rules.items() if value and not getattr(result, name)):
        needs = "a match in which a player is one point from winning" if name == "crawford" else "money play"
        raise SettingError(f"--{name} is for {needs}")
    return result
