"""GNU Backgammon's external player: `set player N external 127.0.0.1:PORT`."""

import os
import threading
from contextlib import nullcontext, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from tdgammon.agents import Agent
from tdgammon.agents.gnubg import LOOPBACK
from tdgammon.agents.thorough import thorough
from tdgammon.agents.turns import decide
from tdgammon.errors import SettingError, TDGammonError, check_whole
from tdgammon.formats.board_line import read_board_line
from tdgammon.formats.ids import Scene
from tdgammon.game.notation import plain_hops
from tdgammon.game.situation import Owner, Situation
from tdgammon.game.state import Phase
from tdgammon.protocols.lines import MAX_LINE, read_lines
from tdgammon.text import printable


class ExternalPlayer:
    """One connection's answers. `rules` are those of money play, which gnubg never sends."""

    def __init__(self, agent: Agent, rules: Situation) -> None:
        self.agent, self.rules = agent, rules
        self._redoubles = 0  # The beavers and raccoons behind our own last turn of the cube.

    def answer(self, line: str | None) -> str:
        """An error starts with no word that gnubg would take for a resignation."""
        try:
            return self._answer(line) if line else f"Error: the line is longer than {MAX_LINE} bytes"
        except TDGammonError as error:
            return printable(f"Error: {error}")

    def _answer(self, line: str) -> str:
        position, situation, dice, doubled = read_board_line(line, self.rules)
        state = Scene(position, situation, None if doubled else dice).state
        if doubled:
            # A beaver and a raccoon look alike, so only our last answer tells which side we are.
            redoubles = self._redoubles + 1 if situation.owner is Owner.THEM else 0
            state = state._replace(phase=Phase.DOUBLED, redoubles=redoubles)
        action = decide(self.agent, state)
        self._redoubles = state.redoubles + 1 if action and action.kind in ("beaver", "raccoon") else 0
        if action is None:
            return "roll"
        return plain_hops(action.play.hops) if action.play else action.kind.replace("raccoon", "beaver")


class _Connection(StreamRequestHandler):
    server: Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        player = ExternalPlayer(self.server.agent, self.server.rules)
        with suppress(ConnectionError):
            for line in read_lines(self.rfile):  # type: ignore[arg-type]
                with self.server.turn:
                    answer = player.answer(line)
                self.wfile.write(answer.encode() + b"\n")


class Server(ThreadingTCPServer):
    """Listens on the loopback interface alone. Port 0 is any free one."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # On Windows it would let two servers share a port.

    def __init__(self, agent: Agent, port: int, rules: Situation) -> None:
        self.agent, self.rules = thorough(agent), rules
        self.turn = nullcontext() if agent.thread_safe else threading.Lock()
        try:
            super().__init__((LOOPBACK, check_whole("the port", port, 0, 65535)), _Connection)
        except OSError as error:
            raise SettingError(f"cannot listen on port {port}: {error.strerror}") from None

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.server_address[1]}"
