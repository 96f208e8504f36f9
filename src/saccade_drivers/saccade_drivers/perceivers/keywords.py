"""Spoken keywords: `voice_keyword`.

Within a sentence, Whisper has the context to write the right word, and the keyword is looked for in
what it wrote. A word on its own is often written wrongly, so there each keyword is scored against
the sound.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from saccade_core.errors import BadInput
from saccade_core.observations import Probe, ProbeKey, Reading
from saccade_drivers.perceivers.keyword_scores import KeywordScorer
from saccade_drivers.perceivers.phrases import find_phrase, spelling
from saccade_drivers.perceivers.speech import Excerpts, SpeechExcerpt
from saccade_drivers.perceivers.whisper import Transcript, Whisper, Word
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.sensors import Samples
from saccade_drivers.settings.sound import SoundSettings

_MOST_WORDS = 6  # a phrase has to fit into one excerpt
_SHORTEST_S = 0.08  # words that were never said are squeezed into no time
_EDGE_S = 0.2  # nearer to a cut, "stop" may be a part of "nonstop" or "stopwatch"
_CONFIDENCE = 0.05
# Running speech is heard several times over, and each time is a chance to mishear it.
_RUNNING_CONFIDENCE = 0.4
_LONE_S, _LETTER_S = 1.0, 0.08  # a longer utterance holds more than the keyword
_MOST_SCORED = 3  # so that the delay does not grow with the number of keywords
_KEPT_SCORERS = 1024


class KeywordSpotter:
    """Follows one source of sound."""

    def __init__(self, settings: SoundSettings) -> None:
        folder = whisper_folder(settings.keyword_model, "keyword_model")
        self._whisper = Whisper(folder, settings.keyword_language, settings.keyword_threads)
        self._scorer = lru_cache(_KEPT_SCORERS)(partial(KeywordScorer, self._whisper))
        self._excerpts = Excerpts()
        self._reported: dict[ProbeKey, Word] = {}  # each probe's last saying, in the source's time

    def prepare(self, probe: Probe) -> None:
        if not spelling(probe.text):
            raise BadInput(f'the keyword "{probe.text}" cannot be spoken: write it in words')
        if len(probe.text.split()) > _MOST_WORDS:
            raise BadInput(
                f'the keyword "{probe.text}" is too long: keep to {_MOST_WORDS} words or fewer'
            )

    def hear(self, samples: Samples, probes: Sequence[Probe]) -> list[Reading]:
        return self._hear(samples, probes, by_sound=True)

    def hear_over_own_voice(self, samples: Samples, probes: Sequence[Probe]) -> list[Reading]:
        """By the transcript alone: the agent's own "Top." sounds like "stop"."""
        return self._hear(samples, probes, by_sound=False)

    def _hear(self, samples: Samples, probes: Sequence[Probe], by_sound: bool) -> list[Reading]:
        said: list[Probe] = []
        for excerpt in self._excerpts.feed(samples):
            if probes and (new := self._newly_said(excerpt, probes, by_sound)):
                said += new
                if excerpt.paused:
                    self._excerpts.forget()  # Whisper loses count of a word that is repeated
                    self._reported.clear()
        return [Reading(probe.key, value) for probe in said for value in (1.0, 0.0)]

    def _newly_said(
        self, excerpt: SpeechExcerpt, probes: Sequence[Probe], by_sound: bool
    ) -> list[Probe]:
        transcript = self._whisper.transcribe(excerpt.samples)
        written = self._written(transcript, excerpt, probes)
        if written or not by_sound:
            return written
        return self._said_alone(transcript, excerpt, probes)

    def _said_alone(
        self, transcript: Transcript, excerpt: SpeechExcerpt, probes: Sequence[Probe]
    ) -> list[Probe]:
        """The probes of the one keyword that the whole utterance sounds most like."""
        answered = any(saying.end_s > excerpt.start_s for saying in self._reported.values())
        if answered or excerpt.cut or not excerpt.paused:
            return []
        texts = {spelling(probe.text): probe.text for probe in probes}.values()
        promises = {
            text: self._scorer(text).promise(transcript)
            for text in texts
            if excerpt.spoken_s <= _LONE_S + _LETTER_S * len(text)
        }
        likely = sorted((it for it in promises if promises[it]), key=lambda it: -promises[it])
        scores = {
            spelling(text): score
            for text in likely[:_MOST_SCORED]
            if (score := self._scorer(text).score(transcript))
        }
        if not scores:
            return []
        best = max(scores, key=lambda spelt: scores[spelt].evidence)
        sure = scores[best].probability
        return [probe for probe in probes if spelling(probe.text) == best and probe.level <= sure]

    def _written(
        self, transcript: Transcript, excerpt: SpeechExcerpt, probes: Sequence[Probe]
    ) -> list[Probe]:
        """In the order that they were spoken."""
        spelt = spelling(transcript.text)
        likely = [probe for probe in probes if spelling(probe.text) in spelt]
        words = transcript.words() if likely else []
        said: dict[Probe, float] = {}
        for probe in likely:
            if saying := self._first_new(probe, words, excerpt):
                said[probe] = saying.end_s
                self._reported[probe.key] = saying
        return sorted(said, key=said.__getitem__)

    def _first_new(self, probe: Probe, words: list[Word], excerpt: SpeechExcerpt) -> Word | None:
        last, shift_s = self._reported.get(probe.key), excerpt.start_s
        for found in find_phrase(probe.text, words):
            saying = replace(found, start_s=found.start_s + shift_s, end_s=found.end_s + shift_s)
            if _is_credible(found, excerpt, probe.level) and (not last or _follows(saying, last)):
                return saying
        return None


def _follows(saying: Word, last: Word) -> bool:
    """Excerpts overlap, so only its time tells a new saying from the last. Times are rough."""
    return saying.middle_s > last.end_s and saying.start_s > last.middle_s


def _is_credible(saying: Word, excerpt: SpeechExcerpt, confidence: float) -> bool:
    return (
        saying.end_s - saying.start_s >= _SHORTEST_S
        and (not excerpt.cut or saying.start_s >= _EDGE_S)
        and (excerpt.paused or saying.end_s <= excerpt.length_s - _EDGE_S)
        and saying.probability
        >= max(confidence, _CONFIDENCE if excerpt.paused else _RUNNING_CONFIDENCE)
    )
