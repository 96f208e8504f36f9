"""Reads a ROS 1 `.bag` file: finished, or left by a recorder that was killed."""

import heapq
import io
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import (
    Header,
    IndexData,
    RecordType,
    decompressors,
    read_bytes,
    read_uint32,
)
from rosbags.typesys.msg import normalize_msgtype

from saccade.bag.storage import ROS_1_FORM, Stored, Stream
from saccade.bag.storage.order import sorts_by_time

MAGIC, VERSION = b"#ROSBAG", b"#ROSBAG V2.0\n"


class Ros1File:
    """`rosbags` reads it by its index. Without one, or out of time's order, it is walked."""

    def __init__(self, path: Path) -> None:
        self._streams: dict[int, Stream] = {}  # by connection: each publisher of a topic has one
        self._latched: defaultdict[str, set[bool]] = defaultdict(set)
        self._indexed: Reader | None = None
        self._file = path.open("rb")
        try:
            self._indexed = self._open_index(path)
            self.counts = self._count()
        except BaseException:
            self.close()
            raise

    def _open_index(self, path: Path) -> Reader | None:
        if self._file.read(len(VERSION)) != VERSION:
            raise ValueError("only version 2.0 of ROS 1's format is read: run `rosbag fix`")
        if Header.read(self._file, RecordType.BAGHEADER).get("encryptor"):
            raise ValueError("it is encrypted: run `rosbag decrypt`")
        with suppress(ReaderError, AssertionError):
            (reader := Reader(path)).open()
            return reader
        return None

    def _count(self) -> Counter[Stream]:
        counts: Counter[int] = Counter()
        for it in self._indexed.connections if self._indexed else ():
            latched = bool(getattr(it.ext, "latching", 0))
            self._declare(it.id, it.topic, it.msgtype, it.msgdef.data.encode(), latched)
            counts[it.id] = it.msgcount
        if not self._indexed:
            with suppress(Exception):  # `messages` meets the same damage, and raises
                counts.update(key for key, _, _ in self._as_written())
        by_stream: Counter[Stream] = Counter()
        for key, stream in self._streams.items():
            qos = "durability: transient_local" * all(self._latched[stream.topic])
            self._streams[key] = stream._replace(qos=qos)
            by_stream[self._streams[key]] += counts[key]
        return by_stream

    def _declare(self, key: int, topic: str, kind: str, definition: bytes, latched: bool) -> None:
        if key not in self._streams:
            topic = "/" + topic.strip("/")  # `rosbag record scan` stores the name as it was typed
            kind = normalize_msgtype(kind)
            self._streams[key] = Stream(topic, kind, definition, serialization=ROS_1_FORM)
            self._latched[topic].add(latched)

    @cached_property
    def _sorts(self) -> bool:
        indexes = self._indexed.indexes if self._indexed else {}
        numbers = {topic: number for number, topic in enumerate(self._latched)}
        written = sorted(
            (it.chunk_pos, it.offset, numbers[self._streams[key].topic], it.time)
            for key, index in indexes.items()
            for it in index
        )
        return sorts_by_time(it[2:] for it in written)

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        keys = {key for key, it in self._streams.items() if it.topic in topics}
        if self._indexed and self._sorts:
            wanted = [it for it in self._indexed.connections if it.id in keys]
            for connection, ns, data in self._indexed.messages(wanted) if wanted else ():
                yield Stored(self._streams[connection.id], ns, ns, data)
            return
        for key, ns, data in self._as_written():
            if key in keys:
                yield Stored(self._streams[key], ns, ns, data)
        if not self._indexed:
            raise EOFError("it has no index")

    def outline(self, from_ns: Mapping[str, int]) -> Iterator[Stored]:
        if not (self._indexed and self._sorts):
            return self.messages(self._latched)
        starts = {key: from_ns.get(it.topic, math.inf) for key, it in self._streams.items()}
        wanted = [it for it in self._indexed.connections if starts[it.id] < math.inf]
        start_ns = min(from_ns.values(), default=0)
        read = self._indexed.messages(wanted, start=start_ns) if wanted else ()
        listed = (
            self._listed(key, index, start_ns if starts[key] < math.inf else math.inf)
            for key, index in self._indexed.indexes.items()
        )
        whole = (Stored(self._streams[it.id], ns, ns, data) for it, ns, data in read)
        return heapq.merge(whole, *listed, key=attrgetter("log_ns"))

    def _listed(self, key: int, index: Iterable[IndexData], end_ns: float) -> Iterator[Stored]:
        stream = self._streams[key]
        return (Stored(stream, it.time, it.time, b"") for it in index if it.time < end_ns)

    def _as_written(self) -> Iterator[tuple[int, int, bytes]]:
        self._file.seek(len(VERSION))
        return self._walk(self._file)

    def _walk(self, source: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        """A chunk that was never closed states a size of 0, and its records follow it."""
        while source.read(1):
            source.seek(-1, io.SEEK_CUR)
            header = Header.read(source)
            kind, data = header.get_uint8("op"), read_bytes(source, read_uint32(source))
            if kind == RecordType.MSGDATA:
                yield header.get_uint32("conn"), header.get_time("time"), data
            elif kind == RecordType.CHUNK:
                unpack = decompressors[header.get_string("compression")]
                yield from self._walk(io.BytesIO(unpack(data)))
            elif kind == RecordType.CONNECTION:
                about = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
                named = header.get_uint32("conn"), header.get_string("topic")
                typed = about.get_string("type"), about["message_definition"]
                self._declare(*named, *typed, about.get("latching") == b"1")

    def close(self) -> None:
        self._file.close()
        if self._indexed:
            self._indexed.close()
            self._indexed = None
