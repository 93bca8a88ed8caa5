"""Backgammon that teaches itself by TD(λ) self-play. Importing this registers the Gymnasium environments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from tdgammon import sources  # noqa: F401  First, to see the files as they are before any is imported.
from tdgammon.errors import TDGammonError

if TYPE_CHECKING:
    from tdgammon.agents import Agent, PolicyAgent, ValueAgent, load_agent
    from tdgammon.cli.lesson import lesson
    from tdgammon.cli.play import play
    from tdgammon.cli.serve import serve
    from tdgammon.commands.analyze import analyze
    from tdgammon.commands.evaluate import evaluate
    from tdgammon.commands.export import export
    from tdgammon.commands.hint import hint
    from tdgammon.encoding.positions import encode_positions
    from tdgammon.exchange.averaging import average_networks
    from tdgammon.exchange.weights import save_weights
    from tdgammon.experiments.league import league
    from tdgammon.experiments.sweep import sweep
    from tdgammon.game.position import Play, Position
    from tdgammon.game.situation import Owner, Situation
    from tdgammon.training.run import resume, train

__version__ = "0.2.0"

__all__ = [
    "Agent",
    "Owner",
    "Play",
    "PolicyAgent",
    "Position",
    "Situation",
    "TDGammonError",
    "ValueAgent",
    "analyze",
    "average_networks",
    "encode_positions",
    "evaluate",
    "export",
    "hint",
    "league",
    "lesson",
    "load_agent",
    "play",
    "resume",
    "save_weights",
    "serve",
    "sweep",
    "train",
]

# These load numba, which `tdgammon --help` should not wait for.
_HOMES = {
    "agents": ("Agent", "PolicyAgent", "ValueAgent", "load_agent"),
    "encoding.positions": ("encode_positions",),
    "exchange.averaging": ("average_networks",),
    "exchange.weights": ("save_weights",),
    **{f"cli.{name}": (name,) for name in ("lesson", "play", "serve")},
    **{f"commands.{name}": (name,) for name in ("analyze", "evaluate", "export", "hint")},
    **{f"experiments.{name}": (name,) for name in ("league", "sweep")},
    "game.position": ("Play", "Position"),
    "game.situation": ("Owner", "Situation"),
    "training.run": ("resume", "train"),
}

# The environments check their own calls, so they skip Gymnasium's checking wrappers and the time that those cost.
for _name in "Backgammon", "BackgammonSelfPlay", "BackgammonMatch", "BackgammonMatchSelfPlay":
    gymnasium.register(
        f"tdgammon/{_name}-v0",
        entry_point=f"tdgammon.envs.single:{_name}Env",
        vector_entry_point=f"tdgammon.envs.vector:{_name}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"tdgammon.{module}"), name))
    raise AttributeError(f"module 'tdgammon' has no attribute {name!r}")
