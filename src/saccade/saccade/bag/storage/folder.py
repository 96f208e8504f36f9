"""Any bag, of ROS 2 or ROS 1: its files, its topics, and its messages in order."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from pathlib import Path, PurePosixPath

import yaml
import zstandard

from saccade.bag.storage import StorageFile, Stored, Stream
from saccade.bag.storage.formats import ZSTD, head_of, open_storage
from saccade.bag.storage.metadata import NAME as METADATA
from saccade_core.errors import DAMAGE, BadInput
from saccade_drivers.portable_os import is_missing
from saccade_drivers.text_files import decode

WANTED = "name a rosbag2 folder, or an .mcap, .db3 or .bag file"
STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd?)?", re.IGNORECASE)
# `rosbag reindex` keeps the file that it has mended as `.orig.bag`.
ROS_1_NAME = re.compile(r"[^.].*(?<!\.orig)\.bag(\.active)?", re.IGNORECASE)
_MOST_NAMED = 5  # topics, in one warning

log = logging.getLogger(__name__)


class BagFolder:
    """The files are believed, and the metadata is checked against them.

    The libraries' own folder readers trust it, and one of them then silently skips whole topics.
    """

    def __init__(self, path: Path, scratch: Path | None = None) -> None:
        self.path, self._scratch = path.parent if path.name == METADATA else path, scratch
        self.topics: dict[str, Stream] = {}
        self.counts: Counter[str] = Counter()  # as far as they are known before all is read
        self.read: Counter[str] = Counter()  # so far, in the latest reading
        self._promised: Counter[str] | None = None
        self._first: tuple[Path, StorageFile] | None = None  # kept open, as unpacking is slow
        self._sorts: dict[Path, bool] = {}
        self._told: set[str] = set()
        try:
            self._files = self._find_files()
            self._read_catalogue()
        except OSError as error:
            self.close()
            raise BadInput(f"cannot read {error.filename or path}: {error.strerror}") from None

    def _find_files(self) -> list[Path]:
        path = self.path
        if is_missing(path):
            raise BadInput(f"{path} does not exist: {WANTED}")
        if path.is_file():
            return [path]
        if not path.is_dir():
            raise BadInput(f"{path} is not an ordinary file: {WANTED}")
        listed = self._read_metadata(path / METADATA) if (path / METADATA).is_file() else []
        present = {it.name: it for it in path.iterdir() if it.is_file()}
        for name in listed:
            if not present.keys() & {name, f"{name}.zstd", name.removesuffix(".zstd")}:
                self._warn(f"{path} lacks {name}, which its {METADATA} lists")
        names = {name for name in present if name in listed or STORAGE_NAME.fullmatch(name)}
        # `ros2 bag play` leaves an unpacked copy beside each compressed file, whole or not.
        names -= {PurePosixPath(it).stem for it in names if it.endswith((".zstd", ".zst"))}
        names = names or set(filter(ROS_1_NAME.fullmatch, present))
        if not names:
            inner = max(path.glob(f"*/{METADATA}"), default=None)
            advice = f"name one bag, such as {inner.parent}" if inner else WANTED
            raise BadInput(f"{path} holds no .mcap or .db3 file, and no ROS 1 bag: {advice}")
        return [present[name] for name in sorted(names, key=_in_natural_order)]

    def _read_metadata(self, path: Path) -> list[str]:
        """The names of the files. Versions 1 to 3 put the folder's name before each."""
        try:
            root = yaml.safe_load(decode(path.read_bytes(), str(path)))
            information = root["rosbag2_bagfile_information"]
            files = [
                PurePosixPath(it.replace("\\", "/")).name
                for it in information["relative_file_paths"]
            ]
            promised: Counter[str] = Counter()
            topics = {}
            for entry in information["topics_with_message_count"] or ():
                it = entry["topic_metadata"]
                name, kind = str(it["name"]), str(it["type"])
                serialization = it.get("serialization_format") or "cdr"
                qos = str(it.get("offered_qos_profiles"))
                topics[name] = Stream(name, kind, qos=qos, serialization=serialization)
                promised[name] += int(entry["message_count"])
            total = int(information.get("message_count", promised.total()))
        except (yaml.YAMLError, BadInput, LookupError, TypeError, ValueError, AttributeError):
            self._warn(f"{path} cannot be understood, so the bag's files are read without it")
            return []
        if total != promised.total():
            self._warn(f"{path} has a message count of {total}, and of {promised.total()} by topic")
        self.topics, self._promised = topics, promised
        return files

    def _read_catalogue(self) -> None:
        """If the metadata names the topics, only the first compressed file is unpacked for it."""
        unread, failure = False, ""
        for path in list(self._files):
            if self._first and self._promised and head_of(path).startswith(ZSTD):
                unread = True
                continue
            try:
                storage = self._open(path)
            except BadInput:
                raise
            except Exception as error:  # each library has its own way to refuse a file
                failure = f"{path} cannot be read as a bag ({_cause(error)})"
                self._files.remove(path)
                if self._files:
                    self._warn(f"{failure}: skipped")
                continue
            for stream, count in storage.counts.items():
                self.counts[stream.topic] += count
            if self._first:
                storage.close()
            else:
                self._first = path, storage
        if not self._files:
            raise BadInput(f"{failure}: {WANTED}")
        if unread and self._promised:
            self.counts |= self._promised
        else:
            self._compare(self.counts)

    def _open(self, path: Path) -> StorageFile:
        if self._first and path == self._first[0]:
            return self._first[1]
        storage = open_storage(path, self._scratch, self._sorts)
        for stream in storage.counts:
            listed = self.topics.get(stream.topic, stream)
            qos = listed.qos if listed.latched else stream.qos
            self.topics[stream.topic] = stream._replace(qos=qos)
        return storage

    def messages(self, topics: Collection[str] | None = None) -> Generator[Stored, None, None]:
        """All that can be read. One reading at a time."""
        return self._read(
            lambda file: file.messages(topics or {it.topic for it in file.counts}), topics is None
        )

    def outline(self, from_ns: Mapping[str, int]) -> Generator[Stored, None, None]:
        """All messages, as the bag's time depends on every topic's stamps. Only those of these
        topics, from these stamps on, are sure to have their data."""
        return self._read(lambda file: file.outline(from_ns), True)

    def _read(
        self, messages_of: Callable[[StorageFile], Iterable[Stored]], whole: bool
    ) -> Generator[Stored, None, None]:
        self.read = read = Counter[str]()
        for path in self._files:
            storage = None
            try:
                storage = self._open(path)
                for stored in messages_of(storage):
                    read[stored.stream.topic] += 1
                    yield stored
            except Exception as error:
                self._warn(f"{path} is damaged or cut short ({_cause(error)}): its rest is skipped")
            finally:
                if storage and not (self._first and storage is self._first[1]):
                    storage.close()
        if whole:
            self._compare(read)

    def _compare(self, found: Counter[str]) -> None:
        promised = self.counts if self._promised is None else self._promised
        claim = "its index" if self._promised is None else METADATA
        differences = [
            f"{found[topic]} on {topic}, not {promised[topic]}"
            for topic in sorted({*found, *promised})
            if found[topic] != promised[topic]
        ]
        if differences:
            more = len(differences) - _MOST_NAMED
            named = "; ".join(differences[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)
            self._warn(f"the message counts of {self.path} disagree with {claim}: {named}")

    def _warn(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            log.warning("%s", text, extra=DAMAGE)

    def close(self) -> None:
        if self._first:
            self._first[1].close()
        self._first = None


def unpacked(data: bytes) -> bytes:
    """A bag may compress each message by itself. CDR never starts as zstd does."""
    if not data.startswith(ZSTD):
        return data
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    except zstandard.ZstdError:
        return b""


def _cause(error: Exception) -> str:
    return str(error).strip()[:120] or "it ends too soon"


def _in_natural_order(name: str) -> list[tuple[int, str]]:
    return [(int(it), "") if it.isdecimal() else (-1, it) for it in re.split(r"(\d+)", name)]
