"""A topic of the ROS graph as a sensor: `topic:/NAME`."""

import posixpath
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from saccade.robot.camera import CAMERA_TYPES, VIDEO_TYPES, Camera
from saccade.robot.own_reports import OwnReports
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.subscriptions import DEPTH, Subscriptions
from saccade.robot.summaries import told
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.topic_probes import is_topic
from saccade_drivers.sensors import Down, Message, Sample

KEPT_BEFORE_START = 10
MOST_PACKETS = 600  # of a video, waiting to be decoded: 20 s at 30 frames a second


class TopicSensor(RosSensor):
    """Until a publisher shows its type, it may give pictures or lines."""

    live = is_sensor = has_lines = True

    def __init__(self, argument: str, settings: Settings) -> None:
        if not is_topic(argument):
            raise BadInput(
                f'"topic:{argument}" names no ROS topic: write it as in topic:/camera/image_raw, '
                "with letters, digits and _ between the slashes"
            )
        self._written, self._settings = argument, settings
        self._camera = Camera(argument, settings)
        self.cameras, self.other_topics = [self._camera], [argument]
        self._arrived = threading.Condition()
        self._queue: deque[Message | Down] = deque()
        self._most_lines = KEPT_BEFORE_START
        self._subscriptions: Subscriptions | None = None
        self._closed = False

    def listen(self, subscriptions: Subscriptions) -> None:
        """Waits a moment for the topic's type, and for the size of its pictures."""
        self._subscriptions = subscriptions
        name = self._camera.topic = subscriptions.resolved(self._written)
        self.other_topics = [name]
        subscriptions.add(self._written, self)
        if (type_name := subscriptions.await_type(name)) in CAMERA_TYPES:
            self.has_lines = False
            subscriptions.await_message(name)
            for first in self._queue:
                if isinstance(first, Message):
                    self._camera.picture(first.read())
            self._camera.rewind()
        elif type_name:
            self.cameras = []

    @property
    def data_topics(self) -> frozenset[str]:
        """Until `listen`, no remapping is known."""
        namespace = "/" + self._settings.namespace.strip("/")
        return frozenset(posixpath.join(namespace, it) for it in self.other_topics)

    def on_message(self, message: Message) -> None:
        is_video = message.type in VIDEO_TYPES or self._camera.is_video
        if message.late and message.type in CAMERA_TYPES and not (message.latched or is_video):
            return
        with self._arrived:
            if is_video:  # each frame is built on those before it
                if len(self._queue) >= MOST_PACKETS:
                    self._drop(len(self._queue), message.topic)
            elif message.type in CAMERA_TYPES:  # a slow reader gets the newest, and no backlog
                while len(self._queue) > 1:
                    self._queue.popleft()
            elif len(self._queue) >= self._most_lines:
                self._drop(1, message.topic if self._most_lines == DEPTH else "")
            self._queue.append(message)
            self._arrived.notify()

    def _drop(self, count: int, counted_for: str) -> None:
        for _ in range(count):
            self._queue.popleft()
        if counted_for and self._subscriptions:
            self._subscriptions.lost[counted_for] += count

    def on_problem(self, topic: str, cause: str) -> None:
        if cause:
            with self._arrived:
                self._queue.append(Down(cause if topic == self._written else f"({topic}) {cause}"))
                self._arrived.notify()

    def stream(self) -> Iterator[Sample]:
        with self._arrived:
            self._most_lines = DEPTH
        own_reports = OwnReports(self._settings.namespace)
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                item = self._queue.popleft()
            if isinstance(item, Down):
                yield item
            elif item.type not in CAMERA_TYPES:
                yield replace(item, events=told(item, self._settings.run_id, own_reports))
            elif self.cameras:
                picture = self._camera.picture(item.read())
                if picture and not (self._camera.is_video and self._is_past(item)):
                    yield replace(picture, latched=item.latched)

    def _is_past(self, packet: Message) -> bool:
        """It was decoded only for the sake of the frames that follow."""
        with self._arrived:
            return len(self._queue) > 1 or (packet.late and not packet.latched)

    def close(self) -> None:
        with self._arrived:
            self._closed = True
            self._arrived.notify()
