"""Scoring one agent against another. Each run of dice is played from both seats, which cancels much of the luck."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgammon.agents import Agent, NetworkAgent, as_agent, as_judge
from tdgammon.agents.turns import decide
from tdgammon.engine.players import play_pairs
from tdgammon.engine.search import Search
from tdgammon.errors import check_whole
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.match import Game, Match
from tdgammon.game.position import Position, check_position
from tdgammon.game.situation import MAX_MATCH_LENGTH
from tdgammon.game.state import Phase, rolled
from tdgammon.interrupts import Stop, shared_interrupt
from tdgammon.intervals import Mean
from tdgammon.luck import rolls_of
from tdgammon.parallel import in_order, thread_count
from tdgammon.vectors import Array

MAX_GAMES = 10**9
LUCK_JUDGE = "expert"
_PAIRS_PER_TASK = 250
_SLOW_PAIRS_PER_TASK = 2
_GAMES_TO_TRUST_NO_RETAKES = 40
# A kernel cannot be interrupted, so a task has fewer pairs where the networks are large.
_PAIRS_TIMES_WEIGHTS = 2 * 10**7


@dataclass(frozen=True)
class Evaluation:
    """The agent's results. Each `ci95` is half the width of a 95% interval, or None where none could be trusted.

    With a `match_length`, every figure counts whole matches, each worth ±1. With `luck_subtracted`, the points are less
    the luck, and so is a rate of matches won. The other rates are as played.
    """

    agent: str
    opponent: str
    games: int
    points_per_game: float
    points_per_game_ci95: float | None
    win_rate: float
    win_rate_ci95: float | None
    gammon_rate: float
    backgammon_rate: float
    gammon_loss_rate: float
    backgammon_loss_rate: float
    cube: bool
    match_length: int
    seed: int
    luck_subtracted: bool = False


def play_game(game: Game, agents: tuple[Agent, Agent], stream: Array, stop: Stop | None = None) -> None:
    """Play a new game to its end, with dice from the stream."""
    while not game.is_over:
        if stop:
            stop.check()
        state = game.state
        action = decide(agents[state.actor], state)
        game.apply(action or rolled(state, roll(stream, state.phase is Phase.OPENING)))


def _luck(match: Match, player: int, judge: Search) -> float:
    """What the dice gave one player over the other: points, or in a match twice the chance of winning it."""
    rolls = [each for game in match.games for each in rolls_of(game, judge)]
    total = sum(each.worth * (1 if each.state.turn == player else -1) for each in rolls)
    return 2 * total if match.length else total


@dataclass(frozen=True)
class _Contest:
    agents: tuple[Agent, Agent]
    rules: Match
    seed: int
    starts: Sequence[Position]
    judge: Search | None

    def play(self, pair: int, seat: int, stop: Stop) -> tuple[int, int, int, float]:
        """One game or match, on `play_pairs`' dice: the agent's points, those without the cube, the takes, its luck."""
        match = replace(self.rules, games=[])
        for place, agent in enumerate(self.agents):
            agent.seed(self.seed, 3 * pair + 1 + place)
        while not match.games or (match.length and not match.is_over):
            # Each game has its own stream, so both seats meet the same dice even after games of unequal length.
            stream = new_stream(self.seed, 3 * pair + len(match.games) * 3 * MAX_GAMES)
            game = match.new_game(position=self.starts[pair % len(self.starts)] if self.starts else Position.start())
            play_game(game, self.agents[::-1] if seat else self.agents, stream, stop)
        end = game.state
        sign, luck = 1 if end.winner == seat else -1, _luck(match, seat, self.judge) if self.judge else 0.0
        if match.length:
            return sign, sign, 0, luck
        return sign * end.points, sign * max(-end.position.points, 1), end.situation.cube.bit_length() - 1, luck


def cube_is_tame(games: int, takes: int, retakes: int) -> bool:
    """Whether the cube is surely turned again after fewer than a third of the takes.

    Each turn doubles the stakes. Where turns follow one another more often, games too rare to have been seen decide the
    mean, and no interval drawn from those that were seen covers it.
    """
    return retakes + 2 * math.sqrt(retakes + 1) <= takes / 3 or (not retakes and games >= _GAMES_TO_TRUST_NO_RETAKES)


def _compiled_pairs_per_task(agents: tuple[Agent, Agent]) -> int:
    weights = sum(len(each.brain.network.layers.weights) for each in agents if isinstance(each, NetworkAgent))
    return min(1 + _PAIRS_TIMES_WEIGHTS // max(weights, 1), _PAIRS_PER_TASK)


def evaluate(
    agent: object,
    opponent: object = "pubeval",
    games: int = 10_000,
    *,
    seed: int = 0,
    threads: int | None = None,
    cube: bool = False,
    jacoby: bool = False,
    match_length: int = 0,
    subtract_luck: bool = False,
    starts: Sequence[Position] = (),
    on_progress: Callable[[int], object] | None = None,
) -> Evaluation:
    """Play `games` games, rounded up to whole pairs. The seed fixes the result, on any number of threads.

    Agents are strings or objects. Pairs begin from each of `starts` in turn, if any are given.
    `on_progress` is told how many more games have finished.
    """
    pairs = (check_whole("games", games, 1, MAX_GAMES) + 1) // 2
    seed, threads = check_whole("seed", seed, 0, MAX_SEED), thread_count(threads)
    agents = as_agent(agent), as_agent(opponent)
    match_length = check_whole("the match length", match_length, 0, MAX_MATCH_LENGTH)
    rules = Match((agents[0].name, agents[1].name), match_length, bool(cube or match_length), bool(jacoby))
    starts = list(starts)
    for start in starts:
        check_position(start).check_unfinished()
    contest = _Contest(agents, rules, seed, starts, as_judge(LUCK_JUDGE).search if subtract_luck else None)
    compiled = (
        not (rules.cube or starts or subtract_luck)
        and agents[0] is not agents[1]
        and all(each.player() for each in agents)
    )
    size = _compiled_pairs_per_task(agents) if compiled else _SLOW_PAIRS_PER_TASK

    def play(first: int) -> Sequence[Array]:
        numbers = range(first, min(first + size, pairs))
        if compiled:
            points = np.zeros((len(numbers), 2), np.int64)
            play_pairs(agents[0].player(), agents[1].player(), new_stream(), seed, first, points)  # type: ignore[arg-type]
            return points, points, np.zeros_like(points), np.zeros_like(points)
        return list(
            np.array([[contest.play(pair, seat, stop) for seat in (0, 1)] for pair in numbers]).transpose(2, 0, 1)
        )

    score = Mean((-1, 1) if match_length else None if cube else (-3, 3))
    wins, endings, takes, retakes = Mean((0, 1)), Counter[int](), 0, 0
    threads = threads if all(each.thread_safe for each in agents) else 1
    with shared_interrupt() as stop:
        for points, kinds, taken, luck in in_order(play, range(0, pairs, size), threads):
            score.add((points - luck).mean(axis=1))
            wins.add(((points > 0) - luck / 2 * (match_length > 0)).mean(axis=1))
            endings.update(kinds.ravel().tolist())
            takes, retakes = takes + int(taken.sum()), retakes + int(np.maximum(taken - 1, 0).sum())
            if on_progress:
                on_progress(points.size)

    def rate(*kinds: int) -> float:
        return sum(endings[kind] for kind in kinds) / (2 * pairs)

    return Evaluation(
        agent=agents[0].name,
        opponent=agents[1].name,
        games=2 * pairs,
        points_per_game=score.value,
        points_per_game_ci95=score.ci95 if score.bounds or cube_is_tame(2 * pairs, takes, retakes) else None,
        win_rate=wins.value,
        win_rate_ci95=wins.ci95,
        gammon_rate=rate(2, 3),
        backgammon_rate=rate(3),
        gammon_loss_rate=rate(-2, -3),
        backgammon_loss_rate=rate(-3),
        cube=rules.cube,
        match_length=match_length,
        seed=seed,
        luck_subtracted=bool(subtract_luck),
    )
