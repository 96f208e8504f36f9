"""One field of a topic as a gauge, with warnings about what only its messages can show."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from saccade.robot.battery_scale import BatteryScale, full_for
from saccade.robot.message_fields import FieldReader
from saccade.robot.no_value import NotNamed, NoValue
from saccade_core.errors import quoted, suggestion
from saccade_core.observations import Region

NAME_WAIT_S = 2.0  # for another publisher to be heard, before a name is taken for a mistake
MOST_NAMES = 200
NAMES_SHOWN = 8


class FieldGauge:
    def __init__(
        self,
        topic: str,
        text: str,
        battery: BatteryScale,
        warn: Callable[[str], None],
        region: Region | None = None,
        masks: Sequence[Region] = (),
    ) -> None:
        self._topic, self._warn = topic, warn
        self._reader = FieldReader(text, battery, region, masks)
        self.by_name = self._reader.by_name
        self._thresholds: Sequence[float] = ()
        self._warned: set[str] = set()
        self._items: Sequence[str] = ()
        self._found = False
        self._first_t = math.inf
        self._other_names: dict[str, None] = {}

    def plan(self, thresholds: Sequence[float]) -> None:
        self._thresholds = thresholds
        self._warned.clear()

    def concerns(self, message: Any, t: float | None = None) -> bool:
        """False for a message without the item that the field names."""
        try:
            self._reader.find(message)
        except NotNamed as error:
            if t is not None and not self._found:
                self._await_name(error, t)
            return False
        except NoValue:
            return True  # and `read` will say what is wrong
        self._found = True
        return True

    def read(self, message: Any) -> float:
        reader = self._reader
        try:
            value = reader.read(message)
        except NoValue as error:
            self._warn_once("no number", f'has no number at "{reader.field}", as {error}')
            return math.nan
        if reader.items:
            self._check_items(reader.items)
        return value * self._full_battery() if reader.is_charge else value

    def _full_battery(self) -> int:
        full = full_for(self._thresholds)
        if full == 100 and any(0 < it < 1 for it in self._thresholds):
            self._warn_once(
                "two scales",
                f'is compared both with a share and with a number over 1, so "{self._reader.field}"'
                ' reads from 0 to 100: write all its thresholds alike, as in "<20%"',
            )
        return full

    def _check_items(self, items: Sequence[str]) -> None:
        before, self._items = self._items, items
        if before and before != items and set(before).isdisjoint(items):
            field = self._reader.field
            place = field.rpartition("[")[2].partition("]")[0]
            what = f"item {place}" if place.lstrip("-").isdigit() else "the list"
            self._warn_once(
                "other items",
                f'mixes different things in "{field}": {what} changes its name from '
                f"{quoted(before[0])} to {quoted(items[0])}. Choose one by name, with "
                f"[{quoted(before[0])}] after the list",
            )

    def _await_name(self, error: NotNamed, t: float) -> None:
        self._first_t = min(self._first_t, t)
        if len(self._other_names) < MOST_NAMES:
            self._other_names.update(dict.fromkeys(error.others))
        if t - self._first_t >= NAME_WAIT_S and "no name" not in self._warned:
            names = list(self._other_names)
            shown = ", ".join(map(quoted, names[:NAMES_SHOWN])) or "no names"
            advice = suggestion(error.name, names) or f"it has {shown}"
            self._warn_once("no name", f"has not named {quoted(error.name)} so far: {advice}")

    def _warn_once(self, cause: str, text: str) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            self._warn(f"{self._topic} {text}")
