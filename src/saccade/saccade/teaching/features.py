"""What the encoder makes of frames and of examples. An example's is cached beside it."""

import contextlib
import hashlib
import os
import zipfile
from collections import deque
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from saccade.home.examples import FEATURES, Example, Examples
from saccade_core.errors import BadInput
from saccade_core.objects import Polygon
from saccade_core.observations import Region
from saccade_drivers.atomic_files import replacing
from saccade_drivers.learners import classifier
from saccade_drivers.learners.classifier import Likeness, Pooled
from saccade_drivers.perceivers import encoder
from saccade_drivers.sensors import Pixels
from saccade_drivers.sensors.masking import blanked

VERSION = 1  # raised whenever a cached file would hold something else
RECENT = 8  # pictures whose features are kept, as several watches may ask about one
GREY = 128


class ViewedArea(NamedTuple):
    """What is looked at in a sensor's pictures."""

    region: Region | None = None
    polygon: Polygon = ()
    masks: tuple[Region, ...] = ()

    def cut(self, pixels: Pixels) -> Pixels:
        """A picture that the place does not fit in is taken to show the place alone."""
        height, width = pixels.shape[:2]
        whole = Region(0, 0, width, height)
        x, y, across, down = region = self.region or whole
        if self.polygon:  # which may reach beyond the picture
            region = Region(x, y, min(across, width - x), min(down, height - y))
        if min(region[2:]) < 1 or not region.fits(width, height):
            return pixels
        pixels = blanked(pixels, whole, self.masks)
        if self.polygon:
            inside = np.zeros((height, width, 1), np.uint8)
            cv2.fillPoly(inside, [np.array(self.polygon, np.int32)], (1,))
            pixels = np.where(inside, pixels, np.uint8(GREY))
        return pixels[region.y : region.y + region.height, region.x : region.x + region.width]


class Features(NamedTuple):
    pooled: Pooled
    likeness: Likeness


class Describer:
    """It loads the encoder when it first needs it."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._recent: deque[Features] = deque(maxlen=RECENT)

    def of_pixels(self, pixels: Pixels) -> Features:
        small = encoder.shrunk(pixels)
        for known in self._recent:
            if np.array_equal(known.likeness.pixels, small):
                return known
        patches = _encoder(self._threads).patches(small)
        self._recent.append(Features(Pooled.of(patches), Likeness(patches.looks, small)))
        return self._recent[-1]

    def of_example(
        self, store: Examples, example: Example, place: ViewedArea, relit: bool
    ) -> Features:
        """With `relit`, it has rows for its relit copies too. Raises `BadInput`."""
        path, place = store.path(example), ViewedArea() if example.photo else place
        try:
            image = path.read_bytes()
        except OSError as error:
            raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
        key = repr((VERSION, encoder.MODEL, encoder.RECIPE, place, relit)).encode()
        digest = hashlib.blake2b(key + image, digest_size=8).hexdigest()
        kept = store.folder / FEATURES / f"{example.id}-{digest}.npz"
        with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return _load(kept)
        pooled, (looks, small) = self.of_pixels(place.cut(decoded(image, str(path))))
        copies = map(_encoder(self._threads).patches, classifier.relit(small) if relit else ())
        pooled = Pooled.joined([pooled, *map(Pooled.of, copies)])
        features = Features(pooled, Likeness(looks.astype(np.float16), small))
        with contextlib.suppress(OSError):  # on a full or read-only disk it is only slower
            _save(kept, features)
        return features


@cache
def _encoder(threads: int) -> encoder.Encoder:
    """Glance and Focus share it."""
    return encoder.Encoder(threads)


def decoded(image: bytes, name: str) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) if image else None
    if pixels is None:
        raise BadInput(f"{name}: is no image, or is damaged")
    return np.asarray(pixels)


def encoded(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels)[1].tobytes()


def _load(path: Path) -> Features:
    with path.open("rb") as file, np.load(file) as arrays:
        return Features(
            Pooled(*(arrays[name] for name in Pooled._fields)),
            Likeness(*(arrays[name] for name in Likeness._fields)),
        )


def _save(path: Path, features: Features) -> None:
    """Glance and a gauge may both be writing it, so each has a draft of its own."""
    path.parent.mkdir(exist_ok=True)
    own = path.with_suffix(f".{os.getpid()}")
    with replacing(own) as file:
        np.savez(file, **features.pooled._asdict(), **features.likeness._asdict())
    own.replace(path)
