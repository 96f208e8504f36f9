"""Which firings of the rules are incidents, and what each says."""

import math
from collections.abc import Callable

from saccade.find.query import Finding
from saccade_core import clx
from saccade_core.clx.statements import SayStatement
from saccade_core.commands import Command
from saccade_core.incidents import Pose
from saccade_core.rules.definitions import Table

PAUSE_S = 1.0  # that ends a spell of repeats, unless the rule's own beat is slower
BEAT_SLACK = 1.5


class Firings:
    """A rule with a `v` gives an incident each time, as it does live. Any other gives one too, but
    if it repeats, only the first of each spell does: a guard fires fifty times a second."""

    def __init__(self, table: Table, pose_at: Callable[[float], Pose | None]) -> None:
        self._pose_at = pose_at
        self.findings: list[Finding] = []
        self._fired_t: dict[str, float] = {}
        self._pauses_s = {
            it.name: max(PAUSE_S, BEAT_SLACK * max(it.repeat_s, it.cooldown_s))
            for it in table.enabled_rules
            if (it.repeat_s or it.repeats_each_reading)
            and "v" not in clx.verbs(it.action.script, into_scans=False)
        }

    def take(self, command: Command) -> None:
        if command.shadow:
            return
        before_t = self._fired_t.get(command.rule, -math.inf)
        self._fired_t[command.rule] = command.t
        if command.t - before_t < self._pauses_s.get(command.rule, 0.0):
            return
        statements = clx.walk(clx.parse(command.clx), into_scans=False)
        said = [str(it.text) for it in statements if isinstance(it, SayStatement)]
        pose = self._pose_at(command.t)
        self.findings += (
            Finding(command.t, text, command.severity, command.values, command.rule, pose=pose)
            for text in said or [command.clx]
        )
