"""rules/guard.toml and rules/robot_health.toml on the simulated robot, in simulated time."""

import json
import math
import re
from dataclasses import replace

import pytest
from geometry_msgs.msg import Twist, Vector3

from saccade.nodes.actuator.node import policy_of
from saccade.robot.declarations import declared
from saccade.settings import layers
from saccade_core.acting import Actuation, Outcome
from saccade_core.commands import Holding
from saccade_core.effects import Drive
from saccade_core.rules import RuleFile, parse_table
from saccade_core.rules.normal_form import render_table
from testbed import health_checks
from testbed.differential_base import DifferentialBase, Walker
from testbed.robot_bags import write_bag
from testbed.robot_devices import TICK_S, Devices, scan_of
from testbed.robot_rules import RobotRules
from testbed.rover import CHECKOUT, SHIPPED

CONFIG, GUARD, HEALTH = (CHECKOUT / it for it in SHIPPED)
GUIDE = CHECKOUT / "docs/guides/job-robot.md"


def twist(speed, turn):
    return Twist(linear=Vector3(x=float(speed)), angular=Vector3(z=float(turn)))


class Guarded:
    """The planner, the rules, the gate and the base. Nothing here lets a velocity lapse."""

    def __init__(self, home, planner_hz=20, table=None):
        settings = layers.load({"home": str(home)}, CONFIG)
        outlets = tuple(it.outlet for it in declared(settings).values())
        self._gate = Actuation(replace(policy_of(settings), armed=True, outlets=outlets))
        self._rules, self._hz, self._steps = (
            RobotRules(table or GUARD.read_text(), ("drive",)),
            planner_hz,
            0,
        )
        self.base, self.lidar, self.wanted = DifferentialBase(), "on", (0.7, 0.0)
        self.scan_every, self.scan = planner_hz // 10, self.whole_scan
        self.sent, self.refused, self.holdings = [], [], set()

    def whole_scan(self, t):
        scan = scan_of(self.base, covered=self.lidar == "covered")
        scan.header.stamp.sec, scan.header.stamp.nanosec = divmod(round(t * 1e9), 10**9)
        return scan

    def run(self, seconds):
        for _ in range(round(seconds * self._hz)):
            self._steps += 1
            t, rules = self._steps / self._hz, self._rules
            self.base.advance(1 / self._hz)
            if self._steps % self.scan_every == 0 and self.lidar != "dead":
                rules.play("/scan", [(t - 0.003, self.scan(t))])
                self._act(t)
            rules.play("/planner", [(t, twist(*self.wanted))] if self.wanted else [])
            rules.run_to(t)
            self._act(t)
        return self.base

    def _act(self, t):
        outputs = self._gate.hold(Holding(t, self._rules.reflexes.holding), t)
        self.holdings.add(self._rules.reflexes.holding)
        while self._rules.commands:
            outputs += self._gate.submit(self._rules.commands.pop(0), t)
        self.refused += [it for it in outputs if isinstance(it, Outcome) and not it.executed]
        for drive in (it for it in outputs if isinstance(it, Drive)):
            self.base.command = drive.values or (0.0, 0.0)
            self.sent.append(self.base.command[0])


@pytest.mark.parametrize("planner_hz", [20, 100])
def test_the_guard_passes_slows_and_stops_and_lets_the_robot_leave(tmp_path, planner_hz):
    robot = Guarded(tmp_path, planner_hz)
    base = robot.run(6)
    assert len(robot.sent) > 5.8 * planner_hz and robot.refused == []
    assert max(robot.sent) == 0.5 and any(0 < it < 0.2 for it in robot.sent)
    assert base.speed == 0 and 0.45 < base.ahead_m < 0.52
    robot.wanted = (0.3, -3.0)
    assert robot.run(0.1).command == (0, -1)
    robot.wanted = (-0.1, 0.0)
    assert robot.run(2).command == (-0.1, 0)
    robot.wanted = (0.15, 0.25)
    assert robot.run(0.1).command == (0.15, 0.25) and robot.refused == []


def test_a_steady_drive_gives_the_actuator_nothing_but_commands(tmp_path):
    robot = Guarded(tmp_path)
    robot.run(0.5)
    robot.holdings.clear()
    robot.run(1)
    assert len(robot.holdings) == 1


def test_the_guard_waits_for_a_walker(tmp_path):
    robot = Guarded(tmp_path)
    robot.base.place(6.0, walker=(walker := Walker(4.5, 3.0, 0.2, 1.0, (0.0, 3.0))))
    assert robot.run(3).speed == 0
    walker.goal = (5.0, 5.0)
    assert robot.run(2).speed == 0.5 and robot.base.least_clearance_m > 0.15


@pytest.mark.parametrize(
    ("part", "fault", "within_s"),
    [
        ("lidar", "dead", 0.55),
        ("lidar", "covered", 0.1),
        ("wanted", None, 0.55),
        ("wanted", (0.5, math.nan), 0.05),
    ],
)
def test_the_guard_stops_while_it_is_blind(tmp_path, part, fault, within_s):
    robot = Guarded(tmp_path)
    robot.base.place(7.0)
    assert robot.run(3).speed == 0.5
    sound = getattr(robot, part)
    setattr(robot, part, fault)
    assert robot.run(within_s).command == (0, 0)
    heard = len(robot.sent)
    assert robot.run(2).speed == 0 and not any(robot.sent[heard:])
    setattr(robot, part, sound)
    assert robot.run(1).speed == 0.5


def test_the_guard_does_not_reverse_into_a_wall(tmp_path):
    robot = Guarded(tmp_path)
    robot.base.place(1.0, heading=math.pi)
    robot.wanted = (-0.7, 0.0)
    base = robot.run(6)
    assert min(robot.sent) == -0.2 and base.speed == 0 and 0.45 < base.ahead_m < 0.52
    robot.wanted = (0.3, 0.0)
    assert robot.run(1).speed == 0.3 and robot.refused == []


def test_with_a_lidar_of_270_degrees_the_guard_drives_but_does_not_reverse(tmp_path):
    robot = Guarded(tmp_path)

    def front_only(t):
        scan = robot.whole_scan(t)
        scan.angle_min, scan.ranges = math.radians(-135), scan.ranges[45:316]
        return scan

    robot.scan = front_only
    assert robot.run(2.2).command == (0.5, 0)
    robot.wanted = (-0.1, 0.5)
    assert robot.run(0.05).command == (0, 0.5)


def test_a_lidar_that_falters_does_not_earn_its_scans_a_longer_life(tmp_path):
    robot = Guarded(tmp_path)
    robot.base.place(7.5)
    robot.scan_every = 40  # of 20 a second
    assert robot.run(10.1).command == (0.5, 0)
    assert robot.run(0.45).command == (0, 0)


def test_the_guide_s_check_of_the_stamp_stops_the_robot_on_a_repeated_scan(tmp_path):
    gauge, clause = re.search(r"Add `(gauge.stamp.*?)`, and `(.*?)`", GUIDE.read_text()).groups()
    table = f"{gauge}\n{GUARD.read_text()}".replace("known(turn))", f"known(turn)) {clause}")
    robot = Guarded(tmp_path, table=table)
    robot.base.place(7.0)
    assert robot.run(2).speed == 0.5
    last = robot.whole_scan(2.0)
    robot.scan = lambda t: last
    assert robot.run(0.55).command == (0, 0)
    robot.scan = robot.whole_scan
    assert robot.run(1).speed == 0.5


def test_the_guide_shows_the_shipped_guard_and_the_two_files_load_together():
    shown = re.search(r"```toml\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    ours, its = (parse_table((RuleFile("r", it),)) for it in (GUARD.read_text(), shown))
    assert render_table(ours) == render_table(its)
    both = tuple(RuleFile(it.name, it.read_text()) for it in (GUARD, HEALTH))
    assert len(parse_table(both).rules) == 11


class Circling:
    def __init__(self):
        self.base, self.lidar = DifferentialBase(), "on"
        self.base.place(health_checks.MIDDLE_M)
        self.base.command = health_checks.CIRCLING

    def messages(self):
        devices = Devices()
        for tick in range(round(health_checks.LASTS_S / TICK_S)):
            for fault in (it for it in health_checks.FAULTS if round(it.t / TICK_S) == tick):
                health_checks.cause(fault, self, devices)
            self.base.advance(TICK_S)
            sent = [*devices.messages(self.base), ("cmd_vel", twist(*self.base.command))]
            if tick % (4 if self.lidar == "slow" else 2) == 0:
                sent.append(("scan", scan_of(self.base)))
            for place, (topic, message) in enumerate(sent):
                yield tick * TICK_S + place * 1e-4, f"/{topic}", message


def test_each_check_fires_once_and_on_time_and_find_agrees(saccade, tmp_path):
    messages, rules = list(Circling().messages()), RobotRules(HEALTH.read_text())
    for t, topic, message in messages:
        rules.play(topic, [(t, message)])
    fired = [(it.rule, it.t) for it in rules.commands]
    assert health_checks.on_time(fired, 0.005), fired
    assert 'v "right motor: Overheated"' in [it.clx for it in rules.commands]
    assert rules.warnings == []

    bag = write_bag(tmp_path / "bag", messages)
    done = saccade("find", bag, "--rules", HEALTH, "--json", "--home", saccade.home).finish()
    found = [(it["rule"], it["t"]) for it in json.loads(done.out)["incidents"]]
    assert found == [(rule, pytest.approx(t, abs=0.002)) for rule, t in fired]
