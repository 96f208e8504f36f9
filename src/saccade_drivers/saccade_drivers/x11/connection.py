"""Connections to the X server, and the extension requests that python-xlib lacks."""

import io
import logging
import os
import select
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from Xlib.display import Display
from Xlib.error import ConnectionClosedError, DisplayError, xerror_class
from Xlib.protocol import rq

from saccade_core.errors import Unavailable

_log = logging.getLogger(__name__)
_swapping_stdout = threading.Lock()  # two swaps at once would leave it swapped


def connect(name: str | None = None) -> Display:
    """Opens the display `name`, by default the one in DISPLAY."""
    name = name or os.environ.get("DISPLAY")
    fix = "run saccade in an X11 session, or set DISPLAY to one (xvfb-run starts a virtual one)"
    if not name:
        raise Unavailable(f"there is no X display: {fix}")
    try:
        # python-xlib prints its complaints about an empty Xauthority file.
        with _swapping_stdout, redirect_stdout(io.StringIO()):
            display = Display(name)
    except (DisplayError, OSError, OverflowError) as error:
        raise Unavailable(f'cannot open the X display "{name}": {fix}') from error
    # python-xlib files RandR's errors under the codes of core ones, and then fails to parse those.
    display.display.error_classes = dict(xerror_class)
    # An error that nobody waits for is about a window or device that has just gone.
    display.set_error_handler(lambda error, _: _log.debug("X error: %s", error))
    if display.query_extension("XWAYLAND"):
        _log.warning("this is a Wayland session: keys, mouse and windows work in X11 programs only")
    return display


def disconnect(display: Display) -> None:
    """Waits until the server has done all that was asked, since it drops the rest on hang-up."""
    with suppress(ConnectionClosedError):
        display.sync()
        display.close()


@contextmanager
def reporting_loss() -> Iterator[None]:
    try:
        yield
    except ConnectionClosedError as error:
        raise Unavailable("the connection to the X display was lost") from error


def events_within(display: Display, timeout_s: float | None) -> list[Any]:
    """The events that have arrived, after waiting up to `timeout_s` if there are none."""
    count = display.pending_events()
    if not count and timeout_s != 0 and select.select([display], [], [], timeout_s)[0]:
        count = display.pending_events()
    return [display.next_event() for _ in range(count)]


class _Order:
    """What python-xlib needs of a request. Its own packing is most of the cost of a key press."""

    def __init__(self, major: int, minor: int, body: bytes) -> None:
        self._binary = struct.pack("=BBH", major, minor, 1 + len(body) // 4) + body


class _Question(rq.ReplyRequest):
    _request = rq.Struct(
        rq.Card8("major"), rq.Card8("minor"), rq.RequestLength(), rq.Binary("body")
    )
    _reply = rq.Struct(rq.Pad(2), rq.Card16("sequence_number"), rq.Pad(4), rq.Binary("body"))


class Extension:
    """Sends an extension's requests as bytes, in this machine's byte order."""

    def __init__(self, display: Display, name: str) -> None:
        found = display.query_extension(name)
        if found is None:
            raise Unavailable(f"the X server lacks the {name} extension: start it with that on")
        self._wire: Any = display.display
        self.major: int = found.major_opcode
        self.first_event: int = found.first_event

    def send(self, minor: int, body: bytes) -> None:
        """Queues a request until the next flush. `body` is a whole number of four-byte words."""
        self._wire.send_request(_Order(self.major, minor, body), False)

    def ask(self, minor: int, body: bytes) -> bytes:
        """The reply, behind a blank header so that offsets are those of the specification."""
        return bytes(8) + bytes(
            _Question(self._wire, major=self.major, minor=minor, body=body).body
        )
