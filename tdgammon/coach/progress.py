"""One player over many matches: the totals, and the trend in order of date."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tdgammon.coach.analysis import Report
from tdgammon.coach.ratings import PlayerReport
from tdgammon.errors import SettingError
from tdgammon.game.match import Match
from tdgammon.vectors import Array

MOST_PERIODS = 10

_DATE = re.compile(r"(\d{4})[-./](\d\d)[-./](\d\d)")


class Outing(NamedTuple):
    """One player in one file. `date` is empty if the file has none. `won` is None unless it is a finished match."""

    date: str
    won: bool | None
    report: PlayerReport


class Period(NamedTuple):
    first_date: str
    last_date: str
    matches: int
    report: PlayerReport


class Totals(NamedTuple):
    matches: int
    won: int
    lost: int
    report: PlayerReport
    trend: list[Period]


def totals_of(name: str, dates: Sequence[str], results: Sequence[int | None], figures: Array, periods: int) -> Totals:
    """Of matches in order of date, each with a row of `PlayerReport.figures`, and a result of 1, 0 or None."""

    def report(rows: Array) -> PlayerReport:
        return PlayerReport.from_figures(name, rows.sum(axis=0).tolist())

    parts = np.array_split(np.arange(len(dates)), min(len(dates), periods))
    trend = [Period(dates[part[0]], dates[part[-1]], len(part), report(figures[part])) for part in parts]
    return Totals(len(dates), results.count(1), results.count(0), report(figures), trend)


def name_key(name: str) -> str:
    return " ".join(name.casefold().split())


def date_of(match: Match) -> str:
    """Such as 2024-05-11, or empty if the file has none."""
    found = _DATE.match(match.tags.get("EventDate", ""))
    return "-".join(found.groups()) if found else ""


def regular_of(commonest: Sequence[tuple[str, int]], matches: int) -> str | None:
    """Whose matches these seem to be: the one player who is in most of them, and in more than anyone else."""
    (name, most), (_, next_most) = [*commonest, ("", 0), ("", 0)][:2]
    return name if most > max(next_most, matches / 2) else None


@dataclass
class Progress:
    """Keeps a few numbers for each match, and none of its moves."""

    outings: dict[str, list[Outing]] = field(default_factory=dict)
    matches: int = 0

    def add(self, report: Report) -> None:
        self.matches += 1
        for player, score in zip(report.players, report.scores, strict=True):
            won = score >= report.length if report.match.is_over else None
            outing = Outing(date_of(report.match), won, player)
            self.outings.setdefault(name_key(player.name), []).append(outing)

    def _commonest(self, count: int) -> list[tuple[str, int]]:
        return Counter({each[0].report.name: len(each) for each in self.outings.values()}).most_common(count)

    def regular(self) -> str | None:
        return regular_of(self._commonest(2), self.matches)

    def totals(self, name: str) -> Totals:
        """Matches without a date come first, in the order given."""
        if name_key(name) not in self.outings:
            others = ", ".join(each for each, _ in self._commonest(6)) or "nobody"
            raise SettingError(f"{name} plays in none of these matches. They have {others}")
        dates, results, reports = zip(*sorted(self.outings[name_key(name)], key=lambda each: each.date), strict=True)
        return totals_of(reports[0].name, dates, results, np.array([each.figures for each in reports]), MOST_PERIODS)
