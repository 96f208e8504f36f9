"""The ROS outputs that the user declared, and the values that each may be given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from saccade_core import clx
from saccade_core.clx.errors import ClxError, shown, unknown
from saccade_core.clx.statements import RosStatement
from saccade_core.clx.values import Bounds, Number, Text, spell
from saccade_core.effects import Value

_TRUTHS: dict[float | str, bool] = {
    **dict.fromkeys((1, "true", "on", "yes"), True),
    **dict.fromkeys((0, "false", "off", "no"), False),
}


class Holds(StrEnum):
    NUMBER = "a number"
    WHOLE = "a whole number"
    TRUTH = "true or false"
    TEXT = "text"


@dataclass(frozen=True, slots=True)
class Argument:
    """A field that a `ros` statement fills."""

    field: str
    holds: Holds
    low: float = 0.0  # of a number; of text, its length in bytes
    high: float = 0.0
    choices: tuple[float | str, ...] = ()  # if any, in place of the bounds

    def __str__(self) -> str:
        if self.choices:
            return f"one of {', '.join(map(_spelt, self.choices))}"
        if self.holds in (Holds.TRUTH, Holds.TEXT):
            return self.holds.value
        return f"{self.holds} from {spell(self.low)} to {spell(self.high)}"

    def checked(self, value: float | str) -> Value:
        """As the field takes it. Nothing is clamped: a value that does not fit is a mistake."""
        if self.holds is Holds.TRUTH:
            truth = _TRUTHS.get(value.lower() if isinstance(value, str) else value)
            if truth is not None:
                return truth
        elif self.holds is Holds.TEXT:
            text = value if isinstance(value, str) else spell(value)
            if len(text.encode()) > self.high:
                raise ClxError(f"{self.field} holds at most {spell(self.high)} bytes")
            if not self.choices or text in self.choices:
                return text
        elif not isinstance(value, str) and (not self.choices or value in self.choices):
            if self.holds is Holds.NUMBER and self.low <= value <= self.high:
                return value + 0.0
            return Bounds(self.field, self.low, self.high, self.holds is Holds.WHOLE).checked(value)
        raise ClxError(f"{self.field} must be {self}, not {_spelt(value)}")


class Manner(StrEnum):
    PUBLISH = "publishes a message"
    DRIVE = "sets a velocity"
    CALL = "calls a service, and waits for its reply"
    GOAL = "sends an action goal, and waits for its result"


@dataclass(frozen=True, slots=True)
class Outlet:
    name: str
    manner: Manner
    target: str  # the topic, service or action. Velocities on one topic replace one another
    arguments: tuple[Argument, ...] = ()
    rests_at_zero: bool = True  # false for a velocity that has a fixed speed besides

    @property
    def usage(self) -> str:
        return " ".join(("ros", self.name, *(f"<{it.field}>" for it in self.arguments)))

    def checked(self, values: Sequence[Number | Text]) -> tuple[Value, ...]:
        """Raises `ClxError`. A variable or placeholder is left out: its turn comes later."""
        if len(values) != len(self.arguments):
            count = f"{len(self.arguments)} value{'s' * (len(self.arguments) != 1)}"
            raise ClxError(f"ros {self.name} takes {count}, not {len(values)}: {self.usage}")
        try:
            return tuple(
                argument.checked(value)
                for argument, value in zip(self.arguments, values, strict=True)
                if isinstance(value, (int, float, str))
            )
        except ClxError as error:
            raise ClxError(f"ros {self.name}: {error.cause}") from None

    def halts(self, values: Sequence[object]) -> bool:
        at_zero = values.count(0) == len(values)
        return self.manner is Manner.DRIVE and self.rests_at_zero and at_zero


@dataclass(frozen=True, slots=True)
class Mismatch:
    """A subscriber of an output's topic cannot receive it, for its type or its QoS."""

    cause: str
    total: bool  # no other subscriber can


Outlets = Mapping[str, Outlet]


def ros_statements(script: clx.Script) -> tuple[RosStatement, ...]:
    return tuple(it for it in clx.walk(script) if isinstance(it, RosStatement))


def misuse(statements: Iterable[RosStatement], outlets: Outlets) -> str:
    """What is wrong with the first that does not fit its output; empty if all do."""
    for statement in statements:
        if not outlets:
            fix = "declare it under ros_outputs in the config, as docs/reference/robot.md shows"
            return f"there is no ROS output {shown(statement.name)}: {fix}"
        if statement.name not in outlets:
            return unknown("ROS output", statement.name, outlets)
        try:
            outlets[statement.name].checked(statement.values)
        except ClxError as error:
            return error.cause
    return ""


def _spelt(value: float | str) -> str:
    return shown(value) if isinstance(value, str) else spell(value)
