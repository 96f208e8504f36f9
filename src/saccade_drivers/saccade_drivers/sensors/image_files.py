"""One image, or a folder of them, played as a recording."""

import logging
import re
import struct
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Alive, Picture, Pixels, Sample
from saccade_drivers.sensors.resizing import fit

# Pillow also claims MPEG video, which it cannot decode, and PostScript, which it would run.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM", "QOI")
_TIFF_KIND, _THUMBNAIL_OR_MASK = 254, 0b101  # the tag NewSubfileType, and two of its bits
# Pillow's decoders report damage with any of these.
_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    IndexError,
    struct.error,
    Image.DecompressionBombError,
)


def is_still_image(path: Path) -> bool:
    """An animated GIF or PNG is a video. FFmpeg cannot play the other formats' frames."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            return image.format not in ("GIF", "PNG") or not getattr(image, "is_animated", False)
    except Image.DecompressionBombError:
        return True  # reading it gives the reason for refusing it
    except _DAMAGE:
        return False


def images_in(folder: Path) -> list[Path]:
    """In the order that people count: frame2 before frame10."""
    files = [path for path in folder.iterdir() if path.is_file() and path.name[0] != "."]
    images: list[Path] = []
    strays: list[Path] = []
    for path in sorted(files, key=_counting_order):
        (images if is_still_image(path) else strays).append(path)
    if not images:
        raise BadInput(f"{folder} holds no images: name a video, an image or a folder of images")
    if strays:
        others = f" and {len(strays) - 1} more" if len(strays) > 1 else ""
        logging.warning("%s: skipping what is no image: %s%s", folder, strays[0].name, others)
    return images


def _counting_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


class ImageFiles:
    """Shows each image or page for 1/`fps` seconds, at the size of the first.

    The frames of an animation have their own lengths.
    """

    kinds = PICTURE_KINDS
    live = False

    def __init__(self, paths: Sequence[Path], fps: float) -> None:
        self._fps = fps
        self._images = _readable(paths)
        self._first = next(self._images)
        height, width = self._first.pixels.shape[:2]
        self.bounds: Region | None = Region(0, 0, width, height)

    def stream(self) -> Iterator[Sample]:
        height, width = self._first.pixels.shape[:2]
        stills, animated_ms = 0, 0.0
        for pixels, length_ms in chain([self._first], self._images):
            yield Picture.of(fit(pixels, width, height), stills / self._fps + animated_ms / 1000)
            stills, animated_ms = stills + (not length_ms), animated_ms + length_ms
        yield Alive(stills / self._fps + animated_ms / 1000)

    def close(self) -> None:
        self._images.close()


class _DecodedImage(NamedTuple):
    pixels: Pixels
    length_ms: float  # 0, unless it is of an animation


def _readable(paths: Sequence[Path]) -> Generator[_DecodedImage, None, None]:
    """At least one image, or `BadInput`."""
    any_read = False
    for path in paths:
        try:
            for frame in _read(path):
                any_read = True
                yield frame
        except _DAMAGE as error:
            if path == paths[-1] and not any_read:
                raise BadInput(f"cannot read the image {path} ({error}): save it again") from error
            logging.warning("skipping the image %s: %s", path, error)


def _read(path: Path) -> Iterator[_DecodedImage]:
    with Image.open(path, formats=_FORMATS) as file:
        animated = file.format in ("WEBP", "AVIF") and getattr(file, "is_animated", False)
        images = ImageSequence.Iterator(file) if animated or file.format == "TIFF" else [file]
        for number, image in enumerate(images):
            if number and getattr(image, "tag_v2", {}).get(_TIFF_KIND, 0) & _THUMBNAIL_OR_MASK:
                continue
            try:
                image.load()
            except OSError as error:
                if "truncated" not in str(error).lower():
                    raise
                logging.warning("%s is cut short: using the part that it holds", path)
                file.tile = []  # nothing left to load; Pillow's own switch for this is process-wide
            length_ms = image.info.get("duration", 0) if animated else 0
            yield _DecodedImage(_to_bgr(ImageOps.exif_transpose(image)), length_ms)


def _to_bgr(image: Image.Image) -> Pixels:
    # Pillow's own conversion clips deep greys instead of scaling them.
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "F":
        levels = np.nan_to_num(np.asarray(image))
        levels = levels * 255 if levels.max() <= 1 else levels
        image = Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    blue_first = image.convert("RGB").tobytes("raw", "BGR")
    return np.frombuffer(blue_first, np.uint8).reshape(image.height, image.width, 3)
