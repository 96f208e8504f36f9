"""Brings the messages of a bag of format 1 into today's shape, as they are read."""

import json
import re
from types import SimpleNamespace
from typing import Any

# Focus read `results`. It takes only its own commands from them, so all may pass for its goal's.
_TOPICS = {"results": "goal_results"}
_OLD_TOPICS = {new: old for old, new in _TOPICS.items()}
_KEY = re.compile(r"(\w+)\|(.*?)\|((?:-?\d+,){3}\d+|)\|([-+.\w]+)\|(.*)", re.DOTALL)
_LINE = re.compile(r"\[(?P<tag>[A-Z ]+) t=[\d.]+(?P<note>[^\]]*)\] ?(?P<body>.*)", re.DOTALL)
_ITEM = re.compile(r'(txt|obj|gone) ("(?:[^"\\]|\\.)*"|[^\s"]+) (-?\d+),(-?\d+) (\d+)x(\d+)')


def topic_now(stored: str) -> str:
    return _TOPICS.get(stored, stored)


def topic_then(name: str) -> str:
    """None was hidden."""
    return _OLD_TOPICS.get(name, name)


def upgrade(topic: str, message: Any) -> None:
    """In place. Fields that were only added since are left to their defaults."""
    if topic == "journal":
        for span in message.consumed:
            span.topic = topic_now(span.topic)
    elif topic == "carryover":
        for entry in message.entries:
            entry.name = entry.probe
    elif topic == "rule_table":
        message.keeps_digits = False
    elif topic == "signals":
        _split_line(message)
    elif topic in ("observations", "presses", "demands"):
        for reading in getattr(message, "readings", None) or getattr(message, "thresholds", ()):
            reading.probe = _probe(reading.probe)


def _probe(key: str) -> SimpleNamespace:
    """Both the source and the text may hold a `|`."""
    if not (fields := _KEY.fullmatch(key)):
        raise ValueError(f"{key!r} is no probe")
    kind, source, region, level, text = fields.groups()
    box = _box(*region.split(",")) if region else _box("0", "0", "0", "0")
    return SimpleNamespace(
        kind=kind, source=source, region=box, level=float(level), text=text, device=""
    )


def _box(x: str, y: str, width: str, height: str) -> SimpleNamespace:
    return SimpleNamespace(x=int(x), y=int(y), width=int(width), height=int(height))


def _unquoted(label: str) -> str:
    try:
        return str(json.loads(label)) if label.startswith('"') else label
    except ValueError:  # an escape that JSON lacks
        return label[1:-1]


def _split_line(signal: Any) -> None:
    line = _LINE.fullmatch(signal.text)
    signal.tag, note, signal.body = line.groups() if line else ("", "", "")
    items = [
        SimpleNamespace(
            kind="txt" if label.startswith('"') else "obj",
            label=_unquoted(label),
            box=_box(*box),
            gone=kind == "gone",
        )
        for kind, label, *box in _ITEM.findall(signal.body)
        if signal.tag.endswith(("OCR", "YOLO"))
    ]
    signal.listing = SimpleNamespace(items=items, only_changes="changes" in note.split())
