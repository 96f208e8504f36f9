"""Makes a process give way to the reflex path, without starving it on a busy machine."""

import ctypes
import os
import platform
import struct

# Since Linux 6.12, a task that wakes takes the core at once from one that asked for a longer slice.
# With equal slices it may wait for a tick or two, whatever their niceness.
SLICE_NS = 20_000_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # glibc has no call for it before 2.41
# Size, policy, flags, nice, priority, runtime, deadline and period.
_SCHED_ATTR = struct.Struct("=IIQiIQQQ")


def give_way(niceness: int) -> None:
    """Threads that start later inherit it. As a batch job, it takes no core on waking."""
    nice = os.nice(niceness)
    if number := _SCHED_SETATTR.get(platform.machine()):
        attributes = _SCHED_ATTR.pack(_SCHED_ATTR.size, os.SCHED_BATCH, 0, nice, 0, SLICE_NS, 0, 0)
        ctypes.CDLL(None).syscall(number, 0, attributes, 0)  # a sandbox may refuse
