"""The Universal Backgammon Interface, version 0.2, which tournament runners speak on standard input and output."""

from collections.abc import Callable
from typing import IO, NamedTuple

from tdgammon.agents import Agent, NetworkAgent
from tdgammon.agents.turns import decide, warm_up
from tdgammon.engine.ranking import MAX_PLIES
from tdgammon.errors import AgentError, TDGammonError
from tdgammon.formats.ids import Scene, asked_of, read_dice, read_scene
from tdgammon.game.notation import plain_hops
from tdgammon.protocols.lines import MAX_LINE, read_lines
from tdgammon.text import printable


class _Refusal(Exception):
    """An error's code, and then its detail."""


class _Key(NamedTuple):
    kind: str
    values: list[str]
    default: str
    description: str


class Engine:
    """The answers to a controller's commands. A Position ID alone means cubeless play, as it does to `hint`."""

    def __init__(self, agent: Agent) -> None:
        self._given = self.agent = agent
        self._scene: Scene | None = None
        self._keys = {"game.variant": _Key("enum backgammon", ["backgammon"], "backgammon", "the game")}
        if isinstance(agent, NetworkAgent):
            # UBGI counts a ply more than we and gnubg do.
            depths = [str(plies + 1) for plies in range(MAX_PLIES + 1)]
            self._keys["engine.ply"] = _Key(f"int 1..{depths[-1]}", depths, depths[agent.plies], "decision depth")
        self._values = {name: key.default for name, key in self._keys.items()}

    def answer(self, line: str | None) -> list[str]:
        commands: dict[str, tuple[Callable[..., list[str]], tuple[int, ...]]] = {
            "ubgi": (self._introduce, (0,)),
            "isready": (self._get_ready, (0,)),
            "keys": (self._list_keys, (0,)),
            "get": (self._get, (1,)),
            "set": (self._set, (2,)),
            "newgame": (self._new_game, (0,)),
            "position": (self._position, (2,)),
            "dice": (self._dice, (2,)),
            "go": (self._go, (0, 1)),
        }
        try:
            if line is None:
                raise _Refusal("bad_command", f"the line is longer than {MAX_LINE} bytes")
            name, *words = line.split() or [""]
            if name not in commands:
                raise _Refusal("bad_command", f"unknown command {name:.40}")
            command, counts = commands[name]
            if len(words) not in counts:
                raise _Refusal("bad_command", f"{name} takes {' or '.join(map(str, counts))} arguments")
            return command(*words)
        except _Refusal as refusal:
            return [printable(" ".join(["error", *refusal.args]))]
        except TDGammonError as error:
            return [printable(f"error {'bad_state' if isinstance(error, AgentError) else 'bad_value'} {error}")]

    def _introduce(self) -> list[str]:
        name = printable(f"id name tdgammon {self._given.name}")
        return [name, "id author tdgammon", "proto 0.2", *self._list_keys(), "ubgiok"]

    def _get_ready(self) -> list[str]:
        warm_up(self.agent)
        return ["readyok"]

    def _list_keys(self) -> list[str]:
        return [f"key {name} {key.kind} {key.default} {key.description}" for name, key in self._keys.items()]

    def _key(self, name: str) -> _Key:
        if name not in self._keys:
            raise _Refusal("unsupported", f"key {name:.40}")
        return self._keys[name]

    def _get(self, name: str) -> list[str]:
        self._key(name)
        return [f"value {name} {self._values[name]}"]

    def _set(self, name: str, value: str) -> list[str]:
        key, given = self._key(name), self._given
        if value not in key.values:
            raise _Refusal("bad_value", f"{name} must_be {key.kind.split()[1]}")
        self._values[name] = value
        if name == "engine.ply" and isinstance(given, NetworkAgent):
            self.agent = given if value == key.default else given.with_plies(int(value) - 1)
        return []

    def _new_game(self) -> list[str]:
        self._scene = None
        return []

    def _position(self, kind: str, text: str) -> list[str]:
        self._scene = None  # After a refusal, `go` must not answer for the position before.
        if kind not in ("gnubgid", "xgid"):
            raise _Refusal("unsupported", f"position {kind:.40}")
        scene = read_scene(text)
        scene.position.check_unfinished()
        self._scene = scene
        return []

    def _current(self) -> Scene:
        if self._scene is None:
            raise _Refusal("bad_state", "missing position")
        return self._scene

    def _dice(self, die: str, other_die: str) -> list[str]:
        self._scene = self._scene and self._scene._replace(dice=None)
        dice = read_dice(f"{die} {other_die}")
        self._scene = self._current()._replace(dice=dice)
        return []

    def _cube(self) -> str:
        return "double" if decide(self.agent, asked_of(self._current()._replace(dice=None)).state) else "nodouble"

    def _move(self) -> str:
        position, situation, dice = self._current()
        if dice is None:
            raise _Refusal("bad_state", "missing dice")
        return plain_hops(self.agent.choose(position, dice, situation).hops) or "pass"

    def _go(self, question: str = "chequer") -> list[str]:
        match question:
            case "chequer":
                return [f"bestmove {self._move()}"]
            case "cube":
                return [f"bestcube {self._cube()}"]
            case "turn":
                return [f"bestturn cube={self._cube()} move={self._move()}"]
        raise _Refusal("unsupported", f"go {question:.40}")


def converse(agent: Agent, commands: IO[bytes], answers: IO[str]) -> None:
    """Until `quit`, or the end of the commands."""
    engine = Engine(agent)
    for line in read_lines(commands):
        if line == "quit":
            return
        for answer in engine.answer(line):
            print(answer, file=answers, flush=True)
