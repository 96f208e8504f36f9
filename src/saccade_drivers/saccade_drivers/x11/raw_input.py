"""Key presses and pointer motion as each device reports them, whichever window has the focus."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from Xlib.error import XError
from Xlib.ext import ge, xinput

from saccade_core.errors import Unavailable
from saccade_drivers.x11.connection import connect, disconnect, events_within, reporting_loss
from saccade_drivers.x11.devices import InputDevice, InputDevices
from saccade_drivers.x11.layout import Layout
from saccade_drivers.x11.xkb import Xkb

_RAW_TOUCH_BEGIN = 22
_KEY_EVENTS = xinput.RawKeyPressMask | xinput.RawKeyReleaseMask
_BUTTON_EVENTS = xinput.RawButtonPressMask | xinput.RawButtonReleaseMask
_POINTER_EVENTS = _BUTTON_EVENTS | xinput.RawMotionMask | 1 << _RAW_TOUCH_BEGIN
_HEADER = struct.Struct("=H4xI2xH8x")  # device, keycode or button, words in the mask of axes


@dataclass(frozen=True, slots=True)
class HeldKeys:
    """A snapshot, safe to read from any thread."""

    keycodes: frozenset[int]
    layout: Layout
    group: int
    locked: int = 0  # a mask: Caps Lock, Num Lock


@dataclass(frozen=True, slots=True)
class KeyChange:
    pressed: int | None  # the keycode that went down; None if some came up
    synthetic: bool
    held: HeldKeys  # afterwards: by XTEST if synthetic, else on all other keyboards together


@dataclass(frozen=True, slots=True)
class Click:
    """A button, a step of the wheel or a touch."""

    button: int  # X's number; 0 for a touch
    down: bool


@dataclass(frozen=True, slots=True)
class Motion:
    dx: float  # about pixels
    dy: float


RawEvent = KeyChange | Click | Motion


class KeyInput(Protocol):
    """A source of a person's keys, on X11 or on Wayland."""

    def read(self, timeout_s: float | None) -> list[RawEvent]: ...

    def held(self) -> HeldKeys: ...

    def close(self) -> None: ...


class RawInput:
    """Reports a person's keys, and on request their pointer and XTEST's keys.

    What is not asked for is filtered by the server, and costs this process nothing.
    """

    def __init__(self, *, pointer: bool = False, synthetic_keys: bool = False) -> None:
        self._masks = {
            False: _KEY_EVENTS | (_POINTER_EVENTS if pointer else 0),
            True: _KEY_EVENTS if synthetic_keys else 0,
        }
        self._attached: dict[int, InputDevice] = {}
        self._down: dict[int, set[int]] = {}
        self._positions: dict[int, dict[int, float]] = {}
        self._display = connect()
        try:
            self._devices = InputDevices(self._display)
            self._xkb = Xkb(self._display)
            self._select(xinput.AllDevices, xinput.HierarchyChangedMask)
            self._attach()
            self.held()
        except Unavailable:
            disconnect(self._display)
            raise

    def read(self, timeout_s: float | None) -> list[RawEvent]:
        """What has happened, after waiting up to `timeout_s`. It may be nothing, and sooner."""
        with reporting_loss():
            events = events_within(self._display, timeout_s)
            return [raw for event in events for raw in self._translate(event)]

    def held(self, synthetic: bool = False, device: int | None = None) -> HeldKeys:
        """The layout is that of `device`; by default, of a keyboard with a key down."""
        alike = [id for id in self._down if self._attached[id].synthetic == synthetic]
        keycodes = frozenset(keycode for id in alike for keycode in self._down[id])
        device = device or max(alike, key=lambda id: len(self._down[id]), default=None)
        try:
            layout = self._xkb.layout(device) if device else Layout({})
        except XError:  # it has just been unplugged, or has no keys
            layout = Layout({})
        locks = self._xkb.locks()
        return HeldKeys(keycodes, layout, locks.group, locks.modifiers)

    def pointer(self) -> tuple[int, int]:
        with reporting_loss():
            found = self._display.screen().root.query_pointer()
        return found.root_x, found.root_y

    def close(self) -> None:
        disconnect(self._display)

    def _attach(self) -> None:
        before, self._attached = self._attached, {d.id: d for d in self._devices.attached()}
        for id in before.keys() - self._attached.keys():
            self._down.pop(id, None)
            self._positions.pop(id, None)
            self._xkb.forget_layout(id)
        for id, device in self._attached.items():
            self._select(id, self._masks[device.synthetic])
            if id not in before and device.keyboard:
                self._down[id] = self._devices.keys_down(id)
        self._display.sync()

    def _select(self, device: int, mask: int) -> None:
        self._display.screen().root.xinput_select_events([(device, mask)])

    def _translate(self, event: Any) -> Iterator[RawEvent]:
        if event.type != ge.GenericEventCode:
            self._xkb.notice(event)
        elif event.evtype == xinput.HierarchyChanged:
            self._attach()
            yield KeyChange(None, False, self.held())
        else:
            id, detail, mask_words = _HEADER.unpack_from(event.data)
            if device := self._attached.get(id):
                if event.evtype in (xinput.RawKeyPress, xinput.RawKeyRelease):
                    yield self._key(device, detail, event.evtype == xinput.RawKeyPress)
                elif event.evtype == xinput.RawMotion:
                    yield self._motion(device, _axes(event.data[_HEADER.size :], mask_words))
                elif event.evtype == _RAW_TOUCH_BEGIN:
                    yield Click(0, True)
                else:
                    yield Click(detail, event.evtype == xinput.RawButtonPress)

    def _key(self, device: InputDevice, keycode: int, down: bool) -> KeyChange:
        keycodes = self._down.setdefault(device.id, set())
        (keycodes.add if down else keycodes.discard)(keycode)
        held = self.held(device.synthetic, device.id)
        return KeyChange(keycode if down else None, device.synthetic, held)

    def _motion(self, device: InputDevice, axes: dict[int, float]) -> Motion:
        if scale := device.pixels_per_unit:
            before = self._positions.get(device.id, {})
            self._positions[device.id] = before | axes
            axes = {axis: (at - before.get(axis, at)) * scale for axis, at in axes.items()}
        return Motion(axes.get(0, 0.0), axes.get(1, 0.0))


def _axes(data: bytes, mask_words: int) -> dict[int, float]:
    """Values by axis: x is 0 and y is 1. A mask says which are present, in 32.32 fixed point."""
    mask = int.from_bytes(data[: 4 * mask_words], "little")
    present = (axis for axis in (0, 1) if mask >> axis & 1)
    values = struct.iter_unpack("=iI", data[4 * mask_words :])
    return {
        axis: whole + part / 2**32 for axis, (whole, part) in zip(present, values, strict=False)
    }
