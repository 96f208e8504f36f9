"""The deciding cores and their topics. Live nodes and replay both run them from this table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from saccade.graph.messages import Run
from saccade_core.attention.events import Decision, ModelRequest, Percept, Utterance
from saccade_core.attention.focus import Focus
from saccade_core.attention.glance import Glance
from saccade_core.carryover import Carryover
from saccade_core.commands import Command, Scan
from saccade_core.learning.events import Lesson
from saccade_core.learning.reflect import Reflect
from saccade_core.observations import Observation
from saccade_core.rules import Reflexes, RuleTable


class Core(Protocol):
    def step(self, event: Any) -> Sequence[object]: ...


class RunReflexes(Reflexes):
    """Takes its sources from the run, for the place of each monitor on the desktop."""

    def step(self, event: Observation | RuleTable | Scan | Carryover | Run) -> list[Command]:
        if isinstance(event, Run):
            self.sources = event.sources
            return []
        return super().step(event)


@dataclass(frozen=True)
class Decider:
    core: Callable[[], Core]
    inputs: frozenset[str]
    outputs: Mapping[type, str]
    # The input after whose first message it takes its predecessor's carryover, if it keeps one.
    resumes_after: str = ""


_ATTENDED = frozenset({"attention", "today", "frames", "signals", "ticks", "model_replies"})

DECIDERS = {
    "rule_executor": Decider(
        RunReflexes,
        frozenset({"run", "rule_table", "scans", "observations", "carryover"}),
        {Command: "commands"},
        resumes_after="rule_table",
    ),
    "glance": Decider(
        Glance,
        _ATTENDED | {"rule_table", "unchanged", "carryover"},
        {ModelRequest: "model_requests", Percept: "percepts"},
        resumes_after="attention",
    ),
    "focus": Decider(
        Focus,
        _ATTENDED | {"percepts", "goal_results", "recalls", "unjudged", "carryover"},
        {
            ModelRequest: "model_requests",
            Command: "commands",
            Decision: "decisions",
            Utterance: "utterances",
        },
        resumes_after="attention",
    ),
    "reflect": Decider(
        Reflect,
        _ATTENDED
        | {
            "rule_table",
            "observations",
            "outcomes",
            "percepts",
            "utterances",
            "rule_utterances",
            "recalls",
            "reviews",
        },
        {ModelRequest: "model_requests", Lesson: "lessons"},
    ),
}
