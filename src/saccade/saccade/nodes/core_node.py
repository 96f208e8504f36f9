"""The shell around a deciding core: it feeds the core, and journals what it fed."""

import math
import time
from dataclasses import replace
from typing import Any, ClassVar

from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Journal, Meta, Span
from saccade.ros.node import AgentNode
from saccade_core.carryover import Carryover

JOURNAL_PERIOD_S = 0.25
IDLE_JOURNAL_PERIOD_S = 3.0  # of inputs that have led to nothing


class CoreNode(AgentNode):
    # So that a kill can lose an output, and never repeat one. A reflex does not wait for that.
    keeps_before_sending: ClassVar[bool] = True

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._decider = DECIDERS[self.name]
        self.core: Any = self._decider.core()
        self._consumed: list[Span] = []
        self._journal_due = math.inf
        self._resumed = False

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if topic in self._decider.inputs:
            self._consume(topic, payload, meta)
        if topic == self._decider.resumes_after and not self._resumed:
            if numbers := self.node_state.get("carryover"):
                self.submit("carryover", Carryover.of(numbers))
            self._resumed = True
        if hasattr(self, f"on_{topic}"):
            super().dispatch(topic, payload, meta)

    def submit(self, topic: str, payload: object) -> None:
        """Feed the core an input that arose in this node. It is published, to be recorded."""
        self.dispatch(topic, payload, self.send(topic, payload))

    def stepped(self, payload: object) -> None:
        """Called once the core has taken an input, before its outputs are published."""

    def decided(self, output: object) -> None:
        """Called with each output of the core, once it is published."""

    def _consume(self, topic: str, payload: object, meta: Meta) -> None:
        outputs = self.core.step(payload)
        if self.keeps_before_sending:
            self._keep_carryover()
        self.stepped(payload)
        for output in outputs:
            self.send(self._decider.outputs[type(output)], output)
            self.decided(output)
        if not self.keeps_before_sending:
            self._keep_carryover()
        span = Span(topic, meta.node, meta.epoch, meta.number, meta.number)
        within_s = JOURNAL_PERIOD_S if outputs else IDLE_JOURNAL_PERIOD_S
        self._journal_due = min(self._journal_due, time.monotonic() + within_s)
        if self._consumed and _continues(self._consumed[-1], span):
            span = replace(span, first=self._consumed.pop().first)
        self._consumed.append(span)

    def _keep_carryover(self) -> None:
        if self._resumed and (numbers := self.core.carryover()) != self.node_state.get(
            "carryover", {}
        ):
            self.node_state.keep("carryover", dict(numbers))

    def work(self, now: float) -> float:
        if now >= self._journal_due:
            self._write_journal()
        return self._journal_due

    def close(self) -> None:
        self._write_journal()

    def _write_journal(self) -> None:
        self.send("journal", Journal(tuple(self._consumed)))
        self._consumed.clear()
        self._journal_due = math.inf


def _continues(before: Span, span: Span) -> bool:
    same = (before.topic, before.node, before.epoch) == (span.topic, span.node, span.epoch)
    return same and before.last + 1 == span.first
