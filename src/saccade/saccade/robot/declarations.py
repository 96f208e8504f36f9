"""Checks each declared ROS output against its real type, and makes its messages."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from saccade.robot.message_filling import Form, argument_at
from saccade.settings import Settings
from saccade.settings.ros_outputs import RosOutput
from saccade_core.acting import Argument, Holds, Manner, Outlet
from saccade_core.acting.ros_outputs import misuse, ros_statements
from saccade_core.clx import ClxError
from saccade_core.clx.errors import shown, unknown
from saccade_core.effects import Value
from saccade_core.errors import BadInput
from saccade_core.observations import topic_of
from saccade_core.rules.definitions import Rule, Table, measured_in

ALWAYS_VELOCITIES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
DEFAULT_TIMEOUT_S = {Manner.DRIVE: 0.5, Manner.CALL: 5.0}  # a goal may take any time

_FOLDER = {"topic": "msg", "service": "srv", "action": "action"}
_MANNER = {"topic": Manner.PUBLISH, "service": Manner.CALL, "action": Manner.GOAL}
_NUMBERS = (Holds.NUMBER, Holds.WHOLE)

Resolve = Callable[[str, RosOutput], str]


@dataclass(frozen=True)
class Declaration:
    outlet: Outlet
    output: RosOutput
    type_name: str
    interface: Any  # the class of its message, service or action
    message_class: Any  # of the message, request or goal
    fixed: dict[str, Value]
    at_rest: dict[str, Value]  # of a velocity
    timeout_s: float  # 0: none

    def message(self, values: tuple[Value, ...], stamp: Any) -> Any:
        return self._new_form().filled(values, lambda: stamp)

    @cached_property
    def form(self) -> Form:
        return self._new_form()

    @cached_property
    def zero(self) -> Form:
        return Form(self.message_class, self.at_rest)

    def _new_form(self) -> Form:
        return Form(self.message_class, self.fixed, [it.field for it in self.outlet.arguments])

    def __str__(self) -> str:
        """How to use it, for a model or a person."""
        manner = self.outlet.manner.value
        if self.outlet.manner is Manner.DRIVE:
            manner += f", which falls to zero after {self.timeout_s:g} s unless repeated"
        parts = [" ".join(self.output.description.split()).rstrip("."), f"It {manner}"]
        parts += (f"{it.field} is {it}" for it in self.outlet.arguments)
        return f"{self.outlet.usage}: {'. '.join(filter(None, parts))}."


def declared(settings: Settings, resolve: Resolve | None = None) -> dict[str, Declaration]:
    """Raises `BadInput` as `FILE:LINE: cause`. `resolve` gives an output's name in the graph."""
    declarations: dict[str, Declaration] = {}
    on_topic: dict[str, Declaration] = {}
    for name, output in settings.ros_outputs.items():
        target: str = getattr(output, output.kind)
        target = resolve(name, output) if resolve else _absolute(target, settings.namespace)
        declarations[name] = it = _Checker(name, output).declaration(target)
        first = on_topic.setdefault(target, it) if output.topic else it
        if (first.interface, first.outlet.manner) != (it.interface, it.outlet.manner):
            raise _Checker(name, output).error(
                "topic", f"{first.outlet.name} is on {target} too: give both one type and velocity"
            )
    return declarations


def misfits(table: Table, settings: Settings) -> Iterator[tuple[Rule, str]]:
    """The rules that the gate would refuse for a `ros` statement, each with its place and why."""
    rules = [rule for rule in table.enabled_rules if "ros" in rule.action.devices]
    outlets = {name: it.outlet for name, it in declared(settings).items()} if rules else {}
    for rule in rules:
        if cause := misuse(ros_statements(rule.action.script), outlets):
            yield rule, f"{rule.action.place}: rule {rule.name} cannot act: {cause}"


def check_no_feedback(table: Table, settings: Settings) -> None:
    """A rule that fires at each message of a topic that it publishes would drive on for ever."""
    rules = [rule for rule in table.enabled_rules if rule.repeats_each_reading]
    outlets = {name: it.outlet for name, it in declared(settings).items()} if rules else {}
    for rule in rules:
        topics = ((topic_of(it.probe), it.name) for it in measured_in(rule.inputs))
        read = {_absolute(topic, settings.namespace): name for topic, name in topics if topic}
        for statement in ros_statements(rule.action.script):
            outlet = outlets.get(statement.name)
            if outlet and outlet.target in read and not outlet.halts(statement.values):
                raise rule.action.place.error(
                    f"rule {rule.name} would fire at its own messages, as it publishes "
                    f"{outlet.target} and its gauge {read[outlet.target]} reads that: "
                    "give the planner another topic, and read that one"
                )


def _absolute(name: str, namespace: str) -> str:
    return name if name.startswith("/") else f"/{namespace}/{name.replace('~', 'actuator')}"


class _Checker:
    def __init__(self, name: str, output: RosOutput) -> None:
        self._name, self._output = name, output

    def error(self, key: str, cause: str) -> BadInput:
        places = self._output.places
        place = places.get(key) or places.get("")
        return BadInput(f"{f'{place}: ' if place else ''}ros_outputs.{self._name}.{key}: {cause}")

    @contextlib.contextmanager
    def _at(self, key: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, ClxError) as error:
            raise self.error(key, error.args[0]) from None

    def declaration(self, target: str) -> Declaration:
        output = self._output
        type_name, interface = self._interface()
        sent = getattr(
            interface, {"service": "Request", "action": "Goal"}.get(output.kind, ""), interface
        )
        arguments = tuple(self._argument(sent, path) for path in output.values)
        for key in ("bounds", "choices"):
            for path in getattr(output, key):
                if path not in output.values:
                    cause = unknown("value", path, output.values)
                    raise self.error(
                        f"{key}.{path}", cause if output.values else "list it under values"
                    )
        fixed = dict(self._fixed(sent))

        manner, twist = _MANNER[output.kind], type_name in ALWAYS_VELOCITIES
        at_rest = {k: v for k, v in fixed.items() if not twist or k.startswith("header.")}
        rests_at_zero = not any(value for path, value in fixed.items() if path not in at_rest)
        if twist or output.velocity:
            self._check_velocity(arguments, twist=twist)
            manner, at_rest = Manner.DRIVE, at_rest | dict.fromkeys(output.values, 0)
        if output.timeout_s and manner is Manner.PUBLISH:
            raise self.error(
                "timeout_s", "a plain topic has none: if it is a speed, add velocity: true"
            )
        outlet = Outlet(self._name, manner, target, arguments, rests_at_zero)
        timeout_s = output.timeout_s or DEFAULT_TIMEOUT_S.get(manner, 0.0)
        return Declaration(outlet, output, type_name, interface, sent, fixed, at_rest, timeout_s)

    def _interface(self) -> tuple[str, Any]:
        kind, folder = self._output.kind, _FOLDER[self._output.kind]
        parts = re.fullmatch(rf"([a-z]\w*)(?:/{folder})?/([A-Z]\w*)", self._output.type, re.ASCII)
        if not parts:
            raise self.error("type", f"for this {kind}, write it as package/{folder}/Name")
        package, name = parts.groups()
        try:
            module = import_module(f"{package}.{folder}")
            known = [it for it, value in vars(module).items() if hasattr(value, "_TYPE_SUPPORT")]
            if name not in known:
                raise self.error("type", unknown(f"type in {package}/{folder}", name, known))
            interface = getattr(module, name)
            type(interface).__import_type_support__()
        except ImportError:
            raise self.error(
                "type", f"{package}/{folder} is not installed: source the workspace that defines it"
            ) from None
        return f"{package}/{folder}/{name}", interface

    def _argument(self, message_class: Any, path: str) -> Argument:
        with self._at("values"):
            widest = argument_at(message_class, path)
        bounds, choices = self._output.bounds.get(path), self._output.choices.get(path)
        if bounds is not None and (choices is not None or widest.holds not in _NUMBERS):
            cause = "give it bounds or choices, not both" if choices else f"it holds {widest.holds}"
            raise self.error(f"bounds.{path}", f"{cause}, so leave the bounds out")
        if choices is not None:
            with self._at(f"choices.{path}"):
                if not choices or widest.holds is Holds.TRUTH:
                    raise LookupError("list the numbers or words that it may be")
                return replace(widest, choices=tuple(_read(widest, text) for text in choices))
        if widest.holds not in _NUMBERS:
            return widest
        if bounds is None:
            raise self.error(
                "values", f"{path} needs bounds: add `{path}: [LOW, HIGH]` under bounds"
            )
        with self._at(f"bounds.{path}"):
            if len(bounds) != 2 or bounds[0] > bounds[1]:
                raise LookupError("write them as [LOW, HIGH], the lower first")
            low, high = (float(widest.checked(end)) for end in bounds)
        return replace(widest, low=low, high=high)

    def _fixed(self, message_class: Any) -> Iterator[tuple[str, Value]]:
        for key, given in self._output.fixed.items():
            listed = isinstance(given, list)
            items = (
                {f"{key}.{n}": it for n, it in enumerate(given)} if listed else {key: str(given)}
            )
            with self._at(f"fixed.{key}"):
                for path, text in items.items():
                    if path in self._output.values:
                        raise LookupError(f"{path} is among the values too: leave one out")
                    yield path, _read(argument_at(message_class, path), text)

    def _check_velocity(self, arguments: tuple[Argument, ...], *, twist: bool) -> None:
        if self._output.velocity is False:
            raise self.error("velocity", "a Twist always is one: leave this line out")
        if not self._output.topic:
            raise self.error("velocity", "only a topic can be one")
        if not (twist or arguments):
            raise self.error("velocity", "list the fields that fall to zero under values")
        for it in arguments:
            if it.holds not in _NUMBERS:
                raise self.error(
                    "values",
                    f"{it.field} is no number, so it cannot fall to zero: put it under fixed",
                )
            if not (0 in it.choices if it.choices else it.low <= 0 <= it.high):
                key = "choices" if it.choices else "bounds"
                raise self.error(f"{key}.{it.field}", "those of a velocity must include 0")


def _read(argument: Argument, text: str) -> Value:
    """A value as the config spells it."""
    if argument.holds is Holds.TEXT:
        return argument.checked(text)
    try:
        return argument.checked(float(text))
    except ValueError:
        if argument.holds is Holds.TRUTH:
            return argument.checked(text)
        raise ClxError(f"{argument.field} must be {argument.holds}, not {shown(text)}") from None
