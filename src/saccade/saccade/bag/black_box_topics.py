"""Which of a robot's topics a black box keeps."""

from collections.abc import Iterable

from saccade.settings import Settings
from saccade.settings.ros_names import full_name
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import PICTURE_KINDS, Probe, Source, source_of, topic_of
from saccade_core.topic_probes import is_topic

TRANSFORMS = ("/tf", "/tf_static")


def kept_topics(
    probes: Iterable[Probe], sources: tuple[Source, ...], settings: Settings
) -> dict[str, str]:
    """Each one's full name, and how it was written. None for an agent that has no robot topic."""
    named = [_topic_of(probe, sources) for probe in probes if not is_mqtt(probe.source)]
    written = [it for it in (*named, settings.pose_topic, *settings.black_box_topics) if it]
    if written or any(source.topics for source in sources):
        written += TRANSFORMS
    return {name_of(it, settings): it for it in written if is_topic(it)}


def name_of(written: str, settings: Settings) -> str:
    """As capture, which reads it for the rules, resolves it."""
    return full_name(written, "capture", settings.namespace, settings.remap)


def _topic_of(probe: Probe, sources: tuple[Source, ...]) -> str:
    source = source_of(probe, sources)
    if probe.kind in PICTURE_KINDS and source and source.topics:
        return source.topics[0]
    if probe.is_bare_silence:
        return (*source.topics, "")[0] if source else probe.source
    return topic_of(probe)


def is_static_tf(topic: str) -> bool:
    return topic.endswith("/tf_static")
