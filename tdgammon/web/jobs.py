"""Long work, each piece in a process of its own: it never holds the server's GIL, and can be stopped at any moment."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from tdgammon.errors import TDGammonError

# Takes a function to tell its news to, and then its own arguments.
Work = Callable[..., object]

_NICENESS = 5


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_apart(pipe: Connection, work: Work, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)

    def tell(news: object) -> None:
        pipe.send((news, None))
        if pipe.poll():
            raise KeyboardInterrupt  # The server has asked for a stop, which training meets by saving itself.

    try:
        work(tell, *arguments)
    except KeyboardInterrupt:
        pass
    except (TDGammonError, OSError) as error:
        pipe.send((None, str(error)))


class Job:
    """`news` is the last thing that the work told. `then` is called once it has ended well."""

    def __init__(self, work: Work, *arguments: object, then: Callable[[], object] | None = None) -> None:
        self.news: Any = None
        self.problem: str | None = None
        self.running, self._stopped = True, False
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work_apart, args=(far_end, work, arguments), daemon=True)
        self._process.start()
        far_end.close()
        self._listener = threading.Thread(target=self._listen, args=(then,), daemon=True)
        self._listener.start()

    def _listen(self, then: Callable[[], object] | None) -> None:
        with self._pipe:
            while True:
                try:
                    news, self.problem = self._pipe.recv()
                except EOFError, OSError:
                    break
                self.news = news or self.news
        self._process.join()
        if self._process.exitcode and not self._stopped:
            self.problem = f"the work ended early, with exit status {self._process.exitcode}"
        self.running = False
        if then and not self.problem and not self._stopped:
            then()

    def stop(self, patience: float = 0) -> None:
        """Work that tells news is given these seconds to end by itself."""
        self._stopped = True
        if patience and self.news:
            with suppress(OSError):
                self._pipe.send(None)
            self._listener.join(patience)
        self._process.kill()
        self._listener.join()
