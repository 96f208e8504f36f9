"""Writes a file all at once: a reader, or a kill, finds either the old one or the new one."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PRIVATE = 0o600
DRAFTS = "*.draft"  # what a killed writer may leave beside its file


@contextlib.contextmanager
def replacing(
    path: Path, *, mode: int | None = None, durable: bool = False, follow_link: bool = True
) -> Iterator[BinaryIO]:
    """Gives a draft, which takes the place of `path` unless the block raises. Raises `OSError`.

    Without `mode`, a file keeps the permissions that it had. A `durable` file outlasts a power cut
    too. Writers of one path must take turns.
    """
    target = path.resolve() if follow_link else path
    draft = target.with_name(f".{target.name}.draft")
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    draft.unlink(missing_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(draft, flags, 0o666 if mode is None else PRIVATE)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if mode is not None:
                with contextlib.suppress(PermissionError):  # FAT has no modes
                    os.fchmod(descriptor, mode)
            yield file
            file.flush()
            if durable:
                os.fsync(descriptor)
        draft.replace(target)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise


def sync(path: Path) -> None:
    """Makes a file or a folder outlast a power cut, if it can. It waits for the disk."""
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
