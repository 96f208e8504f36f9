"""Commands, on their way from whoever decided them to the actuator."""

from dataclasses import dataclass, field
from enum import StrEnum

from saccade_core.carryover import NamedNumber
from saccade_core.observations import NO_HEADER, Header


class Origin(StrEnum):
    USER = "user"
    LEARNED = "learned"
    FOCUS = "focus"
    CLI = "cli"


@dataclass(frozen=True, slots=True)
class Command:
    """One firing."""

    t: float  # of the observation that caused it
    clx: str  # filled in, in normal form
    origin: Origin
    rule: str = ""  # its id, else its position from 1
    by_input: bool = False  # the person's own key, button or note triggered it
    shadow: bool = False  # of a learned rule on probation: logged, and never performed
    # Only a rule that speaks has these. They describe its incident, and decide nothing.
    severity: str = field(default="", compare=False)
    values: tuple[NamedNumber, ...] = field(default=(), compare=False)  # of gauges and windows
    trigger: str = field(default="", compare=False)  # in words
    camera: str = field(default="", compare=False)  # the source whose pictures it reads


@dataclass(frozen=True, slots=True)
class RuleHold:
    """How one rule with a `ros` statement stands."""

    name: str
    priority: int = 0
    holds: bool = False  # it has fired, and its trigger has not ended since
    unknown: bool = False  # a gauge is unknown, and no other makes its trigger false
    zeroes: tuple[str, ...] = ()  # the velocity outputs that it holds at zero


@dataclass(frozen=True, slots=True)
class Holding:
    """What the actuator needs to settle which rule gets a velocity. It precedes the commands."""

    t: float = 0.0
    rules: tuple[RuleHold, ...] = ()  # those that hold, are unknown, or have only just fired


@dataclass(frozen=True, slots=True)
class Scan:
    """Starts the temporary rule of a `scan` statement, or replaces the one with that id."""

    id: str
    clx: str  # the whole statement, in normal form; empty stops it, and id "all" stops every one
    origin: Origin  # of the script that asked


@dataclass(frozen=True, slots=True)
class Result:
    """What came of a command, once its script has ended."""

    command: Command
    executed: bool
    reason: str = ""  # why not
    error: str = ""  # what cut it short
    replies: tuple[str, ...] = ()  # of its ROS services and action goals
    header: Header = NO_HEADER  # its stamp is the command's time
