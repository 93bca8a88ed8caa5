"""Standard streams that are closed, have no reader, or know only ASCII."""

import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    """For progress and messages. Losing them is no reason to lose the work."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def prepare_streams() -> None:
    # In this order each closed stream gets its own number back, which a file being saved would otherwise take.
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if not sys.stderr.isatty():
        raw = _Forgiving(sys.stderr.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(raw, sys.stderr.encoding, "replace", write_through=True)
    if sys.platform == "win32":
        from colorama import just_fix_windows_console

        just_fix_windows_console()
