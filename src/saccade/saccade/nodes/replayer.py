"""Replays a bag in step with a `ros2 bag play` of it, and publishes the result under `replay/`."""

import ctypes
import math
import os
import signal
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile

from saccade.bag.decoding import meta_of
from saccade.bag.reader import Bag
from saccade.graph.lifecycle import STOP_SIGNALS
from saccade.graph.topics import TOPICS
from saccade.nodes.__main__ import PR_SET_PDEATHSIG
from saccade.replay.core_replay import Emit
from saccade.replay.output import ReplayOutput
from saccade.replay.play_follower import HELD, PlayFollower
from saccade.replay.session import NEEDED, OUTPUTS, PASSED_ON, ReplaySession
from saccade.ros import codec, transport
from saccade.ros.endpoints import qos_of
from saccade_core.errors import BadInput
from saccade_drivers.rule_files import read_rule_file
from saccade_drivers.speakers.terminal import write_line

PARAMETERS = {
    "replay": "The bag that is being played.",
    "rules": "A rule file, in place of the recorded rules.",
    "events": "A file that gets each event as a line of JSON.",
}
POLL_S = 0.1
LEFT_AFTER_S = 0.5  # of silence, once the player's publishers have gone
KILLED_AFTER_S = 10.0  # a killed player's publishers linger, and a live agent's may be there too
DRAIN_S = 1.0


class Replayer:
    """It has no actuator, speaker or model, and no home."""

    def __init__(self, ros: Any) -> None:
        given = {
            name: ros.declare_parameter(
                name, "", ParameterDescriptor(description=description, read_only=True)
            ).value
            for name, description in PARAMETERS.items()
        }
        if not given["replay"]:
            raise BadInput("start it with `ros2 launch saccade agent.launch.py replay:=BAG`")
        self._bag = bag = Bag(Path(given["replay"]))
        self._rules = (read_rule_file(Path(given["rules"])),) if given["rules"] else None
        self._output = ReplayOutput(given["events"], narrate=True)
        self._sent: Counter[str] = Counter()
        self._epoch = time.time_ns()
        self._publishers = {
            name: ros.create_publisher(_ros_class(name), name, qos_of(TOPICS[name].depth))
            for name in sorted(OUTPUTS | PASSED_ON | {"ticks"})
        }
        self._subscriptions = {
            name: ros.create_subscription(
                _ros_class(name),
                bag.ros_topic(name),
                partial(self._on_played, name),
                QoSProfile(depth=HELD),
                raw=True,  # the bag may be older than the installed messages
            )
            for name in sorted(NEEDED)
        }
        self._heard_at = math.inf
        self._tick = 0
        self._went_back = self._reported = self._told_of_stranger = False
        self._begin(self._emit)
        # A short or fast play may otherwise be over before the player is even discovered.
        write_line(f"Waiting for: ros2 bag play {bag.path} --delay 2")

    def work(self, now: float) -> bool:
        """Whether there is more to do at once."""
        alone = not self._subscriptions["ticks"].get_publisher_count()
        if self._went_back or now - self._heard_at > (LEFT_AFTER_S if alone else KILLED_AFTER_S):
            self._follower.player_left()
        if self._follower.advance(now):
            return True
        if self._follower.done:
            self._report()
            if self._went_back:  # viewers get each round of a loop, and the event log only one
                self._begin(self._publish)
        self._went_back = False
        return False

    def close(self) -> None:
        """What has been played is replayed, if there is the time."""
        deadline = time.monotonic() + DRAIN_S
        for _ in range(2):  # only once the rest is in does it show how near the end that was
            while self._follower.advance(math.inf) and time.monotonic() < deadline:
                pass
            self._follower.player_left()
        if self._follower.done:
            self._report()
        elif not self._reported:
            write_line(f"Stopped at {self._output.t:.1f} s, before the end of the bag.")

    def _begin(self, emit: Emit) -> None:
        self._session = ReplaySession(self._bag, emit, self._rules)
        self._follower = PlayFollower(self._bag, self._session)

    def _on_played(self, topic: str, data: bytes) -> None:
        meta = meta_of(data)
        if meta.run != self._bag.run_id:
            if not self._told_of_stranger:
                self._told_of_stranger = True
                self._output.warn(
                    f"the messages of run {meta.run} are ignored: {self._bag.path} is of run "
                    f"{self._bag.run_id}"
                )
            return
        if topic == "ticks":
            self._went_back |= meta.number < self._tick
            self._tick = meta.number
        self._heard_at = time.monotonic()
        self._follower.on_message(topic, data, self._heard_at)

    def _emit(self, topic: str, payload: object) -> None:
        self._output.emit(topic, payload)
        self._publish(topic, payload)

    def _publish(self, topic: str, payload: object) -> None:
        if topic in self._publishers:
            self._sent[topic] += 1
            message = codec.encode(payload)
            # No live node takes it, even if it is remapped onto a live topic.
            message.meta.run, message.meta.node = f"replay-{self._bag.run_id}", "replayer"
            message.meta.epoch, message.meta.number = self._epoch, self._sent[topic]
            self._publishers[topic].publish(message)

    def _report(self) -> None:
        if not self._reported:
            self._reported, follower = True, self._follower
            write_line(
                f"The bag has ended: {follower.played} messages came from the player, and "
                f"{follower.made_good} that did not were read from the bag."
            )
            self._session.print_verdict()


def _ros_class(topic: str) -> Any:
    return codec.ros_class(TOPICS[topic].payload)


def main() -> None:
    signalled: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signalled.append(received))
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    with transport.ros_started(os.environ.get("SACCADE_TRANSPORT", "loopback"), sys.argv):
        ros = rclpy.create_node("replayer", namespace="saccade/replay", enable_rosout=False)
        executor = SingleThreadedExecutor()
        executor.add_node(ros)
        try:
            replayer = Replayer(ros)
            while not signalled:
                executor.spin_once(0.0 if replayer.work(time.monotonic()) else POLL_S)
            replayer.close()
        except BadInput as error:
            print(f"saccade: {error}", file=sys.stderr)
            sys.exit(2)
        finally:
            executor.shutdown()
            ros.destroy_node()


if __name__ == "__main__":
    main()
