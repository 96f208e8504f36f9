"""Finds speech with Silero VAD, and says when it is worth recognising."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from saccade_drivers import extras
from saccade_drivers.perceivers.sound_frames import SoundFramer
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples

FRAME_SAMPLES = 512  # Silero's own, 32 ms
_CONTEXT_SAMPLES = 64
FRAME_S = FRAME_SAMPLES / SAMPLE_RATE_HZ

BEGINS, GOES_ON = 0.5, 0.35  # probabilities of speech
_LEAD_FRAMES = 16  # kept from before the speech, and the quiet that ends an utterance
_PAUSE_FRAMES = 4  # longer than the gap before a "p" or a "t"
_LEAST_FRAMES = 3  # less is a click
_FIRST_FRAMES = 22  # most lone words end sooner, and then cost one excerpt
_STEP_FRAMES = 12
_EXCERPT_FRAMES = 94  # 3 s


@dataclass(frozen=True, slots=True)
class SpeechExcerpt:
    """The latest part of an utterance. Those of one utterance overlap."""

    samples: Samples
    start_s: float  # counted in samples from the first that was heard
    cut: bool  # it begins in the midst of speech
    paused: bool  # it ends in a pause, so its last word is whole
    spoken_s: float  # from the start of the utterance to its last speech so far

    @property
    def length_s(self) -> float:
        return len(self.samples) / SAMPLE_RATE_HZ


class VoiceActivity:
    """faster-whisper's own wrapper forgets the model's state between calls."""

    def __init__(self) -> None:
        extras.provide("speech")
        import onnxruntime
        from faster_whisper.vad import get_vad_model

        onnxruntime.disable_telemetry_events()
        self._session = get_vad_model().session
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in ("h", "c")}
        self._context: Samples = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def probability(self, frame: Samples) -> float:
        heard = np.concatenate([self._context, frame])[np.newaxis]
        speech, hidden, cell = self._session.run(None, {"input": heard, **self._state})
        self._state = {"h": hidden, "c": cell}
        self._context = frame[-_CONTEXT_SAMPLES:]
        return float(speech.item())


class Excerpts:
    """Gives an excerpt at each pause, and at short steps while the speaker goes on."""

    def __init__(self) -> None:
        self._voice = VoiceActivity()
        self._framer = SoundFramer(FRAME_SAMPLES)
        self._frames: deque[Samples] = deque(maxlen=_EXCERPT_FRAMES)
        self._now = 0  # this and the rest count frames
        self._began: int | None = None
        self._voiced = 0
        self._quiet = 0
        self._due = 0
        self.forget()

    def forget(self) -> None:
        """End the utterance here: no later excerpt holds any of it."""
        self._frames.extend([np.zeros(FRAME_SAMPLES, np.float32)] * _LEAD_FRAMES)
        self._began = None

    def feed(self, samples: Samples) -> Iterator[SpeechExcerpt]:
        for frame in self._framer.cut(samples):
            self._frames.append(frame)
            self._now += 1
            if excerpt := self._step(self._voice.probability(frame)):
                yield excerpt

    def _step(self, probability: float) -> SpeechExcerpt | None:
        speaking = self._began is not None and self._quiet < _PAUSE_FRAMES
        if probability >= (GOES_ON if speaking else BEGINS):
            if self._began is None:
                self._began, self._voiced = self._now - _LEAD_FRAMES, 0
            if not speaking:
                self._due = self._now + _FIRST_FRAMES
            self._voiced, self._quiet = self._voiced + 1, 0
            return self._excerpt(self._began, paused=False) if self._now >= self._due else None
        self._quiet += 1
        if self._quiet >= _LEAD_FRAMES:
            self._began = None
        if self._began is None or self._quiet != _PAUSE_FRAMES or self._voiced < _LEAST_FRAMES:
            return None
        return self._excerpt(self._began, paused=True)

    def _excerpt(self, began: int, paused: bool) -> SpeechExcerpt:
        self._due = self._now + _STEP_FRAMES
        frames = list(self._frames)[began - self._now :]
        start = self._now - len(frames)
        cut = start >= began + _LEAD_FRAMES - _PAUSE_FRAMES
        spoken = self._now - self._quiet - began - _LEAD_FRAMES + 1
        return SpeechExcerpt(np.concatenate(frames), start * FRAME_S, cut, paused, spoken * FRAME_S)
