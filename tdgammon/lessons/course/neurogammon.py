# %% [markdown]
# # A teacher against self-play
#
# Before TD-Gammon, Tesauro built Neurogammon, which learned to copy an expert's plays. It won the backgammon event of
# the 1989 Computer Olympiad. Is a teacher better than experience? Here one network learns in three ways: from a fixed
# set of a teacher's games, by self-play, and by self-play with hand-made features added to its inputs.
#
# The teacher is the shipped expert network, so its plays are model-labelled. With the default settings this lesson
# takes a minute or two.

# %%
import tempfile

import numpy as np
from numpy.typing import NDArray

from tdgammon import Agent, Position, encode_positions, evaluate, load_agent, train
from tdgammon.agents import NetworkAgent
from tdgammon.engine.scorer import Brain
from tdgammon.lessons.blackboard import picture, progress, show
from tdgammon.lessons.exercises import check
from tdgammon.plots import draw_scores
from tdgammon.supervised import Model
from tdgammon.text import percent, plus_minus, table

# %% tags=["parameters"]
rate = 0.3  # For copying the teacher. Self-play keeps the trainer's own rate.
hidden = 40
games = 200000  # Of self-play. The teacher shows one game for every 500 of these.
seed = 0

# %% [markdown]
# ## Watching the teacher
#
# An example is one decision: the position that the teacher chose to leave, and all those that it could have left. Here
# is its choice for an opening roll of 3-1.

# %%
teacher, random = load_agent("expert"), np.random.default_rng(seed)
show(teacher.choose(Position.start(), (3, 1)))

teacher_games, decisions = min(max(games // 500, 1), 2000), []
for _ in progress("Watching the teacher", range(teacher_games)):
    position = Position.start()
    while not position.is_over:
        dice = random.integers(1, 7, 2).tolist()
        chosen = teacher.choose(position, dice).result
        rivals = [result for play in position.legal_plays(dice) if (result := play.result) != chosen]
        if rivals:
            decisions.append(encode_positions([chosen, *rivals]))
        position = chosen
print(f"The teacher's games: {teacher_games:,}. Decisions in them: {len(decisions):,}.")

# %% [markdown]
# ## Copying it
#
# The teacher never says what a position is worth, only which is best. So the student scores every choice, and a softmax
# turns the scores into preferences. Each rival is pushed down as much as it was preferred, and the teacher's play is
# pulled up. The rate falls to a tenth over the epochs.

# %%
EPOCHS, SHARPNESS, EQUITY = 10, 8, np.array([1, -1, 1, -1])
student = Model([198, hidden, 4], "sigmoid", seed)
for epoch in range(EPOCHS):
    agreed = 0
    for index in student.random.permutation(len(decisions)):
        choices = decisions[index]
        outputs = student.predict(choices)
        scores = -SHARPNESS * (outputs @ EQUITY)  # The opponent is on roll after a play, so a low equity is good.
        preferences = np.exp(scores - scores.max())
        preferences /= preferences.sum()
        agreed += int(preferences.argmax() == 0)
        preferences[0] -= 1
        # Targets that raise the opponent's equity after each rival, and lower it after the teacher's play.
        gradients = student.gradient(choices, outputs + np.outer(preferences, EQUITY))
        for weights, gradient in zip(student.weights, gradients, strict=True):
            weights -= rate * (1 - epoch / EPOCHS) * len(choices) * gradient
agreement = agreed / len(decisions)
print(f"In the last of {EPOCHS} epochs the student picked the teacher's play {agreement:.0%} of the time.")
show(student)

# %% [markdown]
# ## Self-play, and the contest
#
# The other two learn by the rule of the `td-lambda` lesson, in the compiled trainer behind `tdgammon train`.
# **Features** are extra inputs that a player would think of, such as the chance of being hit. Then each network plays
# pubeval.


# %%
def self_play(inputs: str) -> Agent:
    with tempfile.TemporaryDirectory() as folder, progress(f"Self-play, {inputs}", total=games) as bar:
        train(
            games=games,
            hidden=hidden,
            inputs=inputs,
            seed=seed,
            out=folder,
            watch=lambda _, now: bar.update(now.games - bar.n),
        )
        return load_agent(folder)


players = {
    "supervised": NetworkAgent("supervised", Brain(student.network)),
    "self-play, raw": self_play("raw"),
    "self-play, features": self_play("features"),
}

# %%
TEST_GAMES = 20_000
results = [evaluate(player, "pubeval", TEST_GAMES, seed=seed + 1) for player in players.values()]
points, errors = [r.points_per_game for r in results], [r.points_per_game_ci95 or 0 for r in results]
wins = [percent(r.win_rate, r.win_rate_ci95) for r in results]
print(f"Against pubeval over {TEST_GAMES:,} games, after {games:,} of self-play (95% intervals):")
print(
    table(
        ("Network", "Points a game", "Wins"),
        zip(players, map(plus_minus, points, errors, strict=True), wins, strict=True),
    )
)
with picture(size=(7, 2.3)) as axes:
    draw_scores(axes, list(players), points, errors, "Points a game against pubeval")

# %% [markdown]
# A student is limited by how many examples it has, and by its teacher. Self-play makes all the examples that it needs,
# and has nobody's mistakes to copy. That is how TD-Gammon came to find plays that changed the experts' minds.

# %% tags=["figures"]
scored = {name: {"points_per_game": p, "ci95": e} for name, p, e in zip(players, points, errors, strict=True)}
figures = {"teacher_decisions": len(decisions), "agreement": agreement, "games": TEST_GAMES, "results": scored}

# %% [markdown] tags=["exercise"]
# **1. A feature of your own.** A **blot** is a checker alone on its point, where it can be hit. `position.mine[1]` to
# `position.mine[24]` count the mover's checkers on each point. Index 0 is those borne off, and 25 is the bar. Return
# the number of the mover's blots.


# %% tags=["exercise"]
def blots(position: Position) -> int:
    # Answer
    return position.mine[1:25].count(1)


check(blots)

# %% [markdown] tags=["exercise"]
# **2. How sure is a score?** `points` holds the results of some independent games. Return the half-width of the 95%
# interval of their mean: 1.96 standard errors. How many more games would halve it?


# %% tags=["exercise"]
def interval(points: NDArray) -> float:
    # Answer
    return 1.96 * points.std(ddof=1) / np.sqrt(len(points))


check(interval)
