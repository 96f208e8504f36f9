"""Ranks the passages of a home's notes by how near their meaning is to a subject's."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

LEAST_LIKENESS = 0.3  # a cosine. Some note is always the nearest; see evals/recall/tuning.toml
MOST_MATCHES = 12
MOST_SUBJECTS, SUBJECT_CHARACTERS = 12, 300

Encode = Callable[[str], NDArray[np.float32]]


class Meanings:
    """One thread may `learn` while others ask. They get what was last learned whole."""

    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        self._of_subject = lru_cache(maxsize=256)(encode)  # watches are asked about again and again
        self._known: tuple[list[str], NDArray[np.float32]] = [], np.empty(0, np.float32)

    def learn(self, passages: Collection[str]) -> None:
        """These in place of the last. Only the new ones are encoded."""
        known = dict(zip(*self._known, strict=True))
        vectors = [known[it] if it in known else self._encode(it) for it in passages]
        self._known = list(passages), np.array(vectors, np.float32)

    def nearest(self, subjects: Sequence[str]) -> list[str]:
        """Best first. Each subject counts alone, since the mean of several is like none of them."""
        passages, vectors = self._known
        cut = [*dict.fromkeys(it[:SUBJECT_CHARACTERS] for it in subjects if it.strip())]
        if not (passages and cut):
            return []
        asked = np.array([self._of_subject(it) for it in cut[:MOST_SUBJECTS]])
        likeness = (vectors @ asked.T).max(axis=1)
        best = np.argsort(-likeness, kind="stable")[:MOST_MATCHES]
        return [passages[at] for at in best if likeness[at] >= LEAST_LIKENESS]
