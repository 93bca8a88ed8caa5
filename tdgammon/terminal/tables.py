"""Results as plain text."""

from collections.abc import Sequence

from tdgammon.agents.network import CubeAnalysis, Probabilities, RankedPlay
from tdgammon.coach.analysis import BLUNDER, Report
from tdgammon.coach.rollouts import RolledPlay
from tdgammon.evaluation import Evaluation
from tdgammon.game.situation import Owner, Situation
from tdgammon.text import percent, plus_minus, printable, table

_CHANCES = ("Win", "Gam", "Bg", "L.gam", "L.bg")


def _chances(probabilities: Probabilities) -> list[str]:
    return [f"{100 * chance:.1f}" for chance in probabilities]


def evaluations_table(results: Sequence[Evaluation]) -> str:
    first = results[0]
    kind = (
        f"matches to {first.match_length}" if first.match_length else "games with the cube" if first.cube else "games"
    )
    luck = "luck subtracted, " * first.luck_subtracted
    title = f"Against {printable(first.opponent)}, {first.games:,} {kind} each, {luck}with 95% intervals\n"
    if first.match_length:
        return title + table(
            ("Agent", "Matches won"), [(r.agent, percent(r.win_rate, r.win_rate_ci95)) for r in results]
        )
    rows = [
        (
            *(r.agent, plus_minus(r.points_per_game, r.points_per_game_ci95), percent(r.win_rate, r.win_rate_ci95)),
            *map(percent, (r.gammon_rate, r.backgammon_rate, r.gammon_loss_rate, r.backgammon_loss_rate)),
        )
        for r in results
    ]
    return title + table(("Agent", "Points a game", "Wins", "Gammons", "Bg", "Lost gam", "Lost bg"), rows)


def plays_table(plays: Sequence[RankedPlay]) -> str:
    def loss(each: RankedPlay) -> str:
        return "" if each is plays[0] else f"{max(plays[0].equity - each.equity, 0):.3f}"

    def depth(each: RankedPlay) -> str:
        return "exact" if each.exact else f"{each.plies}{f'+{each.games}' * bool(each.games)}"

    rows = [(p.play, f"{p.equity:+.3f}", loss(p), *_chances(p.probabilities), depth(p)) for p in plays]
    return table(("Play", "Equity", "Loss", *_CHANCES, "Ply"), rows)


def rollout_table(plays: Sequence[RolledPlay]) -> str:
    def loss(each: RolledPlay) -> str:
        return "" if each is plays[0] else plus_minus(plays[0].equity - each.equity, each.loss_ci95)[1:]

    rows = [(p.play, plus_minus(p.equity, p.equity_ci95), loss(p), *_chances(p.probabilities)) for p in plays]
    return table(("Play", "Equity", "Loss", *_CHANCES), rows)


def _why_no_double(situation: Situation) -> str:
    if situation.crawford:
        return "this is the Crawford game"
    if situation.owner in (Owner.THEM, Owner.NOBODY):
        return "the other side holds the cube" if situation.owner is Owner.THEM else "this game has no cube"
    return "the cube is at its limit" if situation.cube == situation.cube_limit else "a win takes the match already"


def cube_table(decision: CubeAnalysis, situation: Situation, intervals: Sequence[float | None] = (None, None)) -> str:
    chances = table(_CHANCES, [_chances(decision.probabilities)], left=0)
    held, taken = map(plus_minus, (decision.no_double, decision.double_take), intervals)
    if not situation.cube_is_live:
        return f"{chances}\n\nEquity {held}. There is no double to make: {_why_no_double(situation)}."
    rows = [("No double", held), ("Double, take", taken), ("Double, pass", plus_minus(1, None))]
    rows += [("Double, beaver", plus_minus(decision.doubled, None))] * decision.beaver
    return f"{chances}\n\n{table(('Action', 'Equity'), rows, left=2)}\n\nBest: {decision}{' (exact)' * decision.exact}"


def report_text(report: Report, worst: int, only: int | None = None) -> str:
    """Each player's error rates and the worst decisions, or `only` one player's."""
    players = report.players if only is None else [report.players[only]]
    rows = [
        (
            *(player.name, f"{player.error_rate:.1f}", f"{player.checker_error_rate:.1f} ({player.checker_decisions})"),
            *(f"{player.cube_error_rate:.1f} ({player.cube_decisions})", player.blunders, f"{player.luck:+.2f}"),
        )
        for player in players
    ]
    lines = [table(("Player", "Error rate", "Checkers", "Cube", "Blunders", "Luck"), rows)]
    lines.append(f"Thousandths of a point lost a decision (and decisions). A blunder loses {BLUNDER}.")
    for mistake in [each for each in report.mistakes if only in (None, each.verdict.player)][:worst]:
        verdict, dice = mistake.verdict, mistake.verdict.scene.dice
        roll = f"{max(dice)}{min(dice)}" if dice else ""
        lines += [
            f"\n{printable(report.players[verdict.player].name)}, game {mistake.game}, move {mistake.move}: "
            f"{roll + ' ' * bool(roll)}{verdict.chosen} loses {verdict.loss:.3f}. Better: {verdict.best}",
            f"  tdgammon hint {verdict.scene.id} {roll * (verdict.scene.situation.owner is Owner.NOBODY)}".rstrip(),
        ]
    return "\n".join(lines)
