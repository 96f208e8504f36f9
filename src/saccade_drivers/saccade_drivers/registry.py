"""Finds drivers through entry points, built-in and outside ones alike."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from saccade_core.errors import BadInput, Unavailable, suggestion
from saccade_drivers import extras


@cache
def _entries(role: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"saccade.{role}s")}


def names(role: str) -> list[str]:
    return sorted(_entries(role))


def find(role: str, name: str, also: Sequence[str] = ()) -> EntryPoint:
    """`role` is sensor, perceiver, backend, speaker or effector; `also` are its other choices."""
    entries = _entries(role)
    if name not in entries:
        choices = sorted([*entries, *also])
        hint = f"{advice} Choose" if (advice := suggestion(name, choices)) else "choose"
        raise BadInput(f'unknown {role} "{name}": {hint} from {", ".join(choices)}')
    return entries[name]


def load(role: str, name: str, also: Sequence[str] = ()) -> Any:
    """The class or function that opens the driver. Its module is imported only now."""
    entry = find(role, name, also)
    extras.provide(*entry.extras)
    if lacking := extras.lacking(entry.extras, entry.dist):
        raise Unavailable(f'the {role} "{name}" {lacking}')
    try:
        return entry.load()
    except ImportError as error:
        cause = extras.explained(error)
        raise Unavailable(f'the {role} "{name}" cannot be loaded: {cause}') from error
