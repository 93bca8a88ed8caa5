"""The board as text, 45 columns wide. The side on roll is X, and moves from 24 down to 1."""

from collections import Counter

from tdgammon.game.board import BAR, OFF
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import CUBELESS, Owner, Situation

STACK = 5
_COLOURS = {"X": "\x1b[1;36m", "O": "\x1b[1;31m", ".": "\x1b[2m"}
_RESET = "\x1b[0m"


def _stack(symbol: str, count: int, moved: int, colour: bool) -> list[str]:
    """One point's cells from the edge inward. `moved` checkers have just arrived, or left if it is negative."""
    cells = []
    for height in range(1, STACK + 1):
        shown = str(count) if height == STACK < count else symbol if height <= count else " "
        arrived = min(count, STACK) - moved < height <= count
        left = count < height <= count - moved or (moved < 0 and height == STACK <= count)
        shown = "." if shown == " " and height == 1 and symbol == "." else shown
        cell = f"[{shown}]" if (arrived or left) and len(shown) == 1 else f"{shown:^3}"
        cells.append(f"{_COLOURS[symbol]}{cell}{_RESET}" if colour and cell.strip() else cell)
    return cells


def _status(symbol: str, name: str, position: Position, situation: Situation, colour: bool) -> str:
    facts = [f"{position.pips[0]} pips"]
    if position.mine[OFF]:
        facts.append(f"{position.mine[OFF]} off")
    if situation.length:
        facts.append(f"score {situation.my_score} of {situation.length}")
    if situation.owner is Owner.ME:
        facts.append(f"owns the {situation.cube}-cube")
    return f" {_COLOURS[symbol] + symbol + _RESET if colour else symbol}  {name}: {', '.join(facts)}"


def draw_board(
    position: Position,
    situation: Situation = CUBELESS,
    names: tuple[str, str] = ("on roll", "opponent"),
    *,
    last_play: Play | None = None,
    colour: bool = False,
) -> str:
    """The board with pip counts. Brackets mark where the opponent's `last_play` took checkers from and to."""
    mine, theirs, moved = position.mine, position.theirs, Counter[int]()
    for hop in last_play.hops if last_play else ():
        moved[hop.source] -= 1
        moved[hop.target] += 1

    def point(number: int) -> list[str]:
        if mine[number]:
            return _stack("X", mine[number], 0, colour)
        return _stack("O" if theirs[BAR - number] else ".", theirs[BAR - number], moved[BAR - number], colour)

    def half(numbers: range, bar: list[str]) -> list[str]:
        stacks = [point(number) for number in numbers]
        rows = ([stack[height] for stack in stacks] for height in range(STACK))
        body = [f" |{''.join(row[:6])}|{on_bar}|{''.join(row[6:])}|" for row, on_bar in zip(rows, bar, strict=True)]
        labels = [f"{number:>2} " for number in numbers]
        return [f"  {''.join(labels[:6])}     {''.join(labels[6:])}".rstrip(), f" +{'-' * 18}+---+{'-' * 18}+", *body]

    centre = "Crawford game" if situation.crawford else f"cube {situation.cube}" * (situation.owner is Owner.CENTRE)
    return "\n".join(
        [
            _status("O", names[1], position.turned(), situation.turned(), colour),
            *half(range(13, 25), _stack("X", mine[BAR], 0, colour)[::-1]),
            f" |{centre:^18}|BAR|{'':18}|",
            *half(range(12, 0, -1), _stack("O", theirs[BAR], moved[BAR], colour)[::-1])[::-1],
            _status("X", names[0], position, situation, colour),
        ]
    )
