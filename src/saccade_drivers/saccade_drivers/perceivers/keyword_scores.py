"""Scores a keyword against the sound of a lone word, by making Whisper's decoder write it.

With no context, Whisper writes the commonest word that sounds alike: "Bye" for "five". A hint that
names the keyword takes that handicap away. It also draws near misses such as "shop" to "stop", so
the keyword must then hold its own with a hint that names Whisper's own word too.
"""

import math
from dataclasses import dataclass

from saccade_drivers.perceivers.phrases import spelling, writings
from saccade_drivers.perceivers.whisper import LogProbabilities, Transcript, Whisper

# Evidence is the log odds with a hint, plus this share of the log probability without one.
_UNHINTED_WEIGHT = 0.25
_EVIDENCE_ALONE = -2.5
_EVIDENCE_BESIDE_RIVAL = -5.0
_WORTH_SCORING = 0.0005  # the probability of the first token
_SPLIT_LETTERS = 6  # a keyword this long may be written as two words: "Rock it"
_SPLIT_GROWTH = 1.5
_SUREST = 0.999
_TINY = 1e-30


@dataclass(frozen=True, slots=True)
class Score:
    evidence: float
    probability: float  # with no hint


class KeywordScorer:
    def __init__(self, whisper: Whisper, keyword: str) -> None:
        ways = writings(keyword)
        self._spelt, self._word_count = spelling(keyword), len(keyword.split())
        self._hint = f"{ways[0]}."
        self._ways = [whisper.tokens(way) for way in ways]

    def promise(self, transcript: Transcript) -> float:
        """How likely the sound is to begin as the keyword does; 0 if it cannot be the keyword.

        This costs no decoding.
        """
        heard = _distinct_words(transcript.text)
        spelt = spelling(" ".join(heard))
        if self._spelt in spelt and self._spelt != spelt:
            return 0.0  # "stopped", "non-stop"
        letters = len(self._spelt)
        may_split = letters >= _SPLIT_LETTERS and len(spelt) <= _SPLIT_GROWTH * letters
        if len(heard) > self._word_count + may_split:
            return 0.0
        opening = sum(math.exp(transcript.opening[first]) for first in {it[0] for it in self._ways})
        return opening if opening >= _WORTH_SCORING else 0.0

    def score(self, transcript: Transcript) -> Score | None:
        """None if the sound is not the keyword."""
        # Each way of several tokens takes a pass of the decoder, so only one is followed.
        likeliest = max(self._ways, key=lambda way: float(transcript.opening[way[0]]))
        later = transcript.force(likeliest, "")[1:] if len(likeliest) > 1 else []
        unhinted = self._probability(likeliest, [transcript.opening, *later])

        def evidence(hint: str) -> float:
            hinted = self._probability(self._ways[0], transcript.force(self._ways[0], hint))
            odds = hinted / (1 - min(hinted, _SUREST))
            return math.log(odds) + _UNHINTED_WEIGHT * math.log(unhinted)

        alone = evidence(self._hint)
        if alone < _EVIDENCE_ALONE:
            return None
        rival = " ".join(_distinct_words(transcript.text)).capitalize()
        contested = spelling(rival) not in ("", self._spelt)
        if contested and evidence(f"{self._hint} {rival}.") < _EVIDENCE_BESIDE_RIVAL:
            return None
        return Score(alone, unhinted)

    def _probability(self, forced: list[int], steps: list[LogProbabilities]) -> float:
        """Of all the ways that these steps cover: those that leave `forced` only as they end."""
        return _TINY + sum(
            math.exp(sum(float(step[token]) for step, token in zip(steps, way, strict=False)))
            for way in self._ways
            if len(way) <= len(steps) and way[:-1] == forced[: len(way) - 1]
        )


def _distinct_words(text: str) -> list[str]:
    """Whisper often writes a lone word several times."""
    words = {spelling(word): word.strip(".,!?") for word in text.split()}
    return [word for spelt, word in words.items() if spelt]
