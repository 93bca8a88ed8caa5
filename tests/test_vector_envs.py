"""The vector environments against Gymnasium's own vectors of single ones, and in other libraries' hands."""

import random

import gymnasium
import numpy as np
import pytest
import reference
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from tdgammon import Position, Situation, encode_positions
from tdgammon.errors import ActionError, PositionError, SettingError

AGAINST, SELF_PLAY = "tdgammon/Backgammon-v0", "tdgammon/BackgammonSelfPlay-v0"
MATCH, MATCH_SELF_PLAY = "tdgammon/BackgammonMatch-v0", "tdgammon/BackgammonMatchSelfPlay-v0"


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (SELF_PLAY, {"max_episode_steps": 40}),
        (MATCH_SELF_PLAY, {"match_length": 2, "illegal_action": "random"}),
        (MATCH, {"match_length": 0, "opponent": "classic", "max_episode_steps": 12}),
    ],
)
def test_every_way_to_reset_is_gymnasiums(env_id, options, mode):
    native = gymnasium.make_vec(env_id, 5, autoreset_mode=mode, **options)
    envs = native, gymnasium.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] is native.autoreset_mode is mode
    rng, (info, _), ends = random.Random(1), (env.reset(seed=5)[1] for env in envs), np.zeros(2, int)
    for _ in range(300):
        actions = [rng.choice(np.flatnonzero(mask)) if rng.random() > 0.02 else 155 for mask in info["action_mask"]]
        ours, theirs = (env.step(np.array(actions)) for env in envs)
        assert data_equivalence(ours, theirs, exact=True)
        info, over, ends = ours[-1], ours[2] | ours[3], ends + np.sum(ours[2:4], axis=1)
        if over.any() and mode is AutoresetMode.DISABLED:
            with pytest.raises(gymnasium.error.ResetNeeded, match=f"has ended in game {over.argmax()}"):
                native.step(actions)
        if (wanted := over if mode is AutoresetMode.DISABLED else np.arange(5) == rng.randrange(100)).any():
            seed = rng.choice([None, 9])
            (observations, info), (others, _) = (env.reset(seed=seed, options={"reset_mask": wanted}) for env in envs)
            assert np.array_equal(observations, others)
    assert ends[0] and bool(ends[1]) == ("max_episode_steps" in options)


def test_each_game_may_have_its_own_start():
    env, (first, second) = gymnasium.make_vec(MATCH_SELF_PLAY, 3), reference.random_decisions(2, seed=1)
    late = Situation(length=7, my_score=5)
    env.reset(options={"position": [first[0], second[0].id, None], "dice": [first[1], None, None], "situation": late})
    assert env.positions == [first[0], second[0], Position.start()] and env.situations[:2] == [late, late]
    assert [sorted(node.dice[:2]) for node in env.nodes[:2]] == [sorted(first[1]), []]
    env.reset(options={"dice": np.array([[6, 6], [2, 1], [4, 4]]), "reset_mask": np.array([False, True, False])})
    assert env.positions[:2] == [first[0], Position.start()] and env.nodes[1].dice == (2, 1)
    before = env.games.records.tobytes()
    for options in (
        {"position": [None]},
        {"position": [None, None, "x"]},
        {"dice": (1, 2, 3)},
        {"reset_mask": [1, 0, 0]},
        {"reset_mask": [True]},
    ):
        with pytest.raises((SettingError, PositionError)):
            env.reset(seed=1, options=options)
    assert env.games.records.tobytes() == before
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec(SELF_PLAY, 2).reset(options={"reset_mask": np.array([True, False])})
    for options in {"autoreset_mode": "later"}, {"max_episode_steps": 0}:
        with pytest.raises(SettingError):
            gymnasium.make_vec(SELF_PLAY, 2, **options)


@pytest.mark.parametrize(("env_id", "inputs"), [(SELF_PLAY, "raw"), (AGAINST, "features"), (MATCH_SELF_PLAY, "boards")])
@pytest.mark.bounds
def test_afterstates_are_those_of_single_environments(env_id, inputs):
    batch, singles = gymnasium.make_vec(env_id, 3), [gymnasium.make(env_id).unwrapped for _ in range(3)]
    batch.reset(seed=3), [env.reset(seed=3 + game) for game, env in enumerate(singles)]
    rng, ended, ends = np.random.default_rng(0), np.zeros(3, bool), 0
    for _ in range(150):
        after, steps = batch.afterstates(inputs), []
        rows = after.best(scores := rng.random(len(after)))
        for game, env in enumerate(singles):
            own, index = after.games == game, int(rows[game] - after.starts[game])
            assert index == scores[own].argmax()
            if ended[game]:
                assert own.sum() == 1
                steps.append((env.reset()[0], 0, False))
            elif env.dice:
                assert np.array_equal(after.inputs[own], env.afterstates(inputs))
                assert after.points[own].tolist() == [-play.result.points for play in env.legal_plays()]
                steps.append(env.step_afterstate(index)[:3])
            else:
                actions = env.node.legal_actions()
                on_roll = env.position if actions[0] == 156 else env.position.turned()
                assert np.array_equal(after.inputs[own], encode_positions([on_roll] * 2, inputs))
                steps.append(env.step(actions[index])[:3])
        *outcome, _, _ = batch.step_afterstates(rows)
        assert all(map(np.array_equal, outcome, zip(*steps, strict=True), strict=True))
        ends += (ended := outcome[2]).sum()
    assert ends


@pytest.mark.bounds
def test_afterstates_outgrow_their_first_room():
    scattered = Position.from_counts(dict.fromkeys(range(10, 25), 1), {24: 1})
    batch, wanted = gymnasium.make_vec(SELF_PLAY, 6), [play.result for play in scattered.legal_plays((1, 1))]
    batch.reset(options={"position": scattered, "dice": (1, 1)})
    boards = batch.afterstates("boards").inputs
    assert len(wanted) > 1000 and boards.tolist() == [[list(each.mine), list(each.theirs)] for each in wanted] * 6


def test_afterstates_refuse_what_would_corrupt_a_game():
    env = gymnasium.make_vec(SELF_PLAY, 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.afterstates()
    env.reset(options={"dice": (3, 1)})
    after, before = env.afterstates(), env.games.records.tobytes()
    after.starts[:] = 0
    for rows in [0, 0], [-1, 16], [0, 32], [0], [0.0, 16.0]:
        with pytest.raises(ActionError, match="rows"):
            env.step_afterstates(rows)
    for scores in np.zeros(31), np.full(32, np.nan):
        with pytest.raises(ActionError, match="score"):
            after.best(scores)
    assert env.games.records.tobytes() == before and after.best(np.zeros((32, 1))).tolist() == [0, 16]
    env.step([50, 50])
    with pytest.raises(ActionError, match="call afterstates"):
        env.step_afterstates([0, 16])
    with pytest.raises(ActionError, match="partly played in game 0"):
        env.afterstates()


def test_stable_baselines_gets_the_games_of_its_own_vector():
    masks_of = pytest.importorskip("sb3_contrib.common.maskable.utils").get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    from tdgammon.envs import sb3

    options, ends = {"match_length": 0, "max_episode_steps": 70}, set()
    envs = sb3.make_vec_env(MATCH, 4, 7, **options), make_vec_env(lambda: gymnasium.make(MATCH, **options), 4, 7)
    assert np.array_equal(*(env.reset() for env in envs))
    for _ in range(300):
        masks, others = map(masks_of, envs)
        ours, theirs = (env.step(masks.argmax(axis=1)) for env in envs)
        assert np.array_equal(masks, others) and data_equivalence(ours[:3], theirs[:3], exact=True)
        for mine, other in ((ours[3][game], theirs[3][game]) for game in np.flatnonzero(ours[2])):
            assert all(np.array_equal(mine[key], other[key]) for key in ("terminal_observation", "TimeLimit.truncated"))
            assert all(mine["episode"][key] == other["episode"][key] for key in "rl")
            ends.add(mine["TimeLimit.truncated"])
    assert ends == {False, True}


def test_torchrl_plays_only_legal_actions():
    envs = pytest.importorskip("torchrl.envs")
    import torch
    from torchrl.data import Binary, Composite

    batch = gymnasium.make_vec(MATCH, 4, match_length=0, autoreset_mode="Disabled", illegal_action="raise")
    env = envs.GymWrapper(batch, categorical_action_encoding=True)
    masks = Composite(action_mask=Binary(160, (4, 160), dtype=torch.bool), shape=(4,))
    env.set_info_dict_reader(envs.default_info_dict_reader(["action_mask"], spec=masks))
    steps = envs.TransformedEnv(env, envs.ActionMask()).rollout(300, break_when_any_done=False)["next"]
    assert steps["done"].any() and torch.equal(steps["reward"] != 0, steps["done"])
