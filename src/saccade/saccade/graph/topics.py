"""The topic table. Nodes, the recorder, replay and the docs are all driven by it."""

from dataclasses import dataclass, replace
from functools import cached_property

from saccade.graph import messages as wiring
from saccade.settings.nodes import NODES
from saccade_core.acting import Outcome
from saccade_core.attention import events as attention
from saccade_core.carryover import Carryover
from saccade_core.commands import Command, Holding, Result, Scan
from saccade_core.incidents import Incident
from saccade_core.learning.events import Lesson, Review
from saccade_core.observations import Observation
from saccade_core.rules import RuleTable
from saccade_core.senses import events as senses


@dataclass(frozen=True)
class Topic:
    ros_name: str  # relative to the namespace. With a leading `_`, ROS's tools hide it
    payload: type  # its ROS type is the saccade_msgs message of the same name
    senders: tuple[str, ...]
    readers: tuple[str, ...]
    recorded: bool
    depth: int  # of its queues; 1 for a state, of which only the latest matters
    depth_per_sensor: int = 0  # shortens the sender's queue, whose copies are kept for good

    @cached_property
    def name(self) -> str:
        """What the code, the journal and the statuses call it."""
        return self.ros_name.removeprefix("_")

    @property
    def hidden(self) -> bool:
        return self.ros_name != self.name

    @property
    def ros_type(self) -> str:
        return f"saccade_msgs/msg/{self.payload.__name__}"

    def sender_depth(self, sensors: int) -> int:
        return min(self.depth, self.depth_per_sensor * max(1, sensors) or self.depth)


def _row(ros_name: str, payload: type, senders: str, readers: str, depth: int = 256) -> Topic:
    def nodes(names: str) -> tuple[str, ...]:
        return NODES if names == "all" else tuple(names.split())

    recorded = "recorder" in nodes(readers) and payload is not wiring.Page
    return Topic(ros_name, payload, nodes(senders), nodes(readers), recorded, depth)


# A topic is recorded if the recorder reads it. Raw pixels, sound and the page's token never are.
_ROWS = (
    # From sensor to action. These are what rqt shows, and none of them points back.
    _row("crops", wiring.Crops, "capture", "perception", 16),
    _row("readings", wiring.Readings, "capture", "perception"),
    _row("views", wiring.Crops, "capture", "recognition", 16),
    _row("audio", wiring.Audio, "capture", "recognition senses"),
    # A whole raw picture. Each waits for its sensor's last, but for those that a query asks for.
    replace(_row("scenes", wiring.Scene, "capture", "senses", 32), depth_per_sensor=4),
    _row("reports", senses.Report, "capture", "senses", 1024),
    _row("frames", attention.Frame, "capture", "glance focus reflect web recorder", 32),
    _row("recognitions", wiring.Readings, "recognition", "perception"),
    _row("observations", Observation, "perception", "rule_executor reflect recorder", 1024),
    _row("signals", senses.Signal, "senses", "glance focus reflect web recorder"),
    _row("percepts", attention.Percept, "glance", "focus reflect web recorder"),
    _row("decisions", attention.Decision, "focus", "recorder"),
    _row("utterances", attention.Utterance, "focus", "actuator reflect web recorder", 64),
    _row("commands", Command, "rule_executor focus", "actuator recorder", 1024),
    _row("results", Result, "actuator", "recorder"),
    _row("alerts", Incident, "actuator", "recorder", 64),

    # The run: its clock, life cycle and record.
    _row("_run", wiring.Run, "capture", "all", 4),
    _row("_ticks", attention.Tick, "capture",
         "perception senses glance focus actuator reflect web recorder"),
    _row("_recording_clock", attention.Tick, "capture", "actuator recorder"),
    _row("_wakes", wiring.Wake, "rule_executor actuator focus", "capture", 1),
    _row("_status", wiring.Status, "all", "capture", 1),
    _row("_warnings", wiring.Fault, "all", "recorder"),
    _row("_journal", wiring.Journal, "all", "recorder"),
    _row("_carryover", Carryover, "rule_executor glance focus", "recorder"),
    _row("_page", wiring.Page, "web", "recorder", 1),

    # What the sensors and perceivers are asked for, and what else they give.
    _row("_demands", wiring.Demand, "rule_executor actuator",
         "capture perception recognition actuator recorder", 8),
    _row("_looks", wiring.Look, "actuator", "capture recorder"),
    _row("_views_done", wiring.ViewDone, "recognition", "capture"),
    _row("_awaited", Observation, "perception", "actuator"),
    _row("_previews", attention.Frame, "capture", "glance", 8),
    _row("_snippets", attention.Frame, "capture", "recorder"),
    _row("_footage", attention.Frame, "capture", "recorder", 64),
    _row("_poses", wiring.Circumstances, "capture", "recorder", 64),  # by each frame's digest
    _row("_presses", wiring.Readings, "capture", "recorder", 1024),

    # Rules and the gate.
    _row("_rule_table", RuleTable, "rule_executor", "actuator glance reflect web recorder", 8),
    _row("_holding", Holding, "rule_executor", "actuator"),
    _row("_scans", Scan, "actuator", "rule_executor recorder"),
    _row("_outcomes", Outcome, "actuator", "reflect web recorder", 1024),
    _row("_goal_results", Result, "actuator", "focus recorder"),
    _row("_rule_utterances", attention.Utterance, "actuator", "reflect web recorder", 64),
    _row("_inquiries", wiring.Inquiry, "actuator", "capture", 1024),
    _row("_circumstances", wiring.Circumstances, "capture", "actuator", 64),
    _row("_live_names", wiring.LiveNames, "actuator", "recorder", 1),
    _row("_safety", wiring.Safety, "actuator", "web recorder", 1),

    # Steering the signal stream.
    _row("_steering", senses.Steer, "actuator", "senses recorder"),
    _row("_sense_plan", senses.SensePlan, "senses", "capture web recorder"),
    _row("_scenes_done", wiring.SceneDone, "senses", "capture"),
    _row("_frame_rate", wiring.FrameRate, "capture", "senses", 1),
    _row("_speaking", wiring.Speaking, "actuator", "recognition senses recorder", 8),
    _row("_interruptions", wiring.Interruption, "senses", "actuator recorder", 8),

    # The model tiers.
    _row("_attention", attention.Attention, "glance", "focus reflect web recorder", 8),
    _row("_today", attention.Today, "glance", "focus reflect web recorder"),
    _row("_glanced", wiring.Glanced, "glance", "perception"),
    _row("_watch_states", wiring.WatchStates, "glance", "perception"),
    _row("_model_requests", attention.ModelRequest, "glance focus reflect", "recorder"),
    _row("_model_replies", attention.ModelReply, "glance focus reflect", "senses web recorder"),
    _row("_bills", attention.ModelReply, "focus reflect", "glance"),  # from another host
    _row("_shown", attention.Frame, "glance focus reflect", "recorder", 32),
    _row("_recalls", attention.Recall, "focus reflect", "recorder"),
    _row("_unchanged", attention.Unchanged, "glance", "recorder"),
    _row("_unjudged", attention.Unjudged, "focus", "recorder", 64),
    _row("_lessons", Lesson, "reflect", "recorder"),
    _row("_reviews", Review, "reflect", "web recorder"),
)  # fmt: skip
TOPICS = {topic.name: topic for topic in _ROWS}

# Other programs may rely on these. The rest of the table is internal.
PUBLIC = frozenset({"signals", "results", "alerts"})

# These describe the traffic, and are no part of it: nothing waits for them to arrive.
BOOKKEEPING = frozenset({"journal", "status"})

# Within one process these are handed to that node by a call, and published after that.
DIRECT = {"crops": "perception", "readings": "perception", "observations": "rule_executor"}

# What a node that joins a run under way is told of the past. An old command or tick would do harm.
STANDING = frozenset(
    {"run", "demands", "rule_table", "attention", "today", "sense_plan", "safety"}
    | {"frames", "holding", "scans", "speaking", "wakes"}
)

# Heavy, and of use to no node: a host that has joined a run records only its own.
KEPT_AT_HOME = frozenset({"snippets", "footage", "presses", "shown"})

DETECTIONS = "detections"  # public, and not in the table: its type depends on what is installed

MARKERS_TOPIC = "markers"
GAUGE_TOPICS = "gauge/"  # and each one's name
LOG_FILE = "saccade/ros/rosout.py"  # the `file` of an agent's own lines on /rosout


def view_topic(source: str) -> str:
    """Where a source's frames appear as plain images, for rqt and other viewers."""
    return f"view/{source}/compressed"
