"""The environments with the cube and the score, and nodes for search, against `Match` and against sums done by hand."""

import copy
import math
import random

import gymnasium
import numpy as np
import pytest
import reference
from gymnasium.utils.env_checker import check_env

from tdgammon import Owner, Position, Situation
from tdgammon.envs.nodes import Node
from tdgammon.errors import ActionError, SettingError
from tdgammon.game.match import Match
from tdgammon.game.state import Action, Phase

AGAINST, SELF_PLAY = IDS = "tdgammon/BackgammonMatch-v0", "tdgammon/BackgammonMatchSelfPlay-v0"
ROLL, DOUBLE, TAKE, DROP = range(156, 160)
START = Position.start()
SURE_WIN = Position.from_counts({1: 1}, {1: 1})


def legal(info):
    return np.flatnonzero(info["action_mask"]).tolist()


@pytest.mark.parametrize("length", [0, 3])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasiums_and_pettingzoos_checks(length, aec):
    from pettingzoo.test import api_test, seed_test

    for env_id in IDS:
        check_env(gymnasium.make(env_id, match_length=length).unwrapped)
    api_test(aec.env(match_length=length), num_cycles=300)
    seed_test(lambda: aec.env(match_length=length), num_cycles=100)


def cube_values(situation, phase):
    needs = [situation.length - score for score in (situation.my_score, situation.their_score)]
    return [
        *(phase is Phase.ROLL, phase is Phase.DOUBLED, math.log2(situation.cube) / 4),
        *(situation.owner is Owner.ME, situation.owner is Owner.THEM),
        *(1 / need if situation.length else 0 for need in needs),
        situation.crawford,
    ]


@pytest.mark.parametrize(("length", "jacoby"), [(0, False), (0, True), (1, False), (5, False)])
@pytest.mark.bounds
def test_the_rules_are_those_of_a_match(length, jacoby):
    env, rng, seen = gymnasium.make(SELF_PLAY, match_length=length, jacoby=jacoby).unwrapped, random.Random(0), set()
    for seed in range(12):
        match, (observation, info), ended = Match(("a", "b"), length, jacoby=jacoby), env.reset(seed=seed), False
        game, rolls_now = match.new_game(), False
        while not ended:
            player, state = info["player"], game.state
            if env.dice and state.phase is not Phase.PLAY:
                assert state.phase is not Phase.ROLL or not state.situation.cube_is_live or rolls_now
                state = game.apply(Action("roll", player, env.dice[:2])) and game.state
            assert state.actor == player and state.seen_by(player) == (env.position, env.situation)
            assert np.allclose(observation[204:], cube_values(env.situation, state.phase))
            assert observation[196:198].tolist() == [state.turn == player, state.turn != player]
            rolls_now = state.phase is Phase.DOUBLED
            if env.dice:
                index = rng.randrange(len(plays := env.legal_plays()))
                game.apply(Action("play", player, play=plays[index]))
                observation, reward, ended, _, info = env.step_afterstate(index)
            else:
                assert legal(info) == ([TAKE, DROP] if state.phase is Phase.DOUBLED else [ROLL, DOUBLE])
                action = legal(info)[rng.random() < (0.3 if state.phase is Phase.DOUBLED else 0.015)]
                if action != ROLL:
                    game.apply(Action(("double", "take", "drop")[action - DOUBLE], player))
                rolls_now |= action == ROLL
                observation, reward, ended, _, info = env.step(action)
                seen.add(action)
            points = game.state.points * (1 if game.state.winner == player else -1)
            assert info["points"] == points and ended == (match.is_over if length else game.is_over)
            assert reward == ended * (np.sign(points) if length else points)
            if game.is_over and not ended:
                game = match.new_game()
                seen.add("crawford" * game.state.situation.crawford)
    assert seen >= {0: {ROLL, DOUBLE, TAKE, DROP}, 1: set(), 5: {TAKE, DROP, "crawford"}}[length]


@pytest.mark.parametrize("name", ["expert", "expert@1"])
def test_the_opponent_doubles_and_answers(name):
    env = gymnasium.make(AGAINST, opponent=name, match_length=0).unwrapped
    env.reset(options={"position": SURE_WIN})
    assert env.step(DOUBLE)[1:3] == (1, True)
    env.reset(options={"position": Position.from_counts({1: 3}, {2: 2}), "dice": (2, 1)})
    observation, _, _, _, info = env.step_afterstate(0)
    assert legal(info) == [TAKE, DROP] and observation[205] == 1 and env.step(DROP)[1:3] == (-1, True)
    env.reset(options={"position": START})
    assert not env.step(DOUBLE)[2]
    assert env.situation == Situation(2, Owner.THEM) and env.dice


def test_a_seed_fixes_an_opponent_for_people():
    def positions():
        env = gymnasium.make("tdgammon/Backgammon-v0", opponent="beginner").unwrapped
        env.reset(seed=1)
        return [env.step_afterstate(0) and env.position for _ in range(12)]

    assert positions() == positions()


def test_a_start_at_any_score():
    env = gymnasium.make(SELF_PLAY, match_length=5).unwrapped
    situation = Situation(2, Owner.ME, length=5, my_score=2, their_score=1)
    _, info = env.reset(options={"position": SURE_WIN, "situation": situation})
    assert env.situation == situation and legal(info) == [ROLL, DOUBLE]
    env.step(ROLL)
    _, reward, ended, _, info = env.step_afterstate(0)
    assert (reward, ended, info["points"], env.situation.crawford, env.position) == (0, False, 2, True, START)
    for wrong in Situation(length=7), Situation(), Situation(length=5, owner=Owner.NOBODY), "5":
        with pytest.raises(SettingError, match=r"rules are|Situation|has a cube"):
            env.reset(options={"situation": wrong})
    for options in {"match_length": -1}, {"match_length": 65}, {"match_length": 3, "jacoby": True}:
        with pytest.raises(SettingError):
            gymnasium.make(SELF_PLAY, **options)


def test_illegal_cube_actions():
    for length, cube, lost in (0, 4, -12), (25, 1, -1):
        env = gymnasium.make(AGAINST, match_length=length)
        env.reset(options={"position": START, "situation": Situation(cube, length=length)})
        assert env.step(TAKE)[1:3] == (lost, True)
    env = gymnasium.make(SELF_PLAY, illegal_action="raise").unwrapped
    env.reset(options={"position": START})
    with pytest.raises(ActionError, match=r"the take, is illegal.*to roll or double"):
        env.step(TAKE)
    with pytest.raises(ActionError, match="no roll to play"):
        env.afterstates()
    with pytest.raises(ActionError, match="0 to 159"):
        env.step(160)


def test_a_waiting_pettingzoo_agent_sees_its_own_cube_and_score(aec):
    env, situation = aec.env(match_length=7), Situation(2, Owner.ME, length=7, my_score=1, their_score=3)
    env.reset(options={"position": (position := Position.from_id("sGfwATDgc/ABMA")), "situation": situation})
    env.step(DOUBLE)
    waiting = env.observe("player_0")
    assert env.agent_selection == "player_1" and not waiting["action_mask"].any()
    assert np.allclose(waiting["observation"], [*reference.raw_inputs(position), *[0] * 6, *cube_values(situation, 0)])
    env.step(DROP)
    assert not any(env.terminations.values()) and sorted((env.situation.my_score, env.situation.their_score)) == [3, 3]


def test_the_cube_and_the_score_are_drawn():
    text, picture = (gymnasium.make(SELF_PLAY, render_mode=mode) for mode in ("ansi", "rgb_array"))
    frames = set()
    for score in 0, 3:
        for env in text, picture:
            env.reset(options={"position": START, "situation": Situation(length=7, their_score=score)})
        frames.add(picture.render().tobytes())
    text.step(DOUBLE), picture.step(DOUBLE)
    assert len(frames | {picture.render().tobytes()}) == 3
    assert "score 3 of 7" in text.render() and "O to take or drop" in text.render()


def expectimax(node):
    """Player 0's reward with best play."""
    if node.is_over:
        return node.rewards[0]
    if node.is_chance:
        return sum(chance * expectimax(node.after_roll(dice)) for dice, chance in node.rolls())
    return (min if node.player else max)(expectimax(node.after(action)) for action in node.legal_actions())


def test_expectimax_on_nodes_finds_the_textbook_odds():
    """Checkers on the 5 and the 2 are off in one roll 19 times in 36: a double, and a take."""
    position = Position.from_counts({5: 1, 2: 1}, {1: 1})
    assert expectimax(Node(position)) == pytest.approx(2 / 36)
    assert expectimax(Node(position, situation=Situation())) == pytest.approx(4 / 36)
    assert expectimax(Node(Position.from_counts({2: 2}, {1: 1}), situation=Situation())) == pytest.approx(2 * 16 / 36)


def test_the_opening_node():
    rolls = Node().rolls()
    assert len(rolls) == 30 and sum(chance for _, chance in rolls) == pytest.approx(1)
    assert [Node().after_roll(dice).player for dice in ((3, 1), (1, 3))] == [0, 1]
    node = Node().after_roll((3, 1))
    assert node == Node(dice=(1, 3)) and node.rolls() == () and node.dice == (3, 1)
    whole = node.after(START.parse_play("8/5 6/5", (3, 1)))
    assert len({whole, node.after(50).after(36), node.after(36).after(50)}) == 1 and whole.legal_actions() == []
    for wrong in (
        lambda: Node().after_roll((2, 2)),
        lambda: Node().after(0),
        lambda: node.after_roll((2, 1)),
        lambda: node.after(0),
        lambda: node.after(ROLL),
        lambda: node.after("8/5"),
        lambda: node.after(START.legal_plays((6, 6))[0]),
    ):
        with pytest.raises(ActionError):
            wrong()


@pytest.mark.parametrize("env_id", [SELF_PLAY, "tdgammon/BackgammonSelfPlay-v0"])
@pytest.mark.bounds
def test_a_node_goes_where_the_environment_does_given_its_dice(env_id):
    env, rng, ended = gymnasium.make(env_id).unwrapped, random.Random(1), False
    _, info = env.reset(seed=1)
    node = env.node
    while not ended:
        assert node.legal_actions() == legal(info)
        action, player = rng.choice(legal(info)), info["player"]
        observation, reward, ended, _, info = env.step(action)
        if (node := node.after(action)).is_chance:
            is_opening = len(node.rolls()) == 30
            node = node.after_roll(env.dice[1::-1] if is_opening and info["player"] else env.dice[:2])
        assert node == env.node and np.array_equal(node.observe()[0], observation)
    assert node.is_over and node.rewards[player] == reward == -node.rewards[1 - player] != 0


def test_a_node_of_a_game_against_an_opponent_pays_the_right_side():
    env = gymnasium.make("tdgammon/Backgammon-v0").unwrapped
    for position, reward in (SURE_WIN, 1), (Position.from_counts({6: 5}, {1: 1}), -1):
        env.reset(options={"position": position, "dice": (2, 1)})
        assert env.step_afterstate(0)[1] == reward and env.node.rewards == (reward, -reward)


def test_a_copy_with_a_new_generator_rolls_new_dice(aec):
    def next_dice(env, seed=None):
        env = copy.deepcopy(env)
        if seed is not None:
            env.np_random = np.random.default_rng(seed)
        if isinstance(env, gymnasium.vector.VectorEnv):
            return env.step([ROLL, ROLL])[0].tobytes()
        env.step(ROLL)
        return env.unwrapped.node.dice

    for env in (
        gymnasium.make(SELF_PLAY, max_episode_steps=9),
        gymnasium.make_vec(SELF_PLAY, 2),
        aec.env(match_length=7),
    ):
        env.reset(seed=0, options={"position": START})
        assert next_dice(env) == next_dice(env) and next_dice(env, 1) == next_dice(env, 1)
        assert len({next_dice(env, seed) for seed in range(40)}) > 12
