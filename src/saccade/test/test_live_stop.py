"""A stop needs no node's help, reaches every agent, and lasts until someone clears it."""

import os

import psutil
import pytest
from saccade_msgs.srv import Do, Query
from std_srvs.srv import Trigger

from testbed.agent import Saccade, suspended
from testbed.desktop import eventually
from testbed.hosts import hosts  # noqa: F401
from testbed.page_client import PageClient
from testbed.served_page import free_port
from testbed.services import call

pytest.importorskip("test_msgs", reason="ROS's test_msgs, which has an action type, is missing")
from testbed.robot import ENDLESS, robot_in

QUIET = ("--sensor", "stub", "--glance", "off", "--focus", "off", "--reflect", "off")
DRIVES = """
gauge.any = { region = [0, 0, 8, 8], color = "#ebebeb", source = "stub" }
rule = [{ trigger = { any = ">=0" }, action = "ros drive 0.4 0", repeat = "100ms" }]
"""


@pytest.fixture
def robot(saccade, ros, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "0")  # these tests wake what they suspend
    with robot_in(f"{saccade.namespace}_robot") as robot:
        yield robot


@pytest.fixture
def homes(saccade, tmp_path):
    """Makes another home, whose agents share the namespace."""
    made = []

    def another():
        (folder := tmp_path / f"home-{len(made)}").mkdir()
        made.append(Saccade(folder))
        made[-1].namespace = saccade.namespace
        return made[-1]

    yield another
    for starter in made:
        starter.end_all()


def drive(saccade, robot, *words):
    files = "--config", robot.config(saccade.folder), "--rules", saccade.rules(DRIVES)
    return saccade("run", *QUIET, *files, *words).ready()


def is_refused(run, reason):
    before = len(run.events("command"))
    return run.until(
        lambda: any(reason in (it["reason"] or "") for it in run.events("command")[before:])
    )


def safety(run):
    return [(it["armed"], it["stopped"]) for it in run.events("safety")][-1:]


def test_a_stop_outlasts_restarts_until_it_is_cleared(saccade, robot):
    first = drive(saccade, robot, "--arm")
    first.until(lambda: robot.speed)
    assert "saccade resume" in saccade("stop").finish().out
    first.interrupt()
    eventually(lambda: robot.speed == 0 and not robot.drivers)
    robot.twists.clear()

    config = robot.config(saccade.folder)
    assert "stopped" in saccade("do", "ros nudge", "--arm", "--config", config).finish(1).err
    second = drive(saccade, robot, "--arm")
    assert "stopped by `saccade stop`" in second.says("warning", "until `saccade resume`")
    assert is_refused(second, "saccade resume") and robot.twists == []

    saccade("resume").finish()
    second.until(lambda: robot.speed)
    assert not (saccade.home / "stop.json").exists()


def test_stop_and_resume_need_no_agent_and_resume_arms_nothing(saccade, robot, ros):
    nobody = ("--namespace", saccade.namespace)
    assert "the stop is kept" in saccade("stop", *nobody).finish(1).out
    run = drive(saccade, robot)
    assert is_refused(run, "stopped")
    assert "disarmed" in call(ros, f"/{saccade.namespace}/resume", Trigger).message
    run.until(lambda: safety(run) == [(False, False)])

    saccade("stop").finish()
    assert "disarmed" in saccade("resume").finish().out
    assert is_refused(run, "disarmed") and robot.twists == []

    saccade("stop").finish()
    assert "saccade arm" not in run.interrupt().out
    assert "is cleared" in saccade("resume").finish().out
    assert not (saccade.home / "stop.json").exists()


def test_a_stop_is_in_force_before_a_hung_agent_wakes(saccade, robot, homes):
    run = drive(saccade, robot, "--arm")
    run.until(lambda: robot.speed)
    with suspended(*run.process.children(recursive=True)):
        told = homes()("stop", "--namespace", saccade.namespace).finish().out
        assert "stopped in its home" in told
        robot.twists.clear()
    assert is_refused(run, "stopped")
    run.until(lambda: robot.speed == 0)
    # It may have been suspended in the very act of publishing.
    assert sum(bool(it.twist.linear.x) for it in robot.twists) <= 1


def test_the_guardian_serves_a_stop_and_an_earlier_arm_does_not_undo_it(saccade, robot, ros):
    run, names = drive(saccade, robot, "--arm"), f"/{saccade.namespace}"
    call(ros, f"{names}/do", Do, clx=f"ros count {ENDLESS}", arm=True)
    run.until(lambda: robot.speed and robot.goals)
    arm = ros.create_client(Trigger, f"{names}/arm")
    stop = ros.create_client(Trigger, f"{names}/stop")
    eventually(lambda: arm.service_is_ready() and ros.count_services(stop.srv_name) == 2)
    with suspended(run.node("actuator")):
        late = arm.call_async(Trigger.Request())
        assert "guardian" in call(ros, stop.srv_name, Trigger).message
        run.until(lambda: robot.speed == 0 and robot.cancelled)
    assert "a stop was asked for after this request" in run.until(late.result).message
    assert is_refused(run, "stopped") and robot.speed == 0


def test_arm_is_refused_beside_an_agent_that_dds_has_not_found(saccade, robot, ros, homes):
    other, arm = homes()("run", *QUIET).ready(), f"/{saccade.namespace}/arm"
    eventually(lambda: ros.count_services(arm) == 1)
    with suspended(*other.process.children(recursive=True)):
        run = saccade("run", *QUIET).ready()
        eventually(lambda: ros.count_services(arm) == 2)
        assert "2 agents" in call(ros, arm, Trigger).message
    assert safety(run) == []


def test_stop_reaches_all_agents_and_the_rest_refuse_to_guess(saccade, robot, ros, homes):
    runs = [it("run", *QUIET) for it in (saccade, homes())]
    for run in runs:
        run.ready()
    third, where = homes(), ("--namespace", saccade.namespace)
    for words in (["arm"], ["resume"], ["do", "look"], ["status", "--home", third.home]):
        refusal = third(*words, *where).finish(2).err
        assert "2 agents run" in refusal and str(saccade.home) in refusal
    names = f"/{saccade.namespace}"
    eventually(lambda: ros.count_services(f"{names}/arm") == 2)
    assert not call(ros, f"{names}/arm", Trigger).success
    assert "2 agents" in call(ros, f"{names}/resume", Trigger).message
    assert "2 agents" in call(ros, f"{names}/do", Do, clx="look").error
    assert "2 agents" in call(ros, f"{names}/query", Query, clx="? time").error
    assert [safety(run) for run in runs] == [[], []]

    assert third("stop", *where).finish().out.count("stopped: nothing is held") == 2
    for run in runs:
        run.until(lambda run=run: safety(run) == [(False, True)])


def test_the_page_stops_an_actuator_that_hangs_and_no_neighbour_clears_that(saccade, robot, homes):
    run = saccade("run", *QUIET, "--web", free_port()).ready()
    page = PageClient.of(run)
    page.state()
    with suspended(run.node("actuator")):
        assert page.post("stop", {})[0] == 200
        assert "the page" in (saccade.home / "stop.json").read_text()
    run.until(lambda: safety(run) == [(False, True)])
    run.interrupt()

    neighbour = homes()("run", *QUIET).ready()
    saccade("arm", "--namespace", saccade.namespace).finish()
    neighbour.until(lambda: safety(neighbour) == [(True, False)])
    assert (saccade.home / "stop.json").exists()


def test_another_host_stops_an_actuator_that_hangs(saccade, homes, hosts, monkeypatch):  # noqa: F811
    edge, workstation = hosts
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "0")
    opened = ("--peer", workstation.address, "--arm", "--arm-on-open-network")
    run = saccade("run", *QUIET, *opened, prefix=edge.prefix).ready()
    there = {
        "prefix": workstation.prefix,
        "environment": os.environ | {"SACCADE_PEERS": edge.address},
    }
    remote, where = homes(), ("--namespace", saccade.namespace)
    with suspended(run.node("actuator")):
        assert "guardian" in remote("stop", *where, **there).finish().out
        assert (saccade.home / "stop.json").exists()
    run.until(lambda: safety(run) == [(True, True)])
    remote("resume", *where, **there).finish()
    assert not (saccade.home / "stop.json").exists() and not (remote.home / "stop.json").exists()


def test_a_successor_stops_what_the_dead_actuator_and_guardian_left_moving(saccade, robot, ros):
    run = saccade("run", *QUIET, "--config", robot.config(saccade.folder), "--arm").ready()
    for goals in (1, 2):  # the second has the number of the first, in another life
        saccade("do", "ros drive 0.5 0", "--arm").finish()
        name = f"/{saccade.namespace}/do"
        call(ros, name, Do, clx=f"ros count {ENDLESS}", arm=True)
        run.until(lambda goals=goals: robot.speed and len(robot.goals) == goals)
        if goals == 1:
            both = run.node("guardian"), run.node("actuator")
            for end in (psutil.Process.suspend, psutil.Process.kill):
                for process in both:
                    end(process)
            run.until(lambda: robot.speed == 0 and robot.cancelled)
    assert len(robot.cancelled) == 1
