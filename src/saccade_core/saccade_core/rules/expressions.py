"""The tree of an expression, and its normal form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from saccade_core.observations import HEARD, TALLY, ProbeKey

if TYPE_CHECKING:
    from saccade_core.rules.definitions import Gauge

# The first two count what the `expr` gauges in an expression hold, too.
MAX_DEPTH = 32
MAX_PARTS = 256
MAX_WINDOWS = 256  # different ones, in a table
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 0.01, 86_400

NEGATION = "negation"
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
LOGIC = ("or", "and", "not")
WINDOWS = ("rate", "hz", "mean", "lowest", "highest")
TIMED = frozenset({*WINDOWS, "age", "known"})  # these can change with no new reading
ARRIVALS = {"age": HEARD, "hz": TALLY}  # these read a gauge's messages, and not its value

_LEVELS = (("or",), ("and",), ("not",), RELATIONS, ("+", "-"), ("*", "/"), (NEGATION,))
_BINDING = {name: level for level, names in enumerate(_LEVELS) for name in names}


@dataclass(frozen=True, slots=True)
class Literal:
    value: float  # in seconds, radians or shares
    text: str = field(default="", compare=False)  # with the unit in which it was written


@dataclass(frozen=True, slots=True)
class Reference:
    gauge: "Gauge"


@dataclass(frozen=True, slots=True)
class Operation:
    name: str  # of an operator or a function
    operands: tuple["Expression", ...]


Expression = Literal | Reference | Operation


def inside(expression: Expression) -> tuple[Expression, ...]:
    """What it is computed from."""
    if isinstance(expression, Operation):
        return expression.operands
    if isinstance(expression, Reference) and expression.gauge.expression:
        return (expression.gauge.expression,)
    return ()


def parts(expression: Expression) -> Iterator[Expression]:
    """Itself and all within it, in reading order."""
    waiting = [expression]
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed(inside(part))


def timed_parts(expression: Expression) -> list[Operation]:
    return [it for it in parts(expression) if isinstance(it, Operation) and it.name in TIMED]


def resolved(expression: Expression) -> Expression:
    """For an `expr` gauge, what that holds."""
    while isinstance(expression, Reference) and expression.gauge.expression:
        expression = expression.gauge.expression
    return expression


def window_s(operation: Operation) -> float:
    """0 if it has none."""
    last = operation.operands[-1]
    return last.value if operation.name in WINDOWS and isinstance(last, Literal) else 0.0


def keys_read(expression: Expression) -> list[ProbeKey]:
    """Of the readings on which its value depends."""
    match resolved(expression):
        case Reference(gauge):
            return [gauge.probe.key]
        case Operation(name, operands) if name in ARRIVALS:
            return [key.of_device(ARRIVALS[name]) for key in keys_read(operands[0])]
        case Operation(_, operands):
            return list(dict.fromkeys(key for it in operands for key in keys_read(it)))
    return []


def meaning(expression: Expression) -> object:
    """Equal for two that compute the same, whatever their gauges are called."""
    match resolved(expression):
        case Operation(name, operands):
            return (name, *map(meaning, operands))
        case Reference(gauge):
            return gauge.probe.key
        case literal:
            return literal.value


def with_gauges(expression: Expression, replaced: Callable[["Gauge"], "Gauge"]) -> Expression:
    match expression:
        case Reference(gauge):
            return Reference(replaced(gauge))
        case Operation(name, operands):
            return Operation(name, tuple(with_gauges(it, replaced) for it in operands))
    return expression


def text_of(expression: Expression, least_binding: int = 0) -> str:
    """It reads back as the same expression."""
    if isinstance(expression, Literal):
        return expression.text or f"{expression.value:g}"
    if isinstance(expression, Reference):
        return expression.gauge.name or text_of(inside(expression)[0], least_binding)
    name, (first, *others) = expression.name, expression.operands
    if (binding := _BINDING.get(name)) is None:
        return f"{name}({', '.join(map(text_of, expression.operands))})"
    if others:
        texts = [text_of(first, binding + (name in RELATIONS))]
        text = f" {name} ".join(texts + [text_of(it, binding + 1) for it in others])
    else:
        text = ("not " if name == "not" else "-") + text_of(first, binding)
    return f"({text})" if binding < least_binding else text
