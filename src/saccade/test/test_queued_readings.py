"""What has waited in a queue moves nothing."""

import math
import threading
from contextlib import contextmanager

import pytest
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from saccade.robot.lateness import Delay, Lateness
from testbed.robot_rules import RobotRules, gauge, rule

AHEAD = gauge("ahead", "/scan", "min(ranges)")


def scan(distance):
    return LaserScan(range_min=0.1, range_max=8.0, ranges=[distance])


def late(arrivals, publishers=1):
    """`arrivals` are the times of sending, by the publisher's clock, and of reading, by ours."""
    lateness = Lateness()
    return [lateness.is_late(Delay(read - sent), read, publishers) for sent, read in arrivals]


@pytest.mark.parametrize("skew_s", [0, 3600, -3600])
@pytest.mark.parametrize("hang_s", [1, 35])
def test_a_backlog_is_late_whatever_the_publisher_s_clock_says(skew_s, hang_s):
    sent = [n / 10 for n in range(10 * hang_s + 20)]
    woke = 1.05 + hang_s
    verdicts = late((t + skew_s, t if t < 1 else max(t, woke)) for t in sent)
    assert verdicts == [1 <= t < woke - 0.1 for t in sent]


def test_a_short_lag_loses_no_message():
    assert not any(late((n / 1000, max(n / 1000, 0.5 * (n > 100))) for n in range(1000)))


def test_a_clock_that_is_set_back_or_a_second_publisher_s_is_learned():
    assert late((t - 60 * (t >= 2), t) for t in range(7)) == [0, 0, 1, 1, 0, 0, 0]
    assert not any(late(((t - 60 * (t % 2), t) for t in range(12)), publishers=2)[4:])


@pytest.mark.parametrize(("max_age_s", "wait_s"), [(1.0, 0.8), (0.2, 0.3)])
def test_a_queue_that_stays_full_is_never_taken_for_a_clock_that_was_set(max_age_s, wait_s):
    lateness = Lateness(max_age_s)
    assert not lateness.is_late(Delay(0.0), 0.0)
    assert all(lateness.is_late(Delay(wait_s, wait_s), 1 + n / 100) for n in range(1000))
    assert not lateness.is_late(Delay(0.01), 11.0)


def test_a_late_scan_brings_no_gauge_back():
    rules = RobotRules(AHEAD + rule('ahead = ">=0.6"'))
    rules.play("/scan", [(0, scan(3.0))])
    rules.play("/scan", [(35, scan(3.0))] * 3, late=True)
    rules.play("/scan", [(36, scan(3.0))])
    assert [it.t for it in rules.commands] == [0, 36]


def test_of_a_topic_that_keeps_its_value_only_the_last_late_message_counts():
    table = gauge("go", "/go", "data") + rule('go = "==1"', id="go") + rule('go = "==0"', id="wait")
    rules = RobotRules(table)
    rules.play("/go", [(35, Bool(data=it)) for it in (True, False)], late=True)
    rules.run_to(math.inf)
    assert rules.fired == ["wait"]


@contextmanager
def publishing(publish):
    done = threading.Event()

    def repeat():
        while not done.wait(0.05):
            publish()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_capture_wakes_from_a_hang_and_drives_on_nothing_that_queued(saccade, ros):
    here = f"/{saccade.namespace}"
    table = (
        gauge("ahead", "scan", "min(ranges)")
        + rule('ahead = ">=0.6"', 'v "{ahead}"', id="drive", repeat="100ms")
        + rule('ahead = "<0.6"', id="brake")
        + rule('silent = { source = "scan", for = "10s" }', id="blind")
    )
    lidar, distance = ros.create_publisher(LaserScan, f"{here}/scan", 100), [3.0]
    run = saccade("run", "--rules", saccade.rules(table), "--glance", "off").ready()

    def fired(name):
        return [it for it in run.events("command") if it["rule"] == name]

    with publishing(lambda: lidar.publish(scan(distance[0]))):
        run.until(lambda: len(fired("drive")) > 5)
        capture, queued = run.node("capture"), threading.Semaphore(0)
        capture.suspend()
        try:
            distance[0] = 2.0  # only ever in the queue
            with publishing(queued.release):
                for _ in range(40):
                    queued.acquire()
            distance[0] = 0.3
        finally:
            capture.resume()
        [brake, *_] = run.until(lambda: fired("brake"))
    run.interrupt()

    assert {it["clx"] for it in fired("drive")} == {'v "3"'}
    assert fired("drive")[-1]["t"] < brake["t"] - 1.5, "it repeated after the hang of 2 s"
    run.says("warning", f"messages on {here}/scan came too late")
    assert not fired("blind")
    saccade.replays(run)
