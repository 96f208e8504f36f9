"""Notices new nodes, and tells of those on other hosts that fall silent."""

from collections.abc import Callable

from saccade.graph.lifecycle import CUT_OFF_AFTER_S

START_UP_S = 10.0  # which it gets on top, as it can start only once the run has


class Liveness:
    def __init__(self, elsewhere: frozenset[str], warn: Callable[..., None]) -> None:
        self._elsewhere, self._warn = elsewhere, warn
        self.epochs: dict[str, int] = {}  # of those that have answered
        self._quiet_s = dict.fromkeys(elsewhere, -START_UP_S)

    @property
    def reachable(self) -> frozenset[str]:
        """Those of other hosts that have answered, and still do."""
        heard = self._elsewhere.intersection(self.epochs)
        return frozenset(node for node in heard if not self._is_lost(node))

    @property
    def awaited(self) -> frozenset[str]:
        """Those of other hosts that have never answered."""
        return self._elsewhere.difference(self.epochs)

    def on_status(self, node: str, epoch: int) -> bool:
        """Whether it is new, or back, and so lacks what was sent before."""
        before, lost = self.epochs.get(node), self._is_lost(node)
        self.epochs[node] = epoch
        if node in self._elsewhere:  # those of this host are the supervisor's to watch
            self._quiet_s[node] = 0.0
        if lost:
            self._warn(f"{node} answers{' again' * bool(before)}", repeat_after_s=0)
        return lost or epoch != before

    def count(self, period_s: float) -> None:
        """In capture's own rounds, so that its own stall accuses no other."""
        answering = [node for node in self._quiet_s if not self._is_lost(node)]
        self._quiet_s = {node: quiet_s + period_s for node, quiet_s in self._quiet_s.items()}
        for node in filter(self._is_lost, sorted(answering)):
            since = f"for {CUT_OFF_AFTER_S:g} s" if node in self.epochs else "yet"
            self._warn(f"{node}, on another host, has not answered {since}", repeat_after_s=0)

    def errors(self) -> list[str]:
        return [f"{node} does not answer" for node in sorted(self._quiet_s) if self._is_lost(node)]

    def _is_lost(self, node: str) -> bool:
        return self._quiet_s.get(node, 0.0) >= CUT_OFF_AFTER_S
