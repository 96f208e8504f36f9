"""Follows who is speaking: passes on what people say, and drops the agent's own voice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from saccade_drivers.perceivers.overtalk import PAUSE_FRAMES, Overtalk, own_speech_in
from saccade_drivers.perceivers.passages import LEAST_FRAMES, Passages, SpeechFrame, SpeechFrames
from saccade_drivers.perceivers.speech import FRAME_S
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.settings.sound import SoundSettings

_RINGING_S = 1.0  # a room may ring for this long after the agent's text is gone
_STEP_FRAMES = 10  # of speech between two checks for a person
_BRIDGED_FRAMES = round(1.5 / FRAME_S)  # a check can miss a person who is still speaking
_LINGER_FRAMES = round(1.2 / FRAME_S)  # the agent's text outlasts its voice by up to this


@dataclass(frozen=True, slots=True)
class Began:
    """A person has begun a passage."""

    frames: list[SpeechFrame]


@dataclass(frozen=True, slots=True)
class Interrupted:
    """A person speaks over the agent."""


@dataclass(frozen=True, slots=True)
class Passage:
    frames: list[SpeechFrame]
    is_speech: bool
    own_speech: str = ""  # what the agent may be saying beneath it


Event = Began | Interrupted | Passage


class Listener:
    def __init__(self, settings: SoundSettings) -> None:
        self._settings = settings
        self._frames = SpeechFrames(settings.silence_db)
        self._passages = Passages()
        self._overtalk: Overtalk | None = None
        self._can_check = True
        self._own_speech = ""  # as it was given, and then while the room rings
        self._spoken_s = self._rung_s = 0.0
        self._interrupted = ""  # the speech that was last interrupted, while it lasts
        self._person: set[int] = set()  # numbers of the frames that are known to be a person's
        self._began = False
        self._after_pause = False  # the person began in a pause of the agent's
        self._unchecked = 0  # voiced frames that may be the agent's
        self._unvoiced = self._still = 0  # frames in a row

    def prepare(self) -> None:
        """Load the model that tells a person from the agent. Otherwise its first words do."""
        self._can_check = False  # so a missing model is told of once, not at every check
        self._overtalk = self._overtalk or Overtalk(self._settings)
        self._can_check = True

    def hear(self, samples: Samples, own_speech: str, any_sound: bool) -> list[Event]:
        """With `any_sound`, what stands out from the background makes a passage too."""
        self._follow(own_speech, len(samples) / SAMPLE_RATE_HZ)
        events: list[Event] = []
        for frame in self._frames.cut(samples, self._own_speech):
            self._unvoiced = 0 if frame.voiced else self._unvoiced + 1
            self._still = 0 if frame.voiced or frame.notable else self._still + 1
            notable = any_sound and frame.notable and not frame.own_speech
            ended = self._passages.add(frame, wanted=frame.voiced or notable)
            passage = ended or self._passages.frames
            if self._finds_person(frame, passage, bool(ended)):
                events += self._announce(passage, own_speech)
            events += self._close(ended)
        return events

    def end(self) -> list[Event]:
        """The sound has broken off."""
        self._own_speech, self._unchecked = "", 0
        return list(self._close(self._passages.end()))

    def _follow(self, own_speech: str, length_s: float) -> None:
        if own_speech and own_speech != self._own_speech:
            self._own_speech, self._spoken_s = own_speech, 0.0
        self._spoken_s += length_s
        self._rung_s = 0.0 if own_speech else self._rung_s + length_s
        if not own_speech:
            self._interrupted = ""
            if self._still >= PAUSE_FRAMES or self._rung_s > _RINGING_S:
                self._own_speech = ""

    def _finds_person(self, frame: SpeechFrame, passage: list[SpeechFrame], ended: bool) -> bool:
        if frame.voiced and not frame.own_speech:
            self._person.add(frame.number)
            if not self._unchecked:
                return len(self._person) >= LEAST_FRAMES
        self._unchecked += frame.voiced
        paused = self._unvoiced == PAUSE_FRAMES and own_speech_in(passage[-PAUSE_FRAMES - 1 :])
        if not paused and self._unchecked < (
            1 if ended or self._unvoiced >= PAUSE_FRAMES else _STEP_FRAMES
        ):
            return False
        self._unchecked = 0
        if self._can_check:
            self.prepare()
        going_on = self._began and frame.number - max(self._person, default=0) <= _BRIDGED_FRAMES
        found = self._overtalk.find(passage, self._spoken_s, going_on) if self._overtalk else None
        if found:
            self._after_pause = self._after_pause if self._began else found.after_pause
            self._person.update(found.numbers)
        return bool(found) or (not frame.own_speech and len(self._person) >= LEAST_FRAMES)

    def _announce(self, passage: list[SpeechFrame], own_speech: str) -> Iterator[Event]:
        if not self._began:
            self._began = True
            yield Began([frame for frame in passage if frame.number in self._person] or passage)
        if own_speech != self._interrupted:
            self._interrupted = own_speech
            yield Interrupted()

    def _close(self, passage: list[SpeechFrame]) -> Iterator[Passage]:
        if not passage:
            return
        person = [index for index, frame in enumerate(passage) if frame.number in self._person]
        is_speech, after_pause = self._began, self._after_pause
        self._began = self._after_pause = False
        self._person = {number for number in self._person if number > passage[-1].number}
        if is_speech and person:
            yield _persons_part(passage, person, after_pause)
        elif any(frame.notable and not frame.own_speech for frame in passage):
            yield Passage([frame for frame in passage if not frame.own_speech], is_speech=False)


def _persons_part(passage: list[SpeechFrame], person: list[int], after_pause: bool) -> Passage:
    """`person` indexes the frames in which one was heard."""
    rest = passage[person[0] :]
    if after_pause and not own_speech_in(rest[PAUSE_FRAMES + _LINGER_FRAMES :] or rest[-1:]):
        return Passage(rest, is_speech=True)  # an answer, which may well use the agent's words
    kept = set(person)
    for before, after in pairwise(person):
        if after - before <= _BRIDGED_FRAMES:
            kept.update(range(before, after))
    frames = [frame for index, frame in enumerate(passage) if index in kept or not frame.own_speech]
    return Passage(frames, is_speech=True, own_speech=own_speech_in(frames))
