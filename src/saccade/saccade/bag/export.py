"""Gives the messages that a run's bag has kept round an incident."""

import json
import logging
import math
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from saccade.bag import INCIDENT_END_RECORD, directory, excerpts
from saccade.bag.excerpts import Excerpt
from saccade.bag.live_names import live_names
from saccade.bag.part import Part, number_of, summary_of
from saccade.bag.reader import Bag
from saccade.bag.storage import Stored
from saccade.settings import Settings
from saccade.settings.ros_outputs import RosOutput
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident

WRITTEN_WITHIN_S = 300.0  # of the run's time, when a long recording has first to be read again
WAIT_BEYOND_S = 5.0
POLL_S = 0.5

log = logging.getLogger(__name__)


def records_of(path: Path) -> set[str]:
    try:
        return summary_of(path).records
    except BadInput as error:
        log.warning("%s", error)
        return set()


class KeptIncident:
    """The one with that id in the part at `path`, or without an id, the last one there."""

    def __init__(self, path: Path, incident_id: str) -> None:
        self._path, self.bag = path, Bag(path.parent)
        found: Incident | None = None
        for message in self.bag.only([path]).messages({"alerts"}):
            if incident_id in ("", (it := message.decoded().payload).id):
                found, self.recorded_ns = it, message.stored.log_ns
        if not found:
            raise BadInput(f"{path}: its run was killed as it recorded that incident")
        self.incident = found
        self.start = found.t - self.bag.settings["black_box_before_s"]
        self.end = found.t + self.bag.settings["black_box_after_s"]
        self._end_record = INCIDENT_END_RECORD + found.id

    def is_being_written(self) -> bool:
        if directory.is_idle(self._path.parent):
            return False
        self.bag = Bag(self._path.parent)
        return not any(self._end_record in records_of(it) for it in self._onwards())

    def await_end(self) -> None:
        deadline = time.monotonic() + self.end - self.incident.t + WAIT_BEYOND_S
        while self.is_being_written() and time.monotonic() < deadline:
            time.sleep(POLL_S)
        self.bag = Bag(self._path.parent)

    def _onwards(self) -> list[Path]:
        return [it for it in self.bag.files if number_of(it) >= number_of(self._path)]

    def _parts(self) -> list[Path]:
        """Those that can hold anything of its window."""
        chosen: list[Path] = []
        for path in reversed([it for it in self.bag.files if it not in self._onwards()]):
            if self._first_t(chosen[0] if chosen else self._path) < self.start - 1:
                break
            chosen.insert(0, path)
        for path in self._onwards():
            if path != self._path and self._first_t(path) > self.end + WRITTEN_WITHIN_S:
                break
            chosen.append(path)
        return chosen

    def _first_t(self, path: Path) -> float:
        """A part that a camera has filled between two ticks has none."""
        ticks = self.bag.only([path]).entries({"ticks"})
        return next((float(it.payload.t) for it in ticks), math.nan)

    def live_names(self) -> set[str]:
        """As the actuator resolved them, on whichever host, and as the settings give them."""
        entries = self.bag.only([self._path]).entries({"live_names"})
        names = {name for it in entries for name in it.payload.names}
        recorded = {it: self.bag.settings[it] for it in ("namespace", "remap")}
        outputs = self.bag.settings["ros_outputs"].items()
        declared = {name: RosOutput.model_construct(**it) for name, it in outputs}
        return names | live_names(Settings.model_construct(**recorded, ros_outputs=declared))

    def messages(self) -> Iterator[Stored]:
        """The robot's topics, and the frames of the agent's cameras. What was latched earlier, and
        the picture that stood then, come at the start."""
        paths = self._parts()
        standing: dict[tuple[str, int], Excerpt] = {}
        first_parts: dict[object, Path] = {}
        first_ns, nearest_s = math.inf, math.inf
        origin_ns = self.incident.header.stamp_ns - round(self.incident.t * 1e9)
        for path, it in self._excerpts(paths):
            slot = it.stream.topic, it.slot
            if it.t < self.start and it.slot and it.t >= standing.get(slot, it).t:
                standing[slot] = it
            if self.start <= it.t <= self.end and not self._is_repeat(it, path, first_parts):
                first_ns = min(first_ns, it.stamp_ns)
                if (away_s := abs(it.t - self.incident.t)) < nearest_s:
                    nearest_s, origin_ns = away_s, it.stamp_ns - round(it.t * 1e9)
                yield Stored(it.stream, it.stamp_ns, it.stamp_ns, it.data)
        start_ns = max(0, int(min(first_ns, origin_ns + round(max(self.start, 0) * 1e9))) - 1)
        for it in sorted(standing.values(), key=lambda it: it.t):
            yield Stored(it.stream, start_ns, start_ns, it.data)
        for t, picture in self._frames(paths):
            stamp_ns = max(start_ns, origin_ns + round(t * 1e9))
            yield picture._replace(log_ns=stamp_ns, first_ns=stamp_ns)

    def _is_repeat(self, it: Excerpt, path: Path, first_parts: dict[object, Path]) -> bool:
        """Each part repeats what is latched, and a restarted recorder what it read from a bag.
        Others are only alike, as a steady command is between two steps of a simulator's clock."""
        if self.bag.settings["use_sim_time"] and not it.slot:
            return False
        mark = it.stream.topic, it.stamp_ns, zlib.crc32(it.data)
        return first_parts.setdefault(mark, path) != path

    def _excerpts(self, paths: list[Path]) -> Iterator[tuple[Path, Excerpt]]:
        topic = f"/{self.bag.namespace}/{excerpts.TOPIC}"
        ending, pruned = None, False
        for path in paths:
            part = Part(path)
            for stored in part.messages(topic.__eq__):
                yield path, excerpts.unwrapped(stored.data, part.records)
            ending = ending or part.records.get(self._end_record)
            pruned |= directory.PICTURES in part.header
        for lack in _lacks(ending, self.end, pruned=pruned):
            log.warning("%s", lack)

    def _frames(self, paths: list[Path]) -> Iterator[tuple[float, Stored]]:
        standing: dict[str, tuple[float, Stored]] = {}
        for message in self.bag.only(paths).messages({"frames"}):
            frame = message._replace(picture=None).decoded().payload
            if not message.picture or frame.blank:
                continue
            if frame.t < self.start:
                standing[frame.source] = frame.t, message.picture
            elif frame.t <= self.end and not message.stand_in:
                yield frame.t, message.picture
        yield from standing.values()


def _lacks(ending: dict[str, str] | None, end_t: float, *, pruned: bool) -> Iterable[str]:
    if pruned:
        yield "its bag has been pruned to stay under the cap, so messages may be missing"
    if ending is None:
        yield "its black box was not finished, as after a kill, so its end may be missing"
        return
    with suppress(KeyError, ValueError):
        if (short_s := end_t - float(ending["until_t"])) > 0:
            yield f"the run ended {short_s:.1f} s before the end of its black box"
        for topic, count in json.loads(ending["lost"]).items():
            yield f"its black box lacks {count} messages of {topic}"
