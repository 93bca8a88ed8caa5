"""Evaluation, lookahead and the bear-off table, against slow versions and gnubg-nn."""

import random
from functools import cache

import gnubg_nn
import numpy as np
import pytest
import reference
from reference import ROLLS, chance

from tdgammon import Position, encode_positions, load_agent
from tdgammon.agents import NetworkAgent
from tdgammon.encoding.features import FEATURE_INPUTS
from tdgammon.encoding.inputs import INPUTS
from tdgammon.engine import bearoff
from tdgammon.engine.evaluator import Brain
from tdgammon.engine.ranking import EXHAUSTIVE, Filters
from tdgammon.game.situation import CUBELESS
from tdgammon.network.model import Network


def slow_equity(network, result, plies):
    """The mover's equity after a play, by a search that tries everything and shares no code with the real one."""
    inputs = Brain(network).encoding

    def static(results):
        outputs = reference.forward(network.matrices(), network.units, encode_positions(results, inputs))
        values = outputs[:, 1::2].sum(axis=1) - outputs[:, ::2].sum(axis=1)
        return [-each.points if each.is_over else value for each, value in zip(results, values, strict=True)]

    if plies == 0 or result.is_over:
        return static([result])[0]
    mean = 0
    for dice in ROLLS:
        replies = [play.result for play in result.legal_plays(dice)]
        values = [value + 100 * reply.is_over for value, reply in zip(static(replies), replies, strict=True)]
        mean += chance(dice) * slow_equity(network, replies[np.argmax(values)], plies - 1)
    return -mean


@pytest.mark.parametrize(
    "sizes", [(198, 40, 4), (198, 200, 6), (198, 24, 20, 4), (FEATURE_INPUTS, 40, 4), (INPUTS["tactics"], 40, 6)]
)
def test_incremental_evaluation_picks_the_plays_of_a_full_forward_pass(sizes):
    network = Network(sizes, ["sigmoid"] * (len(sizes) - 1)).randomize(np.random.default_rng(0), 3)
    agent = NetworkAgent("test", Brain(network))
    for position, dice in reference.random_decisions(150, seed=7):
        plays = position.legal_plays(dice)
        if len(plays) < 80 and not any(play.result.is_over for play in plays):
            best = max(slow_equity(network, play.result, 0) for play in plays)
            assert slow_equity(network, agent.choose(position, dice).result, 0) == pytest.approx(best, abs=2e-3)


@pytest.mark.parametrize(("plies", "count"), [(0, 60), (1, 25), (2, 2)])
def test_search_agrees_with_a_slow_exhaustive_search(expert, plies, count):
    brain = Brain(expert.brain.network, expert.brain.filter)
    exhaustive, filtered = NetworkAgent("", brain, plies, EXHAUSTIVE), NetworkAgent("", brain, plies)
    losses = []
    for position, dice in reference.game_decisions(expert, 5 * count, seed=8)[4::5]:
        ranked = exhaustive.rank(position, dice)
        for each in ranked[:2]:
            assert each.equity == pytest.approx(slow_equity(brain.network, each.play.result, plies), abs=6e-3)
        chosen = filtered.choose(position, dice)
        losses.append(ranked[0].equity - next(each.equity for each in ranked if each.play == chosen))
    assert np.mean(losses) < 1e-3


def test_the_filter_passes_the_plays_within_a_margin_that_narrows_down_its_list(expert):
    quick, passed = expert.brain.filter, []
    agent = NetworkAgent("", expert.brain, filters=Filters(to_network=(6, 0.1)))
    for position, dice in reference.game_decisions(expert, 200, seed=4):
        results = [play.result for play in position.legal_plays(dice)]
        if max(position.pips) > 90 and not any(result.is_over for result in results):
            theirs = np.sort(reference.forward(quick.matrices(), quick.units, encode_positions(results)).ravel())
            behind = ((theirs - theirs[0]) * np.sqrt(np.arange(len(theirs))))[:6]
            passed.append(agent._rank(position, dice, CUBELESS, agent.filters, 0, b"")[1])
            assert sum(behind < 0.095) <= passed[-1] <= sum(behind < 0.105)
    assert set(passed) == {1, 2, 3, 4, 5, 6}


def test_ranking_lists_every_play_and_deepens_the_one_asked_for():
    agent, start = load_agent("expert@2"), Position.start()
    awful = start.parse_play("6/2", (3, 1))
    ranked = agent.rank(start, (3, 1), including=awful)
    assert {each.play for each in ranked} == set(start.legal_plays((3, 1))) and len(ranked) == 16
    assert str(ranked[0].play) == str(agent.choose(start, (3, 1))) == "8/5 6/5"
    assert [each.plies for each in ranked if each.play in (awful, ranked[0].play)] == [2, 2]


def home_row(counts):
    return sum(bearoff._RANKS[k, sum(counts[5 - k :])] for k in range(6))


def test_bearoff_table_matches_gnubg_nn():
    table, rng = bearoff.compute_table(), random.Random(9)
    boards = [(0, 0, 0, 0, 0, 1), (15, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 15)]
    assert [table[home_row(board), :32].sum() for board in boards] == pytest.approx([1.25, 6.98, 12.266], abs=1e-3)
    for _ in range(2000):
        board = tuple(np.bincount(rng.choices(range(6), k=rng.randint(1, 15)), minlength=6).tolist())
        theirs = np.array(gnubg_nn.bearoff_probabilities(board))
        assert table[home_row(board), :32].sum() == pytest.approx(theirs @ np.arange(1, len(theirs) + 1), abs=2e-3)
        np.testing.assert_allclose(-np.diff(table[home_row(board), : len(theirs) + 1]), theirs, atol=0.01)


def test_a_damaged_cached_table_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setattr(bearoff, "cache_folder", lambda: tmp_path)
    table = bearoff.bearoff_table.__wrapped__()
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:1000])
    assert np.array_equal(bearoff.bearoff_table.__wrapped__(), table)


@cache
def exact_equity(position):
    if position.is_over:
        return position.points
    return sum(chance(dice) * max(-exact_equity(play.result) for play in position.legal_plays(dice)) for dice in ROLLS)


@pytest.mark.parametrize(
    ("mine", "theirs"), [({6: 1, 2: 1}, {3: 1, 1: 1}), ({5: 2, 1: 1}, {4: 2, 2: 1}), ({2: 3}, {6: 15})]
)
def test_bearoff_equities_are_nearly_exact(expert, mine, theirs):
    position = Position.from_counts(mine, theirs)
    assert expert.cube_decision(position, CUBELESS).no_double == pytest.approx(exact_equity(position), abs=3e-3)


def test_the_expert_saves_the_gammon(expert):
    # 6/2 6/4 is the quickest way to bear off all fifteen, but only 6/off takes one off in time.
    position = Position.from_counts({6: 10, 5: 5}, {1: 2})
    assert str(expert.choose(position, (4, 2))) == "6/off"
