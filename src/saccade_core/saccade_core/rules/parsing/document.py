"""A rule file as TOML values that know their lines, with keys in any case."""

import json
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from saccade_core.errors import BadInput, quoted, shortened, suggestion
from saccade_core.rules.definitions import MAX_FILE_BYTES, Place, RuleFile
from saccade_core.rules.parsing.outline import KeyPath, Outline, outline_of

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_OPENING_QUOTES = re.compile(r"""(?:"{3}|'{3})(?:\r?\n)?|["']|""")
# One character of a string, as it is written between double and between single quotes.
_ESCAPED = re.compile(r"(?:\\[ \t\r]*\n\s*)*(\\u.{4}|\\U.{8}|\\.|\r\n|.)", re.DOTALL)
_VERBATIM = re.compile(r"(\r\n|.)", re.DOTALL)
# What people write that TOML forbids, told from the complaint and the line: the first match wins.
_SYNTAX_ADVICE = (
    ("overwrite|twice|Duplicate|mutate|redefine", "", "give each key and each gauge only once"),
    ("", "^```", "remove the Markdown fence"),
    ("", "[\u201c\u201d\u2018\u2019]", 'use straight quotes, as in "text"'),
    ("", "[\u00a0\u200b\u3000]", "replace the no-break or invisible space with a plain one"),
    ("Unescaped|hex value", "", "write \\\\ for a backslash, or put the text in 'single quotes'"),
    ("Unterminated|Illegal character '.n'|Expected \"'", "", "close the quotes"),
    ("", r"=\s*(True|False|TRUE|FALSE)\b", "write true or false in lower case"),
    ("", r"=\s*\d+,\d+\s*$", "write a decimal point, as in 0.5"),
    ("", r"=\s*([<>!#/]|[\d.]*\s*[A-Za-z])", 'put text in quotes, as in "<0.3" or "500ms"'),
    ("", r"\{[^}]*$|,\s*\}", "close { } on the same line, with no comma at the end"),
    ("Unclosed array", "", "separate the items with commas and end with ]"),
    ("Expected '='", "", "write key = value, and start a comment with #"),
)


@dataclass(frozen=True, slots=True)
class TomlValue:
    """A value, with the key and the line at which it stands."""

    key: str  # in lower case
    value: object
    place: Place
    _path: KeyPath
    _outline: Outline

    def error(self, cause: str) -> BadInput:
        return self.place.error(f"{self} {cause}")

    def place_at(self, index: int) -> Place:
        """Where that character of its text stands in the file."""
        text, start = self._outline.text, self._outline.starts.get(self._path)
        if start is None or not (quotes := _OPENING_QUOTES.match(text, start)):
            return self.place
        written = (_ESCAPED if quotes[0][:1] == '"' else _VERBATIM).finditer(text, quotes.end())
        at = next((it.start(1) for it in islice(written, index, None)), start)
        return Place(self.place.path, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))

    def __str__(self) -> str:
        shown = json.dumps(self.value, ensure_ascii=False, default=str)
        return f"{shortened(self.key)} = {shortened(shown)}"

    def entries(self, example: str) -> Iterator["TomlValue"]:
        """Those of a table. Keys that differ only in case come as they are, one after another."""
        if not isinstance(self.value, dict):
            raise self.error(f"should be a table, such as {example}")
        for key, value in self.value.items():
            yield self._child(key.strip().lower(), key, value)

    def fields(
        self, example: str, allowed: Collection[str] | None = None
    ) -> dict[str, "TomlValue"]:
        """Those of a table by key, each once."""
        found: dict[str, TomlValue] = {}
        for entry in self.entries(example):
            if allowed is not None and entry.key not in allowed:
                raise entry.unknown(allowed)
            if entry.key in found:
                raise entry.error(f"repeats the key of line {found[entry.key].place.line}")
            found[entry.key] = entry
        return found

    def items(self) -> list["TomlValue"]:
        """Those of an array; any other value is its own only item."""
        if not isinstance(self.value, list):
            return [self]
        return [self._child(self.key, position, item) for position, item in enumerate(self.value)]

    def unknown(self, allowed: Collection[str]) -> BadInput:
        advice = suggestion(self.key, allowed) or f"the keys here are {', '.join(allowed)}"
        return self.place.error(f"unknown key {quoted(self.key)}: {advice}")

    def _child(self, key: str, step: str | int, value: object) -> "TomlValue":
        path = (*self._path, step)
        place = Place(self.place.path, self._outline.lines.get(path, self.place.line))
        return TomlValue(key, value, place, path, self._outline)


def load(file: RuleFile) -> TomlValue:
    start = Place(file.path, 1)
    if len(file.text) > MAX_FILE_BYTES:
        raise start.error(f"too large: a rule file may have {MAX_FILE_BYTES:,} bytes")
    outline = outline_of(file)
    try:
        return TomlValue("", tomllib.loads(file.text), start, (), outline)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(file, outline, str(error)) from None


def _syntax_error(file: RuleFile, outline: Outline, message: str) -> BadInput:
    position = _POSITION.search(message)
    complaint = _POSITION.sub("", message)
    lines = file.text.split("\n")
    line = int(position[1]) if position and position[1] else file.text.rstrip().count("\n") + 1
    # What was left open shows only further down, but the fix belongs where it began.
    if outline.open_line and (complaint == "Unclosed array" or "end of document" in message):
        line = min(line, outline.open_line)
    text = lines[line - 1].strip(" \t")
    fitting = (
        advice
        for about, pattern, advice in _SYNTAX_ADVICE
        if re.search(about, complaint) and re.search(pattern, text[:400])
    )
    cause = next(fitting, shortened(complaint[0].lower() + complaint[1:]))
    return Place(file.path, line).error(f"{shortened(text) or 'this'} is not valid TOML: {cause}")
