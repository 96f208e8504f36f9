"""One file of a bag. Its content says what it is, and nothing is ever written beside it."""

import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import zstandard
from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader

from saccade_core.errors import BadInput

MCAP, SQLITE, ZSTD, ROS_1 = b"\x89MCAP0\r\n", b"SQLite format 3\0", b"\x28\xb5\x2f\xfd", b"#ROSBAG"

Record = tuple[str, int, bytes]  # topic, nanoseconds, serialised message


@dataclass(frozen=True)
class BagTopic:
    name: str
    type: str
    serialization: str = "cdr"
    definition: str = ""
    latched: bool = False


def is_latched(offered_qos_profiles: object) -> bool:
    """Whether all its publishers were. rosbag2 has written this as a number and as a word."""
    policies = re.findall(r"durability\W+(\w+)", str(offered_qos_profiles))
    return bool(policies) and all(it.lower() in ("1", "transient_local") for it in policies)


class Storage(Protocol):
    topics: dict[str, BagTopic]
    counts: Counter[str]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In order of time. It raises where the file is damaged."""

    def close(self) -> None: ...


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def open_storage(path: Path, scratch: Path | None) -> Storage:
    """A copy that it needs is made in `scratch`, and has no name there once it is open."""
    head = head_of(path)
    if head.startswith(ROS_1):
        raise BadInput(f"{path} is a ROS 1 bag: convert it with `rosbags-convert` first")
    journal = path.with_name(f"{path.name}-wal")
    unmerged = head.startswith(SQLITE) and journal.is_file() and journal.stat().st_size
    if not (unmerged or head.startswith(ZSTD)):
        return _open_plain(path, head)
    if scratch:
        scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bag-", dir=scratch) as folder:
        copy = Path(folder, path.stem if head.startswith(ZSTD) else path.name)
        if unmerged:  # a recorder that was killed leaves its last messages in the journal
            shutil.copyfile(path, copy)
            shutil.copyfile(journal, f"{copy}-wal")
            with closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA journal_mode = DELETE")
        else:
            with path.open("rb") as packed, copy.open("wb") as plain:
                reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
                shutil.copyfileobj(reader, plain)
        return _open_plain(copy, head_of(copy))


def _open_plain(path: Path, head: bytes) -> Storage:
    own: Storage
    if head.startswith(SQLITE):
        own = SqliteFile(path)
        # rosbag2 would put -shm and -wal files beside a database that is in that journal mode.
        theirs = _by_rosbag2(path, "sqlite3") if head[18:19] == b"\1" else None
    elif head.startswith(MCAP):
        own = mcap = McapFile(path)
        theirs = _by_rosbag2(path, "mcap") if mcap.indexed else None
    else:
        raise ValueError("it is neither MCAP nor sqlite3" if head else "it is empty")
    if not theirs:
        return own
    # The file's own text gives the QoS, in whichever form this rosbag2_py would give it.
    for name in theirs.topics.keys() & own.topics.keys():
        theirs.topics[name] = replace(theirs.topics[name], latched=own.topics[name].latched)
    own.close()
    return theirs


def _by_rosbag2(path: Path, storage_id: str) -> "Rosbag2File | None":
    """None where ROS does not provide it, or its plugin is missing or refuses the file."""
    with suppress(ImportError, RuntimeError):
        return Rosbag2File(path, storage_id)
    return None


class Rosbag2File:
    def __init__(self, path: Path, storage_id: str) -> None:
        import rosbag2_py

        self._reader = rosbag2_py.SequentialReader()
        options = rosbag2_py.StorageOptions(uri=str(path), storage_id=storage_id)
        self._reader.open(options, rosbag2_py.ConverterOptions("", ""))
        definitions = {
            it.topic_type: it.encoded_message_definition
            for it in self._reader.get_all_message_definitions()
        }
        self.topics: dict[str, BagTopic] = {}
        self.counts: Counter[str] = Counter()
        for entry in self._reader.get_metadata().topics_with_message_count:
            it = entry.topic_metadata
            definition = definitions.get(it.type, "")
            self.topics[it.name] = BagTopic(it.name, it.type, it.serialization_format, definition)
            self.counts[it.name] += entry.message_count

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        import rosbag2_py

        self._reader.set_filter(rosbag2_py.StorageFilter(topics=list(topics)))
        self._reader.seek(0)
        while topics and self._reader.has_next():
            topic, data, nanoseconds = self._reader.read_next()
            yield topic, nanoseconds, data

    def close(self) -> None:
        self._reader = None


class SqliteFile:
    def __init__(self, path: Path) -> None:
        address = f"{path.absolute().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._read_catalogue(self._database.execute)
            on_failure.pop_all()

    def _read_catalogue(self, query: Any) -> None:
        definitions = {}
        with suppress(sqlite3.OperationalError):  # they are kept only since Iron
            columns = "topic_type, encoded_message_definition"
            definitions = dict(query(f"SELECT {columns} FROM message_definitions"))
        rows = query("SELECT id, name, type, serialization_format FROM topics").fetchall()
        offers = {}
        with suppress(sqlite3.OperationalError):  # they are kept only since Foxy
            offers = dict(query("SELECT name, offered_qos_profiles FROM topics"))
        self._names = {key: name for key, name, _, _ in rows}
        self.topics = {
            name: BagTopic(
                name, kind, serialization, definitions.get(kind, ""), is_latched(offers.get(name))
            )
            for _, name, kind, serialization in rows
        }
        self.counts: Counter[str] = Counter()
        for key, count in query("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"):
            self.counts[self._names.get(key, "")] += count

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        keys = ",".join(str(int(key)) for key, name in self._names.items() if name in topics)
        rows = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys})"
        for key, nanoseconds, data in self._database.execute(f"{rows} ORDER BY timestamp, id"):
            yield self._names[key], nanoseconds, data

    def close(self) -> None:
        self._database.close()


class McapFile:
    """One without an index, as a killed recorder leaves it, is read in the order of writing."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._schemas: dict[int, Schema] = {}
        self._names: dict[int, str] = {}
        self.topics: dict[str, BagTopic] = {}
        self.counts: Counter[str] = Counter()
        self.indexed = False
        with suppress(Exception):  # a torn file has no summary where its last bytes point
            self.indexed = self._read_summary()
        if not self.indexed:
            with suppress(Exception):  # `records` meets the same damage, and raises
                self.counts = Counter()
                self.counts.update(topic for topic, _, _ in self._scan())

    def _read_summary(self) -> bool:
        summary = SeekingReader(self._file).get_summary()
        if not (summary and summary.statistics and summary.chunk_indexes and summary.channels):
            return False
        self._schemas = dict(summary.schemas)
        for channel in summary.channels.values():
            self._add(channel)
        for key, count in summary.statistics.channel_message_counts.items():
            self.counts[self._names[key]] += count
        return True

    def _add(self, channel: Channel) -> None:
        schema = self._schemas.get(channel.schema_id)
        kind, definition = (schema.name, schema.data) if schema else ("", b"")
        self._names[channel.id] = name = channel.topic
        text = definition.decode(errors="replace")
        latched = is_latched(channel.metadata.get("offered_qos_profiles"))
        self.topics[name] = BagTopic(name, kind, channel.message_encoding, text, latched)

    def _scan(self) -> Iterator[Record]:
        self._file.seek(0)
        for record in StreamReader(self._file, validate_crcs=True).records:
            if isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel):
                self._add(record)
            elif isinstance(record, Message):
                yield self._names[record.channel_id], record.log_time, record.data

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not self.indexed:
            yield from (record for record in self._scan() if record[0] in topics)
            return
        self._file.seek(0)
        reader = SeekingReader(self._file, validate_crcs=True)
        for _, channel, message in reader.iter_messages(frozenset(topics)):
            yield channel.topic, message.log_time, message.data

    def close(self) -> None:
        self._file.close()
