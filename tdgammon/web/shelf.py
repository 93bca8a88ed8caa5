"""The library and its drills as the page asks for them, and the job that reviews what is added."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Raw, Struct
from starlette.responses import Response, StreamingResponse

from tdgammon.agents import NetworkAgent, as_judge
from tdgammon.coach.documents import Document
from tdgammon.coach.drills import Drills
from tdgammon.coach.library import Library, safe_name
from tdgammon.web.jobs import Job


class Browsing(Struct):
    page: Annotated[int, Meta(ge=0)] = 0
    search: str = ""


class Upload(Struct):
    name: Annotated[str, Meta(max_length=500)] = "match"


class Names(Struct):
    names: Annotated[list[str], Meta(max_length=100)]


class Answer(Struct):
    xgid: str
    choice: str | None


def _review_waiting(tell: Callable[[object], None], path: Path, judge_name: str) -> None:
    Library(path).review_waiting(as_judge(judge_name))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(safe_name(name))}"}


class Shelf:
    def __init__(self, path: Path, judge: NetworkAgent) -> None:
        self.library, self.judge = Library(path), judge
        self.drills, self._lock = Drills(self.library), threading.Lock()
        self._job: Job | None = None

    def keep_reviewing(self) -> None:
        """A job ends once no match waits. It calls this then, in case one came just too late for it."""
        with self._lock:
            if not (self._job and self._job.running) and self.library.waiting():
                self._job = Job(_review_waiting, self.library.path, self.judge.name, then=self.keep_reviewing)

    def _standing(self) -> Document:
        return {"mine": self.library.my_names(), "stalled": self._job and self._job.problem}

    def add(self, upload: Upload, content: bytes) -> Document:
        number, is_new = self.library.add(content, upload.name)
        self.keep_reviewing()
        return {"id": number, "new": is_new}

    def listing(self, browsing: Browsing) -> Document:
        return self.library.listing(browsing.page, browsing.search) | self._standing()

    def match(self, number: int) -> Document:
        # In this order, an entry that is done comes with its whole review.
        entry = self.library.entry(number)
        return entry | self._standing() | {"walkthrough": Raw(self.library.walkthrough(number))}

    def hurry(self, number: int) -> None:
        self.library.hurry(number)
        self.keep_reviewing()

    def file(self, number: int) -> Response:
        name, content = self.library.file(number)
        return Response(content, headers=_saved_as(name), media_type="application/octet-stream")

    def export(self) -> Response:
        archive = tempfile.TemporaryFile()  # noqa: SIM115  It is closed once it has been sent.
        self.library.export(archive)

        def pieces() -> Iterator[bytes]:
            with archive:
                archive.seek(0)
                yield from iter(lambda: archive.read(2**20), b"")

        return StreamingResponse(pieces(), headers=_saved_as("tdgammon-matches.zip"), media_type="application/zip")

    def set_names(self, names: Names) -> None:
        self.library.set_my_names(names.names)

    def answer(self, answer: Answer) -> Document:
        return self.drills.answer(self.judge, answer.xgid, answer.choice)
