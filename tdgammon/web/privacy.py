"""Only the app's own page may use the server. Any site that a person visits could otherwise send it requests."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE | re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "tdgammon answers only as 127.0.0.1 or localhost"
    # A link to a position may come from anywhere, but all that it gets is the page.
    is_link = headers.get("sec-fetch-dest") == "document" and not scope["path"].startswith("/api/")
    is_ours = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or not (is_ours or is_link):
        return "tdgammon answers only its own page"
    return None


class Private:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope)
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, send_guarded)
