"""Reads a statement's arguments, one token at a time.

Errors raised while reading carry only a cause: the parser places them at the token last taken.
"""

import re
from collections.abc import Collection

from saccade_core.clx.errors import ClxError, shown, unknown
from saccade_core.clx.tokens import Token
from saccade_core.clx.values import (
    CONTROL_CHARACTERS,
    DIGITS,
    NAME,
    Bounds,
    Duration,
    Number,
    Placeholder,
    Span,
    Text,
    TextTemplate,
    Variable,
    split_duration,
)

COORDINATE = Bounds("a position", 0, 32_767, whole=True)
_EXTENT = Bounds("a width or height", 1, 32_767, whole=True)

_NAME = re.compile(r"\w[\w.-]*")
_NUMBER = re.compile(rf"([+-]?)(?:({DIGITS})|\$(\w+)|\{{({NAME})\}})")
_STARTS_NUMBER = re.compile(r"~?[-+.0-9${]")
_PLACEHOLDER = re.compile(rf"\{{({NAME})\}}")
_CLOSED_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_UNPRINTABLE = re.compile(rf"(?!\t)[{CONTROL_CHARACTERS}]")


class TokenCursor:
    def __init__(
        self,
        tokens: list[Token],
        placeholders: Collection[str],
        variables: dict[str, Number | Duration],
    ) -> None:
        self.variables = variables  # what each was last set to, in reading order
        self.taken = tokens[0]  # where an error is placed
        self._tokens = tokens
        self._next = 0
        self._placeholders = placeholders

    @property
    def ahead(self) -> Token:
        return self._tokens[self._next]

    @property
    def is_exhausted(self) -> bool:
        return self._next == len(self._tokens) - 1

    @property
    def has_argument(self) -> bool:
        return self.ahead.kind in ("word", "text")

    @property
    def has_number(self) -> bool:
        return self.ahead.kind == "word" and bool(_STARTS_NUMBER.match(self.ahead.text))

    def take(self) -> Token:
        self.taken = self.ahead
        self._next = min(self._next + 1, len(self._tokens) - 1)
        return self.taken

    def accept(self, *words: str) -> str:
        """Takes the next token if it is one of these, in any case; else gives ""."""
        return self.take().text.lower() if self.ahead.text.lower() in words else ""

    def word(self, wanted: str) -> str:
        token = self.take()
        if token.kind != "word":
            raise self.expected(wanted)
        return token.text

    def expected(self, wanted: str) -> ClxError:
        if self.taken.kind == "end":
            return ClxError(f"expected {wanted}, but the statement ends")
        found = "a string" if self.taken.kind == "text" else shown(self.taken.text)
        return ClxError(f"expected {wanted}, not {found}")

    def choice(self, what: str, names: Collection[str]) -> str:
        word = self.word(f"a {what}")
        if word.lower() not in names:
            raise ClxError(unknown(what, word, names))
        return word.lower()

    def name(self, wanted: str, word: str | None = None) -> str:
        word = self.word(wanted) if word is None else word
        if not _NAME.fullmatch(word):
            raise self.expected(f"{wanted} (letters, digits, _ . and -)")
        return word

    def number(self, bounds: Bounds, word: str | None = None) -> Number:
        """Reads the next token, or `word`: a part of the one just taken."""
        match = _NUMBER.fullmatch(self.word(bounds.what) if word is None else word)
        if match is None:
            raise self.expected(bounds.what)
        sign, digits, variable, placeholder = match.groups()
        if digits:
            return bounds.checked(float(sign + digits))
        if placeholder:
            return Placeholder(self._listed(placeholder), bounds, sign == "-")
        value = self.value_of(variable)
        if isinstance(value, Duration):
            raise ClxError(f"${variable} holds a duration, and {bounds.what} is needed here")
        if not isinstance(value, Variable | Placeholder):
            bounds.checked(-value if sign == "-" else value)
        return Variable(variable, bounds, sign == "-")

    def region(self) -> tuple[Number, ...]:
        return tuple(self.number(bounds) for bounds in (COORDINATE, COORDINATE, _EXTENT, _EXTENT))

    def duration(self, word: str | None = None) -> Span:
        word = self.word('a duration, such as "200ms"') if word is None else word
        if word.startswith("$"):
            if not isinstance(self.value_of(word[1:]), Duration):
                raise ClxError(f'{word} needs a unit where it is set, as in "{word} = 200ms"')
            return Variable(word[1:])
        amount, unit, bounds = split_duration(word)
        if amount.startswith("{"):
            return Duration(Placeholder(self._listed(amount[1:-1]), bounds), unit)
        return Duration(bounds.checked(float(amount)), unit)

    def text(self, wanted: str) -> Text:
        token = self.take()
        if token.kind != "text":
            raise self.expected(f"{wanted}, in double quotes")
        match = _CLOSED_STRING.fullmatch(token.text)
        if match is None:
            raise ClxError(r'this string is not closed: end it with " and write a newline as \n')
        if control := _UNPRINTABLE.search(match[1]):
            raise ClxError(f"a string cannot hold the character {shown(control[0])}")
        return self._template(_ESCAPE.sub(_unescaped, match[1]))

    def value_of(self, variable: str) -> Number | Duration:
        if variable in self.variables:
            return self.variables[variable]
        if not self.variables:
            raise ClxError(f'{shown("$" + variable)} is not set: set it first, as in "$x = 500"')
        raise ClxError(unknown("variable", f"${variable}", (f"${v}" for v in self.variables)))

    def _listed(self, name: str) -> str:
        if name in self._placeholders:
            return name
        cause = unknown("placeholder", f"{{{name}}}", (f"{{{p}}}" for p in self._placeholders))
        raise ClxError(cause if self._placeholders else f"{cause}: nothing gives it a value here")

    def _template(self, text: str) -> Text:
        parts: list[str | Placeholder] = []
        start = 0
        for match in _PLACEHOLDER.finditer(text):
            if match[1] in self._placeholders:
                parts += text[start : match.start()], Placeholder(match[1])
                start = match.end()
        return TextTemplate((*parts, text[start:])) if parts else text


def _unescaped(match: re.Match[str]) -> str:
    if match[1] not in _ESCAPES:
        raise ClxError(rf"unknown escape {shown(match[0])}: use \n, \t, \" or \\")
    return _ESCAPES[match[1]]
