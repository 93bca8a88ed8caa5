"""The bear-off table and the exact endings, against trying everything and against gnubg."""

import random
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
import slow_cube
from reference import ROLLS, chance

from tdgammon import Owner, Position, Situation, load_agent
from tdgammon.engine import bearoff
from tdgammon.formats.ids import Scene
from tdgammon.game.situation import CUBELESS

SITUATIONS = [
    CUBELESS,
    Situation(jacoby=True, beavers=True, cube_limit=16),
    Situation(2, Owner.ME, cube_limit=4),
    Situation(length=7, my_score=2, their_score=4),
    Situation(2, Owner.THEM, length=9, my_score=5),
    Situation(length=5, their_score=4),
    Situation(length=5, my_score=4, their_score=3, crawford=True),
]


def home_row(counts):
    return sum(bearoff._RANKS[k, sum(counts[5 - k :])] for k in range(6))


def scattered(rng, checkers, highest=6):
    return Counter(rng.choices(range(1, highest + 1), k=checkers))


def test_bearoff_table_matches_gnubg_nn(gnubg_nn):
    table, rng = bearoff.compute_table(), random.Random(9)
    boards = [(0, 0, 0, 0, 0, 1), (15, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 15)]
    assert [table[home_row(board), :32].sum() for board in boards] == pytest.approx([1.25, 6.98, 12.266], abs=1e-3)
    boards = [np.bincount(rng.choices(range(6), k=rng.randint(1, 15)), minlength=6).tolist() for _ in range(2000)]
    answers = gnubg_nn("lambda *board: nn.bearoff_probabilities(board)", boards)
    for board, theirs in zip(boards, map(np.array, answers), strict=True):
        assert table[home_row(board), :32].sum() == pytest.approx(theirs @ np.arange(1, len(theirs) + 1), abs=2e-3)
        np.testing.assert_allclose(-np.diff(table[home_row(board), : len(theirs) + 1]), theirs, atol=0.01)


def test_a_damaged_cached_table_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    table = bearoff.bearoff_table.__wrapped__()
    (path,) = tmp_path.rglob("compute_table*")
    content = path.read_bytes()
    path.write_bytes(content[:5000] + bytes(50_000) + content[55_000:])
    assert np.array_equal(bearoff.bearoff_table.__wrapped__(), table)


@pytest.mark.parametrize("situation", SITUATIONS, ids=range(len(SITUATIONS)))
def test_bearoffs_agree_with_trying_everything(situation):
    rng, judge = random.Random(0), load_agent("expert@1")
    sides = [(scattered(rng, 2), scattered(rng, 2)) for _ in range(4)]
    sides += [({4: 1, 2: 2}, {3: 1, 1: 2}), ({1: 15}, {1: 14}), ({2: 2, 1: 4}, {1: 7}), ({8: 1}, {4: 2})]
    for position in (Position.from_counts(*each) for each in sides):
        decision = judge.cube_decision(position, situation)
        held = slow_cube.as_equity(slow_cube.exact(position, situation), situation)
        assert decision.exact and decision.no_double == pytest.approx(held, abs=1e-3)
        acted = slow_cube.as_equity(slow_cube.on_roll(slow_cube.exact, position, situation), situation)
        assert decision.equity == pytest.approx(acted, abs=1e-3)
        if situation.cube_is_live:
            taken = slow_cube.as_equity(slow_cube.exact(position, slow_cube.taken(situation)), situation)
            assert decision.double_take == pytest.approx(taken, abs=1e-3)


def test_bearoffs_agree_with_gnubgs_two_sided_table(expert, ask_gnubg):
    rng, scenes = random.Random(1), []
    for count in [6] * 30 + [5] * 15 + [4] * 10 + [3] * 5:
        position = Position.from_counts(scattered(rng, count), scattered(rng, count - rng.randint(0, 1)))
        scenes.append(Scene(position, rng.choice([Situation(), Situation(2, Owner.ME)])))
    questions = (f"set gnubgid {scene.id}\nhint" for scene in scenes)
    output = ask_gnubg("show engine", "new game", "set evaluation cubedecision evaluation plies 0", *questions)
    if "2-sided" not in output:
        pytest.skip("this GNU Backgammon has no two-sided table")
    for scene, answer in zip(scenes, output.split("Cubeful equities:")[1:], strict=True):
        theirs = [float(re.search(rf"{name} +([-+][\d.]+)", answer)[1]) for name in ("No (?:re)?double", "take")]
        decision = expert.cube_decision(scene.position, scene.situation)
        assert [decision.no_double, decision.double_take] == pytest.approx(theirs, abs=2e-3), scene.id


@cache
def points_lost(position):
    """The mean loss of a side on roll that cannot win, when both sides try everything."""
    if position.mine[0]:
        return 1
    return sum(chance(dice) * min(points_won(play.result) for play in position.legal_plays(dice)) for dice in ROLLS)


@cache
def points_won(position):
    if position.theirs[0]:
        return 1
    best = (
        max(
            -play.result.points if play.result.is_over else points_lost(play.result)
            for play in position.legal_plays(dice)
        )
        for dice in ROLLS
    )
    return sum(chance(dice) * points for dice, points in zip(ROLLS, best, strict=True))


@pytest.mark.parametrize(
    ("mine", "theirs", "dice"),
    [
        ({6: 5, 5: 4, 3: 3, 8: 1, 10: 1, 11: 1}, {1: 4}, (2, 1)),
        ({6: 13, 9: 1, 12: 1}, {1: 1, 2: 3}, (4, 1)),
        ({1: 12, 22: 1, 21: 1, 19: 1}, {1: 3}, (3, 1)),
        ({1: 13, 20: 1, 8: 1}, {1: 5}, (4, 1)),
    ],
)
def test_races_to_save_a_gammon_agree_with_trying_everything(expert, mine, theirs, dice):
    position = Position.from_counts(mine, theirs)
    ranked = expert.rank(position, dice)
    assert all(each.exact for each in ranked) and ranked[0].equity > ranked[-1].equity
    assert [each.equity for each in ranked] == pytest.approx(
        [-points_won(each.play.result) for each in ranked], abs=2e-3
    )
    assert load_agent("expert@1").choose(position, dice) == ranked[0].play


def test_the_largest_endings_fit_and_answers_do_not_depend_on_what_was_solved_before():
    used, fresh = load_agent("expert@2"), load_agent("expert@2")
    match = Situation(length=11, my_score=1, their_score=3)
    assert used.cube_decision(Position.from_counts({6: 6}, {6: 5, 5: 1}), match).exact
    assert used.cube_decision(Position.from_counts({3: 15}, {3: 14}), match).exact
    assert used.cube_decision(Position.from_counts({6: 8, 5: 2, 9: 1, 10: 1, 12: 1, 16: 1, 20: 1}, {1: 5, 2: 2})).exact
    small = Position.from_counts({6: 2, 3: 2}, {5: 2, 4: 2})
    assert used.cube_decision(small, match) == fresh.cube_decision(small, match)


def test_larger_bearoffs_come_from_the_one_sided_table(expert):
    # Each side needs one roll for every two checkers, less one for each double.
    position = Position.from_counts({4: 1, 1: 13}, {4: 1, 1: 13})
    decision = expert.cube_decision(position, CUBELESS)
    assert not decision.exact
    assert decision.no_double == pytest.approx(slow_cube.exact(position, CUBELESS), abs=3e-3)


def test_the_expert_saves_the_gammon(expert):
    # 6/2 6/4 is the quickest way to bear off all fifteen, but only 6/off takes one off in time.
    position = Position.from_counts({6: 10, 5: 5}, {1: 2})
    assert str(expert.choose(position, (4, 2))) == "6/off"
