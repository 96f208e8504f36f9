"""Finds a small image in a picture, at its own size and in its own colours."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saccade_core.errors import BadInput
from saccade_core.observations import Probe, ProbeKey, Reading, Region
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

OPAQUE = 230  # pixels with less alpha show too much of what is behind them
FLAT_VARIANCE = 4.0  # in squared levels; a template with less is one colour
FLAT_SCALE = 1000.0  # stands in for its variance: 10 levels off then score 0.9
CLEAR = 25  # pixels with less alpha show only what is behind them
SAME_COLOUR = 10  # levels
USUAL_OVERLAP = 0.25  # the share of what is behind a cut-out that may have its colour, at no cost

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Template:
    """Scores 1 - squared error / own variance: 1 for a copy, at most 0 for any flat area.

    OpenCV's normalised correlation divides by zero on flat pixels, and it takes a greyed-out
    button for the live one.
    """

    pixels: Pixels
    opaque: NDArray[np.bool_]
    variance: float
    around: NDArray[np.float32] | None = None  # a cut-out of one colour: where that must end

    @classmethod
    def load(cls, path: Path) -> "Template":
        rgba = _decode(path)
        pixels, opaque = np.ascontiguousarray(rgba[:, :, 2::-1]), rgba[:, :, 3] >= OPAQUE
        if not opaque.any():
            raise BadInput(f"the template {path} is transparent all over: nothing can match it")
        variance = float(pixels[opaque].var(axis=0).mean())
        if variance >= FLAT_VARIANCE:
            return cls(pixels, opaque, variance)
        clear = rgba[:, :, 3] < CLEAR
        return cls(pixels, opaque, FLAT_SCALE, clear.astype(np.float32) if clear.any() else None)

    def misfit(self, region: Region) -> str | None:
        height, width = self.opaque.shape
        if width <= region.width and height <= region.height:
            return None
        return f"is {width}x{height}, larger than its region of {region.width}x{region.height}"

    def best_match(self, pixels: Pixels, region: Region) -> tuple[float, Region]:
        mask = None if self.opaque.all() else self.opaque.view(np.uint8)
        errors = cv2.matchTemplate(pixels, self.pixels, cv2.TM_SQDIFF, mask=mask)
        spill = None if self.around is None else self._spill(pixels, self.around)
        if spill is not None:
            errors = errors / (3 * self.opaque.sum() * self.variance) + spill
        _, _, (x, y), _ = cv2.minMaxLoc(errors)
        height, width = self.opaque.shape
        # Measured again, because OpenCV's sums are rounded and a copy has to score exactly 1.
        difference = pixels[y : y + height, x : x + width].astype(np.int32) - self.pixels
        score = 1 - float(np.square(difference[self.opaque]).mean()) / self.variance
        score -= 0 if spill is None else float(spill[y, x])
        return score, Region(region.x + x, region.y + y, width, height)

    def _spill(self, pixels: Pixels, around: NDArray[np.float32]) -> NDArray[np.float32]:
        """At each place, from 0 where the shape stands out to 1 on a plain area of its colour."""
        colour = self.pixels[self.opaque].mean(axis=0)
        alike = cv2.inRange(pixels, colour - SAME_COLOUR, colour + SAME_COLOUR).astype(np.float32)
        share = cv2.matchTemplate(alike, around, cv2.TM_CCORR) / (255 * around.sum())
        return np.asarray((share - USUAL_OVERLAP).clip(0) / (1 - USUAL_OVERLAP), np.float32)


class TemplateMatcher:
    """Serves `Kind.TEMPLATE`."""

    def __init__(self, settings: VisionSettings) -> None:
        self._default_score = settings.template_score
        self._templates: dict[str, Template] = {}
        self._warned: set[ProbeKey] = set()

    def prepare(self, probe: Probe) -> None:
        """Reads the file anew each time, so that a reloaded table picks up an edited image."""
        template = Template.load(Path(probe.text).expanduser())
        if probe.region and (misfit := template.misfit(probe.region)):
            raise BadInput(f"the template {probe.text} {misfit}: crop it, or widen the region")
        self._templates[probe.text] = template

    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        return [self._reading(pixels, region, probe) for probe in probes]

    def _reading(self, pixels: Pixels, region: Region, probe: Probe) -> Reading:
        if probe.text not in self._templates:
            self.prepare(probe)
        template = self._templates[probe.text]
        if misfit := template.misfit(region):  # the size of a whole picture is known only now
            if probe.key not in self._warned:
                self._warned.add(probe.key)
                log.warning("the template %s %s, so it never matches", probe.text, misfit)
            return Reading(probe.key, 0.0)
        score, box = template.best_match(pixels, region)
        if score < (probe.level or self._default_score):
            return Reading(probe.key, 0.0)
        return Reading(probe.key, 1.0, box)


def _decode(path: Path) -> NDArray[np.uint8]:
    """Red, green, blue and alpha."""
    try:
        if not path.is_file():
            raise BadInput(f"the template {path} is not a file: save a crop of the picture there")
        with Image.open(path) as image:
            if image.mode.startswith("I;16"):  # Pillow would clip these levels, not scale them
                grey = (np.asarray(image) >> 8).astype(np.uint8)
                return np.asarray(Image.fromarray(grey).convert("RGBA"))
            return np.asarray(image.convert("RGBA"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"cannot read the template {path} ({error}): save it as a PNG") from error
