"""Finds the line of each key in TOML text, which `tomllib` does not keep.

It runs before `tomllib`, so it also refuses what would overflow or stall that parser.
Judging the syntax is left to `tomllib`: at the first thing out of place, this just stops.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from saccade_core.rules.definitions import MAX_NESTING, MAX_RULES, Place, RuleFile

KeyPath = tuple[str | int, ...]  # keys as written, and positions in arrays

_LONGEST_WORD = 200  # Python refuses to read a whole number of thousands of digits
_TOKEN = re.compile(
    r"""[ \t]*+(?:\#[^\n]*+)?+(
        \"\"\"(?:[^"\\]++|\\.|"(?!""))*+"{3,5}
      | '''(?:[^']++|'(?!''))*+'{3,5}
      | "(?!"")(?:[^"\\\n]++|\\.)*+"
      | '(?!'')[^'\n]*+'
      | [\w+:-]++
      | .
      | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)
_PUNCTUATION = frozenset(["", "\n", "[", "]", "{", "}", ",", "=", '"', "'"])


@dataclass
class Outline:
    text: str
    lines: dict[KeyPath, int] = field(default_factory=dict)
    starts: dict[KeyPath, int] = field(default_factory=dict)  # of plain values, in the text
    open_line: int = 0  # where the text breaks off inside a value: the line on which that began


def outline_of(file: RuleFile) -> Outline:
    scanner = _Scanner(file)
    with suppress(_OutOfPlace):
        scanner.document()
    return scanner.outline


class _OutOfPlace(Exception):
    pass


class _Scanner:
    def __init__(self, file: RuleFile) -> None:
        self.outline = Outline(file.text)
        self._path = file.path
        self._tokens: Iterator[re.Match[str]] = _TOKEN.finditer(file.text)
        self._token = "\n"
        self._line = self._start = 0
        self._table_counts: dict[KeyPath, int] = {}  # of each [[array]] so far

    def document(self) -> None:
        table: KeyPath = ()
        while self._skip_lines():
            if self._accept("["):
                table = self._header()
            else:
                self._pair(table)

    def _header(self) -> KeyPath:
        is_array = self._accept("[")
        path = self._key(())
        if is_array:
            position = self._table_counts.get(path, 0)
            self._table_counts[path] = position + 1
            path = self._enter(path, position)
            self._expect("]")
        self._expect("]")
        return path

    def _pair(self, table: KeyPath) -> None:
        path = self._key(table)
        self._expect("=")
        outer, self.outline.open_line = self.outline.open_line, self._line
        self._value(path)
        self.outline.open_line = outer

    def _key(self, table: KeyPath) -> KeyPath:
        path = self._enter(table, _unquoted(self._word()))
        while self._accept("."):
            if path in self._table_counts:  # [rule.trigger] is in the latest [[rule]]
                path += (self._table_counts[path] - 1,)
            path = self._enter(path, _unquoted(self._word()))
        return path

    def _value(self, path: KeyPath) -> None:
        if self._accept("["):
            position = 0
            while self._another_item("]", first=not position):
                self._value(self._enter(path, position))
                position += 1
        elif self._accept("{"):
            first = True
            while self._another_item("}", first):
                self._pair(path)
                first = False
        else:
            self.outline.starts[path] = self._start
            self._word()
            while self._token not in _PUNCTUATION:  # the rest of a fraction or a date
                self._word()

    def _another_item(self, closer: str, first: bool) -> bool:
        if self._skip_lines() != closer and not first:
            self._expect(",")
            self._skip_lines()
        return not self._accept(closer)

    def _enter(self, parent: KeyPath, step: str | int) -> KeyPath:
        if len(parent) >= MAX_NESTING:
            raise self._place.error(f"nested too deeply: the limit is {MAX_NESTING} levels")
        if step == MAX_RULES:  # no array may be longer, and the rest need not be read
            things = "rules" if str(parent[-1]).lower() == "rule" else "items"
            raise self._place.error(f"too many {things}: the limit is {MAX_RULES:,}")
        path = (*parent, step)
        self.outline.lines.setdefault(path, self._line)
        return path

    def _word(self) -> str:
        word = self._token
        if word in _PUNCTUATION:
            raise _OutOfPlace
        if len(word) > _LONGEST_WORD and word[0] not in "\"'":
            raise self._place.error(f"a name or number is longer than {_LONGEST_WORD} characters")
        self._advance()
        return word

    def _skip_lines(self) -> str:
        while self._token == "\n":
            self._advance()
        return self._token

    def _accept(self, token: str) -> bool:
        found = self._token == token
        if found:
            self._advance()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise _OutOfPlace

    def _advance(self) -> None:
        self._line += self._token.count("\n")
        match = next(self._tokens, None)
        self._token, self._start = (match[1], match.start(1)) if match else ("", 0)

    @property
    def _place(self) -> Place:
        return Place(self._path, self._line)


def _unquoted(key: str) -> str:
    if key[0] not in "\"'":
        return key
    try:
        return next(iter(tomllib.loads(f"{key} = 0")))
    except tomllib.TOMLDecodeError:
        raise _OutOfPlace from None
