"""A `ValueAgent` and the example script on a GPU, by the clock: `python -m benchmarks.gpu`. It needs PyTorch."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import torch

from benchmarks.timing import rate
from tdgammon import ValueAgent, evaluate
from tdgammon.agents import as_network


class _SquaredRelu(torch.nn.Module):
    def forward(self, sums: torch.Tensor) -> torch.Tensor:
        return sums.relu().square()


UNITS = {"sigmoid": torch.nn.Sigmoid, "relu": torch.nn.ReLU, "squared_relu": _SquaredRelu}


def in_torch(name: str) -> torch.nn.Module:
    """A shipped value network."""
    network, parts = as_network(name).brain.network, list[torch.nn.Module]()
    for matrix, unit in zip(network.matrices(), network.units, strict=True):
        layer = torch.nn.Linear(len(matrix) - 1, matrix.shape[1])
        layer.load_state_dict({"weight": torch.tensor(matrix[:-1].T), "bias": torch.tensor(matrix[-1])})
        parts += [layer, UNITS[unit]()]
    return torch.nn.Sequential(*parts)


def main() -> None:
    torch.set_num_threads(1)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, one thread\n")
    print("| Against `pubeval` | Games | Points a game | Games a second |\n|---|--:|--:|--:|")
    for name, games in ("classic", 20_000), ("expert", 5000):
        built_in = as_network(name)
        agents = {"built in": built_in} | {
            f"on the {device}": ValueAgent(in_torch(name).to(device), inputs=built_in.brain.encoding)
            for device in ("cpu", "cuda")
        }
        for label, agent in agents.items():
            result = (contest := partial(evaluate, agent, "pubeval", games, threads=1))()
            score = f"{result.points_per_game:+.3f} ± {result.points_per_game_ci95:.3f}"
            print(f"| `{name}`, {label} | {games:,} | {score} | {rate(contest, games, 1):,.0f} |", flush=True)
    for device in "cpu", "cuda":
        script = Path(__file__).parents[1] / "examples" / "td_lambda_torch.py"
        *_, last_test, result = subprocess.check_output([sys.executable, script, device], text=True).splitlines()
        print(f"\n{script.name} {device}: last test at {last_test.strip()}. Then {result}", flush=True)


if __name__ == "__main__":
    main()
