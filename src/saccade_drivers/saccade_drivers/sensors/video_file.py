"""The pictures of a video file, in the recording's own time."""

import logging
import math
import os
import re
import struct
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.reformatter import VideoReformatter

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Alive, Picture, Pixels, Sample
from saccade_drivers.sensors.resizing import fit

_USUAL_FPS = 25  # for a stream that states neither times nor a rate
_SLACK_S = 0.5  # by which an intact stream may end before its stated length


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets the bytes alone. A name could be taken for a URL, a pattern or a format."""
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
        # With no protocol allowed, a playlist cannot send FFmpeg to other files or to the network.
        options = {"protocol_whitelist": "none"}
        with av.open(file, "r", container_options=options, metadata_errors="replace") as container:
            yield container


def video_track(container: InputContainer) -> av.VideoStream | None:
    """Cover art is stored as a video track, and is none."""
    tracks = [
        track
        for track in container.streams.video
        if not track.disposition & Disposition.attached_pic
    ]
    return max(
        tracks, key=lambda track: bool(track.disposition & Disposition.default), default=None
    )


def is_raw_mjpeg(path: Path) -> bool:
    """JPEGs end to end. A photo may be followed by a preview or a gain map, but not by its like."""
    with suppress(av.FFmpegError), open_media(path) as container:
        if container.format.name in ("mjpeg", "jpeg_pipe"):
            sizes = [(it.width, it.height) for it in islice(container.decode(video=0), 3)]
            return sizes == sizes[:1] * 3 != []
    return False


def start_s(track: Stream) -> float:
    """On the container's clock, which need not start at 0."""
    return float((track.start_time or 0) * (track.time_base or 0))


class VideoFile:
    """Frames are decoded as they are asked for. A closing `Alive` gives the last one its length."""

    kinds = PICTURE_KINDS
    live = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._damaged = False
        self._frame_s = self._stated_s = 0.0  # known once decoding has begun
        self._frames = self._decode()
        first = next(self._frames, None)
        if first is None:
            raise BadInput(f"{path} holds no picture that can be decoded: copy or convert it again")
        self._first = first
        self._converter = _Converter(first)
        self.bounds: Region | None = Region(0, 0, *self._converter.size)

    def stream(self) -> Iterator[Sample]:
        origin_s: float | None = None
        t, end_s = -1.0, 0.0
        for frame in chain([self._first], self._frames):
            stamp_s = None if frame.pts is None else frame.time
            if stamp_s is None:
                t = end_s
            elif origin_s is None or stamp_s - origin_s < t:  # joined clips restart their clocks
                t, origin_s = end_s, stamp_s - end_s
            else:
                t = stamp_s - origin_s
            end_s = t + (float(frame.duration * (frame.time_base or 0)) or self._frame_s)
            yield Picture(*self._converter.size, _LazyFrame(frame, self._converter).crop, t=t)
        if self._damaged or end_s < self._stated_s - _SLACK_S:
            logging.warning("%s is damaged or cut short: played %.1f s of it", self._path, end_s)
        yield Alive(end_s)

    def close(self) -> None:
        self._frames.close()

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        with open_media(self._path) as container:
            track = video_track(container)
            if track is None or track.codec_context is None:
                return
            self._frame_s = 1 / float(track.guessed_rate or track.average_rate or _USUAL_FPS)
            self._stated_s = _stated_length_s(container, track)
            try:
                for packet in container.demux(track):
                    self._damaged |= packet.is_corrupt
                    try:
                        yield from packet.decode()
                    except av.FFmpegError:
                        self._damaged = True  # the decoder recovers at the next key frame
            except av.FFmpegError:
                self._damaged = True
                with suppress(av.FFmpegError):
                    yield from track.decode(None)


def _stated_length_s(container: InputContainer, track: av.VideoStream) -> float:
    """What the header promises for this track, or 0. The container's may be the sound's."""
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    # Matroska states the time at which a track ends, in a tag.
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.metadata.get("DURATION", "")):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) - start_s(track)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base - start_s(track)
    return 0.0


class _Converter:
    """Turns decoded frames into upright pixels of one size."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._quarter_turns, self._mirrored = _orientation(first)
        sideways = self._quarter_turns % 2
        self.size = (first.height, first.width) if sideways else (first.width, first.height)
        self.lock = threading.Lock()
        self._reformatter = VideoReformatter()  # costly to set up, and not safe to share unlocked

    def convert(self, frame: av.VideoFrame) -> Pixels:
        stored = self._reformatter.reformat(frame, format="bgr24").to_ndarray()
        turned = np.rot90(stored, self._quarter_turns)
        upright = np.ascontiguousarray(np.fliplr(turned) if self._mirrored else turned, np.uint8)
        return fit(upright, *self.size)


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """Quarter turns counterclockwise, and whether it is then mirrored. PyAV's own `rotation` takes
    a mirrored picture for one that is upside down."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    mirrored = a * d < b * c
    return round(-math.atan2(b, -a if mirrored else a) / (math.pi / 2)) % 4, mirrored


class _LazyFrame:
    """Most frames are never looked at, so conversion waits for the first crop."""

    def __init__(self, frame: av.VideoFrame, converter: _Converter) -> None:
        self._frame = frame
        self._converter = converter
        self._picture: Picture | None = None

    def crop(self, region: Region) -> Pixels:
        with self._converter.lock:
            self._picture = self._picture or Picture.of(self._converter.convert(self._frame))
        return self._picture.crop(region)
