"""The keyboards and pointers of an X server, through the XInput extension."""

import struct
from dataclasses import dataclass
from typing import Any

from Xlib.display import Display
from Xlib.error import XError
from Xlib.ext import xinput

from saccade_core.errors import Unavailable
from saccade_drivers.x11.connection import Extension

_QUERY_DEVICE_STATE, _QUERY_VERSION = 30, 47


@dataclass(frozen=True, slots=True)
class InputDevice:
    id: int
    keyboard: bool
    synthetic: bool  # XTEST's: the agent, xdotool and some VNC servers all use the same one
    pixels_per_unit: float | None  # of a tablet or touch screen; None if motion is relative


class InputDevices:
    def __init__(self, display: Display) -> None:
        self._display = display
        self.extension = Extension(display, "XInputExtension")
        # Before 2.1, raw events stop while a menu or a game grabs the device.
        reply = self.extension.ask(_QUERY_VERSION, struct.pack("=HH", 2, 2))
        if struct.unpack_from("=HH", reply, 8) < (2, 2):
            raise Unavailable("the X server lacks XInput 2.2: use X.Org 1.12 or later")

    def attached(self) -> list[InputDevice]:
        """Those that drive a cursor or a keyboard focus."""
        return [
            InputDevice(
                info.deviceid,
                keyboard=info.use == xinput.SlaveKeyboard,
                synthetic=info.name.endswith(("XTEST keyboard", "XTEST pointer")),
                pixels_per_unit=self._scale(info),
            )
            for info in self._display.xinput_query_device(xinput.AllDevices).devices
            if info.use in (xinput.SlaveKeyboard, xinput.SlavePointer)
        ]

    def keys_down(self, device: int) -> set[int]:
        try:
            reply = self.extension.ask(_QUERY_DEVICE_STATE, struct.pack("=B3x", device))
        except XError:  # it has just been unplugged
            return set()
        if not reply[8] or reply[32] != xinput.KeyClass:
            return set()
        bits = int.from_bytes(reply[36:68], "little")
        return {keycode for keycode in range(256) if bits >> keycode & 1}

    def _scale(self, info: Any) -> float | None:
        for axis in info.classes:
            is_x = axis.type == xinput.ValuatorClass and axis.number == 0
            if is_x and axis.mode == xinput.ModeAbsolute:
                width = self._display.screen().width_in_pixels
                return float(width / (axis.max - axis.min)) if axis.max > axis.min else 1.0
        return None
