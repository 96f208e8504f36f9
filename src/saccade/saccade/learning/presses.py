"""The keys that a person pressed in a demonstration."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from saccade.bag.reader import Bag
from saccade_core.clx import split_chord


@dataclass(slots=True)
class Press:
    key: str  # in CLX's normal form
    down_t: float
    up_t: float = math.nan  # if the recording ends first


def strokes(bag: Bag) -> list[Press]:
    """In order. A modifier that went into a chord is no stroke of its own."""
    found: dict[int, Press] = {}
    held: dict[str, Press] = {}
    for entry in bag.entries({"presses"}):
        for reading in entry.payload.readings:
            key = reading.probe.text
            if reading.value:
                modifiers = split_chord(key)[0]
                for other in held.values():
                    if split_chord(other.key)[1] in modifiers:
                        found.pop(id(other), None)
                held[key] = stroke = Press(key, entry.payload.t)
                found[id(stroke)] = stroke
            elif key in held:
                held.pop(key).up_t = entry.payload.t
    return list(found.values())


def presses(bag: Bag) -> Iterator[tuple[float, str]]:
    """The time and key of each. A bag without a demonstration has none."""
    return ((stroke.down_t, stroke.key) for stroke in strokes(bag))
