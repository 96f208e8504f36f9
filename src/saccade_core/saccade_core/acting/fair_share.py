"""Limits that are shared out, so that one rule cannot use them up for the others."""

from collections import Counter, deque

from saccade_core.commands import Command


def sender_of(command: Command) -> str:
    return f"{command.origin} {command.rule}"


def has_room(used: Counter[str], sender: str, limit: float) -> bool:
    """Within the limit, or else within an equal share of it. Those who are over their share then
    wait until the total is back under the limit."""
    if used.total() + 1 <= limit:
        return True
    return not used[sender] or used[sender] + 1 <= limit / len(used)


class RateLimit:
    """A sliding window, which unlike a token bucket never lets a double burst through."""

    def __init__(self) -> None:
        self._admitted: deque[tuple[float, str]] = deque()
        self._used: Counter[str] = Counter()

    def admits(self, sender: str, now: float, per_s: float) -> bool:
        if not per_s > 0:
            return False
        window_s = max(1.0, 1 / per_s)
        while self._admitted and now - self._admitted[0][0] >= window_s:
            _, earlier = self._admitted.popleft()
            self._used[earlier] -= 1
            if not self._used[earlier]:
                del self._used[earlier]
        if not has_room(self._used, sender, max(1.0, per_s)):
            return False
        self._admitted.append((now, sender))
        self._used[sender] += 1
        return True
