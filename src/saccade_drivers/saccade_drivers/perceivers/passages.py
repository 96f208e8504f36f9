"""Cuts sound into passages: stretches of speech, from one pause to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saccade_drivers.perceivers.loudness import level_db
from saccade_drivers.perceivers.sound_frames import SoundFramer
from saccade_drivers.perceivers.speech import BEGINS, FRAME_S, FRAME_SAMPLES, GOES_ON, VoiceActivity
from saccade_drivers.sensors import Samples

_LEAD_FRAMES = 16  # the detector is late for a soft first word
_TAIL_FRAMES = 10
LEAST_FRAMES = 4  # of speech; less is a click
_END_FRAMES = 20
_LONG_FRAMES = round(12 / FRAME_S)  # from here on, a breath ends a passage
_BREATH_FRAMES = 5
_MOST_FRAMES = round(20 / FRAME_S)
_SEARCHED_FRAMES = round(3 / FRAME_S)  # for the quietest place to cut unbroken speech

_NOTABLE_DB = 12.0  # above the background
_BACKGROUND_RISE_DB = 3.0 * FRAME_S  # so a fan that starts is soon no news


@dataclass(frozen=True, slots=True)
class SpeechFrame:
    number: int
    samples: Samples
    level_db: float
    voiced: bool
    notable: bool  # it stands out from the background, speech or not
    own_speech: str  # what the agent may be heard saying in it


def joined(frames: Sequence[SpeechFrame]) -> Samples:
    return np.concatenate([frame.samples for frame in frames])


class SpeechFrames:
    """Tells what each 32 ms of one source holds."""

    def __init__(self, silence_db: float) -> None:
        self._silence_db = silence_db
        self._framer = SoundFramer(FRAME_SAMPLES)
        self._voice = VoiceActivity()
        self._number = 0
        self._voiced = False
        self._background_db = 0.0

    def cut(self, samples: Samples, own_speech: str) -> Iterator[SpeechFrame]:
        for frame in self._framer.cut(samples):
            self._number += 1
            self._voiced = self._voice.probability(frame) >= (GOES_ON if self._voiced else BEGINS)
            frame_db = level_db(frame)
            notable = frame_db > max(self._silence_db, self._background_db + _NOTABLE_DB)
            self._background_db = max(
                min(frame_db, self._background_db + _BACKGROUND_RISE_DB),
                self._silence_db - _NOTABLE_DB,
            )
            yield SpeechFrame(self._number, frame, frame_db, self._voiced, notable, own_speech)


class Passages:
    def __init__(self) -> None:
        self.frames: list[SpeechFrame] = []  # of the open passage, or what will lead the next
        self.is_open = False
        self._quiet = 0

    def add(self, frame: SpeechFrame, wanted: bool) -> list[SpeechFrame]:
        """The passage that this frame ends, if any. Only a `wanted` frame keeps one going."""
        self.frames.append(frame)
        self._quiet = 0 if wanted else self._quiet + 1
        self.is_open |= wanted
        if not self.is_open:
            del self.frames[:-_LEAD_FRAMES]
        elif self._quiet >= (_END_FRAMES if len(self.frames) < _LONG_FRAMES else _BREATH_FRAMES):
            self.is_open = False
            return self._take(len(self.frames) - max(self._quiet - _TAIL_FRAMES, 0))
        elif len(self.frames) >= _MOST_FRAMES:
            searched = range(_MOST_FRAMES - _SEARCHED_FRAMES, _MOST_FRAMES)
            return self._take(min(searched, key=lambda index: self.frames[index].level_db))
        return []

    def end(self) -> list[SpeechFrame]:
        """The open passage, when no more of it will come."""
        passage = self.frames if self.is_open else []
        self.frames, self.is_open = [], False
        return passage

    def _take(self, count: int) -> list[SpeechFrame]:
        passage, self.frames = self.frames[:count], self.frames[count:]
        return passage
