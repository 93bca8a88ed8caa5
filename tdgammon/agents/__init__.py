"""The players, and the one string that names each: `random`, `pubeval`, `expert@2`, a path or `package.module:name`."""

import copy
import os
import re
from importlib.resources import files
from pathlib import Path

from tdgammon.agents.base import Agent
from tdgammon.agents.compiled import CompiledAgent
from tdgammon.agents.custom import CustomAgent, import_agent
from tdgammon.agents.gnubg import GnubgAgent
from tdgammon.agents.network import NetworkAgent
from tdgammon.agents.opponents import LEVELS, Opponent
from tdgammon.agents.policies import PolicyAgent
from tdgammon.agents.values import ValueAgent
from tdgammon.checkpoint import load_checkpoint
from tdgammon.engine import best
from tdgammon.engine.players import PUBEVAL, RANDOM
from tdgammon.errors import AgentError

SHIPPED = ("classic", "expert")

_SIMPLE = {"random": RANDOM, "pubeval": PUBEVAL}
_PLIES = re.compile(r"(.+)@(-?\d{1,9}|best)", re.DOTALL | re.IGNORECASE)
_IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def _is_ours(agent: Agent) -> bool:
    """Whether no code of the user's makes its choices, other than a function that it checks for itself."""
    makers: list[object] = [type(agent)]
    if isinstance(agent, ValueAgent | PolicyAgent):
        makers = [type(agent).choose, type(agent).cube_decision]
    return all(each.__module__.startswith(f"{__name__}.") for each in makers) and "choose" not in vars(agent)


def _imported(label: str, name: str) -> Agent:
    found = import_agent(name)
    if not (isinstance(found, ValueAgent | PolicyAgent) and _is_ours(found)):
        return CustomAgent(label, found)
    named = copy.copy(found)
    named.name = label
    return named


def load_agent(spec: str | os.PathLike[str]) -> Agent:
    """The agent that a string names. `@N` at the end adds N plies of lookahead, and `@best` rollouts too."""
    label = os.fspath(spec).strip()
    with_plies = None if os.path.exists(label) else _PLIES.fullmatch(label)
    name, level = (with_plies[1], with_plies[2].lower()) if with_plies else (label, "0")
    known, rolls_out = name.lower(), level == "best"
    plies = best.PLIES if rolls_out else int(level)
    if known == "gnubg":
        if rolls_out:
            raise AgentError("@best is for networks: give gnubg a number of plies, as in gnubg@2")
        return GnubgAgent(label, plies)
    if known in SHIPPED:
        shipped = Path(str(files("tdgammon.checkpoints") / f"{known}.npz"))
        return NetworkAgent(label, load_checkpoint(shipped).brain, plies, rolls_out=rolls_out)
    is_file = os.path.exists(name) or known.endswith(".npz") or bool(os.path.dirname(name))
    is_plain = known in _SIMPLE or known in LEVELS
    if is_file and not is_plain:
        return NetworkAgent(label, load_checkpoint(Path(name).expanduser()).brain, plies, rolls_out=rolls_out)
    if not is_plain and not _IMPORT_PATH.fullmatch(name):
        raise AgentError(
            f"unknown agent {label!r}: use beginner, casual, club, master, random, pubeval, classic, expert, "
            "gnubg, the path of a checkpoint or run, or package.module:name"
        )
    found = None if is_plain else _imported(label, name)
    if with_plies and isinstance(found, ValueAgent):
        return found.with_plies(plies, rolls_out)
    if plies:
        raise AgentError(f"{name} cannot look ahead: @{level} is for networks, a ValueAgent and gnubg")
    if known in LEVELS:
        return Opponent(label, LEVELS[known], as_judge("expert"))
    return found or CompiledAgent(label, _SIMPLE[known])


def as_agent(agent: object) -> Agent:
    """An agent from a string, a path, or any object with `choose(position, dice)`. A user's own is checked."""
    if isinstance(agent, str | os.PathLike):
        return load_agent(agent)
    if not isinstance(agent, Agent):
        return CustomAgent(type(agent).__name__, agent)
    return agent if _is_ours(agent) else CustomAgent(getattr(agent, "name", type(agent).__name__), agent)


def as_judge(agent: object) -> NetworkAgent:
    """Like `as_agent`, for the jobs that need a network's probabilities."""
    judge = agent if isinstance(agent, NetworkAgent) else as_agent(agent)
    if not isinstance(judge, NetworkAgent):
        raise AgentError(f"{judge.name} gives no probabilities: use a network, such as expert@2, or a ValueAgent")
    return judge


def as_network(agent: object) -> NetworkAgent:
    """Like `as_judge`, for the jobs that need the weights in its `brain`."""
    if isinstance(network := as_judge(agent), ValueAgent):
        raise AgentError(f"{network.name} is a function, with no weights of ours: use a checkpoint, or classic")
    return network
