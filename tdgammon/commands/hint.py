"""`hint`: the best plays of a position or its cube decision, by lookahead or by a rollout."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from tdgammon.agents import as_judge
from tdgammon.agents.network import CubeAnalysis, NetworkAgent, RankedPlay
from tdgammon.coach.rollouts import RolledPlay, Rollout
from tdgammon.coach.verdicts import DEFAULT_JUDGE, cube_candidates, least_resignation
from tdgammon.commands.positions import changed, read_position
from tdgammon.errors import PositionError, SettingError, check_whole
from tdgammon.formats.diagram import draw_board
from tdgammon.formats.ids import Scene, asked_of, read_dice
from tdgammon.game.position import Play, Position, check_dice
from tdgammon.game.situation import Owner
from tdgammon.game.state import LOSSES, Phase, State
from tdgammon.parallel import using_threads
from tdgammon.progress import Bars, no_bar
from tdgammon.terminal.tables import cube_table, plays_table, rollout_table
from tdgammon.text import printable

SHOWN_PLAYS = 8
ROLLED_PLAYS = 4


class Answer(NamedTuple):
    document: dict[str, Any]
    text: str
    games: int = 0  # Of a rollout, for each candidate.
    decision: CubeAnalysis | None = None


def _plays_json(plays: Sequence[RankedPlay | RolledPlay]) -> dict[str, Any]:
    def fields(each: RankedPlay | RolledPlay) -> dict[str, Any]:
        own = {name: value for name, value in each._asdict().items() if name != "probabilities"}
        return (
            own | {"play": str(each.play), "loss": max(plays[0].equity - each.equity, 0)} | each.probabilities._asdict()
        )

    return {"plays": list(map(fields, plays))}


def _cube_json(decision: CubeAnalysis, **more: float | None) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(decision).items() if name != "probabilities"}
    return {"cube": fields | {"double_pass": 1.0, "action": str(decision)} | decision.probabilities._asdict() | more}


def _judged(scene: Scene, judge: NetworkAgent, top: int | None, named: list[Play]) -> Answer:
    position, situation, dice = scene
    if not dice:
        decision = judge.cube_decision(position, situation, confirm=True)
        return Answer(_cube_json(decision), cube_table(decision, situation), 0, decision)
    ranked = judge.rank(position, dice, situation, finalists=top or SHOWN_PLAYS, including=named)
    shown = [each for place, each in enumerate(ranked) if place < (top or SHOWN_PLAYS) or each.play in named]
    return Answer(_plays_json(shown if top else ranked), plays_table(shown))


def _rolled(scene: Scene, rollout: Rollout, plays: list[Play]) -> Iterator[Answer]:
    if plays:
        for rolled in rollout.plays_so_far(plays, scene.situation):
            yield Answer(_plays_json(rolled), rollout_table(rolled), rolled[0].games)
        return
    for decision, (held, taken), games in rollout.cube_so_far(scene.position, scene.situation):
        document = _cube_json(decision, no_double_ci95=held, double_take_ci95=taken, games=games)
        yield Answer(document, cube_table(decision, scene.situation, (held, taken)), games, decision)


def _roll_out(
    scene: Scene, rollout: Rollout, top: int | None, plays: list[Play], progress: Bars
) -> tuple[Answer, bool]:
    """The result, and whether Ctrl-C cut it short."""
    if scene.dice and (top or not plays):
        count = top or ROLLED_PLAYS
        ranked = rollout.agent.without_rollouts.rank(scene.position, scene.dice, scene.situation, finalists=count)
        plays = list(dict.fromkeys([*(each.play for each in ranked[:count]), *plays]))
    answer = None
    with progress(total=rollout.games * (len(plays) or 1 + scene.situation.cube_is_live), unit="games") as bar:
        rollout.on_progress = bar.update
        with suppress(KeyboardInterrupt):
            for answer in _rolled(scene, rollout, plays):  # noqa: B007
                pass
            assert answer
            return answer, False
    if answer is None:
        raise KeyboardInterrupt
    return answer, True


def _pending(state: State, judge: NetworkAgent, decision: CubeAnalysis | None) -> Answer:
    """The right answer to a double, a beaver or a resignation that the ID has on the table."""
    if state.resignation:
        offer, before = state.resignation
        offered = f"resigns a {LOSSES[offer.points]}"
        best = "accept" if offer.points >= least_resignation(judge, before, offer.player) else "reject"
    elif state.phase is Phase.DOUBLED and decision:
        decision = judge.cube_decision(state.position, state.situation, confirm=True) if state.redoubles else decision
        offered = f"{('doubles', 'beavers', 'raccoons')[state.redoubles]} to {2 * state.situation.cube}"
        best = cube_candidates(decision, state)[0].choice.replace("drop", "pass")
    else:
        return Answer({}, "")
    return Answer({"answer": best}, f"\n\n{'OX'[state.actor]} {offered}. {'XO'[state.actor]} should {best}.")


class Hint(dict[str, Any]):
    """What `--json` prints. As a string it is what the command prints. `stopped` is whether Ctrl-C cut it short."""

    def __init__(self, document: dict[str, Any], scene: Scene, verdict: str, stopped: bool) -> None:
        super().__init__(document)
        self._scene, self._verdict, self.stopped = scene, verdict, stopped

    def text(self, colour: bool = False) -> str:
        board = draw_board(self._scene.position, self._scene.situation, colour=colour)
        return f"{board}\n\nID: {self._scene.id}\n{self._scene.xgid}\n\n{self._verdict}"

    def __str__(self) -> str:
        return self.text()


def _words(position: object, dice: str | Sequence[int] | Sequence[str] | None) -> list[str]:
    """As they would be typed."""
    if not isinstance(position, str | os.PathLike | Position):
        raise PositionError(f"a position is a Position, text with an ID in it or a file, not {position!r:.60}")
    if isinstance(dice, str | int):
        dice = read_dice(str(dice))
    if dice is not None and not all(isinstance(each, str) for each in dice):
        dice = check_dice(dice)  # type: ignore[arg-type]
    words = [position.id if isinstance(position, Position) else os.fspath(position), *map(str, dice or ())]
    if unknown := [word for word in words if word.startswith("--") and ":" not in word]:
        raise SettingError(f"there is no option {unknown[0]}")
    return words


def hint(
    position: Position | str | os.PathLike[str],
    dice: str | Sequence[int] | Sequence[str] | None = None,
    *,
    agent: object = DEFAULT_JUDGE,
    top: int | None = None,
    play: str | Play | Sequence[str | Play] | None = None,
    match: int | None = None,
    score: str | tuple[int, int] | None = None,
    cube: int | None = None,
    owner: str | Owner | None = None,
    crawford: bool | None = None,
    jacoby: bool | None = None,
    beavers: bool | None = None,
    rollout: int | None = None,
    until_clear: bool = False,
    truncate: int | None = None,
    rollout_plies: int = 0,
    seed: int = 0,
    threads: int | None = None,
    progress: Bars = no_bar,
) -> Hint:
    """The best plays of a position with these dice, or with none its cube decision."""
    words, top = _words(position, dice), None if top is None else check_whole("top", top, 1, 2**62)
    if rollout is None and (until_clear or truncate is not None or rollout_plies):
        raise SettingError("--until-clear, --truncate and --rollout-plies are for a rollout: add --rollout GAMES")
    question = read_position(words)
    scene = asked_of(question.scene)
    score = score if score is None or isinstance(score, str) else "-".join(map(str, score))
    owner = owner.value if isinstance(owner, Owner) else owner
    board, situation, roll = scene = scene._replace(
        situation=changed(scene.situation, match, score, cube, owner, crawford=crawford, jacoby=jacoby, beavers=beavers)
    )
    state = question._replace(scene=scene).state
    if play and not roll:
        raise SettingError("--play needs the dice, as in: hint 4HPwATDgc/ABMA 31 --play '24/20'")
    plays = [play] if isinstance(play, str | Play) else play or []
    named, judge = list(dict.fromkeys(board.parse_play(str(each), roll or ()) for each in plays)), as_judge(agent)
    with using_threads(threads):
        if rollout is None:
            answer, stopped, method = _judged(scene, judge, top, named), False, f"by {printable(judge.name)}"
        else:
            options: dict[str, Any] = {"plies": rollout_plies, "truncate": truncate, "until_clear": until_clear}
            answer, stopped = _roll_out(scene, Rollout(judge, rollout, seed, threads, **options), top, named, progress)
            method = f"{answer.games:,} games each{' so far' * stopped}, luck subtracted, 95% intervals"
        pending = _pending(state, judge, answer.decision)
    asked = f"X to play {max(roll)}-{min(roll)}" if roll else "X on roll"
    return Hint(
        {"id": scene.id, "xgid": scene.xgid, "agent": judge.name, "dice": roll and list(roll)}
        | answer.document
        | pending.document,
        scene,
        f"{asked}, {situation.rules}, {method}. Chances in %.\n\n{answer.text}{pending.text}",
        stopped,
    )
