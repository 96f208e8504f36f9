"""One image or one sound, through Glance and Focus."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from saccade.evaluation import playback
from saccade.evaluation.offline_runner import OfflineRunner, Take
from saccade.evaluation.playback import Playback
from saccade.evaluation.report import STUB_NOTICE
from saccade.models import roles
from saccade.models.signal_setup import setup_of
from saccade.models.watch_plans import read_as
from saccade_core.attention.events import Attention, Role, Verdict, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.senses.events import Report, Sense, quoted
from saccade_drivers.perceivers.voice import transcribe, wav_of
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples, Sensor, Sound
from saccade_drivers.sensors.image_files import is_still_image

LONGEST_SOUND_S = 120.0
log = logging.getLogger(__name__)

Line = tuple[str, str]  # a label and its text


class Snapshot:
    def __init__(self, runner: OfflineRunner, path: Path) -> None:
        """Asks the models. Raises `BadInput`."""
        self._runner, self._heard = runner, ""
        source, sensor = playback.open_file(path, runner.settings)
        with closing(sensor):
            if source.width and not is_still_image(path):
                raise BadInput(
                    f"{path} is not one image or sound: play it with "
                    "`saccade run --sensor file:PATH --lockstep`"
                )
            roles.check_watches(map(Watch, runner.settings.watch), runner.settings, (source,))
            self._attention = attention = runner.briefed(source)
            if obstacle := runner.obstacle(Role.GLANCE, attention):
                raise BadInput(obstacle)
            for caller in runner.callers.values():
                if not caller.backend.needs_watch:  # its key is checked, escalation or not
                    caller.prepare()
            if source.width:
                player = Playback(source, sensor, runner.settings, read=runner.reads)
                self._take = runner.take(attention, player.first_moment(), path.name)
            else:
                self._take = self._listen(source, _samples(sensor, path), attention)
        if not (self._take.percepts or self._take.failures):
            raise BadInput("every watch is snoozed or in its quiet hours: add one with --watch")

    def _listen(self, source: Source, samples: Samples, attention: Attention) -> Take:
        settings = self._runner.settings
        line = Report(0.0, source.name, Sense.VOICE, "VOICE")
        if setup_of(settings, (source,)).hears:
            note = f"{len(samples) / SAMPLE_RATE_HZ:.1f}s wav"
            self._heard = f"{note}, sent as it is"
            line = replace(line, body="sound", note=note, sound=wav_of(samples))
        else:
            if not (words := transcribe(samples, settings)):
                raise BadInput(
                    "this sound holds no speech, and the models would get only a transcript: "
                    "choose backends that hear, such as gemini, and leave `stt` unset"
                )
            self._heard = f"{quoted(words)}, transcribed on this machine"
            line = replace(line, body=quoted(words))
        return self._runner.take(attention, playback.told([line]))

    @property
    def failure(self) -> str:
        """Empty if every role that was asked has answered."""
        for role, caller in self._runner.callers.items():
            if cause := self._take.failure(role):
                return f"{role} ({caller.name}) failed: {cause}"
        return ""

    def lines(self) -> Iterator[Line]:
        if self._heard:
            yield "heard", self._heard
        for percept in self._take.percepts:
            yield "glance", percept.summary
            yield "salience", f"{percept.salience:.2f}"
            for verdict in percept.verdicts:
                yield "watch", self._told(verdict)
            yield "escalate", "yes" if percept.escalate else "no"
            yield from self._decisions() if percept.escalate else ()
        for role, caller in self._runner.callers.items():
            if (cost := caller.cost).calls:
                counts = f"{cost.tokens_in:,} in, {cost.tokens_out:,} out"
                yield "tokens", f"{role} ({caller.name}): {counts}"
        if any(it.backend_name == "stub" and it.cost.calls for it in self._runner.callers.values()):
            yield "note", STUB_NOTICE

    def _told(self, verdict: Verdict) -> str:
        watch = next(it for it in self._attention.watches if it.name == verdict.watch)
        state = "met" if verdict.met else "not met"
        if verdict.unknown:
            state = f"unknown, as {verdict.note}"
        elif verdict.met and watch.plan.lasting_s:
            state = "holds now, but one moment cannot show that it lasts"
        reading = read_as(watch, reads=self._attention.glance_traits.reads)
        return f"{verdict.watch}: {state}" + (reading and f"; {reading}")

    def _decisions(self) -> Iterator[Line]:
        if Role.FOCUS not in self._runner.callers:
            yield "focus", "is off"
        elif obstacle := self._runner.obstacle(Role.FOCUS, self._attention):
            yield "focus", f"was not asked, as {obstacle}"
        for decision in self._take.decisions:
            yield "focus", decision.reason
            if decision.speak:
                yield "says", decision.text
        if self._take.judged and not (self._take.utterances or self.failure):
            yield "says", "(nothing)"


def _samples(sensor: Sensor, path: Path) -> Samples:
    sounds = (sample for sample in sensor.stream() if isinstance(sample, Sound))
    start = [it.samples for it in takewhile(lambda it: (it.t or 0) <= LONGEST_SOUND_S, sounds)]
    if next(sounds, None):
        log.warning("%s is long: only its first %g s are heard", path, LONGEST_SOUND_S)
    return np.concatenate(start)
