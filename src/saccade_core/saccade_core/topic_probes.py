"""What the `text` of a topic's probe says. Bags store it, so its forms are fixed."""

import json
import math
import re
from typing import NamedTuple

from saccade_core.errors import BadInput, quoted, suggestion
from saccade_core.nearest_field import Scope, scope_of

LOG_TOPIC, DIAGNOSTICS_TOPIC = "/rosout", "/diagnostics"
# As rcl_interfaces/Log and diagnostic_msgs/DiagnosticStatus number them.
LOG_LEVELS = {"debug": 10, "info": 20, "warn": 30, "error": 40, "fatal": 50}
DIAGNOSTIC_LEVELS = {"ok": 0, "warn": 1, "error": 2, "stale": 3}
NEVER = math.inf  # the `max_age` of a gauge that keeps its value; 0 leaves it to the topic
REDUCTIONS = ("min", "max", "mean", "len")
ANGLES = ("roll", "pitch", "yaw", "tilt")
NORM, NEAREST = "norm", "nearest"
FUNCTIONS = (*REDUCTIONS, *ANGLES, NORM, NEAREST)

_NAME = r"[A-Za-z_]\w*"
_TOPIC = re.compile(rf"(?!.{{240}})(~?/)?{_NAME}(/{_NAME})*", re.ASCII)
_STEPS = r'(?:\[-?\d{1,9}\]|\[(?:-?\d{1,9})?:(?:-?\d{1,9})?\]|\["[^"]+"\])*'
_PATH = rf"{_NAME}{_STEPS}(?:\.{_NAME}{_STEPS})*"
_PLAIN_FIELD = re.compile(_PATH, re.ASCII)
_CALL = re.compile(rf"({_NAME})\((.*)\)", re.ASCII | re.DOTALL)
_TEST = re.compile(r'((?:"[^"]*"|[^ ])*) ?([^ ]*) ?(.*)', re.DOTALL)
_QUOTED = re.compile(r"""("[^"]*"|'[^'"]*')""")


class Named(NamedTuple):
    """The item of a list that has this name."""

    name: str


Step = str | int | slice | Named


class Field(NamedTuple):
    """The way to a part of a message, and what is made of that part."""

    function: str  # one of `FUNCTIONS`, or empty
    steps: tuple[Step, ...]
    scope: Scope = None  # of `nearest`


class FieldTest(NamedTuple):
    """A field of a message and, if it is text, what makes it a 1."""

    field: str  # "pose.position.x", "ranges[3]", 'effort["elbow"]' or "min(ranges[170:190])"
    test: str = ""  # "equals" or "contains", in any case
    words: str = ""

    @classmethod
    def parse(cls, text: str) -> "FieldTest":
        return cls(*_TEST.findall(text)[0])

    def __str__(self) -> str:
        return " ".join(self).rstrip()


class Mention(NamedTuple):
    """Which log lines or statuses count. Both parts match in any case, and an empty one always."""

    name: str = ""  # part of the name of the logger or the status
    words: str = ""  # part of its message

    @classmethod
    def parse(cls, text: str) -> "Mention":
        return cls(*json.loads(text))

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    def matches(self, name: str, message: str) -> bool:
        named = self.name.casefold() in name.casefold()
        return named and self.words.casefold() in " ".join(message.split()).casefold()


def is_topic(name: str) -> bool:
    """Absolute, relative to the namespace, or private to the node."""
    return bool(_TOPIC.fullmatch(name))


def normal_field(written: str) -> str:
    """Without spaces round its punctuation, and with its names, untouched, in double quotes."""
    field = "".join(
        f'"{part[1:-1]}"' if index % 2 else re.sub(r" ?([^\w ]) ?", r"\1", part)
        for index, part in enumerate(_QUOTED.split(written))
    )
    if not (call := _CALL.fullmatch(field)):
        return field
    if (function := call[1].lower()) == NEAREST:
        return field.lower().replace(" ", "").replace("\N{MINUS SIGN}", "-")
    return f"{function}({call[2]})"


def parse_field(field: str) -> Field:
    """Of one in normal form. `BadInput` continues a sentence about it."""
    call = _CALL.fullmatch(field)
    function, path = call.groups() if call else ("", field)
    if function == NEAREST:
        return Field(function, (), scope_of(path))
    if function and function not in FUNCTIONS:
        advice = suggestion(function, FUNCTIONS) or f"choose from {', '.join(FUNCTIONS)}"
        raise BadInput(f"should be a path, and {quoted(function)} is no function of one: {advice}")
    of_whole_message = not path and function in (*ANGLES, NORM)
    if not (of_whole_message or _PLAIN_FIELD.fullmatch(path)):
        raise BadInput(
            'should be a path such as "pose.position.x", "ranges[3]" or "min(ranges)", '
            "or name an item in quotes, as in 'effort[\"elbow\"]'"
        )
    steps = tuple(map(_step, re.findall(r'\["[^"]+"\]|\[[^\]]*\]|\w+', path)))
    if function in ("", *ANGLES) and any(isinstance(step, slice) for step in steps):
        if function:
            raise BadInput(f"is of many items, and {function} takes one: give a place, as in [0]")
        raise BadInput(f'is many numbers: write "min({field})", or max, mean or len')
    return Field(function, steps)


def wraps(step: slice) -> bool:
    """From the end of a list round to its start, as `[-30:30]` does."""
    return step.start is not None and step.stop is not None and step.start < 0 <= step.stop


def is_empty(step: slice) -> bool:
    """However long the list is."""
    if step.stop is None or wraps(step):
        return False
    start = step.start or 0
    return bool((start < 0) == (step.stop < 0) and start >= step.stop)


def _step(text: str) -> Step:
    if not text.startswith("["):
        return text
    if text.startswith('["'):
        return Named(text[2:-2])
    first, colon, last = text[1:-1].partition(":")
    return slice(*(int(end) if end else None for end in (first, last))) if colon else int(first)
