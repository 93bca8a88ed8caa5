"""Options and output that the commands share."""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Exit, Option

from tdgammon.interrupts import INTERRUPTED
from tdgammon.text import quoted

if TYPE_CHECKING:
    from tqdm import tqdm

Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Threads = Annotated[int | None, Option(help="Threads to use.  [default: all cores]")]
Seed = Annotated[int, Option(help="Fixes the dice.")]
Jacoby = Annotated[bool, Option("--jacoby", help="In money play, gammons count only once the cube has been turned.")]
Judge = Annotated[str, Option(help="The network that judges, with its lookahead.")]
Cube = Annotated[bool, Option("--cube", help="Money games with the doubling cube.")]
Match = Annotated[int | None, Option(help="Play matches to this many points.", min=1)]
SubtractLuck = Annotated[
    bool, Option("--subtract-luck", help="Take the dice out of the score. Far fewer games are then needed.")
]
Results = Annotated[Path | None, Option(help="Also write each game's result to this .csv file.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Work on the Ray cluster at this HOST:PORT, or auto.")]
Preset = Annotated[
    str | None, Option(help="classic: Tesauro's network, in seconds. textbook: by his rule alone. expert: a deep one.")
]

SHARE_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
_BAR_DELAY = 1


def options_of(arguments: dict[str, Any], **changes: object) -> dict[str, Any]:
    """For a command's function, from the command's own `locals()` before it has any but its arguments."""
    return {name: value for name, value in arguments.items() if name != "json"} | changes


@contextmanager
def saying_how_to_carry_on(interruption: Any, how: str) -> Iterator[None]:
    """For a job that saves itself on Ctrl-C, and raises this kind of `interruption` with its `folder`."""
    try:
        yield
    except interruption as stop:
        print(f"Stopped and saved. To carry on: {how} {quoted(stop.folder)}", file=sys.stderr)
        raise Exit(INTERRUPTED) from None


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def progress_bar(total: float | None, unit: str, **options: Any) -> tqdm[Any]:
    """A bar on standard error that appears only if the wait is long enough to notice."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a second process would be started to watch over.
    refresh = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        total=total, unit=f" {unit}", delay=_BAR_DELAY, leave=False, mininterval=refresh, dynamic_ncols=True, **options
    )


def print_past(bar: tqdm[Any], text: str, file: TextIO) -> None:
    """Print without mangling the bar, which draws itself again on its next update."""
    if bar.format_dict["elapsed"] > _BAR_DELAY:
        bar.clear()
    print(text, file=file, flush=True)
