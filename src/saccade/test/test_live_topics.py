"""Topics and bags as senses, through the whole graph."""

import random
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Float64, String

from saccade.bag.reader import Bag
from testbed.robot_bags import plain, write_bag
from testbed.robot_rules import gauge, rule

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RED, BLUE = (208, 32, 32), (32, 32, 208)


def red(name, source=""):
    return f'[gauge.{name}]\ncolor = "#d02020"\n' + f'source = "{source}"\n' * bool(source)


def fired(run, name):
    return [event["t"] for event in run.events("command") if event["rule"] == name]


def test_a_robot_s_topics_reach_rules_and_models(saccade, ros, monkeypatch):
    here = f"/{saccade.namespace}"
    monkeypatch.setenv("SACCADE_MASKS", "late 0 0 16 24")
    monkeypatch.setenv("SACCADE_TOPIC_SILENCE_S", "1")
    rules = saccade.rules(
        red("early", f"{here}/early")
        + red("late", f"{here}/late")
        + gauge("force", "force", "data")
        + gauge("mode", f"{here}/mode", "data")
        + 'equals = "auto"\n'
        + gauge("typo", f"{here}/froce", "data")
        + gauge("ghost", f"{here}/ghost", "data")
        + rule('ghost = ">0"', id="unheard")
        + rule('early = ">0.9"', id="early")
        + rule('late = "==0.5"', id="masked")
        + rule('force = ">50"', id="spike")
        + rule('force = "<-50"', id="dip")
        + rule('mode = "==1"', id="latched")
        + rule('typo = ">0"', id="never")
        + rule(f'rosout = {{ level = "error", contains = "{here}" }}', id="log")
        + rule(f'diagnostics = {{ name = "{here}" }}', id="diagnostic")
    )
    mode = ros.create_publisher(String, f"{here}/mode", LATCHED)
    mode.publish(String(data="AUTO"))
    early = ros.create_publisher(Image, f"{here}/early", LATCHED)
    early.publish(plain(RED))
    force = ros.create_publisher(Float64, f"{here}/force", 5000)
    sensors = [word for it in ("early", "force", "late") for word in ("--sensor", f"topic:{it}")]
    run = saccade("run", *sensors, "--rules", rules, "--glance", "off").ready()
    run.until(lambda: fired(run, "early") and fired(run, "latched"))
    run.says("warning", f"topic:late ({here}/late) has no publisher on this host")
    run.says("warning", f"topic:force ({here}/force) is silent")
    run.says("warning", f'{here}/froce has no publisher (did you mean "{here}/force"?)')
    run.says("warning", f"{here}/ghost has no publisher on this host")  # and not "gauge/ghost?"

    late = ros.create_publisher(Image, f"{here}/late", qos_profile_sensor_data)
    run.until(lambda: late.publish(plain(RED)) or fired(run, "masked"))
    run.says("warning", "topic:late is back")

    noise = random.Random(1)
    for n in range(2000):
        force.publish(Float64(data=99.0 if n % 400 == 200 else noise.random()))
        time.sleep(0.001)
    run.until(lambda: force.publish(Float64(data=-99.0)) or fired(run, "dip"))  # one may be late
    lagged = any("force came too late" in it for it in run.texts("warning"))
    assert len(fired(run, "spike")) == 5 or lagged
    run.says("signal", "..99)")
    lines = [it for it in run.events("signal") if it["text"].startswith("[TOPIC")]
    assert len(lines) <= 3 + (lines[-1]["t"] - lines[0]["t"]) / 2
    run.says("warning", f"topic:late ({here}/late) has gone silent")

    # The agent's own diagnostics are at WARN by now, and their names match.
    assert not fired(run, "diagnostic")
    statuses = ros.create_publisher(DiagnosticArray, "/diagnostics", 10)
    status = DiagnosticStatus(level=DiagnosticStatus.WARN, name=f"{here}: motor")
    run.until(
        lambda: statuses.publish(DiagnosticArray(status=[status])) or fired(run, "diagnostic")
    )
    ros.get_logger().info(f"{here} is fine")
    ros.get_logger().error(f"{here} is stuck")
    run.until(lambda: fired(run, "log"))
    run.interrupt()
    assert [len(fired(run, it)) for it in ("log", "diagnostic", "latched", "never")] == [1, 1, 1, 0]


def test_a_bag_serves_gauges_watches_and_silences_in_its_own_time(saccade, ros, tmp_path):
    force = f"/{saccade.namespace}/force"
    live = ros.create_publisher(Float64, force, LATCHED)
    live.publish(Float64(data=99.0))
    noise = random.Random(1)
    recorded = [
        (ms / 1000, force, Float64(data=99.0 if ms == 707 else noise.random()))
        for ms in (*range(1000), *range(1250, 2000))
    ]
    for tenth in range(21):
        recorded.append((tenth / 10, "/left", plain(RED if tenth == 3 else BLUE)))
        recorded.append((tenth / 10, "/right", plain(RED if tenth >= 15 else BLUE)))
    recorded.append((0.45, "/left", Image(height=24, width=32, encoding="rgb8", step=96)))
    recorded.append((0.9, "/rosout", Log(level=40, name="arm", msg="stuck")))
    rules = saccade.rules(
        red("left")
        + red("right", "/right")
        + gauge("force", force, "data")
        + rule('left = ">0.5"')
        + rule('force = ">50"')
        + rule('rosout = "error"')
        + rule(f'silent = {{ source = "{force}", for = "200ms" }}')
        + rule('right = ">0.5"')
    )
    bag = write_bag(tmp_path / "robot", recorded)
    models = ("--glance", "stub", "--focus", "off", "--watch", "something is red")
    run = saccade("run", "--sensor", f"bag:{bag}", "--rules", rules, "--lockstep", *models).finish()

    commands = [(it["rule"], round(it["t"], 3)) for it in run.events("command")]
    assert commands == [(1, 0.3), (2, 0.707), (3, 0.9), (4, 1.199), (5, 1.5)]
    assert '[TOPIC t=0.90 /rosout] level="error" name="arm" msg="stuck"' in run.texts("signal")
    assert "an image on /left is skipped, as its data is shorter" in run.err
    entries = list(Bag(run.bag).entries({"model_requests", "observations"}))
    shots = {shot.source for it in entries for shot in getattr(it.payload, "shots", ())}
    assert shots == {"bag", "bag_right"}
    assert sum(it.topic == "observations" for it in entries) < 400


def test_the_run_s_time_follows_the_clock(saccade, ros, monkeypatch):
    monkeypatch.setenv("SACCADE_USE_SIM_TIME", "true")
    topic = f"/{saccade.namespace}/level"
    rules = saccade.rules(
        gauge("level", topic, "data") + rule('level = ">0"', 'w 20s; v "later"', hold="30s")
    )
    level = ros.create_publisher(Float64, topic, LATCHED)
    level.publish(Float64(data=1.0))
    clock = ros.create_publisher(Clock, "/clock", 100)
    run = saccade("run", "--rules", rules, "--glance", "off", "--duration", 100).ready()

    def play(seconds):
        for second in seconds:
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(round(second * 1e9), 10**9)
            clock.publish(message)
            time.sleep(0.005)

    # /clock is read at best effort, so leap, which passes no time, until the agent hears it.
    leaps = iter(range(1000, 10**6, 100))
    run.until(lambda: play([next(leaps)]) or "/clock jumped far ahead" in run.err)
    start = next(leaps)
    # It goes round within one second, so that no loss of messages can look like a gap.
    second = [tenth / 10 for tenth in range(10)]
    play(start + it for it in second * 20)
    run.says("warning", "/clock has stopped")
    assert not run.events("command")
    run.until(lambda: play(500 + it for it in second) or run.process.poll() is not None, 120)
    run.finish()

    assert "/clock jumped back" in run.err
    [command], [utterance] = run.events("command"), run.events("utterance")
    assert 30 <= command["t"] <= utterance["t"] - 20 + 1e-6
