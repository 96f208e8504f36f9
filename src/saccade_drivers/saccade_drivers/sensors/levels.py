"""Shows samples of more than 8 bits in 8, on a scale that stays fixed through the run.

No message or file says how many of its 16 bits a camera uses, so the scale is fitted to its
pictures, once: one that followed each picture would make every pixel gauge flicker.
"""

import logging
import math
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from saccade_drivers.sensors import Pixels

PICTURES_TO_FIT = 16  # of a recording
_SAMPLES_TO_FIT = 1 << 15  # of each picture, about
_STRAY_SHARE = 0.001  # dead and hot pixels, at each end of the range
_LEAST_BITS = 10
_LEAST_PEDESTAL = 1024  # a narrow range below this is a dark scene, and not a thermal one
_NOISES_IN_A_BAND = 64  # so noise is 4 levels at most, which no change gauge takes for motion
_CLIPPED_SHARE = 0.05

log = logging.getLogger(__name__)


def scaled(values: Any, white: float, black: float = 0.0) -> Pixels:
    """NaN, for no reading, is black."""
    with np.errstate(all="ignore"):
        levels = values.astype(np.float32)
        levels -= np.float32(black)
        levels *= np.float32(255 / (white - black))
        levels += np.float32(0.5)
        result: Pixels = np.fmin(np.fmax(levels, 0), 255).astype(np.uint8)
    return result


def spread(count: int) -> list[int]:
    """Which of so many pictures of a recording to fit its scale to."""
    return sorted(set(np.linspace(0, count - 1, min(count, PICTURES_TO_FIT), dtype=int).tolist()))


class Levels:
    """The scale of one camera or file. Its pictures are rows and columns, and channels if they
    have colour; never alpha. `bits` is the setting `image_bits`."""

    def __init__(self, name: str, bits: int = 0) -> None:
        self._name, self._bits = name, bits
        self._range: tuple[float, float] | None = None
        self._warned = False
        self._lock = threading.Lock()

    def is_open(self, values: Any) -> bool:
        """Whether the scale for this picture has yet to be fitted."""
        return values.itemsize > 1 and not (self._range or self._is_stated(values))

    def look_ahead(self, pictures: Iterable[Any]) -> None:
        """Fit the scale to pictures from all through a recording, and not to its first alone."""
        if extents := [_Extent.of(it) for it in pictures if self.is_open(it)]:
            extent = _Extent.over(extents)
            # Pictures of one value are no thermal scene, though the first of a simulated one is.
            self._range = extent.fitted(may_be_band=extent.low < extent.high)

    def shown(self, values: Any) -> Pixels:
        if values.dtype == np.uint8:
            pixels: Pixels = values
            return pixels
        if values.dtype == np.int8:
            return scaled(values, 127)
        if self._is_stated(values):
            return scaled(values, 2**self._bits - 1)
        with self._lock:
            self._range = self._range or _Extent.of(values).fitted(may_be_band=True)
            if not self._range:
                return np.zeros(values.shape, np.uint8)
            black, white = self._range
            self._check_clipping(values, black, white)
        return scaled(values, white, black)

    def _is_stated(self, values: Any) -> bool:
        return bool(self._bits) and values.dtype.kind != "f"

    def _check_clipping(self, values: Any, black: float, white: float) -> None:
        if self._warned:
            return
        samples = _thinned(values)
        clipped = (samples > white) | (samples < black) if black else samples > white
        if clipped.mean() > _CLIPPED_SHARE:
            self._warned = True
            advice = "" if values.dtype.kind == "f" else ": set image_bits to its camera's bits"
            log.warning(
                "%s has left the range that its scale was fitted to, %g to %g, "
                "and is plain white or black there%s",
                self._name,
                black,
                white,
                advice,
            )


class _Extent(NamedTuple):
    low: float
    high: float
    noise: float  # its standard deviation
    is_grey: bool
    is_float: bool
    is_shifted: bool  # into the high bits, which shows that its scale is the whole of the 16

    @classmethod
    def of(cls, values: Any) -> "_Extent":
        is_grey, is_float = values.ndim == 2 or values.shape[2] == 1, values.dtype.kind == "f"
        samples = _thinned(values)
        samples = samples[np.isfinite(samples)]
        if not samples.size:
            return cls(0, 0, 0, is_grey, is_float, is_shifted=False)
        low, high = np.quantile(samples, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
        # For normal noise, the median step between neighbours is about one standard deviation.
        noise = np.median(np.abs(np.diff(samples.astype(np.float64), prepend=samples[0])))
        is_shifted = not (is_float or (samples & 15).any()) and np.unique(samples).size >= 8
        return cls(float(low), float(high), float(noise), is_grey, is_float, is_shifted)

    @classmethod
    def over(cls, extents: list["_Extent"]) -> "_Extent":
        # Many drivers begin with a picture of zeros.
        lit = [it for it in extents if it.high] or extents
        low, high, noise, is_grey, is_float, is_shifted = zip(*lit, strict=True)
        return cls(min(low), max(high), max(noise), all(is_grey), all(is_float), all(is_shifted))

    def fitted(self, *, may_be_band: bool) -> tuple[float, float] | None:
        """Black and white. None for zeros, which tell nothing and are black on any scale."""
        if self.high <= 0:
            return None
        if self.is_float and self.high <= 255:
            return 0, 1 if self.high <= 1 else 255
        bits = math.ceil(self.high).bit_length()
        if self.high == 2**bits - 1 and bits >= 8 and not bits % 2:  # the camera is saturated
            return 0, self.high
        if self.is_shifted and bits <= 16:
            return 0, 2**16 - 1
        return (may_be_band and self._band()) or (0, 2 ** max(bits + bits % 2, _LEAST_BITS) - 1)

    def _band(self) -> tuple[float, float] | None:
        """A thermal camera counts from far below the room's temperature, so that a person differs
        from the wall by a thirtieth. An eighth of the reading is about 37 K."""
        middle, width = (self.low + self.high) / 2, self.high - self.low
        span = max(middle / 8, 1.5 * width, _NOISES_IN_A_BAND * self.noise)
        on_pedestal = self.is_float or self.low >= _LEAST_PEDESTAL
        if not (self.is_grey and on_pedestal and span <= middle / 3):
            return None
        return round(middle - span / 2), round(middle + span / 2)


def _thinned(values: Any) -> Any:
    """Whole rows, so that neighbours stay so. An odd stride meets each colour of a mosaic."""
    return values[:: values.size // _SAMPLES_TO_FIT | 1]
