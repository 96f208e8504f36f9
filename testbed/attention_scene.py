"""A drawn, noisy room that is mostly empty. Things of all sizes cross it, some in two seconds."""

import random
from collections.abc import Iterator

import cv2
import numpy as np

from saccade_core.observations import PICTURE_KINDS, Region, Source
from saccade_core.scoring import Period
from saccade_drivers.sensors import Picture, Sample

WIDTH, HEIGHT = 320, 180
SOURCE = Source("drawn", "drawn", tuple(sorted(PICTURE_KINDS)), WIDTH, HEIGHT)
WATCH = "something is in the room"


def visits(length_s: float) -> tuple[Period, ...]:
    chance, found = random.Random(1), []
    start = chance.uniform(20, 60)
    while start < length_s - 30:
        end = start + chance.choice((2, 2, 4, 8, 25))
        found.append(Period(start, end))
        start = end + chance.choice((4, 20, 60, 90))
    return tuple(found)


class Drawn:
    """A sensor that plays these pictures once."""

    kinds, live = PICTURE_KINDS, False
    bounds: Region | None = Region(0, 0, WIDTH, HEIGHT)

    def __init__(self, pictures: Iterator[Picture]) -> None:
        self._pictures = pictures

    def stream(self) -> Iterator[Sample]:
        return self._pictures

    def close(self) -> None:
        pass


def footage(length_s: float, fps: float) -> tuple[Source, Drawn]:
    return SOURCE, Drawn(_pictures(length_s, fps))


def _pictures(length_s: float, fps: float) -> Iterator[Picture]:
    chance, periods = np.random.default_rng(1), visits(length_s)
    room = cv2.resize(chance.integers(90, 170, (9, 16, 3), np.uint8), (WIDTH, HEIGHT))
    sizes = chance.choice((10, 25, 60), len(periods))
    rows = chance.integers(0, HEIGHT - 60, len(periods))
    for step in range(int(length_s * fps)):
        t = step / fps
        daylight = 20 * t / length_s
        pixels = room + chance.normal(daylight, 5, (HEIGHT, WIDTH, 1))
        for (start, end), size, y in zip(periods, sizes, rows, strict=True):
            if start <= t <= end:  # it walks in, stands, and walks out
                way = min(t - start, 1) + max(t - end + 1, 0)
                x = int(way / 2 * (WIDTH - size))
                pixels[y : y + size, x : x + size] = 30
        yield Picture.of(pixels.clip(0, 255).astype(np.uint8), t)
