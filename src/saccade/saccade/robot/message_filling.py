"""Finds and fills the fields of any ROS message by their paths, such as `points.0.positions.2`."""

import operator
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from rosidl_parser import definition as idl

from saccade_core.acting import Argument, Holds
from saccade_core.clx.errors import unknown
from saccade_core.effects import Value

MAX_TEXT_BYTES = 50_000
_FLOAT32_MAX = 3.4e38
_FLOAT64_MAX = 1.7e308


class Form:
    """One message that is filled in again for each sending, which is quicker than making one."""

    def __init__(
        self, message_class: Any, fixed: Mapping[str, Value], blanks: Sequence[str] = ()
    ) -> None:
        self._message = message = message_class()
        for path, value in fixed.items():
            setter_at(message, path)(value)
        self._setters = [setter_at(message, path) for path in blanks]
        given = any(path.startswith("header.stamp.") for path in (*fixed, *blanks))
        self._stamped = hasattr(getattr(message, "header", None), "stamp") and not given

    def filled(self, values: Sequence[Value], stamp: Callable[[], Any]) -> Any:
        """It holds until the next call."""
        if self._stamped:
            self._message.header.stamp = stamp()
        for setter, value in zip(self._setters, values, strict=True):
            setter(value)
        return self._message


def argument_at(message_class: Any, path: str) -> Argument:
    """With the widest bounds that the field's type has. Raises `LookupError`."""
    slot: Any = None
    here = message_class.__name__
    for depth, part in enumerate(parts := path.split(".")):
        if isinstance(slot, idl.AbstractNestedType):
            size = getattr(slot, "size", None) or getattr(slot, "maximum_size", None)
            if not part.isdecimal():
                raise LookupError(f"{here} is an array: write {here}.0 for its first item")
            if int(part) >= (size or 1000):
                raise LookupError(f"{here} has at most {size or 1000} items, counted from 0")
            slot = slot.value_type
        elif slot is None or isinstance(slot, idl.NamespacedType):
            slots = _slots(_class_of(slot) if slot else message_class)
            if part not in slots:
                raise LookupError(
                    f"{here} has no fields" if not slots else unknown("field", part, slots)
                )
            slot = slots[part]
        else:
            raise LookupError(f"{here} is a plain value, with no parts")
        here = ".".join(parts[: depth + 1])
    if isinstance(slot, idl.AbstractNestedType):
        raise LookupError(f"{path} is an array: write {path}.0 for its first item")
    if isinstance(slot, idl.NamespacedType):
        inner = ", ".join(f"{path}.{name}" for name in _slots(_class_of(slot)))
        raise LookupError(f"{path} is a message: name one of {inner}")
    return _argument(path, slot)


def setter_at(message: Any, path: str) -> Callable[[Value], None]:
    """The path is one that `argument_at` accepts. Arrays grow to reach it."""
    name, _, rest = path.partition(".")
    slot = _slots(type(message))[name]
    if not isinstance(slot, idl.AbstractNestedType):
        if rest:
            return setter_at(getattr(message, name), rest)
        typed = _type_of(slot)
        return lambda value: setattr(message, name, typed(value))
    index, _, rest = rest.partition(".")
    items, item = getattr(message, name), slot.value_type
    while len(items) <= int(index):
        blank = "" if isinstance(item, idl.AbstractGenericString) else 0
        items.append(_class_of(item)() if rest else _type_of(item)(blank))
    if rest:
        return setter_at(items[int(index)], rest)
    typed = _type_of(item)
    return lambda value: operator.setitem(items, int(index), typed(value))


def _slots(message_class: Any) -> dict[str, Any]:
    names = message_class.get_fields_and_field_types()
    return dict(zip(names, message_class.SLOT_TYPES, strict=True))


def _class_of(slot: Any) -> Any:
    return getattr(import_module(".".join(slot.namespaces)), slot.name)


def _argument(path: str, slot: Any) -> Argument:
    if isinstance(slot, idl.AbstractGenericString):
        return Argument(path, Holds.TEXT, high=getattr(slot, "maximum_size", MAX_TEXT_BYTES))
    name = "uint8" if slot.typename == "octet" else slot.typename
    if name == "boolean":
        return Argument(path, Holds.TRUTH)
    if name in idl.FLOATING_POINT_TYPES:
        widest = _FLOAT32_MAX if name == "float" else _FLOAT64_MAX
        return Argument(path, Holds.NUMBER, -widest, widest)
    if name not in idl.EXPLICIT_INTEGER_TYPES:
        raise LookupError(f"{path} is of the type {name}, which cannot be filled")
    count = 2 ** int(name.partition("int")[2])
    low = 0 if name.startswith("u") else -count // 2
    return Argument(path, Holds.WHOLE, low, low + count - 1)


def _type_of(slot: Any) -> Callable[[Value], object]:
    """The generated code aborts the process on a value of the wrong Python type."""
    if isinstance(slot, idl.AbstractGenericString):
        return str
    if slot.typename == "boolean":
        return bool
    if slot.typename == "octet":
        return lambda value: bytes([int(value)])
    return float if slot.typename in idl.FLOATING_POINT_TYPES else int
