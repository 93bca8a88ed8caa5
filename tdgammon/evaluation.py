"""Scoring one agent against another. Each run of dice is played from both seats, which cancels much of the luck."""

import math
import secrets
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from tdgammon.agents import Agent, NetworkAgent, PolicyAgent, ValueAgent, as_agent, as_judge
from tdgammon.agents.lockstep import is_quick_in_batches, take_turns
from tdgammon.agents.turns import decide
from tdgammon.encoding.positions import boards_of
from tdgammon.engine.players import play_pairs
from tdgammon.engine.records import new_games
from tdgammon.engine.search import Search
from tdgammon.engine.stepping import ENDED, TO_ACT, TO_REPLY, start_pairs
from tdgammon.errors import SettingError, check_whole
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.match import Game, Match
from tdgammon.game.position import Position, check_position
from tdgammon.game.situation import MAX_CUBE, MAX_MATCH_LENGTH
from tdgammon.game.state import Phase, rolled
from tdgammon.intervals import Mean
from tdgammon.luck import rolls_of
from tdgammon.parallel import in_order, stop_if_abandoned, thread_count
from tdgammon.vectors import Array

MAX_GAMES = 10**9
LUCK_JUDGE = "expert"
_PAIRS_PER_TASK = 250
_SLOW_PAIRS_PER_TASK = 2
_PAIRS_FOR_A_FUNCTION = 2500  # So that a user's function gets large batches.
# Each game of a match has its own stream, so both seats meet the same dice even after games of unequal length.
_STREAM_GAP = 3 * MAX_GAMES
_GAMES_TO_TRUST_NO_RETAKES = 40
# Where each side thinks itself far ahead, they redouble at every turn. One such game would outweigh thousands.
_MONEY_CUBE_LIMIT = 64
# A kernel cannot be interrupted, so a task has fewer pairs where the networks are large.
_PAIRS_TIMES_WEIGHTS = 2 * 10**7
# Results are summed in blocks of this many pairs, so that the cut into tasks cannot change the rounding.
_PAIRS_PER_SUM = 4096

# One game or match, for the agent. A match has ±1 for `points` and for `ending`, and no `takes`.
GAME_RESULT = np.dtype(
    [
        ("points", np.int32),  # As played, with the cube.
        ("ending", np.int8),  # ±1, ±2 for a gammon, ±3 for a backgammon.
        ("takes", np.int8),
        ("luck", np.float64),  # In the units of `points`. 0 unless it is to be subtracted.
    ]
)
OrderedMap = Callable[[Callable[[range], Array], Iterable[range]], Iterable[Array]]


@dataclass(frozen=True)
class Evaluation:
    """The agent's results. Each `ci95` is half the width of a 95% interval, or None where none could be trusted.

    With a `match_length`, every figure counts whole matches, each worth ±1. With `luck_subtracted`, the points are less
    the luck, and so is a rate of matches won. The other rates are as played. With `keep_results`, `results` has a
    `GAME_RESULT` for each pair and seat.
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
    results = None  # type: Array | None  # Not a field, so that `asdict` stays plain figures.


def play_game(game: Game, agents: tuple[Agent, Agent], stream: Array) -> None:
    """Play a new game to its end, with dice from the stream."""
    while not game.is_over:
        stop_if_abandoned()
        state = game.state
        action = decide(agents[state.actor], state)
        game.apply(action or rolled(state, roll(stream, state.phase is Phase.OPENING)))


def _luck(match: Match, player: int, judge: Search, agents: tuple[Agent, Agent]) -> float:
    """What the dice gave one player over the other: points, or in a match twice the chance of winning it."""
    # A second ply halves the variance that is left, which pays only where the games themselves are as slow.
    plies = 2 if all(each.plies in (2, 3) for each in agents) else 1
    rolls = [each for game in match.games for each in rolls_of(game, judge, plies)]
    total = sum(each.worth * (1 if each.state.turn == player else -1) for each in rolls)
    return 2 * total if match.length else total


class _Players(NamedTuple):
    agents: tuple[Agent, Agent]
    judge: Search | None


@lru_cache(maxsize=2)
def _received(key: int) -> dict[str, _Players]:
    """Shared by the copies of one contest that reach a process, so that it loads their agents once."""
    return {}


@dataclass(frozen=True, eq=False)
class Contest:
    """Two agents and the rules, as `evaluate` takes them. With agents given by name it pickles."""

    agent: object
    opponent: object = "pubeval"
    seed: int = 0
    cube: bool = False
    jacoby: bool = False
    match_length: int = 0
    subtract_luck: bool = False
    starts: Sequence[Position] = ()
    _key: int = field(default_factory=partial(secrets.randbits, 128), init=False, repr=False)
    _loaded: dict[str, _Players] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        length = check_whole("the match length", self.match_length, 0, MAX_MATCH_LENGTH)
        vars(self).update(
            seed=check_whole("seed", self.seed, 0, MAX_SEED),
            cube=bool(self.cube or length),
            jacoby=bool(self.jacoby),
            match_length=length,
            subtract_luck=bool(self.subtract_luck),
            starts=tuple(self.starts),
        )
        self._new_match()
        for start in self.starts:
            check_position(start).check_unfinished()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _loaded=_received(state["_key"]))

    @property
    def _players(self) -> _Players:
        if not self._loaded:
            agents = as_agent(self.agent), as_agent(self.opponent)
            self._loaded["players"] = _Players(agents, as_judge(LUCK_JUDGE).search if self.subtract_luck else None)
        return self._loaded["players"]

    @property
    def agents(self) -> tuple[Agent, Agent]:
        return self._players.agents

    @property
    def _is_compiled(self) -> bool:
        plain = not (self.cube or self.starts or self.subtract_luck)
        return plain and self.agents[0] is not self.agents[1] and all(each.player() for each in self.agents)

    @property
    def _is_in_lockstep(self) -> bool:
        """Luck is worked out from a game's record, which only play by turns keeps."""
        return not self.subtract_luck and all(map(is_quick_in_batches, self.agents))

    @property
    def pairs_per_task(self) -> int:
        """Enough to be worth a call, and few enough to take a moment."""
        if not (self._is_compiled or self._is_in_lockstep):
            return _SLOW_PAIRS_PER_TASK
        weights = sum(len(each.brain.network.layers.weights) for each in self.agents if isinstance(each, NetworkAgent))
        pairs = min(1 + _PAIRS_TIMES_WEIGHTS // max(weights, 1), _PAIRS_PER_TASK)
        if any(isinstance(each, ValueAgent | PolicyAgent) for each in self.agents):
            pairs = _PAIRS_FOR_A_FUNCTION
        return max(pairs // (1 + self.match_length // 3), 1)

    def _new_match(self) -> Match:
        limit = _MONEY_CUBE_LIMIT if self.cube and not self.match_length else MAX_CUBE
        return Match(("agent", "opponent"), self.match_length, self.cube, self.jacoby, cube_limit=limit)

    def _play_in_lockstep(self, pairs: range, results: Array) -> None:
        """All the games at once, with the agent as player 0 in each."""
        games = new_games(results.size, self._new_match().situation())
        games["has_opponent"] = True
        games["whole_plays"] = not any(isinstance(each, PolicyAgent) for each in self.agents)
        if self.starts:
            games["opening"] = boards_of(self.starts[pair % len(self.starts)] for pair in pairs).repeat(2, axis=0)
        start_pairs(games, self.seed, pairs.start, _STREAM_GAP)
        ends = results.reshape(-1)
        while (games["status"] != ENDED).any():
            stop_if_abandoned()
            for agent, status in zip(self.agents, (TO_ACT, TO_REPLY), strict=True):
                take_turns(agent, games, status, not self.cube)
        ends["points"], ends["ending"] = games["reward"], games["reward" if self.match_length else "ending"]
        ends["takes"] = 0 if self.match_length else np.log2(games["cube"]).round()

    def _play_by_turns(self, pair: int, seat: int) -> tuple[int, int, int, float]:
        """One `GAME_RESULT`, on `play_pairs`' dice."""
        match, (agents, judge) = self._new_match(), self._players
        for place, agent in enumerate(agents):
            agent.seed(self.seed, 3 * pair + 1 + place)
        while not match.games or (match.length and not match.is_over):
            stream = new_stream(self.seed, 3 * pair + len(match.games) * _STREAM_GAP)
            game = match.new_game(position=self.starts[pair % len(self.starts)] if self.starts else Position.start())
            play_game(game, agents[::-1] if seat else agents, stream)
        end = game.state
        sign, luck = 1 if end.winner == seat else -1, _luck(match, seat, judge, agents) if judge else 0.0
        if match.length:
            return sign, sign, 0, luck
        return sign * end.points, sign * max(-end.position.points, 1), end.situation.cube.bit_length() - 1, luck


def play_contest(contest: Contest, pairs: range) -> Array:
    """A `GAME_RESULT` [pair, seat] for each of these pairs of games. The rest of the range does not change it."""
    if not isinstance(pairs, range) or pairs.step != 1 or not 0 <= pairs.start <= pairs.stop <= MAX_GAMES // 2:
        raise SettingError(f"pairs must be a range from 0 to {MAX_GAMES // 2:,} without gaps, not {pairs!r:.60}")
    results, size = np.zeros((len(pairs), 2), GAME_RESULT), contest.pairs_per_task
    for at in range(0, len(pairs), size):
        stop_if_abandoned()
        part, into = pairs[at : at + size], results[at : at + size]
        if contest._is_compiled:
            points, players = np.zeros(into.shape, np.int64), [each.player() for each in contest.agents]
            play_pairs(players[0], players[1], new_stream(), contest.seed, part.start, points)  # type: ignore[arg-type]
            into["points"] = into["ending"] = points
        elif contest._is_in_lockstep:
            contest._play_in_lockstep(part, into)
        else:
            into[:] = [[contest._play_by_turns(pair, seat) for seat in (0, 1)] for pair in part]
    return results


def cube_is_tame(games: int, takes: int, retakes: int) -> bool:
    """Whether the cube is surely turned again after fewer than a third of the takes.

    Each turn doubles the stakes. Where turns follow one another more often, games too rare to have been seen decide the
    mean, and no interval drawn from those that were seen covers it.
    """
    return retakes + 2 * math.sqrt(retakes + 1) <= takes / 3 or (not retakes and games >= _GAMES_TO_TRUST_NO_RETAKES)


def _in_blocks(parts: Iterable[Array]) -> Iterator[Array]:
    waiting, count = [np.zeros((0, 2), GAME_RESULT)], 0
    for part in parts:
        waiting.append(part)
        if (count := count + len(part)) >= _PAIRS_PER_SUM:
            *blocks, rest = np.split(np.concatenate(waiting), range(_PAIRS_PER_SUM, count + 1, _PAIRS_PER_SUM))
            yield from blocks
            waiting, count = [rest], len(rest)
    yield np.concatenate(waiting)


def score_contest(contest: Contest, parts: Iterable[Array], keep_results: bool = False) -> Evaluation:
    """The figures of some arrays from `play_contest`, taken in order."""
    score = Mean((-1, 1) if contest.match_length else None if contest.cube else (-3, 3))
    wins, endings, takes, retakes, kept = Mean((0, 1)), Counter[int](), 0, 0, []
    for block in _in_blocks(parts):
        points, luck, taken = block["points"], block["luck"], block["takes"]
        score.add((points - luck).mean(axis=1))
        wins.add(((points > 0) - luck / 2 * (contest.match_length > 0)).mean(axis=1))
        endings.update(block["ending"].ravel().tolist())
        takes, retakes = takes + int(taken.sum()), retakes + int(np.maximum(taken - 1, 0).sum())
        kept += [block] * keep_results
    if not (games := 2 * score.count):
        raise SettingError("there are no games to score")

    def rate(*kinds: int) -> float:
        return sum(endings[kind] for kind in kinds) / games

    evaluation = Evaluation(
        agent=contest.agents[0].name,
        opponent=contest.agents[1].name,
        games=games,
        points_per_game=score.value,
        points_per_game_ci95=score.ci95 if score.bounds or cube_is_tame(games, takes, retakes) else None,
        win_rate=wins.value,
        win_rate_ci95=wins.ci95,
        gammon_rate=rate(2, 3),
        backgammon_rate=rate(3),
        gammon_loss_rate=rate(-2, -3),
        backgammon_loss_rate=rate(-3),
        cube=contest.cube,
        match_length=contest.match_length,
        seed=contest.seed,
        luck_subtracted=contest.subtract_luck,
    )
    if keep_results:
        vars(evaluation)["results"] = np.concatenate(kept)
    return evaluation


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
    keep_results: bool = False,
    on_progress: Callable[[int], object] | None = None,
    ordered_map: OrderedMap | None = None,
    pairs_per_task: int | None = None,
) -> Evaluation:
    """Play `games` games, rounded up to whole pairs. The seed fixes the result, on any number of threads.

    Agents are strings or objects. Pairs begin from each of `starts` in turn, if any are given.
    `on_progress` is told how many more games have finished.

    `ordered_map(work, tasks)` stands in for the threads, as `map` or a pool's `map` could. Each task is a range of
    `pairs_per_task` pairs. With agents given by name, the work, the tasks and their results all pickle.
    """
    pairs, threads = range((check_whole("games", games, 1, MAX_GAMES) + 1) // 2), thread_count(threads)
    contest = Contest(agent, opponent, seed, cube, jacoby, match_length, subtract_luck, starts)
    threads = threads if all(each.thread_safe for each in contest.agents) else 1
    share = len(pairs) if ordered_map else math.ceil(len(pairs) / threads)
    size = min(contest.pairs_per_task, share) if pairs_per_task is None else pairs_per_task
    size = check_whole("pairs_per_task", size, 1, MAX_GAMES)
    work, tasks = partial(play_contest, contest), (pairs[first : first + size] for first in pairs[::size])

    def reported() -> Generator[Array]:
        for part in ordered_map(work, tasks) if ordered_map else in_order(work, tasks, threads):
            if on_progress:
                on_progress(part.size)
            yield part

    with closing(reported()) as parts:  # However this ends, the threads are told to stop.
        return score_contest(contest, parts, keep_results)
