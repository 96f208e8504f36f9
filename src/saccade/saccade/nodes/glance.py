"""Asks the cheap model whether the watches are met, and keeps both roles' inputs up to date."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saccade.capture import rest_check
from saccade.graph.messages import Glanced, Meta, Run, WatchStates
from saccade.home import node_state, spending
from saccade.models import roles
from saccade.models.briefing import Briefing
from saccade.nodes.model_node import ModelNode
from saccade.settings import Settings
from saccade_core.attention import blindness
from saccade_core.attention.cases import FRAMES_KEPT
from saccade_core.attention.events import (
    Attention,
    Frame,
    ModelReply,
    ModelRequest,
    Percept,
    Shot,
    Tick,
    Today,
    Watch,
)
from saccade_core.errors import BadInput
from saccade_core.objects import Tracked
from saccade_core.observations import NO_HEADER, Header
from saccade_core.outages import AgentPart

if TYPE_CHECKING:
    from saccade.ros.detections import DetectionPublisher

POLL_PERIOD_S = 0.2
IDLE_POLL_PERIOD_S = 0.75  # with no watch. With the look that confirms it, a change takes under 1 s
CLOCK_SLACK_S = 2.0  # beyond it, the wall clock was set or the machine slept


class GlanceNode(ModelNode):
    name = "glance"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._attention: Attention | None = None
        self._today: Today | None = None
        self._latest_previews: dict[str, Frame] = {}  # by source
        self._latest_frames: dict[str, Frame] = {}
        self._watch_states = WatchStates()
        self._doubts: list[str] = []
        self._cap = self._spent = 0
        self._capped_roles = ""
        self._blind: set[str] = set()  # the absences that the user knows cannot be judged
        self._headers: deque[tuple[str, float, Header]] = deque(maxlen=FRAMES_KEPT)
        self.ros.vet = self._check_watches
        if self._caller:
            self._caller.judge.on_objects = lambda *seen: self.post(self._publish_objects, *seen)

    @cached_property
    def _detections(self) -> "DetectionPublisher":
        from saccade.ros.detections import DetectionPublisher

        return DetectionPublisher(self.ros, self.name)

    def on_frames(self, frame: Frame, meta: Meta) -> None:
        self._latest_frames[frame.source] = frame
        self._headers.append((frame.source, frame.t, frame.header))

    def _publish_objects(self, shot: Shot, objects: Sequence[Tracked]) -> None:
        headers = (it for source, t, it in self._headers if (source, t) == (shot.source, shot.t))
        self._detections.publish(next(headers, NO_HEADER), shot.source, objects)

    def _check_watches(self, settings: Settings) -> None:
        roles.check_watches(map(Watch, settings.watch), settings, self.sources)

    def health(self) -> dict[str, object]:
        figures = {"watches": len(self._attention.watches) if self._attention else 0}
        if self._cap:
            figures |= {"tokens today, all roles": self._spent, "daily token cap": self._cap}
        return super().health() | figures

    def parts(self) -> list[AgentPart]:
        watches = self._attention.watches if self._attention and self._attention.glance else ()
        views = [blindness.view_part(it, watches) for it in self._latest_frames.values()]
        capped = AgentPart(
            "the hosted model", self._spent >= self._cap, "the daily token cap is reached"
        )
        return [*super().parts(), *views, *[capped] * bool(self._cap)]

    def _ros_outputs(self) -> tuple[str, ...]:
        """As Focus is told of them."""
        if not (self.settings.ros_outputs and self.settings.goal):
            return ()
        from saccade.robot.declarations import declared

        return tuple(map(str, declared(self.settings).values()))

    def on_run(self, run: Run, meta: Meta) -> None:
        super().on_run(run, meta)
        if self._attention is None:  # watches can be placed only now that the sensors are open
            briefing = roles.briefing(self.settings, run.sources, self._ros_outputs())
            self._brief(briefing.read(), briefing.faults, briefing.doubts)
            self.spawn(self._follow, briefing)

    def on_previews(self, preview: Frame, meta: Meta) -> None:
        self._latest_previews[preview.source] = preview
        self.previews = {it.digest: it.image for it in self._latest_previews.values()}

    def on_bills(self, bill: ModelReply, meta: Meta) -> None:
        """The cap is kept in this home, and a role on another host has counted in its own."""
        home = Path(self.settings.home)
        if not node_state.is_taken_in(home, meta.node, self.settings.run_id):
            try:
                spending.add(home, bill.role, bill.answer.tokens_in + bill.answer.tokens_out)
            except BadInput as error:
                self.warn_uncounted(error)

    def _follow(self, briefing: Briefing) -> None:
        while True:
            is_idle = briefing.is_settled and not (self._attention and self._attention.watches)
            time.sleep(IDLE_POLL_PERIOD_S if is_idle else POLL_PERIOD_S)
            if briefing.retune(self.settings) or briefing.changed():
                self.post(self._brief, briefing.read(), briefing.faults, briefing.doubts)

    def _brief(self, attention: Attention, faults: list[str], doubts: list[str]) -> None:
        doubts = [
            *(f"{fault} (what was last read without a fault stays in force)" for fault in faults),
            *doubts,
            *roles.blind_spots(attention),
        ]
        for doubt in doubts:
            if doubt not in self._doubts:
                self.warn(doubt, repeat_after_s=0)
        self._doubts = doubts
        caps = {role.title(): traits.daily_tokens for role, traits in attention.traits.items()}
        self._cap = max(caps.values())
        self._capped_roles = " and ".join(role for role, cap in caps.items() if cap)
        if attention != self._attention:
            self._attention = attention
            self.submit("attention", attention)
            kept, states = {watch.name for watch in attention.watches}, self._watch_states
            self._send_watch_states(kept.intersection(states.met + states.unmet), states.met)

    def decided(self, output: object) -> None:
        """Perception has gauges of the watches, and of what has changed since the last glance."""
        if isinstance(output, ModelRequest):
            self.send("glanced", Glanced(output.t, output.shots))
        elif isinstance(output, Percept):
            self._send_watch_states(output.judged, output.watches)
            self._warn_of_blindness(output)
        super().decided(output)

    def _warn_of_blindness(self, percept: Percept) -> None:
        """Other watches go on with a dim or frozen picture, so nothing else says this."""
        watches = self._attention.watches if self._attention else ()
        absences = {it.name for it in watches if it.plan.is_absence}
        self._blind -= percept.judged
        for it in percept.verdicts:
            if it.watch in absences - self._blind and (warning := blindness.warning(it, percept.t)):
                self._blind.add(it.watch)
                self.warn(warning)

    def _send_watch_states(self, judged: set[str], met: tuple[str, ...]) -> None:
        self._watch_states = WatchStates(
            tuple(sorted(judged.intersection(met))), tuple(sorted(judged.difference(met)))
        )
        self.send("watch_states", self._watch_states)

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if isinstance(payload, Tick):
            self._keep_today(payload.t)
        elif topic == "model_replies":
            self._keep_today(self.clock.now())
            if payload.error and payload.role == self.name:
                self._send_watch_states(set(), ())
        compares = isinstance(payload, Tick | ModelReply)
        if compares and (unchanged := rest_check.unchanged(self.core, payload)):
            self.submit("unchanged", unchanged)
        super().dispatch(topic, payload, meta)

    def _keep_today(self, t: float) -> None:
        """Before each input on which the core may ask. In lockstep, the day runs in scene time."""
        today = Today(time.time() - t, time.localtime().tm_gmtoff, self._count_spending())
        if known := self._today:
            drift_s = abs(today.origin_unix_s - known.origin_unix_s)
            if self.settings.lockstep or drift_s < CLOCK_SLACK_S:
                today = replace(today, origin_unix_s=known.origin_unix_s)
        if today != known:
            self._today = today
            self.submit("today", today)

    def _count_spending(self) -> int:
        if not self._cap:
            return 0
        was_reached = self._spent >= self._cap
        try:
            self._spent = spending.total(Path(self.settings.home))
        except BadInput as error:
            self.warn(f"{error} (until then, the daily token cap counts as reached)")
            return self._cap
        if self._spent >= self._cap and not was_reached:
            self.warn(
                f"the daily token cap is reached ({self._spent:,} of {self._cap:,}): no more calls "
                f"by {self._capped_roles} until midnight. Reflexes go on. "
                "SACCADE_DAILY_TOKEN_CAP raises it",
                repeat_after_s=0,
            )
        elif was_reached and self._spent < self._cap:
            self.warn("the daily token cap has lifted, and model calls resume", repeat_after_s=0)
        return self._spent


NODE = GlanceNode
