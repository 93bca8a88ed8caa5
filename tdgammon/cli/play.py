import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from tdgammon.cli.common import Jacoby
from tdgammon.errors import SettingError

# A name in a file is trusted only if it is one of ours. Any other could be a module to import and run.
_OUR_AGENTS = re.compile(r"(random|pubeval|classic|expert|gnubg)(@\d)?")


def play(
    vs: Annotated[str | None, Option(help="Your opponent, such as classic or expert@2.  [default: expert]")] = None,
    seed: Annotated[int | None, Option(help="Fixes the dice.  [default: fresh dice]")] = None,
    match: Annotated[int | None, Option(help="Play a match to this many points, up to 64.", min=1)] = None,
    cube: Annotated[bool, Option("--cube", help="Play a money game with the doubling cube.")] = False,
    jacoby: Jacoby = False,
    tutor: Annotated[bool, Option("--tutor", help="Warn of a blunder and offer the move back.")] = False,
    manual_dice: Annotated[bool, Option("--manual-dice", help="Roll your own dice, and type them in.")] = False,
    save: Annotated[Path | None, Option(help="Keep the match in a new .mat file, after every move.")] = None,
    resume: Annotated[Path | None, Option(help="Carry on with a saved match.")] = None,
) -> None:
    """Play against the computer."""
    from tdgammon.agents import load_agent
    from tdgammon.game.match import Match
    from tdgammon.game.matfile import read_match
    from tdgammon.terminal.record import Record
    from tdgammon.terminal.session import Session

    with suppress(ImportError):
        import readline  # noqa: F401  Gives the prompt arrow keys and a history.

    record: Record | None
    if resume:
        if match or cube or jacoby:
            raise SettingError("a resumed match keeps its own rules, so leave out --match, --cube and --jacoby")
        state = read_match(resume)
        if state.is_over:
            raise SettingError(f"the match in {resume} is over")
        if not vs and not _OUR_AGENTS.fullmatch(state.names[1]):
            raise SettingError(f"say with --vs who is to play for {state.names[1]!r}")
        vs = vs or state.names[1]
        record = Record.create(save) if save and save.resolve() != resume.resolve() else Record.reopen(resume)
    else:
        vs = vs or "expert"
        state = Match(("You", vs), match or 0, cube or match is not None, jacoby)
        record = Record.create(save) if save else None
    with load_agent(vs) as opponent:
        Session(state, opponent, seed, manual_dice, tutor, record).run()
