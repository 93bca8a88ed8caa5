from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference

from tdgammon.errors import CheckpointError, DataError, DivergenceError, SettingError
from tdgammon.network.soap import Soap
from tdgammon.network.units import UNITS
from tdgammon.supervised import Model

BITS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


@pytest.mark.parametrize("unit", [unit for unit in UNITS if unit != "softmax"])
def test_each_unit_is_within_a_hundred_thousandth_of_its_formula(unit):
    model, x = Model.from_weights([[[1], [0]]], unit), np.linspace(-100, 100, 20_001, dtype=np.float32)[:, None]
    np.testing.assert_allclose(model.predict(x), reference.forward(model.weights, [unit], x), atol=1e-5, rtol=1e-6)


@pytest.mark.parametrize("sizes", [(1, 1), (198, 40, 4), (33, 200, 17, 64, 3), (16, 256, 128, 130)])
def test_forward_pass_at_every_block_width(sizes):
    random, model = np.random.default_rng(0), Model(sizes, "tanh")
    for matrix in model.weights:
        matrix[-1] = random.normal(size=matrix.shape[1])
    inputs = random.normal(size=(37, sizes[0]))
    inputs[10:] *= random.integers(2, size=(27, sizes[0]))
    np.testing.assert_allclose(
        model.predict(inputs), reference.forward(model.weights, model.network.units, inputs), atol=1e-4
    )


@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
@pytest.mark.parametrize("unit", sorted(set(UNITS) - {"threshold", "softmax"}))
def test_gradients_match_finite_differences(unit, loss):
    random, units = np.random.default_rng(1), [unit, unit, "sigmoid" if loss == "cross_entropy" else unit]
    model = Model([7, 190, 20, 3], units, scale=0.7)
    inputs, targets = random.normal(size=(11, 7)), random.random((11, 3))
    weights = [matrix.astype(float) for matrix in model.weights]

    def slow_loss():
        y = reference.forward(weights, units, inputs)
        each = (y - targets) ** 2 / 2 if loss == "squared" else -targets * np.log(y) - (1 - targets) * np.log(1 - y)
        return each.sum(axis=1).mean()

    assert model.loss(inputs, targets, loss) == pytest.approx(slow_loss(), rel=1e-4)
    for matrix, gradient in zip(weights, model.gradient(inputs, targets, loss), strict=True):
        for index in [(-1, -1), *zip(*(random.integers(size, size=25) for size in matrix.shape), strict=True)]:
            before = slow_loss()
            matrix[index] += 1e-7
            assert gradient[index] == pytest.approx((slow_loss() - before) / 1e-7, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize(
    ("batch", "momentum", "fixed_step"), [(1, 0, False), (4, 0, False), (20, 0.5, False), (None, 0, True)]
)
def test_fit_takes_the_textbook_steps(batch, momentum, fixed_step):
    random = np.random.default_rng(2)
    x, y = random.normal(size=(30, 3)), random.normal(size=(30, 2))
    model = Model([3, 2], "linear")
    weights, velocity, augmented = model.weights[0].astype(float), 0, np.column_stack([x, np.ones(30)])
    for start in list(range(0, 30, batch or 30)) * 2:
        rows = slice(start, start + (batch or 30))
        gradient = augmented[rows].T @ (augmented[rows] @ weights - y[rows]) / len(y[rows])
        velocity = momentum * velocity - 0.05 * gradient / (np.linalg.norm(gradient) if fixed_step else 1)
        weights += velocity
    model.fit(x, y, "delta", rate=0.05, epochs=2, batch=batch, momentum=momentum, fixed_step=fixed_step, shuffle=False)
    np.testing.assert_allclose(model.weights[0], weights, atol=1e-5)


@pytest.mark.parametrize("options", [{"batch": None}, {"batch": 2, "shuffle": True}])
def test_many_short_fits_equal_one_long_one(options):
    short, long, plain = (Model([2, 3, 1]) for _ in range(3))
    for _ in range(100):
        short.fit(BITS, XOR, epochs=1, momentum=0.9, **options)
    long.fit(BITS, XOR, epochs=100, momentum=0.9, **options)
    plain.fit(BITS, XOR, epochs=100, **options)
    assert np.array_equal(short.weights[0], long.weights[0]) and not np.allclose(short.weights[0], plain.weights[0])


@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
def test_softmax_and_its_gradients(loss, tmp_path):
    random, model = np.random.default_rng(6), Model([4, 6, 19], ["tanh", "softmax"], scale=2)
    inputs, targets = random.normal(size=(9, 4)), random.dirichlet(np.ones(19) / 5, 9)
    weights = [matrix.astype(float) for matrix in model.weights]

    def slow():
        powers = np.exp(reference.forward(weights, ["tanh", "linear"], inputs))
        y = powers / powers.sum(axis=1, keepdims=True)
        return y, ((y - targets) ** 2 / 2 if loss == "squared" else -targets * np.log(y)).sum(axis=1).mean()

    model.save(tmp_path / "softmax.npz")
    np.testing.assert_allclose(Model.load(tmp_path / "softmax.npz").predict(inputs), slow()[0], atol=1e-5)
    assert model.loss(inputs, targets, loss) == pytest.approx(slow()[1], rel=1e-4)
    for matrix, gradient in zip(weights, model.gradient(inputs, targets, loss), strict=True):
        for index in np.ndindex(matrix.shape):
            before = slow()[1]
            matrix[index] += 1e-7
            assert gradient[index] == pytest.approx((slow()[1] - before) / 1e-7, rel=2e-3, abs=1e-5)


def test_a_softmax_that_is_very_sure_still_knows_its_loss():
    model = Model.from_weights([[[1000, -1000], [0, 0]]], "softmax")
    assert model.loss([1], [0, 1], "cross_entropy") == pytest.approx(2000)
    with pytest.raises(DataError, match="add up to 1"):
        model.fit([1], [1, 1], loss="cross_entropy")


@pytest.mark.parametrize("adam", [False, True])
def test_weight_decay_and_adam_take_the_textbook_steps(adam):
    random, model = np.random.default_rng(7), Model([3, 2], "linear")
    x, y = random.normal(size=(30, 3)), random.normal(2, size=(30, 2))
    weights, mean, square, augmented = model.weights[0].astype(float), 0, 0, np.column_stack([x, np.ones(30)])
    for step in range(1, 21):
        gradient = augmented.T @ (augmented @ weights - y) / 30 + 0.3 * weights * [[1], [1], [1], [0]]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.05 * (mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step)) if adam else gradient)
    for _ in range(2):
        model.fit(x, y, rate=0.05, epochs=10, batch=None, weight_decay=0.3, adam=adam)
    np.testing.assert_allclose(model.weights[0], weights, atol=1e-4)


def test_an_adaptive_rate_with_weight_decay_reaches_the_ridge_solution():
    x = np.random.default_rng(8).normal(size=(40, 2))
    x -= x.mean(axis=0)
    model = Model.from_weights([[[3], [-1], [0]]], "linear")  # Already perfect, but for the decay.
    model.fit(x, x @ [3, -1], epochs=200, batch=None, adaptive=True, weight_decay=0.5)
    ridge = np.linalg.solve(x.T @ x / 40 + 0.5 * np.eye(2), x.T @ x @ [3, -1] / 40)
    np.testing.assert_allclose(model.weights[0][:2, 0], ridge, atol=0.01)


def test_patience_keeps_the_weights_with_the_lowest_validation_loss():
    random, model = np.random.default_rng(9), Model([5, 40, 1], ["tanh", "linear"])
    x = random.normal(size=(220, 5))
    y = x[:, 0] + random.normal(size=220)
    held = x[20:], y[20:]
    history = model.fit(x[:20], y[:20], rate=0.02, epochs=1000, batch=None, validation=held, patience=30)
    curve = history.validation_losses
    assert history.outcome == "stalled" and len(curve) == len(history.losses) == np.argmin(curve) + 31
    assert model.loss(*held) == pytest.approx(min(curve)) and min(curve) < curve[-1]
    assert history._repr_png_().startswith(b"\x89PNG")


def test_targets_that_an_output_cannot_reach_are_not_taken_in_silence():
    with pytest.raises(DataError, match=r"from 0 to 2.*NetworkClassifier"):
        Model([2, 3, 1]).fit(BITS, [0, 1, 2, 2])
    with pytest.warns(UserWarning, match="between 0 and 1") as caught:
        Model([2, 3, 1]).fit(BITS, [-1, 1, 1, -1])
    assert caught[0].filename == __file__


def test_the_perceptron_takes_signed_targets():
    signed, plain = (Model([2, 1], "threshold", scale=0) for _ in range(2))
    assert signed.fit(BITS, [-1, -1, -1, 1], "perceptron", rate=1).converged
    plain.fit(BITS, [0, 0, 0, 1], "perceptron", rate=1)
    assert np.array_equal(signed.weights[0], plain.weights[0])
    with pytest.raises(DataError, match="or of -1 and 1"):
        plain.fit(BITS, [-1, 0, 1, 1], "perceptron")


def test_outputs_that_overflow_are_refused():
    with pytest.raises(DataError, match="overflow for row 1"):
        Model.from_weights([[[1e30], [0]]], "squared_relu").predict([0, 1])


def test_an_adaptive_rate_recovers_from_one_far_too_high():
    history = Model([2, 1], "linear").fit(
        BITS, [0, 1, 2, 3], rate=1000, epochs=500, batch=None, adaptive=True, tolerance=1e-6
    )
    assert history.converged and history.rate < 10
    assert history.losses == sorted(history.losses, reverse=True)


def test_rules_that_cannot_converge_say_so():
    assert "never converge" in str(
        Model([2, 1], "threshold", scale=0).fit(BITS, XOR, "perceptron", rate=1, epochs=10**6)
    )
    model = Model([2, 1], "linear")
    with pytest.raises(DivergenceError, match="rate below 50"):
        model.fit(BITS, XOR, "delta", rate=50)
    assert np.isfinite(model.weights[0]).all()


@pytest.mark.parametrize(
    ("inputs", "targets", "cause"),
    [
        ([[0, 1], [1]], [0, 1], "ragged"),
        ([], [], "empty"),
        ([[0, 1], [1, np.nan]], [0, 1], "row 1 of the inputs"),
        ([[0, 1e300]], [0], "not finite"),
        ([[0, 1, 2]], [0], "2 numbers a row"),
        (BITS, [0, 1], "4 rows of inputs but 2"),
        ([["a", "b"]], [0], "real numbers"),
    ],
)
def test_bad_data_is_refused(inputs, targets, cause):
    with pytest.raises(DataError, match=cause):
        Model([2, 1]).fit(inputs, targets)


@pytest.mark.parametrize(
    ("sizes", "units", "options"),
    [
        ([2, 3, 1], "threshold", {"rule": "perceptron"}),
        ([2, 1], "sigmoid", {"rule": "perceptron"}),
        ([2, 1], "threshold", {}),
        ([2, 1], "linear", {"loss": "cross_entropy"}),
        ([2, 1], "sigmoid", {"rate": float("nan")}),
        ([2, 1], "sigmoid", {"batch": 0}),
        ([2, 1], "step", {}),
        ([2, 10**9, 1], "sigmoid", {}),
        ([2, 4096, 4096, 1], "sigmoid", {}),
        ([2], "sigmoid", {}),
        ([2, 1], "softmax", {}),
        ([2, 3, 1], ["softmax", "linear"], {}),
        ([2, 1], "sigmoid", {"weight_decay": -1}),
        ([2, 1], "sigmoid", {"adam": True, "momentum": 0.5}),
        ([2, 1], "sigmoid", {"patience": 0}),
    ],
)
def test_bad_settings_are_refused(sizes, units, options):
    with pytest.raises(SettingError):
        Model(sizes, units).fit(BITS, XOR, **options)


def test_one_model_serves_many_threads():
    model, batches = Model([50, 64, 3]), np.random.default_rng(5).normal(size=(16, 2000, 50))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(model.predict, batches)), list(map(model.predict, batches)))


def test_save_and_load(tmp_path):
    model = Model([2, 5, 1], ["gaussian", "tanh"], seed=3)
    model.save(tmp_path / "net.npz")
    assert np.array_equal(Model.load(tmp_path / "net.npz").predict(BITS), model.predict(BITS))
    with pytest.raises(CheckpointError, match="no network file"):
        Model.load(tmp_path / "other.npz")


def test_soap_crosses_narrow_valleys_that_are_not_along_the_axes(monkeypatch):
    """One descent is chaotic: even in double precision, rounding moves its end a hundredfold. So many are averaged."""

    def typical_error():
        random, errors = np.random.default_rng(4), []
        for _ in range(10):
            rotation = np.linalg.qr(random.normal(size=(12, 12)))[0]
            inputs = random.normal(size=(500, 12)) * np.geomspace(1, 0.01, 12) @ rotation
            wanted, weights = random.normal(size=(12, 3)), np.zeros((12, 3), np.float32)
            optimiser, curvature = Soap(weights, weight_decay=0), inputs.T @ inputs
            for step in range(1500):
                optimiser.step((curvature @ (weights - wanted)).astype(np.float32), 0.05 * (1 - step / 1500))
            errors.append(abs(weights - wanted).mean())
        return np.exp(np.mean(np.log(errors)))

    ours = typical_error()
    monkeypatch.setattr(Soap, "_renew_basis", lambda _: None)  # Which leaves Adam.
    assert ours < typical_error() / 3
