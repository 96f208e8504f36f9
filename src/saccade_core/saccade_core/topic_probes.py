"""What the `text` of a topic's probe says. Bags store it, so its forms are fixed."""

import json
import math
import re
from typing import NamedTuple

LOG_TOPIC, DIAGNOSTICS_TOPIC = "/rosout", "/diagnostics"
# As rcl_interfaces/Log and diagnostic_msgs/DiagnosticStatus number them.
LOG_LEVELS = {"debug": 10, "info": 20, "warn": 30, "error": 40, "fatal": 50}
DIAGNOSTIC_LEVELS = {"ok": 0, "warn": 1, "error": 2, "stale": 3}
NEVER = math.inf  # the `max_age` of a gauge that keeps its value; 0 leaves it to the topic
REDUCTIONS = ("min", "max", "mean", "len")

_NAME = r"[A-Za-z_]\w*"
_TOPIC = re.compile(rf"(?!.{{240}})(~?/)?{_NAME}(/{_NAME})*", re.ASCII)
_STEPS = r'(?:\[-?\d{1,9}\]|\[(?:-?\d{1,9})?:(?:-?\d{1,9})?\]|\["[^"]+"\])*'
_PATH = rf"{_NAME}{_STEPS}(?:\.{_NAME}{_STEPS})*"
_FIELD = re.compile(rf"({'|'.join(REDUCTIONS)})\(({_PATH})\)|({_PATH})", re.ASCII)
_TEST = re.compile(r'((?:"[^"]*"|[^ ])*) ?([^ ]*) ?(.*)', re.DOTALL)
_QUOTED = re.compile(r"""("[^"]*"|'[^'"]*')""")


class Named(NamedTuple):
    """The item of a list that has this name."""

    name: str


Step = str | int | slice | Named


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
    return "".join(
        f'"{part[1:-1]}"' if index % 2 else re.sub(r" ?([^\w ]) ?", r"\1", part)
        for index, part in enumerate(_QUOTED.split(written))
    )


def path_of(field: str) -> tuple[str, tuple[Step, ...]] | None:
    """A field's reduction, if it has one, and its steps. None if it is malformed."""
    if not (match := _FIELD.fullmatch(field)):
        return None
    steps = re.findall(r'\["[^"]+"\]|\[[^\]]*\]|\w+', match[2] or match[3])
    return match[1] or "", tuple(map(_step, steps))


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
