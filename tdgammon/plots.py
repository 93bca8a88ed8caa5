"""Pictures of results. matplotlib is slow to import, so it is loaded on first use."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tdgammon.errors import SettingError
from tdgammon.files import replacing

PICTURE_TYPES = ("png", "svg", "pdf")
_NAME_WIDTH, _LABEL_WIDTH = 40, 60


def check_picture_path(path: Path) -> None:
    if path.suffix[1:].lower() not in PICTURE_TYPES:
        raise SettingError(f"a picture's name ends in .png, .svg or .pdf, unlike {path}")


def new_figure(columns: int = 1, rows: int = 1, size: tuple[float, float] = (6.4, 3.8)) -> Any:
    """An empty figure with room for so many panels. `size` is each panel's, in inches."""
    from matplotlib.figure import Figure

    return Figure(figsize=(size[0] * columns, size[1] * rows), dpi=100, layout="constrained")


def png(figure: Any) -> bytes:
    # The layout can push the title of a panel with fixed proportions off the page, and a tight box takes it back in.
    figure.savefig(content := io.BytesIO(), format="png", bbox_inches="tight")
    return content.getvalue()


@contextmanager
def picture(path: Path, columns: int = 1, rows: int = 1, size: tuple[float, float] = (6.4, 3.8)) -> Iterator[Any]:
    """The axes of a figure that is saved when the block ends. `size` is each panel's, in inches."""
    check_picture_path(path)
    figure = new_figure(columns, rows, size)
    yield figure.subplots(rows, columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())


def plot_learning_curve(path: Path, log: Sequence[Mapping[str, float]]) -> None:
    games, points, errors = ([row[key] for row in log] for key in ("games", "points_per_game", "points_per_game_ci95"))
    with picture(path) as axes:
        axes.axhline(0, color="grey", linestyle="--", linewidth=1, label="level with pubeval")
        axes.errorbar(
            games, points, errors, marker="o", markersize=4, capsize=2, label="the network, with 95% intervals"
        )
        axes.annotate(f"{points[-1]:+.2f}", (games[-1], points[-1]), (0, -16), textcoords="offset points", ha="center")
        axes.set_xscale("symlog", linthresh=1000, linscale=0.3)
        axes.set_xticks(
            [0, *(10**power for power in range(3, len(str(int(games[-1])))))] if games[-1] >= 1000 else games
        )
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(
            xlabel="Games of self-play", ylabel="Points a game against pubeval", title="Learning from random weights"
        )
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")


def draw_losses(
    axes: Any, training: Sequence[float], validation: Sequence[float] = (), name: str = "validation"
) -> None:
    """The loss by epoch. Where the validation loss turns upward, the network has begun to overfit."""
    epochs = range(1, len(training) + 1)
    axes.plot(epochs, training, label="training")
    if validation:
        axes.plot(epochs, validation, label=name)
        lowest = min(validation)
        axes.plot(validation.index(lowest) + 1, lowest, "ko", label="its lowest")
    axes.set(xlabel="Epoch", ylabel="Loss", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    axes.legend()


def draw_scores(axes: Any, names: Sequence[str], points: Sequence[float], errors: Sequence[float], label: str) -> None:
    axes.axvline(0, color="grey", linestyle="--", linewidth=1)
    axes.errorbar(points, range(len(names)), xerr=errors, fmt="o", capsize=3)
    # Names are the user's, so a dollar sign in one must not start a formula.
    axes.set_yticks(range(len(names)), [textwrap.fill(name, _NAME_WIDTH) for name in names], parse_math=False)
    axes.set_xlabel(textwrap.fill(f"{label}, with 95% intervals", _LABEL_WIDTH), parse_math=False)
    axes.set(ylabel="Agent", ylim=(len(names) - 0.5, -0.5))
    axes.grid(alpha=0.3)


def plot_scores(path: Path, names: Sequence[str], points: Sequence[float], errors: Sequence[float], label: str) -> None:
    # Names can be whole paths. They are wrapped, and the picture grows to hold them.
    lines = max(len(textwrap.wrap(name, _NAME_WIDTH)) for name in names)
    width = 6.5 + 0.1 * min(max(map(len, names)), _NAME_WIDTH)
    height = 1.2 + 0.2 * len(textwrap.wrap(label, _LABEL_WIDTH)) + (0.13 + 0.17 * lines) * len(names)
    with picture(path, size=(width, height)) as axes:
        draw_scores(axes, names, points, errors, label)
