"""What a soak samples, and its verdicts: nothing grows, and no part falls silent."""

import statistics
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.report import Target

WARM_UP_SHARE = 1 / 6
WINDOW_SHARE = 1 / 12  # of the run: its medians after the warm-up and at the end are compared
MAX_GROWTH = 0.05
MAX_SILENCE_S = 90.0
MEMORY_NOTE = "Memory is the anonymous and shared part of PSS, which other programs do not move."


class Sample(NamedTuple):
    t: float
    memory_mb: float
    pss_mb: float
    threads: float
    descriptors: float


def sample(process: psutil.Process) -> Sample:
    lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    if not lines:
        raise psutil.ZombieProcess(process.pid)
    mb = {name: int(size_kb) * 1024 / 1e6 for name, size_kb, _ in map(str.split, lines)}
    own_mb = mb["Pss_Anon:"] + mb["Pss_Shmem:"]
    return Sample(time.monotonic(), own_mb, mb["Pss:"], process.num_threads(), process.num_fds())


def together(samples: Iterable[Sample]) -> Sample:
    times, *figures = zip(*samples, strict=True)
    return Sample(max(times), *map(sum, figures))


def _after_warm_up(samples: Sequence[Sample]) -> Sequence[Sample]:
    return samples[round(len(samples) * WARM_UP_SHARE) :]


def early_and_late(samples: Sequence[Sample]) -> tuple[Sample, Sample]:
    warm, window = _after_warm_up(samples), max(1, round(len(samples) * WINDOW_SHARE))
    early, late = (
        Sample(*map(statistics.median, zip(*part, strict=True)))
        for part in (warm[:window], warm[-window:])
    )
    return early, late


def flatness(samples: Sequence[Sample], whose: str = "") -> list[Target]:
    (early, late), warm = early_and_late(samples), _after_warm_up(samples)
    growth = late.memory_mb / early.memory_mb - 1
    slope, later_slope = _mb_per_hour(warm), _mb_per_hour(warm[len(warm) // 2 :])
    return [
        Target(
            f"{whose}memory {early.memory_mb:.1f} MB after the warm-up and {late.memory_mb:.1f} MB "
            f"at the end: {growth:+.1%} (target: under {MAX_GROWTH:.0%}). "
            f"Slope {slope:+.1f} MB an hour, and {later_slope:+.1f} in the later half. "
            f"All of PSS {early.pss_mb:.0f} MB, then {late.pss_mb:.0f} MB",
            growth < MAX_GROWTH,
        ),
        Target(
            f"{whose}threads {early.threads:g}, then {late.threads:g}",
            late.threads <= early.threads,
        ),
        Target(
            f"{whose}descriptors {early.descriptors:g}, then {late.descriptors:g}",
            late.descriptors <= early.descriptors,
        ),
    ]


def _mb_per_hour(samples: Sequence[Sample]) -> float:
    if len(samples) < 2:
        return float("nan")
    hours, sizes_mb = [it.t / 3600 for it in samples], [it.memory_mb for it in samples]
    return statistics.linear_regression(hours, sizes_mb).slope


class Activity:
    """Counts that have to keep rising. One that starts again, as at a restart, is carried on."""

    def __init__(self, counts: Mapping[str, int], t: float) -> None:
        self.totals = dict.fromkeys(counts, 0)
        self._last = dict(counts)
        self._rose_at, self._silence_s = dict.fromkeys(counts, t), dict.fromkeys(counts, 0.0)

    def note(self, counts: Mapping[str, int], t: float) -> None:
        """A count that is left out could not be read, and so has not risen."""
        for name, rose_at in self._rose_at.items():
            self._silence_s[name] = max(self._silence_s[name], t - rose_at)
        for name, count in counts.items():
            if count > self._last[name]:
                self.totals[name] += count - self._last[name]
                self._rose_at[name] = t
            self._last[name] = count

    def targets(self) -> list[Target]:
        return [
            Target(
                f"{total:,} {name}, at most {self._silence_s[name]:.0f} s apart "
                f"(target: {MAX_SILENCE_S:g} s)",
                total > 0 and self._silence_s[name] <= MAX_SILENCE_S,
            )
            for name, total in self.totals.items()
        ]
