"""The sockets that the middleware has bound, and which of them another host can reach."""

import contextlib
import ctypes
import ipaddress
import os
import socket
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from saccade.ros.transport.discovery import is_loopback

SO_ATTACH_FILTER = SO_GET_FILTER = 26
LAST_STANDARD_STREAM = 2
_DEVICE_TYPE, _LOOPBACK_DEVICE = 0xFFFFF000 + 28, 772  # SKF_AD_HATYPE, ARPHRD_LOOPBACK
_INSTRUCTION = struct.Struct("HBBI")
# Classic BPF, which needs no privilege: keep a packet only if it came in by the loopback device.
# Unlike a bind to 127.0.0.1, that passes what this host sends to any of its own addresses.
_ONLY_LOOPBACK = (
    (0x20, 0, 0, _DEVICE_TYPE),
    (0x15, 0, 1, _LOOPBACK_DEVICE),
    (0x06, 0, 0, 0xFFFFFFFF),
    (0x06, 0, 0, 0),
)
_FILTER = b"".join(_INSTRUCTION.pack(*it) for it in _ONLY_LOOPBACK)

routers: set[tuple[str, int]] = set()  # Zenoh's, as this process has connected to them


class _Address(NamedTuple):
    ip: str
    port: int


class _Socket(NamedTuple):
    """With the fields of psutil's connections."""

    fd: int
    type: int
    laddr: _Address | None
    raddr: _Address | None
    status: str


def _own_sockets() -> list[_Socket]:
    """By descriptor. The kernel's tables, which psutil reads, skip a row when another goes."""
    found = []
    for link in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):  # it has been closed since
            if link.is_socket():
                with socket.socket(fileno=os.dup(int(link.name))) as it:
                    if it.family in (socket.AF_INET, socket.AF_INET6):
                        found.append(_looked_up(int(link.name), it))
    return found


def _looked_up(descriptor: int, it: socket.socket) -> _Socket:
    near, far = _Address(*it.getsockname()[:2]), None
    with contextlib.suppress(OSError):
        far = _Address(*it.getpeername()[:2])
    listens = it.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
    status = psutil.CONN_LISTEN if listens else psutil.CONN_NONE
    return _Socket(descriptor, it.type, near if near.port else None, far, status)


def shut_out_other_hosts(*, multicast_only: bool) -> None:
    """On DDS's UDP sockets in this process. Where the kernel refuses, `reachable` shows it.

    Cyclone listens on every address, however it is configured. And a socket on a multicast address
    gets that group's packets from any interface on which another program has joined it.
    """
    program = ctypes.create_string_buffer(_FILTER)
    option = struct.pack("HP", len(_ONLY_LOOPBACK), ctypes.addressof(program))
    for it in (it for it in _own_sockets() if it.type == socket.SOCK_DGRAM):
        if (_is_multicast(it) or not multicast_only) and _is_of_dds(os.getpid(), it):
            with contextlib.suppress(OSError), socket.socket(fileno=os.dup(it.fd)) as own:
                own.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, option)


def reachable() -> Iterator[str]:
    """Those of this process, in words."""
    for it in _own_sockets():
        ours = not it.raddr or _is_of_dds(os.getpid(), it)  # a speaker has connections too
        if ours and _is_exposed(it) and not _is_filtered(it):
            yield _described(it)


def reachable_in(pid: int) -> Iterator[str]:
    """DDS's, in another process. Whoever joins a group on an interface binds its address too."""
    with contextlib.suppress(psutil.Error):
        for it in psutil.Process(pid).net_connections():
            if _is_exposed(it) and not _is_multicast(it) and _is_of_dds(pid, it):
                yield _described(it)


@contextlib.contextmanager
def noting_routers() -> Iterator[None]:
    """Round the start of ROS, in which a Zenoh session connects."""
    before = _links()
    yield
    routers.clear()
    routers.update(_links() - before)


def _links() -> set[tuple[str, int]]:
    """The far ends of the TCP connections that this process has made."""
    own = [it for it in _own_sockets() if it.type == socket.SOCK_STREAM]
    served = {it.laddr.port for it in own if it.laddr and it.status == psutil.CONN_LISTEN}
    return {it.raddr for it in own if it.raddr and it.laddr and it.laddr.port not in served}


def reachable_through(addresses: Iterable[tuple[str, int]]) -> Iterator[str]:
    """The sockets of the programs at those addresses, and of any that they have connected to."""
    everyone: list[Any] = psutil.net_connections()
    listeners = [it for it in everyone if it.status == psutil.CONN_LISTEN]
    due, seen = list(addresses), set()
    while due:
        address, port = router = due.pop()
        if router in seen:
            continue
        seen.add(router)
        if not is_loopback(address):
            yield f"a router at {address}:{port}"
            continue
        for listener in (it for it in listeners if it.laddr.port == port):
            if listener.pid is None and not _is_exposed(listener):
                yield f"a router on port {port}, whose other sockets only its own user can see"
                continue
            theirs = [it for it in everyone if it.pid == listener.pid] if listener.pid else []
            yield from (
                f"a router's {_described(it)}" for it in theirs or [listener] if _is_exposed(it)
            )
            due += [tuple(it.raddr) for it in theirs if it.raddr and is_loopback(it.raddr.ip)]


def _is_exposed(it: Any) -> bool:
    if it.raddr:
        return not is_loopback(it.raddr.ip)
    listens = it.type == socket.SOCK_DGRAM or it.status == psutil.CONN_LISTEN
    return bool(listens and it.laddr and not is_loopback(it.laddr.ip))


def _is_multicast(it: Any) -> bool:
    return bool(it.laddr) and ipaddress.ip_address(it.laddr.ip).is_multicast


def _is_of_dds(pid: int, it: Any) -> bool:
    """Python, FFmpeg and the resolver open theirs close-on-exec. Fast DDS and Cyclone do not."""
    try:
        flags = Path(f"/proc/{pid}/fdinfo/{it.fd}").read_text().partition("flags:")[2].split()[0]
    except (OSError, IndexError):  # it has been closed since
        return False
    return it.fd > LAST_STANDARD_STREAM and not int(flags, 8) & os.O_CLOEXEC


def _is_filtered(it: Any) -> bool:
    """The option counts in instructions where Python's `getsockopt` counts in bytes."""
    program = ctypes.create_string_buffer(len(_FILTER))
    length = ctypes.c_uint(len(_ONLY_LOOPBACK))
    get = ctypes.CDLL(None).getsockopt
    failed = get(it.fd, socket.SOL_SOCKET, SO_GET_FILTER, program, ctypes.byref(length))
    return not failed and program.raw == _FILTER


def _described(it: Any) -> str:
    protocol = "UDP" if it.type == socket.SOCK_DGRAM else "TCP"
    address, port = it.raddr or it.laddr
    host = f"[{address}]" if ":" in address else address
    return f"{protocol} {'link to' if it.raddr else 'socket on'} {host}:{port}"
