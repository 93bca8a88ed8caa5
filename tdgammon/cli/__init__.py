"""The `tdgammon` command. Each command imports its job only when it runs, so `--help` needs no numba."""

import gc
import logging
import os
import re
import sys
from errno import EINVAL
from typing import Annotated

import typer

from tdgammon import __version__
from tdgammon.cli import analyze, evaluate, export, hint, league, lesson, play, serve, sweep, train, web
from tdgammon.cli.streams import prepare_streams
from tdgammon.errors import TDGammonError
from tdgammon.interrupts import exit_soon_after_interrupt
from tdgammon.warming import compiling_ahead

app = typer.Typer(
    help="Backgammon that teaches itself by TD(λ) self-play.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    web.web,
    train.train,
    evaluate.evaluate,
    play.play,
    hint.hint,
    analyze.analyze,
    serve.serve,
    lesson.lesson,
    sweep.sweep,
    league.league,
    export.export,
):
    # An XGID begins with a dash, and must not be taken for an option.
    app.command(context_settings={"ignore_unknown_options": command is hint.hint})(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tdgammon {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    pass


# How a lack of memory shows when a thread starts, a library loads or Python's own allocator gives up.
_OUT_OF_MEMORY = re.compile(
    "can't start new thread|can't allocate|failed to map segment|without (setting an )?exception"
)


def _is_out_of_memory(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (
        isinstance(error, MemoryError)
        or bool(_OUT_OF_MEMORY.search(str(error)))
        or _is_out_of_memory(error.__context__)
    )


def _first_run_job(arguments: list[str]) -> str | None:
    """What a second process can compile for this command line. A wrong guess costs only that process's time."""
    command, words = arguments[0] if arguments else "", " ".join(arguments)
    if "--help" in arguments:
        return None
    if command in ("play", "web"):
        return "playing"
    if command in ("hint", "analyze", "serve") or "expert" in words:
        return "judging"
    return "training" if command in ("train", "sweep") else None


def main() -> None:
    prepare_streams()
    gc.set_threshold(50_000)  # Importing and compiling make many objects, and free few.
    if sys.stderr.isatty():
        logging.getLogger("tdgammon").addHandler(logging.StreamHandler())
        logging.getLogger("tdgammon").setLevel(logging.INFO)
    try:
        try:
            exit_soon_after_interrupt()
            with compiling_ahead(_first_run_job(sys.argv[1:])):
                app(prog_name="tdgammon")
        finally:
            sys.stdout.flush()
    except TDGammonError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        if _is_out_of_memory(error):
            sys.exit("Error: out of memory. Allow more, or use fewer threads or a smaller network")
        if not isinstance(error, OSError):
            raise
        # Output that cannot be written would otherwise be tried again, and fail aloud, on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f"{error.filename}: " if error.filename else ""
        # On Windows, a pipe without a reader is an invalid argument.
        is_unread = isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == EINVAL and not place)
        sys.exit(1 if is_unread else f"Error: {place}{error.strerror or error}")
