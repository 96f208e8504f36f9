"""A socket from the rules' process to the actuator's, on which a command outruns its DDS message.

It has no address: the supervisor makes it, and the nodes inherit it. Nothing depends on it, since
each command is published too.
"""

import socket
from collections.abc import Iterator

LONGEST_BYTES = 4096
_AT_ONCE = int(socket.MSG_DONTWAIT)

_ends: list[socket.socket] = []  # the sender's and the receiver's


def create() -> None:
    """Before the nodes are forked."""
    _ends[:] = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)


def send(data: bytes) -> bool:
    """Never waits. False if there is no socket, or no room in it."""
    try:
        return bool(_ends and len(data) <= LONGEST_BYTES and _ends[0].send(data, _AT_ONCE))
    except OSError:
        return False


def received() -> Iterator[bytes]:
    while _ends:
        yield _ends[1].recv(LONGEST_BYTES)
