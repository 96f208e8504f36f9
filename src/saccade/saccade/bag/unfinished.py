"""An empty file in the home's `tmp/` that stands until the bag holds all of its run.

The recorder locks it while it takes messages, so the other nodes know whom they are waiting for.
One that is left at the end tells of a short bag, however the recorder ended, and on a full disk.
"""

import contextlib
import fcntl
import os
from pathlib import Path

from saccade.home.folder import Home, share_of
from saccade.settings import Settings


def mark_path(settings: Settings) -> Path:
    return Home.of(settings).unfinished_mark(share_of(settings))


class UnfinishedMark:
    def __init__(self, path: Path) -> None:
        self._path, self._descriptor = path, -1
        with contextlib.suppress(OSError):  # the bag's writer names what is wrong with the home
            self._descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def release(self, *, whole: bool) -> None:
        with contextlib.suppress(OSError):
            if whole:
                self._path.unlink()
        with contextlib.suppress(OSError):
            os.close(self._descriptor)


def is_held(path: Path) -> bool:
    """Whether a recorder still takes messages."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
