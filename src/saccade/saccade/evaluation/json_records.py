"""The objects of a JSON or JSONL file, each with the line on which it starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hjson

from saccade_core.errors import BadInput, quoted
from saccade_drivers.text_files import decode

MAX_BYTES = 100_000_000
_BETWEEN = re.compile(r"(?:[\s,]+|(?:#|//|```).*)*")  # two objects: comments and Markdown fences


@dataclass(frozen=True)
class JsonRecord:
    where: str  # FILE:LINE
    fields: dict[str, Any]


def read(path: Path) -> list[JsonRecord]:
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size <= MAX_BYTES):
            raise BadInput(f"{path}: name a JSON or JSONL file of labels, of at most 100 MB")
        return list(_records(decode(path.read_bytes(), str(path)), path))
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def _records(text: str, path: Path) -> Iterator[JsonRecord]:
    """Objects one after another, in lists or not: that covers both formats, and joined files."""
    decoder = hjson.HjsonDecoder(object_pairs_hook=_without_repeats)
    at = counted = 0
    line, in_list = 1, False
    while (between := _BETWEEN.match(text, at)) and (at := between.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if text[at] == ("]" if in_list else "["):
            at, in_list = at + 1, not in_list
            continue
        if text[at] != "{":
            found = quoted(text[at:].partition("\n")[0])
            raise BadInput(f"{path}:{line}: expected a JSON object of labels, and found {found}")
        try:
            fields, at = decoder.raw_decode(text, at)
        except hjson.HjsonDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            start = f", in the object that starts on line {line}" * (error.lineno != line)
            raise BadInput(
                f"{path}:{error.lineno}: not JSON: {cause} at column {error.colno}{start}"
            ) from None
        except OverflowError:
            raise BadInput(f"{path}:{line}: a number in this object is too large") from None
        except ValueError as error:
            raise BadInput(f"{path}:{line}: {error}") from None
        except IndexError:
            raise BadInput(f"{path}:{line}: not JSON: the file ends inside this object") from None
        except RecursionError:
            raise BadInput(f"{path}:{line}: this object is nested too deeply") from None
        yield JsonRecord(f"{path}:{line}", fields)
    if in_list:
        raise BadInput(f'{path}:{line}: the list has no closing "]": is the file cut short?')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A null stands for a field that is left out, as tables export an empty cell."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.strip().lower(), value) != value:
            raise ValueError(f"{quoted(key)} is given twice, with two values: keep one")
    return {key: value for key, value in fields.items() if value is not None}
