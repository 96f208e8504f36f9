"""Presses keys and enters characters through XTEST, on any layout."""

from collections.abc import Iterable

from Xlib import X
from Xlib.display import Display

from saccade_drivers.x11.connection import events_within
from saccade_drivers.x11.devices import InputDevices
from saccade_drivers.x11.keysyms import MODIFIER_MASKS, key_for, keysym_of
from saccade_drivers.x11.layout import KeyStroke, Layout
from saccade_drivers.x11.spare_keys import SpareKeys
from saccade_drivers.x11.xkb import Locks, Xkb
from saccade_drivers.x11.xtest import Xtest


class Keyboard:
    """Queues requests; the owner of the connection flushes them.

    The Shift, AltGr or group that a character needs is locked for the instant of its press, and
    Caps Lock is lifted. No second key goes down, so a release has just one to let go of.
    """

    def __init__(self, display: Display) -> None:
        self._display = display
        self._xtest = Xtest(display)
        self._devices = InputDevices(display)
        self._device = min(d.id for d in self._devices.attached() if d.keyboard and d.synthetic)
        self._xkb = Xkb(display)
        self._spares = SpareKeys(display, self._xkb.notice)
        self._held: dict[str, int] = {}  # keycodes, by the name that they were pressed for
        self._layout().strokes("space", self._xkb.locks().group)  # so the first press is quick

    def press(self, name: str) -> None:
        if name in self._held:
            return
        stroke = self._stroke(name)
        with self._xkb.locked(self._locks_for(name, stroke)):
            self._xtest.key(stroke.keycode, True)
        self._held[name] = stroke.keycode
        self._await_lock(name)

    def release(self, name: str) -> None:
        keycodes = {self._held.pop(name)} if name in self._held else self._left_down(name)
        self._set(keycodes.difference(self._held.values()), down=False)
        self._await_lock(name)

    def type(self, character: str) -> None:
        """Held modifiers are lifted meanwhile. A held key is struck again, and stays held."""
        self._display.sync()
        stroke = self._stroke(character)
        modifiers = [keycode for name, keycode in self._held.items() if name in MODIFIER_MASKS]
        was_down = stroke.keycode in self._held.values()
        self._set(modifiers, down=False)
        with self._xkb.locked(self._locks_for(character, stroke)):
            self._xtest.key(stroke.keycode, not was_down)
            self._xtest.key(stroke.keycode, was_down)
        self._set(modifiers, down=True)

    def close(self) -> None:
        for name in list(self._held):
            self.release(name)
        down = self._devices.keys_down(self._device)
        self._spares.give_back(self._layout(), down)

    def _await_lock(self, name: str) -> None:
        """The next key has to know what this one did to Caps Lock."""
        if name == "caps":
            self._display.sync()

    def _layout(self) -> Layout:
        for event in events_within(self._display, 0):
            self._xkb.notice(event)
        return self._xkb.layout(self._device)

    def _stroke(self, name: str) -> KeyStroke:
        layout = self._layout()
        group = self._xkb.locks().group
        if strokes := layout.strokes(name, group):
            stroke = strokes[0]
        else:
            down = self._devices.keys_down(self._device)
            stroke = KeyStroke(
                self._spares.borrow(keysym_of(key_for(name)), layout, down), 0, group
            )
            self._display.sync()
        self._spares.note_press(stroke.keycode)
        return stroke

    def _locks_for(self, name: str, stroke: KeyStroke) -> Locks:
        locked = self._xkb.locks().modifiers
        if len(name) == 1:
            locked &= ~(X.LockMask | X.ShiftMask | MODIFIER_MASKS["altgr"])
        return Locks(locked | stroke.modifiers, stroke.group)

    def _left_down(self, name: str) -> set[int]:
        """What another process pressed for `name`.

        If no such key is down, the layout may have changed since: then it could be any of XTEST's.
        """
        down = self._devices.keys_down(self._device)
        strokes = self._layout().strokes(name, self._xkb.locks().group)
        return down.intersection(stroke.keycode for stroke in strokes) or down

    def _set(self, keycodes: Iterable[int], down: bool) -> None:
        for keycode in keycodes:
            self._xtest.key(keycode, down)
