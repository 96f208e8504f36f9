"""The sign of life that the supervisor's watchdog reads."""

import mmap
import struct

_COUNT = struct.Struct("Q")
_EXIT = _COUNT.size  # the place of one byte: the exit code plus 1, or 0 until it is known


class Heartbeat:
    """Counts the turns of a process's executor, in memory that it shares with the supervisor.

    The count is 0 while the nodes start or end, when a model or a device may take any time.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _EXIT + 1)

    @property
    def count(self) -> int:
        return int(_COUNT.unpack_from(self._memory)[0])

    @property
    def exit_code(self) -> int | None:
        """Once the nodes have done all their work, and only ROS is left to shut down."""
        return self._memory[_EXIT] - 1 if self._memory[_EXIT] else None

    def finish(self, exit_code: int) -> None:
        self._memory[_EXIT] = exit_code + 1

    def beat(self) -> None:
        _COUNT.pack_into(self._memory, 0, self.count + 1)

    def end(self) -> None:
        _COUNT.pack_into(self._memory, 0, 0)
