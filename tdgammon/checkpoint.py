"""Checkpoints: a brain in a file, with the settings and the number of games that made it."""

from pathlib import Path
from typing import NamedTuple

from tdgammon.encoding.inputs import INPUTS
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.learned_cube import cube_inputs
from tdgammon.engine.scorer import Brain
from tdgammon.errors import check_choice, check_whole
from tdgammon.network.archive import Metadata, of_kind, read_archive, write_archive

LATEST = "latest.npz"
# No trained weight comes near this, and it is well inside what half precision can hold.
LARGEST_WEIGHT = 1000
# With room to spare, the most that an input reaches and that single precision holds.
_LARGEST_INPUT, _LARGEST_VALUE = 16, 1e36


class Checkpoint(NamedTuple):
    brain: Brain
    games: int
    settings: Metadata


def is_sound(brain: Brain) -> bool:
    """Whether every weight is a number of sensible size, and no position can make a sum overflow."""
    return all(
        abs(network.layers.weights).max() <= LARGEST_WEIGHT and network.largest_value(_LARGEST_INPUT) <= _LARGEST_VALUE
        for network in brain.networks().values()
    )


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    brain, games, settings = checkpoint
    metadata = {"encoding": brain.encoding, "endgames": brain.endgames, "games": games, "settings": settings}
    write_archive(path, "checkpoint", metadata, brain.networks())


def load_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint file, or a run folder's latest."""
    with read_archive(path / LATEST if path.is_dir() else path, "checkpoint") as (metadata, networks, _):
        brain = Brain(networks["value"], networks.get("filter"), metadata["endgames"] is True, networks.get("cube"))
        sizes, inputs = brain.network.sizes, INPUTS[check_choice("encoding", metadata["encoding"], INPUTS)]
        if sizes[0] != inputs or sizes[-1] not in (4, 6) or brain.network.units[-1] != "sigmoid":
            raise ValueError(f"a network of shape {sizes} does not play backgammon")
        if brain.filter and brain.filter.sizes != (RAW_INPUTS, brain.filter.sizes[1], 1):
            raise ValueError(f"a network of shape {brain.filter.sizes} is no filter")
        if brain.cube and (brain.cube.sizes[0], brain.cube.sizes[-1]) != (cube_inputs(brain.network), 1):
            raise ValueError(f"a network of shape {brain.cube.sizes} is not this one's learned cube")
        if not is_sound(brain):
            raise ValueError(f"it has weights beyond ±{LARGEST_WEIGHT}, or so large that its outputs can overflow")
        return Checkpoint(
            brain, check_whole("games", metadata["games"], 0, 2**62), dict(of_kind(dict, metadata["settings"]))
        )
