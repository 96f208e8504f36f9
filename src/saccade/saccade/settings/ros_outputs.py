"""Settings of the ROS outputs that `ros` statements drive, and of the graph's ROS names."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from saccade.settings.nodes import NODES
from saccade_drivers.settings import Section

SETTING = "ros_outputs"
KINDS = ("topic", "service", "action")
BY_FIELD = ("bounds", "choices", "fixed")

_WORD = r"[A-Za-z_][A-Za-z0-9_]*"
_ROS_NAME = rf"(?:~/|/)?{_WORD}(?:/{_WORD})*"
_REMAP = re.compile(rf"(?:(?P<node>{_WORD}):)?(?P<name>{_ROS_NAME}):=(?P<to>{_ROS_NAME})")
_PATH = re.compile(rf"{_WORD}(?:\.(?:{_WORD}|[0-9]{{1,3}}))*")


def dotted(path: str) -> str:
    """`data[0]` is also spelt `data.0`, which needs no quotes within a YAML list."""
    return re.sub(r"\[([0-9]+)\]", r".\1", path)


class RosOutput(Section):
    """Its type and fields are checked by `saccade.robot.declarations`, which needs ROS."""

    topic: str = ""
    service: str = ""
    action: str = ""
    type: str = ""
    values: list[str] = Field([])
    bounds: dict[str, list[float]] = Field({})
    choices: dict[str, list[str]] = Field({})
    fixed: dict[str, str | list[str]] = Field({})
    velocity: bool | None = None
    timeout_s: float | None = Field(None, gt=0, le=86_400)
    description: str = Field("", max_length=500)
    # `FILE:LINE` of each key as it was read, and of the output itself under "".
    places: dict[str, str] = Field({}, exclude=True, repr=False)

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind))

    @field_validator(*KINDS)
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(_ROS_NAME, name) or name.startswith("__"):
            raise ValueError("a ROS name has letters, digits, _ and /, as in /robot1/cmd_vel")
        return name

    @field_validator("values", mode="before")
    @classmethod
    def _split_values(cls, values: object) -> object:
        return values.replace(",", " ").split() if isinstance(values, str) else values

    @field_validator("values")
    @classmethod
    def _check_values(cls, values: list[str]) -> list[str]:
        paths = [dotted(path) for path in values]
        if not all(map(_PATH.fullmatch, paths)) or len(set(paths)) < len(paths):
            raise ValueError("name each field once, as in [linear.x, angular.z] or [data.0]")
        return paths

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError("give it one of topic, service and action")
        if not self.type:
            raise ValueError("give it a type, such as geometry_msgs/msg/Twist")
        return self


class OutputSettings(Section):
    ros_outputs: dict[str, RosOutput] = Field(
        {}, description="The topics, services and actions that `ros` statements drive, by name."
    )
    remap: list[str] = Field(
        [], description="ROS remapping rules for the nodes, such as `joy:=/robot/joy`."
    )

    @field_validator("remap")
    @classmethod
    def _check_remap(cls, rules: list[str]) -> list[str]:
        for rule in rules:
            parts = _REMAP.fullmatch(rule)
            if not parts:
                raise ValueError("write each as FROM:=TO or NODE:FROM:=TO, as in joy:=/robot/joy")
            if parts["name"].startswith("__") or parts["to"].startswith("__"):
                raise ValueError("the nodes keep their names; the setting `namespace` moves them")
            if parts["node"] and parts["node"] not in NODES:
                raise ValueError(f"{parts['node']} is no node: choose from {', '.join(NODES)}")
        return rules


def flattened(outputs: Mapping[str, RosOutput]) -> dict[str, Any]:
    """As ROS parameters, which know no nesting: `ros_outputs.drive.bounds.linear.x`."""
    parameters: dict[str, Any] = {}
    for name, output in outputs.items():
        for key, value in output.model_dump(exclude_defaults=True).items():
            parts = (
                {f".{path}": it for path, it in value.items()} if key in BY_FIELD else {"": value}
            )
            parameters |= {f"{SETTING}.{name}.{key}{path}": it for path, it in parts.items()}
    return parameters


def grouped(parameters: Mapping[str, object]) -> dict[str, dict[str, Any]]:
    """The way back from `flattened`, as far as what `RosOutput` validates."""
    outputs: dict[str, dict[str, Any]] = {}
    for parameter, value in parameters.items():
        _, name, key, *path = parameter.split(".", 3)
        if path:
            outputs.setdefault(name, {}).setdefault(key, {})[path[0]] = value
        else:
            outputs.setdefault(name, {})[key] = value
    return outputs
