"""The fields of a message that are worth a model's tokens."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np

from saccade.robot.message_fields import (
    LISTS,
    field_of,
    fields_of,
    header_of,
    number_of,
    numbers_of,
)
from saccade.robot.own_reports import OwnReports, is_an_agent_s, is_an_agent_s_line
from saccade_core.senses.reporters.topic import Fields, Published
from saccade_core.topic_probes import DIAGNOSTIC_LEVELS, LOG_LEVELS
from saccade_drivers.sensors import Message

LOG = "rcl_interfaces/msg/Log"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
NAMED = "saccade_msgs/msg/Gauge"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
JOINTS = "sensor_msgs/msg/JointState"

MOST_FIELDS = 64
MOST_NUMBERS = 12  # of a list; a longer one is given by its length, least and greatest
MOST_ITEMS = 3  # of a list of messages
_NO_NAMESPACE = OwnReports("")


def told(message: Message, run_id: str, own_reports: OwnReports) -> tuple[Published]:
    """As the events of a sample, for the reporter of signal lines."""
    subjects = cache(lambda: subjects_of(message.read(), message.type, run_id, own_reports))
    return (Published(message.topic, subjects, lambda: header_of(message.read())),)


def subjects_of(
    message: Any, type_name: str, run_id: str, own_reports: OwnReports = _NO_NAMESPACE
) -> Mapping[str, Fields]:
    if message is None:
        return {}
    if type_name == LOG:
        if is_an_agent_s_line(message) or own_reports.other_robot_of_logger(message.name):
            return {}
        level = _word(LOG_LEVELS, message.level)
        return {"": {"level": level, "name": message.name, "msg": message.msg}}
    if type_name == DIAGNOSTICS:
        return {
            it.name: {"level": _word(DIAGNOSTIC_LEVELS, it.level), "message": it.message}
            for it in message.status
            if not (is_an_agent_s(it, run_id) or own_reports.other_robot_of_status(it))
        }
    if type_name == TRANSFORMS:
        return {it.child_frame_id: _flat(it.transform) for it in message.transforms}
    if type_name == JOINTS:  # an arm and its gripper may share the topic
        lists = (_items(getattr(message, it), it) for it in ("position", "velocity", "effort"))
        return {", ".join(message.name): dict(chain.from_iterable(lists))}
    return {"": _flat(message)}


def _word(levels: Mapping[str, int], level: object) -> str:
    number = number_of(level) or 0
    return max(
        (word for word in levels if levels[word] <= number), key=levels.__getitem__, default=""
    )


def _flat(message: Any) -> Fields:
    return dict(islice(_leaves(message, ""), MOST_FIELDS))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, float | str]]:
    if isinstance(value, str):
        if value or path == "data":
            yield path, value
    elif isinstance(value, bool | np.bool_):
        yield path, bool(value)
    elif (number := number_of(value)) is not None:
        yield path, number
    elif isinstance(value, LISTS):
        yield from _items(value, path)
    else:
        for name in fields_of(value):
            if not (name in ("header", "stamp", "layout") or name.endswith("covariance")):
                yield from _leaves(field_of(value, name), f"{path}.{name}" if path else name)


def _items(items: Any, path: str) -> Iterator[tuple[str, float | str]]:
    shown = MOST_ITEMS if len(items) and fields_of(items[0]) else MOST_NUMBERS
    if len(items) > shown:
        yield f"{path}.len", len(items)
        if number_of(items[0]) is not None:
            # Bytes are some encoding, such as a point cloud's, and may be many millions.
            numbers = numbers_of(items)
            if numbers.dtype != np.uint8 and (finite := numbers[np.isfinite(numbers)]).size:
                yield f"{path}.min", float(finite.min())
                yield f"{path}.max", float(finite.max())
            return
    for index, item in enumerate(items[:shown]):
        yield from _leaves(item, f"{path}[{index}]" if fields_of(item) else f"{path}.{index}")
