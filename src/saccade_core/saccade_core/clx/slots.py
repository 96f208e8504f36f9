"""Puts values into a script's tree. No value passes through the parser, so none adds a command."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from saccade_core.clx.errors import ClxError, shown
from saccade_core.clx.statements import RosStatement, SayStatement, ScanStatement, Script, Statement
from saccade_core.clx.values import (
    CONTROL_CHARACTERS,
    Duration,
    Placeholder,
    TextTemplate,
    Variable,
    spell,
)

_Node = TypeVar("_Node")
_Slot = Variable | Placeholder | TextTemplate

_CONTROL = re.compile(f"[{CONTROL_CHARACTERS}]")


def fill(script: Script, values: Mapping[str, float | str], *, keep_digits: bool = True) -> Script:
    """Replaces every placeholder.

    A number is rounded and clamped to what its place allows. In text, control characters become
    spaces, so that a value cannot press Enter. A value that is missing, or is not a finite number
    where one stands, raises `ClxError`.

    A number in text has six decimals at most, or, under 0.001 with `keep_digits`, six digits.
    """

    def value_of(placeholder: Placeholder) -> float | str:
        if placeholder.name not in values:
            raise ClxError(f"{{{placeholder.name}}} has no value")
        return values[placeholder.name]

    def filled(slot: _Slot) -> object:
        if isinstance(slot, TextTemplate):
            return "".join(
                p if isinstance(p, str) else _as_text(value_of(p), keep_digits) for p in slot.parts
            )
        if isinstance(slot, Variable):
            return slot
        value = value_of(slot)
        if isinstance(value, str):
            raise ClxError(f"{{{slot.name}}} must be a number, not {shown(value)}")
        return slot.bounds.nearest(-float(value) if slot.negated else float(value))

    if len(script) == 1 and type(ros := script[0]) is RosStatement:  # as a guard's is, and often
        parts: Any = [filled(it) if isinstance(it, _Slot) else it for it in ros.values]
        return (RosStatement(ros.name, tuple(parts)),)
    return _rebuilt(script, filled)


def placeholders_in(script: Script, *, in_speech: bool = True) -> frozenset[str]:
    names: set[str] = set()

    def noted(slot: _Slot) -> object:
        parts = slot.parts if isinstance(slot, TextTemplate) else (slot,)
        names.update(part.name for part in parts if isinstance(part, Placeholder))
        return slot

    _rebuilt(script, noted, kept=None if in_speech else SayStatement)
    return frozenset(names)


def renamed(script: Script, names: Mapping[str, str]) -> Script:
    """With other names for its placeholders. They may be any text, and are printed as they are."""

    def changed(part: Any) -> Any:
        if isinstance(part, TextTemplate):
            return TextTemplate(tuple(map(changed, part.parts)))
        if isinstance(part, Placeholder):
            return replace(part, name=names.get(part.name, part.name))
        return part

    return _rebuilt(script, changed) if names else script


def bind(statement: Statement, variables: Mapping[str, float | Duration]) -> Statement:
    """Replaces the variables of one statement. Those in a scan's body are its own, and stay."""

    def bound(slot: _Slot) -> object:
        return read(slot, variables) if isinstance(slot, Variable) else slot

    if isinstance(statement, ScanStatement):
        head = (statement.region, statement.pixels, statement.brightness, statement.cooldown)
        return ScanStatement(statement.id, *_rebuilt(head, bound), statement.body)
    return _rebuilt(statement, bound)


def read(variable: Variable, variables: Mapping[str, float | Duration]) -> float | Duration:
    if variable.name not in variables:
        raise ClxError(f"${variable.name} is used before it is set")
    value = variables[variable.name]
    if isinstance(value, Duration):
        return value
    return variable.bounds.checked(-value if variable.negated else value)


def _as_text(value: float | str, keep_digits: bool) -> str:
    if isinstance(value, str):
        return _CONTROL.sub(" ", value)
    if keep_digits and abs(value) < 0.001:
        return spell(float(f"{value:.6g}"))
    return spell(round(float(value), 6)) if math.isfinite(value) else "unknown"


def _rebuilt(node: _Node, replaced: Callable[[_Slot], object], kept: type | None = None) -> _Node:
    def visit(part: Any) -> Any:
        if isinstance(part, _Slot):
            return replaced(part)
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if (fields := getattr(part, "__dataclass_fields__", None)) and type(part) is not kept:
            return type(part)(*(visit(getattr(part, name)) for name in fields))
        return part

    rebuilt: _Node = visit(node)
    return rebuilt
