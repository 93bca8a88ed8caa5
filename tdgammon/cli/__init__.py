"""The `tdgammon` command. Each command imports its job only when it runs, so `--help` needs no numba."""

import logging
import os
import sys

import typer

from tdgammon.cli import analyze, evaluate, hint, lesson, play, train
from tdgammon.cli.streams import prepare_streams
from tdgammon.errors import TDGammonError
from tdgammon.interrupts import exit_soon_after_interrupt

app = typer.Typer(
    help="Backgammon that teaches itself by TD(λ) self-play.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in train.train, evaluate.evaluate, play.play, hint.hint, analyze.analyze, lesson.lesson:
    # An XGID begins with a dash, and must not be taken for an option.
    app.command(context_settings={"ignore_unknown_options": command is hint.hint})(command)


def main() -> None:
    prepare_streams()
    if sys.stderr.isatty():
        logging.getLogger("tdgammon").addHandler(logging.StreamHandler())
        logging.getLogger("tdgammon").setLevel(logging.INFO)
    try:
        try:
            exit_soon_after_interrupt()
            app(prog_name="tdgammon")
        finally:
            sys.stdout.flush()
    except TDGammonError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Allow more, or use fewer threads or a smaller network")
    except OSError as error:
        # Output that cannot be written would otherwise be tried again, and fail aloud, on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {place}{error.strerror or error}")
