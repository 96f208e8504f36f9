"""The live page as a load beside the reflexes: in a real browser, which may then freeze."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from benchmarks.report import Target
from saccade.web.address import HOST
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
_DIAGNOSTICS_S = 1.5  # the node's counts are a second old at most
_UNREAD_ANSWERS = 1000  # of the style sheet: more than the kernel's buffers hold


def browser() -> str:
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        raise Unavailable("no browser is installed: sudo apt-get install chromium")
    return program


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


class Served:
    """The page's node, as its own diagnostics tell of it."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._port, self._token = parts.port or 80, parse_qs(parts.query)["token"][0]

    def count(self, name: str) -> int:
        connection = HTTPConnection(HOST, self._port, timeout=_LOAD_S)
        connection.request("GET", f"/{self._token}/state")
        state: dict[str, Any] = json.load(connection.getresponse())
        connection.close()
        return next(int(it["values"].get(name, 0)) for it in state["nodes"] if it["name"] == "web")

    @contextmanager
    def never_read(self) -> Iterator[None]:
        """A connection that has asked for much and takes none of it, as over a dead link."""
        request = f"GET /{self._token}/static/page.css HTTP/1.1\r\nHost: {HOST}\r\n\r\n"
        with socket.create_connection((HOST, self._port), _LOAD_S) as connection:
            connection.sendall(request.encode() * _UNREAD_ANSWERS)
            yield


@contextmanager
def page(url: str, stalled: bool, scratch: Path, targets: list[Target]) -> Iterator[None]:
    """On leaving, adds to `targets` whether the load was what it is said to be."""
    served = Served(url)
    with ExitStack() as stack:
        group = stack.enter_context(_shown(url, scratch))
        deadline = time.monotonic() + _LOAD_S
        while not served.count("pictures sent"):
            if time.monotonic() > deadline:
                raise Unavailable(f"the browser showed no picture in {_LOAD_S:g} s")
            time.sleep(_DIAGNOSTICS_S)
        if stalled:
            os.killpg(group, signal.SIGSTOP)
            stack.enter_context(served.never_read())
        time.sleep(_DIAGNOSTICS_S)
        before = served.count("states sent") + 1  # this question is one
        yield
        asked = max(0, served.count("states sent") - before)
    how = "frozen" if stalled else "open"
    claim = f"the page was {how}: it asked for the state {asked} times"
    targets.append(Target(claim, (asked == 0) == stalled))


@contextmanager
def _shown(url: str, scratch: Path) -> Iterator[int]:
    """Gives the browser's process group."""
    command = [browser(), "--headless", "--window-size=1440,900", *OFFLINE]
    # The sandbox does not start as root or in most containers, and only our own page is shown.
    command += ["--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={scratch / 'browser'}"]
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    # With its debugging pipe on our end of a pipe, it stays until we go, however we go.
    with subprocess.Popen(
        ["sh", "-c", 'exec "$@" 3<&0 4>/dev/null', "sh", *command, url],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        process_group=0,
    ) as process:
        try:
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
