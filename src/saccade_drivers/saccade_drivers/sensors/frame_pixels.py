"""Turns the frames that FFmpeg has decoded into 8-bit pixels, blue first."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from saccade_drivers.sensors import Pixels
from saccade_drivers.sensors.levels import PICTURES_TO_FIT, Levels

_FRAMES_WITHOUT_SEEKING = 300
_AFTER_A_SEEK = 12  # frames: FFmpeg's default distance between key frames


def is_deep(frame: av.VideoFrame) -> bool:
    """Whether it has 16 bits, of which any number may be in use. A format of 10 or 12 bits states
    its range, and so does YUV."""
    form = frame.format
    return form.components[0].bits == 16 and (form.is_rgb or form.name.startswith("gray"))


class FramePixels:
    """Of one video, from any thread."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._reformatter = VideoReformatter()  # costly to set up, and not safe to share unlocked
        self._lock = threading.Lock()

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        pixels = self._levels.shown(self._values(frame))
        return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)

    def look_ahead(self, first: av.VideoFrame, container: InputContainer, index: int) -> None:
        """Fit the scale to the whole of that track. The container is left anywhere."""
        self._levels.look_ahead(map(self._values, chain([first], _spread(container, index))))

    def _values(self, frame: av.VideoFrame) -> Any:
        form = ("rgb48le" if frame.format.is_rgb else "gray16le") if is_deep(frame) else "bgr24"
        with self._lock:
            values = self._reformatter.reformat(frame, format=form).to_ndarray()
        return values[..., ::-1] if form == "rgb48le" else values


def _spread(container: InputContainer, index: int) -> Iterator[av.VideoFrame]:
    track = container.streams[index]
    assert isinstance(track, av.VideoStream)
    with suppress(av.FFmpegError):  # damage is reported when it is played
        if not container.duration:
            step = _FRAMES_WITHOUT_SEEKING // PICTURES_TO_FIT
            yield from islice(container.decode(track), 0, _FRAMES_WITHOUT_SEEKING, step)
            return
        for offset in np.linspace(0, container.duration, PICTURES_TO_FIT):
            container.seek((container.start_time or 0) + int(offset))
            # A seek lands on a key frame, and a short clip may have only one.
            yield from islice(container.decode(track), 0, _AFTER_A_SEEK, 3)
