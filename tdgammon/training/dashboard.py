"""A run's figures as they come, for TensorBoard."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tdgammon.errors import needs_extra

# Takes the games so far, and figures by name.
Chart = Callable[[int, dict[str, float]], None]


def no_chart(games: int, figures: dict[str, float]) -> None:
    return


def writer_class() -> Any:
    with needs_extra("--tensorboard", "tensorboard"):
        from tensorboard.summary import Writer
    return Writer


@contextmanager
def charting(folder: Path) -> Iterator[Chart]:
    with closing(writer_class()(str(folder.resolve()))) as writer:

        def chart(games: int, figures: dict[str, float]) -> None:
            for name, value in figures.items():
                writer.add_scalar(name, value, games)

        yield chart
        writer.flush()
