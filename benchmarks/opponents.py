"""The PR of each opponent for people: `python -m benchmarks.opponents [MATCHES] [JUDGE]`.

Each plays 7-point matches against itself. The interval is over the matches.
"""

import sys

import numpy as np

from benchmarks.timing import played_match
from tdgammon.agents import as_judge
from tdgammon.agents.opponents import LEVELS
from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.ratings import PlayerReport
from tdgammon.intervals import Mean
from tdgammon.text import plus_minus


def main(matches: int, judge_name: str) -> None:
    judge = as_judge(judge_name)
    for name, level in LEVELS.items():
        reports = [analyze_match(played_match(7, seed, (name, name)), judge) for seed in range(matches)]
        players, spread = [player for report in reports for player in report.players], Mean()
        total = PlayerReport.from_figures(name, np.sum([each.figures for each in players], axis=0).tolist())
        for player in players:
            spread.add((player.pr - total.pr) * player.decisions * len(players) / total.decisions)
        print(f"{name}, meant to be {level.pr}: PR {plus_minus(total.pr, spread.ci95, 1)[1:]}", end=" ")
        print(f"over {total.decisions:,} decisions, {total.pr - total.pr_from('plays'):.1f} of it from the cube")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20, sys.argv[2] if len(sys.argv) > 2 else "expert@2")
