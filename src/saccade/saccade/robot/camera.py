"""The pictures of one image or video topic."""

import logging
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from saccade.robot.images import BadImage, Images
from saccade.robot.message_fields import header_of
from saccade.settings import Settings
from saccade_core.observations import Header, Region
from saccade_drivers.sensors import Picture, Pixels
from saccade_drivers.sensors.levels import spread
from saccade_drivers.sensors.masking import blanked
from saccade_drivers.sensors.resizing import fit

if TYPE_CHECKING:
    from saccade.robot.video_stream import VideoStream

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
VIDEO_TYPES = ("ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "foxglove_msgs/msg/CompressedVideo")
CAMERA_TYPES = (*IMAGE_TYPES, *VIDEO_TYPES)

TRIES_FOR_A_PICTURE = 100
TRIES_FOR_A_KEY_FRAME = 3000
LOOK_AHEAD_MESSAGES, LOOK_AHEAD_BYTES = 2000, 256 << 20  # so that a long bag starts at once
# A format is a codec's name or an encoder's: "h265", "libx264", "hevc_nvenc;yuv420p;bgr8".
_CODECS = {"h264": re.compile(r"[hx]\.?264|^avc"), "hevc": re.compile(r"[hx]\.?265|hevc")}

log = logging.getLogger(__name__)


class Camera:
    """All have the size of the first, so that a region or a mask keeps its meaning."""

    def __init__(self, topic: str, settings: Settings) -> None:
        self.topic, self._settings = topic, settings
        self.bounds: Region | None = None
        self.masks: list[Region] = []
        self.is_video = False  # then `picture` needs every message, in order
        self._images: Images | None = None  # made once remapping has settled the topic's name
        self._video: VideoStream | None = None
        self._last: Pixels

    def look_ahead(self, messages: Iterable[Any], count: int) -> None:
        """Learn the size and the scale from the start of a recording that has `count` messages."""
        rest = iter(messages)
        for tries, message in enumerate(rest, 1):
            with suppress(BadImage):
                if message is not None and not _codec(message):
                    self._fit_scale(message, rest, count - tries + 1)
            if self.picture(message):
                break
            if tries >= (TRIES_FOR_A_KEY_FRAME if self._video else TRIES_FOR_A_PICTURE):
                break
        if self._video and not self.bounds:
            log.warning("%s is skipped, as it has no key frame that can be decoded", self.topic)
        self.rewind()

    def rewind(self) -> None:
        """The messages that it has had will come again."""
        self._video = None

    def picture(self, message: Any, t: float | None = None) -> Picture | None:
        """None, with a warning, for a bad image; and None while a video waits for a key frame.

        An image is decoded only if its pixels are asked for.
        """
        if message is None:
            return None
        try:
            if not (taken := self._take(message)):
                return None
            decode, header = taken
            if self.bounds is None:
                self._last = decode()
                self.bounds = Region(0, 0, self._last.shape[1], self._last.shape[0])
        except BadImage as error:
            self._skip(error)
            return None
        bounds, lock = self.bounds, threading.Lock()
        decoded: list[Picture] = []

        def crop(region: Region) -> Pixels:
            with lock:
                if not decoded:
                    decoded.append(Picture.of(self._pixels(decode, bounds)))
            return blanked(decoded[0].crop(region), region, self.masks)

        return Picture(bounds.width, bounds.height, crop, t=t, topic=self.topic, header=header)

    def _take(self, message: Any) -> tuple[Callable[[], Pixels], Header] | None:
        codec = _codec(message)
        self.is_video = bool(codec)
        if not codec:
            return self._still_images().checked(message), header_of(message)
        if self._video is None:
            from saccade.robot.video_stream import VideoStream  # only video needs FFmpeg loaded

            self._video = VideoStream(self.topic)
        return self._video.take(message, codec)

    def _still_images(self) -> Images:
        self._images = self._images or Images(self.topic, self._settings)
        return self._images

    def _fit_scale(self, first: Any, rest: Iterator[Any], count: int) -> None:
        images = self._still_images()
        if images.to_fit(first) is None:
            return
        count = min(count, LOOK_AHEAD_MESSAGES, LOOK_AHEAD_BYTES // len(first.data) + 1)
        chosen = spread(count)

        def values() -> Iterator[Any]:
            for index, message in enumerate(islice(chain([first], rest), count)):
                with suppress(BadImage):  # it is named when it is played
                    if (
                        index in chosen
                        and message
                        and (found := images.to_fit(message)) is not None
                    ):
                        yield found

        images.levels.look_ahead(values())

    def _pixels(self, decode: Callable[[], Pixels], bounds: Region) -> Pixels:
        """An image that turns out to be bad leaves the one before it standing."""
        try:
            pixels = self._last = fit(decode(), bounds.width, bounds.height)
        except BadImage as error:
            self._skip(error)
            return self._last
        return pixels

    def _skip(self, error: BadImage) -> None:
        log.warning("an image on %s is skipped, as %s", self.topic, error)


def _codec(message: Any) -> str:
    """Empty for a still image. Some cameras send their video as `CompressedImage`."""
    if hasattr(message, "step"):
        return ""
    form = message.format if hasattr(message, "format") else message.encoding
    for codec, pattern in _CODECS.items():
        if pattern.search(form.lower()):
            return codec
    if hasattr(message, "pts") or hasattr(message, "timestamp"):
        raise BadImage(f"its codec {form[:40]!r} is not read: publish H.264 or H.265")
    return ""
