"""Small files in the home that outlive a run, and that several processes may touch at once."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import replacing
from saccade_drivers.text_files import decode

MAX_BYTES = 1_000_000
AT_REST_S = 0.1  # an editor that saves in place leaves the file empty or partial for a moment
EDIT_TRIES = 20


class _ChangedMeanwhile(Exception):
    pass


def read(path: Path) -> str:
    """Empty if there is no such file."""
    return decode(_read_bytes(path), str(path))


def write(path: Path, text: str, *, durable: bool, mode: int | None = None) -> None:
    """All or nothing, whenever the process is killed; if `durable`, whenever the power fails."""
    with _replacing(path, durable, mode) as file:
        file.write(text.encode(errors="replace"))


def edit(path: Path, change: Callable[[str], str]) -> tuple[str, str]:
    """Rewrite a file that a person may be saving too, as UTF-8 with its own line ends.

    `change` is called again if the file changes meanwhile. Gives the text before and after.
    """
    for _ in range(EDIT_TRIES):
        data = _read_bytes(path)
        if path.exists() and 0 <= time.time() - path.stat().st_mtime < AT_REST_S:
            time.sleep(AT_REST_S)
            continue
        before = decode(data, str(path))
        if (after := change(before)) == before:
            return before, after
        line_end = "\r\n" if b"\r\n" in data.replace(b"\0", b"") else "\n"  # of UTF-16 too
        saved = after.replace("\n", line_end).encode(errors="replace")
        if len(saved) > MAX_BYTES:
            raise BadInput(f"{path}: is full: it may have {MAX_BYTES:,} bytes")
        with contextlib.suppress(_ChangedMeanwhile):
            with _replacing(path, durable=False) as file:
                file.write(saved)
                file.flush()
                os.fsync(file)  # slow, and so before the last look
                if _read_bytes(path) != data:
                    raise _ChangedMeanwhile
            return before, after
    raise BadInput(f"{path}: something else keeps writing it, so it is left as it is")


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.exists():
            return b""
        if not path.is_file():  # opening a pipe could block for ever
            raise BadInput(f"{path}: should be a plain file: move it away")
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}:1: too large: it may have {MAX_BYTES:,} bytes")
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


@contextlib.contextmanager
def _replacing(path: Path, durable: bool, mode: int | None = None) -> Iterator[BinaryIO]:
    try:
        with replacing(path, mode=mode, durable=durable) as file:
            yield file
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """For a read and the write that rests on it. It locks the folder, as files get replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise BadInput(
            f"{folder}: cannot be used: {error.strerror}. Choose another --home"
        ) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
