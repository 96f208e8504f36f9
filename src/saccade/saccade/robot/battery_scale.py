"""Reads `BatteryState.percentage`, which should run from 0 to 1, and in many drivers to 100."""

import math
from collections.abc import Callable, Sequence
from typing import Any

FULLEST = 1.5  # a driver that goes by the voltage overshoots 1 on a full battery
NOT_MEASURED = -1  # as some drivers write it, in place of NaN


class BatteryScale:
    """The scale of one topic. Once it has counted to 100, its 0.8 is a flat battery.

    What charge and capacity suggest is less sure, and stands only until they say otherwise.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._full: int | None = None  # what a full battery reads
        self._sure = self._warned = False

    def share(self, battery: Any) -> float:
        value = float(battery.percentage)
        if value == NOT_MEASURED or not abs(value) <= 100 * FULLEST:
            return math.nan
        if value == 0:
            return 0.0  # on either scale, and what a driver sends before it has measured
        if abs(value) > FULLEST:
            self._full, self._sure = 100, True
        elif not self._sure and battery.charge > 0 and battery.capacity > 0:
            held = battery.charge / battery.capacity
            fitting = (full for full in (1, 100) if held / 2 < value / full < held * 2)
            self._full = next(fitting, 1 if self._full == 1 else None)
        self._full = self._full or (1 if value <= 1 else None)
        if self._full == 100 and not self._warned:
            self._warned = True
            self._warn("counts its percentage from 0 to 100, not to 1, and is read that way")
        if self._full is None:
            self._warn("has a percentage just over 1, which may be full or flat: it is unknown")
            return math.nan
        return value / self._full


def is_percentage(name: str, beside: Sequence[str]) -> bool:
    """By its neighbours, as a BatteryState may be part of another message."""
    return name == "percentage" and {"charge", "capacity", "power_supply_status"} <= set(beside)


def full_for(thresholds: Sequence[float]) -> int:
    """What a full battery reads in a gauge that rules compare with these: "<20" is in percent."""
    return 100 if max(thresholds, default=0) > FULLEST else 1
