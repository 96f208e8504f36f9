"""ROS topics, each summed up in a line however fast it is published."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

from saccade_core.observations import NO_HEADER, Header
from saccade_core.senses.events import Report, Sense
from saccade_core.senses.reporters.base import BaseReporter, Pace
from saccade_core.senses.reporters.desktop import excerpt

TOPIC_HZ = 0.5
TEXT_CHARACTERS = 200
TEXT_BURST = 20  # new texts of one subject that need not wait for the beat
NEW_AGAIN_S = 10.0  # after so long a pause, the same message is a new event
MOST_SUBJECTS = 256
ROUNDING_S = 2e-6

Fields = Mapping[str, float | str]  # by path


@dataclass(frozen=True, slots=True)
class Published:
    """A message. It is read only if a line needs it."""

    topic: str
    # Mostly one subject, which is empty. Each status of /diagnostics and each frame of /tf is one.
    subjects: Callable[[], Mapping[str, Fields]]
    header: Callable[[], Header] = Header


@dataclass(slots=True)
class _Subject:
    """What has come since its last line."""

    heard_t: float = -math.inf
    latest: Fields = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    header: Header = NO_HEADER
    count: int = 0
    told: str | None = None
    burst: float = TEXT_BURST

    def add(self, fields: Fields) -> None:
        self.latest, self.count = fields, self.count + 1
        for path, value in fields.items():
            if not isinstance(value, str) and not math.isnan(value):
                low, high = self.ranges.get(path, (value, value))
                self.ranges[path] = min(low, value), max(high, value)


class TopicReporter(BaseReporter):
    """Numbers wait for the beat, and come with their range. A new text is told at once."""

    def __init__(self, source: str, sense: Sense) -> None:
        super().__init__(source, sense)
        self._latest: dict[str, Published] = {}

    def _begin(self) -> None:
        self._subjects: dict[tuple[str, str], _Subject] = {}
        self._pace = Pace()

    def _opening(self, t: float) -> list[Report]:
        return [line for it in list(self._latest.values()) for line in self.take(it, t)]

    def take(self, event: object, t: float) -> list[Report]:
        if not isinstance(event, Published):
            return []
        self._latest[event.topic] = event
        lines = []
        for name, fields in event.subjects().items() if self._on else ():
            key = event.topic, name
            subject = self._subject(key)
            pause_s, subject.heard_t = t - subject.heard_t, t
            subject.burst = min(subject.burst + pause_s / self._period_s(TOPIC_HZ), TEXT_BURST)
            if pause_s >= NEW_AGAIN_S and not subject.count:
                subject.told = None
            is_news = subject.told is None or _texts(fields) != _texts(subject.latest)
            subject.add(fields)
            subject.header = event.header()
            if is_news and subject.burst >= 1:
                subject.burst -= 1
                lines += self._report(key, subject, t)
            else:
                self._pace.waiting = True
        return lines

    def poll(self, t: float) -> list[Report]:
        # All on one beat, which is what lets the budget lower their rate together.
        if not self._pace.allows(t, self._period_s(TOPIC_HZ) - ROUNDING_S):
            return []
        waiting = [(key, it) for key, it in self._subjects.items() if it.count]
        return [line for key, subject in waiting for line in self._report(key, subject, t)]

    def query(self, t: float) -> list[Report]:
        known = {key: it.latest for key, it in self._subjects.items()}
        for topic, event in self._latest.items():
            known |= {(topic, name): fields for name, fields in event.subjects().items()}
        bodies = (f"{topic} {_body(name, it, {})}".rstrip() for (topic, name), it in known.items())
        return [
            replace(self._line(t, "; ".join(bodies)) if known else self._present(t), asked=True)
        ]

    def _present(self, t: float) -> Report:
        return self._line(t, note="none")

    def _deadlines(self) -> tuple[float | None, ...]:
        return (self._pace.due(self._period_s(TOPIC_HZ)),)

    def _subject(self, key: tuple[str, str]) -> _Subject:
        if key not in self._subjects:
            if len(self._subjects) >= MOST_SUBJECTS:
                del self._subjects[min(self._subjects, key=lambda it: self._subjects[it].heard_t)]
            self._subjects[key] = _Subject()
        return self._subjects[key]

    def _report(self, key: tuple[str, str], subject: _Subject, t: float) -> list[Report]:
        topic, name = key
        body = _body(name, subject.latest, subject.ranges)
        note = f"{topic} n={subject.count}" if subject.count > 1 else topic
        is_new = body != subject.told
        subject.told, subject.ranges, subject.count = _body(name, subject.latest, {}), {}, 0
        return [replace(self._line(t, body, note), header=subject.header)] if is_new else []


def _texts(fields: Fields) -> list[str]:
    return [value for value in fields.values() if isinstance(value, str)]


def _body(name: str, fields: Fields, ranges: Mapping[str, tuple[float, float]]) -> str:
    """Fields with one parent share its name, as in `position{x=1 y=2 z=0}`."""
    words = [excerpt(name, TEXT_CHARACTERS)] if name else []
    for parent, paths in groupby(fields, key=lambda path: path.rpartition(".")[0]):
        pairs = " ".join(
            f"{path.rpartition('.')[2]}={_value(fields[path], ranges.get(path))}" for path in paths
        )
        words.append(f"{parent}{{{pairs}}}" if parent else pairs)
    return " ".join(words)


def _value(value: float | str, reached: tuple[float, float] | None) -> str:
    if isinstance(value, str):
        return excerpt(value, TEXT_CHARACTERS)
    latest, low, high = map(_number, (value, *(reached or (value, value))))
    return latest if latest == low == high else f"{latest}({low}..{high})"


def _number(value: float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    # Three digits are what a model needs, and a last digit that flickers would be news each time.
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"
