"""Tells a picture that shows nothing from one that shows that nothing is there."""

from collections.abc import Sequence

import cv2
import numpy as np

from saccade_core.attention.blindness import COVERED
from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels

DARK = 28  # of 255, for the brightest parts
DETAIL = 12  # of 255: the least that counts as an edge
NOISIEST = 45  # and what does in any noise, which a covered camera turns up with its gain
CAPTION_SHARE = 0.12  # of the height, at the top and the bottom, where a camera prints its clock
_CELLS = 48, 27
_SAMPLES = 8  # along each side of a cell, whose mean is all but free of noise
_OVER_NOISE = 4.5
_FEW_CELLS = 4  # a lit diode, a hot pixel
_FAINT = 8  # of 255
_NOISY_SHARE = 0.05  # of the pixels, which change faintly: fourteen cameras' clips had 0.08 to 0.77
_NOISY_PICTURES = 6  # a codec refines a still picture over fewer


def doubt_about(pixels: Pixels, masks: Sequence[Region] = ()) -> str:
    """Why no absence may be concluded from a camera's picture; empty if one may."""
    margin = int(len(pixels) * CAPTION_SHARE)
    fine = _CELLS[0] * _SAMPLES, _CELLS[1] * _SAMPLES
    sampled = cv2.resize(
        pixels[margin : len(pixels) - margin], fine, interpolation=cv2.INTER_NEAREST
    )
    cells = cv2.resize(sampled, _CELLS, interpolation=cv2.INTER_AREA)
    if np.count_nonzero(cells.max(axis=2) > DARK) <= _FEW_CELLS:
        return "too dark"
    # What lies on the lens is out of focus: it shows as a smooth slope, which bends nowhere.
    bends = np.abs(cv2.Laplacian(cells, cv2.CV_16S)).max(axis=2)
    shown = np.ones(bends.shape, bool)  # a mask's own outline is no detail of the scene
    across, down = _CELLS[0] / pixels.shape[1], _CELLS[1] / (len(pixels) - 2 * margin)
    for x, y, width, height in masks:
        rows = _cells_near((y - margin) * down, height * down)
        shown[rows, _cells_near(x * across, width * across)] = False
    bends = bends[1:-1, 1:-1][shown[1:-1, 1:-1]]
    if not bends.size:  # what is left is too narrow to tell
        return ""
    edge = max(DETAIL, min(_OVER_NOISE * float(np.median(bends)), NOISIEST))
    return COVERED if np.count_nonzero(bends > edge) <= _FEW_CELLS else ""


def _cells_near(start: float, length: float) -> slice:
    return slice(max(0, int(start) - 1), max(0, int(start + length) + 2))


class NoiseCheck:
    """Tells footage of a camera, which can freeze, from drawn or recorded screens and slides."""

    def __init__(self) -> None:
        self._last: Pixels | None = None
        self._in_a_row = 0

    def has_seen_noise(self, pixels: Pixels) -> bool:
        """In this picture or before it."""
        if self._in_a_row < _NOISY_PICTURES:
            last, self._last = self._last, pixels[::16, ::16].copy()
            noisy = False
            if last is not None and last.shape == self._last.shape:
                change = cv2.absdiff(last, self._last)
                noisy = bool(np.mean((change > 0) & (change <= _FAINT)) >= _NOISY_SHARE)
            self._in_a_row = self._in_a_row + 1 if noisy else 0
        return self._in_a_row >= _NOISY_PICTURES
