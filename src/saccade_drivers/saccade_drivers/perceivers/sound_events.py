"""Audio events, by energy and spectrum: `audio_event`."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from saccade_core.errors import BadInput
from saccade_core.observations import Probe, ProbeKey, Reading
from saccade_core.sound_events import AUDIO_EVENTS
from saccade_drivers.perceivers.sound_frames import SoundFramer
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.settings.sound import SoundSettings

_FRAME_SAMPLES = 256  # 16 ms; a spectrum spans two frames
_FRAME_S = _FRAME_SAMPLES / SAMPLE_RATE_HZ
_TAPER = np.hanning(2 * _FRAME_SAMPLES)
_BIN_HZ = SAMPLE_RATE_HZ / len(_TAPER)
_LOW_BINS = 13  # below about 400 Hz: thuds, hum and the pitch of voices

_LOUD_HOLD_S = 0.25  # bridges the gaps between syllables

_TONE_FRAMES = 5
_TONE_PURITY = 0.7  # a square wave has 0.81
_TONE_WOBBLE_HZ = 3.0
_TONE_WOBBLE_DB = 1.5
_TONE_HOLD_S = 0.05

_BEFORE_FRAMES = 20
_IMPACT_FRAMES = 9
_ATTACK_FRAMES = 2  # a syllable takes longer to swell
_RISE_DB = 20.0
_FALL_DB = 10.0
_ECHO_DB = 4.0


@dataclass(frozen=True, slots=True)
class _SoundFrame:
    level_db: float
    low_share: float  # of the energy
    peak_hz: float  # the strongest frequency that is not low
    purity: float  # the share of the energy that is at that frequency


class SoundEvents:
    """Follows one source of sound."""

    def __init__(self, settings: SoundSettings) -> None:
        self._settings = settings
        self._framer = SoundFramer(_FRAME_SAMPLES)
        self._previous: Samples = np.zeros(_FRAME_SAMPLES, np.float32)
        self._frames: deque[_SoundFrame] = deque(maxlen=_BEFORE_FRAMES + _IMPACT_FRAMES)
        self._heard = 0  # frames
        self._sound_at_s = 0.0
        self._loud_at_s = self._tone_at_s = self._impact_at_s = -math.inf
        self._holding: set[ProbeKey] = set()  # the probes last reported as 1
        self._unknown: set[ProbeKey] = set()

    def prepare(self, probe: Probe) -> None:
        if probe.text not in AUDIO_EVENTS:
            known = ", ".join(AUDIO_EVENTS)
            raise BadInput(f'unknown audio event "{probe.text}": choose from {known}')

    def hear(self, samples: Samples, probes: Sequence[Probe]) -> list[Reading]:
        """No samples mean that the sound has broken off: these probes are unknown until more."""
        readings = []
        texts = {probe.key: probe.text for probe in probes}
        if not len(samples):
            self._sound_at_s = self._heard * _FRAME_S
            self._unknown.update(texts)
            return [Reading(key, math.nan) for key in texts]
        for frame in self._framer.cut(samples):
            events = self._step(frame)
            holding = {key for key, text in texts.items() if events.get(text)}
            changed = (holding ^ self._holding) | self._unknown
            readings += [Reading(key, float(key in holding)) for key in texts if key in changed]
            self._holding = holding
            self._unknown.difference_update(texts)
        return readings

    def _step(self, samples: Samples) -> dict[str, bool]:
        frame = _measure(self._previous if self._frames else samples, samples)
        self._previous = samples
        # Before the first sound, things are taken to have been as they are.
        self._frames.extend([frame] * (1 if self._frames else _BEFORE_FRAMES + _IMPACT_FRAMES))
        self._heard += 1
        now_s, frames, settings = self._heard * _FRAME_S, list(self._frames), self._settings

        if frame.level_db > settings.loud_db:
            self._loud_at_s = now_s
        if frame.level_db > settings.silence_db:
            self._sound_at_s = now_s
            if self._heard > _TONE_FRAMES and _is_tone(frames[-_TONE_FRAMES:]):
                self._tone_at_s = now_s
        impact = None
        if now_s - self._impact_at_s > _IMPACT_FRAMES * _FRAME_S / 2:
            impact = _impact(frames[:_BEFORE_FRAMES], frames[_BEFORE_FRAMES:], settings.impact_db)
            self._impact_at_s = now_s if impact else self._impact_at_s
        return {
            "loud": now_s - self._loud_at_s < _LOUD_HOLD_S,
            "silence": now_s - self._sound_at_s >= settings.silence_s,
            "beep": now_s - self._tone_at_s < _TONE_HOLD_S,
            "bang": impact == "bang",
            "thud": impact == "thud",
        }


def _measure(previous: Samples, latest: Samples) -> _SoundFrame:
    both = np.concatenate([previous, latest])
    both -= both.mean()  # cheap microphones sit on an offset
    power = np.abs(np.fft.rfft(both * _TAPER)) ** 2 + 1e-20
    peak = _LOW_BINS + int(power[_LOW_BINS:-2].argmax())
    near = np.arange(peak - 2, peak + 3)
    return _SoundFrame(
        level_db=10 * math.log10(float(latest.var()) + 1e-12),
        low_share=float(power[:_LOW_BINS].sum() / power.sum()),
        peak_hz=float(np.average(near, weights=power[near])) * _BIN_HZ,
        purity=float(power[near].sum() / power.sum()),
    )


def _is_tone(frames: Sequence[_SoundFrame]) -> bool:
    """A vowel can be as pure as a beep, but no voice is as steady."""
    return bool(
        min(frame.purity for frame in frames) >= _TONE_PURITY
        and np.ptp([frame.peak_hz for frame in frames]) <= _TONE_WOBBLE_HZ
        and np.ptp([frame.level_db for frame in frames]) <= _TONE_WOBBLE_DB
    )


def _impact(
    before: Sequence[_SoundFrame], after: Sequence[_SoundFrame], least_db: float
) -> str | None:
    """Names a sound that leaps out of the background as `after` begins, and then only fades."""
    top_db = max(frame.level_db for frame in after[:_ATTACK_FRAMES])
    background_db = max(median(frame.level_db for frame in before), before[-1].level_db)
    if top_db < max(least_db, background_db + _RISE_DB):
        return None
    if top_db < max(frame.level_db for frame in before) - _ECHO_DB:
        return None  # an echo, or the "t" that ends a word
    fading = [top_db - frame.level_db for frame in after[_ATTACK_FRAMES:]]
    if fading[0] < 0 or min(fading[1:]) < _FALL_DB / 4 or min(fading[-2:]) < _FALL_DB:
        return None
    # The taper weighs a frame most in the spectrum that follows it.
    body = after[1 : _ATTACK_FRAMES + 1]
    weights = [10 ** (frame.level_db / 10) for frame in after[:_ATTACK_FRAMES]]
    if np.average([frame.low_share for frame in body], weights=weights) > 0.6:
        return "thud"
    pure = np.average([frame.purity for frame in body], weights=weights) >= _TONE_PURITY
    return None if pure else "bang"
