"""A `Command` as the CDR bytes of its message, which is the one message that a reflex waits for.

rclpy's way through Python objects takes several times as long. It is left what is not plain.
"""

import struct
from functools import lru_cache

from rclpy.serialization import deserialize_message, serialize_message

from saccade.graph.messages import Meta
from saccade.ros import codec
from saccade_core.commands import Command, Origin

_LITTLE_ENDIAN = b"\0\1\0\0"  # alignment counts from the end of this
_LENGTH = struct.Struct("<I")
_NUMBERS = struct.Struct("<QQd")  # epoch, number and t
_EMPTY = b"\1\0\0\0\0\0\0\0"
_NO_INCIDENT = _EMPTY + _LENGTH.pack(0) + _EMPTY + _EMPTY  # severity, values, trigger and camera


def pack(meta: Meta, command: Command) -> bytes:
    if command.severity or command.values or command.trigger or command.camera:
        message = codec.encode(command)
        message.meta = codec.encode(meta)
        return bytes(serialize_message(message))
    return b"".join(
        (
            _head(meta.run, meta.node),
            _NUMBERS.pack(meta.epoch, meta.number, command.t),
            _text(command.clx),
            _tail(command.origin, command.rule, command.by_input, command.shadow),
        )
    )


def unpack(data: bytes) -> tuple[Meta, Command] | None:
    """None for what is no command, as any node, of any release, may publish on the topic."""
    try:
        if data.startswith(_LITTLE_ENDIAN) and data.endswith(_NO_INCIDENT):
            return _unpack_plain(data)
        message = deserialize_message(data, codec.ros_class(Command))
        return codec.decode(Meta, message.meta), codec.decode(Command, message)
    except (ValueError, IndexError, RuntimeError, struct.error):
        return None


def _unpack_plain(data: bytes) -> tuple[Meta, Command]:
    run, at = _text_at(data, len(_LITTLE_ENDIAN))
    node, at = _text_at(data, at)
    at += (len(_LITTLE_ENDIAN) - at) % 8
    epoch, number, t = _NUMBERS.unpack_from(data, at)
    clx, at = _text_at(data, at + _NUMBERS.size)
    return Meta(run, node, epoch, number), Command(t, clx, *_from_tail(data[at:]))


@lru_cache(maxsize=8)
def _head(run: str, node: str) -> bytes:
    names = _text(run) + _text(node)
    return _LITTLE_ENDIAN + names + bytes(-len(names) % 8)


@lru_cache(maxsize=4096)
def _tail(origin: Origin, rule: str, by_input: bool, shadow: bool) -> bytes:
    flagged = _text(origin.value) + _unpadded(rule) + bytes((by_input, shadow))
    return flagged + bytes(-len(flagged) % 4) + _NO_INCIDENT


@lru_cache(maxsize=4096)
def _from_tail(tail: bytes) -> tuple[Origin, str, bool, bool]:
    origin, at = _text_at(tail, 0)
    rule, _ = _text_at(tail, at)
    at += _LENGTH.size + _LENGTH.unpack_from(tail, at)[0]
    return Origin(origin), rule, bool(tail[at]), bool(tail[at + 1])


def _unpadded(text: str) -> bytes:
    data = codec.wire_text(text).encode() + b"\0"
    return _LENGTH.pack(len(data)) + data


def _text(text: str) -> bytes:
    data = _unpadded(text)
    return data + bytes(-len(data) % 4)


def _text_at(data: bytes, at: int) -> tuple[str, int]:
    """And where the next text or number of four bytes begins."""
    end = at + _LENGTH.size + _LENGTH.unpack_from(data, at)[0]
    return data[at + _LENGTH.size : end - 1].decode(), end + -end % 4
