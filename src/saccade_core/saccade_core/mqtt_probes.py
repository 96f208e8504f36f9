"""A gauge of an MQTT topic: a `topic` probe whose source is `mqtt:TOPIC`. Bags store this form."""

import json
import math
import re

from saccade_core.errors import BadInput, quoted, suggestion
from saccade_core.topic_probes import FieldTest

MQTT = "mqtt:"
LONGEST_TOPIC = 1000
# What Home Assistant and its like send in place of a state.
NO_STATE = ("", "unavailable", "unknown")

_KEY = r'(?:[^\s."\[\]]+|"[^"]+")'
_PLACE = r"\[-?\d{1,9}\]"
_FIELD = re.compile(rf"(?:{_KEY}|{_PLACE})(?:\.{_KEY}|{_PLACE})*")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII)


def is_mqtt(source: str) -> bool:
    return source.startswith(MQTT)


def check_topic(topic: str) -> None:
    """`BadInput` continues a sentence about it."""
    if "+" in topic or "#" in topic:
        raise BadInput('should be one MQTT topic, with no + or #, such as "lab/freezer"')
    if len(topic) > LONGEST_TOPIC or not topic.isprintable():
        raise BadInput(f"should be an MQTT topic of up to {LONGEST_TOPIC} printable characters")


def parse_path(field: str) -> list[str | int]:
    """`BadInput` continues a sentence about it."""
    if field and not _FIELD.fullmatch(field):
        raise BadInput(
            'should be a path into the JSON, such as "ENERGY.Power" or "probes[0].celsius"; '
            "put a key that has a space or a dot in quotes, as in '\"Room 1\".celsius'"
        )
    steps = re.findall(f"{_KEY}|{_PLACE}", field)
    return [int(it[1:-1]) if it.startswith("[") else it.strip('"') for it in steps]


def read_payload(payload: str, test: FieldTest) -> float:
    """NaN where the sender says that it does not know. `BadInput` says what else is amiss."""
    value = _part(payload, parse_path(test.field))
    if isinstance(value, dict | list):
        keys = ", ".join(map(quoted, list(value)[:8])) if isinstance(value, dict) else "[0]"
        raise BadInput(f"it has parts: give a field that ends in one of {keys}")
    text, words = _text(value), test.words.casefold()
    if value is None or (text in NO_STATE and text != (words or None)):
        return math.nan
    if test.test:
        return float(words == text if test.test == "equals" else words in text)
    if text in ("true", "false"):
        return float(text == "true")
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    raise BadInput('it is no number: for text, add equals = "..." or contains = "..." to the gauge')


def is_measurement(payload: str, test: FieldTest) -> bool:
    """A number, which grows old. A state, such as a door's, stands until it changes."""
    try:
        return not test.test and bool(
            _NUMBER.fullmatch(_text(_part(payload, parse_path(test.field))))
        )
    except BadInput:
        return False


def _text(value: object) -> str:
    return " ".join((value if isinstance(value, str) else json.dumps(value)).split()).casefold()


def _part(payload: str, path: list[str | int]) -> object:
    try:
        value = json.loads(payload)
    except (ValueError, RecursionError):
        if path and payload:
            raise BadInput("it is not JSON: leave out field") from None
        return payload
    for step in path:
        if isinstance(step, int):
            if not (isinstance(value, list) and -len(value) <= step < len(value)):
                raise BadInput(f"there is no item [{step}]")
        elif not (isinstance(value, dict) and step in value):
            advice = suggestion(step, value) if isinstance(value, dict) else ""
            raise BadInput(f"there is no {quoted(step)}: {advice}".rstrip(": "))
        value = value[step]
    return value
