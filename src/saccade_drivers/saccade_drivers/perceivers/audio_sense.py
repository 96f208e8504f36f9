"""The `audio` sense: level, pitch, spectrum and beat."""

import math
from dataclasses import dataclass, field

import numpy as np

from saccade_core.senses.events import Report, Sense, Tuning
from saccade_drivers.perceivers.loudness import level_db, scaled
from saccade_drivers.perceivers.sound_frames import SoundFramer
from saccade_drivers.perceivers.tempo import BeatTracker, Series
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.settings.sound import SoundSettings

_STEP_SAMPLES = 160
_STEP_S = _STEP_SAMPLES / SAMPLE_RATE_HZ
_TAPER = np.hanning(512)
_BINS_HZ = np.fft.rfftfreq(len(_TAPER), 1 / SAMPLE_RATE_HZ)
_TO_POWER = 2 / (len(_TAPER) * (_TAPER**2).sum())  # then the bins sum to the mean square
_OCTAVES = np.searchsorted(_BINS_HZ, 31.25 * 2 ** np.arange(8))  # where each begins
_ONSET_BANDS = np.unique(np.geomspace(1, len(_BINS_HZ), 24, endpoint=False).astype(int))
_DEFAULT_RATE_HZ = 1.0
_ROUNDING = 1e-9
_GAP_S = 0.5  # of missing sound, across which no beat is followed


@dataclass(slots=True)
class _Period:
    """The sound since the last line."""

    peak_db: float = -math.inf
    power: Series = field(default_factory=lambda: np.zeros(len(_BINS_HZ)))
    steps: int = 0


class AudioDescriber:
    """Follows one source of sound."""

    def __init__(self, source: str, settings: SoundSettings) -> None:
        self._source = source
        self._silence_db = settings.silence_db
        self._heard_until_s = -math.inf
        self._begin()

    def _begin(self) -> None:
        self._framer = SoundFramer(_STEP_SAMPLES)
        self._window: Samples | None = None
        self._beats = BeatTracker(_STEP_S)
        self._period = _Period()
        self._due = 0.0  # the share of a period that has passed
        self._silent = False

    def hear(self, t: float, samples: Samples, tuning: Tuning) -> list[Report]:
        if t - len(samples) / SAMPLE_RATE_HZ - self._heard_until_s > _GAP_S:
            self._begin()
        self._heard_until_s = t
        steps = self._framer.cut(samples)
        reports = []
        for index, step in enumerate(steps, 1):
            self._measure(step)
            self._due += _STEP_S * (tuning.rate_hz or _DEFAULT_RATE_HZ)
            if self._due >= 1 - _ROUNDING:
                self._due = min(self._due - 1, 1)
                later = (len(steps) - index) * _STEP_SAMPLES + self._framer.waiting
                at_s = t - later / SAMPLE_RATE_HZ
                if body := self._describe(at_s, tuning.mode):
                    reports.append(Report(at_s, self._source, Sense.AUDIO, "AUDIO", body))
        return reports

    def _measure(self, step: Samples) -> None:
        before = np.full(len(_TAPER), step.mean()) if self._window is None else self._window
        self._window = window = np.concatenate([before[len(step) :], step], dtype=np.float32)
        power = np.abs(np.fft.rfft((window - window.mean()) * _TAPER)) ** 2 * _TO_POWER
        self._beats.add(10 * np.log10(np.add.reduceat(power, _ONSET_BANDS) + 1e-12))
        self._period.peak_db = max(self._period.peak_db, level_db(window))
        self._period.power += power
        self._period.steps += 1

    def _describe(self, at_s: float, mode: str) -> str:
        period, self._period = self._period, _Period()
        was_silent, self._silent = self._silent, period.peak_db <= self._silence_db
        if self._silent:
            return "" if was_silent else "level=0.0 silence=true"
        words = [f"level={scaled(period.peak_db):.1f}", f"freq={_strongest_hz(period.power):.0f}"]
        if mode == "fft":
            words.append(f"bands={_octave_digits(period.power / period.steps)}")
            if beat := self._beats.beat():
                beat_s = at_s - beat.age_s - _STEP_S  # an onset shows a step after it begins
                words.append(f"music=true tempo={beat.tempo_bpm:.0f} beat={beat_s:.2f}")
        return " ".join(words)


def _strongest_hz(power: Series) -> float:
    peak = int(power.argmax())
    near = slice(max(peak - 2, 0), peak + 3)
    return float(np.average(_BINS_HZ[near], weights=power[near] + 1e-20))


def _octave_digits(power: Series) -> str:
    octaves_db = 10 * np.log10(np.add.reduceat(power, _OCTAVES) + 1e-12)
    return "".join(str(round(9 * scaled(octave_db))) for octave_db in octaves_db)
