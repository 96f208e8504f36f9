"""An incident on its way to being judged, and the clip that shows it."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from saccade_core.attention.events import (
    Attention,
    Frame,
    Moment,
    Note,
    Percept,
    Question,
    Shot,
    Unjudged,
    Utterance,
)
from saccade_core.attention.plan import NO_PLAN, Plan
from saccade_core.carryover import NamedNumber
from saccade_core.incidents import Severity
from saccade_core.senses.events import Signal

NEXT_GLANCE_S = 2.0  # the longest interval at which the next glance is worth waiting for
FRAMES_KEPT = 64  # of each source: enough to reach back past a slow glance

Clip = list[tuple[Shot, bytes]]


@dataclass(eq=False)
class Case:
    percept: Percept
    question: Question | None  # None for an escalation without a watch
    shots: tuple[Shot, ...]  # those of the glance that bear on it
    score: float
    due: float = 0.0  # when its clip is cut
    reach: float | None = None  # how late the clip's last frame may be; None: the glanced one
    awaits_glance: bool = False  # the next glance makes it due, and gives the clip its last frame
    clip: Clip | None = None
    lines: tuple[Signal, ...] = ()
    memory: tuple[Note, ...] = ()
    failures: int = 0
    billed_failures: int = 0
    error: str = ""  # of its last failure
    id: str = ""
    spared_until: float = -math.inf  # a restored one gets this long, however old it is
    seen_at: str = ""  # the local date and time, if it is of an earlier run
    obstacle: str = ""  # why Focus's model cannot judge it
    refuted: bool = False  # it was tentative, and the next glance did not bear it out
    told: bool = False  # as unconfirmed, while its call was still out

    @classmethod
    def restored(cls, it: Unjudged) -> "Case":
        percept = Percept(it.t, it.summary, it.score, True, (), (), (), local_only=it.local_only)
        case = cls(percept, it.question if it.question.watch else None, it.shots, it.score)
        case.clip, case.lines = list(zip(it.shots, it.images, strict=True)), it.lines
        case.id, case.seen_at = it.id, it.seen_at
        return case

    @property
    def is_restored(self) -> bool:
        return self.spared_until > -math.inf

    @property
    def words(self) -> str:
        return (self.question and self.question.text) or self.watch

    @property
    def plan(self) -> Plan:
        return self.question.plan if self.question else NO_PLAN

    @property
    def snapshot(self) -> bytes:
        return next(
            (image for shot, image in self.clip or () if shot.moment is Moment.GLANCED), b""
        )

    def alert(
        self, now: float, text: str, reason: str, settings: Attention, *, local_only: bool
    ) -> Utterance:
        return Utterance(
            now,
            text,
            self.watch,
            reason,
            local_only,
            self.snapshot,
            severity=(self.question and self.question.severity) or Severity.WARNING.value,
            seen_t=self.percept.t,
            values=tuple(NamedNumber(*it) for it in self._values(settings).items()),
        )

    def _values(self, settings: Attention) -> dict[str, float]:
        values = {"score": self.score}
        verdict = next((it for it in self.percept.verdicts if it.watch == self.watch), None)
        if verdict and self.plan.is_counted(reads=settings.glance_traits.reads):
            values["count"] = len(verdict.tracks)
        if verdict and self.plan.lasting_s:
            values["held_s"] = verdict.held_s
        return values

    def dated(self, text: str) -> str:
        return f"Seen at {self.seen_at}: {text}" if self.seen_at else text

    @property
    def watch(self) -> str:
        return self.question.watch if self.question else ""


def cases_of(percept: Percept) -> Iterator[Case]:
    if not percept.opened:
        yield Case(percept, None, percept.shots, percept.salience)
    for watch in percept.opened:
        question = next((it for it in percept.questions if it.watch == watch), Question(watch))
        verdict = next((it for it in percept.verdicts if it.watch == watch), None)
        source = (verdict and verdict.source) or question.sensor
        shots = [percept.shots[at] for at in question.shots] or percept.shots
        bearing = tuple(shot for shot in shots if source in ("", shot.source))
        yield Case(percept, question, bearing, verdict.score if verdict else 0.0)


class FrameHistory:
    """The recent frames of each source."""

    def __init__(self) -> None:
        self._frames: dict[str, deque[Frame]] = {}

    def add(self, frame: Frame) -> None:
        if not frame.blank:
            self._frames.setdefault(frame.source, deque(maxlen=FRAMES_KEPT)).append(frame)

    def reaches(self, shot: Shot) -> bool:
        frames = self._frames.get(shot.source)
        return bool(frames and frames[0].t <= shot.t)

    def clip(self, shot: Shot, reach: float | None) -> Clip:
        """The glanced frame, the one before it and, unless `reach` is None, one after it."""
        frames = list(self._frames.get(shot.source, ()))
        at = max((i for i, frame in enumerate(frames) if frame.t <= shot.t), default=0)
        later = frames[at + 1 :]
        after = [] if reach is None else [it for it in later if it.t <= reach][-1:] or later[:1]
        parts = (frames[:at][-1:], frames[at : at + 1], after)
        return [
            (Shot.of(frame, moment, shot.region, shot.polygon), frame.image)
            for moment, part in zip(Moment, parts, strict=True)
            for frame in part
        ]
