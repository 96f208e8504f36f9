"""Writes one MCAP file of a bag."""

import re
import sys
from collections.abc import Mapping
from typing import BinaryIO

from mcap.writer import Writer

from saccade import __version__
from saccade.bag.storage import FileSummary, Stored, Stream

CHUNK_BYTES = 1 << 20
_IDL = re.compile(rb"^\s*module\s+\w+\s*\{", re.MULTILINE)


class McapWriter:
    """Raises `OSError`."""

    def __init__(self, file: BinaryIO, name: str, records: Mapping[str, dict[str, str]]) -> None:
        self.file, self.summary = file, FileSummary(name)
        self.unflushed_bytes = 0
        self._channels: dict[Stream, int] = {}
        self._mcap = Writer(self.file, chunk_size=sys.maxsize)  # `flush` ends a chunk
        self._mcap.start(profile="ros2", library=f"saccade {__version__}")
        for record in records.items():
            self.note(*record)

    def note(self, name: str, values: dict[str, str]) -> None:
        """Writes a metadata record, unless there is one of that name."""
        if name not in self.summary.records:
            self._mcap.add_metadata(name, values)
            self.summary.records.add(name)

    def add(self, stored: Stored) -> None:
        stream = stored.stream
        if stream not in self._channels:
            form = "ros2idl" if _IDL.search(stream.definition) else "ros2msg"
            schema = self._mcap.register_schema(stream.ros_type, form, stream.definition)
            about = {"offered_qos_profiles": stream.qos, "topic_type_hash": stream.type_hash}
            self._channels[stream] = self._mcap.register_channel(stream.topic, "cdr", schema, about)
        self._mcap.add_message(self._channels[stream], stored.log_ns, stored.data, stored.first_ns)
        self.summary.add(stored)
        self.unflushed_bytes += len(stored.data)

    def flush(self) -> None:
        self._mcap.flush()
        self.unflushed_bytes = 0

    def finish(self) -> None:
        """Writes the index. The file stays open."""
        self._mcap.finish()
