"""What the lab's agent senses: a robot on patrol, a network camera and a freezer's probe."""

import contextlib
import itertools
import json
import random
import threading
import time
from collections.abc import Callable, Iterator

from saccade_drivers.sensors import stub
from testbed.http_camera import http_camera, jpeg, part
from testbed.mosquitto import Listener
from testbed.rover import Rover

CAMERA_FPS = 5
FREEZER_TOPIC, FREEZER_PERIOD_S = "lab/freezer", 30
TOO_FAST = 0.6  # m/s: more than the guard passes
NEAR_WALL_M = 0.45  # of clearance: a robot that stands further off was not stopped by the wall
RULES = f"""
gauge.freezer = {{ mqtt = "{FREEZER_TOPIC}", field = "celsius", max_age = "30s" }}
gauge.coolant = {{ region = {list(stub.LEVEL_BAR)}, color = "#2070d0" }}
rule = [
  {{ id = "thawing", trigger = "freezer > -70", action = 'v "The freezer is at {{freezer}}."' }},
  {{ id = "coolant", trigger = "coolant < 0.3", action = "look" }},
]
"""


@contextlib.contextmanager
def every(period_s: float, step: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(period_s):
            step()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Patrol:
    """A blind planner: it drives on until the guard has stopped it at a wall, and then turns."""

    def __init__(self, rover: Rover) -> None:
        self.stops = 0
        self._rover, self._chance = rover, random.Random(0)
        self._turns_until, self._has_driven = 0.0, False

    def step(self) -> None:
        rover, now = self._rover, time.monotonic()
        base = rover.now()
        self._has_driven |= base.speed > 0
        if now > self._turns_until + 1 and rover.at_rest and base.clearance_m < NEAR_WALL_M:
            self.stops += self._has_driven
            self._turns_until, self._has_driven = now + self._chance.uniform(1.5, 3.5), False
        rover.wanted = (0.0, 1.0) if now < self._turns_until else (TOO_FAST, 0.0)


@contextlib.contextmanager
def camera() -> Iterator[str]:
    """The `stub` scene as live MJPEG. Gives its address."""
    _, _, width, height = stub.BOUNDS
    scene = (stub.draw(n / CAMERA_FPS) for n in range(round(stub.LENGTH_S * CAMERA_FPS)))
    parts = itertools.cycle([part(jpeg(it, width, height)) for it in scene])
    with http_camera() as server:

        def send() -> None:
            if server.parts.empty():
                server.parts.put(next(parts))

        with every(1 / CAMERA_FPS, send):
            yield f"http://{server.host}/stream"


def freezer(client: Listener) -> contextlib.AbstractContextManager[None]:
    """It reports each second, and is too warm for a third of each period."""
    degrees = itertools.cycle(-80 + 15 * n / FREEZER_PERIOD_S for n in range(FREEZER_PERIOD_S))
    return every(1.0, lambda: client.publish(FREEZER_TOPIC, json.dumps({"celsius": next(degrees)})))
