"""Whether `analyze` and gnubg, both at 2 plies, find the same blunders: `python -m benchmarks.blunders [FILE...]`.

Without files, it judges matches between `classic` and `expert`.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import played_match, run_gnubg
from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.verdicts import BLUNDER
from tdgammon.engine.prices import result_values
from tdgammon.formats.mat_writer import format_match, move_numbers
from tdgammon.formats.matches import read_match
from tdgammon.game.match import Match
from tdgammon.game.situation import Situation

Key = tuple[int, int, int, bool]  # The game, the move, the player, and whether it is a cube decision.
_RECORDED = ("play", "double", "take", "drop")


def _as_equity(value: float, situation: Situation) -> float:
    """In a match gnubg gives the chance of winning it."""
    win, loss = result_values(situation, situation.cube)[:2]
    return (2 * value - win - loss) / (win - loss) if situation.length else value


def _gnubg_losses(match: Match) -> Iterator[tuple[Key, float]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "match.mat").write_text(format_match(match))
        dump = f"import json; json.dump(gnubg.match(statistics=0, verbose=1), open('{folder}/match.json', 'w'))"
        run_gnubg(f"import mat {folder}/match.mat", "analyse match", f">{dump}")
        games = json.loads(Path(folder, "match.json").read_text())["games"]
    for number, (game, ours) in enumerate(zip(games, match.games, strict=True), 1):
        made = [each for each in zip(ours.steps, move_numbers(ours), strict=True) if each[0].action.kind in _RECORDED]
        for ((state, action), move), record in zip(made, game["game"], strict=False):
            place, analysis = (number, move, action.player), record.get("analysis", {})
            if moves := analysis.get("moves"):
                yield (*place, False), moves[0]["score"] - moves[analysis["imove"]]["score"]
            if "nd-cubeful-eq" in analysis and state.situation.cube_is_live:
                held, taken = (_as_equity(analysis[f"{key}-cubeful-eq"], state.situation) for key in ("nd", "dt"))
                doubled = min(taken, 1)
                gaps = {"play": doubled - held, "double": held - doubled, "take": taken - 1, "drop": 1 - taken}
                yield (*place, True), max(gaps[action.kind], 0)


def main(matches: list[Match]) -> None:
    pairs = []
    for match in matches:
        ours = {(game, move, v.player, v.is_cube): v.loss for game, move, v in analyze_match(match).mistakes}
        pairs += [(ours.get(key, 0), loss) for key, loss in _gnubg_losses(match)]
    losses = np.array(pairs).T
    for name, (one, other) in ("gnubg's", losses[::-1]), ("our", losses):
        found = other[one >= BLUNDER]
        print(
            f"Of {name} {len(found)} blunders, the other judge calls {(found >= BLUNDER).sum()} blunders too,", end=" "
        )
        print(f"and puts {(found >= BLUNDER / 2).sum()} at {BLUNDER / 2} or more.")
    print(f"Over {len(pairs)} decisions the two losses have a correlation of {np.corrcoef(losses)[0, 1]:.3f}.")


if __name__ == "__main__":
    main([read_match(Path(name)) for name in sys.argv[1:]] or [played_match(7, seed) for seed in range(4)])
