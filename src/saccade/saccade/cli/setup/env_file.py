"""Reads and changes the home's `.env`, which may hold keys and the user's own lines."""

import io
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

import dotenv

from saccade.home import files
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import PRIVATE

NEW_FILE = "# Settings and keys of saccade. Edit it here, or with `saccade setup`.\n"


def assignment(name: str, value: str) -> str:
    """A line that a person can paste into the file."""
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{name}={value}" if shlex.quote(value) == value else f"{name}='{escaped}'"


def read(path: Path) -> dict[str, str]:
    """Empty if there is no such file. Raises `BadInput`."""
    return _values(files.read(path))


def update(path: Path, changes: Mapping[str, str]) -> None:
    """All or nothing, and at no moment readable by others. Raises `BadInput`."""
    if not ((before := files.read(path)) or changes):
        return
    try:
        after = _with_values(before or NEW_FILE, changes)
    except OSError as error:
        raise BadInput(f"{path}: no copy can be made to edit: {error.strerror}") from None
    wanted, found = _values(before) | dict(changes), _values(after)
    if lost := [name for name, value in wanted.items() if found.get(name) != value]:
        raise BadInput(f"{lost[0]} cannot be written to .env as it is: set it there by hand")
    files.write(path, after, durable=True, mode=PRIVATE)


def _values(text: str) -> dict[str, str]:
    found = dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in found.items() if value is not None}


def _with_values(text: str, changes: Mapping[str, str]) -> str:
    """The library edits only files, one variable at a time, so it is given a copy."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, ".env")
        copy.write_text(text, "utf-8")
        for name, value in changes.items():
            dotenv.set_key(copy, name, value, "auto", export=f"\nexport {name}=" in f"\n{text}")
        return copy.read_text("utf-8")
