"""Decides when people are told that a sensor, a model or a node is down, and that it is back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

SILENT_S = 10.0  # a node that has sent no report for this long is down
STEADY_SHARE = 1 / 3  # of `after_s`: how long a part must work before it counts as back
RELAPSE_FACTOR = 4  # each relapse makes that this much longer
SETTLED_S = 3600.0  # of work, after which its past is forgotten
# Of `after_s`. The nodes of a process go and come some seconds apart, and share one notice.
TOGETHER_SHARE = 1 / 6


class AgentPart(NamedTuple):
    """Something that the agent perceives or thinks with."""

    name: str  # as a person is told of it: "the sensor webcam"
    down: bool | None  # None: it has not been tried yet
    cause: str = ""  # it leaves the machine, so it quotes no error


@dataclass(frozen=True)
class Health:
    """All the parts of one node. That it comes shows that the node lives."""

    node: str
    parts: tuple[AgentPart, ...] = ()


@dataclass(frozen=True)
class Elapsed:
    seconds: float


@dataclass(frozen=True)
class OutageNotice:
    text: str
    down: bool


@dataclass
class _Record:
    node: str  # that reports it; empty for a node itself
    down: bool = False
    cause: str = ""
    told: bool = False
    down_s: float = 0.0  # added up over a spell of flapping
    up_s: float = 0.0
    returns: int = 0


def node_name(node: str) -> str:
    return f"the {node} node"


class Outages:
    """`nodes` and `told` are a predecessor's."""

    def __init__(
        self, after_s: float, nodes: tuple[str, ...] = (), told: Mapping[str, str] | None = None
    ) -> None:
        self._after_s = after_s
        self._quiet_s = dict.fromkeys(nodes, 0.0)
        self._records = {
            name: _Record(node, down=True, told=True) for name, node in (told or {}).items()
        }

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(sorted(self._quiet_s))

    @property
    def told(self) -> dict[str, str]:
        """The parts that people believe to be down, each with its node."""
        return {name: it.node for name, it in self._records.items() if it.told}

    def is_silent(self, node: str) -> bool:
        return self._quiet_s.get(node, 0.0) >= SILENT_S

    def step(self, event: Health | Elapsed) -> list[OutageNotice]:
        if isinstance(event, Health):
            self._take(event)
            return []
        self._count(event.seconds)
        return self._notices() if self._after_s else []

    def _take(self, health: Health) -> None:
        self._quiet_s[health.node] = 0.0
        itself = self._records.setdefault(node_name(health.node), _Record(""))
        itself.node, itself.down = "", False
        named = {part.name for part in health.parts}
        self._records = {
            name: it
            for name, it in self._records.items()
            if it.node != health.node or it.told or name in named
        }
        for name, down, cause in health.parts:
            if down is not None:
                record = self._records.setdefault(name, _Record(health.node))
                record.down, record.cause = down, cause

    def _count(self, seconds: float) -> None:
        for node, quiet_s in self._quiet_s.items():
            self._quiet_s[node] += seconds
            if quiet_s < SILENT_S and self.is_silent(node):
                itself = self._records.setdefault(node_name(node), _Record(""))
                itself.down, itself.cause = True, ""
                itself.down_s += quiet_s
        for it in self._records.values():
            if self.is_silent(it.node):
                continue  # its node's notice stands for it
            if it.down:
                it.down_s, it.up_s = it.down_s + seconds, 0.0
                continue
            it.up_s += seconds
            if it.up_s >= self._after_s:
                it.down_s = 0.0

    def _wait_s(self, it: _Record) -> float:
        """Until people are told of it, if it stays as it is."""
        if it.down == it.told:
            return math.inf
        if it.down:
            return self._after_s - it.down_s
        return min(self._after_s * STEADY_SHARE * RELAPSE_FACTOR**it.returns, SETTLED_S) - it.up_s

    def _notices(self) -> list[OutageNotice]:
        """One for all that went down together, as the nodes of a process do."""
        gone: dict[str, list[str]] = {}
        back = []
        due = {it.down for it in self._records.values() if self._wait_s(it) <= 0}
        for name, it in self._records.items():
            tells = it.down in due and self._wait_s(it) <= self._after_s * TOGETHER_SHARE
            if tells and it.down:
                it.told = True
                gone.setdefault(it.cause, []).append(name)
            elif tells:
                it.told, it.down_s, it.returns = False, 0.0, it.returns + 1
                back.append(name)
            elif it.up_s >= SETTLED_S:
                it.returns = 0
        lasted = f"been down for {self._after_s:g} s"
        notices = [
            OutageNotice(
                _sentence(names, "has", "have", f"{lasted}: {cause}".rstrip(": ")), down=True
            )
            for cause, names in gone.items()
        ]
        return notices + (
            [OutageNotice(_sentence(back, "is", "are", "back"), False)] if back else []
        )


def _sentence(names: list[str], singular: str, plural: str, rest: str) -> str:
    subject = " and ".join(sorted(names))
    return f"{subject[0].upper()}{subject[1:]} {plural if names[1:] else singular} {rest}."
