"""Drives an `Actuation` in made-up time, as its node would."""

from saccade_core.acting import (
    Actuation,
    Argument,
    Finished,
    Holds,
    Manner,
    Outcome,
    Outlet,
    Policy,
)
from saccade_core.commands import Command, Origin
from saccade_core.effects import Effect

_SPEED = Argument("speed", Holds.NUMBER, -1, 1)
_WORDS = (
    Argument("words", Holds.TEXT, high=1000),
    Argument("gear", Holds.TEXT, high=9, choices=("fast",)),
)
OUTLETS = (
    Outlet("go", Manner.PUBLISH, "/go"),
    Outlet("drive", Manner.PUBLISH, "/drive", (_SPEED, *_WORDS)),
    Outlet("roll", Manner.DRIVE, "/cmd_vel", (_SPEED,)),
    Outlet("creep", Manner.DRIVE, "/cmd_vel", rests_at_zero=False),
    Outlet("light", Manner.CALL, "/light", (Argument("on", Holds.TRUTH),)),
    Outlet("dock", Manner.GOAL, "/dock", (Argument("bay", Holds.WHOLE, 1, 4),)),
)


class Rig:
    """Armed unless told otherwise. `log` holds every output, with its time."""

    def __init__(self, pointer=None, **policy):
        self.core = Actuation(
            Policy(**{"armed": True, "outlets": OUTLETS, **policy}), lambda: pointer
        )
        self.now = 100.0
        self.log = []

    def call(self, method, *arguments, **more):
        outputs = getattr(self.core, method)(*arguments, self.now, **more)
        self.log += [(round(self.now - 100, 6), output) for output in outputs]
        return outputs

    def submit(self, clx, origin=Origin.USER, by_input=False, age_s=0.0, rule=""):
        outputs = self.call("submit", Command(self.now, clx, origin, rule, by_input), age_s=age_s)
        (outcome,) = (output for output in outputs if isinstance(output, Outcome))
        return outcome

    def wait(self, seconds):
        end = self.now + seconds
        while self.core.due is not None and self.core.due <= end:
            assert self.core.due > self.now, "the node would spin"
            self.now = self.core.due
            self.call("advance")
        self.now = end

    def timed(self, kind=Effect):
        return [(t, output) for t, output in self.log if isinstance(output, kind)]

    def all(self, kind=Effect):
        return [output for _, output in self.timed(kind)]

    @property
    def errors(self):
        return [finished.error for finished in self.all(Finished)]
