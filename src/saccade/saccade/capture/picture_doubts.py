"""Tells a picture that shows nothing from one that shows that nothing is there."""

import cv2
import numpy as np

from saccade_drivers.sensors import Pixels

DARK = 28  # of 255, for the brightest parts
DETAIL = 12  # of 255: the least that counts as an edge
NOISIEST = 45  # and what does in any noise, which a covered camera turns up with its gain
CAPTION_SHARE = 0.12  # of the height, at the top and the bottom, where a camera prints its clock
_CELLS = 48, 27
_SAMPLES = 8  # along each side of a cell, whose mean is all but free of noise
_OVER_NOISE = 4.5
_FEW_CELLS = 4  # a lit diode, a hot pixel


def doubt_about(pixels: Pixels) -> str:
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
    bends = np.abs(cv2.Laplacian(cells, cv2.CV_16S)[1:-1, 1:-1]).max(axis=2)
    edge = max(DETAIL, min(_OVER_NOISE * float(np.median(bends)), NOISIEST))
    return "covered" if np.count_nonzero(bends > edge) <= _FEW_CELLS else ""
