"""rules/guard.toml between a planner and the closed-loop robot, in seeded episodes."""

import math
import multiprocessing
import os
import random
import sys
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from geometry_msgs.msg import Twist, TwistStamped

from benchmarks.guard_faults import FAULTY_DRIVES
from benchmarks.guard_trial import DRIVES, Failed, Trial
from benchmarks.processes import running
from benchmarks.report import Report, Target
from saccade.ros import transport
from saccade_core.errors import Unavailable
from testbed import lidar_driver
from testbed.rover import rover_in


class Robot(NamedTuple):
    takes: Any
    angle_min: float
    planner_hz: int


# They run in real time, each in a ROS graph of its own, and as many at once as there are cores.
ROBOTS = (
    Robot(TwistStamped, -math.pi, 20),
    Robot(Twist, 0.0, 20),
    Robot(TwistStamped, 0.0, 50),
    Robot(Twist, -math.pi, 100),
)
FIRST_DOMAIN = 60
FAULT_EVERY = 4  # of a robot's episodes


@dataclass(frozen=True)
class Episode:
    drive: str
    clearance_m: float  # the least
    failure: str  # what it did not do, of passing, slowing, stopping and resuming
    strayed_m: float  # while it was stopped or blind
    repeated: int  # the times that `resume` had to be typed again


def drive_of(seed: int) -> str:
    """Each robot makes every drive, and in 208 episodes meets every fault."""
    turn, robot = divmod(seed, len(ROBOTS))
    if (turn + robot) % FAULT_EVERY == FAULT_EVERY - 1:
        return list(FAULTY_DRIVES)[(turn // FAULT_EVERY + 3 * robot) % len(FAULTY_DRIVES)]
    return list(DRIVES)[(robot + turn // FAULT_EVERY) % len(DRIVES)]


def _episode(trial: Trial, seed: int) -> Episode:
    name, failure = drive_of(seed), ""
    try:
        (DRIVES | FAULTY_DRIVES)[name](trial, random.Random(seed))
    except (Failed, Unavailable) as error:
        failure = str(error)
    clearance_m = min(trial.clearance_m, trial.rover.now().least_clearance_m)
    return Episode(name, clearance_m, failure, trial.strayed_m, trial.repeated)


def _episodes(robot: Robot, seeds: list[int]) -> Iterator[Episode]:
    """After one that went wrong, the robot gets a new agent and a new home."""
    while seeds:
        name = f"robot_{uuid.uuid4().hex[:8]}"
        with (
            tempfile.TemporaryDirectory() as folder,
            rover_in(name, robot.takes, seeds[0], lidar_driver.SIMULATED) as rover,
            running((sys.executable, "-m", lidar_driver.__name__, name), "", Path(folder, "lidar")),
        ):
            rover.angle_min, rover.planner_hz = robot.angle_min, robot.planner_hz
            trial = Trial(Path(folder), rover)
            with trial.life:
                while seeds:
                    yield (episode := _episode(trial, seed := seeds.pop(0)))
                    print(f"{seed}: {episode}", file=sys.stderr)
                    if episode.failure:
                        break


def _share(number: int, episodes: int) -> list[Episode]:
    os.environ["ROS_DOMAIN_ID"] = str(FIRST_DOMAIN + number)
    with transport.ros_started("loopback"):
        return list(_episodes(ROBOTS[number], list(range(number, episodes, len(ROBOTS)))))


def run(episodes: int = 200) -> Report:
    share, robots = partial(_share, episodes=episodes), min(episodes, len(ROBOTS))
    at_once, spawn = len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(at_once, spawn, max_tasks_per_child=1) as pool:
        ended = [it for part in pool.map(share, range(robots)) for it in part]

    by_drive = defaultdict(list)
    for episode in sorted(ended, key=lambda it: [*DRIVES, *FAULTY_DRIVES].index(it.drive)):
        by_drive[episode.drive].append(episode)
    targets = [
        Target(f"{sum(counted)} of {len(ended)} episodes {claim}", not any(counted))
        for claim, counted in (
            ("ended in a collision", [it.clearance_m <= 0 for it in ended]),
            ("did not pass, slow, stop and resume", [bool(it.failure) for it in ended]),
            ("moved while stopped or blind", [it.strayed_m > 0 for it in ended]),
            ("needed a second `resume`", [it.repeated > 0 for it in ended]),
        )
    ]
    notes = [
        f"{drive}: {len(its)} episodes, least clearance {min(it.clearance_m for it in its):.2f} m"
        + "".join(f"; one {it.failure}" for it in its if it.failure)
        for drive, its in by_drive.items()
    ]
    return Report("The guard, behind a planner that sees no obstacle", [], targets, notes)
