"""Where the page listens. This is light, as the start-up tries the port too.

`saccade page` stands in for the agent's `web` node on the same port. Each holds a lock in the home
while it lives: the stand-in lets go of the port while the node's is held.
"""

import contextlib
import errno
import fcntl
import socket
import time
from pathlib import Path
from typing import IO, Literal

from saccade_core.errors import BadInput

HOST = "127.0.0.1"
HANDED_OVER_WITHIN_S = 10.0
POLL_S = 0.05

Holder = Literal["node", "stand-in"]


def url(port: int, token: str) -> str:
    return f"http://{HOST}:{port}/?token={token}"


def listen(port: int) -> socket.socket:
    """Raises `BadInput`."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = {errno.EADDRINUSE: "is in use", errno.EACCES: "needs root"}.get(error.errno or 0)
        raise BadInput(
            f"--web {port}: that port {cause or f'cannot be used ({error.strerror})'}: "
            f"choose another, such as {port + 1 if 1024 <= port < 65535 else 8080}"
        ) from None


def check(home: Path, port: int) -> None:
    """That an agent of this home can have the port. Raises `BadInput`."""
    if is_held(home, port, "node") or not is_held(home, port, "stand-in"):
        listen(port).close()


def take_over(home: Path, port: int) -> socket.socket:
    """For the node, which holds its lock by now."""
    deadline = time.monotonic() + HANDED_OVER_WITHIN_S
    while is_held(home, port, "stand-in") and time.monotonic() < deadline:
        with contextlib.suppress(BadInput):
            return listen(port)
        time.sleep(POLL_S)
    return listen(port)


def hold(home: Path, port: int, holder: Holder) -> IO[str]:
    """Until the file is closed, or the process ends."""
    path = _lock(home, port, holder)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def is_held(home: Path, port: int, holder: Holder) -> bool:
    try:
        with _lock(home, port, holder).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _lock(home: Path, port: int, holder: Holder) -> Path:
    return home / "tmp" / f"page-{port}-{holder}.lock"
