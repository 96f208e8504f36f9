"""Puts the nearest pictures and the matching texts into one order."""

from collections.abc import Sequence
from dataclasses import replace

from saccade.history.search.moments import FoundMoment
from saccade.history.search.phrases import Match

# How many pictures come before the first text of each kind, and between two such texts.
PICTURES_BEFORE = {Match.EXACT: 0, Match.ALL_WORDS: 1, Match.MOST_WORDS: 3}
SCORES = {Match.EXACT: 1.0, Match.ALL_WORDS: 0.5, Match.MOST_WORDS: 0.25}
EXACT_IN_A_ROW = 3  # then a picture, so that a chatty log cannot take every place


def merged(
    pictures: Sequence[FoundMoment], texts: Sequence[tuple[Match, FoundMoment]]
) -> list[FoundMoment]:
    """A cosine and a match of words have no scale in common, so they are merged by rank.

    A text then scores no more than what stands before it, and no less than what follows.
    """
    order: list[FoundMoment] = []
    waiting = list(pictures)
    for at, (match, text) in enumerate(texts):
        count = PICTURES_BEFORE[match] or int(at > 0 and at % EXACT_IN_A_ROW == 0)
        order += waiting[:count]
        del waiting[:count]
        score = max(SCORES[match], waiting[0].score) if waiting else SCORES[match]
        order.append(replace(text, score=min(score, order[-1].score) if order else score))
    return order + waiting
