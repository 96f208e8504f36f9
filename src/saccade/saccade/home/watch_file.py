"""The kept watches: `watches.toml` in the home, which a person or `saccade watch` edits."""

import contextlib
import datetime
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from saccade.home import files
from saccade.settings.attention import MAX_WATCH_LENGTH
from saccade_core.attention.duplicate_watches import identity
from saccade_core.attention.events import DAY_MIN, Watch
from saccade_core.attention.plan import NO_LIMIT, Plan, duration_text
from saccade_core.attention.wording import durations
from saccade_core.errors import BadInput, shortened
from saccade_core.incidents import Severity
from saccade_core.rules import RuleFile
from saccade_core.rules.parsing import document, values
from saccade_core.rules.parsing.document import TomlValue

NAME = "watches.toml"
FORMAT_VERSION = 1
MAX_WATCHES = 64
MAX_SNOOZE_S = 366 * 86_400
MAX_LASTING_S = MAX_SNOOZE_S
MAX_COUNT = 1000
NEW_FILE = f"""\
# What saccade speaks up about. Edit it here or with `saccade watch`; a running agent follows.
version = {FORMAT_VERSION}
"""
QUIET_FORM = 'two different times of day on the 24-hour clock, such as "22:00-07:00"'
LASTING_FORM = 'a time with its unit, of a year at most, such as "30s", "5m" or "1h30m"'

_KEYS = (
    *("text", "sensor", "region", "polygon", "quiet", "snoozed_until", "severity"),
    *("ask", "count", "at_least", "at_most", "not", "lasting", "taught"),
)
_TIME = r"(\d{1,2})(?:[:.]([0-5]\d)(?::00)?)?\s*(am|pm)?"
_QUIET = re.compile(rf"{_TIME}\s*(?:[-\u2013\u2014]|to)\s*{_TIME}")


def read(home: Path) -> tuple[Watch, ...]:
    """Raises `BadInput`, as FILE:LINE."""
    return parse(home / NAME, files.read(home / NAME))


def checked_text(text: str) -> str:
    """A new watch's words, on one line. Raises `BadInput`."""
    if not 0 < len(text := values.one_line(text)) <= MAX_WATCH_LENGTH:
        raise BadInput(f'a watch is 1 to {MAX_WATCH_LENGTH} characters: try "a person is in view"')
    return text


def local_time(unix_s: float) -> datetime.datetime:
    """To the second, as the end of a snooze is written and shown."""
    return datetime.datetime.fromtimestamp(round(unix_s)).astimezone()


def quiet_minutes(text: str) -> tuple[int, int] | None:
    """From and to, in minutes after midnight; None if it is not of the form `QUIET_FORM`."""
    found = _QUIET.fullmatch(text.strip().lower())
    if not found or bool(found[3]) != bool(found[6]):
        return None
    minutes = []
    for hour, minute, half in (found.groups()[:3], found.groups()[3:]):
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        minutes.append(60 * hours + int(minute or 0))
        if minutes[-1] > DAY_MIN or (half and not 1 <= int(hour) <= 12):
            return None
    start, end = (it % DAY_MIN for it in minutes)
    return None if start == end else (start, end)


def lasting_s(text: str) -> float | None:
    """None if it is not of the form `LASTING_FORM`."""
    seconds = durations.seconds_in(text)
    return seconds if seconds is not None and 0 < seconds <= MAX_LASTING_S else None


def conflict(watch: Watch) -> tuple[str, str] | None:
    """A key of a watch as it is written that does not go with the others, and why."""
    plan = watch.plan
    bounded = bool(plan.at_least) or plan.at_most != NO_LIMIT
    if watch.region and plan.polygon:
        return "polygon", "cannot be given with a region: keep one of them"
    if plan.ask and plan.count:
        return "count", "cannot be given with `ask`: keep one of them"
    if bounded and not plan.count:
        return "at_least" if plan.at_least else "at_most", "needs `count`, such as person"
    if plan.count and not bounded:
        return "count", "needs a bound: `at_least` of 1 or more, `at_most`, or both"
    if NO_LIMIT < plan.at_most < plan.at_least:
        return "at_most", "is less than `at_least`"
    if plan.negated and not plan.stated:
        return "not", "needs `ask` or `count` to deny, as the watch's words are what its alert says"
    return None


def fields_of(watch: Watch) -> dict[str, Any]:
    """As they are written, less a snooze."""
    plan = watch.plan
    given = {
        "text": watch.text,
        "sensor": watch.sensor,
        "region": list(watch.region or ()),
        "polygon": [list(corner) for corner in plan.polygon],
        "ask": plan.ask,
        "count": plan.count,
        "at_least": plan.at_least,
        "not": plan.negated,
        "lasting": plan.lasting_s and duration_text(plan.lasting_s),
        "taught": plan.taught,
        "quiet": quiet_text(watch),
        "severity": watch.severity,
    }
    limit = {} if plan.at_most == NO_LIMIT else {"at_most": plan.at_most}
    return {key: value for key, value in given.items() if value} | limit


def quiet_text(watch: Watch) -> str:
    ends = (watch.quiet_from_min, watch.quiet_to_min)
    return "-".join(f"{it // 60:02}:{it % 60:02}" for it in ends) if ends[0] != ends[1] else ""


class Edit:
    """Positions count from 0, in the file's order."""

    def __init__(self, path: Path, text: str) -> None:
        self.watches = parse(path, text)
        self.document = tomlkit.parse(text if text.strip() else NEW_FILE)

    @property
    def text(self) -> str:
        return self.document.as_string().rstrip("\n") + "\n"

    def table(self, position: int) -> Any:
        return self._tables()[position]

    def refuse_duplicate(self, watch: Watch, but: Collection[int] = ()) -> None:
        for position, other in enumerate(self.watches):
            if position not in but and identity(other) == identity(watch):
                raise BadInput(f'"{other.name}" is a watch already: change that one, or remove it')

    def add(self, watch: Watch) -> None:
        self.refuse_duplicate(watch)
        if len(self.watches) >= MAX_WATCHES:
            raise BadInput(f"there are {MAX_WATCHES} watches, which is the limit: remove one")
        fields = fields_of(watch)
        if isinstance(tables := self._tables(), tomlkit.items.Array):  # written inline
            tables.append(fields)
        else:
            table = tomlkit.item(fields)
            table.trivia.indent = "\n"
            tables.append(table)

    def remove(self, position: int) -> None:
        """The comments after its last key are kept, as they lead to the next watch."""
        tables = self._tables()
        if isinstance(tables, tomlkit.items.Array):
            del tables[position]
            return
        marked = "removed-by-saccade-watch"
        table = tables[position]
        for key in list(table):
            del table[key]
        table.comment(marked)
        header = rf"\n*^.*\]\].*# {marked}\n*"
        self.document = tomlkit.parse(re.sub(header, "\n\n", self.document.as_string(), flags=re.M))

    def snooze(self, position: int, until: datetime.datetime | None) -> None:
        table = self.table(position)
        key = _spelling(table, "snoozed_until")
        if until:
            table[key] = until
        else:
            table.pop(key, None)

    def _tables(self) -> Any:
        return self.document.setdefault(_spelling(self.document, "watch"), tomlkit.aot())


@contextlib.contextmanager
def editing(home: Path) -> Iterator[Edit]:
    """One editor at a time. The file is replaced whole, and only by one that reads back."""
    path = home / NAME
    with files.locked(home):
        edit = Edit(path, files.read(path))
        yield edit
        parse(path, edit.text)
        files.write(path, edit.text, durable=True)


def _spelling(table: Any, key: str) -> str:
    return next((str(it) for it in table if it.strip().lower() == key), key)


def parse(path: Path, text: str) -> tuple[Watch, ...]:
    """As they are written, duplicates too."""
    top = document.load(RuleFile(str(path), text)).fields("[[watch]]", ("version", "watch"))
    if "version" in top and values.whole(top["version"], 1, 10**6) > FORMAT_VERSION:
        raise top["version"].error(
            f"is newer than this release's {FORMAT_VERSION}: upgrade saccade"
        )
    if "watch" in top and not isinstance(top["watch"].value, list):
        raise top["watch"].place.error("start each watch with [[watch]], in double brackets")
    watches: dict[str, Watch] = {}
    for entry in top["watch"].items() if "watch" in top else ():
        watch = _watch(entry)
        if watch.name in watches:
            raise entry.place.error(f'"{shortened(watch.name)}" is there twice')
        if len(watches) == MAX_WATCHES:
            raise entry.place.error(f"too many watches: the limit is {MAX_WATCHES}")
        watches[watch.name] = watch
    return tuple(watches.values())


def _watch(entry: TomlValue) -> Watch:
    fields = entry.fields('{ text = "a person is in view" }', _KEYS)
    if "text" not in fields:
        raise entry.place.error('this watch needs its words, as in text = "a person is in view"')
    watch = Watch(_statement(fields["text"]), plan=_plan(fields))
    if "sensor" in fields:
        watch = replace(watch, sensor=values.source(fields["sensor"]))
    if "region" in fields:
        watch = replace(watch, region=values.region(fields["region"]))
    if "quiet" in fields:
        if not (quiet := quiet_minutes(str(fields["quiet"].value))):
            raise fields["quiet"].error(f"should be {QUIET_FORM}")
        watch = replace(watch, quiet_from_min=quiet[0], quiet_to_min=quiet[1])
    if "snoozed_until" in fields:
        watch = replace(watch, snoozed_until_unix_s=_moment(fields["snoozed_until"]))
    if "severity" in fields:
        watch = replace(watch, severity=values.choice(fields["severity"], tuple(Severity)))
    if found := conflict(watch):
        raise fields[found[0]].error(found[1])
    return watch


def _statement(words: TomlValue) -> str:
    if not isinstance(words.value, str):
        raise words.error("should be text in quotes")
    if not 0 < len(text := values.one_line(words.value)) <= MAX_WATCH_LENGTH:
        raise words.error(f"should have 1 to {MAX_WATCH_LENGTH} characters")
    return text


def _plan(fields: Mapping[str, TomlValue]) -> Plan:
    """The parts that are stated."""
    parts: dict[str, Any] = {"stated": "ask" in fields or "count" in fields}
    for key, entry in fields.items():
        match key:
            case "ask":
                parts[key] = _statement(entry)
            case "count":
                parts[key] = values.text(entry)
            case "at_least" | "at_most":
                parts[key] = values.whole(entry, 0, MAX_COUNT)
            case "not":
                parts["negated"] = values.flag(entry)
            case "polygon":
                parts[key] = values.polygon(entry)
            case "lasting":
                if not (seconds := lasting_s(str(entry.value))):
                    raise entry.error(f"should be {LASTING_FORM}")
                parts["lasting_s"] = seconds
            case "taught":
                if not values.flag(entry):
                    raise entry.error("cannot turn examples off: use `saccade watch forget`")
                parts[key] = True
    return Plan(**parts)


def _moment(entry: TomlValue) -> float:
    """In local time, unless it has an offset."""
    try:
        return datetime.datetime.fromisoformat(str(entry.value).strip()).timestamp()
    except (ValueError, OverflowError):
        raise entry.error("should be a date and time, such as 2030-01-31T18:00:00") from None
