import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from tdgammon.cli.common import Json, Threads, print_json, progress_bar
from tdgammon.errors import SettingError
from tdgammon.text import percent, plus_minus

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
    preset: Annotated[str | None, Option(help="classic: Tesauro's network, in seconds. expert: a deep one.")] = None,
    games: Annotated[int | None, Option(help="Games of self-play in all.  [classic: 200000]")] = None,
    minutes: Annotated[float | None, Option(help="Minutes of training in all, in place of --games.")] = None,
    hidden: Annotated[str | None, Option(help="Hidden layer sizes, such as 40 or 256,128.")] = None,
    lambda_: Annotated[float | None, Option("--lambda", help="How far back credit spreads, from 0 to 1.")] = None,
    alpha: Annotated[float | None, Option(help="The learning rate at the start. It falls to zero.")] = None,
    inputs: Annotated[str | None, Option(help="raw: the board alone. features or tactics: more inputs.")] = None,
    seed: Annotated[int | None, Option(help="Fixes the first weights and the dice.  [default: 0]")] = None,
    threads: Threads = None,
    start: Annotated[
        str | None, Option(help="Start from this network, such as expert, not from random weights.")
    ] = None,
    cube_share: Annotated[
        float | None, Option(help="The last part of an expert's run, from 0 to 1, that teaches the cube.")
    ] = None,
    out: Annotated[Path | None, Option(help="A new folder for the run.  [default: runs/PRESET-N]")] = None,
    resume: Annotated[Path | None, Option(help="Carry on with the run in this folder.")] = None,
    json: Json = False,
) -> None:
    """Train a network from random weights by self-play."""
    from tdgammon.training import run

    if resume and out and out.resolve() != resume.resolve():
        raise SettingError("a resumed run stays in its own folder, so leave out --out")
    settings: dict[str, Any] = {"games": games, "minutes": minutes, "lambda_": lambda_, "alpha": alpha, "seed": seed}
    settings |= {
        "inputs": inputs,
        "start": start,
        "cube_share": cube_share,
        "threads": threads,
        "hidden": None if hidden is None else _read_sizes(hidden),
    }
    try:
        with progress_bar(1, "run", bar_format="{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]") as bar:

            def watch(settings: "Settings", progress: "Progress") -> None:
                score = progress.log[-1]["points_per_game"]
                bar.set_description_str(f"{progress.games:,} games, {score:+.2f} against pubeval", refresh=False)
                done = settings.progress(progress.games, progress.seconds)
                if not bar.n:
                    bar.unpause()
                    bar.n = bar.last_print_n = bar.initial = done
                bar.update(done - bar.n)

            if resume:
                result = run.resume(resume, watch=watch, preset=preset, **settings)
            else:
                result = run.train(preset or "classic", out=out, watch=watch, **settings)
    except run.TrainingInterrupted as stop:
        print(
            f"Stopped and saved. To carry on: tdgammon train --resume {shlex.quote(str(stop.folder))}", file=sys.stderr
        )
        raise Exit(130) from None
    if json:
        print_json(asdict(result))
        return
    # A bare name such as "expert" would mean the shipped agent.
    folder = shlex.quote(result.folder if os.sep in result.folder else os.path.join(os.curdir, result.folder))
    print(f"Trained on {result.games:,} games in {result.training_seconds:.1f} s.")
    print(
        f"Against pubeval: {plus_minus(result.points_per_game, result.points_per_game_ci95)} points a game, "
        f"{percent(result.win_rate, result.win_rate_ci95)} wins ({result.evaluation_games:,} games, 95% intervals)."
    )
    print(f"Checkpoint: {result.checkpoint}\nLearning curve: {Path(result.folder, run.CURVE)}")
    print(f"Next: tdgammon evaluate {folder}\n  or: tdgammon play --vs {folder}")
