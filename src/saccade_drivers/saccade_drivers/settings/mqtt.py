"""Settings of MQTT. The broker's address and login are secrets, and so no settings."""

from pydantic import Field, field_validator

from saccade_core.errors import BadInput
from saccade_core.mqtt_probes import check_topic
from saccade_drivers.settings import Section


class MqttSettings(Section):
    mqtt_topic: str = Field(
        default="",
        description="What the `mqtt` speaker's topics start with; empty: `saccade/` and the agent.",
    )
    mqtt_discovery: str = Field(
        default="homeassistant",
        min_length=1,
        description="Home Assistant's discovery prefix, or `off`.",
    )
    mqtt_ca_file: str = Field(
        default="", description="For `mqtts://`, the broker's authority; empty: the system's."
    )

    @field_validator("mqtt_topic", "mqtt_discovery")
    @classmethod
    def _check_mqtt_topic(cls, topic: str) -> str:
        try:
            check_topic(topic)
        except BadInput as error:
            raise ValueError(str(error)) from None
        return topic.strip().rstrip("/")
