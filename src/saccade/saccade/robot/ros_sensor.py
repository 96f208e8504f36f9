"""What a topic and a bag have in common as sensors."""

from typing import TYPE_CHECKING

from saccade_core.observations import PICTURE_KINDS, Kind, Region
from saccade_core.senses.events import Sense

if TYPE_CHECKING:
    from saccade.robot.camera import Camera
    from saccade.robot.subscriptions import Subscriptions


class RosSensor:
    """Its first camera is part of its own source. Each further one is a source to itself."""

    cameras: "list[Camera]"
    other_topics: list[str]
    has_lines: bool

    def listen(self, subscriptions: "Subscriptions") -> None:
        """Called only where ROS is up, before its kinds, bounds and senses are read."""

    @property
    def counts(self) -> dict[str, int]:
        """Of the messages that it has recorded, by topic."""
        return {}

    @property
    def data_topics(self) -> frozenset[str]:
        """Those of which it gives readings, by their full names."""
        return frozenset()

    @property
    def kinds(self) -> frozenset[Kind]:
        return PICTURE_KINDS if self.cameras else frozenset()

    @property
    def bounds(self) -> Region | None:
        return self.cameras[0].bounds if self.cameras else None

    @property
    def senses(self) -> tuple[Sense, ...]:
        return (Sense.CAMERA,) * bool(self.cameras) + (Sense.TOPIC,) * self.has_lines

    @property
    def topics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(it.topic for it in self.cameras[:1]), *self.other_topics]))
