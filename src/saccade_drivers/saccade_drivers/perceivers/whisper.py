"""Whisper on a few seconds of sound.

faster-whisper's `transcribe` pads every clip to 30 s. The encoder accepts less, at a fraction of
the cost, so this calls it and the decoder directly.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples

_WINDOW_SAMPLES = 5 * SAMPLE_RATE_HZ  # with less, the decoder repeats itself and mishears
_HOP_SAMPLES = 160
_TOKENS_PER_S = 7  # more than anyone says: a decoder that repeats itself is cut off
_HINT_TOKENS = 200
_TIMESTAMP_S = 0.02
_PEAK = 0.1
_HISS = 0.0002  # Whisper mishears words that digital silence surrounds
_UNSPACED = frozenset({"zh", "ja", "th", "lo", "my", "yue"})  # languages

LogProbabilities = NDArray[np.float32]  # of each token of text, at one step of the decoder


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start_s: float
    end_s: float
    probability: float

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    words: Callable[[], list[Word]]  # on demand: their times cost another pass of the decoder
    opening: LogProbabilities  # of the first token
    force: Callable[[Sequence[int], str], list[LogProbabilities]]  # see `Whisper._force`


def load_model(folder: Path, language: str | None, threads: int) -> Any:
    """faster-whisper's `WhisperModel`, checked to know the language."""
    from faster_whisper import WhisperModel

    try:
        model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
    except Exception as error:  # the tokenizer's errors have no class of their own
        raise Unavailable(
            f"cannot load the speech model in {folder} ({error}): "
            "delete it or copy it again, or name another Whisper model"
        ) from error
    if language is not None and language not in model.supported_languages:
        known = ", ".join(sorted(model.supported_languages))
        raise BadInput(f'the speech model has no language "{language}": choose from {known}')
    return model


class Whisper:
    def __init__(self, folder: Path, language: str, threads: int) -> None:
        from faster_whisper.tokenizer import Tokenizer

        self._model = load_model(folder, language, threads)
        multilingual = self._model.model.is_multilingual
        self._tokenizer = Tokenizer(self._model.hf_tokenizer, multilingual, "transcribe", language)
        self._hiss = np.random.default_rng(0).normal(0, _HISS, _WINDOW_SAMPLES).astype(np.float32)
        self.transcribe(self._hiss[:SAMPLE_RATE_HZ])  # the first call sets up, and is slow

    def transcribe(self, samples: Samples, hint: str = "") -> Transcript:
        """At most five seconds of speech. Given anything else, Whisper invents some.

        Where the sound is unclear, it leans towards the words of `hint`.
        """
        window = self._hiss.copy()
        window[: len(samples)] += samples * (_PEAK / max(float(np.abs(samples).max()), 1e-6))
        encoded = self._model.encode(self._model.feature_extractor(window, padding=0))
        tokens, opening = self._decode(encoded, len(samples) / SAMPLE_RATE_HZ, hint)
        words = partial(self._align, encoded, tokens, len(samples) // _HOP_SAMPLES)
        text = self._tokenizer.decode(tokens)
        return Transcript(text, words, opening, partial(self._force, encoded))

    def tokens(self, text: str) -> list[int]:
        """As Whisper would write `text` at the start of a transcript."""
        spaced = text if self._tokenizer.language_code in _UNSPACED else f" {text}"
        return list(self._tokenizer.encode(spaced))

    def _prompt(self, hint: str) -> list[int]:
        return [self._tokenizer.sot_prev, *self.tokens(hint)[-_HINT_TOKENS:]] if hint else []

    def _decode(
        self, encoded: Any, length_s: float, hint: str
    ) -> tuple[list[int], LogProbabilities]:
        prompt = self._prompt(hint)
        most = 2 + math.ceil(length_s * _TOKENS_PER_S)
        # With timestamps left on, the decoder is far likelier to stop where the speech does.
        (result,) = self._model.model.generate(
            encoded,
            [prompt + self._tokenizer.sot_sequence],
            beam_size=1,
            max_length=max(2 * most, len(prompt) + most + 3),  # it generates half at most
            max_initial_timestamp_index=0,
            return_logits_vocab=True,
        )
        tokens = []
        for token in result.sequences_ids[0]:
            if token < self._tokenizer.eot:
                tokens.append(token)
            elif (token - self._tokenizer.timestamp_begin) * _TIMESTAMP_S >= length_s:
                break
        return tokens, self._normalised(result.logits[0][1])  # a timestamp comes first

    def _force(self, encoded: Any, tokens: Sequence[int], hint: str) -> list[LogProbabilities]:
        """Makes the decoder write `tokens`, and gives what it expected in the place of each."""
        prompt = [*self._prompt(hint), *self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]
        (result,) = self._model.model.generate(
            encoded,
            [[*prompt, *tokens[:-1]]],
            beam_size=1,
            max_length=max(2 * len(tokens), len(prompt) - 1 + len(tokens)),
            return_logits_vocab=True,
        )
        return [self._normalised(logits) for logits in result.logits[0][: len(tokens)]]

    def _normalised(self, logits: Any) -> LogProbabilities:
        text = np.asarray(logits)[: self._tokenizer.eot + 1]
        text = text - text.max()
        return np.asarray(text - np.log(np.exp(text).sum()), np.float32)

    def _align(self, encoded: Any, tokens: list[int], hops: int) -> list[Word]:
        if not tokens:
            return []
        (found,) = self._model.find_alignment(self._tokenizer, [tokens], encoded, hops)
        return [
            Word(word["word"], float(word["start"]), float(word["end"]), float(word["probability"]))
            for word in found
        ]
