"""Which beats of the full rate Glance may leave out, and still open every incident.

A beat is left out for one of two reasons. Its pictures look the same as at the last glance, so its
answer is known. Or every watch is met, and the beat before was not left out unseen: one no closes
nothing, so its answer matters only if the next is a no too, and it can be asked about then.

A model that does not ask to rest gets a rest all the same, once it keeps giving one answer on
pictures that look the same. Otherwise a camera's noise would be asked about at every beat.
"""

import math
from dataclasses import dataclass, field

from saccade_core.attention.events import EARLY_S, ModelRequest, Unchanged
from saccade_core.attention.lines import BACKGROUND
from saccade_core.attention.tripwire_coverage import TripwireCoverage
from saccade_core.senses.events import Signal

DISTRUST_S = 600.0  # without rest, once a verdict has changed though its pictures had not
STEADY_S = 10.0  # an answer must have stood this long to earn a rest, which is as long as it stood
REPEATS = 2  # and have been given again this many times in a row, on pictures that looked the same
FALSE_TRIPS = 3  # in a row, after which a tripwire is taken to measure noise until it is quiet


@dataclass(frozen=True)
class View:
    """All that there is to see at one moment."""

    request: ModelRequest  # not yet worded
    lines: tuple[Signal, ...]
    guards: TripwireCoverage  # those that were set when it was taken, and so measure from it
    blind: dict[str, str] = field(default_factory=dict)  # watches that lack a camera, and why

    @property
    def news(self) -> tuple[str, ...]:
        return tuple(line.text for line in self.lines if line.sense not in BACKGROUND)

    def adds_to(self, known: "View") -> bool:
        """Bit-identical input is not asked about twice."""
        mine, theirs = (
            ([(it.source, it.digest, it.region) for it in request.shots], request.questions)
            for request in (self.request, known.request)
        )
        return mine != theirs or self._has_news_for(known)

    def differs_beyond_pixels(self, known: "View") -> bool:
        mine, theirs = (
            (
                [(shot.source, shot.region) for shot in request.shots],
                [question.watch for question in request.questions],
            )
            for request in (self.request, known.request)
        )
        return mine != theirs or self.blind != known.blind or self._has_news_for(known)

    def _has_news_for(self, known: "View") -> bool:
        """Lines that have only grown old count while an incident, which may need them, is open."""
        if any(question.open for question in self.request.questions):
            return self.news != known.news
        return not set(self.news) <= set(known.news)


class GlanceSkipper:
    def __init__(self) -> None:
        self.unchanged: Unchanged | None = None  # for the coming tick alone
        self.unseen: View | None = None  # the last beat, if it was left out though it had changed
        self._until = self._distrusted_until = -math.inf
        self._expects_same = False  # of the glance that has ended it
        self.repeated_t = math.nan  # of the last glance at pictures like those of the one before
        self.tripped = False  # by a tripwire, since the answer that was last counted
        self._steady_since = math.inf
        self._repeats = self._false_trips = 0

    @property
    def granted(self) -> bool:
        return self._until > -math.inf

    def grant(self, t: float, length_s: float) -> None:
        if t >= self._distrusted_until:
            self._until = t + length_s

    def end(self) -> None:
        self._until = -math.inf

    def leaves_out(self, view: View, known: View, *, tripped: bool, timing: bool) -> bool:
        """Decides on one beat. If it is not left out, the rest is over.

        While it is `timing` a watch, one no may matter.
        """
        t, questions = view.request.t, view.request.questions
        if self.granted and not (self.unseen or view.differs_beyond_pixels(known)):
            heeded = tripped and self._false_trips < FALSE_TRIPS
            same = self.unchanged == Unchanged(t, known.request.t) and not heeded
            if t >= self._until - EARLY_S:
                self._expects_same = same
            elif same:
                return True
            elif questions and not timing and all(question.open for question in questions):
                self.unseen = view
                return True
        self.end()
        return False

    def earned_s(self, t: float, *, verdict_changed: bool, in_doubt: bool) -> float:
        """Counts the model's answer of that time, and gives the rest that it has earned.

        A model that is `in_doubt` about a new picture starts from nothing.
        """
        repeated = self.repeated_t == t and not verdict_changed
        self._repeats = self._repeats + 1 if repeated else 0
        tripped, self.tripped = self.tripped, False
        self._false_trips = self._false_trips + repeated if tripped and not verdict_changed else 0
        afresh = verdict_changed or (in_doubt and not repeated)
        self._steady_since = t if afresh else min(self._steady_since, t)
        steady_s = t - self._steady_since
        return steady_s if self._repeats >= REPEATS and steady_s >= STEADY_S - EARLY_S else 0.0

    def glanced(self, t: float, *, verdict_changed: bool) -> None:
        if self._expects_same and verdict_changed:
            self._distrusted_until = t + DISTRUST_S
        self.unseen, self._expects_same = None, False
        self.end()
