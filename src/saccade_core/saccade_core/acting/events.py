"""What the actuator's core tells its node."""

from dataclasses import dataclass, field

from saccade_core.commands import Command, Origin, Scan
from saccade_core.effects import Effect


@dataclass(frozen=True, slots=True)
class Outcome:
    """The gate's answer: one for each command."""

    command: Command
    executed: bool
    reason: str  # empty if executed


@dataclass(frozen=True, slots=True)
class Finished:
    """One for each command, when its script ends, is refused or is cancelled."""

    command: Command
    error: str  # empty on success, and on a dry run
    replies: tuple[str, ...] = ()  # of its latest services and goals


@dataclass(frozen=True, slots=True)
class Look:
    """Wake Glance."""


@dataclass(frozen=True, slots=True)
class Say:
    text: str
    command: Command | None = field(default=None, compare=False)  # whose statement it is
    after_s: float = field(default=0.0, compare=False)  # that its script had taken, by design


@dataclass(frozen=True, slots=True)
class Referred:
    """An `S` or `?` statement, for another node to carry out."""

    verb: str
    clx: str  # in normal form, with its variables replaced
    origin: Origin


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning for the user."""

    text: str


Output = Effect | Outcome | Finished | Look | Say | Scan | Referred | Notice
