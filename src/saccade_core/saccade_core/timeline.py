"""How the stamps of a recording become the run's time: the one policy for all that has stamps.

| A stamp that | Is | The run's time |
|---|---|---|
| goes back by `JITTER_NS` at most | jitter | stands until the stamps have caught up |
| leaps, while the next ones go on as before | a stray | ignores it |
| comes after a pause in what kept a beat | a gap | passes |
| does so after more than `LONGEST_GAP_NS` | a jump, or an outage | passes by that much |
| comes over `LONGEST_PAUSE_NS` later, or goes back | a jump | goes on from where it was |

Nothing is known during a gap or a jump. A pause in what keeps no beat, such as a topic that is
published on change, is plain time.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from statistics import median_low
from typing import Generic, NamedTuple, TypeVar

SECOND_NS = 10**9
JITTER_NS = SECOND_NS // 2
LEAST_GAP_NS = SECOND_NS
LONGEST_GAP_NS = 60 * SECOND_NS
LONGEST_PAUSE_NS = 24 * 3600 * SECOND_NS  # of what keeps no beat
# The years 2000 to 2100. Any other stamp is of a clock that is unset, or a simulator's.
DATES_NS = range(946_684_800 * SECOND_NS, 4_102_444_800 * SECOND_NS)

_LOOK_AHEAD = 16  # items, which may be whole pictures
_INSTANT_NS = SECOND_NS // 10  # for which an item that has no length stands before a break
_BURST_NS = SECOND_NS // 20  # items that come this close together count as one
_FASTEST_BEAT_NS = SECOND_NS // 6  # shorter intervals are all alike here
_MISSED_BEATS = 3

Item = TypeVar("Item")


class StampStep(StrEnum):
    """From one stamp to the next."""

    PLAIN = "plain"
    STRAY = "stray"
    GAP = "gap"
    JUMP = "jump"


@dataclass(slots=True)  # frozen ones take four times as long to make
class Stamped(Generic[Item]):
    item: Item
    ns: int | None  # None: it follows the one before
    length_ns: int = 0
    track: str = ""  # among those that share a lane, as the topics of a bag do
    steady: bool | None = None  # whether its track keeps a beat; None: its stamps must show that
    place: int = 0  # in the file, where that has several lanes


@dataclass(slots=True)
class Placed(Generic[Item]):
    item: Item
    t: float
    lane: int
    stamp_ns: int  # `t` on the recording's clock, which mends a stray
    jumps: int  # of that clock, so far


class Broken(NamedTuple):
    """A lane has nothing from `t` until its next item."""

    t: float
    lane: int
    steady: frozenset[str]  # its tracks that kept a beat, whose last items will be stale by then


class UsualInterval:
    """The usual interval of a track, if it has one."""

    def __init__(self) -> None:
        self.last_ns: int | None = None
        self._intervals_ns: deque[int] = deque(maxlen=15)

    def add(self, ns: int) -> None:
        if self.last_ns is None or abs(ns - self.last_ns) >= _BURST_NS:
            if self.last_ns is not None and ns > self.last_ns:
                self._intervals_ns.append(ns - self.last_ns)
            self.last_ns = ns

    def usual_ns(self, later: "UsualInterval | None" = None) -> int:
        """0 if there is none. A track that has only just begun is judged by its `later` part."""
        known = [*self._intervals_ns, *(later._intervals_ns if later else ())]
        if len(known) < 5:
            return 0
        known = [max(it, _FASTEST_BEAT_NS) for it in known]
        usual_ns = median_low(known)
        alike = sum(usual_ns / 1.5 <= it <= usual_ns * 1.5 for it in known)
        return usual_ns if alike >= 0.7 * len(known) else 0


def step_of(pause_ns: int, beat_ns: int) -> StampStep:
    """Of a pause in something that has this beat, or 0 for none."""
    if not beat_ns:
        return StampStep.JUMP if pause_ns > LONGEST_PAUSE_NS else StampStep.PLAIN
    if pause_ns <= max(LEAST_GAP_NS, _MISSED_BEATS * beat_ns):
        return StampStep.PLAIN
    return StampStep.JUMP if pause_ns > LONGEST_GAP_NS else StampStep.GAP


class _Lane(Generic[Item]):
    """Items in the order of their recording, and what to make of the next one's stamp."""

    def __init__(self, number: int, items: Iterable[Stamped[Item]]) -> None:
        self.number, self._items = number, iter(items)
        self._ahead: deque[Stamped[Item]] = deque()
        self._beats: defaultdict[str, UsualInterval] = defaultdict(UsualInterval)
        self._last_ns: int | None = None
        self._length_ns = 0
        self.offset_ns = self.jumps = 0  # from its stamps to the run's time
        self.end_ns = 0  # of what has been played, in the run's time
        self.head: Stamped[Item] | None = None
        self.head_ns = self.step_ns = 0
        self.step = StampStep.PLAIN
        self.untold = False  # the step is a break, and has yet to be announced
        self.waiting = True  # for an offset that fits the head's stamp
        self.advance()

    @property
    def due_ns(self) -> int:
        return self.end_ns if self.untold else self.head_ns + self.offset_ns

    @property
    def place(self) -> int:
        return self.head.place if self.head else 0

    @property
    def may_be_outage(self) -> bool:
        """Of a jump. A stamp of 0 is of a clock that had not been set."""
        ahead = self.step is StampStep.JUMP and 0 < self.step_ns <= LONGEST_PAUSE_NS
        return ahead and self._last_ns != 0

    def steady_tracks(self) -> frozenset[str]:
        later = self._later_beats()
        return frozenset(name for name, it in self._beats.items() if it.usual_ns(later.get(name)))

    def advance(self) -> None:
        if self.head:
            self._beats[self.head.track].add(self.head_ns)
            self._length_ns = self.head.length_ns
            if self._last_ns is None or self.step is StampStep.JUMP or self.head_ns > self._last_ns:
                self._last_ns = self.head_ns
        self.head = head = self._ahead.popleft() if self._ahead else next(self._items, None)
        if head is None:
            return
        following_ns = (self._last_ns or 0) + self._length_ns
        self.head_ns, self.step = following_ns if head.ns is None else head.ns, StampStep.PLAIN
        self.step_ns = self.head_ns - following_ns
        if self._last_ns is None:
            return
        if self.step_ns > JITTER_NS or self.head_ns < self._last_ns - JITTER_NS:
            self._ahead.extend(islice(self._items, _LOOK_AHEAD - len(self._ahead)))
            if self._returns_to(self._last_ns):
                self.step, self.head_ns = StampStep.STRAY, following_ns
            elif self.step_ns < 0:
                self.break_off(StampStep.JUMP)
            else:
                self.break_off(step_of(self.step_ns, self._broken_beat_ns(head, self._last_ns)))

    def run_on(self, now_ns: int) -> Generator[Placed[Item], None, int]:
        """A lane that is alone, for as long as its steps are plain. Returns the time reached."""
        offset_ns, plain = self.offset_ns, StampStep.PLAIN
        while (head := self.head) and self.step is plain:
            if (due_ns := self.head_ns + offset_ns) > now_ns:
                now_ns = due_ns
            yield Placed(head.item, now_ns / SECOND_NS, self.number, now_ns - offset_ns, self.jumps)
            self.end_ns = now_ns + head.length_ns
            self.advance()
        return now_ns

    def break_off(self, step: StampStep) -> None:
        self.step, self.untold, self.waiting = (
            step,
            step is not StampStep.PLAIN,
            step is StampStep.JUMP,
        )
        if self.untold and not self._length_ns:
            self.end_ns += _INSTANT_NS

    def _returns_to(self, last_ns: int) -> bool:
        """Whether the stamps leap back from the head's to where they were."""
        reach_ns = abs(self.head_ns - last_ns) / 2
        stamps = (it.ns for it in self._ahead if it.ns is not None)
        other_ns = next((it for it in stamps if abs(it - self.head_ns) >= reach_ns), None)
        return other_ns is not None and -_BURST_NS <= other_ns - last_ns < reach_ns

    def _broken_beat_ns(self, head: Stamped[Item], last_ns: int) -> int:
        """The fastest beat that ran until the pause, and goes on after it."""
        if head.steady is not None:
            return _FASTEST_BEAT_NS * head.steady
        usual = (
            usual_ns
            for track, later in self._later_beats().items()
            if (before := self._beats.get(track)) and (usual_ns := before.usual_ns(later))
            if last_ns - (before.last_ns or 0) <= _MISSED_BEATS * usual_ns
        )
        return min(usual, default=0)

    def _later_beats(self) -> dict[str, UsualInterval]:
        beats: defaultdict[str, UsualInterval] = defaultdict(UsualInterval)
        for it in (self.head, *self._ahead):
            if it and it.ns is not None:
                beats[it.track].add(it.ns)
        return beats


def play(
    name: str, warn: Callable[[str], None], *lanes: Iterable[Stamped[Item]]
) -> Iterator[Placed[Item] | Broken]:
    """Each item once, in its lane's order, at a time that starts at 0 and never goes back.

    The lanes, such as a video's pictures and its sound, share one clock and so stay aligned.
    """
    every = [_Lane(number, items) for number, items in enumerate(lanes)]
    now_ns, warned = 0, False
    while left := [it for it in every if it.head]:
        lane = _next_lane(left, max(it.end_ns for it in every))
        if len(left) == 1 and lane.step is StampStep.PLAIN and not lane.waiting:
            now_ns = yield from lane.run_on(now_ns)
            continue
        now_ns = max(now_ns, lane.due_ns)
        t = now_ns / SECOND_NS
        if lane.step is not StampStep.PLAIN and not warned:
            warned = True
            warn(_warning(name, lane, t))
        if lane.untold:
            lane.untold = False
            yield Broken(t, lane.number, lane.steady_tracks())
        elif lane.head:
            yield Placed(lane.head.item, t, lane.number, now_ns - lane.offset_ns, lane.jumps)
            lane.end_ns = now_ns + lane.head.length_ns
            lane.advance()


def telling(
    items: Iterable[Item],
    stamp_of: Callable[[Item], tuple[str, int]],
    wanted: Callable[[Item], bool],
) -> Iterator[Item]:
    """Those that are wanted, and of the others only what `play` needs to give them the same times:
    each track's beats, the items round any uneven step, and the last.

    `stamp_of` gives an item's track and stamp.
    """
    beats_ns: dict[str, int] = {}
    last_ns = alert = 0
    held: list[Item] = []
    for item in items:
        track, ns = stamp_of(item)
        if not 0 <= ns - last_ns <= JITTER_NS - _BURST_NS:
            alert = _LOOK_AHEAD + 1
            yield from held
        last_ns = ns
        if track not in beats_ns or not -_BURST_NS < ns - beats_ns[track] < _BURST_NS:
            beats_ns[track] = ns
        elif not (alert or wanted(item)):
            held = [item]
            continue
        if alert:
            alert -= 1
        if held:
            held = []
        yield item
    yield from held


def _next_lane(lanes: Sequence[_Lane[Item]], end_ns: int) -> _Lane[Item]:
    """A lane that has jumped waits for the others to jump too, or to reach its stamp."""
    if len(lanes) == 1 and not lanes[0].waiting:
        return lanes[0]
    waiting = [it for it in lanes if it.waiting and not it.untold]
    if len(waiting) == len(lanes):
        first = min(lanes, key=lambda it: it.head_ns)
        first_ns = first.head_ns
        if first.may_be_outage:
            end_ns += min(max(first.due_ns - end_ns, 0), LONGEST_GAP_NS)
        jumps = max(it.jumps + (it.step is StampStep.JUMP) for it in lanes)
        for lane in lanes:
            lane.offset_ns, lane.jumps = end_ns - first_ns, jumps
            lane.waiting = lane.head_ns - first_ns > LONGEST_GAP_NS
        return first
    going = min((it for it in lanes if it not in waiting), key=lambda it: it.due_ns)
    if waiting and going.step is StampStep.PLAIN and going.step_ns > LONGEST_GAP_NS:
        going.break_off(StampStep.JUMP)  # it keeps no beat by which to know that
        return going
    for lane in waiting:
        back = lane.due_ns < lane.end_ns
        if back and going.place > lane.place and going.due_ns > lane.end_ns + LEAST_GAP_NS:
            lane.offset_ns = lane.end_ns - lane.head_ns  # its clock alone has started again
        elif back or lane.due_ns > going.due_ns:
            continue
        lane.waiting = False
        return lane
    return going


def _warning(name: str, lane: _Lane[Item], t: float) -> str:
    step, step_ns = lane.step, lane.step_ns
    length, at = _in_words(abs(step_ns) / SECOND_NS), f"at {t:.1f} s"
    way = "back" if step_ns < 0 else "ahead"
    if step is StampStep.GAP:
        what = f"{name} has a gap of {length} {at}: nothing is known during it"
    elif lane.may_be_outage:
        most = _in_words(LONGEST_GAP_NS / SECOND_NS)
        what = f"{name} jumped ahead by {length} {at}: it is played as a gap, cut to {most}"
    elif step is StampStep.JUMP:
        what = f"{name} jumped {way} by {length} {at}: the run's time goes on from where it was"
    else:
        what = f"{name} has a stray stamp {at}, {length} {way}: it is played in its place"
    return f"{what}. Later gaps, jumps and stray stamps get no warning"


def _in_words(seconds: float) -> str:
    for unit, unit_s in (("years", 365.25 * 86400), ("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.0f} {unit}"
    return f"{seconds:.3g} s"
