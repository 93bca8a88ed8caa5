"""The expert's learning: its objective against finite differences, its replay ring, and whole runs."""

import shutil
import signal

import numpy as np
import pytest
import reference
from conftest import FIXTURES, weights

from tdgammon import encode_positions, evaluate, resume, train
from tdgammon.network.model import Network
from tdgammon.training import expert
from tdgammon.training.objective import Objective, add_group_gradients
from tdgammon.training.replay import Learner
from tdgammon.training.selfplay import new_groups


@pytest.mark.parametrize(
    ("sizes", "units"),
    [
        ((198, 256, 128, 20, 6), ("squared_relu", "relu", "relu", "sigmoid")),
        ((198, 70, 128, 6), ("tanh", "sigmoid", "sigmoid")),
        ((198, 128, 1), ("squared_relu", "linear")),
    ],
)
def test_the_objectives_gradient_matches_finite_differences(sizes, units):
    """The widths take layers by tiles and by rows, and the 70 groups fill more than one tape and one tile."""
    random, siblings = np.random.default_rng(0), 3
    network, groups = Network(sizes, units).randomize(random), new_groups(70, siblings)
    objective = Objective(chances=0.3 * (sizes[-1] > 1), level=2.0, gap=5.0, bend=0.2)
    positions = [position for position, _ in reference.random_decisions(70 * siblings, seed=1)]
    groups.boards[:] = [np.frombuffer(position.board, np.int8) for position in positions]
    groups.targets[:, : sizes[-1]] = random.random((len(positions), sizes[-1]))
    groups.sizes[:] = random.integers(1, siblings + 1, 70)
    inputs, targets = encode_positions(positions), groups.targets[:, : sizes[-1]]
    matrices = [matrix.astype(float) for matrix in network.matrices()]

    def huber(error, bend):
        return bend**2 * np.sqrt(1 + (error / bend) ** 2)

    def slow_objective():
        y, total = reference.forward(matrices, units, inputs), 0
        errors = (y - targets) @ [1, -1, 1, -1, 1, -1][: sizes[-1]]
        for group, size in enumerate(groups.sizes):
            rows = slice(group * siblings, group * siblings + int(size))
            level = errors[rows].mean()
            total += objective.level * size * huber(level, 2 * objective.bend)
            total += objective.gap * huber(errors[rows] - level, objective.bend).sum()
            if objective.chances:
                total -= (
                    objective.chances * np.log(y[rows] ** targets[rows] * (1 - y[rows]) ** (1 - targets[rows])).sum()
                )
        return total / 70

    tape, gradient = network.new_tape(100), network.new_gradient()
    add_group_gradients(network.layers, tape, tape.new_masks(), groups, np.arange(70), objective, gradient)
    for matrix, ours in zip(matrices, network.matrices(gradient), strict=True):
        for index in [(-1, -1), (-2, 0), *zip(*(random.integers(size, size=12) for size in matrix.shape), strict=True)]:
            before = slow_objective()
            matrix[index] += 1e-7
            assert ours[index] == pytest.approx((slow_objective() - before) / 1e-7, rel=2e-3, abs=2e-5)


@pytest.mark.parametrize(("before", "after"), [(8, 8), (8, 50), (50, 8), (50, 60)])
def test_a_saved_ring_keeps_its_newest_groups_in_a_ring_of_any_length(before, after):
    saved, loaded = (Learner(Network((3, 1), ("linear",)), capacity, 2, 1) for capacity in (before, after))
    for number in range(21):
        group = new_groups(1, 2)
        group.sizes[:], group.boards[:], group.targets[:] = 2, number, number
        saved.remember(group, 1)
    loaded.load(saved.state())
    kept = np.arange(loaded.oldest, loaded.added)
    assert kept.tolist() == list(range(21))[-min(before, after) :]
    assert loaded.groups.targets[2 * (kept % after) + 1, 0].tolist() == kept.tolist()


def test_a_run_saved_in_the_first_release_carries_on_from_its_own_weights(tmp_path):
    shutil.copytree(FIXTURES / "expert-run", tmp_path / "run")
    assert resume(tmp_path / "run").games == 300
    with np.load(FIXTURES / "expert-run" / "resume.npz") as old, np.load(tmp_path / "run" / "resume.npz") as new:
        kept = int(old["value/added"])
        assert kept > 0 and np.array_equal(old["value/targets"][: 2 * kept], new["value/targets"][: 2 * kept])
        assert 0 < abs(old["value.0"] - new["value.0"]).max() < 0.05


def test_the_expert_learns_and_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(expert, "SAMPLED_GAMES", 3000)
    settings = {"games": 3500, "hidden": (48, 32), "alpha": 0.02, "threads": 6}
    assert evaluate(train("expert", out=tmp_path / "unbroken", **settings).checkpoint, "random", 400).win_rate > 0.8

    def interrupt(_, progress):
        if progress.games > 3100:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train("expert", out=tmp_path / "broken", watch=interrupt, **settings)
    resume(tmp_path / "broken", threads=1)
    assert weights(tmp_path / "broken") == weights(tmp_path / "unbroken")
