"""Results as plain text."""

from collections.abc import Sequence

from tdgammon.agents.network import CubeAnalysis, Probabilities, RankedPlay
from tdgammon.coach.rollouts import RolledPlay
from tdgammon.coach.verdicts import Candidate
from tdgammon.evaluation import Evaluation
from tdgammon.game.situation import Situation
from tdgammon.game.state import why_no_double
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


def cube_table(decision: CubeAnalysis, situation: Situation, intervals: Sequence[float | None] = (None, None)) -> str:
    chances = table(_CHANCES, [_chances(decision.probabilities)], left=0)
    held, taken = map(plus_minus, (decision.no_double, decision.double_take), intervals, strict=True)
    if not situation.cube_is_live:
        return f"{chances}\n\nEquity {held}. There is no double to make: {why_no_double(situation)}."
    rows = [("No double", held), ("Double, take", taken), ("Double, pass", plus_minus(1, None))]
    rows += [("Double, beaver", plus_minus(decision.doubled, None))] * decision.beaver
    return f"{chances}\n\n{table(('Action', 'Equity'), rows, left=2)}\n\nBest: {decision}{' (exact)' * decision.exact}"


def candidates_table(candidates: Sequence[Candidate], labels: Sequence[str] = ()) -> str:
    """Choices from the best down. The chances are the same for every cube action, so they are given once."""
    best = candidates[0]
    rows = [
        (
            f"{label:8}" * bool(labels) + each.choice,
            f"{each.equity:+.3f}",
            "" if each is best else f"{max(best.equity - each.equity, 0):.3f}",
            *(_chances(each.probabilities) if each is best or each.ranked else [""] * len(_CHANCES)),
        )
        for each, label in zip(candidates, labels or [""] * len(candidates), strict=True)
    ]
    return table(("" if labels else "Choice", "Equity", "Loss", *_CHANCES), rows)
