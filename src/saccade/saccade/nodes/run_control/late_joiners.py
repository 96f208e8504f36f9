"""When to repeat the standing state for a node that has come into a run under way."""

import time

# It may hear capture only some moments after capture hears it.
REPEAT_AFTER_S = (0.0, 0.5, 2.0)


class LateJoiners:
    def __init__(self) -> None:
        self._owed: list[tuple[float, str]] = []  # when, and to which node

    def __bool__(self) -> bool:
        return bool(self._owed)

    def add(self, node: str) -> None:
        self._owed += ((time.monotonic() + wait_s, node) for wait_s in REPEAT_AFTER_S)

    def take_due(self) -> set[str]:
        now = time.monotonic()
        due = {node for at, node in self._owed if at <= now}
        self._owed = [it for it in self._owed if it[0] > now]
        return due
