"""Sets recomputed outputs against recorded ones, as both come in."""

from collections import Counter, deque
from collections.abc import Set
from dataclasses import dataclass, fields, replace
from itertools import zip_longest
from typing import Any

from saccade_core.attention.events import Utterance
from saccade_core.attention.lines import cut
from saccade_core.commands import Command

DIFFERENCES_KEPT = 100
VALUE_CHARACTERS = 200


@dataclass(frozen=True)
class OpenedIncident:
    """What a percept opened: all of it that another model can be expected to match."""

    t: float
    watch: str


@dataclass(frozen=True)
class Difference:
    t: float
    topic: str
    recorded: Any  # None: only the replay has it
    replayed: Any

    @property
    def kind(self) -> str:
        return "new" if self.recorded is None else "gone" if self.replayed is None else "changed"

    @property
    def sides(self) -> tuple[str, str]:
        return _describe(self.recorded, self.replayed), _describe(self.replayed, self.recorded)


def _describe(output: Any, other: Any) -> str:
    match output:
        case None:
            return "nothing"
        case Command(clx=clx) if not other or (clx, output.rule) != (other.clx, other.rule):
            return f"{clx}  ({f'rule {output.rule}' if output.rule else output.origin})"
        case Utterance(text=text) if not other or text != other.text:
            return f'"{text}"'
        case OpenedIncident(t, watch):
            return f'"{watch or "something salient"}" opens at {t:.1f} s'
    names = [field.name for field in fields(output) if field.compare and field.name != "t"]
    pairs = ((name, getattr(output, name), getattr(other, name, None)) for name in names)
    return ", ".join(f"{name}={_excerpt(one, two)}" for name, one, two in pairs if one != two)


def _excerpt(value: object, other: object) -> str:
    """Of a prompt, the first line that differs."""
    if isinstance(value, str) and isinstance(other, str):
        lines = zip_longest(value.split("\n"), other.split("\n"))
        value = next((one or "" for one, two in lines if one != two), value)
    return cut(repr(value), VALUE_CHARACTERS)


class Comparison:
    """Of one node's outputs on one topic. They are matched by time, so that one extra output is
    one difference, and does not put all later ones out of step."""

    def __init__(self, topic: str, *, exact: bool = True) -> None:
        self.topic = topic
        self._exact = exact  # if not, a command is the same when another rule gives it
        self.unknown: Set[str] = frozenset()  # fields of which the bag cannot tell
        self.recorded: deque[Any] = deque()
        self.replayed: deque[Any] = deque()
        self.counts: Counter[str] = Counter()  # "same", and each kind of difference
        self.differences: list[Difference] = []

    def advance(self) -> None:
        while self.recorded and self.replayed:
            recorded, replayed = self.recorded[0], self.replayed[0]
            recorded = self.recorded.popleft() if recorded.t <= replayed.t else None
            replayed = self.replayed.popleft() if not recorded or recorded.t == replayed.t else None
            self._judge(recorded, replayed)

    def settle(self, until: float) -> None:
        """What is still unmatched before `until` differs."""
        self.advance()
        while self.recorded and self.recorded[0].t < until:
            self._judge(self.recorded.popleft(), None)
        while self.replayed and self.replayed[0].t < until:
            self._judge(None, self.replayed.popleft())

    def _same(self, recorded: Any, replayed: Any) -> bool:
        if not self._exact and isinstance(recorded, Command):
            return bool((recorded.clx, recorded.shadow) == (replayed.clx, replayed.shadow))
        if self.unknown:
            replayed = replace(replayed, **{name: getattr(recorded, name) for name in self.unknown})
        return bool(recorded == replayed)

    def _judge(self, recorded: Any, replayed: Any) -> None:
        if recorded and replayed and self._same(recorded, replayed):
            self.counts["same"] += 1
            return
        difference = Difference((recorded or replayed).t, self.topic, recorded, replayed)
        self.counts[difference.kind] += 1
        if len(self.differences) < DIFFERENCES_KEPT:
            self.differences.append(difference)


class LooseComparison(Comparison):
    """For another model, which keeps its own pace: an output is paired with the nearest one of the
    same watch."""

    PAIRED_WITHIN_S = 30.0  # a recorded alert waited for its model, and a replayed one does not
    OPENS_WITHIN_S = 2.0

    def advance(self) -> None:
        """Nothing can be paired before its neighbours are known."""

    def settle(self, until: float) -> None:
        while self.recorded and self.recorded[0].t < until:
            recorded = self.recorded.popleft()
            replayed = self._nearest(recorded, self.replayed)
            # The two may be nearer still to a later one.
            if replayed and self._nearest(replayed, (recorded, *self.recorded)) is recorded:
                self.replayed.remove(replayed)
                self._judge(recorded, replayed)
            else:
                self._judge(recorded, None)
        while self.replayed and self.replayed[0].t < until - self.PAIRED_WITHIN_S:
            self._judge(None, self.replayed.popleft())

    def _nearest(self, output: Any, others: Any) -> Any:
        watch = getattr(output, "watch", "")
        alike = (it for it in others if getattr(it, "watch", "") == watch)
        near = (it for it in alike if abs(it.t - output.t) <= self.PAIRED_WITHIN_S)
        return min(near, key=lambda it: abs(it.t - output.t), default=None)

    def _same(self, recorded: Any, replayed: Any) -> bool:
        if isinstance(recorded, OpenedIncident):
            return bool(abs(recorded.t - replayed.t) <= self.OPENS_WITHIN_S)
        name = "clx" if isinstance(recorded, Command) else "text"
        return bool(getattr(recorded, name) == getattr(replayed, name))
