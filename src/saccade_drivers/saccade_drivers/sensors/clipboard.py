"""What is copied to the clipboard: text and images."""

import hashlib
import io
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace

from PIL import Image, ImageOps

from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Region
from saccade_core.senses.events import Sense
from saccade_core.senses.reporters.raw import Clipped, CopiedImage, CopiedText
from saccade_drivers.sensors import Alive, Sample, State
from saccade_drivers.settings.privacy import PrivacySettings
from saccade_drivers.text_files import X11_ENCODINGS, less_last_character, text_of
from saccade_drivers.wayland.selection import WaylandSelection
from saccade_drivers.wayland.session import on_wayland
from saccade_drivers.x11.exclusion import Exclusion
from saccade_drivers.x11.selection import BREATH_S, Selection

JPEG_PX = 512
_TEXT_BYTES, _IMAGE_BYTES = 16_384, 64 * 2**20
_TEXT_TYPES = ("UTF8_STRING", "text/plain;charset=utf-8", "text/plain", "STRING")
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF")
_IMAGE_TYPES = tuple(f"image/{name.lower()}" for name in _IMAGE_FORMATS)
_SECRET_HINTS = {"x-kde-passwordManagerHint", "application/x-nspasteboard-concealed-type"}
_WITHHELD, _UNREADABLE = Clipped(None, "withheld"), Clipped(None, "unreadable")


class Clipboard:
    kinds: frozenset[Kind] = frozenset()
    senses = (Sense.CLIP,)
    bounds: Region | None = None
    live = True

    def __init__(self, argument: str, settings: PrivacySettings) -> None:
        if argument:
            raise BadInput(
                f'the clip sensor takes no argument: write "clip", not "clip:{argument}"'
            )
        with ExitStack() as stack:
            self._exclusion = stack.enter_context(closing(Exclusion(settings.excluded_windows)))
            self._selection = WaylandSelection() if on_wayland() else Selection()
            stack.callback(self._selection.close)
            self._opened = stack.pop_all()
        # Digests: a clipboard manager offers a copy again after its window has closed.
        self._withheld: deque[bytes] = deque(maxlen=256)

    def stream(self) -> Iterator[Sample]:
        # Nothing tells in which window the first content was copied.
        changed, hidden, news = True, bool(self._exclusion), False
        while True:
            while changed:
                clipped = yield from self._with_heartbeat(self._read(hidden))
                # If it has changed meanwhile, the types checked may not be those of what was read.
                if changed := self._selection.changed(0):
                    hidden |= self._exclusion.applies()
                else:
                    yield State(lambda probe: False, events=(replace(clipped, news=news),))
                news = True
            yield Alive()
            changed = self._selection.changed(BREATH_S)
            hidden = self._exclusion.applies()

    def close(self) -> None:
        self._opened.close()

    def _with_heartbeat(
        self, work: Generator[None, None, Clipped]
    ) -> Generator[Sample, None, Clipped]:
        with closing(work):
            try:
                while True:
                    next(work)
                    self._exclusion.applies()
                    yield Alive()
            except StopIteration as done:
                clipped: Clipped = done.value
                return clipped

    def _read(self, hidden: bool) -> Generator[None, None, Clipped]:
        types = yield from self._selection.types()
        if not types:
            return _UNREADABLE if types is None else Clipped(None, "empty")
        if _SECRET_HINTS.intersection(types):
            return _WITHHELD
        kind = next((kind for kind in _TEXT_TYPES + _IMAGE_TYPES if kind in types), None)
        if kind is None:
            return Clipped(None, "other")
        is_text = kind in _TEXT_TYPES
        data = yield from self._selection.read(kind, _TEXT_BYTES if is_text else _IMAGE_BYTES)
        if data is None:
            return _UNREADABLE
        digest = hashlib.sha256(data).digest()
        if digest in self._withheld:
            return _WITHHELD
        if hidden:
            self._withheld.append(digest)
            return _WITHHELD
        if types != (yield from self._selection.types()):  # wl-paste may announce a change late
            return _UNREADABLE
        return _text(data) if is_text else _image(data)


def _text(data: bytes) -> Clipped:
    whole = less_last_character(data) if len(data) == _TEXT_BYTES else data
    if (text := text_of(whole.rstrip(b"\0"), X11_ENCODINGS)) is None:
        return _UNREADABLE
    return Clipped(CopiedText(text)) if text else Clipped(None, "empty")


def _image(data: bytes) -> Clipped:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS))
        if image.mode.startswith("I;16"):
            image = image.point(lambda level: level / 257).convert("L")
        small = image.convert("RGBA")
        small.thumbnail((JPEG_PX, JPEG_PX))
    except Exception:  # Pillow's decoders raise errors of many kinds
        return _UNREADABLE
    flat, jpeg = Image.new("RGB", small.size, "white"), io.BytesIO()
    flat.paste(small, mask=small)
    flat.save(jpeg, "JPEG", quality=80)
    return Clipped(CopiedImage(*image.size, jpeg.getvalue(), *flat.size))
