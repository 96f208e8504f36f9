"""Reads the fields of a message, whether rclpy or rosbags has decoded it."""

import array
import dataclasses
import math
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from saccade.robot.battery_scale import BatteryScale, is_percentage
from saccade.robot.item_names import NAME_LISTS, name_list, own_names
from saccade.robot.no_value import NotNamed, NoValue
from saccade.robot.orientation import angles, tilt_of_vector
from saccade.robot.range_returns import LIMITS, distances
from saccade_core.errors import suggestion
from saccade_core.observations import NO_HEADER, Header, Region
from saccade_core.topic_probes import ANGLES, NEAREST, NORM, FieldTest, Named, parse_field, wraps

LISTS = (list, tuple, array.array, np.ndarray)
_REDUCE: dict[str, Callable[[Any], Any]] = {"min": np.min, "max": np.max, "mean": np.mean}
_NUMBER_AS_TEXT = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)
_READ_APART = (*LIMITS, "percentage")
NO_ESTIMATE = -1  # as the first number of a covariance


@cache
def names_of(message_class: Any) -> tuple[str, ...]:
    """Its fields. Empty for a number, a text or a list."""
    if hasattr(message_class, "get_fields_and_field_types"):
        names = list(message_class.get_fields_and_field_types())
    elif dataclasses.is_dataclass(message_class):
        names = [field.name for field in dataclasses.fields(message_class)]
    else:
        return ()
    padding = ("__msgtype__", "structure_needs_at_least_one_member")
    return tuple(name for name in names if name not in padding and not name.isupper())


def fields_of(value: object) -> tuple[str, ...]:
    kind: Any = type(value)
    return names_of(kind)


def field_of(message: Any, name: str, *, finite: bool = False) -> Any:
    """A range sensor's returns come as `distances`."""
    if name in LIMITS and all(it in fields_of(message) for it in LIMITS[name]):
        return distances(message, name, finite=finite)
    return getattr(message, name)


def header_of(message: Any) -> Header:
    """Blank for a message that has none, or whose `header` is of another type."""
    header = getattr(message, "header", None)
    stamp: Any = getattr(header, "stamp", None)
    frame_id = getattr(header, "frame_id", None)
    if not (isinstance(frame_id, str) and hasattr(stamp, "nanosec")):
        return NO_HEADER
    return Header(max(0, stamp.sec * 10**9 + stamp.nanosec), frame_id)


def number_of(value: Any) -> float | None:
    """A flag is 1 or 0, and a time or a duration its seconds."""
    if isinstance(value, int | float | np.generic):
        return float(value)
    if isinstance(value, bytes) and len(value) == 1:
        return float(value[0])
    return value.sec + value.nanosec / 1e9 if fields_of(value) == ("sec", "nanosec") else None


class FieldReader:
    """Without a `battery`, a BatteryState's percentage is read as it was sent.

    `region` and `masks` are of a depth image.
    """

    def __init__(
        self,
        text: str,
        battery: BatteryScale | None = None,
        region: Region | None = None,
        masks: Sequence[Region] = (),
    ) -> None:
        self.field, self._test, words = FieldTest.parse(text)
        self._words = words.casefold()
        self._function, self._steps, scope = parse_field(self.field)
        self._battery = battery
        if self._function == NEAREST:
            from saccade.robot.nearest import nearest  # OpenCV

            self._nearest = partial(nearest, scope=scope, region=region, masks=masks)
        self._is_geometric = self._function in (*ANGLES, NORM)
        self._unmeasured = False  # the covariance beside what was last found says so
        # Once a type has shown a plain number at the end of the path, the way needs no checks.
        names = [it for it in self._steps if isinstance(it, str) and it not in _READ_APART]
        last = self._steps[-1] if self._steps else None
        self._place = last if isinstance(last, int) else None  # in a list at the end of the path
        self._plain = attrgetter(".".join(names))
        self._plain_type: type | None = None
        self._may_be_plain = len(names) + (self._place is not None) == len(self._steps)
        self.by_name = any(isinstance(step, Named) for step in self._steps)
        # Of the last message that was read:
        self.items: Sequence[str] = ()  # the names of the items that it took by their place
        self.is_charge = False  # whether it read a battery's share

    def read(self, message: Any) -> float:
        """Raises `NoValue`."""
        if type(message) is self._plain_type:
            value = self._plain(message)
            if (place := self._place) is None:
                return float(value)
            if -len(value) <= place < len(value):
                return float(value[place])
        if self._function == NEAREST:
            return self._nearest(message)
        value = self.find(message)
        if self._is_geometric:
            number = _norm(value) if self._function == NORM else _angle(value, self._function)
            return math.nan if self._unmeasured else number
        if self._function:
            return self._reduce(value)
        if self._test:
            if not isinstance(value, str):
                raise NoValue(f"it is not text: leave out {self._test}, and compare it in the rule")
            text = " ".join(value.split()).casefold()
            return float(self._words == text if self._test == "equals" else self._words in text)
        if (plain := number_of(value)) is not None:
            if self._may_be_plain and isinstance(value, int | float | np.number):
                self._plain_type = type(message)
            return plain
        if isinstance(value, str):
            if _NUMBER_AS_TEXT.fullmatch(value):  # as all values of a diagnostic status are
                return float(value)
            raise NoValue('it is text: add equals = "..." or contains = "..." to the gauge')
        if isinstance(value, LISTS):
            raise NoValue(f'it is a list: write "{self.field}[0]" or "min({self.field})"')
        raise NoValue(f"it has parts: add one of {', '.join(fields_of(value))}")

    def find(self, message: Any) -> Any:
        """What the path leads to. Raises `NoValue`."""
        value, self.items = message, ()
        parents: list[Any] = []
        for step in self._steps:
            if isinstance(step, str):
                parents.append(value)
                value = self._part(value, step)
            elif not isinstance(value, LISTS):
                raise NoValue("only a list takes [ ]")
            elif isinstance(step, Named):
                value = _named(value, step.name, own_names(value) or _listed_names(parents))
            else:
                names = own_names(value) or _listed_names(parents) or ()
                if self._may_be_plain and any(map(_needs_checks, parents)):
                    self._may_be_plain = False
                if len(names) == len(value):
                    chosen = _placed(names, step, self._function)
                    self.items = [chosen] if isinstance(chosen, str) else chosen
                value = _placed(value, step, self._function)
        if self._function in _REDUCE and all(isinstance(step, str) for step in self._steps):
            self.items = name_list(message) or ()
        return value

    def _part(self, value: Any, name: str) -> Any:
        if isinstance(value, list):
            parts = [self._part(item, name) for item in value]
            return [it for part in parts for it in (part if isinstance(part, LISTS) else [part])]
        names = fields_of(value)
        if name not in names:
            advice = suggestion(name, names) or f"choose from {', '.join(names)}"
            raise NoValue(
                f"there is no {name}: {advice}" if names else f"nothing can have a {name}"
            )
        if self._is_geometric:
            covariance: Any = getattr(value, f"{name}_covariance", ())
            self._unmeasured = len(covariance) > 0 and covariance[0] == NO_ESTIMATE
        if self._battery and is_percentage(name, names):
            self.is_charge = True
            return self._battery.share(value)
        return field_of(value, name, finite=self._function == "mean")

    def _reduce(self, value: Any) -> float:
        if not isinstance(value, (*LISTS, str) if self._function == "len" else LISTS):
            raise NoValue(f"it is no list: leave out {self._function}()")
        if self._function == "len":
            return float(len(value))
        if (numbers := numbers_of(value)) is None:
            raise NoValue("its items are no numbers: name a field of theirs, as in max(items.x)")
        with np.errstate(all="ignore"):
            return float(_REDUCE[self._function](numbers)) if numbers.size else math.nan


def _angle(value: Any, which: str) -> float:
    parts = fields_of(value)
    if parts == ("x", "y", "z", "w"):
        return float(getattr(angles(value), which, math.nan))
    if parts == ("x", "y", "z") and which == "tilt":
        return tilt_of_vector(value)
    raise NoValue(f"it is no quaternion{_further(parts)}")


def _norm(value: Any) -> float:
    parts = fields_of(value)
    if parts in (("x", "y"), ("x", "y", "z"), ("x", "y", "z", "w")):
        value = [getattr(value, it) for it in parts]
    if not isinstance(value, LISTS) or (numbers := numbers_of(value)) is None:
        raise NoValue(f"it is no vector{_further(parts)}")
    return math.hypot(*numbers.tolist()) if 0 < numbers.size == len(value) else math.nan


def _further(parts: Sequence[str]) -> str:
    return f": add one of {', '.join(parts)}" if parts and parts[0] != "x" else ""


def numbers_of(items: Any) -> Any:
    """Those of a list that are not NaN, as an array. None if it holds anything but numbers."""
    if isinstance(items, list | tuple):
        items = [number_of(item) for item in items]
        if None in items:
            return None
    numbers = np.asarray(items)
    return numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers


def _needs_checks(parent: Any) -> bool:
    """Whether it is a list itself, or may name the items of its lists."""
    return isinstance(parent, list) or any(hasattr(parent, it) for it in NAME_LISTS)


def _listed_names(parents: Sequence[Any]) -> Sequence[str] | None:
    return next((it for it in map(name_list, reversed(parents)) if it is not None), None)


def _named(items: Any, name: str, names: Sequence[str] | None) -> Any:
    if names is None and len(items):
        raise NoValue("its items have no names: give a place, such as [0]")
    if not names or name not in names:
        raise NotNamed(name, names or ())
    if len(items) != len(names):
        raise NoValue(f"the list has {len(items)} items for {len(names)} names")
    if names.count(name) > 1:
        raise NoValue(f'several items are named "{name}"')
    return items[names.index(name)]


def _placed(items: Any, step: int | slice, reduction: str) -> Any:
    if isinstance(step, slice):
        part = _slice(items, step)
        if len(items) and not len(part) and reduction != "len":
            raise NoValue(f"the slice is empty: the list has {len(items)} items")
        return part
    if not -len(items) <= step < len(items):
        raise NoValue("the list is shorter than that")
    return items[step]


def _slice(items: Any, step: slice) -> Any:
    if not wraps(step):
        return items[step]
    before = items[step.start :]
    after = items[: min(step.stop, len(items) - len(before))]
    return np.concatenate((before, after)) if isinstance(items, np.ndarray) else before + after
