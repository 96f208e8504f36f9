"""What is wrong with a script, and where."""

from collections.abc import Iterable

from saccade_core.errors import BadInput, quoted, suggestion

_SHOWN_CHARACTERS = 40
_LISTED_NAMES = 20


class ClxError(BadInput):
    """`line` and `column` count from 1."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause, line, column)
        self.cause = cause
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.cause}"


def shown(text: str) -> str:
    """Someone's text, quoted and made fit for a one-line message."""
    return quoted(text, _SHOWN_CHARACTERS)


def unknown(what: str, word: str, names: Iterable[str]) -> str:
    """The cause for a name that is not one of `names`, with the nearest that is."""
    known = sorted(names)
    cause = f"unknown {what} {shown(word)}"
    if advice := suggestion(word[:_SHOWN_CHARACTERS].lower(), known):
        return f"{cause}: {advice}"
    if 0 < len(known) <= _LISTED_NAMES:
        return f"{cause}: use one of {', '.join(known)}"
    return cause
