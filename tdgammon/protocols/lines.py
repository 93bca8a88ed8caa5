"""A conversation of one line each way, in which no line can use up memory or end it."""

from collections.abc import Iterator
from typing import IO

MAX_LINE = 4096


def read_lines(stream: IO[bytes]) -> Iterator[str | None]:
    """Each line that is not blank, or None for one that is too long."""
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_LINE)
            yield None
        elif text := line.decode("utf-8-sig", "replace").strip("\0 \t\r\n"):
            yield text
