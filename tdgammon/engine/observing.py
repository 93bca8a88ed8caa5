"""What the side to act sees of a `GAME` record: its observation, and the mask of its legal actions."""

import numpy as np

from tdgammon.encoding.raw import RAW_INPUTS, TURN_INPUT, encode_raw
from tdgammon.engine.stepping import (
    ACTIONS,
    DOUBLED,
    ENDED,
    FACES,
    MAY_DOUBLE,
    PASS,
    PLAYING,
    TO_REPLY,
    GameRecord,
    act,
    both_sources,
    lowest_action,
    plain_cube_action,
    refuses,
)
from tdgammon.game.board import SLOTS
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, highest_bit, load

OBSERVATION_SIZE = RAW_INPUTS + FACES
# With the cube there are eight more values.
ASKED_TO_DOUBLE, ASKED_TO_TAKE, CUBE_LEVEL, MY_CUBE, THEIR_CUBE, MY_NEARNESS, THEIR_NEARNESS, CRAWFORD = range(
    OBSERVATION_SIZE, CUBE_OBSERVATION_SIZE := OBSERVATION_SIZE + 8
)
_LEVELS_TO_A_UNIT = 4


@inline
def _nearness(game: GameRecord, player: int) -> float:
    """One over the points still needed, which tells apart the scores that matter most. Money is endlessly far away."""
    return 1 / max(game.length - game.scores[player], 1) if game.length else 0.0


@helper
def _observe(game: GameRecord, observation: Array, mask: Array) -> None:
    """Write the observation, with the cube and the score if it has room, and the mask, which must start as zeros."""
    encode_raw(load(game.board, 0, SLOTS), observation)
    for face in range(1, FACES + 1):
        unplayed = (face == game.high) + (face == game.low)
        observation[RAW_INPUTS + face - 1] = unplayed if game.low else unplayed * game.hops_left
    if len(observation) > OBSERVATION_SIZE:
        me, doubled = game.player, game.phase == DOUBLED
        observation[TURN_INPUT], observation[TURN_INPUT + 1] = not doubled, doubled
        observation[ASKED_TO_DOUBLE], observation[ASKED_TO_TAKE] = game.phase == MAY_DOUBLE, doubled
        observation[CUBE_LEVEL] = highest_bit(np.int64(game.cube)) / _LEVELS_TO_A_UNIT
        observation[MY_CUBE], observation[THEIR_CUBE] = game.owner == me, game.owner == 1 - me
        observation[MY_NEARNESS], observation[THEIR_NEARNESS] = _nearness(game, me), _nearness(game, 1 - me)
        observation[CRAWFORD] = game.crawford
    if game.phase == PLAYING:
        mask[PASS] = game.high_sources | game.low_sources == 0
        remaining, high, low = both_sources(game), game.high, game.low
        while remaining:
            mask[np.uint64(lowest_action(remaining, high, low))] = 1
            remaining &= remaining - 1
    elif game.phase <= DOUBLED and len(mask) > ACTIONS:
        mask[plain_cube_action(game)] = mask[plain_cube_action(game) + 1] = 1


@kernel
def observe_games(games: Array, rows: Array, observations: Array, masks: Array) -> None:
    for index in range(len(rows)):
        _observe(games[rows[index]], observations[index], masks[index])


@kernel
def report_games(games: Array, rewards: Array, ended: Array, illegal: Array, players: Array, points: Array) -> None:
    """What the last step brought. numpy would go through the records once for each of these."""
    for index in range(len(games)):
        game = games[index]
        rewards[index], ended[index], illegal[index] = game.reward, game.status == ENDED, game.illegal
        players[index], points[index] = game.player, game.points


@kernel
def step_game(games: Array, action: int, observation: Array, mask: Array) -> tuple[int, float, bool, int, int]:
    """Step a lone game, and observe it unless a reply is due. An action of -1 only observes.

    Returns (status, reward, illegal, player, points). A status of -1 refuses the action.
    """
    game = games[0]
    if action >= 0:
        if refuses(game, action):
            return -1, 0.0, False, 0, 0
        act(game, action)
    if game.status != TO_REPLY:
        _observe(game, observation, mask)
    return game.status, float(game.reward), game.illegal != 0, game.player, game.points
