"""Reads some numbers straight from the bytes of messages that are laid out like a known one.

Decoding a whole message takes most of the time of a search. Two messages of a type whose texts and
list lengths are the same differ only in numbers, which lie at the same places in both.
"""

import struct
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from rosbags.interfaces import Nodetype

from saccade.robot.field_row import Place, all_of

_LITTLE_ENDIAN_CDR = b"\0\1"
_START = 4  # after the encapsulation; alignment counts from there
_CODES = {"bool": "?", "byte": "B", "char": "B", "octet": "B", "float32": "f", "float64": "d"}
_CODES |= {"int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_CODES |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}


class PackedRow:
    """`types` are the field definitions of `rosbags`. Raises `LookupError`, `ValueError` or
    `struct.error` if `like` does not fit them."""

    def __init__(
        self, types: Mapping[str, Any], type_name: str, like: bytes, places: Sequence[Place]
    ) -> None:
        layout = _Layout(types, like)
        layout.walk((Nodetype.NAME, type_name), "")
        if not like.startswith(_LITTLE_ENDIAN_CDR) or layout.at > len(like):  # a writer may pad it
            raise ValueError(type_name)
        wanted = []
        for path, item in places:
            at, code, count = layout.numbers[path]
            wanted.append((at + (item or 0) % count * struct.calcsize(f"<{code}"), code))
        in_order = sorted(set(wanted))
        self._reorder = all_of(itemgetter, [in_order.index(it) for it in wanted])
        self._numbers, self._fixed = _picker(in_order), _picker(layout.fixed)
        self._size, self._like = len(like), self._fixed(like)

    def read(self, data: bytes) -> tuple[float, ...] | None:
        """In the order of `places`. None for a message that is laid out otherwise."""
        if len(data) == self._size and self._fixed(data) == self._like:
            return self._reorder(self._numbers(data))
        return None


class _Layout:
    def __init__(self, types: Mapping[str, Any], data: bytes) -> None:
        self._types, self._data, self.at = types, data, _START
        self.numbers: dict[str, tuple[int, str, int]] = {}  # by path: offset, code and count
        self.fixed = [(0, f"{_START}s")]  # the lengths and the texts

    def walk(self, field: tuple[Nodetype, Any], path: str, count: int = 1) -> None:
        kind, held = field
        if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            self.walk(held[0], path, held[1] if kind == Nodetype.ARRAY else self._length())
        elif kind == Nodetype.NAME:
            for name, inner in self._types[held][1] * min(count, len(self._data)):
                self.walk(inner, f"{path}.{name}".removeprefix("."))
        elif held[0] == "string":
            for _ in range(count):
                length = self._length()
                self.fixed.append((self._take(1, length), f"{length}s"))
        elif count:
            code = _CODES[held[0]]
            self.numbers[path] = self._take(struct.calcsize(f"<{code}"), count), code, count

    def _length(self) -> int:
        self.fixed.append((at := self._take(4, 1), "I"))
        return int(struct.unpack_from("<I", self._data, at)[0])

    def _take(self, size: int, count: int) -> int:
        at = self.at + -(self.at - _START) % size
        self.at = at + size * count
        return at


def _picker(parts: Sequence[tuple[int, str]]) -> Any:
    """`parts` are offsets with their codes, in order."""
    form, end = "<", 0
    for at, code in parts:
        form, end = f"{form}{at - end}x{code}", at + struct.calcsize(f"<{code}")
    return struct.Struct(form).unpack_from
