"""Demonstrations that are drawn and written as bags, and rules run on drawn scenes."""

import math
import random

import cv2
import numpy as np
from rclpy.serialization import serialize_message

from saccade.bag.writer import BagWriter
from saccade.capture.demonstration_recorder import JPEG
from saccade.graph.messages import Readings
from saccade.graph.topics import TOPICS
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention.events import Frame
from saccade_core.observations import Kind, Observation, Probe, Reading, Region
from saccade_core.rules import Reflexes, RuleFile, RuleTable
from saccade_drivers.perceivers.pixels import PixelGauges
from testbed.cue_game import latest, moments


def painted(shapes, scale=1.0):
    """The first shape is the background, and gives the size."""
    pixels = None
    for *box, colour, oval in shapes:
        x, y, width, height = (round(it * scale) for it in box)
        bgr = tuple(colour.to_bytes(3, "little"))
        if pixels is None:
            pixels = np.empty((height, width, 3), np.uint8)
        if oval:
            axes = width // 2, height // 2
            cv2.ellipse(pixels, (x + axes[0], y + axes[1]), axes, 0, 0, 360, bgr, -1)
        elif width:
            cv2.rectangle(pixels, (x, y, width, height), bgr, -1)
    return pixels


def messages(draws, length_s, presses, fps):
    """As capture sends them. `draws` gives each source's picture at a time."""
    for source, draw in draws.items():
        last = b""
        for t in np.arange(0, length_s, 1 / fps).tolist():
            pixels = draw(t)
            if (image := cv2.imencode(".jpg", pixels, JPEG)[1].tobytes()) != last:
                last, whole = image, Region(0, 0, *pixels.shape[1::-1])
                yield "footage", Frame(t, source, whole, "", image)
    changes = [(t, key, 1.0) for t, key, _ in presses]
    changes += [(t + held_s, key, 0.0) for t, key, held_s in presses]
    for t, key, value in sorted(changes):
        yield "presses", Readings(t, (Reading(Probe(Kind.KEY, text=key).key, value),))


def write_bag(folder, draws, length_s, presses, fps=20):
    writer = BagWriter(folder, Settings(run_id=folder.name), print)
    for topic, payload in messages(draws, length_s, presses, fps):
        writer.write(
            (
                TOPICS[topic].ros_name,
                TOPICS[topic].ros_type,
                serialize_message(codec.encode(payload)),
            )
        )
    writer.close(within_s=60)
    return folder


def commands(rules, draw, length_s, fps=30):
    """What a rule file does on the exact pixels."""
    reflexes, gauges, fired = Reflexes(), PixelGauges(), []
    reflexes.step(RuleTable(1, (RuleFile("rules", rules),)))
    for t in np.arange(0, length_s, 1 / fps).tolist():
        pixels, readings = draw(t), []
        for probe in reflexes.probes:
            x, y, width, height = probe.region
            readings.append(gauges.read(t, "", pixels[y : y + height, x : x + width], probe))
        fired += reflexes.step(Observation(t, tuple(readings)))
    return fired


class Night:
    """A game of another design than the benchmark's: dark, textured, scrolling and noisy.

    `f` answers a ghost that appears anywhere, `q` a tank that empties downwards, and `e` a
    printed prompt. Fireflies, a clock and a second tank distract.
    """

    def __init__(self, seed, events, keys="fqe"):
        dice = random.Random(seed)
        self.events = {key: moments(dice, events, (1.5, 3.5)) for key in keys}
        self.length_s = max(times[-1] for times in self.events.values()) + 1.5
        self._places = [(dice.randint(90, 400), dice.randint(70, 200)) for _ in range(events)]
        self._flies = [[dice.uniform(0.05, 0.3) for _ in "xyp"] for _ in range(8)]
        cloud = np.random.default_rng(seed).integers(10, 90, (9, 32, 3), np.uint8)
        self._sky = cv2.resize(cloud, (960, 270), interpolation=cv2.INTER_CUBIC)

    def draw(self, t):
        pixels = np.roll(self._sky, -round(60 * t), 1)[:, :480].copy()
        cv2.putText(pixels, f"{t * 37:06.0f}", (370, 24), 0, 0.6, (255, 255, 255), 2)
        since, index = self._since("f", t)
        if 0 <= since < 0.7:
            cv2.circle(pixels, self._places[index], 14, (230, 60, 200), -1)
        if 0 <= self._since("e", t)[0] < 0.6:
            cv2.putText(pixels, "PRESS E", (190, 250), 0, 0.7, (255, 255, 255), 2)
        for x, level in ((20, self._tank(t)), (50, abs(t / 2.3 % 2 - 1))):
            cv2.rectangle(pixels, (x, 60, 14, 160), (40, 40, 40), -1)
            cv2.rectangle(pixels, (x, 220 - round(160 * level)), (x + 13, 219), (240, 160, 30), -1)
        for number, (vx, vy, phase) in enumerate(self._flies):
            at = (
                round(size * abs((9 * phase + t * v) % 2 - 1)) for size, v in ((480, vx), (270, vy))
            )
            colour = ((60, 230, 240), (255, 255, 255), (230, 60, 200))[number % 3]
            cv2.circle(pixels, tuple(at), 5, colour, -1)
        return pixels

    def _since(self, key, t):
        times = self.events.get(key, [math.inf])
        return t - times[latest(times, t)], latest(times, t)

    def _tank(self, t):
        """It is at a quarter at each event, and is filled 0.4 s later."""
        times = [-0.4, *self.events.get("q", ()), math.inf]
        index = max(0, latest(times, t - 0.4))
        full_t = times[index] + 0.4
        return max(0.0, 1 - 0.75 * (t - full_t) / (times[index + 1] - full_t))
