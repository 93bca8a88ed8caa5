import base64
import gc
import os
import pickle
import random
import string
import sys
import zlib
from types import SimpleNamespace

import pytest
import reference

from tdgammon import Play, Position, TDGammonError, encode_positions, load_agent
from tdgammon.errors import PositionError
from tdgammon.game.position import trusted_position

# Each side's checkers are in its own numbering, so the opponent's point p is the mover's 25 - p.
RULES = {
    "of two dice that cannot both be played, the larger is": ({24: 1, 1: 14}, {12: 2}, (6, 5), {"24/18"}),
    "the smaller die is played when the larger is blocked": ({24: 1, 1: 14}, {7: 2, 12: 2}, (6, 5), {"24/19"}),
    "the one play that uses both dice is forced": (
        {24: 1, 8: 1, 6: 13},
        {21: 2, 9: 2, 7: 3, 6: 4, 5: 4},
        (6, 2),
        {"24/22 8/2"},
    ),
    "oversized dice take the highest checkers": ({4: 1, 2: 2}, {1: 2}, (6, 5), {"4/off 2/off"}),
    "a die too small to bear off moves within home": ({5: 1, 2: 1}, {1: 2}, (4, 2), {"5/1 2/off", "5/off"}),
    "a higher checker stops an oversized die": ({6: 1, 2: 2}, {1: 2}, (4, 3), {"6/off"}),
    "either die may go first in a bear-off": ({6: 1, 3: 2}, {24: 2}, (6, 1), {"6/off 3/2", "6/off"}),
    "a last checker uses both dice, even if it hits": ({4: 1}, {22: 1}, (6, 1), {"4/3*/off"}),
    "a double takes four off": ({1: 4}, {1: 2}, (1, 1), {"1/off(4)"}),
    "a double stops at a block": ({24: 1, 1: 14}, {13: 2}, (4, 4), {"24/16"}),
    "the larger die enters when only one can be played": ({25: 1, 1: 14}, {11: 2}, (6, 5), {"bar/19"}),
    "a checker left on the bar freezes the rest": ({25: 2, 13: 13}, {6: 2}, (6, 3), {"bar/22"}),
    "a checker on the bar stops the bear-off": ({25: 1, 2: 2}, {6: 2, 5: 2}, (6, 5), {"no move"}),
    "two routes differ when one hits": ({13: 1}, {15: 1}, (3, 1), {"13/10*/9", "13/9"}),
    "the last checker home opens the bear-off at once": ({7: 1, 3: 1}, {1: 2}, (6, 1), {"7/1 3/2", "7/off"}),
    "a hop may not waste the other die": ({24: 1, 8: 1}, {7: 2, 8: 2, 24: 2}, (6, 1), {"24/23 8/2"}),
    "the larger die is forced when bearing off too": ({6: 1, 4: 1}, {23: 2, 20: 2}, (4, 1), {"4/off"}),
    "small doubles split in every way": ({4: 2}, {1: 2}, (1, 1), {"4/2(2)", "4/1 4/3", "4/off"}),
    "doubles split in every way while bearing off": (
        {6: 2, 4: 2},
        {5: 2},
        (3, 3),
        {"6/3(2) 4/1(2)", "6/off 6/3 4/1", "6/off(2)", "6/off 4/1(2)"},
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_rule(rule):
    mine, theirs, dice, expected = RULES[rule]
    position = Position.from_counts(mine, theirs)
    for roll in dice, dice[::-1]:
        assert sorted(map(str, position.legal_plays(roll))) == sorted(expected)


def test_plays_match_the_slow_rules():
    for position, dice in reference.random_decisions(1500, seed=1):
        sequences, plays = reference.sequences(position, dice), position.legal_plays(dice)
        assert sorted(map(reference.state_after, plays)) == sorted(set(sequences.values()))
        assert all(tuple((hop.source, hop.die) for hop in play.hops) in sequences for play in plays)


def for_gnubg_nn(decisions):
    return [(reference.gnubg_board(position), *dice) for position, dice in decisions]


def test_plays_and_ids_match_gnubg_nn_on_100_000_positions(gnubg_nn):
    played = reference.game_decisions(load_agent("pubeval"), 30_000, seed=2)
    decisions = reference.random_decisions(70_000, seed=2) + played
    boards = 'b"".join(map(bytes, nn.board_from_position_key(key))) for key in nn.moves(*turn)'
    answers = gnubg_nn(
        f'lambda *turn: (nn.position_id(turn[0]), zlib.crc32(b"".join(sorted({boards}))))', for_gnubg_nn(decisions)
    )
    for (position, dice), (their_id, their_plays) in zip(decisions, answers, strict=True):
        assert position.id == their_id and Position.from_id(their_id) == position
        results = [play.result.board for play in position.legal_plays(dice) if play.hops]
        ours = b"".join(sorted(result[1:26] + result[33:58] for result in results))
        assert zlib.crc32(ours) == their_plays, (position, dice)


def test_the_objects_that_kernels_make_are_whole_and_are_freed():
    start = Position.start()
    assert Position.from_id(start.id).legal_plays((3, 1))
    before = sys.getrefcount(start), sys.getrefcount(Play), sys.getallocatedblocks()
    for _ in range(2000):
        plays = start.legal_plays((3, 1))
        assert Position.from_id(start.id) == start and plays[0].position is start
    assert pickle.loads(pickle.dumps(plays)) == plays == [Play(start, each._packed) for each in plays]
    del plays
    assert (sys.getrefcount(start), sys.getrefcount(Play)) == before[:2]
    gc.collect()
    assert sys.getallocatedblocks() < before[2] + 1000


def test_any_14_characters_are_refused_or_read_as_base_64_says():
    rng, read = random.Random(0), 0
    for position, _ in reference.random_decisions(4000, seed=3):
        letters = list(position.id)
        letters[rng.randrange(14)] = rng.choice(string.ascii_letters + string.digits + "+/")
        bits = f"{int.from_bytes(base64.b64decode(''.join(letters) + '=='), 'little'):080b}"[::-1]
        counts = [len(run) for run in bits.split("0")] + [99] * 50
        try:
            assert not any(each for each in counts[50:] if each != 99)
            wanted = Position.from_counts(dict(enumerate(counts[25:50], 1)), dict(enumerate(counts[:25], 1)))
        except AssertionError, PositionError:
            with pytest.raises(PositionError, match="impossible"):
                Position.from_id("".join(letters))
        else:
            read += 1
            assert Position.from_id("".join(letters)) == wanted
    assert 500 < read < 3500


def test_the_most_plays_that_a_roll_can_have_fit():
    spread = Position.from_counts(dict.fromkeys([24, 22, 20, 18, 17, 15, 13, 12, 10, 9, 7, 6, 5, 3, 2], 1), {25: 1})
    assert len(spread.legal_plays((1, 1))) == len(set(reference.sequences(spread, (1, 1)).values())) > 2000


@pytest.mark.parametrize(
    ("loser", "points"),
    [({6: 14}, 1), ({24: 14}, 1), ({6: 15}, 2), ({18: 15}, 2), ({19: 1, 6: 14}, 3), ({25: 1, 6: 14}, 3)],
)
def test_gammons_and_backgammons(loser, points):
    end = Position.from_counts({2: 1}, loser).legal_plays((6, 5))[0].result
    assert (end.is_over, end.points, end.turned().points) == (True, -points, points)
    with pytest.raises(PositionError, match="over"):
        end.legal_plays((3, 1))


def test_a_position_is_a_value():
    start = Position.start()
    assert (start.id, start.pips, start.in_contact) == ("4HPwATDgc/ABMA", (167, 167), True)
    assert start.parse_play("8/5 6/5", (3, 1)).result.id == "sGfwATDgc/ABMA"
    assert len({start, eval(repr(start)), pickle.loads(pickle.dumps(start))}) == 1
    with pytest.raises(AttributeError):
        start.mine = ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4HPwATDgc", "not a Position ID"),
        ("//////////////", "more than 15"),
        ("//8AAAAAAAAAAA", "more than 15"),
        ("AAAAAAAAAAAAAA", "neither side"),
        ("AQAAAAAAAgAAAA", "both sides hold"),
    ],
)
def test_impossible_ids_are_refused(text, cause):
    with pytest.raises(PositionError, match=cause):
        Position.from_id(text)


def test_a_game_that_could_never_end_is_refused():
    closed = dict.fromkeys(range(1, 7), 2) | {25: 1}
    with pytest.raises(PositionError, match="closed board"):
        Position.from_counts(closed, closed)


@pytest.mark.parametrize("dice", [(0, 1), (7, 1), (1,), (1, 2, 3), "31", None, (1.5, 2)])
def test_impossible_dice_are_refused(dice):
    with pytest.raises(PositionError, match="dice"):
        Position.start().legal_plays(dice)


def test_pubeval_picks_the_plays_of_gnubg_nn(gnubg_nn):
    pubeval = load_agent("pubeval")
    decisions = reference.game_decisions(pubeval, 5000, seed=3) + reference.random_decisions(2000, seed=3)
    for (position, dice), places in zip(decisions, gnubg_nn("nn.pub_best_move", for_gnubg_nn(decisions)), strict=True):
        theirs = position.parse_play(" ".join(str(place + 1) for place in places), dice)
        ours = pubeval.choose(position, dice)
        assert ours == theirs or (ours.result.is_over and theirs.result.is_over), (position, dice)


def test_the_constructors_check_what_they_are_given():
    start = Position.start()
    assert Position("4HPwATDgc/ABMA") == Position(b"4HPwATDgc/ABMA") == Position(start.board) == start
    for board in b"", None, bytes(64), b"\xff" * 64, start.board[:-1] + b"\1", b"\1" + start.board[1:]:
        with pytest.raises(PositionError):
            Position(board)
    with pytest.raises(PositionError, match="not a Position"):
        encode_positions([start, SimpleNamespace(board=b"")])
    assert encode_positions(iter([start])).shape == (1, 198)
    for packed in 0, 1, 2**40 - 1, -1, "8/5":
        with pytest.raises(TDGammonError):
            Play(start, packed)


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="bounds are not being checked")
def test_the_bounds_checks_can_fail():
    with pytest.raises(IndexError):
        trusted_position(bytes(10)).in_contact  # noqa: B018
