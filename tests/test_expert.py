"""The expert's learning: its objective against finite differences, its replay ring, and whole runs."""

import json
import shutil
import signal
import threading
from dataclasses import replace

import numpy as np
import pytest
import reference
from conftest import FIXTURES, posix, weights

from tdgammon import Owner, Position, Situation, encode_positions, evaluate, load_agent, resume, train
from tdgammon.agents.network import Probabilities, root_of
from tdgammon.engine.learned_cube import MAGNIFIED, new_cube
from tdgammon.engine.prices import HELD
from tdgammon.engine.scorer import Brain
from tdgammon.engine.search import Search
from tdgammon.errors import SettingError
from tdgammon.game.situation import CUBELESS
from tdgammon.network.model import Network
from tdgammon.training import expert
from tdgammon.training.actor import Teaching, play_games
from tdgammon.training.learner import Learner
from tdgammon.training.lessons import new_groups
from tdgammon.training.objective import Objective, add_group_gradients
from tdgammon.training.replay import Replay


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
    saved, loaded = (Replay(capacity, 2) for capacity in (before, after))
    for number in range(21):
        group = new_groups(1, 2)
        group.sizes[:], group.targets[:] = 2, number
        saved.add(group)
    loaded.load(saved.state())
    kept = np.arange(loaded.oldest, loaded.added)
    assert kept.tolist() == list(range(21))[-min(before, after) :]
    assert loaded.groups.targets[2 * (kept % after) + 1, 0].tolist() == kept.tolist()


def test_the_targets_are_lambda_returns_of_the_mean_over_all_rolls():
    """A network without a filter or a table, so that plain Python can find the same plays."""
    network = Network((198, 24, 12, 6), ["tanh", "tanh", "sigmoid"]).randomize(np.random.default_rng(0), 2)
    network.layers.weights[:] = network.layers.weights.astype(np.float16)  # As play holds them.
    stakes, lambda_ = np.array([1, -1, 1, -1, 1, -1]), 0.7

    def flipped(chances):
        return chances[..., [1, 0, 3, 2, 5, 4]]

    def values(positions):
        inputs = [reference.raw_inputs(position) for position in positions]
        return reference.forward(network.matrices(), network.units, inputs)

    def sound_equity(chances):
        """Plays are chosen once the separate outputs have been made to agree."""
        win, gammon, backgammon, lose_gammon, lose_backgammon = Probabilities.from_chances(chances)
        return 2 * win - 1 + gammon + backgammon - lose_gammon - lose_backgammon + 1e-4 * chances @ stakes

    def mean_over_rolls(position):
        total = 0
        for dice in reference.ROLLS:
            results = flipped(values([play.result for play in position.legal_plays(dice)]))
            total += reference.chance(dice) * results[np.argmax([sound_equity(each) for each in results])]
        return total

    for all_rolls in True, False:
        start, random = root_of(Position.start(), CUBELESS), np.random.default_rng(0)
        groups = play_games(Search(Brain(network)), start, Teaching(all_rolls, lambda_), random).groups["value"]
        assert len(groups.sizes) > 30 and (groups.sizes[:25] == 2).any() == all_rolls
        played = [Position(board.tobytes()) for board in groups.boards[: 2 * 26 : 2]]
        for turn in range(25):
            next_value = values([played[turn + 1]])[0]
            correction = lambda_ * flipped(groups.targets[2 * turn + 2, :6] - next_value)
            for row in range(2 * turn, 2 * turn + groups.sizes[turn]):
                following = (
                    mean_over_rolls(Position(groups.boards[row].tobytes())) if all_rolls else flipped(next_value)
                )
                # Two plays can tie to within rounding, and then their equities agree though their chances do not.
                assert groups.targets[row, :6] @ stakes == pytest.approx((following + correction) @ stakes, abs=1e-4)
                np.testing.assert_allclose(groups.targets[row, :6], following + correction, atol=5e-3)


def test_the_cubes_targets_are_what_the_formula_misses_of_a_deeper_look():
    """At λ = 0, in a game whose cube is the opponent's for good, so that each turn has one group at most."""
    brain = load_agent("expert").brain
    search = Search(replace(brain, cube=new_cube(brain.network, np.random.default_rng(0))))
    search.weights.rounded.scales[:] = 0  # Rounding to bytes varies a little with the boards before.
    situation = Situation(2, Owner.THEM, length=3, my_score=1, their_score=1)
    start = root_of(Position.start(), situation)
    games = [play_games(search, start, Teaching(True, 0.0, cube), np.random.default_rng(0)) for cube in (False, True)]
    roots = [root_of(Position(board.tobytes()), situation) for board in games[0].groups["value"].boards[::2]]
    missed = np.array([(search.look_ahead(root, 1) - search.glance(root)[0])[0, HELD] for root in roots])
    targets = games[1].groups["cube"].targets[:20:2, 0] / MAGNIFIED
    assert abs(targets).mean() > 1e-3 and abs(targets[:, None] - missed).min(axis=1).max() < 2e-5


def test_a_run_ends_by_learning_the_cube_and_forgets_it_while_the_network_learns_more(tmp_path):
    result = train("expert", start="expert", games=129, cube_share=1, evaluations=False, out=tmp_path / "cube")
    start, after = load_agent("expert").brain, load_agent(result.checkpoint).brain
    assert np.array_equal(start.network.layers.weights, after.network.layers.weights)
    assert 0 < abs(start.cube.layers.weights - after.cube.layers.weights).max() < 0.5

    def has_cube(games):
        return load_agent(tmp_path / "run" / "checkpoints" / f"{games:010}.npz").brain.cube is not None

    train("expert", games=640, hidden=16, inputs="raw", cube_share=0.2, evaluations=False, out=tmp_path / "run")
    resume(tmp_path / "run", games=1500)
    assert [has_cube(games) for games in (0, 640, 1000, 1500)] == [False, True, False, True]


def test_a_grown_network_starts_as_the_one_that_it_grew_from():
    small = Network((198, 20, 10, 6), ["squared_relu", "relu", "sigmoid"]).randomize(np.random.default_rng(0))
    large = Network((198, 48, 16, 6), small.units).randomize(np.random.default_rng(1))
    large.grow_from(small)
    inputs = encode_positions([position for position, _ in reference.random_decisions(20, seed=0)])
    outputs = [reference.forward(each.matrices(), each.units, inputs) for each in (small, large)]
    np.testing.assert_allclose(*outputs, atol=1e-6)
    assert large.matrices()[0][:, 20:].any()
    with pytest.raises(SettingError, match="cannot grow"):
        small.grow_from(large)


def test_a_run_saved_in_the_first_release_carries_on_from_its_own_state_and_recipe(tmp_path):
    shutil.copytree(FIXTURES / "expert-run", tmp_path / "run")
    assert resume(tmp_path / "run", games=200).games == 200
    with np.load(FIXTURES / "expert-run" / "resume.npz") as old, np.load(tmp_path / "run" / "resume.npz") as new:
        assert len(old["value/targets"]) > 0
        assert {row.tobytes() for row in old["value/targets"]} <= {row.tobytes() for row in new["value/targets"]}
        assert abs(old["value.0"] - new["value.0"]).max() < 0.05
    recipe = json.loads((tmp_path / "run" / "recipe.json").read_text("utf-8"))
    assert (recipe["shards"], recipe["sampled_games"], recipe["sampled"]["lambda_"]) == (1, 50_000, 0.4)


def test_lambda_counts_from_the_first_game(tmp_path):
    for lambda_ in 0.1, 0.9:
        train("expert", games=140, hidden=8, inputs="raw", lambda_=lambda_, cube_share=0, out=tmp_path / str(lambda_))
    assert weights(tmp_path / "0.1") != weights(tmp_path / "0.9")


@posix
def test_the_expert_learns_and_resumes_exactly_on_any_threads_under_its_own_recipe(tmp_path, monkeypatch):
    monkeypatch.setattr(expert, "SAMPLED_GAMES", 3000)
    settings = {"games": 3300, "hidden": (48, 32), "alpha": 0.02, "inputs": "features", "evaluations": False}
    unbroken = train("expert", out=tmp_path / "unbroken", threads=9, **settings)
    assert evaluate(unbroken.checkpoint, "random", 400).win_rate > 0.7

    def interrupted_study(learner, *arguments, study=Learner.study):
        study(learner, *arguments)
        if learner.replay.added > 100_000 and not interrupted:
            interrupted.append(True)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            arguments[-1].wait()

    interrupted = []
    monkeypatch.setattr(Learner, "study", interrupted_study)
    with pytest.raises(KeyboardInterrupt):
        train("expert", out=tmp_path / "broken", threads=2, **settings)
    monkeypatch.setattr(expert, "SAMPLED_GAMES", 0)
    resume(tmp_path / "broken", threads=1)
    assert weights(tmp_path / "broken") == weights(tmp_path / "unbroken")
