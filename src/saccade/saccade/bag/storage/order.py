"""Decides whether a file's messages are played by their stamps, or as they were written.

Sorting mends a file that a converter has written topic by topic. But where the recorder's clock
was set back, it would shuffle two stretches of time into each other.
"""

from collections.abc import Iterable

from saccade_core.timeline import LONGEST_PAUSE_NS, SECOND_NS

_LEAST_NS, _MOST_NS = SECOND_NS // 50, 10 * SECOND_NS  # of a step back, as evidence


def sorts_by_time(written: Iterable[tuple[int, int]]) -> bool:
    """`written` has a number for the topic of each message, and its stamp, in the file's order.

    A clock takes each topic back with it. A converter goes back only between two topics.
    """
    latest: dict[int, int] = {}
    first_ns = last_ns = between_ns = within_ns = 0
    goes_back = False
    for topic, ns in written:
        if not latest:
            first_ns = last_ns = ns
        back_ns, own_back_ns = last_ns - ns, latest.get(topic, ns) - ns
        if own_back_ns > _LEAST_NS:
            within_ns += min(own_back_ns, _MOST_NS)
        if back_ns > _LEAST_NS:
            goes_back = True
            # A step of a day is a clock's or a stray's, unless a new topic starts with the file.
            starts = topic not in latest and abs(ns - first_ns) < LONGEST_PAUSE_NS
            if back_ns >= LONGEST_PAUSE_NS and not starts:
                within_ns += _MOST_NS
            elif own_back_ns <= _LEAST_NS:
                between_ns += min(back_ns, _MOST_NS)
        last_ns = latest[topic] = ns
    return not goes_back or between_ns >= 2 * within_ns
