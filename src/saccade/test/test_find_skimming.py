"""Passing over messages in bulk must change no incident, whatever the bag holds."""

import math
import random

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import BatteryState, JointState
from std_msgs.msg import Byte, Float64

from saccade.find.skimmer import Skimmer
from saccade.robot.message_types import field_definitions
from saccade.robot.packed_row import PackedRow
from testbed.finding import TRIAGE, field_day, found
from testbed.robot_bags import START_NS, write_bag

MIXED = "lab/msg/Mixed"
DEFINITION = """
string label
uint8[] padding
float64 level
byte code
int16[] counts
bool on
float32[2] pair
string[] notes
int64 ticks
"""
FIELDS = ("level", "code", "counts[-1]", "on", "pair[1]", "ticks", "max(counts)", "len(notes)")
STORE = get_typestore(Stores.ROS2_JAZZY)
STORE.register(get_types_from_msg(DEFINITION, MIXED))


@pytest.fixture
def both(monkeypatch):
    """The incidents, which must be the same either way, and how many messages were passed over."""

    def search(bag, rules):
        takes, taken = Skimmer.takes, []
        with monkeypatch.context() as patch:
            patch.setattr(Skimmer, "takes", lambda *it: taken.append(takes(*it)) or taken[-1])
            quick = found(bag, rules)
            patch.setattr(Skimmer, "takes", lambda *_: False)
            plain = found(bag, rules)
        assert not quick.faults
        assert [repr(it) for it in quick.findings] == [repr(it) for it in plain.findings]
        return quick.findings, sum(taken)

    return search


def test_a_field_day(tmp_path, both):
    findings, passed = both(write_bag(tmp_path / "day", field_day(1, 14, fast_hz=80)), TRIAGE)
    assert len({it.rule for it in findings}) == 7
    assert passed > 1500


def moments(chance):
    """Spells at several rates, with pauses between them."""
    t = chance.uniform(0, 0.5)
    while t < 9:
        period_s, end_t = chance.choice([0.02, 0.02, 0.06, 0.2]), t + chance.uniform(0.3, 3)
        while t < end_t:
            yield t
            t += period_s * chance.choice([1, 1, chance.uniform(0.5, 1.5)])
        t += chance.choice([0, 0.15, 0.4, 0.7, 1.5])


def levels(chance):
    """It stays near a value for a while, and now and then is no finite number."""
    while True:
        centre = chance.choice([-1, 0, 0.5, 0.5, 1, 1, -1, math.nan, math.inf])
        noise = chance.choice([0, 0.1, 0.1])
        yield from (centre + chance.uniform(-noise, noise) for _ in range(chance.randint(1, 40)))


def mixed(chance):
    """Its layout changes now and then, and often so that its size stays."""
    for number, level in enumerate(levels(chance)):
        if number % 30 == 0:
            cut, items = chance.randint(0, 8), chance.choice([0, 1, 2, 2, 3])
        high = level > 0.7
        yield STORE.types[MIXED](
            label="x" * cut,
            padding=np.zeros(8 - cut, np.uint8),
            level=level,
            code=-100 if high else 3,
            counts=np.arange(items, dtype=np.int16) - 9 * high,
            on=high,
            pair=np.array([7, level], np.float32),
            notes=["a", "bcd"][:items],
            ticks=(1 << 40) * high - number,
        )


def rules_for(chance, gauges):
    lines = []
    for name, (topic, field) in gauges.items():
        max_age = chance.choice(["", "", ', max_age = "130ms"'])
        lines.append(f"gauge.{name} = {{ topic = '{topic}', field = '{field}'{max_age} }}")
    for name, (topic, _) in gauges.items():
        other = chance.choice([*gauges])
        silence = f"{{ silent = {{ source = '{topic}', for = '350ms' }} }}"
        for trigger in (
            f"'{name} {chance.choice(['>', '>=', '<'])} {chance.choice([0, 0.5, 0.75])}'",
            chance.choice(
                [f"'not known({name})'"] * 2 + [f"'abs({name}) > 0.8 and {other} < 0.7'", silence]
            ),
        ):
            timing = chance.choice(["", "hold = '170ms'", "repeat = '410ms'", "cooldown = '1s'"])
            lines.append(f"[[rule]]\ntrigger = {trigger}\naction = 'v \"{{{other}}}\"'\n{timing}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_any_bag_of_ros_2(tmp_path, both, seed):
    chance = random.Random(seed)
    messages = [
        (t, topic, (MIXED, bytes(STORE.serialize_cdr(it, MIXED, little_endian=is_little(t)))))
        for topic, is_little in (("/a", lambda t: True), ("/b", lambda t: t % 4 > seed % 3))
        for t, it in zip(moments(chance), mixed(chance), strict=False)
    ]
    for t, level in zip(moments(chance), levels(chance), strict=False):
        names = ["wrist", "elbow"] if t % 3 < 2 else ["elbow", "wrist"] if t < 5 else ["a", "b"]
        messages.append((t, "/joints", JointState(name=names, effort=[0.1, level])))
        messages.append((t, "/battery", BatteryState(percentage=level * (100 if t > 6 else 1))))
    fields = FIELDS[seed : seed + 1] + tuple(chance.sample(FIELDS[:6], 2))
    gauges = {f"g{n}": (topic, fields[n]) for n, topic in enumerate(["/a", "/a", "/b"])}
    gauges |= {"elbow": ("/joints", 'effort["elbow"]'), "charge": ("/battery", "percentage")}
    storage = "sqlite3" if seed == 1 else "mcap"
    bag = write_bag(tmp_path / "bag", messages, storage, store=STORE, per_message=seed == 7)
    findings, passed = both(bag, rules_for(chance, gauges))
    assert len(findings) > 10
    assert passed > 50


def test_a_bag_of_ros_1(tmp_path, both):
    chance = random.Random(1)
    with Writer(tmp_path / "a.bag") as writer:
        topic = writer.add_connection("/a", MIXED, typestore=STORE)
        for t, it in zip(moments(chance), mixed(chance), strict=False):
            writer.write(topic, START_NS + round(t * 1e9), STORE.serialize_ros1(it, MIXED))
    gauges = {"level": ("/a", "level"), "pair": ("/a", "pair[1]")}
    findings, passed = both(tmp_path / "a.bag", rules_for(chance, gauges))
    assert findings
    assert passed > 20


def test_a_topic_that_stops_soon_after_it_has_shown_its_rate_expires_on_time(tmp_path, both):
    brief = [(n / 50, "/brief", Float64()) for n in range(51)]
    steady = [(n / 50, "/steady", Float64(data=n / 1000)) for n in range(200)]
    rules = """
    gauge.brief = { topic = "/brief", field = "data" }
    gauge.steady = { topic = "/steady", field = "data" }
    rule = [{ trigger = "not known(brief) and steady < 5", action = 'v "lost"' }]
    """
    findings, _ = both(write_bag(tmp_path / "a", brief + steady), rules)
    assert [it.t for it in findings] == [1.5]


@pytest.mark.parametrize("seed", range(3))
def test_windows_and_ages_beside_a_topic_that_is_passed_over(tmp_path, both, seed):
    chance = random.Random(seed)
    messages = [(n / 83, "/steady", Float64(data=chance.random())) for n in range(800)]
    for topic in ("/a", "/b"):
        series = zip(moments(chance), levels(chance), strict=False)
        messages += [(t, topic, Float64(data=level)) for t, level in series]
    rules = "".join(
        f'gauge.{it} = {{ topic = "/{it}", field = "data" }}\n' for it in ("a", "b", "steady")
    )
    triggers = "steady > 2", "hz(a, 3s) < 20", "age(a) > 300ms", "lowest(b, 300ms) > 0.3"
    for trigger in (*triggers, "mean(a, 200ms) > 0.2"):
        rules += f"[[rule]]\ntrigger = '{trigger}'\nrepeat = '330ms'\naction = 'v \"now\"'\n"
    findings, passed = both(write_bag(tmp_path / "a", messages), rules)
    assert len(findings) > 10
    assert passed > 300


def test_a_byte_has_no_sign_as_on_a_live_topic(tmp_path, both):
    flags = [(n / 50, "/flags", Byte(data=bytes([200 if n > 49 else 3]))) for n in range(60)]
    rules = """
    gauge.flags = { topic = "/flags", field = "data" }
    rule = [{ trigger = "flags > 127", action = 'v "{flags}"' }]
    """
    findings, _ = both(write_bag(tmp_path / "a", flags), rules)
    assert [(it.t, it.text) for it in findings] == [(1, "200")]


def test_numbers_are_read_from_bytes_only_while_the_layout_stays():
    def packed(names, position, effort):
        return serialize_message(JointState(name=names, position=position, effort=effort))

    kind, places = "sensor_msgs/msg/JointState", [("effort", -1), ("header.stamp.sec", None)]
    row = PackedRow(field_definitions(kind, ""), kind, packed(["a", "bc"], [], [1, 2]), places * 2)
    assert row.read(packed(["a", "bc"], [], [3, 4])) == (4, 0, 4, 0)
    assert row.read(packed(["bc", "a"], [], [3, 4])) is None
    assert row.read(packed(["a", "bc"], [3, 4], [])) is None
    assert row.read(packed(["a", "bc"], [], [3, 4])[:-8]) is None
