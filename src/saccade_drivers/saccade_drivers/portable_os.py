"""Calls in which one Python's standard library differs from another's."""

import ctypes
import os
from pathlib import Path

_MFD_CLOEXEC = 1


def is_missing(path: Path) -> bool:
    """From Python 3.14 on, `Path.exists` is also false for a path that cannot be read."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return True
    return False


def memory_file(name: str) -> int:
    """A descriptor, as from `os.memfd_create`, which conda's Python is built without."""
    libc = ctypes.CDLL(None, use_errno=True)
    if (descriptor := int(libc.memfd_create(name.encode(), _MFD_CLOEXEC))) < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return descriptor
