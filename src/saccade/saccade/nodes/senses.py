"""Runs the signal stream, and describes pictures and sound for it."""

import dataclasses
import datetime
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter

from saccade.graph.messages import (
    Audio,
    FrameRate,
    Interruption,
    Meta,
    Run,
    Scene,
    SceneDone,
    Speaking,
)
from saccade.models import roles
from saccade.models.signal_setup import setup_of
from saccade.nodes.own_speech import OwnSpeech
from saccade.nodes.query_service import QueryService
from saccade.ros.node import AgentNode
from saccade.ros.worker import Worker, return_free_memory
from saccade_core import clx
from saccade_core.acting import Notice
from saccade_core.attention.events import ModelReply, Tick
from saccade_core.clx.statements import SenseStatement
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.senses.clock import TimeStatus
from saccade_core.senses.events import OFF, Report, Sense, SensePlan, Signal, Steer, Tuning
from saccade_core.senses.modes import Wish
from saccade_core.senses.steering import Channel
from saccade_core.senses.stream import SignalStream

COSTLY = frozenset({Sense.SCREEN, Sense.CAMERA, Sense.VOICE, Sense.TOPIC})
VOICES = frozenset({"piper", "gemini_tts", "home_assistant"})  # which a person may interrupt
QUEUE_LENGTH = 2000  # a minute of sound, which piles up while a passage is transcribed
PICTURES = ("", "pictures")  # all sources share one describer
REST_AFTER_S = 20.0  # without a picture; loading its models again takes half a second
DESCRIBING_NICENESS = 6  # on top of the process's: a rule's OCR and keywords come first

_Line = TypeVar("_Line", Report, Signal)
_STEERED = TypeAdapter(list[tuple[Channel, Wish]])


class Senses(AgentNode):
    name = "senses"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._stream: SignalStream | None = None
        self._tunings: tuple[Tuning, ...] = ()  # as capture was told them
        self._describers: dict[tuple[str, str], Any] = {}  # each used by its own worker alone
        self._workers: dict[tuple[str, str], Worker] = {}
        self._failed: set[tuple[str, str, str]] = set()
        self._own_speech = OwnSpeech()
        self._fps = self._latency_s = 0.0
        self._rest_t = math.inf
        backends = [roles.described(role, self.settings) for role in ("glance", "focus")]
        read_by_model = any(backend and not backend.needs_watch for backend in backends)
        self._always_read = read_by_model or bool(self.settings.script)
        self._voice_wanted = bool(
            self.settings.stt
            or VOICES.intersection(self.settings.speaker)
            or _steers_voice(self.settings.senses)
            or self.node_state.get("voice wanted")
        )
        self._queries = QueryService(self, lambda t, clx: self._step(Steer(t, clx, Origin.CLI)))

    def work(self, now: float) -> float:
        return self._queries.work(now)

    def busy(self) -> bool:
        return self._stream is None or any(worker.pending for worker in self._workers.values())

    def health(self) -> dict[str, object]:
        modes: dict[str, object] = {f"{it.source} {it.sense}": it.mode for it in self._tunings}
        return modes | {"lines over the budget": self._stream.dropped if self._stream else 0}

    def on_run(self, run: Run, meta: Meta) -> None:
        super().on_run(run, meta)
        if self._stream is None:
            steered = dict(_STEERED.validate_python(self.node_state.get("steered", [])))
            self._stream = SignalStream(setup_of(self.settings, self.sources), steered)
            self._send_plan(self._stream.plan)

    def on_ticks(self, tick: Tick, meta: Meta) -> None:
        self._queries.clock.tick(tick)
        now = datetime.datetime.now().astimezone()
        clock = now.replace(tzinfo=None).isoformat(timespec="seconds")
        self._step(TimeStatus(clock, now.tzname() or "UTC", self._fps, self._latency_s))
        self._step(tick)
        if tick.t > self._rest_t and (describer := self._describers.get(PICTURES)):
            self._rest_t = math.inf
            self._workers[PICTURES].submit(describer.rest, lambda _: return_free_memory())
        if self._stream:  # a subscriber may have come or gone
            self._send_plan(SensePlan(self._stream.plan.tunings))

    def on_reports(self, event: Report | Steer, meta: Meta) -> None:
        self._step(event)

    on_steering = on_reports

    def on_frame_rate(self, rate: FrameRate, meta: Meta) -> None:
        self._fps = rate.fastest_hz

    def on_model_replies(self, reply: ModelReply, meta: Meta) -> None:
        self._latency_s = reply.latency_s

    def on_speaking(self, speaking: Speaking, meta: Meta) -> None:
        self._own_speech.update(speaking)

    def on_scenes(self, scene: Scene, meta: Meta) -> None:
        def describe(describer: Any) -> Any:
            return describer.describe(
                scene.t, scene.tuning, scene.pixels, scene.region, scene.asked
            )

        def on_described(reports: list[Report] | None) -> None:
            self._step_reports(
                [dataclasses.replace(it, header=scene.header) for it in reports or ()]
            )
            self.send("scenes_done", SceneDone(scene.tuning.source))

        self._rest_t = scene.t + REST_AFTER_S
        self._submit(scene.tuning, describe, on_described, again=scene.asked)

    def on_audio(self, audio: Audio, meta: Meta) -> None:
        own = self._own_speech.text
        for tuning in self._tunings:
            if tuning.source != audio.source or tuning.mode == OFF:
                continue
            heard = (audio.t, audio.samples, tuning)
            if tuning.sense is Sense.VOICE:
                hear = operator.methodcaller("hear", *heard, own)
                self._submit(tuning, hear, partial(self._publish_voice, audio.t))
            elif tuning.sense is Sense.AUDIO:
                self._submit(tuning, operator.methodcaller("hear", *heard), self._step_reports)

    def _publish_voice(self, t: float, heard: Any) -> None:
        if heard:
            if heard.interrupted:
                self.send("interruptions", Interruption(t))
            self._step_reports(heard.reports)

    def _step_reports(self, reports: list[Report] | None) -> None:
        for report in reports or ():
            self._step(report)

    def _step(self, event: Report | Steer | Tick | TimeStatus) -> list[Any]:
        if isinstance(event, Report):  # now, as its line may have to wait for the budget
            event = self._stamped(event)
        if isinstance(event, Steer) and _steers_voice(event.clx):
            self._voice_wanted = True
            self.node_state.keep("voice wanted", True)
        outputs = self._stream.step(event) if self._stream else []
        if self._stream and isinstance(event, Steer):
            steered = list(self._stream.steered.items())
            self.node_state.keep("steered", _STEERED.dump_python(steered, mode="json"))
        for output in outputs:
            match output:
                case Signal() if output.asked or self.settings.signals != "off":
                    self.send("signals", self._stamped(output))
                    self._queries.on_signal(output)
                case SensePlan():
                    self._send_plan(output)
                case Notice(text):
                    self.warn(text)
        return outputs

    def _stamped(self, line: _Line) -> _Line:
        header = line.header.completed(self._queries.clock.stamp_ns(line.t), line.source)
        return dataclasses.replace(line, header=header)

    def _send_plan(self, plan: SensePlan) -> None:
        silenced = self._silenced()
        tunings = tuple(
            dataclasses.replace(tuning, mode=OFF) if tuning.sense in silenced else tuning
            for tuning in plan.tunings
        )
        if tunings == self._tunings and not plan.queries:
            return
        for tuning in tunings:
            if tuning.sense is Sense.VOICE and tuning.mode != OFF and tuning not in self._tunings:
                self._submit(tuning, operator.methodcaller("prepare", tuning), bool, again=True)
        self._tunings = tunings
        self.send("sense_plan", SensePlan(tunings, plan.queries))

    def _silenced(self) -> frozenset[Sense]:
        mode = self.settings.signals
        if mode == "off":
            return frozenset(Sense)
        if mode == "on" or self._always_read or self.endpoints.has_outside_reader("signals"):
            return frozenset()
        if not self.settings.events:
            interruptible = VOICES.intersection(self.settings.speaker)
            return COSTLY - {Sense.VOICE} if interruptible else COSTLY
        # Speech takes two downloads, for which a log alone is no reason.
        return frozenset() if self._voice_wanted else frozenset({Sense.VOICE})

    def _submit(
        self,
        tuning: Tuning,
        use: Callable[[Any], Any],
        then: Callable[[Any], object],
        *,
        again: bool = False,
    ) -> None:
        """`then` gets None on a failure. A mode that lacks its model is tried only `again`."""
        pictures = tuning.sense in (Sense.SCREEN, Sense.CAMERA)
        key = PICTURES if pictures else (tuning.source, tuning.sense.value)
        if key not in self._workers:
            niceness = DESCRIBING_NICENESS if pictures and self.settings.nice else 0
            self._workers[key] = Worker(self, f"{key[1]} to describe", QUEUE_LENGTH, niceness)

        def job() -> Any:
            attempt = (*key, tuning.mode)
            if attempt in self._failed and not again:
                return None
            self._failed.discard(attempt)
            try:
                if key not in self._describers:
                    self._describers[key] = self._open(tuning)
                return use(self._describers[key])
            except Exception as error:  # a library that chokes on one input must not end the run
                if isinstance(error, BadInput):
                    self._failed.add(attempt)
                self.warn(f"{tuning.source} cannot report in mode {tuning.mode}: {error}")
                return None

        self._workers[key].submit(job, then)

    def _open(self, tuning: Tuning) -> object:
        if tuning.sense is Sense.VOICE:
            from saccade_drivers.perceivers.voice import VoiceDescriber

            return VoiceDescriber(tuning.source, self.settings)
        if tuning.sense is Sense.AUDIO:
            from saccade_drivers.perceivers.audio_sense import AudioDescriber

            return AudioDescriber(tuning.source, self.settings)
        from saccade_drivers.perceivers.scenes import SceneDescriber

        return SceneDescriber(self.settings)


def _steers_voice(script: str) -> bool:
    try:
        statements = clx.parse(script)
    except clx.ClxError:  # the stream reports it
        return False
    return any(isinstance(it, SenseStatement) and it.sensor == Sense.VOICE for it in statements)


NODE = Senses
