"""A thread for a node's slow work, with a bounded queue."""

import ctypes
import os
import queue
from collections.abc import Callable
from typing import Any

from saccade.ros.node import AgentNode

_Job = tuple[Callable[[], Any], Callable[[Any], object]]


def return_free_memory() -> None:
    """To the system: glibc keeps what a start or a model once needed."""
    ctypes.CDLL(None).malloc_trim(0)


class Worker:
    def __init__(self, node: AgentNode, name: str, limit: int = 256, niceness: int = 0) -> None:
        self._node, self._name, self._limit = node, name, limit
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self.pending = 0  # changed on the executor's thread alone
        node.spawn(self._serve, niceness)

    def submit(
        self, job: Callable[[], Any], then: Callable[[Any], object] = lambda result: None
    ) -> None:
        """`then` gets the job's result, back on the executor's thread."""
        if self.pending >= self._limit:
            self._node.endpoints.dropped[self._name] += 1
            return
        self.pending += 1
        self._jobs.put((job, then))

    def _serve(self, niceness: int) -> None:
        os.nice(niceness)  # on Linux, of this thread alone
        while True:
            job, then = self._jobs.get()
            self._node.post(self._finish, then, job())

    def _finish(self, then: Callable[[Any], object], result: object) -> None:
        self.pending -= 1
        then(result)
