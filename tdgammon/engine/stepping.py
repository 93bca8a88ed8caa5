"""Games stepped a hop at a time, for the environments. One game is a `GAME` record, and a batch is an array of them."""

from typing import Any, TypeAlias

import numpy as np

from tdgammon.encoding.raw import RAW_INPUTS, encode_raw
from tdgammon.engine.players import Player, choose_row
from tdgammon.game.board import BAR, SLOTS, START, Board, points_won, read_board, turned
from tdgammon.game.dice import below, roll
from tdgammon.game.hops import first_hops
from tdgammon.game.moves import moved
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, count_bits, load, lowest_bit, store

FACES = 6
ACTIONS = FACES * (BAR + 1)
PASS = 0
OBSERVATION_SIZE = RAW_INPUTS + FACES
WORST_LOSS = 3

# A game is waiting for `reset`, for the caller, or for the built-in opponent; or it has just ended.
UNSTARTED, TO_ACT, TO_REPLY, ENDED = range(4)
ILLEGAL_ACTIONS = ("lose", "raise", "random")
LOSE, RAISE, RANDOM = range(len(ILLEGAL_ACTIONS))

GAME = np.dtype(
    [
        ("board", np.int8, SLOTS),  # From the side of `player`.
        ("stream", np.uint64, 1),  # The dice.
        ("choices", np.uint64, 1),  # Random choices, kept apart so that they do not disturb the dice.
        *[(name, np.int32) for name in ("status", "player", "high", "low", "hops_left", "high_sources", "low_sources")],
        # What the last step brought: points for whoever made it, and whether its action was illegal.
        *[(name, np.int32) for name in ("reward", "illegal")],
        # The rules. With an opponent, the caller is player 0.
        *[(name, np.int32) for name in ("has_opponent", "on_illegal", "most_reward")],
    ],
    align=True,
)
GameRecord: TypeAlias = Any


@inline
def _find_hops(game: GameRecord, board: Board) -> None:
    game.high_sources, game.low_sources = first_hops(board, game.high, game.low)


@helper
def _begin_turn(game: GameRecord, board: Board, dice: tuple[int, int]) -> None:
    double = dice[0] == dice[1]
    store(game.board, 0, board)
    game.high, game.low, game.hops_left = max(dice), 0 if double else min(dice), 4 if double else 2
    game.status = TO_REPLY if game.has_opponent and game.player == 1 else TO_ACT
    _find_hops(game, board)


@inline
def _end_game(game: GameRecord, board: Board, points: int) -> None:
    """`board` and `points` are for the side that has just moved."""
    points = max(min(points, game.most_reward), -game.most_reward)
    game.reward = -points if game.has_opponent and game.player == 1 else points
    if not game.has_opponent or game.player == 1:
        board, game.player = turned(board), 1 - game.player
    store(game.board, 0, board)
    game.status = ENDED
    game.hops_left = game.high = game.low = game.high_sources = game.low_sources = 0


@helper
def _end_turn(game: GameRecord, result: Board) -> None:
    if points_won(result):
        _end_game(game, result, points_won(result))
    else:
        game.player = 1 - game.player
        _begin_turn(game, turned(result), roll(game.stream, False))


@helper
def _open(game: GameRecord) -> None:
    dice = roll(game.stream, True)
    game.reward = game.illegal = 0
    game.player = dice[0] < dice[1]
    _begin_turn(game, read_board(START, 0), dice)


@inline
def _is_legal(game: GameRecord, action: int) -> bool:
    source, die = action // FACES, action % FACES + 1
    if action == PASS:
        return game.high_sources | game.low_sources == 0
    return (game.high_sources if die == game.high else game.low_sources if die == game.low else 0) >> source & 1 != 0


@inline
def _random_action(game: GameRecord) -> int:
    both = np.int64(game.high_sources) | np.int64(game.low_sources) << 32
    if not both:
        return PASS
    for _ in range(below(game.choices, count_bits(both))):
        both &= both - 1
    return FACES * (lowest_bit(both) & 31) + (game.low if lowest_bit(both) >= 32 else game.high) - 1


@helper
def _act(game: GameRecord, action: int) -> None:
    board = load(game.board, 0, SLOTS)
    game.illegal = not _is_legal(game, action)
    if game.illegal:
        if game.on_illegal == LOSE:
            _end_game(game, board, -WORST_LOSS)
            return
        action = _random_action(game)
    if action != PASS:
        die = action % FACES + 1
        board = moved(board, action // FACES, die)
        store(game.board, 0, board)
        game.high, game.low = game.low if game.low and die == game.high else game.high, 0
        game.hops_left -= 1
        _find_hops(game, board)
    if game.hops_left == 0 or game.high_sources == 0 or action == PASS:
        _end_turn(game, board)


@helper
def _observe(game: GameRecord, observation: Array, mask: Array) -> None:
    """Write the observation and the mask, which must start as zeros."""
    encode_raw(load(game.board, 0, SLOTS), observation)
    for face in range(1, FACES + 1):
        unplayed = (face == game.high) + (face == game.low)
        observation[RAW_INPUTS + face - 1] = unplayed if game.low else unplayed * game.hops_left
    mask[PASS] = game.high_sources | game.low_sources == 0
    for die, remaining in (game.high, np.int64(game.high_sources)), (game.low, np.int64(game.low_sources)):
        while remaining:
            mask[FACES * lowest_bit(remaining) + die - 1] = 1
            remaining &= remaining - 1


@kernel
def start_games(games: Array, position: bytes, die: int, other_die: int) -> None:
    """Begin with the opening roll or, given a position, with player 0 on roll there. Dice of 0 are rolled."""
    for game in games:
        if len(position) == 0:
            _open(game)
        else:
            game.reward = game.illegal = game.player = 0
            _begin_turn(game, load(position, 0, SLOTS), (die, other_die) if die else roll(game.stream, False))


@kernel
def first_refused(games: Array, actions: Array) -> int:
    """The index of the first game that cannot take its action, or -1. A game that has ended ignores its action."""
    for index in range(len(games)):
        game, action = games[index], actions[index]
        if not 0 <= action < ACTIONS or game.status == UNSTARTED or game.status == TO_REPLY:
            return index
        if game.status == TO_ACT and game.on_illegal == RAISE and not _is_legal(game, action):
            return index
    return -1


@kernel
def step_games(games: Array, actions: Array, observations: Array, masks: Array) -> int:
    """Act in each game, or restart it if it had ended. Observes those that need no reply, and counts those that do."""
    waiting = 0
    for index in range(len(games)):
        game = games[index]
        if game.status == ENDED:
            _open(game)
        else:
            _act(game, actions[index])
        if game.status == TO_REPLY:
            waiting += 1
        else:
            _observe(game, observations[index], masks[index])
    return waiting


@kernel
def step_game(games: Array, action: int, observation: Array, mask: Array) -> tuple[int, float, bool, int]:
    """`step_games` for one game, without restarts. Returns (status, reward, illegal, player). Status -1 refuses."""
    game = games[0]
    if game.status != TO_ACT or (game.on_illegal == RAISE and not _is_legal(game, action)):
        return -1, 0.0, False, 0
    _act(game, action)
    if game.status != TO_REPLY:
        _observe(game, observation, mask)
    return game.status, float(game.reward), game.illegal != 0, game.player


@kernel
def observe_games(games: Array, observations: Array, masks: Array) -> None:
    for index in range(len(games)):
        _observe(games[index], observations[index], masks[index])


@kernel
def reply_games(games: Array, opponent: Player, observations: Array, masks: Array) -> None:
    """Make the opponent's play in each game that waits for one, and observe it."""
    for index in range(len(games)):
        game = games[index]
        if game.status == TO_REPLY:
            opponent.stream[0] = game.choices[0]
            dice: Any = np.int64(game.high), np.int64(game.low if game.low else game.high)
            row = choose_row(opponent, load(game.board, 0, SLOTS), dice)
            game.choices[0] = opponent.stream[0]
            _end_turn(game, read_board(opponent.scorer.plays.boards, row))
            _observe(game, observations[index], masks[index])


@kernel
def finish_turn(games: Array, index: int, result: bytes) -> None:
    """End one game's turn with a whole play, whose `result` has the other side on roll."""
    _end_turn(games[index], turned(load(result, 0, SLOTS)))
