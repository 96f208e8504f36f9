"""Nodes are killed, and come back with what they had."""

import os
import re
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from mcap.reader import make_reader

from saccade.ros.transport.segments import MARK, SHM
from saccade.run.workload import needs_perceivers
from saccade.settings import Settings
from saccade_core.observations import Kind, Source
from saccade_core.rules import RuleFile, parse_table
from testbed.agent import suspended
from testbed.desktop import eventually
from testbed.providers import quiet_answer

RULES = """
gauge.grey = { region = [0, 0, 8, 8], color = "#ebebeb", source = "stub" }
rule = [{ trigger = { grey = ">0.5" }, action = 'v "the panel is lit"' }]
"""
STUB = ("--glance", "stub", "--focus", "stub")


def kill(run, node):
    def returns():
        return [it for it in run.texts("warning") if node in it and it.endswith(" back")]

    before = len(returns())
    run.node(node).kill()
    run.until(lambda: len(returns()) > before)
    time.sleep(1)  # for the recorder, which may be next


def test_each_node_comes_back_with_its_state_and_the_bag_replays(saccade):
    rules = saccade.rules(RULES)
    words = ("--rules", rules, "--watch", "lamp", *STUB, "--reflect", "off", "--arm")
    run = saccade("run", "--sensor", "stub", *words)
    run.ready().says("utterance", "the panel is lit")
    saccade("do", "S stub mode image fps 2").finish()
    saccade("stop").finish()
    rules.write_text("[[rule")
    run.says("warning", "last good table")
    for node in ("recorder", "actuator", "senses", "rule_executor", "glance", "reflect"):
        kill(run, node)

    assert "stopped" in saccade("do", "k a", "--arm").finish(1).err
    since = run.events()[-1]["t"]

    def pictures():
        return [it["t"] for it in run.events("signal") if "CAM" in it["text"] and it["t"] > since]

    run.until(lambda: len(pictures()) > 3 and run.events("percept")[-1]["t"] > since)
    assert min(np.diff(pictures())) < 1  # unsteered, they are many seconds apart
    run.interrupt()

    assert len(run.events("ready")) == 1
    assert [it["version"] for it in run.events("rule_table")] == [1, 2]
    assert (
        run.texts("utterance").count("the panel is lit") == run.out.count("says    the panel") == 1
    )
    times = [it["t"] for it in run.events("percept")]
    assert times == sorted(set(times))
    saccade.replays(run)


def test_an_open_incident_is_not_told_again_in_compact_mode(saccade, provider):
    def always_met(request):
        if request.task == "judge":
            return {"speak": True, "text": "A red circle.", "reason": "scripted"}
        return quiet_answer(request) | {"watches": [{"number": 1, "met": True}], "next_look_s": 1}

    provider.answer, watch = always_met, "a red circle is in view"
    models = ("--glance", "ollama", "--focus", "ollama", "--reflect", "off")
    run = saccade("run", "--sensor", "stub", "--watch", watch, *models, "--compact").ready()
    assert run.node("capture") == run.node("actuator") != run.node("glance") == run.node("recorder")
    run.says("utterance", "red circle")
    kill(run, "glance")
    told = len(run.events("percept"))
    run.until(lambda: len(run.events("percept")) > told + 1, 120)
    assert run.events("percept")[-1]["watches"] == [watch]
    assert len(run.interrupt().events("utterance")) == 1


def test_idle_nodes_share_the_recorders_process_take_a_late_watch_and_part_if_it_dies(
    saccade, monkeypatch
):
    monkeypatch.setenv("SACCADE_SIGNALS", "off")  # or the event log would have the scene described
    run = saccade("run", "--sensor", "stub", "--rules", saccade.rules(RULES)).ready()
    idle = ("recognition", "senses", "glance", "focus", "reflect", "recorder")
    assert len({run.node(it) for it in idle}) == 1
    assert len({run.node(it) for it in ("capture", "actuator", "recorder")}) == 3
    run.says("utterance", "the panel is lit")
    saccade("watch", "add", "a red circle is in view", "--home", saccade.home).finish()
    run.until(lambda: run.events("percept"), 200)

    run.node("glance").kill()
    run.until(lambda: len([it for it in run.texts("warning") if it.endswith(" back")]) == 4, 120)
    assert len({run.node(it) for it in idle}) == 4


@pytest.mark.parametrize(
    ("rules", "events", "needed"),
    [
        ("health_bar", "", False),
        ("health_bar", "events.jsonl", True),
        ("dismiss_dialog", "", True),
    ],
)
def test_a_rule_that_reads_or_a_log_of_the_scene_is_work_for_a_perceiver(rules, events, needed):
    path = Path(__file__).parents[3] / "rules" / f"{rules}.toml"
    table = parse_table((RuleFile(path.name, path.read_text()),))
    screen = Source("screen", "screen", tuple(Kind), 64, 64, senses=("screen",))
    assert needs_perceivers(Settings(events=events), table, [screen]) is needed


def test_a_hung_node_is_announced_killed_and_restarted(saccade, monkeypatch):
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "3")
    run = saccade("run", "--sensor", "stub", *STUB).ready()
    job = run.process.children(recursive=True)
    for process in job:  # as Ctrl-Z does, for longer than a hang may last
        process.suspend()
    time.sleep(4)
    for process in job:
        process.resume()

    for node in ("capture", "recorder"):
        hung = run.node(node)
        hung.suspend()
        run.until(lambda node=node: any(node in it and "back" in it for it in run.texts("warning")))
        assert not hung.is_running()
    told = [it for it in run.interrupt().texts("warning") if "hung" in it]
    assert [it.partition(" hung (suspended")[0] for it in told] == [
        "capture, perception and rule_executor",
        "recorder",
    ]
    recorded = []
    for path in run.bag.glob("*.mcap"):
        with path.open("rb") as file:
            recorded += [message.data for _, _, message in make_reader(file).iter_messages()]
    assert all(any(text.encode() in data for data in recorded) for text in told)


@pytest.mark.skipif(not os.access(SHM, os.W_OK), reason="there is no /dev/shm")
def test_a_stop_needs_no_shared_memory_and_a_node_that_loses_its_own_is_restarted(saccade):
    def locks(node):
        return [it.path for it in run.node(node).open_files() if it.path.endswith("_el")]

    run = saccade("run", "--sensor", "stub", "--glance", "off", "--arm").ready()
    run.until(lambda: run.node("guardian"))
    assert locks("actuator") == locks("guardian") == []
    (lock,) = (it for it in locks("capture") if re.search(r"_port6\d{4}_el", it))
    Path(lock.removesuffix("_el")).unlink()
    run.says("warning", "rule_executor died, and are back")


def test_an_executor_that_waits_for_ever_is_a_hang(saccade, display, monkeypatch):
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "3")
    run = saccade("run", "--sensor", "stub", "--glance", "off", "--arm").ready()
    server = next(it for it in psutil.Process().children() if it.name() == "Xvfb")
    with suspended(server):
        saccade("do", "k a", "--arm")
        run.says("warning", "actuator hung (blocked", 60)
    run.says("warning", "actuator died, and is back")


def test_a_hang_ends_a_run_that_restarts_nothing(saccade, monkeypatch):
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "2")
    monkeypatch.setenv("SACCADE_USE_RESPAWN", "false")
    run = saccade("run", "--sensor", "stub", *STUB).ready()
    run.node("reflect").suspend()
    assert "reflect died of a hang, and the run has ended" in run.finish(1).err
    assert any(it.startswith("reflect hung") for it in run.texts("warning"))


def test_a_run_ends_well_though_ros_never_shuts_down(saccade, tmp_path):
    (hooks := tmp_path / "hooks").mkdir()
    (hooks / "sitecustomize.py").write_text(
        "import rclpy, time\nrclpy.shutdown = lambda: time.sleep(3600)\n"
    )
    environment = os.environ | {"PYTHONPATH": f"{hooks}{os.pathsep}{os.environ['PYTHONPATH']}"}
    run = saccade("run", "--sensor", "stub", *STUB, "--duration", 0.1, environment=environment)
    assert run.finish().err == ""


def test_a_second_agent_is_refused_and_a_reader_is_not(saccade):
    run = saccade("run", "--sensor", "stub", *STUB).ready()
    run.until(lambda: len(run.events("percept")) > 1)
    assert "capture runs on the home" in saccade("run", "--sensor", "stub", *STUB).finish(2).err
    saccade("replay", run.bag).finish()

    processes = run.process.children(recursive=True)
    addresses = {it.laddr.ip for process in processes for it in process.net_connections()}
    assert addresses - {"239.255.0.1"} == {"127.0.0.1"}  # that group is joined on loopback alone


@pytest.mark.skipif(not os.access(SHM, os.W_OK), reason="there is no /dev/shm")
def test_the_next_start_removes_a_killed_runs_shared_memory_and_no_other(saccade):
    foreign = SHM / f"fastrtps_{os.getpid():016x}"
    foreign.touch()
    try:
        run = saccade("run", "--sensor", "stub", *STUB).ready()
        processes = [run.process, *run.process.children(recursive=True)]
        held = {file.path for it in processes for file in it.open_files()}
        ours = [it for it in SHM.glob(f"{MARK}*") if f"{SHM}/{it.name[len(MARK) :]}_el" in held]
        assert len(ours) == 4  # a segment and a port each, for capture and recognition
        for signal in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                signal(process)
        eventually(lambda: run.process.poll() is not None)
        saccade("run", "--sensor", "stub", *STUB, "--duration", 0.1).finish()
        assert [left for it in ours for left in SHM.glob(f"{it.name[len(MARK) :]}*")] == []
        assert foreign.exists()
    finally:
        foreign.unlink()
