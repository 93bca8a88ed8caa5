"""A user's value function or policy as an agent, against the built-in network with the same weights."""

import copy
import pickle
import re
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pytest
import reference
from conftest import ROOT
from one_at_a_time import OneAtATime

from tdgammon import PolicyAgent, Position, Situation, ValueAgent, encode_positions, evaluate, load_agent
from tdgammon.agents import as_agent, as_network
from tdgammon.coach.rollouts import Rollout
from tdgammon.encoding.positions import boards_of
from tdgammon.engine.equities import chances_from
from tdgammon.errors import AgentError, SettingError

START = Position.start()
CLASSIC = load_agent("classic")
WEIGHTS = [matrix.astype(np.float64) for matrix in CLASSIC.brain.network.matrices()]


def chances(inputs, library=np):
    """In double precision, so that the rounding hardly depends on the batch."""
    for matrix in WEIGHTS:
        inputs = 1 / (1 + library.exp(-(inputs @ matrix[:-1] + matrix[-1])))
    return inputs


def equities(inputs):
    return chances(inputs) @ [1, -1, 1, -1]


def results(agent, opponent="pubeval", games=200, **rules):
    return evaluate(agent, opponent, games, keep_results=True, **rules).results


@pytest.mark.parametrize("values", [chances, equities, lambda inputs: np.pad(chances(inputs), [(0, 0), (0, 2)])])
def test_the_same_weights_play_the_same_games(values):
    """All but a few, since the built-in network rounds its weights to half precision."""
    assert (results(ValueAgent(values)) == results(CLASSIC)).mean() > 0.93


@pytest.mark.parametrize(
    ("options", "rules"),
    [({}, {}), ({}, {"cube": True, "jacoby": True}), ({}, {"match_length": 3}), ({"endgames": True}, {})],
)
def test_lockstep_makes_the_choices_of_one_position_at_a_time(options, rules):
    agent = ValueAgent(chances, **options)
    assert np.array_equal(results(agent, "classic", 12, **rules), results(OneAtATime(agent), "classic", 12, **rules))


def test_the_function_gets_few_large_batches_of_few_shapes_on_the_callers_thread():
    sizes, threads = [], set()

    def points_made(boards):
        assert boards.dtype == np.int8 and (boards.sum(axis=2) == 15).all() and (boards[:, :, 0] < 15).all()
        sizes.append(len(boards)), threads.add(threading.get_ident())
        return (boards[:, 0] > 1).sum(axis=1) - (boards[:, 1] > 1).sum(axis=1)

    assert evaluate(ValueAgent(points_made, "boards", batch_size=1000), "random", 400, threads=4).win_rate > 0.6
    assert set(sizes) <= {8, 16, 32, 64, 128, 256, 512, 1000} and np.mean(sizes) > 500
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("inputs", ["raw", "features", "tactics", "boards"])
def test_the_inputs_are_the_results_as_the_side_on_roll_sees_them(inputs):
    seen, plays = [], START.legal_plays((3, 1))
    agent = ValueAgent(lambda rows: seen.append(rows) or abs(np.arange(len(rows)) - 5), inputs)
    assert agent.choose(START, (3, 1)) == plays[5]
    assert np.array_equal(seen[0], encode_positions([play.result for play in plays], inputs))


def test_lookahead_hints_the_cube_and_rollouts_are_the_searchs():
    agent, built_in = ValueAgent(chances, plies=1), load_agent("classic@1")
    for position, dice in reference.game_decisions(CLASSIC, 60, seed=3)[::15]:
        for situation in Situation(jacoby=True), Situation(length=5, my_score=2):
            ours, theirs = (each.rank(position, dice, situation)[0] for each in (agent, built_in))
            assert ours.plies == 1 and ours.equity == pytest.approx(theirs.equity, abs=0.02)
            ours, theirs = (each.cube_decision(position, situation) for each in (agent, built_in))
            assert ours.double_take == pytest.approx(theirs.double_take, abs=0.04)
    race = Position.from_counts({6: 3, 4: 2}, {5: 3, 3: 2}).legal_plays((2, 1))[:1]
    ours, theirs = (Rollout(each, 72, threads=2).plays(race)[0] for each in (agent, built_in))
    assert ours.equity == pytest.approx(theirs.equity, abs=0.02)
    best = ValueAgent(chances, plies="best")
    assert (best.plies, best.rolls_out, best.without_rollouts.rolls_out) == (2, True, False)
    assert str(best.without_rollouts.with_plies(0).choose(START, (3, 1))) == "8/5 6/5"


def test_endgames_overrule_the_function():
    position, agent = Position.from_counts({5: 1, 2: 1}, {1: 1}), ValueAgent(lambda x: -x[:, 196], endgames=True)
    assert agent.cube_decision(position).probabilities.win == pytest.approx(19 / 36, abs=1e-3)


@pytest.mark.bounds
def test_chances_are_worth_the_equity_that_they_came_from():
    positions = [position for position, _ in reference.random_decisions(300, seed=2)] + [START] * 100
    wanted = np.random.default_rng(0).uniform(-3, 3, len(positions)).astype(np.float32)
    found = chances_from(boards_of(positions), wanted)
    assert np.allclose(found @ [1, -1, 1, -1, 1, -1], wanted, atol=1e-5) and np.allclose(found[:, :2].sum(axis=1), 1)
    assert (found >= 0).all() and (found[:, :4] >= found[:, 2:] - 1e-6).all()


def test_equities_alone_give_much_the_same_cube_decisions():
    plain, full = ValueAgent(equities), ValueAgent(chances)
    positions = [position for position, _ in reference.game_decisions(CLASSIC, 600, seed=1)[::2]]
    for situation in Situation(), Situation(length=7, my_score=2):
        pairs = [[str(agent.cube_decision(each, situation)) for agent in (plain, full)] for each in positions]
        assert np.mean([ours == theirs for ours, theirs in pairs]) > 0.88 and len({ours for ours, _ in pairs}) >= 3
    unbounded = ValueAgent(lambda inputs: 50 + 100 * equities(inputs))
    assert str(unbounded.rank(START, (3, 1))[0].play) == "8/5 6/5"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda x: x[:, :5], r"shape \[\d+, 5\] for \d+ rows, not equities \[n\]"),
        (lambda x: x.T[:4], r"shape \[4, \d+\]"),
        (lambda x: x[1:, 0], "shape"),
        (lambda x: 0.5, r"shape \[\]"),
        (lambda x: (x[:, 0], x), "one array of numbers, not tuple"),
        (lambda x: None, "one array of numbers, not NoneType"),
        (lambda x: np.where(x[:, 0] == x[-1, 0], np.nan, 0), r"a NaN for position [\w+/]{14}"),
        (lambda x: x[:, :4] + np.inf, "not finite"),
        (lambda x: x[:, :6] - 4, "chances far outside 0 to 1"),
        (lambda x: x.nothing, r"AttributeError.*test_own_functions.py, line \d+"),
    ],
)
def test_a_faulty_function_gets_one_message(values, cause):
    agent = ValueAgent(values, name="mine")
    for use in lambda: evaluate(agent, games=10), lambda: agent.cube_decision(START):
        with pytest.raises(AgentError, match=f"mine .*{cause}"):
            use()


def test_bad_settings():
    for options in {"inputs": "pixels"}, {"plies": 4}, {"plies": "deep"}, {"batch_size": 0}:
        with pytest.raises(SettingError):
            ValueAgent(chances, **options)
    with pytest.raises(AgentError, match="needs a function"):
        ValueAgent("classic")
    with pytest.raises(AgentError, match="no weights"):
        as_network(ValueAgent(chances))


class Tensor:
    """Like PyTorch's: numpy cannot read it until it has left its gradient and its device."""

    def __init__(self, array, *ties):
        self.array, self.ties = array, set(ties)

    def detach(self):
        return Tensor(self.array, *self.ties - {"gradient"})

    def cpu(self):
        return Tensor(self.array, *self.ties - {"device"})

    def is_floating_point(self):
        return True

    def float(self):
        return self

    def numpy(self):
        assert not self.ties
        return self.array


def test_answers_may_be_tensors_or_one_buffer_used_again():
    buffer = np.zeros((64, 4), np.float32)

    def in_place(inputs):
        buffer[: len(inputs)] = chances(inputs)
        return buffer[: len(inputs)]

    wanted = results(ValueAgent(chances), games=20)
    for values in in_place, lambda inputs: Tensor(chances(inputs), "gradient", "device"):
        assert np.array_equal(results(ValueAgent(values, batch_size=64), games=20), wanted)


def test_a_pytorch_module_is_left_as_it_was():
    torch = pytest.importorskip("torch")
    layers = [torch.nn.Linear(len(each) - 1, each.shape[1]).double() for each in WEIGHTS]
    for layer, matrix in zip(layers, WEIGHTS, strict=True):
        layer.load_state_dict({"weight": torch.tensor(matrix[:-1].T), "bias": torch.tensor(matrix[-1])})
    module = torch.nn.Sequential(
        layers[0], torch.nn.Sigmoid(), torch.nn.Dropout(), layers[1], torch.nn.Sigmoid().eval()
    )
    assert np.array_equal(results(ValueAgent(module), games=20), results(ValueAgent(chances), games=20))
    assert [part.training for part in module] == [True] * 4 + [False]


def test_jax_compiles_a_few_times_only():
    jax, shapes = pytest.importorskip("jax"), []
    agent = ValueAgent(jax.jit(lambda inputs: shapes.append(inputs.shape) or chances(inputs, jax.numpy)))
    assert (results(agent) == results(CLASSIC)).mean() > 0.93 and len(shapes) <= 10


def test_as_an_opponent_and_in_copies():
    agent = pickle.loads(pickle.dumps(ValueAgent(chances)))
    batch, single = (
        make("tdgammon/BackgammonMatch-v0", opponent=agent) for make in (gymnasium.make_vec, gymnasium.make)
    )
    (observations, info), _ = batch.reset(seed=1), single.reset(seed=1)
    for _ in range(100):
        observations, *_, info = batch.step(actions := info["action_mask"].argmax(axis=1))
        single = copy.deepcopy(single)
        assert np.array_equal(single.step(actions[0])[0], observations[0])


def test_by_name_and_in_a_subclass(command):
    (command.folder / "mine.py").write_text(
        "import tdgammon\nagent = tdgammon.ValueAgent(lambda x: (x[:, 1:96:4] - x[:, 97:192:4]).sum(1) / 9)\n"
    )
    hint = command.json("hint", START.id, "31", "--agent", "mine:agent@1")
    assert (hint["plays"][0]["play"], hint["plays"][0]["plies"]) == ("8/5 6/5", 1)

    class Named(ValueAgent):
        pass

    class Cheat(ValueAgent):
        def choose(self, position, dice, situation=None):
            return position.legal_plays((6, 6))[0]

    assert isinstance(as_agent(Named(chances)), Named)
    with pytest.raises(AgentError, match="not a legal play"):
        evaluate(Cheat(chances), games=20)


PREFERENCES = np.random.default_rng(0).integers(-9, 9, (212, 160)).astype(np.float64)


def scores(observations):
    """Whole numbers, so that no rounding can change a choice."""
    return np.ceil(observations * 8) @ PREFERENCES[: observations.shape[1], : observations.shape[1] // 2 + 54]


def best_legal(observations, masks):
    return np.where(masks, scores(observations), -np.inf).argmax(axis=1)


@pytest.mark.parametrize(("cube", "rules"), [(False, {}), (False, {"match_length": 2}), (True, {"match_length": 5})])
@pytest.mark.bounds
def test_a_policy_plays_the_same_by_scores_by_actions_and_a_turn_at_a_time(cube, rules):
    agents = PolicyAgent(scores, cube), PolicyAgent(best_legal, cube), OneAtATime(PolicyAgent(scores, cube))
    first, *others = (results(agent, "random", 8, **rules) for agent in agents)
    assert all(np.array_equal(first, other) for other in others)


def test_a_policy_sees_what_the_environment_showed_it():
    class Model:
        """Like MaskablePPO."""

        observation_space = gymnasium.spaces.Box(0, 8, (212,))

        def predict(self, observations, deterministic=False, action_masks=None):
            return best_legal(observations, action_masks), None

    agent, env, kinds = PolicyAgent(Model()), gymnasium.make("tdgammon/BackgammonMatchSelfPlay-v0").unwrapped, set()

    def act(node):
        return int(best_legal(*(each[None] for each in node.observe()))[0])

    env.reset(seed=2)
    while not (node := env.node).is_over and len(kinds) < 60:
        if node.dice:
            play, whole = agent.choose(node.position, node.dice[:2], node.situation), node
            while whole.dice:
                whole = whole.after(act(whole))
            assert node.after(play) == whole
            env.step_afterstate(node.legal_plays().index(play))
        else:
            if act(node) < 158:
                decision = agent.cube_decision(node.position, node.situation)
                assert (decision.double, decision.take) == (act(node) == 157, act(node.after(157)) == 158)
            env.step(node.legal_actions()[0])
        kinds.add(node)
    assert len(kinds) == 60


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda seen: np.zeros(len(seen), int), r"action 0 in position .* legal actions are \[\d"),
        (lambda seen: np.full(len(seen), 999), "action 999"),
        (lambda seen: np.full((len(seen), 156), np.nan), "NaN"),
        (lambda seen: seen, r"not actions \[n\] or scores \[n, 156\]"),
    ],
)
def test_a_faulty_policy_gets_one_message(policy, cause):
    with pytest.raises(AgentError, match=cause):
        evaluate(PolicyAgent(policy), games=2)


def test_the_pytorch_example_passes_pubeval():
    pytest.importorskip("torch")
    output = subprocess.check_output([sys.executable, ROOT / "examples" / "td_lambda_torch.py"], encoding="utf-8")
    points, interval = re.search(r"(\S+) ± (\S+) points a game against pubeval", output).groups()
    assert float(points) > float(interval)
