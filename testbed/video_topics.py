"""Video from real encoders, in the messages that ROS's video transports send."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE = "foxglove_msgs/msg/CompressedVideo"
FIELDS = {
    FFMPEG: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
    "uint8 flags\nbool is_bigendian\nuint8[] data",
    FOXGLOVE: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
}
WIDTH, HEIGHT, FPS = 96, 64, 10
FIRST_S = 1_700_000_000


@cache
def typestore():
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in FIELDS.items():
        store.register(get_types_from_msg(fields, name))
    return store


def drawn(number):
    """A square that crosses a panning pattern, so that no frame looks like another."""
    columns, rows = np.meshgrid(np.arange(WIDTH) + 2 * number, np.arange(HEIGHT))
    pixels = np.dstack([128 + 100 * np.sin(columns / it + rows / 9) for it in (5, 7, 11)])
    left = 3 * number % (WIDTH - 16)
    pixels[24:40, left : left + 16] = 30, 30, 220
    return pixels.astype(np.uint8)


@cache
def encoded(encoder, parameters, count):
    """The number and the bytes of each frame, in the order in which they are sent."""
    context = av.CodecContext.create(encoder, "w")
    context.width, context.height, context.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    context.time_base, context.framerate, context.thread_count = Fraction(1, FPS), FPS, 1
    quiet = ":log-level=none:pools=none" if encoder == "libx265" else ""
    context.options = {
        "preset": "veryfast",
        f"{encoder[3:]}-params": f"scenecut=0:repeat-headers=1:{parameters}{quiet}",
    }
    packets = []
    for number in range(count):
        frame = av.VideoFrame.from_ndarray(drawn(number), "bgr24")
        frame.pts = number
        packets += context.encode(frame)
    return tuple((it.pts, bytes(it)) for it in packets + context.encode(None))


def message(kind, form, number, data):
    types = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](FIRST_S + number // FPS, number % FPS * 10**8)
    data = np.frombuffer(data, np.uint8)
    if kind == FOXGLOVE:
        return types[kind](stamp, "lens", data, form)
    header = types["std_msgs/msg/Header"](stamp, "lens")
    if kind == FFMPEG:
        return types[kind](header, WIDTH, HEIGHT, form, number, 0, False, data)
    return types[kind](header, form, data)


def number_of(picture):
    """Of the frame whose stamp it has."""
    return round((picture.header.stamp_ns / 1e9 - FIRST_S) * FPS)
