"""What a rule would have done in a stretch of the past: a backtest over the home's bags."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from saccade.bag import directory
from saccade.bag.part import number_of, summary_of
from saccade.bag.reader import Bag
from saccade.home.folder import GUEST_MARK
from saccade.learning.bag_backtest import MISSED, add_bag
from saccade_core.errors import BadInput
from saccade_core.learning.backtest import Backtest
from saccade_core.observations import PICTURE_KINDS, PIXEL_KINDS, Kind, Source, source_of
from saccade_core.rules import Rule, State, Table
from saccade_core.rules.gauge_values import GaugeValues

FIRINGS_KEPT = 200
FRAMES_MEASURED = 20_000  # about; a longer stretch is measured on frames that are further apart
PROGRESS_PERIOD_S = 0.3
JOINED_S = 1.0  # stretches that are closer than this are told as one


class Firing(NamedTuple):
    run: str
    t: float
    unix_s: float


class Trial(BaseModel):
    since_unix_s: float
    until_unix_s: float
    share_done: float = 0.0
    recorded_s: float = 0.0
    judged_s: float = 0.0  # of those, with the trigger's gauges known
    judged: list[tuple[float, float]] = []  # from and to
    fired: int = 0
    firings: list[Firing] = []
    really_fired: int = 0  # the rule of that id, as it was then
    caveats: list[str] = []

    def summary(self) -> str:
        if not self.recorded_s:
            return "Nothing was recorded in that time, so there is no telling."
        recorded = _lasting(self.recorded_s)
        if not (self.judged_s or self.fired):
            return f"The {recorded} of recordings cannot tell: its gauges are unknown throughout."
        times = {0: "not have fired", 1: "have fired once"}.get(self.fired)
        told = f"It would {times or f'have fired {self.fired:,} times'} in"
        if self.recorded_s - self.judged_s > max(2.0, 0.02 * self.recorded_s):
            recorded = f"{_lasting(self.judged_s)} that can be judged, of {recorded}"
        has_gaps = not self.fired and any(it.endswith(MISSED) for it in self.caveats)
        return f"{told} the {recorded} recorded" + ", unless on something brief" * has_gaps + "."


class _Stretch(NamedTuple):
    """Parts of one run that follow each other."""

    bag: Bag
    first_s: float  # on the wall clock
    last_s: float
    thin: bool


def what_if(
    home: Path,
    table: Table,
    rule: Rule,
    since_unix_s: float,
    until_unix_s: float,
    sources: tuple[Source, ...] = (),
    skip: Callable[[Bag], str] = lambda bag: "",
    on_progress: Callable[[Trial], None] = lambda trial: None,
    on_values: Callable[[float, GaugeValues | None], None] = lambda unix_s, values: None,
) -> Trial:
    """A run for which `skip` gives a reason is not read, nor one with other `sources`.

    `on_values` gets each moment's gauges, and None where a recording ends.
    """
    trial = Trial(since_unix_s=since_unix_s, until_unix_s=until_unix_s)
    rule = replace(rule, enabled=True, state=State.LIVE)
    stretches = sorted(_stretches(home, trial), key=lambda it: it.first_s)
    total_s = sum(_overlap_s(it, trial) for it in stretches)
    gap_s = math.floor(2 * total_s / FRAMES_MEASURED) / 2
    for stretch in stretches:
        follower = _Follower(trial, rule, total_s, on_progress, on_values)
        judged = trial.judged_s, list(trial.judged)
        try:
            if reason := skip(stretch.bag) or _other_camera(rule, stretch.bag, sources):
                trial.caveats.append(reason)
            else:
                follower.run(stretch, table, gap_s)
        except BadInput as error:  # its firings are lost with it, so none of it is judged
            trial.caveats.append(str(error))
            (trial.judged_s, trial.judged), follower.span_s = judged, 0.0
        trial.recorded_s += follower.span_s or _overlap_s(stretch, trial)
        trial.caveats = list(dict.fromkeys(trial.caveats))
    trial.share_done = 1.0
    return trial


class _Follower:
    """Takes one stretch through the backtest, and counts what lies within the trial's time."""

    def __init__(
        self,
        trial: Trial,
        rule: Rule,
        total_s: float,
        on_progress: Callable[[Trial], None],
        on_values: Callable[[float, GaugeValues | None], None],
    ) -> None:
        self._trial, self._rule, self._total_s = trial, rule, total_s
        self._on_progress, self._on_values = on_progress, on_values
        self._origin_s = self._progress_due = self.span_s = 0.0
        self._ends = trial.since_unix_s, trial.until_unix_s
        self._last_s: float | None = None
        self._known = False
        self._seen: set[str] = set()  # the gauges that have had a value
        # From when all have. Before then, `not known(x)` would hold for want of a recording.
        self._read_t = math.inf

    def run(self, stretch: _Stretch, table: Table, gap_s: float) -> None:
        trial, bag, rule = self._trial, stretch.bag, self._rule
        if not (tick := next(bag.messages({"ticks"}), None)):
            return
        self._origin_s = tick.stored.log_ns / 1e9 - tick.decoded().payload.t
        if bag.settings.get("lockstep"):  # its time ran faster than the clock
            self._ends = -math.inf, math.inf
        tested = Backtest(rule, table, on_step=self._step)
        commands = add_bag(tested, bag, "a recording", gap_s)
        self._on_values(self._last_s or stretch.last_s, None)
        times = [t for _, t in tested.firings if self._holds(t) and t >= self._read_t]
        trial.fired += len(times)
        firings = [Firing(bag.run_id, t, self._origin_s + t) for t in times[:FIRINGS_KEPT]]
        trial.firings = [*trial.firings, *firings][:FIRINGS_KEPT]
        trial.really_fired += sum(it.rule == rule.id != "" and self._holds(it.t) for it in commands)
        # Its own words for a missing gauge name the kind, where these name the gauge.
        trial.caveats += (it for it in tested.caveats if not it.endswith("readings for it"))
        for gauge in (it for it in rule.measured if it.name not in self._seen):
            cause = "only what a rule read at the time is recorded"
            if gauge.probe.kind in PIXEL_KINDS:
                cause = (
                    "its pictures were pruned" if stretch.thin else "no picture shows its region"
                )
            elif gauge.probe.kind is Kind.WATCH:
                cause = "that watch was not judged"
            trial.caveats.append(f"a recording has no value of {gauge.name}, as {cause}")

    def _holds(self, t: float) -> bool:
        return self._ends[0] <= self._origin_s + t <= self._ends[1]

    def _step(self, values: GaugeValues) -> None:
        trial, now_s = self._trial, self._origin_s + values.t
        start_s = max(self._ends[0], now_s if self._last_s is None else self._last_s)
        if (step_s := min(now_s, self._ends[1]) - start_s) > 0:
            self.span_s += step_s
            if self._known:
                trial.judged_s += step_s
                joins = trial.judged and 0 <= start_s - trial.judged[-1][1] + 1e-3 < JOINED_S
                trial.judged.append((trial.judged.pop()[0] if joins else start_s, start_s + step_s))
        self._last_s = now_s
        known = {it.name for it in self._rule.measured if not math.isnan(values.of(it))}
        self._seen |= known
        if all(it.name in self._seen for it in self._rule.measured):
            self._read_t = min(self._read_t, values.t)
        self._known = values.t >= self._read_t and values.know(self._rule.trigger)
        if self._holds(values.t):
            self._on_values(now_s, values)
        if time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + PROGRESS_PERIOD_S
            trial.share_done = min(0.99, (trial.recorded_s + self.span_s) / (self._total_s or 1))
            self._on_progress(trial)


def _stretches(home: Path, trial: Trial) -> Iterator[_Stretch]:
    bags = directory.bags_in(home / "bags") if (home / "bags").is_dir() else {}
    for folder, parts in bags.items():
        stretches: list[_Stretch] = []
        try:
            for part in parts if GUEST_MARK not in folder.name else ():
                if part.finished and part.first_ns / 1e9 > trial.until_unix_s:
                    break
                summary = summary_of(part.path)
                first_s, last_s, files = summary.first_ns / 1e9, summary.last_ns / 1e9, [part.path]
                if last_s < trial.since_unix_s or first_s > trial.until_unix_s:
                    continue
                last = stretches[-1] if stretches else None
                follows = last and number_of(last.bag.files[-1]) == number_of(part.path) - 1
                if last and follows and last.thin == part.thin:
                    first_s, files = stretches.pop().first_s, last.bag.files + files
                stretches.append(_Stretch(Bag(part.path).only(files), first_s, last_s, part.thin))
        except BadInput as error:
            trial.caveats.append(str(error))
        yield from stretches


def _overlap_s(stretch: _Stretch, trial: Trial) -> float:
    return min(stretch.last_s, trial.until_unix_s) - max(stretch.first_s, trial.since_unix_s)


def _other_camera(rule: Rule, bag: Bag, sources: tuple[Source, ...]) -> str:
    for probe in (it.probe for it in rule.measured if it.probe.kind in PICTURE_KINDS):
        now, then = source_of(probe, sources), source_of(probe, bag.sources)
        if now and not (then and (now.spec, now.width) == (then.spec, then.width)):
            return f"a run without the sensor {now.name} as it is now is left out"
    return ""


def _lasting(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
