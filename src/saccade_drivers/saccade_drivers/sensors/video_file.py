"""The pictures of a video file, in the recording's own time."""

import logging
import math
import re
import struct
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream

from saccade_core.errors import DAMAGE, BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_core.timeline import JITTER_NS, LONGEST_GAP_NS, Stamped
from saccade_drivers.sensors import Alive, Break, Picture, Pixels, Sample
from saccade_drivers.sensors.frame_pixels import FramePixels, is_deep
from saccade_drivers.sensors.levels import Levels
from saccade_drivers.sensors.media_tracks import open_media, play_tracks, stamp_ns
from saccade_drivers.sensors.resizing import fit
from saccade_drivers.sensors.still_spells import StillSpells

_USUAL_FPS = 25  # for a stream that states neither times nor a rate
_SLACK_S = 0.5  # by which an intact stream may end before its stated length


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


class VideoFile:
    """Frames are decoded as they are asked for. A closing `Alive` gives the last one its length."""

    kinds = PICTURE_KINDS
    live = False

    def __init__(self, path: Path, image_bits: int = 0) -> None:
        self._path = path
        self._damaged = False
        self._flagged = 0  # packets, less one for each break: MPEG-TS flags any seam as damage
        self._frame_s = self._stated_s = 0.0  # known once decoding has begun
        self._animation, self._track = False, 0
        self._frames = self._decode()
        first = next(self._frames, None)
        if first is None:
            raise BadInput(f"{path} holds no picture that can be decoded: copy or convert it again")
        self._first, frame = first, first[0]
        pixels_of = FramePixels(Levels(str(path), image_bits))
        if is_deep(frame) and not image_bits:
            with open_media(path) as container:
                if track := video_track(container):
                    pixels_of.look_ahead(frame, container, track.index)
        self._converter = _Converter(frame, pixels_of)
        self.bounds: Region | None = Region(0, 0, *self._converter.size)
        self._last_t = self._last_s = 0.0  # the time and the length of the latest frame

    def stream(self) -> Iterator[Sample]:
        return play_tracks(self._path, self)

    def frames(self) -> Iterator[Stamped[av.VideoFrame]]:
        stills, played_s = StillSpells(self._path), 0.0
        first_ns = stamp_ns(self._first[0]) or 0
        for frame, place in chain([self._first], self._frames):
            ns, length_s = stamp_ns(frame), self._length_s(frame)
            if ns is None:
                played_s += length_s
            else:
                stills.add(ns, round(length_s * 1e9), self._track)
                played_s = max(played_s, (ns - first_ns) / 1e9 + length_s)
                # MP4 stretches a frame over any gap that follows it.
                length_s = min(length_s, max(self._frame_s, JITTER_NS / 1e9), LONGEST_GAP_NS / 1e9)
            steady = False if self._animation or stills.occur else None
            yield Stamped(frame, ns, round(length_s * 1e9), steady=steady, place=place)
        self._damaged |= played_s < self._stated_s - _SLACK_S

    def take(self, frame: av.VideoFrame, t: float) -> Iterator[Picture]:
        self._last_t, self._last_s = t, self._length_s(frame)
        yield Picture(*self._converter.size, _LazyFrame(frame, self._converter).crop, t=t)

    def break_off(self, t: float) -> Iterator[Break]:
        self._flagged -= 1
        yield Break(t)

    def end(self) -> Iterator[Alive]:
        end_t = self._last_t + min(self._last_s, LONGEST_GAP_NS / 1e9)
        if self._damaged or self._flagged > 0:
            text = "%s is damaged or cut short: played %.1f s of it"
            logging.warning(text, self._path, end_t, extra=DAMAGE)
        yield Alive(end_t)

    def _length_s(self, frame: av.VideoFrame) -> float:
        return float(frame.duration * (frame.time_base or 0)) or self._frame_s

    def close(self) -> None:
        self._frames.close()

    def _decode(self) -> Generator[tuple[av.VideoFrame, int], None, None]:
        """Each with its place in the file."""
        place = 0
        with open_media(self._path) as container:
            track = video_track(container)
            if track is None or track.codec_context is None:
                return
            self._frame_s = 1 / float(track.guessed_rate or track.average_rate or _USUAL_FPS)
            self._stated_s = _stated_length_s(container, track)
            self._track = track.index
            self._animation = container.format.name in ("gif", "apng")
            try:
                for packet in container.demux(track):
                    self._flagged += packet.is_corrupt
                    place = packet.pos or place
                    try:
                        yield from ((frame, place) for frame in packet.decode())
                    except av.FFmpegError:
                        self._damaged = True  # the decoder recovers at the next key frame
            except av.FFmpegError:
                self._damaged = True
                with suppress(av.FFmpegError):
                    yield from ((frame, place) for frame in track.decode(None))


def _stated_length_s(container: InputContainer, track: av.VideoStream) -> float:
    """What the header promises for this track, or 0. The container's may be the sound's."""
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    # Matroska states the time at which a track ends, in a tag.
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.metadata.get("DURATION", "")):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) - _start_s(track)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base - _start_s(track)
    return 0.0


def _start_s(track: Stream) -> float:
    """On the container's clock, which need not start at 0."""
    return float((track.start_time or 0) * (track.time_base or 0))


class _Converter:
    """Turns decoded frames into upright pixels of one size."""

    def __init__(self, first: av.VideoFrame, pixels_of: FramePixels) -> None:
        self._quarter_turns, self._mirrored = _orientation(first)
        sideways = self._quarter_turns % 2
        self.size = (first.height, first.width) if sideways else (first.width, first.height)
        self.lock = threading.Lock()
        self._pixels_of = pixels_of  # not safe to share unlocked

    def convert(self, frame: av.VideoFrame) -> Pixels:
        stored = self._pixels_of(frame)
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
