"""Plays the drawn game in a window, and a person's keys on Xvfb's own keyboard."""

import select
import struct
import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from Xlib import XK, X

from saccade_drivers.x11.connection import Extension, connect
from saccade_drivers.x11.devices import InputDevices
from testbed.cue_game import CUES, HEIGHT, WIDTH, Game, Press

FRAME_S = 1 / 60
_FAKE_INPUT = 2
_KEY_PRESS, _KEY_RELEASE = 1, 2


class GameWindow:
    """One clock times the game and the keys that arrive in its window, whoever pressed them."""

    def __init__(self, display: str) -> None:
        self._display: Any = connect(display)
        screen = self._display.screen()
        self._window = screen.root.create_window(
            *(0, 0, WIDTH, HEIGHT, 0, screen.root_depth),
            override_redirect=True,
            event_mask=X.KeyPressMask,
        )
        self._window.map()
        self._window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._canvas = self._window.create_pixmap(WIDTH, HEIGHT, screen.root_depth)
        self._pen = self._window.create_gc(graphics_exposures=False)
        self._xtest, devices = Extension(self._display, "XTEST"), InputDevices(self._display)
        self._first_event = devices.extension.first_event
        self._keyboard = next(
            it.id for it in devices.attached() if it.keyboard and not it.synthetic
        )
        self._keycodes = {
            it: self._display.keysym_to_keycode(XK.string_to_keysym(it)) for it in CUES
        }

    def show(self, game: Game, t: float) -> None:
        for *box, colour, oval in game.shapes(t):
            self._pen.change(foreground=colour)
            if oval:
                self._canvas.fill_arc(self._pen, *box, 0, 360 * 64)
            else:
                self._canvas.fill_rectangle(self._pen, *box)
        self._window.copy_area(self._pen, self._canvas, 0, 0, WIDTH, HEIGHT, 0, 0)
        self._display.sync()

    def play(self, game: Game, presses: Iterable[Press] = ()) -> dict[str, list[float]]:
        """The times at which each key arrived."""
        strokes = (
            ((t, key, _KEY_PRESS), (t + held_s, key, _KEY_RELEASE)) for t, key, held_s in presses
        )
        due = deque(sorted(change for stroke in strokes for change in stroke))
        arrived: dict[int, list[float]] = {keycode: [] for keycode in self._keycodes.values()}
        started, frame_t = time.monotonic(), 0.0
        while (t := time.monotonic() - started) < game.length_s or due:
            for _ in range(self._display.pending_events()):
                if (event := self._display.next_event()).type == X.KeyPress:
                    arrived[event.detail].append(t)
            if due and due[0][0] <= t:
                self._stroke(*due.popleft()[1:])
            elif frame_t <= t:
                frame_t = max(frame_t + FRAME_S, t)
                self.show(game, t)
            else:
                select.select(
                    [self._display], [], [], min(frame_t, due[0][0] if due else frame_t) - t
                )
        return {key: arrived[keycode] for key, keycode in self._keycodes.items()}

    def close(self) -> None:
        self._display.close()

    def _stroke(self, key: str, change: int) -> None:
        """As the keyboard device itself: plain XTEST is how programs type, the agent included."""
        event = self._first_event + change, self._keycodes[key], self._keyboard
        self._xtest.send(_FAKE_INPUT, struct.pack("=BB29xB", *event))
        self._display.flush()
