"""`saccade find` beside a plain `rosbags` loop, on a bag that is made on the spot."""

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.processes import SACCADE
from benchmarks.report import Report, Target, Timing

LENGTH_S, RATE_HZ, ROUNDS = 600, 200, 3
FACTOR, ALLOWANCE_S = 1.5, 2.0
LONGER, FLAT = 10, 1.1  # a bag this many times as long may take this many times the memory
FAULT_PERIOD_S = 20  # one gauge after another leaves its range, for a second
START_NS = 1_700_000_000 * 10**9
ODOMETRY = "nav_msgs/msg/Odometry"
FIELDS = (
    *(f"pose.pose.position.{it}" for it in "xyz"),
    *(f"pose.pose.orientation.{it}" for it in "xyzw"),
    *(f"twist.twist.{part}.{it}" for part in ("linear", "angular") for it in "xyz"),
    *(f"pose.covariance[{it}]" for it in range(0, 36, 7)),
    "twist.covariance[0]",
)
PLAIN_LOOP = """
import sys
from pathlib import Path
from rosbags.highlevel import AnyReader

with AnyReader([Path(sys.argv[1])]) as reader:
    wanted = [it for it in reader.connections if it.topic == "/odom"]
    for connection, _, data in reader.messages(wanted):
        reader.deserialize(data, connection.msgtype)
"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of its largest process
    printed: str


def rules(trigger: str) -> str:
    """One for each gauge, which stands for `GAUGE` in the trigger."""
    return "".join(
        f'[gauge.g{number}]\ntopic = "/odom"\nfield = "{field}"\n'
        f"[[rule]]\ntrigger = {trigger.replace('GAUGE', f'g{number}')}\n"
        f'hold = "200ms"\naction = \'v "{field} is {{g{number}}}"\'\n'
        for number, field in enumerate(FIELDS)
    )


def write_bag(folder: Path, length_s: int) -> None:
    """Each gauge has another value in every message."""
    store = get_typestore(Stores.ROS2_JAZZY)
    size = 4 + 8 + 8 + 8 + 8 * (7 + 36 + 6 + 36)  # with a header, and two frame names of no letter
    blank = b"\0\1\0\0" + bytes(8) + b"\1\0\0\0\0\0\0\0" * 2
    numbers = np.arange((size - len(blank)) // 8, dtype="<f8")
    counted = store.deserialize_cdr(blank + numbers.tobytes(), ODOMETRY)
    places = [int(_field(counted, it)) for it in FIELDS]
    random = np.random.default_rng(1)
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        topic = writer.add_connection("/odom", ODOMETRY, typestore=store)
        for second in range(length_s):
            rows = np.zeros((RATE_HZ, len(numbers)), "<f8")
            rows[:, places] = random.uniform(-1, 1, (RATE_HZ, len(places)))
            if second % FAULT_PERIOD_S == FAULT_PERIOD_S // 2:
                rows[:, places[second // FAULT_PERIOD_S % len(places)]] += 10
            for index, row in enumerate(rows):
                ns = START_NS + (second * RATE_HZ + index) * 10**9 // RATE_HZ
                writer.write(topic, ns, blank + row.tobytes())


def _field(message: object, field: str) -> float:
    path, _, place = field.partition("[")
    found = attrgetter(path)(message)
    return float(found[int(place[:-1])] if place else found)


def cost_of(command: list[str]) -> Cost:
    """A child's peak starts at its parent's size, so a small one starts it."""
    with tempfile.NamedTemporaryFile("r") as usage:
        started = time.perf_counter()
        measured = [sys.executable, "-S", "-c", _MEASURE, usage.name, *command]
        done = subprocess.run(measured, capture_output=True, text=True, check=True)
        wall_s = time.perf_counter() - started
        cpu_s, peak_kb = map(float, usage.read().split())
    return Cost(wall_s, cpu_s, peak_kb / 1024, done.stdout)


_MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=open(sys.argv[1], "w"), flush=True)
sys.exit(bool(status))
"""


def run(length_s: int = LENGTH_S, rounds: int = ROUNDS) -> Report:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def find(bag: str, trigger: str = '{ GAUGE = ">5" }') -> Cost:
            (folder / "rules.toml").write_text(rules(trigger))
            flags = "--rules", str(folder / "rules.toml"), "--home", str(folder / "home"), "--json"
            return cost_of([*SACCADE, "find", str(folder / bag), *flags])

        write_bag(folder / "short", length_s)
        loop = [sys.executable, "-P", "-c", PLAIN_LOOP, str(folder / "short")]
        loops, finds = zip(*((cost_of(loop), find("short")) for _ in range(rounds)), strict=True)
        averaged = find("short", '"mean(GAUGE, 100ms) > 5"')
        write_bag(folder / "long", length_s * LONGER)
        long = find("long")

    timings = [
        Timing(title, [it.wall_s * 1000 for it in costs])
        for title, costs in (("rosbags: read and deserialise", loops), ("saccade find", finds))
    ]
    loop_s, find_s = (it.median_ms / 1000 for it in timings)
    loop_cpu_s, find_cpu_s = (statistics.median(it.cpu_s for it in each) for each in (loops, finds))
    limit_s, peak_mb = FACTOR * loop_s + ALLOWANCE_S, finds[0].peak_mb
    found = len(json.loads(finds[0].printed)["incidents"])
    faults = math.ceil((length_s - FAULT_PERIOD_S // 2) / FAULT_PERIOD_S)
    return Report(
        f"Find: {length_s} s of one {RATE_HZ} Hz topic, {len(FIELDS)} gauges; start-up included",
        timings,
        [
            Target(
                f"{find_s:.1f} s (target: {FACTOR} times {loop_s:.1f} s, plus {ALLOWANCE_S:g} s)",
                find_s <= limit_s,
            ),
            Target(
                f"{peak_mb:.0f} MB, and {long.peak_mb:.0f} MB at {LONGER} times the length "
                f"(target: {FLAT - 1:.0%} more at most)",
                long.peak_mb <= FLAT * peak_mb,
            ),
            Target(f"{found} incidents of {faults} faults", found == faults),
        ],
        [
            f"CPU time: {find_cpu_s:.1f} s for find, and {loop_cpu_s:.1f} s for the loop",
            f"With a `mean` of every gauge, for which no message can be passed over: "
            f"{averaged.cpu_s:.1f} s of CPU time",
        ],
    )
