from dataclasses import replace

import pytest

from saccade_core.acting import Finished, Notice, Policy
from saccade_core.commands import Origin
from saccade_core.effects import Call, Drive, Key, Publish
from testbed.actuation import Rig

ROLL, HALT = Drive("/cmd_vel", "roll", (0.5,)), Drive("/cmd_vel")


@pytest.mark.parametrize("armed", [True, False])
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("k a; ros roll 1.01", "ros roll: speed must be from -1 to 1, not 1.01"),
        ("scan s 0 0 9 9 dark>5 { ros roll -2 }", "from -1 to 1, not -2"),
        ("ros roll fast", 'a number from -1 to 1, not "fast"'),
        ('ros roll "0.5"', "a number from -1 to 1"),
        ("ros roll", "takes 1 value, not 0: ros roll <speed>"),
        ("ros dock 1.5", "a whole number from 1 to 4"),
        ("ros light 2", "true or false"),
        ("ros drive 0 hi slow", 'one of "fast", not "slow"'),
        ("ros rol 0", 'did you mean "roll"'),
    ],
)
def test_a_value_that_does_not_fit_refuses_the_whole_script(script, reason, armed):
    rig = Rig(armed=armed)
    outcome = rig.submit(script)
    assert not outcome.executed and reason in outcome.reason
    assert reason in rig.all(Notice)[0].text and rig.all() == []


def test_a_variable_out_of_bounds_ends_its_script_and_halts_it():
    rig = Rig()
    rig.submit("$v = 0.5; ros roll $v; $v = 3; ros roll $v; ros go")
    assert rig.all() == [ROLL, HALT]
    assert "not 3" in rig.errors[0]


def test_values_reach_the_effect_as_their_fields_take_them():
    rig = Rig()
    rig.submit("$x = 1; ros drive -$x 12 fast; ros light OFF")
    assert rig.all() == [Publish("drive", (-1.0, "12", "fast")), Call("light", 1, (False,))]


def test_two_outputs_on_one_topic_are_one_velocity():
    rig = Rig()
    rig.submit("ros roll 0.5; ros creep")
    assert rig.core.releases == (HALT,)
    rig.call("lapse", "/cmd_vel")
    rig.call("stop")
    assert rig.all() == [ROLL, Drive("/cmd_vel", "creep"), HALT]


def test_a_zero_velocity_passes_however_late_but_a_fixed_speed_does_not():
    rig = Rig()
    assert [rig.submit(it, age_s=9).executed for it in ("ros roll 0", "ros creep", "ros go")] == [
        True,
        False,
        False,
    ]
    assert rig.all() == [HALT]


def test_a_script_waits_for_each_answer_and_a_failure_ends_it():
    rig = Rig()
    rig.submit("ros light on; ros roll 0.5; ros dock 2; ros go")
    rig.wait(60)
    assert (rig.core.due, rig.core.running) == (None, 1)
    rig.call("answer", rig.all()[-1], "success=true", "")
    rig.call("answer", rig.all()[-1], "", "/dock aborted the goal")
    assert rig.all() == [Call("light", 1, (True,)), ROLL, Call("dock", 2, (2,)), HALT]
    (end,) = rig.all(Finished)
    assert (end.error, end.replies) == (
        "ros dock: /dock aborted the goal",
        ("light: success=true",),
    )


def test_stop_cancels_a_goal_and_its_late_result_starts_nothing():
    rig = Rig()
    rig.submit("ros dock 1; ros go")
    rig.call("stop")
    rig.core.arm()
    rig.call("answer", Call("dock", 1), "", "")
    assert rig.all() == [Call("dock", 1, (1,)), Call("dock", 1)]
    assert rig.errors == ["stopped"]


def test_a_cancelled_script_releases_what_it_holds_and_the_others_go_on():
    rig, script = Rig(), "k d:a; ros roll 0.5; ros dock 1; k b"
    rig.submit("k d:x; w 1s; k u:x", origin=Origin.CLI)
    rig.submit(script, origin=Origin.CLI)
    assert rig.call("cancel", script, Origin.FOCUS) == []
    assert Call("dock", 1) in rig.call("cancel", script, Origin.CLI)
    assert (rig.core.releases, rig.core.stopped) == ((Key("x", False),), False)
    rig.wait(2)
    assert rig.errors == ["cancelled", ""] and Key("b", True) not in rig.all()


def test_a_dry_run_sends_nothing_and_waits_for_nothing():
    rig = Rig(armed=False)
    assert rig.submit("ros go; ros roll 1; ros light on; ros dock 1").reason == "disarmed"
    assert (rig.all(), rig.errors) == ([], [""])


def test_typing_at_the_keyboard_does_not_pause_the_robot():
    rig = Rig()
    rig.submit("ros roll 0.5; ros dock 1")
    rig.submit("k d:a")
    rig.call("human_input")
    assert rig.submit("ros go").executed and not rig.submit("ros go; k b").executed
    assert rig.all()[2:] == [Key("a", True), Key("a", False), Publish("go", ())]


def test_new_limits_hold_at_once_and_allow_nothing_new():
    rig = Rig(armed=False, verbs=frozenset({"look"}))
    assert not rig.submit("look", age_s=2).executed
    rig.core.limit(replace(Policy(armed=True), max_age_s=3, max_commands_per_s=1))
    assert [rig.submit("look", age_s=2).executed for _ in range(2)] == [True, False]
    assert "allowed verbs" in rig.submit("k a").reason and not rig.core.armed


def test_a_rules_lone_velocity_does_what_a_script_of_it_would():
    lone, scripted = Rig(), Rig()
    for rule, speed in (("a", 0.5), ("b", 0), ("a", -0.5), ("b", 0.25), ("a", 0), ("a", 1)):
        lone.submit(f"ros roll {speed}", rule=rule)
        scripted.submit(f"ros roll {speed}; $unused = 1", rule=rule)
        assert lone.core.releases == scripted.core.releases
    for rig in (lone, scripted):
        rig.call("lapse", "/cmd_vel")
    assert len(lone.all()) == 7 and (lone.all(), lone.errors) == (scripted.all(), scripted.errors)
