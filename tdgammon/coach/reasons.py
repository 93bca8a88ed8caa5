"""Why one choice is worse than another, in plain words, from their chances and the boards that they leave."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tdgammon.agents.network import Probabilities
from tdgammon.coach.verdicts import Candidate, Verdict
from tdgammon.game.board import BAR, HOME_SIZE, OFF
from tdgammon.game.dice import ROLLS
from tdgammon.game.position import Play, Position
from tdgammon.game.situation import Owner

_MOST_FEATURES = 2
_NOTABLE_CHANCE = 0.005
_NOTABLE_SHOTS = 2
_PRIME = 4
_KEY_POINTS = (5, 4, 7, 6, 3)  # In the order that players prize them.
_BACK = BAR - HOME_SIZE


def shots(position: Position) -> int:
    """Of the 36 rolls of the side on roll, those that can hit outside its home board, as players count shots."""
    if position.is_over or not position.in_contact:
        return 0
    return sum(
        1 + (die != other_die)
        for die, other_die in ROLLS.tolist()
        if any(
            hop.hit and hop.target > HOME_SIZE for play in position.legal_plays((die, other_die)) for hop in play.hops
        )
    )


class _Shape(NamedTuple):
    """What a play leaves, for the side that made it."""

    shots: int
    on_their_bar: int
    points: frozenset[int]
    prime: int
    at_the_back: int
    outside: int
    off: int
    buried: int

    @classmethod
    def after(cls, play: Play) -> _Shape:
        result = play.result
        mine = result.theirs
        runs = groupby(mine[point] > 1 for point in range(1, BAR))
        return cls(
            shots(result),
            result.mine[BAR],
            frozenset(point for point in range(1, BAR) if mine[point] > 1),
            max((len(list(run)) for held, run in runs if held), default=0),
            sum(mine[_BACK:]),
            sum(mine[HOME_SIZE + 1 :]),
            mine[OFF],
            sum(mine[1:3]),
        )


def _count(number: int, words: str, thing: str) -> str:
    return f"{number} {words} {thing}{'s' * (number != 1)}"


def _contact_faults(made: _Shape, best: _Shape, before: tuple[int, ...]) -> Iterator[str]:
    if made.on_their_bar < best.on_their_bar:
        yield "misses a hit"
    if made.shots >= best.shots + _NOTABLE_SHOTS:
        yield f"leaves {_count(made.shots - best.shots, 'more', 'shot')}"
    lacking = best.points - made.points
    if made.prime < best.prime >= _PRIME:
        yield f"blocks with {made.prime} points in a row, not {best.prime}"
    elif point := next((point for point in _KEY_POINTS if point in lacking), None):
        yield f"{'gives up' if before[point] > 1 else 'does not make'} the {point}-point"
    if (anchor := min((point for point in lacking if _BACK - 1 <= point < BAR - 2), default=None)) is not None:
        yield f"{'gives up' if before[anchor] > 1 else 'does not make'} the anchor on the {anchor}-point"
    if made.at_the_back > best.at_the_back:
        yield f"leaves {_count(made.at_the_back - best.at_the_back, 'more', 'checker')} at the back"
    if made.buried > best.buried and made.outside:
        yield f"buries {_count(made.buried - best.buried, 'more', 'checker')} deep in the home board"


def _board_faults(play: Play, better: Play) -> Iterator[str]:
    made, best = _Shape.after(play), _Shape.after(better)
    if play.result.in_contact or better.result.in_contact:
        yield from _contact_faults(made, best, play.position.mine)
    elif made.outside > best.outside:
        yield f"brings {_count(made.outside - best.outside, 'fewer', 'checker')} home"
    if made.off < best.off:
        yield f"bears off {_count(best.off - made.off, 'fewer', 'checker')}"


def _share(chance: float) -> str:
    return f"{chance:.0%}" if chance >= 0.0195 else f"{chance:.1%}"


def _chance_faults(made: Probabilities, best: Probabilities, gammons_count: bool) -> list[str]:
    """The gaps that matter, largest first. A game won is worth about two gammons."""
    gaps = [(2, best.win - made.win, "wins {} fewer games")]
    if gammons_count:
        gaps += [(1, best.gammon - made.gammon, "wins {} fewer gammons")]
        gaps += [(1, made.lose_gammon - best.lose_gammon, "loses {} more gammons")]
    gaps.sort(key=lambda each: -each[0] * each[1])
    least = min(_NOTABLE_CHANCE, max(gaps[0][1], 0.0005))
    return [words.format(_share(gap)) for _, gap, words in gaps[:2] if gap >= least]


def _listed(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _play_reason(verdict: Verdict, made: Candidate, best: Candidate) -> str:
    assert made.ranked and best.ranked
    situation = verdict.state.situation
    needs = situation.length - min(situation.my_score, situation.their_score)
    faults = list(_board_faults(made.ranked.play, best.ranked.play))[:_MOST_FEATURES]
    faults += _chance_faults(made.probabilities, best.probabilities, not 0 < needs <= situation.cube)
    otherwise = (
        "is nearly as good"
        if situation.owner is Owner.NOBODY
        else "has much the same chances, but less use of the cube"
    )
    return _listed(faults or [otherwise])


def _cube_reason(verdict: Verdict, made: Candidate, best: Candidate) -> str:
    chances = best.probabilities
    wins = f"{chances.win:.0%} wins"
    ahead = f"{wins} and {chances.gammon:.0%} gammons" if chances.gammon >= 0.05 else wins
    behind = f"{wins} and {chances.lose_gammon:.0%} gammon losses" if chances.lose_gammon >= 0.05 else wins
    score = " at this score" * bool(verdict.state.situation.length)
    match made.choice, best.choice:
        case "no double", _:
            then = "the opponent should pass" if best.equity >= 1 else "the opponent may take, but at twice the stakes"
            return f"misses a double: with {ahead}{score}, {then}"
        case "double", _ if best.equity > 1:
            return f"cashes a game that is too good: with {ahead}, playing on is worth more than one point"
        case "double", _:
            return f"comes too early: {ahead} are too few{score} to give the opponent the cube"
        case _, "drop":
            return f"risks too much: with only {behind}{score}, passing loses less"
        case _, "beaver" | "raccoon":
            return f"misses a {best.choice}: with {wins} and the cube as it lies, you are the favourite"
        case "drop", _:
            return f"gives up too soon: with {behind}{score}, playing on loses less than the pass"
        case _:
            return f"doubles the stakes as the underdog, with {behind}"


def reason(verdict: Verdict, made: Candidate | None = None) -> str:
    """What is wrong with the choice made, or with another candidate, beside the best. It follows the word "It"."""
    made, best = made or verdict.made, verdict.candidates[0]
    if verdict.topic == "plays":
        return _play_reason(verdict, made, best)
    if verdict.topic != "resignations":
        return _cube_reason(verdict, made, best)
    if best.probabilities.win >= _NOTABLE_CHANCE:
        return f"gives up a game that still had {_share(best.probabilities.win)} wins"
    return f"gives more than the game would have cost: a gammon was {best.probabilities.lose_gammon:.0%} likely"
