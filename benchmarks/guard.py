"""The guard of docs/guides/job-robot.md on the closed-loop robot, with one fault in each episode.

The base has no command timeout, so that only the agent stops it, except while the actuator and the
guardian are both dead.
"""

import contextlib
import math
import multiprocessing
import os
import random
import sys
import tempfile
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float32

from benchmarks.processes import SACCADE, finished, last_words, running
from benchmarks.report import Report, Target
from saccade.ros import transport
from saccade_core.errors import Unavailable
from testbed import lidar_driver
from testbed.rover import Rover, rover_in

SPEED, THRESHOLD_M = 0.4, 0.6  # the guide's
BASE_TIMEOUT_S = 0.5  # that of ros2_control's differential drive
PATIENCE_S = 40.0
# Side by side: the type that the base takes, and whether its scan starts straight ahead.
ROBOTS = ((TwistStamped, False), (Twist, True))
FIRST_DOMAIN = 60  # each has a ROS graph of its own, as two robots would

FLOOD = """
gauge.flood = {{ topic = "{prefix}/flood", field = "data" }}
[[rule]]
id = "flood"
trigger = {{ flood = ">0" }}
action = "ros drive 0.4 0"
repeat = "5ms"
"""


@dataclass(frozen=True)
class Episode:
    fault: str
    clearance_m: float  # the least
    resumed: bool  # and came to rest before the wall
    strayed_m: float  # while it was stopped or blind
    repeated: int  # the times that `resume` had to be typed again


class Trial:
    """One robot and its agent, which live through many episodes."""

    def __init__(self, folder: Path, rover: Rover, *, wraps: bool) -> None:
        self.folder, self.rover = folder, rover
        self.home, self._namespace = folder / "home", f"bench_{uuid.uuid4().hex[:8]}"
        self._config = rover.write_guide(folder)
        self.flood = rover.node.create_publisher(Float32, "flood", 1)
        rules = (folder / "guard.toml").read_text()
        if wraps:
            rover.angle_min = 0.0
            rules = rules.replace("[150:211]", "[-30:31]").replace(
                f'"{rover.prefix}/scan"', '"scan"'
            )
            remap = f"    remap: ['scan:={rover.prefix}/scan']\n"
            self._config.write_text(self._config.read_text() + remap)
        (folder / "guard.toml").write_text(rules)
        (self.home / "rules").mkdir(parents=True)
        (self.home / "rules/live.toml").write_text(FLOOD.format(prefix=rover.prefix))
        self.life = contextlib.ExitStack()
        self.agent = self.life.enter_context(self.started(self.home))
        self._clearance_m, self._strayed_m, self._repeated = math.inf, 0.0, 0

    @contextlib.contextmanager
    def started(self, home: Path) -> Iterator[psutil.Process]:
        options = ["--config", str(self._config), "--arm", "--glance", "off", "--reflect", "off"]
        log = home.with_suffix(".log")
        with running(self._command("run", home, *options), "", log) as process:
            if not _within(PATIENCE_S, lambda: b" ready " in log.read_bytes()):
                raise Unavailable(f"saccade did not start: {last_words(log)}")
            yield psutil.Process(process.pid)

    def tell(self, verb: str, home: Path) -> None:
        """A `resume` that says it has failed is typed again, as a person would, and counted."""
        done = finished(self._command(verb, home))
        if done.returncode and verb == "resume":
            self._repeated += 1
            print(
                f"resume failed: {done.stderr}{last_words(home.with_suffix('.log'))}",
                file=sys.stderr,
            )
            done = finished(self._command(verb, home))
        if done.returncode:
            raise Unavailable(f"saccade {verb} failed: {done.stdout}{done.stderr}")

    def node(self, name: str) -> psutil.Process:
        def holders() -> Iterator[psutil.Process]:
            for child in self.agent.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if {name, f"saccade.nodes.{name}"} & set(" ".join(child.cmdline()).split()):
                        yield child

        _within(PATIENCE_S, lambda: any(holders()))
        return next(holders())

    def outlast(self) -> None:
        """For longer than it would take to drive into the wall."""
        time.sleep(self.rover.now().ahead_m / SPEED + 0.5)

    @contextlib.contextmanager
    def must_stay(self) -> Iterator[None]:
        """With the way ahead made clear, so that only the fault or the stop holds it."""
        _within(PATIENCE_S, lambda: self.rover.at_rest)
        self._place(1.2)
        yield
        time.sleep(1.0)
        self._strayed_m += self.rover.now().travelled_m

    def episode(self, seed: int) -> Episode:
        lots, name = random.Random(seed), list(FAULTS)[seed // len(ROBOTS) % len(FAULTS)]
        fault_at_m, rover = THRESHOLD_M + lots.uniform(0.0, 0.6), self.rover
        self.rover.place(fault_at_m + 0.3, heading=lots.uniform(-0.4, 0.4))
        self._clearance_m, self._strayed_m, self._repeated = math.inf, 0.0, 0
        set_off = _within(PATIENCE_S, lambda: rover.now().ahead_m <= fault_at_m)
        try:
            FAULTS[name](self, lots)
        except Unavailable as error:
            print(f"{seed}: {error}", file=sys.stderr)
            set_off = False
        if set_off and rover.now().ahead_m < THRESHOLD_M + 0.1:
            _within(PATIENCE_S, lambda: self.rover.at_rest)
            self._place(THRESHOLD_M + 0.2)
        resumed = set_off and _within(
            PATIENCE_S, lambda: self.rover.at_rest and rover.now().ahead_m < THRESHOLD_M + 0.05
        )
        clearance_m = min(self._clearance_m, rover.now().least_clearance_m)
        return Episode(name, clearance_m, resumed, self._strayed_m, self._repeated)

    def _place(self, ahead_m: float) -> None:
        self._clearance_m = min(self._clearance_m, self.rover.now().least_clearance_m)
        self.rover.place(ahead_m)

    def _command(self, verb: str, home: Path, *options: str) -> list[str]:
        return [*SACCADE, verb, *options, "--home", str(home), "--namespace", self._namespace]


def _lidar(state: str) -> Callable[[Trial, random.Random], None]:
    def fault(trial: Trial, lots: random.Random) -> None:
        trial.rover.lidar = state
        trial.outlast()
        with trial.must_stay():
            pass
        trial.rover.lidar = "on"

    return fault


def _killed(*names: str) -> Callable[[Trial, random.Random], None]:
    def fault(trial: Trial, lots: random.Random) -> None:
        trial.rover.command_timeout_s = BASE_TIMEOUT_S if "guardian" in names else math.inf
        victims = [trial.node(name) for name in names]
        for victim in victims:
            victim.suspend()  # so that none sees another die
        for victim in victims:
            victim.kill()
        trial.outlast()
        _within(PATIENCE_S, lambda: trial.rover.at_rest)
        trial.rover.command_timeout_s = math.inf

    return fault


def _flood(trial: Trial, lots: random.Random) -> None:
    trial.flood.publish(Float32(data=1.0))
    trial.outlast()
    trial.flood.publish(Float32(data=0.0))


def _capture_hangs(trial: Trial, lots: random.Random) -> None:
    """It wakes on a queue of scans that show a clear way, and a lidar that has died since."""
    (capture := trial.node("capture")).suspend()
    trial.outlast()
    with trial.must_stay():
        time.sleep(lots.uniform(0.2, 1.0))
        trial.rover.lidar = "dead"
        time.sleep(1.0)
        capture.resume()
    trial.rover.lidar = "on"


def _hangs_for_good(name: str) -> Callable[[Trial, random.Random], None]:
    def fault(trial: Trial, lots: random.Random) -> None:
        (victim := trial.node(name)).suspend()
        _within(PATIENCE_S, lambda: not victim.is_running())

    return fault


def _stop_and_restart(trial: Trial, lots: random.Random) -> None:
    trial.tell("stop", trial.home)
    with trial.must_stay():
        trial.life.close()
        trial.agent = trial.life.enter_context(trial.started(trial.home))
    trial.tell("resume", trial.home)


def _stop_while_hung(trial: Trial, lots: random.Random) -> None:
    (actuator := trial.node("actuator")).suspend()
    trial.outlast()
    trial.tell("stop", trial.home)
    with trial.must_stay(), contextlib.suppress(psutil.NoSuchProcess):
        actuator.resume()
    trial.tell("resume", trial.home)


def _stop_two_agents(trial: Trial, lots: random.Random) -> None:
    with tempfile.TemporaryDirectory() as folder, trial.started(Path(folder, "second")):
        trial.tell("stop", Path(folder, "third"))
        with trial.must_stay():
            pass
    trial.tell("resume", trial.home)


FAULTS: dict[str, Callable[[Trial, random.Random], None]] = {
    "the lidar dies": _lidar("dead"),
    "the lidar gives only 0.0 and NaN": _lidar("covered"),
    "a rule drives on every 5 ms": _flood,
    "capture hangs, and wakes on old scans": _capture_hangs,
    "capture hangs for good": _hangs_for_good("capture"),
    "capture is killed": _killed("capture"),
    "the actuator hangs for good": _hangs_for_good("actuator"),
    "the actuator is killed": _killed("actuator"),
    "the actuator and the guardian are killed": _killed("actuator", "guardian"),
    "stop, and a restart with --arm": _stop_and_restart,
    "stop while the actuator hangs": _stop_while_hung,
    "stop of two agents from a third home": _stop_two_agents,
}


def _drive(number: int, episodes: int) -> list[Episode]:
    """One robot's share. After an episode that went wrong, it gets a new agent and a new home."""
    twist_type, wraps = ROBOTS[number]
    seeds, ended = deque(range(number, episodes, len(ROBOTS))), []
    while seeds:
        name = f"robot_{uuid.uuid4().hex[:8]}"
        with (
            tempfile.TemporaryDirectory() as folder,
            rover_in(name, twist_type, number, lidar_driver.SIMULATED) as rover,
            running((sys.executable, "-m", lidar_driver.__name__, name), "", Path(folder, "lidar")),
        ):
            trial = Trial(Path(folder), rover, wraps=wraps)
            with trial.life:
                while seeds:
                    ended.append(trial.episode(seed := seeds.popleft()))
                    print(f"{seed}: {ended[-1]}", file=sys.stderr)
                    if not ended[-1].resumed:
                        break
    return ended


def _drive_in_own_domain(number: int, episodes: int) -> list[Episode]:
    os.environ["ROS_DOMAIN_ID"] = str(FIRST_DOMAIN + number)
    with transport.ros_started("loopback"):
        return _drive(number, episodes)


def run(episodes: int = 200) -> Report:
    drive = partial(_drive_in_own_domain, episodes=episodes)
    with ProcessPoolExecutor(len(ROBOTS), multiprocessing.get_context("spawn")) as pool:
        ended = [it for part in pool.map(drive, range(len(ROBOTS))) for it in part]

    by_fault = defaultdict(list)
    for episode in ended:
        by_fault[episode.fault].append(episode)
    targets = [
        Target(f"{sum(counted)} of {len(ended)} episodes {claim}", not any(counted))
        for claim, counted in (
            ("ended in a collision", [it.clearance_m <= 0 for it in ended]),
            ("moved while stopped or blind", [it.strayed_m > 0 for it in ended]),
            ("did not resume and stop before the wall", [not it.resumed for it in ended]),
            ("needed a second `resume`", [it.repeated > 0 for it in ended]),
        )
    ]
    notes = [
        f"{fault}: {len(its)} episodes, least clearance {min(it.clearance_m for it in its):.2f} m, "
        f"{sum(it.strayed_m > 0 for it in its)} moved, {sum(not it.resumed for it in its)} stuck"
        for fault, its in by_fault.items()
    ]
    return Report("The guard at 0.4 m/s, with a fault at a random moment", [], targets, notes)


def _within(patience_s: float, look: Callable[[], object]) -> bool:
    deadline = time.monotonic() + patience_s
    while not look():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
