"""Judging what players did: the equity that each decision gave up, and the luck of each roll."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.agents.network import CubeAnalysis
from tdgammon.errors import MatchFileError
from tdgammon.game.ids import Scene
from tdgammon.game.match import Action, Game, Match
from tdgammon.game.matfile import read_match
from tdgammon.game.position import Dice
from tdgammon.parallel import in_order, thread_count

DEFAULT_JUDGE = "expert@2"
BLUNDER = 0.08
# Not doubling counts as a decision only when doubling would cost less than this. GNU Backgammon draws a like line.
CLOSE_CUBE = 0.16
_WORTH_A_DEEPER_LOOK = 0.25
_SMALLEST_MISTAKE = 0.0005


class Verdict(NamedTuple):
    """One decision. The loss is in points per unit of the cube."""

    player: int
    is_cube: bool
    scene: Scene
    chosen: str
    best: str
    loss: float


class Mistake(NamedTuple):
    game: int
    move: int
    verdict: Verdict


def _rate(loss: float, decisions: int) -> float:
    return 1000 * loss / decisions if decisions else 0.0


@dataclass
class PlayerReport:
    """Error rates are thousandths of a point lost a decision. Forced plays and obvious cubes are not decisions."""

    name: str
    checker_decisions: int = 0
    checker_loss: float = 0.0
    cube_decisions: int = 0
    cube_loss: float = 0.0
    blunders: int = 0
    luck: float = 0.0

    @property
    def error_rate(self) -> float:
        return _rate(self.checker_loss + self.cube_loss, self.checker_decisions + self.cube_decisions)

    @property
    def checker_error_rate(self) -> float:
        return _rate(self.checker_loss, self.checker_decisions)

    @property
    def cube_error_rate(self) -> float:
        return _rate(self.cube_loss, self.cube_decisions)

    def count(self, verdict: Verdict) -> None:
        if verdict.is_cube:
            self.cube_decisions += 1
            self.cube_loss += verdict.loss
        else:
            self.checker_decisions += 1
            self.checker_loss += verdict.loss
        self.blunders += verdict.loss >= BLUNDER


@dataclass
class Report:
    """A match's analysis, with its mistakes from the worst down."""

    games: int
    length: int
    scores: tuple[int, int]
    players: list[PlayerReport]
    mistakes: list[Mistake] = field(default_factory=list)


def judge_play(judge: NetworkAgent, action: Action) -> Verdict | None:
    """The verdict on a checker play, or None if it was forced."""
    assert action.dice
    ranked = judge.rank(action.position, action.dice, action.situation, finalists=0, including=action.play)
    if len(ranked) == 1:
        return None
    chosen = next(each for each in ranked if each.play == action.play)
    scene, loss = Scene(action.position, action.situation, action.dice), max(ranked[0].equity - chosen.equity, 0)
    return Verdict(action.player, False, scene, str(chosen.play), str(ranked[0].play), loss)


def judge_cube(decision: CubeAnalysis, action: Action) -> Verdict:
    """The verdict on a double, a take or a drop. A play stands for the decision not to double before it."""
    if action.kind in ("take", "drop"):
        equities = {"take": -decision.double_take, "drop": -1.0}
    else:
        equities = {"no double": decision.no_double, "double": min(decision.double_take, 1)}
    chosen, best = "no double" if action.kind == "play" else action.kind, max(equities, key=equities.__getitem__)
    scene = Scene(action.position, action.situation)
    return Verdict(action.player, True, scene, chosen, best, equities[best] - equities[chosen])


def luck_of(action: Action, by_roll: dict[Dice, float], opening: bool) -> float:
    """How much better a play's roll was than the mean of those that could have come. No opening roll is a double."""
    assert action.dice
    ways = {dice: 2 if dice[0] != dice[1] else int(not opening) for dice in by_roll}
    mean = sum(by_roll[dice] * count for dice, count in ways.items()) / sum(ways.values())
    return by_roll[max(action.dice), min(action.dice)] - mean


def _margin(decision: CubeAnalysis) -> float:
    return decision.no_double - min(decision.double_take, 1)


def _judge_game(judge: NetworkAgent, game: Game) -> tuple[list[tuple[int, Verdict]], list[float]]:
    """The verdicts with their move numbers, as a `.mat` file counts its lines, and each player's luck."""
    verdicts, luck = [], [0.0, 0.0]
    for index, action in enumerate(game.actions):
        move, position, situation = (index + game.actions[0].player) // 2 + 1, action.position, action.situation
        if action.kind == "double":
            decision = judge.cube_decision(position, situation)
        if not action.dice:
            verdicts.append((move, judge_cube(decision, action)))
            continue
        glance, by_roll = judge.roll_equities(position, situation)
        luck[action.player] += luck_of(action, by_roll, opening=not index)
        if index and situation.cube_is_live and _margin(glance) < _WORTH_A_DEEPER_LOOK:
            decision = judge.cube_decision(position, situation)
            if _margin(decision) < CLOSE_CUBE:
                verdicts.append((move, judge_cube(decision, action)))
        if verdict := judge_play(judge, action):
            verdicts.append((move, verdict))
    return verdicts, luck


def analyze_match(match: Match, agent: object = DEFAULT_JUDGE, threads: int | None = None) -> Report:
    judge = as_judge(agent)
    report = Report(len(match.games), match.length, match.scores, [PlayerReport(name) for name in match.names])
    judged = in_order(
        lambda game: _judge_game(judge, game), match.games, min(thread_count(threads), len(match.games) or 1)
    )
    for number, (verdicts, luck) in enumerate(judged, 1):
        for move, verdict in verdicts:
            report.players[verdict.player].count(verdict)
            if verdict.loss >= _SMALLEST_MISTAKE:
                report.mistakes.append(Mistake(number, move, verdict))
        for player, amount in zip(report.players, luck, strict=True):
            player.luck += amount
    report.mistakes.sort(key=lambda mistake: -mistake.verdict.loss)
    return report


def analyze_files(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    agent: object = DEFAULT_JUDGE,
    threads: int | None = None,
) -> Iterator[Report | MatchFileError]:
    """A report for each `.mat` file in turn, or the error that it raised, so that a bad file loses no other."""
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    judge, threads = as_judge(agent), thread_count(threads)
    # With few files, the threads share out each one's games instead.
    across_files, across_games = (threads, 1) if len(files) >= threads else (1, threads)

    def analyze(path: Path) -> Report | MatchFileError:
        try:
            return analyze_match(read_match(path), judge, across_games)
        except MatchFileError as error:
            return error
        except OSError as error:
            return MatchFileError(f"{path}: {error.strerror}")

    return in_order(analyze, files, across_files)
