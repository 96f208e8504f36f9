import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from saccade.capture.sources import open_sensor
from saccade.robot.camera import Camera
from saccade.robot.images import BadImage, Images
from saccade.settings import Settings
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture
from testbed.robot_bags import image, plain, write_bag

BGR = np.zeros((16, 24, 3), np.uint8)
BGR[:, :12], BGR[:, 12:] = (40, 90, 200), (180, 60, 30)
RGB, GREY = BGR[..., ::-1], np.repeat(BGR[..., :1], 3, axis=2)
DEPTH_MM = np.array([[0, 1000, 1003, 0, 0, 5000], [10_000, 60_000, 0, 2000, 2000, 0]], np.uint16)
DEPTH_LEVELS = [[0, 26, 26, 0, 0, 128], [255, 255, 0, 51, 51, 0]]


def shown(message, topic="/cam", **settings):
    return Images(topic, Settings(**settings)).checked(message)()


def with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])


def wide(pixels):
    return pixels.astype(np.uint16) << 8 | 0x11  # its two bytes differ, so their order matters


def mosaic(pattern):
    raw = np.zeros(BGR.shape[:2], np.uint8)
    for place, colour in enumerate(pattern):
        cell = slice(place // 2, None, 2), slice(place % 2, None, 2)
        raw[cell] = BGR[..., "bgr".index(colour)][cell]
    return raw


def yuv(order):
    y, u, v = (
        16 + BGR @ [0.098, 0.504, 0.257],
        128 + BGR @ [0.439, -0.291, -0.148],
        128 + BGR @ [-0.071, -0.368, 0.439],
    )
    y, u, v = (it.round().astype(np.uint8) for it in (y, u, v))
    if order in ("nv21", "nv61", "nv42", "yv12", "yvyu"):
        u, v = v, u
    chroma = np.where(np.arange(24) % 2, v, u)
    if order in ("uyvy", "yuyv", "yvyu"):
        return [np.dstack([chroma, y] if order == "uyvy" else [y, chroma])]
    if order in ("nv24", "nv42"):
        return [y, np.dstack([u, v]).reshape(16, 48)]
    if order in ("i420", "yv12"):
        return [y, u[::2, ::2], v[::2, ::2]]
    return [y, chroma if order in ("nv16", "nv61") else chroma[::2]]


ENCODINGS = {
    "bgr8": (BGR, BGR),
    "rgb8": (RGB, BGR),
    "bgra8": (with_alpha(BGR), BGR),
    "rgba8": (with_alpha(RGB), BGR),
    "8UC3": (BGR, BGR),
    "rgb16": (wide(RGB), BGR),
    "bgra16": (wide(with_alpha(BGR)), BGR),
    "32FC3": (BGR.astype(np.float32) / 255, BGR),
    "mono8": (BGR[..., 0], GREY),
    "8UC1": (BGR[..., 0], GREY),
    "mono16": (wide(BGR[..., 0]), GREY),
    **{f"bayer_{it}8": (mosaic(it), BGR) for it in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_rggb16": (wide(mosaic("rggb")), BGR),
    "mono12": (BGR[..., 0].astype(np.uint16) << 4, GREY),
    "bayer_grbg10": (mosaic("grbg").astype(np.uint16) << 2, BGR),
    "yuv422": (*yuv("uyvy"), BGR),
    "yuv422_yuy2": (*yuv("yuyv"), BGR),
    "yvyu": (*yuv("yvyu"), BGR),
}


def assert_alike(pixels, expected):
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    inside = np.ix_(range(2, 14), [3, 4, 5, 18, 19, 20])  # a mosaic or a JPEG blurs the edges
    assert np.abs(pixels.astype(int) - expected)[inside].max() <= 4


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_gives_its_colours_with_any_padding_and_byte_order(encoding):
    values, expected = ENCODINGS[encoding]
    for padding, big_endian in [(0, False), (5, False), (3, True)]:
        message = image(values, encoding, padding, big_endian)
        message.height = 16
        assert_alike(shown(message), expected)


@pytest.mark.parametrize(
    "encoding", ["nv12", "nv21", "nv16", "nv61", "nv24", "NV42", "i420", "yv12"]
)
def test_each_planar_encoding_gives_its_colours_however_its_step_is_meant(encoding):
    planes = yuv(encoding.lower())
    tight = b"".join(it.tobytes() for it in planes)
    padded = b"".join(np.pad(it, [(0, 0), (0, it.shape[1] // 3)]).tobytes() for it in planes)
    for step, data in [(24, tight), (len(tight) // 16, tight), (32, padded)]:
        message = Image(height=16, width=24, encoding=encoding, step=step, data=data)
        assert_alike(shown(message), BGR)
    with pytest.raises(BadImage, match="shorter"):
        shown(Image(height=16, width=24, encoding=encoding, step=32, data=padded[:-30]))


@pytest.mark.parametrize("encoding", ["mono16", "rgb16", "bgra16", "bayer_rggb16", "16SC1"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_camera_that_uses_fewer_bits_is_not_dark(encoding, bits):
    values, expected = ENCODINGS.get(encoding, ENCODINGS["mono16"])
    low = (values >> 16 - bits).astype(np.int16 if encoding == "16SC1" else np.uint16)
    if encoding == "bgra16":
        low[..., 3] = 65535
    assert_alike(shown(image(low, encoding)), expected)
    if bits < 14:
        assert_alike(shown(image(low, encoding), image_bits=bits + 2), expected // 4)


def test_16uc1_is_depth_unless_its_topic_is_a_thermal_or_infrared_one():
    message = image(wide(BGR[..., 0]) >> 6, "16UC1")
    for topic in ("/flir/thermal/image_raw", "/camera/ir/image", "/camera/infra1/image_rect_raw"):
        assert_alike(shown(message, topic), GREY)
    for topic in ("/chair/image", "/camera/aligned_depth_to_infra1/image_raw"):
        assert shown(message, topic).max() == 18  # 0.72 m of 10


def test_a_bag_that_begins_in_the_dark_has_the_scale_of_its_daylight(tmp_path, caplog):
    levels = [0, *[160] * 30, *[3200] * 9]
    messages = [
        (n / 10, "/cam", image(np.full((6, 8), it, np.uint16), "mono16"))
        for n, it in enumerate(levels)
    ]
    with closing(open_sensor(f"bag:{write_bag(tmp_path / 'bag', messages)}", Settings())) as bag:
        pictures = [it.crop(bag.bounds) for it in bag.stream() if isinstance(it, Picture)]
    assert [it.max() for it in pictures] == [0, *[10] * 30, *[199] * 9]
    assert not caplog.text


def rvl(depths):
    """As compressed_depth_image_transport packs it."""
    numbers, last, flat = [], 0, depths.ravel().tolist()
    while flat:
        zeros = next((i for i, it in enumerate(flat) if it), len(flat))
        count = next((i for i, it in enumerate(flat[zeros:]) if not it), len(flat) - zeros)
        numbers += [zeros, count]
        for depth in flat[zeros : zeros + count]:
            numbers.append((depth - last) * 2 if depth >= last else (last - depth) * 2 - 1)
            last = depth
        flat = flat[zeros + count :]
    digits = ""
    for number in numbers:
        rest = number
        while rest > 7:
            digits, rest = digits + f"{rest & 7 | 8:x}", rest >> 3
        digits += f"{rest:x}"
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<II{len(words)}I", *depths.shape[::-1], *words)


def test_depth_is_the_same_grey_in_every_form():
    metres = np.where(DEPTH_MM, DEPTH_MM / 1000, np.nan).astype(np.float32)
    scale, offset = 10_100.0, -100.0
    inverse = np.nan_to_num(scale / metres + offset).round().astype(np.uint16)
    header = struct.pack("<iff", 0, scale, offset)

    def png(values):
        return cv2.imencode(".png", values)[1].tobytes()

    forms = [
        image(DEPTH_MM, "16UC1", 2, big_endian=True),
        image(metres, "32FC1", 1),
        CompressedImage(format="16UC1; png compressed ", data=png(DEPTH_MM)),
        CompressedImage(format="16UC1; compressedDepth png", data=header + png(DEPTH_MM)),
        CompressedImage(format="16UC1; compressedDepth rvl", data=header + rvl(DEPTH_MM)),
        CompressedImage(format="32FC1; compressedDepth", data=header + png(inverse)),
    ]
    for message in forms:
        assert np.abs(shown(message)[..., 1].astype(int) - DEPTH_LEVELS).max() <= 1, message
    assert shown(forms[0], depth_range_m=2.0)[0, 1, 0] == 128


@pytest.mark.parametrize(
    ("form", "suffix", "stored", "expected"),
    [
        ("jpeg", ".jpg", BGR, BGR),
        ("", ".png", with_alpha(BGR), BGR),
        ("rgb8; png compressed bgr8", ".png", BGR, BGR),
        ("rgb8; png compressed rgb8", ".png", RGB, BGR),
        ("mono16; png compressed ", ".png", wide(BGR[..., 0]), GREY),
        ("bayer_grbg8; png compressed ", ".png", mosaic("grbg"), BGR),
    ],
)
def test_compressed_images_give_their_colours(form, suffix, stored, expected):
    data = cv2.imencode(suffix, stored)[1].tobytes()
    assert_alike(shown(CompressedImage(format=form, data=data)), expected)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (Image(height=4, width=4, encoding="rgb8", step=12, data=bytes(47)), "shorter than the 48"),
        (Image(height=2**31, width=2**20, encoding="mono8", data=bytes(4)), "shorter"),
        (Image(height=4, width=4, encoding="rgb8", step=4, data=bytes(48)), "its step is 4"),
        (Image(encoding="rgb8"), "no pixels"),
        (Image(height=1, width=1, encoding="hsv", step=3, data=bytes(3)), "'hsv' is unknown"),
        (Image(height=1, width=3, encoding="yuv422", step=6, data=bytes(6)), "does not suit"),
        (CompressedImage(format="theora", data=bytes(50)), "'theora' data"),
        (CompressedImage(format="jpeg"), "'jpeg' data"),
        (CompressedImage(format="16UC1; compressedDepth", data=bytes(9)), "cut short"),
        (
            CompressedImage(
                format="16UC1; compressedDepth rvl", data=bytes(12) + rvl(DEPTH_MM)[:-8]
            ),
            "cut short",
        ),
    ],
)
def test_a_bad_image_says_what_is_wrong(message, cause):
    with pytest.raises(BadImage, match=cause):
        shown(message)


def test_a_camera_keeps_its_size_and_its_last_good_picture(caplog):
    camera, whole = Camera("/cam", Settings()), Region(0, 0, 32, 24)
    assert camera.picture(Image(height=4, width=4, encoding="rgb8", step=12)) is None
    camera.picture(plain((1, 2, 3)))
    assert (camera.picture(plain((9, 9, 9), 64, 48)).crop(whole) == 9).all()
    assert (camera.picture(CompressedImage(format="jpeg", data=b"\xff\xd8")).crop(whole) == 9).all()
    assert caplog.text.count("an image on /cam is skipped") == 2
