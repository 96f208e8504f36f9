"""Turns serialised messages into objects, by an installed type or by a bag's own definition."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from saccade.bag.storage import ROS_1_FORM

log = logging.getLogger(__name__)

_Decode = Callable[[bytes], Any]
_IDL_SEPARATOR = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)
# The parser knows no directives, and a bag carries the included files itself.
_IDL_DIRECTIVE = re.compile(r"^[ \t]*#.*$", re.MULTILINE)
_CONSTANT = re.compile(r"^[ \t]*\w+[ \t]+\w+[ \t]*=.*$", re.MULTILINE)
# `rosbags` gives a byte a sign, as ROS 1 does. In ROS 2, and so on a live topic, it has none.
_BYTE = re.compile(r"^[ \t]*(byte|octet)\b|(?:(?<=<)|(?<=typedef ))octet\b", re.MULTILINE)
_ROS_1_LOG = "rosgraph_msgs/msg/Log"
_ROS_1_LEVELS = {1: 10, 2: 20, 4: 30, 8: 40, 16: 50}
_RENAMED = {_ROS_1_LOG: "rcl_interfaces/msg/Log", "tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}
_DISTRIBUTIONS = ("jazzy", "humble", "foxy", "dashing")


def installed(type_name: str) -> Any:
    """The class of a type such as `sensor_msgs/msg/Imu`, or None."""
    # The name may come from a file, and must not be able to import just any module.
    if not (match := re.fullmatch(r"(\w+)/(?:(msg|srv|action)/)?(\w+)", type_name)):
        return None
    package, folder, name = match.groups("msg")
    with suppress(ImportError, AttributeError, LookupError, ValueError):
        from ament_index_python import get_resource

        get_resource("rosidl_interfaces", package)
        module = import_module(f"{package}.{folder}")
        if not hasattr(module, name):  # an action's feedback is known to its own module alone
            file = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name.partition("_")[0]).lower()
            module = import_module(f"{package}.{folder}._{file}")
        found = getattr(module, name)
        found.__class__.__import_type_support__()
        return found
    return None


def in_ros_2(type_name: str) -> str:
    """The type whose fields a `Decoder` gives for this one, which may be ROS 1's."""
    return _RENAMED.get(type_name, type_name)


def field_definitions(type_name: str, definition: str) -> Any:
    """In the form of `rosbags`. Without a `definition` they are only the likeliest."""
    return (_defined_in_ros_2(type_name, definition) or _standard(_DISTRIBUTIONS[0])).fielddefs


class Decoder:
    """A type changes between distributions, so each way to read it is tried, likeliest first."""

    def __init__(
        self, topic: str, type_name: str, definition: str = "", serialization: str = "cdr"
    ) -> None:
        self._topic, self._type = topic, type_name
        self._untried = (_ros_1_ways if serialization == ROS_1_FORM else _ways)(
            type_name, definition
        )
        self._ways: list[_Decode] = []
        self._likeliest: _Decode | None = None  # the last that worked
        self._lock = threading.Lock()  # a topic's gauges and its sensor have different threads

    def __call__(self, data: bytes) -> Any:
        """None, with a warning, for a message that cannot be read."""
        if likeliest := self._likeliest:
            try:
                return likeliest(data)
            except Exception:  # it is tried again below, with the others
                pass
        with self._lock:
            for way in self._each_way():
                with suppress(Exception):  # each library has its own way to refuse
                    message = way(data)
                    self._likeliest = way
                    return message
        if self._ways:
            log.warning("%s has a message that is no %s: skipped", self._topic, self._type)
        else:
            log.warning(
                "%s has the unknown type %s, which the bag does not define either: "
                "source the workspace that does",
                self._topic,
                self._type,
            )
        return None

    def _each_way(self) -> Iterator[_Decode]:
        yield from self._ways
        for way in self._untried:
            self._ways.append(way)
            yield way


def _ways(type_name: str, definition: str) -> Iterator[_Decode]:
    if store := _defined_in_ros_2(type_name, definition):
        yield _by(store, type_name)
    if message_class := installed(type_name):
        from rclpy.serialization import deserialize_message  # which `find` rarely needs

        yield lambda data: deserialize_message(data, message_class)
    for distribution in _DISTRIBUTIONS:
        if type_name in (store := _standard(distribution)).fielddefs:
            yield _by(store, type_name)


def _ros_1_ways(type_name: str, definition: str) -> Iterator[_Decode]:
    """A ROS 1 bag always has the definition, and no type of ROS 2 could stand in for it."""

    def decode(data: bytes) -> Any:
        message = store.deserialize_ros1(memoryview(data), type_name)
        if type_name == _ROS_1_LOG:
            return replace(message, level=_ROS_1_LEVELS.get(message.level, message.level))
        return message

    # Unlike ROS 2, it allows constants of any name, which the parser refuses. No field needs them.
    if store := _defined(type_name, _CONSTANT.sub("", definition)):
        yield decode


def _by(store: Any, type_name: str) -> _Decode:
    return lambda data: store.deserialize_cdr(memoryview(data), type_name)


@cache
def _standard(distribution: str) -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores[f"ROS2_{distribution.upper()}"])


def _defined_in_ros_2(type_name: str, definition: str) -> Any:
    return _defined(type_name, _BYTE.sub("uint8", definition)) if definition.strip() else None


@cache
def _defined(type_name: str, definition: str) -> Any:
    """None if the definition is of no use, which leaves the installed type."""
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    definition = definition.replace("\r\n", "\n")
    with suppress(Exception):
        if re.search(r"^\s*module\s+\w+\s*\{", definition, re.MULTILINE):
            parts = filter(str.strip, _IDL_SEPARATOR.split(_IDL_DIRECTIVE.sub("", definition)))
            types = {name: it for part in parts for name, it in get_types_from_idl(part).items()}
        else:
            types = get_types_from_msg(definition, type_name)
        _add_standard(types)
        store = get_typestore(Stores.EMPTY)
        store.register(types)
        store.get_msgdef(type_name)
        return store
    return None


def _add_standard(types: dict[str, Any]) -> None:
    """Those that a definition names and leaves out: `time`, or an `#include` that stands alone."""
    from rosbags.interfaces import Nodetype

    unread = list(types)
    while unread:
        for _, field in types[unread.pop()][1]:
            kind, held = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
            if kind == Nodetype.NAME and held not in types:
                types[held] = _standard("jazzy").fielddefs[held]
                unread.append(held)
