"""The declared outputs that are topics. A velocity is repeated while it holds, and then zeroed."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rclpy.duration import Duration

from saccade.robot.declarations import ALWAYS_VELOCITIES, Declaration
from saccade.robot.output_topic import FIND_WITHIN_S, OutputTopic, second_participant
from saccade_core.acting import Mismatch
from saccade_core.effects import Drive, Publish

LOOK_PERIOD_S = 0.25  # at the graph
REPEAT_S = 0.05  # a robot's controller times out on silence
ZEROS = 3  # a best-effort reader may lose one, and nothing follows


@dataclass
class _Motion:
    declaration: Declaration
    drive: Drive
    lapses_at: float  # on the monotonic clock; inf at rest
    began_at: float
    repeat_at: float = 0.0
    zeros_left: int = ZEROS


class Publishers:
    def __init__(
        self, ros: Any, declarations: Iterable[Declaration], warn: Callable[[str], None]
    ) -> None:
        self._ros, self._warn = ros, warn
        self._declared = {it.outlet.name: it for it in declarations if it.output.topic}
        self._on_topic = {it.outlet.target: it for it in self._declared.values()}
        has_twist = any(it.type_name in ALWAYS_VELOCITIES for it in self._on_topic.values())
        self._second = second_participant(ros) if has_twist else None
        self._topics = {
            topic: OutputTopic(ros, self._second, it, warn) for topic, it in self._on_topic.items()
        }
        self._look_due = 0.0
        self._motions: dict[str, _Motion] = {}

    @property
    def moving(self) -> list[str]:
        return [topic for topic, motion in self._motions.items() if motion.drive.output]

    @property
    def readers(self) -> int:
        return sum(it.readers for it in self._topics.values())

    @property
    def connecting(self) -> bool:
        return any(it.connecting or it.searching for it in self._topics.values())

    @property
    def mismatches(self) -> dict[str, Mismatch]:
        return {name: it.mismatch for name, it in self._topics.items() if it.mismatch}

    @property
    def lapses_at(self) -> float:
        return min((motion.lapses_at for motion in self._motions.values()), default=math.inf)

    @property
    def due(self) -> float:
        times = (min(it.repeat_at, it.lapses_at) for it in self._motions.values())
        return min(times, default=math.inf)

    def search(self, outputs: Iterable[str]) -> None:
        """It is `connecting` until their topics have subscribers, for a few seconds at most."""
        for name in self._declared.keys() & outputs:
            self._topics[self._declared[name].outlet.target].search()

    def look_up(self, now: float) -> bool:
        """Follows the robot's subscribers, now and then. Returns whether `mismatches` changed."""
        if now < self._look_due:
            return False
        self._look_due, before = now + LOOK_PERIOD_S, self.mismatches
        for topic in self._topics.values():
            topic.look_up()
        return self.mismatches != before

    def apply(self, effect: Publish | Drive) -> None:
        now = time.monotonic()
        if isinstance(effect, Publish):
            declaration = self._declared[effect.output]
            topic = declaration.outlet.target
            message = declaration.form.filled(effect.values, self._stamp)
            self._topics[topic].publish(message, self._stamp)
        else:
            topic = effect.topic
            declaration = self._declared.get(effect.output) or self._on_topic[topic]
            self._on_topic[topic] = declaration  # its zero has the frame of its last command
            lapses_at = now + declaration.timeout_s if effect.output else math.inf
            self._motions[topic] = motion = _Motion(declaration, effect, lapses_at, now)
            self._send(motion, now)
        if effect.output:
            self._warn_if_unheard(effect.output, topic)

    def repeat(self, now: float) -> list[str]:
        """Returns the topics whose commands have ceased, for the caller to bring to rest."""
        motions = list(self._motions.values())
        for motion in motions:
            if motion.repeat_at <= now < motion.lapses_at:
                self._send(motion, now)
        return [motion.drive.topic for motion in motions if now >= motion.lapses_at]

    def flush(self, within_s: float) -> None:
        """Before the process ends: the zeros that are left, and time for all to arrive."""
        deadline = time.monotonic() + within_s
        while resting := [it for it in self._motions.values() if not it.drive.output]:
            for motion in resting:
                self._send(motion, math.inf)
        for publisher in (
            it for topic in self._topics.values() for it in topic.publishers.values()
        ):
            publisher.wait_for_all_acked(Duration(seconds=max(0, deadline - time.monotonic())))

    def close(self) -> None:
        if self._second:
            self._second.destroy_node()
            self._second.context.shutdown()

    def _warn_if_unheard(self, output: str, name: str) -> None:
        topic = self._topics[name]
        if nodes := topic.unreached:
            self._warn(f"ros {output} does not reach {nodes[0]}: it is not connected on {name}")
        elif not (topic.readers or topic.mismatch):
            self._warn(f"ros {output} reaches nobody: no node subscribes to {name}")

    def _send(self, motion: _Motion, now: float) -> None:
        drive, declaration = motion.drive, motion.declaration
        form = declaration.form if drive.output else declaration.zero
        topic = self._topics[drive.topic]
        topic.publish(form.filled(drive.values, self._stamp), self._stamp)
        motion.repeat_at = now + REPEAT_S
        if drive.output:
            return
        if now < motion.began_at + FIND_WITHIN_S and (topic.connecting or not topic.readers):
            return  # the base may be moving, and not discovered yet
        motion.zeros_left -= 1
        if not motion.zeros_left:  # from here the topic is left to its other publishers
            del self._motions[drive.topic]

    def _stamp(self) -> Any:
        return self._ros.get_clock().now().to_msg()
