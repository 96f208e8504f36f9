"""What an actuator holds, in a file that its guardian and its successors read.

Each life of an actuator has its own, and locks it. So one that is not locked was left behind.
"""

import contextlib
import fcntl
import functools
import json
import math
import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple, get_args

from saccade_core.effects import Effect
from saccade_drivers.portable_os import memory_file

FORMAT_VERSION = 1
ROOM_BYTES = 1 << 16  # taken at the start, so that a disk that fills up later refuses no write
_LAPSE = struct.Struct("d")  # heads the file; a line of JSON follows
_EFFECTS = {kind.__name__: kind for kind in get_args(Effect)}


class HeldRecord(NamedTuple):
    life: str = ""  # of the actuator: the ids of its goals follow from it
    releases: tuple[Effect, ...] = ()
    lapses_at: float = math.inf  # when a velocity is due to fall to zero, on the monotonic clock


class HeldFile:
    """The actuator's end."""

    def __init__(self, home: Path, life: str) -> None:
        self.path = _folder(home) / life
        self._head = json.dumps({"version": FORMAT_VERSION, "life": life})[:-1]
        self.releases: tuple[Effect, ...] = ()
        self._lapses_at = math.inf
        try:
            self.path.parent.mkdir(exist_ok=True)
            self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            os.posix_fallocate(self._descriptor, 0, ROOM_BYTES)
        except OSError:  # the guardian can still read it
            remove(self.path)
            self._descriptor = memory_file("held")
        self._write()

    def open_for_reading(self) -> int:
        """A descriptor that does not share the lock."""
        return os.open(f"/proc/self/fd/{self._descriptor}", os.O_RDONLY)

    def cover(self, releases: tuple[Effect, ...]) -> None:
        """Before effects are applied, both what was held and what will be may need releasing."""
        if not self.releases:
            self.hold(releases)
        elif releases != self.releases:
            self.hold(dict.fromkeys((*self.releases, *releases)))

    def hold(self, releases: Iterable[Effect]) -> None:
        releases = tuple(releases)
        if releases != self.releases:
            self.releases = releases
            self._write()

    def expect(self, lapses_at: float) -> None:
        if lapses_at != self._lapses_at:
            self._lapses_at = lapses_at
            os.pwrite(self._descriptor, _LAPSE.pack(lapses_at), 0)

    def _write(self) -> None:
        line = f'{self._head}, "releases": [{", ".join(map(_encoded, self.releases))}]}}\n'
        os.pwrite(self._descriptor, _LAPSE.pack(self._lapses_at) + line.encode(), 0)


def read(descriptor: int) -> HeldRecord:
    """Nothing is held in a file that is torn, or of a later version."""
    data = os.pread(descriptor, ROOM_BYTES, 0)
    with contextlib.suppress(ValueError, LookupError, TypeError):
        kept = json.loads(data[_LAPSE.size :].partition(b"\n")[0])
        if kept["version"] == FORMAT_VERSION:
            releases = tuple(
                _EFFECTS[kind](*(tuple(it) if isinstance(it, list) else it for it in fields))
                for kind, *fields in kept["releases"]
            )
            return HeldRecord(kept["life"], releases, *_LAPSE.unpack_from(data))
    return HeldRecord()


def left_behind(home: Path) -> Iterator[tuple[Path, HeldRecord]]:
    """By actuators that have died, and whose guardians have not let go."""
    for path in sorted(_folder(home).glob("*")):
        try:
            with path.open("rb") as file:
                if not path.stat().st_size:  # it is being made
                    continue
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                held = read(file.fileno())
        except OSError:
            continue
        yield path, held


def remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _folder(home: Path) -> Path:
    return home / "tmp" / "held"


@functools.lru_cache(maxsize=1024)
def _encoded(release: Effect) -> str:
    return json.dumps([type(release).__name__, *astuple(release)])
