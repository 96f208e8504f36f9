"""How each node and sensor is doing, from /diagnostics."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from saccade.settings.nodes import NODES
from saccade.web.routing import Json
from saccade.web.run_state import RunState

SILENT_AFTER_S = 5.0  # each node reports every second, and each live sensor sooner


class Diagnosis(NamedTuple):
    heard_at: float  # on the monotonic clock
    warning: str
    values: Mapping[str, str]


def nodes(expected: Collection[str], heard: Mapping[str, Diagnosis], now: float) -> list[Json]:
    def told(name: str) -> Json:
        if not (last := heard.get(name)):
            return {"name": name, "tone": "", "state": "not heard from yet", "values": {}}
        if (age_s := now - last.heard_at) > SILENT_AFTER_S:
            tone, state = "bad", f"silent for {age_s:.0f} s"
        else:
            tone, state = ("warn", last.warning) if last.warning else ("good", "ok")
        return {"name": name, "tone": tone, "state": state, "values": last.values}

    return [told(name) for name in NODES if name in expected]


def sensor(name: str, run_state: RunState, capture: Diagnosis | None, now: float) -> Json:
    age = capture and capture.values.get(f"{name} data age, s")
    if not (capture and age):
        return {"tone": "", "state": "starting"}
    if (age_s := float(age) + now - capture.heard_at) > SILENT_AFTER_S:
        return {"tone": "bad", "state": f"no data for {age_s:.0f} s"}
    if (frame := run_state.frame_buffer.latest.get(name)) and frame.blank:
        return {"tone": "bad", "state": "no picture"}
    return {"tone": "good", "state": "live"}
