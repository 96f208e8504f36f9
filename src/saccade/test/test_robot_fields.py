"""`nearest`, the angles and `norm`, on messages as the graph and as a bag give them."""

import math
import struct

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, Quaternion, Vector3
from rclpy.serialization import serialize_message
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import (
    CompressedImage,
    Imu,
    JointState,
    LaserEcho,
    LaserScan,
    MultiEchoLaserScan,
    PointCloud2,
    PointField,
)

from saccade.robot.message_fields import FieldReader
from saccade.robot.message_types import Decoder
from saccade.robot.no_value import NoValue
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_core.rules import RuleFile, parse_table
from saccade_core.rules.normal_form import render_table
from saccade_core.topic_probes import normal_field
from testbed.robot_bags import both_ways, image
from testbed.robot_rules import RobotRules, gauge, rule

NAN, INF = math.nan, math.inf
JOINT_LISTS = "position", "velocity", "effort"
BOX = "nearest(x=[0,2], y=[-0.3,0.3], z=[0.05,1])"


def read(field, message, region=None):
    reader = FieldReader(normal_field(field), region=region and Region(*region))
    live, recorded = map(reader.read, both_ways(message))
    assert live == pytest.approx(recorded, nan_ok=True)
    return pytest.approx(live, abs=1e-3, nan_ok=True)


def scan(things, first_deg=-180, step_deg=1, count=360, rest=5.0):
    """`things` are ranges by their bearing in degrees."""
    bearings = [(first_deg + n * step_deg + 180) % 360 - 180 for n in range(count)]
    return LaserScan(
        angle_min=math.radians(first_deg),
        angle_increment=math.radians(step_deg),
        range_min=0.1,
        range_max=10.0,
        ranges=[things.get(it, rest) for it in bearings],
    )


@pytest.mark.parametrize(("first", "step"), [(-180, 1), (0, 1), (179, -1), (359, -1), (-90, 0.5)])
@pytest.mark.parametrize(
    ("sector", "value"),
    [
        ("-30deg, 30deg", 2),
        ("-30°, 29 deg", 3),
        ("-0.5, 0.5rad", 5),
        ("150deg, -150deg", 1.5),
        ("150deg, 210deg", 1.5),
        ("330deg, 20deg", 3),
        ("0deg, 360deg", 1),
        ("", 1),
    ],
)
def test_a_sector_goes_by_angle_however_the_beams_are_numbered(first, step, sector, value):
    things = {-30: 3.0, 30: 2.0, 31: 1.0, -170: 1.5}
    assert read(f"nearest({sector})", scan(things, first, step, round(360 / abs(step)))) == value


@pytest.mark.parametrize(
    ("things", "rest", "value"),
    [
        ({0: 0.0, 1: NAN, 2: 0.05, 3: 11.0}, 4.0, 4),
        ({0: NAN}, INF, INF),
        ({0: -INF}, 4.0, 0),
        ({90: 1.0, 0: 0.0}, NAN, NAN),
    ],
)
def test_only_valid_returns_count(things, rest, value):
    assert read("nearest(-30deg, 30deg)", scan(things, rest=rest)) == value


def test_the_nearest_echo_counts():
    echoes = [LaserEcho(echoes=it) for it in ([0.5], [], [3.0, 2.0])]
    message = MultiEchoLaserScan(angle_increment=1.0, range_max=9.0, ranges=echoes)
    assert read("nearest(0.5, 2.5)", message) == 2


def room():
    """A wall at 3 m with holes and specks, and a box at 0.8 m on the left."""
    metres, lots = np.full((120, 160), 3.0, np.float32), np.random.default_rng(0).random((120, 160))
    metres[40:60, 10:30] = 0.8
    metres[lots < 0.1], metres[lots > 0.995] = 0, 0.2
    metres[80:83, 100:103] = 0.3
    return metres


def packed(values, form, scale=0.0, offset=0.0):
    data = struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", values)[1].tobytes()
    return CompressedImage(format=f"{form}; compressedDepth", data=data)


def millimetres(metres):
    return (metres * 1000).round().astype(np.uint16)


@pytest.mark.parametrize(
    "message",
    [
        image(millimetres(room()), "16UC1"),
        image(millimetres(room()), "16UC1", padding=6, big_endian=True),
        image(np.where(room(), room(), np.float32(NAN)), "32FC1", big_endian=True),
        packed(millimetres(room()), "16UC1"),
        packed(np.uint16(np.round(12000 / np.where(room(), room(), INF))), "32FC1", 12000.0),
    ],
    ids=["mm", "padded", "metres", "packed mm", "packed metres"],
)
def test_depth_is_in_metres_without_holes_or_specks(message):
    assert read("nearest()", message) == 0.8
    assert read("nearest()", message, (60, 0, 100, 120)) == 3


@pytest.mark.parametrize(("metres", "value"), [(0, NAN), (NAN, NAN), (INF, INF), (-INF, 0)])
def test_depth_that_is_no_distance(metres, value):
    assert read("nearest()", image(np.full((8, 8), metres, np.float32), "32FC1")) == value


@pytest.mark.parametrize(("wall_m", "value"), [(0, NAN), (3, 3)])
def test_lone_pixels_among_holes_are_specks(wall_m, value):
    metres = np.zeros((60, 80), np.float32)
    metres[::2, :38:2], metres[:, 40:] = 0.4, wall_m
    assert read("nearest()", image(metres, "32FC1")) == value


def test_a_thin_pole_is_no_speck():
    metres = room()
    metres[:, 70:72] = 0.5
    assert read("nearest()", image(metres, "32FC1")) == 0.5


@pytest.mark.parametrize(("masks", "value"), [([], 0.8), (["/depth 0 30 40 40"], 3)])
def test_a_depth_gauge_has_its_region_and_sees_nothing_behind_a_mask(masks, value):
    table = gauge("near", "/depth", "nearest()") + "region = [5, 20, 60, 60]\n"
    rules = RobotRules(table + rule('near = ">0"'), masks=masks)
    rules.hear("/depth", image(room(), "32FC1"), 0.0)
    assert rules.readings[-1][2] == pytest.approx(value)


def cloud(points, number="<f4", rows=1, padding=0):
    """With its fields out of order, unaligned, and among others."""
    offsets = {"z": 1, "x": 11, "y": 20}
    layout = {"names": [*offsets], "offsets": [*offsets.values()], "formats": [number] * 3}
    records = np.zeros(len(points), {**layout, "itemsize": 31})
    for axis, values in zip("xyz", np.reshape(points, (-1, 3)).T, strict=True):
        records[axis] = values
    data = [row.tobytes() + b"\1" * padding for row in records.reshape(rows, len(points) // rows)]
    datatype = PointField.FLOAT64 if "8" in number else PointField.FLOAT32
    return PointCloud2(
        height=rows,
        width=len(points) // rows,
        fields=[PointField(name=it, offset=at, datatype=datatype) for it, at in offsets.items()],
        is_bigendian=">" in number,
        point_step=31,
        row_step=len(data[0]),
        data=b"".join(data),
    )


@pytest.mark.parametrize("layout", [("<f4",), (">f4",), ("<f8", 2, 5), (">f8", 3, 1)])
def test_the_nearest_point_in_a_box(layout):
    floor, beside, behind = (0.4, 0, 0), (0.3, 0.4, 0.1), (-0.2, 0, 0.1)
    message = cloud([floor, beside, behind, (NAN, 0, 0.1), (0, 0, 0), (1.2, 0.3, 0.4)], *layout)
    assert read(BOX, message) == 1.3
    assert read("nearest(x=[0, 2])", message) == 0.4
    assert read("nearest()", message) == math.hypot(0.2, 0.1)


@pytest.mark.parametrize(
    ("points", "value"),
    [([(5, 0, 0.5)], INF), ([(NAN, NAN, NAN), (0, 0, 0), (INF, 0, 0)], NAN), ([], NAN)],
)
def test_an_empty_box_is_clear_only_if_the_cloud_has_a_point(points, value):
    assert read(BOX, cloud(points)) == value


def turned(roll, pitch, yaw, scale=1.0):
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in (roll, pitch, yaw))
    return Quaternion(
        x=scale * (sr * cp * cy - cr * sp * sy),
        y=scale * (cr * sp * cy + sr * cp * sy),
        z=scale * (cr * cp * sy - sr * sp * cy),
        w=scale * (cr * cp * cy + sr * sp * sy),
    )


@pytest.mark.parametrize("scale", [1.0, -1.0, 2.0])
@pytest.mark.parametrize("angles", [(0.3, -0.2, 2.5), (3.0, 0.1, -1.0), (0, 0, 3.0)])
def test_the_angles_of_a_quaternion(angles, scale):
    imu = Imu(orientation=turned(*angles, scale))
    assert [read(f"{it}(orientation)", imu) for it in ("roll", "pitch", "yaw")] == list(angles)
    assert read("tilt(orientation)", imu) == math.acos(math.cos(angles[0]) * math.cos(angles[1]))


def without_orientation():
    imu = Imu(linear_acceleration=Vector3(x=3.0, z=4.0))
    imu.orientation_covariance[0] = -1
    return imu


@pytest.mark.parametrize(
    ("field", "message", "value"),
    [
        ("yaw()", Quaternion(w=0.0), NAN),
        ("tilt(orientation)", Pose(orientation=Quaternion(x=NAN)), NAN),
        ("tilt(orientation)", without_orientation(), NAN),
        ("tilt(linear_acceleration)", without_orientation(), math.atan2(3, 4)),
        ("norm(linear_acceleration)", without_orientation(), 5),
        ("norm()", Vector3(x=1.0, y=NAN), NAN),
        ("norm(velocity[1:])", JointState(**dict.fromkeys(JOINT_LISTS, (9.0, 3.0, 4.0))), 5),
        ("values['C'].value", DiagnosticStatus(values=[KeyValue(key="C", value="41.5")]), 41.5),
    ],
)
def test_lengths_and_what_is_unknown(field, message, value):
    assert read(field, message) == value


@pytest.mark.parametrize(
    ("field", "message", "region", "cause"),
    [
        ("nearest(170deg, 190deg)", scan({}, -90, 1, 181), None, "from -90deg to 90deg"),
        ("nearest(0, 1)", LaserScan(ranges=[1.0, 1.0]), None, "no directions"),
        (BOX, scan({}), None, "a scan takes a sector"),
        ("nearest(0, 1)", cloud([(1, 1, 1)]), None, "takes a box"),
        ("nearest()", PointCloud2(width=1, height=1), None, "no number x"),
        ("nearest()", scan({}), (0, 0, 1, 1), "leave out region"),
        ("nearest()", image(room(), "32FC1"), (100, 0, 100, 10), "off its 160x120"),
        ("nearest()", image(np.zeros((4, 4, 3), np.uint8), "rgb8"), None, "is no depth"),
        ("nearest()", Imu(), None, "no LaserScan"),
        ("yaw()", Pose(), None, "add one of position, orientation"),
        ("norm(header.frame_id)", Imu(), None, "no vector"),
    ],
)
def test_a_message_that_does_not_suit_says_why(field, message, region, cause):
    with pytest.raises(NoValue, match=cause):
        read(field, message, region)


def test_joints_that_give_only_positions_are_read_from_a_bag():
    """rclpy pads such a message by more than `rosbags` accepts."""
    kind = "sensor_msgs/msg/JointState"
    definition, _ = get_typestore(Stores.ROS2_JAZZY).generate_msgdef(kind, ros_version=2)
    data = serialize_message(JointState(name=["Arm/Joint 1"], position=[1.5]))
    joints = Decoder("/joint_states", kind, definition)(data)
    assert FieldReader(normal_field('position["Arm/Joint 1"]')).read(joints) == 1.5
    with pytest.raises(NoValue, match="0 items for 1 names"):
        FieldReader(normal_field('effort["Arm/Joint 1"]')).read(joints)


def test_a_cloud_that_is_cut_short_is_refused():
    message = cloud([(1, 1, 1)] * 4)
    message.data = message.data[:-20]
    with pytest.raises(NoValue, match="too short"):
        read(BOX, message)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("nearest(-30, 30)", 'write "-30deg"'),
        ("nearest(30deg, -30deg)", r"write nearest\(-30deg, 30deg\), or nearest\(30deg, 330deg\)"),
        ("nearest(0deg, 400deg)", "more than a full turn"),
        ("nearest(30deg)", "a sector of a scan"),
        ("nearest(x=[2,0])", r"write x=\[0,2\]"),
        ("nearest(x=[0,1], x=[0,2])", "twice"),
        ("neerest()", 'did you mean "nearest"'),
        ("yaw(poses[1:3].orientation)", "takes one"),
    ],
)
def test_a_mistake_in_a_field_is_refused_with_its_line(field, cause):
    with pytest.raises(BadInput, match=f"r:3: .*{cause}"):
        parse_table((RuleFile("r", gauge("g", "/t", field)),))


def test_a_region_is_for_a_depth_image_and_is_in_the_normal_form():
    region = "region = [1, 2, 3, 4]\n"
    table = parse_table((RuleFile("r", gauge("g", "/t", "Nearest ( )") + region),))
    [again] = parse_table((RuleFile("r", render_table(table)),)).gauges
    assert (again.probe.text, again.probe.region) == ("nearest()", (1, 2, 3, 4))
    with pytest.raises(BadInput, match=r"r:4: .*is for a depth image"):
        parse_table((RuleFile("r", gauge("g", "/t", "min(ranges)") + region),))
