"""Looks after `bags/` on a thread beside the recording: metadata, repairs and pruning."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from saccade.bag import FORMAT_VERSION, directory
from saccade.bag.directory import StoredBag
from saccade.bag.part import summary_of
from saccade.bag.pruning import GB, MB, Cut, DiskLimits, next_cut
from saccade.bag.storage import FileSummary, metadata
from saccade.home import files
from saccade.settings.recording import RecordingSettings
from saccade_core.errors import BadInput

METADATA_PERIOD_S = 10.0
ROUND_PERIOD_S = 60.0  # other agents may be recording there too


class Maintenance:
    """Of the bag in `folder` and of all idle ones. Another running agent looks after its own."""

    def __init__(
        self,
        folder: Path,
        settings: RecordingSettings,
        warn: Callable[[str], None],
        before_deleting: Callable[[Path], None],
    ) -> None:
        """`before_deleting` gets a bag that is to lose a part. If it raises, the part stays."""
        self._before_deleting = before_deleting
        self._folder, self._bags, self._warn = folder, folder.parent, warn
        disk = next(path for path in folder.parents if path.exists())
        self.limits = DiskLimits.of(settings, shutil.disk_usage(disk).total)
        self._claim: int | None = None
        self._open: FileSummary | None = None  # the part that is being written
        self._describing = threading.Lock()
        self._woken = threading.Event()
        self._round_due = 0.0
        self._closed = self._tidied = False
        self._warned: set[str] = set()
        self._damaged: set[Path] = set()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def claim(self) -> None:
        if self._claim is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._claim = directory.claim(self._folder)

    def start(self) -> None:
        self._thread.start()

    def follow(self, part: FileSummary | None) -> None:
        """Called with the open part after each flush, and with None when recording stops."""
        before, self._open = self._open, part and replace(part, counts=part.counts.copy())
        if not (before and part) or before.name != part.name:
            self._ask_for_round()
        elif len(before.counts) != len(part.counts):  # a player needs each topic listed
            self._woken.set()

    def lack_of_room(self) -> str:
        """Why recording must stop, if it must."""
        free, floor = shutil.disk_usage(self._bags).free, self.limits.floor_bytes
        if free < self.limits.wanted_free_bytes:
            self._ask_for_round()
        if free >= floor or (not self._tidied and free):  # the first round may make room
            return ""
        return (
            f"the disk has {free / GB:.3g} GB free, and the floor is {floor / GB:.3g} GB. "
            "Make room, or lower SACCADE_BAG_MIN_FREE_GB"
        )

    def has_room_to_resume(self) -> bool:
        return shutil.disk_usage(self._bags).free >= self.limits.wanted_free_bytes

    def close(self, within_s: float) -> None:
        self._open, self._closed = None, True
        self._describe()
        self._ask_for_round()
        self._thread.join(within_s)
        if self._claim is not None:
            os.close(self._claim)
            self._claim = None

    def _ask_for_round(self) -> None:
        self._round_due = 0.0
        self._woken.set()

    def _serve(self) -> None:
        while True:
            self._woken.clear()
            closed = self._closed
            if closed or time.monotonic() >= self._round_due:
                self._round_due = time.monotonic() + ROUND_PERIOD_S
                try:
                    with files.locked(self._bags):
                        self._round()
                except (OSError, BadInput) as error:
                    self._warn_once(f"{self._bags} cannot be pruned: {error}")
                self._tidied = True
            if closed:
                return
            self._describe()
            self._woken.wait(METADATA_PERIOD_S)

    def _round(self) -> None:
        """Repairs come first, as only a finished part tells whether it holds an incident."""
        idle = {folder for folder in directory.bags_in(self._bags) if self._may_touch(folder)}
        for folder in sorted(idle):
            self._repair(directory.parts_in(folder))
            self._describe_idle(folder)
        self._repair(self._own_past(directory.parts_in(self._folder)))
        while cut := self._next_cut(idle):
            self._make(cut)
            if (folder := cut.parts[0].path.parent) == self._folder:
                self._describe()
            else:
                self._describe_idle(folder)

    def _may_touch(self, folder: Path) -> bool:
        return folder != self._folder and os.access(folder, os.W_OK) and directory.is_idle(folder)

    @staticmethod
    def _own_past(parts: list[StoredBag]) -> list[StoredBag]:
        """All but the newest, which is open or is where the run stands."""
        return parts[:-1]

    def _repair(self, parts: list[StoredBag]) -> None:
        for part in parts:
            room = shutil.disk_usage(self._bags).free > 2 * part.size_bytes
            if room and not (part.finished or part.path in self._damaged):
                try:
                    directory.repair(part)
                except (OSError, BadInput) as error:
                    self._damaged.add(part.path)
                    self._warn_once(f"the index of {part.path.name} cannot be repaired: {error}")

    def _next_cut(self, idle: set[Path]) -> Cut | None:
        bags = directory.bags_in(self._bags)
        ended = [parts for folder, parts in bags.items() if folder in idle]
        own = self._own_past(bags.get(self._folder, []))
        used = sum(part.size_bytes for parts in bags.values() for part in parts)
        used += sum(_size_bytes(folder / metadata.NAME) for folder in bags)
        prunable = sum(part.size_bytes for parts in (*ended, own) for part in parts)
        free = shutil.disk_usage(self._bags).free
        if self.limits.excess_bytes(used, prunable, free) <= 0 or not prunable:
            return None
        if free < self.limits.wanted_free_bytes <= free + prunable:
            self._warn_once(
                f"the disk is nearly full, so the oldest bags in {self._bags} are pruned"
            )
        else:
            self._warn_once(
                f"{self._bags} has reached its cap of {self.limits.cap_bytes / GB:g} GB, so its "
                "oldest bags are pruned. Rename one to keep it, or raise SACCADE_BAG_CAP_GB"
            )
        return next_cut(ended, own)

    def _make(self, cut: Cut) -> None:
        if cut.pictures_only:
            with contextlib.suppress(OSError, BadInput):  # no room for that, or it is damaged
                return directory.thin(cut.parts[0])
        self._save(cut.parts[0].path.parent)
        for part in cut.parts:
            directory.prune(part)
        return None

    def _save(self, folder: Path) -> None:
        """On a disk that is full to the brim, nothing could be saved until something is deleted."""
        try:
            self._before_deleting(folder)
        except BadInput as error:
            if shutil.disk_usage(self._bags).free > MB:
                raise
            self._warn_once(f"the disk is full, so bags are pruned all the same: {error}")

    def _describe_idle(self, folder: Path) -> None:
        with contextlib.suppress(OSError, BadInput):  # the next round tries again
            directory.describe(folder)

    def _describe(self) -> None:
        with self._describing, contextlib.suppress(OSError, BadInput):  # as above
            writing = [self._open] if self._open else []
            parts = directory.parts_in(self._folder)
            names = [part.name for part in writing]
            past = [summary_of(it.path) for it in parts if it.path.name not in names]
            if parts:
                version = str(FORMAT_VERSION)
                metadata.write(self._folder, past + writing, version, finished=self._closed)

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._warn(text)


def _size_bytes(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
