"""Writes one MCAP file of a bag."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from mcap.writer import Writer

from saccade import __version__
from saccade.bag import HEADER_RECORD
from saccade.bag.part import Part, PartSummary, Stored, Stream

CHUNK_BYTES = 1 << 20
DRAFT = ".draft"


class PartWriter:
    """Raises `OSError`."""

    def __init__(self, path: Path, records: Mapping[str, dict[str, str]]) -> None:
        self.path, self.file = path, path.open("xb")
        self.summary = PartSummary(path.name)
        self.unflushed_bytes = 0
        self._channels: dict[Stream, int] = {}
        self._mcap = Writer(self.file, chunk_size=sys.maxsize)  # `flush` ends a chunk
        self._mcap.start(profile="ros2", library=f"saccade {__version__}")
        for name, values in records.items():
            self.note(name, values)

    def note(self, name: str, values: dict[str, str]) -> None:
        """Writes a metadata record, unless there is one of that name."""
        if name not in self.summary.records:
            self._mcap.add_metadata(name, values)
            self.summary.records.add(name)

    def add(self, stored: Stored) -> None:
        stream, summary = stored.stream, self.summary
        if stream not in self._channels:
            schema = self._mcap.register_schema(stream.ros_type, "ros2msg", stream.definition)
            about = {"offered_qos_profiles": stream.qos, "topic_type_hash": stream.type_hash}
            self._channels[stream] = self._mcap.register_channel(stream.topic, "cdr", schema, about)
        self._mcap.add_message(self._channels[stream], stored.log_ns, stored.data, stored.first_ns)
        summary.first_ns, summary.last_ns = summary.first_ns or stored.log_ns, stored.log_ns
        summary.counts[stream] += 1
        self.unflushed_bytes += len(stored.data)

    def flush(self) -> None:
        self._mcap.flush()
        self.unflushed_bytes = 0

    def finish(self, *, durable: bool = False) -> None:
        with self.file:
            self._mcap.finish()
            if durable:
                self.file.flush()
                os.fsync(self.file.fileno())


def rewrite(path: Path, kept: Callable[[str], bool], **header: str) -> None:
    """Replaces a file, all at once, with a finished one of the topics that are kept."""
    part, draft = Part(path), path.with_name(DRAFT)
    draft.unlink(missing_ok=True)
    try:
        writer = PartWriter(draft, part.records | {HEADER_RECORD: part.header | header})
        with writer.file:
            for stored in part.messages(kept):
                writer.add(stored)
                if writer.unflushed_bytes > CHUNK_BYTES:
                    writer.flush()
            for name, values in part.records.items():
                writer.note(name, values)
            writer.finish(durable=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
