from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import reference
from conftest import FIXTURES

from tdgammon import Owner, Position, Situation, load_agent
from tdgammon.agents import NetworkAgent
from tdgammon.agents.network import root_of
from tdgammon.engine.learned_cube import MAGNIFIED, new_cube
from tdgammon.engine.prices import HELD, STATES, TAKEN, match_equity
from tdgammon.engine.search import Search
from tdgammon.errors import SettingError
from tdgammon.game.situation import CUBELESS
from tdgammon.vectors import HALF, padded

START = Position.start()


def equities(win, situation, gammon=0.0, lose_gammon=0.0):
    """(no double, double and take) with contact, where the cube's efficiency is 0.7."""
    search = Search(function=lambda _: np.array([[win, 1 - win, gammon, lose_gammon, 0, 0]]))
    return search.glance(root_of(START, situation))[0][0, [HELD, TAKEN]].tolist()


@pytest.mark.parametrize(("win", "gammon", "lose_gammon"), [(0.5, 0, 0), (0.6, 0.2, 0.05), (0.35, 0.05, 0.25)])
def test_money_equities_follow_janowskis_formulas(win, gammon, lose_gammon):
    x, won, lost = 0.7, 1 + gammon / win, 1 + lose_gammon / (1 - win)
    owning = win * (won + lost + x / 2) - lost
    held, _ = equities(win, Situation(2, Owner.ME), gammon, lose_gammon)
    _, taken = equities(win, Situation(), gammon, lose_gammon)
    assert (held, taken) == pytest.approx((owning, 2 * (owning - x / 2)), abs=2e-3)
    assert equities(win, CUBELESS, gammon, lose_gammon)[0] == pytest.approx(
        2 * win - 1 + gammon - lose_gammon, abs=1e-6
    )


def test_match_take_points_follow_the_table():
    assert (match_equity(1, 2, False), match_equity(2, 1, True), match_equity(5, 5, False)) == (0.67736, 0.48803, 0.5)
    # At two away each, a take makes the game decide the match, so it needs the chance of the pass: 32.264%.
    assert equities(0.67736, Situation(length=5, my_score=3, their_score=3))[1] == pytest.approx(1, abs=1e-4)


def test_gammons_count_for_nothing_at_double_match_point_or_under_jacoby():
    last_game = Situation(length=3, my_score=2, their_score=2)
    assert equities(0.6, last_game, 0.4)[0] == pytest.approx(0.2, abs=1e-6)
    assert equities(0.99, Situation(jacoby=True), 0.9)[0] <= 1 < equities(0.99, Situation(), 0.9)[0]


def test_the_jacoby_rule_does_not_hide_the_gammons_of_a_double_to_come():
    plain, jacoby = equities(0.6, Situation(), 0.3)[0], equities(0.6, Situation(jacoby=True), 0.3)[0]
    assert jacoby == pytest.approx(plain, abs=0.03) and jacoby > equities(0.6, Situation(jacoby=True))[0] + 0.3


def test_after_the_crawford_game_the_trailer_can_double_next_turn_as_well():
    held, taken = equities(0.45, Situation(length=5, my_score=2, their_score=4), 0.12, 0.12)
    assert held == pytest.approx(taken)


def test_a_poor_double_is_beavered_where_the_rules_allow_it(expert):
    behind = Position.from_counts({6: 5, 5: 5}, {4: 5, 3: 5})
    decision = expert.cube_decision(behind, Situation(beavers=True))
    assert (decision.double, decision.take, decision.beaver) == (False, True, True)
    assert decision.doubled == pytest.approx(2 * decision.double_take, abs=0.01) and decision.doubled < 0
    for situation in Situation(), Situation(beavers=True, cube_limit=2), Situation(beavers=True, length=5):
        assert not expert.cube_decision(behind, situation).beaver
    assert not expert.cube_decision(behind.turned(), Situation(beavers=True)).beaver


@pytest.mark.parametrize("situation", [Situation(jacoby=True), Situation(length=9, my_score=3)], ids=["money", "match"])
def test_the_learned_cube_adds_its_output_to_the_formula_in_each_states_own_units(expert, situation):
    cube = new_cube(expert.brain.network, np.random.default_rng(0)).randomize(np.random.default_rng(1))
    learned, formula = Search(replace(expert.brain, cube=cube)), Search(replace(expert.brain, cube=None))
    for position in START, Position.from_counts({6: 5, 5: 5}, {6: 6, 4: 5}):
        root, inputs = root_of(position, situation), np.zeros((1, STATES, padded(cube.sizes[0])), HALF)
        plain = formula.glance(root)[0][0]
        assert np.array_equal(learned.glance(root, lessons=inputs)[0][0], plain)
        rows = inputs[0].view(np.float16 if np.uint16 == HALF else HALF)[root.prices["twins"][0], : cube.sizes[0]]
        added = reference.forward(cube.matrices(), cube.units, rows).ravel() * root.prices["unit"][0] / MAGNIFIED
        assert abs(added).min() > 1e-4
        np.testing.assert_allclose((learned.glance(root)[0][0] - plain)[HELD:], added, rtol=0.01, atol=2e-4)


def cube_inputs():
    brain = load_agent(FIXTURES / "run").brain
    search = Search(replace(brain, endgames=True, cube=new_cube(brain.network, np.random.default_rng(0))))
    situations = [
        Situation(jacoby=True, beavers=True),
        Situation(2, Owner.THEM, length=11, my_score=4),
        Situation(length=5, their_score=4),
    ]
    positions = [START, Position.from_id("2K4TAwL3HgABAA"), Position.from_counts({6: 5, 5: 5}, {6: 6, 4: 5})]
    inputs = np.zeros((len(positions) * len(situations), 1, STATES, padded(search.brain.cube.sizes[0])), HALF)
    for row, question in zip(inputs, product(positions, situations), strict=True):
        search.glance(root_of(*question), lessons=row)
    return inputs.view(np.float16 if np.uint16 == HALF else HALF)


def test_the_cubes_inputs_are_those_that_stored_networks_were_trained_on():
    with np.load(FIXTURES / "cube-inputs.npz") as stored:
        np.testing.assert_allclose(cube_inputs(), stored["inputs"], atol=0.02)


def test_the_learned_cube_agrees_with_deeper_search_better_than_the_formula_does(expert):
    decisions = reference.game_decisions(expert, 1500, seed=2)[::10]
    for situation in Situation(jacoby=True), Situation(length=7, my_score=4, their_score=2):
        errors = []
        for brain in expert.brain, replace(expert.brain, cube=None):
            search = NetworkAgent("", brain).search
            roots = [root_of(position, situation) for position, _ in decisions]
            errors.append(
                np.mean([abs(search.glance(root)[0] - search.look_ahead(root, 2))[0, HELD] for root in roots])
            )
        assert errors[0] < 0.85 * errors[1]


def test_checker_play_heeds_the_score(expert):
    """By the formula, since the learned cube also allows for how the score will change later plays."""
    expert = NetworkAgent("", replace(expert.brain, cube=None))
    last_game, changed = Situation(length=1), 0
    for position, dice in reference.game_decisions(expert, 400, seed=10):
        chosen, ranked = expert.choose(position, dice, last_game), expert.rank(position, dice)
        wins = {each.play: each.probabilities.win for each in ranked}
        assert wins[chosen] > max(wins.values()) - 0.003
        changed += chosen != ranked[0].play
    assert changed > 10


@pytest.mark.parametrize("plies", [0, 1, 2])
@pytest.mark.parametrize(
    ("mine", "double", "take"), [({6: 1, 1: 1}, False, True), ({5: 1, 2: 1}, True, True), ({4: 1, 1: 1}, True, False)]
)
def test_last_roll_cubes(mine, double, take, plies):
    # These bear off with 15, 19 and 29 of the 36 rolls, and the opponent is sure to be off next.
    decision = load_agent(f"expert@{plies}").cube_decision(Position.from_counts(mine, {1: 1}))
    assert (decision.double, decision.take) == (double, take)


def test_who_may_and_should_double(expert):
    def doubles(**situation):
        return expert.cube_decision(START, Situation(**situation)).double

    assert not doubles()
    assert doubles(length=5, their_score=4)
    assert not doubles(length=5, their_score=4, crawford=True)
    assert not doubles(length=5, my_score=4)


@pytest.mark.parametrize(
    "fields",
    [{"cube": 3}, {"cube": 8, "cube_limit": 4}, {"length": 999}, {"length": 5, "my_score": 5}, {"owner": "me"}],
)
def test_impossible_situations(fields):
    with pytest.raises(SettingError):
        Situation(**fields)


def test_a_situation_takes_numpy_numbers(expert):
    situation = Situation(np.uint32(2), Owner.ME, np.int8(7), np.uint8(1), np.int64(6), np.False_)
    assert repr(situation) == repr(Situation(2, Owner.ME, 7, 1, 6))
    assert expert.cube_decision(START, situation).double
