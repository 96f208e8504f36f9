"""How much room the bags may take, and what goes next when they need more."""

from dataclasses import dataclass
from typing import NamedTuple

from saccade.bag.directory import StoredBag
from saccade.settings.recording import RecordingSettings

GB, MB = 10**9, 10**6
PARTS_AT_LEAST = 20  # within the cap or the disk, as room is won a part at a time
MARGIN_BYTES = 32 * MB


@dataclass(frozen=True)
class DiskLimits:
    cap_bytes: int  # 0: none
    floor_bytes: int
    part_bytes: int

    @classmethod
    def of(cls, settings: RecordingSettings, disk_bytes: int) -> "DiskLimits":
        cap, floor = settings.bag_cap_gb * GB, settings.bag_min_free_gb * GB
        if floor < 0:
            floor = min(GB, disk_bytes / 20)
        sizes = [it / PARTS_AT_LEAST for it in (cap, disk_bytes) if it]
        return cls(round(cap), round(floor), round(min([settings.bag_split_mb * MB, *sizes])))

    @property
    def wanted_free_bytes(self) -> int:
        """Pruning starts a little above the floor, so that recording need not stop."""
        return self.floor_bytes + min(self.part_bytes, MARGIN_BYTES)

    def excess_bytes(self, used: int, prunable: int, free: int) -> int:
        """Leaves room for the part that is being written, and for the next."""
        over_cap = used + 2 * self.part_bytes - self.cap_bytes if self.cap_bytes else 0
        # A disk that others have filled is no reason to lose every recording in vain.
        of_use = free + prunable >= self.wanted_free_bytes
        return max(over_cap, self.wanted_free_bytes - free if of_use else 0)


class Cut(NamedTuple):
    parts: list[StoredBag]
    pictures_only: bool


def next_cut(bags: list[list[StoredBag]], running: list[StoredBag]) -> Cut | None:
    """`bags` have ended; `running` is what may go of the one that is being recorded.

    A replay needs a run from its start, but not its pictures, which are most of it. So a part
    first loses those, and the rest of a run goes with its last pictures.
    """
    runs = {part: run for run in (*bags, running) for part in run}
    eventful = {part for run in (*bags, running) if any(it.incident for it in run) for part in run}
    thin = [part for part in runs if part.thin]
    full = [part for part in runs if not part.thin]
    if thin and _size(thin) > _size(full):
        return Cut([min(thin, key=lambda it: (it in eventful, it.first_ns))], pictures_only=False)
    if not full:
        return None
    part = min(full, key=lambda it: (it.incident, it.first_ns))
    run = runs[part]
    last = run is not running and all(it.thin or it is part for it in run)
    if last and (part.incident or part not in eventful):
        return Cut(run, pictures_only=False)
    return Cut([part], pictures_only=True)


def _size(parts: list[StoredBag]) -> int:
    return sum(part.size_bytes for part in parts)
