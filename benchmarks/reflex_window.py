"""The window that the reflex benchmark paints, and in which the keys arrive."""

import select
import time
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from Xlib import XK, X

from saccade_core.observations import Region
from saccade_drivers.x11.connection import connect

FLASH_COLOR = "#d02020"
CAPTION = Region(100, 400, 320, 60)
CAPTION_WORD = "Ready"  # shown in turns with another word
_CAPTION_S = 0.05
_CAPTIONS_PER_WORD = 10
_WHITE = 0xFFFFFF
_STRIP_PX = 20


class FlashWindow:
    """A focused window, as a rule the screen's size. One clock times both the paint and the key."""

    def __init__(
        self, display: str, changing_caption: bool = False, size_px: tuple[int, int] | None = None
    ) -> None:
        self._display: Any = connect(display)
        screen = self._display.screen()
        self._window = screen.root.create_window(
            *(0, 0, *(size_px or (screen.width_in_pixels, screen.height_in_pixels))),
            *(0, screen.root_depth),
            background_pixel=_WHITE,
            override_redirect=True,
            event_mask=X.KeyPressMask | X.ButtonPressMask,
        )
        self._window.map()
        self._window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._flash = self._window.create_gc(foreground=int(FLASH_COLOR[1:], 16))
        self._display.sync()
        self._font = ImageFont.load_default(32)
        self._captions, self.caption_s = 0, _CAPTION_S
        self._caption_due = 0.0 if changing_caption else float("inf")
        self.stray_keys = 0  # presses that answered no flash

    def flash(self, patch: Region, key: str, patience_s: float) -> float | None:
        """Milliseconds from painting the patch to a press of `key`; None if none came in time."""
        keycode = self._display.keysym_to_keycode(XK.string_to_keysym(key))
        self._display.sync()
        self.stray_keys += len(self._presses())
        self._window.fill_rectangle(self._flash, *patch)
        painted = time.perf_counter()
        self._display.flush()
        while keycode not in (pressed := self._presses()):
            self.stray_keys += len(pressed)
            left_s = max(0.0, painted + patience_s - time.perf_counter())
            if not select.select([self._display], [], [], left_s)[0]:
                return None
        received = time.perf_counter()
        self.stray_keys += len(pressed) - 1
        return (received - painted) * 1000

    def await_click(self, picture: Image.Image, place: Region, patience_s: float) -> float | None:
        """Milliseconds from painting the picture to a click; None if none came in time."""
        self._display.sync()
        self._presses(X.ButtonPress)
        pixels = picture.tobytes("raw", "BGRX")
        painted = time.perf_counter()
        self._window.put_image(self._flash, *place, X.ZPixmap, 24, 0, pixels)
        self._display.flush()
        while not self._presses(X.ButtonPress):
            if not select.select([self._display], [], [], patience_s)[0]:
                return None
        return (time.perf_counter() - painted) * 1000

    def show(self, picture: Image.Image) -> None:
        """In strips, as one request cannot hold a whole screen."""
        for top in range(0, picture.height, _STRIP_PX):
            strip = picture.crop((0, top, picture.width, top + _STRIP_PX)).tobytes("raw", "BGRX")
            size = picture.width, _STRIP_PX
            self._window.put_image(self._flash, 0, top, *size, X.ZPixmap, 24, 0, strip)
        self._display.sync()

    def any_key_down(self) -> bool:
        return any(self._display.query_keymap())

    def paint(self, patch: Region) -> None:
        self._window.fill_rectangle(self._flash, *patch)
        self._display.sync()

    def clear(self, patch: Region) -> None:
        self._window.clear_area(*patch)
        self._display.sync()

    def rest(self, duration_s: float) -> None:
        """The caption changes only here, so that drawing it never delays a measurement."""
        end = time.monotonic() + duration_s
        while (now := time.monotonic()) < end:
            if now >= self._caption_due:
                self._caption_due = now + self.caption_s
                self._draw_caption()
            time.sleep(max(0.0, min(end, self._caption_due) - time.monotonic()))

    def close(self) -> None:
        self._display.close()

    def _presses(self, kind: int = X.KeyPress) -> list[int]:
        events = [self._display.next_event() for _ in range(self._display.pending_events())]
        return [event.detail for event in events if event.type == kind]

    def _draw_caption(self) -> None:
        self._captions += 1
        word = (CAPTION_WORD, "Loading")[self._captions // _CAPTIONS_PER_WORD % 2]
        image = Image.new("RGB", (CAPTION.width, CAPTION.height), "white")
        ImageDraw.Draw(image).text((10, 10), f"{word} {self._captions}", "black", self._font)
        pixels = image.tobytes("raw", "BGRX")
        self._window.put_image(self._flash, *CAPTION, X.ZPixmap, 24, 0, pixels)
        self._display.flush()
