"""sb3-contrib's MaskablePPO, a hop at a time, against a random opponent. It needs `pip install sb3-contrib`."""

import torch
from sb3_contrib import MaskablePPO

from tdgammon import PolicyAgent, evaluate
from tdgammon.envs.sb3 import make_vec_env

STEPS = 500_000

torch.set_num_threads(1)  # The network is too small to gain from more.
env = make_vec_env("tdgammon/Backgammon-v0", 32, opponent="random")
model = MaskablePPO("MlpPolicy", env, n_steps=256, batch_size=512, n_epochs=4, learning_rate=1e-3, seed=0)
model.learn(STEPS)

result = evaluate(PolicyAgent(model), "random", games=10_000)
print(f"Wins {result.win_rate:.1%} ± {100 * result.win_rate_ci95:.1f} of {result.games} games against random.")
