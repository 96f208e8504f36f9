"""Searches in this process, and recordings to search."""

import math
import random
from datetime import UTC, datetime

import av
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from saccade.find.planning import query_of
from saccade.find.recordings import recordings_in
from saccade.find.search import search
from saccade.find.window import TimeWindow
from saccade.settings import Settings
from testbed.robot_bags import START_NS, plain

RED = """
[gauge.red]
color = "#ff0000"
[[rule]]
id = "red"
trigger = "red > 0.6"
action = 'v "red"'
"""
TRIAGE = """
gauge.speed = { topic = "/odom", field = "twist.twist.linear.x" }
gauge.doubt = { topic = "/odom", field = "pose.covariance[0]" }
gauge.elbow = { topic = "/joints", field = 'effort["elbow"]' }
gauge.hardest = { topic = "/joints", field = "max(effort)", max_age = "100ms" }
gauge.door = { topic = "/door", field = "data" }
gauge.heat = { topic = "/heat", field = "data" }
gauge.cmd = { topic = "/cmd_vel", field = "linear.x" }
rule = [
  { id = "fast", trigger = { speed = ">0.9" }, hold = "250ms", action = 'v "{speed} {elbow}"' },
  { id = "both", trigger = "elbow > 0.8 and door", action = 'v "{elbow} {doubt} {hardest}"' },
  { id = "lost", trigger = "not known(hardest)", action = 'v "no joints"' },
  { id = "quiet", trigger.silent = { source = "/odom", for = "300ms" }, action = 'v "quiet"' },
  { id = "hot", trigger = "mean(heat, 2s) > 0.5", action = 'v "hot"' },
  { id = "device", trigger = { diagnostics = "error" }, action = 'v "{name}: {message}"' },
  { id = "guard", trigger = "cmd > 0.5", repeat = "reading", action = "k a" },
]
"""


def found(path, rules="", since_s=-math.inf, until_s=math.inf, clips=None, **settings):
    """The outcome for one recording. The times count from `START_NS`."""
    if rules:
        settings["rules"] = str(path.parent / "triage.toml")
        (path.parent / "triage.toml").write_text(rules)
    settings.setdefault("home", str(path.parent / "home"))
    ends = (START_NS + round(it * 1e9) if math.isfinite(it) else it for it in (since_s, until_s))
    query, _ = query_of(Settings(**settings), TimeWindow(*ends), clips)
    (recording,), _ = recordings_in([path])
    return search(query, recording)


def odometry(x, speed=0.0, doubt=0.0):
    message = Odometry()
    message.header.frame_id = "odom"
    message.pose.pose.position.x, message.twist.twist.linear.x = float(x), float(speed)
    message.pose.covariance[0] = doubt
    return message


def field_day(seed, length_s, fast_hz=200):
    """For `TRIAGE` and `RED`. Each fast topic drops out by itself, and at 9 s all of them do."""
    chance, messages = random.Random(seed), []
    for n in range(length_s * fast_hz):
        t = n / fast_hz
        noise = chance.gauss(0, 0.02), chance.random()
        if not 3 < t % 20 < 3.8:
            messages.append((t, "/odom", odometry(t, math.sin(t * 1.3) + noise[0], noise[1])))
        if not 6 < t % 20 < 6.3:
            names = ["wrist", "elbow"] if n % 97 else ["finger", "thumb"]
            joints = JointState(name=names, effort=[noise[1], math.sin(t * 0.7) + noise[0]])
            messages.append((t + chance.uniform(0, 0.003), "/joints", joints))
    for n in range(length_s * 10):
        t, command = n / 10, Twist()
        command.linear.x = float(1 <= t % 6 < 3)
        failing = DiagnosticStatus(name="motor", level=bytes([2 * (4 < t % 8 < 6)]), message="hot")
        messages += [
            (t, "/heat", Float64(data=math.sin(t / 2))),
            (t, "/cmd_vel", command),
            (t, "/diagnostics", DiagnosticArray(status=[failing])),
            (t, "/camera", plain((255, 0, 0) if 5 <= t % 10 < 6 else (0, 0, 0))),
        ]
    return [(0.5, "/door", Bool(data=True)), *(it for it in messages if not 9 < it[0] < 10.5)]


def write_video(path, length_s, red_s, *, dated=True):
    """It is red for a second from each of `red_s`."""
    with av.open(str(path), "w") as container:
        if dated:
            container.metadata["creation_time"] = datetime.fromtimestamp(
                START_NS / 1e9, UTC
            ).isoformat()
        stream = container.add_stream("h264", 5)
        stream.width, stream.height = 64, 48
        for n in range(length_s * 5):
            colour = (255, 0, 0) if n // 5 in red_s else (90, 90, 90)
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), colour, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
