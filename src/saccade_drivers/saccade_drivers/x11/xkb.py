"""Follows the layout, the group and the locked modifiers through the XKB extension."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from Xlib.display import Display

from saccade_drivers.x11.connection import Extension
from saccade_drivers.x11.layout import Layout

_USE_EXTENSION, _SELECT_EVENTS, _GET_STATE, _LATCH_LOCK_STATE, _GET_MAP = 0, 1, 4, 5, 8
_NEW_KEYBOARD_NOTIFY, _MAP_NOTIFY, _STATE_NOTIFY = range(3)
_CORE_KEYBOARD = 0x100
_TYPES_AND_KEYSYMS = 0b11
_MODIFIER_AND_GROUP_LOCKS = 0b1000_1000


class Locks(NamedTuple):
    modifiers: int  # a mask: Caps Lock, Num Lock
    group: int  # which of the configured layouts is in use


class Xkb:
    """Its owner reads the connection, and shows every event to `notice`."""

    def __init__(self, display: Display) -> None:
        self._xkb = Extension(display, "XKEYBOARD")
        self._xkb.ask(_USE_EXTENSION, struct.pack("=HH", 1, 0))
        self._layouts: dict[int, Layout] = {}
        self._locks: Locks | None = None
        new, remapped, parts = 1 << _NEW_KEYBOARD_NOTIFY, 1 << _MAP_NOTIFY, _TYPES_AND_KEYSYMS
        wanted = struct.pack("=6H", _CORE_KEYBOARD, new | remapped, 0, new, parts, parts)
        self._xkb.send(_SELECT_EVENTS, wanted)
        self._watch_locks(True)

    def layout(self, device: int) -> Layout:
        """Each keyboard has its own, and programs see that of the one used last."""
        if device not in self._layouts:
            request = struct.pack("=HH20x", device, _TYPES_AND_KEYSYMS)
            self._layouts[device] = Layout.parse(self._xkb.ask(_GET_MAP, request))
        return self._layouts[device]

    def locks(self) -> Locks:
        if self._locks is None:
            reply = self._xkb.ask(_GET_STATE, struct.pack("=H2x", _CORE_KEYBOARD))
            self._locks = Locks(*struct.unpack_from("=BxB", reply, 11))
        return self._locks

    def notice(self, event: Any) -> None:
        if event.type != self._xkb.first_event:
            return
        if event.detail == _STATE_NOTIFY:
            self._locks = Locks(*struct.unpack_from("=B5xB", event.data, 8))
        else:
            self.forget_layout(device=event.data[4])

    def forget_layout(self, device: int) -> None:
        self._layouts.pop(device, None)

    @contextmanager
    def locked(self, wanted: Locks) -> Iterator[None]:
        """Queues requests that put other locks in force for those queued inside."""
        usual = self.locks()
        if wanted == usual:
            yield
            return
        # Unwatched, or the first change might be noticed, and believed, before the second.
        self._watch_locks(False)
        self._lock(wanted)
        try:
            yield
        finally:
            self._lock(usual)
            self._watch_locks(True)

    def _lock(self, locks: Locks) -> None:
        request = struct.pack("=HBB?B6x", _CORE_KEYBOARD, 0xFF, locks.modifiers, True, locks.group)
        self._xkb.send(_LATCH_LOCK_STATE, request)

    def _watch_locks(self, on: bool) -> None:
        details = _MODIFIER_AND_GROUP_LOCKS
        request = struct.pack("=HH8xHH", _CORE_KEYBOARD, 1 << _STATE_NOTIFY, details, details * on)
        self._xkb.send(_SELECT_EVENTS, request)
