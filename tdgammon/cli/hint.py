from typing import Annotated

from typer import Argument, Exit, Option

from tdgammon.cli.common import Json, Judge, Seed, Threads, options_of, print_json, progress_bar
from tdgammon.interrupts import INTERRUPTED
from tdgammon.text import wants_colour


def hint(
    position: Annotated[
        str,
        Argument(help="Text with a Position ID, PositionID:MatchID or XGID in it, or a file, or - for standard input."),
    ],
    dice: Annotated[list[str] | None, Argument(help="The roll, such as 31. With none: the cube decision.")] = None,
    agent: Judge = "expert@best",
    top: Annotated[int | None, Option(help="How many plays to show or roll out.  [default: 8, or 4]", min=1)] = None,
    play: Annotated[
        list[str] | None, Option(help="A play to judge in full, or to roll out. Repeat it for more.")
    ] = None,
    match: Annotated[int | None, Option(help="Make it a match to this many points, or 0 for money.", min=0)] = None,
    score: Annotated[str | None, Option(help="The score, with the side on roll first, such as 2-4.")] = None,
    cube: Annotated[int | None, Option(help="The cube's value.")] = None,
    owner: Annotated[str | None, Option(help="Who holds the cube: me (on roll), them, centre or nobody.")] = None,
    crawford: Annotated[
        bool | None, Option("--crawford/--no-crawford", help="Whether it is the Crawford game.")
    ] = None,
    jacoby: Annotated[bool | None, Option("--jacoby/--no-jacoby", help="Whether the Jacoby rule holds.")] = None,
    beavers: Annotated[bool | None, Option("--beavers/--no-beavers", help="Whether beavers are allowed.")] = None,
    rollout: Annotated[int | None, Option(help="Play each candidate out this many times.")] = None,
    until_clear: Annotated[bool, Option("--until-clear", help="End a rollout once its answer is clear.")] = False,
    truncate: Annotated[int | None, Option(help="End a rollout's games after this many turns.")] = None,
    rollout_plies: Annotated[int, Option(help="The lookahead within a rollout's games.")] = 0,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show the best plays of a position, or its cube decision."""
    options = options_of(locals())
    from tdgammon.commands import hint

    answer = hint.hint(**options, progress=progress_bar)
    if json:
        print_json(answer)
    else:
        print(answer.text(wants_colour()))
    if answer.stopped:
        raise Exit(INTERRUPTED)
