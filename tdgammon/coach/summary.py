"""A review's headlines and tables as plain words, for the terminal and the page to lay out."""

from collections.abc import Sequence

from tdgammon.coach.analysis import Report
from tdgammon.coach.ratings import TOPICS, PlayerReport
from tdgammon.coach.verdicts import Verdict
from tdgammon.game.match import Match
from tdgammon.game.situation import MAX_CUBE
from tdgammon.game.state import roll_text


def amount(value: float, length: int, sign: str = "+") -> str:
    """Points, or in a match a chance of winning it."""
    return f"{value:{sign}z.1%}" if length else f"{value:{sign}z.2f}"


def headline(match: Match) -> str:
    kind = f"match to {match.length}" if match.length else "money play" if match.cube else "cubeless play"
    score = ", ".join(f"{name} {score}" for name, score in zip(match.names, match.scores, strict=True))
    return f"{kind}, {len(match.games)} game{'s' * (len(match.games) > 1)}. {score}"


def rules_sentence(match: Match) -> str:
    """The rules that a review assumed, where there was any choice."""
    rules = [f"with the cube limited to {match.cube_limit}"] * (match.cube_limit < MAX_CUBE)
    if match.length:
        rules += ["without the Crawford rule"] * (not match.crawford_rule and match.length > 1)
    elif match.cube:
        for name, words, holds in ("jacoby", "the Jacoby rule", match.jacoby), ("beavers", "beavers", match.beavers):
            basis = f" ({match.rules_from[name]})" if name in match.rules_from else ""
            rules.append(f"{'with' if holds else 'without'} {words}{basis}")
    return f"Judged {' and '.join(rules)}." if rules else ""


def rating_rows(players: Sequence[PlayerReport]) -> list[list[str]]:
    """A label, and then a cell for each player. Each topic has its part of the PR, and its number of errors."""
    rows = [["PR", *(f"{each.pr:.1f}" for each in players)], ["Level", *(each.level for each in players)]]
    for topic in TOPICS:
        if topic not in ("beavers", "resignations") or any(each.topics[topic].decisions for each in players):
            cells = (f"{each.pr_from(topic):.1f} ({each.topics[topic].errors})" for each in players)
            rows.append([f"  {topic}", *cells])
    rows += [["Decisions", *(str(each.decisions) for each in players)]]
    return [*rows, ["Blunders", *(str(each.blunders) for each in players)]]


def report_rows(report: Report, seats: Sequence[int] = (0, 1)) -> list[list[str]]:
    length, players = report.length, [report.players[seat] for seat in seats]

    def results(value: float) -> list[str]:
        return [amount(report.for_player(seat, value), length, "" if length else "+") for seat in seats]

    return [
        *rating_rows(players),
        ["Errors cost", *(amount(each.cost, length, "") for each in players)],
        ["Luck", *(amount(each.luck, length) for each in players)],
        ["Result", *results(report.result)],
        ["  without luck", *results(report.result_without_luck)],
    ]


def legend(report: Report) -> str:
    unit = "chances of winning the match" if report.length else "points"
    return f"A lower PR is better. Errors are counted in brackets. The last four rows are in {unit}."


def error_sentence(verdict: Verdict) -> str:
    """Such as `3-1, 8/5 6/5 is best, and 24/20 loses 0.240 (2.1% of the match)`. A reason about the latter follows."""
    situation, dice = verdict.state.situation, verdict.state.dice if verdict.topic == "plays" else None
    cost = f" ({verdict.cost:.1%} of the match)" if situation.length else ""
    roll = f"{roll_text(dice)}, " if dice else ""
    return f"{roll}{verdict.best} is best, and {verdict.chosen} loses {verdict.loss:.3f}{cost}"
