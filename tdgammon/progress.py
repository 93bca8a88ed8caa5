"""How a long job shows its progress: it is given something that makes a bar, such as `tqdm.tqdm`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tqdm import tqdm

# Called with `total`, `unit` and perhaps `initial`.
Bars = Callable[..., "tqdm[Any]"]

no_bar: Bars = partial(tqdm, disable=True)
