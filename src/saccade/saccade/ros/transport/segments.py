"""Removes the shared memory that a killed process of ours has left, and none that is of use.

Fast DDS holds a lock on `NAME_el` for as long as the owner of a segment or a port lives. Each of
our processes puts a mark of its own beside that.
"""

import contextlib
import fcntl
import os
import re
import sys
import time
from pathlib import Path

from saccade.ros.transport import profile

SHM = Path("/dev/shm")
MARK = "saccade_"
_LOCK = re.compile(r"/dev/shm/(fast(?:rtps|dds)_(?:[0-9a-f]+|port(\d+)))_el")

# The first word of a segment is Boost's: 0 or 1 while it is being made, which takes microseconds.
_STATE_BYTES = 4
_READY, _CORRUPTED = 2, 3
ABANDONED_AFTER_S = 1.0


def mark() -> None:
    """Call it once this process has a node."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            own = _LOCK.fullmatch(str(descriptor.readlink()))
            if own and int(own[2] or profile.OWN_PORTS.start) >= profile.OWN_PORTS.start:
                (SHM / f"{MARK}{own[1]}").touch()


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
