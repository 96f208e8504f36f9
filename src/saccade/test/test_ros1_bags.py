"""ROS 1 bags as sensors."""

import re
import struct
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from saccade.capture.sources import open_sensor
from saccade.settings import Settings
from saccade_core.observations import Region
from saccade_drivers.sensors import Message, Picture
from testbed.robot_bags import START_NS
from testbed.robot_rules import RobotRules, gauge, rule

NOETIC = get_typestore(Stores.ROS1_NOETIC)
SEPARATOR = "=" * 80
HEADER = f"{SEPARATOR}\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
OVEN = f"uint8 Idle = 0  # as ROS 1 allows\nHeader header\nfloat32 Kelvin\n{HEADER}"
LOG = f"byte ERROR=8\nHeader header\nbyte level\nstring name\nstring msg\nstring file\n{HEADER}"


def text(value):
    return struct.pack("<I", len(value)) + value.encode()


def oven(kelvin):
    return "lab_msgs/msg/Oven", OVEN, bytes(12) + text("oven") + struct.pack("<f", kelvin)


def logged(level, words):
    data = bytes(12) + text("") + bytes([level]) + text("/arm") + text(words) + text("arm.cpp")
    return "rosgraph_msgs/msg/Log", LOG, data


def write(path, messages, compression=None, latched=()):
    writer, connections = Writer(path), {}
    writer.chunk_threshold = 400
    if compression:
        writer.set_compression(Writer.CompressionFormat[compression])
    with writer:
        for t, topic, (kind, definition, data) in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, msgdef=definition, md5sum="0", latching=int(topic in latched)
                )
            writer.write(connections[topic], START_NS + round(t * 1e9), data)
    return path


def warming(numbers, start=0.0):
    return [(start + n / 10, "oven", oven(n)) for n in numbers]


def samples(path, kind=Message):
    with closing(open_sensor(f"bag:{path}", Settings())) as sensor:
        return [it for it in sensor.stream() if isinstance(it, kind)]


def kelvins(path):
    return [(round(it.t, 3), it.read().Kelvin) for it in samples(path)]


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_custom_type_and_the_log_fire_rules(tmp_path, caplog, compression):
    logs = [(2, "/rosout", logged(4, "warm")), (2.1, "/rosout", logged(8, "hot"))]
    bag = write(tmp_path / "a.bag", warming(range(20)) + logs, compression, latched=["/rosout"])
    rules = RobotRules(
        gauge("heat", "/oven", "Kelvin")
        + rule('heat = ">14"')
        + rule('rosout = { level = "error" }')
    )
    for message in (messages := samples(bag)):
        rules.gauges.take(message, message.t)
    assert ([it.t for it in rules.commands], caplog.text) == ([1.5, 2.1], "")
    assert {(it.topic, it.latched) for it in messages} == {("/oven", False), ("/rosout", True)}


def test_an_image_topic_is_a_camera(tmp_path):
    kinds, name = NOETIC.types, "sensor_msgs/msg/Image"
    header = kinds["std_msgs/msg/Header"](7, kinds["builtin_interfaces/msg/Time"](5, 0), "eye")
    image = kinds[name](header, 2, 2, "rgb8", 0, 6, np.array([200, 0, 0] * 4, np.uint8))
    stored = name, NOETIC.generate_msgdef(name)[0], NOETIC.serialize_ros1(image, name)
    [picture] = samples(write(tmp_path / "a.bag", [(0, "/eye", stored)]), Picture)
    assert picture.crop(Region(0, 0, 1, 1)).tolist() == [[[0, 0, 200]]]
    assert (picture.header.stamp_ns, picture.recorded_ns) == (5 * 10**9, START_NS)


def test_a_folder_of_split_files_plays_in_order(tmp_path, caplog):
    for n in range(11):
        write(tmp_path / f"run_{n}.bag", warming([n]))
    write(tmp_path / "run_3.orig.bag", warming([3]))
    assert (kelvins(tmp_path), caplog.text) == ([(n / 10, n) for n in range(11)], "")


@pytest.mark.parametrize("compression", [None, "LZ4"])
def test_a_clock_that_was_set_back_keeps_the_order(tmp_path, compression):
    bag = write(tmp_path / "a.bag", warming(range(20)) + warming(range(20, 40), -2), compression)
    assert kelvins(bag) == [(n / 10, n) for n in range(40)]


@pytest.mark.parametrize("index_is_promised", [False, True], ids=["killed", "cut short"])
def test_a_file_without_its_index_gives_what_it_holds(tmp_path, caplog, index_is_promised):
    data = (bag := write(tmp_path / "a.bag.active", warming(range(100)))).read_bytes()
    if not index_is_promised:
        data = re.sub(rb"(?s)(?<=index_pos=).{8}", bytes(8), data, count=1)
    bag.write_bytes(data[: len(data) * 2 // 3])
    found = kelvins(bag)
    assert len(found) > 30 and found == [(n / 10, n) for n in range(len(found))]
    assert "damaged or cut short" in caplog.text
