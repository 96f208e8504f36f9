"""A part: one MCAP file of a bag that saccade has recorded."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from saccade.bag import HEADER_RECORD
from saccade.bag.storage import FileSummary
from saccade.bag.storage import Stored as Stored
from saccade.bag.storage import Stream as Stream
from saccade.bag.storage.mcap_file import McapFile, Wanted
from saccade.bag.storage.mcap_writer import CHUNK_BYTES, McapWriter
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import replacing

NOT_OURS = "It needs a bag of `saccade run`"


class Part:
    """Raises `BadInput` if it cannot be read, is no MCAP file or is damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as file:
            file.read_leading_metadata()
        self.finished = file.finished
        self.records = file.metadata  # and the later ones, as its messages are read

    @property
    def header(self) -> dict[str, str]:
        """Empty if the file is not ours."""
        return self.records.get(HEADER_RECORD, {})

    def messages(self, wanted: Wanted, after_ns: int = 0) -> Iterator[Stored]:
        """In the order of recording. An unfinished file ends with its last whole chunk.

        Most of what was recorded up to `after_ns` is passed over unread.
        """
        with _opened(self.path) as file:
            file.metadata = self.records
            yield from file.as_written(wanted, after_ns)

    def rewrite(self, kept: Wanted, **header: str) -> None:
        """Replaces the file, all at once, with a finished one of the topics that are kept."""
        records = self.records | {HEADER_RECORD: self.header | header}
        with replacing(self.path, durable=True) as draft:
            writer = McapWriter(draft, self.path.name, records)
            for stored in self.messages(kept):
                writer.add(stored)
                if writer.unflushed_bytes > CHUNK_BYTES:
                    writer.flush()
            for record in self.records.items():
                writer.note(*record)
            writer.finish()


def number_of(path: Path) -> int:
    number = re.search(r"_(\d+)$", path.stem)
    return int(number[1]) if number else 0


def summary_of(path: Path) -> FileSummary:
    """From its index; an unfinished file is read through. Raises `BadInput`."""
    with _blamed(path):
        found = path.stat()
    return _summary(path, (found.st_ino, found.st_size, found.st_mtime_ns))


@lru_cache(maxsize=4096)
def _summary(path: Path, stamp: object) -> FileSummary:
    with _opened(path) as file:
        return file.summary()


@contextmanager
def _opened(path: Path) -> Iterator[McapFile]:
    with _blamed(path), closing(McapFile(path)) as file:
        if not file.has_magic:
            raise BadInput(f"{path}: is no MCAP file. {NOT_OURS}")
        yield file


@contextmanager
def _blamed(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except Exception as error:  # of mcap, struct or the decompressor
        raise BadInput(f"{path}: is damaged: {error}") from None
