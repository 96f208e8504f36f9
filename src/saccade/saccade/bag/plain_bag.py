"""Writes a rosbag2 folder for other tools, which holds nothing that could move a robot."""

import contextlib
import logging
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from saccade.bag.live_names import harmless_name
from saccade.bag.portable import Convert, portable
from saccade.bag.storage import Stored, Stream, metadata
from saccade.bag.storage.mcap_writer import CHUNK_BYTES, McapWriter
from saccade_core.errors import BadInput

log = logging.getLogger(__name__)


def check_unused(folder: Path) -> None:
    with _blamed(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} exists, and is never overwritten: name a new folder")


def write_plain_bag(
    folder: Path, messages: Iterable[Stored], live_names: Collection[str]
) -> Counter[str]:
    """The `messages` may come in any order. Returns their counts, by the names that they have got.

    With none, or on a failure, it leaves nothing behind. Raises `BadInput`.
    """
    check_unused(folder)
    with _blamed(folder), contextlib.ExitStack() as undo:
        if not folder.exists():
            folder.mkdir(parents=True)
            undo.callback(folder.rmdir)
        path = folder / f"{folder.resolve().name}_0.mcap"
        with path.open("xb") as file, tempfile.TemporaryFile(dir=folder) as spool:
            undo.callback(path.unlink)
            writer = McapWriter(file, path.name, {})
            for stored in _in_order(_converted(messages, live_names), spool):
                writer.add(stored)
                if writer.unflushed_bytes > CHUNK_BYTES:
                    writer.flush()
            writer.finish()
        if writer.summary.counts:
            metadata.write(folder, [writer.summary], "", finished=True)
            undo.pop_all()
    return Counter({stream.topic: count for stream, count in writer.summary.counts.items()})


def _converted(messages: Iterable[Stored], live_names: Collection[str]) -> Iterator[Stored]:
    forms: dict[tuple[str, str], tuple[Stream, Convert]] = {}
    unreadable: set[str] = set()
    for stream, log_ns, first_ns, data in messages:
        try:
            if not (form := forms.get(key := (stream.topic, stream.ros_type))):
                plain, convert = portable(stream)
                name = harmless_name(plain.topic, plain.ros_type, live_names)
                while any(name == it.topic for it, _ in forms.values()):  # a name has one type
                    name = harmless_name(f"{name}_2", "", live_names)
                form = forms[key] = plain._replace(topic=name), convert
            converted = form[1](data)
        except Exception as error:  # of the library that reads ROS 1's types
            if stream.topic not in unreadable:
                unreadable.add(stream.topic)
                log.warning("messages on %s cannot be converted: %s", stream.topic, error)
            continue
        yield Stored(form[0], log_ns, first_ns, converted)


def _in_order(messages: Iterable[Stored], spool: BinaryIO) -> Iterator[Stored]:
    """Their data waits in `spool`, as a camera's would not fit in memory."""
    places = [(it._replace(data=b""), spool.tell(), spool.write(it.data)) for it in messages]
    for stored, start, length in sorted(places, key=lambda place: place[0].log_ns):
        spool.seek(start)
        yield stored._replace(data=spool.read(length))


@contextlib.contextmanager
def _blamed(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
