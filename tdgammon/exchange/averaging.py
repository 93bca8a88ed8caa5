"""The mean of networks that descend from one, which often plays better than any of them."""

import os
from collections.abc import Sequence

import numpy as np

from tdgammon.agents import as_network
from tdgammon.checkpoint import Checkpoint, save_checkpoint
from tdgammon.engine.scorer import Brain
from tdgammon.errors import SettingError
from tdgammon.exchange.weights import checkpoint_path
from tdgammon.network.model import Network

# Networks from different seeds give their units different jobs, so their weights hardly correlate.
_LEAST_CORRELATION = 0.5


def _mean(networks: Sequence[Network]) -> Network:
    mean = networks[0].copy()
    for other in networks[1:]:
        if (other.sizes, other.units) != (mean.sizes, mean.units):
            raise SettingError(f"only networks of one shape have a mean, unlike {mean} and {other}")
        if not np.corrcoef(mean.matrices()[0].ravel(), other.matrices()[0].ravel())[0, 1] > _LEAST_CORRELATION:
            raise SettingError("these networks are too far apart to average: one should be trained from the other")
    mean.layers.weights[:] = np.mean([network.layers.weights for network in networks], axis=0)
    return mean


def average_networks(agents: Sequence[object], path: str | os.PathLike[str]) -> None:
    """Write a new checkpoint with the mean of these agents' weights. A learned cube is the mean of those they have."""
    if isinstance(agents, str | os.PathLike) or len(agents) < 2:
        raise SettingError("give a list of two or more networks to average")
    if (out := checkpoint_path(path)).exists():
        raise SettingError(f"{out} exists: choose another name")
    brains = [as_network(agent).brain for agent in agents]
    value = _mean([brain.network for brain in brains])
    filters, cubes = [each.filter for each in brains if each.filter], [each.cube for each in brains if each.cube]
    mean = Brain(value, _mean(filters) if filters else None, brains[0].endgames, _mean(cubes) if cubes else None)
    save_checkpoint(out, Checkpoint(mean, 0, {}))
