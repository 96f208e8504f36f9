"""The file behind `--events`: one run's events, with the earlier ones beside it as FILE.1 and on.

A plain file is rotated by copying and emptying it. It stays the same file, so `tail -f`, a link, a
container's mount and its permissions all hold. A pipe or a device is only written to.
"""

import contextlib
import json
import os
import re
import shutil
import stat
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from saccade.graph.events import Event, has_room, print_warning
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import replacing

OLD_LOGS_KEPT = 9
_MAX_LINKS = 40  # as in Linux
_DESCRIPTORS = re.compile(r"/proc/\d+/fd")


def begin_event_log(path: str) -> None:
    """Once for each run, before its first `EventLog`. Raises `BadInput`."""
    if not path or Path(path).is_fifo():  # whose reader would take a close for the end
        return
    os.close(_open(path))
    if _is_plain_file(path) and Path(path).stat().st_size:
        _rotate(path)


class EventLog:
    """Appends. With `max_bytes`, the file is rotated at that size."""

    def __init__(self, path: str, max_bytes: int = 0, *, resumed: bool = False) -> None:
        self._path, self._descriptor = path, -1
        self.whole = True
        self._missed = 0  # since the last event that could be written
        self._max_bytes = self._rotate_at = max_bytes if _is_plain_file(path) else 0
        try:
            # The reader of a pipe has left with the writer before this one, and may never return.
            self._descriptor = _open(path, wait_for_reader=not resumed) if path else -1
        except BadInput as error:
            if not resumed:
                raise
            print_warning(str(error))

    def has_room(self) -> bool:
        return self._descriptor < 0 or has_room(self._descriptor)

    def write(self, event: Event) -> None:
        if self._descriptor < 0:
            return
        gap = f"the {self._missed} events before this one could not be written"
        events = [{"kind": "warning", "t": event["t"], "text": gap}] * bool(self._missed) + [event]
        lines = "".join(json.dumps(it) + "\n" for it in events).encode()
        try:
            self._make_room(len(lines))
            self._append(lines)
            self._missed = 0
        except OSError as error:
            if not self._missed:
                print_warning(f"events are not being written to {self._path}: {error.strerror}")
            self._missed += 1
            self.whole &= isinstance(error, BrokenPipeError)  # as `head` has read all that it wants

    def _make_room(self, more_bytes: int) -> None:
        size_bytes = os.fstat(self._descriptor).st_size if self._max_bytes else 0
        if size_bytes and size_bytes + more_bytes > self._rotate_at:
            _rotate(self._path)
            self._rotate_at = os.fstat(self._descriptor).st_size + self._max_bytes

    def _append(self, lines: bytes) -> None:
        """All or nothing, so that a full disk leaves no half of a line."""
        done = 0
        try:
            while done < len(lines):
                done += os.write(self._descriptor, lines[done:])
        except OSError:
            if done:
                with contextlib.suppress(OSError):
                    os.ftruncate(self._descriptor, os.fstat(self._descriptor).st_size - done)
            raise


def _open(path: str, *, wait_for_reader: bool = True) -> int:
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | (0 if wait_for_reader else os.O_NONBLOCK)
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, flags, 0o666)
    except OSError as error:
        raise BadInput(f"{path}: events cannot be written there: {error.strerror}") from None
    os.set_blocking(descriptor, True)
    return descriptor


def _is_plain_file(path: str) -> bool:
    """`/dev/stdout` is none, even when a shell has sent it to one: that file is the shell's."""
    link = Path(path)
    for _ in range(_MAX_LINKS):
        if not link.is_symlink():
            break
        if _DESCRIPTORS.fullmatch(str(link.parent.resolve())):
            return False
        link = link.parent / link.readlink()
    return link.is_file()


def _rotate(path: str) -> None:
    """The copy comes first, so that nothing is moved or emptied where there is no room for it."""
    log = Path(path)
    try:
        found = log.stat()
        with (
            log.open("rb") as events,
            replacing(
                Path(f"{path}.1"), mode=stat.S_IMODE(found.st_mode), follow_link=False
            ) as copy,
            closing(RotatingFileHandler(log, backupCount=OLD_LOGS_KEPT, delay=True)) as handler,
        ):
            shutil.copyfileobj(events, copy)
            copy.flush()
            os.utime(copy.fileno(), (found.st_atime, found.st_mtime))
            handler.rotator = lambda *_: None  # it moves only the older logs
            handler.doRollover()
        os.truncate(log, 0)
    except OSError as error:
        print_warning(f"{path} cannot be rotated, so events are added to it: {error.strerror}")
