"""The review of a match: one record for each move, and what they add up to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.agents.network import CubeAnalysis
from tdgammon.coach.ratings import PlayerReport
from tdgammon.coach.verdicts import CLOSE_CUBE, DEFAULT_JUDGE, Verdict, judge_action
from tdgammon.engine.match_equity import match_equity
from tdgammon.engine.prices import worth
from tdgammon.errors import MatchFileError
from tdgammon.formats.mat_writer import move_numbers
from tdgammon.formats.matches import FilePath, match_files, read_match
from tdgammon.game.match import Game, Match, Step
from tdgammon.luck import Roll, rolls_of
from tdgammon.parallel import in_order, thread_count, using_threads

# A glance may be this far out about the cube.
_WORTH_A_DEEPER_LOOK = CLOSE_CUBE + 0.08


class Move(NamedTuple):
    """A play, a double, an answer to one or a resignation. `number` is its line in a `.mat` file.

    `luck` is the mover's, and `standing` is player 0's after the move. Both are in points, or in a match in chances of
    winning it.
    """

    game: int
    number: int
    step: Step
    verdict: Verdict
    no_double: Verdict | None  # On rolling before a play, where a double came into question.
    luck: float | None
    standing: float

    @property
    def verdicts(self) -> list[Verdict]:
        return [self.no_double, self.verdict] if self.no_double else [self.verdict]


class Mistake(NamedTuple):
    game: int
    move: int
    verdict: Verdict


@dataclass
class Report:
    """`result` is what player 0 got: points, or the chance of the match, which is 0 or 1 once it is over."""

    match: Match
    judge: str
    moves: list[Move]
    players: list[PlayerReport]
    result: float
    result_without_luck: float

    @property
    def games(self) -> int:
        return len(self.match.games)

    @property
    def length(self) -> int:
        return self.match.length

    @property
    def scores(self) -> tuple[int, int]:
        return self.match.scores

    @property
    def mistakes(self) -> list[Mistake]:
        """From the worst down."""
        found = [Mistake(m.game, m.number, verdict) for m in self.moves for verdict in m.verdicts if verdict.is_mistake]
        return sorted(found, key=lambda mistake: -mistake.verdict.loss)

    def for_player(self, player: int, value: float) -> float:
        """A result or a standing of player 0's, as this player's."""
        return bool(self.length) - value if player else value


class _Task(NamedTuple):
    game: int
    number: int
    step: Step
    roll: Roll | None = None
    before_roll: Step | None = None


def _cube_is_in_question(roll: Roll) -> bool:
    glance = CubeAnalysis.from_values(roll.values.tolist(), roll.state.situation)
    return glance.no_double - glance.doubled < _WORTH_A_DEEPER_LOOK


def _tasks(number: int, game: Game, rolls: Iterator[Roll]) -> Iterator[_Task]:
    for index, (step, line) in enumerate(zip(game.steps, move_numbers(game), strict=True)):
        if step.action.play:
            roll = next(rolls)
            yield _Task(number, line, step, roll, game.steps[index - 1] if _cube_is_in_question(roll) else None)
        elif step.action.kind != "roll" and (step.action.kind != "resign" or _ended_the_game(game, index)):
            yield _Task(number, line, step)


def _ended_the_game(game: Game, index: int) -> bool:
    return game.is_over and index == len(game.steps) - 2


def _move(judge: NetworkAgent, task: _Task) -> Move | None:
    if not (verdict := judge_action(judge, *task.step)):
        return None
    unit, middle = worth(verdict.state.situations[0])
    standing = middle + unit * verdict.made.equity * (-1 if verdict.player else 1)
    no_double = task.before_roll and judge_action(judge, *task.before_roll)
    return Move(task.game, task.number, task.step, verdict, no_double, task.roll and task.roll.worth, standing)


def _before_and_after(game: Game, match: Match, last_standing: float | None) -> tuple[float, float]:
    """Player 0's standing at each end of a game. One that is unfinished stands as its last move left it."""
    if not match.length:
        return 0, game.state.points * (-1 if game.state.winner else 1) if game.is_over else last_standing or 0
    needs, crawford = [match.length - score for score in game.scores], game.first.situation.crawford
    before = match_equity(needs[0], needs[1], not crawford)
    if not game.is_over:
        return before, before if last_standing is None else last_standing
    mine, theirs = (match.length - score for score in game.final_scores)
    return before, match_equity(mine, theirs, min(needs) == 1)


def review_moves(match: Match, agent: object = DEFAULT_JUDGE, threads: int | None = None) -> Iterator[Move]:
    """Each move's record, in order, as soon as it is ready. What a file's notes name has none."""
    judge, threads = as_judge(agent), thread_count(threads)

    def tasks() -> Iterator[_Task]:
        for number, game in enumerate(match.games, 1):
            with using_threads(threads):
                rolls = rolls_of(game, judge.search)
            yield from _tasks(number, game, iter(rolls))

    return filter(None, in_order(lambda task: _move(judge, task), tasks(), threads))


def sum_up(match: Match, judge: str, moves: Iterable[Move]) -> Report:
    moves, players = list(moves), [PlayerReport(name) for name in match.names]
    for move in moves:
        player = players[move.verdict.player]
        player.luck += move.luck or 0
        for verdict in move.verdicts:
            player.count(verdict)
    standings = {move.game: move.standing for move in moves}
    ends = [_before_and_after(game, match, standings.get(number)) for number, game in enumerate(match.games, 1)]
    ends = ends or [(bool(match.length) / 2,) * 2]
    # Summing game by game keeps out whatever happened in games that a file leaves out.
    earned = ends[0][0] + sum(after - before for before, after in ends)
    result = ends[-1][1] if match.length else earned
    return Report(match, judge, moves, players, result, earned - players[0].luck + players[1].luck)


def analyze_match(match: Match, agent: object = DEFAULT_JUDGE, threads: int | None = None) -> Report:
    judge = as_judge(agent)
    return sum_up(match, judge.name, review_moves(match, judge, threads))


def analyze_files(
    paths: FilePath | Iterable[FilePath],
    agent: object = DEFAULT_JUDGE,
    threads: int | None = None,
    *,
    jacoby: bool | None = None,
    beavers: bool | None = None,
) -> Iterator[Report | MatchFileError]:
    """A report for each of `match_files` in turn, or the error that it raised, so that a bad file loses no other."""
    files, judge, threads = list(match_files(paths)), as_judge(agent), thread_count(threads)
    # With few files, the threads share out each one's decisions instead.
    across_files, across_games = (threads, 1) if len(files) >= threads else (1, threads)

    def analyze(path: FilePath) -> Report | MatchFileError:
        try:
            return analyze_match(read_match(path, jacoby=jacoby, beavers=beavers), judge, across_games)
        except MatchFileError as error:
            return error

    return in_order(analyze, files, across_files)
