"""Any bag, of ROS 2 or ROS 1, as a sensor: `bag:PATH`."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from typing import Any

from rclpy.logging import LoggingSeverity, set_logger_level

from saccade.bag.storage import ROS_1_FORM
from saccade.bag.storage.folder import WANTED, BagFolder, unpacked
from saccade.robot.camera import CAMERA_TYPES, IMAGE_TYPES, Camera
from saccade.robot.message_types import Decoder, in_ros_2
from saccade.robot.ownership import Ownership
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.summaries import LOG, NAMED, told
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.timeline import DATES_NS, Broken, Stamped, play
from saccade_drivers.sensors import Break, Message, Sample

# These tell of ROS, of the recorder or of an earlier run, and nothing of the robot.
_MACHINERY = (
    "rosgraph_msgs/msg/Clock",
    "rcl_interfaces/msg/ParameterEvent",
    "rosbag2_interfaces/",
    "saccade_msgs/",
)
_READABLE = ("cdr", ROS_1_FORM)

log = logging.getLogger(__name__)


class BagSensor(RosSensor):
    live = False

    def __init__(self, argument: str, settings: Settings) -> None:
        if not argument:
            raise BadInput(f'the sensor "bag" needs a path, as in bag:my_recording: {WANTED}')
        self._settings = settings
        path = Path(os.path.expanduser(argument))  # noqa: PTH111 - pathlib's raises on "~draft"
        for logger in ("rosbag2_storage", "rosbag2_storage_mcap", "rosbag2_cpp"):
            set_logger_level(logger, LoggingSeverity.FATAL)  # their faults are told in our words
        self._bag = BagFolder(path, Path(settings.home, "tmp") if settings.home else None)
        self._decoders: dict[str, Decoder] = {}
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._choose_topics()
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

    def _choose_topics(self) -> None:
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
        self.cameras = [camera for camera in cameras if camera.bounds]
        self.other_topics = sorted(bag.topics.keys() - {it.topic for it in self.cameras})

    def _camera(self, topic: str) -> Camera:
        camera = Camera(topic, self._settings)
        with closing(self._bag.messages([topic])) as messages:
            decoded = (self._decode(topic, stored.data) for stored in messages)
            camera.look_ahead(decoded, self._bag.counts[topic])
        return camera

    def _decode(self, topic: str, data: bytes) -> Any:
        found = self._bag.topics[topic]
        if topic not in self._decoders:
            definition = found.definition.decode(errors="replace")
            self._decoders[topic] = Decoder(topic, found.ros_type, definition, found.serialization)
        return self._decoders[topic](data if found.serialization == ROS_1_FORM else unpacked(data))

    def stream(self) -> Iterator[Sample]:
        """Its time is when the recorder received each message, from the first one."""
        cameras = {camera.topic: camera for camera in self.cameras}
        ownership = Ownership(self._settings.namespace)
        stamped = (Stamped(it, it.log_ns, track=it.stream.topic) for it in self._bag.messages())
        for event in play(str(self._bag.path), log.warning, stamped):
            if isinstance(event, Broken):
                yield Break(event.t, event.steady)
                continue
            t, (stream, _, _, data) = event.t, event.item
            recorded_ns = event.stamp_ns if event.stamp_ns in DATES_NS else 0
            found = self._bag.topics[topic := stream.topic]
            if found.serialization not in _READABLE:
                continue
            kind, read = in_ros_2(found.ros_type), cache(partial(self._decode, topic, data))
            message = Message(topic, kind, read, t, latched=found.latched, recorded_ns=recorded_ns)
            if topic in self._told:
                message = replace(message, events=told(message, self._settings.run_id, ownership))
            yield message
            if topic in cameras and (picture := cameras[topic].picture(message.read(), t)):
                yield replace(picture, latched=found.latched, recorded_ns=recorded_ns)

    def close(self) -> None:
        self._bag.close()
