"""Writes a short video round each incident of a video. It is encoded afresh, so masks hold."""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from saccade.find.clips import free_path
from saccade.find.opening import OpenVideo
from saccade.find.query import Finding
from saccade.settings import Settings
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture, Pixels

_TICK = Fraction(1, 1000)
MOST_AT_ONCE = 8  # encoders, each of which holds some dozens of frames


class _Clip:
    def __init__(self, finding: Finding, path: Path) -> None:
        self.finding, self._path = finding, path
        self._file = path.open("xb")
        self._container = av.open(self._file, "w", "mp4")
        self._stream: av.VideoStream | None = None
        self._first_t, self._pts = 0.0, -1

    def add(self, pixels: Pixels, t: float) -> None:
        # The codec needs an even size.
        even = np.pad(pixels, ((0, len(pixels) % 2), (0, pixels.shape[1] % 2), (0, 0)), "edge")
        if not self._stream:
            self._stream = self._container.add_stream("h264", options={"preset": "veryfast"})
            self._stream.height, self._stream.width = even.shape[:2]
            self._stream.time_base = self._stream.codec_context.time_base = _TICK
            self._first_t = t
        frame = av.VideoFrame.from_ndarray(even, "bgr24")
        self._pts = max(self._pts + 1, round((t - self._first_t) / _TICK))
        frame.pts, frame.time_base = self._pts, _TICK
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode(None))
            self.finding.clip = str(self._path)
        self.close()

    def close(self) -> None:
        self._container.close()
        self._file.close()
        if not self.finding.clip:
            self._path.unlink(missing_ok=True)


def write_video_clips(
    opened: OpenVideo, findings: Sequence[Finding], settings: Settings, folder: Path, name: str
) -> None:
    """`findings` are in the order of time."""
    left = list(findings)
    while left:
        left = _one_pass(opened, deque(left), settings, folder, name)


def _one_pass(
    opened: OpenVideo, waiting: deque[Finding], settings: Settings, folder: Path, name: str
) -> list[Finding]:
    """Returns those that overlap too many others, and so need another pass."""
    writing: deque[_Clip] = deque()
    left = []
    try:
        for picture in (it for it in opened.samples({}) if isinstance(it, Picture)):
            t = picture.t or 0.0
            while writing and t > writing[0].finding.t + settings.black_box_after_s:
                writing[0].finish()
                writing.popleft()
            while waiting and t >= waiting[0].t - settings.black_box_before_s:
                finding = waiting.popleft()
                if len(writing) < MOST_AT_ONCE:
                    writing.append(_Clip(finding, free_path(folder, finding, name, ".mp4")))
                else:
                    left.append(finding)
            if not (writing or waiting):
                break
            for clip in writing:
                clip.add(picture.crop(Region(0, 0, picture.width, picture.height)), t)
        while writing:
            writing[0].finish()
            writing.popleft()
    finally:
        for clip in writing:
            clip.close()
    return left
