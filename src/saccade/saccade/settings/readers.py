"""Which settings each node reads, and so declares as its parameters."""

from saccade.settings import Settings
from saccade.settings.attention import AttentionSettings
from saccade.settings.demonstration import DemonstrationSettings
from saccade.settings.learning import LearningSettings
from saccade.settings.nodes import EVERY_HOST
from saccade.settings.topic_senses import TopicSettings
from saccade_drivers.settings import Section
from saccade_drivers.settings.models import ModelSettings
from saccade_drivers.settings.mqtt import MqttSettings
from saccade_drivers.settings.pictures import PictureSettings
from saccade_drivers.settings.privacy import PrivacySettings
from saccade_drivers.settings.providers import ProviderSettings
from saccade_drivers.settings.senses import SenseSettings
from saccade_drivers.settings.sound import SoundSettings
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.settings.vision import VisionSettings

_EVERY_NODE = "home lockstep namespace nodes run_id script use_sim_time web"
_BACKENDS = "glance_backend glance_model focus_backend focus_model"
_MODEL_CALLS = (
    *(ProviderSettings, ModelSettings, _BACKENDS),
    "calls_per_minute daily_token_cap glance_max_dim jpeg_quality local_only",
)
_EXAMPLES = (VisionSettings, "sensor masks")

# Whole sections, and single names.
_READS: dict[str, tuple[type[Section] | str, ...]] = {
    "capture": (
        *(PictureSettings, TopicSettings, PrivacySettings, DemonstrationSettings),
        "sensor duration on_sensor_failure transport jpeg_quality snippet_kb_per_s",
        "glance_backend glance_model glance_max_dim frozen_after_s max_age_s",
        "mic_index midi_api pad_dead_zone pad_trigger_threshold pose_topic mqtt_ca_file",
    ),
    "perception": (),
    "rule_executor": ("rules ros_outputs",),
    "actuator": (
        SpeakerSettings,
        MqttSettings,
        "speaker arm arm_on_open_network model_input stop_hotkey pause_s max_age_s tap_s",
        "max_commands_per_s verbs outputs windows ros_outputs midi_api midi_port transport peers",
        "agent_name",
    ),
    "recognition": (*_EXAMPLES, SoundSettings, "rules"),
    "senses": (
        SenseSettings,
        VisionSettings,
        SoundSettings,
        _BACKENDS,
        "events verbs nice speaker",
    ),
    "glance": (
        *(*_MODEL_CALLS, AttentionSettings, LearningSettings, *_EXAMPLES),
        "ros_outputs verbs demonstrate",
    ),
    "focus": (*_MODEL_CALLS, *_EXAMPLES),
    "reflect": (*_MODEL_CALLS, "reflect_backend reflect_model rules"),
    "web": ("web_hosts watch token_budget rules",),
    EVERY_HOST: (Settings,),  # it stores them all in the bag
}


def settings_read_by(node: str) -> frozenset[str]:
    parts = (_EVERY_NODE, *_READS[node])
    return frozenset(
        name for it in parts for name in (it.split() if isinstance(it, str) else it.model_fields)
    )
