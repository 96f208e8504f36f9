"""Reads many fields of a message at once, for as long as its lists keep their layout."""

import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from saccade.robot.item_names import name_list
from saccade.robot.range_returns import LIMITS
from saccade_core.observations import ProbeKey
from saccade_core.topic_probes import FieldTest, Named, parse_field

_INTERPRETED = frozenset({*LIMITS, "percentage"})  # names that are not read as they were sent
_Row = tuple[float, ...]
Place = tuple[str, int | None]  # a dotted path, and the item if it leads to a list


class _List(NamedTuple):
    get: Callable[[Any], Any]
    length: int
    pick: Callable[[list[float]], _Row]


class FieldRow:
    """Plain numbers, and items of lists of numbers, are fetched directly. Any other field is left
    to its own reader. Raises `LookupError` if one of those chooses an item by name."""

    def __init__(self, readers: Mapping[ProbeKey, Callable[[Any], float]], like: Any) -> None:
        paths: dict[ProbeKey, str] = {}
        items: dict[str, dict[ProbeKey, int]] = defaultdict(dict)
        others = {}
        self._names = name_list(like)
        for key, read in readers.items():
            test = FieldTest.parse(key.text)
            function, steps, _ = parse_field(test.field)
            path, place = ("", None) if function or test.test else _locate(steps, like)
            if not path and any(isinstance(it, Named) for it in steps):
                raise LookupError(key.text)
            if not path:
                others[key] = read
            elif place is None:
                paths[key] = path
            else:
                items[path][key] = place
        self.keys = (*paths, *(key for places in items.values() for key in places), *others)
        # Of the first keys: all but those that have their own readers.
        self.places: list[Place] = [(it, None) for it in paths.values()]
        self.places += ((path, it) for path, places in items.items() for it in places.values())
        self._numbers = all_of(attrgetter, [*paths.values()])
        self._lists = [
            _List(attrgetter(it), len(attrgetter(it)(like)), all_of(itemgetter, [*places.values()]))
            for it, places in items.items()
        ]
        self._others = [*others.values()]

    def read(self, message: Any) -> _Row | None:
        """In the order of `keys`. None for a message that is unreadable, or laid out otherwise."""
        try:
            row = self._numbers(message)
            if self._lists and self._names is not None and name_list(message) != self._names:
                return None
            for get, length, pick in self._lists:
                if len(items := get(message)) != length:
                    return None
                row += pick(items.tolist() if length < 100 else items)
        except AttributeError:
            return None
        if self._others:
            return None if message is None else (*row, *(read(message) for read in self._others))
        return row


def _locate(steps: Sequence[object], like: Any) -> Place:
    """The dotted path of a number, or that of a list and a place in it. Empty if it is neither."""
    names = [it for it in steps if isinstance(it, str)]
    if list(steps[: len(names)]) != names or _INTERPRETED.intersection(names):
        return "", None
    with suppress(AttributeError):
        found = attrgetter(path := ".".join(names))(like)
        listed = name_list(like) or ()
        match steps[len(names) :]:
            case [] if isinstance(found, int | float):
                return path, None
            case _ if not isinstance(found, array.array | np.ndarray):
                pass
            case [int(place)] if -len(found) <= place < len(found):
                return path, place
            case [Named(name)] if len(names) == listed.count(name) == 1 and len(listed) == len(
                found
            ):
                return path, listed.index(name)
    return "", None


def all_of(getter: Callable[..., Any], parts: Sequence[object]) -> Callable[[Any], _Row]:
    """The standard getters give a tuple only for two or more."""
    get = getter(*parts) if parts else None
    if get and len(parts) > 1:
        return get  # type: ignore[no-any-return]
    return lambda whole: (get(whole),) if get else ()
