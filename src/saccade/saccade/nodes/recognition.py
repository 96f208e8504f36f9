"""The slow perceivers (OCR, templates, detection, voice), in a process off the reflex path."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from saccade.capture.recogniser import WAITING, Recognised, Recogniser, driver_for
from saccade.graph.messages import (
    Audio,
    Crop,
    Crops,
    Demand,
    Meta,
    Phase,
    Readings,
    Speaking,
    ViewDone,
)
from saccade.home.folder import rule_files
from saccade.nodes.own_speech import OwnSpeech
from saccade.ros.detections import DetectionPublisher
from saccade.ros.node import AgentNode
from saccade.ros.worker import Worker, return_free_memory
from saccade.settings.nodes import nodes_of
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.objects import OBJECT_KINDS, Counted, require_class
from saccade_core.observations import (
    RECOGNISED_KINDS,
    SOUND_KINDS,
    Kind,
    Probe,
    Reading,
    source_of,
)
from saccade_core.outages import AgentPart
from saccade_core.rules import parse_table
from saccade_core.rules.sources import where
from saccade_drivers.perceivers.own_words import is_own


class _Lane(Recogniser):
    """One perceiver on a thread of its own, so that a page of OCR never delays a keyword."""

    def __init__(self, node: AgentNode, kind: Kind) -> None:
        super().__init__(kind, node.settings, node.warn)
        self.worker = Worker(node, kind.value)


class Recognition(AgentNode):
    name = "recognition"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._lanes: dict[tuple[str, str], _Lane] = {}
        self._demands: dict[str, tuple[Probe, ...]] = {}
        self._own_speech = OwnSpeech()
        self._needed: list[_Lane] = []
        self._detections: DetectionPublisher | None = None

    def busy(self) -> bool:
        return any(lane.worker.pending for lane in self._lanes.values())

    def errors(self) -> list[str]:
        return [cause for lane in self._needed if (cause := lane.fetching or lane.failure)]

    def parts(self) -> list[AgentPart]:
        return [AgentPart("a model that the rules read with", bool(self.errors()))]

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        had_sources = bool(self.sources)
        super().dispatch(topic, payload, meta)
        if topic == "demands" or (self.sources and not had_sources):
            self._prepare()

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        self._demands[meta.node] = demand.probes + demand.later

    def _prepare(self) -> None:
        """Models load, or are named as missing, before the first picture needs them."""
        wanted = [probe for probes in self._demands.values() for probe in probes]
        self._needed = []
        if self.leaving:
            return
        if cause := self._unknown_class(wanted):
            self.fail(cause)
            return
        # Before the first picture, for subscribers to find it by then.
        if not self._detections and any(probe.kind in OBJECT_KINDS for probe in wanted):
            self._detections = DetectionPublisher(self.ros, self.name)
        for source in self.sources:
            served = [
                probe
                for probe in wanted
                if probe.kind in RECOGNISED_KINDS | SOUND_KINDS
                and source_of(probe, self.sources) is source
            ]
            for lane, probes in self._by_lane(source.name, served).items():
                self._needed.append(lane)
                prepared = partial(self._on_prepared, lane, probes)
                lane.worker.submit(partial(lane.prepare, probes), prepared)

    def _on_prepared(self, lane: _Lane, probes: list[Probe], _: object) -> None:
        """A run does not start deaf or blind. One that is under way keeps its other rules."""
        if not lane.failure:
            return_free_memory()
        elif self._must_start_with(probes):
            self.fail(f"a rule cannot run: {lane.failure}")
        else:
            self.warn(f"{lane.failure} ({WAITING})")

    def _unknown_class(self, probes: list[Probe]) -> str:
        """The default detector's classes are known, so a misspelt one costs no download."""
        if self.settings.yolo_model:
            return ""
        for probe in (it for it in probes if it.kind in OBJECT_KINDS):
            try:
                require_class(Counted.parse(probe.text).name)
            except BadInput as error:
                if source_of(probe, self.sources) and self._must_start_with([probe]):
                    place = where(parse_table(rule_files(self.settings).read()), probe)
                    return f"{place or 'a rule cannot run'}: {error}"
        return ""

    def _must_start_with(self, probes: list[Probe]) -> bool:
        starting = self.phase is Phase.STARTING and not self.node_state.restarted
        # Only the host that holds the rules can tell the user's from learned ones.
        has_rules = "rule_executor" in nodes_of(self.settings)
        return starting and has_rules and not self._only_learned(probes)

    def _only_learned(self, probes: list[Probe]) -> bool:
        """A rule that a model wrote must not keep the user's own from starting."""
        try:
            rules = parse_table(rule_files(self.settings).read()).enabled_rules
        except BadInput:
            return False
        keys = {probe.key for probe in probes}
        origins = {
            rule.origin
            for rule in rules
            for probe in (*(it.probe for it in rule.measured), *rule.action.probes)
            if probe.key in keys
        }
        return origins == {Origin.LEARNED}

    def on_views(self, views: Crops, meta: Meta) -> None:
        """Each view is answered once, even with nothing: capture sends the next only then."""
        came_at = math.inf if self.settings.lockstep else time.monotonic()
        for crop in views.crops:
            lanes = self._by_lane(views.source, crop.probes)
            answers: dict[_Lane, Recognised | None] = dict.fromkeys(lanes)
            for lane, probes in lanes.items():
                answer = partial(self._answer, views, crop, lane, answers)
                lane.worker.submit(partial(lane.read, views, crop, probes, came_at), answer)

    def _answer(
        self,
        views: Crops,
        crop: Crop,
        lane: _Lane,
        answers: dict[_Lane, Recognised | None],
        found: Recognised,
    ) -> None:
        answers[lane] = found
        if found.readings:
            self.send("recognitions", Readings(views.t, tuple(found.readings)))
        if self._detections and found.objects is not None:
            self._detections.publish(views.header, views.source, found.objects)
        if None not in answers.values():
            again = any(it and it.again for it in answers.values())
            self.send("views_done", ViewDone(views.source, crop.region, again))

    def on_speaking(self, speaking: Speaking, meta: Meta) -> None:
        self._own_speech.update(speaking)

    def on_audio(self, audio: Audio, meta: Meta) -> None:
        own_speech = self._own_speech.text
        for lane, probes in self._by_lane(audio.source, audio.probes).items():
            heard = partial(self._on_sound_readings, audio, own_speech)
            lane.worker.submit(partial(lane.hear, audio, probes, bool(own_speech)), heard)

    def _on_sound_readings(self, audio: Audio, own_speech: str, found: list[Reading]) -> None:
        if found and own_speech:
            keywords = [probe for probe in audio.probes if probe.kind is Kind.KEYWORD]
            own = {probe.key for probe in keywords if is_own(probe.text, own_speech)}
            found = [reading for reading in found if reading.probe not in own]
        if found:
            self.send("recognitions", Readings(audio.t, tuple(found)))

    def _by_lane(self, source: str, probes: Iterable[Probe]) -> dict[_Lane, list[Probe]]:
        lanes: dict[_Lane, list[Probe]] = defaultdict(list)
        for probe in probes:
            key = driver_for(source, probe)
            if key not in self._lanes:
                self._lanes[key] = _Lane(self, probe.kind)
            lanes[self._lanes[key]].append(probe)
        return lanes


NODE = Recognition
