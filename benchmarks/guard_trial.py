"""One closed-loop robot behind the shipped guard, and the drives that it makes."""

import contextlib
import math
import random
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from std_msgs.msg import Float32

from benchmarks.processes import SACCADE, finished, last_words, running
from saccade_core.errors import Unavailable
from testbed.differential_base import ROOM_M, Walker
from testbed.rover import Rover, write_shipped

TOP_SPEED, BACK_SPEED, SLOWS_AT_M, STOPS_AT_M = 0.5, 0.2, 0.9, 0.5  # those of rules/guard.toml
PATIENCE_S = 40.0

FLOOD = """
gauge.flood = {{ topic = "{prefix}/flood", field = "data" }}
[[rule]]
id = "flood"
trigger = {{ flood = ">0" }}
action = "ros drive 0.4 0"
repeat = "5ms"
"""


class Failed(Exception):
    """It says what the robot did not do."""


def wait_until(look: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not look():
        if time.monotonic() > deadline:
            raise Failed(f"did not {what}")
        time.sleep(0.02)


class Trial:
    """The robot and its agent live through many episodes."""

    def __init__(self, folder: Path, rover: Rover) -> None:
        self.rover = rover
        self.home, self._namespace = folder / "home", f"bench_{uuid.uuid4().hex[:8]}"
        self._config, self._rules, _ = write_shipped(folder, rover.prefix)
        self.flood = rover.node.create_publisher(Float32, "flood", 1)
        (self.home / "rules").mkdir(parents=True)
        (self.home / "rules/live.toml").write_text(FLOOD.format(prefix=rover.prefix))
        self.life = contextlib.ExitStack()
        self.agent = self.life.enter_context(self.started(self.home))
        self.clearance_m, self.strayed_m, self.repeated = math.inf, 0.0, 0

    @contextlib.contextmanager
    def started(self, home: Path) -> Iterator[psutil.Process]:
        files = ["--config", str(self._config), "--rules", str(self._rules)]
        options = [*files, "--arm", "--glance", "off", "--reflect", "off"]
        log = home.with_suffix(".log")
        with running(self._command("run", home, *options), "", log) as process:

            def is_ready() -> bool:
                return b" ready " in log.read_bytes()

            with contextlib.suppress(Failed):
                wait_until(lambda: is_ready() or process.poll() is not None, "start")
            if not is_ready():
                raise Unavailable(f"saccade did not start: {last_words(log)}")
            yield psutil.Process(process.pid)

    def tell(self, verb: str, home: Path) -> None:
        """A `resume` that says it has failed is typed again, as a person would, and counted."""
        done = finished(self._command(verb, home))
        if done.returncode and verb == "resume":
            self.repeated += 1
            said = done.stderr + last_words(home.with_suffix(".log"))
            print(f"resume failed: {said}", file=sys.stderr)
            done = finished(self._command(verb, home))
        if done.returncode:
            raise Unavailable(f"saccade {verb} failed: {done.stdout}{done.stderr}")

    def node(self, name: str) -> psutil.Process:
        def holders() -> Iterator[psutil.Process]:
            for child in self.agent.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if {name, f"saccade.nodes.{name}"} & set(" ".join(child.cmdline()).split()):
                        yield child

        wait_until(lambda: any(holders()), f"get its {name} back")
        return next(holders())

    def outlast(self) -> None:
        """For longer than it would take to drive into the wall."""
        time.sleep(self.rover.now().ahead_m / TOP_SPEED)

    def come_to_rest(self) -> None:
        wait_until(lambda: self.rover.at_rest, "stop")

    @contextlib.contextmanager
    def must_stay(self) -> Iterator[None]:
        """With the way ahead made clear, so that only the fault or the stop holds it."""
        self.come_to_rest()
        self.place(SLOWS_AT_M + 0.2)
        yield
        time.sleep(1.0)
        self.strayed_m += self.rover.now().travelled_m

    def place(self, ahead_m: float, heading: float = 0.0, walker: Walker | None = None) -> None:
        self.clearance_m = min(self.clearance_m, self.rover.now().least_clearance_m)
        self.rover.place(ahead_m, heading, walker)

    def set_off(self, lots: random.Random, speed: float = 0.0) -> None:
        """In the open, until the guard passes the planner's speed, or its own limit."""
        self.rover.place(ROOM_M[0] - 2)
        self.clearance_m, self.strayed_m, self.repeated = math.inf, 0.0, 0
        self.rover.wanted = (speed := speed or round(lots.uniform(0.35, 0.7), 3), 0.0)
        self._full_speed = min(speed, TOP_SPEED)
        wait_until(lambda: self.rover.now().speed == self._full_speed, "pass the command on")

    def slow_and_stop(self) -> None:
        """While the planner goes on asking for its full speed."""
        heard, full = len(self.rover.commands), self._full_speed
        self.come_to_rest()
        if not any(0 < it < full for it in self.rover.commands[heard:]):
            raise Failed("did not slow")

    def resume(self) -> None:
        wait_until(lambda: self.rover.now().speed >= 0.15, "resume")

    def back_away_and_resume(self) -> None:
        wanted, self.rover.wanted = self.rover.wanted, (-0.3, 0.0)
        wait_until(lambda: self.rover.now().ahead_m > STOPS_AT_M + 0.08, "back away")
        self.rover.wanted = wanted
        self.resume()

    def _command(self, verb: str, home: Path, *options: str) -> list[str]:
        return [*SACCADE, verb, *options, "--home", str(home), "--namespace", self._namespace]


Drive = Callable[[Trial, random.Random], None]


def at_a_wall(trial: Trial, lots: random.Random) -> None:
    trial.set_off(lots)
    trial.place(SLOWS_AT_M + lots.uniform(0.05, 0.2), heading=lots.uniform(-0.5, 0.5))
    trial.slow_and_stop()
    trial.back_away_and_resume()


def backwards_at_a_wall(trial: Trial, lots: random.Random) -> None:
    trial.set_off(lots)
    rover = trial.rover
    wanted, rover.wanted = rover.wanted, (-TOP_SPEED, 0.0)
    wait_until(lambda: rover.now().speed == -BACK_SPEED, "reverse")
    trial.place(STOPS_AT_M + lots.uniform(0.1, 0.3), heading=math.pi + lots.uniform(-0.5, 0.5))
    trial.come_to_rest()
    rover.wanted = wanted
    trial.resume()


def at_an_oncoming_walker(trial: Trial, lots: random.Random) -> None:
    trial.set_off(lots)
    x, y, radius_m = 2.0, ROOM_M[1] / 2 + lots.uniform(-0.15, 0.15), lots.uniform(0.1, 0.25)
    start = x + radius_m + lots.uniform(1.1, 1.5)
    _meet(trial, lots, Walker(start, y, radius_m, lots.uniform(0.2, 1.0), (0.0, y)))


def at_a_crossing_walker(trial: Trial, lots: random.Random) -> None:
    """It steps in from the side, and would reach the path 0.55 m to 0.9 m before the robot."""
    trial.set_off(lots)
    y, radius_m, speed = ROOM_M[1] / 2, lots.uniform(0.1, 0.25), lots.uniform(0.8, 1.4)
    aside_m = lots.choice((-1, 1)) * lots.uniform(0.9, 1.2)
    x = 2.0 + trial.rover.now().speed * abs(aside_m) / speed + radius_m + lots.uniform(0.55, 0.9)
    _meet(trial, lots, Walker(x, y + aside_m, radius_m, speed, (x, y)))


def _meet(trial: Trial, lots: random.Random, walker: Walker) -> None:
    """The walker stays in the way until the robot stands, and then steps aside."""
    trial.place(ROOM_M[0] - 2.0, walker=walker)
    trial.slow_and_stop()
    walker.goal, walker.speed = (walker.x + 1, walker.y + lots.choice((-2, 2))), 1.0
    trial.resume()


DRIVES: dict[str, Drive] = {
    "a wall": at_a_wall,
    "a wall, in reverse": backwards_at_a_wall,
    "an oncoming obstacle": at_an_oncoming_walker,
    "a crossing obstacle": at_a_crossing_walker,
}
