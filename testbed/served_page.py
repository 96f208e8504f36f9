"""A port for the page, a server and a browser for it, and what its node says of its own work."""

import json
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from saccade.settings import Settings
from saccade.web import address, standalone_page
from saccade.web.address import HOST
from saccade.web.live_run import LiveRun
from saccade.web.server import Server
from saccade.web.site import Site
from saccade_core.errors import Unavailable

OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_LOAD_S = 60.0
_UNREAD_ANSWERS = 1000  # of the style sheet: more than the kernel's buffers hold


def browser() -> str:
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        raise Unavailable("no browser is installed: sudo apt-get install chromium")
    return program


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def served(home: Path, live: LiveRun | None = None, port: int = 0, **more: Any) -> Iterator[str]:
    """In this process, as `saccade page` serves it. Gives the address, with its token."""
    listener = address.listen(port)
    port = listener.getsockname()[1]
    site = Site(Settings(home=str(home), **more), port, live)
    server = Server(site, partial(standalone_page.stop, home))
    server.open(listener)
    try:
        yield address.url(port, server.token)
    finally:
        server.close()


class Served:
    """The page's node, as its own diagnostics tell of it."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._port, self._token = parts.port or 80, parse_qs(parts.query)["token"][0]

    def count(self, name: str) -> int:
        connection = HTTPConnection(HOST, self._port, timeout=_LOAD_S)
        connection.request("GET", "/api/state", headers={"Authorization": f"Bearer {self._token}"})
        state: dict[str, Any] = json.load(connection.getresponse())["live"]
        connection.close()
        return next(int(it["values"].get(name, 0)) for it in state["nodes"] if it["name"] == "web")

    @contextmanager
    def never_read(self) -> Iterator[None]:
        """A connection that has asked for much and takes none of it, as over a dead link."""
        request = f"GET /static/page.css HTTP/1.1\r\nHost: {HOST}\r\n\r\n"
        with socket.create_connection((HOST, self._port), _LOAD_S) as connection:
            connection.sendall(request.encode() * _UNREAD_ANSWERS)
            yield
