"""Frames as the index sees and keeps them: small, and masked."""

import io
import math
from collections.abc import Iterable

from PIL import Image

from saccade.models import pictures
from saccade_core.observations import Region
from saccade_drivers.perceivers.likeness import SIDE_PX
from saccade_drivers.sensors import Pixels
from saccade_drivers.sensors.masking import blanked

KEPT_PX = 320
QUALITY = 65
BLEED_PX = 2  # scaling spreads a pixel over its neighbours


def seen(image: bytes, masks: Iterable[Region], whole: Region | None = None) -> Pixels:
    """`masks` lie in `whole`, of which `image` may be a smaller copy. Raises `ValueError`."""
    try:
        width, height = Image.open(io.BytesIO(image)).size  # from the header alone
    except OSError:
        raise ValueError("it is no image") from None
    by = next(by for by in (8, 4, 2, 1) if by == 1 or max(width, height) >= by * SIDE_PX)
    pixels = pictures.decoded(image, by)
    small = Region(0, 0, pixels.shape[1], pixels.shape[0])
    across, down = whole[2:] if whole else (width, height)
    scales = small.width / across, small.height / down
    return blanked(pixels, small, [_scaled(it, *scales) for it in masks])


def thumbnail(pixels: Pixels) -> bytes:
    return pictures.preview(pixels, min(KEPT_PX, max(pixels.shape[:2])), QUALITY)


def _scaled(mask: Region, across: float, down: float) -> Region:
    x, y = math.floor(mask.x * across) - BLEED_PX, math.floor(mask.y * down) - BLEED_PX
    right = math.ceil((mask.x + mask.width) * across) + BLEED_PX
    bottom = math.ceil((mask.y + mask.height) * down) + BLEED_PX
    return Region(x, y, right - x, bottom - y)
