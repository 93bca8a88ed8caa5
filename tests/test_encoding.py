"""The inputs, against textbook counts and against trying every legal play."""

import numpy as np
import pytest
import reference
from conftest import FIXTURES
from reference import ROLLS, chance

from tdgammon import Position, encode_positions, load_agent
from tdgammon.encoding.features import FEATURE_INPUTS, SIDE_FEATURES
from tdgammon.encoding.outlook import Prices, best_costs
from tdgammon.encoding.tactics import SIDE_TACTICS
from tdgammon.game import dice as dice_module
from tdgammon.jit import kernel
from tdgammon.vectors import load, store


def feature(position, name):
    index = 198 + SIDE_FEATURES.index(name) if name in SIDE_FEATURES else FEATURE_INPUTS + SIDE_TACTICS.index(name)
    return encode_positions([position], "tactics")[0, index]


def test_raw_inputs_begin_every_encoding():
    positions = [position for position, _ in reference.random_decisions(300, seed=5)]
    np.testing.assert_allclose(encode_positions(positions), list(map(reference.raw_inputs, positions)), atol=1e-6)
    tactics = encode_positions(positions, "tactics")
    assert abs(tactics).max() < 8 and tactics.shape == (300, 355)
    for name, size in ("raw", 198), ("features", 251):
        assert np.array_equal(tactics[:, :size], encode_positions(positions, name))


def test_the_inputs_are_those_that_stored_networks_were_trained_on():
    with np.load(FIXTURES / "inputs.npz") as stored:
        positions = [Position.from_id(id_) for id_ in stored["ids"].tolist()]
        np.testing.assert_allclose(encode_positions(positions, "tactics"), stored["tactics"], atol=1e-5)


@pytest.mark.parametrize(("distance", "shots"), {1: 11, 2: 12, 3: 14, 6: 17, 7: 6, 8: 6, 12: 3, 16: 1, 17: 0}.items())
def test_shots_are_those_of_the_textbook_table(distance, shots):
    position = Position.from_counts({24: 1}, {1 + distance: 1})
    assert 36 * feature(position, "rolls that hit") == pytest.approx(shots)
    assert 18 * feature(position, f"rolls that hit on the {24 - distance} point") == pytest.approx(shots)
    assert feature(position, "pips that the hits cost") == pytest.approx(shots / 36 * (24 - distance) / 12)


def test_shots_match_the_legal_plays():
    decisions = reference.game_decisions(load_agent("pubeval"), 400, seed=6)
    wrong = 0
    for position, _ in decisions:
        hitting = [dice for dice in ROLLS if any(hop.hit for play in position.legal_plays(dice) for hop in play.hops)]
        wrong += abs(feature(position, "rolls that hit") - sum(map(chance, hitting))) > 1e-6
    assert wrong <= 2  # The feature ignores the duty to play both dice.


def test_a_full_prime():
    position = Position.from_counts(dict.fromkeys(range(4, 10), 2), {22: 1})
    assert feature(position, "the longest prime") == 1
    assert feature(position.turned(), "rolls that let it escape") == 1


@kernel
def write_best_costs(board, table, costs):
    prices = Prices(load(table, 0, 32), load(table, 32, 32), load(table, 64, 32), load(table, 96, 32))
    store(costs, 0, best_costs(load(board, 0, 64), prices))


def cost_errors(position, prices):
    """For each roll, the estimated cost of the cheapest play less the true one."""
    blot, point, hit, checker = prices[:, :26].astype(int)

    def price(side):
        mine, theirs = np.array(side.mine), np.array(side.theirs[::-1])
        return blot @ (mine == 1) - point @ (mine > 1) + hit @ (theirs == 1) + checker @ mine

    write_best_costs(position.board, prices.ravel(), costs := np.zeros(32, np.int8))
    return [
        cost + price(position) - min(price(play.result.turned()) for play in position.legal_plays(dice))
        for cost, dice in zip(costs.tolist(), dice_module.ROLLS.tolist(), strict=False)
    ]


@pytest.mark.parametrize(("kinds", "share_wrong"), [(slice(3, 4), 0.02), (slice(4), 0.15)])
def test_the_cheapest_play_is_usually_priced_exactly(kinds, share_wrong):
    """With a price on checkers alone no two hops interact, so only fine points of the rules are missed."""
    random, errors = np.random.default_rng(0), []
    for position, _ in reference.game_decisions(load_agent("pubeval"), 200, seed=9):
        prices = np.zeros((4, 32), np.int8)
        prices[kinds, 1:25] = random.integers(4, size=(4, 24))[kinds]
        errors += cost_errors(position, prices)
    assert np.mean(np.array(errors) != 0) < share_wrong and np.mean(np.abs(errors)) < 0.4


@pytest.mark.parametrize(("stacks", "rolls"), [((3, 2, 2), 12), ((2, 3, 4), 2), ((3, 3, 2), 0)])
def test_the_rolls_that_leave_a_shot_when_bearing_off(stacks, rolls):
    position = Position.from_counts(dict(zip((6, 5, 4), stacks, strict=True)) | {3: 2, 2: 2, 1: 2}, {25: 1})
    exposed = [d for d in ROLLS if all(1 in play.result.theirs[1:] for play in position.legal_plays(d))]
    assert 36 * sum(map(chance, exposed)) == pytest.approx(rolls)
    assert 36 * feature(position, "rolls that must leave a blot") == pytest.approx(rolls)


def test_the_rolls_that_make_a_point_at_the_start():
    # 3-1, 4-2, 5-3 and 6-1, and the doubles from 1 to 6: 5-5 makes the 3 point and 6-6 the 7.
    assert 36 * feature(Position.start(), "rolls that make a point from the 3 to the 7") == pytest.approx(14)
