"""Crops and scales the frames of a request, as a model is to see them."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from PIL import Image

from saccade_core.attention.events import ModelRequest
from saccade_core.objects import Polygon
from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels

GREY = 128

# A JPEG decodes at these fractions of its size for a fraction of the work.
_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}


def fitted(
    request: ModelRequest, max_px: int, quality: int, previews: Mapping[str, bytes]
) -> ModelRequest:
    """`max_px` bounds each image's longer side; 0 is no bound. `previews` are whole frames that
    have been scaled to it already, by their digests."""
    images = tuple(
        fit(_cut_out(image, shot.polygon, quality), None, max_px, quality)
        if shot.polygon
        else (max_px and not shot.region and previews.get(shot.digest))
        or fit(image, shot.region, max_px, quality)
        for shot, image in zip(request.shots, request.images, strict=True)
    )
    return replace(request, images=images)


def fit(image: bytes, region: Region | None, max_px: int, quality: int) -> bytes:
    """The very same bytes, if there is nothing to do."""
    if not (region or max_px):
        return image
    whole = Region(0, 0, *Image.open(io.BytesIO(image)).size)  # from the header alone
    x, y, width, height = region or whole
    scale = min(1.0, max_px / max(width, height)) if max_px else 1.0
    if scale == 1 and not region:
        return image
    by = next(by for by in _REDUCED if by * scale <= 1)
    part = decoded(image, by)[y // by : -(-(y + height) // by), x // by : -(-(x + width) // by)]
    if not part.size:
        raise ValueError(f"a watch's region is off the {whole.width}x{whole.height} picture")
    return jpeg(_shrunk(part, width * scale, height * scale) if scale < 1 else part, quality)


def _cut_out(image: bytes, polygon: Polygon, quality: int) -> bytes:
    """The rectangle round it, grey outside it."""
    pixels = decoded(image)
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.array(polygon, np.int32)], 1)
    x, y, width, height = cv2.boundingRect(inside)
    if not width:
        raise ValueError(f"a watch's polygon is off the {pixels.shape[1]}x{len(pixels)} picture")
    pixels[inside == 0] = GREY
    return jpeg(pixels[y : y + height, x : x + width], quality)


def preview(pixels: Pixels, max_px: int, quality: int) -> bytes:
    """What `fit` makes of a frame that is larger than `max_px`, in a fifth of the time."""
    height, width = pixels.shape[:2]
    scale = max_px / max(width, height)
    return jpeg(_shrunk(pixels, width * scale, height * scale), quality)


def decoded(image: bytes, reduced_by: int = 1) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(image, np.uint8), _REDUCED[reduced_by])
    if pixels is None:
        raise ValueError("a frame is no image")
    return np.asarray(pixels)


def jpeg(pixels: Any, quality: int) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _shrunk(pixels: Any, width: float, height: float) -> Any:
    """By halves, which is fast, until a linear filter would skip no pixel."""
    size = max(1, round(width)), max(1, round(height))
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size)
