"""The actuator's core: a gate, a scheduler and a record of what is held, behind `Actuation`."""

from saccade_core.acting.actuation import Actuation
from saccade_core.acting.outlets import Argument, Holds, Manner, Mismatch, Outlet
from saccade_core.acting.outputs import Finished, Look, Notice, Outcome, Output, Referred, Say
from saccade_core.acting.policy import Policy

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
