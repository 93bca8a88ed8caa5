"""In a game, the only sure signal comes at the end. TD(λ) learns sooner: after each
move it pulls the last prediction toward the new one. An eligibility trace
remembers, fading by λ a turn, which weights made earlier predictions, so that
they share the correction. This is the textbook rule, one move at a time.
"""

from typing import cast

import gymnasium
import numpy as np

from tdgammon.agents import NetworkAgent
from tdgammon.encoding.positions import encode_positions
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.scorer import Brain
from tdgammon.envs.single import BackgammonSelfPlayEnv
from tdgammon.evaluation import evaluate
from tdgammon.game.position import Position
from tdgammon.lessons.blackboard import Blackboard, Figures
from tdgammon.supervised import Model
from tdgammon.text import percent, plus_minus
from tdgammon.training.classic import new_network, trainer_update
from tdgammon.training.settings import Settings
from tdgammon.vectors import Array

LAMBDA = 0.7
# The outputs are: I win, they win, I win a gammon, they win a gammon. "I" is whoever is on roll.
OTHER_SIDE, EQUITY = [1, 0, 3, 2], np.array([1, -1, 1, -1])


def play_and_learn(
    env: gymnasium.Env, player: Model, learner: Model, rate: float, lambda_: float
) -> tuple[list[Position], int]:
    """One game of self-play by `player`, whose updates go to `learner`. Returns the positions and the points won."""
    game, positions = cast(BackgammonSelfPlayEnv, env.unwrapped), []
    observation, _ = env.reset()
    traces = np.zeros((4, len(player.network.layers.weights)), np.float32)
    while True:
        positions.append(game.position)
        prediction = player.predict(observation[:RAW_INPUTS])[0]
        # Each turn the board turns round, so my traces become the opponent's.
        traces = lambda_ * traces[OTHER_SIDE] + player.output_gradients(observation[:RAW_INPUTS])

        # An afterstate is seen by the opponent, so the best play is the worst for them.
        values = player.predict(game.afterstates())
        best = int((values @ EQUITY).argmin())
        observation, points, ended, _, _ = game.step_afterstate(best)

        following = np.array([1, 0, points > 1, 0], np.float32) if ended else values[best, OTHER_SIDE]
        learner.network.layers.weights[:] += rate * (following - prediction) @ traces
        if ended:
            return positions, int(points)


def lambda_returns(predictions: Array, points: int, lambda_: float) -> Array:
    """The target that the traces add up to for each position of a game: a blend of all the later predictions."""
    returns = [np.array([1, 0, points > 1, 0])]
    for later in predictions[:0:-1]:
        returns.append(((1 - lambda_) * later + lambda_ * returns[-1])[OTHER_SIDE])
    return np.array(returns[::-1])


def credit_for_result(predictions: Array, points: int, lambda_: float) -> Array:
    """From the last turn back, how far each target lies above the prediction of the winner's chance."""
    errors = (lambda_returns(predictions, points, lambda_) - predictions)[::-1]
    return np.array([error[turn % 2] for turn, error in enumerate(errors)])


def random_game_length(env: gymnasium.Env, games: int, seed: int) -> float:
    game, random, turns = cast(BackgammonSelfPlayEnv, env.unwrapped), np.random.default_rng(seed), 0
    for _ in range(games):
        ended, _ = False, env.reset()
        while not ended:
            ended, turns = game.step_afterstate(int(random.integers(len(game.legal_plays()))))[2], turns + 1
    return turns / games


def run(blackboard: Blackboard, rate: float = 0.3, hidden: int = 40, games: int = 2000, seed: int = 0) -> Figures:
    network = Model.from_weights(new_network(Settings.of(hidden=hidden, seed=seed)).matrices(), "sigmoid")
    env, learner = gymnasium.make("tdgammon/BackgammonSelfPlay-v0"), Model.from_weights(network.weights, "sigmoid")
    env.reset(seed=seed)
    positions, points = play_and_learn(env, network, learner, rate, LAMBDA)
    textbook = learner.network.layers.weights - network.network.layers.weights
    gap = float(
        abs(textbook - trainer_update(network.network, positions, points, LAMBDA, rate)).max() / abs(textbook).max()
    )
    blackboard.heading("The trainer's short cut")
    blackboard.say("`tdgammon train` keeps no traces: it works backwards from the end of the game. With the weights")
    blackboard.say(f"held for one game, its update and the textbook's differ by {gap:.0e} of the largest change.")

    blackboard.heading("Credit over one game: how far each turn's prediction of the winner is pulled up")
    predictions = network.predict(encode_positions(positions))
    credit = {lambda_: credit_for_result(predictions, points, lambda_)[:20] for lambda_ in (0.0, LAMBDA, 1.0)}
    rows = [(f"λ = {lambda_:g}", *(f"{share:+.2f}" for share in shares[:8])) for lambda_, shares in credit.items()]
    blackboard.table(("Turns before the end", *map(str, range(8))), rows)

    lengths = []
    with blackboard.progress(games, "Self-play") as bar:
        for _ in range(games):
            lengths.append(len(play_and_learn(env, network, network, rate, LAMBDA)[0]))
            bar.update()
    result = evaluate(NetworkAgent("learner", Brain(network.network)), "random", 2000, seed=seed)
    tenths = [float(part.mean()) for part in np.array_split(np.array(lengths), 10)]
    blackboard.heading(f"After {games:,} games of self-play")
    aimless = random_game_length(env, 200, seed)
    blackboard.say(f"A game of random plays lasts {aimless:.0f} turns.")
    blackboard.say("Turns a game, in each tenth of the training: " + " ".join(f"{turns:.0f}" for turns in tenths))
    score = plus_minus(result.points_per_game, result.points_per_game_ci95)
    blackboard.say(
        f"Against random play: {percent(result.win_rate, result.win_rate_ci95)} wins, {score} points a game."
    )

    with blackboard.picture(2, size=(4.8, 3.5)) as (left, right):
        for lambda_, shares in credit.items():
            left.plot(-np.arange(len(shares)), shares, "o-", label=f"λ = {lambda_:g}")
        left.set(title="Credit spreads back", xlabel="Turns from the end", ylabel="Target minus prediction")
        right.plot(lengths, ".", color="lightgrey", markersize=2, label="each game")
        right.plot((np.arange(10) + 0.5) * games / 10, tenths, "o-", label="mean")
        right.axhline(aimless, color="C3", linestyle="--", label="random play")
        right.set(title="Shorter than random games", xlabel="Games played", ylabel="Turns", ylim=(0, 200))
        left.locator_params(axis="x", integer=True)
        left.legend()
        right.legend()
    return {
        "update_gap": gap,
        "credit": {f"{lambda_:g}": shares.tolist() for lambda_, shares in credit.items()},
        "random_game_turns": aimless,
        "turns_by_tenth": tenths,
        "win_rate": result.win_rate,
        "win_rate_ci95": result.win_rate_ci95,
    }
