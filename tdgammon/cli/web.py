import errno
import socket
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Option

from tdgammon.cli.common import Judge
from tdgammon.errors import SettingError
from tdgammon.files import data_folder

DEFAULT_PORT = 8642
_LOOPBACK = "127.0.0.1"


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise SettingError(
            f"port {port} is in use. If tdgammon is running already, open http://{_LOOPBACK}:{port}/. "
            "If not, choose another with --port"
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web(
    port: Annotated[int, Option(help="The loopback port, or 0 for any.", min=0, max=65535)] = DEFAULT_PORT,
    data: Annotated[
        Path | None, Option(help="The folder for your games, library and runs.  [default: in your data folder]")
    ] = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Whether to open the page.")] = True,
    runs: Annotated[Path, Option(help="A folder of your own training runs, to play against.")] = Path("runs"),
    agent: Judge = "expert@best",
) -> None:
    """Play, review, study and watch it learn, in your browser."""
    import uvicorn

    from tdgammon.web.app import create_app

    with _listen(port) as listener:
        app = create_app(data or data_folder(), runs, agent)
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Open {address} in your browser. Ctrl-C stops it, and all is saved.", flush=True)
        if browser:
            # A browser in the terminal would not return until it was closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        uvicorn.Server(config).run([listener])
