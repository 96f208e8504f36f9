"""The black box in memory, in a run's bag, and as an export."""

import random
import struct
from collections import Counter

import pytest
import yaml
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore
from saccade_msgs import msg

from saccade.bag import INCIDENT_END_RECORD, directory, excerpts
from saccade.bag.black_box import OVERHEAD_BYTES, BlackBox
from saccade.bag.black_box_topics import kept_topics
from saccade.bag.excerpts import Excerpt
from saccade.bag.incident_lookup import find_incident
from saccade.bag.live_names import harmless_name, live_names
from saccade.bag.mask_guard import MaskGuard
from saccade.bag.plain_bag import write_plain_bag
from saccade.bag.storage import Stored, Stream
from saccade.bag.writer import BagWriter
from saccade.graph.topics import TOPICS
from saccade.nodes.recorder.topic_storage import keep
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention.events import Tick
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident
from saccade_core.observations import Kind, Probe, Source

SCAN = Stream("/scan", "std_msgs/msg/Float64")
DEPTH = Stream("/depth", "sensor_msgs/msg/Image")
STATIC = Stream("/tf_static", "tf2_msgs/msg/TFMessage", qos="- durability: transient_local")
START_NS = 1_700_000_000 * 10**9


def at(t, stream=SCAN, size=8, slot=0):
    return Excerpt(t, START_NS + round(t * 1e9), stream, bytes(size), slot)


def played(box, messages, incidents):
    """`incidents` has the time at which each is heard of, and its own."""
    kept = []
    for excerpt in messages:
        box.add(excerpt)
        if excerpt.t in incidents:
            box.keep_round(incidents.pop(excerpt.t))
        box.reach(excerpt.t)
        kept += [box.take() for _ in range(box.owed)]
    return kept


def test_windows_that_overlap_are_kept_once_and_nothing_else_is():
    box = BlackBox(20, 10, 10**6)
    kept = played(box, map(at, range(300)), {100: 100, 105: 105, 203: 200})
    assert [it.t for it in kept] == [*range(80, 116), *range(180, 211)]
    assert box.size_bytes <= 26 * (8 + OVERHEAD_BYTES) and not box.lost_round(200)


def test_a_camera_loses_its_own_oldest_pictures_and_they_are_counted():
    box = BlackBox(20, 10, 600_000)
    messages = [it for t in range(61) for it in (at(t, DEPTH, 100_000), at(t))]
    kept = played(box, messages, {50: 50})
    assert [it.t for it in kept if it.stream is SCAN] == list(range(30, 61))
    assert [it.t for it in kept if it.stream is DEPTH] == list(range(46, 61))
    assert box.lost_round(50) == {"/depth": 16}


def test_memory_is_bounded_when_the_disk_takes_nothing():
    box = BlackBox(20, 10, 600_000)
    box.keep_round(0)
    box.reach(0)
    for n in range(100):
        box.add(at(n / 10, DEPTH, 100_000))
    assert (box.owed, box.lost_round(0)) == (5, {"/depth": 95})


def test_the_latest_of_each_latched_slot_is_kept_however_old():
    old = [at(0, STATIC, slot=1), at(1, STATIC, slot=2), at(2, STATIC, slot=1)]
    kept = played(BlackBox(20, 10, 10**6), [*old, at(500, STATIC, slot=3), at(999)], {999: 999})
    assert sorted((it.t, it.slot) for it in kept if it.slot) == [(1, 2), (2, 1), (500, 3)]


def test_an_excerpt_is_the_message_that_the_bag_says_it_is():
    wrapped = excerpts.wrapped(at(1.5, size=3, slot=7))
    read = deserialize_message(wrapped, msg.Excerpt)
    assert (read.t, read.stamp_ns, read.slot) == (1.5, START_NS + 1_500_000_000, 7)
    assert bytes(read.data) == bytes(3)


def test_an_agent_with_no_robot_topic_keeps_none():
    screen = (Source("screen", "screen", (Kind.COLOR,), 8, 8),)
    assert not kept_topics([Probe(Kind.COLOR)], screen, Settings())
    settings = Settings(black_box_topics=["map"], remap=["capture:scan:=/front", "/tf:=tf"])
    kept = kept_topics([Probe(Kind.TOPIC, "scan")], screen, settings)
    assert set(kept) == {"/front", "/saccade/map", "/saccade/tf", "/tf_static"}


def test_a_mask_keeps_out_every_picture_that_could_be_its_cameras():
    cameras = [Source(it, f"topic:/{it}", (), 8, 8, topics=(f"/{it}",)) for it in ("door", "arm")]
    guard = MaskGuard(cameras, Settings(masks=["/door 0 0 4 4"]))
    image, cloud = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
    assert guard.hides(Stream("/door", image), b"")
    assert guard.hides(Stream("/door/compressed", "sensor_msgs/msg/CompressedImage"), b"")
    assert guard.hides(Stream("/points", cloud), b"x y z rgb")
    assert not guard.hides(Stream("/points", cloud), b"x y z")
    assert not guard.hides(Stream("/arm", image), b"") and not guard.hides(SCAN, b"")
    assert not MaskGuard(cameras, Settings()).hides(Stream("/door", image), b"")


def hidden(sources, mask, *topics):
    guard = MaskGuard(sources, Settings(masks=[f"{mask} 0 0 4 4".strip()]))
    return [guard.hides(Stream(it, "sensor_msgs/msg/Image"), b"") for it in topics]


def test_a_mask_spares_a_camera_of_another_namespace():
    def opened(topic):
        return [Source("topic", f"topic:{topic}", (), 8, 8, topics=(topic,))]

    others = "/door/depth/image", "/image_rect", "/depth_to_rgb/image", "/wrist/depth/image"
    assert hidden(opened("/door/color/image"), "topic", *others) == [True, True, True, False]
    assert all(hidden(opened("/rgb/image_raw"), "topic", *others))
    bag = [
        Source("bag", "bag:day", (), 8, 8, topics=("/door/image", "/roof/depth")),
        Source("bag_wrist", "bag:day", (), 8, 8, topics=("/wrist/image",)),
    ]
    assert hidden(bag, "/door/image", "/door/image", "/wrist/image") == [True, False]
    assert hidden(bag, "/roof/image", "/roof/image/compressed", "/door/image") == [True, False]
    assert all(hidden(bag, "bag", "/door/image", "/wrist/image", "/roof/depth"))


def test_a_mask_for_every_picture_holds_on_a_topic_that_is_no_sensor():
    webcam = [Source("webcam", "webcam", (), 8, 8)]
    assert hidden(webcam, "", "/wrist/image") == hidden([], "", "/wrist/image") == [True]
    assert hidden(webcam, "webcam", "/wrist/image") == [False]


@pytest.mark.parametrize(
    ("topic", "ros_type", "renamed"),
    [
        ("/goal_pose", "geometry_msgs/msg/PoseStamped", True),
        ("/initialpose", "geometry_msgs/msg/PoseWithCovarianceStamped", True),
        ("/pad", "sensor_msgs/msg/Joy", True),
        ("/forward_position_controller/commands", "std_msgs/msg/Float64MultiArray", True),
        ("/e_stop", "std_msgs/msg/Bool", True),
        ("/lowcmd", "unitree_go/msg/LowCmd", True),
        ("/fmu/in/offboard", "px4_msgs/msg/TrajectorySetpoint", True),
        ("/recorded/cmd_vel", "geometry_msgs/msg/Twist", False),
        ("/wheel_speed", "geometry_msgs/msg/TwistWithCovarianceStamped", False),
        ("/joint_states", "sensor_msgs/msg/JointState", False),
        ("/amcl_pose", "geometry_msgs/msg/PoseWithCovarianceStamped", False),
    ],
)
def test_whatever_commands_a_robot_loses_its_name(topic, ros_type, renamed):
    assert harmless_name(topic, ros_type, ()) == "/recorded" * renamed + topic


def read(folder):
    with Reader(folder) as reader:
        return [(it.topic, ns, data) for it, ns, data in reader.messages()]


def test_a_plain_bag_is_in_order_and_holds_nothing_that_drives(tmp_path):
    wheels = {"topic": "wheels", "type": "std_msgs/msg/Float64"}
    settings = Settings(ros_outputs={"go": wheels}, remap=["actuator:wheels:=/base/wheels"])
    streams = [
        Stream("/planner/cmd_vel", "geometry_msgs/msg/TwistStamped"),
        Stream("/base/wheels", "std_msgs/msg/Float64"),
        SCAN,
        STATIC,
    ]
    messages = [Stored(it, 9 - n, 9 - n, b"\0\1\0\0") for n, it in enumerate(streams)]
    write_plain_bag(tmp_path / "out", messages, live_names(settings))
    names = ["/tf_static", "/scan", "/recorded/base/wheels", "/recorded/planner/cmd_vel"]
    assert [it[0] for it in read(tmp_path / "out")] == names
    about = yaml.safe_load((tmp_path / "out/metadata.yaml").read_text())
    listed = about["rosbag2_bagfile_information"]["topics_with_message_count"]
    offers = {it["topic_metadata"]["name"]: it["topic_metadata"] for it in listed}
    durability = {
        n: yaml.safe_load(it["offered_qos_profiles"])[0]["durability"] for n, it in offers.items()
    }
    assert (durability["/tf_static"], durability["/scan"]) == (1, 2)
    with pytest.raises(BadInput, match="never overwritten"):
        write_plain_bag(tmp_path / "out", messages, ())
    assert not write_plain_bag(tmp_path / "none", [], ()) and not (tmp_path / "none").exists()


def test_a_ros_1_message_becomes_ros_2s(tmp_path):
    kind = "geometry_msgs/msg/PointStamped"
    definition = get_typestore(Stores.ROS1_NOETIC).generate_msgdef(kind)[0].encode()
    data = struct.pack("<IIII3sddd", 9, 5, 6, 3, b"map", 1.0, 2.0, 3.0)
    stream = Stream("/point", kind, definition, serialization="ros1")
    write_plain_bag(tmp_path / "out", [Stored(stream, 1, 1, data)], ())
    point = get_typestore(Stores.ROS2_JAZZY).deserialize_cdr(read(tmp_path / "out")[0][2], kind)
    assert (point.header.frame_id, point.header.stamp.sec, point.point.z) == ("map", 5, 3.0)


def record(home, *, until_t, killed=False, copies=1, **settings):
    """A run of many small parts, with incidents at 50 s and 55 s."""
    settings = Settings(
        home=str(home), run_id="run", bag_split_mb=0.01, bag_min_free_gb=0, **settings
    )
    bag, box = BagWriter(home / "bags/run", settings, pytest.fail), BlackBox(20, 10, 10**6)

    def send(topic, payload):
        keep(bag, TOPICS[topic], codec.encode(payload))

    box.add(at(0, STATIC, slot=1))
    for t in range(until_t):
        send("ticks", Tick(t))
        for _ in range(copies):
            box.add(at(t)._replace(data=random.Random(t).randbytes(500)))  # as bags are compressed
        if t in (50, 55):
            send("alerts", Incident(f"ab{t}", "robot", t, START_NS, "stuck"))
            box.keep_round(t)
        box.reach(t)
        while box.owed:
            bag.write_excerpt(box.take())
        if t in (61, 66):
            bag.note(f"{INCIDENT_END_RECORD}ab{t - 11}", {"until_t": str(t), "lost": "{}"})
        bag.flush()
    if killed:
        bag._part.file.close()
        bag._part = None
    bag.close(5)
    return home / "bags"


def test_an_export_gathers_its_window_from_several_parts(tmp_path, caplog):
    bags = record(tmp_path, until_t=90)
    assert len(list(bags.glob("run/*.mcap"))) > 2
    for wanted, first in (("AB50", 30), ("last", 35)):
        kept = sorted(find_incident(bags, wanted).messages(), key=lambda it: it.log_ns)
        assert kept[0].stream == STATIC
        assert [(it.log_ns - START_NS) // 10**9 for it in kept[1:]] == [*range(first, first + 31)]
    assert not caplog.records
    with pytest.raises(BadInput, match=r"fits 2 incidents \(ab50, ab55\)"):
        find_incident(bags, "ab")
    with pytest.raises(BadInput, match='starts with "x"'):
        find_incident(bags, "x")
    for part in directory.parts_in(bags / "run"):
        directory.thin(part)
    assert not list(find_incident(bags, "ab50").messages()) and "pruned" in caplog.text


def test_after_a_kill_an_export_has_what_was_written_and_says_so(tmp_path, caplog):
    kept = find_incident(record(tmp_path, until_t=53, killed=True), "last")
    assert Counter(it.stream.topic for it in kept.messages()) == {"/scan": 23, "/tf_static": 1}
    assert "not finished" in caplog.text


def test_messages_that_are_alike_within_one_step_of_a_simulator_are_all_exported(tmp_path):
    kept = find_incident(record(tmp_path, until_t=70, copies=3, use_sim_time=True), "ab50")
    assert Counter(it.stream.topic for it in kept.messages()) == {"/scan": 93, "/tf_static": 1}
