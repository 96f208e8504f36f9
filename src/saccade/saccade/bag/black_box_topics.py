"""Which of a robot's topics a black box keeps, and which of their messages a mask forbids."""

from collections.abc import Iterable, Sequence

from saccade.bag.storage import Stream
from saccade.settings import Settings
from saccade.settings.ros_names import full_name
from saccade.settings.sensor_specs import is_called
from saccade_core.observations import PICTURE_KINDS, Probe, Source, source_of, topic_of
from saccade_core.topic_probes import is_topic
from saccade_drivers.settings.privacy import Mask

TRANSFORMS = ("/tf", "/tf_static")
_PICTURE_WORDS = ("image", "video", "ffmpeg", "theora", "rgbd")  # in the name of a type
_FIELDS_WITHIN_BYTES = 1024  # of a point cloud's start


def kept_topics(
    probes: Iterable[Probe], sources: tuple[Source, ...], settings: Settings
) -> dict[str, str]:
    """Each one's full name, and how it was written. None for an agent that has no robot topic."""
    named = [_topic_of(probe, sources) for probe in probes]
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


class MaskGuard:
    """A camera publishes its picture on many topics: raw, compressed, as depth and as a coloured
    cloud. So once one is masked, only the cameras that are known to have no mask may be kept."""

    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        cameras = [it for it in sources if it.topics and it.pictured]
        called = [Mask.parse(mask).sensor for mask in settings.masks]
        masked = {it.spec for it in cameras for name in called if not name or is_called(it, name)}
        self._any_masked = bool(masked)
        self._open = {it.topics[0] for it in cameras if it.spec not in masked}
        self._open -= {it.topics[0] for it in cameras if it.spec in masked}

    def hides(self, stream: Stream, data: bytes) -> bool:
        if not self._any_masked or stream.topic in self._open:
            return False
        kind = stream.ros_type.lower()
        if "pointcloud" in kind:
            return not kind.endswith("/pointcloud2") or b"rgb" in data[:_FIELDS_WITHIN_BYTES]
        return any(word in kind for word in _PICTURE_WORDS)
