"""The figures for researchers' own networks and the match environments: `python -m benchmarks.research [SECTION...]`.

It needs `pip install torch jax sb3-contrib open_spiel`. Everything runs on one thread, and is timed by the processor.
"""

import contextlib
import io
import os
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.gpu import in_torch
from benchmarks.stepping import beside_open_spiel, single_games, vector_games
from tdgammon import ValueAgent, evaluate, load_agent
from tdgammon.envs import nodes, sb3, vector

GAMES = 20_000


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _best(work: Callable[[], object], repeats: int = 3) -> float:
    return min(_seconds(work) for _ in range(repeats))


class _Stopwatch:
    """Adds up the time spent inside the functions that it wraps."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            self.seconds += time.process_time() - started
            return result

        return timed


def _classic_in(library: Any) -> Callable[[Any], Any]:
    layers = [(library.array(each[:-1]), library.array(each[-1])) for each in _classic_weights()]

    def chances(values: Any) -> Any:
        for weights, biases in layers:
            values = 1 / (1 + library.exp(-(values @ weights + biases)))
        return values

    return chances


def _classic_weights() -> list[np.ndarray]:
    return load_agent("classic").brain.network.matrices()


def values() -> Iterator[str]:
    import jax

    yield f"| `classic` against `pubeval`, {GAMES:,} games | Points a game | Games a second | Time | In the function |"
    yield "|---|--:|--:|--:|--:|"
    watch, module, compiled = _Stopwatch(), in_torch("classic"), jax.jit(_classic_in(jax.numpy))
    module.forward = watch.wrap(module.forward)
    agents = {
        "Built in": load_agent("classic"),
        "numpy": ValueAgent(watch.wrap(_classic_in(np))),
        "PyTorch": ValueAgent(module),
        "JAX": ValueAgent(watch.wrap(lambda inputs: compiled(inputs).block_until_ready())),
    }
    built_in = 0.0
    for name, agent in agents.items():
        result, runs = evaluate(agent, "pubeval", GAMES, threads=1), []
        for _ in range(3):
            watch.seconds = 0
            runs.append((_seconds(partial(evaluate, agent, "pubeval", GAMES, threads=1)), watch.seconds))
        (seconds, inside), score = min(runs), f"{result.points_per_game:+.3f} ± {result.points_per_game_ci95:.3f}"
        built_in, share = built_in or seconds, f"{inside / seconds:.0%}" if inside else ""
        yield f"| {name} | {score} | {GAMES / seconds:,.0f} | {seconds / built_in:.1f} | {share} |"


def equities() -> Iterator[str]:
    """What a function loses by giving no chances."""
    chances = _classic_in(np)
    agents = ValueAgent(lambda inputs: chances(inputs) @ np.array([1, -1, 1, -1], np.float32)), ValueAgent(chances)
    money, matches = evaluate(*agents, GAMES, cube=True), evaluate(*agents, GAMES // 5, match_length=7)
    yield (
        f"Equities alone against the same network's chances: {money.points_per_game:+.3f} ± "
        f"{money.points_per_game_ci95:.3f} points a game in {money.games:,} money games, and {matches.win_rate:.1%} ± "
        f"{100 * matches.win_rate_ci95:.1f} of {matches.games:,} matches to 7."
    )


def script() -> Iterator[str]:
    """Our share is the time inside the environment and `evaluate`, less the network's part of that."""
    ours, network, output = _Stopwatch(), _Stopwatch(), io.StringIO()

    def counting_the_network(agent: Any, *arguments: Any, **options: Any) -> Any:
        with mock.patch.object(torch.nn.Sequential, "forward", network.wrap(torch.nn.Sequential.forward)):
            return evaluate(agent, *arguments, **options)

    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # The first takes seconds to import the rest of PyTorch.
    path, batch = Path(__file__).parent.parent / "examples" / "td_lambda_torch.py", vector.BackgammonSelfPlayVectorEnv
    with contextlib.ExitStack() as stack:
        for owner, name in (batch, "afterstates"), (batch, "step_afterstates"), (vector.Afterstates, "best"):
            stack.enter_context(mock.patch.object(owner, name, ours.wrap(getattr(owner, name))))
        stack.enter_context(mock.patch("tdgammon.evaluate", ours.wrap(counting_the_network)))
        stack.enter_context(mock.patch.object(sys, "argv", [str(path)]))
        stack.enter_context(contextlib.redirect_stdout(output))
        seconds = _seconds(partial(runpy.run_path, str(path)))
    *_, last_test, result = output.getvalue().splitlines()
    share = 1 - (ours.seconds - network.seconds) / seconds
    yield f"{path.name}: {seconds:.0f} s, {share:.0%} in PyTorch. Last test at {last_test.strip()}. Then {result}"


def _random_play(job: str, games: Iterator[int]) -> str:
    ours, peer = beside_open_spiel(games)
    return f"| {job} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.1f} |"


def environments() -> Iterator[str]:
    yield "| Random play | Games a second | OpenSpiel's | Times |\n|---|--:|--:|--:|"
    for name, options in ("BackgammonMatchSelfPlay-v0", {}), ("BackgammonMatch-v0", {"opponent": "random"}):
        env = gymnasium.make(f"tdgammon/{name}", match_length=0, **options)
        yield _random_play(f"`{name}`, money, never doubling", single_games(env))
        for size in 256, 4096:
            for length, doubles in (0, False), (7, False), (7, True):
                batch = gymnasium.make_vec(f"tdgammon/{name}", size, match_length=length, **options)
                rules = f"{'matches to 7' if length else 'money'}, {'random cube' if doubles else 'never doubling'}"
                yield _random_play(f"A vector of {size:,}, {rules}", vector_games(batch, doubles))


def stable_baselines() -> Iterator[str]:
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    def steps(env: Any) -> None:
        env.reset()
        for _ in range(500):
            env.step(get_action_masks(env).argmax(axis=1))

    name = "tdgammon/Backgammon-v0"
    for size in 32, 256:
        theirs, ours = make_vec_env(lambda: gymnasium.make(name), size, seed=0), sb3.make_vec_env(name, size, seed=0)
        slow, fast = (500 * size / _best(partial(steps, env)) for env in (theirs, ours))
        yield f"Stable-Baselines3, {size} games: {fast:,.0f} steps a second, {fast / slow:.1f} times its own vector."


def search() -> Iterator[str]:
    node = nodes.Node(dice=(3, 1))
    action, rolling = node.legal_actions()[0], node.after(node.legal_plays()[0])
    calls = {"after": partial(node.after, action), "after_roll": partial(rolling.after_roll, (6, 5))}
    for name, call in (calls | {"legal_actions": node.legal_actions}).items():
        yield f"`Node.{name}`: {_best(lambda call=call: [call() for _ in range(10**5)]) * 10:.1f} µs"


SECTIONS = {each.__name__: each for each in (values, equities, script, environments, stable_baselines, search)}


def main(chosen: list[str]) -> None:
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()}. Choose from {', '.join(SECTIONS)}.")
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in chosen:
            for line in SECTIONS[name]():
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main(sys.argv[1:] or list(SECTIONS))
