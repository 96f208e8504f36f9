"""Asks a running agent what one of its sensors shows now."""

import time
from dataclasses import dataclass, field
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage

from saccade.graph.topics import view_topic
from saccade.home.folder import Agent
from saccade.ros.remote_agent import CHECK_PERIOD_S, FIND_WITHIN_S, remote
from saccade.settings import Settings
from saccade_core.observations import Source
from saccade_core.senses.events import Signal

LISTEN_FOR_S = 1.0  # for the lines that were sent before


@dataclass
class LatestView:
    image: bytes = b""  # a JPEG, with the run's masks on it
    age_s: float | None = None  # of the sensor's last sample; None if capture does not answer
    is_down: bool = False
    lines: list[Signal] = field(default_factory=list)


def view_of(source: Source, agent: Agent, settings: Settings) -> LatestView:
    view = LatestView()

    def on_diagnostics(array: Any) -> None:
        for status in (it for it in array.status if it.hardware_id == agent.run_id):
            for pair in (it for it in status.values if it.key == f"{source.name} data age, s"):
                view.age_s = float(pair.value)
                view.is_down = f"{source.name} is down" in status.message.split("; ")

    def on_picture(message: Any) -> None:
        view.image = bytes(message.data)

    with remote(agent, settings) as link:
        signals = link.listen("signals")
        link.node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
        link.node.create_subscription(CompressedImage, view_topic(source.name), on_picture, 1)
        started = time.monotonic()
        while (waited_s := time.monotonic() - started) < FIND_WITHIN_S and not view.is_down:
            is_whole = view.age_s is not None and (view.image or not source.pictured)
            if is_whole and waited_s > LISTEN_FOR_S:
                break
            rclpy.spin_once(link.node, timeout_sec=CHECK_PERIOD_S)
    view.lines = [it for run, it in signals if (run, it.source) == (agent.run_id, source.name)]
    return view
