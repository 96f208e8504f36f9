"""Which topic each probe listens to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import Kind, Probe, Source, source_of, topic_of
from saccade_core.topic_probes import is_topic

NAMED_TOPIC = "gauges"


def written_topics(
    probes: Iterable[Probe], sources: tuple[Source, ...], warn: Callable[[str], None]
) -> dict[Probe, str]:
    """Of the probes that listen to one, before its namespace and remapping."""
    written = {}
    for probe in probes:
        topic = NAMED_TOPIC if probe.kind is Kind.NAMED else topic_of(probe)
        if probe.is_bare_silence and not source_of(probe, sources):
            topic = probe.source
        if is_topic(topic):
            written[probe] = topic
        elif is_mqtt(topic):
            warn(f"{topic} is read only by a running agent; its rules wait")
        elif topic:
            warn(f'"{topic}" cannot be the name of a ROS topic; its rules wait')
    return written


def by_topic(names: Mapping[Probe, str]) -> dict[str, list[Probe]]:
    probes = defaultdict(list)
    for probe, name in names.items():
        probes[name].append(probe)
    return probes
