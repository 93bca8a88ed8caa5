import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tdgammon.cli.common import (
    SHARE_BAR,
    Json,
    Preset,
    Ray,
    Threads,
    options_of,
    print_json,
    progress_bar,
    saying_how_to_carry_on,
)
from tdgammon.errors import SettingError
from tdgammon.text import percent, plus_minus, quoted

if TYPE_CHECKING:
    from tdgammon.training.run_folder import Progress
    from tdgammon.training.settings import Settings


def _read_sizes(text: str) -> tuple[int, ...]:
    """Layer sizes as typed: `40` or `256,128`."""
    try:
        return tuple(map(int, text.replace(",", " ").split()))
    except ValueError:
        raise SettingError(f"hidden layer sizes are whole numbers, such as 40 or 256,128, not {text!r}") from None


def train(
    preset: Preset = None,
    games: Annotated[int | None, Option(help="Games of self-play in all.  [classic: 200000]")] = None,
    minutes: Annotated[float | None, Option(help="Minutes of training in all, in place of --games.")] = None,
    hidden: Annotated[str | None, Option(help="Hidden layer sizes, such as 40 or 256,128.")] = None,
    lambda_: Annotated[float | None, Option("--lambda", help="How far back credit spreads, from 0 to 1.")] = None,
    alpha: Annotated[float | None, Option(help="The learning rate at the start.")] = None,
    inputs: Annotated[str | None, Option(help="raw: the board alone. features or tactics: more inputs.")] = None,
    seed: Annotated[int | None, Option(help="Fixes the first weights and the dice.  [default: 0]")] = None,
    threads: Threads = None,
    start: Annotated[
        str | None, Option(help="Start from this network, such as expert, not from random weights.")
    ] = None,
    cube_share: Annotated[
        float | None, Option(help="The last part of an expert's run, from 0 to 1, that teaches the cube.")
    ] = None,
    traces: Annotated[
        bool | None, Option("--traces/--no-traces", help="Learn after each move by traces, not after each game.")
    ] = None,
    anneal: Annotated[bool | None, Option("--anneal/--no-anneal", help="Let the rate fall to zero.")] = None,
    tuned_init: Annotated[
        bool | None, Option("--tuned-init/--no-tuned-init", help="Start with hidden units distinct and mostly off.")
    ] = None,
    output_rate: Annotated[float | None, Option(help="The last layer's rate, as a share of the others'.")] = None,
    weight_decay: Annotated[float | None, Option(help="The first layer's decay a game, for each unit of rate.")] = None,
    learners: Annotated[int | None, Option(help="How many learn apart in a round, and are then averaged.")] = None,
    momentum: Annotated[float | None, Option(help="The share of each round's change that carries on.")] = None,
    games_per_round: Annotated[int | None, Option(help="Games between averagings.  [default: 250]")] = None,
    evaluations: Annotated[
        bool | None, Option("--evaluations/--no-evaluations", help="Score against pubeval on the way.  [default: yes]")
    ] = None,
    tensorboard: Annotated[
        bool | None, Option("--tensorboard/--no-tensorboard", help="Also log for TensorBoard, in the run's folder.")
    ] = None,
    ray: Ray = None,
    out: Annotated[Path | None, Option(help="A new folder for the run.  [default: runs/PRESET-N]")] = None,
    resume: Annotated[Path | None, Option(help="Carry on with the run in this folder.")] = None,
    json: Json = False,
) -> None:
    """Train a network from random weights by self-play."""
    options = options_of(locals(), hidden=None if hidden is None else _read_sizes(hidden))
    from tdgammon.training import run

    with (
        saying_how_to_carry_on(run.TrainingInterrupted, "tdgammon train --resume"),
        progress_bar(1, "run", bar_format=SHARE_BAR) as bar,
    ):

        def watch(settings: Settings, progress: Progress) -> None:
            score = progress.log[-1].get("points_per_game")
            note = "" if score is None else f", {score:+.2f} against pubeval"
            bar.set_description_str(f"{progress.games:,} games{note}", refresh=False)
            done = settings.progress(progress.games, progress.seconds)
            if not bar.n:
                bar.unpause()
                bar.n = bar.last_print_n = bar.initial = done
            bar.update(done - bar.n)

        result = run.train(**options, watch=watch)
    if json:
        print_json(asdict(result))
        return
    # A bare name such as "expert" would mean the shipped agent.
    folder = quoted(result.folder if os.sep in result.folder else os.path.join(os.curdir, result.folder))
    print(f"Trained on {result.games:,} games in {result.training_seconds:.1f} s.")
    if result.points_per_game is not None and result.win_rate is not None:
        print(
            f"Against pubeval: {plus_minus(result.points_per_game, result.points_per_game_ci95)} points a game, "
            f"{percent(result.win_rate, result.win_rate_ci95)} wins ({result.evaluation_games:,} games, 95% intervals)."
        )
    print(f"Checkpoint: {result.checkpoint}")
    if (curve := Path(result.folder, run.CURVE)).exists():
        print(f"Learning curve: {curve}")
    if (charts := Path(result.folder, run.CHARTS)).exists():
        print(f"Charts: tensorboard --logdir {quoted(charts)}")
    print(f"Next: tdgammon evaluate {folder}\n  or: tdgammon play --vs {folder}")
