"""Whatever comes in over a socket, from the page or in a file gets an answer or a message, and never a traceback."""

from contextlib import suppress

import msgspec
import pytest
from conftest import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from tdgammon import Position, Situation, TDGammonError, export, hint, load_agent
from tdgammon.checkpoint import load_checkpoint
from tdgammon.experiments.grid import cells, read_grid
from tdgammon.formats.board_line import fibs_board
from tdgammon.formats.ids import find_question, xgid_of
from tdgammon.protocols.gnubg import ExternalPlayer
from tdgammon.protocols.ubgi import Engine
from tdgammon.training.run import new_trainer
from tdgammon.web import boards

START, LATE = Position.start(), Position.from_counts({25: 1, 2: 2}, {1: 1, 3: 2})
IDS = [
    "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:3:0:10",
    "XGID=-CDB------------------cdc-:1:1:1:D:3:1:0:5:10",
    "XGID=-CDB------------------cdc-:2:-1:-1:B:0:0:2:0:3",
    "4HPwATDgc/ABMA:QYkqASAAIAAA",
    "4HPwATDgc/ABMA:cBEAAAAAAAAA",
]
NUMBERS = st.sampled_from(["", "0", "1", "-1", "2", "3", "6", "12", "13", "16", "63", "64", "65", "4096", "9" * 30])


@st.composite
def with_other_fields(draw, samples, separator):
    fields = draw(st.sampled_from(samples)).split(separator)
    for _ in range(draw(st.integers(0, 3))):
        fields[draw(st.integers(0, len(fields) - 1))] = draw(NUMBERS | st.text("DBR05-é", max_size=2))
    return separator.join(fields)


@st.composite
def with_other_letters(draw, samples, letters):
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(text) - 1))
        text = text[:at] + draw(st.sampled_from(letters)) + text[at + 1 :]
    return text


ANY_ID = with_other_fields(IDS[:3], ":") | with_other_letters(IDS, "-AABCOabcgoQ0129+/")


@pytest.fixture(scope="module")
def classic():
    return load_agent("classic")


@given(ANY_ID)
def test_an_id_gets_a_hint_and_is_written_back_or_is_refused(classic, text):
    try:
        state, answer = find_question(text).state, hint(text, agent=classic)
    except TDGammonError:
        return
    assert "nan" not in str(answer).lower().partition("chances in")[2]
    assert find_question(xgid_of(state)).scene.position == state.position


@given(st.lists(with_other_fields([fibs_board(START, (3, 1)), fibs_board(LATE, doubled=True)], ":"), max_size=3))
def test_the_external_player_answers_any_line_with_one(classic, lines):
    player = ExternalPlayer(classic, Situation(beavers=True))
    assert all("\n" not in player.answer(line) for line in lines)


COMMANDS = ["dice 3 1", "go", "go cube", "go turn", "newgame", "set engine.ply 1", "get engine.ply", "keys"]


@given(st.lists(ANY_ID.map("position xgid {}".format) | with_other_fields(COMMANDS, " "), max_size=5))
def test_a_ubgi_engine_outlasts_any_commands(classic, lines):
    engine = Engine(classic)
    assert all("\n" not in answer for line in lines for answer in engine.answer(line))
    assert engine.answer("position gnubgid 4HPwATDgc/ABMA") + engine.answer("dice 6 5") == []
    assert engine.answer("go")[0].startswith("bestmove 24/")


@given(
    ANY_ID,
    st.lists(st.tuples(st.integers(-2, 27), st.integers(-1, 7)), max_size=3),
    st.none() | st.text("138/ ", max_size=5),
)
def test_the_pages_board_takes_any_hops(text, hops, typed):
    for ask in lambda: boards.hand(boards.Hand(text, hops=hops, typed=typed)), lambda: boards.view(boards.View(text)):
        with suppress(TDGammonError):
            assert ask()["svg"].startswith("<svg")


@given(ANY_ID, st.sampled_from(["cube", "length", "my_score", "their_score", "doubles"]), NUMBERS, st.integers(0, 25))
def test_the_pages_editor_takes_any_draft(text, name, number, point):
    with suppress(TDGammonError, msgspec.ValidationError):
        draft = msgspec.to_builtins(boards.read(boards.Pasted(text))) | {name: int(number or 0)}
        draft["mine"][point] += len(number)
        document = boards.set_up(msgspec.convert(draft, boards.Draft))
        assert bool(document["problem"]) != bool(document["xgid"])


SETTINGS = [
    "lambda",
    "alpha",
    "hidden",
    "games",
    "minutes",
    "learners",
    "momentum",
    "traces",
    "preset",
    "inputs",
    "games-per-round",
    "cube_share",
]
VALUES = NUMBERS | st.sampled_from(["nan", "inf", "1e400", "0.5", "8x8", "8x", "yes", "textbook", "raw"])


@given(st.lists(st.tuples(st.sampled_from(SETTINGS), st.lists(VALUES, max_size=2)), max_size=2))
def test_a_grid_is_runs_or_a_message(settings):
    with suppress(TDGammonError):
        for cell in cells(read_grid([f"{name}={','.join(values)}" for name, values in settings]), 1):
            changes = {"lambda_" if name == "lambda" else name: value for name, value in cell.items()}
            assert new_trainer(changes.pop("preset", "classic"), changes).brain.network.sizes[0] == 198


@pytest.fixture(scope="module")
def onnx_file(tmp_path_factory):
    export(FIXTURES / "run", path := tmp_path_factory.mktemp("onnx") / "whole.onnx")
    return path


@given(st.lists(st.tuples(st.integers(-700, 500), st.integers(0, 255)), min_size=1, max_size=2))
def test_a_damaged_onnx_file_is_a_checkpoint_or_a_message(onnx_file, changes):
    content = bytearray(onnx_file.read_bytes())
    for at, byte in changes:  # The weights lie in the middle.
        content[at] = byte
    (damaged := onnx_file.with_name("damaged.onnx")).write_bytes(content)
    with suppress(TDGammonError):
        export(damaged, copy := damaged.with_suffix(".npz"), overwrite=True)
        assert load_checkpoint(copy).brain.network.sizes[0] == 198
