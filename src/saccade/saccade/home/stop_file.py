"""The stop, as a file in the home. Anyone may write it, and it outlasts every process.

That the file exists is the stop, whatever it holds: a full disk may leave it empty.
"""

import contextlib
import hashlib
import json
import os
import time
from pathlib import Path

from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import sync

FORMAT_VERSION = 1
IN_MEMORY = Path("/dev/shm")
UNANSWERED = "stopped in its home, though the actuator does not answer; `saccade resume` clears it"


class StopFile:
    def __init__(self, home: str | Path) -> None:
        self.path = Path(home).resolve() / "stop.json"
        digest = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]
        self._spare = IN_MEMORY / f"saccade-stop-{digest}.json"  # if the home takes no file
        self._names = os.fsencode(self.path), os.fsencode(self._spare)

    @property
    def is_set(self) -> bool:
        """Two system calls. A home that cannot be read may hold a stop, and so counts as one."""
        try:
            os.lstat(self._names[0])
        except (FileNotFoundError, NotADirectoryError):
            return os.access(self._names[1], os.F_OK)
        except OSError:
            pass
        return True

    @property
    def is_in_home(self) -> bool:
        return os.path.lexists(self.path)

    @property
    def asked_at(self) -> float:
        """When a stop was last asked for, in Unix time; 0 if that is not known."""
        times = [0.0]
        for path in (self.path, self._spare):
            with contextlib.suppress(OSError):
                times.append(path.lstat().st_mtime)
        return max(times)

    @property
    def account(self) -> str:
        """As in "stopped by the hotkey at 2026-12-30 09:15:02"."""
        for path in (self.path, self._spare):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                kept = json.loads(path.read_bytes() if path.is_file() else b"")
                return f"stopped by {kept['by']} at {kept['at']}"
        return "stopped"

    def set(self, by: str) -> str:
        """Gives a warning if the stop will not outlast a reboot. Raises `BadInput` if unkept."""
        kept = {"version": FORMAT_VERSION, "by": by, "at": time.strftime("%Y-%m-%d %H:%M:%S")}
        try:
            _write(self.path, kept)
        except OSError as error:
            cause = f"{self.path}: cannot be written: {error.strerror}"
            with contextlib.suppress(OSError):
                # Another user's agent could not remove it again.
                if self.path.parent.stat().st_uid == os.geteuid():
                    _write(self._spare, kept)
                    return f"{cause}. The stop is kept in memory, and a reboot would clear it"
            raise BadInput(f"{cause}. The stop cannot be kept there") from None
        return ""

    def clear(self) -> None:
        for path in filter(os.path.lexists, (self.path, self._spare)):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise BadInput(f"{path}: cannot be removed: {error.strerror}") from None
        if self.is_set:
            raise BadInput(f"{self.path}: cannot be read, so the stop stays")


def _write(path: Path, kept: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    except FileExistsError:
        with contextlib.suppress(OSError):  # so that an `arm` on its way is known to be older
            os.utime(path, follow_symlinks=False)
        return
    with contextlib.suppress(OSError):
        os.write(descriptor, json.dumps(kept).encode() + b"\n")
    os.close(descriptor)
    sync(path)  # a robot is often stopped just before its power is cut
    sync(path.parent)
