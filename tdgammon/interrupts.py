"""Ctrl-C. Python raises it only in the main thread, and only between calls to kernels or to the compiler."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 128 + signal.SIGINT
_SECONDS_TO_UNWIND = 0.6

# Options for a child process that the terminal's Ctrl-C must not reach, since it is ours to handle.
SHIELDED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    SHIELDED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

_deferring = threading.Event()


class Stop(threading.Event):
    """Set by Ctrl-C, for any thread to see."""

    def check(self) -> None:
        if self.is_set():
            raise KeyboardInterrupt


@contextmanager
def _handling(handler: Callable[[], None]) -> Iterator[None]:
    """Call `handler` on Ctrl-C. Ctrl-C that is not Python's to raise is left alone."""
    previous: Any = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: handler())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def deferred_interrupt() -> Iterator[Stop]:
    """Ctrl-C only sets the flag, so that the work can stop where it is safe to, and be saved."""
    stop = Stop()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    _deferring.set()
    try:
        with _handling(stop.set):
            yield stop
    finally:
        _deferring.clear()


def exit_soon_after_interrupt() -> None:
    """For a command: unless Ctrl-C is deferred, end the process even if a kernel or the compiler has yet to return."""
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno())

    def wait() -> None:
        with listener, alarm:
            while listener.recv(1)[0] != signal.SIGINT or _deferring.is_set():
                continue
            time.sleep(_SECONDS_TO_UNWIND)
            os._exit(INTERRUPTED)

    threading.Thread(target=wait, daemon=True).start()
