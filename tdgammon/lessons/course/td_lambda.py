# %% [markdown]
# # TD-Gammon
#
# Tesauro's TD-Gammon (1992) learned backgammon from nothing but the results of games against itself, and came near the
# best human players. This lesson holds the whole method: a network that predicts the result, a player that makes the
# play with the best prediction, and Sutton's TD(λ) rule to improve the predictions.

# %%
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tdgammon import Position, encode_positions, evaluate
from tdgammon.agents import NetworkAgent
from tdgammon.engine.scorer import Brain
from tdgammon.envs.drawing import draw_picture
from tdgammon.lessons.blackboard import draw_inputs, draw_model, picture, progress, show, vector
from tdgammon.lessons.exercises import check
from tdgammon.supervised import Model
from tdgammon.text import percent, plus_minus, table
from tdgammon.training.classic import new_network, trainer_update
from tdgammon.training.settings import Settings

# %% tags=["parameters"]
rate = 0.3
lambda_ = 0.7
hidden = 40
games = 2000
seed = 0

# %% [markdown]
# ## The game
#
# Two players race 15 checkers each round 24 **points**, in opposite directions. On your turn you roll two dice and move
# a checker by each; a double counts four times. You may not land on a point that holds two or more enemy checkers. A
# lone checker is a **blot**: land on it and it is **hit**, goes to the **bar**, and must start its whole journey again.
# Once all your checkers are on your last six points, your **home board**, you may **bear off**. The first to bear off
# all 15 wins 1 point, or 2 for a **gammon** if the loser has borne off none. A rare triple win, the backgammon, is left
# out here.
#
# The side on roll moves from 24 down to 1. This is one way to play an opening 3-1.

# %%
show(Position.start().parse_play("8/5 6/5", (3, 1)))

# %% [markdown]
# ## A board as 198 inputs
#
# The board is always seen from the side on roll, called "I". Each side has four inputs for each point. The first three
# say whether it has at least one, two and three checkers there, and the fourth is half of any more. That makes 192. Two
# more give the checkers on the bar, halved, and two the share borne off. The last two say whose turn it is, and here
# never change.
#
# Nothing in this tells the network how to play. But a blot, a safe point and a spare checker each get weights of their
# own.

# %%
example = Position.from_counts({25: 1, 24: 1, 13: 4, 8: 2, 6: 5, 5: 2}, {24: 1, 21: 1, 13: 3, 9: 1, 8: 3, 6: 4, 4: 2})
inputs = encode_positions([example])[0]
for point in 24, 8, 13:
    four = inputs[4 * (point - 1) : 4 * point]
    print(f"Checkers on my {point}-point: {example.mine[point]}. Its inputs: {vector(four)}.")

# %%
with picture(["aabbb"], size=(2.3, 3.9)) as (board, grid):
    board.imshow(draw_picture(example, (), 0))
    board.set_title("A position, with my checkers light")
    board.axis("off")
    grid.figure.colorbar(draw_inputs(grid, "Its 198 inputs", inputs), shrink=0.6)

# %% [markdown]
# ## Four outputs
#
# The outputs are the chances that I win, that they win, that I win a gammon, and that they win a gammon. A gammon is
# also a win, and adds one point. So the points that I can expect, my **equity**, are:
#
#     equity = win - lose + win a gammon - lose a gammon
#
# To play a roll, list the positions that it can lead to. The opponent is on roll in each, so pick the one with the
# lowest equity. The weights start at random, so at first the predictions mean nothing.

# %%
EQUITY = np.array([1, -1, 1, -1])
OTHER_SIDE = [1, 0, 3, 2]  # The same four chances, as the opponent would list them.

untrained = Model.from_weights(new_network(Settings.of(hidden=hidden, seed=seed)).matrices(), "sigmoid")
guess = untrained.predict(inputs)[0]
print(f"For the position above it guesses {vector(guess, 2)}: an equity of {guess @ EQUITY:+.2f}.")

# %%
with picture(size=(6, 3.6)) as axes:
    draw_model(axes, "The network", untrained, ["I win", "they win", "I win a gammon", "they win a gammon"])

# %% [markdown]
# ## The rule
#
# The only sure news comes at the end of a game. But the prediction after a turn knows one roll more than the prediction
# before it, so it is a better guess. **Temporal-difference** learning uses it as the target. After each turn, for each
# output Y:
#
#     e = λ × e + (the gradient of Y with respect to the weights)
#     w += rate × (Y' - Y) × e
#
# Y' is the next prediction or, at the end, the true result. The **eligibility trace** e has a number for each weight,
# and starts each game at zero. It remembers which weights made the earlier predictions, fading by λ a turn, so that
# they share in each correction. With λ = 0 only the last prediction is corrected. With λ = 1 they all move toward the
# final result.

# %%
env: Any = gymnasium.make("tdgammon/BackgammonSelfPlay-v0").unwrapped
env.reset(seed=seed)


def play_and_learn(player: Model, learner: Model) -> tuple[list[Position], int]:
    """One game of self-play by `player`, whose updates go to `learner`. Returns the positions and the points won."""
    observation, _ = env.reset()
    weights, positions = learner.network.layers.weights, []  # All the weights, in one flat array.
    traces = np.zeros((4, len(weights)), np.float32)
    while True:
        positions.append(env.position)
        prediction = player.predict(observation[:198])[0]
        # Each turn the board turns round, so my traces become the opponent's.
        traces = lambda_ * traces[OTHER_SIDE] + player.output_gradients(observation[:198])

        values = player.predict(env.afterstates())
        best = int((values @ EQUITY).argmin())
        observation, points, ended, _, _ = env.step_afterstate(best)

        following = np.array([1, 0, points > 1, 0], np.float32) if ended else values[best, OTHER_SIDE]
        weights += rate * (following - prediction) @ traces
        if ended:
            return positions, int(points)


# %% [markdown]
# ## Credit over one game
#
# Added up over a game, those updates pull each prediction toward its **λ-return**: a blend of all the later predictions
# and the result, in which each counts λ times as much as the one before. Here is that pull on the winner's chance, in
# the last turns of one game by the untrained network.
#
# `tdgammon train` uses this as a short cut. It keeps no traces, and works the returns out backwards from the end. With
# the weights held still for a game, the two ways must agree.

# %%
scratch = Model.from_weights(untrained.weights, "sigmoid")
positions, points = play_and_learn(untrained, scratch)
predictions = untrained.predict(encode_positions(positions))


def pull_on_winner(fade: float) -> list[float]:
    """From the last turn back, how far the λ-return lies above the prediction of the winner's chance."""
    target, pulls = np.array([1, 0, points > 1, 0]), []
    for back, prediction in enumerate(predictions[::-1][:20]):
        pulls.append(float((target - prediction)[back % 2]))
        target = ((1 - fade) * prediction + fade * target)[OTHER_SIDE]
    return pulls


credit = {f"{fade:g}": pull_on_winner(fade) for fade in sorted({0, 0.7, 1, lambda_})}
rows = [(f"λ = {fade}", *(f"{pull:+.2f}" for pull in pulls[:8])) for fade, pulls in credit.items()]
print(table(("Turns before the end", *map(str, range(8))), rows))

textbook = scratch.network.layers.weights - untrained.network.layers.weights
short_cut = trainer_update(untrained.network, positions, points, lambda_, rate)
gap = float(abs(textbook - short_cut).max() / (abs(textbook).max() or 1))
print(f"At λ = {lambda_:g}, traces and returns differ by {gap:.0e} of the largest change.")

# %%
with picture(size=(6, 3.3)) as axes:
    for fade, pulls in credit.items():
        axes.plot(-np.arange(len(pulls)), pulls, "o-", markersize=4, label=f"λ = {fade}")
    axes.set(title="Credit spreads back", xlabel="Turns from the end", ylabel="λ-return minus prediction")
    axes.locator_params(axis="x", integer=True)
    axes.legend()

# %% [markdown]
# ## Self-play
#
# Now the network learns as it plays. The dice take it to new positions, so it needs no other way to explore. Ten times
# along the way it plays pubeval, a simple linear player that Tesauro published as a benchmark. A score of 0 would be
# level.

# %%
network = Model.from_weights(untrained.weights, "sigmoid")
TEST_GAMES = 2000


def against(opponent: str) -> Any:
    return evaluate(NetworkAgent("learner", Brain(network.network.copy())), opponent, TEST_GAMES, seed=seed)


def describe(game: list[Position]) -> list[float]:
    """The turns, the hits, and the blots that a play leaves on average."""
    hits = sum(after.mine[25] - before.theirs[25] for before, after in pairwise(game))
    return [len(game), hits, sum(position.theirs[1:25].count(1) for position in game) / len(game)]


tests, log = {0: against("pubeval")}, []
tenths = np.linspace(0, games, 11).round().astype(int)
for played in progress("Self-play", range(1, games + 1)):
    log.append(describe(play_and_learn(network, network)[0]))
    if played in tenths:
        tests[played] = against("pubeval")

# %%
styles = np.array([part.mean(axis=0) for part in np.split(np.array(log), tenths[1:-1])])
scores = [plus_minus(test.points_per_game, test.points_per_game_ci95, 2) for test in tests.values()]
stages = [("0", "", "", "", scores[0])]
for end, (turns, hits, left), score in zip(tenths[1:], styles, scores[1:], strict=True):
    stages.append((f"{end:,}", f"{turns:.1f}", f"{hits:.1f}", f"{left:.1f}", score))
print(f"With λ = {lambda_:g} and rate {rate:g}. Each score is over {TEST_GAMES:,} games, with its 95% interval.")
print(table(("Games", "Turns", "Hits", "Blots", "Points a game against pubeval"), stages, left=0))


# %%
def random_game(random: np.random.Generator) -> int:
    """How many turns it takes when both sides play at random."""
    env.reset()
    turns, ended = 0, False
    while not ended:
        _, _, ended, _, _ = env.step_afterstate(random.integers(len(env.legal_plays())))
        turns += 1
    return turns


random = np.random.default_rng(seed)
aimless = float(np.mean([random_game(random) for _ in range(200)]))
versus_random = against("random")
print(f"It now wins {percent(versus_random.win_rate, versus_random.win_rate_ci95)} of its games against random play.")
print(f"A game of random plays lasts {aimless:.0f} turns.")

# %%
with picture(2, 2, (4.6, 3)) as ((score_axes, turn_axes), (hit_axes, blot_axes)):
    means, errors = np.transpose([(test.points_per_game, test.points_per_game_ci95) for test in tests.values()])
    score_axes.errorbar(list(tests), means, errors, marker="o", markersize=4)
    score_axes.axhline(0, color="grey", linestyle="--")
    score_axes.set(title="Points a game against pubeval", xlabel="Games of self-play")
    turn_axes.axhline(aimless, color="C3", linestyle="--", label="random play")
    turn_axes.legend(loc="lower right")
    titles = {turn_axes: "Turns a game", hit_axes: "Hits a game", blot_axes: "Blots left by a play"}
    for (axes, title), values in zip(titles.items(), styles.T, strict=True):
        axes.stairs(values, tenths, baseline=None, linewidth=2)
        axes.set(title=title, xlabel="Games of self-play", ylim=(0, 1.1 * axes.get_ylim()[1]))

# %% [markdown]
# ## Why the games grow longer at first
#
# The turns rise and fall with the hits, since each hit sends a checker back to the start. With the default settings the
# story has three parts.
#
# - Credit spreads back from the end, so the network first learns what winning looks like just before it happens:
#   checkers borne off, or nearly home. Both sides simply run. They hardly hit, and their games are far shorter than
#   random ones.
# - Then it finds that a hit sets the opponent back. Both sides hit far more often, while still leaving many blots, and
#   the games grow longer. They are longer because the play is better: watch the score.
# - Only once blots are punished is there a reason to avoid them. The blots fall, and the games shorten a little.
#
# Self-play sets its own lessons: each thing that the network learns, its opponent learns too. These are early days.
# `tdgammon train` plays 200,000 games in seconds, and passes pubeval.
#
# ## What the hidden units learn
#
# We take some things that a player would notice, and look for the hidden unit whose activity follows each most closely
# over the positions of 50 new games. A correlation of ±1 would be a perfect detector. Random units already follow some
# of these by luck, so compare the best before learning.

# %%
seen = [position for _ in range(50) for position in play_and_learn(network, scratch)[0]]
ideas = {
    "my lead in the race": [each.pips[1] - each.pips[0] for each in seen],
    "my lead in checkers off": [each.mine[0] - each.theirs[0] for each in seen],
    "their checkers on the bar": [each.theirs[25] for each in seen],
    "my checkers far from home": [sum(each.mine[19:]) for each in seen],
    "my safe home points": [sum(count > 1 for count in each.mine[1:7]) for each in seen],
}


def best_unit(model: Model, idea: list[int]) -> tuple[int, float]:
    """The hidden unit that is most correlated with the idea, and that correlation."""
    activity = Model.from_weights(model.weights[:1], "sigmoid").predict(encode_positions(seen))
    with np.errstate(invalid="ignore", divide="ignore"):  # A unit that never changes has no correlation.
        correlations = np.nan_to_num(np.corrcoef(idea, activity.T)[0, 1:])
    unit = int(abs(correlations).argmax())
    return unit, float(correlations[unit])


detectors = {name: (*best_unit(network, idea), best_unit(untrained, idea)[1]) for name, idea in ideas.items()}
found = [(name, unit + 1, f"{now:+.2f}", f"{before:+.2f}") for name, (unit, now, before) in detectors.items()]
print(table(("Idea", "Unit", "Correlation", "Best before learning"), found))

# %% [markdown]
# Here is what learning added to the weights of the two units that it changed most. Look for a slope along the points,
# and for opposite colours on the two sides. Such a unit is counting who has farther to go. Nobody told it that this is
# a race, or that the bar is a bad place to be.

# %%
learned = network.weights[0][:-1] - untrained.weights[0][:-1]
busiest = np.linalg.norm(learned, axis=0).argsort()[::-1][:2]

# %%
with picture(1, len(busiest), (8, 3)) as panels:
    for axes, unit in zip(np.ravel(panels), busiest, strict=True):
        vote = "for" if network.weights[1][unit] @ EQUITY > 0 else "against"
        image = draw_inputs(axes, f"Hidden unit {unit + 1}, which votes {vote} me", learned[:, unit])
        axes.figure.colorbar(image, label="Change in weight", extend="both")

# %% tags=["figures"]
figures = {
    "lambda": lambda_,
    "update_gap": gap,
    "credit": credit,
    "random_game_turns": aimless,
    "turns_by_tenth": styles[:, 0].tolist(),
    "hits_by_tenth": styles[:, 1].tolist(),
    "blots_by_tenth": styles[:, 2].tolist(),
    "win_rate": versus_random.win_rate,
    "win_rate_ci95": versus_random.win_rate_ci95,
    "against_pubeval": [
        {
            "after_games": played,
            "games": test.games,
            "points_per_game": test.points_per_game,
            "ci95": test.points_per_game_ci95,
        }
        for played, test in tests.items()
    ],
    "hidden_units": {
        name: {"unit": unit + 1, "correlation": now, "before": before}
        for name, (unit, now, before) in detectors.items()
    },
}

# %% [markdown] tags=["exercise"]
# **1. The inputs.** Return the four inputs for a point on which a side has this many checkers.


# %% tags=["exercise"]
def point_inputs(checkers: int) -> list[float]:
    # Answer
    return [checkers >= 1, checkers >= 2, checkers >= 3, max(checkers - 3, 0) / 2]


check(point_inputs)

# %% [markdown] tags=["exercise"]
# **2. The rule.** Here is a game for one output, always seen from the same side, so nothing needs turning round.
# `predictions[t]` is the output at turn t, and `gradients[t]` its gradient. `result` follows the last prediction.
# Return the sum of TD(λ)'s changes to the weights. It is compared with the trainer's update for the end of a real game.


# %% tags=["exercise"]
def td_update(predictions: NDArray, gradients: NDArray, result: float, rate: float, lambda_: float) -> NDArray:
    # Answer
    trace, change = np.zeros(gradients.shape[1]), np.zeros(gradients.shape[1])
    for now, following, gradient in zip(predictions, [*predictions[1:], result], gradients, strict=True):
        trace = lambda_ * trace + gradient
        change += rate * (following - now) * trace
    return change


check(td_update)

# %% [markdown] tags=["exercise"]
# **3. The short cut.** For the same game, return each turn's λ-return. The last turn's is the result. Any other's is
# 1 - λ times the next prediction, plus λ times the next turn's return.


# %% tags=["exercise"]
def lambda_returns(predictions: NDArray, result: float, lambda_: float) -> list[float]:
    # Answer
    returns = [result]
    for following in predictions[:0:-1]:
        returns.append((1 - lambda_) * following + lambda_ * returns[-1])
    return returns[::-1]


check(lambda_returns)
