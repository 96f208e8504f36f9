"""Keeps an assistant's rule from reading, as a field of a topic, what is masked or local-only."""

from collections.abc import Iterable

from saccade.bag.black_box_topics import name_of
from saccade.graph.topics import DETECTIONS, MARKERS_TOPIC, TOPICS
from saccade.settings import Settings
from saccade_core.mqtt_probes import MQTT, is_mqtt
from saccade_core.observations import Kind
from saccade_core.rules import Rule
from saccade_core.topic_probes import DIAGNOSTICS_TOPIC, LOG_TOPIC, FieldTest, parse_field

# In the agent's namespace, the first names of the topics that may tell of any of its sensors.
_OWN = {*(it.ros_name for it in TOPICS.values()), DETECTIONS, MARKERS_TOPIC}
_OWN |= {"view", "gauge", "speech", "joy"}


def refuse_side_channels(rules: Iterable[Rule], settings: Settings) -> None:
    """Raises `BadInput`."""
    for gauge in (it for rule in rules for it in rule.measured if it.probe.kind is Kind.TOPIC):
        probe = gauge.probe
        if (settings.local_only or settings.masks) and _is_the_agents(probe.source, settings):
            raise gauge.place.error(
                f"the agent itself publishes on {probe.source}, and may tell there of a local-only "
                "sensor, or of what was masked later: read the robot's own topic"
            )
        # A topic's type is not known beforehand, so this holds for all of them.
        if settings.masks and not is_mqtt(probe.source) and _indexes_data(probe.text):
            raise gauge.place.error(
                "while the user has set a mask, a gauge may not index a field `data`, which could "
                "be the pixels under it: measure a picture with `color`, `dark` or `change`"
            )


def _is_the_agents(source: str, settings: Settings) -> bool:
    if is_mqtt(source):
        return source.removeprefix(MQTT).startswith(f"{settings.mqtt_topic or 'saccade'}/")
    topic = name_of(source, settings)
    first = topic.removeprefix(f"/{settings.namespace}/").partition("/")[0]
    return first in _OWN or topic in (LOG_TOPIC, DIAGNOSTICS_TOPIC)


def _indexes_data(text: str) -> bool:
    return "data" in parse_field(FieldTest.parse(text).field).steps[:-1]
