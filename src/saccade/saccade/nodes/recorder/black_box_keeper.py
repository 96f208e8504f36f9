"""Feeds the black box from live topics and from bags, and writes what it owes to the run's bag."""

import json
import math
import time
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saccade.bag import INCIDENT_END_RECORD
from saccade.bag.black_box import BlackBox
from saccade.bag.black_box_topics import TRANSFORMS, is_static_tf, kept_topics, name_of
from saccade.bag.excerpts import Excerpt
from saccade.bag.mask_guard import MaskGuard
from saccade.bag.pruning import MB
from saccade.bag.storage import Stream
from saccade.bag.writer import BagWriter
from saccade.graph.messages import Demand, Meta, Run
from saccade.nodes.run_clock import RunClock
from saccade.ros.node import AgentNode
from saccade.settings.nodes import nodes_of
from saccade.settings.sensor_specs import driver_of
from saccade_core.attention.events import Attention, Percept, Tick
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident
from saccade_core.observations import Probe

if TYPE_CHECKING:
    from saccade.nodes.recorder.bag_follower import BagFollower
    from saccade.nodes.recorder.topic_taps import TopicTaps

LOOKUP_PERIOD_S = 0.5
ABSENT_AFTER_S = 2.0
SLICE_S = 0.01  # of reading and writing, between which the recorder takes its messages
FINISH_WITHIN_S = 10.0
STRAGGLERS_S = 0.5  # after a window's end, for what is still in a queue
GLANCE_SLACK_S = 30.0  # a model may take this long to see what opens an incident


class BlackBoxKeeper:
    """It keeps topics on capture's host alone. On any host it notes when a window is over."""

    def __init__(self, node: AgentNode, bag: BagWriter, clock: RunClock) -> None:
        self._node, self._bag, self._clock = node, bag, clock
        settings = self._settings = node.settings
        max_bytes = round(settings.black_box_mb * MB)
        self._is_on = bool(max_bytes) and "capture" in nodes_of(settings) and not settings.script
        self._box = BlackBox(settings.black_box_before_s, settings.black_box_after_s, max_bytes)
        self._probes: tuple[Probe, ...] = ()
        self._masks: MaskGuard | None = None  # nothing is kept until the sensors are known
        self._live: dict[str, str] = {}
        self._recorded: set[str] = set()
        self._taps: TopicTaps | None = None
        self._follower: BagFollower | None = None
        self._lookup_due = math.inf
        self._early: dict[tuple[str, int], tuple[Excerpt, int]] | None = {}  # before any tick
        self._unfinished: list[tuple[float, str]] = []  # each incident's time and id
        self._decoders: dict[Stream, Callable[[bytes], Any]] = {}
        self._told: set[str] = set()
        self._lost: Counter[str] = Counter()
        self.busy = False

    def take(self, topic: str, payload: object, meta: Meta) -> None:
        """Any message that the recorder gets, once it has acted on it."""
        match payload:
            case Run(sources=sources):
                self._masks = MaskGuard(sources, self._settings)
                self._plan()
            case Demand(probes) if meta.node == "rule_executor":
                self._probes = probes
                self._plan()
            case Tick() if topic == "ticks" and self._early is not None:
                early, self._early = self._early, None
                for excerpt, received_ns in early.values():
                    self._box.add(excerpt._replace(t=self._t_of(received_ns)))
            case Attention(watches) if watches:
                self._box.slack_s = GLANCE_SLACK_S
            case Percept(t, escalate=True):  # Focus may take a minute to make an alert of it
                self._box.keep_round(t)
            case Incident():
                self._box.keep_round(payload.t)
                self._unfinished.append((payload.t, payload.id))

    def _plan(self) -> None:
        if not (self._is_on and self._masks):
            return
        sources, settings = self._node.sources, self._settings
        kept = kept_topics(self._probes, sources, settings)
        bags = [it for it in sources if driver_of(it.spec)[0] == "bag"]
        self._recorded = kept.keys() & {topic for it in bags for topic in it.topics}
        self._live = {name: it for name, it in kept.items() if name not in self._recorded}
        if bags:  # the transforms of a robot that is here now are not those of the recording
            self._live = {name: it for name, it in self._live.items() if it not in TRANSFORMS}
        if self._live and not self._taps:
            from saccade.nodes.recorder.topic_taps import TopicTaps

            self._taps = TopicTaps(self._node.ros, self._hear, self._lose, self._warn_once)
        if self._taps:
            self._lookup_due = 0.0

    def _hear(self, stream: Stream, data: bytes, received_ns: int) -> None:
        received_ns = stamp_ns = received_ns or time.time_ns()
        if self._settings.use_sim_time:
            stamp_ns = self._node.ros.get_clock().now().nanoseconds
        if not (excerpt := self._excerpt(self._t_of(received_ns), stamp_ns, stream, data)):
            return
        if self._early is None:
            self._box.add(excerpt)
        else:
            self._early[stream.topic, excerpt.slot] = excerpt, received_ns

    def _t_of(self, received_ns: int) -> float:
        now = self._clock.now()
        if not self._clock.stepped:
            return now - max(0.0, (time.time_ns() - received_ns) / 1e9)
        if not self._settings.use_sim_time:
            return now
        since_tick_s = (
            self._node.ros.get_clock().now().nanoseconds - self._clock.stamp_ns(now)
        ) / 1e9
        return now + min(max(0.0, since_tick_s), 1 / self._settings.capture_fps)

    def _lose(self, topic: str, count: int) -> None:
        self._box.note_loss(topic, self._clock.now(), count)

    def _excerpt(self, t: float, stamp_ns: int, stream: Stream, data: bytes) -> Excerpt | None:
        if self._masks and self._masks.hides(stream, data):
            self._warn_once(
                f"the black box leaves out {stream.topic}, which may show what a mask hides. "
                "An export has the masked frames"
            )
            return None
        slot = self._slot_of(stream, data) if is_static_tf(stream.topic) else int(stream.latched)
        return Excerpt(t, stamp_ns, stream, data, slot)

    def _slot_of(self, stream: Stream, data: bytes) -> int:
        """A static transform stands until one of the same frames comes, whoever published it."""
        from saccade.robot.message_types import Decoder

        if stream not in self._decoders:
            text = stream.definition.decode(errors="replace") if self._follower else ""
            self._decoders[stream] = Decoder(
                stream.topic, stream.ros_type, text, stream.serialization
            )
        message = self._decoders[stream](data)
        frames = [
            getattr(it, "child_frame_id", data) for it in getattr(message, "transforms", [message])
        ]
        return zlib.crc32(repr(sorted(frames)).encode()) or 1

    def work(self, now: float) -> float:
        """Returns when it is due again."""
        if now >= self._lookup_due:
            self._look_up()
            self._lookup_due = now // LOOKUP_PERIOD_S * LOOKUP_PERIOD_S + LOOKUP_PERIOD_S
        run_t = self._clock.now()
        self.busy = not self._catch_up(run_t, time.monotonic() + SLICE_S)
        if self.busy:
            return now
        if self._unfinished:
            self._finish(run_t, run_t - self._settings.black_box_after_s - STRAGGLERS_S)
        return self._lookup_due

    def _look_up(self) -> None:
        if not self._taps:
            return
        self._taps.look_up(self._live)
        for written in (
            self._settings.black_box_topics if self._clock.now() > ABSENT_AFTER_S else ()
        ):
            name = name_of(written, self._settings)
            if name in self._live and not self._taps.is_published(name):
                self._warn_once(f"{name}, of black_box_topics, has no publisher")

    def _catch_up(self, run_t: float, deadline: float) -> bool:
        """Whether all that is wanted up to `run_t` has been written."""
        box = self._box
        if box.wanted_until == -math.inf:
            return True
        while time.monotonic() < deadline:
            if box.owed:
                self._bag.write_excerpt(box.take())
            elif not (self._recorded and self._follow(min(run_t, box.wanted_until))):
                box.reach(run_t)
                if not box.owed:
                    return True
        return False

    def _follow(self, until_t: float) -> bool:
        """Takes one message of the `bag:` sensors, if one is due."""
        try:
            placed = self._followed().take(until_t)
        except BadInput as error:
            self._warn_once(f"the black box cannot read the bag again: {error}")
            self._recorded = set()
            return False
        if placed and placed.item.stream.topic in self._recorded:
            stream, stamp_ns, _, data = placed.item
            self._box.reach(placed.t)
            if excerpt := self._excerpt(placed.t, stamp_ns, stream, data):
                self._box.add(excerpt)
        return bool(placed)

    def _followed(self) -> "BagFollower":
        if not self._follower:
            from saccade.nodes.recorder.bag_follower import BagFollower

            specs = map(driver_of, dict.fromkeys(it.spec for it in self._node.sources))
            paths = [path for driver, path in specs if driver == "bag"]
            self._follower = BagFollower(paths, Path(self._settings.home, "tmp"))
        return self._follower

    def _finish(self, run_t: float, up_to_t: float) -> None:
        """Notes that the incidents up to that time have all that they will get."""
        over = [it for it in self._unfinished if it[0] <= up_to_t]
        if not over:
            return
        self._unfinished = [it for it in self._unfinished if it[0] > up_to_t]
        self._bag.flush()
        for t, incident_id in over:
            lost = self._box.lost_round(t)
            ending = {"until_t": repr(run_t), "lost": json.dumps(lost)}
            self._bag.note(INCIDENT_END_RECORD + incident_id, ending)
            self._lost += lost
            for topic in lost:
                self._node.warn(
                    f"the black box lacks messages of {topic}, and `saccade export` has the "
                    "count. If that topic is large, raise SACCADE_BLACK_BOX_MB"
                )
        self._bag.flush()

    def close(self) -> None:
        run_t = self._clock.now()
        if self._catch_up(run_t, time.monotonic() + FINISH_WITHIN_S):
            self._finish(run_t, math.inf)

    def health(self) -> dict[str, object]:
        if not (self._live or self._recorded):
            return {}
        lost = {f"black box lost on {topic}": count for topic, count in self._lost.items()}
        return {"black box, MB": round(self._box.size_bytes / MB, 1), **lost}

    def _warn_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._node.warn(text)
