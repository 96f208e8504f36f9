"""Which of a robot's raw messages may show what a mask hides, and so may not be kept."""

import re
from collections.abc import Sequence

from saccade.bag.storage import Stream
from saccade.settings import Settings
from saccade.settings.sensor_specs import is_called, kind_of, written_topic
from saccade_core.observations import Source
from saccade_drivers.settings.privacy import Mask

_PICTURE_WORDS = ("image", "video", "ffmpeg", "theora", "rgbd")  # in the name of a type
_FIELDS_WITHIN_BYTES = 1024  # of a point cloud's start
# A driver with no namespace starts its names so: /rgb/image_raw beside /depth_to_rgb/image_raw.
_STREAM_NAME = re.compile(
    r"(aligned|color|compressed|depth|image|infra|ir|left|mono|points|rgbd?|right|stereo)(_|\d|$)"
)


class MaskGuard:
    """A camera publishes its picture on many topics: raw, compressed, as depth and as a coloured
    cloud. So a mask stands for all that may be its camera's, but for other sensors' own topics."""

    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        names = {Mask.parse(mask).sensor for mask in settings.masks}
        cameras = [it for it in sources if it.topics and it.pictured]
        self._everywhere = "" in names
        self._masked = {it.topics[0] for it in cameras for name in names if is_called(it, name)}
        self._masked |= {it for it in names if it.startswith("/")}  # a bag may lack that very one
        self._namespaces = set(map(_namespace_of, self._masked))
        for it in cameras:
            if names & {it.name, it.spec, kind_of(it.spec)}:  # as of a whole bag
                self._masked.update(it.topics)
        self._open = {it.topics[0] for it in cameras if written_topic(it)}

    def hides(self, stream: Stream, data: bytes) -> bool:
        if not (self._everywhere or self._masked) or not _is_picture(stream, data):
            return False
        if self._everywhere or stream.topic in self._masked:
            return True
        if stream.topic in self._open:
            return False
        own = _namespace_of(stream.topic)
        return not own or not self._namespaces.isdisjoint(("", own))


def _is_picture(stream: Stream, data: bytes) -> bool:
    kind = stream.ros_type.lower()
    if "pointcloud" in kind:
        return not kind.endswith("/pointcloud2") or b"rgb" in data[:_FIELDS_WITHIN_BYTES]
    return any(word in kind for word in _PICTURE_WORDS)


def _namespace_of(topic: str) -> str:
    """The outermost. Empty if the name does not tell which device it is of."""
    first, below, _ = topic.lstrip("/").partition("/")
    return first if below and not _STREAM_NAME.match(first) else ""
