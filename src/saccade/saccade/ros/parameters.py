"""Settings as ROS parameters: written to a file for the nodes, and declared by their readers."""

import json
import math
import sys
import typing
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from saccade.settings import LIVE, Settings, ros_outputs
from saccade.settings.readers import settings_read_by
from saccade_core.errors import BadInput

_NEVER = {
    "arm": "arming is not a parameter: call the services arm and stop, or `saccade arm`",
    **dict.fromkeys(
        ("model_input", "verbs", "outputs", "windows", ros_outputs.SETTING),
        "what may act is fixed for the run: change the config, and start again",
    ),
}
_FIXED = "it is fixed for the run: change the config, and start again"
_EMPTY_LISTS: dict[str, list[str]] = {
    name: [] for name, field in Settings.model_fields.items() if field.annotation == list[str]
}


def parameter_file(settings: Settings) -> str:
    """JSON's values are YAML too, and its quotes keep ROS from reading "1" or "no" as another type.

    An empty list has no type for ROS, and is left out.
    """
    values = settings.model_dump(exclude={ros_outputs.SETTING})
    values |= ros_outputs.flattened(settings.ros_outputs)
    lines = [
        f"    {k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items() if v != []
    ]
    return "/**:\n  ros__parameters:\n" + "".join(lines)


class SettingsNode(Node):  # type: ignore[misc]
    """A ROS node with the settings that it reads as parameters. It takes changes to `LIVE` ones.

    Its `settings` are those of the whole run, as a user's driver may read any of them.
    """

    def __init__(self, name: str, changed: Callable[[Settings], None]) -> None:
        super().__init__(name, namespace="saccade", enable_rosout=False)
        self._role, self._changed = name, changed
        self.vet: Callable[[Settings], None] = lambda settings: None  # raises `BadInput` to refuse
        given = {key: it.value for key, it in self._parameter_overrides.items()}
        values = {key: value for key, value in given.items() if key in Settings.model_fields}
        nested = {k: v for k, v in given.items() if k.startswith(f"{ros_outputs.SETTING}.")}
        for setting in sorted(settings_read_by(name)):
            if setting != ros_outputs.SETTING:
                values[setting] = self._declare(setting, Settings.model_fields[setting])
                continue
            for key, value in nested.items():
                self.declare_parameter(key, value, self._descriptor(key))
        values[ros_outputs.SETTING] = ros_outputs.grouped(nested)
        # An empty list is not in the file, and must not give way to a default that has items.
        self.settings = Settings.model_validate({**_EMPTY_LISTS, **values})

    def restore(self, values: dict[str, object]) -> Settings:
        """Takes the `LIVE` values that were set on this node before it died."""
        for name, value in values.items():
            super().set_parameters_atomically([_as_declared(Parameter(name, value=value))])
        self.settings = self.settings.model_copy(update=values)
        return self.settings

    def set_parameters_atomically(self, parameter_list: list[Any]) -> Any:
        """What the parameter services call. rclpy's own refusals would not say what to do."""
        parameters = [_as_declared(parameter) for parameter in parameter_list]
        for parameter in parameters:
            if reason := self._refusal(parameter.name):
                return SetParametersResult(reason=f"{parameter.name} cannot be set: {reason}")
        changes = {it.name: it.value for it in parameters if it.name in LIVE}
        try:
            settings = Settings.model_validate(dict(self.settings) | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            return SetParametersResult(reason=f"{'.'.join(map(str, problem['loc']))}: {cause}")
        try:
            self.vet(settings)
        except BadInput as error:
            return SetParametersResult(reason=str(error))
        result = super().set_parameters_atomically(parameters)
        if result.successful and settings != self.settings:
            self.settings = settings
            self._changed(settings)
        return result

    def _refusal(self, name: str) -> str:
        setting = name.partition(".")[0]
        if setting not in Settings.model_fields or LIVE.get(name) == self._role:
            return ""
        if name in LIVE:
            return f"it is another node's: set it on {self.get_namespace()}/{LIVE[name]}"
        return _NEVER.get(setting, _FIXED)

    def _descriptor(self, name: str, field: FieldInfo | None = None) -> Any:
        refusal = self._refusal(name)
        descriptor = ParameterDescriptor(read_only=bool(refusal), additional_constraints=refusal)
        if field:
            descriptor.description = field.description or ""
            _constrain(descriptor, field)
        return descriptor

    def _declare(self, name: str, field: FieldInfo) -> object:
        if self.has_parameter(name):  # one of rclpy's own
            return self.get_parameter(name).value
        descriptor = self._descriptor(name, field)
        if field.annotation != list[str]:
            return self.declare_parameter(name, field.default, descriptor).value
        # An empty list would pass for bytes, so it is declared by its type and then given its
        # value. Left unset, it would make `ros2 param dump` and every other batch read fail.
        read_only, descriptor.read_only = descriptor.read_only, False
        value = self.declare_parameter(name, Parameter.Type.STRING_ARRAY, descriptor).value
        if value is None:
            super().set_parameters_atomically([Parameter(name, Parameter.Type.STRING_ARRAY, [])])
        descriptor.read_only = read_only
        return list(value or ())


def _as_declared(parameter: Any) -> Any:
    """`ros2 param set` takes "2" for an integer, and "[]" for an array of any type."""
    field = Settings.model_fields.get(parameter.name)
    if field and field.annotation is float and parameter.type_ is Parameter.Type.INTEGER:
        return Parameter(parameter.name, value=float(parameter.value))
    if (
        field
        and field.annotation == list[str]
        and parameter.type_.name.endswith("_ARRAY")
        and not parameter.value
    ):
        return Parameter(parameter.name, Parameter.Type.STRING_ARRAY, [])
    return parameter


def _constrain(descriptor: Any, field: FieldInfo) -> None:
    def limit(name: str) -> Any:
        return next((getattr(it, name) for it in field.metadata if hasattr(it, name)), None)

    if typing.get_origin(field.annotation) is typing.Literal:
        choices = f"one of {', '.join(map(str, typing.get_args(field.annotation)))}"
        descriptor.additional_constraints = "; ".join(
            filter(None, (choices, descriptor.additional_constraints))
        )
    ge, gt, le, lt = map(limit, ("ge", "gt", "le", "lt"))
    if (ge, gt, le, lt) == (None,) * 4:
        return
    # A descriptor's range includes both its ends.
    if field.annotation is int:
        low = ge if ge is not None else gt + 1 if gt is not None else -sys.maxsize
        high = le if le is not None else lt - 1 if lt is not None else sys.maxsize
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    else:
        low = next((it for it in (ge, gt) if it is not None), -math.inf)
        high = next((it for it in (le, lt) if it is not None), math.inf)
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(low), to_value=float(high))
        ]
