"""Brings a topic of any bag into the form that ROS 2's tools read: CDR, with its definition."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from saccade.bag.storage import ROS_1_FORM, Stream, qos
from saccade.bag.storage.folder import unpacked

Convert = Callable[[bytes], bytes]

_CONSTANT = re.compile(r"^[ \t]*\w+[ \t]+\w+[ \t]*=.*$", re.MULTILINE)
_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}
_OF_ROS_2 = (
    "std_msgs/msg/Header",
    "builtin_interfaces/msg/Time",
    "builtin_interfaces/msg/Duration",
)


def portable(stream: Stream) -> tuple[Stream, Convert]:
    """For ROS 1's, this and the conversion raise whatever `rosbags` does."""
    stream = stream._replace(qos=qos.rewritten(stream.qos))
    if stream.serialization == ROS_1_FORM:
        return _from_ros_1(stream)
    if not stream.definition.strip():
        with suppress(Exception):  # it is no standard type, so a viewer must have it installed
            stream = _defined_by(_standard(), stream)
    return stream, unpacked


def _from_ros_1(stream: Stream) -> tuple[Stream, Convert]:
    """Its header loses `seq`. All else keeps the fields that it had."""
    kind = _RENAMED.get(stream.ros_type, stream.ros_type)
    text = _CONSTANT.sub("", stream.definition.decode(errors="replace").replace("\r\n", "\n"))
    store = get_typestore(Stores.EMPTY)
    store.register(
        get_types_from_msg(text, kind) | {it: _standard().fielddefs[it] for it in _OF_ROS_2}
    )
    converted = _defined_by(store, stream._replace(ros_type=kind, serialization="cdr"))
    return converted, lambda data: bytes(store.ros1_to_cdr(data, kind))


def _defined_by(store: Any, stream: Stream) -> Stream:
    text, _ = store.generate_msgdef(stream.ros_type, ros_version=2)
    return stream._replace(definition=text.encode())


@cache
def _standard() -> Any:
    return get_typestore(Stores.ROS2_JAZZY)
