"""Follows the window that a person is working in."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from Xlib import X, Xatom
from Xlib.error import CatchError, XError

from saccade_drivers.text_files import X11_ENCODINGS, less_last_character, text_of
from saccade_drivers.x11.connection import connect, disconnect, events_within, reporting_loss

_HANDOVER_S = 0.1  # between two windows, a window manager briefly names none
_MAX_TEXT_WORDS = 1024  # of four bytes


@dataclass(frozen=True, slots=True)
class Window:
    """All empty when no window is active."""

    instance: str = ""
    application: str = ""
    title: str = ""

    def matches(self, text: str) -> bool:
        names = (self.instance, self.application, self.title)
        return any(name and text.casefold() in name.casefold() for name in names)


class Windows:
    def __init__(self) -> None:
        self._display = connect()
        self._root = self._display.screen().root
        self._root.change_attributes(event_mask=X.PropertyChangeMask)
        self._active_atom = self._display.get_atom("_NET_ACTIVE_WINDOW")
        self._title_atoms = (self._display.get_atom("_NET_WM_NAME"), Xatom.WM_NAME)
        self._telling_atoms = {self._active_atom, *self._title_atoms, Xatom.WM_CLASS}
        self._watched: Any = None
        self._last = Window()

    def active(self) -> Window:
        with reporting_loss():
            events_within(self._display, 0)  # this look answers them all
            window = self._look()
            deadline = time.monotonic() + _HANDOVER_S
            while window == Window() != self._last and (left_s := deadline - time.monotonic()) > 0:
                self.await_change(left_s)
                window = self._look()
        self._last = window
        return window

    def placement(self) -> tuple[bool, tuple[int, int, int, int] | None]:
        """Whether the window last found fills the screen, and its x, y, width and height."""
        state, full = map(self._display.get_atom, ("_NET_WM_STATE", "_NET_WM_STATE_FULLSCREEN"))
        with reporting_loss(), suppress(XError):  # the window has just closed
            states = self._watched.get_full_property(state, Xatom.ATOM)
            size = self._watched.get_geometry()
            corner = self._root.translate_coords(self._watched, 0, 0)
            geometry = corner.x, corner.y, size.width, size.height
            return bool(states and full in states.value), geometry
        return False, None

    def await_change(self, timeout_s: float) -> None:
        """Without a window manager nothing announces a new focus, so look again after a timeout."""
        deadline = time.monotonic() + timeout_s
        with reporting_loss():
            while (left_s := deadline - time.monotonic()) > 0:
                for event in events_within(self._display, left_s):
                    if event.type == X.PropertyNotify and event.atom in self._telling_atoms:
                        return

    def close(self) -> None:
        disconnect(self._display)

    def _look(self) -> Window:
        with suppress(XError):  # the window has just closed
            if window := self._find():
                self._watch(window)
                instance, application, *_ = *self._texts(window, Xatom.WM_CLASS), ""
                titles = (
                    " ".join(self._texts(window, atom)).rstrip() for atom in self._title_atoms
                )
                return Window(instance, application, next(filter(None, titles), ""))
        return Window()

    def _find(self) -> Any:
        named = self._root.get_full_property(self._active_atom, Xatom.WINDOW)
        if named and named.value and named.value[0]:
            return self._display.create_resource_object("window", named.value[0])
        window = self._display.get_input_focus().focus
        if window == X.PointerRoot:
            window = self._root.query_pointer().child
        while not isinstance(window, int) and window != self._root:
            if {*self._title_atoms, Xatom.WM_CLASS}.intersection(window.list_properties()):
                return window
            window = window.query_tree().parent
        return None

    def _watch(self, window: Any) -> None:
        if window != self._watched:
            if self._watched:
                self._watched.change_attributes(CatchError(), event_mask=X.NoEventMask)
            window.change_attributes(CatchError(), event_mask=X.PropertyChangeMask)
            self._watched = window

    def _texts(self, window: Any, atom: int) -> list[str]:
        """A property may hold several, with a zero between them."""
        found = window.get_property(atom, X.AnyPropertyType, 0, _MAX_TEXT_WORDS)
        data = bytes(found.value) if found is not None and found.format == 8 else b""
        whole = less_last_character(data) if data and found.bytes_after else data
        return [text_of(part, X11_ENCODINGS) or "" for part in whole.split(b"\0")]
