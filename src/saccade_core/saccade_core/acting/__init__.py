"""The actuator's core: a gate, a scheduler and a record of what is held, behind `Actuation`."""

from saccade_core.acting.actuation import Actuation
from saccade_core.acting.events import Finished, Look, Notice, Outcome, Output, Referred, Say
from saccade_core.acting.policy import Policy
from saccade_core.acting.ros_outputs import Argument, Holds, Manner, Mismatch, Outlet

__all__ = [
    "Actuation",
    "Argument",
    "Finished",
    "Holds",
    "Look",
    "Manner",
    "Mismatch",
    "Notice",
    "Outcome",
    "Outlet",
    "Output",
    "Policy",
    "Referred",
    "Say",
]
