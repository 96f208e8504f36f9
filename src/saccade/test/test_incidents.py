"""An incident, from the rule that fires to its speakers, its topics and its export."""

import base64
import math
import os
from collections import Counter
from datetime import datetime

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import (
    Pose2D,
    PoseStamped,
    PoseWithCovarianceStamped,
    TransformStamped,
    Twist,
)
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosbags.rosbag2 import Reader
from saccade_msgs.msg import Gauge, Incident
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from saccade.capture.pose_track import PoseTrack
from saccade.nodes.actuator.incidents import camera_for
from saccade.nodes.gauge_plots import topic_names
from saccade_core.observations import Source
from saccade_drivers.sensors import Message
from testbed.robot_bags import START_NS, plain, write_bag
from testbed.speaking import receiver

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def odometry(x):
    message = Odometry()
    message.header.frame_id, message.pose.pose.position.x = "odom", float(x)
    return message


def track_of(timed, warn=pytest.fail, **marks):
    track = PoseTrack(warn)
    for t, it in timed:
        track.take(Message("/pose", type(it).__name__, lambda it=it: it, **marks), t)
    return track


def test_a_pose_is_that_of_its_moment_and_none_once_stale():
    track = track_of((n / 50, odometry(n / 50)) for n in range(3000))
    assert track.at(59.5).x == 59.5 and track.at(10).x == pytest.approx(10, abs=0.11)
    assert track.at(60.5).frame == "odom" and track.at(61.1) is track.at(-1) is None
    assert track_of([(0, PoseWithCovarianceStamped())], latched=True).at(3600).x == 0


def test_the_usual_types_hold_a_pose_and_another_is_named():
    moved = TransformStamped()
    moved.transform.translation.y = 2.0
    assert track_of([(0, moved)]).at(0).y == 2 and track_of([(0, PoseStamped())]).at(0).yaw == 0
    assert track_of([(0, Pose2D(theta=2.0))]).at(0).yaw == pytest.approx(2)
    assert track_of([(0, odometry(math.nan))]).at(0) is None
    warnings = []
    assert track_of([(0, Twist())], warnings.append).at(0) is None
    assert "holds no pose" in warnings[0]


def test_a_rules_snapshot_is_of_its_camera_and_never_of_a_screen():
    screen = Source("screen", "screen", (), 8, 8, senses=("screen",))
    private = Source("webcam", "webcam", (), 8, 8, senses=("camera",), local_only=True)
    shared = Source("rtsp", "rtsp", (), 8, 8, senses=("camera",))
    sources = screen, private, shared
    assert [camera_for(it, sources) for it in ("", "webcam", "screen")] == [shared, private, None]
    assert camera_for("", (screen,)) is None


def test_each_gauge_has_a_topic_that_ros_accepts():
    assert topic_names(["left-arm", "left_arm", "2nd", "_hidden", "温度"]) == {
        "left_arm": "gauge/left_arm",
        "left-arm": "gauge/left_arm_2",
        "2nd": "gauge/gauge_2nd",
        "_hidden": "gauge/hidden",
        "温度": "gauge/gauge",
    }


def exported(folder):
    with Reader(folder) as reader:
        return [(it.topic, ns) for it, ns, _ in reader.messages()]


RULES = """
[gauge.heat]
topic = "{heat}"
field = "data"

[gauge.twice]
expr = "2 * heat"

[[rule]]
id = "hot"
severity = "error"
trigger = "heat > 40"
action = 'v "It is hot"'
"""


def test_a_live_incident_reaches_everyone_and_is_exported_while_the_run_goes_on(saccade, ros):
    here, out = f"/{saccade.namespace}", saccade.folder / "export"
    heat = ros.create_publisher(Float64, f"{here}/heat", 10)
    odom = ros.create_publisher(Odometry, f"{here}/odom", 10)
    speed = ros.create_publisher(Twist, f"{here}/cmd_vel", 10)
    moving = ros.create_publisher(TFMessage, f"{here}/tf", 10)
    for frame in ("lidar", "camera"):
        static = ros.create_publisher(TFMessage, f"{here}/tf_static", LATCHED)
        static.publish(TFMessage(transforms=[TransformStamped(child_frame_id=frame)]))
    alerts, markers, plotted, degrees = [], [], [], [20.0]
    ros.create_subscription(Incident, f"{here}/alerts", alerts.append, 10)
    ros.create_subscription(MarkerArray, f"{here}/markers", markers.append, 10)
    ros.create_subscription(Gauge, f"{here}/gauge/twice", lambda it: plotted.append(it.value), 10)

    def drive():
        odom.publish(odometry(3))
        speed.publish(Twist())
        moving.publish(TFMessage(transforms=[TransformStamped(child_frame_id="base_link")]))
        heat.publish(Float64(data=degrees[0]))

    ros.create_timer(0.1, drive)
    with receiver() as server:
        settings = {
            "WEBHOOK_URL": server.url,
            "POSE_TOPIC": "odom",
            "REMAP": "/tf:=tf,/tf_static:=tf_static",
            "BLACK_BOX_TOPICS": "cmd_vel",
            "BLACK_BOX_AFTER_S": "1",
        }
        run = saccade(
            *("run", "--rules", saccade.rules(RULES.format(heat="heat")), "--speaker", "webhook"),
            *("--glance", "off", "--focus", "off", "--compact"),
            environment=os.environ | {f"SACCADE_{name}": it for name, it in settings.items()},
        ).ready()
        run.until(lambda: 40 in plotted and static.get_subscription_count())
        degrees[0] = 50.0
        run.until(lambda: server.requests and alerts and markers and 100 in plotted)
    body = server.requests[0].json
    run.until(lambda: body["id"] in run.out)
    saccade("export", body["id"][:4], "-o", out, "--home", saccade.home).finish()
    run.interrupt()

    assert (body["rule"], body["severity"], body["values"]) == ("hot", "error", {"heat": 50})
    assert (body["agent"], body["pose"]["frame"], body["pose"]["x"]) == (here[1:], "odom", 3)
    assert "heat > 40" in body["reason"] and body["snapshot"] is None
    (alert,), (event,) = alerts, run.events("incident")
    assert alert.id == event["id"] == body["id"] and event["time"] == body["captured_time"]
    assert alert.header.stamp.sec and alert.pose[0].pose.position.x == 3
    assert {(it.header.frame_id, it.pose.position.x) for it in markers[0].markers} == {("odom", 3)}
    kept = exported(out)
    counts = Counter(topic for topic, _ in kept)
    names = {f"{here}/{it}" for it in ("heat", "odom", "tf", "tf_static")}
    names.add(f"/recorded{here}/cmd_vel")
    assert set(counts) == names and counts[f"{here}/tf_static"] == 2
    assert kept[0][1] < alert.unix_ns < kept[-1][1]
    with Reader(run.bag) as own:
        assert not any("Twist" in it.msgtype for it in own.connections)


def test_a_bags_incident_has_its_date_its_pose_and_only_masked_pictures(saccade):
    messages = [(0, "/tf_static", TransformStamped(child_frame_id="lidar"))]
    for t in range(13):
        messages += [(t, "/odom", odometry(t)), (t, "/camera", plain((255, 255, 255)))]
        messages += [(t, "/other", Float64()), (t, "/heat", Float64(data=50.0 * (t >= 8)))]
    bag, out = write_bag(saccade.folder / "day", messages), saccade.folder / "export"
    with receiver() as server:
        settings = {
            "WEBHOOK_URL": server.url,
            "POSE_TOPIC": "/odom",
            "MASKS": "0 0 16 24",
            "CAPTURE_FPS": "1",
            "BLACK_BOX_TOPICS": "/camera",
            "BLACK_BOX_BEFORE_S": "3",
            "BLACK_BOX_AFTER_S": "2",
        }
        run = saccade(
            *("run", "--sensor", f"bag:{bag}", "--lockstep", "--speaker", "webhook"),
            *("--rules", saccade.rules(RULES.format(heat="/heat"))),
            *("--glance", "off", "--focus", "off", "--compact"),
            environment=os.environ | {f"SACCADE_{name}": it for name, it in settings.items()},
        ).finish()
    body = server.requests[0].json
    assert datetime.fromisoformat(body["captured_time"]).timestamp() == START_NS / 1e9 + 8
    assert (body["captured_t"], body["pose"]["x"]) == (8, 8)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(body["snapshot"]), np.uint8), 1)
    assert picture[:, :14].max() < 20 and picture[:, 18:].min() > 230
    assert "leaves out /camera" in run.err
    assert not saccade("export", "last", "-o", out, "--bag", run.bag).finish().err
    kept = exported(out)
    view = f"/{saccade.namespace}/view/bag/compressed"
    assert {topic for topic, _ in kept} == {"/tf_static", "/odom", "/heat", view}
    assert [(ns - START_NS) / 1e9 for topic, ns in kept if topic == "/heat"] == [5, 6, 7, 8, 9, 10]
