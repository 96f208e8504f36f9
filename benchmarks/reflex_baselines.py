"""The bare scripts that the reflex benchmark compares against, each run as a process of its own.

    python -m benchmarks.reflex_baselines NAME KEY COLOR X Y WIDTH HEIGHT

Each taps KEY when the patch turns COLOR. It prints a line once it is watching.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from mss import MSS
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import damage

from saccade_core.observations import Region

READY = "watching"
_POLL_S = 1 / 60
_TAP_S = 0.04
_TOLERANCE = 30

Color = tuple[int, ...]  # red, green, blue


def _at_60_hz() -> Iterator[None]:
    """By deadline: sleeping a whole period after each look would poll more slowly than that."""
    due = time.monotonic()
    while True:
        yield
        now = time.monotonic()
        due = max(due + _POLL_S, now)
        time.sleep(due - now)


def _on_damage() -> Iterator[None]:
    display: Any = Display()
    display.damage_query_version()
    record = display.screen().root.damage_create(damage.DamageReportNonEmpty)
    while True:
        display.damage_subtract(record)
        display.sync()
        yield
        display.next_event()


def _mss_look(patch: Region, color: Color) -> Callable[[], bool]:
    screen = MSS()
    box = {"left": patch.x, "top": patch.y, "width": patch.width, "height": patch.height}
    wanted = np.array(color[::-1], np.int16)

    def look() -> bool:
        pixels = np.frombuffer(screen.grab(box).raw, np.uint8).reshape(-1, 4)[:, :3]
        near = (np.abs(pixels - wanted) <= _TOLERANCE).all(axis=1)
        return bool(2 * np.count_nonzero(near) > len(near))

    return look


def _xtest_tap(key: str) -> Callable[[], None]:
    display: Any = Display()
    keycode = display.keysym_to_keycode(XK.string_to_keysym(key))

    def tap() -> None:
        display.xtest_fake_input(X.KeyPress, keycode)
        display.flush()
        time.sleep(_TAP_S)
        display.xtest_fake_input(X.KeyRelease, keycode)
        display.flush()

    return tap


def _react(turns: Iterator[None], look: Callable[[], bool], tap: Callable[[], None]) -> None:
    next(turns)
    lit = look()
    print(READY, flush=True)
    for _ in turns:
        was_lit, lit = lit, look()
        if lit and not was_lit:
            tap()


def _poll(key: str, color: Color, patch: Region) -> None:
    _react(_at_60_hz(), _mss_look(patch, color), _xtest_tap(key))


def _damage(key: str, color: Color, patch: Region) -> None:
    _react(_on_damage(), _mss_look(patch, color), _xtest_tap(key))


def _pyautogui(key: str, color: Color, patch: Region) -> None:
    import pyautogui  # it connects to the display on import

    pyautogui.PAUSE = 0
    _react(
        _at_60_hz(),
        lambda: tuple(pyautogui.pixel(*patch.centre))[:3] == color,
        lambda: pyautogui.press(key),
    )


SCRIPTS = {"poll": _poll, "damage": _damage, "pyautogui": _pyautogui}


def main(name: str, key: str, color: str, *patch: str) -> None:
    SCRIPTS[name](key, tuple(bytes.fromhex(color[1:])), Region(*map(int, patch)))


if __name__ == "__main__":
    main(*sys.argv[1:])
