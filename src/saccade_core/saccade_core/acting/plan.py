"""A command's script, with what the gate needs to know about it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from saccade_core import clx
from saccade_core.acting.ros_outputs import Outlets, ros_statements
from saccade_core.clx import statements as st

_MAX_PLAIN_RELEASES = 16
# As a guard sends it, with other numbers each time. The parser would take as long as the gate.
_LONE_ROS = re.compile(r"ros ([a-z]\w{0,63})((?: -?\d{1,9}(?:\.\d{1,17})?){1,16})", re.ASCII)
_ROS = frozenset({"ros"})


@dataclass(frozen=True, slots=True)
class ScriptPlan:
    script: clx.Script
    verbs: frozenset[str]
    devices: frozenset[str]
    own_devices: frozenset[str]  # less scan bodies, whose firings come to the gate themselves
    ros: tuple[st.RosStatement, ...]
    may_only_release: bool  # it is short, and all but its `ros` statements are releases

    def only_releases(self, outlets: Outlets) -> bool:
        return self.may_only_release and all(
            it.name in outlets and outlets[it.name].halts(it.values) for it in self.ros
        )


@lru_cache(maxsize=256)  # a rule sends the same text again and again
def plan_of(text: str) -> ScriptPlan:
    if lone := _LONE_ROS.fullmatch(text):
        ros = (st.RosStatement(lone[1], tuple(float(it) + 0.0 for it in lone[2].split())),)
        return ScriptPlan(ros, _ROS, _ROS, _ROS, ros, True)
    script = clx.parse(text)
    return ScriptPlan(
        script,
        clx.verbs(script),
        clx.devices(script),
        clx.devices(script, into_scans=False),
        ros_statements(script),
        0 < len(script) <= _MAX_PLAIN_RELEASES and all(map(_may_release, script)),
    )


def _may_release(statement: clx.Statement) -> bool:
    match statement:
        case st.KeyStatement(stroke) | st.ClickStatement(stroke) | st.PadButtonStatement(stroke):
            return stroke is st.Stroke.UP
        case st.PadAxisStatement(_, values, None):
            return not any(values)
        case st.MidiStatement(_, "o") | st.RosStatement():
            return True
    return False
