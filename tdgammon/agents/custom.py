"""A user's own agent: anything with `choose(position, dice)`. Its answers are checked."""

import inspect
import os
import pkgutil
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable, Sequence
from typing import Any

from tdgammon.agents.base import Agent, CubeDecision
from tdgammon.errors import AgentError, PlayError
from tdgammon.game.position import Play, Position, check_dice
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation

_NOT_THE_USERS = sys.stdlib_module_names | {"tdgammon"}


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """A user's annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING)


def explained(error: Exception) -> str:
    """The error, with the last line that it passed in the user's package and the line elsewhere that raised it."""
    places = [
        (package, f"{frame.f_code.co_filename}, line {line}")
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (package := frame.f_globals.get("__name__", "").partition(".")[0]) not in _NOT_THE_USERS
    ]
    own = [place for package, place in places if package == places[0][0]]
    where = f" ({', from '.join(dict.fromkeys([places[-1][1], own[-1]]))})" if places else ""
    return f"{type(error).__name__}: {error}{where}"


def import_agent(name: str) -> object:
    """The object at `package.module:name`. A class or a factory function is called with no arguments."""
    # `python -m tdgammon` finds modules in the working folder, and the `tdgammon` command should too.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(name)
        return found() if isinstance(found, type) or (callable(found) and not hasattr(found, "choose")) else found
    except Exception as error:
        raise AgentError(f"cannot load the agent {name}: {explained(error)}") from error


def _situation_style(method: Callable[..., Any], usual: int) -> str | None:
    """How a method takes the situation after its `usual` arguments: by "name", by "place", or not at all."""
    try:
        parameters = signature_of(method).parameters
    except ValueError:  # A method written in C need not say.
        return None
    if "situation" in parameters and parameters["situation"].kind is not inspect.Parameter.POSITIONAL_ONLY:
        return "name"
    for place, each in enumerate(parameters.values()):
        if each.kind is each.VAR_POSITIONAL and place <= usual:
            return "place"
        if each.kind is each.VAR_KEYWORD:
            return "name"
        if place == usual and each.kind is not each.KEYWORD_ONLY:
            # An option of the agent's own, such as `depth=2`, is left alone.
            is_named = each.name == "situation" or "Situation" in str(each.annotation)
            if is_named or each.default is each.empty or isinstance(each.default, Situation):
                return "place"
    return None


class CustomAgent(Agent):
    """The wrapped object may answer with a `Play` or with notation, and may also have `cube_decision(position)`."""

    thread_safe = False

    def __init__(self, name: str, inner: Any) -> None:
        super().__init__(name)
        if not callable(getattr(inner, "choose", None)):
            raise AgentError(f"{name} is not an agent: it has no choose(position, dice)")
        self.inner, self.plies = inner, getattr(inner, "plies", 0)
        self._styles = {
            method: _situation_style(getattr(inner, method), usual)
            for method, usual in (("choose", 2), ("cube_decision", 1))
            if callable(getattr(inner, method, None))
        }

    def _ask(self, method: str, situation: Situation, *arguments: object) -> Any:
        ask, style = getattr(self.inner, method), self._styles[method]
        if style == "name":
            return ask(*arguments, situation=situation)
        return ask(*arguments, situation) if style else ask(*arguments)

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        dice = check_dice(dice)
        try:
            answer = self._ask("choose", situation, position, dice)
        except Exception as error:
            raise self._failure(position, error) from error
        if isinstance(answer, Play) and answer.position == position and answer.is_legal(dice):
            return answer
        reason = ""
        if isinstance(answer, str):
            try:
                return position.parse_play(answer, dice)
            except PlayError as error:
                reason = f": {error}"
        raise AgentError(
            f"agent {self.name} chose {answer!s:.80}, which is not a legal play of {dice[0]}-{dice[1]} "
            f"in position {position.id}{reason}"
        )

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeDecision:
        if "cube_decision" not in self._styles:
            return super().cube_decision(position, situation)
        try:
            decision = self._ask("cube_decision", situation, position)
            return CubeDecision(bool(decision.double), bool(decision.take))
        except Exception as error:
            raise self._failure(position, error) from error

    def seed(self, seed: int, stream: int = 0) -> None:
        self._pass_on("seed", seed, stream)

    def close(self) -> None:
        self._pass_on("close")

    def _pass_on(self, method: str, *arguments: int) -> None:
        """Only a subclass of `Agent` is known to mean by these names what we do."""
        if isinstance(self.inner, Agent):
            try:
                getattr(self.inner, method)(*arguments)
            except Exception as error:
                raise AgentError(f"agent {self.name} failed to {method}: {explained(error)}") from error

    def _failure(self, position: Position, error: Exception) -> AgentError:
        return AgentError(f"agent {self.name} failed in position {position.id}: {explained(error)}")
