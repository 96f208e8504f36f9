"""The sign of life that the supervisor's watchdog reads."""

import mmap
import struct

_COUNT = struct.Struct("Q")


class Heartbeat:
    """Counts the turns of a process's executor, in memory that it shares with the supervisor.

    The count is 0 while the nodes start or end, when a model or a device may take any time.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _COUNT.size)

    @property
    def count(self) -> int:
        return int(_COUNT.unpack_from(self._memory)[0])

    def beat(self) -> None:
        _COUNT.pack_into(self._memory, 0, self.count + 1)

    def end(self) -> None:
        _COUNT.pack_into(self._memory, 0, 0)
