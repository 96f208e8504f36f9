"""Reads an MCAP file: finished, still being written, or left by a recorder that was killed.

The `mcap` library parses the records, but this module steps from one to the next. The library's
own readers cannot skip a chunk of a file that has no index yet, and cannot read a file's totals
without its whole index.
"""

import contextlib
import io
import math
import struct
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, ChunkIndex, Metadata, MetadataIndex, Schema, Statistics
from mcap.stream_reader import get_chunk_data_stream

from saccade.bag.storage import FileSummary, Stored, Stream
from saccade.bag.storage.order import sorts_by_time

MAGIC = b"\x89MCAP0\r\n"

_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_INDEX = struct.Struct("<HI")  # channel, and the length of its entries
_ENTRY = struct.Struct("<QQ")  # log time, offset in the chunk
_SPAN = struct.Struct("<QQ")  # a chunk starts with its first and last log time
_FOOTER = struct.Struct("<BQQQI8s")  # opcode, length, summary start, offsets start, CRC, magic

Wanted = Callable[[str], bool]  # of a topic
_Place = tuple[int, int, int]  # a record's opcode, and the start and length of its content


class McapFile:
    """Where it is damaged, it raises whatever `mcap`, `struct` or the decompressor does."""

    def __init__(self, path: Path) -> None:
        self._name, self._file = path.name, path.open("rb")
        self.metadata: dict[str, dict[str, str]] = {}  # the records that have been passed so far
        self._schemas: dict[int, Schema] = {}
        self._streams: dict[int, Stream] = {}
        self.has_magic = MAGIC.startswith(self._file.read(len(MAGIC)))
        self._summary_start = _summary_start(self._file)
        self.finished = self._summary_start is not None

    def close(self) -> None:
        self._file.close()

    def read_leading_metadata(self) -> None:
        """Adds the records that come before any message to `metadata`."""
        for opcode, start, length in self._walk():
            if opcode not in (Opcode.HEADER, Opcode.METADATA):
                return
            self._declare(opcode, self._read(start, length))

    def indexed_summary(self) -> FileSummary | None:
        """None if the file has no index, and so must be read through."""
        data = self._read(self._summary_start, -1) if self._summary_start else b""
        summary, totals, has_chunks = FileSummary(self._name), None, False
        for opcode, start, end in _split(data[: -_FOOTER.size]):
            if opcode == Opcode.CHUNK_INDEX:
                has_chunks = True
            elif opcode == Opcode.STATISTICS:
                totals = _parse(Statistics, data[start:end])
            elif opcode == Opcode.METADATA_INDEX:
                summary.records.add(_parse(MetadataIndex, data[start:end]).name)
            else:
                self._declare(opcode, data[start:end])
        if not (totals and has_chunks and self._streams):
            return None
        summary.first_ns, summary.last_ns = totals.message_start_time, totals.message_end_time
        for channel, count in totals.channel_message_counts.items():
            summary.counts[self._streams[channel]] += count
        return summary

    def summary(self) -> FileSummary:
        if summary := self.indexed_summary():
            return summary
        summary = FileSummary(self._name)
        for stored in self.as_written(lambda topic: True):
            summary.add(stored)
        summary.records.update(self.metadata)
        return summary

    @cached_property
    def index(self) -> FileSummary | None:
        """None too if it is damaged: the messages may still be whole."""
        with contextlib.suppress(Exception):
            return self.indexed_summary()
        return None

    @cached_property
    def counts(self) -> Counter[Stream]:
        counts = Counter(self.index.counts if self.index else ())
        if not self.index:
            with contextlib.suppress(Exception):  # `messages` meets the same damage, and raises
                counts.update(stored.stream for stored in self.as_written(lambda topic: True))
        return Counter({stream: counts[stream] for stream in self._streams.values()})

    @cached_property
    def sorts(self) -> bool:
        """Only a file with an index can be sorted."""
        if not self.index:
            return False
        with contextlib.suppress(Exception):  # `messages` meets the same damage, and raises
            return sorts_by_time(self._stamps())
        return False

    def _stamps(self) -> Iterator[tuple[int, int]]:
        """Each message's channel and time, as written. Chunks that have an index stay packed."""
        entries: list[tuple[int, int, int]] = []
        indexed = False
        for opcode, start, length in self._walk():
            if opcode == Opcode.MESSAGE_INDEX:
                (channel, listed), indexed = _entries(self._read(start, length), 0), True
                entries += [(offset, channel, log_ns) for log_ns, offset in listed]
            elif entries:
                yield from (it[1:] for it in sorted(entries))
                entries = []
        if not indexed:
            channels = {stream: key for key, stream in self._streams.items()}
            yield from ((channels[it.stream], it.log_ns) for it in self.as_written(bool))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        if not self.sorts:
            yield from self.as_written(topics.__contains__)
            if not self.finished:
                raise EOFError
            return
        chunks = (it for it in self._chunks() if self._holds(it, dict.fromkeys(topics, 0)))
        yield from _merged(chunks, lambda it: self._unpack(_place_of(it), topics.__contains__))

    def outline(self, from_ns: Mapping[str, int]) -> Iterator[Stored]:
        def read(chunk: ChunkIndex) -> list[Stored]:
            if self._holds(chunk, from_ns):
                return self._unpack(_place_of(chunk), bool)
            return self._listed(chunk)

        if self.sorts:
            return _merged(self._chunks(), read)
        return self.messages({it.topic for it in self.counts})

    def _chunks(self) -> Iterator[ChunkIndex]:
        """By their first stamps."""
        data = self._read(self._summary_start or 0, -1)[: -_FOOTER.size]
        found = (data[start:end] for kind, start, end in _split(data) if kind == Opcode.CHUNK_INDEX)
        ordered = sorted(found, key=lambda it: int.from_bytes(it[:8], "little"))
        return (_parse(ChunkIndex, it) for it in ordered)

    def _holds(self, chunk: ChunkIndex, from_ns: Mapping[str, int]) -> bool:
        """Whether it may have a message of these topics, from these stamps on."""
        topics = (self._streams[channel].topic for channel in chunk.message_index_offsets)
        wanted = any(from_ns.get(it, math.inf) <= chunk.message_end_time for it in topics)
        return wanted or not chunk.message_index_offsets

    def _listed(self, chunk: ChunkIndex) -> list[Stored]:
        """Its messages without their data."""
        data = self._read(chunk.chunk_start_offset + chunk.chunk_length, chunk.message_index_length)
        found = []
        for _, start, _ in _split(data):
            channel, entries = _entries(data, start)
            stream = self._streams[channel]
            found += [Stored(stream, log_ns, log_ns, b"") for log_ns, _ in entries]
        return found

    def as_written(self, wanted: Wanted, after_ns: int = 0) -> Iterator[Stored]:
        """It opens only the chunks that hold a wanted topic and end after that stamp. An unfinished
        file ends with its last whole chunk."""
        blocks = self._blocks()
        skipped: list[_Place] = []
        for place, channels in blocks:
            known = channels and channels <= self._streams.keys()
            if known and (
                not any(wanted(self._streams[it].topic) for it in channels)
                or (after_ns and _SPAN.unpack(self._read(place[1], _SPAN.size))[1] <= after_ns)
            ):
                skipped = [place]  # it may end with the declaration of the next one's topic
                continue
            try:
                for earlier in () if known else skipped:
                    self._unpack(earlier, wanted)
                found, skipped = self._unpack(place, wanted), []
            except Exception:
                if self.finished or next(blocks, None):
                    raise
                return  # the power failed while it was on its way to the disk
            yield from found

    def _blocks(self) -> Iterator[tuple[_Place, set[int]]]:
        """Each chunk, with its channels if its index is whole, and each message outside one."""
        block: _Place | None = None
        channels: set[int] = set()
        for opcode, start, length in self._walk():
            if opcode == Opcode.MESSAGE_INDEX:
                channels.add(int.from_bytes(self._read(start, 2), "little"))
                continue
            if block:
                yield block, channels
            block, channels = None, set()
            if opcode in (Opcode.CHUNK, Opcode.MESSAGE):
                block = opcode, start, length
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA):
                self._declare(opcode, self._read(start, length))
            elif opcode == Opcode.DATA_END:
                return
        if self.finished:
            raise ValueError("a record has a wrong length")
        if block:
            yield block, set()

    def _unpack(self, block: _Place, wanted: Wanted) -> list[Stored]:
        kind, at, length = block
        if kind == Opcode.CHUNK:
            chunk = _parse(Chunk, self._read(at, length))
            stream, size = get_chunk_data_stream(chunk, validate_crc=True)
            data = stream.read(size)
        else:
            data = self._read(at - _RECORD.size, _RECORD.size + length)
        found, message = [], int(Opcode.MESSAGE)
        for opcode, start, end in _split(data):
            if opcode == message:
                channel, _, log_ns, first_ns = _MESSAGE.unpack_from(data, start)
                if wanted((on := self._streams[channel]).topic):
                    found.append(Stored(on, log_ns, first_ns, data[start + _MESSAGE.size : end]))
            else:
                self._declare(opcode, data[start:end])
        return found

    def _declare(self, opcode: int, data: bytes) -> None:
        if opcode == Opcode.METADATA:
            record = _parse(Metadata, data)
            self.metadata[record.name] = record.metadata
        elif opcode == Opcode.SCHEMA:
            schema = _parse(Schema, data)
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            it = _parse(Channel, data)
            schema = self._schemas.get(it.schema_id) or Schema(0, b"", "", "")
            type_hash = it.metadata.get("topic_type_hash", "")
            qos = it.metadata.get("offered_qos_profiles", "")
            stream = Stream(it.topic, schema.name, schema.data, type_hash, qos, it.message_encoding)
            self._streams[it.id] = _shared(stream)

    def _walk(self) -> Iterator[_Place]:
        """Each whole record. A power cut may leave zeros in place of the last ones."""
        size, start = self._file.seek(0, io.SEEK_END), len(MAGIC) + _RECORD.size
        while start <= size:
            opcode, length = _RECORD.unpack(self._read(start - _RECORD.size, _RECORD.size))
            if not opcode or start + length > size:
                return
            yield opcode, start, length
            start += length + _RECORD.size

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)


def _merged(
    chunks: Iterable[ChunkIndex], read: Callable[[ChunkIndex], list[Stored]]
) -> Iterator[Stored]:
    """By their stamps. It holds only what overlaps the next chunk in time."""
    stamp = attrgetter("log_ns")
    waiting: list[Stored] = []
    for chunk in chunks:
        earlier = bisect_left(waiting, chunk.message_start_time, key=stamp)
        yield from waiting[:earlier]
        del waiting[:earlier]
        waiting += read(chunk)
        waiting.sort(key=stamp)
    yield from waiting


def _place_of(chunk: ChunkIndex) -> _Place:
    return Opcode.CHUNK, chunk.chunk_start_offset + _RECORD.size, chunk.chunk_length - _RECORD.size


def _entries(data: bytes, start: int) -> tuple[int, Iterator[tuple[int, int]]]:
    """Of a message index: its channel, and the stamp and offset of each message."""
    channel, size = _INDEX.unpack_from(data, start)
    return channel, _ENTRY.iter_unpack(data[start + _INDEX.size : start + _INDEX.size + size])


def _summary_start(file: BinaryIO) -> int | None:
    """None if the file has no footer, and so was never finished."""
    if file.seek(0, io.SEEK_END) < len(MAGIC) + _FOOTER.size:
        return None
    file.seek(-_FOOTER.size, io.SEEK_END)
    opcode, _, start, _, _, magic = _FOOTER.unpack(file.read(_FOOTER.size))
    return start if (opcode, magic) == (Opcode.FOOTER, MAGIC) else None


@lru_cache(maxsize=256)
def _shared(stream: Stream) -> Stream:
    """The summaries of a thousand files then hold one copy of each definition."""
    return stream


def _split(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The opcode, start and end of each record."""
    end = 0
    while end < len(data):
        opcode, length = _RECORD.unpack_from(data, end)
        start = end + _RECORD.size
        end = start + length
        yield opcode, start, end


def _parse(record: Any, data: bytes) -> Any:
    return record.read(ReadDataStream(io.BytesIO(data)))
