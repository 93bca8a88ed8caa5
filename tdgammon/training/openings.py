"""Where the expert's training games begin.

Self-play from the usual start seldom reaches backgames and long primes, though people steer for them.
So some games start from boards that lead there.
"""

from tdgammon.game.board import BAR, CHECKERS, START, THEIRS, Board, read_board, turned
from tdgammon.game.dice import below
from tdgammon.jit import helper, inline, kernel
from tdgammon.vectors import Array, lane, lane_numbers, store, where

STARTS = ("usual", "backgame", "prime")
USUAL, BACKGAME, PRIME = range(len(STARTS))
# Of every forty games, how many start in each unusual way.
_BACKGAMES, _PRIMES = 2, 1


@inline
def _with_checkers(board: Board, slot: int, count: int) -> Board:
    return where(lane_numbers(board) == slot, board + count, board)


@helper
def _scattered(board: Board, stream: Array, count: int, lowest: int, highest: int) -> Board:
    """Add checkers for the mover on free points in a range, or on the bar where a few tries find none."""
    for _ in range(count):
        place = BAR
        for _ in range(8):
            point = lowest + below(stream, highest - lowest + 1)
            if lane(board, THEIRS + BAR - point) == 0:
                place = point
        board = _with_checkers(board, place, 1)
    return board


@helper
def _sent_back(board: Board, stream: Array, count: int) -> Board:
    """Move some of the mover's checkers into the opponent's home board, as if they had been hit."""
    for _ in range(count):
        point = 1 + below(stream, 13)
        while lane(board, point) == 0:
            point = 1 + below(stream, 13)
        board = _scattered(_with_checkers(board, point, -1), stream, 1, 20, 24)
    return board


@helper
def _prime(stream: Array) -> Board:
    """The mover holds four to six points in a row, anywhere, with one to three opposing checkers behind them."""
    length, front, trapped = 4 + below(stream, 3), 2 + min(below(stream, 16), below(stream, 16)), 1 + below(stream, 3)
    slots = lane_numbers(read_board(START, 0))
    board = where((slots >= front) & (slots < front + length), 2, slots * 0)
    board = _scattered(turned(board), stream, trapped, BAR + 1 - front, 24)
    board = _scattered(board, stream, CHECKERS - trapped, 1, min(3 + below(stream, 10), BAR - front - length))
    return _scattered(turned(board), stream, CHECKERS - 2 * length, front, 24)


@inline
def _start(stream: Array, kind: int) -> Board:
    board = read_board(START, 0)
    if kind == BACKGAME:
        board = _sent_back(turned(_sent_back(board, stream, 2 + below(stream, 5))), stream, below(stream, 2))
    elif kind == PRIME:
        board = _prime(stream)
    return turned(board) if below(stream, 2) else board


@helper
def training_start(stream: Array) -> Board:
    draw = below(stream, 40)
    return _start(stream, BACKGAME if draw < _BACKGAMES else PRIME if draw < _BACKGAMES + _PRIMES else USUAL)


@kernel
def write_start(stream: Array, kind: int, board: Array) -> None:
    """Draw a start of one kind."""
    store(board, 0, _start(stream, kind))
