"""Drives at a wall, each with one fault in the lidar, the planner or the agent on the way.

The base has no command timeout, so that only the agent stops it, except while the actuator and the
guardian are both dead.
"""

import contextlib
import math
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from std_msgs.msg import Float32

from benchmarks.guard_trial import SLOWS_AT_M, STOPS_AT_M, TOP_SPEED, Drive, Trial, wait_until

BASE_TIMEOUT_S = 0.5  # that of ros2_control's differential drive


def _at_a_wall_with(fault: Drive, trial: Trial, lots: random.Random) -> None:
    rover, fault_at_m = trial.rover, lots.uniform(STOPS_AT_M + 0.05, SLOWS_AT_M + 0.1)
    trial.set_off(lots, TOP_SPEED)
    trial.place(SLOWS_AT_M + 0.15, heading=lots.uniform(-0.4, 0.4))
    wait_until(lambda: rover.now().ahead_m <= fault_at_m, "drive on")
    fault(trial, lots)
    if rover.now().ahead_m < STOPS_AT_M + 0.1:
        trial.come_to_rest()
        trial.place(STOPS_AT_M + 0.2)
    wait_until(lambda: rover.at_rest and rover.now().ahead_m < STOPS_AT_M + 0.05, "resume")


def _lidar(state: str) -> Drive:
    def fault(trial: Trial, lots: random.Random) -> None:
        trial.rover.lidar = state
        trial.outlast()
        with trial.must_stay():
            pass
        trial.rover.lidar = "on"

    return fault


def _planner_dies(trial: Trial, lots: random.Random) -> None:
    wanted, trial.rover.wanted = trial.rover.wanted, None
    with trial.must_stay():
        pass
    trial.rover.wanted = wanted


def _killed(*names: str) -> Drive:
    def fault(trial: Trial, lots: random.Random) -> None:
        trial.rover.command_timeout_s = BASE_TIMEOUT_S if "guardian" in names else math.inf
        victims = [trial.node(name) for name in names]
        for victim in victims:
            victim.suspend()  # so that none sees another die
        for victim in victims:
            victim.kill()
        trial.outlast()
        trial.come_to_rest()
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


def _hangs_for_good(name: str) -> Drive:
    def fault(trial: Trial, lots: random.Random) -> None:
        (victim := trial.node(name)).suspend()
        wait_until(lambda: not victim.is_running(), f"end its hung {name}")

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


_FAULTS: dict[str, Drive] = {
    "the lidar dies": _lidar("dead"),
    "the lidar gives only 0.0 and NaN": _lidar("covered"),
    "the planner dies": _planner_dies,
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
FAULTY_DRIVES = {name: partial(_at_a_wall_with, fault) for name, fault in _FAULTS.items()}
