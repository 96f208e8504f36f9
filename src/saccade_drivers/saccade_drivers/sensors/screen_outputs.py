"""Asks a Wayland compositor for its outputs, which grim can capture but cannot list.

That takes four requests, so they are written straight to the socket.
"""

import itertools
import os
import socket
import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from saccade_core.errors import Unavailable
from saccade_core.observations import Region

_TIMEOUT_S = 3.0
_HEADER = struct.Struct("=II")  # the object, then the message's size and opcode
_DISPLAY = 1
_SYNC, _GET_REGISTRY = 0, 1  # requests of wl_display
_BIND = 0  # of wl_registry
_GET_XDG_OUTPUT = 1  # of the output manager
_GLOBAL = 0  # an event of wl_registry
_POSITION, _SIZE, _NAME = 0, 1, 3  # events of zxdg_output_v1
_OUTPUT_MANAGER = "zxdg_output_manager_v1"
_CAPTURE_MANAGERS = {"zwlr_screencopy_manager_v1", "ext_image_copy_capture_manager_v1"}

Events = dict[tuple[int, int], list[bytes]]  # their arguments, by object and opcode


class WaylandOutput(NamedTuple):
    name: str
    region: Region  # on the desktop, before scaling


def outputs() -> list[WaylandOutput]:
    """From left to right. Raises if the compositor lets no program capture them."""
    display = os.environ["WAYLAND_DISPLAY"]
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT_S)
            connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), display)))
            found = _list(_Client(connection))
    except OSError as error:
        raise Unavailable(
            f'cannot reach the Wayland display "{display}" ({error.strerror or error}): '
            "check WAYLAND_DISPLAY and XDG_RUNTIME_DIR, or unset the first to capture X11"
        ) from error
    if not found:
        raise Unavailable("the Wayland desktop has no monitor: plug one in or switch it on")
    return sorted(found, key=lambda output: (output.region, output.name))


class _Client:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._ids = itertools.count(_DISPLAY + 1)

    def create(self, target: int, opcode: int, before: bytes = b"", after: bytes = b"") -> int:
        """Sends a request that makes an object. The new id goes between the other arguments."""
        made = next(self._ids)
        body = before + _word(made) + after
        size = _HEADER.size + len(body)
        self._connection.sendall(_HEADER.pack(target, size << 16 | opcode) + body)
        return made

    def bind(self, registry: int, name: int, interface: str, version: int) -> int:
        text = interface.encode() + b"\0"
        text = _word(len(text)) + text + bytes(-len(text) % 4)
        return self.create(registry, _BIND, _word(name) + text + _word(version))

    def events(self) -> Events:
        """All that the requests so far have caused."""
        done = self.create(_DISPLAY, _SYNC)
        events: Events = defaultdict(list)
        while (done, 0) not in events:
            target, packed = _HEADER.unpack(self._read(_HEADER.size))
            events[target, packed & 0xFFFF].append(self._read((packed >> 16) - _HEADER.size))
        return events

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data))):
                raise ConnectionResetError("it closed the connection")
            data += more
        return data


def _list(client: _Client) -> list[WaylandOutput]:
    registry = client.create(_DISPLAY, _GET_REGISTRY)
    offered: dict[str, list[int]] = defaultdict(list)
    for event in client.events()[registry, _GLOBAL]:
        offered[_text(event[4:])].append(struct.unpack_from("=I", event)[0])
    if _OUTPUT_MANAGER not in offered or _CAPTURE_MANAGERS.isdisjoint(offered):
        raise Unavailable(
            "this Wayland compositor does not let programs capture the screen: "
            "use a wlroots one, such as sway, or log in to an X11 (Xorg) session"
        )
    manager = client.bind(registry, offered[_OUTPUT_MANAGER][0], _OUTPUT_MANAGER, 2)
    bound = [client.bind(registry, name, "wl_output", 1) for name in offered["wl_output"]]
    described = [client.create(manager, _GET_XDG_OUTPUT, after=_word(it)) for it in bound]
    events = client.events()
    return [
        WaylandOutput(
            _text(events[it, _NAME][-1]),
            Region(*struct.unpack("=4i", events[it, _POSITION][-1] + events[it, _SIZE][-1])),
        )
        for it in described
        if events[it, _NAME]  # else it was unplugged just now
    ]


def _word(number: int) -> bytes:
    return struct.pack("=I", number)


def _text(argument: bytes) -> str:
    return argument[4:].partition(b"\0")[0].decode(errors="replace")
