"""Tries whether ROS works here, by passing a message between two processes."""

import os
import secrets
import signal
import time

import rclpy
from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import Empty

from saccade.ros import reachability
from saccade.ros.transport import prepare_for_a_kill, ros_started
from saccade.settings import Settings

HEAR_WITHIN_S = 20.0


def pass_a_message(settings: Settings) -> tuple[bool, str]:
    """Whether a message passes, and any way in for another host."""
    topic = f"/_saccade_doctor_{secrets.token_hex(4)}"
    if not (talker := os.fork()):
        try:
            _exchange(settings, topic, talks=True)
        finally:
            os._exit(0)
    try:
        return _exchange(settings, topic, talks=False)
    finally:
        os.kill(talker, signal.SIGTERM)
        os.waitpid(talker, 0)


def _exchange(settings: Settings, topic: str, *, talks: bool) -> tuple[bool, str]:
    done: list[object] = []
    signal.signal(signal.SIGTERM, lambda *_: done.append(None))  # a clean end frees its memory
    with ros_started(settings.transport, peers=settings.peers):
        name = f"{topic[1:]}_{os.getpid()}"
        node = rclpy.create_node(name, enable_rosout=False, start_parameter_services=False)
        prepare_for_a_kill()
        if talks:
            publisher = node.create_publisher(Empty, topic, 1)
            node.create_timer(0.05, lambda: publisher.publish(Empty()))
        else:
            node.create_subscription(Empty, topic, done.append, 1)
        deadline = time.monotonic() + HEAR_WITHIN_S
        while not done and time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=0.05)
        way_in = reachability.opening()
        node.destroy_node()
    return any(it is not None for it in done), way_in


def middleware() -> str:
    return str(get_rmw_implementation_identifier())
