"""Small files in the home that outlive a run, and that several processes may touch at once."""

import codecs
import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from saccade_core.errors import BadInput
from saccade_core.text_files import decode

MAX_BYTES = 1_000_000
AT_REST_S = 0.1  # an editor that saves in place leaves the file empty or partial for a moment
EDIT_TRIES = 20

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read(path: Path) -> str:
    """Empty if there is no such file."""
    return decode(_read_bytes(path), str(path))


def write(path: Path, text: str, *, durable: bool) -> None:
    """All or nothing, whenever the process is killed; if `durable`, whenever the power fails."""
    _replace(path, text.encode(errors="replace"), durable=durable)


def edit(path: Path, change: Callable[[str], str]) -> tuple[str, str]:
    """Rewrite a file that a person may be saving too, in its own encoding and line ends.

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
        encoding = next((it for mark, it in _ENCODINGS.items() if data.startswith(mark)), "utf-8")
        ends = "\r\n" if "\r\n" in data.decode(encoding, "replace") else "\n"
        saved = after.replace("\n", ends).encode(encoding, "replace")
        if len(saved) > MAX_BYTES:
            raise BadInput(f"{path}: is full: it may have {MAX_BYTES:,} bytes")
        if _replace(path, saved, durable=True, only_from=data):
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


def _replace(path: Path, data: bytes, *, durable: bool, only_from: bytes | None = None) -> bool:
    target = path.resolve()
    draft = target.with_name(f".{target.name}.new")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        if only_from is not None and _read_bytes(path) != only_from:
            draft.unlink()
            return False
        draft.replace(target)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
    return True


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
