"""Finds a person's words in sound that may also hold the agent's own voice.

An echo is often misheard, above all from the middle of a word, so words that the agent did not say
prove nothing. Whisper therefore starts where a new voice may have come in, and listens twice, once
with the agent's text as a hint. The hint pulls an echo back to that text, and changes what is left
of a mishearing. A person's words come out the same both times.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean

from saccade_drivers.perceivers.own_words import foreign_words, spelt_words
from saccade_drivers.perceivers.passages import SpeechFrame, joined
from saccade_drivers.perceivers.speech import FRAME_S
from saccade_drivers.perceivers.whisper import Whisper
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.settings.sound import SoundSettings

PAUSE_FRAMES = 6
_WINDOW_FRAMES = 48  # in a longer one, Whisper follows the voice that began it
_SHORTEST_FRAMES = 12
_MARGIN_FRAMES = 3

_LEAP_DB = 4.0  # above all of the echo so far
_SETTLED_FRAMES = 15  # the echo has shown its level
_FADED_DB = 25.0  # below the loudest sound, it is only the room that rings
_BELOW_SPEECH_DB = 10.0

_CONFIDENCE = 0.3
_UNANNOUNCED_WORDS = 3  # needed with neither a leap nor a pause before them
_HINT_SIGNS = 600  # Whisper takes no longer a hint
_SIGNS_PER_S = 15


@dataclass(frozen=True, slots=True)
class Find:
    numbers: range  # of the frames in which a person speaks
    after_pause: bool = False


def own_speech_in(frames: Sequence[SpeechFrame]) -> str:
    return " ".join(dict.fromkeys(frame.own_speech for frame in frames if frame.own_speech))


class Overtalk:
    def __init__(self, settings: SoundSettings) -> None:
        folder = whisper_folder(settings.keyword_model, "keyword_model")
        self._whisper = Whisper(folder, settings.keyword_language, settings.keyword_threads)

    def find(self, passage: Sequence[SpeechFrame], spoken_s: float, going_on: bool) -> Find | None:
        """A person near the end of the passage, who is `going_on` if found a moment ago.

        The agent began its present text `spoken_s` ago.
        """
        recent = range(max(len(passage) - _WINDOW_FRAMES, 1), len(passage))
        ripe, fresh = recent[:-_SHORTEST_FRAMES], recent[-_SHORTEST_FRAMES:]
        leap = _leap(passage, ripe)
        entry = _pause(passage, ripe) if leap is None else leap
        if not going_on and leap is None and _leap(passage, fresh):
            return None  # the next check starts there, and keeps the agent's words out
        if not going_on and entry is None and _pause(passage, fresh) is not None:
            return None
        window = passage[-_WINDOW_FRAMES:] if entry is None else passage[entry:]
        own_speech, samples = own_speech_in(window), joined(window)
        plain = self._whisper.transcribe(samples)
        heard, foreign = spelt_words(plain.text), foreign_words(plain.text, own_speech)
        numbers = range(window[0].number, window[-1].number + 1)
        mostly_foreign = 2 * len(foreign) > len(heard)
        if going_on and mostly_foreign:
            return Find(numbers)
        # An echo is seldom misheard throughout, or from the first word after a pause.
        opens_foreign = entry is not None and not set(heard[:1]).isdisjoint(foreign)
        if not foreign or not (leap is not None or mostly_foreign or opens_foreign):
            return None
        if entry is None and len(foreign) < _UNANNOUNCED_WORDS:
            return None
        hinted = self._whisper.transcribe(samples, _hint(own_speech, spoken_s)).text
        agreed = {word for word in spelt_words(hinted) if word in foreign and len(word) > 1}
        if leap is not None:
            return Find(numbers) if agreed else None
        opens = entry is not None and _open_alike(plain.text, hinted, agreed, passage[-1].voiced)
        if not opens and not (mostly_foreign and len(agreed) >= _UNANNOUNCED_WORDS):
            return None
        words = [word for word in plain.words() if spelt_words(word.text)]
        if not words or fmean(word.probability for word in words) < _CONFIDENCE:
            return None
        if opens:
            return Find(numbers, after_pause=True)
        starts_s = (word.start_s for word in words if agreed.intersection(spelt_words(word.text)))
        return Find(numbers[max(round(next(starts_s, 0) / FRAME_S) - _MARGIN_FRAMES, 0) :])


def _open_alike(plain: str, hinted: str, foreign: set[str], cut: bool) -> bool:
    """Whether both hearings begin with the same words, not all of them the agent's."""
    first, second = spelt_words(plain), spelt_words(hinted)
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    shared = [word for word, _ in pairs]
    enough = len(shared) >= 2 or (first == second and not cut)
    return enough and not foreign.isdisjoint(shared)


def _leap(passage: Sequence[SpeechFrame], among: range) -> int | None:
    """Where the sound grows louder than the echo ever was."""
    for index in among:
        before = [frame.level_db for frame in passage[: index - 1] if frame.voiced]
        if len(before) >= _SETTLED_FRAMES and passage[index].level_db > max(before) + _LEAP_DB:
            return index - _MARGIN_FRAMES
    return None


def _pause(passage: Sequence[SpeechFrame], among: range) -> int | None:
    """Where the last pause begins that ends `among` these frames."""
    voiced_db = [frame.level_db for frame in passage if frame.voiced]
    if not voiced_db:
        return None
    faded_db = min(
        max(voiced_db) - _FADED_DB, max(voiced_db[-_SHORTEST_FRAMES:]) - _BELOW_SPEECH_DB
    )
    # The level counts too, since the voice detector takes a room's ringing for speech.
    quiet = [not frame.voiced or frame.level_db < faded_db for frame in passage]
    for index in reversed(among):
        start = max(index - PAUSE_FRAMES, 0)
        if not quiet[index] and all(quiet[start:index]):
            return start
    return None


def _hint(own_speech: str, spoken_s: float) -> str:
    """Of a long text, the part that is about due."""
    start = min(round(spoken_s * _SIGNS_PER_S) - _HINT_SIGNS // 2, len(own_speech) - _HINT_SIGNS)
    return own_speech[max(start, 0) :][:_HINT_SIGNS]
