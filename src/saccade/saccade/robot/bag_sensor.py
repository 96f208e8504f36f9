"""Any bag, of ROS 2 or ROS 1, as a sensor: `bag:PATH`."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from saccade.bag.storage import ROS_1_FORM, Stored, Stream
from saccade.bag.storage.folder import WANTED, BagFolder, unpacked
from saccade.robot.camera import CAMERA_TYPES, IMAGE_TYPES, Camera
from saccade.robot.message_types import Decoder, in_ros_2
from saccade.robot.own_reports import OwnReports
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.summaries import LOG, NAMED, told
from saccade.robot.thinned_views import ThinnedViews
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.timeline import DATES_NS, Broken, Placed, Stamped, play, telling
from saccade_drivers.sensors import Alive, Break, Message, Sample

# These tell of ROS, of the recorder or of an earlier run, and nothing of the robot.
_MACHINERY = (
    "rosgraph_msgs/msg/Clock",
    "rcl_interfaces/msg/ParameterEvent",
    "rosbag2_interfaces/",
    "saccade_msgs/",
)
_READABLE = ("cdr", ROS_1_FORM)
_STAMP = attrgetter("stream.topic", "log_ns")
_UNREAD: Any = object()

log = logging.getLogger(__name__)


class _Topic(NamedTuple):
    kind: str
    latched: bool
    decode: Callable[[bytes], Any]
    from_ns: float  # the stamp from which it is read


class Decoding:
    """A message that is decoded once, when it is first asked for."""

    __slots__ = ("_decode", "_message", "data")

    def __init__(self, decode: Callable[[bytes], Any], data: bytes) -> None:
        self._decode, self.data, self._message = decode, data, _UNREAD

    def __call__(self) -> Any:
        if self._message is _UNREAD:
            self._message = self._decode(self.data)
        return self._message


def _silence_rosbag2() -> None:
    """Its faults are told in our words. Where ROS lacks it, rclpy need not be loaded."""
    with suppress(ImportError):
        import_module("rosbag2_py")
        from rclpy.logging import LoggingSeverity, set_logger_level

        for logger in ("rosbag2_storage", "rosbag2_storage_mcap", "rosbag2_cpp"):
            set_logger_level(logger, LoggingSeverity.FATAL)


class BagSensor(RosSensor):
    live = False

    def __init__(self, argument: str, settings: Settings, *, pictures: bool = True) -> None:
        """Without `pictures` it has no cameras, and opens no image to learn their sizes."""
        if not argument:
            raise BadInput(f'the sensor "bag" needs a path, as in bag:my_recording: {WANTED}')
        self._settings = settings
        path = Path(os.path.expanduser(argument))  # noqa: PTH111 - pathlib's raises on "~draft"
        _silence_rosbag2()
        self._bag = BagFolder(path, Path(settings.home, "tmp") if settings.home else None)
        self._decoders: dict[str, Callable[[bytes], Any]] = {}
        self._from_ns: Mapping[str, int] | None = None
        self._lines = True
        # From each of these times on, the stamp that time 0 would have. It changes at a jump.
        self.origins: dict[float, int] = {}
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._choose_topics(pictures)
            self._views = ThinnedViews(path, (it.topic for it in self.cameras))
            on_failure.pop_all()

    @property
    def counts(self) -> dict[str, int]:
        return {name: self._bag.counts[name] for name in self._bag.topics}

    @property
    def data_topics(self) -> frozenset[str]:
        """Less those that every recording has, and whose messages never stand for one another."""
        topics = (it for it in self._bag.topics.values() if self._bag.counts[it.topic])
        return frozenset(
            it.topic
            for it in topics
            if not in_ros_2(it.ros_type).startswith((*_MACHINERY, LOG)) or it.ros_type == NAMED
        )

    def _choose_topics(self, pictures: bool) -> None:
        bag, patterns = self._bag, self._settings.bag_topics
        if not (names := sorted(name for name in bag.topics if bag.counts[name])):
            raise BadInput(f"{bag.path} holds no messages")
        for name in [name for name in names if bag.topics[name].serialization not in _READABLE]:
            log.warning("%s of %s is skipped: only CDR and ROS 1 are read", name, bag.path)
            names.remove(name)
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for name in names):
                log.warning('bag_topics has "%s", which matches no topic of %s', pattern, bag.path)
        if patterns:
            names = [name for name in names if any(fnmatchcase(name, it) for it in patterns)]
        else:
            names = [it for it in names if not bag.topics[it].ros_type.startswith(_MACHINERY)]
        images = [name for name in names if bag.topics[name].ros_type in CAMERA_TYPES]
        images.sort(key=lambda name: bag.topics[name].ros_type not in IMAGE_TYPES)  # video last
        self._told = frozenset(names).difference(images)
        self.has_lines = bool(self._told)
        # A rule or a query that names no camera more likely means the one with colour.
        cameras = map(self._camera, sorted(images, key=lambda name: "depth" in name.lower()))
        self.cameras = [camera for camera in cameras if camera.bounds] if pictures else []
        self.other_topics = sorted(bag.topics.keys() - {it.topic for it in self.cameras})

    def _camera(self, topic: str) -> Camera:
        camera = Camera(topic, self._settings)
        with closing(self._bag.messages([topic])) as messages:
            decoded = (self._decode(topic, stored.data) for stored in messages)
            camera.look_ahead(decoded, self._bag.counts[topic])
        return camera

    def _decode(self, topic: str, data: bytes) -> Any:
        return self._decoder(topic)(data)

    def _decoder(self, topic: str) -> Callable[[bytes], Any]:
        if topic not in self._decoders:
            found = self._bag.topics[topic]
            definition = found.definition.decode(errors="replace")
            decode = Decoder(topic, found.ros_type, definition, found.serialization)
            in_ros_1 = found.serialization == ROS_1_FORM
            self._decoders[topic] = decode if in_ros_1 else lambda data: decode(unpacked(data))
        return self._decoders[topic]

    def narrow(self, from_ns: Mapping[str, int], *, lines: bool = False) -> None:
        """From now on it reads only these topics, each from that stamp on, at the same times as
        before. `Alive` stands in for some of the other messages."""
        self._from_ns, self._lines = from_ns, lines

    @property
    def share_read(self) -> float:
        return self._bag.read.total() / max(1, self._bag.counts.total())

    @property
    def streams(self) -> Mapping[str, Stream]:
        return self._bag.topics

    def beats(self) -> Iterator[tuple[str, float, int]]:
        """The topic, time and stamp of some 20 messages a second of each topic, from the index."""
        for event in self.played({}):
            if not isinstance(event, Broken):
                yield event.item.stream.topic, event.t, event.stamp_ns

    def played(self, from_ns: Mapping[str, int] | None) -> Iterator[Placed[Stored] | Broken]:
        """Undecoded. All, or those that `narrow` describes among some of the others."""
        messages: Iterable[Stored]
        if from_ns is None:
            messages = self._bag.messages()
        else:
            messages = self._bag.outline(from_ns)
            if any(from_ns.get(topic, math.inf) for topic in self._bag.topics):
                messages = telling(
                    messages, _STAMP, lambda it: it.log_ns >= from_ns.get(it.stream.topic, math.inf)
                )
        messages = self._views.filled(messages, from_ns)
        stamped = (Stamped(it, it.log_ns, 0, it.stream.topic) for it in messages)
        resumes = True
        for event in play(str(self._bag.path), log.warning, stamped):
            if isinstance(event, Broken):
                resumes = True
            elif resumes:
                resumes = False
                self.origins[event.t] = event.stamp_ns - round(event.t * 1e9)
            yield event

    def stream(self) -> Iterator[Sample]:
        """Its time is when the recorder received each message, from the first one."""
        cameras = {camera.topic: camera for camera in self.cameras}
        own_reports = OwnReports(self._settings.namespace)
        lined = self._told if self._lines else frozenset()
        known: dict[str, _Topic] = {}
        resumes = False
        for camera in self.cameras:
            camera.rewind()
        for event in self.played(self._from_ns):
            if isinstance(event, Broken):
                resumes = True
                yield Break(event.t, event.steady)
                continue
            t, stamp_ns, (stream, log_ns, _, data) = event.t, event.stamp_ns, event.item
            if (topic := stream.topic) not in known:
                known[topic] = self._topic(topic)
            kind, latched, decode, from_ns = known[topic]
            resumed, resumes = resumes, False
            if log_ns < from_ns:
                # After a break, any message makes the topics that keep no beat known again.
                if self._from_ns is not None:
                    yield Message("", kind, type(None), t) if resumed else Alive(t)
                continue
            recorded_ns = stamp_ns if DATES_NS.start <= stamp_ns < DATES_NS.stop else 0
            read = Decoding(decode, data)
            message = Message(topic, kind, read, t, (), latched, False, recorded_ns)
            if topic in lined:
                message = replace(message, events=told(message, self._settings.run_id, own_reports))
            yield message
            if topic in cameras and (picture := cameras[topic].picture(read(), t)):
                latched |= topic in self._views.topics  # one that is repeated has not frozen
                yield replace(picture, latched=latched, recorded_ns=recorded_ns)

    def _topic(self, name: str) -> _Topic:
        found = self._bag.topics[name]
        from_ns = -math.inf if self._from_ns is None else self._from_ns.get(name, math.inf)
        if found.serialization not in _READABLE:
            from_ns = math.inf
        return _Topic(in_ros_2(found.ros_type), found.latched, self._decoder(name), from_ns)

    def close(self) -> None:
        self._bag.close()
