"""The app: every address that it answers, and the threads that do the work."""

import gc
import mimetypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.agents.turns import warm_up
from tdgammon.coach.documents import Document
from tdgammon.coach.study import look
from tdgammon.formats.ids import Scene
from tdgammon.formats.matches import MAX_BYTES, SUFFIXES
from tdgammon.game.position import Position
from tdgammon.game.situation import MONEY_GAME
from tdgammon.web import boards, games, looks, runs, shelf
from tdgammon.web.endpoints import endpoint
from tdgammon.web.privacy import Private

STATIC = Path(__file__).parent / "static"
PAGES = ("play", "review", "study", "improve", "learn")


class _Preparation:
    """Loads the kernels that the page will need, or on a first run compiles them, and says which it is at."""

    def __init__(self, judge: NetworkAgent) -> None:
        self.judge = judge
        self.stage: str | None = "the rules"

    def run(self) -> None:
        scene = Scene(Position.start(), MONEY_GAME, (2, 1))
        stages = {
            "the rules": lambda: boards.hand(boards.Hand(scene.xgid, typed="13/10")),
            "the network and the cube": lambda: warm_up(self.judge.with_plies(0)),
            "the lookahead and rollouts": lambda: look(self.judge, scene._replace(dice=None).state),
        }
        try:
            for self.stage, prepare in stages.items():
                prepare()
        finally:
            self.stage = None
            # The compiler leaves so many objects that each full collection would hold up a move.
            gc.freeze()

    def status(self) -> Document:
        return {"preparing": self.stage, "max_bytes": MAX_BYTES, "suffixes": SUFFIXES}


async def _page(request: Request) -> Response:
    return FileResponse(STATIC / "index.html")


def create_app(data: Path, runs_folder: Path, judge_name: str) -> Starlette:
    """Each pool is fixed, since a thread builds its own evaluator. All games share one, which orders changes."""
    # Windows takes these from its registry, where scripts are often plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    judge = as_judge(judge_name)
    kept, trained = shelf.Shelf(data / "library.sqlite", judge), runs.Runs(data / "runs", runs_folder, judge)
    played = games.Games(data / "games.sqlite", judge, trained, kept.library, kept.keep_reviewing)
    judged, preparation = looks.Looks(judge), _Preparation(judge)
    playing, drawing, judging, adding, managing = (ThreadPoolExecutor(1) for _ in range(5))
    reading = ThreadPoolExecutor(2)
    judging.submit(preparation.run)
    judging.submit(kept.keep_reviewing)
    routes: list[BaseRoute] = [
        endpoint("GET /status", managing, preparation.status),
        endpoint("GET /boards/start", reading, boards.start, boards.Facing),
        endpoint("POST /boards/view", drawing, boards.view, boards.View),
        endpoint("POST /boards/hand", drawing, boards.hand, boards.Hand),
        endpoint("POST /boards/read", drawing, boards.read, boards.Pasted),
        endpoint("POST /boards/set-up", drawing, boards.set_up, boards.Draft),
        endpoint("GET /games", reading, played.lobby),
        endpoint("POST /games", playing, played.create, games.NewGame),
        endpoint("GET /games/{number:int}", playing, played.open, boards.Facing),
        endpoint("POST /games/{number:int}", playing, played.change, games.Change),
        endpoint("DELETE /games/{number:int}", playing, played.delete),
        endpoint("POST /looks", judging, judged.look, looks.Asked),
        endpoint("POST /deep-looks", managing, judged.start, looks.AskedDeeply),
        endpoint("GET /deep-looks/{name}", managing, judged.news),
        endpoint("DELETE /deep-looks/{name}", managing, judged.cancel),
        endpoint("GET /matches", reading, kept.listing, shelf.Browsing),
        endpoint("POST /matches", adding, kept.add, shelf.Upload, upload=True),
        endpoint("DELETE /matches", adding, played.delete_match),
        endpoint("GET /matches/export", adding, kept.export),
        endpoint("GET /matches/{number:int}", reading, kept.match),
        endpoint("GET /matches/{number:int}/file", reading, kept.file),
        endpoint("POST /matches/{number:int}/hurry", adding, kept.hurry),
        endpoint("DELETE /matches/{number:int}", adding, played.delete_match),
        endpoint("GET /progress", reading, kept.library.progress),
        endpoint("POST /names", adding, kept.set_names, shelf.Names),
        endpoint("GET /drills", reading, kept.drills.status),
        endpoint("POST /drills", judging, kept.answer, shelf.Answer),
        endpoint("GET /runs", managing, trained.names),
        endpoint("POST /runs", managing, trained.start, runs.Plan),
        endpoint("GET /runs/{name}", managing, trained.document),
        endpoint("POST /runs/{name}/resume", managing, trained.resume),
        endpoint("POST /runs/{name}/stop", managing, trained.stop),
        endpoint("GET /runs/{name}/openings/{age:int}", judging, trained.openings),
        Mount("/static", StaticFiles(directory=STATIC)),
        Route("/", _page),
        *(Route(f"/{page}{rest}", _page) for page in PAGES for rest in ("", "/{rest:path}")),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Private)])
