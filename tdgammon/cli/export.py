from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdgammon.cli.common import Json, Seed, Threads, options_of, print_json, progress_bar
from tdgammon.text import printable


def export(
    source: Annotated[str, Argument(help="An agent, such as expert or a run folder, or an .onnx file.")],
    out: Annotated[Path, Argument(help="A new .onnx file for a network, or .npz for games or a checkpoint.")],
    games: Annotated[int | None, Option(help="Write this many games of self-play, as a data set.")] = None,
    inputs: Annotated[str | None, Option(help="Add these network inputs to it: raw, features or tactics.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Convert a network to or from ONNX, or save its self-play."""
    options = options_of(locals())
    from tdgammon.commands import export

    result = export.export(**options, progress=progress_bar)
    if json:
        print_json(asdict(result))
    else:
        print(printable(f"Wrote {result.file}: {result.summary}."), *result.notes, sep="\n")
