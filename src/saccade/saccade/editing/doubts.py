"""The recorded moments whose label would teach a watch most."""

import contextlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from saccade.bag.reader import Bag
from saccade.editing.last_recording import edition, outline
from saccade.learning.bag_backtest import latest_parts
from saccade_core.attention.duplicate_watches import wording_key
from saccade_core.attention.events import Frame, Percept, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Source

APART_S = 2.0  # nearer moments show much the same
UNJUDGED = 2.0  # as a sureness: after all that have a score


class Doubt(NamedTuple):
    sureness: float  # from 0, for a toss-up, to 1
    run: str
    source: str
    t: float
    score: float | None = None

    @property
    def place(self) -> tuple[str, str, float]:
        return self.run, self.source, self.t


def doubts(home: Path, watch: Watch, most: int) -> list[tuple[Doubt, Frame]]:
    """The least sure of Glance's verdicts first, and then frames from all over the recordings."""
    with contextlib.suppress(OSError):  # one has just been pruned
        return _doubts(tuple((it, edition(it)) for it in latest_parts(home)), watch, most)
    return []


@lru_cache(maxsize=1)  # each label asks again
def _doubts(
    parts: tuple[tuple[Path, object], ...], watch: Watch, most: int
) -> list[tuple[Doubt, Frame]]:
    judged, frames = list[Doubt](), list[Doubt]()
    for path, _ in parts:
        with contextlib.suppress(BadInput):
            for doubt in _of_part(Bag(path), watch):
                (frames if doubt.sureness == UNJUDGED else judged).append(doubt)
    kept = {it.place for it in frames}
    judged = sorted((it for it in judged if it.place in kept), key=lambda it: it.sureness)
    chosen: list[Doubt] = []
    # Half at most, as a model that is sure and wrong gives no sign of it.
    for candidates, room in ((judged, most // 2), (frames[:: -max(1, len(frames) // most)], most)):
        for doubt in candidates:
            if len(chosen) < room and not any(_is_near(doubt, it) for it in chosen):
                chosen.append(doubt)
    wanted, found = {it.place: it for it in chosen}, {}
    for path, _ in parts:
        with contextlib.suppress(BadInput):
            for message in (bag := Bag(path)).messages({"frames"}):
                frame = outline(message)
                if message.picture and (own := wanted.get((bag.run_id, frame.source, frame.t))):
                    found[own] = message.decoded().payload
    return [(it, found[it]) for it in chosen if it in found]


def _is_near(one: Doubt, other: Doubt) -> bool:
    return (one.run, one.source) == (other.run, other.source) and abs(one.t - other.t) < APART_S


def _of_part(bag: Bag, watch: Watch) -> Iterator[Doubt]:
    cameras = [it.name for it in cameras_of(watch, bag.sources)]
    was_met = None
    for message in bag.messages({"frames", "percepts"}):
        if message.topic == "frames":
            frame = outline(message)
            if message.picture and frame.source in cameras and not frame.blank:
                yield Doubt(UNJUDGED, bag.run_id, frame.source, frame.t)
            continue
        percept: Percept = message.decoded().payload
        words = {it.watch: wording_key(it.text or it.watch) for it in percept.questions}
        for verdict in (
            it for it in percept.verdicts if words.get(it.watch) == wording_key(watch.text)
        ):
            shots = [it for it in percept.shots if it.source in cameras]
            shot = next(
                (it for it in shots if it.source == verdict.source), next(iter(shots), None)
            )
            sureness = 0.0 if verdict.unknown else abs(2 * verdict.score - 1)
            if was_met not in (None, verdict.met):  # a model that only says yes or no has no more
                sureness /= 2
            was_met = verdict.met
            if shot:
                score = None if verdict.unknown else verdict.score
                yield Doubt(sureness, bag.run_id, shot.source, shot.t, score)


def cameras_of(watch: Watch, sources: tuple[Source, ...]) -> list[Source]:
    """A region or a polygon that names no sensor is of the first."""
    able = [
        it for it in sources if it.pictured and (not watch.sensor or it.is_called(watch.sensor))
    ]
    return able[:1] if watch.region or watch.plan.polygon else able
