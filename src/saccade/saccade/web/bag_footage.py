"""Reads a stretch of one of the home's runs from its bag: its frames, and its gauges."""

import contextlib
import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from saccade.bag.part import number_of
from saccade.bag.reader import Bag
from saccade.web.routing import Json
from saccade.web.traces import Traces
from saccade_core.attention.events import EARLY_S, Frame
from saccade_core.errors import BadInput
from saccade_core.observations import Observation
from saccade_core.rules import RuleTable, parse_table

LATE_S = 5.0  # a message may be recorded this long after its time
LEAD_IN_S = 60.0  # of readings, for the windows of expressions to fill


@dataclass
class BagFootage:
    """Each source's frames, oldest first. The first is the one that stood at the start."""

    frames: dict[str, list[Frame]] = field(default_factory=dict)
    until_t: float = -math.inf  # as far as the bag has come
    is_thinned: bool = False  # it names frames whose pictures have been pruned


def narrowed(bag: Bag, start: float, end: float) -> Bag:
    """To the parts that can hold anything of that time."""

    def count_until(t: float) -> int:
        return bisect_right(range(len(bag.files)), t, key=lambda at: _begins_at(bag, at))

    first = max(0, count_until(start - 1) - 1)
    return bag.only(bag.files[first : max(first + 1, count_until(end + LATE_S))])


def holds(bag: Bag, t: float) -> bool:
    """Whole parts may have been pruned, from its start or its middle."""
    part = narrowed(bag, t + 1, t - LATE_S)
    return _begins_at(part, 0) - 1 <= t <= last_tick(part) + LATE_S


def last_tick(bag: Bag) -> float:
    for path in reversed(bag.files):
        if last := deque(bag.only([path]).messages({"ticks"}), maxlen=1):
            return float(last[0].decoded().payload.t)
    return -math.inf


def footage(bag: Bag, start: float, end: float, gap_s: float = 0.0) -> BagFootage:
    """Of frames that come faster than one in `gap_s`, some are left out."""
    found = BagFootage()
    for message in narrowed(bag, start, end).messages({"frames", "ticks"}):
        about = message._replace(picture=None).decoded().payload
        if message.topic == "ticks":
            found.until_t = about.t
            if about.t > end + LATE_S:
                break
        elif not message.picture:
            found.is_thinned |= not about.blank
        elif about.t <= end + EARLY_S and not about.blank:
            kept = found.frames.setdefault(about.source, [])
            if kept and about.t <= kept[-1].t:
                continue
            if kept and (about.t <= start or (kept[1:] and about.t < kept[-2].t + gap_s)):
                kept.pop()
            kept.append(message.decoded().payload)
    return found


def plots(bag: Bag, start: float, end: float, t: float, rule: str) -> Json:
    """Of the rule table that stood at `t`. The gauges of `rule` come first."""
    traces, now = Traces(whole=True), 0.0
    for entry in narrowed(bag, start - LEAD_IN_S, end).entries({"rule_table", "observations"}):
        if isinstance(message := entry.payload, RuleTable) and now <= t:
            with contextlib.suppress(BadInput):  # of a release that had other rules
                traces.follow(parse_table(message.files), now, rule=rule)
        elif isinstance(message, Observation):
            if (now := message.t) > end:
                break
            traces.observe(message)
    return traces.plots(rule=rule)


def _begins_at(bag: Bag, at: int) -> float:
    """A part that has no tick yet counts as the one before it."""
    for path in reversed(bag.files[: at + 1]):
        with contextlib.suppress(StopIteration):
            return _first_tick(path) if number_of(path) else -math.inf
    return -math.inf


@lru_cache(maxsize=4096)
def _first_tick(path: Path) -> float:
    return float(next(Bag(path).entries({"ticks"})).payload.t)
