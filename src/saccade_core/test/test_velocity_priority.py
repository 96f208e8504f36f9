"""The reflexes and the actuator's core together, as their nodes join them."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.acting import Mismatch, Notice, Outcome
from saccade_core.carryover import Carryover
from saccade_core.commands import Holding, Origin
from saccade_core.effects import Drive, Key, Publish
from saccade_core.observations import Kind, Observation, Probe, Reading
from saccade_core.rules import Reflexes, RuleFile, RuleTable
from testbed.actuation import Rig

NAN = math.nan


def rule(name, trigger, action, more='repeat = "100ms"'):
    return f"[[rule]]\nid = '{name}'\ntrigger = {{ {trigger} }}\naction = '{action}'\n{more}\n"


CRUISE = rule("cruise", 'ahead = ">=0.6"', "ros roll 0.4")
BRAKE = rule("brake", 'ahead = "<0.6"', "ros roll 0")


class Robot:
    def __init__(self, *rules, velocities=("roll",), **policy):
        self.rig, self.reflexes = Rig(**policy), Reflexes()
        self.table = RuleTable(1, (RuleFile("r.toml", "".join(rules)),), velocities)
        self.reflexes.step(self.table)

    def sees(self, seconds=0.0, **gauges):
        """The speeds that were commanded from these readings on."""
        before, end = len(self.speeds), self.rig.now + seconds
        self._observe(Reading(Probe(Kind.NAMED, text=it).key, gauges[it]) for it in gauges)
        while (due := self.reflexes.due) is not None and due <= end:
            self.rig.wait(max(0.0, due - self.rig.now))
            self._observe(())
        self.rig.wait(end - self.rig.now)
        return self.speeds[before:]

    @property
    def speeds(self):
        return [it.values[0] if it.values else 0 for it in self.rig.all(Drive)]

    def _observe(self, readings):
        commands = self.reflexes.step(Observation(self.rig.now, tuple(readings)))
        self.rig.call("hold", Holding(self.rig.now, self.reflexes.holding))
        for command in commands:
            self.rig.call("submit", command)


def test_a_robot_stops_at_once_when_its_gauge_becomes_unknown_and_resumes_by_itself():
    robot = Robot(CRUISE, BRAKE)
    assert set(robot.sees(0.35, ahead=2)) == {0.4}
    assert robot.sees(5, ahead=NAN) == [0]
    assert set(robot.sees(0.35, ahead=2)) == {0.4}


def test_a_loop_ends_when_the_gauge_of_its_rule_becomes_unknown():
    robot = Robot(rule("loop", 'ahead = ">=0.6"', "r 0 { ros roll 0.4; w 100ms }", ""))
    assert set(robot.sees(0.35, ahead=2)) == {0.4}
    assert robot.sees(5, ahead=NAN) == [0]
    assert robot.rig.core.running == 0


@pytest.mark.parametrize("action", ["ros roll 0", "ros roll {ahead}", "k a; ros roll 0; ros go"])
def test_a_brake_goes_on_while_its_gauge_is_unknown_and_starts_nothing_else(action):
    robot = Robot(rule("brake", 'ahead = "<0.6"', action))
    robot.sees(0.05, ahead=0)
    others = robot.rig.all(Key | Publish)
    assert robot.sees(1.02, ahead=NAN) == [0] * 10
    assert robot.rig.all(Key | Publish) == others
    assert robot.sees(1, ahead=2) == []


def test_an_unknown_gauge_starts_no_brake_and_holds_none_that_another_gauge_has_ended():
    robot = Robot(rule("brake", 'ahead = "<0.6", auto = "==1"', "ros roll 0"))
    assert robot.sees(1, auto=1, ahead=NAN) == []
    assert robot.sees(0.05, ahead=0.1) == [0]
    assert robot.sees(0.1, ahead=NAN) == [0]
    assert robot.sees(1, auto=0) == []


def test_a_table_that_names_no_velocity_ends_a_brake_on_unknown_as_its_bag_recorded():
    robot = Robot(BRAKE, velocities=())
    assert robot.sees(0.05, ahead=0.1) == [0]
    assert robot.sees(1, ahead=NAN) == []


def test_a_brake_outlasts_a_restart_while_blind():
    robot = Robot(
        rule("brake", 'ahead = "<0.6"', "ros roll 0"), rule("go", 'on = ">0"', "ros roll 1")
    )
    robot.sees(0.25, ahead=0.1)
    kept, robot.reflexes = Carryover.of(robot.reflexes.carryover()), Reflexes()
    robot.reflexes.step(robot.table)
    robot.reflexes.step(kept)
    assert set(robot.sees(1, on=1)) == {0}
    assert set(robot.sees(1, ahead=2)) == {1}


@pytest.mark.parametrize(
    "cruise", [CRUISE, rule("loop", 'ahead = ">0"', "r 0 { ros roll 0.4; w 70ms }", "")]
)
@pytest.mark.parametrize("keys", ["priority = 100", 'priority = 100\nrepeat = "130ms"', ""])
def test_a_zero_of_no_lower_priority_wins_for_as_long_as_its_rule_holds(cruise, keys):
    robot = Robot(cruise, rule("blind", 'silent_s = ">1"', "ros roll 0", keys))
    assert set(robot.sees(0.5, ahead=2, silent_s=0)) == {0.4}
    assert set(robot.sees(5, silent_s=2)) == {0}
    assert set(robot.sees(5, silent_s=NAN)) <= {0}
    assert set(robot.sees(0.2, silent_s=0)) == {0.4}
    assert robot.rig.all(Notice) == []


def test_a_zero_is_not_held_back_by_another():
    robot = Robot(BRAKE, rule("blind", 'silent_s = ">1"', "ros roll 0", "priority = 100"))
    robot.sees(0.05, ahead=0.1, silent_s=2)
    assert robot.sees(1) == [0] * 10


def test_a_higher_priority_moves_past_a_zero_which_is_back_when_that_ends():
    escape = rule("escape", 'bump = ">0"', "ros roll -0.1", 'priority = 1\nrepeat = "100ms"')
    robot = Robot(BRAKE, escape)
    robot.sees(0.5, ahead=0.1, bump=0)
    assert set(robot.sees(1, bump=1)) == {-0.1}
    assert robot.sees(bump=0)[:1] == [0]


def test_a_script_holds_its_velocity_until_it_ends_though_its_trigger_was_an_instant():
    robot = Robot(CRUISE, rule("back", 'bump = ">0"', "ros roll -0.1; w 400ms", "priority = 5"))
    robot.sees(0.25, ahead=2, bump=0)
    assert robot.sees(bump=1) + robot.sees(0.39, bump=0) == [-0.1]
    assert set(robot.sees(0.2)) == {0.4}


def test_a_brake_that_fired_before_the_arming_or_the_resume_holds_after_it():
    robot = Robot(CRUISE, rule("low", 'charge = "<0.1"', "ros roll 0", ""), armed=False)
    robot.sees(0.5, ahead=2, charge=0)
    robot.rig.core.arm()
    assert robot.sees(1) == []
    robot.rig.call("stop")
    robot.rig.core.resume()
    assert robot.sees(1) == []
    assert set(robot.sees(0.2, charge=1)) == {0.4}


@pytest.mark.parametrize("origin", [Origin.CLI, Origin.FOCUS])
def test_a_brake_holds_against_a_model_and_the_command_line_and_says_so(origin):
    robot = Robot(BRAKE, model_input=True)
    robot.sees(ahead=0.1)
    why = "outranked: rule brake holds /cmd_vel at zero"
    assert robot.rig.submit("ros roll 1", origin).reason == why
    robot.rig.submit("ros roll 1; ros go", origin)
    assert robot.rig.errors[-2:] == [why, why] and robot.speeds == [0]


@given(
    st.lists(
        st.tuples(st.integers(-1, 1), st.sampled_from([0, 0.5, -0.5])), min_size=1, max_size=4
    ),
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, NAN])), max_size=20),
)
def test_the_velocity_is_always_that_of_a_best_rule_that_holds(rules, changes):
    robot = Robot(
        *(
            rule(
                f"r{n}", f'g{n} = ">0"', f"ros roll {speed}", f'priority = {rank}\nrepeat = "50ms"'
            )
            for n, (rank, speed) in enumerate(rules)
        )
    )
    holding = set()
    for n, value in ((n % len(rules), value) for n, value in changes):
        if value == 1 or (math.isnan(value) and n in holding and rules[n][1] == 0):
            holding.add(n)
        else:
            holding.discard(n)
        robot.sees(0.06, **{f"g{n}": value})
        ranks = {n: (rules[n][0], rules[n][1] == 0) for n in holding}
        best = {rules[n][1] for n in holding if ranks[n] == max(ranks.values())}
        assert set(robot.sees(0.2)) <= best and (not best or robot.speeds[-1] in best)


@pytest.mark.parametrize("flood", ["ros go", "k a", "ros go; w 10s"])
def test_a_rule_that_floods_takes_nothing_from_another(flood):
    robot = Robot(
        rule("flood", 'on = ">0"', flood, 'repeat = "5ms"'),
        rule("vital", 'on = ">0"', "k b", 'repeat = "250ms"\npriority = 100\nhold = "1s"'),
    )
    robot.sees(5.9, on=1)
    outcomes = robot.rig.all(Outcome)
    assert [it.executed for it in outcomes if it.command.rule == "vital"] == [True] * 20
    assert sum(it.executed for it in outcomes) <= 6 * 100 + 4


def test_a_subscriber_that_cannot_hear_fails_the_command_but_keeps_no_zero_from_the_others():
    rig = Rig()
    rig.submit("ros roll 0.5")
    rig.call("match", {"/cmd_vel": Mismatch("deaf", total=False), "/go": Mismatch("mute", True)})
    assert rig.all()[1:] == [Drive("/cmd_vel")]
    assert [rig.submit(it).reason for it in ("ros roll 0.5", "ros go", "ros roll 0; k a")] == [
        "ros roll: deaf",
        "ros go: mute",
        "",
    ]
    rig.wait(1)
    assert rig.all()[2:4] == [Drive("/cmd_vel"), Key("a", True)]
    assert rig.errors[-1] == "ros roll: deaf"
    rig.call("match", {})
    assert rig.submit("ros roll 0.5").executed
