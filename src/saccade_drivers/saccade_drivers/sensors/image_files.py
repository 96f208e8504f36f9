"""One image, or a folder of them, played as a recording."""

import logging
import os
import struct
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, ImageSequence

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers import extras
from saccade_drivers.sensors import Alive, Picture, Pixels, Sample
from saccade_drivers.sensors.levels import Levels, spread
from saccade_drivers.sensors.name_order import in_counting_order
from saccade_drivers.sensors.resizing import fit

# Pillow also claims MPEG video, which it cannot decode, and PostScript, which it would run.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM", "QOI")
# A phone stores its photo as a grid of tiles, of which FFmpeg would play the first as a video.
_HEIF_PHOTOS = tuple(b"ftyp" + it for it in (b"heic", b"heix", b"heim", b"heis", b"mif1", b"avif"))
_TIFF_KIND, _THUMBNAIL_OR_MASK = 254, 0b101  # the tag NewSubfileType, and two of its bits
_DEEP_MODES = ("I", "F")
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
        if _is_heif_photo(path):
            return True
        with _open(path) as image:
            return image.format not in ("GIF", "PNG") or not getattr(image, "is_animated", False)
    except Image.DecompressionBombError:
        return True  # reading it gives the reason for refusing it
    except _DAMAGE:
        return False


def _is_heif_photo(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[4:] in _HEIF_PHOTOS


def _open(path: Path) -> ImageFile.ImageFile:
    if not _is_heif_photo(path):
        return Image.open(path, formats=_FORMATS)
    extras.provide("media")
    from pillow_heif import register_heif_opener  # large, and seldom needed

    register_heif_opener()
    _check_whole(path)
    return Image.open(path, formats=("AVIF", "HEIF"))


def _check_whole(path: Path) -> None:
    """libheif paints the tiles that are missing green, and says nothing."""
    with path.open("rb") as file:
        while len(head := file.read(16)) == 16:
            size, kind, large_size = struct.unpack(">I4sQ", head)
            if (size := large_size if size == 1 else size) < 8:
                return
            if file.seek(size - 16, os.SEEK_CUR) > path.stat().st_size and kind == b"mdat":
                raise EOFError("it is cut short")


def images_in(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if path.is_file() and path.name[0] != "."]
    images: list[Path] = []
    strays: list[Path] = []
    for path in in_counting_order(files):
        (images if is_still_image(path) else strays).append(path)
    if not images:
        raise BadInput(f"{folder} holds no images: name a video, an image or a folder of images")
    if strays:
        others = f" and {len(strays) - 1} more" if len(strays) > 1 else ""
        logging.warning("%s: skipping what is no image: %s%s", folder, strays[0].name, others)
    return images


class ImageFiles:
    """Shows each image or page for 1/`fps` seconds, at the size of the first.

    The frames of an animation have their own lengths.
    """

    kinds = PICTURE_KINDS
    live = False

    def __init__(self, paths: Sequence[Path], fps: float, image_bits: int = 0) -> None:
        self._fps = fps
        levels = Levels(str(paths[0].parent if len(paths) > 1 else paths[0]), image_bits)
        self._images = _readable(paths, levels)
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


def _readable(paths: Sequence[Path], levels: Levels) -> Generator[_DecodedImage, None, None]:
    """At least one image, or `BadInput`."""
    any_read = looked_ahead = False
    for path in paths:
        try:
            for image, deep, length_ms in _read(path):
                if deep is not None and not looked_ahead and levels.is_open(deep):
                    looked_ahead = True
                    levels.look_ahead(chain([deep], _deep_samples(paths)))
                any_read = True
                shown = image if deep is None else _with_levels(image, levels.shown(deep))
                yield _DecodedImage(_to_bgr(shown), length_ms)
        except _DAMAGE as error:
            if path == paths[-1] and not any_read:
                raise BadInput(f"cannot read the image {path} ({error}): save it again") from error
            logging.warning("skipping the image %s: %s", path, error)


def _read(path: Path) -> Iterator[tuple[Image.Image, Any, float]]:
    """Each page upright, its values if they have more than 8 bits, and its milliseconds."""
    with _open(path) as file:
        animated = file.format in ("WEBP", "AVIF") and getattr(file, "is_animated", False)
        pages = ImageSequence.Iterator(file) if animated or file.format == "TIFF" else [file]
        for page in pages:
            if _is_extra(page):
                continue
            deep_colour = _has_deep_colour(file)
            try:
                page.load()
            except OSError as error:
                if "truncated" not in str(error).lower():
                    raise
                logging.warning("%s is cut short: using the part that it holds", path)
                file.tile = []  # nothing left to load; Pillow's own switch for this is process-wide
            image = ImageOps.exif_transpose(page)
            deep = _deep_colour(path, page.tell(), image) if deep_colour else _deep_grey(image)
            yield image, deep, page.info.get("duration", 0) if animated else 0


def _deep_samples(paths: Sequence[Path]) -> Iterator[Any]:
    """From all through the recording, be it of many files or of one file's many pages."""
    for path in (paths[index] for index in spread(len(paths))):
        with suppress(*_DAMAGE), _open(path) as file:  # damage is named when it is played
            for page in spread(getattr(file, "n_frames", 1) if file.format == "TIFF" else 1):
                file.seek(page)
                if _is_extra(file):
                    continue
                if _has_deep_colour(file):
                    yield _deep_colour(path, page, ImageOps.exif_transpose(file))
                elif file.mode.startswith(_DEEP_MODES):
                    yield _deep_grey(file)


def _is_extra(page: Image.Image) -> bool:
    kind = getattr(page, "tag_v2", {}).get(_TIFF_KIND, 0)
    return bool(page.tell() and kind & _THUMBNAIL_OR_MASK)


def _deep_grey(image: Image.Image) -> Any:
    """None for an image of 8 bits. Pillow's own conversion would clip it, and not scale it."""
    return np.asarray(image) if image.mode.startswith(_DEEP_MODES) else None


def _has_deep_colour(file: ImageFile.ImageFile) -> bool:
    """Before it is loaded. Of such an image Pillow keeps only the high bytes."""
    if not (file.mode in ("RGB", "RGBA") and file.tile):
        return False
    decoding = file.tile[0].args  # its raw mode, or that and more: for Netpbm, its greatest value
    raw_mode, *more = decoding if isinstance(decoding, tuple) else (decoding,)
    return ";16" in str(raw_mode) if file.format in ("PNG", "TIFF") else more == [2**16 - 1]


def _deep_colour(path: Path, page: int, image: Image.Image) -> Any:
    """Red first, and turned as `image` is."""
    with suppress(cv2.error):
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
        _, found = cv2.imdecodemulti(np.memmap(path, mode="r"), flags, range=(page, page + 1))
        if found and found[0].shape[1::-1] == image.size:
            return found[0][..., ::-1]
    return np.asarray(image.convert("RGB")).astype(np.uint16) * 257  # it is cut short


def _with_levels(image: Image.Image, levels: Pixels) -> Image.Image:
    shown = Image.fromarray(levels)
    if image.mode == "RGBA":
        shown.putalpha(image.getchannel("A"))
    return shown


def _to_bgr(image: Image.Image) -> Pixels:
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    blue_first = image.convert("RGB").tobytes("raw", "BGR")
    return np.frombuffer(blue_first, np.uint8).reshape(image.height, image.width, 3)
