"""Turns `Image` and `CompressedImage` messages into 8-bit pixels, blue first."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import cv2
import numpy as np

from saccade.settings import Settings
from saccade_drivers.sensors import Pixels
from saccade_drivers.sensors.levels import Levels, scaled

_NAMED = re.compile(r"(mono|bgra?|rgba?|bayer_[rgb]{4})(8|1[0246])")
_GENERIC = re.compile(r"(8U|8S|16U|16S|32S|32F|64F)(?:C([1-4]))?")
_NUMPY_TYPES = {
    "8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8",
}  # fmt: skip
_BY_CHANNELS = ("mono", "mono", "bgr", "bgra")  # of two channels, the first is shown
_PACKED = {
    **dict.fromkeys(("yuv422", "uyvy"), cv2.COLOR_YUV2BGR_UYVY),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2"), cv2.COLOR_YUV2BGR_YUY2),
    "yvyu": cv2.COLOR_YUV2BGR_YVYU,
}
_PLANAR_420 = {
    "nv12": cv2.COLOR_YUV2BGR_NV12,
    "nv21": cv2.COLOR_YUV2BGR_NV21,
    **dict.fromkeys(("i420", "yuv420", "yuv420p"), cv2.COLOR_YUV2BGR_I420),
    "yv12": cv2.COLOR_YUV2BGR_YV12,
}
_PLANAR_422 = {"nv16": cv2.COLOR_YUV2BGR_YUY2, "nv61": cv2.COLOR_YUV2BGR_YVYU}  # once packed
_PLANAR_444 = {"nv24": 1, "nv42": -1}  # the order of U and V
_HALF_ROWS = {  # that the planes take together, for each row of the picture
    **dict.fromkeys(_PLANAR_420, 3),
    **dict.fromkeys(_PLANAR_422, 4),
    **dict.fromkeys(_PLANAR_444, 6),
}
# The length of a row of colour, where it is not that of a row of brightness.
_COLOUR_ROW = {"nv24": 2, "nv42": 2, "i420": 0.5, "yuv420": 0.5, "yuv420p": 0.5, "yv12": 0.5}
# BT.601, as OpenCV has it for the others. The last column takes off their 16, 128 and 128.
_YUV_TO_BGR = np.array(
    [[1.164, 2.018, 0, -276.93], [1.164, -0.391, -0.813, 135.49], [1.164, 0, 1.596, -222.91]]
)
_TO_BGR = {
    **_PACKED,
    **_PLANAR_420,
    **_PLANAR_422,
    "mono": cv2.COLOR_GRAY2BGR,
    "depth": cv2.COLOR_GRAY2BGR,
    "rgb": cv2.COLOR_RGB2BGR,
    "bgra": cv2.COLOR_BGRA2BGR,
    "rgba": cv2.COLOR_RGBA2BGR,
}
_NO_DEPTH = re.compile(r"(?!.*depth).*(thermal|infra|(?<![a-z])(lw)?ir(?![a-z]))")
_DEPTH_HEADER = struct.Struct("<iff")  # of compressedDepth: a format, and two terms of 1/depth
_MOST_PIXELS = 1 << 26


class BadImage(Exception):
    """It says what is wrong with the message."""


class Images:
    """Those of one topic, which share a scale."""

    def __init__(self, topic: str, settings: Settings) -> None:
        self.levels = Levels(topic, settings.image_bits)
        self._depth_range_m = settings.depth_range_m
        # 16UC1 stands for millimetres, but drivers of thermal and infrared cameras use it too.
        self._may_be_depth = not _NO_DEPTH.match(topic.lower())

    def checked(self, message: Any) -> Callable[[], Pixels]:
        """Makes the cheap checks now, and gives the call that does the work.

        Both raise `BadImage`.
        """
        if hasattr(message, "format"):
            return lambda: self._shown(*_decompressed(message))
        return partial(self._shown, *_viewed(message))

    def to_fit(self, message: Any) -> Any:
        """Its values, if they are for a scale that has yet to be fitted. Raises `BadImage`."""
        values, layout, bits = (_decompressed if hasattr(message, "format") else _viewed)(message)
        is_known = bits or self._is_depth(layout) or _is_share(values, layout)
        return None if is_known or not self.levels.is_open(values) else _colours(values, layout)

    def _is_depth(self, layout: str) -> bool:
        return layout == "depth" and self._may_be_depth

    def _shown(self, values: Any, layout: str, bits: int) -> Pixels:
        values = _colours(values, layout)
        if self._is_depth(layout):
            values = scaled(values, self._depth_range_m * (1 if values.dtype.kind == "f" else 1000))
        elif _is_share(values, layout):
            values = scaled(values, 1.0)
        else:
            values = scaled(values, 2**bits - 1) if bits else self.levels.shown(values)
        try:
            pixels: Pixels = _to_bgr(np.ascontiguousarray(values), layout)
        except cv2.error:
            raise BadImage(f"its size does not suit {layout}") from None
        return pixels


def depths_of(image: Any) -> Any:
    """Rows of whole millimetres, or of floating-point metres. Raises `BadImage`."""
    is_packed = hasattr(image, "format")
    values, _, _ = _decompressed(image) if is_packed else _viewed(image)
    if values.shape[2] != 1 or values.dtype.str[1:] not in ("u2", "f4", "f8"):
        form = image.format if is_packed else image.encoding
        raise BadImage(f"its {form[:40]!r} is no depth: that is 16UC1, 32FC1 or compressedDepth")
    return values[..., 0]


def _viewed(image: Any) -> tuple[Any, str, int]:
    """The message's own memory as rows, columns and channels; how to read those; and the bits in
    use, where the encoding says that they are fewer than 16."""
    layout, number_type, channels, bits = _layout(image.encoding)
    dtype = np.dtype((">" if image.is_bigendian else "<") + number_type)
    rows = image.height * _HALF_ROWS.get(layout, 2) // 2
    pixel_bytes = channels * dtype.itemsize
    row_bytes = image.width * pixel_bytes
    step = image.step or row_bytes  # a publisher that was written by hand often leaves it out
    if not (rows and row_bytes):
        raise BadImage("it has no pixels")
    what = f"{image.width}x{image.height} {image.encoding}"
    if layout in _HALF_ROWS and len(image.data) == rows * row_bytes:
        step = row_bytes  # some publishers count the colour planes into it
    if step < row_bytes:
        raise BadImage(f"its step is {step} bytes, where a row of {what} has {row_bytes}")
    if layout in _COLOUR_ROW and step > row_bytes:
        return _unpadded(image, layout, step), layout, 0
    _check_size(image, step * (rows - 1) + row_bytes)
    strides = step, pixel_bytes, dtype.itemsize
    values = np.ndarray((rows, image.width, channels), dtype, image.data, strides=strides)
    return values, layout, bits


def _check_size(image: Any, size: int) -> None:
    if len(image.data) < size:
        what = f"{image.width}x{image.height} {image.encoding}"
        raise BadImage(f"its data is shorter than the {size} bytes of its header's {what}")


def _unpadded(image: Any, layout: str, step: int) -> Any:
    height, width, scale = image.height, image.width, _COLOUR_ROW[layout]
    if (step * scale) % 1 or (width * scale) % 1:
        raise BadImage(f"its size does not suit {layout}")
    colour_step, colour_width = int(step * scale), int(width * scale)
    _check_size(image, height * (step + colour_step))
    data = np.frombuffer(image.data, np.uint8, height * (step + colour_step))
    brightness = data[: height * step].reshape(height, step)[:, :width]
    colour = data[height * step :].reshape(height, colour_step)[:, :colour_width]
    planes = np.concatenate([brightness.ravel(), colour.ravel()])
    return planes[: planes.size // width * width].reshape(-1, width, 1)


def _layout(encoding: str) -> tuple[str, str, int, int]:
    if named := _NAMED.fullmatch(encoding.lower()):
        channels = len(named[1]) if named[1].startswith(("bgr", "rgb")) else 1
        bits = 0 if named[2] in ("8", "16") else int(named[2])
        return named[1], "u1" if named[2] == "8" else "u2", channels, bits
    if generic := _GENERIC.fullmatch(encoding.upper()):
        channels = int(generic[2] or 1)
        is_depth = channels == 1 and generic[1] in ("16U", "32F", "64F")
        layout = "depth" if is_depth else _BY_CHANNELS[channels - 1]
        return layout, _NUMPY_TYPES[generic[1]], channels, 0
    if encoding.lower() in (*_PACKED, *_HALF_ROWS):
        return encoding.lower(), "u1", 2 if encoding.lower() in _PACKED else 1, 0
    raise BadImage(f"its encoding {encoding[:40]!r} is unknown: republish it as bgr8")


def _is_share(values: Any, layout: str) -> bool:
    """Floating-point colours go from 0 to 1."""
    return values.dtype.kind == "f" and layout != "depth"


def _colours(values: Any, layout: str) -> Any:
    """Alpha has no part in the scale."""
    if layout == "mono":
        return values[..., :1]
    return values[..., :3] if values.itemsize > 1 else values


def _to_bgr(pixels: Any, layout: str) -> Any:
    if layout.startswith("bayer"):
        return _converted(pixels, f"{layout}8")
    if layout in _PLANAR_444:
        brightness, colour = np.split(pixels, [len(pixels) // 3])
        colour = colour.reshape(*brightness.shape[:2], 2)[..., :: _PLANAR_444[layout]]
        return cv2.transform(np.dstack([brightness, colour]), _YUV_TO_BGR)
    if layout in _PLANAR_422:
        pixels = np.dstack(np.split(pixels, 2))
    return pixels if layout == "bgr" else cv2.cvtColor(pixels, _TO_BGR[layout])


def _converted(pixels: Any, encoding: str) -> Any:
    if convert := _cv_bridge():
        with suppress(RuntimeError):  # it knows fewer encodings
            return convert(pixels, encoding, "bgr8")
    from rosbags.image.image import convert_color

    return convert_color(pixels, encoding, "bgr8")


@cache
def _cv_bridge() -> Any:
    """Jazzy's is built for NumPy 1, and can crash the process under a later one."""
    with suppress(ImportError):
        if np.__version__.startswith("1."):
            from cv_bridge.boost.cv_bridge_boost import cvtColor2

            return cvtColor2
    return None


def _decompressed(image: Any) -> tuple[Any, str, int]:
    """The format is "jpeg" or the like, or image_transport's "rgb8; jpeg compressed bgr8"."""
    data = np.frombuffer(image.data, np.uint8)
    original, _, packing = image.format.lower().partition(";")
    if "compresseddepth" in image.format.lower():
        return _depth(data, original, "rvl" in packing)[..., None], "depth", 0
    values = _decoded(data, image.format)
    values = values.reshape(*values.shape[:2], -1)
    layout = _BY_CHANNELS[values.shape[2] - 1]
    if layout == "mono" and original.startswith("bayer") and _NAMED.fullmatch(original):
        layout = _layout(original)[0]
    elif layout == "mono" and original.startswith(("16uc1", "32fc1")) and values.itemsize > 1:
        layout = "depth"
    elif "compressed rgb" in packing:
        layout = layout.replace("bgr", "rgb")
    return values, layout, 0


def _decoded(data: Any, form: str) -> Any:
    with suppress(cv2.error):
        if (values := cv2.imdecode(data, cv2.IMREAD_UNCHANGED)) is not None:
            return values
    raise BadImage(f"its {form[:40]!r} data is cut short, or is not JPEG, PNG or the like")


def _depth(data: Any, original: str, is_rvl: bool) -> Any:
    if data.size <= _DEPTH_HEADER.size + 8:
        raise BadImage("its compressedDepth data is cut short")
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    body = data if data[:4].tobytes() == b"\x89PNG" else data[_DEPTH_HEADER.size :]
    values = _rvl(body) if is_rvl else _decoded(body, "compressedDepth")
    if values.ndim != 2:
        raise BadImage("its compressedDepth data has colour")
    if not original.startswith("32f"):
        return values
    with np.errstate(all="ignore"):
        return np.where(values, scale / (values.astype(np.float32) - offset), np.nan)


def _rvl(data: Any) -> Any:
    """Runs of zeros and of differences, as numbers of three bits a nibble, the lowest first."""
    width, height = struct.unpack_from("<II", data)
    if not 0 < width * height <= _MOST_PIXELS:
        raise BadImage("its RVL data gives no usable size")
    words = np.frombuffer(data, "<u4", (data.size - 8) // 4, 8)
    nibbles = (words[:, None] >> np.arange(28, -1, -4) & 15).ravel()
    ends = np.flatnonzero(nibbles < 8) + 1
    starts = np.concatenate(([0], ends))[:-1]
    try:
        places = np.arange(ends[-1]) - np.repeat(starts, ends - starts)
        numbers = np.add.reduceat((nibbles[: ends[-1]] & 7) << 3 * places, starts)
        steps, depths = (numbers >> 1) ^ -(numbers & 1), np.zeros(width * height, np.int64)
        known = np.zeros(depths.size, bool)
        at = pixel = 0
        while pixel < depths.size:
            zeros, count = numbers[at : at + 2].tolist()
            pixel, at = pixel + zeros + count, at + 2 + count
            depths[pixel - count : pixel] = steps[at - count : at]
            known[pixel - count : pixel] = True
    except (IndexError, ValueError):
        raise BadImage("its RVL data is cut short") from None
    return (depths.cumsum() * known).astype(np.uint16).reshape(height, width)
