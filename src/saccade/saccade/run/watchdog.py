"""Finds the processes of the graph that hang. It runs in the supervisor, and uses no ROS.

Time is counted in the supervisor's own rounds, so a suspended machine or job accuses no node.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROUND_S = 0.5
BUSY_FACTOR = 6  # an executor that computes, or waits for a core or the disk, gets this much longer


@dataclass(frozen=True)
class MainThread:
    """What the kernel says of it."""

    state: str
    activity: tuple[str, ...] = ()  # changes whenever it has run

    @classmethod
    def of(cls, pid: int) -> "MainThread":
        try:
            folder = Path(f"/proc/{pid}/task/{pid}")
            fields = (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()
            status = (folder / "status").read_text(errors="replace").splitlines()
        except OSError:
            return cls("?")
        switches = (line for line in status if "ctxt_switches" in line)
        return cls(fields[0], (*fields[11:13], *switches))


class Watchdog:
    """Of one process."""

    def __init__(self, hung_after_s: float) -> None:
        self._hung_after_s = hung_after_s
        self._count = 0
        self._thread: MainThread | None = None
        self._silent_s = self._still_s = 0.0

    def look(
        self, count: int, main_thread: Callable[[], MainThread], *, console_full: bool = False
    ) -> str:
        """Once a round. Says how the process hangs, or nothing."""
        if count != self._count:
            self._count, self._thread = count, None
            self._silent_s = self._still_s = 0.0
            return ""
        thread = main_thread()  # only now, as that is most of an idle supervisor's work
        before, self._thread = self._thread or thread, thread
        suspended = thread.state == "T"
        # A debugger holds it; or a reader of its output does, which a restart would not mend.
        excused = thread.state == "t" or not count or console_full
        if excused and not suspended:
            self._silent_s = self._still_s = 0.0
        else:
            still = suspended or (thread.state == "S" and thread == before)
            self._silent_s += ROUND_S
            self._still_s = self._still_s + ROUND_S if still else 0.0
        limit_s = self._hung_after_s
        if limit_s and (self._still_s >= limit_s or self._silent_s >= BUSY_FACTOR * limit_s):
            how = "suspended" if suspended else "blocked" if self._still_s >= limit_s else "busy"
            return f"hung ({how} for {self._silent_s:g} s)"
        return ""
