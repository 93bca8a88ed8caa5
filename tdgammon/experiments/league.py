"""A league: every pair of agents plays a contest. Games are kept as they end, so none is ever played twice."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdgammon.agents import Agent, NetworkAgent, as_agent
from tdgammon.errors import SettingError, check_choice, check_whole
from tdgammon.evaluation import GAME_RESULT, Contest, Evaluation, play_contest, score_contest
from tdgammon.experiments.ratings import Rating, plot_ratings, rate
from tdgammon.experiments.records import FilePath, check_results_path, experiment_folder, write_table, writing_games
from tdgammon.game.dice import MAX_SEED
from tdgammon.parallel import PerThread
from tdgammon.progress import Bars, no_bar
from tdgammon.shipping import for_shipping
from tdgammon.vectors import Array
from tdgammon.workers import Threads, Workers, open_workers

MAX_AGENTS = 100
MAX_LEAGUE_GAMES = 10**8
RATINGS_PICTURE = "ratings.png"
_PAIR_BYTES = 2 * GAME_RESULT.itemsize


@dataclass(frozen=True)
class LeagueResult:
    """`ratings` run from the best down. Each pair of agents is in `pairings` once."""

    folder: str
    anchor: str | None
    ratings: list[Rating]
    pairings: list[Evaluation]


class _Pairing(NamedTuple):
    agent: str
    opponent: str


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


def _identity(agent: Agent) -> object:
    """What may change under the same name: a run's latest checkpoint does."""
    networks = agent.brain.networks().values() if isinstance(agent, NetworkAgent) else ()
    return [hashlib.sha256(matrix.tobytes()).hexdigest() for network in networks for matrix in network.matrices()]


@dataclass(frozen=True)
class _Games:
    """The job of playing any range of any pairing's games."""

    agents: dict[str, object]
    seed: int
    rules: dict[str, Any]
    _local: PerThread = field(default_factory=PerThread)

    def contest(self, pairing: _Pairing) -> Contest:
        # Dice of its own make each pairing independent, and they stay the same when other agents join.
        seed = int.from_bytes(_digest(self.seed, *pairing)[:8]) & MAX_SEED
        return Contest(self.agents[pairing.agent], self.agents[pairing.opponent], seed, **self.rules)

    def __call__(self, task: tuple[_Pairing, range]) -> Array:
        pairing, pairs = task
        latest: dict[_Pairing, Contest] = self._local.once("latest", dict)
        if pairing not in latest:
            latest.clear()
            latest[pairing] = self.contest(pairing)
        return play_contest(latest[pairing], pairs)


class _Ledger:
    """Each pairing's games so far, in a file that is only ever added to, and is named after all that fixes them."""

    def __init__(self, folder: Path, games: _Games, agents: Mapping[str, Agent]) -> None:
        self.folder, self.plan = folder, (games.seed, games.rules, GAME_RESULT.descr)
        self.identities = {name: _identity(agent) for name, agent in agents.items()}
        folder.mkdir(exist_ok=True)

    def _path(self, pairing: _Pairing) -> Path:
        return self.folder / _digest(self.plan, *pairing, *map(self.identities.get, pairing)).hex()[:24]

    def count(self, pairing: _Pairing) -> int:
        """How many pairs of games there are, once what a crash left half written is cut off."""
        self._path(pairing).touch()
        points = self.read(pairing)["points"]
        count = int(np.argwhere(points == 0)[:, 0].min(initial=len(points)))  # Every game is worth a point or more.
        with self._path(pairing).open("ab") as file:
            file.truncate(count * _PAIR_BYTES)
        return count

    def read(self, pairing: _Pairing) -> Array:
        content = self._path(pairing).read_bytes()
        return np.frombuffer(content, GAME_RESULT, 2 * (len(content) // _PAIR_BYTES)).reshape(-1, 2)

    def add(self, pairing: _Pairing, results: Array) -> None:
        with self._path(pairing).open("ab") as file:
            file.write(results.tobytes())


def _play(job: _Games, tasks: Iterable[tuple[_Pairing, range]], workers: Workers, ledger: _Ledger) -> Iterator[int]:
    """Yields how many more games are in the ledger."""
    sent, answered = tee(tasks)
    for results, (pairing, _) in zip(workers.map(job, sent), answered, strict=True):
        ledger.add(pairing, results)
        yield results.size


def _tasks(games: _Games, wanted: Iterable[tuple[_Pairing, range]]) -> Iterator[tuple[_Pairing, range]]:
    for pairing, pairs in wanted:
        size = games.contest(pairing).pairs_per_task if pairs else 1
        yield from ((pairing, pairs[at : at + size]) for at in range(0, len(pairs), size))


def _load(given: Sequence[object] | Mapping[str, object], stack: ExitStack) -> dict[str, tuple[object, Agent]]:
    """By name: what was given, and its agent."""
    entries = list(given.values()) if isinstance(given, Mapping) else [given] if isinstance(given, str) else list(given)
    check_whole("the number of agents", len(entries), 2, MAX_AGENTS)
    agents = [stack.enter_context(as_agent(each)) if isinstance(each, str) else as_agent(each) for each in entries]
    names = list(map(str, given)) if isinstance(given, Mapping) else [agent.name for agent in agents]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SettingError(f"{twice[0]} is in the league twice")
    return dict(zip(names, zip(entries, agents, strict=True), strict=True))


def _report(result: LeagueResult, folder: Path) -> None:
    write_table(folder / "ratings.csv", list(map(asdict, result.ratings)))
    write_table(folder / "pairings.csv", list(map(asdict, result.pairings)))
    plot_ratings(folder / RATINGS_PICTURE, result.ratings, bool(result.pairings[0].match_length), result.anchor)


def league(
    agents: Sequence[object] | Mapping[str, object],
    *,
    games: int = 10_000,
    anchor: str | None = None,
    seed: int = 0,
    cube: bool = False,
    jacoby: bool = False,
    match: int | None = None,
    subtract_luck: bool = False,
    out: FilePath | None = None,
    results: FilePath | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Bars = no_bar,
) -> LeagueResult:
    """Play `games` between each pair of agents, and rate them.

    Agents are strings or objects, in a list or in a dict by name. Games that `out` has already are not played again.
    """
    pairs = (check_whole("games", games, 1, MAX_LEAGUE_GAMES) + 1) // 2
    checked = Contest("random", "random", seed, cube, jacoby, match or 0, subtract_luck)
    rules = {name: getattr(checked, name) for name in ("cube", "jacoby", "match_length", "subtract_luck")}
    check_results_path(results)
    with ExitStack() as stack:
        entries = _load(agents, stack)
        players = {name: agent for name, (_, agent) in entries.items()}
        if anchor is not None:
            check_choice("the anchor", anchor, players)
        here = _Games(dict(players), checked.seed, rules)
        job = replace(here, agents={name: for_shipping(*entry) for name, entry in entries.items()}) if ray else here
        workers = stack.enter_context(open_workers(threads, ray))
        folder = stack.enter_context(experiment_folder("league", out))
        ledger, pairings = (
            _Ledger(folder / "games", here, players),
            list(map(_Pairing._make, combinations(sorted(players), 2))),
        )
        wanted = [(pairing, range(ledger.count(pairing), pairs)) for pairing in pairings]
        alone = {each for each in pairings if workers.is_local and not all(players[name].thread_safe for name in each)}
        with progress(total=sum(2 * len(left) for _, left in wanted), unit="matches" if match else "games") as bar:
            for where, chosen in (workers, set(pairings) - alone), (Threads(1), alone):
                for count in _play(job, _tasks(here, (each for each in wanted if each[0] in chosen)), where, ledger):
                    bar.update(count)
        scores, write = [], stack.enter_context(writing_games(results))
        for pairing in pairings:
            write(*pairing, 0, played := ledger.read(pairing)[:pairs])
            scores.append(replace(score_contest(here.contest(pairing), [played]), **pairing._asdict()))
        result = LeagueResult(str(folder), anchor, rate(list(players), scores, anchor), scores)
        _report(result, folder)
    return result
