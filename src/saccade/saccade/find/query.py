"""What a search asks of each recording, and what comes back. Both cross between machines."""

from dataclasses import dataclass, field
from pathlib import Path

from saccade.find.recordings import Recording
from saccade.find.window import TimeWindow
from saccade.settings import Settings
from saccade_core.carryover import NamedNumber
from saccade_core.incidents import Pose
from saccade_core.rules import RuleFile


@dataclass(frozen=True)
class Query:
    settings: Settings  # with the watches
    rules: tuple[RuleFile, ...]
    window: TimeWindow
    clips: Path | None = None


@dataclass(slots=True)
class Finding:
    """An incident in a recording."""

    t: float  # from the recording's start
    text: str
    severity: str
    values: tuple[NamedNumber, ...]
    rule: str = ""
    watch: str = ""
    camera: str = ""  # the topic that a watch was met on
    pose: Pose | None = None
    bag: str = ""
    unix_ns: int | None = None  # None: the recording has no clock
    clip: str = ""


@dataclass
class RecordingResult:
    recording: Recording
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # for which it was not searched in whole
    outside: bool = False  # none of it lies between `--since` and `--until`
