"""Every setting, declared once. Each is a ROS parameter, a launch argument and a variable."""

from typing import Literal

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from saccade.settings.attention import AttentionSettings
from saccade.settings.demonstration import DemonstrationSettings
from saccade.settings.graph import GraphSettings
from saccade.settings.incidents import IncidentSettings
from saccade.settings.learning import LearningSettings
from saccade.settings.metrics import MetricsSettings
from saccade.settings.recording import RecordingSettings
from saccade.settings.ros_outputs import OutputSettings
from saccade.settings.search import SearchSettings
from saccade.settings.topic_senses import TopicSettings
from saccade.settings.web import PageSettings
from saccade_core.clx import VERBS, ClxError, parse_chord
from saccade_drivers.settings.controls import ControlSettings
from saccade_drivers.settings.models import ModelSettings
from saccade_drivers.settings.mqtt import MqttSettings
from saccade_drivers.settings.pictures import PictureSettings
from saccade_drivers.settings.privacy import PrivacySettings
from saccade_drivers.settings.providers import ProviderSettings
from saccade_drivers.settings.senses import SenseSettings
from saccade_drivers.settings.sound import SoundSettings
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.settings.vision import VisionSettings

# What `ros2 param set` can change in a running agent, and on which node.
LIVE = {
    **dict.fromkeys(("max_age_s", "max_commands_per_s", "pause_s", "tap_s"), "actuator"),
    **dict.fromkeys(("glance_fps", "glance_max_interval", "adaptive_cadence", "watch"), "glance"),
}


class Settings(
    MetricsSettings,
    PageSettings,
    RecordingSettings,
    SearchSettings,
    IncidentSettings,
    OutputSettings,
    TopicSettings,
    DemonstrationSettings,
    LearningSettings,
    PrivacySettings,
    SenseSettings,
    MqttSettings,
    SpeakerSettings,
    ProviderSettings,
    ModelSettings,
    AttentionSettings,
    ControlSettings,
    SoundSettings,
    VisionSettings,
    PictureSettings,
    GraphSettings,
):
    model_config = ConfigDict(defer_build=False)  # once, before the nodes are forked

    config_version: int = Field(1, ge=1, description="The format version of a config file.")

    sensor: list[str] = Field([], description="What to watch and hear, as sensor specs.")
    rules: str = Field("", description="A rule file, used beside the home's `rules/live.toml`.")
    speaker: list[str] = Field(["print"], description="Where utterances go.")
    home: str = Field("", description="Holds `rules/live.toml`, `memory/`, `bags/` and `tmp/`.")
    events: str = Field("", description="A file that gets each event as a line of JSON.")
    duration: float = Field(0.0, ge=0, description="Seconds after which the run ends; 0 is never.")
    lockstep: bool = Field(False, description="Run files in their own time, dropping nothing.")
    on_sensor_failure: Literal["retry", "end"] = Field(
        "retry", description="What a live sensor's failure does, once the run is under way."
    )
    script: str = Field("", description="CLX to run once at the start; the run ends with it.")
    namespace: str = Field("saccade", description="The ROS namespace of all nodes and topics.")
    transport: Literal["loopback", "system"] = Field(
        "loopback",
        description="`loopback` is closed unless a host is named; `system` is ROS as you set it.",
    )
    run_id: str = Field("", description="Names the run and its bag. Each start makes a new one.")

    jpeg_quality: int = Field(85, ge=1, le=100, description="Of the frames for models and the bag.")
    snippet_kb_per_s: float = Field(
        50.0, ge=0, description="Bag space for lossless crops of pixel gauges, for each sensor."
    )

    arm: bool = Field(False, description="Perform input commands, rather than log them.")
    model_input: bool = Field(False, description="Also perform the input commands of a model.")
    stop_hotkey: str = Field("c-a-esc", description="The chord that latches the stop.")
    pause_s: float = Field(
        1.5, ge=0, description="How long input commands wait after a person's; 0 is not at all."
    )
    max_age_s: float = Field(
        1.0,
        gt=0,
        description="An older command is refused. A message is late at this age, or at 0.5 s.",
    )
    max_commands_per_s: float = Field(100.0, gt=0, description="Input commands beyond are refused.")
    tap_s: float = Field(0.04, gt=0, le=1, description="How long a tap or click is held.")
    verbs: list[str] = Field([], description="If any, the only CLX verbs that may run.")
    outputs: list[str] = Field([], description="If any, the only devices: desktop, pad, midi, ros.")
    windows: list[str] = Field(
        [], description="If any, keys and mouse need an active window whose name has one of these."
    )

    @property
    def restarts_nodes(self) -> bool:
        """Lockstep promises to drop nothing, and a script must not run twice."""
        return self.use_respawn and not (self.lockstep or self.script)

    @field_validator("config_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > 1:
            raise ValueError("this release reads version 1: upgrade saccade")
        return version

    @field_validator("namespace")
    @classmethod
    def _check_namespace(cls, namespace: str) -> str:
        parts = namespace.strip("/").split("/")
        if not all(part.isascii() and part.isidentifier() for part in parts):
            raise ValueError(
                "a ROS name has letters, digits and _, and does not start with a digit"
            )
        return "/".join(parts)

    @field_validator("verbs", "outputs")
    @classmethod
    def _check_choices(cls, chosen: list[str], info: ValidationInfo) -> list[str]:
        known = sorted(VERBS) if info.field_name == "verbs" else ["desktop", "pad", "midi", "ros"]
        if not set(chosen) <= set(known):
            raise ValueError(f"choose from {', '.join(known)}")
        return chosen

    @field_validator("stop_hotkey")
    @classmethod
    def _check_hotkey(cls, chord: str) -> str:
        try:
            return parse_chord(chord)
        except ClxError as error:
            raise ValueError(error.cause) from None
