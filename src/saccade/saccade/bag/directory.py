"""The home's `bags/`: which of its folders are ours, and the repair of a killed run's."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from saccade.bag import FORMAT_VERSION, INCIDENT_RECORD
from saccade.bag.part import Part, number_of, summary_of
from saccade.bag.storage import metadata
from saccade.home.folder import GUEST_MARK
from saccade_core.errors import BadInput

PICTURES = "pictures"  # in a part's header: "pruned" once they are
PRUNED_ENDING = ".pruned"
_PICTURE_TOPIC = re.compile(r"/(view/[^/]+/compressed|_?snippets|_?shown|_late_frames|_black_box)$")


@dataclass(frozen=True)
class StoredBag:
    """One part of one of our bags."""

    path: Path
    size_bytes: int
    finished: bool
    thin: bool  # its pictures have been pruned
    incident: bool  # known only once it is finished
    first_ns: int


def bags_in(directory: Path) -> dict[Path, list[StoredBag]]:
    """Those that lie there under the name of their run. A renamed, copied or linked one is not."""
    found = {folder: parts_in(folder) for folder in directory.iterdir() if not folder.is_symlink()}
    return {folder: parts for folder, parts in found.items() if parts}


def parts_in(folder: Path) -> list[StoredBag]:
    parts = []
    with contextlib.suppress(OSError):  # it is no folder, or none of this user's
        for path in sorted(folder.iterdir(), key=number_of):
            if path.name == f"{folder.name}_{number_of(path)}.mcap" and not path.is_symlink():
                with contextlib.suppress(FileNotFoundError):
                    found = path.stat()
                    parts.append(_stored_bag(path, found.st_size, found.st_mtime_ns))
    return [part for part in parts if part]


@lru_cache(maxsize=1 << 16)
def _stored_bag(path: Path, size_bytes: int, changed_ns: int) -> StoredBag | None:
    try:
        part = Part(path)
        ours = part.header.get("run") == path.parent.name.partition(GUEST_MARK)[0]
        if not ours or int(part.header["format_version"]) > FORMAT_VERSION:
            return None
        summary = summary_of(path) if part.finished else None
    except (BadInput, KeyError, ValueError):
        return None
    incident = bool(summary and INCIDENT_RECORD in summary.records)
    first_ns = (summary and summary.first_ns) or changed_ns
    return StoredBag(path, size_bytes, part.finished, PICTURES in part.header, incident, first_ns)


def claim(folder: Path) -> int:
    """Marks a bag as being recorded until the descriptor is closed, or its process dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    with contextlib.suppress(OSError):  # without locks, no agent takes any other bag for idle
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def is_idle(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    finally:
        os.close(descriptor)
    return True


def repair(part: StoredBag) -> None:
    """Gives a part that was never finished its index."""
    Part(part.path).rewrite(lambda topic: True)


def thin(part: StoredBag) -> None:
    """Its black box goes too. Frames are still named by their digests, so it replays exactly."""
    Part(part.path).rewrite(lambda it: not _PICTURE_TOPIC.search(it), **{PICTURES: "pruned"})


def pruned_mark(folder: Path, number: int) -> Path:
    """It tells the search index that this part was pruned, and not deleted by a person."""
    return folder.parent.with_name("search") / f"{folder.name}_{number}{PRUNED_ENDING}"


def prune(part: StoredBag) -> None:
    with contextlib.suppress(OSError):  # the home has never been searched, or the disk is full
        pruned_mark(part.path.parent, number_of(part.path)).touch()
    part.path.unlink(missing_ok=True)


def describe(folder: Path) -> None:
    """Brings an idle bag's `metadata.yaml` up to date. One with no part left is removed."""
    paths = [part.path for part in parts_in(folder)]
    for leftover in _leftovers(folder):
        leftover.unlink(missing_ok=True)
    if not paths:
        (folder / metadata.NAME).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the user has put something there
            folder.rmdir()
    elif not metadata.is_current(folder, paths):
        version = Part(paths[0]).header["format_version"]  # an older release may have written it
        metadata.write(folder, map(summary_of, paths), version, finished=True)


def _leftovers(folder: Path) -> Iterator[Path]:
    """Of a process that was killed as it began a file."""
    yield from folder.glob(".*draft")
    yield from (it for it in folder.glob(f"{folder.name}_*.mcap") if not it.stat().st_size)
