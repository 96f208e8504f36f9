"""Keeps a fitted tripwire, as two `look` rules, for each watch on each source of pictures."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from saccade_core.attention.cases import FrameHistory
from saccade_core.attention.events import Attention, Frame, Moment, Percept, Shot, digest_of
from saccade_core.commands import Origin
from saccade_core.observations import Kind, Source, source_of
from saccade_core.rules import Rule, RuleFile, State, Table, parse_table
from saccade_drivers.learners.tripwire import MOST_SHARE, Threshold, TripwireFit
from saccade_drivers.perceivers.pixels import thinned

PREFIX = "tripwire-"
WORTH_A_REFIT = 1.5  # times the threshold, either way
LONGEST_WAIT_S = 3600.0  # to raise one; it doubles with each refit, so that the table settles

_RULE = """
[gauge.{name}_moved]
source = {source}
change = "glance"
{region}
[gauge.{name}_met]
watch = {watch}

[[rule]]
id = "{id}"
trigger = {{ {name}_moved = ">{share:.2g}", {name}_met = "=={met:d}" }}
action = "look"
repeat = "5s"
origin = "learned"
note = {note}
"""


@dataclass(frozen=True)
class Refit:
    drafts: list[Table]
    reason: str
    evidence: str


@dataclass
class _Wire:
    fit: TripwireFit = field(default_factory=TripwireFit)
    written_t: float = -math.inf
    refits: int = 0
    was_in_table: bool = False


class Tripwires:
    def __init__(self) -> None:
        self.attention = Attention()
        self._rules: dict[str, Rule] = {}
        self._frame_history = FrameHistory()
        self._wires: dict[str, _Wire] = {}

    def follow(self, table: Table) -> None:
        self._rules = {
            it.name: it for it in table.rules if it.guards and it.origin is Origin.LEARNED
        }

    def stale(self) -> list[str]:
        """The ids of those whose watch or source is gone."""
        watches = {watch.name for watch in self.attention.watches}
        sources = self.attention.sources
        names = {_name(watch, source) for watch in watches for source in sources}
        self._wires = {name: wire for name, wire in self._wires.items() if name in names}
        return [
            rule.name
            for rule in self._rules.values()
            if rule.guards
            and (rule.guards[0] not in watches or not source_of(rule.guards[1], sources))
        ]

    def see(self, frame: Frame) -> None:
        if self._is_wanted():
            self._frame_history.add(frame)

    def learn(self, percept: Percept) -> Iterator[Refit]:
        judged = percept.judged if self._is_wanted() else set()
        judged -= {it.watch for it in percept.verdicts if not it.settled}  # it lags its picture
        for question in (it for it in percept.questions if it.watch in judged):
            for shot in (percept.shots[at] for at in question.shots):
                if refit := self._learn(percept, question.watch, shot):
                    yield refit

    def _is_wanted(self) -> bool:
        it = self.attention
        return bool(it.watches and it.heeds_tripwires and it.max_interval_s > it.interval_s)

    def _learn(self, percept: Percept, watch: str, shot: Shot) -> Refit | None:
        source = next(it for it in self.attention.sources if it.name == shot.source)
        images = (
            image
            for it, image in self._frame_history.clip(shot, None)
            if it.moment is Moment.GLANCED and it.digest == shot.digest
        )
        if not (image := next(images, b"")):
            return None
        whole = np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        if shot.region and not shot.region.fits(whole.shape[1], whole.shape[0]):
            return None
        pixels, name = thinned(whole, shot.region), _name(watch, source)
        wire = self._wires.setdefault(name, _Wire())
        if not wire.fit.fits(pixels):
            wire.fit = TripwireFit()
        # By the verdict on this picture: one that has yet to last looks no different once it has.
        holding = (it.watch for it in percept.verdicts if it.met)
        wire.fit.add(pixels, watch in (*percept.watches, *holding))
        found = wire.fit.threshold()
        if not found or not self._is_worth_writing(name, wire, found, percept.t):
            return None
        wire.written_t, wire.refits = percept.t, wire.refits + 1
        drafts = [_draft(watch, source, shot, met, found.share) for met in (False, True)]
        return Refit(drafts, f'a tripwire for "{watch}" on {source.name}', _evidence(found))

    def _is_worth_writing(self, name: str, wire: _Wire, found: Threshold, t: float) -> bool:
        rules = [self._rules.get(_id(name, met)) for met in (False, True)]
        if not all(rules):  # unless it is new, the user has taken it out
            return not (wire.was_in_table or wire.refits)
        wire.was_in_table = True
        shares = []
        for rule in filter(None, rules):
            if not rule.enabled or rule.state is not State.LIVE:
                return False
            moved = next(it for it in rule.trigger if it.gauge.probe.kind is Kind.CHANGE)
            shares.append(max(moved.threshold, 1e-9))
        ratios = [found.share / share for share in shares]
        if found.gap is None and not wire.refits and max(shares) <= MOST_SHARE:
            return False  # an earlier run may have seen more
        wait_s, waited_s = min(2.0 ** min(wire.refits, 12), LONGEST_WAIT_S), t - wire.written_t
        too_dull = min(ratios) < 1 / WORTH_A_REFIT
        return too_dull or (max(ratios) > WORTH_A_REFIT and waited_s >= wait_s)


def _name(watch: str, source: Source) -> str:
    return PREFIX + digest_of(f"{watch}\n{source.spec}".encode())[:6]


def _id(name: str, met: bool) -> str:
    return f"{name}-{'ends' if met else 'starts'}"


def _draft(watch: str, source: Source, shot: Shot, met: bool, share: float) -> Table:
    name = _name(watch, source)
    note = f"look when enough has changed that this may {'have ended' if met else 'be so'}: {watch}"
    text = _RULE.format(
        name=name,
        id=_id(name, met),
        share=share,
        met=met,
        region=f"region = {list(shot.region)}\n" if shot.region else "",
        **{
            key: json.dumps(value, ensure_ascii=False)
            for key, value in {"source": source.spec, "watch": watch, "note": note}.items()
        },
    )
    return parse_table((RuleFile("the tripwire", text),))


def _evidence(found: Threshold) -> str:
    calm = f"over {found.glances} glances, {found.noise:.2%} of a calm picture changed between two"
    if found.gap is None:
        return f"{calm}, and the verdict has not changed yet"
    return f"{calm}, and {found.gap:.2%} or more between a yes and a no"
