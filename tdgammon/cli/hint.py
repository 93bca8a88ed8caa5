from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Exit, Option

from tdgammon.cli.common import Json, Judge, Seed, Threads, print_json, progress_bar
from tdgammon.errors import SettingError
from tdgammon.interrupts import INTERRUPTED
from tdgammon.parallel import using_threads
from tdgammon.text import printable, wants_colour

if TYPE_CHECKING:
    from tdgammon.agents.network import CubeAnalysis, NetworkAgent, RankedPlay
    from tdgammon.coach.rollouts import RolledPlay, Rollout
    from tdgammon.formats.ids import Scene
    from tdgammon.game.position import Play
    from tdgammon.game.state import State

SHOWN_PLAYS = 8
ROLLED_PLAYS = 4


class Answer(NamedTuple):
    document: dict[str, Any]
    text: str
    games: int = 0  # Of a rollout, for each candidate.
    decision: "CubeAnalysis | None" = None


def _plays_json(plays: "Sequence[RankedPlay | RolledPlay]") -> dict[str, Any]:
    def fields(each: "RankedPlay | RolledPlay") -> dict[str, Any]:
        own = {name: value for name, value in each._asdict().items() if name != "probabilities"}
        return (
            own | {"play": str(each.play), "loss": max(plays[0].equity - each.equity, 0)} | each.probabilities._asdict()
        )

    return {"plays": list(map(fields, plays))}


def _cube_json(decision: "CubeAnalysis", **more: float | None) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(decision).items() if name != "probabilities"}
    return {"cube": fields | {"double_pass": 1.0, "action": str(decision)} | decision.probabilities._asdict() | more}


def _judged(scene: "Scene", judge: "NetworkAgent", top: int | None, named: "list[Play]") -> Answer:
    from tdgammon.terminal.tables import cube_table, plays_table

    position, situation, dice = scene
    if not dice:
        decision = judge.cube_decision(position, situation, confirm=True)
        return Answer(_cube_json(decision), cube_table(decision, situation), 0, decision)
    ranked = judge.rank(position, dice, situation, finalists=top or SHOWN_PLAYS, including=named)
    shown = [each for place, each in enumerate(ranked) if place < (top or SHOWN_PLAYS) or each.play in named]
    return Answer(_plays_json(shown if top else ranked), plays_table(shown))


def _rolled(scene: "Scene", rollout: "Rollout", plays: "list[Play]") -> Iterator[Answer]:
    from tdgammon.terminal.tables import cube_table, rollout_table

    if plays:
        for rolled in rollout.plays_so_far(plays, scene.situation):
            yield Answer(_plays_json(rolled), rollout_table(rolled), rolled[0].games)
        return
    for decision, (held, taken), games in rollout.cube_so_far(scene.position, scene.situation):
        document = _cube_json(decision, no_double_ci95=held, double_take_ci95=taken, games=games)
        yield Answer(document, cube_table(decision, scene.situation, (held, taken)), games, decision)


def _roll_out(scene: "Scene", rollout: "Rollout", top: int | None, plays: "list[Play]") -> tuple[Answer, bool]:
    """The result, and whether Ctrl-C cut it short."""
    if scene.dice and (top or not plays):
        count = top or ROLLED_PLAYS
        ranked = rollout.agent.without_rollouts.rank(scene.position, scene.dice, scene.situation, finalists=count)
        plays = list(dict.fromkeys([*(each.play for each in ranked[:count]), *plays]))
    answer = None
    with progress_bar(rollout.games * (len(plays) or 1 + scene.situation.cube_is_live), "games") as bar:
        rollout.on_progress = bar.update
        with suppress(KeyboardInterrupt):
            for answer in _rolled(scene, rollout, plays):  # noqa: B007
                pass
            assert answer
            return answer, False
    if answer is None:
        raise KeyboardInterrupt
    return answer, True


def _pending(state: "State", judge: "NetworkAgent", decision: "CubeAnalysis | None") -> Answer:
    """The right answer to a double, a beaver or a resignation that the ID has on the table."""
    from tdgammon.coach.verdicts import cube_candidates, least_resignation
    from tdgammon.game.state import LOSSES, Phase

    if state.resignation:
        offer, before = state.resignation
        offered = f"resigns a {LOSSES[offer.points]}"
        best = "accept" if offer.points >= least_resignation(judge, before, offer.player) else "reject"
    elif state.phase is Phase.DOUBLED and decision:
        decision = judge.cube_decision(state.position, state.situation) if state.redoubles else decision
        offered = f"{('doubles', 'beavers', 'raccoons')[state.redoubles]} to {2 * state.situation.cube}"
        best = cube_candidates(decision, state)[0].choice.replace("drop", "pass")
    else:
        return Answer({}, "")
    return Answer({"answer": best}, f"\n\n{'OX'[state.actor]} {offered}. {'XO'[state.actor]} should {best}.")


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
    from tdgammon.agents import as_judge
    from tdgammon.cli.positions import changed, read_position
    from tdgammon.coach.rollouts import Rollout
    from tdgammon.formats.diagram import draw_board
    from tdgammon.formats.ids import asked_of

    words = [position, *(dice or [])]
    if unknown := [word for word in words if word.startswith("--") and ":" not in word]:
        raise SettingError(f"there is no option {unknown[0]}")
    if rollout is None and (until_clear or truncate is not None or rollout_plies):
        raise SettingError("--until-clear, --truncate and --rollout-plies are for a rollout: add --rollout GAMES")
    question = read_position(words)
    scene = asked_of(question.scene)
    rules = {"crawford": crawford, "jacoby": jacoby, "beavers": beavers}
    board, situation, roll = scene = scene._replace(
        situation=changed(scene.situation, match, score, cube, owner, **rules)
    )
    state = question._replace(scene=scene).state
    if play and not roll:
        raise SettingError("--play needs the dice, as in: hint 4HPwATDgc/ABMA 31 --play '24/20'")
    named, judge = list(dict.fromkeys(board.parse_play(text, roll or ()) for text in play or [])), as_judge(agent)
    with using_threads(threads):
        if rollout is None:
            answer, stopped, method = _judged(scene, judge, top, named), False, f"by {printable(agent)}"
        else:
            options: dict[str, Any] = {"plies": rollout_plies, "truncate": truncate, "until_clear": until_clear}
            answer, stopped = _roll_out(scene, Rollout(judge, rollout, seed, threads, **options), top, named)
            method = f"{answer.games:,} games each{' so far' * stopped}, luck subtracted, 95% intervals"
        pending = _pending(state, judge, answer.decision)
    if json:
        print_json(
            {"id": scene.id, "xgid": scene.xgid, "agent": agent, "dice": roll} | answer.document | pending.document
        )
    else:
        asked = f"X to play {max(roll)}-{min(roll)}" if roll else "X on roll"
        print(f"{draw_board(board, situation, colour=wants_colour())}\n\nID: {scene.id}\n{scene.xgid}")
        print(f"\n{asked}, {situation.rules}, {method}. Chances in %.\n\n{answer.text}{pending.text}")
    if stopped:
        raise Exit(INTERRUPTED)
