"""What a lesson draws on. Under the command a picture goes to a file, and in a notebook it appears below its cell."""

import builtins
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from tdgammon.diagrams import draw_network
from tdgammon.encoding.raw import BAR_INPUT, OFF_INPUT, PER_POINT, PER_SIDE, TURN_INPUT
from tdgammon.files import replacing
from tdgammon.formats.diagram import draw_board
from tdgammon.game.position import Play, Position
from tdgammon.plots import new_figure, png
from tdgammon.supervised import Model
from tdgammon.vectors import Array

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
GATES = {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "nand": [1, 1, 1, 0], "nor": [1, 0, 0, 0], "xor": [0, 1, 1, 0]}
SHADE = "#cfe3f5"


@dataclass
class Picture:
    content: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.content


@dataclass
class Blackboard:
    """The terminal, and a folder for the pictures."""

    lesson: str
    folder: Path
    quiet: bool
    pictures: list[Path] = field(default_factory=list)
    _last: str | None = None  # "prose" or "working", once something has been said.

    @contextmanager
    def in_use(self) -> Iterator[Self]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def _write(self, kind: str, *words: object) -> None:
        if not self.quiet:
            if self._last and "prose" in (kind, self._last):
                print()
            print(*words, flush=True)
        self._last = kind

    def say(self, *words: object) -> None:
        self._write("working", *words)

    def explain(self, prose: str) -> None:
        """Say something with an empty line on each side."""
        self._write("prose", prose)

    def show(self, thing: Position | Play | Model | Picture) -> None:
        if isinstance(thing, Position):
            self.explain(draw_board(thing))
        elif isinstance(thing, Play):
            self.explain(f"After {thing}:\n\n{draw_board(thing.result.turned(), names=('mover', 'opponent'))}")
        else:
            suffix = f"-{len(self.pictures) + 1}" if self.pictures else ""
            self.pictures.append(self.folder / f"{self.lesson}{suffix}.png")
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.pictures[-1], durable=False) as file:
                file.write(thing._repr_png_())
            self.explain(f"Picture: {self.pictures[-1]}")


_current: ContextVar[Blackboard | None] = ContextVar("blackboard", default=None)
_of_a_plain_script = Blackboard("picture", Path("lessons"), quiet=False)


def show(thing: Position | Play | Model | Picture) -> None:
    """Draw a position, a play or a network."""
    # IPython makes `display` a built-in.
    blackboard = _current.get()
    (blackboard.show if blackboard else getattr(builtins, "display", _of_a_plain_script.show))(thing)


@contextmanager
def picture(columns: int | Sequence[str] = 1, rows: int = 1, size: tuple[float, float] = (3.8, 3.5)) -> Iterator[Any]:
    """matplotlib axes, shown when the block ends. `size` is each panel's, in inches.

    In place of numbers, a layout such as `["aa", "bc"]` gives a list of axes, one for each letter.
    """
    if isinstance(columns, int):
        figure = new_figure(columns, rows, size)
        yield figure.subplots(rows, columns)
    else:
        figure = new_figure(len(columns[0]), len(columns), size)
        yield [axes for _, axes in sorted(figure.subplot_mosaic([list(row) for row in columns]).items())]
    show(Picture(png(figure)))


def progress(description: str, games: Iterable[Any] | None = None, total: int | None = None) -> tqdm[Any]:
    """A bar that counts games."""
    # A notebook paints standard error red.
    file = sys.stderr if _current.get() else sys.stdout
    return tqdm(games, description, total, unit=" games", leave=False, mininterval=0.5, delay=1, file=file)


def vector(values: ArrayLike, digits: int = 3) -> str:
    """Such as (1, -0.5)."""
    return "(" + ", ".join(f"{round(float(value), digits) + 0:g}" for value in np.ravel(values)) + ")"


def draw_model(axes: Any, title: str, model: Model, outputs: Sequence[str] = ()) -> None:
    draw_network(axes, model.weights, model.network.units, outputs)
    axes.set_title(title)


def draw_points(axes: Any, title: str, points: ArrayLike, labels: ArrayLike, margin: float = 0.5) -> None:
    """Dots for the points whose label is positive and crosses for the rest, in a frame that stays put."""
    points, wanted = np.asarray(points, float), np.ravel(labels) > 0
    size, (xlim, ylim) = 70 if len(points) < 20 else 12, np.transpose([points.min(0) - margin, points.max(0) + margin])
    axes.scatter(*points[wanted].T, size, "C0", label="should fire", zorder=3)
    axes.scatter(*points[~wanted].T, size, "C3", marker="x", label="should not", zorder=3)
    axes.set(title=title, xlabel="x₁", ylabel="x₂", xlim=xlim, ylim=ylim)
    axes.locator_params(nbins=4 if len(points) < 20 else 6)


def draw_line(axes: Any, weights: ArrayLike, **style: Any) -> None:
    """The line w₁x₁ + w₂x₂ + b = 0, from (w₁, w₂, b). Weights of zero have none."""
    *normal, bias = np.ravel(weights).astype(float)
    if length := float(np.dot(normal, normal)):
        foot, limits = -bias * np.array(normal) / length, axes.axis()
        axes.axline(foot, foot + np.array([-normal[1], normal[0]]) / np.sqrt(length), **{"color": "black", **style})
        axes.axis(limits)


def draw_key(axes: Any) -> None:
    """One legend under the whole picture, of what these axes hold and what it held before."""
    figure = axes.figure
    key = {
        text.get_text(): handle
        for old in figure.legends
        for text, handle in zip(old.texts, old.legend_handles, strict=True)
    }
    key.update({label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)})
    figure.legends.clear()
    figure.legend(list(key.values()), list(key), loc="outside lower center", ncols=6, frameon=False)


def draw_decision(
    axes: Any, title: str, decide: Callable[[Array], Array], points: ArrayLike, labels: ArrayLike, margin: float = 0.5
) -> None:
    """Shade the part of the plane where `decide` exceeds one half, under the points that should and should not."""
    draw_points(axes, title, points, labels, margin)
    left, right, bottom, top = axes.axis()
    x, y = np.meshgrid(np.linspace(left, right, 300), np.linspace(bottom, top, 300))
    outputs = np.reshape(decide(np.column_stack([x.ravel(), y.ravel()])), x.shape)
    axes.contourf(x, y, (outputs > 0.5) * 1.0, levels=[0.5, 1.5], colors=[SHADE])
    axes.fill_between([], [], color=SHADE, label="fires")
    draw_key(axes)


def draw_inputs(axes: Any, title: str, values: Array) -> Any:
    """A number for each of the 198 inputs: a column for each point, in its owner's numbering. Returns the image."""
    grid = np.full((9, 28), np.nan)
    for side, top in enumerate((0, 5)):
        grid[top : top + PER_POINT, :24] = values[side * PER_SIDE : (side + 1) * PER_SIDE].reshape(24, PER_POINT).T
        grid[top, 25:] = values[[BAR_INPUT + side, OFF_INPUT + side, TURN_INPUT + side]]
    reach = np.percentile(abs(values), 98) or 1  # So that a few large values do not leave the rest pale.
    colours = {"cmap": "RdBu", "vmin": -reach} if values.min() < 0 else {"cmap": "Blues", "vmin": 0}
    image = axes.pcolormesh(np.ma.masked_invalid(grid), vmax=reach, linewidth=0.5, **colours)
    image.set_edgecolor(np.where(np.isnan(grid.ravel()), "none", "lightgrey"))
    rows = [f"{side} {row}" for side in ("my", "their") for row in ("≥ 1", "≥ 2", "≥ 3", "more")]
    axes.set_yticks(np.delete(np.arange(9), 4) + 0.5, rows, fontsize=8)
    axes.set_xticks(np.delete(np.arange(28), 24) + 0.5, [*map(str, range(1, 25)), "bar", "off", "turn"], fontsize=7)
    for label in axes.get_xticklabels()[24:]:
        label.set_rotation(90)
    axes.set(title=title, xlabel="Point, as its owner counts", ylim=(9, 0), aspect="equal", frame_on=False)
    axes.tick_params(length=0)
    return image
