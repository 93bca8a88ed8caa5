"""Evaluation and lookahead, against slow versions."""

import threading
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import reference
import slow_cube
from reference import ROLLS, chance

from tdgammon import Owner, Position, Situation, encode_positions, load_agent
from tdgammon.agents import NetworkAgent
from tdgammon.agents.network import root_of
from tdgammon.encoding.features import FEATURE_INPUTS
from tdgammon.encoding.inputs import INPUTS
from tdgammon.engine import search as search_module
from tdgammon.engine.prices import HELD
from tdgammon.engine.ranking import EXHAUSTIVE, Cuts
from tdgammon.engine.scorer import Brain
from tdgammon.engine.search import Search
from tdgammon.game.situation import CUBELESS
from tdgammon.network.model import Network
from tdgammon.parallel import using_threads


@cache
def in_doubles(network):
    return [matrix.astype(float) for matrix in network.matrices()]


def slow_equity(network, result, plies):
    """The mover's equity after a play, by a search that tries everything and shares no code with the real one."""
    inputs, matrices = Brain(network).encoding, in_doubles(network)

    def static(results):
        outputs = reference.forward(matrices, network.units, encode_positions(results, inputs))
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


@pytest.mark.parametrize(("plies", "count"), [(0, 60), (1, 10), (2, 1)])
def test_search_agrees_with_a_slow_exhaustive_search(expert, plies, count):
    brain = Brain(expert.brain.network, expert.brain.filter)
    exhaustive = NetworkAgent("", brain, plies, EXHAUSTIVE)
    # The slow search has no bear-off table. Filtering needs it, since the network is not trained where it serves.
    whole, filtered = (NetworkAgent("", replace(brain, endgames=True), plies, cuts) for cuts in (EXHAUSTIVE, None))
    losses, errors = [], []
    for position, dice in reference.game_decisions(expert, 5 * count, seed=8)[4::5]:
        ranked = exhaustive.rank(position, dice)
        errors += [abs(each.equity - slow_equity(brain.network, each.play.result, plies)) for each in ranked[:2]]
        ranked, chosen = whole.rank(position, dice), filtered.choose(position, dice)
        losses.append(ranked[0].equity - next(each.equity for each in ranked if each.play == chosen))
    # The large layers play with their weights rounded to bytes.
    assert np.mean(losses) < 1e-3 and np.mean(errors) < 2e-3 and max(errors) < 0.02


def test_the_filter_passes_the_plays_within_a_margin_that_narrows_down_its_list(expert):
    quick, passed = expert.brain.filter, []
    agent = NetworkAgent("", expert.brain, cuts=Cuts(to_network=(6, 0.1)))
    for position, dice in reference.game_decisions(expert, 200, seed=4):
        results = [play.result for play in position.legal_plays(dice)]
        if position.in_contact and not any(result.is_over for result in results):
            theirs = np.sort(reference.forward(quick.matrices(), quick.units, encode_positions(results)).ravel())
            behind = ((theirs - theirs[0]) * np.sqrt(np.arange(len(theirs))))[:6]
            passed.append(len(agent._rank(position, dice, CUBELESS, agent.cuts, 0, (), 0)[1]))
            assert sum(behind < 0.095) <= passed[-1] <= sum(behind < 0.105)
    assert set(passed) == {1, 2, 3, 4, 5, 6}


def test_stopping_early_on_the_filters_list_loses_next_to_nothing(expert):
    network_alone, losses = NetworkAgent("", Brain(expert.brain.network)), []
    for position, dice in reference.game_decisions(expert, 1500, seed=9):
        if position.in_contact:
            equities = {each.play: each.equity for each in network_alone.rank(position, dice)}
            losses.append(max(equities.values()) - equities[expert.choose(position, dice)])
    assert np.mean(losses) < 2e-4


def test_ranking_lists_every_play_and_deepens_the_one_asked_for():
    agent, start = load_agent("expert@2"), Position.start()
    awful = start.parse_play("6/2", (3, 1))
    ranked = agent.rank(start, (3, 1), including=awful)
    assert {each.play for each in ranked} == set(start.legal_plays((3, 1))) and len(ranked) == 16
    assert str(ranked[0].play) == str(agent.choose(start, (3, 1))) == "8/5 6/5"
    assert [each.plies for each in ranked if each.play in (awful, ranked[0].play)] == [2, 2]


def test_three_plies_are_two_after_the_best_play_of_each_roll(expert):
    position, brain = Position.from_id("2K4TAwL3HgABAA"), replace(expert.brain, cube=None)
    shallow, two, three = (NetworkAgent("", brain, plies) for plies in (0, 2, 3))
    mean = sum(
        chance(dice) * -two.cube_decision(shallow.choose(position, dice).result, CUBELESS).no_double for dice in ROLLS
    )
    assert three.cube_decision(position, CUBELESS).no_double == pytest.approx(mean, abs=1e-3)
    assert load_agent("expert@3").rank(Position.start(), (6, 5), finalists=1)[0].plies == 3


@pytest.mark.parametrize(
    "situation",
    [
        Situation(),
        Situation(jacoby=True, beavers=True),
        Situation(2, Owner.ME, cube_limit=4),
        Situation(length=7, my_score=3, their_score=1),
        Situation(2, Owner.THEM, length=11, their_score=4),
    ],
    ids=range(5),
)
def test_the_cube_acts_at_every_ply(expert, situation):
    """The slow search takes only its leaves from the real one, each valued for one situation alone."""
    brain = Brain(expert.brain.network, expert.brain.filter)
    one, two = (NetworkAgent("", brain, plies, EXHAUSTIVE) for plies in (1, 2))

    def leaf(position, situation):
        return slow_cube.as_value(one.search.glance(root_of(position, situation))[0][0, HELD], situation)

    def one_ply(position, situation):
        return slow_cube.as_value(one.cube_decision(position, situation).no_double, situation)

    def followed(position, dice):
        """Where the search goes on, it follows the play that looks best for the cube as it stands."""
        other = situation.turned()
        return [min(position.legal_plays(dice), key=lambda play: slow_cube.on_roll(leaf, play.result, other))]

    # In these races a roll or two brings either side to a double.
    for position in (
        Position.from_counts({9: 2, 5: 2}, {10: 1, 4: 3}),
        Position.from_counts({16: 1, 3: 1}, {7: 2, 2: 3}),
    ):
        for agent, deeper, plays in (one, leaf, Position.legal_plays), (two, one_ply, followed):
            decision = agent.cube_decision(position, situation)
            held = slow_cube.as_equity(slow_cube.one_roll_deeper(deeper, position, situation, plays), situation)
            assert decision.no_double == pytest.approx(held, abs=2e-3)
            if situation.cube_is_live:
                taken = slow_cube.one_roll_deeper(deeper, position, slow_cube.taken(situation), plays)
                assert decision.double_take == pytest.approx(slow_cube.as_equity(taken, situation), abs=4e-3)


def test_only_a_clear_cube_decision_stops_a_ply_short(expert):
    one, two, depths = expert.with_plies(1), expert.with_plies(2), []
    for position, _ in reference.game_decisions(expert, 240, seed=6)[::4]:
        quick, full = two.cube_decision(position), two.cube_decision(position, confirm=True)
        assert quick == (full if quick.plies == 2 else one.cube_decision(position)) and full.plies == 2
        assert quick.plies == 2 or abs(min(quick.double_take, 1) - quick.no_double) > 0.08 or not quick.take
        assert quick.plies == 2 or abs(quick.double_take - 1) > 0.08
        depths.append(quick.plies)
    assert set(depths) == {1, 2}


def test_without_lookahead_only_a_close_cube_decision_is_confirmed_a_ply_deeper(expert):
    depths = []
    for position, _ in reference.game_decisions(expert, 240, seed=6):
        quick, confirmed = expert.cube_decision(position), expert.cube_decision(position, confirm=True)
        gap = min(abs(quick.doubled - quick.no_double), abs(quick.double_take - 1))
        assert quick.plies == 0 and (gap < 0.04 if confirmed.plies else confirmed == quick)
        depths.append(confirmed.plies)
    assert set(depths) == {0, 1}


def test_a_batched_function_can_stand_in_for_the_network():
    network, batches = load_agent("classic").brain.network, []

    def chances(boards):
        batches.append(len(boards))
        inputs = [reference.raw_inputs(Position(board.tobytes())) for board in boards]
        return np.pad(reference.forward(network.matrices(), network.units, inputs), [(0, 0), (0, 2)])

    built_in, own = (NetworkAgent("", Brain(network), 1, EXHAUSTIVE) for _ in range(2))
    own.search = Search(function=chances)
    for position, dice in reference.game_decisions(built_in, 60, seed=3)[::20]:
        for question in (position, Situation(length=5, my_score=2)), (position, Situation(jacoby=True)):
            assert own.cube_decision(*question).double_take == pytest.approx(
                built_in.cube_decision(*question).double_take, abs=0.01
            )
        assert own.rank(position, dice)[0].equity == pytest.approx(built_in.rank(position, dice)[0].equity, abs=5e-3)
    assert max(batches) > 1000


def test_one_decision_is_shared_among_threads_which_change_nothing(monkeypatch):
    agent, question = load_agent("expert@best"), (Position.start(), (4, 3), Situation(length=3))
    with using_threads(1):
        alone = agent.rank(*question)
    meeting, met, weigh = threading.Barrier(2), set(), search_module.Search.weigh

    def weigh_after_meeting(search, batch, *rest):
        if len(batch.sides) > 1 and len(met) < 2 and threading.get_ident() not in met:
            met.add(threading.get_ident())
            meeting.wait(60)
        return weigh(search, batch, *rest)

    monkeypatch.setattr(search_module.Search, "weigh", weigh_after_meeting)
    with using_threads(2):
        assert agent.rank(*question) == alone and len(met) == 2
    assert alone[0].games > 0
