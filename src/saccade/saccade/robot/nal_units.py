"""What the headers of H.264 and H.265 packets say about their place in the stream.

FFmpeg's H.264 decoder covers up a lost frame without a sign, so the frames are counted here.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_START_CODE = re.compile(b"\0\0\1(?=[\0-\x7f].)", re.DOTALL)
_HEADER_BYTES = 1024  # enough for a sequence parameter set with all its scaling lists
_SLICE, _IDR, _SEI, _SPS, _PPS = 1, 5, 6, 7, 8  # H.264's table 7-1
_RECOVERY_POINT, _INTRA = 6, 2  # a type of SEI message, and one of slice
_HIGH_PROFILES = frozenset({44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244})
_H265_KEYS, _H265_IDRS, _H265_FIRST_PARAMETERS = range(16, 24), (19, 20), 32  # H.265's table 7-1
_LEAST_CYCLE = 16  # in either codec, the frames after which a counter may repeat


class PacketPlace(NamedTuple):
    """Of a packet with a picture."""

    is_entry: bool  # decoding can begin here
    follows: bool  # by its number, it comes after the last one
    least_hidden: float  # the fewest lost frames that could spoil it, and its number still follow
    is_gradual: bool = False  # from this entry on, the picture is renewed a strip at a time


_FRESH_START = PacketPlace(is_entry=True, follows=True, least_hidden=math.inf)


class H264Places:
    """Section 7.3 of the standard, as far as `frame_num`."""

    def __init__(self) -> None:
        self._sequences: dict[int, tuple[int, int]] = {}  # the bits before frame_num, and its own
        self._sequence_of: dict[int, int] = {}  # each picture parameter set's
        self._reference = 0  # the number of the last frame that others may depend on

    def place(self, data: bytes) -> PacketPlace | None:
        """None if it has no picture. Raises `ValueError` for a header that is cut short."""
        recovers = False
        for unit in _units(data):
            kind, bits = unit[0] & 31, _Bits(unit[1:])
            if kind == _SPS:
                self._read_sequence(bits)
            elif kind == _PPS:
                own = bits.number()
                self._sequence_of[own] = bits.number()
            elif kind == _SEI:
                recovers |= _has_recovery_point(bits)
            elif kind in (_SLICE, _IDR):
                return self._read_slice(bits, kind == _IDR, recovers, is_reference=unit[0] >= 32)
        return None

    def _read_sequence(self, bits: "_Bits") -> None:
        profile, own, has_planes = bits.take(24) >> 16, bits.number(), 0
        if profile in _HIGH_PROFILES:
            is_444 = bits.number() == 3
            has_planes = bits.take(is_444)
            _depths_and_bypass = bits.number(), bits.number(), bits.take(1)
            for index in range((12 if is_444 else 8) * bits.take(1)):
                if bits.take(1):
                    _skip_scaling_list(bits, 16 if index < 6 else 64)
        self._sequences[own] = 2 * has_planes, bits.number() + 4

    def _read_slice(
        self, bits: "_Bits", is_idr: bool, recovers: bool, *, is_reference: bool
    ) -> PacketPlace:
        first_block, slice_type, parameters = bits.number(), bits.number(), bits.number()
        if not (sequence := self._sequences.get(self._sequence_of.get(parameters, -1))):
            return PacketPlace(is_entry=False, follows=False, least_hidden=1)
        before, width = sequence
        bits.take(before)
        number = bits.take(width)
        step = (number - self._reference) % (1 << width)
        if is_reference:
            self._reference = number
        follows = step == 1 or (step == 0 and first_block > 0)  # a later slice of the same frame
        if is_idr:
            return _FRESH_START
        return PacketPlace(
            recovers, follows, number or 1 << width, is_gradual=slice_type % 5 != _INTRA
        )


class H265Places:
    """Each picture lists those that it needs, and the decoder refuses it if one is missing."""

    def __init__(self) -> None:
        self._since_key = 0

    def place(self, data: bytes) -> PacketPlace | None:
        for unit in _units(data):
            if (kind := unit[0] >> 1) < _H265_FIRST_PARAMETERS:
                self._since_key = 0 if kind in _H265_KEYS else self._since_key + 1
                if kind in _H265_IDRS:
                    return _FRESH_START
                hidden = self._since_key % _LEAST_CYCLE or _LEAST_CYCLE
                return PacketPlace(kind in _H265_KEYS, follows=True, least_hidden=hidden)
        return None


def _units(data: bytes) -> Iterator[bytes]:
    """The beginning of each, without the bytes that keep start codes out of it."""
    for found in _START_CODE.finditer(data):
        unit = data[found.end() : found.end() + _HEADER_BYTES]
        yield (unit[:1] + unit[1:].partition(b"\0\0\1")[0]).replace(b"\0\0\3", b"\0\0")


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self.left = int.from_bytes(data), 8 * len(data)

    def take(self, count: int) -> int:
        if count > self.left:
            raise ValueError("a header is cut short")
        self.left -= count
        taken = self._value >> self.left
        self._value -= taken << self.left
        return taken

    def number(self) -> int:
        """In the Exp-Golomb code."""
        return self.take(2 * (self.left - self._value.bit_length()) + 1) - 1


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.number()
        if not (scale := (scale + (code + 1) // 2 * (1 if code % 2 else -1)) % 256):
            return


def _has_recovery_point(bits: _Bits) -> bool:
    """It marks where decoding can begin, in a stream that has few IDR pictures or none."""
    while bits.left >= 24:
        if bits.take(8) == _RECOVERY_POINT:
            return True
        if (size := bits.take(8)) == 255:
            break
        bits.take(min(8 * size, bits.left))
    return False
