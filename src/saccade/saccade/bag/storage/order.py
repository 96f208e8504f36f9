"""Decides whether a file's messages are played by their stamps, or as they were written.

Sorting mends a file that a converter has written topic by topic. But where the recorder's clock
was set back, it would shuffle two stretches of time into each other.
"""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from saccade_core.timeline import LONGEST_PAUSE_NS, SECOND_NS

_LEAST_NS, _MOST_NS = SECOND_NS // 50, 10 * SECOND_NS  # of a step back, as evidence


def sorts_by_time(written: Iterable[tuple[int, int]]) -> bool:
    """`written` has a number for the topic of each message, and its stamp, in the file's order.

    A clock takes each topic back with it. A converter goes back only between two topics.
    """
    topics, stamps = np.fromiter(chain.from_iterable(written), np.float64).reshape(-1, 2).T
    back = -np.diff(stamps)
    if not (back > _LEAST_NS).any():
        return True
    by_topic = np.argsort(topics, kind="stable")
    own_back = np.zeros(len(stamps))
    own_back[by_topic[1:]] = -np.diff(stamps[by_topic]) * (np.diff(topics[by_topic]) == 0)
    # A step of a day is a clock's or a stray's, unless a new topic starts where the file did.
    starts = np.zeros(len(stamps), bool)
    starts[np.unique(topics, return_index=True)[1]] = True
    starts &= abs(stamps - stamps[0]) < LONGEST_PAUSE_NS
    leaps = (back >= LONGEST_PAUSE_NS) & ~starts[1:]
    between = back[(back > _LEAST_NS) & ~leaps & (own_back[1:] <= _LEAST_NS)]
    within = np.concatenate([own_back[own_back > _LEAST_NS], back[leaps]])
    return bool(between.clip(max=_MOST_NS).sum() >= 2 * within.clip(max=_MOST_NS).sum())
