"""Tells distances from the other returns of a range sensor, as REP 117 defines them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# By the field that holds the returns: the fields beside it that bound them.
LIMITS = {"ranges": ("range_min", "range_max"), "range": ("min_range", "max_range")}


@dataclass(frozen=True)
class Echoes:
    """One beam of a MultiEchoLaserScan."""

    echoes: Any


def distances(message: Any, name: str, *, finite: bool = False) -> Any:
    """The field `name`, with NaN for what is no distance, and 0 for what is too close to measure.

    A clear beam is infinite. With `finite` it is the sensor's reach, so that it can be averaged.
    """
    low, high = (np.float32(getattr(message, it)) for it in LIMITS[name])
    returns = getattr(message, name)
    if name == "range":
        # A bumper or a simulator may measure contact, where it declares that it can.
        return float(_cleaned(returns, low, high, zero_counts=bool(high > 0), finite=finite))
    if len(returns) and hasattr(returns[0], "echoes"):
        return [Echoes(_cleaned(it.echoes, low, high, finite=finite)) for it in returns]
    return _cleaned(returns, low, high, finite=finite)


def _cleaned(returns: Any, low: Any, high: Any, *, finite: bool, zero_counts: bool = False) -> Any:
    """Many lidars declare a least range of 0, and yet send 0 for a beam that failed."""
    values = np.asarray(returns)
    narrow = values.astype(np.float32)  # as the limits are, or one on a limit could fall outside
    bounded = 0 < high < np.inf  # a message that was written by hand leaves its limits unset
    valid = (narrow >= low) & (narrow >= 0 if zero_counts else narrow > 0)
    valid &= narrow <= high if bounded else np.isfinite(narrow)
    clear = np.inf
    if finite and (bounded or valid.any()):
        clear = high if bounded else values[valid].max()
    others = np.where(values == -np.inf, 0.0, np.nan)
    return np.where(values == np.inf, clear, np.where(valid, values, others))
