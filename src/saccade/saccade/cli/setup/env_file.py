"""Merges variables into the home's `.env`, which may hold keys and the user's own lines."""

import codecs
import io
import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from saccade.home import files
from saccade_core.errors import BadInput
from saccade_core.text_files import decode

NEW_FILE = "# Settings and keys of saccade. Edit it here, or with `saccade setup`.\n"
REPLACED = "# was: "
_BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]+")


def assignment(name: str, value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{name}={value}" if shlex.quote(value) == value else f"{name}='{escaped}'"


def values(data: bytes) -> dict[str, str]:
    bindings = parse_stream(io.StringIO(decode(data, ".env")))
    return {it.key: it.value for it in bindings if it.key and it.value is not None}


def read(path: Path) -> bytes:
    """Empty if there is no such file. Raises `BadInput`."""
    return path.read_bytes() if files.read(path) else b""


def merged(data: bytes, changes: Mapping[str, str]) -> bytes:
    """A replaced line stays as a comment, above the new one. All other bytes stay as they are,
    except that UTF-16 and UTF-32 become UTF-8."""
    present = values(data)
    pending = {name: value for name, value in changes.items() if present.get(name, "") != value}
    if not pending:
        return data
    wide = b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = decode(data, ".env") if wide else data.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    body = text.lstrip(_BOM).removesuffix("\x1a") or NEW_FILE
    body += "" if body.endswith(("\n", "\r")) else newline

    parts: list[str] = []
    for binding in reversed(list(parse_stream(io.StringIO(body, newline="")))):  # the last counts
        name, original = (binding.key or "").lstrip(_BOM), binding.original.string
        if name in pending:
            export = "export " * original.lstrip().startswith("export ")
            parts.append(export + assignment(name, pending.pop(name)) + newline)
            original = _LINE.sub(lambda line: REPLACED + line[0], original)
        parts.append(original)
    added = (assignment(name, value) + newline for name, value in pending.items())
    whole = "".join([_BOM * text.startswith(_BOM), *reversed(parts), *added])
    result = whole.encode(errors="surrogateescape")

    after = values(result)
    if lost := [
        name for name, value in {**present, **changes}.items() if after.get(name, "") != value
    ]:
        raise BadInput(f"{lost[0]} cannot be written to .env as it is: set it there by hand")
    return result


def write(path: Path, data: bytes) -> None:
    """All or nothing, and at no moment readable by others. A link is followed."""
    target = path.resolve()
    try:
        descriptor, draft = tempfile.mkstemp(prefix=f"{target.name}.", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
