"""From a plain function to an endpoint: its request is checked, it runs on a pool, and bad input gets a message."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tdgammon.coach.store import NotFoundError
from tdgammon.errors import TDGammonError
from tdgammon.formats.matches import MAX_BYTES
from tdgammon.web.games import StaleError

MAX_REQUEST_BYTES = 2**17


class TooLargeError(TDGammonError):
    """A request past its limit."""


_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, StaleError: 409, TooLargeError: 413}
_STATUSES |= {TDGammonError: 400, msgspec.MsgspecError: 400, OverflowError: 400, UnicodeError: 400}
_STATUSES |= {ClientDisconnect: 400, sqlite3.DatabaseError: 507, OSError: 507}


def _json(document: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(document), status, media_type="application/json")


async def _body(request: Request, limit: int, refusal: str) -> bytes:
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if max(len(content), int(request.headers.get("content-length", 0))) > limit:
            raise TooLargeError(refusal)
    return bytes(content)


async def _arguments(request: Request, kind: type | None, upload: bool) -> list[Any]:
    if kind is None:
        return []
    if request.method != "GET" and not upload:
        refusal = f"the request is larger than the limit of {MAX_REQUEST_BYTES >> 10} KB"
        return [msgspec.json.decode(await _body(request, MAX_REQUEST_BYTES, refusal), type=kind)]
    arguments: list[Any] = [msgspec.convert(dict(request.query_params), kind, strict=False)]
    if upload:
        refusal = f"{arguments[0].name} is larger than the limit of {MAX_BYTES >> 20} MB"
        arguments.append(await _body(request, MAX_BYTES, refusal))
    return arguments


def endpoint(
    line: str, pool: Executor, function: Callable[..., object], kind: type | None = None, upload: bool = False
) -> Route:
    """`line` is a method and a path. The function gets the query or the JSON as a `kind`, and the path's parts by name.

    For an `upload` it gets the query and then the body's bytes.
    """

    async def respond(request: Request) -> Response:
        try:
            call = partial(function, *await _arguments(request, kind, upload), **request.path_params)
            result = await asyncio.wrap_future(pool.submit(call))
        except tuple(_STATUSES) as error:
            return _json(
                {"error": str(error)}, next(code for each, code in _STATUSES.items() if isinstance(error, each))
            )
        return result if isinstance(result, Response) else _json(result)

    method, path = line.split()
    return Route(f"/api{path}", respond, methods=[method])
