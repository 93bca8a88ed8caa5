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
from tdgammon.luck import Roll, rolls_of
from tdgammon.parallel import in_order, thread_count, using_threads

DEFAULT_JUDGE = "expert@best"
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
    """The verdict on a checker play, or None if it was forced. A judge that rolls out does so to confirm an error."""
    assert action.dice
    ranked = judge.without_rollouts.rank(
        action.position, action.dice, action.situation, finalists=0, including=action.play
    )
    if len(ranked) == 1:
        return None
    if judge.rolls_out and ranked[0].play != action.play:
        ranked = judge.rank(action.position, action.dice, action.situation, finalists=0, including=action.play)
    chosen = next(each for each in ranked if each.play == action.play)
    scene, loss = Scene(action.position, action.situation, action.dice), max(ranked[0].equity - chosen.equity, 0)
    return Verdict(action.player, False, scene, str(chosen.play), str(ranked[0].play), loss)


def _cube_verdict(decision: CubeAnalysis, action: Action) -> Verdict:
    if action.kind in ("take", "drop"):
        equities = {"take": -decision.double_take, "drop": -1.0}
    else:
        equities = {"no double": decision.no_double, "double": decision.doubled}
    chosen, best = "no double" if action.kind == "play" else action.kind, max(equities, key=equities.__getitem__)
    scene = Scene(action.position, action.situation)
    return Verdict(action.player, True, scene, chosen, best, equities[best] - equities[chosen])


def judge_cube(judge: NetworkAgent, action: Action) -> Verdict | None:
    """The verdict on a double, a take or a drop. A play stands for not doubling before it, if that was a decision."""
    decision = judge.without_rollouts.cube_decision(action.position, action.situation)
    if action.kind == "play" and _margin(decision) >= CLOSE_CUBE:
        return None
    if judge.rolls_out and _cube_verdict(decision, action).loss >= _SMALLEST_MISTAKE:
        decision = judge.cube_decision(action.position, action.situation, confirm=True)
    return _cube_verdict(decision, action)


def _margin(decision: CubeAnalysis) -> float:
    return decision.no_double - decision.doubled


def _questions(game: Game, rolls: list[Roll]) -> Iterator[tuple[int, Action, bool]]:
    """What is to be judged: its move number, as a `.mat` file counts its lines, its action, and whether as a cube."""
    glances = (CubeAnalysis.from_values(values.tolist(), action.situation) for action, _, values in rolls)
    for index, action in enumerate(game.actions):
        move = (index + game.actions[0].player) // 2 + 1
        if not action.dice or (
            _margin(next(glances)) < _WORTH_A_DEEPER_LOOK and index and action.situation.cube_is_live
        ):
            yield move, action, True
        if action.dice:
            yield move, action, False


def analyze_match(match: Match, agent: object = DEFAULT_JUDGE, threads: int | None = None) -> Report:
    judge, threads = as_judge(agent), thread_count(threads)
    report = Report(len(match.games), match.length, match.scores, [PlayerReport(name) for name in match.names])

    def questions() -> Iterator[tuple[int, int, Action, bool]]:
        for number, game in enumerate(match.games, 1):
            with using_threads(threads):
                rolls = rolls_of(game, judge.search)
            for action, luck, _ in rolls:
                report.players[action.player].luck += luck
            yield from ((number, *question) for question in _questions(game, rolls))

    def answer(question: tuple[int, int, Action, bool]) -> Mistake | None:
        game, move, action, is_cube = question
        verdict = (judge_cube if is_cube else judge_play)(judge, action)
        return verdict and Mistake(game, move, verdict)

    for judged in filter(None, in_order(answer, questions(), threads)):
        report.players[judged.verdict.player].count(judged.verdict)
        if judged.verdict.loss >= _SMALLEST_MISTAKE:
            report.mistakes.append(judged)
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
    # With few files, the threads share out each one's decisions instead.
    across_files, across_games = (threads, 1) if len(files) >= threads else (1, threads)

    def analyze(path: Path) -> Report | MatchFileError:
        try:
            return analyze_match(read_match(path), judge, across_games)
        except MatchFileError as error:
            return error
        except OSError as error:
            return MatchFileError(f"{path}: {error.strerror}")

    return in_order(analyze, files, across_files)
