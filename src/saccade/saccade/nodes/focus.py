"""Asks the strong model whether an incident is worth a word, and for the steps of a goal."""

from pathlib import Path
from typing import Any

from saccade.graph.messages import Meta, Wake
from saccade.graph.topics import Topic
from saccade.home import folder
from saccade.home.memory import PREFERENCES, Memory
from saccade.home.unjudged_files import UnjudgedFiles
from saccade.nodes.model_node import ModelNode
from saccade.nodes.recall import Recaller
from saccade_core.attention.events import Attention, Decision, Percept, Question, Tick
from saccade_core.attention.focus import CANNOT_KEEP
from saccade_core.carryover import Carryover
from saccade_core.errors import BadInput
from saccade_core.rules import parse_table

LAST_PERCEPT = "last percept"  # its sender's epoch and its number, for a successor


class FocusNode(ModelNode):
    name = "focus"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._watching = self._goal_over = self._reads = self._judges = False
        self._files = UnjudgedFiles(Path(self.settings.home), self.settings.run_id, self.warn)
        self._restored = self._hosted = False
        self._recaller = Recaller(self)
        # A successor holds what Glance sent meanwhile, until it has its settings and the frames.
        self._missed: list[tuple[Percept, Meta]] | None = [] if self.node_state.restarted else None
        if not self.node_state.restarted:
            self.node_state.keep(LAST_PERCEPT, [0, 0])

    def busy(self) -> bool:
        return super().busy() or self._recaller.busy

    def wants_past(self, topic: Topic) -> bool:
        knows_its_place = bool(self.node_state.get(LAST_PERCEPT))
        return super().wants_past(topic) or (topic.name == "percepts" and knows_its_place)

    def on_attention(self, attention: Attention, meta: Meta) -> None:
        super().on_attention(attention, meta)
        self._watching = bool(attention.watches)
        self._reads = attention.focus and attention.focus_traits.reads
        self._hosted = attention.focus_traits.hosted
        self._read_notes()
        self._judges = attention.focus and not self.settings.script

    def decided(self, output: object) -> None:
        super().decided(output)
        if isinstance(output, Decision):  # before its utterance, so that no kill repeats that
            self._files.forget_all_but(self.core.unjudged())
        if isinstance(output, Decision) and output.preference:
            self.spawn(self._keep, output.preference)

    def _keep(self, preference: str) -> None:
        try:
            Memory(Path(self.settings.home)).append(PREFERENCES, preference)
        except BadInput as error:
            self.warn(f'the preference "{preference}" is not kept: {error}')

    def close(self) -> None:
        if count := len(self.core.unjudged()):
            self.warn(
                f"Focus has not judged {count} incident{'s' * (count > 1)}: the next run on this "
                f"home takes up what is in {self._files.folder}"
            )
        super().close()

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if isinstance(payload, Percept):
            self._take_percept(payload, meta)
        elif isinstance(payload, Tick):
            if payload.last and not self._files.has_all:
                self.submit("carryover", Carryover.of({CANNOT_KEEP: 1}))
            super().dispatch(topic, payload, meta)
            self._read_notes()
            if self._judges and not self._restored:
                self._restore(payload.t)
        else:
            super().dispatch(topic, payload, meta)
        self._files.keep(self.core.unjudged(), self.clock.now())
        self._end_with_goal(topic)

    def _take_percept(self, percept: Percept, meta: Meta) -> None:
        if (place := [meta.epoch, meta.number]) <= self.node_state.get(LAST_PERCEPT, [0, 0]):
            return
        if self._missed is not None:
            self._missed += [(percept, meta)] if percept.escalate else []
            return
        if percept.escalate:
            opened = [it for it in percept.questions if it.watch in percept.opened]
            self._recall(opened, percept.summary, private=percept.local_only)
        super().dispatch("percepts", percept, meta)
        self._files.keep(self.core.unjudged(), self.clock.now())
        self.node_state.keep(LAST_PERCEPT, place)

    def _read_notes(self) -> None:
        if self._reads:
            self._recaller.keep_up()

    def _recall(self, opened: list[Question], summary: str, *, private: bool) -> None:
        if self._reads:
            secret = private and self._hosted
            self.submit("recalls", self._recaller.for_incident(opened, summary, secret=secret))

    def _restore(self, now: float) -> None:
        self._restored = True
        for incident in self._files.restore(now):
            self._files.adopt(incident)
            self._recall([incident.question], incident.summary, private=incident.local_only)
            self.submit("unjudged", incident)
        missed, self._missed = self._missed or [], None
        for percept, meta in missed:
            self._take_percept(percept, meta)

    def _end_with_goal(self, topic: str) -> None:
        goal = self.core.goal
        if goal and goal.over and not self._goal_over:
            self._goal_over = True
            if topic != "carryover" and not (self._watching or self._has_rules()):
                self.exit_code = int(not goal.done)
                self.send("wakes", Wake(self.clock.now(), end=True))

    def _has_rules(self) -> bool:
        try:
            return bool(parse_table(folder.rule_files(self.settings).read()).enabled_rules)
        except BadInput:  # in mid-edit: the last good table is running
            return True


NODE = FocusNode
