"""Games and matches stepped an action at a time, for the environments and for contests in lockstep.

One is a `GAME` record, and a batch is an array of them. Kernels that take `rows` touch only those records.
"""

from typing import Any

import numpy as np

from tdgammon.game.board import BAR, SLOTS, Board, points_won, read_board, turned
from tdgammon.game.dice import below, restart, roll
from tdgammon.game.hops import first_hops
from tdgammon.game.moves import moved
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, count_bits, load, lowest_bit, store

FACES = 6
ACTIONS = FACES * (BAR + 1)
PASS = 0
# With the cube there are four more. Each decision's first action is what an agent that knows no better takes.
ROLL, DOUBLE, TAKE, DROP, CUBE_ACTIONS = range(ACTIONS, ACTIONS + 5)
WORST_LOSS = 3
CENTRE = -1

# A game is waiting for `reset`, for the caller, or for the built-in opponent; or it has just ended.
UNSTARTED, TO_ACT, TO_REPLY, ENDED = range(4)
# What it is waiting for: a hop, a double or a roll, a take or a drop. With `open_dice`, also a roll or the opening one.
PLAYING, MAY_DOUBLE, DOUBLED, ROLLING, OPENING = range(5)
ILLEGAL_ACTIONS = ("lose", "raise", "random")
LOSE, RAISE, RANDOM = range(len(ILLEGAL_ACTIONS))

GAME = np.dtype(
    [
        ("board", np.int8, SLOTS),  # From the side of `player`, who is to act.
        *[(name, np.int32) for name in ("high_sources", "low_sources")],
        *[(name, np.int8) for name in ("status", "phase", "player", "high", "low", "hops_left")],
        *[(name, np.int8) for name in ("has_cube", "jacoby", "length", "crawford")],
        *[(name, np.int16) for name in ("cube", "owner", "cube_limit")],
        ("scores", np.int16, 2),
        # What the last step brought: the reward, the points of a game that it ended, and that game's kind of loss, as
        # ±1 to ±3. All are for whoever made the step. With an opponent, that is player 0.
        *[(name, np.int16) for name in ("reward", "points", "most_reward")],
        *[(name, np.int8) for name in ("ending", "illegal")],
        # With a `seat` of 1, the opening roll's first die is player 1's.
        *[(name, np.int8) for name in ("has_opponent", "on_illegal", "open_dice", "seat")],
        ("whole_plays", np.int8),  # Nobody plays a hop at a time, so the legal hops need not be found.
        ("stream", np.uint64, 1),  # The dice.
        ("games", np.int32),  # How many of this match have ended.
        ("choices", np.uint64, 2),  # Random choices, player 1's first. Kept apart so as not to disturb the dice.
        # With a `stream_gap`, each game's dice are a numbered stream of the seed, that far on from the last game's.
        *[(name, np.int64) for name in ("seed", "number", "stream_gap")],
        ("opening", np.int8, SLOTS),  # The board that each game opens from.
    ],
    align=True,
)
type GameRecord = Any


@inline
def _await(game: GameRecord, board: Board, phase: int) -> None:
    store(game.board, 0, board)
    game.phase, game.status = phase, TO_REPLY if game.has_opponent and game.player == 1 else TO_ACT
    game.hops_left = game.high = game.low = game.high_sources = game.low_sources = 0


@inline
def _find_hops(game: GameRecord, board: Board) -> None:
    game.high_sources, game.low_sources = first_hops(board, np.int64(game.high), np.int64(game.low))  # type: ignore[arg-type]


@helper
def _begin_play(game: GameRecord, board: Board, dice: tuple[int, int]) -> None:
    """The opening roll also decides who plays it."""
    if game.phase == OPENING:
        game.player = (dice[0] < dice[1]) != (game.seat == 1)
    double = dice[0] == dice[1]
    _await(game, board, PLAYING)
    game.high, game.low, game.hops_left = max(dice), 0 if double else min(dice), 4 if double else 2
    if not game.whole_plays:
        _find_hops(game, board)


@helper
def _roll(game: GameRecord, board: Board, phase: int) -> None:
    if game.open_dice:
        _await(game, board, phase)
    else:
        game.phase = phase
        _begin_play(game, board, roll(game.stream, phase == OPENING))


@inline
def _begin_turn(game: GameRecord, board: Board) -> None:
    """Nobody is asked about a double that is forbidden, or that could gain nothing."""
    may_double = game.has_cube and game.owner != 1 - game.player and not game.crawford and game.cube < game.cube_limit
    if may_double and (not game.length or game.scores[game.player] + game.cube < game.length):
        _await(game, board, MAY_DOUBLE)
    else:
        _roll(game, board, ROLLING)


@inline
def _open(game: GameRecord) -> None:
    if game.stream_gap:
        restart(game.stream, game.seed, game.number + game.games * game.stream_gap)
    game.player = 0
    _roll(game, load(game.opening, 0, SLOTS), OPENING)


@inline
def _clear_score(game: GameRecord) -> None:
    game.reward = game.points = game.ending = game.illegal = game.games = 0
    game.scores[0] = game.scores[1] = game.crawford = 0
    game.cube, game.owner = 1, CENTRE


@helper
def _end_game(game: GameRecord, board: Board, ending: int, forfeit: bool) -> None:
    """`board` and `ending` are for the side that has just acted. A forfeit loses a whole match."""
    multiple = 1 if game.jacoby and game.owner == CENTRE and not forfeit else abs(ending)
    winner = game.player if ending > 0 else 1 - game.player
    sign = 1 if winner == (0 if game.has_opponent else game.player) else -1
    game.points, game.ending = sign * multiple * game.cube, sign * abs(ending)
    game.games += 1
    if game.length:
        lead, score = max(game.scores[0], game.scores[1]), game.scores[winner] + multiple * game.cube
        game.scores[winner] = game.length if forfeit else min(score, game.length)
        if game.scores[winner] < game.length:
            game.crawford, game.cube, game.owner = lead < score == game.length - 1, 1, CENTRE
            _open(game)
            return
    game.reward = max(min(game.points, game.most_reward), -game.most_reward)
    if not game.has_opponent or game.player == 1:
        board, game.player = turned(board), 1 - game.player
    _await(game, board, PLAYING)
    game.status = ENDED


@helper
def end_turn(game: GameRecord, result: Board) -> None:
    """`result` is still seen by the side that has moved."""
    if points_won(result):
        _end_game(game, result, points_won(result), False)
    else:
        game.player = 1 - game.player
        _begin_turn(game, turned(result))


@inline
def plain_cube_action(game: GameRecord) -> int:
    """The first of a cube decision's two actions: the roll, or the take."""
    return ROLL if game.phase == MAY_DOUBLE else TAKE


@inline
def _is_legal(game: GameRecord, action: int) -> bool:
    if game.phase != PLAYING:
        return game.phase <= DOUBLED and 0 <= action - plain_cube_action(game) <= 1
    source, die = action // FACES, action % FACES + 1
    if action == PASS:
        return game.high_sources | game.low_sources == 0
    return (game.high_sources if die == game.high else game.low_sources if die == game.low else 0) >> source & 1 != 0


@inline
def both_sources(game: GameRecord) -> int:
    """The legal hops as one mask: the high die's sources, and above them the low die's."""
    return np.int64(game.high_sources) | np.int64(game.low_sources) << 32  # type: ignore[return-value]


@inline
def lowest_action(sources: int, high: int, low: int) -> int:
    return FACES * (lowest_bit(sources) & 31) + (low if lowest_bit(sources) >= 32 else high) - 1


@inline
def _random_action(game: GameRecord) -> int:
    if game.phase != PLAYING:
        return plain_cube_action(game) + below(game.choices, 2)
    both = both_sources(game)
    if not both:
        return PASS
    for _ in range(below(game.choices, count_bits(both))):
        both &= both - 1
    return lowest_action(both, game.high, game.low)


@helper
def apply(game: GameRecord, action: int) -> None:
    """Take a legal action."""
    board = load(game.board, 0, SLOTS)
    if action < ACTIONS:
        if action != PASS:
            die = action % FACES + 1
            board = moved(board, action // FACES, die)
            store(game.board, 0, board)
            game.high, game.low = game.low if game.low and die == game.high else game.high, 0
            game.hops_left -= 1
            if game.hops_left:
                _find_hops(game, board)
        if game.hops_left == 0 or game.high_sources == 0 or action == PASS:
            end_turn(game, board)
    elif action == ROLL:
        _roll(game, board, ROLLING)
    elif action == DOUBLE:
        game.player = 1 - game.player
        _await(game, turned(board), DOUBLED)
    elif action == TAKE:
        game.cube, game.owner, game.player = 2 * game.cube, game.player, 1 - game.player
        _roll(game, turned(board), ROLLING)
    else:
        _end_game(game, board, -1, False)


@helper
def act(game: GameRecord, action: int) -> None:
    """The caller's step, with an action that may be illegal."""
    game.points, game.illegal = 0, not _is_legal(game, action)
    if game.illegal and game.on_illegal == LOSE:
        _end_game(game, load(game.board, 0, SLOTS), -WORST_LOSS, True)
    else:
        apply(game, _random_action(game) if game.illegal else action)


@helper
def start_afresh(game: GameRecord) -> None:
    _clear_score(game)
    _open(game)


@inline
def refuses(game: GameRecord, action: int) -> bool:
    """Whether a game cannot be stepped with an action of its space."""
    return game.status != TO_ACT or (game.on_illegal == RAISE and not _is_legal(game, action))


@kernel
def start_games(
    games: Array, rows: Array, position: bytes, dice: tuple[int, int], score: tuple[int, int, int, int, int]
) -> None:
    """Begin with the opening roll or, given a position, with player 0 on roll there. Dice of 0 are yet to be rolled.

    `score` is the cube, its owner, each player's points, and whether it is the Crawford game.
    """
    for row in rows:
        game = games[row]
        _clear_score(game)
        game.cube, game.owner, game.scores[0], game.scores[1], game.crawford = score
        game.player, game.phase = 0, ROLLING
        if len(position) == 0:
            _open(game)
        elif dice[0]:
            _begin_play(game, load(position, 0, SLOTS), dice)
        else:
            _begin_turn(game, load(position, 0, SLOTS))


@kernel
def start_pairs(games: Array, seed: int, first_pair: int, stream_gap: int) -> None:
    """Begin some pairs of a contest, two records to each, on the streams that `play_pairs` would give them."""
    for index in range(len(games)):
        game = games[index]
        game.seed, game.number, game.stream_gap = seed, 3 * (first_pair + index // 2), stream_gap
        game.seat = index % 2
        for player in range(2):
            restart(game.stream, seed, game.number + 1 + player)
            game.choices[1 - player] = game.stream[0]
        start_afresh(game)


@kernel
def step_games(games: Array, actions: Array, space: int, restarts: bool) -> int:
    """Act in each game. With `restarts`, one that had ended starts afresh instead.

    Returns -1, or else changes nothing and returns the index of the first game that cannot take its action.
    """
    for index in range(len(games)):
        game, action = games[index], actions[index]
        if not 0 <= action < space or (refuses(game, action) and not (restarts and game.status == ENDED)):
            return index
    for index in range(len(games)):
        if games[index].status == ENDED:
            start_afresh(games[index])
        else:
            act(games[index], actions[index])
    return -1


@kernel
def try_action(games: Array, action: int) -> bool:
    """Act in a lone game, unless it refuses."""
    if refuses(games[0], action):
        return False
    apply(games[0], action)
    return True


@kernel
def apply_actions(games: Array, rows: Array, actions: Array) -> None:
    """Take a legal action in each."""
    for index in range(len(rows)):
        apply(games[rows[index]], actions[index])


@kernel
def apply_plays(games: Array, rows: Array, results: Array) -> None:
    """End each one's turn with a whole legal play. Its board in `results` has the other side on roll."""
    for index in range(len(rows)):
        end_turn(games[rows[index]], turned(read_board(results, index)))


@kernel
def apply_roll(games: Array, die: int, other_die: int) -> None:
    """Give the dice to a lone game that is waiting for them."""
    _begin_play(games[0], load(games[0].board, 0, SLOTS), (die, other_die))


@inline
def whole_roll(game: GameRecord) -> tuple[int, int]:
    """The dice of a play that has not been begun."""
    return np.int64(game.high), np.int64(game.low if game.low else game.high)  # type: ignore[return-value]


@kernel
def list_waiting(games: Array, status: int, playing: Array, deciding: Array) -> tuple[int, int]:
    """List the rows with this status that have checkers to move, and those at a cube decision. Returns how many."""
    plays = decisions = 0
    for row in range(len(games)):
        if games[row].status == status and games[row].phase == PLAYING:
            playing[plays] = row
            plays += 1
        elif games[row].status == status:
            deciding[decisions] = row
            decisions += 1
    return plays, decisions
