import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tdgammon.cli.common import Jacoby
from tdgammon.errors import SettingError, check_whole
from tdgammon.text import printable

if TYPE_CHECKING:
    from tdgammon.game.match import Match

MAX_GAMES = 1000

# A name in a file is trusted only if it is one of ours. Any other could be a module to import and run.
_OUR_AGENTS = re.compile(
    r"(random|pubeval|classic|expert|gnubg|beginner|casual|club|master)(@\d|@best)?", re.IGNORECASE
)


def _resumed(path: Path, vs: str | None) -> Match:
    from tdgammon.formats.matches import read_match

    match = read_match(path)
    if match.is_over:
        raise SettingError(f"the match in {path} is over")
    if not vs and not _OUR_AGENTS.fullmatch(match.names[1]):
        raise SettingError(f"say with --vs who is to play for {match.names[1]!r}")
    for note in match.notes:
        print(printable(f"Note: {note}."))
    return match


def _from_position(pasted: str, rules: Match) -> Match:
    """Options that give rules take the place of the ID's own. You sit wherever the next decision is."""
    from tdgammon.commands.positions import read_position
    from tdgammon.game.match import match_from
    from tdgammon.game.state import Phase, on_roll

    question = read_position([pasted])
    scene = question.scene._replace(situation=rules.situation()) if rules.cube else question.scene
    state = question._replace(scene=scene, doubles=min(question.doubles, 1), resignation=None).state
    if state.phase is Phase.DOUBLED:
        state = on_roll(1, state.position, state.situation)._replace(phase=Phase.DOUBLED)
    return match_from(state, rules.names)


def _games(match: Match, asked: int | None) -> int:
    """How many games a money session runs to. One that is resumed after its last game gets another."""
    saved = match.tags.get("Games", "")
    games = asked or (int(saved) if re.fullmatch("[0-9]{1,4}", saved) else 1)
    return max(games, len(match.games) + bool(match.games and match.games[-1].is_over))


def play(
    vs: Annotated[
        str | None, Option(help="Your opponent: beginner, casual, club, master, or any agent.  [default: expert]")
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes the dice.  [default: fresh dice]")] = None,
    match: Annotated[int | None, Option(help="Play a match to this many points, up to 64.", min=1)] = None,
    cube: Annotated[bool, Option("--cube", help="Play for money with the doubling cube.")] = False,
    jacoby: Jacoby = False,
    beavers: Annotated[bool, Option("--beavers", help="In money play, allow beavers and raccoons.")] = False,
    games: Annotated[int | None, Option(help="Play a money session of this many games.", min=1, max=MAX_GAMES)] = None,
    position: Annotated[str | None, Option(help="Begin from this ID, as pasted, or from this .xgp file.")] = None,
    tutor: Annotated[bool | None, Option("--tutor/--no-tutor", help="Warn of a blunder and offer it back.")] = None,
    manual_dice: Annotated[bool, Option("--manual-dice", help="Roll your own dice, and type them in.")] = False,
    save: Annotated[
        Path | None, Option(help="Keep the match in this new .mat or .sgf file.  [default: in your data folder]")
    ] = None,
    resume: Annotated[Path | None, Option(help="Carry on with a saved match.")] = None,
) -> None:
    """Play against the computer."""
    from tdgammon.agents import load_agent
    from tdgammon.agents.turns import warm_up
    from tdgammon.game.match import Match
    from tdgammon.table import SeededDice, Table
    from tdgammon.terminal.record import Record
    from tdgammon.terminal.session import Session

    with suppress(ImportError):
        import readline  # noqa: F401  Gives the prompt arrow keys and a history.

    # A caller in Python has had nothing checked or converted.
    save, resume = save and Path(save), resume and Path(resume)
    games = games if games is None else check_whole("games", games, 1, MAX_GAMES)
    if resume:
        if match or cube or jacoby or beavers or position:
            raise SettingError(
                "a resumed match keeps its own rules, so leave out --match, --cube, --jacoby, --beavers and --position"
            )
        played = _resumed(resume, vs)
        record = Record.create(save) if save and save.resolve() != resume.resolve() else Record.reopen(resume, played)
    else:
        played = Match(("You", vs or "expert"), match or 0, cube or match is not None, jacoby, beavers=beavers)
        played = _from_position(position, played) if position else played
        played.tags["EventDate"] = time.strftime("%Y.%m.%d")
        record = Record.create(save) if save else Record.unasked()
    if games and played.length:
        raise SettingError("--games is for money play: a match lasts until it is won")
    played.tags |= {} if tutor is None else {"Tutor": "On" if tutor else "Off"}
    played.tags |= {"Games": str(games)} if games else {}
    dice = SeededDice() if seed is None else SeededDice(seed)
    with load_agent(vs or played.names[1]) as opponent:
        warm_up(opponent, played.situation())
        opponent.seed(dice.seed)
        table = Table(played, (None, opponent), None if manual_dice else dice)
        Session(table, played.tags.get("Tutor") == "On", record, _games(played, games)).run()
