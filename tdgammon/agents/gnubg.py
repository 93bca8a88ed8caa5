"""GNU Backgammon as a player: the installed program, asked over its socket on the loopback interface."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress

from tdgammon.agents.base import Agent, CubeDecision
from tdgammon.errors import AgentError, PlayError, check_whole
from tdgammon.formats.board_line import fibs_board
from tdgammon.game.position import Play, Position, check_dice
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Owner, Situation
from tdgammon.interrupts import SHIELDED

MAX_PLIES = 7
SECONDS_TO_START = 30
LOOPBACK = "127.0.0.1"

# gnubg would listen for ever if we were killed. This script waits for a line, or for our end of its pipe to close.
_JANITOR = """
import os, shutil, sys
sys.stdin.readline()
try:
    os.kill(int(sys.argv[1]), 9)
finally:
    shutil.rmtree(sys.argv[2])
"""


def find_gnubg() -> str:
    # On Windows the one for a console has its own name. Debian's lies in the games folder, which not every PATH has.
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/games", "/usr/local/games"])
    program = shutil.which("gnubg-cli", path=folders) or shutil.which("gnubg", path=folders)
    if program is None:
        raise AgentError(
            "GNU Backgammon is not installed: on Debian or Ubuntu run `sudo apt install gnubg`, "
            "or get it from https://www.gnu.org/software/gnubg/ and add its folder to PATH"
        )
    return program


def _stop(owner: int, janitor: subprocess.Popen[bytes], process: subprocess.Popen[bytes]) -> None:
    """A forked child leaves its parent's gnubg alone. It holds the janitor's pipe open, so the parent sends a line."""
    if os.getpid() == owner:
        with suppress(OSError):
            janitor.communicate(b"\n")
            process.communicate()


class Connection:
    """One gnubg process, with its own scratch home folder. It ends when this is closed or collected."""

    def __init__(self, plies: int, cubeful: bool, jacoby: bool = False) -> None:
        program, home = find_gnubg(), tempfile.mkdtemp(prefix="tdgammon-gnubg-")
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        self.process = self._start([program, "-t", "-q", "-r"], home)
        janitor = self._start([sys.executable, "-I", "-S", "-c", _JANITOR, str(self.process.pid), home], home)
        self._end_processes = weakref.finalize(self, _stop, os.getpid(), janitor, self.process)
        commands = [
            f"set jacoby {'on' if jacoby else 'off'}",
            f"set evaluation chequerplay evaluation plies {plies}",
            f"set evaluation chequerplay evaluation cubeful {'on' if cubeful else 'off'}",
            f"set evaluation cubedecision evaluation plies {plies}",
            f"external {LOOPBACK}:{port}\n",
        ]
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), "\n".join(commands).encode())
        deadline = time.monotonic() + SECONDS_TO_START
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionRefusedError), socket.create_connection((LOOPBACK, port)) as link:
                # Each ply multiplies the work by about twenty.
                link.settimeout(60 * 20 ** max(plies - 2, 0))
                self._stream = link.makefile("rwb")
                return
            time.sleep(0.01)
        self._end_processes()
        raise AgentError(f"{program} did not start")

    @staticmethod
    def _start(command: list[str], home: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        environment = os.environ | {"HOME": home, "USERPROFILE": home, "LC_ALL": "C"}
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment, **SHIELDED)

    def ask(self, question: str) -> str:
        with suppress(OSError, ValueError):
            self._stream.write(question.encode() + b"\n")
            self._stream.flush()
            if answer := self._stream.readline():
                return answer.decode().strip()
        self.close()
        raise AgentError("gnubg stopped answering")

    def close(self) -> None:
        with suppress(OSError):
            self._stream.close()
        self._end_processes()


class GnubgAgent(Agent):
    def __init__(self, name: str, plies: int) -> None:
        super().__init__(name)
        self.plies = check_whole("gnubg's plies of lookahead", plies, 0, MAX_PLIES)
        find_gnubg()

    def connection(self, situation: Situation = CUBELESS) -> Connection:
        """This thread's process for this kind of game. After a fork, the child starts its own."""
        rules = situation.owner is not Owner.NOBODY, situation.jacoby
        return self._local.once(f"{os.getpid()} {rules}", lambda: Connection(self.plies, *rules))

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        plays = position.legal_plays(dice)
        if len(plays) == 1:
            return plays[0]
        answer = self.connection(situation).ask(fibs_board(position, check_dice(dice), situation))
        try:
            return position.parse_play(answer, dice)
        except PlayError as error:
            raise AgentError(f"gnubg answered {answer!r} in position {position.id}: {error}") from None

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeDecision:
        position.check_unfinished()
        if not situation.may_double:
            return super().cube_decision(position, situation)
        ask = self.connection(situation).ask
        double = ask(fibs_board(position, situation=situation)) == "double"
        return CubeDecision(double, ask(fibs_board(position, situation=situation, doubled=True)) != "drop")
