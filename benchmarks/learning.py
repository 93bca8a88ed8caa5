"""Self-play training, the environments and supervised learning, beside their peers."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import bgsage  # noqa: F401  Puts bgbot_cpp on the path.
import gymnasium
import numpy as np
import torch
from bgbot_cpp import td_train
from sklearn.neural_network import MLPRegressor

import tdgammon
from benchmarks.stepping import any_legal, beside_open_spiel, single_games, vector_games
from benchmarks.timing import Row, rate, seconds
from tdgammon.envs import aec
from tdgammon.supervised import Model


@contextmanager
def _silenced() -> Iterator[None]:
    """bgsage prints from C++."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)


def training() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, _silenced():
        options = {"alpha": 0.1, "n_hidden": 40, "seed": 1, "benchmark_interval": 10**9, "models_dir": folder}
        td_train(n_games=10_000, model_name="warm", **options)
        timed = partial(td_train, n_games=5000, model_name="timed", resume_from=f"{folder}/warm.weights", **options)
        peer = {"bgsage, 1 core": rate(timed, 5000, 2)}
    for threads in 1, 2:
        with tempfile.TemporaryDirectory() as folder:
            result = tdgammon.train(out=folder, threads=threads, seed=1)
        yield Row(f"`train`, {threads} core{'s' * (threads > 1)}: games", result.games / result.training_seconds, peer)


def _pettingzoo(games: int = 200) -> Iterator[int]:
    env = aec.env()
    while True:
        for _ in range(games):
            env.reset()
            for _ in env.agent_iter():
                observation, _, ended, _, _ = env.last()
                env.step(None if ended else any_legal(observation["action_mask"]))
        yield games


def _random_play(job: str, games: Iterator[int]) -> Row:
    ours, peer = beside_open_spiel(games)
    return Row(job, ours, {"OpenSpiel": peer})


def environments() -> Iterator[Row]:
    for name, options in ("BackgammonSelfPlay-v0", {}), ("Backgammon-v0", {"opponent": "random"}):
        env = gymnasium.make(f"tdgammon/{name}", **options)
        yield _random_play(f"`{name}`: random games", single_games(env))
        for size in 256, 4096:
            batch = gymnasium.make_vec(f"tdgammon/{name}", size, **options)
            yield _random_play(f"The same, a vector of {size:,}", vector_games(batch))
    yield _random_play("PettingZoo: random games", _pettingzoo())


def _torch_epoch(sizes: tuple[int, int, int], inputs: np.ndarray, targets: np.ndarray, batch: int) -> float:
    layers = torch.nn.Linear(*sizes[:2]), torch.nn.Sigmoid(), torch.nn.Linear(*sizes[1:])
    model, x, y = torch.nn.Sequential(*layers), torch.from_numpy(inputs), torch.from_numpy(targets)
    optimiser = torch.optim.SGD(model.parameters(), 0.01)

    def epoch() -> None:
        for start in range(0, len(x), batch):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(x[start : start + batch]), y[start : start + batch]).backward()
            optimiser.step()

    return rate(epoch, len(x))


def supervised() -> Iterator[Row]:
    """Dense inputs, the core's worst case. Nobody shuffles."""
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    rng, epochs = np.random.default_rng(0), 5
    for sizes in (960, 5, 30), (198, 40, 4):
        name = "-".join(map(str, sizes))
        for batch, samples in (1, 1000), (32, 8192), (256, 8192):
            x, y = rng.random((samples, sizes[0]), np.float32), rng.random((samples, sizes[2]), np.float32)
            model = Model(sizes, ["sigmoid", "linear"])
            ours = rate(
                partial(model.fit, x, y, rate=0.01, epochs=epochs, batch=batch, shuffle=False), epochs * samples
            )
            options = {
                "solver": "sgd",
                "batch_size": batch,
                "momentum": 0,
                "alpha": 0,
                "shuffle": False,
                "max_iter": epochs,
            }
            mlp = MLPRegressor(hidden_layer_sizes=sizes[1], activation="logistic", **options)
            peers = {"scikit-learn": epochs * samples / seconds(partial(mlp.fit, x, y))}
            peers["PyTorch"] = _torch_epoch(sizes, x, y, batch)
            yield Row(f"`Model.fit`, {name}, batch {batch}: samples", ours, peers)
        for count in 1, samples:
            rates = [rate(partial(each.predict, x[:count]), count, 20) for each in (model, mlp)]
            yield Row(f"`Model.predict`, {name}, {count:,} at once: samples", rates[0], {"scikit-learn": rates[1]})
