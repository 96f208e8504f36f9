"""Decodes the H.264 or H.265 packets of a topic, and withholds what a lost one has spoilt."""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median_low
from typing import Any, cast

import av

from saccade.robot.message_fields import header_of
from saccade.robot.nal_units import H264Places, H265Places
from saccade_core.observations import Header
from saccade_drivers.sensors import Pixels
from saccade_drivers.sensors.frame_pixels import FramePixels
from saccade_drivers.sensors.levels import Levels

NAMED_AFTER_PACKETS = 60  # without a picture: a shorter wait for a key frame is no news
_STAMPS_KEPT = 16
_USUAL_B_FRAMES, _MOST_B_FRAMES = 3, 16  # in a row
_SWEEPS = 2  # FFmpeg may miss the first strip of the first, and still take the picture for whole
_MOST_DELAYED = 32  # packets, by a decoder that puts frames in order

log = logging.getLogger(__name__)


class VideoStream:
    """It needs every message, in order. After a loss, and on joining, it gives no frame until the
    next key frame: the decoder would paint the changes onto a picture that it does not have."""

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._pixels_of = FramePixels(Levels(topic))
        self._codec = ""
        self._decoder: av.VideoCodecContext
        self._places: H264Places | H265Places
        self._pace = _Pace()
        self._headers: dict[int, Header] = {}
        self._parameters: deque[bytes] = deque(maxlen=_MOST_DELAYED)
        self._packets = self._since_frame = self._sweeps_left = 0
        self._in_step = self._loss_named = self._has_pts = False

    def take(self, message: Any, codec: str) -> tuple[Callable[[], Pixels], Header] | None:
        """The call that gives the pixels of the frame that is due, and that frame's header."""
        if codec != self._codec:
            self._open(codec)
        header, data = _header(message), bytes(message.data)
        pts = int(getattr(message, "pts", 0))
        if pts and not self._has_pts:  # unlike a stamp, it has no jitter
            self._has_pts, self._pace = True, _Pace()
        stamp = pts if self._has_pts else header.stamp_ns
        self._packets += 1
        self._headers[self._packets] = header
        self._headers.pop(self._packets - _MOST_DELAYED, None)
        try:
            frames = self._decode(data, stamp)
        except (av.FFmpegError, ValueError):
            self._lose_step()
            frames = []
        self._since_frame = 0 if frames else self._since_frame + 1
        if self._since_frame == NAMED_AFTER_PACKETS:
            log.warning(
                "%s has given no picture for %d packets, as it waits for a key frame: "
                "have its encoder send one more often, with the stream's parameters",
                self._topic,
                NAMED_AFTER_PACKETS,
            )
        if not frames:
            return None
        return partial(self._pixels_of, frames[-1]), self._headers.get(frames[-1].pts or 0, header)

    def _open(self, codec: str) -> None:
        self._codec, self._in_step = codec, False
        self._places = H264Places() if codec == "h264" else H265Places()
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        if codec == "hevc":
            self._decoder.options = {"err_detect": "explode"}
        else:
            # On one thread it marks a frame that it has patched up. Were it as strict as the
            # other, it could not enter a stream in which frames refer across the key frames.
            self._decoder.thread_count = 1

    def _decode(self, data: bytes, stamp: int) -> list[av.VideoFrame]:
        if not (place := self._places.place(data)):
            if data.startswith((b"\0\0\1", b"\0\0\0\1")):  # the decoder refuses parameters alone
                self._parameters.append(data)
            elif data:
                self._lose_step()
            return []
        missing = self._pace.missing(stamp, reordered=self._decoder.has_b_frames)
        if missing >= place.least_hidden or not place.follows:
            self._lose_step()
        if not (self._in_step or place.is_entry):
            return []
        if place.is_entry:
            sweeps = max(self._sweeps_left - 1, 0) if self._in_step else _SWEEPS
            self._sweeps_left = sweeps if place.is_gradual else 0
        self._in_step = True
        packet = av.Packet(b"".join([*self._parameters, data]))
        self._parameters.clear()
        packet.pts = self._packets
        frames = self._decoder.decode(packet)
        if any(frame.is_corrupt for frame in frames):
            self._lose_step()
            return []
        return [] if self._sweeps_left else frames

    def _lose_step(self) -> None:
        if self._in_step and not self._loss_named:
            self._loss_named = True
            log.warning(
                "%s has lost or damaged packets: after each, it has no picture until a key frame",
                self._topic,
            )
        if self._in_step:
            self._decoder.flush_buffers()
        self._in_step = False


def _header(message: Any) -> Header:
    if stamp := getattr(message, "timestamp", None):  # Foxglove's messages have no header
        return Header(max(0, stamp.sec * 10**9 + stamp.nanosec), message.frame_id)
    return header_of(message)


class _Pace:
    """Frame numbers start again at each key frame, so a loss can leave them in order. Stamps show
    such a gap, but also one in which the encoder was merely given no frames."""

    def __init__(self) -> None:
        self._stamps: deque[int] = deque(maxlen=_STAMPS_KEPT)
        self._most_b_frames = _USUAL_B_FRAMES

    def missing(self, stamp: int, *, reordered: bool) -> int:
        """At least how many frames there was time for, between the latest and this one."""
        stamps = sorted(set(self._stamps))
        self._stamps.append(stamp)
        if len(stamps) < 2:
            return 0
        leap = round((stamp - stamps[-1]) / median_low(b - a for a, b in pairwise(stamps)))
        if leap > 0:  # a frame is sent ahead of the B-frames that are shown before it
            return leap - 1 - self._most_b_frames * (reordered and len(stamps) > 2)
        if reordered and -leap <= _MOST_B_FRAMES:
            self._most_b_frames = max(self._most_b_frames, -leap)
            return 0
        if leap:  # the clock was set back, or a bag has begun again
            self._stamps = deque([stamp], _STAMPS_KEPT)
        return -leap
