"""Whether two pictures would look the same to a model, but for a camera's and a codec's noise.

The test is local, so that a thing counts however small a share of the picture it is. Noise averages
out over a patch and a thing does not, so a larger patch may differ by less.
"""

import io

import cv2
import numpy as np
from PIL import Image

from saccade_core.observations import Region

SIDE_PX = 512  # what the embedded model is shown
LIMITS = {3: 24, 8: 12, 24: 6}  # by a patch's side in pixels: its mean difference, of 255


def look_alike(one: bytes, other: bytes, region: Region | None = None) -> bool:
    """False for pictures that cannot be compared."""
    if one == other:
        return True
    before, after = _shrunk(one, region), _shrunk(other, region)
    return before is not None and after is not None and _are_alike(before, after)


def pixels_look_alike(one: cv2.typing.MatLike, other: cv2.typing.MatLike) -> bool:
    return one.shape == other.shape and _are_alike(_fitted(one), _fitted(other))


def _are_alike(before: cv2.typing.MatLike, after: cv2.typing.MatLike) -> bool:
    if before.shape != after.shape:
        return False
    difference = cv2.subtract(after, before, dtype=cv2.CV_16S)
    return all(
        cv2.norm(cv2.blur(difference, (side, side)), cv2.NORM_INF) <= limit
        for side, limit in LIMITS.items()
    )


def _shrunk(image: bytes, region: Region | None) -> cv2.typing.MatLike | None:
    try:
        whole = Region(0, 0, *Image.open(io.BytesIO(image)).size)  # from the header alone
    except OSError:
        return None
    x, y, width, height = region or whole
    by = 2 if max(width, height) >= 2 * SIDE_PX else 1  # a JPEG decodes faster at half its size
    mode = cv2.IMREAD_REDUCED_COLOR_2 if by == 2 else cv2.IMREAD_COLOR
    pixels = cv2.imdecode(np.frombuffer(image, np.uint8), mode)
    if pixels is None or (region and not region.fits(whole.width, whole.height)):
        return None
    return _fitted(pixels[y // by : -(-(y + height) // by), x // by : -(-(x + width) // by)])


def _fitted(part: cv2.typing.MatLike) -> cv2.typing.MatLike:
    size = min(part.shape[1], SIDE_PX), min(part.shape[0], SIDE_PX)
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA)
