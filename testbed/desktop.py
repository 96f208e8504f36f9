"""A person, a window manager and a text field, on an Xvfb display."""

import os
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.error import XError

from saccade_drivers.x11.connection import Extension, connect
from saccade_drivers.x11.devices import InputDevices
from saccade_drivers.x11.keysyms import name_of
from saccade_drivers.x11.xkb import Xkb

T = TypeVar("T")

_BUTTONS = {"left": 1, "middle": 2, "right": 3}  # Xvfb's mouse has no wheel
_FAKE_INPUT = 2
_VALUATOR, _KEY_PRESS, _KEY_RELEASE, _BUTTON_PRESS, _BUTTON_RELEASE, _MOTION = range(6)
_MORE_EVENTS = 0x80


def eventually(look: Callable[[], T], timeout_s: float = 30.0) -> T:
    """The first true result of `look`."""
    started = time.monotonic()
    while not (found := look()):
        if (waited_s := time.monotonic() - started) > timeout_s:
            raise TimeoutError(f"still {found!r} after {timeout_s:g} s")
        time.sleep(0.01 if waited_s < 0.5 else 0.05)
    return found


class Person:
    """Works Xvfb's own keyboard and mouse, which programs cannot tell from real ones.

    Each call returns once the server has acted. A key is a CLX name, a modifier or a keycode.
    """

    def __init__(self, display: str) -> None:
        self._display = connect(display)
        self._xtest = Extension(self._display, "XTEST")
        devices = InputDevices(self._display)
        self._first_event = devices.extension.first_event
        real = {device.keyboard: device.id for device in devices.attached() if not device.synthetic}
        self.keyboard, self._mouse = real[True], real[False]
        self._xkb = Xkb(self._display)

    def press(self, key: str | int) -> None:
        self._fake(_KEY_PRESS, self._keycode(key), self.keyboard)

    def release(self, key: str | int) -> None:
        self._fake(_KEY_RELEASE, self._keycode(key), self.keyboard)

    def tap(self, *keys: str | int) -> None:
        """Several keys make a chord: `tap("ctrl", "alt", "esc")`."""
        for key in keys:
            self.press(key)
        for key in reversed(keys):
            self.release(key)

    def click(self, button: str = "left") -> None:
        self.hold(button, True)
        self.hold(button, False)

    def hold(self, button: str, down: bool) -> None:
        self._fake(_BUTTON_PRESS if down else _BUTTON_RELEASE, _BUTTONS[button], self._mouse)

    def move(self, dx: int, dy: int) -> None:
        kind = self._first_event + _VALUATOR
        axes = struct.pack("=BB4xBB2i16x", kind, self._mouse, 2, 0, dx, dy)
        self._fake(_MOTION, True, self._mouse | _MORE_EVENTS, axes)

    def plug_keyboard(self, plugged: bool) -> None:
        enabled = self._display.get_atom("Device Enabled")
        self._display.xinput_change_device_property(
            self.keyboard, enabled, Xatom.INTEGER, X.PropModeReplace, (8, bytes([plugged]))
        )
        self._display.sync()

    def close(self) -> None:
        self._display.close()

    def __enter__(self) -> "Person":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keycode(self, key: str | int) -> int:
        if isinstance(key, int):
            return key
        self._xkb.forget_layout(self.keyboard)
        return self._xkb.layout(self.keyboard).strokes(key, 0)[0].keycode

    def _fake(self, event: int, detail: int, device: int, more: bytes = b"") -> None:
        first = struct.pack("=BB29xB", self._first_event + event, detail, device)
        self._xtest.send(_FAKE_INPUT, first + more)
        self._display.sync()


def keys_down(display: str) -> set[str]:
    """By the name of what each key gives alone, else by keycode: `{"shift", "a", "#191"}`."""
    with closing(connect(display)) as x:
        bits = int.from_bytes(bytes(x.query_keymap()), "little")
        keycodes = [keycode for keycode in range(256) if bits >> keycode & 1]
        return {name_of(x.keycode_to_keysym(keycode, 0)) or f"#{keycode}" for keycode in keycodes}


def buttons_down(display: str) -> set[str]:
    with closing(connect(display)) as x:
        mask = x.screen().root.query_pointer().mask
    return {name for name, number in _BUTTONS.items() if mask & X.Button1Mask << number - 1}


def set_layout(display: str, layouts: str, *options: str) -> None:
    """`layouts` as setxkbmap takes them: "de", or "us,ru" for two groups."""
    subprocess.run(["setxkbmap", "-display", display, layouts, *options], check=True)


@contextmanager
def program(display: str, *command: str) -> Iterator["subprocess.Popen[str]"]:
    """Runs an X program, with its output in a pipe and no helpers from the session bus."""
    env = os.environ | {
        "DISPLAY": display,
        "LC_ALL": "C.UTF-8",
        "GDK_BACKEND": "x11",
        "GTK_IM_MODULE": "gtk-im-context-simple",
        "NO_AT_BRIDGE": "1",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def window_manager(display: str) -> Iterator[None]:
    # Openbox announces itself before it is ready, and runs this command after.
    with program(display, "openbox", "--sm-disable", "--startup", "echo ready") as openbox:
        assert openbox.stdout and openbox.stdout.readline(), "openbox did not start"
        _await_event_loop(display)
        yield


def _await_event_loop(display: str) -> None:
    """Openbox sleeps on a request that comes just before its loop starts, until the next comes."""
    with closing(connect(display)) as x:
        window = x.screen().root.create_window(0, 0, 1, 1, 0, 0)
        eventually(lambda: window.configure(width=2) or window.get_geometry().width == 2)


class TextField:
    def __init__(self, zenity: "subprocess.Popen[str]") -> None:
        self.process = zenity

    def text(self, timeout_s: float = 30.0) -> str:
        """Waits for someone to press Return, and gives what the field held."""
        return self.process.communicate(timeout=timeout_s)[0].removesuffix("\n")


@contextmanager
def text_field(display: str, title: str = "Text field") -> Iterator[TextField]:
    """A zenity entry that has the keyboard focus, with or without a window manager."""
    with (
        program(display, "zenity", "--entry", "--title", title) as zenity,
        closing(connect(display)) as x,
    ):
        eventually(lambda: _focus(x, zenity.pid))
        yield TextField(zenity)


def _focus(x: Display, pid: int) -> bool:
    root = x.screen().root
    managed = root.get_full_property(x.get_atom("_NET_CLIENT_LIST"), X.AnyPropertyType)
    if managed is None:
        windows = root.query_tree().children
    else:
        windows = [x.create_resource_object("window", id) for id in managed.value]
    for window in windows:
        with suppress(XError):  # it has just closed
            owner = window.get_full_property(x.get_atom("_NET_WM_PID"), X.AnyPropertyType)
            if (
                owner
                and owner.value[0] == pid
                and window.get_attributes().map_state == X.IsViewable
            ):
                window.set_input_focus(X.RevertToParent, X.CurrentTime)
                x.sync()
                return True
    return False
