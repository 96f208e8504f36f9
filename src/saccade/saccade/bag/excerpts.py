"""How the black box lies in a run's bag.

Each message is wrapped in a `saccade_msgs/Excerpt` on one hidden topic, so that no player can
publish it under its own name. Its topic and type are in an MCAP metadata record.
"""

import struct
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from saccade.bag.storage import Stream

TOPIC, TYPE = "_black_box", "saccade_msgs/msg/Excerpt"
STREAM_RECORD = "saccade.black_box."

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_FIELDS = struct.Struct("<4sdqIII")  # that mark, and those of Excerpt.msg up to its data's length


class Excerpt(NamedTuple):
    t: float
    stamp_ns: int
    stream: Stream
    data: bytes
    slot: int = 0  # unless 0 it is latched, and stands until its topic's next one in this slot


@lru_cache(maxsize=1024)
def _key_of(stream: Stream) -> int:
    return zlib.crc32(repr(stream).encode())


def record_name(stream: Stream) -> str:
    return f"{STREAM_RECORD}{_key_of(stream)}"


def record_of(stream: Stream) -> dict[str, str]:
    return stream._asdict() | {"definition": stream.definition.decode(errors="replace")}


def wrapped(it: Excerpt) -> bytes:
    fields = it.t, it.stamp_ns, _key_of(it.stream), it.slot, len(it.data)
    return _FIELDS.pack(_LITTLE_ENDIAN_CDR, *fields) + it.data


def unwrapped(data: bytes, records: Mapping[str, dict[str, str]]) -> Excerpt:
    """`records` are those of its part."""
    _, t, stamp_ns, key, slot, length = _FIELDS.unpack_from(data)
    stream = _stream_of(**records[f"{STREAM_RECORD}{key}"])
    return Excerpt(t, stamp_ns, stream, data[_FIELDS.size : _FIELDS.size + length], slot)


@lru_cache(maxsize=1024)
def _stream_of(definition: str, **others: str) -> Stream:
    return Stream(definition=definition.encode(), **others)
