"""Converts between payload dataclasses and the ROS messages of the same name, field by field."""

import array
import typing
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from saccade_msgs import msg as ros
from sensor_msgs.msg import CompressedImage, Image
from std_msgs import msg as std

from saccade_core.incidents import Pose
from saccade_core.objects import Polygon
from saccade_core.observations import Header, Kind, ProbeKey, Region
from saccade_core.senses.events import Wav
from saccade_drivers.sensors import Pixels, Samples


class _Codec(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


def ros_class(payload: type) -> Any:
    return getattr(ros, payload.__name__)


def encode(payload: object) -> Any:
    kind: type = type(payload)
    return _record(kind).encode(payload)


def decode(payload: type, message: Any) -> Any:
    return _record(payload).decode(message)


@cache
def _record(payload: type) -> _Codec:
    message_class = ros_class(payload)
    on_the_wire = message_class.get_fields_and_field_types()
    hints = typing.get_type_hints(payload)
    fields = [(name, _field(hint)) for name, hint in hints.items() if name in on_the_wire]

    def converted(source: Any, way: int) -> dict[str, Any]:
        return {
            name: codec[way](getattr(source, name)) if codec else getattr(source, name)
            for name, codec in fields
        }

    return _Codec(
        lambda value: message_class(**converted(value, 0)),
        lambda message: payload(**converted(message, 1)),
    )


def _field(hint: Any) -> _Codec | None:
    """None for a value that crosses as it is."""
    if hint in _SPECIAL:
        return _SPECIAL[hint]
    if typing.get_origin(hint) is tuple:
        item = _field(typing.get_args(hint)[0]) or _Codec(lambda x: x, lambda x: x)
        return _Codec(lambda v: list(map(item.encode, v)), lambda m: tuple(map(item.decode, m)))
    if issubclass(hint, Enum):
        return _Codec(lambda value: value.value, hint)
    kind: type = hint
    return _record(kind) if is_dataclass(hint) else None


def wire_text(text: str) -> str:
    """ROS strings are UTF-8 and end at a NUL; file names and screens promise neither."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _encode_region(region: Region | None) -> Any:
    x, y, width, height = map(int, region or (0, 0, 0, 0))
    return ros.Region(x=x, y=y, width=width, height=height)


def _decode_region(message: Any) -> Region | None:
    return Region(message.x, message.y, message.width, message.height) if message.width else None


def _encode_pixels(pixels: Pixels) -> Any:
    height, width, _ = pixels.shape
    return Image(height=height, width=width, encoding="bgr8", step=3 * width, data=pixels.tobytes())


def pixels_of(message: Any) -> Pixels:
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)


def _encode_image(image: bytes) -> Any:
    return CompressedImage(format="png" if image.startswith(b"\x89PNG") else "jpeg", data=image)


def view_of(image: bytes, header: Header) -> Any:
    """A picture as a plain `sensor_msgs/CompressedImage`."""
    message = _encode_image(image)
    message.header = encode_header(header)
    return message


def encode_header(header: Header) -> Any:
    message = std.Header(frame_id=wire_text(header.frame_id))
    message.stamp.sec, message.stamp.nanosec = divmod(header.stamp_ns, 10**9)
    return message


def encode_pose(pose: Pose | None) -> list[Any]:
    """One `PoseStamped`, or none."""
    if pose is None:
        return []
    message = PoseStamped(header=encode_header(Header(pose.stamp_ns, pose.frame)))
    at, turn = message.pose.position, message.pose.orientation
    at.x, at.y, at.z = float(pose.x), float(pose.y), float(pose.z)
    turn.x, turn.y, turn.z, turn.w = map(float, (pose.qx, pose.qy, pose.qz, pose.qw))
    return [message]


def _decode_pose(messages: list[Any]) -> Pose | None:
    return Pose.of(messages[0]) if messages else None


def _decode_header(message: Any) -> Header:
    return Header(message.stamp.sec * 10**9 + message.stamp.nanosec, message.frame_id)


@lru_cache(maxsize=4096)  # the same few are in every observation
def _encode_key(key: ProbeKey) -> Any:
    texts = {name: wire_text(getattr(key, name)) for name in ("source", "text", "device")}
    region = _encode_region(Region(*key.region) if key.region else None)
    return ros.Probe(kind=key.kind.value, region=region, level=key.level, **texts)


def _decode_key(it: Any) -> ProbeKey:
    region = _decode_region(it.region) or ()
    return ProbeKey(Kind(it.kind), it.source, region, it.level, it.text, it.device)


_SPECIAL: dict[Any, _Codec] = {
    float: _Codec(float, float),
    str: _Codec(wire_text, str),
    Region: _Codec(_encode_region, _decode_region),
    Region | None: _Codec(_encode_region, _decode_region),
    Polygon: _Codec(
        lambda corners: [number for corner in corners for number in corner],
        lambda numbers: tuple(zip(numbers[::2], numbers[1::2], strict=True)),
    ),
    Pose | None: _Codec(encode_pose, _decode_pose),
    Header: _Codec(encode_header, _decode_header),
    ProbeKey: _Codec(_encode_key, _decode_key),
    Pixels: _Codec(_encode_pixels, pixels_of),
    Samples: _Codec(
        lambda samples: array.array("f", samples.astype(np.float32).tobytes()),
        lambda data: np.frombuffer(data, np.float32),
    ),
    Wav: _Codec(bytes, bytes),
    bytes: _Codec(_encode_image, lambda message: message.data.tobytes()),
}
