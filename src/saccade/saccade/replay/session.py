"""One replay from start to end: its lanes, its events and its verdict."""

from dataclasses import fields
from typing import TYPE_CHECKING

from saccade.bag import decoding
from saccade.bag.hosts import hosts_of, merged
from saccade.bag.reader import Bag, BagMessage, Entry
from saccade.bag.storage import Stream
from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Fault, Phase, Run
from saccade.graph.topics import TOPICS
from saccade.replay.comparison import Comparison
from saccade.replay.core_replay import ELSEWHERE, CoreReplay, Emit, Rewrite
from saccade.replay.verdict import verdict
from saccade.replay.what_if_prompts import WhatIfPrompts
from saccade.replay.what_if_rules import REFLEXES, ColdStart, WhatIfRules
from saccade_core.attention.events import Role, Utterance
from saccade_core.rules import RuleFile
from saccade_drivers.speakers.terminal import write_line

if TYPE_CHECKING:
    from saccade.replay.what_if_models import WhatIfModels

PASSED_ON = frozenset({"rule_table", "signals"})
OUTPUTS = frozenset(topic for decider in DECIDERS.values() for topic in decider.outputs.values())
NEEDED = PASSED_ON.union(OUTPUTS, {"journal", "ticks"}, *(it.inputs for it in DECIDERS.values()))
GAP = "a part"


class ReplaySession:
    """`emit` gets what is recomputed, and the ticks and lines that go with it."""

    def __init__(
        self,
        bag: Bag,
        emit: Emit,
        rules: tuple[RuleFile, ...] | None = None,
        prompts: WhatIfPrompts | None = None,
        models: "WhatIfModels | None" = None,
    ) -> None:
        self._bag, self._emit, self._models = bag, emit, models
        self._rules = WhatIfRules(bag, rules, self._warn) if rules else None
        rewrites: dict[str, Rewrite | None] = {REFLEXES: self._rules}
        rewrites |= dict.fromkeys(Role, None if models else prompts)
        nodes = [node for node in DECIDERS if not (models and node in models.nodes)]
        self._lanes = [CoreReplay(node, emit, rewrites.get(node)) for node in nodes]
        self._hosts = hosts_of(bag)
        for lane in self._lanes:
            if not any(lane.node in nodes for nodes in self._hosts.values()):
                lane.break_off(ELSEWHERE)
        self._cold: list[ColdStart] = []
        self._resumed_t: list[float] = []
        self._in_gap = False
        self._streams: set[Stream] = set()
        if models:
            models.emit = emit
        emit("run", Run(Phase.RUNNING, bag.sources))

    def play(self) -> None:
        for message in merged(self._hosts, NEEDED):
            self.take(message)
        self.finish()

    def take(self, message: BagMessage) -> None:
        entry = message.decoded()
        self._note_gaps(message, entry)
        if isinstance(entry.payload, Utterance) and entry.meta.node == "actuator":
            if not self._rules:
                self._emit("utterances", entry.payload)
        elif entry.topic in PASSED_ON or entry.topic == "ticks":
            self._emit(entry.topic, entry.payload)
        for lane in () if self._rules and self._rules.leaves_out(entry.payload) else self._lanes:
            lane.take(entry)
        if self._cold:
            self._cold[-1].take(entry)
        if self._models:
            self._models.take(entry)

    def finish(self) -> None:
        for each in self._sides():
            each.finish()
        cut_short = [it for it in self._lanes if it.journals and not (it.closed or it.hole)]
        for lane in (it for it in self._lanes if it.restarts):
            self._warn(
                f"{lane.node} was restarted {lane.restarts} time{'s' * (lane.restarts > 1)}; "
                f"{lane.unchecked} outputs of its last moments cannot be checked"
            )
        if absent := [lane.node for lane in self._lanes if lane.hole == ELSEWHERE]:
            self._warn(
                f"not checked, as they ran on another host: {', '.join(absent)}. "
                f"Copy that host's bag of this run into {self._bag.path.parent} to check all"
            )
        if cut_short or self._bag.files[-1] in self._bag.torn:
            unchecked = sum(lane.unchecked for lane in cut_short)
            self._warn(
                "the recording ends abruptly, as a killed run's does; "
                f"{unchecked} outputs of its last moments cannot be checked"
            )

    def print_verdict(self) -> bool:
        """Whether the replay is whole, and the same as the recording."""
        comparisons, lacks = self._comparisons(), self._lacks()
        for line in verdict(comparisons, lacks):
            write_line(line)
        return not (lacks or any(it.differences for it in comparisons))

    def _sides(self) -> "list[CoreReplay | ColdStart | WhatIfModels]":
        return [*self._lanes, *self._cold, *([self._models] if self._models else [])]

    def _comparisons(self) -> list[Comparison]:
        return [comparison for side in self._sides() for comparison in side.comparisons.values()]

    def _lacks(self) -> list[str]:
        lacks = [
            f"the bag lacks {hole}, so {lane.node} is not recomputed from there on"
            for lane in self._lanes
            for hole in lane.holes
            if hole not in (GAP, ELSEWHERE)
        ]
        if self._resumed_t or self._in_gap:
            times = ", ".join(f"{t:.1f} s" for t in self._resumed_t[:10]) or "its end"
            rules = ". The recorded rules and the other ones both start afresh" * bool(self._rules)
            lacks.append(
                f"the bag lacks a part of the run before {times}, so what follows is told as "
                f"recorded, and not checked{rules}"
            )
        elif not any(lane.journals for lane in self._lanes):
            lacks.append("the bag holds no journal, so nothing can be recomputed")
        elif not self._bag.torn:
            whole = (lane for lane in self._lanes if not (lane.hole == ELSEWHERE or lane.restarts))
            silent = (lane.node for lane in whole if lane.unchecked and not lane.journals)
            lacks += [f"the bag holds no journal of {node}" for node in silent]
        lacks += self._rules.lacks if self._rules else []
        if self._models and self._models.failed:
            lacks.append(self._models.failed)
        return lacks

    def _note_gaps(self, message: BagMessage, entry: Entry) -> None:
        """Notes what the bag cannot tell: a stretch of the run, pictures, or fields added since."""
        if message.restated and not self._in_gap:
            self._in_gap = True
            for lane in self._lanes:
                lane.break_off(GAP)
            if self._rules:
                self._cold.append(ColdStart(self._rules, self._emit))
        elif self._in_gap and entry.topic == "ticks":
            self._in_gap = False
            self._resumed_t.append(entry.payload.t)
        elif entry.topic == "frames" and not message.picture:
            self._cannot_tell("utterances", {"snapshot"})
        elif entry.topic in OUTPUTS and (stream := message.stored.stream) not in self._streams:
            self._streams.add(stream)
            names = {it.name for it in fields(TOPICS[entry.topic].payload) if it.compare}
            self._cannot_tell(entry.topic, names - decoding.fields_of(stream))

    def _cannot_tell(self, topic: str, names: set[str]) -> None:
        for comparison in self._comparisons():
            if comparison.topic == topic:
                comparison.unknown |= names

    def _warn(self, text: str) -> None:
        self._emit("warnings", Fault(text))
