"""Diagrams of units and networks. A blue line is a positive weight, a red one negative, and a thick one large."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tdgammon.plots import new_figure, png

POSITIVE, NEGATIVE, FILL = "#1f77b4", "#d62728", "#f2f2f2"

# A larger layer is drawn by its first and last few units, and a layer with more weights has none written out.
_MOST_UNITS, _MOST_WRITTEN = 9, 9
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ALONG = np.linspace(-1, 1, 61)
# The outline of each kind of unit's response, from 0 to 1.
_ICONS = {
    "linear": (_ALONG + 1) / 2,
    "threshold": _ALONG >= 0,
    "relu": _ALONG.clip(0),
    "squared_relu": _ALONG.clip(0) ** 2,
    "gaussian": np.exp(-6 * _ALONG**2),
    **dict.fromkeys(("sigmoid", "tanh"), (np.tanh(3 * _ALONG) + 1) / 2),
}


def _named(letter: str, index: int, count: int) -> str:
    return letter + str(index + 1).translate(_SUBSCRIPTS) * (count > 1)


def _number(value: Any) -> str:
    return f"{round(float(value), 2) + 0:.3g}"


def _blank(axes: Any, x: tuple[float, float], y: tuple[float, float]) -> None:
    axes.set(xlim=x, ylim=y, aspect="equal")
    axes.axis("off")


def _write(axes: Any, at: complex, text: str, size: float = 9, **style: Any) -> None:
    axes.text(at.real, at.imag, text, ha="center", va="center", fontsize=size, zorder=4, **style)


def _node(axes: Any, at: complex, radius: float, text: str, fill: str = "white", size: float = 9) -> None:
    from matplotlib.patches import Circle

    axes.add_patch(Circle((at.real, at.imag), radius, facecolor=fill, edgecolor="black", zorder=3))
    _write(axes, at, text, size)


def _edge(axes: Any, start: complex, end: complex, strength: float, text: str = "", along: float = 0.5) -> None:
    """`strength` runs from -1 to 1."""
    colour = POSITIVE if strength > 0 else NEGATIVE if strength < 0 else "grey"
    style = {"linewidth": 0.4 + 2.2 * abs(strength), "alpha": 0.4 + 0.5 * abs(strength)}
    axes.plot([start.real, end.real], [start.imag, end.imag], color=colour, **style)
    if text:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        _write(axes, start + along * (end - start), text, color=colour, bbox=backing)


def draw_unit(axes: Any, weights: Sequence[float | None], bias: float | None, kind: str, caption: str = "") -> None:
    """Inputs, weights, their sum and the response to it. A weight of None is a veto. The caption replaces the kind."""
    inputs = [(_named("x", index, len(weights)), weight) for index, weight in enumerate(weights)]
    inputs += [("1", bias)] if bias is not None else []
    largest, top = max(abs(weight or 0) for _, weight in inputs) or 1, (len(inputs) - 1) * 0.6
    for height, (name, weight) in zip(np.linspace(top, -top, len(inputs)), inputs, strict=True):
        strength, text = (-1, "veto") if weight is None else (weight / largest, _number(weight))
        _edge(axes, 1j * height, 2.6, strength, text, 0.45)
        _node(axes, 1j * height, 0.38, name)
    _node(axes, 2.6, 0.5, "Σ", FILL, 14)
    axes.fill([3.6, 4.8, 4.8, 3.6], [-0.5, -0.5, 0.5, 0.5], facecolor=FILL, edgecolor="black")
    axes.plot(4.2 + 0.45 * _ALONG, 0.6 * _ICONS[kind] - 0.3, "black")
    for start, end in (3.1, 3.6), (4.8, 5.4):
        axes.annotate("", (end, 0), (start, 0), arrowprops={"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0})
    _write(axes, 5.65, "y", 11)
    _write(axes, 4.2 - 0.85j, caption or kind)
    _blank(axes, (-0.5, 5.9), (-max(top + 0.5, 1.15), max(top + 0.5, 1.15)))


def _shown(size: int) -> list[int | None]:
    """Which units of a layer are drawn. None stands for those between."""
    half = _MOST_UNITS // 2
    return list(range(size)) if size <= _MOST_UNITS else [*range(half), None, *range(size - half, size)]


def _is_one_unit(matrices: Sequence[ArrayLike]) -> bool:
    inputs, units = np.shape(matrices[0])
    return len(matrices) == 1 and units == 1 and inputs <= 5


def draw_network(axes: Any, matrices: Sequence[ArrayLike], kinds: Sequence[str], outputs: Sequence[str] = ()) -> None:
    """From a matrix per layer, laid out as in `Model.weights`. Where there is room, each unit shows its bias."""
    layers = [np.asarray(matrix, float) for matrix in matrices]
    if _is_one_unit(layers):
        draw_unit(axes, layers[0][:-1, 0].tolist(), layers[0][-1, 0], kinds[0])
        return
    sizes = [len(layers[0]) - 1, *(layer.shape[1] for layer in layers)]
    is_small = max(sizes) <= 5
    height, gap, radius = (max(4.8, 1.15 * max(sizes)), 3.2, 0.48) if is_small else (5.4, 3.2, 0.21)
    places = []
    for level, size in enumerate(sizes):
        shown = _shown(size)
        heights = height * (0.5 - (np.arange(len(shown)) + 0.5) / len(shown))
        spots = dict(zip(shown, level * gap + 1j * heights, strict=True))
        if None in spots:
            _write(axes, spots.pop(None), "⋮", 12)
        for unit, spot in spots.items():
            text = f"b\n{_number(layers[level - 1][-1, unit])}" if level else _named("x", unit or 0, size)
            _node(axes, spot, radius, text * is_small, FILL if level else "white", 8 if level else 10)
        name = f"{size:,} {kinds[level - 1]}" if level else f"{size:,} input{'s' * (size > 1)}"
        _write(axes, level * gap - 1j * (height / 2 + 0.3), name)
        places.append(spots)
    for layer, below, above in zip(layers, places, places[1:], strict=False):
        pairs = list(product(below, above))
        largest = max(0.1 * is_small, *(abs(layer[pair]) for pair in pairs)) or 1
        for source, target in pairs:
            weight, is_written = layer[source, target], is_small and len(pairs) <= _MOST_WRITTEN
            strength, along = (
                weight / largest * (1 if is_small else 0.6),
                0.45 if len(above) == 1 else 0.3 if len(above) >= len(below) else 0.7,
            )
            _edge(axes, below[source], above[target], strength, _number(weight) * is_written, along)
    for name, spot in zip(outputs, places[-1].values(), strict=False):
        axes.text(spot.real + radius + 0.15, spot.imag, name, va="center")
    _blank(axes, (-0.8, gap * len(layers) + 0.8 + 2 * bool(outputs)), (-height / 2 - 0.6, height / 2 + 0.1))


def draw_loops(axes: Any, weights: ArrayLike, names: Sequence[str], biases: ArrayLike) -> None:
    """Units in a ring, each joined to every other by a symmetric weight."""
    matrix, spots = np.asarray(weights), 2.4j * np.exp(-2j * np.pi * np.arange(len(names)) / len(names))
    for one, other in combinations(range(len(names)), 2):
        weight, text = matrix[one, other], _number(matrix[one, other]) * (len(names) <= 5)
        _edge(axes, spots[one], spots[other], weight / (abs(matrix).max() or 1), text, 0.5 if len(names) % 2 else 0.36)
    for spot, name, bias in zip(spots, names, np.ravel(biases), strict=True):
        _node(axes, spot, 0.55, f"{name}\nb {_number(bias)}", FILL, 8)
    _blank(axes, (-3.05, 3.05), (-3.05, 3.05))


def network_png(matrices: Sequence[ArrayLike], kinds: Sequence[str]) -> bytes:
    figure = new_figure(size=(4.4, 2.5) if _is_one_unit(matrices) else (1.2 + 2 * len(matrices), 3.4))
    draw_network(figure.subplots(), matrices, kinds)
    return png(figure)
