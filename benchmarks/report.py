"""What a benchmark returns. Each module of this package has a `run() -> Report`."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Timing:
    name: str
    samples_ms: list[float]
    missed: int = 0

    @property
    def median_ms(self) -> float:
        return statistics.median(self.samples_ms) if self.samples_ms else math.nan

    @property
    def p99_ms(self) -> float:
        ordered = sorted(self.samples_ms)
        return ordered[math.ceil(0.99 * len(ordered)) - 1] if ordered else math.nan


@dataclass(frozen=True)
class Target:
    claim: str  # with the measured figure: "7.2x faster than stock (target: 5x)"
    met: bool


@dataclass(frozen=True)
class Report:
    title: str
    timings: list[Timing]
    targets: list[Target] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def time_in_turns(calls: Mapping[str, Callable[[int], object]], rounds: int) -> list[Timing]:
    """Time the calls alternately, so that other load falls on all alike. Each gets the round."""
    timings = [Timing(name, []) for name in calls]
    for call in calls.values():
        call(rounds)  # warm up, on an input that no round uses
    for index in range(rounds):
        for timing, call in zip(timings, calls.values(), strict=True):
            started = time.perf_counter()
            call(index)
            timing.samples_ms.append((time.perf_counter() - started) * 1000)
    return timings
