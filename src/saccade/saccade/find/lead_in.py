"""Which stretch of a recording must be read, for a window to have a full pass's incidents."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from saccade.capture.freshness import GAPS_KEPT
from saccade.capture.log_matcher import FORGET_STATUS_S
from saccade.find.opening import OpenBag, Opened, OpenVideo
from saccade.find.window import TimeWindow
from saccade_core.errors import BadInput
from saccade_core.rules.definitions import Rule
from saccade_drivers.sensors import Picture, Sound

SETTLE_S = 2 * FORGET_STATUS_S  # for statuses, key frames and trackers
MARGIN_S = 1.0


@dataclass(frozen=True)
class Stretch:
    """In the recording's time. The default is all of it."""

    since_t: float = 0.0
    until_t: float = math.inf
    start_t: float = 0.0  # of the lead-in
    from_ns: Mapping[str, int] = field(default_factory=dict)  # by topic; one that lacks: all

    def of(self, topics: Iterable[str]) -> dict[str, int]:
        return {it: self.from_ns.get(it, 0) for it in topics}


def rhythm_s(rule: Rule) -> float:
    """If it has fired within this long of a moment, all its past may decide its next firing."""
    return 2 * rule.cooldown_s + rule.repeat_s


def lead_in_s(rules: Collection[Rule]) -> float:
    def needed_s(rule: Rule) -> float:
        # A probe's level may be a silence, a `max_age`, or how far back a change is measured.
        levels = (it.probe.level for it in rule.measured if it.probe.level < math.inf)
        return rule.hold_s + rule.window_s + rhythm_s(rule) + max(levels, default=0.0)

    return SETTLE_S + max(map(needed_s, rules), default=0.0)


def stretch_of(opened: Opened, window: TimeWindow, lead_s: float) -> Stretch | None:
    """None if the recording has nothing in the window. Raises `BadInput`."""
    if isinstance(opened, OpenVideo):
        return _of_video(opened, window, lead_s)
    return _of_bag(opened, window, lead_s)


def _of_bag(opened: OpenBag, window: TimeWindow, lead_s: float) -> Stretch | None:
    """Before the lead-in, each topic's last messages are read too: it may be slow, or be published
    only on change, and its gaps decide when its readings expire."""
    earlier: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=GAPS_KEPT + 1))
    start_ns, since_t, until_t = window.since_ns - lead_s * 1e9, math.inf, -math.inf
    last_ns, was_before = math.inf, False
    for topic, t, ns in opened.bag.beats():
        if ns < start_ns:
            earlier[topic].append(ns)
        if window.holds(ns) or (last_ns < window.since_ns < ns):
            since_t = min(since_t, max(0.0, t - max(0.0, ns - window.since_ns) / 1e9 * was_before))
        if window.holds(ns) or last_ns <= window.until_ns < ns:
            until_t = t
        last_ns, was_before = ns, ns < window.since_ns
    if since_t > until_t:
        return None
    if opened.goes_back or since_t <= lead_s:
        return Stretch(since_t, until_t + MARGIN_S)
    from_ns = {it: earlier[it][0] if earlier[it] else int(start_ns) for it in opened.topics}
    return Stretch(since_t, until_t + MARGIN_S, since_t - lead_s, from_ns)


def _of_video(opened: OpenVideo, window: TimeWindow, lead_s: float) -> Stretch | None:
    first = next(it for it in opened.samples({}) if isinstance(it, Picture | Sound))
    if not first.recorded_ns:
        raise BadInput("it does not say when it was recorded: leave out --since and --until")
    origin_ns = first.recorded_ns - (first.t or 0.0) * 1e9
    since_t, until_t = ((ns - origin_ns) / 1e9 for ns in window)
    if until_t < 0 or opened.share(since_t) > 1:
        return None
    return Stretch(max(0.0, since_t), until_t + MARGIN_S, max(0.0, since_t - lead_s))
