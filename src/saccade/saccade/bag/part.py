"""Reads one MCAP file of a bag.

The `mcap` library's readers want either the index at the file's end, which a file that is being
written lacks, or an object for every message. This walks the records, and opens only those chunks
that hold a wanted topic.
"""

import contextlib
import io
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Metadata, MetadataIndex, Schema, Statistics
from mcap.stream_reader import get_chunk_data_stream

from saccade.bag import HEADER_RECORD
from saccade_core.errors import BadInput

MAGIC = b"\x89MCAP0\r\n"
NOT_OURS = "It needs a bag of `saccade run`"

_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_FOOTER = struct.Struct("<BQQQI8s")  # opcode, length, summary start, offsets start, CRC, magic


class Stream(NamedTuple):
    """A topic, as a file declares it."""

    topic: str  # absolute
    ros_type: str
    definition: bytes
    type_hash: str
    qos: str


class Stored(NamedTuple):
    stream: Stream
    log_ns: int
    first_ns: int  # earlier than `log_ns` if it is a state that a new part repeats
    data: bytes


@dataclass
class PartSummary:
    name: str
    first_ns: int = 0
    last_ns: int = 0
    counts: Counter[Stream] = field(default_factory=Counter)
    records: set[str] = field(default_factory=set)  # the names of its metadata records


class Part:
    """Raises `BadInput` if it cannot be read, is no MCAP file or is damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records: dict[str, dict[str, str]] = {}  # those that have been passed so far
        self._streams: dict[int, Stream] = {}
        self._schemas: dict[int, Schema] = {}
        with self._opened() as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise BadInput(f"{path}: is no MCAP file. {NOT_OURS}")
            self.finished = _footer(file) is not None
            for opcode, start, length in _walk(file):
                if opcode == Opcode.METADATA:
                    self._note(_read(file, start, length))
                elif opcode != Opcode.HEADER:
                    break

    @property
    def header(self) -> dict[str, str]:
        """Empty if the file is not ours."""
        return self.records.get(HEADER_RECORD, {})

    def messages(self, wanted: Callable[[str], bool]) -> Iterator[Stored]:
        """In the order of recording. An unfinished file ends with its last whole chunk."""
        with self._opened() as file:
            chunks = self._chunks(file)
            skipped: list[tuple[int, int]] = []
            for place, channels in chunks:
                known = channels and channels <= self._streams.keys()
                if known and not any(wanted(self._streams[it].topic) for it in channels):
                    skipped = [place]  # it may end with the declaration of the next one's topic
                    continue
                try:
                    for earlier in () if known else skipped:
                        self._unpack(_read(file, *earlier), wanted)
                    found, skipped = self._unpack(_read(file, *place), wanted), []
                except Exception:  # of mcap, struct or the decompressor
                    if self.finished or next(chunks, None):
                        raise
                    return  # the power failed while it was on its way to the disk
                yield from found

    def _chunks(self, file: BinaryIO) -> Iterator[tuple[tuple[int, int], set[int]]]:
        """Each one's place, and its channels if its index is whole."""
        place: tuple[int, int] | None = None
        channels: set[int] = set()
        for opcode, start, length in _walk(file):
            if opcode == Opcode.MESSAGE_INDEX:
                channels.add(int.from_bytes(_read(file, start, 2), "little"))
                continue
            if place:
                yield place, channels
            place, channels = (start, length) if opcode == Opcode.CHUNK else None, set()
            if opcode == Opcode.METADATA:
                self._note(_read(file, start, length))
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
                _declare(opcode, _read(file, start, length), self._schemas, self._streams)
            elif opcode == Opcode.MESSAGE:
                raise ValueError("its messages are not in chunks")
            elif opcode == Opcode.DATA_END:
                return
        if self.finished:
            raise ValueError("a record has a wrong length")
        if place:
            yield place, set()

    def _unpack(self, chunk: bytes, wanted: Callable[[str], bool]) -> list[Stored]:
        stream, size = get_chunk_data_stream(_parse(Chunk, chunk), validate_crc=True)
        data, found = stream.read(size), []
        for opcode, start, end in _split(data):
            if opcode == Opcode.MESSAGE:
                channel, _, log_ns, first_ns = _MESSAGE.unpack_from(data, start)
                if wanted((on := self._streams[channel]).topic):
                    found.append(Stored(on, log_ns, first_ns, data[start + _MESSAGE.size : end]))
            else:
                _declare(opcode, data[start:end], self._schemas, self._streams)
        return found

    def _note(self, data: bytes) -> None:
        record = _parse(Metadata, data)
        self.records[record.name] = record.metadata

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with _blamed(self.path), self.path.open("rb") as file:
            yield file


def number_of(path: Path) -> int:
    number = re.search(r"_(\d+)$", path.stem)
    return int(number[1]) if number else 0


def summary_of(path: Path) -> PartSummary:
    """From its index; an unfinished file is read through. Raises `BadInput`."""
    with _blamed(path):
        found = path.stat()
        return _summary(path, (found.st_ino, found.st_size, found.st_mtime_ns))


@lru_cache(maxsize=4096)
def _summary(path: Path, stamp: object) -> PartSummary:
    summary = PartSummary(path.name)
    with path.open("rb") as file:
        start = _footer(file)
        data = _read(file, start, -1)[: -_FOOTER.size] if start else b""
    schemas: dict[int, Schema] = {}
    streams: dict[int, Stream] = {}
    for opcode, start, end in _split(data):
        if opcode == Opcode.STATISTICS:
            totals = _parse(Statistics, data[start:end])
            summary.first_ns, summary.last_ns = totals.message_start_time, totals.message_end_time
            summary.counts.update({streams[c]: n for c, n in totals.channel_message_counts.items()})
        elif opcode == Opcode.METADATA_INDEX:
            summary.records.add(_parse(MetadataIndex, data[start:end]).name)
        elif opcode != Opcode.CHUNK_INDEX:
            _declare(opcode, data[start:end], schemas, streams)
    if not data:
        part = Part(path)
        for stored in part.messages(lambda topic: True):
            summary.first_ns, summary.last_ns = summary.first_ns or stored.log_ns, stored.log_ns
            summary.counts[stored.stream] += 1
        summary.records.update(part.records)
    return summary


@contextlib.contextmanager
def _blamed(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except Exception as error:  # of mcap, struct or the decompressor
        raise BadInput(f"{path}: is damaged: {error}") from None


def _declare(
    opcode: int, data: bytes, schemas: dict[int, Schema], streams: dict[int, Stream]
) -> None:
    if opcode == Opcode.SCHEMA:
        schema = _parse(Schema, data)
        schemas[schema.id] = schema
    elif opcode == Opcode.CHANNEL:
        channel = _parse(Channel, data)
        schema = schemas.get(channel.schema_id) or Schema(0, b"", "", "")
        about = (channel.metadata.get(it, "") for it in ("topic_type_hash", "offered_qos_profiles"))
        streams[channel.id] = _shared(Stream(channel.topic, schema.name, schema.data, *about))


@lru_cache(maxsize=256)
def _shared(stream: Stream) -> Stream:
    """The summaries of a thousand parts then hold one copy of each definition."""
    return stream


def _footer(file: BinaryIO) -> int | None:
    """Where the summary starts, if the file was finished."""
    size = file.seek(0, io.SEEK_END)
    if size < len(MAGIC) + _FOOTER.size:
        return None
    opcode, _, start, _, _, magic = _FOOTER.unpack(_read(file, size - _FOOTER.size, _FOOTER.size))
    return start if (opcode, magic) == (Opcode.FOOTER, MAGIC) else None


def _walk(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """The opcode, start and length of each whole record. A power cut may leave zeros instead."""
    size, start = file.seek(0, io.SEEK_END), len(MAGIC) + _RECORD.size
    while start <= size:
        opcode, length = _RECORD.unpack(_read(file, start - _RECORD.size, _RECORD.size))
        if not opcode or start + length > size:
            return
        yield opcode, start, length
        start += length + _RECORD.size


def _split(data: bytes) -> Iterator[tuple[int, int, int]]:
    end = 0
    while end < len(data):
        opcode, length = _RECORD.unpack_from(data, end)
        start = end + _RECORD.size
        end = start + length
        yield opcode, start, end


def _read(file: BinaryIO, start: int, length: int) -> bytes:
    file.seek(start)
    return file.read(length)


def _parse(record: Any, data: bytes) -> Any:
    return record.read(ReadDataStream(io.BytesIO(data)))
