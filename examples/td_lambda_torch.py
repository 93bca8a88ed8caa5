"""TD(λ) self-play on afterstates in PyTorch, until the network beats pubeval. It needs `pip install torch`.

Usage: python examples/td_lambda_torch.py [DEVICE]
"""

import sys
import time

import gymnasium
import torch
from torch import nn

import tdgammon

GAMES_AT_ONCE, TURNS, BATCH = 128, 16, 128
LAMBDA, RATE, HIDDEN = 0.7, 3e-3, 80
ROUNDS_BETWEEN_TESTS, MOST_ROUNDS, TEST_GAMES = 50, 3000, 2000

device = torch.device(sys.argv[1] if len(sys.argv) > 1 else "cpu")
torch.manual_seed(0)
torch.set_num_threads(1)  # The network is too small to gain from more.
# The chances of the side on roll: win, lose, win a gammon, lose a gammon.
network = nn.Sequential(nn.Linear(198, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 4), nn.Sigmoid()).to(device)
optimizer = torch.optim.Adam(network.parameters(), RATE)
STAKES = torch.tensor([1.0, -1.0, 1.0, -1.0], device=device)
# Those chances once the other side has won 0 to 3 points, and the order in which the other side sees them.
LOST = torch.tensor([[0, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 1], [0, 1, 0, 1.0]], device=device)
OTHER_VIEW = torch.tensor([1, 0, 3, 2], device=device)

env = gymnasium.make_vec("tdgammon/BackgammonSelfPlay-v0", GAMES_AT_ONCE, autoreset_mode="SameStep")
env.reset(seed=0)


@torch.no_grad()
def play_turn():
    """Play the best afterstate in every game. Returns their inputs, their chances, and which ended a game."""
    after = env.afterstates()
    inputs, points = torch.from_numpy(after.inputs).to(device), torch.from_numpy(after.points).to(device).long()
    chances = torch.where(points[:, None] > 0, LOST[points], network(inputs))
    rows = after.best(-chances @ STAKES)  # An afterstate is seen by the opponent, so the worst for them is best.
    env.step_afterstates(rows)
    rows = torch.from_numpy(rows).to(device)
    return inputs[rows], chances[rows], points[rows] > 0


def learn(turns):
    """Move each afterstate's chances towards its λ-return, which is worked out from the last turn back."""
    inputs, chances, ended = map(torch.stack, zip(*turns, strict=True))
    targets = chances.clone()
    for turn in reversed(range(TURNS)):
        onward = torch.lerp(chances[turn + 1], targets[turn + 1], LAMBDA)[:, OTHER_VIEW]
        targets[turn] = torch.where(ended[turn, :, None], chances[turn], onward)
    inputs, targets = inputs[:-1][~ended[:-1]], targets[:-1][~ended[:-1]]
    for batch in torch.randperm(len(inputs), device=device).split(BATCH):
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
    return int(ended[:-1].sum())


agent, turns, games, started = tdgammon.ValueAgent(network), [play_turn()], 0, time.perf_counter()
for round_ in range(1, MOST_ROUNDS + 1):
    turns = turns[-1:] + [play_turn() for _ in range(TURNS)]
    games += learn(turns)
    if round_ % ROUNDS_BETWEEN_TESTS == 0:
        result = tdgammon.evaluate(agent, "pubeval", TEST_GAMES, seed=round_)
        print(f"{time.perf_counter() - started:4.0f} s, {games:6,} games: {result.points_per_game:+.2f}", flush=True)
        if result.points_per_game > 2 * result.points_per_game_ci95:
            break

result = tdgammon.evaluate(agent, "pubeval", 10_000)  # On dice that had no part in when to stop.
print(f"{result.points_per_game:+.3f} ± {result.points_per_game_ci95:.3f} points a game against pubeval.")
