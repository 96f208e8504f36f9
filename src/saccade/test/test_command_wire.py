"""The short cuts on the reflex path give what rclpy and the parser give."""

from dataclasses import astuple

from geometry_msgs.msg import Twist, Vector3
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from saccade.graph.messages import Meta
from saccade.robot.twists import twist_of
from saccade.ros import codec, command_wire
from saccade_core.acting.plan import plan_of
from saccade_core.carryover import NamedNumber
from saccade_core.clx.values import spell
from saccade_core.commands import Command, Origin

TEXTS = st.text(max_size=9).map(codec.wire_text)
COUNTS = st.integers(0, 2**64 - 1)
PLAIN = st.floats(allow_nan=False), TEXTS, st.sampled_from(Origin), TEXTS, *[st.booleans()] * 2
INCIDENT = TEXTS, st.sampled_from([(), (NamedNumber("a", 1.5),)]), TEXTS, TEXTS


@given(
    st.builds(Meta, TEXTS, TEXTS, COUNTS, COUNTS),
    st.builds(Command, *PLAIN) | st.builds(Command, *PLAIN, *INCIDENT),
)
def test_a_packed_command_is_its_message(meta, command):
    message = codec.encode(command)
    message.meta = codec.encode(meta)
    packed = command_wire.pack(meta, command)
    assert deserialize_message(packed, type(message)) == message
    for data in (packed, serialize_message(message)):
        assert list(map(astuple, command_wire.unpack(data))) == [astuple(meta), astuple(command)]


def test_what_is_no_command_is_dropped():
    packed = command_wire.pack(Meta("run", "node", 1, 2), Command(0.0, "k a", Origin.USER))
    assert command_wire.unpack(packed.replace(b"user", b"resu")) is None
    assert command_wire.unpack(packed[:30]) is None


def test_a_twist_is_read_from_its_bytes():
    sent = Twist(linear=Vector3(x=1.0, y=2.0, z=3.0), angular=Vector3(x=4.0, y=5.0, z=6.0))
    assert astuple(twist_of(print, serialize_message(sent))) == ((1, 2, 3), (4, 5, 6))
    assert twist_of(len, b"short") == 5


@given(st.lists(st.floats(-1e10, 1e10).map(spell), min_size=1, max_size=3))
def test_a_lone_ros_statement_has_the_plan_that_the_parser_gives(numbers):
    text = f"ros drive {' '.join(numbers)}"
    assert plan_of(text) == plan_of(text + " ")
