"""A topic of the ROS graph as a sensor: `topic:/NAME`."""

import posixpath
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from saccade.robot.camera import IMAGE_TYPES, Camera
from saccade.robot.ownership import Ownership
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.subscriptions import DEPTH, Subscriptions
from saccade.robot.summaries import told
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.topic_probes import is_topic
from saccade_drivers.sensors import Down, Message, Sample

KEPT_BEFORE_START = 10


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
        self._queue: deque[Message | Down] = deque(maxlen=KEPT_BEFORE_START)
        self._subscriptions: Subscriptions | None = None
        self._closed = False

    def listen(self, subscriptions: Subscriptions) -> None:
        """Waits a moment for the topic's type, and for the size of its pictures."""
        self._subscriptions = subscriptions
        name = self._camera.topic = subscriptions.resolved(self._written)
        self.other_topics = [name]
        subscriptions.add(self._written, self)
        if (type_name := subscriptions.await_type(name)) in IMAGE_TYPES:
            self.has_lines = False
            subscriptions.await_message(name)
            for first in self._queue:
                if isinstance(first, Message):
                    self._camera.picture(first.read())
        elif type_name:
            self.cameras = []

    @property
    def data_topics(self) -> frozenset[str]:
        """Until `listen`, no remapping is known."""
        namespace = "/" + self._settings.namespace.strip("/")
        return frozenset(posixpath.join(namespace, it) for it in self.other_topics)

    def on_message(self, message: Message) -> None:
        if message.late and message.type in IMAGE_TYPES and not message.latched:
            return
        with self._arrived:
            if message.type in IMAGE_TYPES:  # a slow reader gets the newest, and never a backlog
                while len(self._queue) > 1:
                    self._queue.popleft()
            elif len(self._queue) == DEPTH and self._subscriptions:
                self._subscriptions.lost[message.topic] += 1
            self._queue.append(message)
            self._arrived.notify()

    def on_problem(self, topic: str, cause: str) -> None:
        if cause:
            with self._arrived:
                self._queue.append(Down(cause if topic == self._written else f"({topic}) {cause}"))
                self._arrived.notify()

    def stream(self) -> Iterator[Sample]:
        with self._arrived:
            self._queue = deque(self._queue, maxlen=DEPTH)
        ownership = Ownership(self._settings.namespace)
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                item = self._queue.popleft()
            if isinstance(item, Down):
                yield item
            elif item.type not in IMAGE_TYPES:
                yield replace(item, events=told(item, self._settings.run_id, ownership))
            elif self.cameras and (picture := self._camera.picture(item.read())):
                yield replace(picture, latched=item.latched)

    def close(self) -> None:
        with self._arrived:
            self._closed = True
            self._arrived.notify()
