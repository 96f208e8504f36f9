"""Borrows unused keycodes for the characters that a layout lacks.

A program looks a keycode up when it gets round to the key press, in the layout as it is by then.
So a keycode keeps its character until the program has caught up, or the wrong one is entered.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.error import CatchError, XError
from Xlib.protocol.event import ClientMessage

from saccade_core.errors import Unavailable
from saccade_drivers.x11.connection import events_within
from saccade_drivers.x11.layout import Layout

_PATIENCE_S = 1.0  # for a program's answer to a ping
_GRACE_S = 0.2  # for a program that takes no pings
_LOWEST_KEYCODE = 9  # 8 is Linux's "no key", which some programs drop


class SpareKeys:
    """Loans are listed on the root window, so that a killed process's can be given back."""

    def __init__(self, display: Display, notice: Callable[[Any], None]) -> None:
        """`notice` gets the events that arrive while this waits."""
        self._display = display
        self._notice = notice
        self._root = display.screen().root
        self._learned_rules = display.get_atom("_SACCADE_BORROWED_KEYS")
        self._unread: dict[int, float] = {}  # when each keycode was last pressed

    def note_press(self, keycode: int) -> None:
        self._unread[keycode] = time.monotonic()

    def borrow(self, keysym: int, layout: Layout, held: Collection[int]) -> int:
        loans = self._loans(layout)
        spare = [
            keycode
            for keycode in (*layout.unused(), *loans)
            if keycode >= _LOWEST_KEYCODE and keycode not in held
        ]
        if not spare:
            raise Unavailable("the layout lacks this key and has no free keycode: hold fewer keys")
        keycode = min(spare, key=lambda keycode: self._unread.get(keycode, 0.0))
        self._await_reading([keycode])
        self._record(loans | {keycode: keysym})
        # On both levels, or the server would make a pair of cases out of a capital letter.
        self._display.change_keyboard_mapping(keycode, [(keysym, keysym)])
        return keycode

    def give_back(self, layout: Layout, held: Collection[int]) -> None:
        loans = self._loans(layout)
        idle = [keycode for keycode in loans if keycode not in held]
        self._await_reading(idle)
        for keycode in idle:
            self._display.change_keyboard_mapping(keycode, [(X.NoSymbol, X.NoSymbol)])
            del loans[keycode]
        self._record(loans)

    def _loans(self, layout: Layout) -> dict[int, int]:
        """Keysyms by keycode, less the loans that a change of layout has ended."""
        listed = self._root.get_full_property(self._learned_rules, Xatom.CARDINAL)
        numbers = list(listed.value) if listed else []
        pairs = zip(numbers[::2], numbers[1::2], strict=False)
        return {keycode: keysym for keycode, keysym in pairs if layout.keysym(keycode) == keysym}

    def _record(self, loans: dict[int, int]) -> None:
        if loans:
            numbers = [number for loan in loans.items() for number in loan]
            self._root.change_property(self._learned_rules, Xatom.CARDINAL, 32, numbers)
        else:
            self._root.delete_property(self._learned_rules)

    def _await_reading(self, keycodes: Collection[int]) -> None:
        times = [self._unread[keycode] for keycode in keycodes if keycode in self._unread]
        if not times or time.monotonic() > max(times) + _PATIENCE_S:
            return
        if window := self._pingable_focus():
            self._ping(window)
            self._unread.clear()
        else:
            time.sleep(max(0.0, max(times) + _GRACE_S - time.monotonic()))

    def _pingable_focus(self) -> Any:
        window = self._display.get_input_focus().focus
        with suppress(XError):  # the window has just closed
            while not isinstance(window, int) and window != self._root:
                if self._display.get_atom("_NET_WM_PING") in window.get_wm_protocols():
                    return window
                window = window.query_tree().parent
        return None

    def _ping(self, window: Any) -> None:
        """A program takes its events in order, so its answer shows that it has read the keys."""
        protocols, ping = map(self._display.get_atom, ("WM_PROTOCOLS", "_NET_WM_PING"))
        deadline = time.monotonic() + _PATIENCE_S
        words = [ping, int(deadline * 1000) & 0xFFFF_FFFF, window.id, 0, 0]
        gone = CatchError()
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
        message = ClientMessage(window=window, client_type=protocols, data=(32, words))
        window.send_event(message, onerror=gone)
        answered = False
        while not answered and not gone.get_error() and (left_s := deadline - time.monotonic()) > 0:
            for event in events_within(self._display, left_s):
                self._notice(event)
                answered |= event.type == X.ClientMessage and list(event.data[1][:3]) == words[:3]
                answered |= event.type == X.DestroyNotify and event.window == window
        self._root.change_attributes(event_mask=X.NoEventMask)
