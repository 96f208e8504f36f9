"""Opens one file of a bag. Its content says what it is, and nothing is ever written beside it."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from saccade.bag.storage import StorageFile, Stored, Stream
from saccade.bag.storage.mcap_file import MAGIC as MCAP
from saccade.bag.storage.mcap_file import McapFile
from saccade.bag.storage.sqlite_file import MAGIC as SQLITE
from saccade.bag.storage.sqlite_file import SqliteFile
from saccade_core.errors import BadInput

ZSTD, ROS_1 = b"\x28\xb5\x2f\xfd", b"#ROSBAG"


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def open_storage(path: Path, scratch: Path | None) -> StorageFile:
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


def _open_plain(path: Path, head: bytes) -> StorageFile:
    own: StorageFile
    if head.startswith(SQLITE):
        own = SqliteFile(path)
        # rosbag2 would put -shm and -wal files beside a database that is in WAL mode.
        plugin = "sqlite3" if head[18:19] == b"\1" else ""
    elif head.startswith(MCAP):
        own = mcap = McapFile(path)
        plugin = "mcap" if mcap.index else ""
    else:
        raise ValueError("it is neither MCAP nor sqlite3" if head else "it is empty")
    if plugin:
        with suppress(ImportError, RuntimeError):  # ROS lacks it, or its plugin refuses the file
            theirs = Rosbag2File(path, plugin, own.counts)
            own.close()
            return theirs
    return own


class Rosbag2File:
    """Reads the messages with `rosbag2_py`. Its topics are those that our own reader has found."""

    def __init__(self, path: Path, plugin: str, counts: Counter[Stream]) -> None:
        import rosbag2_py

        self.counts = counts
        self._reader = rosbag2_py.SequentialReader()
        options = rosbag2_py.StorageOptions(uri=str(path), storage_id=plugin)
        self._reader.open(options, rosbag2_py.ConverterOptions("", ""))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        import rosbag2_py

        streams = {stream.topic: stream for stream in self.counts}
        self._reader.set_filter(rosbag2_py.StorageFilter(topics=list(topics)))
        self._reader.seek(0)
        while topics and self._reader.has_next():
            topic, data, log_ns = self._reader.read_next()
            yield Stored(streams[topic], log_ns, log_ns, data)

    def close(self) -> None:
        self._reader = None
