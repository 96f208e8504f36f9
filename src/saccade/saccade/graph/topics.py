"""The topic table. Nodes, the recorder, replay and the docs are all driven by it."""

from dataclasses import dataclass

from saccade.graph import messages as wiring
from saccade.settings.nodes import NODES
from saccade_core.acting import Outcome
from saccade_core.attention import events as attention
from saccade_core.carryover import Carryover
from saccade_core.commands import Command, Holding, Result, Scan
from saccade_core.learning.events import Lesson, Review
from saccade_core.observations import Observation
from saccade_core.rules import RuleTable
from saccade_core.senses import events as senses


@dataclass(frozen=True)
class Topic:
    name: str
    payload: type  # its ROS type is the saccade_msgs message of the same name
    senders: tuple[str, ...]
    readers: tuple[str, ...]
    recorded: bool
    depth: int  # of its queues; 1 for a state, of which only the latest matters

    @property
    def ros_type(self) -> str:
        return f"saccade_msgs/msg/{self.payload.__name__}"


def _row(name: str, payload: type, senders: str, readers: str, depth: int = 256) -> Topic:
    def nodes(names: str) -> tuple[str, ...]:
        return NODES if names == "all" else tuple(names.split())

    recorded = "recorder" in nodes(readers) and payload is not wiring.Page
    return Topic(name, payload, nodes(senders), nodes(readers), recorded, depth)


# A topic is recorded if the recorder reads it. Raw pixels, sound and the page's token never are.
_ROWS = (
    _row("run", wiring.Run, "capture", "all", 4),
    _row("ticks", attention.Tick, "capture",
         "perception senses glance focus actuator reflect web recorder"),
    _row("crops", wiring.Crops, "capture", "perception", 16),
    _row("views", wiring.Crops, "capture", "recognition", 16),
    _row("audio", wiring.Audio, "capture", "recognition senses"),
    _row("frames", attention.Frame, "capture", "glance focus reflect web recorder", 32),
    _row("previews", attention.Frame, "capture", "glance", 8),
    _row("snippets", attention.Frame, "capture", "recorder"),
    _row("footage", attention.Frame, "capture", "recorder", 64),
    _row("presses", wiring.Findings, "capture", "recorder", 1024),
    _row("states", wiring.Findings, "capture", "perception"),
    _row("findings", wiring.Findings, "recognition", "perception capture"),
    _row("observations", Observation, "perception", "rule_executor reflect recorder", 1024),
    _row("awaited", Observation, "perception", "actuator"),
    _row("rule_table", RuleTable, "rule_executor", "actuator glance reflect web recorder", 8),
    _row("holding", Holding, "rule_executor", "actuator"),
    _row("commands", Command, "rule_executor focus", "actuator recorder", 1024),
    _row("demands", wiring.Demand, "rule_executor actuator",
         "capture perception recognition actuator recorder", 8),
    _row("wakes", wiring.Wake, "rule_executor actuator focus", "capture", 1),
    _row("outcomes", Outcome, "actuator", "reflect web recorder", 1024),
    _row("results", Result, "actuator", "focus recorder"),
    _row("scans", Scan, "actuator", "rule_executor recorder"),
    _row("looks", wiring.Look, "actuator", "capture recorder"),
    _row("safety", wiring.Safety, "actuator", "web recorder", 1),
    _row("steering", senses.Steer, "actuator", "senses recorder"),
    _row("sense_plan", senses.SensePlan, "senses", "capture web recorder"),
    _row("reports", senses.Report, "capture", "senses", 1024),
    _row("rates", wiring.Findings, "capture", "senses", 1),
    _row("scenes", wiring.Scene, "capture", "senses", 32),
    _row("described", wiring.Findings, "senses", "capture"),
    _row("signals", senses.Signal, "senses", "glance focus reflect web recorder"),
    _row("speaking", wiring.Speaking, "actuator", "recognition senses recorder", 8),
    _row("interruptions", wiring.Interruption, "senses", "actuator recorder", 8),
    _row("attention", attention.Attention, "glance", "focus reflect web perception recorder", 8),
    _row("today", attention.Today, "glance", "focus reflect web recorder"),
    _row("model_requests", attention.ModelRequest, "glance focus reflect", "perception recorder"),
    _row("model_replies", attention.ModelReply, "glance focus reflect", "senses web recorder"),
    _row("bills", attention.ModelReply, "focus reflect", "glance"),  # from another host
    _row("shown", attention.Frame, "glance focus reflect", "recorder", 32),
    _row("recalls", attention.Recall, "focus reflect", "recorder"),
    _row("unchanged", attention.Unchanged, "glance", "recorder"),
    _row("unjudged", attention.Unjudged, "focus", "recorder", 64),
    _row("percepts", attention.Percept, "glance", "focus reflect web perception recorder"),
    _row("decisions", attention.Decision, "focus", "web recorder"),
    _row("utterances", attention.Utterance, "focus actuator",
         "actuator reflect web recorder", 64),
    _row("lessons", Lesson, "reflect", "recorder"),
    _row("reviews", Review, "reflect", "web recorder"),
    _row("carryover", Carryover, "rule_executor glance focus", "recorder"),
    _row("page", wiring.Page, "web", "recorder", 1),
    _row("warnings", wiring.Fault, "all", "web recorder"),
    _row("journal", wiring.Journal, "all", "recorder"),
    _row("status", wiring.Status, "all", "capture", 1),
)  # fmt: skip
TOPICS = {topic.name: topic for topic in _ROWS}

# These describe the traffic, and are no part of it: nothing waits for them to arrive.
BOOKKEEPING = frozenset({"journal", "status"})

# Within one process these are handed to that node by a call, and published after that.
DIRECT = {"crops": "perception", "states": "perception", "observations": "rule_executor"}

# What a node that joins a run under way is told of the past. An old command or tick would do harm.
STANDING = frozenset(
    {"run", "demands", "rule_table", "attention", "today", "sense_plan", "safety"}
    | {"frames", "holding", "scans", "speaking", "wakes"}
)

# Heavy, and of use to no node: a host that has joined a run records only its own.
KEPT_AT_HOME = frozenset({"snippets", "footage", "presses", "shown"})


def view_topic(source: str) -> str:
    """Where a source's frames appear as plain images, for rqt and other viewers."""
    return f"view/{source}/compressed"
