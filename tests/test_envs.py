import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
import reference
from gymnasium.utils.env_checker import check_env

from tdgammon import Position
from tdgammon.errors import ActionError, AgentError, PositionError, SettingError

AGAINST, SELF_PLAY = IDS = "tdgammon/Backgammon-v0", "tdgammon/BackgammonSelfPlay-v0"
OPENING = {"position": "4HPwATDgc/ABMA", "dice": (3, 1)}


def legal(info):
    return np.flatnonzero(info["action_mask"]).tolist()


def play_out(env, info, rng):
    steps = []
    while not steps or not steps[-1][2]:
        observation, reward, ended, _, info = env.step(rng.choice(legal(info)))
        steps.append((observation.tobytes(), reward, ended))
    return steps


class First:
    def choose(self, position, dice):
        return position.legal_plays(dice)[0]


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checks(env_id):
    check_env(gymnasium.make(env_id).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_checks(aec):
    from pettingzoo.test import api_test, seed_test

    api_test(aec.env(), num_cycles=600)
    seed_test(aec.env)


def test_each_pettingzoo_agent_sees_its_own_side_and_is_paid_its_own_points(aec):
    env, last_checker = aec.env(), Position.from_counts({1: 1}, {6: 15})
    env.reset(options={"position": last_checker, "dice": (2, 2)})
    assert np.allclose(env.observe("player_1")["observation"][:196], reference.raw_inputs(last_checker.turned())[:196])
    env.step(6 * 1 + 2 - 1)
    assert env.rewards == {"player_0": 2, "player_1": -2} and all(env.terminations.values())


def test_the_masks_allow_exactly_the_hops_that_begin_legal_plays():
    env = gymnasium.make(SELF_PLAY, illegal_action="raise")
    for position, dice in reference.random_decisions(500, seed=11):
        sequences = reference.sequences(position, dice)
        for hops in random.Random(0).sample(sorted(sequences), min(len(sequences), 30)):
            observation, info = env.reset(options={"position": position.id, "dice": dice})
            for depth, (source, die) in enumerate(hops):
                wanted = {6 * each[depth][0] + each[depth][1] - 1 for each in sequences if each[:depth] == hops[:depth]}
                assert set(legal(info)) == wanted and info["player"] == 0
                assert observation[198:].tolist() == [env.dice.count(face) for face in range(1, 7)]
                observation, *_, info = env.step(6 * source + die - 1)
            if not hops:
                assert legal(info) == [0]
                observation, *_, info = env.step(0)
            assert (env.position.theirs, env.position.mine) == sequences[hops] and info["player"] == 1
            assert np.allclose(observation[:198], reference.raw_inputs(env.position))
            assert np.array_equal(env.action_masks(), info["action_mask"])


@pytest.mark.parametrize(
    ("env_id", "mode", "options"),
    [
        (SELF_PLAY, "sync", {}),
        (SELF_PLAY, "sync", {"illegal_action": "random", "reward": "win"}),
        (AGAINST, "sync", {"opponent": "random"}),
        (AGAINST, "sync", {"opponent": First()}),
        (AGAINST, "async", {"opponent": "classic"}),
    ],
)
def test_the_native_vector_agrees_with_single_environments(env_id, mode, options):
    envs = [gymnasium.make_vec(env_id, 3, each, **options) for each in ("vector_entry_point", mode)]
    envs = [gymnasium.wrappers.vector.RecordEpisodeStatistics(env) for env in envs]
    rng, episodes = random.Random(1), 0
    ours, theirs = (env.reset(seed=5) for env in envs)
    for _ in range(700):
        for mine, other in zip(ours[:-1], theirs[:-1], strict=True):
            assert np.array_equal(mine, other) and mine.dtype == other.dtype
        assert all(
            np.array_equal(ours[-1][key], theirs[-1][key]) for key in ("action_mask", "player", "illegal_action")
        )
        actions = [
            rng.choice(np.flatnonzero(mask)) if rng.random() > 0.003 else 155 for mask in ours[-1]["action_mask"]
        ]
        ours, theirs = (env.step(np.array(actions)) for env in envs)
        episodes += "episode" in ours[-1]
    assert episodes >= 3
    for env in envs:
        env.close()


@pytest.mark.parametrize(("loser", "points"), [({6: 14}, 1), ({6: 15}, 2), ({6: 14, 20: 1}, 3)])
def test_whose_reward_it_is(loser, points):
    winning = Position.from_counts({1: 1}, loser)
    for env_id in IDS:
        for reward, paid in ("points", points), ("win", 1):
            env = gymnasium.make(env_id, reward=reward)
            env.reset(options={"position": winning, "dice": (1, 1)})
            assert env.step(6)[1:4] == (paid, True, False)
    env = gymnasium.make(AGAINST)
    env.reset(options={"position": winning.turned(), "dice": (1, 1)})
    four_from_the_six = next(index for index, play in enumerate(env.legal_plays()) if str(play) == "6/5(4)")
    observation, reward, ended, *_ = env.step_afterstate(four_from_the_six)
    assert (reward, ended, observation[195]) == (-points, True, 1)


@pytest.mark.parametrize("env_id", IDS)
def test_afterstates(env_id):
    env, rng = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(env_id)), random.Random(2)
    game, ended = env.unwrapped, False
    env.reset(seed=2)
    while not ended:
        results = [reference.raw_inputs(play.result) for play in game.position.legal_plays(game.dice[:2])]
        np.testing.assert_allclose(game.afterstates(), results, atol=1e-6)
        index = rng.randrange(len(results))
        at_once = copy.copy(game).step_afterstate(index)
        for action in game.afterstate_actions(index):
            observation, reward, ended, _, info = env.step(action)
        assert np.array_equal(observation, at_once[0]) and (reward, ended) == at_once[1:3]
    assert info["episode"]["r"] == reward != 0


@pytest.mark.parametrize("opponent", ["random", "expert@1"])
def test_seeds_copies_and_pickles_replay_the_same_game(opponent):
    env, twin = (gymnasium.make(AGAINST, opponent=opponent) for _ in range(2))
    (_, info), _ = env.reset(seed=3), twin.reset(seed=3)
    for _ in range(9):
        twin.step(legal(info)[0])
        info = env.step(legal(info)[0])[-1]
    versions = [env, twin, copy.copy(env), copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    games = [play_out(each, info, random.Random(4)) for each in versions]
    assert all(game == games[0] for game in games)
    assert play_out(env, env.reset()[1], random.Random(4)) != games[0]


def test_illegal_actions():
    outcomes = {}
    for rule in "lose", "random", "raise":
        env = gymnasium.make(AGAINST, illegal_action=rule)
        env.reset(options=OPENING)
        if rule != "raise":
            _, reward, ended, _, info = env.step(0)
            outcomes[rule] = reward, ended, info["illegal_action"], len(env.dice)
    assert outcomes == {"lose": (-3, True, True, 0), "random": (0, False, True, 1)}
    with pytest.raises(ActionError, match=r"a 1 from 13, is illegal: position 4HPwATDgc/ABMA"):
        env.step(6 * 13)


def test_bad_calls_corrupt_nothing():
    env = gymnasium.make(SELF_PLAY)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    _, info = env.reset(seed=1)
    before = env.games.records.tobytes()
    for action in -1, 156, 10**30, 1.0, "8/5", None, np.array([1, 2]):
        with pytest.raises(ActionError, match="0 to 155"):
            env.step(action)
    for options in {"dices": (3, 1)}, {"dice": (7, 1)}, {"position": "x"}, {"position": "AQAAAAAAAAAAAA"}:
        with pytest.raises((SettingError, PositionError)):
            env.reset(seed=2, options=options)
    with pytest.raises(ActionError, match="numbered"):
        env.step_afterstate(-1)
    assert env.games.records.tobytes() == before
    play_out(env, info, random.Random(0))
    with pytest.raises(ActionError, match="has ended"):
        env.step(0)
    for options in {"reward": "gammons"}, {"illegal_action": "ignore"}, {"opponent": "nobody"}:
        with pytest.raises((SettingError, AgentError)):
            gymnasium.make(AGAINST, **options)


def test_bad_batches_corrupt_nothing():
    env = gymnasium.make_vec(SELF_PLAY, 2, illegal_action="raise")
    good = env.reset(options=OPENING)[1]["action_mask"][0].argmax()
    before = env.games.records.tobytes()
    for actions in [good], [[good, good]], [good, 156], [good, 0], [0.5, 1], [[1], [1, 2]], good:
        with pytest.raises(ActionError):
            env.step(actions)
    assert env.games.records.tobytes() == before


def test_rendering(capsys):
    frames = {}
    for mode in "ansi", "human", "rgb_array":
        env = gymnasium.make(SELF_PLAY, render_mode=mode)
        env.reset(options=OPENING)
        frames[mode] = env.render()
    assert "X to play 3 1" in frames["ansi"] and frames["ansi"] in capsys.readouterr().out
    env.step(6 * 8 + 2)
    assert frames["rgb_array"].shape == (432, 496, 3) and not np.array_equal(env.render(), frames["rgb_array"])


def test_numpy_numbers_seed_as_plain_ones_do():
    single, vector = gymnasium.make("tdgammon/Backgammon-v0"), gymnasium.make_vec("tdgammon/Backgammon-v0", np.int8(2))
    assert np.array_equal(single.reset(seed=np.uint8(255))[0], single.reset(seed=255)[0])
    for seed in np.uint8(255), np.array([255, 256]):
        assert np.array_equal(vector.reset(seed=seed)[0], vector.reset(seed=255)[0])
