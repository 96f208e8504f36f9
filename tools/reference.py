"""Writes the reference pages, the launch arguments and the SROS2 policy from the product's tables.

Run `bin/saccade exec python -m tools.reference docs` after changing a setting or a topic.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import yaml

from saccade.cli.launched import OWN_ARGUMENTS
from saccade.graph.topics import PUBLIC, TOPICS
from saccade.settings import Settings
from saccade.settings.nodes import NODES
from saccade_drivers.settings import Section
from tools.security_policy import policy

GENERATED = "<!-- Written by `python -m tools.reference docs`. -->"

SETTINGS = """\
# Settings

Each setting is a key of the config file, a launch argument (`glance_fps:=2`), a variable
(`SACCADE_GLANCE_FPS=2`) and a ROS parameter of the nodes that read it.
[Running an agent](running.md#settings) says which of these wins, and how to write a list. API keys,
tokens and passwords are not settings: they come only from the environment or the home's `.env`.
"""

TOPIC_TABLE = """\
# Topics and services

Names are relative to the namespace, `/saccade` by default. Each message's fields are described in
its file under `msg/`.

## Public

Other programs may rely on these. A message's header has the capture time and the sensor's
`frame_id`. If the sensor is a topic, both come from the incoming message. Otherwise they are the
time on ROS's clock and the sensor's name.

| Name | Type | What it is |
|---|---|---|
| `gauges` (in) | `saccade_msgs/Gauge` | Another node's value for a gauge that a rule names |
| `view/SOURCE/compressed` | `sensor_msgs/CompressedImage` | Each sensor's picture, for rqt |
| `detections` | `vision_msgs/Detection2DArray` | [Objects](recognition.md#the-detections-topic) |
| | or `saccade_msgs/Detections` | The same, where `vision_msgs` is not installed |
| `signals` | `saccade_msgs/Signal` | The lines of the signal stream, whole and in their parts |
| `results` | `saccade_msgs/Result` | How each script of `do`, or of a goal, has ended |
| `alerts` | `saccade_msgs/Incident` | Each [incident](../guides/incidents.md#for-other-nodes) |
| `markers` | `visualization_msgs/MarkerArray` | The latest incidents, where they happened |
| `gauge/NAME` | `saccade_msgs/Gauge` | Each gauge of the rules, for plotting |
| `joy` | `sensor_msgs/Joy` | The gamepad of `p` commands; at 20 Hz while anything is held |
| `speech` | `std_msgs/String` | What the `ros` speaker says |
| `replay/NAME` | As `NAME` below | What a replay beside `ros2 bag play` recomputes |
| `/diagnostics` | `diagnostic_msgs/DiagnosticArray` | Each node's state and drops, at 1 Hz |
| `/rosout` | `rcl_interfaces/Log` | Each node's warnings and errors |
| `stop`, `resume`, `arm` | `std_srvs/Trigger` | Stop; clear the stop; clear it and arm |
| `do` | `saccade_msgs/Do` | Submit a script; its result comes on `results` |
| `query` | `saccade_msgs/Query` | Ask the senses, with `?` statements |

## Internal

These may change in any release. Those whose names start with `_` are plumbing, which rqt and
`ros2 topic list` hide; `--include-hidden-topics` lists them.

All are reliable and transient-local, as `signals` and `results` are. A full queue drops its oldest
message, so a sender never waits. Each message carries its run id, and a node drops those of any
other run.

Beside them, `_health` (`diagnostic_msgs/DiagnosticArray`) has each node's sensors and models,
while the actuator has a speaker to tell of [outages](speakers.md#outages).
"""


def _table(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    names = list(heads)
    lines = [names, ["---"] * len(names), *rows]
    cells = ([str(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def settings_page() -> str:
    parts = [GENERATED + "\n" + SETTINGS]
    sections = [it for it in reversed(Settings.__mro__) if issubclass(it, Section)]
    listed = {"run_id"}
    for section in (sections[-1], *sections[:-1]):
        own = [name for name in vars(section).get("__annotations__", {}) if name not in listed]
        listed.update(own)
        fields = {
            name: Settings.model_fields[name] for name in own if name in Settings.model_fields
        }
        rows = [(f"`{k}`", f"`{json.dumps(v.default)}`", v.description) for k, v in fields.items()]
        if rows:
            title = section.__name__.removesuffix("Settings") or "The run"
            parts.append(f"## {title}\n\n{_table(('Setting', 'Default', 'Meaning'), rows)}")
    return "\n".join(parts)


def topics_page() -> str:
    def nodes(names: tuple[str, ...]) -> str:
        return "all" if names == NODES else ", ".join(it for it in names if it != "recorder")

    rows = [
        (
            f"`{it.ros_name}`",
            f"`{it.payload.__name__}`",
            nodes(it.senders),
            nodes(it.readers),
            f"{it.depth_per_sensor} a sensor, up to {it.depth}"
            if it.depth_per_sensor
            else it.depth,
            "yes" if it.recorded else "no",
        )
        for it in TOPICS.values()
        if it.name not in PUBLIC
    ]
    table = _table(("Topic", "Type", "From", "To", "Queue", "Recorded"), rows)
    return f"{GENERATED}\n{TOPIC_TABLE}\n{table}"


def argument_table() -> str:
    """For the launch file, which cannot import the settings."""
    settings = {
        name: f"{field.description} Unless set elsewhere: {json.dumps(field.default)}"
        for name, field in Settings.model_fields.items()
        if name != "run_id"
    }
    table = yaml.safe_dump(
        OWN_ARGUMENTS | dict(sorted(settings.items())), sort_keys=False, width=999
    )
    return f"# Written by `python -m tools.reference docs`.\n{table}"


PAGES = {
    "../launch/arguments.yaml": argument_table,
    "reference/settings.md": settings_page,
    "reference/topics.md": topics_page,
    "../config/sros2_policy.xml": policy,
}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(sys.argv[1], file).write_text(page())
