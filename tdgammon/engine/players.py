"""The players that run wholly inside kernels, at 0 plies and without the cube, and games between them."""

from dataclasses import dataclass

from tdgammon.engine.chances import money_stakes
from tdgammon.engine.choice import PLAYING_CUT, best_row
from tdgammon.engine.pubeval import pubeval_row
from tdgammon.engine.scorer import NO_BRAIN, Brain, Scorer, new_scorer
from tdgammon.game.board import SLOTS, START, Board, points_won, read_board, turned
from tdgammon.game.dice import below, new_stream, restart, roll
from tdgammon.game.moves import find_plays
from tdgammon.jit import helper, kernel
from tdgammon.spaces import Space
from tdgammon.vectors import Array, load

RANDOM, PUBEVAL, NETWORK = range(3)


@dataclass(frozen=True)
class Player(Space):
    """One thread's player. All kinds without a deep network share one type, and so their kernels."""

    kind: int
    scorer: Scorer
    stream: Array  # For random choices.


def new_player(kind: int, brain: Brain | None = None) -> Player:
    return Player(kind, new_scorer(brain or NO_BRAIN), new_stream())


@helper
def choose_row(player: Player, board: Board, dice: tuple[int, int]) -> int:
    """The row of the chosen play in `player.scorer.plays`."""
    if player.kind == NETWORK:
        return best_row(player.scorer, board, dice, money_stakes(), PLAYING_CUT)
    first, last = find_plays(player.scorer.plays, board, dice[0], dice[1])
    if player.kind == PUBEVAL:
        return pubeval_row(player.scorer.plays, board, first, last)
    return first + below(player.stream, last - first)


@kernel
def choose_hops(player: Player, position: bytes, die: int, other_die: int) -> int:
    return player.scorer.plays.hops[choose_row(player, load(position, 0, SLOTS), (die, other_die))]


@kernel
def play_pairs(agent: Player, opponent: Player, stream: Array, seed: int, first_pair: int, points: Array) -> None:
    """Play each pair's dice from both seats. `points[pair, seat]` gets what the agent won from that seat.

    Stream 3n of the seed has pair n's dice, and the next two have the random choices of the agent and the opponent.
    """
    for pair in range(len(points)):
        for seat in range(2):
            number = 3 * (first_pair + pair)
            restart(stream, seed, number)
            restart(agent.stream, seed, number + 1)
            restart(opponent.stream, seed, number + 2)
            board, dice = read_board(START, 0), roll(stream, True)
            agent_moves = (dice[0] > dice[1]) == (seat == 0)
            while True:
                if agent_moves:
                    board = read_board(agent.scorer.plays.boards, choose_row(agent, board, dice))
                else:
                    board = read_board(opponent.scorer.plays.boards, choose_row(opponent, board, dice))
                if points_won(board):
                    break
                board, dice, agent_moves = turned(board), roll(stream, False), not agent_moves
            points[pair, seat] = points_won(board) if agent_moves else -points_won(board)
