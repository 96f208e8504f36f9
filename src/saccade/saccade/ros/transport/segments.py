"""Fast DDS's files in shared memory: removes a killed process's, and notices the loss of our own.

Fast DDS holds a lock on `NAME_el` for as long as the owner of a segment or a port lives. Each of
our processes puts a mark of its own beside that.
"""

import contextlib
import fcntl
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from saccade.ros.transport import profile

SHM = Path("/dev/shm")
MARK = "saccade_"
_LOCK = re.compile(r"/dev/shm/(fast(?:rtps|dds)_(?:[0-9a-f]+|port(\d+)))_el")

# The first word of a segment is Boost's: 0 or 1 while it is being made, which takes microseconds.
_STATE_BYTES = 4
_READY, _CORRUPTED = 2, 3
ABANDONED_AFTER_S = 1.0
LOOK_PERIOD_S = 1.0
LOST_AFTER_LOOKS = 3  # DDS itself replaces a port within a second


def mark() -> None:
    """Call it once this process has a node."""
    for name in _own_names():
        with contextlib.suppress(OSError):
            (SHM / f"{MARK}{name}").touch()


def _own_names() -> Iterator[str]:
    """Of this process's segments, and of its ports for data."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            own = _LOCK.fullmatch(str(descriptor.readlink()))
            if own and int(own[2] or profile.OWN_PORTS.start) >= profile.OWN_PORTS.start:
                yield own[1]


class DataPort:
    """The file through which other processes reach this one, if it uses shared memory.

    Senders remove it when its reader has stalled for a second. The reader makes a new one, which a
    late sender may remove as well. The reader then goes on waiting on a file that none can open.
    """

    def __init__(self) -> None:
        self._path = next((SHM / name for name in _own_names() if "_port" in name), None)
        self._inode = 0  # as last found mapped
        self._due, self._misses = 0.0, 0

    def is_lost(self, now: float) -> bool:
        if self._path and now >= self._due:
            self._due = now + LOOK_PERIOD_S
            self._misses = 0 if self._is_mapped(self._path) else self._misses + 1
        return self._misses >= LOST_AFTER_LOOKS

    def _is_mapped(self, path: Path) -> bool:
        try:
            inode = path.stat().st_ino
        except FileNotFoundError:
            return False
        # The mapping of a file that has been removed has " (deleted)" after its name.
        if inode != self._inode and b" %s\n" % bytes(path) in Path("/proc/self/maps").read_bytes():
            self._inode = inode
        return inode == self._inode


def sweep() -> None:
    for port in SHM.glob("fast*_port*[0-9]"):
        with contextlib.suppress(OSError):  # it has gone, or is another user's
            _remove_if_half_made(port)
    for marker in SHM.glob(f"{MARK}fast*"):
        name = marker.name.removeprefix(MARK)
        with contextlib.suppress(OSError):  # its owner lives, or is another user
            with contextlib.suppress(FileNotFoundError), (SHM / f"{name}_el").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            for stale in (name, f"{name}_el", f"sem.{name}_mutex", marker.name):
                (SHM / stale).unlink(missing_ok=True)


def _remove_if_half_made(port: Path) -> None:
    """Its maker was killed. Fast DDS would wait for it for ever, in any ROS program that starts."""
    with port.open("r+b", buffering=0) as file:
        while int.from_bytes(os.pread(file.fileno(), _STATE_BYTES, 0), sys.byteorder) < _READY:
            made = os.fstat(file.fileno())
            if 0 <= time.time() - made.st_mtime < ABANDONED_AFTER_S:
                time.sleep(0.01)
                continue
            if made.st_nlink:
                port.unlink()
            # Those who wait on it already give it up at this, and make a new one.
            file.write(_CORRUPTED.to_bytes(_STATE_BYTES, sys.byteorder))
