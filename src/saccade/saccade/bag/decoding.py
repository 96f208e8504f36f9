"""Makes payloads of recorded messages, by the definitions that the bag itself carries.

So a bag outlives changes of the messages: a field that it lacks takes its default, and one that
has since gone is left out.
"""

import struct
import typing
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from saccade.bag.part import Stream
from saccade.graph.messages import Meta
from saccade_core.incidents import Pose
from saccade_core.objects import Polygon
from saccade_core.observations import Header, Kind, ProbeKey, Region
from saccade_core.senses.events import Wav

Convert = Callable[[Any], Any]

_LENGTH, _COUNTS = struct.Struct("<I"), struct.Struct("<QQ")
_ENCAPSULATION = 4  # bytes before a CDR message, from whose end alignment counts


def meta_of(data: bytes) -> Meta:
    """Every message starts with it, whatever its type and its age."""
    at, names = _ENCAPSULATION, []
    for _ in ("run", "node"):
        (length,) = _LENGTH.unpack_from(data, at)
        names.append(data[at + 4 : at + 3 + length].decode())
        at += 4 + length + -length % 4
    epoch, number = _COUNTS.unpack_from(data, at + (at - _ENCAPSULATION) % 8)
    return Meta(names[0], names[1], epoch, number)


def payload_of(payload: type, message: Any) -> Any:
    return _converter(payload)(message)


def image_of(stream: Stream, data: bytes) -> bytes:
    return bytes(message_of(stream, data).data)


def fields_of(stream: Stream) -> frozenset[str]:
    return frozenset(name for name, _ in _types(stream).fielddefs[stream.ros_type][1])


def message_of(stream: Stream, data: bytes) -> Any:
    return _types(stream).deserialize_cdr(data, stream.ros_type)


def serialized(stream: Stream, field: Any) -> bytes:
    """A field of one of that stream's messages, as a message of its own."""
    return bytes(_types(stream).serialize_cdr(field, field.__msgtype__))


@cache
def _types(stream: Stream) -> Any:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(stream.definition.decode(), stream.ros_type))
    return store


@cache
def _converter(hint: Any) -> Convert:
    if hint in (Region, Region | None):
        return lambda it: Region(it.x, it.y, it.width, it.height) if it.width else None
    if hint == Polygon:
        return lambda it: tuple(zip(map(int, it[::2]), map(int, it[1::2]), strict=True))
    if hint == Pose | None:
        return lambda items: Pose.of(items[0]) if items else None
    if hint is Header:
        return lambda it: Header(it.stamp.sec * 10**9 + it.stamp.nanosec, it.frame_id)
    if hint is ProbeKey:
        region = _converter(Region)
        return lambda it: ProbeKey(
            Kind(it.kind), it.source, region(it.region) or (), it.level, it.text, it.device
        )
    if hint is bytes:
        return lambda image: bytes(image.data)
    if hint is Wav:
        return bytes
    if typing.get_origin(hint) is tuple:
        item = _converter(typing.get_args(hint)[0])
        return lambda items: tuple(map(item, items))
    return _record(hint) if is_dataclass(hint) else typing.cast(Convert, hint)


def _record(payload: Any) -> Convert:
    hints = typing.get_type_hints(payload)
    required = [it.name for it in fields(payload) if it.default is it.default_factory is MISSING]
    plans: dict[type, tuple[list[tuple[str, Convert]], dict[str, object]]] = {}

    def convert(message: Any) -> Any:
        if not (plan := plans.get(type(message))):
            present = [(n, _converter(hint)) for n, hint in hints.items() if hasattr(message, n)]
            blanks = {n: _blank(hints[n]) for n in required if not hasattr(message, n)}
            plan = plans[type(message)] = present, blanks
        present, blanks = plan
        return payload(**{name: field(getattr(message, name)) for name, field in present}, **blanks)

    return convert


def _blank(hint: Any) -> object:
    if hint in (Region, Region | None):
        return None
    if hint is Wav:
        return b""
    if is_dataclass(hint):
        return _record(hint)(object())
    kind: Any = typing.get_origin(hint) or hint
    return next(iter(kind)) if issubclass(kind, Enum) else kind()
