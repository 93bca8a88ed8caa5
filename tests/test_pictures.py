"""What draws itself in a notebook, and that pictures hold their labels."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tdgammon import Position
from tdgammon.diagrams import draw_network
from tdgammon.plots import new_figure, plot_scores
from tdgammon.supervised import Model


def test_positions_and_plays_draw_themselves():
    position = Position.start()
    board, arrows = (
        ElementTree.fromstring(each._repr_svg_()) for each in (position, position.parse_play("8/5 6/5", (3, 1)))
    )
    assert sum("checker" in each.get("class", "").split() for each in board.iter()) == 30 and board.get("width")
    assert len(arrows.findall(".//{*}polygon")) == len(board.findall(".//{*}polygon")) + 2


@pytest.mark.parametrize(
    ("weights", "written"),
    [
        ([[[2], [0.5], [-3]]], {"2", "0.5", "-3"}),
        ([[[7, 8], [-1, -2]], [[4], [5], [-6]]], {"7", "8", "4", "5", "b\n-6"}),
    ],
)
def test_a_small_network_is_drawn_with_its_weights(weights, written):
    axes = new_figure().subplots()
    draw_network(axes, weights, ["sigmoid"] * len(weights))
    assert written <= {text.get_text() for text in axes.texts}


@pytest.mark.parametrize(("sizes", "units"), [([1, 1], "relu"), ([300, 1], "linear"), ([198, 40, 9, 4], "tanh")])
def test_any_network_draws_itself(sizes, units):
    assert Model(sizes, units, scale=0)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
def test_long_names_stay_inside_a_plot_of_scores(tmp_path):
    name = "runs/" + "a-very-long-folder-with-WIDE-CAPITALS/" * 4 + "latest.npz"
    plot_scores(tmp_path / "scores.png", [name, "classic"], [0.5, 0.3], [0.02, 0.02], f"Points a game against {name}")
    pixels = np.array(Image.open(tmp_path / "scores.png").convert("L"))
    assert min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) == 255
