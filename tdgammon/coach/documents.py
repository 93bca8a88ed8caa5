"""Reviews as plain data, ready for JSON."""

from dataclasses import asdict
from typing import Any

from tdgammon.coach.analysis import Mistake, Move, Report
from tdgammon.coach.progress import Totals
from tdgammon.coach.ratings import PlayerReport
from tdgammon.coach.reasons import reason
from tdgammon.coach.verdicts import Candidate, Verdict

Document = dict[str, Any]

_RATINGS = ["name", "pr", "level", "decisions", "blunders", "error_rate"]
_RATINGS += tuple(f"{kind}_{figure}" for kind in ("checker", "cube") for figure in ("decisions", "loss", "error_rate"))


def rating_document(player: PlayerReport) -> Document:
    topics = {
        topic.replace(" ", "_"): asdict(tally) | {"pr": player.pr_from(topic)} for topic, tally in player.topics.items()
    }
    return {name: getattr(player, name) for name in _RATINGS} | {"topics": topics}


def candidate_document(verdict: Verdict, candidate: Candidate) -> Document:
    document = {"choice": candidate.choice, "equity": candidate.equity, "loss": verdict.loss_of(candidate)}
    if ranked := candidate.ranked:
        hops = [hop[:2] for hop in ranked.play.hops]
        document |= {"hops": hops, "plies": ranked.plies, "games": ranked.games, "exact": ranked.exact}
    return document | candidate.probabilities._asdict()


def verdict_document(verdict: Verdict) -> Document:
    scene = verdict.scene
    return {
        "topic": verdict.topic.replace(" ", "_"),
        "dice": scene.dice and sorted(scene.dice, reverse=True),
        "played": verdict.chosen,
        "best": verdict.best,
        "loss": verdict.loss,
        "cost": verdict.cost,
        "counts": verdict.counts,
        "reason": reason(verdict) if verdict.is_mistake else None,
        "id": scene.id,
        "xgid": scene.xgid,
        "candidates": [candidate_document(verdict, each) for each in verdict.candidates],
    }


def _placed(report: Report, game: int, move: int, verdict: Verdict) -> Document:
    return {"game": game, "move": move, "player": report.players[verdict.player].name} | verdict_document(verdict)


def move_document(report: Report, move: Move) -> Document:
    no_double = move.no_double and verdict_document(move.no_double)
    more = {"seat": move.verdict.player, "no_double": no_double, "luck": move.luck, "standing": move.standing}
    return _placed(report, move.game, move.number, move.verdict) | more


def report_document(report: Report, worst: list[Mistake], with_moves: bool = False) -> Document:
    match = report.match
    players = [
        rating_document(player)
        | {"score": report.scores[seat], "luck": player.luck, "cost": player.cost}
        | {name: report.for_player(seat, getattr(report, name)) for name in ("result", "result_without_luck")}
        for seat, player in enumerate(report.players)
    ]
    return {
        "games": report.games,
        "match_length": report.length,
        "judge": report.judge,
        "rules": {"cube": match.cube, "jacoby": match.jacoby, "beavers": match.beavers, "known": match.rules_from},
        "notes": [note._asdict() for note in match.notes],
        "players": players,
        "worst": [_placed(report, *mistake) for mistake in worst],
    } | ({"moves": [move_document(report, move) for move in report.moves]} if with_moves else {})


def totals_document(totals: Totals) -> Document:
    trend = [
        {"first_date": first or None, "last_date": last or None, "matches": matches, "pr": report.pr}
        | {"decisions": report.decisions}
        for first, last, matches, report in totals.trend
    ]
    played = {"matches": totals.matches, "won": totals.won, "lost": totals.lost}
    return rating_document(totals.report) | played | {"trend": trend}
