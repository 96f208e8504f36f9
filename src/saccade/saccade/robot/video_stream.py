"""Decodes the H.264 or H.265 packets of a topic, and withholds what a lost one has spoilt."""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial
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
_STEPS_KEPT = 15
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
        self._packets = self._since_frame = 0
        self._in_step = self._loss_named = self._has_pts = False

    def take(self, message: Any, codec: str) -> tuple[Callable[[], Pixels], Header] | None:
        """The call that gives the pixels of the frame that is due, and that frame's header."""
        if codec != self._codec:
            self._open(codec)
        header, data = _header(message), bytes(message.data)
        if not self._has_pts and getattr(message, "pts", 0):  # unlike a stamp, it has no jitter
            self._has_pts, self._pace = True, _Pace()
        stamp = int(getattr(message, "pts", 0)) if self._has_pts else header.stamp_ns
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
        # H.264's decoder marks a frame that it has patched up, and so need not be strict. If it
        # were, it could not enter a stream whose key frames have others that refer across them.
        self._decoder.options = {"err_detect": "explode"} if codec == "hevc" else {}

    def _decode(self, data: bytes, stamp: int) -> list[av.VideoFrame]:
        if not (place := self._places.place(data)):
            if data.startswith((b"\0\0\1", b"\0\0\0\1")):  # the decoder refuses parameters alone
                self._parameters.append(data)
            elif data:
                self._lose_step()
            return []
        if self._pace.missing(stamp) >= place.least_hidden or not place.follows:
            self._lose_step()
        if not (self._in_step or place.is_entry):
            return []
        self._in_step = True
        packet = av.Packet(b"".join([*self._parameters, data]))
        self._parameters.clear()
        packet.pts = self._packets
        frames = self._decoder.decode(packet)
        if any(frame.is_corrupt for frame in frames):
            self._lose_step()
            return []
        return frames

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
        self._last: int | None = None
        self._steps: deque[int] = deque(maxlen=_STEPS_KEPT)

    def missing(self, stamp: int) -> int:
        """About how many frames there was time for, between the last and this one."""
        last, self._last = self._last, stamp
        if last is None or stamp == last:
            return 0
        steps = self._steps
        is_reordered = any(it < 0 for it in steps)  # B-frames, whose stamps leap to and fro
        usual = max(map(abs, steps)) if is_reordered else median_low(steps or [0])
        steps.append(stamp - last)
        return round(abs(stamp - last) / usual) - 1 if usual else 0
