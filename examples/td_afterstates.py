"""TD(0) on afterstates, against a random opponent. It takes a few seconds."""

import gymnasium

import tdgammon
from tdgammon.supervised import Model

GAMES = 1500

# The chance that we win from an afterstate: the board just after our play, as the opponent sees it.
value = Model([198, 20, 1], "sigmoid")
env = gymnasium.make("tdgammon/Backgammon-v0", opponent="random", reward="win").unwrapped

for game in range(GAMES):
    env.reset(seed=game)
    previous, ended = None, False
    while not ended:
        afterstates = env.afterstates()
        values = value.predict(afterstates)
        best = int(values.argmax())
        if previous is not None:
            value.fit(previous, values[best], rate=0.3, epochs=1)
        previous = afterstates[best]
        _, reward, ended, _, _ = env.step_afterstate(best)
    value.fit(previous, reward > 0, rate=0.3, epochs=1)

# An agent's function gives the equity of the side on roll, who in an afterstate is our opponent.
agent = tdgammon.ValueAgent(lambda inputs: 1 - 2 * value.predict(inputs))
result = tdgammon.evaluate(agent, "random", games=1000)
print(f"Wins {result.win_rate:.1%} ± {100 * result.win_rate_ci95:.1f} of {result.games} games against random.")
