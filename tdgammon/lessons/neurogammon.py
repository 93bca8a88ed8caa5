"""Before TD-Gammon, Tesauro built Neurogammon, which learned to copy an expert's
plays. Here one 40-unit network learns that way, from a fixed set of games. The
same network then learns by self-play alone, and again with hand-made features.
The teacher is the shipped expert network, so its plays are model-labelled.
"""

import tempfile

import numpy as np

from tdgammon.agents import NetworkAgent, load_agent
from tdgammon.encoding.positions import encode_positions
from tdgammon.encoding.raw import RAW_INPUTS
from tdgammon.engine.scorer import Brain
from tdgammon.evaluation import evaluate
from tdgammon.game.position import Position
from tdgammon.lessons.blackboard import Blackboard, Figures
from tdgammon.lessons.td_lambda import EQUITY
from tdgammon.plots import plot_scores
from tdgammon.supervised import Model
from tdgammon.text import percent, plus_minus
from tdgammon.training.run import train
from tdgammon.vectors import Array

SELF_PLAY_PER_TEACHER_GAME, EPOCHS, TEST_GAMES = 500, 10, 20_000
SHARPNESS = 8


def watch_teacher(blackboard: Blackboard, random: np.random.Generator, games: int) -> list[Array]:
    """For each of the teacher's decisions, the inputs of every legal result, with the teacher's choice first."""
    teacher, decisions = load_agent("expert"), []
    with blackboard.progress(games, "Watching the teacher") as bar:
        for _ in range(games):
            position = Position.start()
            while not position.is_over:
                dice = random.integers(1, 7, 2).tolist()
                chosen = teacher.choose(position, dice).result
                rivals = [result for play in position.legal_plays(dice) if (result := play.result) != chosen]
                if rivals:
                    decisions.append(encode_positions([chosen, *rivals]))
                position = chosen
            bar.update()
    return decisions


def imitate(decisions: list[Array], rate: float, hidden: int, seed: int) -> tuple[Model, float]:
    """Learn to score the teacher's play above its rivals. Also returns how often the two agreed in the last epoch."""
    student = Model([RAW_INPUTS, hidden, 4], "sigmoid", seed)
    for epoch in range(EPOCHS):
        agreed = 0
        for index in student.random.permutation(len(decisions)):
            outputs = student.predict(decisions[index])
            # A result is seen by the opponent, so a low equity is good. The softmax turns scores into preferences.
            scores = -SHARPNESS * (outputs @ EQUITY)
            preferences = np.exp(scores - scores.max())
            preferences /= preferences.sum()
            agreed += preferences.argmax() == 0
            # Each rival is pushed down as much as it was preferred, and the teacher's play is pulled up.
            preferences[0] -= 1
            step = rate * (1 - epoch / EPOCHS) * len(outputs)
            student.fit(decisions[index], outputs + np.outer(preferences, EQUITY), rate=step, epochs=1, batch=None)
    return student, agreed / len(decisions)


def self_play(blackboard: Blackboard, inputs: str, hidden: int, games: int, seed: int) -> object:
    with tempfile.TemporaryDirectory() as folder, blackboard.progress(games, f"Self-play, {inputs}") as bar:
        settings = {"games": games, "hidden": hidden, "inputs": inputs, "seed": seed}
        train(out=folder, watch=lambda _, progress: bar.update(progress.games - bar.n), **settings)  # type: ignore[arg-type]
        return load_agent(folder)


def run(blackboard: Blackboard, rate: float = 0.3, hidden: int = 40, games: int = 200_000, seed: int = 0) -> Figures:
    teacher_games = min(max(games // SELF_PLAY_PER_TEACHER_GAME, 1), 2000)
    decisions = watch_teacher(blackboard, np.random.default_rng(seed), teacher_games)
    student, agreement = imitate(decisions, rate, hidden, seed)
    blackboard.heading(f"Copying {len(decisions):,} decisions from {teacher_games} of the teacher's games")
    blackboard.say(f"After {EPOCHS} epochs the student picks the teacher's play {agreement:.0%} of the time.")

    players = {
        "supervised": NetworkAgent("supervised", Brain(student.network)),
        "self-play, raw": self_play(blackboard, "raw", hidden, games, seed),
        "self-play, features": self_play(blackboard, "features", hidden, games, seed),
    }
    results = {name: evaluate(player, "pubeval", TEST_GAMES, seed=seed + 1) for name, player in players.items()}
    blackboard.heading(f"Against pubeval over {TEST_GAMES:,} games, after {games:,} of self-play (95% intervals)")
    points, errors = (
        [r.points_per_game for r in results.values()],
        [r.points_per_game_ci95 or 0 for r in results.values()],
    )
    wins = [percent(r.win_rate, r.win_rate_ci95) for r in results.values()]
    blackboard.table(
        ("Network", "Points a game", "Wins"), zip(results, map(plus_minus, points, errors), wins, strict=True)
    )
    plot_scores(blackboard.next_picture(), list(results), points, errors, "Points a game against pubeval")
    scores = {name: {"points_per_game": p, "ci95": e} for name, p, e in zip(results, points, errors, strict=True)}
    return {"teacher_decisions": len(decisions), "agreement": float(agreement), "games": TEST_GAMES, "results": scores}
