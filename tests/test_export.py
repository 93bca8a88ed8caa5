"""ONNX files against onnxruntime, weights from elsewhere against numpy, and data sets against the rules."""

import os
import sys

import numpy as np
import pytest
import reference

from tdgammon import Position, average_networks, encode_positions, evaluate, export, load_agent, save_weights
from tdgammon.agents.network import root_of
from tdgammon.checkpoint import Checkpoint, save_checkpoint
from tdgammon.engine.scorer import Brain
from tdgammon.errors import CheckpointError, DataError, MissingExtraError, SettingError
from tdgammon.game.situation import CUBELESS

STAKES = np.array([1, -1, 1, -1, 1, -1])


def run_onnx(path, inputs):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It would report to Microsoft.
    onnxruntime = pytest.importorskip("onnxruntime")

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    values = session.run(None, {session.get_inputs()[0].name: inputs})
    return dict(zip((each.name for each in session.get_outputs()), values, strict=True))


def engine_chances(agent, positions):
    return np.array([agent.search.glance(root_of(each, CUBELESS))[0][0, :6] for each in positions])


@pytest.fixture(scope="module")
def positions():
    return [position for position, _ in reference.game_decisions(load_agent("pubeval"), 400, seed=0)]


@pytest.mark.parametrize("name", ["classic", "expert"])
def test_onnxruntime_gives_the_networks_chances_and_marks_the_table(tmp_path, name, positions):
    import onnx

    agent, result = load_agent(name), export(name, tmp_path / "net.onnx")
    onnx.checker.check_model(result.file, full_check=True)
    network, inputs = agent.brain.network, encode_positions(positions, agent.brain.encoding)
    outputs, width = run_onnx(result.file, inputs), network.sizes[-1]
    np.testing.assert_allclose(
        outputs["chances"], reference.forward(network.matrices(), network.units, inputs), atol=1e-4
    )
    np.testing.assert_allclose(outputs["equity"], outputs["chances"] @ STAKES[:width], atol=1e-5)
    home = np.array([not any(each.mine[7:] + each.theirs[7:]) for each in positions])
    assert home.any() and ("bear-off table" in onnx.load(result.file).doc_string) == (name == "expert")
    if name == "expert":
        assert outputs["in_table"].tolist() == home.tolist()
    kept = ~home | (name == "classic")
    assert abs(engine_chances(agent, positions)[kept, 0] - outputs["chances"][kept, 0]).mean() < 3e-3

    export(result.file, tmp_path / "back.npz")
    back = load_agent(tmp_path / "back.npz").brain.network
    assert back.units == network.units and np.array_equal(back.layers.weights, network.layers.weights)


def foreign_model(path, text, **constants):
    import onnx

    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> net (float[N, 198] x) => {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.float32(v), name) for name, v in constants.items())
    onnx.save(model, path)
    return path


def test_another_tools_onnx_plays_as_it_computes(tmp_path, positions):
    random = np.random.default_rng(0)
    shapes = {"a": (9, 198), "b": 9, "c": (9, 5), "d": 5, "e": (5, 1)}
    file = foreign_model(
        tmp_path / "net.onnx",
        """(float[N, 1] y) {
            s = Gemm<transB = 1, beta = 0.5>(x, a, b)  t = Tanh(s)
            m = MatMul(t, c)  n = Add(d, m)  r = Relu(n)  two = Constant<value = float {2}>()  q = Pow(r, two)
            z = MatMul(q, e)  y = Sigmoid(z) }""",
        **{name: random.normal(0, 0.4, shape) for name, shape in shapes.items()},
    )
    ours = engine_chances(load_agent(export(file, tmp_path / "net.npz").file), positions)
    wins = run_onnx(file, encode_positions(positions))["y"]
    assert wins.std() > 0.03
    np.testing.assert_allclose(ours, np.hstack([wins, 1 - wins, np.zeros((len(wins), 4))]), atol=5e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(float[N, 4] y) { y = MatMul(x, a) }", "end in a sigmoid"),
        ("(float[N, 4] y) { s = MatMul(x, a)  y = Softmax(s) }", "has a Softmax"),
        ("(float[N, 4] y) { s = MatMul(x, a)  t = Relu(s)  u = Add(s, t)  y = Sigmoid(u) }", "joins branches"),
        (None, "cannot become a checkpoint"),
    ],
)
def test_onnx_that_is_no_chain_of_dense_layers_is_refused(tmp_path, text, cause):
    (file := tmp_path / "net.onnx").write_bytes(b"not a model")
    with pytest.raises(CheckpointError, match=cause):
        export(foreign_model(file, text, a=np.ones((198, 4))) if text else file, tmp_path / "net.npz")
    assert not (tmp_path / "net.npz").exists()


def test_weights_from_elsewhere_become_a_player(tmp_path, positions):
    first, second = load_agent("classic").brain.network.matrices()
    save_weights([(first[:-1], first[-1]), (second[:-1], second[-1].tolist())], tmp_path / "pairs.npz")
    assert evaluate(tmp_path / "pairs.npz", games=100).points_per_game == evaluate("classic", games=100).points_per_game

    random = np.random.default_rng(0)
    state = {"0.weight": random.normal(0, 0.2, (5, 251)), "0.bias": random.normal(size=5)}
    save_weights(state | {"2.weight": (top := random.normal(0, 0.3, (5, 5)))}, tmp_path / "gnubg.npz", "relu")
    hidden = np.maximum(encode_positions(positions, "features") @ state["0.weight"].T + state["0.bias"], 0)
    win, gammon, backgammon, lose_gammon, lose_backgammon = 1 / (1 + np.exp(-top @ hidden.T))
    ours = engine_chances(load_agent(tmp_path / "gnubg.npz"), positions)
    np.testing.assert_allclose(ours.T, [win, 1 - win, gammon, lose_gammon, backgammon, lose_backgammon], atol=5e-3)


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([], "no layers"),
        ([np.ones((198, 4))], "not a pair"),
        ([(np.ones((4, 198)), np.ones(4))], "inputs, outputs"),
        ([(np.ones((196, 4)), None)], "not 196"),
        ([(np.ones((198, 3)), None)], "outputs"),
        ([(np.ones((198, 8)), None), (np.ones((9, 4)), None)], "has 9 inputs, but gets 8"),
        ([(np.full((198, 4), np.nan), None)], "not numbers"),
        ([(np.full((198, 4), 1e300), None)], "pass ±1000"),
        ({"norm.running_mean": np.ones(3)}, "running_mean"),
    ],
)
def test_weights_that_cannot_play_are_refused(tmp_path, layers, cause):
    with pytest.raises(DataError, match=cause):
        save_weights(layers, tmp_path / "net.npz")
    assert not any(tmp_path.iterdir())


def test_related_networks_average_and_keep_the_only_cube(tmp_path):
    expert = load_agent("expert").brain
    value, quick = expert.network.copy(), expert.filter.copy()
    value.layers.weights[:] *= 0.5
    quick.layers.weights[:] *= 0.75
    save_checkpoint(tmp_path / "later.npz", Checkpoint(Brain(value, quick, endgames=True), 0, {}))
    average_networks([tmp_path / "later.npz", "expert"], tmp_path / "mean.npz")
    mean = load_agent(tmp_path / "mean.npz").brain
    for name, share in {"value": 0.75, "filter": 0.875, "cube": 1}.items():
        wanted = share * expert.networks()[name].layers.weights
        np.testing.assert_allclose(mean.networks()[name].layers.weights, wanted, rtol=1e-6, atol=1e-30)
    assert mean.endgames


def test_networks_without_a_useful_mean_are_refused(tmp_path):
    random, taken = np.random.default_rng(0), tmp_path / "other.npz"
    save_weights([(random.normal(size=shape), None) for shape in ((198, 40), (40, 4))], taken)
    for agents, name, cause in [
        (["classic", taken], "mean.npz", "too far apart"),
        (["classic", "expert"], "mean.npz", "one shape"),
        ("classic", "mean.npz", "two or more"),
        (["classic", "classic"], "other.npz", "exists"),
    ]:
        with pytest.raises(SettingError, match=cause):
            average_networks(agents, tmp_path / name)
    assert list(tmp_path.iterdir()) == [taken]


def test_a_data_set_holds_whole_games_as_the_agent_plays_them(tmp_path):
    for threads in 1, 3:
        export("classic", tmp_path / f"{threads}.npz", games=20, inputs="features", seed=5, threads=threads)
    data, again, agent = dict(np.load(tmp_path / "1.npz")), np.load(tmp_path / "3.npz"), load_agent("classic")
    assert all(np.array_equal(data[name], again[name]) for name in data)
    faced, results = (
        [Position.from_counts(*(dict(enumerate(side[1:], 1)) for side in board)) for board in data[name].tolist()]
        for name in ("board", "result")
    )
    assert results == [agent.choose(*turn).result for turn in zip(faced, data["dice"], strict=True)]
    for game in range(20):
        rows = np.flatnonzero(data["game"] == game)
        assert [faced[row] for row in rows] == [Position.start(), *(results[row] for row in rows[:-1])]
        assert data["turn"][rows].tolist() == list(range(len(rows))) and len(set(data["dice"][rows[0]])) == 2
        assert data["points"][rows[-1]] == -results[rows[-1]].points > 0
        assert (data["points"][rows[1:]] == -data["points"][rows[:-1]]).all()
    assert np.array_equal(data["inputs"], encode_positions(faced, "features"))
    network = agent.brain.network
    slow = reference.forward(network.matrices(), network.units, data["inputs"][:, :198])
    assert abs(data["chances"][:, :4] - slow).mean() < 1e-3


@pytest.mark.parametrize(
    ("source", "out", "options", "cause"),
    [
        ("classic", "taken.npz", {"games": 1}, "--overwrite"),
        ("classic", "net.npz", {}, "three forms"),
        ("net.pt", "net.npz", {}, "save the network as ONNX"),
        ("classic", "net.onnx", {"inputs": "raw"}, "--games"),
        ("classic", "data.npz", {"games": 10**6, "inputs": "raw"}, "100,000"),
        ("classic", "nowhere/net.onnx", {}, "no folder"),
    ],
)
def test_a_bad_export_writes_nothing(tmp_path, source, out, options, cause):
    (tmp_path / "taken.npz").write_text("mine")
    with pytest.raises(SettingError, match=cause):
        export(source, tmp_path / out, **options)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["mine"]


def test_without_onnx_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "tdgammon.exchange.onnx_files", raising=False)
    with pytest.raises(MissingExtraError, match="pip install onnx"):
        export("classic", tmp_path / "net.onnx")
