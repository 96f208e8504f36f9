"""The pictures of one image topic."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from saccade.robot.images import BadImage, checked
from saccade.robot.message_fields import header_of
from saccade.settings.topic_senses import TopicSettings
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture, Pixels
from saccade_drivers.sensors.masking import blanked
from saccade_drivers.sensors.resizing import fit

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

log = logging.getLogger(__name__)


class Camera:
    """All have the size of the first, so that a region or a mask keeps its meaning."""

    def __init__(self, topic: str, settings: TopicSettings) -> None:
        self.topic, self._settings = topic, settings
        self.bounds: Region | None = None
        self.masks: list[Region] = []
        self._last: Pixels

    def picture(self, message: Any, t: float | None = None) -> Picture | None:
        """None, with a warning, for a bad image. It is decoded only if its pixels are asked for."""
        if message is None:
            return None
        try:
            decode = checked(message, self._settings)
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

        header = header_of(message)
        return Picture(bounds.width, bounds.height, crop, t=t, topic=self.topic, header=header)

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
