"""`evaluate`: one agent or several against an opponent, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from tdgammon import evaluation
from tdgammon.agents import Agent, as_agent
from tdgammon.errors import SettingError, check_whole
from tdgammon.evaluation import MAX_GAMES, Contest, Evaluation
from tdgammon.experiments.records import FilePath, GameWriter, check_results_path, writing_games
from tdgammon.plots import check_picture_path, plot_scores
from tdgammon.progress import Bars, no_bar
from tdgammon.shipping import for_shipping
from tdgammon.vectors import Array
from tdgammon.workers import Threads, Workers, open_workers


def _recorded(
    workers: Workers,
    write: GameWriter,
    agents: tuple[Agent, Agent],
    work: Callable[[range], Array],
    tasks: Iterable[range],
) -> Iterator[Array]:
    """An ordered map for `evaluation.evaluate`, which writes each game down."""
    first, is_alone = 0, workers.is_local and not all(agent.thread_safe for agent in agents)
    for results in (Threads(1) if is_alone else workers).map(work, tasks):
        write(agents[0].name, agents[1].name, first, results)
        first += len(results)
        yield results


def evaluations(
    agents: Sequence[object],
    vs: object,
    games: int,
    *,
    results: FilePath | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Bars = no_bar,
    on_progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Iterator[Evaluation]:
    """Each agent's result as soon as it is known. `options` are those of `evaluation.evaluate`."""
    check_results_path(results)
    total = len(agents) * 2 * ((check_whole("games", games, 1, MAX_GAMES) + 1) // 2)
    Contest(vs, **{name: options[name] for name in ("seed", "cube", "jacoby", "match_length") if name in options})
    # All are loaded first, so that a mistyped name stops the run before any time is spent.
    loaded = [as_agent(each) for each in (*agents, vs)]
    *players, opponent = loaded
    *sent, sent_opponent = map(for_shipping, (*agents, vs), loaded, strict=True) if ray else loaded
    with ExitStack() as stack:
        workers, write = stack.enter_context(open_workers(threads, ray)), stack.enter_context(writing_games(results))
        bar = stack.enter_context(progress(total=total, unit="matches" if options.get("match_length") else "games"))
        if isinstance(vs, str):
            stack.enter_context(opponent)
        for given, player, entry in zip(agents, players, sent, strict=True):
            if ray or results:
                options["ordered_map"] = partial(_recorded, workers, write, (player, opponent))
            try:
                yield evaluation.evaluate(
                    entry, sent_opponent, games, threads=threads, on_progress=on_progress or bar.update, **options
                )
            finally:
                if isinstance(given, str):
                    player.close()


def plot_evaluations(path: FilePath, results: Sequence[Evaluation]) -> None:
    names, first = [each.agent for each in results], results[0]
    points, errors = [each.points_per_game for each in results], [each.points_per_game_ci95 or 0 for each in results]
    label = f"Points a {'match' if first.match_length else 'game'} against {first.opponent}"
    plot_scores(Path(path), names, points, errors, label)


def evaluate(
    agent: object,
    opponent: object = None,
    games: int = 10_000,
    *,
    vs: object = None,
    seed: int = 0,
    threads: int | None = None,
    cube: bool = False,
    jacoby: bool = False,
    match: int | None = None,
    subtract_luck: bool = False,
    plot: FilePath | None = None,
    results: FilePath | None = None,
    ray: str | None = None,
    progress: Bars = no_bar,
    **more: Any,
) -> Any:
    """The `Evaluation` of an agent against `vs`, which is pubeval by default, or a list of them for a list of agents.

    Agents are strings or objects. `opponent` and `match_length` are other names for `vs` and `match`. `more` goes to
    `tdgammon.evaluation.evaluate`, which also takes `starts`, `keep_results` and `on_progress`.
    """
    if (vs is not None and opponent is not None) or (match is not None and "match_length" in more):
        raise SettingError("vs is another name for opponent, and match for match_length, so give only one of each")
    if plot is not None:
        check_picture_path(Path(plot))
    is_many = type(agent) in (list, tuple)
    agents: Any = agent if is_many else [agent]
    check_whole("the number of agents", len(agents), 1, 10**6)
    options: dict[str, Any] = {"seed": seed, "cube": cube, "jacoby": jacoby, "subtract_luck": subtract_luck}
    options |= {"match_length": match or 0, "results": results, "threads": threads, "ray": ray, "progress": progress}
    rival = next(each for each in (vs, opponent, "pubeval") if each is not None)
    found = list(evaluations(agents, rival, games, **options | more))
    if plot is not None:
        plot_evaluations(plot, found)
    return found if is_many else found[0]
