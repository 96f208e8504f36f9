"""Opens one file of a bag. Its content says what it is, and nothing is ever written beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from saccade.bag.storage import StorageFile, Stored
from saccade.bag.storage.mcap_file import MAGIC as MCAP
from saccade.bag.storage.mcap_file import McapFile
from saccade.bag.storage.ros1_file import MAGIC as ROS_1
from saccade.bag.storage.ros1_file import Ros1File
from saccade.bag.storage.sqlite_file import MAGIC as SQLITE
from saccade.bag.storage.sqlite_file import SqliteFile

ZSTD = b"\x28\xb5\x2f\xfd"
HEADS = (MCAP, SQLITE, ROS_1, ZSTD)  # what a file of a bag starts with


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def open_storage(
    path: Path, scratch: Path | None, sorts: dict[Path, bool] | None = None
) -> StorageFile:
    """A copy that it needs is made in `scratch`, and has no name there once it is open.

    Choosing a file's order is slow, so that is done at its first opening, and kept in `sorts`.
    """
    head, sorts = head_of(path), {} if sorts is None else sorts
    journal = path.with_name(f"{path.name}-wal")
    unmerged = head.startswith(SQLITE) and journal.is_file() and journal.stat().st_size
    if not (unmerged or head.startswith(ZSTD)):
        return _open_plain(path, head, sorts, path)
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
        return _open_plain(copy, head_of(copy), sorts, path)


def _open_plain(path: Path, head: bytes, sorts: dict[Path, bool], original: Path) -> StorageFile:
    if head.startswith(ROS_1):
        return Ros1File(path)
    own: SqliteFile | McapFile
    if head.startswith(SQLITE):
        own = SqliteFile(path)
        # rosbag2 would put -shm and -wal files beside a database that is in WAL mode.
        plugin = "sqlite3" if head[18:19] == b"\1" else ""
    elif head.startswith(MCAP):
        own = McapFile(path)
        plugin = "mcap" if own.index else ""
    else:
        raise ValueError(
            "it is neither MCAP nor sqlite3, nor a ROS 1 bag" if head else "it is empty"
        )
    if original not in sorts:
        sorts[original] = own.sorts
    own.sorts = sorts[original]
    if plugin:
        # ROS lacks it, its plugin refuses the file, or its bindings a name that is not UTF-8.
        with suppress(ImportError, RuntimeError, TypeError):
            return Rosbag2File(path, plugin, own)
    return own


class Rosbag2File:
    """Reads the messages with `rosbag2_py`. Our own reader finds the topics, and reads a file
    that must not be sorted, as `rosbag2_py` would."""

    def __init__(self, path: Path, plugin: str, own: SqliteFile | McapFile) -> None:
        import rosbag2_py

        self._own, self.counts = own, own.counts
        self._reader = rosbag2_py.SequentialReader()
        options = rosbag2_py.StorageOptions(uri=str(path), storage_id=plugin)
        self._reader.open(options, rosbag2_py.ConverterOptions("", ""))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        import rosbag2_py

        if not self._own.sorts:
            yield from self._own.messages(topics)
            return
        streams = {stream.topic: stream for stream in self.counts}
        self._reader.set_filter(rosbag2_py.StorageFilter(topics=list(topics)))
        self._reader.seek(0)
        # A file of a split bag lists the others, and past its last message rosbag2 goes on to
        # open those, by names that are relative to the working folder.
        for _ in range(sum(count for it, count in self.counts.items() if it.topic in topics)):
            topic, data, log_ns = self._reader.read_next()
            yield Stored(streams[topic], log_ns, log_ns, data)

    def outline(self, from_ns: Mapping[str, int]) -> Iterator[Stored]:
        return self._own.outline(from_ns)

    def close(self) -> None:
        self._reader = None
        self._own.close()
