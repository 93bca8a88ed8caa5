import sys
from contextlib import redirect_stdout, suppress
from enum import StrEnum
from typing import Annotated

from typer import Option

from tdgammon.errors import SettingError, check_choice

DEFAULT_PORT = 8888


class Protocol(StrEnum):
    GNUBG = "gnubg"
    UBGI = "ubgi"


def serve(
    protocol: Annotated[Protocol, Option(help="gnubg's external player, or UBGI on standard input and output.")],
    agent: Annotated[str, Option(help="Who plays.")] = "expert@2",
    port: Annotated[
        int | None, Option(help=f"For gnubg: the loopback port, or 0 for any.  [default: {DEFAULT_PORT}]")
    ] = None,
    jacoby: Annotated[bool, Option("--jacoby/--no-jacoby", help="For gnubg: as it has `set jacoby`.")] = True,
    beavers: Annotated[bool, Option("--beavers/--no-beavers", help="For gnubg: as it has `set beavers`.")] = True,
    cube: Annotated[bool, Option("--cube/--no-cube", help="For gnubg: as it has `set cube use`.")] = True,
) -> None:
    """Play for another program."""
    from tdgammon.agents import load_agent
    from tdgammon.agents.turns import warm_up
    from tdgammon.game.situation import CUBELESS, Situation
    from tdgammon.protocols import gnubg, ubgi

    if check_choice("the protocol", protocol, Protocol) == Protocol.UBGI:
        if port is not None or not (jacoby and beavers and cube):
            raise SettingError("UBGI has no port, and takes its rules from each position's ID")
        answers = sys.stdout
        # Whatever a user's own agent prints must stay out of the conversation.
        with redirect_stdout(sys.stderr), load_agent(agent) as player:
            ubgi.converse(player, sys.stdin.buffer, answers)
        return
    rules = Situation(jacoby=jacoby, beavers=beavers) if cube else CUBELESS
    with load_agent(agent) as player, gnubg.Server(player, DEFAULT_PORT if port is None else port, rules) as server:
        warm_up(server.agent)
        print(f"Listening on {server.address}. In GNU Backgammon: set player 0 external {server.address}", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
