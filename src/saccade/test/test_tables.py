"""The topic table, the messages, the settings and their pages agree."""

import dataclasses
import enum
import graphlib
import re
import typing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Cursor, Fault, Status
from saccade.graph.topics import PUBLIC, TOPICS
from saccade.nodes.run_control.quiescence import waiting_for
from saccade.ros import codec
from saccade.settings import LIVE, Settings
from saccade.settings.nodes import NODES
from saccade.settings.readers import settings_read_by
from saccade_core.commands import Command
from saccade_core.observations import Header
from tools import reference

ROOT = Path(__file__).parents[3]


def records_in(hint):
    if dataclasses.is_dataclass(hint) and hint is not Header:
        yield hint
        hints = typing.get_type_hints(hint).values()
    else:
        hints = typing.get_args(hint) if typing.get_origin(hint) is tuple else ()
    for inner in hints:
        yield from records_in(inner)


@pytest.mark.parametrize("topic", TOPICS.values(), ids=TOPICS)
def test_each_field_that_replay_compares_is_on_the_wire(topic):
    for record in records_in(topic.payload):
        on_the_wire = set(codec.ros_class(record).get_fields_and_field_types()) - {"meta"}
        fields = dataclasses.fields(record)  # a command also carries what describes its incident
        assert on_the_wire == {it.name for it in fields if it.compare or record is Command}


def test_each_enumeration_is_a_message_s_constants():
    records = {record for topic in TOPICS.values() for record in records_in(topic.payload)}
    for record in records:
        for name, hint in typing.get_type_hints(record).items():
            if isinstance(hint, enum.EnumType):
                constants = {f"{name.upper()}_{it.name}": it.value for it in hint}
                assert any(
                    constants == {it: getattr(codec.ros_class(other), it, 0) for it in constants}
                    for other in records
                ), hint


def test_public_messages_have_a_header():
    for name in PUBLIC:
        fields = codec.ros_class(TOPICS[name].payload).get_fields_and_field_types()
        assert fields["header"] == "std_msgs/Header" and not TOPICS[name].hidden


def test_what_rqt_shows_is_small_reads_one_way_and_is_in_the_picture():
    shown = [it for it in TOPICS.values() if not it.hidden]
    assert len(shown) + len(("gauges", "view", "joy", "speech")) <= 20
    senders = {
        node: {s for it in shown if node in it.readers for s in it.senders} for node in NODES
    }
    graphlib.TopologicalSorter(senders).prepare()  # raises on a cycle
    picture = (ROOT / "docs/internals/graph.svg").read_text()
    drawn = set(re.findall(r">/saccade/(\w+)</text>", picture))
    assert {it.name for it in shown} == drawn - set(NODES)


@pytest.mark.parametrize("node", sorted(set(NODES) - {"recorder"}))
def test_a_node_declares_the_settings_that_its_code_names_and_far_from_all(node):
    folder = ROOT / "src/saccade/saccade/nodes"
    code = "".join(
        it.read_text() for it in (*folder.glob(f"{node}.py"), *folder.glob(f"{node}/*.py"))
    )
    named = set(re.findall(r"settings\.(\w+)", code)) & Settings.model_fields.keys()
    named |= {name for name, owner in LIVE.items() if owner == node}
    assert named <= settings_read_by(node) <= Settings.model_fields.keys()
    assert len(settings_read_by(node)) < len(Settings.model_fields) / 2


def test_all_that_a_core_takes_and_gives_is_recorded():
    for decider in DECIDERS.values():
        assert all(TOPICS[name].recorded for name in (*decider.inputs, *decider.outputs.values()))


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_crosses_the_wire_and_keeps_its_length(text):
    data = serialize_message(codec.encode(Fault(text)))
    assert len(codec.decode(Fault, deserialize_message(data, codec.ros_class(Fault))).text) == len(
        text
    )


def test_the_graph_is_at_rest_only_when_all_that_was_sent_is_taken():
    nodes = frozenset(NODES)
    idle = dict.fromkeys(NODES, Status(False, (), ()))
    crop = (Cursor("crops", "capture", 3),)
    sent, taken = {"capture": Status(False, crop, ())}, {"perception": Status(False, (), crop)}
    assert waiting_for(idle | sent | taken, nodes) == []
    assert waiting_for(idle | sent, nodes) == ["perception"]
    assert waiting_for(idle | taken, nodes) == ["capture"]
    assert waiting_for(idle | {"focus": Status(True, (), ())}, nodes) == ["focus"]
    assert waiting_for(sent | taken, nodes) == sorted(set(NODES) - {"capture", "perception"})


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_pages_are_current(page):
    assert (ROOT / "docs" / page).read_text() == reference.PAGES[page](), reference.__doc__
